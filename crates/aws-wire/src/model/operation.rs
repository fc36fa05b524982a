//! An operation of a service.

use std::fmt;

use serde::Deserialize;
use serde_json::Value;

use super::service::Endpoint;
use super::shape::NO_MEMBERS;
use super::{ErrorShape, SOUND, Service, Shape};
use crate::syntax::form;
use crate::{Error, Protocol, Result};

/// One action of a service. It is always held as `&'static Operation`.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Operation {
    name: String,
    pub(crate) route: Option<Route>,
    streams_request: bool,
    streams_reply: bool,
    input: Option<usize>,
    output: Option<usize>,
    errors: Vec<usize>,
    pub(crate) status: Option<u16>,
    pub(crate) host_prefix: String,
    /// Its own hosts and signing name, where they are not its service's.
    endpoints: Vec<Endpoint>,
    pub(crate) signing_name: Option<String>,
    pub(crate) request_root: Option<String>,
    /// The names that the root of a REST XML reply may have. The first is the one to write.
    pub(crate) reply_roots: Vec<String>,
    pub(crate) needs_checksum: bool,
    /// Its `x-amz-checksum-*` headers are about the body, and not about an object made of parts.
    pub(crate) takes_checksum: bool,
    paginator: Option<Box<Paginator>>,
    #[serde(skip)]
    pub(super) service: Option<&'static Service>,
}

/// What selects a REST operation.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct Route {
    pub method: String,
    /// Such as `/{Bucket}/{Key+}?tagging`.
    uri: String,
    /// The query parameters that are required.
    pub query: Vec<String>,
    /// The headers that are required.
    pub headers: Vec<String>,
    pub deprecated: bool,
}

impl Route {
    pub fn path(&self) -> &str {
        self.uri.split_once('?').map_or(&self.uri, |(path, _)| path)
    }

    /// The fixed part of the query, as names and the values that they must have.
    pub fn fixed_query(&self) -> impl Iterator<Item = (&str, Option<&str>)> {
        let pairs = self.uri.split_once('?').into_iter().flat_map(|(_, query)| query.split('&'));
        pairs.map(|pair| pair.split_once('=').map_or((pair, None), |(name, value)| (name, Some(value))))
    }
}

/// How an operation's results come in pages. Those of the output are JMESPath, nearly always a dotted path.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Paginator {
    /// The input members that take the values of `output_tokens`, in the same order.
    pub input_tokens: Vec<String>,
    pub output_tokens: Vec<String>,
    /// The lists that are paged.
    pub results: Vec<String>,
    /// The input member that limits a page's size.
    pub limit: Option<String>,
    /// The flag that says whether more follows.
    pub more: Option<String>,
}

impl Operation {
    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn service(&self) -> &'static Service {
        self.service.expect(SOUND)
    }

    /// The HTTP method.
    pub fn method(&self) -> &str {
        self.route.as_ref().map_or("POST", |route| &route.method)
    }

    /// Whether the request's body is a payload of any size, which a proxy should not buffer.
    pub fn streams_request(&self) -> bool {
        self.streams_request
    }

    /// Whether the body of a successful reply is a payload of any size, or a stream of events.
    pub fn streams_reply(&self) -> bool {
        self.streams_reply
    }

    /// The input's structure, which is empty if it takes none. It fails for a service without shapes.
    pub fn input(&self) -> Result<&'static Shape> {
        self.shape(self.input)
    }

    /// The output's structure, which is empty if it gives none. It fails for a service without shapes.
    pub fn output(&self) -> Result<&'static Shape> {
        self.shape(self.output)
    }

    /// Whether the output has a member of this name, at any depth.
    pub fn output_holds(&self, member: &str) -> bool {
        self.output().is_ok_and(|output| output.holds(member))
    }

    /// The input member that SDKs fill with an idempotency token. This crate never fills it.
    pub fn token_member(&self) -> Option<&'static str> {
        self.input().ok()?.members().iter().find(|member| member.token).map(|member| member.name())
    }

    pub fn paginator(&self) -> Option<&Paginator> {
        self.paginator.as_deref()
    }

    /// The errors that it declares. They are kept only for services with shapes.
    pub fn errors(&self) -> impl Iterator<Item = &'static ErrorShape> {
        self.errors.iter().map(|index| &self.service().errors()[*index])
    }

    /// The input that flat parameters such as `Filter.1.Value.2` stand for. `Action` and `Version` are ignored.
    pub fn input_from_form<K: AsRef<str>, V: AsRef<str>>(
        &self,
        form: impl IntoIterator<Item = (K, V)>,
    ) -> Result<Value> {
        let pairs: Vec<_> = form.into_iter().collect();
        form::read(
            self.form_protocol(),
            self.input()?,
            pairs.iter().map(|(name, value)| (name.as_ref(), value.as_ref())),
        )
    }

    /// An input as flat parameters, without `Action` and `Version`.
    pub fn input_to_form(&self, input: &Value) -> Result<Vec<(String, String)>> {
        form::write(self.form_protocol(), self.input()?, input)
    }

    pub(crate) fn host(&self, region: &str) -> String {
        Endpoint::host_in(&self.endpoints, region).unwrap_or_else(|| self.service().host(region))
    }

    pub(crate) fn has_output(&self) -> bool {
        self.output.is_some()
    }

    fn form_protocol(&self) -> Protocol {
        if self.service().protocols() == [Protocol::Ec2] { Protocol::Ec2 } else { Protocol::Query }
    }

    fn shape(&self, number: Option<usize>) -> Result<&'static Shape> {
        let shapes = self.service().shapes().ok_or_else(|| Error::NoShapes(format!("{self:?}")))?;
        Ok(number.map_or(&NO_MEMBERS, |number| shapes.get(number)))
    }
}

impl PartialEq for Operation {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

impl Eq for Operation {}

impl fmt::Debug for Operation {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}:{}", self.service().id(), self.name)
    }
}
