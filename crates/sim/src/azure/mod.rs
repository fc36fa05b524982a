//! One Azure subscription: login, Graph, and Resource Manager's routing, listings and operations.

mod resources;

use std::time::Duration;

use bytes::Bytes;
use http::request::Parts;
use http::{Request, Response};
use parking_lot::Mutex;
use serde_json::{Value, json};

use self::resources::Resources;
use super::{Embedded, Settings};
use chaos_azure::kinds::{GROUP, NETWORK, Path};
use chaos_azure::{JSON, MANAGER, error_reply, token};
use chaos_core::clock::Clock;
use chaos_core::cloud::{ApiError, Params};
use chaos_core::transport::{header_text, response, set_header};

pub const SUBSCRIPTION: &str = "00000000-0000-4000-8000-123456789012";
const PAGE_SIZE: usize = 100;
/// In seconds.
pub const TIMINGS: [(&str, u64); 4] = [("write", 3), ("delete", 5), ("public_ip_detach", 0), ("listing_lag", 0)];

type Outcome<T = Response<Bytes>> = Result<T, ApiError>;

fn refuse<T>(status: u16, code: &str, message: impl Into<String>) -> Outcome<T> {
    Err(ApiError::new(status, code, message))
}

fn reply(status: u16, body: &Value) -> Outcome {
    Ok(response(status, JSON, if body.is_null() { String::new() } else { body.to_string() }))
}

/// Whether a call that came to a port which both clouds share is for this one.
pub fn serves(head: &Parts) -> bool {
    head.uri.path().contains("/oauth2/")
        || head.uri.query().is_some_and(|query| query.contains("api-version="))
        || head.uri.path().ends_with("/servicePrincipals")
}

pub struct Subscription {
    secret: Option<String>,
    token: String,
    clock: Clock,
    resources: Mutex<Resources>,
}

impl Subscription {
    pub fn new(settings: Settings, clock: Clock) -> Self {
        let token = token(
            &json!({"oid": SUBSCRIPTION, "tid": SUBSCRIPTION, "appid": SUBSCRIPTION}),
            &chaos_core::random::random_word(40),
        );
        let timings = TIMINGS.map(|(name, usual)| settings.timing(name, Duration::from_secs(usual)));
        Self { secret: settings.secret, token, clock, resources: Mutex::new(Resources::new(timings)) }
    }

    fn route(&self, head: &Parts, body: &[u8]) -> Outcome {
        let (path, method) = (Path::parse(head.uri.path()), head.method.as_str());
        if path.name() == "token" {
            if self.secret.as_ref().is_some_and(|secret| Params::decode(body).get("client_secret") != Some(secret)) {
                return reply(
                    401,
                    &json!({"error": "invalid_client", "error_description": "AADSTS7000215: Invalid client secret provided."}),
                );
            }
            return reply(
                200,
                &json!({"token_type": "Bearer", "access_token": self.token, "expires_in": 3599, "ext_expires_in": 3599}),
            );
        }
        if path.name_of("metadata").is_some() {
            return refuse(404, "NotFound", "There is no metadata.");
        }
        if self.secret.is_some()
            && header_text(&head.headers, "authorization").strip_prefix("Bearer ") != Some(&self.token)
        {
            return refuse(401, "InvalidAuthenticationToken", "The access token is invalid.");
        }
        if path.name() == "servicePrincipals" {
            return reply(
                200,
                &json!({"value": [{"objectType": "ServicePrincipal", "objectId": SUBSCRIPTION, "id": SUBSCRIPTION, "appId": SUBSCRIPTION}]}),
            );
        }
        if let Some(other) = path.name_of("subscriptions").filter(|named| !named.eq_ignore_ascii_case(SUBSCRIPTION)) {
            return refuse(404, "SubscriptionNotFound", format!("The subscription '{other}' could not be found."));
        }
        let mut resources = self.resources.lock();
        resources.catch_up(self.clock.now());
        let document = || {
            serde_json::from_slice(body)
                .ok()
                .filter(Value::is_object)
                .ok_or_else(|| ApiError::new(400, "InvalidRequestContent", "The request content is not a JSON object."))
        };
        let provider = |namespace: &str| json!({"id": format!("/subscriptions/{SUBSCRIPTION}/providers/{namespace}"), "namespace": namespace, "registrationState": "Registered", "resourceTypes": []});
        match (method, path.kind(), path.segment(), path.is_collection()) {
            ("GET", Some(_), _, true) | ("GET", _, "resources", true) => page(head, &path, &resources),
            ("GET", Some(_), _, false) => reply(200, &resources.show(&path)?),
            ("PUT", Some(kind), _, false) => started(resources.put(&path, kind, document()?)?),
            ("PATCH", Some(_), _, false) => reply(200, &resources.retag(&path, &document()?)?),
            ("DELETE", Some(kind), _, false) => started(resources.delete(&path, kind)?),
            ("GET", _, "operations", false) => {
                let status = if resources.is_running(path.name()) { "InProgress" } else { "Succeeded" };
                reply(200, &json!({"status": status})).map(with_retry_after)
            }
            ("GET", _, "operationresults", false) if resources.is_running(path.name()) => {
                started(Started { status: 202, body: Value::Null, operation: Some(path.name().into()), is_group: true })
            }
            ("GET", _, "operationresults", false) => reply(200, &Value::Null),
            ("GET", _, "subscriptions", false) => reply(
                200,
                &json!({"id": path.id(), "subscriptionId": SUBSCRIPTION, "tenantId": SUBSCRIPTION, "displayName": "embedded", "state": "Enabled"}),
            ),
            ("GET", _, "providers", true) => {
                reply(200, &json!({"value": [provider(NETWORK), provider("Microsoft.Resources")]}))
            }
            ("GET", _, "providers", false) | ("POST", _, "register", _) => {
                reply(200, &provider(path.name_of("providers").unwrap_or(NETWORK)))
            }
            (.., segment, _) => Err(ApiError::not_modelled(format!(
                "{method} of {}/{segment}",
                path.name_of("providers").unwrap_or("Microsoft.Resources")
            ))),
        }
    }
}

/// A write that was accepted.
struct Started {
    status: u16,
    body: Value,
    operation: Option<String>,
    is_group: bool,
}

fn with_retry_after(mut reply: Response<Bytes>) -> Response<Bytes> {
    set_header(reply.headers_mut(), "retry-after", "1");
    reply
}

fn started(write: Started) -> Outcome {
    let mut answer = reply(write.status, &write.body)?;
    let Some(operation) = write.operation else { return Ok(answer) };
    let (header, place) = match write.is_group {
        true => ("location", "operationresults".into()),
        false => ("azure-asyncoperation", format!("providers/{NETWORK}/locations/global/operations")),
    };
    let url =
        format!("https://{MANAGER}/subscriptions/{SUBSCRIPTION}/{place}/{operation}?api-version={}", GROUP.api_version);
    set_header(answer.headers_mut(), header, &url);
    Ok(with_retry_after(answer))
}

/// Pages are cut before they are filtered, so one can be empty and still carry a link.
fn page(head: &Parts, path: &Path, resources: &Resources) -> Outcome {
    let mut query = Params::decode(head.uri.query().unwrap_or_default().as_bytes());
    let filter = query.owned("$filter").unwrap_or_default();
    let tag = match filter.split('\'').map(str::trim).collect::<Vec<_>>()[..] {
        [""] => None,
        ["tagName eq", key, ""] => Some((key, None)),
        ["tagName eq", key, "and tagValue eq", value, ""] => Some((key, Some(value))),
        _ => return Err(ApiError::not_modelled(format!("the filter {filter}"))),
    };
    let size = query.get("$top").and_then(|top| top.parse().ok()).unwrap_or(PAGE_SIZE).clamp(1, PAGE_SIZE);
    let mut all = resources.list(path, query.get("$skiptoken").unwrap_or_default())?;
    let mut items: Vec<(&String, Value)> = all.by_ref().take(size).collect();
    let link = all.next().and(items.last()).map(|(last, _)| {
        query.set("$skiptoken", *last);
        format!("https://{MANAGER}{}?{}", head.uri.path(), query.encode())
    });
    if let Some((key, value)) = tag {
        items.retain(|(_, item)| item["tags"].get(key).is_some_and(|own| value.is_none_or(|value| own == value)));
        items.iter_mut().filter(|_| path.kind().is_none()).for_each(|(_, item)| item["tags"] = Value::Null);
    }
    let mut page = json!({"value": Value::from_iter(items.into_iter().map(|(_, item)| item))});
    link.into_iter().for_each(|link| page["nextLink"] = link.into());
    reply(200, &page)
}

impl Embedded for Subscription {
    fn answer(&self, request: Request<Bytes>) -> Response<Bytes> {
        let (head, body) = request.into_parts();
        self.route(&head, &body).unwrap_or_else(|error| error_reply(&error))
    }

    fn next_change(&self, is_watched: &dyn Fn(&str) -> bool) -> Option<Duration> {
        self.resources.lock().next_change(self.clock.now(), is_watched)
    }
}
