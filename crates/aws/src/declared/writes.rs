//! One scenario's writes to declared kinds. A create is read, journalled, sent and confirmed, in that order.

use std::sync::Arc;

use anyhow::{Context, Result};
use bytes::Bytes;
use chaos_aws_services::catalogue::{ByProduct, Chooser, Kind, Place, Repeat, Replica, Role, Target};
use chaos_aws_services::store::tags_in;
use chaos_aws_services::{path, services};
use chaos_aws_wire::{Operation, Shape};
use chaos_core::cloud::*;
use http::Response;
use serde_json::Value;

use super::ownership::Ledger;
use super::{error_reply, handle, tags};
use crate::Aws;
use crate::client::{answer, typed_request};
use crate::review::{Review, Stop};
use crate::session::request::Decoded;

pub struct Writes {
    aws: Arc<Aws>,
    grant: Grant,
    ledger: Ledger,
}

fn input_shape(decoded: &Decoded) -> Result<&'static Shape> {
    Ok(decoded.wire.operation().map(Operation::input).context("the call has no model")??)
}

/// The kind that the call creates. Of several that share an action, it is the one that the input names.
fn created_kind(decoded: &Decoded) -> Option<&'static Kind> {
    let is_named = |kind: &&Kind| kind.id.first_in(decoded.input(), &decoded.place).is_some();
    // A put that names an id which the cloud chose is a change.
    let is_changed = |kind: &&Kind| {
        kind.id.chosen_by == Chooser::Cloud
            && kind.create.actions.iter().any(|own| kind.changes.contains(own))
            && is_named(kind)
    };
    let mut created =
        decoded.roles.iter().filter(|(_, role)| role.creates()).map(|(kind, _)| *kind).filter(|kind| !is_changed(kind));
    created.clone().find(is_named).or(created.next()).or_else(|| replicated(decoded).map(|(kind, _)| kind))
}

/// The kind that the call makes a replica of.
fn replicated(decoded: &Decoded) -> Option<(&'static Kind, &'static Replica)> {
    let action = decoded.wire.operation()?.name();
    let mut declared = decoded.roles.iter().filter_map(|&(kind, _)| Some((kind, kind.create.replica.as_ref()?)));
    declared.find(|(_, replica)| replica.action == action)
}

/// Where the call makes what it creates.
fn place_of_new(decoded: &Decoded) -> Place {
    let other = replicated(decoded).and_then(|(_, replica)| path::text(decoded.input(), replica.region_at));
    Place { region: other.unwrap_or_else(|| decoded.place.region.clone()), ..decoded.place.clone() }
}

impl Writes {
    pub fn new(aws: Arc<Aws>, grant: Grant) -> Self {
        Self { aws, ledger: Ledger::new(grant.clone()), grant }
    }

    pub async fn admit(&self, received: &mut Received) -> Result<Result<Effect, Stop>> {
        let decoded = &*Decoded::of(received);
        let mut input = match &decoded.input {
            Ok(input) => input.clone(),
            Err(error) => return Ok(Err(Stop::Answered(decoded.wire.refusal(error)))),
        };
        let created = created_kind(decoded);
        let tags = created.and_then(|kind| kind.tags.as_ref()).map(|tags| path::at(&input, tags.on_create));
        let replaced = decoded.roles.iter().find(|(_, role)| matches!(role, Role::ReplaceTags));
        let replacing = replaced.and_then(|(kind, _)| kind.tags.as_ref()?.replace).map(|(_, at)| path::at(&input, at));
        if let Some(key) = tags
            .or(Some(&input).filter(|_| received.call.action.to_lowercase().contains("tag")))
            .or(replacing)
            .and_then(tags::mentioned)
        {
            return Ok(Err(Stop::Refused(format!("only chaos may write the tag {key}"))));
        }
        if !self.grant.allow.is_embedded
            && !self.grant.allow.names(&received.call)
            && let Some(arn) = self.ledger.foreign_reached(&self.aws, decoded).await?
        {
            let reason = format!("AWS would go on to act on {arn}, which does not belong to this scenario");
            return Ok(Err(Stop::Refused(Allow::why_foreign(&received.call, &reason))));
        }
        let (mut review, deletes) = self.ledger.review(&self.aws, decoded).await?;
        let creates = match created {
            Some(kind) => self.prepare_create(decoded, kind, &mut input, &mut review).await?,
            None => None,
        };
        let mut effect = match review.judge(&received.call, &self.grant.allow) {
            Ok(effect) => Effect { creates, deletes, ..effect },
            Err(stop) => return Ok(Err(stop)),
        };
        if let Some(kind) = created.filter(|_| effect.creates.is_some()) {
            effect.by_products = self.free_by_products(kind.by_products, decoded).await?;
            // These have no id yet, but a sweep must know to look for their kind.
            let lasting = kind.offspring.iter().filter(|own| own.may_stay);
            effect.by_products.extend(lasting.map(|own| Handle::new(own.kind, "", &decoded.place.region)));
        }
        if created.is_none() && effect.foreign.is_empty() {
            let later = decoded.roles.iter().flat_map(|(kind, _)| kind.later_products);
            for products in later.copied().collect::<Vec<_>>() {
                effect.by_products.extend(self.free_by_products(products, decoded).await?);
            }
        }
        effect.by_products.append(&mut review.may_stay);
        if created.is_none() {
            self.ledger.track_addition(&self.aws, decoded, &mut effect).await?;
        }
        if effect.foreign.is_empty() {
            self.keep_run_tags(received, decoded, &mut input)?;
        }
        if input != *decoded.input() {
            match &received.body {
                Payload::Whole(body) => {
                    received.body = Payload::Whole(decoded.wire.rewrite_request(&mut received.head, body, &input)?)
                }
                Payload::Stream(_) => decoded.wire.rewrite_request_head(&mut received.head, &input)?,
            }
        }
        Ok(Ok(effect))
    }

    /// Reads the name, and tags the input. Returns what to journal as the intent, unless nothing new can come of it.
    async fn prepare_create(
        &self,
        decoded: &Decoded,
        kind: &'static Kind,
        input: &mut Value,
        review: &mut Review,
    ) -> Result<Option<Handle>> {
        let (place, owner) = (&place_of_new(decoded), &self.grant.owner);
        let mut id =
            kind.id.first_in(input, place).filter(|_| kind.id.chosen_by == Chooser::Caller).unwrap_or_default();
        let existing = match id.is_empty() {
            true => None,
            false => self.aws.read_one(kind, &id, &place.region).await.or_else(|error| self.unless_malformed(error))?,
        };
        match (&existing, (kind.create.repeat)(input, place)) {
            (None, _) => (kind.create.as_new)(input),
            (Some(_), Repeat::Conflict(_) | Repeat::Twin) => id.clear(),
            (Some(found), repeat) => {
                self.ledger.check(found, &format!("{} {id}, which it would take over,", kind.name), review);
                if repeat == Repeat::Overwrites || !self.ledger.owns(found) {
                    return Ok(None);
                }
            }
        }
        if let Some(siblings) = &kind.create.siblings {
            let unborn =
                Resource { handle: handle(kind, "", &place.region), detail: input.clone(), ..Resource::default() };
            let found =
                self.aws.users_of(kind, &unborn, siblings).await.or_else(|error| self.unless_malformed(error))?;
            for sibling in found.iter().filter(|own| own.life == Life::Alive) {
                self.ledger.check(sibling, &format!("{} {}, which it would follow,", kind.name, sibling.id()), review);
            }
        }
        if let Some((tags, at)) = kind.tags.as_ref().zip(kind.tags_on_create()) {
            let name = kind.id.first_in(input, place).unwrap_or_default();
            let written = tags.written(&name, owner.tags().into_iter().collect());
            let mut tagged = input.clone();
            tags::add_written(written, input_shape(decoded)?, &mut tagged, at);
            // What the run has made has its tags already, and they must not turn a repeat that AWS accepts into a conflict.
            let conflicts = |input| matches!((kind.create.repeat)(input, place), Repeat::Conflict(_));
            if existing.is_none() || conflicts(input) || !conflicts(&tagged) {
                *input = tagged;
            }
        }
        // A replayed token would answer with someone else's resource, and without a tag nothing would show it.
        if let Some((member, token)) =
            decoded.token_member().and_then(|member| Some((member, path::text(input, member)?)))
            && kind.id.chosen_by == Chooser::Cloud
            && kind.tags_on_create().is_none()
        {
            *path::place(input, member) = crate::own_token(owner, &token).into();
        }
        // The harness and an embedded cloud end together, so there every answer is seen.
        let is_unmarked = kind.id.chosen_by == Chooser::Cloud && kind.tags_on_create().is_none();
        let stamp = match is_unmarked && !self.grant.allow.is_embedded {
            true => self.aws.trace_for(kind, input, &place.region).await,
            false => None,
        };
        Ok(Some(Handle { stamp, ..handle(kind, &id, &place.region) }))
    }

    /// A name that a read refuses is no one's. The create is then refused for the same reason, in its own words.
    fn unless_malformed<Nothing: Default>(&self, error: anyhow::Error) -> Result<Nothing> {
        let is_malformed =
            |own: &ApiError| own.status == 400 && !self.aws.is_denial(own) && !own.code.contains("Throttl");
        if error.downcast_ref().is_some_and(is_malformed) { Ok(Nothing::default()) } else { Err(error) }
    }

    /// What AWS may make because of the call, as far as nobody else has those names.
    async fn free_by_products(&self, products: &[ByProduct], decoded: &Decoded) -> Result<Vec<Handle>> {
        let (mut free, region) = (Vec::new(), &decoded.place.region);
        for product in products {
            let Some((kind, id)) = services::kind_named(product.kind).zip((product.id)(decoded.input())) else {
                continue;
            };
            if self.aws.read_one(kind, &id, region).await?.is_none_or(|found| self.ledger.owns(&found)) {
                free.push(handle(kind, &id, region));
            }
        }
        Ok(free)
    }

    /// A call that replaces or clears all tags must leave the run's.
    fn keep_run_tags(&self, received: &mut Received, decoded: &Decoded, input: &mut Value) -> Result<()> {
        for (kind, role) in decoded.roles {
            let Some((action, at)) = kind.tags.as_ref().and_then(|tags| tags.replace) else { continue };
            match role {
                // An update that says nothing of tags leaves them all.
                Role::ReplaceTags if input[at.split('.').next().unwrap_or(at)].is_null() => {}
                Role::ReplaceTags => tags::add(&self.grant.owner, input_shape(decoded)?, input, at),
                Role::ClearTags => {
                    let ((service, action), mut replacing) = (kind.qualified(action), input.clone());
                    let operation = decoded.wire.service().and_then(|own| own.operation(action)).context("no model")?;
                    tags::add(&self.grant.owner, operation.input()?, &mut replacing, at);
                    let (_, mut head, body) = typed_request(service, &decoded.place.region, action, &replacing)?;
                    head.extensions = std::mem::take(&mut received.head.extensions);
                    // It says whose key is to sign the new request.
                    head.headers.extend(
                        received.head.headers.remove("authorization").map(|own| (http::header::AUTHORIZATION, own)),
                    );
                    (received.head, received.body) = (head, Payload::Whole(body));
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// A successful reply as the tool is to see it, with what it made.
    pub async fn pass(&self, decoded: &Decoded, effect: &Effect, answered: Response<Bytes>) -> Result<Reply> {
        let Decoded { wire, place, roles, .. } = decoded;
        let has_tags = answered.body().windows(TAG_PREFIX.len()).any(|bytes| bytes == TAG_PREFIX.as_bytes());
        let is_tracked = roles.iter().any(|(_, role)| matches!(role, Role::Create | Role::Delete | Role::Put(_)));
        let mut output = if has_tags || is_tracked || effect.creates.is_some() {
            answer(wire.decode_reply(&answered))?
        } else {
            Value::Null
        };
        effect.deletes.iter().for_each(|key| self.ledger.retire(key));
        let made = match created_kind(decoded).filter(|_| effect.creates.is_some()) {
            Some(kind) => Some((kind, self.confirm(kind, decoded, &output).await?)),
            None => None,
        };
        tags::strip(&mut output);
        let says_none = roles.iter().find_map(|(kind, role)| {
            let tags = kind.tags.as_ref().filter(|_| has_tags && matches!(role, Role::ListTags))?;
            tags.none.filter(|_| tags_in(path::at(&output, tags.at)).is_empty())
        });
        let mut reply = match says_none {
            Some(code) => error_reply(wire, &ApiError::new(wire.status_of(code), code, "The TagSet does not exist")),
            None if has_tags => Reply::new(wire.rewrite_reply(&answered, &output)?, None),
            None => Reply::new(answered, None),
        };
        reply.marker = roles.iter().find_map(|(kind, role)| {
            let Role::Put(part) = role else { return None };
            let within = Some(kind.id.first_in(decoded.input(), place)?);
            Some(Marker {
                set: kind.name,
                field: part.name,
                value: Some(part.key_in(decoded.input()))
                    .filter(|key| !key.is_empty())
                    .unwrap_or_else(|| part.key_in(&output)),
                within,
            })
        });
        if let Some((kind, made)) = made {
            reply.marker = Some(Marker { set: kind.name, value: made.id.clone(), ..Marker::default() });
            reply.created = vec![made];
        } else if let Some(addition) = &effect.creates {
            // Without this read there is no stamp, and the entry is only likely the run's.
            let found = self.aws.read_addition(addition).await.ok().flatten();
            reply.created = vec![found.map_or(addition.clone(), |found| found.handle)];
            self.ledger.record(&reply.created[0]);
        }
        Ok(reply)
    }

    /// A success proves nothing where it may have adopted. Only one that cannot have is given a stamp, or a tag.
    async fn confirm(&self, kind: &'static Kind, decoded: &Decoded, output: &Value) -> Result<Handle> {
        let (place, input) = (&place_of_new(decoded), decoded.input());
        let output = replicated(decoded).map_or(output, |(_, replica)| path::at(output, replica.made_at));
        let unnamed = || Unreadable(format!("the reply to {} names no new {}", decoded.wire, kind.name));
        let id = kind.id_made(input, output, place).or_else(|| kind.id.first_in(output, place)).ok_or_else(unnamed)?;
        let mut made = handle(kind, &id, &place.region);
        // Without this read there is no stamp, and the tag is still proof.
        if let Some(found) = self.aws.read_one(kind, &id, &place.region).await.ok().flatten() {
            let has_token = decoded.token_member().is_some_and(|member| !path::at(input, member).is_null());
            let is_new = matches!((kind.create.repeat)(input, place), Repeat::Conflict(_) | Repeat::Twin)
                && !(has_token && kind.tags_on_create().is_some());
            if found.tag(RUN_TAG).is_some() && !self.ledger.owns(&found) {
                return Err(Unreadable(format!(
                    "{} answered with {} {id}, which is someone else's",
                    decoded.wire, kind.name
                ))
                .into());
            }
            if is_new || found.tag(RUN_TAG).is_some() {
                made.stamp.clone_from(&found.handle.stamp);
            }
            if is_new && found.tag(RUN_TAG).is_none() {
                let tagged = self.tag_afterwards(&Target { kind, id: &id, place, description: &found.detail }).await;
                tagged.inspect_err(|error| tracing::debug!("cannot tag {id}: {error:#}")).ok();
            }
        }
        self.ledger.record(&made);
        Ok(made)
    }

    /// For a create that takes no tags, or whose tags the cloud ignored.
    async fn tag_afterwards(&self, target: &Target<'_>) -> Result<()> {
        let Some(tags) = &target.kind.tags else { return Ok(()) };
        let mut input = tags.input.unwrap_or(target.kind.id.input)(target);
        *path::place(&mut input, tags.add.1) = tags.written(target.id, self.grant.owner.tags().into_iter().collect());
        self.aws.typed(target.kind.qualified(tags.add.0), &target.place.region, input).await.map(drop)
    }
}
