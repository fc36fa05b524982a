//! What the gateway and the sweeper need from a cloud. Everything cloud-specific is behind these two traits.

mod allow;
mod listing;
mod params;
mod resource;
pub mod retry;
mod settings;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use async_trait::async_trait;
use bytes::Bytes;
use http::{Request, Response};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use wildmatch::WildMatch;

pub use self::allow::Allow;
pub use self::listing::{Gap, Listing};
pub use self::params::{Params, unnumbered};
pub use self::resource::*;
pub use self::settings::Settings;
use crate::transport::{Body, whole};

/// The error code with which an embedded cloud says that it does not model something.
pub const NOT_MODELLED: &str = "NotModelled";
/// The error code with which the gateway stops a call under the safety rules.
pub const REFUSED: &str = "RefusedByChaos";

/// The code that the journal gives a call that was sent and not answered.
pub const NO_ANSWER: &str = "NoAnswer";

/// An account, as the harness itself reads and cleans it.
#[async_trait]
pub trait Cloud: Send + Sync {
    /// Starts one scenario's access, with throwaway credentials of its own.
    fn open(self: Arc<Self>, grant: Grant) -> Arc<dyn Session>;

    /// The resource that an id in a tool's state stands for, if it is of a tracked kind.
    fn identify(&self, id: &str, region: &str) -> Option<Handle>;

    /// The same for an entry whose `id` is not enough. `resource_type` is Terraform's, if the tool has one.
    fn recognise(&self, _resource_type: Option<&str>, _attributes: &Value, _region: &str) -> Option<Handle> {
        None
    }

    /// The action and the parameters that make something of a kind, for a suite's `given`.
    fn create_of(
        &self,
        kind: &str,
        _name: &str,
        _members: serde_json::Map<String, Value>,
        _region: &str,
    ) -> Result<(String, Value)> {
        anyhow::bail!("a {kind} cannot be given")
    }

    /// What a suite can refer to of what that has made.
    fn attributes(&self, _made: &Resource) -> Option<Value> {
        None
    }

    fn handling(&self, _lost: &Resource) -> Option<Handling> {
        None
    }

    /// Whether a kind's id is a name that someone else may take later, so that a journal alone proves nothing.
    fn reuses_ids(&self, _kind: &str) -> bool {
        false
    }

    /// Whether one of this kind may get its tags from what it was copied from, whoever asked for the copy.
    fn inherits_tags(&self, _kind: &str) -> bool {
        false
    }

    /// Whether finding a kind by tag takes a call for each one in the account.
    fn lists_slowly(&self, _kind: &str) -> bool {
        false
    }

    /// Whether waiting and trying again is pointless.
    fn is_denial(&self, error: &ApiError) -> bool {
        error.is_denial()
    }

    /// The longest that the cloud usually takes over a change to a kind.
    fn slowest_change(&self, _kind: &str) -> Duration {
        Duration::ZERO
    }

    /// Whether what the gateway creates of this kind carries the run tags.
    fn is_tagged(&self, _kind: &str) -> bool {
        true
    }

    /// Whether each region has listings of its own.
    fn is_regional(&self) -> bool {
        true
    }

    async fn regions(&self) -> Result<Vec<String>>;

    /// Something that is the same wherever this cloud is reached, and differs on another one.
    async fn landmark(&self) -> Option<String> {
        None
    }

    fn kinds(&self) -> Vec<String>;

    /// What carries the tag, of the given kinds. Callers must check the tags again.
    async fn tagged(&self, region: &str, kinds: &[String], tag: TagQuery<'_>) -> Listing;

    /// Those of `handles` that exist.
    async fn read(&self, handles: &[Handle]) -> Result<Vec<Resource>>;

    /// What a create with no answer may have made, going by the stamp of its intent.
    async fn traced(&self, _intent: &Handle) -> Result<Vec<Resource>> {
        Ok(Vec::new())
    }

    /// Whatever is inside the given resources or depends on them, whoever it belongs to.
    async fn surroundings(&self, resources: &[Resource]) -> Listing;

    /// Whether deleting a `kind` can change an `other`, where the cloud would not refuse instead.
    fn may_disturb(&self, _kind: &str, _other: &str) -> bool {
        true
    }

    /// Removes `from`'s references to `to`, as far as they would block deleting it.
    async fn cut(&self, _from: &Resource, _to: &str) -> Result<()> {
        Ok(())
    }

    /// Detaches and deletes. Success does not prove that the resource is gone.
    async fn delete(&self, resource: &Resource) -> Result<Deletion>;

    async fn held(&self, _deleted: &[Handle]) -> Result<Vec<Held>> {
        Ok(Vec::new())
    }

    /// Warnings about default quotas, given how many of each kind are about to be made.
    async fn quota_warnings(&self, _region: &str, _planned: &BTreeMap<String, usize>) -> Result<Vec<String>> {
        Ok(Vec::new())
    }
}

/// One scenario's calls on their way through the gateway.
#[async_trait]
pub trait Session: Send + Sync {
    fn serves(&self, host: &str) -> bool;

    /// The variables that give a child its throwaway credentials.
    fn environment(&self) -> Vec<(String, String)>;

    async fn decode(&self, request: Request<Body>) -> Result<Received>;

    /// Checks the caller and the safety rules, and adds the run tags to a create.
    async fn admit(&self, received: &mut Received) -> Result<Admission>;

    /// Sends the call with the real credentials, and takes the run tags out of the reply.
    async fn forward(&self, received: &mut Received, effect: &Effect) -> Result<Reply>;

    /// An error in the format that the caller's protocol expects.
    fn error(&self, received: &Received, error: &ApiError) -> Reply;

    fn throttling(&self, received: &Received) -> ApiError;

    /// The status that the real cloud sends with an error code.
    fn status_of(&self, received: &Received, code: &str) -> u16;

    /// What is the same in all attempts that a client makes at one request, if it says.
    fn request_mark<'a>(&self, _received: &'a Received) -> Option<&'a str> {
        None
    }

    fn steady_form(&self) -> SteadyForm {
        |_, value| Some(value)
    }

    /// What a read would have answered without `marker`, if that differs.
    fn hide(&self, received: &Received, reply: &Reply, marker: &Marker) -> Option<Reply>;

    /// What a call names that does not exist: before it is sent, or once the cloud has refused it.
    async fn lacking(&self, _received: &Received, _was_refused: bool) -> Vec<Lack> {
        Vec::new()
    }

    /// The request that a tool would send for a `call` step.
    fn compose(&self, action: &str, params: &Value, region: &str) -> Result<Request<Body>>;
}

/// From a parameter's name and value: the part of the value that is the same in every execution, if any is.
pub type SteadyForm = for<'a> fn(&str, &'a str) -> Option<&'a str>;

/// What a scenario may do, and in whose name.
#[derive(Clone)]
pub struct Grant {
    pub owner: Owner,
    pub region: String,
    pub allow: Allow,
}

/// How far a delete got.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Deletion {
    Sent,
    /// The cloud is working on something that must come first. Ask again later.
    Preparing,
}

#[derive(Clone, Copy)]
pub struct TagQuery<'a> {
    pub key: &'static str,
    pub value: Option<&'a str>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Call {
    pub service: String,
    pub action: String,
    pub region: String,
    pub write: bool,
    #[serde(default, skip_serializing_if = "Params::is_empty")]
    pub params: Params,
    /// The parameter that holds a client token, which differs from one attempt to the next.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub token: Option<String>,
    /// The ids of what it names, where parameters spell them otherwise.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub subjects: Vec<String>,
    /// Other forms of `service:Action` that a selector may use.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub aliases: Vec<String>,
}

impl Call {
    pub fn qualified(&self) -> String {
        format!("{}:{}", self.service, self.action)
    }

    /// `pattern` is an action or a glob, optionally after `service:`.
    pub fn matches(&self, pattern: &str) -> bool {
        let (service, action) = pattern.split_once(':').unwrap_or(("*", pattern));
        let (service, action) = (WildMatch::new_case_insensitive(service), WildMatch::new(action));
        let aliases = self.aliases.iter().filter_map(|alias| alias.split_once(':'));
        aliases.chain([(&*self.service, &*self.action)]).any(|own| service.matches(own.0) && action.matches(own.1))
    }

    pub fn without_token(&self) -> Self {
        let mut call = self.clone();
        call.token.iter().for_each(|name| drop(call.params.remove(name)));
        call
    }
}

pub struct Received {
    pub call: Call,
    pub head: http::request::Parts,
    pub body: Payload,
}

pub enum Payload {
    Whole(Bytes),
    /// Behind a lock only so that a call can be shared between tasks.
    Stream(parking_lot::Mutex<Body>),
}

impl Payload {
    pub fn bytes(&self) -> &[u8] {
        match self {
            Self::Whole(bytes) => bytes,
            Self::Stream(_) => &[],
        }
    }

    pub fn take(&mut self) -> Body {
        match self {
            Self::Whole(bytes) => whole(bytes.clone()),
            Self::Stream(body) => std::mem::take(body.get_mut()),
        }
    }
}

#[expect(clippy::large_enum_variant, reason = "one lives for a moment in each call")]
pub enum Admission {
    Forward(Effect),
    /// Answered by the gateway itself, as the cloud would.
    Answer(Box<Reply>),
    Refuse(String),
}

/// What a write is about to do, as far as ownership goes.
#[derive(Clone, Debug, Default)]
pub struct Effect {
    /// The id is empty where the cloud chooses it.
    pub creates: Option<Handle>,
    /// What the cloud may make for that unasked, under names that are still free.
    pub by_products: Vec<Handle>,
    /// Keys.
    pub deletes: Vec<String>,
    /// What is inside something that it deletes.
    pub takes_along: Vec<Resource>,
    pub untracked: bool,
    /// What it changes that is not the run's, because `--allow` names the action.
    pub foreign: Vec<Handle>,
    /// The true answer in place of a denial. A policy that goes by tags denies what is already gone, as it has none.
    pub if_denied: Option<Box<ApiError>>,
}

impl Effect {
    pub fn untracked() -> Self {
        Self { untracked: true, ..Self::default() }
    }
}

/// Something that a program takes for granted, and the calls that make a stand-in for it.
pub struct Lack {
    pub handle: Handle,
    pub calls: Vec<(String, Value)>,
}

pub struct Reply {
    pub head: http::response::Parts,
    pub body: Payload,
    pub error: Option<ApiError>,
    pub created: Vec<Handle>,
    /// How to recognise what this call made in later reads.
    pub marker: Option<Marker>,
    /// A successful read that tells the tool it cannot go on, and so counts as a refusal.
    pub is_obstacle: bool,
    /// What makes its body differ from an equal answer's.
    pub request_id: Option<String>,
}

impl Reply {
    pub fn new(response: Response<Bytes>, error: Option<ApiError>) -> Self {
        let (mut head, body) = response.into_parts();
        // The body may have been rewritten.
        head.headers.remove(http::header::CONTENT_LENGTH);
        Self { error, ..Self::unread(head, Payload::Whole(body)) }
    }

    pub fn unread(head: http::response::Parts, body: Payload) -> Self {
        Self { head, body, error: None, created: Vec::new(), marker: None, is_obstacle: false, request_id: None }
    }

    pub fn with_body(&self, body: impl Into<Bytes>) -> Self {
        let response = Response::from_parts(self.head.clone(), body.into());
        Self { request_id: self.request_id.clone(), ..Self::new(response, self.error.clone()) }
    }

    /// A copy of the answer, unless it is streamed.
    pub fn copy(&self) -> Option<Self> {
        let Payload::Whole(body) = &self.body else { return None };
        Some(self.with_body(body.clone()))
    }

    pub fn into_response(mut self) -> Response<Body> {
        let body = self.body.take();
        Response::from_parts(self.head, body)
    }
}

/// An entry of the list `set` whose `field` is `value`, inside the resource `within` if one is given.
#[derive(Clone, Debug, Default)]
pub struct Marker {
    pub set: &'static str,
    pub field: &'static str,
    pub value: String,
    pub within: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[error("{code}: {message}")]
pub struct ApiError {
    pub status: u16,
    pub code: String,
    pub message: String,
}

impl ApiError {
    pub fn new(status: u16, code: impl Into<String>, message: impl Into<String>) -> Self {
        Self { status, code: code.into(), message: message.into() }
    }

    pub fn not_modelled(what: impl std::fmt::Display) -> Self {
        Self::new(400, NOT_MODELLED, format!("the embedded cloud does not model {what}"))
    }

    pub fn is_denial(&self) -> bool {
        matches!(self.status, 401 | 403) || self.code == NOT_MODELLED
    }
}

/// An answer came, but the harness cannot use it. Neither the tool nor the cloud's API is to blame.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Unreadable(pub String);

/// The Terraform types of one service that work.
#[derive(Serialize)]
pub struct Covered {
    pub service: &'static str,
    pub resources: BTreeSet<String>,
    pub data_sources: BTreeSet<String>,
}

/// The names that a suite may use on a cloud.
#[derive(Clone)]
pub struct Vocabulary {
    pub services: Vec<&'static str>,
    pub actions: Vec<String>,
    pub kinds: Vec<&'static str>,
    pub timings: Vec<&'static str>,
    pub quotas: Vec<&'static str>,
    /// For a kind that `given` makes with one call: the members of that call.
    pub members_of: fn(&str) -> Option<Vec<String>>,
}
