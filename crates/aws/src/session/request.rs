//! Reading a tool's request: which call it is, what it says, and what of that may be shown.

use std::sync::Arc;

use anyhow::Result;
use chaos_aws_services::catalogue::{Place, Service};
use chaos_aws_services::services::{self, Roles};
use chaos_aws_wire::{Operation, Scope, form_parameters};
use chaos_core::cloud::{Call, Params, Payload, Received};
use chaos_core::random::stable_hash;
use chaos_core::transport::{Body, collect, header_text};
use http::request::Parts;
use http::{Method, Request};
use itertools::Itertools;
use serde_json::Value;

use crate::signing::PAYLOAD_HASH;

/// What the codec made of a request. It travels with the request's head.
pub struct Decoded {
    pub wire: chaos_aws_wire::Call,
    /// Null for EC2, STS and services that have no shapes.
    pub input: Result<Value, chaos_aws_wire::Error>,
    pub roles: Roles,
    pub place: Place,
}

impl Decoded {
    pub fn of(received: &Received) -> Arc<Self> {
        received.head.extensions.get::<Arc<Self>>().expect("every received request has been decoded").clone()
    }

    /// Whether it goes by wire names.
    pub fn is_form(&self) -> bool {
        matches!(self.wire.signing_name(), "ec2" | "sts")
    }

    pub fn input(&self) -> &Value {
        self.input.as_ref().unwrap_or(&Value::Null)
    }

    pub fn service(&self) -> Option<&'static Service> {
        services::named(self.roles.first().map(|(kind, _)| kind.service).or(self.wire.service().map(|own| own.id()))?)
    }

    pub fn token_member(&self) -> Option<&'static str> {
        let declared = self.roles.iter().find_map(|(kind, role)| kind.create.token.filter(|_| role.creates()));
        declared.or_else(|| self.wire.operation().and_then(Operation::token_member))
    }
}

pub async fn decode(request: Request<Body>, account: &str) -> Result<Received> {
    let (mut head, body) = request.into_parts();
    let is_streamed = head.headers.contains_key(PAYLOAD_HASH)
        && !chaos_aws_wire::Call::needs_body(&head)
        && chaos_aws_wire::Call::recognise(&head, &[]).streams_request();
    let body = if is_streamed { Payload::Stream(body.into()) } else { Payload::Whole(collect(body).await?) };
    let wire = chaos_aws_wire::Call::recognise(&head, body.bytes());
    let region = Scope::of(&head).map_or("us-east-1".into(), |scope| scope.region);
    let roles = wire.operation().map_or(&[][..], |own| services::roles(own.service().id(), own.name()));
    let mut decoded = Decoded { wire, input: Ok(Value::Null), roles, place: Place { account: account.into(), region } };
    if !decoded.is_form() && decoded.wire.operation().is_some_and(|own| own.service().has_shapes()) {
        decoded.input = match is_streamed {
            true => decoded.wire.decode_request_head(&head),
            false => decoded.wire.decode_request(&head, body.bytes()),
        };
    }
    let call = describe(&decoded, &head, body.bytes());
    head.extensions.insert(Arc::new(decoded));
    Ok(Received { call, head, body })
}

fn describe(decoded: &Decoded, head: &Parts, body: &[u8]) -> Call {
    let Decoded { wire, place, roles, .. } = decoded;
    let service = match wire.signing_name() {
        "" => header_text(&head.headers, "host").split('.').next().unwrap_or_default(),
        name => name,
    };
    let short_name = wire.protocol().is_rest().then(|| name_by_method(service, head));
    let action = wire.action().map(String::from).or(short_name.clone()).unwrap_or_default();
    let model_id = wire.service().map_or(service, |model| model.id());
    let aliases =
        short_name.map(|name| format!("{service}:{name}")).into_iter().chain([format!("{model_id}:{action}")]);
    let only_fetches = wire.protocol().is_rest() && matches!(head.method, Method::GET | Method::HEAD);
    let params = shown_params(decoded, head, body);
    let token = if decoded.is_form() { Some("ClientToken") } else { decoded.token_member() };
    let subjects = roles.iter().flat_map(|(kind, _)| kind.id.all_in(decoded.input(), place));
    Call {
        aliases: aliases.filter(|alias| *alias != format!("{service}:{action}")).collect(),
        write: !(services::is_read(model_id, &action) || only_fetches && roles.is_empty()),
        token: token.filter(|name| params.get(name).is_some()).map(Into::into),
        subjects: subjects.unique().collect(),
        service: service.into(),
        region: place.region.clone(),
        action,
        params,
    }
}

fn shown_params(decoded: &Decoded, head: &Parts, body: &[u8]) -> Params {
    if decoded.is_form() {
        let pairs = form_parameters(head, body).unwrap_or_default();
        return pairs.into_iter().filter(|(name, _)| !matches!(&**name, "Action" | "Version")).collect();
    }
    let shape = decoded.wire.operation().and_then(|operation| operation.input().ok());
    let mut params = match shape.zip(decoded.input.as_ref().ok()) {
        Some((shape, input)) => Params::flatten(&shape.redact(input)),
        // With no model, a parameter can hold anything, secrets included. A digest still tells calls apart.
        None => {
            let digest = stable_hash(0, &[&head.uri.to_string(), &String::from_utf8_lossy(body)]);
            Params::from_iter([("Digest", format!("{:04x}", digest as u16))])
        }
    };
    if decoded.wire.protocol().is_rest() && params.get("Path").is_none() {
        params.set("Path", head.uri.path());
    }
    params
}

/// A second name for a REST call, which selectors also match: its method, or for S3 that with what it is sent to.
fn name_by_method(service: &str, head: &Parts) -> String {
    let (path, query) = (head.uri.path(), Params::decode(head.uri.query().unwrap_or_default().as_bytes()));
    if let Some(action) = query.owned("x-id") {
        return action;
    }
    if service != "s3" {
        return head.method.to_string();
    }
    let capital = |word: &str| word.chars().take(1).flat_map(char::to_uppercase).chain(word.chars().skip(1)).collect();
    let verb: String = capital(&head.method.as_str().to_lowercase());
    let in_path = usize::from(header_text(&head.headers, "host").starts_with("s3"));
    let is_object = path.split('/').filter(|part| !part.is_empty()).count() > in_path;
    let aspect: String =
        query.iter().find(|(_, value)| value.is_empty()).map_or(String::new(), |(key, _)| capital(key));
    match (verb.as_str(), is_object, aspect.as_str()) {
        ("Put", false, "") => "CreateBucket".into(),
        ("Get", false, "") => "ListObjects".into(),
        _ => format!("{verb}{}{aspect}", if is_object { "Object" } else { "Bucket" }),
    }
}
