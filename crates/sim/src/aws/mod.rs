//! One AWS account behind HTTP: it checks the caller, and turns requests into calls of the services' store.

mod sts;

use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use chaos_aws::signing::Authorization;
pub use chaos_aws_services::ACCOUNT;
use chaos_aws_services::catalogue::Place;
use chaos_aws_services::store::Store;
use chaos_aws_services::{Outcome, ec2, services};
use chaos_aws_wire::{Call, Scope, form_parameters};
use chaos_core::clock::Clock;
use chaos_core::cloud::{ApiError, Params, Settings};
use http::request::Parts;
use http::{Request, Response};
use parking_lot::Mutex;

use crate::Embedded;

/// Those of EC2 and STS.
pub fn action_names() -> impl Iterator<Item = &'static str> {
    ec2::action_names().chain(sts::ACTIONS)
}

/// Every action of the other covered services, modelled or not.
pub fn other_action_names() -> impl Iterator<Item = &'static str> {
    let models = services::ALL.iter().filter_map(|service| chaos_aws_wire::Service::named(service.id));
    models.flat_map(|model| model.operations()).map(|operation| operation.name())
}

pub fn timing_names() -> Vec<&'static str> {
    let declared = services::ALL.iter().flat_map(|service| service.timings).map(|timing| timing.name);
    ec2::timing_names().into_iter().chain(declared).collect()
}

pub fn quota_names() -> Vec<&'static str> {
    let declared = services::ALL.iter().flat_map(|service| service.quotas).map(|quota| quota.name);
    ec2::quota_names().into_iter().chain(declared).collect()
}

pub struct Account {
    settings: Arc<Settings>,
    state: Mutex<State>,
}

struct State {
    store: Store,
    sts: sts::Sts,
    requests: u64,
}

impl Account {
    pub fn new(settings: Settings, clock: Clock) -> Self {
        let settings = Arc::new(settings);
        let sts = sts::Sts::of(chaos_aws_services::account_of(&settings));
        let state = State { store: Store::new(settings.clone(), clock), sts, requests: 0 };
        Self { settings, state: Mutex::new(state) }
    }

    fn check_signature(&self, state: &State, head: &Parts, body: &[u8]) -> Outcome<()> {
        let Some(secret) = &self.settings.secret else { return Ok(()) };
        let is_signed =
            |own: &Authorization| own.is_signed_with(state.sts.secret(own.key).unwrap_or(secret), head, body);
        match Authorization::of(head) {
            Some(own) if is_signed(&own) => Ok(()),
            Some(own) if own.service != "ec2" => {
                let message = "The request signature we calculated does not match the signature you provided.";
                Err(ApiError::new(403, "SignatureDoesNotMatch", message))
            }
            _ => Err(ApiError::new(401, "AuthFailure", "AWS was not able to validate the provided access credentials")),
        }
    }

    fn perform(&self, state: &mut State, call: &Call, head: &Parts, body: &[u8], id: &str) -> Outcome<Response<Bytes>> {
        // Programs fetch a cluster's issuer only to see its certificate. There is nothing at that address itself.
        if head.uri.host().is_some_and(|host| host.starts_with("oidc.eks."))
            && head.uri.path().matches('/').count() == 2
        {
            return Err(ApiError::new(404, "NotFound", "Not Found"));
        }
        self.check_signature(state, head, body)?;
        let (key, region) =
            Scope::of(head).map_or((String::new(), "us-east-1".into()), |own| (own.access_key, own.region));
        let (service, action) = (call.signing_name(), call.action().unwrap_or_default());
        if matches!(service, "ec2" | "sts") {
            let pairs = form_parameters(head, body).map_err(|error| call.refusal(&error))?;
            let params: Params =
                pairs.into_iter().filter(|(name, _)| !matches!(&**name, "Action" | "Version")).collect();
            let content = match service {
                "ec2" => state.store.perform_ec2(&region, action, &params)?,
                _ => state.sts.perform(action, &params, &key, self.settings.seed)?,
            };
            return Ok(call.encode_untyped_reply(&content, id));
        }
        let Some(operation) = call.operation().filter(|own| Store::models(own.service().id(), action)) else {
            return Err(ApiError::not_modelled(match action {
                "" => format!("the service {service} ({} {})", head.method, head.uri.path()),
                _ => format!("the action {service}:{action}"),
            }));
        };
        let input = call.decode_request(head, body).map_err(|error| call.refusal(&error))?;
        let place = Place { account: chaos_aws_services::account_of(&self.settings).into(), region };
        let output = state.store.perform(&place, &state.sts.caller(&key), operation, &input)?;
        call.encode_reply(&output, id)
            .map_err(|error| ApiError::not_modelled(format!("this reply to {call} ({error})")))
    }
}

impl Embedded for Account {
    fn answer(&self, request: Request<Bytes>) -> Response<Bytes> {
        let (head, body) = request.into_parts();
        let call = Call::recognise(&head, &body);
        let mut state = self.state.lock();
        state.requests += 1;
        let id = format!("00000000-0000-4000-8000-{:012x}", state.requests);
        self.perform(&mut state, &call, &head, &body, &id).unwrap_or_else(|error| call.encode_error(&error, &id))
    }

    fn next_change(&self, is_watched: &dyn Fn(&str) -> bool) -> Option<Duration> {
        self.state.lock().store.next_change(is_watched)
    }
}
