//! Amazon Web Services: what the catalogue declares is tracked, guarded and swept, and the rest passes through.
//!
//! This crate is internal to `chaos`. It has no public API: anything here may change in any release.

mod client;
mod credentials;
mod declared;
pub mod ec2;
mod handling;
mod lookups;
mod review;
mod session;
pub mod signing;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use async_trait::async_trait;
use chaos_aws_services::catalogue::{Chooser, Service};
use chaos_aws_services::ec2::kinds::{self, Kind};
use chaos_aws_services::services;
use chaos_core::clock::Clock;
use chaos_core::cloud::retry::RateLimits;
use chaos_core::cloud::*;
use chaos_core::transport::Transport;
use itertools::Itertools;
use serde_json::{Map, Value};

pub use self::credentials::{Keys, connect};
pub use self::declared::members_of;
use self::ec2::{inventory, xml};

/// Attributes that hold EC2's id where a tool's own `id` is something else.
const ID_ATTRIBUTES: [&str; 2] = ["key_pair_id", "ipam_pool_allocation_id"];
const TOKEN_LIMIT: usize = 64;

pub struct Aws {
    account: String,
    /// Where calls go that belong to no region.
    home: String,
    keys: Keys,
    transport: Arc<dyn Transport>,
    clock: Clock,
    limits: RateLimits,
}

impl Aws {
    pub fn new(account: &str, home: &str, keys: Keys, transport: Arc<dyn Transport>, clock: Clock) -> Self {
        Self { account: account.into(), home: home.into(), keys, transport, clock, limits: RateLimits::default() }
    }
}

/// A token that someone else has used would get their resource back, so each is made the scenario's own.
fn own_token(owner: &Owner, token: &str) -> String {
    match format!("{}-{token}", owner.scenario) {
        own if own.len() <= TOKEN_LIMIT || token.len() > TOKEN_LIMIT => own,
        _ => format!("{}{:032x}", owner.scenario, chaos_core::random::stable_hash(0, &[token])),
    }
}

/// A bare action is EC2's, unless EC2 has none of that name and one other covered service declares it.
/// Functions are Lambda's, although CloudFront has some too.
fn service_and_action(written: &str) -> (&str, &str) {
    let declares = |service: &&&Service| !services::roles(service.id, written).is_empty();
    let declaring = || services::ALL.iter().filter(declares);
    let other = declaring().find(|service| service.id == "lambda").or_else(|| declaring().exactly_one().ok());
    let other =
        other.filter(|_| chaos_aws_wire::Service::named("ec2").and_then(|ec2| ec2.operation(written)).is_none());
    written.split_once(':').unwrap_or((other.map_or("ec2", |service| service.id), written))
}

fn is_declared(handle: &Handle) -> bool {
    services::kind_named(&handle.kind).is_some() || is_addition(&handle.kind)
}

fn is_addition(kind: &str) -> bool {
    Kind::named(kind).is_none() && declared::Entries::named(kind).is_some()
}

#[async_trait]
impl Cloud for Aws {
    fn open(self: Arc<Self>, grant: Grant) -> Arc<dyn Session> {
        Arc::new(session::AwsSession::new(self, grant))
    }

    fn identify(&self, id: &str, region: &str) -> Option<Handle> {
        // An allocation cannot be read without its pool.
        let kind = Kind::of_id(id).filter(|kind| kind.is_taggable())?;
        Some(Handle::new(kind.name, id, region))
    }

    fn recognise(&self, resource_type: Option<&str>, attributes: &Value, region: &str) -> Option<Handle> {
        let id = ID_ATTRIBUTES.iter().find_map(|name| xml::text(attributes, name));
        id.map(|id| Handle::new("", &id, region)).or_else(|| self.recognise_declared(resource_type, attributes, region))
    }

    fn create_of(&self, kind: &str, name: &str, members: Map<String, Value>, region: &str) -> Result<(String, Value)> {
        self.create_for(kind, name, members, region)
    }

    fn attributes(&self, made: &Resource) -> Option<Value> {
        self.attributes_of(made)
    }

    fn handling(&self, lost: &Resource) -> Option<chaos_core::cloud::Handling> {
        self.handling_of(lost)
    }

    fn reuses_ids(&self, kind: &str) -> bool {
        services::kind_named(kind).is_some_and(|kind| kind.id.chosen_by == Chooser::Caller) || is_addition(kind)
    }

    fn inherits_tags(&self, kind: &str) -> bool {
        services::kind_named(kind).and_then(|kind| kind.tags.as_ref()).is_some_and(|tags| tags.are_inherited)
    }

    fn lists_slowly(&self, kind: &str) -> bool {
        services::kind_named(kind).is_some()
    }

    fn is_denial(&self, error: &ApiError) -> bool {
        error.is_denial()
            || ["UnauthorizedOperation", "OperationNotPermitted"].contains(&&*error.code)
            || error.code.starts_with("AccessDenied")
    }

    fn slowest_change(&self, kind: &str) -> Duration {
        let timings = services::kind_named(kind)
            .and_then(|kind| services::named(kind.service))
            .map_or(&[][..], |own| own.timings);
        // A recovery window is no change to wait for.
        timings.iter().map(|timing| timing.usual).filter(|usual| usual.as_secs() <= 3600).max().unwrap_or_default()
    }

    fn is_tagged(&self, kind: &str) -> bool {
        Kind::named(kind).is_some_and(Kind::is_taggable)
            || services::kind_named(kind).is_some_and(|kind| kind.tags_on_create().is_some())
    }

    async fn regions(&self) -> Result<Vec<String>> {
        let reply = self.ec2(&self.home, "DescribeRegions", &Params::default()).await?;
        let regions = xml::texts(&reply, "regionInfo.regionName");
        anyhow::ensure!(!regions.is_empty(), "DescribeRegions listed no region");
        Ok(regions)
    }

    /// The caller's unique id tells accounts apart, and the default VPC emulators that give every caller the same.
    async fn landmark(&self) -> Option<String> {
        let identity = self.query("sts", &self.home, "GetCallerIdentity", &Params::default()).await.ok()?;
        let caller = xml::text(&identity, "UserId")?;
        let vpcs = self.list("us-east-1", &kinds::VPC, &inventory::filter("is-default", &["true"])).await.ok()?;
        let principal = caller.split(':').next().unwrap_or_default();
        Some(format!("{principal} {}", vpcs.first().map_or("", Resource::id)))
    }

    fn kinds(&self) -> Vec<String> {
        kinds::ALL.iter().map(|kind| kind.name).chain(services::kinds().map(|kind| kind.name)).map(Into::into).collect()
    }

    async fn tagged(&self, region: &str, kinds: &[String], tag: TagQuery<'_>) -> Listing {
        let mut found = self.list_declared(region, kinds, tag).await;
        if region != GLOBAL {
            found.add(self.list_tagged(region, kinds, tag).await);
        }
        found
    }

    async fn read(&self, handles: &[Handle]) -> Result<Vec<Resource>> {
        let (declared, of_ec2): (Vec<_>, Vec<_>) = handles.iter().cloned().partition(is_declared);
        Ok([self.read_handles(&of_ec2).await?, self.read_declared(&declared).await?].concat())
    }

    async fn traced(&self, intent: &Handle) -> Result<Vec<Resource>> {
        self.follow_trace(intent).await
    }

    async fn surroundings(&self, resources: &[Resource]) -> Listing {
        let (declared, of_ec2): (Vec<_>, Vec<_>) = resources.iter().cloned().partition(|own| is_declared(&own.handle));
        let mut around = self.list_surroundings(&of_ec2).await;
        self.note_offspring(&declared, &mut around).await;
        [around, self.list_users(&declared).await].into_iter().collect()
    }

    fn may_disturb(&self, kind: &str, other: &str) -> bool {
        match services::kind_named(kind) {
            Some(_) if services::kind_named(other).is_some_and(|user| user.only_watches) => false,
            Some(kind) => kind.users.iter().any(|users| users.kind == other),
            None if is_addition(kind) => false,
            None => Kind::named(kind).is_none_or(|kind| kind.disturbs.contains(&other)),
        }
    }

    async fn cut(&self, from: &Resource, to: &str) -> Result<()> {
        self.revoke_references(from, to).await
    }

    async fn delete(&self, resource: &Resource) -> Result<Deletion> {
        match services::kind_named(&resource.handle.kind) {
            Some(kind) => self.delete_declared(kind, resource).await,
            None if is_addition(&resource.handle.kind) => self.remove_addition(resource).await.map(|()| Deletion::Sent),
            None => self.tear_down(resource).await,
        }
    }

    async fn held(&self, deleted: &[Handle]) -> Result<Vec<Held>> {
        Ok([self.lingering_allocations(deleted).await?, self.held_names(deleted).await?].concat())
    }

    async fn quota_warnings(&self, region: &str, planned: &BTreeMap<String, usize>) -> Result<Vec<String>> {
        let mut warnings = Vec::new();
        for (kind, quota) in [(&kinds::VPC, 5), (&kinds::INTERNET_GATEWAY, 5), (&kinds::ADDRESS, 5), (&kinds::IPAM, 1)]
        {
            let Some(wanted) = planned.get(kind.name) else { continue };
            let used = self.list(region, kind, &Params::default()).await?.len();
            // A lost reply leaves a twin, so being exactly at the limit is already tight.
            if used + wanted > quota || (quota > 1 && used + wanted == quota) {
                let name = kind.name;
                warnings.push(format!("{region} has {used} of the default quota of {quota} for {name}; this run needs {wanted} more, plus any that leak"));
            }
        }
        Ok(warnings)
    }
}
