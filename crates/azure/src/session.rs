//! One scenario's Azure calls: throwaway tokens in, real tokens out, run tags added and hidden.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result};
use async_trait::async_trait;
use http::{Method, Request};
use serde_json::{Value, json};

use super::kinds::{self, GROUP, Kind, Path, SUBNET, referenced};
use super::{Azure, JSON, MANAGER, SERVICE, error_in, error_reply, handle};
use chaos_core::cloud::*;
use chaos_core::random::random_word;
use chaos_core::text::plain;
use chaos_core::transport::{Body, collect, header_text, response, set_header, whole};

const LOGIN: &str = "login.microsoftonline.com";
const GRAPHS: [&str; 2] = ["graph.microsoft.com", "graph.windows.net"];
const TOKEN_LIFETIME: Duration = Duration::from_secs(24 * 3600);

pub struct AzureSession {
    azure: Arc<Azure>,
    grant: Grant,
    /// The throwaway client secret, and the token that it buys.
    secret: String,
    token: String,
}

fn path_of(received: &Received) -> Path {
    Path::parse(received.head.uri.path())
}

fn strip_run_tags(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(strip_run_tags),
        Value::Object(fields) => {
            fields
                .get_mut("tags")
                .and_then(Value::as_object_mut)
                .into_iter()
                .for_each(|tags| tags.retain(|key, _| !is_run_tag(key)));
            fields.values_mut().for_each(strip_run_tags);
        }
        _ => {}
    }
}

impl AzureSession {
    pub fn new(azure: Arc<Azure>, grant: Grant) -> Self {
        let claim = |name: &str| azure.identity[name].as_str().unwrap_or(&azure.subscription);
        let token =
            super::token(&json!({"oid": claim("oid"), "tid": claim("tid"), "appid": claim("appid")}), &random_word(40));
        Self { azure, grant, secret: random_word(40), token }
    }

    fn log_in(&self, received: &Received) -> Admission {
        let form = Params::decode(received.body.bytes());
        if form.get("client_secret") != Some(&self.secret) {
            let remedy = "remove the credentials from the provider block, so that it uses the environment's";
            return Admission::Refuse(format!("the login uses credentials that chaos did not issue; {remedy}"));
        }
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
        let mut answer =
            json!({"token_type": "Bearer", "access_token": self.token, "expires_in": TOKEN_LIFETIME.as_secs()});
        // The first version of the endpoint sends its numbers as text.
        if let Some(resource) = form.get("resource") {
            for (name, time) in
                [("expires_in", TOKEN_LIFETIME), ("expires_on", now + TOKEN_LIFETIME), ("not_before", now)]
            {
                answer[name] = time.as_secs().to_string().into();
            }
            answer["resource"] = resource.into();
        }
        Admission::Answer(Box::new(Reply::new(response(200, JSON, answer.to_string()), None)))
    }

    fn objection(&self, resource: &Resource) -> Option<String> {
        match resource.tag(RUN_TAG) {
            Some(run)
                if run == self.grant.owner.run && resource.tag(SCENARIO_TAG) == Some(&self.grant.owner.scenario) =>
            {
                None
            }
            // Its leak would otherwise be judged, or hidden, under the wrong scenario.
            Some(run) if run == self.grant.owner.run => {
                Some(format!("{} belongs to another scenario; put ${{scenario.id}} in its name", resource.id()))
            }
            _ => Some(format!("{} does not belong to this run", resource.id())),
        }
    }

    /// `None` if all that the call touches is this scenario's.
    fn admit_foreign(&self, call: &Call, touched: &[Resource]) -> Option<Admission> {
        let reason = touched.iter().find_map(|resource| self.objection(resource))?;
        if !self.grant.allow.names(call) {
            return Some(Admission::Refuse(Allow::why_foreign(call, &reason)));
        }
        let foreign = touched.iter().filter(|resource| self.objection(resource).is_some());
        let foreign = foreign.map(|resource| resource.handle.clone()).collect();
        Some(Admission::Forward(Effect { untracked: true, foreign, ..Effect::default() }))
    }

    /// A type that chaos cannot read is taken to be its group's.
    async fn admit_untracked(&self, call: &Call, path: &Path) -> Result<Admission> {
        let (allow, action) = (&self.grant.allow, call.action.to_lowercase());
        let reveals_keys = action.ends_with(".post")
            && ["keys", "secrets", "credential", "sas.", "token", "connectionstrings"]
                .iter()
                .any(|word| action.contains(word));
        if let Some(refusal) = allow.guard(call, "hand real credentials to the tool").filter(|_| reveals_keys) {
            return Ok(refusal);
        }
        let group = Vec::from_iter(path.group().filter(|_| !allow.is_embedded && allow.tolerates(call)));
        let mut holders = self.azure.get_all(group).await?;
        holders.extend(match path.top_level() {
            top if !holders.is_empty() && top.kind().is_some() => self.azure.get(&top).await?,
            _ => None,
        });
        if let Some(kept) = holders.iter().find(|holder| holder.is_kept()) {
            return Ok(Admission::Refuse(format!("{} is tagged {KEEP_TAG}", kept.id())));
        }
        Ok(self.admit_foreign(call, &holders).unwrap_or_else(|| allow.untracked_write(call)))
    }

    async fn admit_write(&self, received: &mut Received, path: &Path, kind: &Kind) -> Result<Admission> {
        let (method, mut effect) = (received.head.method.clone(), Effect::default());
        let mut body: Value = serde_json::from_slice(received.body.bytes()).unwrap_or_default();
        if let Some(key) = body["tags"].as_object().and_then(|tags| tags.keys().find(|key| is_run_tag(key))) {
            return Ok(Admission::Refuse(format!("only chaos may write the tag {key}")));
        }
        let existing = self.azure.get(&path.top_level()).await?;
        // A gateway takes hold of its addresses, and a group's delete takes its contents along.
        let mut touched = self.azure.get_all(referenced(&body["properties"]["publicIpAddresses"])).await?;
        if method == Method::DELETE && *kind == GROUP && existing.is_some() {
            effect.takes_along = self.azure.contents(&path.id()).await?;
        }
        touched.extend(existing.iter().chain(&effect.takes_along).cloned());
        if let Some(kept) = touched.iter().find(|resource| resource.is_kept()) {
            return Ok(Admission::Refuse(format!("{} is tagged {KEEP_TAG}", kept.id())));
        }
        if let Some(admission) = self.admit_foreign(&received.call, &touched) {
            return Ok(admission);
        }
        if method == Method::DELETE {
            effect.deletes = effect.takes_along.iter().map(|inside| inside.id().into()).chain([path.id()]).collect();
        } else if *kind != SUBNET && body.is_object() && (method == Method::PUT || !body["tags"].is_null()) {
            // A PUT replaces all tags, so an update must carry them again.
            effect.creates = (existing.is_none() && method == Method::PUT).then(|| handle(path));
            let mut tags = body["tags"].as_object().cloned().unwrap_or_default();
            tags.extend(self.grant.owner.tags().map(|(key, value)| (key.into(), value.into())));
            body["tags"] = tags.into();
            received.body = Payload::Whole(body.to_string().into());
            received.head.headers.remove(http::header::CONTENT_LENGTH);
        }
        Ok(Admission::Forward(effect))
    }
}

#[async_trait]
impl Session for AzureSession {
    fn serves(&self, host: &str) -> bool {
        host == MANAGER || host == LOGIN || GRAPHS.contains(&host)
    }

    fn environment(&self) -> Vec<(String, String)> {
        let claims = super::claims(&self.token);
        let values = [
            ("SUBSCRIPTION_ID", self.azure.subscription.clone()),
            ("TENANT_ID", plain(&claims["tid"])),
            ("CLIENT_ID", plain(&claims["appid"])),
            ("CLIENT_SECRET", self.secret.clone()),
            ("USE_CLI", "false".into()),
        ];
        values
            .iter()
            .flat_map(|(name, value)| ["ARM", "AZURE"].map(|prefix| (format!("{prefix}_{name}"), value.clone())))
            .collect()
    }

    async fn decode(&self, request: Request<Body>) -> Result<Received> {
        let (head, body) = request.into_parts();
        let (body, path, host) =
            (collect(body).await?, Path::parse(head.uri.path()), head.uri.host().unwrap_or_default());
        let verb = if head.method == Method::GET && path.is_collection() {
            "list".into()
        } else {
            head.method.as_str().to_lowercase()
        };
        let mut call = Call {
            service: SERVICE.into(),
            write: !matches!(head.method, Method::GET | Method::HEAD),
            ..Call::default()
        };
        if host == MANAGER {
            call.action = format!("{}.{verb}", path.segment());
            call.params = Params::flatten(&serde_json::from_slice(&body).unwrap_or_default());
            let names = [
                ("Id", Some(path.id())),
                ("Name", Some(path.name().into())),
                ("ResourceGroup", path.name_of(GROUP.segment).map(Into::into)),
            ];
            let query = Params::decode(head.uri.query().unwrap_or_default().as_bytes());
            names.into_iter().for_each(|(name, value): (_, Option<String>)| {
                value.into_iter().for_each(|value| call.params.set(name, value))
            });
            query
                .iter()
                .filter(|(name, _)| *name != "api-version")
                .for_each(|(name, value)| call.params.set(name, value));
        } else {
            call.action = format!("{}.{verb}", path.name());
            (call.service, call.write) =
                if host == LOGIN { ("login".into(), false) } else { ("graph".into(), call.write) };
        }
        Ok(Received { call, head, body: Payload::Whole(body) })
    }

    async fn admit(&self, received: &mut Received) -> Result<Admission> {
        let (path, host) = (path_of(received), received.head.uri.host().unwrap_or_default());
        let is_public = !received.call.write && !received.head.headers.contains_key("authorization");
        if !self.serves(host) {
            return Ok(Admission::Refuse("this is not a call to Azure".into()));
        }
        if host == LOGIN && received.head.method == Method::POST {
            return Ok(self.log_in(received));
        }
        if !is_public
            && header_text(&received.head.headers, "authorization").strip_prefix("Bearer ") != Some(&self.token)
        {
            return Ok(Admission::Refuse("the call carries a token that chaos did not issue".into()));
        }
        if let Some(other) =
            path.name_of("subscriptions").filter(|named| !named.eq_ignore_ascii_case(&self.azure.subscription))
        {
            let own = &self.azure.subscription;
            return Ok(Admission::Refuse(format!(
                "the call is for subscription {other}, and the run is on {own}; remove `subscription_id` from the provider block"
            )));
        }
        match path.kind().filter(|_| host == MANAGER && !path.is_collection() && received.head.method != Method::POST) {
            _ if !received.call.write => Ok(Admission::Forward(Effect::default())),
            Some(kind) => self.admit_write(received, &path, kind).await,
            None => self.admit_untracked(&received.call, &path).await,
        }
    }

    async fn forward(&self, received: &mut Received, effect: &Effect) -> Result<Reply> {
        let mut head = received.head.clone();
        head.headers.remove(http::header::ACCEPT_ENCODING);
        if head.headers.contains_key("authorization") {
            let token = self.azure.tokens.for_host(head.uri.host().unwrap_or_default()).await?;
            set_header(&mut head.headers, "authorization", &format!("Bearer {token}"));
        }
        let mut answer =
            self.azure.transport.fetch(Request::from_parts(head, received.body.bytes().to_vec().into())).await?;
        let mut body: Value = serde_json::from_slice(answer.body()).unwrap_or_default();
        if !body.is_null() {
            strip_run_tags(&mut body);
            *answer.body_mut() = body.to_string().into();
        }
        let error = error_in(&answer);
        let mut reply = Reply::new(answer, error);
        if reply.error.is_none() && received.head.method == Method::PUT {
            reply.created.extend(effect.creates.clone());
            reply.marker = Some(Marker { value: path_of(received).id(), ..Marker::default() });
        }
        // The provider lists a group over and over, and will not delete it until it is empty.
        reply.is_obstacle = received.call.action == "resources.list" && !referenced(&body["value"]).is_empty();
        Ok(reply)
    }

    fn error(&self, _: &Received, error: &ApiError) -> Reply {
        Reply::new(error_reply(error), Some(error.clone()))
    }

    fn throttling(&self, _: &Received) -> ApiError {
        ApiError::new(
            429,
            "SubscriptionRequestsThrottled",
            "The number of requests for this subscription exceeded the limit.",
        )
    }

    fn status_of(&self, _: &Received, code: &str) -> u16 {
        match code {
            "InternalError" | "InternalServerError" => 500,
            "ServiceUnavailable" => 503,
            "GatewayTimeout" => 504,
            "AuthorizationFailed" => 403,
            "Conflict" | "AnotherOperationInProgress" | "ResourceGroupBeingDeleted" => 409,
            _ if code == "RetryableError" || code == "TooManyRequests" || code.ends_with("Throttled") => 429,
            _ if code.ends_with("NotFound") => 404,
            _ => 400,
        }
    }

    fn hide(&self, received: &Received, reply: &Reply, marker: &Marker) -> Option<Reply> {
        if reply.error.is_none() && path_of(received).id() == marker.value {
            return Some(self.error(
                received,
                &ApiError::new(404, "ResourceNotFound", format!("The Resource '{}' was not found.", marker.value)),
            ));
        }
        let mut page: Value = serde_json::from_slice(reply.body.bytes()).ok()?;
        let items = page.get_mut("value")?.as_array_mut()?;
        items.remove(items.iter().position(|item| Path::parse(&plain(&item["id"])).id() == marker.value)?);
        Some(reply.with_body(page.to_string()))
    }

    /// `Id` names the resource, or `ResourceGroup` and `Name` do. The other parameters are the body.
    fn compose(&self, action: &str, params: &Value, _region: &str) -> Result<Request<Body>> {
        let (segment, verb) = action
            .trim_start_matches("arm:")
            .split_once('.')
            .context("an action is a type and a verb, such as natGateways.delete")?;
        let kind = kinds::ALL
            .into_iter()
            .find(|kind| kind.segment == segment)
            .with_context(|| format!("a `call` step cannot reach {segment}"))?;
        let mut body = params.as_object().cloned().unwrap_or_default();
        let [id, group, name] = ["Id", "ResourceGroup", "Name"].map(|key| body.shift_remove(key).as_ref().map(plain));
        let groups = format!("/subscriptions/{}/resourceGroups", self.azure.subscription);
        let path = match (id, group, name) {
            (Some(id), ..) => id,
            (None, _, Some(name)) if *kind == GROUP => format!("{groups}/{name}"),
            (None, Some(group), Some(name)) if *kind != SUBNET => {
                format!("{groups}/{group}/providers/{}/{segment}/{name}", kinds::NETWORK)
            }
            _ => anyhow::bail!("{action} needs the parameter `Id`, or `ResourceGroup` and `Name`"),
        };
        let request = Request::builder()
            .method(verb.to_uppercase().as_str())
            .uri(format!("https://{MANAGER}{path}?api-version={}", kind.api_version));
        let request = request
            .header("host", MANAGER)
            .header("content-type", JSON)
            .header("authorization", format!("Bearer {}", self.token));
        Ok(request.body(whole(if body.is_empty() { String::new() } else { Value::Object(body).to_string() }))?)
    }
}
