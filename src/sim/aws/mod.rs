//! One AWS account: EC2 networking in every region, and STS.

mod acl;
mod address;
mod catalog;
mod cidr;
mod describe;
mod dhcp;
mod endpoint;
mod gateway;
mod group;
mod instance;
mod interface;
mod ipam;
mod key_pair;
mod limits;
mod nat;
mod peering;
mod pool;
mod region;
mod route;
mod sts;
mod subnet;
mod table;
mod tags;
#[cfg(test)]
pub mod tests;
mod vpc;

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use bytes::Bytes;
use http::request::Parts;
use http::{Request, Response};
use parking_lot::Mutex;
use serde_json::Value;

pub use self::limits::{quota_names, timing_names};
use self::region::Region;
use super::{Embedded, Settings};
use crate::clock::Clock;
use crate::cloud::aws::protocol::{Protocol, XML};
use crate::cloud::aws::signing::Claim;
use crate::cloud::aws::xml;
use crate::cloud::{ApiError, Params};
use crate::transport::response;

pub const ACCOUNT: &str = "123456789012";

type Outcome<T = Value> = Result<T, ApiError>;
/// Checks everything before it changes anything, so that a refused call leaves no trace.
type Handler = fn(&mut Region, &Params) -> Outcome;
type Actions = &'static [(&'static str, Handler)];

static EC2: LazyLock<HashMap<&str, Handler>> = LazyLock::new(|| {
    let families = [
        acl::ACTIONS,
        address::ACTIONS,
        catalog::ACTIONS,
        dhcp::ACTIONS,
        endpoint::ACTIONS,
        gateway::ACTIONS,
        group::ACTIONS,
        instance::ACTIONS,
        interface::ACTIONS,
        ipam::ACTIONS,
        key_pair::ACTIONS,
        nat::ACTIONS,
        peering::ACTIONS,
        pool::ACTIONS,
        route::ACTIONS,
        subnet::ACTIONS,
        tags::ACTIONS,
        vpc::ACTIONS,
    ];
    families.into_iter().flatten().copied().collect()
});

/// What each family of resources needs.
mod prelude {
    pub(super) use serde_json::{Value, json};

    pub(super) use super::describe::{Described, Filters, describe};
    pub(super) use super::limits::{Quota, Timing};
    pub(super) use super::region::Region;
    pub(super) use super::table::{Record, Table};
    pub(super) use super::{ACCOUNT, Actions, Outcome, Required, done, has_dependencies, invalid, refuse};
    pub(super) use crate::cloud::aws::kinds::{self, Kind};
    pub(super) use crate::cloud::{ApiError, Params};
}

pub fn action_names() -> impl Iterator<Item = &'static str> {
    EC2.keys().copied().chain(sts::ACTIONS)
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

trait Required {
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

pub struct Account {
    settings: Arc<Settings>,
    clock: Clock,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    regions: BTreeMap<String, Region>,
    sts: sts::Sts,
    requests: u64,
}

impl Account {
    pub fn new(settings: Settings, clock: Clock) -> Self {
        Self { settings: Arc::new(settings), clock, state: Mutex::default() }
    }

    fn region<'a>(&self, regions: &'a mut BTreeMap<String, Region>, name: &str) -> &'a mut Region {
        let region = regions.entry(name.into()).or_insert_with(|| Region::new(name, self.settings.clone()));
        region.catch_up(self.clock.now(), self.clock.date());
        region
    }

    fn ec2(&self, state: &mut State, region: &str, action: &str, params: &Params) -> Outcome {
        let handler = EC2.get(action).ok_or_else(|| ApiError::not_modelled(format!("the action ec2:{action}")))?;
        if params.flag("DryRun") == Some(true) {
            return Err(ApiError::new(412, "DryRunOperation", "Request would have succeeded, but DryRun flag is set."));
        }
        let here = self.region(&mut state.regions, region);
        let reply = here.perform(action, *handler, params)?;
        // A peering between regions stands in both.
        for (other, id) in std::mem::take(&mut here.to_mirror) {
            let mut peering = self.region(&mut state.regions, region).peerings[&id].clone();
            peering.complete_from(self.region(&mut state.regions, &other));
            for side in [region, &other] {
                let side = self.region(&mut state.regions, side);
                side.peerings.insert(&id, peering.clone());
                side.tags.entry(id.clone()).or_default();
            }
        }
        Ok(reply)
    }

    fn check_signature(&self, state: &State, head: &Parts, body: &[u8]) -> Outcome<()> {
        let Some(secret) = &self.settings.secret else { return Ok(()) };
        let claim = Claim::of(head);
        let is_signed = |claim: &Claim| claim.is_signed_with(state.sts.secret(claim.key).unwrap_or(secret), head, body);
        match claim {
            Some(claim) if is_signed(&claim) => Ok(()),
            Some(claim) if claim.service != "ec2" => {
                let message = "The request signature we calculated does not match the signature you provided.";
                Err(ApiError::new(403, "SignatureDoesNotMatch", message))
            }
            _ => Err(ApiError::new(401, "AuthFailure", "AWS was not able to validate the provided access credentials")),
        }
    }
}

impl Embedded for Account {
    fn answer(&self, request: Request<Bytes>) -> Response<Bytes> {
        let (head, body) = request.into_parts();
        let query = head.uri.query().unwrap_or_default().as_bytes();
        let mut params: Params = form_urlencoded::parse(query).chain(form_urlencoded::parse(&body)).collect();
        let action = params.remove("Action").unwrap_or_default();
        params.remove("Version");
        let claim = Claim::of(&head);
        let unsigned_service = if sts::ACTIONS.contains(&action.as_str()) { "sts" } else { "ec2" };
        let (service, region) = claim.as_ref().map_or((unsigned_service, "us-east-1"), |c| (c.service, c.region));

        let mut state = self.state.lock();
        state.requests += 1;
        let request_id = format!("00000000-0000-4000-8000-{:012x}", state.requests);
        let outcome = self.check_signature(&state, &head, &body).and_then(|()| match service {
            "ec2" => self.ec2(&mut state, region, &action, &params),
            "sts" => {
                state.sts.perform(&action, &params, claim.as_ref().map_or("", |claim| claim.key), self.settings.seed)
            }
            _ if action.is_empty() => {
                Err(ApiError::not_modelled(format!("the service {service} ({} {})", head.method, head.uri.path())))
            }
            _ => Err(ApiError::not_modelled(format!("the service {service} {action}"))),
        });
        drop(state);

        let content = match outcome {
            Ok(content) => content,
            Err(error) => return Protocol::of(service, &head).error(&error, &request_id),
        };
        let mut text = String::with_capacity(1024);
        text.extend(["<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<", &action, "Response xmlns=\""]);
        if service == "sts" {
            text.push_str("https://sts.amazonaws.com/doc/2011-06-15/\">");
            xml::write(&mut text, &format!("{action}Result"), &content);
            text.extend(["<ResponseMetadata><RequestId>", &request_id, "</RequestId></ResponseMetadata>"]);
        } else {
            text.extend(["http://ec2.amazonaws.com/doc/2016-11-15/\"><requestId>", &request_id, "</requestId>"]);
            xml::write_content(&mut text, &content);
        }
        text.extend(["</", &action, "Response>"]);
        response(200, XML, text)
    }

    fn next_change(&self, is_watched: &dyn Fn(&str) -> bool) -> Option<Duration> {
        let now = self.clock.now();
        self.state.lock().regions.values().filter_map(|region| region.next_change(now, is_watched)).min()
    }
}
