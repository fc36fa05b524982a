//! EC2. Each file declares a family of kinds for the gateway and the sweep, and models it for the embedded cloud.

pub mod actions;
mod cidr;
mod default_vpc;
mod describe;
mod held;
pub mod kinds;
mod limits;
pub(crate) mod neighbours;
mod region;
pub mod stock;
mod table;
pub mod types;

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use chaos_core::clock::Clock;
use chaos_core::cloud::{ApiError, Params, Settings};
use serde_json::Value;

pub(crate) use self::catalog::{zone_id, zones};
pub use self::held::{HeldInterface, PublicAddress};
pub use self::limits::{quota_names, timing_names};
use self::region::Region;
use crate::Outcome;

macro_rules! families {
    ($($file:ident,)+) => {
        $(mod $file;)+
        static FAMILIES: &[&Family] = &[$(&$file::FAMILY),+];
    };
}

families! {
    vpc,
    subnet,
    gateway,
    route,
    address,
    nat,
    interface,
    group,
    acl,
    instance,
    instance_settings,
    instance_type,
    image,
    launch,
    launch_template,
    placement_group,
    volume,
    flow_log,
    vpn,
    transit_gateway,
    transit_attachment,
    transit_table,
    public_access,
    key_pair,
    endpoint,
    peering,
    dhcp,
    ipam,
    pool,
    managed_prefix_list,
    catalog,
    tags,
}

pub struct Family {
    kinds: &'static [&'static kinds::Kind],
    writes: &'static [actions::Write],
    /// How the embedded cloud answers.
    actions: Actions,
}

/// Checks everything before it changes anything, so that a refused call leaves no trace.
type Handler = fn(&mut Region, &Params) -> Outcome;
type Actions = &'static [(&'static str, Handler)];

static HANDLERS: LazyLock<HashMap<&str, Handler>> =
    LazyLock::new(|| FAMILIES.iter().flat_map(|family| family.actions).copied().collect());

/// What each family of resources needs.
mod prelude {
    pub(super) use chaos_core::cloud::{ApiError, Params};
    pub(super) use serde_json::{Value, json};

    pub(super) use super::actions::Does::{self, Change, Create, Delete};
    pub(super) use super::actions::{Write, add, write};
    pub(super) use super::describe::{Described, Filters, describe};
    pub(super) use super::kinds::{self, Kind};
    pub(super) use super::limits::{Quota, Timing};
    pub(super) use super::region::Region;
    pub(super) use super::table::{Record, Table};
    pub(super) use super::{Actions, Family, Required, done, has_dependencies, invalid, refuse};
    pub(super) use crate::Outcome;
    pub(super) use crate::path::{text, texts};
}

pub fn action_names() -> impl Iterator<Item = &'static str> {
    HANDLERS.keys().copied()
}

fn refuse<T>(code: &str, message: impl Into<String>) -> Outcome<T> {
    Err(ApiError::new(400, code, message))
}

fn invalid<T>(message: impl Into<String>) -> Outcome<T> {
    refuse("InvalidParameterValue", message)
}

fn has_dependencies<T>(noun: &str, id: &str) -> Outcome<T> {
    refuse("DependencyViolation", format!("The {noun} '{id}' has dependencies and cannot be deleted."))
}

fn done() -> Outcome {
    Ok(serde_json::json!({"return": true}))
}

pub trait Required {
    fn required(&self, name: &str) -> Outcome<&str>;
    fn number(&self, name: &str) -> Outcome<Option<i64>>;
    /// Refuses parameters that would change behaviour in a way that is not modelled.
    fn without(&self, names: &[&str]) -> Outcome<()>;
}

impl Required for Params {
    fn required(&self, name: &str) -> Outcome<&str> {
        match self.get(name) {
            Some(value) if !value.is_empty() => Ok(value),
            _ => refuse("MissingParameter", format!("The request must contain the parameter {name}")),
        }
    }

    fn number(&self, name: &str) -> Outcome<Option<i64>> {
        let parse = |text: &str| text.parse().or_else(|_| invalid(format!("Invalid value '{text}' for {name}")));
        self.get(name).map(parse).transpose()
    }

    fn without(&self, names: &[&str]) -> Outcome<()> {
        let is_named = |key: &str| names.contains(&key.split('.').next().unwrap_or(key));
        match self.iter().find(|(key, value)| is_named(key) && !matches!(*value, "" | "false")) {
            Some((key, _)) => Err(ApiError::not_modelled(format!("the parameter {key}"))),
            None => Ok(()),
        }
    }
}

/// One account's EC2, in every region. It speaks in wire names: flat parameters in, elements out.
pub struct Regions {
    settings: Arc<Settings>,
    clock: Clock,
    by_name: BTreeMap<String, Region>,
}

impl Regions {
    pub fn new(settings: Arc<Settings>, clock: Clock) -> Self {
        Self { settings, clock, by_name: BTreeMap::new() }
    }

    fn region(&mut self, name: &str) -> &mut Region {
        let region = self.by_name.entry(name.into()).or_insert_with(|| Region::new(name, self.settings.clone()));
        region.catch_up(self.clock.now(), self.clock.date());
        region
    }

    pub fn perform(&mut self, region: &str, action: &str, params: &Params) -> Outcome {
        let handler = HANDLERS.get(action).ok_or_else(|| ApiError::not_modelled(format!("the action ec2:{action}")))?;
        if params.flag("DryRun") == Some(true) {
            return Err(ApiError::new(412, "DryRunOperation", "Request would have succeeded, but DryRun flag is set."));
        }
        let here = self.region(region);
        let reply = here.perform(action, *handler, params)?;
        // A peering between regions stands in both.
        for (other, id) in std::mem::take(&mut here.to_mirror) {
            let mut peering = self.region(region).peerings[&id].clone();
            peering.complete_from(self.region(&other));
            for side in [region, &other] {
                let side = self.region(side);
                side.peerings.insert(&id, peering.clone());
                side.tags.entry(id.clone()).or_default();
            }
        }
        Ok(reply)
    }

    pub fn next_change(&self, is_watched: &dyn Fn(&str) -> bool) -> Option<Duration> {
        self.by_name.values().filter_map(|region| region.next_change(self.clock.now(), is_watched)).min()
    }
}
