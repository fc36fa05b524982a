//! Reading and listing declared kinds, each through its service's own API.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use chaos_aws_services::catalogue::{Kind, Place, Scope, Standing, Target, Users};
use chaos_aws_services::store::tags_in;
use chaos_aws_services::{path, services};
use chaos_core::cloud::{GLOBAL, Handle, Held, Life, Listing, Resource, TagQuery};
use chaos_core::text::plain;
use futures::future::join_all;
use futures::{StreamExt, TryStreamExt};
use itertools::Itertools;
use serde_json::{Value, json};

use super::{code_of, handle, is_missing};
use crate::Aws;

const PARALLEL_READS: usize = 8;
/// For about this long, what was deleted without a recovery window looks as if it had one.
const FORCED_DELETE: std::time::Duration = std::time::Duration::from_secs(10);

impl Aws {
    pub(crate) fn place(&self, region: &str) -> Place {
        Place { account: self.account.clone(), region: if region == GLOBAL { &self.home } else { region }.into() }
    }

    /// `None` if it does not exist. One in another account or region has no description and no tags.
    pub(super) async fn read_one(&self, kind: &'static Kind, id: &str, region: &str) -> Result<Option<Resource>> {
        let place = &self.place(region);
        let input = kind.read.input.unwrap_or(kind.id.input)(&Target { kind, id, place, description: &Value::Null });
        let pages = match self.typed_pages(kind.qualified(kind.read.action), &place.region, input).await {
            Err(error) if is_missing(kind, &error) => return Ok(None),
            Err(error) if kind.read.elsewhere.contains(&code_of(&error)) => {
                return Ok(Some(Resource { handle: handle(kind, id, region), ..Resource::default() }));
            }
            pages => pages?,
        };
        let is_list = pages.iter().any(|page| path::at(page, kind.read.at).is_array());
        // An ARN may have another id than the name that other calls use.
        let in_arn = |item: &Value| kind.id.of(&path::text(item, kind.id.arn_at?)?, place);
        let is_it =
            |item: &&Value| !is_list || [kind.id.first_in(item, place), in_arn(item)].contains(&Some(id.into()));
        let Some(description) = pages.iter().flat_map(|page| path::values(page, kind.read.at)).find(is_it) else {
            return Ok(None);
        };
        let life = match (kind.standing)(description) {
            Standing::Alive => Life::Alive,
            Standing::Deleting => Life::Deleting,
            Standing::Scheduled { .. } => Life::Failed,
            Standing::Gone => return Ok(None),
        };
        let are_withheld = kind.tags.as_ref().is_some_and(|tags| (tags.are_withheld)(description));
        let tags = match self.tags_of(&Target { kind, id, place, description }).await {
            Err(error) if are_withheld && error.is::<chaos_core::cloud::ApiError>() => BTreeMap::new(),
            Err(error) if is_missing(kind, &error) && life == Life::Alive => return Ok(None),
            // Some services show no tags on what is going away.
            Err(error) if life != Life::Alive && error.is::<chaos_core::cloud::ApiError>() => BTreeMap::new(),
            tags => tags?,
        };
        let stamp = kind.id.stamp_at.map(|at| plain(path::at(description, at))).filter(|stamp| !stamp.is_empty());
        let (handle, uses) = (Handle { stamp, ..handle(kind, id, region) }, uses_of(kind, description, place));
        Ok(Some(Resource { handle, life, tags, uses, detail: description.clone(), ..Resource::default() }))
    }

    async fn tags_of(&self, target: &Target<'_>) -> Result<BTreeMap<String, String>> {
        let Some(tags) = &target.kind.tags else { return Ok(BTreeMap::new()) };
        let Some(action) = tags.list else { return Ok(tags_in(path::at(target.description, tags.at))) };
        let input = tags.input.unwrap_or(target.kind.id.input)(target);
        match self.typed_pages(target.kind.qualified(action), &target.place.region, input).await {
            Err(error) if tags.none == Some(code_of(&error)) => Ok(BTreeMap::new()),
            pages => Ok(pages?.iter().flat_map(|page| path::holders(page, tags.at)).flat_map(tags_in).collect()),
        }
    }

    pub(crate) async fn read_declared(&self, handles: &[Handle]) -> Result<Vec<Resource>> {
        let read = async |own: &Handle| match services::kind_named(&own.kind) {
            Some(kind) => self.read_one(kind, &own.id, &own.region).await,
            None => self.read_addition(own).await,
        };
        let reads = futures::stream::iter(handles.iter().map(&read).collect_vec()).buffered(PARALLEL_READS);
        Ok(reads.try_collect::<Vec<_>>().await?.into_iter().flatten().collect())
    }

    async fn list_kind(&self, kind: &'static Kind, region: &str) -> Result<Vec<Handle>> {
        let (place, list) = (self.place(region), &kind.list);
        let mut inputs = vec![json!({})];
        for within in kind.listed_within() {
            for input in std::mem::take(&mut inputs) {
                let pages = match self.typed_pages(kind.qualified(within.action), &place.region, input.clone()).await {
                    // Its own holder has gone meanwhile.
                    Err(error) if input != json!({}) && is_missing(kind, &error) => continue,
                    pages => pages?,
                };
                let holders = pages.iter().flat_map(|page| path::texts(page, within.at));
                inputs.extend(holders.map(|holder| json!({within.member: holder})));
            }
        }
        let mut handles = Vec::new();
        let listings = [(list.input)(&place)].into_iter().chain((list.also)(&place)).cartesian_product(&inputs);
        for input in listings.flat_map(|(own, holder)| list.spread(path::merged(own, holder))).collect_vec() {
            let pages = match self.typed_pages(kind.qualified(list.action), &place.region, input.clone()).await {
                Err(error) if list.within.is_some() && is_missing(kind, &error) => continue,
                pages => pages?,
            };
            let items =
                pages.iter().flat_map(|page| path::values(page, list.at)).filter(|item| (list.keeps)(item, &place));
            let ids = items.filter_map(|item| kind.id.first_in(&list.completed(&input, item), &place));
            handles.extend(ids.map(|id| handle(kind, &id, region)));
        }
        Ok(handles)
    }

    /// One foreign resource whose policy denies a read must not hide the rest.
    pub async fn read_all(&self, kind: &'static Kind, region: &str) -> Listing {
        let handles = match self.list_kind(kind, region).await {
            Ok(handles) => handles,
            Err(error) => return Listing::of(region, kind.name, Err(error)),
        };
        let read = async |own: &Handle| {
            Listing::of(region, kind.name, self.read_one(kind, &own.id, region).await.map(Vec::from_iter))
        };
        let reads = futures::stream::iter(handles.iter().map(&read).collect_vec()).buffered(PARALLEL_READS);
        reads.collect::<Vec<_>>().await.into_iter().collect()
    }

    pub(crate) async fn list_declared(&self, region: &str, names: &[String], tag: TagQuery<'_>) -> Listing {
        let is_here = |kind: &&Kind| kind.tags.is_some() && (kind.scope == Scope::Account) == (region == GLOBAL);
        let kinds = names.iter().filter_map(|name| services::kind_named(name)).filter(is_here);
        let mut found: Listing =
            join_all(kinds.map(|kind| self.read_all(kind, region)).collect_vec()).await.into_iter().collect();
        found
            .resources
            .retain(|own| own.tag(tag.key).is_some_and(|value| tag.value.is_none_or(|wanted| wanted == value)));
        found
    }

    pub(super) async fn users_of(&self, kind: &'static Kind, used: &Resource, users: &Users) -> Result<Vec<Resource>> {
        let user_kind = services::kind_named(users.kind).with_context(|| format!("{} is no known type", users.kind))?;
        let place = &self.place(&used.handle.region);
        let input = (users.input)(&Target { kind, id: used.id(), place, description: &used.detail });
        if input.is_null() {
            return Ok(Vec::new());
        }
        let pages = match self.typed_pages(kind.qualified(users.action), &place.region, input.clone()).await {
            Err(error) if is_missing(kind, &error) => Vec::new(),
            pages => pages?,
        };
        let ids = pages
            .iter()
            .flat_map(|page| path::values(page, users.at))
            .flat_map(|item| user_kind.id.all_in(&user_kind.list.completed(&input, item), place));
        let found =
            self.read_declared(&ids.unique().map(|id| handle(user_kind, &id, &place.region)).collect_vec()).await?;
        let asked_for = found.into_iter().filter(|user| !(user_kind.is_piece_of)(&user.detail, &used.detail));
        Ok(asked_for.update(|user| user.uses.push(used.key().into())).collect())
    }

    /// What depends on these resources or goes with them, whoever it belongs to.
    pub(crate) async fn list_users(&self, resources: &[Resource]) -> Listing {
        let mut found = Listing::default();
        for used in resources {
            let Some(kind) = services::kind_named(&used.handle.kind) else { continue };
            for users in kind.users {
                found.add(Listing::of(&used.handle.region, users.kind, self.users_of(kind, used, users).await));
            }
        }
        found
    }

    pub(crate) async fn held_names(&self, deleted: &[Handle]) -> Result<Vec<Held>> {
        let holds = |own: &Resource| {
            let standing = services::kind_named(&own.handle.kind).map(|kind| (kind.standing)(&own.detail));
            standing == Some(Standing::Scheduled { holds_name: true })
        };
        let holders = async |among: Vec<Handle>| {
            anyhow::Ok(self.read_declared(&among).await?.into_iter().filter(holds).map(|own| own.handle).collect_vec())
        };
        let mut held = holders(deleted.iter().filter(|own| crate::is_declared(own)).cloned().collect()).await?;
        if !held.is_empty() {
            self.clock.sleep(FORCED_DELETE).await;
            held = holders(held).await?;
        }
        let what = "its name, until its recovery window ends; a create of that name fails until then";
        Ok(held.into_iter().map(|by| Held { by, what: what.into() }).collect())
    }

    /// The resource that an entry of a tool's state stands for. With no Terraform type, its ARN must tell.
    pub(crate) fn recognise_declared(
        &self,
        resource_type: Option<&str>,
        attributes: &Value,
        region: &str,
    ) -> Option<Handle> {
        let (arn, id) = (path::text(attributes, "arn"), path::text(attributes, "id"));
        let in_arn = |position| arn.as_ref()?.split(':').nth(position).filter(|part| !part.is_empty());
        let place = self.place(in_arn(3).or(attributes["region"].as_str()).unwrap_or(region));
        let read = |kind: &'static Kind, reference: &String| {
            Some(handle(kind, &kind.id.of(reference, &place)?, &place.region))
        };
        let in_state = |kind: &'static Kind| read(kind, &kind.id.in_state?(attributes)?);
        match resource_type.map(|own| own.trim_start_matches("aws_").replacen("alb", "lb", 1)) {
            Some(name) => services::kinds()
                .find(|kind| kind.name == name || kind.variants.contains(&name.as_str()))
                .and_then(|kind| in_state(kind).or_else(|| arn.iter().chain(&id).find_map(|own| read(kind, own)))),
            None => services::kinds()
                .filter(|kind| kind.id.arn.split(':').next() == in_arn(2))
                .find_map(|kind| read(kind, arn.as_ref()?))
                .or_else(|| services::kinds().filter(|kind| Some(kind.service) == in_arn(2)).find_map(in_state)),
        }
    }
}

/// The keys of what a description refers to. An id of EC2's is its own key.
fn uses_of(kind: &Kind, description: &Value, place: &Place) -> Vec<String> {
    let mut keys = Vec::new();
    for used in kind.uses {
        let other = services::kind_named(used.kind);
        keys.extend(used.named.references(description, place).into_iter().filter_map(|reference| match other {
            Some(other) => {
                // A distribution's certificate is in us-east-1, wherever the run is.
                let region = reference.split(':').nth(3).filter(|own| reference.starts_with("arn:") && !own.is_empty());
                let place = Place { region: region.unwrap_or(&place.region).into(), ..place.clone() };
                handle(other, &other.id.of(&reference, &place)?, &place.region).key
            }
            None => Some(reference),
        }));
    }
    keys
}
