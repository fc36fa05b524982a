//! Reading, writing and rewriting successful replies.

use bytes::Bytes;
use http::{HeaderMap, Response, StatusCode};
use roxmltree::Node;
use serde_json::Value;

use crate::model::{Location, TimeFormat};
use crate::request::{into_fields, read_raw_payload};
use crate::syntax::{Fields, Side, cbor, json, members_set, xml};
use crate::{Call, Error, Kind, Member, Operation, Protocol, Result, UNKNOWN};
use crate::{bindings, checksum, framing, headers, scalar, untyped};

const REQUEST_ID_HEADERS: [&str; 2] = ["x-amzn-requestid", "x-amz-request-id"];

/// S3's one reply whose root is itself the member.
const BUCKET_LOCATION: &str = "LocationConstraint";

/// Whether the headers are ones that AWS sends and a proxy's own page would not.
pub(crate) fn is_from_aws(headers: &HeaderMap) -> bool {
    REQUEST_ID_HEADERS.iter().chain(&["smithy-protocol"]).any(|name| headers.contains_key(*name))
        || headers::text(headers, "content-type").starts_with("application/x-amz-json")
}

impl Call {
    /// The output in a reply. The service's error is [`Error::Api`], and whatever is not this operation's reply,
    /// such as a redirect or a login page, is [`Error::NotAReply`].
    pub fn decode_reply(&self, reply: &Response<Bytes>) -> Result<Value> {
        let operation = self.known_operation()?;
        let shape = operation.output()?;
        self.check_success(reply)?;
        let mut fields = match shape.raw_payload() {
            Some(payload) => read_raw_payload(payload, reply.body())?,
            None => self.read_reply_document(operation, &framing::document(reply.headers(), reply.body())?)?,
        };
        // An XML document proves itself by its root, and others by a member of the output.
        let is_proven = match self.protocol {
            _ if shape.raw_payload().is_some() => false,
            Protocol::Ec2 | Protocol::Query => true,
            Protocol::RestXml => !reply.body().trim_ascii().is_empty(),
            _ => shape.payload().is_none() && fields.keys().any(|name| name != UNKNOWN),
        };
        if !is_proven && !is_from_aws(reply.headers()) {
            return Err(self.not_a_reply("it has no request id, and nothing else shows that AWS sent it"));
        }
        if let Value::Object(from_head) = self.decode_reply_head(reply.status(), reply.headers())? {
            fields.extend(from_head);
        }
        Ok(fields.into())
    }

    /// The members that stand in a successful reply's status and headers: for a streamed one, all but the payload.
    pub fn decode_reply_head(&self, status: StatusCode, headers: &HeaderMap) -> Result<Value> {
        let shape = self.known_operation()?.output()?;
        if !status.is_success() {
            return Err(self.not_a_reply(format!("HTTP {status}")));
        }
        let mut fields = Fields::new();
        bindings::read_headers(Side::Reply, shape, headers, &mut fields)?;
        let in_status = shape.members().iter().filter(|member| member.location == Location::StatusCode);
        fields.extend(in_status.map(|member| (member.name().into(), status.as_u16().into())));
        Ok(fields.into())
    }

    /// A successful reply.
    pub fn encode_reply(&self, output: &Value, request_id: &str) -> Result<Response<Bytes>> {
        let operation = self.known_operation()?;
        let shape = operation.output()?;
        let body = self.write_reply_body(operation, output, request_id)?;
        let mut reply = self.reply_with(self.status_for(output, operation.status.unwrap_or(200))?, body, request_id);
        if shape.raw_payload().is_some() || shape.member("ContentType").is_some_and(|member| !member.is_in_body()) {
            reply.headers_mut().remove("content-type");
        }
        bindings::write_headers(shape, output, reply.headers_mut())?;
        Ok(reply)
    }

    /// A reply like `reply` that says `output`, an edit of what it decoded to. The request id and other headers
    /// are kept, and lengths and checksums are mended.
    pub fn rewrite_reply(&self, reply: &Response<Bytes>, output: &Value) -> Result<Response<Bytes>> {
        let operation = self.known_operation()?;
        let shape = operation.output()?;
        let body = self.write_reply_body(operation, output, &self.request_id(reply).unwrap_or_default())?;
        let mut headers = reply.headers().clone();
        bindings::write_headers(shape, output, &mut headers)?;
        if shape.raw_payload().is_none() && !self.is_head {
            framing::forget_gzip(&mut headers);
        }
        if *reply.body() != body {
            checksum::mend(&mut headers, &body, shape.raw_payload().is_some());
        }
        let mut rewritten = Response::new(body.into());
        *rewritten.status_mut() = self.status_for(output, reply.status().as_u16())?;
        *rewritten.headers_mut() = headers;
        Ok(rewritten)
    }

    /// The id that AWS gave the call, from a reply's headers or its XML envelope.
    pub fn request_id(&self, reply: &Response<Bytes>) -> Option<String> {
        let in_envelope = || {
            let body = framing::document(reply.headers(), reply.body()).ok()?;
            let document = xml::parse(&body).ok()?;
            let holder = xml::child(document.root_element(), "ResponseMetadata").unwrap_or(document.root_element());
            xml::elements(holder).find(|node| node.tag_name().name().eq_ignore_ascii_case("requestId")).map(xml::text)
        };
        let mut in_headers = REQUEST_ID_HEADERS.iter().map(|name| headers::text(reply.headers(), name));
        in_headers.find(|id| !id.is_empty()).map(String::from).or_else(|| self.protocol.is_form().then(in_envelope)?)
    }

    pub(crate) fn check_success(&self, reply: &Response<Bytes>) -> Result<()> {
        match self.service_error(reply) {
            Some(error) if !reply.status().is_redirection() => Err(error.into()),
            Some(error) => Err(self.not_a_reply(format!("HTTP {} ({})", reply.status(), error.code))),
            None if reply.status().is_success() => Ok(()),
            None => Err(self.not_a_reply(format!("HTTP {}", reply.status()))),
        }
    }

    pub(crate) fn not_a_reply(&self, found: impl Into<String>) -> Error {
        Error::NotAReply { action: self.to_string(), found: found.into() }
    }

    /// A body that does not parse is taken to be someone else's.
    pub(crate) fn parsed<T>(&self, outcome: Result<T>) -> Result<T> {
        outcome.map_err(
            |error| if matches!(error, Error::Malformed(_)) { self.not_a_reply(error.to_string()) } else { error },
        )
    }

    /// The element that holds the members of an EC2 or query reply. A query operation without output has none.
    pub(crate) fn open_envelope<'a, 'text>(&self, root: Node<'a, 'text>) -> Result<Option<Node<'a, 'text>>> {
        let (action, name) = (self.action().unwrap_or_default(), root.tag_name().name());
        if name.strip_suffix("Response") != Some(action) {
            return Err(self.wrong_root(root));
        }
        if self.protocol == Protocol::Ec2 {
            return Ok(Some(root));
        }
        let has_members = self.operation.is_some_and(|known| known.output().is_ok_and(|out| !out.members().is_empty()));
        match xml::child(root, &format!("{action}Result")) {
            None if has_members => Err(self.not_a_reply(format!("it has no <{action}Result>"))),
            result => Ok(result),
        }
    }

    /// An EC2 or query reply's body, around what `content` writes.
    pub(crate) fn envelope<E>(
        &self,
        request_id: &str,
        content: impl FnOnce(&mut String) -> Result<(), E>,
    ) -> Result<String, E> {
        let action = self.action().unwrap_or_default().replace(|c: char| !c.is_ascii_alphanumeric(), "");
        let (root, result) = (format!("{action}Response"), format!("{action}Result"));
        let mut text = String::with_capacity(1024);
        text.push_str(xml::DECLARATION);
        if self.protocol == Protocol::Ec2 {
            // The model's namespace lacks the last slash that EC2 sends.
            xml::open(&mut text, &root, Some("xmlns=\"http://ec2.amazonaws.com/doc/2016-11-15/\""));
            untyped::write(&mut text, "requestId", &request_id.into());
            content(&mut text)?;
        } else {
            xml::open(&mut text, &root, self.service.and_then(|service| service.namespace.as_deref()));
            xml::open(&mut text, &result, None);
            content(&mut text)?;
            xml::close(&mut text, &result);
            untyped::write(&mut text, "ResponseMetadata", &serde_json::json!({"RequestId": request_id}));
        }
        xml::close(&mut text, &root);
        Ok(text)
    }

    /// A reply with the headers that every reply of this service has.
    pub(crate) fn reply_with(&self, status: StatusCode, body: Vec<u8>, request_id: &str) -> Response<Bytes> {
        let mut headers = HeaderMap::new();
        headers::set(
            &mut headers,
            REQUEST_ID_HEADERS[usize::from(self.signing_name.starts_with("s3") && self.protocol == Protocol::RestXml)],
            request_id,
        );
        if !body.is_empty() {
            headers::set(&mut headers, "content-type", self.protocol.reply_type());
        }
        if self.protocol == Protocol::Cbor {
            headers::set(&mut headers, "smithy-protocol", "rpc-v2-cbor");
        }
        if self.signing_name == "dynamodb" {
            headers::set(&mut headers, "x-amz-crc32", &crc32fast::hash(&body).to_string());
        }
        let mut reply = Response::new(body.into());
        (*reply.status_mut(), *reply.headers_mut()) = (status, headers);
        reply
    }

    fn wrong_root(&self, root: Node) -> Error {
        self.not_a_reply(format!("a document named <{:.80}>", root.tag_name().name()))
    }

    fn read_reply_document(&self, operation: &Operation, body: &[u8]) -> Result<Fields> {
        let output = operation.output()?;
        let shape = output.payload().map_or(output, Member::shape);
        let value = match self.protocol {
            Protocol::Ec2 | Protocol::Query => {
                let document = self.parsed(xml::parse(body))?;
                let Some(holder) = self.open_envelope(document.root_element())? else { return Ok(Fields::new()) };
                let envelope: &[&str] = if operation.has_output() { &["requestId"] } else { &["requestId", "return"] };
                xml::read_structure(Side::Reply, shape, holder, envelope)
            }
            Protocol::RestXml => return self.read_rest_xml(operation, body),
            _ if body.is_empty() => return Ok(Fields::new()),
            Protocol::Cbor => match self.parsed(cbor::parse(body))? {
                wire if wire.is_map() => cbor::read(Side::Reply, shape, &wire),
                _ => Err(self.not_a_reply("it is not a CBOR map")),
            },
            protocol => match self.parsed(json::parse(body))? {
                wire if wire.is_object() => json::read(protocol, Side::Reply, shape, &wire),
                // moto answers some calls that have no output with `null` or `""`.
                _ if !shape.members().iter().any(Member::is_in_body) => return Ok(Fields::new()),
                _ => Err(self.not_a_reply("it is not a JSON object")),
            },
        };
        into_fields(output, value)
    }

    fn read_rest_xml(&self, operation: &Operation, body: &[u8]) -> Result<Fields> {
        let output = operation.output()?;
        if body.trim_ascii().is_empty() {
            // A listing always has its document, even when there is nothing to list.
            let lists = operation.method() == "GET" && operation.name().starts_with("List");
            return if lists { Err(self.not_a_reply("it has no body")) } else { Ok(Fields::new()) };
        }
        let document = self.parsed(xml::parse(body))?;
        let (root, name) = (document.root_element(), document.root_element().tag_name().name());
        let is_own = name.strip_prefix(operation.name()).is_some_and(|rest| matches!(rest, "Response" | "Result"));
        if !is_own && !operation.reply_roots.iter().any(|root| root == name) {
            return Err(self.wrong_root(root));
        }
        if name == BUCKET_LOCATION {
            let region = Some(xml::text(root)).filter(|region| !region.is_empty());
            return Ok(region.map(|region| (name.into(), region.into())).into_iter().collect());
        }
        into_fields(output, xml::read(Side::Reply, output.payload().map_or(output, Member::shape), root))
    }

    fn write_reply_body(&self, operation: &Operation, output: &Value, request_id: &str) -> Result<Vec<u8>> {
        let shape = operation.output()?;
        let set = members_set(shape, output)?;
        let root = operation.reply_roots.first().map_or(operation.name(), String::as_str);
        let has_body = shape.members().iter().any(Member::is_in_body) || !output[UNKNOWN].is_null();
        match self.protocol {
            Protocol::Ec2 | Protocol::Query => {
                let body = self.envelope(request_id, |text| {
                    if self.protocol == Protocol::Ec2 && !operation.has_output() {
                        text.push_str("<return>true</return>");
                    }
                    xml::write_content(text, shape, output, 2)
                });
                body.map(String::into_bytes)
            }
            Protocol::RestXml if root == BUCKET_LOCATION => {
                let mut text = String::from(xml::DECLARATION);
                xml::open(&mut text, root, operation.service().namespace.as_deref());
                for (member, region) in set {
                    xml::escape(&mut text, &scalar::text(member.shape(), region, TimeFormat::Iso8601)?);
                }
                xml::close(&mut text, root);
                Ok(text.into())
            }
            Protocol::RestXml if !has_body && (self.is_s3() || !operation.has_output()) => Ok(Vec::new()),
            _ if !has_body && operation.status == Some(204) => Ok(Vec::new()),
            _ => self.write_body(root, shape, output),
        }
    }

    /// The status that the output gives, or else `usual`.
    fn status_for(&self, output: &Value, usual: u16) -> Result<StatusCode> {
        let members = self.known_operation()?.output()?.members();
        let given =
            members.iter().find(|member| member.location == Location::StatusCode).map(|member| &output[member.name()]);
        let status = match given.filter(|given| !given.is_null()) {
            Some(given) => scalar::normalise(Kind::Integer, given)?.as_u64().and_then(|status| status.try_into().ok()),
            None if self.is_s3() && !self.is_head && output["ContentRange"].is_string() => Some(206),
            None => Some(usual),
        };
        status.and_then(|status| StatusCode::from_u16(status).ok()).ok_or_else(|| Error::invalid("has no valid status"))
    }
}
