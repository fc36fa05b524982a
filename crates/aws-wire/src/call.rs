//! A call: which operation of which service, in which protocol.

use std::borrow::Cow;
use std::fmt;

use crate::{Error, Operation, Protocol, Result, Service};

/// What a request asks for, and how. Every request, reply and error is read and written through one.
///
/// A client makes one with [`Call::new`], and a server with [`Call::recognise`]. What the models lack is `None`,
/// but there is always a protocol in which to write an error.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Call {
    pub(crate) signing_name: Cow<'static, str>,
    pub(crate) service: Option<&'static Service>,
    pub(crate) operation: Option<&'static Operation>,
    /// The name that the request gives, if the model lacks that operation.
    pub(crate) unknown_action: Option<String>,
    pub(crate) protocol: Protocol,
    /// A reply to `HEAD` has no body.
    pub(crate) is_head: bool,
}

impl Call {
    /// A call in the protocol that boto3 would choose.
    pub fn new(operation: &'static Operation) -> Self {
        let service = operation.service();
        let preferred = service.protocols().iter().find(|protocol| **protocol != Protocol::Cbor);
        Self {
            signing_name: operation.signing_name.as_deref().unwrap_or(service.signing_name()).into(),
            service: Some(service),
            operation: Some(operation),
            unknown_action: None,
            protocol: preferred.copied().unwrap_or(Protocol::Cbor),
            is_head: operation.method() == "HEAD",
        }
    }

    /// The same call in another protocol, if its service speaks that.
    pub fn speaking(self, protocol: Protocol) -> Option<Self> {
        self.service?.protocols().contains(&protocol).then_some(Self { protocol, ..self })
    }

    /// The name that it was signed for, or is to be signed for. It is empty if nothing tells.
    pub fn signing_name(&self) -> &str {
        &self.signing_name
    }

    pub fn service(&self) -> Option<&'static Service> {
        self.service
    }

    pub fn operation(&self) -> Option<&'static Operation> {
        self.operation
    }

    /// The operation's name, even if the model lacks it. A REST request with an unknown route has none.
    pub fn action(&self) -> Option<&str> {
        self.operation.map(Operation::name).or(self.unknown_action.as_deref())
    }

    pub fn protocol(&self) -> Protocol {
        self.protocol
    }

    /// Whether the request's body may be a payload of any size. That of an unknown REST operation may.
    pub fn streams_request(&self) -> bool {
        self.operation.map_or(self.protocol.is_rest(), Operation::streams_request)
    }

    /// Whether a successful reply's body may be a payload of any size. That of an unknown REST operation may.
    pub fn streams_reply(&self) -> bool {
        self.operation.map_or(self.protocol.is_rest(), Operation::streams_reply)
    }

    pub(crate) fn known_operation(&self) -> Result<&'static Operation> {
        self.operation.ok_or_else(|| Error::UnknownOperation(self.to_string()))
    }

    pub(crate) fn is_s3(&self) -> bool {
        self.service.is_some_and(Service::is_s3)
    }
}

/// `sqs:CreateQueue`, with `?` for what is not known.
impl fmt::Display for Call {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let service = self.service.map_or(self.signing_name(), Service::id);
        write!(f, "{}:{}", if service.is_empty() { "?" } else { service }, self.action().unwrap_or("?"))
    }
}
