//! Amazon Web Services: EC2 networking is tracked, and every other service passes through.
//!
//! This crate is internal to `chaos`. It has no public API: anything here may change in any release.

mod credentials;
mod dangers;
mod inventory;
mod ownership;
pub mod protocol;
mod session;
pub mod signing;
mod surroundings;
mod teardown;
pub mod xml;

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::{Context, Result};
use async_trait::async_trait;
use serde_json::Value;

pub use self::credentials::{Keys, connect};
use self::signing::Signer;
use chaos_aws_services::ec2::kinds::Kind;
use chaos_aws_services::ec2::{actions, kinds};
use chaos_core::clock::Clock;
use chaos_core::cloud::retry::{RateLimits, patiently};
use chaos_core::cloud::{Cloud, Deletion, Grant, Handle, Held, Listing, Params, Resource, Session, TagQuery};
use chaos_core::transport::Transport;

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

    async fn ec2(&self, region: &str, action: &str, params: &Params) -> Result<Value> {
        let (size, per_second) = rate_limit(action);
        self.limits.take(&self.clock, format!("{region} {action}"), size, per_second).await;
        self.query("ec2", region, action, params).await.with_context(|| format!("{action} in {region}"))
    }

    async fn query(&self, service: &str, region: &str, action: &str, params: &Params) -> Result<Value> {
        patiently(&self.clock, || async {
            let (mut head, body) = protocol::request(service, region, action, params)?;
            Signer { credentials: self.keys.current().await?, region, service }.sign(&mut head, &body)?;
            let reply = self.transport.fetch(http::Request::from_parts(head, body)).await?;
            match protocol::error_in(&reply) {
                Some(error) => Err(error.into()),
                None => Ok(protocol::answer_to(action, &reply)?),
            }
        })
        .await
    }
}

/// The size and refill rate of EC2's bucket for an action.
fn rate_limit(action: &str) -> (u32, f64) {
    match action {
        "DeleteNatGateway" => (10, 1.0),
        "DeleteVpcEndpoints" => (4, 0.3),
        "DeleteNetworkInterface" | "TerminateInstances" => (100, 5.0),
        _ if actions::is_read(action) => (100, 20.0),
        _ => (50, 5.0),
    }
}

#[async_trait]
impl Cloud for Aws {
    fn open(self: Arc<Self>, grant: Grant) -> Arc<dyn Session> {
        Arc::new(session::AwsSession::new(self, grant))
    }

    fn identify(&self, id: &str, region: &str) -> Option<Handle> {
        // An allocation cannot be read without its pool.
        let kind = Kind::of_id(id).filter(|kind| kind.is_taggable())?;
        Some(Handle { kind: kind.name.into(), id: id.into(), region: region.into(), source: None })
    }

    fn is_tagged(&self, kind: &str) -> bool {
        Kind::named(kind).is_some_and(Kind::is_taggable)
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
        let caller = xml::text(&identity, "GetCallerIdentityResult.UserId")?;
        let vpcs = self.list("us-east-1", &kinds::VPC, &inventory::filter("is-default", &["true"])).await.ok()?;
        let principal = caller.split(':').next().unwrap_or_default();
        Some(format!("{principal} {}", vpcs.first().map_or("", Resource::id)))
    }

    fn kinds(&self) -> Vec<String> {
        kinds::ALL.iter().map(|kind| kind.name.into()).collect()
    }

    async fn tagged(&self, region: &str, kinds: &[String], tag: TagQuery<'_>) -> Listing {
        self.list_tagged(region, kinds, tag).await
    }

    async fn read(&self, handles: &[Handle]) -> Result<Vec<Resource>> {
        self.read_handles(handles).await
    }

    async fn surroundings(&self, resources: &[Resource]) -> Listing {
        self.list_surroundings(resources).await
    }

    fn may_disturb(&self, kind: &str, other: &str) -> bool {
        Kind::named(kind).is_none_or(|kind| kind.disturbs.contains(&other))
    }

    async fn cut(&self, from: &Resource, to: &str) -> Result<()> {
        self.revoke_references(from, to).await
    }

    async fn delete(&self, resource: &Resource) -> Result<Deletion> {
        self.tear_down(resource).await
    }

    async fn held(&self, deleted: &[Handle]) -> Result<Vec<Held>> {
        self.lingering_allocations(deleted).await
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
