//! Whether a write touches only what belongs to the scenario. A name proves nothing, so each is read again.

use std::collections::HashMap;

use anyhow::Result;
use chaos_aws_services::catalogue::{Kind, Role};
use chaos_aws_services::path;
use chaos_core::cloud::{Effect, Grant, Handle, KEEP_TAG, Life, RUN_TAG, Resource, SCENARIO_TAG};
use itertools::Itertools;
use parking_lot::Mutex;

use super::{additions, handle, offspring, refusal};
use crate::Aws;
use crate::review::Review;
use crate::session::request::Decoded;

pub struct Ledger {
    grant: Grant,
    /// By key: what this scenario has made and not deleted.
    made: Mutex<HashMap<String, Handle>>,
}

/// What a create would change of other kinds.
fn acted_on(decoded: &Decoded) -> Vec<(&'static Kind, Role, String)> {
    let (place, mut found) = (&decoded.place, Vec::new());
    for used in decoded.roles.iter().filter(|(_, role)| role.creates()).flat_map(|(kind, _)| kind.create.acts_on) {
        let Some(kind) = chaos_aws_services::services::kind_named(used.kind) else { continue };
        let ids = used.named.references(decoded.input(), place).into_iter().filter_map(|own| kind.id.of(&own, place));
        found.extend(ids.map(|id| (kind, Role::Change, id)));
    }
    found
}

impl Ledger {
    pub fn new(grant: Grant) -> Self {
        Self { grant, made: Mutex::default() }
    }

    pub fn record(&self, made: &Handle) {
        self.made.lock().insert(made.key().into(), made.clone());
    }

    /// A delete ends the proof, so a namesake made later is foreign.
    pub fn retire(&self, key: &str) {
        self.made.lock().remove(key);
    }

    /// Two scenarios of one run may want the same name, so the run's tag is not enough.
    pub fn owns(&self, resource: &Resource) -> bool {
        let owner = &self.grant.owner;
        if let Some(run) = resource.tag(RUN_TAG) {
            return run == owner.run && resource.tag(SCENARIO_TAG) == Some(&owner.scenario);
        }
        let is_tagged =
            chaos_aws_services::services::kind_named(&resource.handle.kind).is_some_and(|kind| kind.tags.is_some());
        self.made.lock().get(resource.key()).is_some_and(|made| match &made.stamp {
            Some(_) => made.stamp == resource.handle.stamp,
            None => !is_tagged || resource.life != Life::Alive,
        })
    }

    /// Everything that the write changes, apart from what it creates.
    pub async fn review(&self, aws: &Aws, decoded: &Decoded) -> Result<(Review, Vec<String>)> {
        let (Decoded { wire, place, roles, .. }, input) = (decoded, decoded.input());
        let (mut review, mut deleted) = (Review::default(), Vec::new());
        let (mut present, mut absent) = (Vec::new(), Vec::new());
        let changes = roles.iter().filter(|(_, role)| !role.creates());
        let named =
            changes.flat_map(|&(kind, role)| kind.id.all_in(input, place).into_iter().map(move |id| (kind, role, id)));
        let named = named.chain(acted_on(decoded)).unique_by(|(kind, _, id)| (kind.name, id.clone())).collect_vec();
        if named.is_empty() && !roles.iter().any(|(_, role)| role.creates()) && !self.grant.allow.is_embedded {
            let reason = "it names nothing that chaos can show to be this run's".into();
            review.foreign.push((handle(roles[0].0, "", &place.region), reason));
        }
        for (kind, role, id) in named {
            let named = handle(kind, &id, &place.region);
            let made = self.made.lock().get(named.key()).cloned();
            let deletes = matches!(role, Role::Delete) && (kind.delete.is_whole)(input);
            let region = made.as_ref().map_or(&place.region, |made| &made.region);
            let missing = refusal(wire, &kind.read.missing, (kind, &id, place), "");
            match aws.read_one(kind, &id, region).await? {
                Some(found) if kind.id.means_a_namesake(input, place, &found.detail) => {
                    absent.push((named, missing));
                    continue;
                }
                None if made.is_none() => {
                    absent.push((named, missing));
                    continue;
                }
                None => review.gone = Some(missing),
                Some(found) => {
                    let original = self.original_of(aws, kind, &found).await?.or(aws.holder_of(&found).await?);
                    self.check(original.as_ref().unwrap_or(&found), &format!("{} {id}", kind.name), &mut review);
                    if deletes {
                        review.may_stay.extend(offspring::may_stay(&found).filter(|_| self.owns(&found)));
                        self.check_users(aws, kind, found, &mut review).await?;
                    }
                }
            }
            present.push(id);
            review.ours.push(named.key().into());
            deleted.extend(deletes.then(|| named.key().to_owned()));
        }
        // Kinds that share an action each read the same name as one of their own.
        absent.retain(|(own, _)| !present.contains(&own.id));
        // Nobody else can make it meanwhile on an embedded cloud, which then gives its own answer.
        review.missing = if self.grant.allow.is_embedded { Vec::new() } else { absent };
        Ok((review, deleted))
    }

    /// The first thing that is not the scenario's, and that AWS would go on to act on because of this write.
    pub async fn foreign_reached(&self, aws: &Aws, decoded: &Decoded) -> Result<Option<String>> {
        let reaches = decoded.service().into_iter().flat_map(|service| service.reaches);
        let paths = reaches.filter(|reach| decoded.wire.action() == Some(reach.action)).flat_map(|reach| reach.at);
        let texts = paths.flat_map(|at| path::texts(decoded.input(), at));
        for arn in texts.filter(|text| text.starts_with("arn:")).collect_vec() {
            // A table's stream is a part of the table.
            let whole = serde_json::json!({"arn": arn.split("/stream/").next()});
            let known = Vec::from_iter(aws.recognise_declared(None, &whole, &decoded.place.region));
            if !aws.read_declared(&known).await?.iter().any(|found| self.owns(found)) {
                return Ok(Some(arn));
            }
        }
        Ok(None)
    }

    /// Makes a write into a foreign holder a tracked one, if it adds an entry or changes one that the scenario added.
    pub async fn track_addition(&self, aws: &Aws, decoded: &Decoded, effect: &mut Effect) -> Result<()> {
        let [holder] = &effect.foreign[..] else { return Ok(()) };
        let Some((entry, removes)) = additions::changed(decoded, holder) else { return Ok(()) };
        let found = match aws.read_addition(&entry).await {
            // Leave to write need not come with leave to read. The write then stays untracked, and is reported so.
            Err(error) if error.downcast_ref().is_some_and(|own: &chaos_core::cloud::ApiError| own.status == 403) => {
                return Ok(());
            }
            found => found?,
        };
        if found.is_none_or(|found| self.owns(&found)) {
            effect.untracked = false;
            match removes {
                true => effect.deletes.push(entry.key().into()),
                false => effect.creates = Some(entry),
            }
        }
        Ok(())
    }

    pub fn check(&self, found: &Resource, what: &str, review: &mut Review) {
        if found.is_kept() {
            review.kept = Some(format!("{what} is tagged {KEEP_TAG}"));
        } else if !self.owns(found) {
            review.foreign.push((found.handle.clone(), format!("{what} does not belong to this scenario")));
        }
    }

    /// What this scenario made in another region, if `found` is an unmarked copy of it. Each must list the other.
    async fn original_of(&self, aws: &Aws, kind: &'static Kind, found: &Resource) -> Result<Option<Resource>> {
        let is_unmarked = found.tag(RUN_TAG).is_none() && !found.is_kept();
        let Some(at) = kind.copies_at.filter(|_| is_unmarked) else { return Ok(None) };
        let is_made = |region: &String| self.made.lock().contains_key(handle(kind, found.id(), region).key());
        let Some(region) = path::texts(&found.detail, at).into_iter().find(is_made) else { return Ok(None) };
        let original = aws.read_one(kind, found.id(), &region).await?;
        Ok(original.filter(|original| path::texts(&original.detail, at).contains(&found.handle.region)))
    }

    async fn check_users(&self, aws: &Aws, kind: &Kind, used: Resource, review: &mut Review) -> Result<()> {
        let around = aws.list_users(std::slice::from_ref(&used)).await.whole()?;
        for user in around.iter().filter(|user| user.life == Life::Alive) {
            let what = format!("{} {}, which depends on {} {},", user.handle.kind, user.id(), kind.name, used.id());
            self.check(user, &what, review);
        }
        Ok(())
    }
}
