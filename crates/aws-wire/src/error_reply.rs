//! Reading and writing error replies, for any service and operation.

use bytes::Bytes;
use http::{Response, StatusCode};
use serde_json::{Value, json};

use crate::syntax::{cbor, json, xml};
use crate::{ApiError, Call, ErrorShape, Protocol, framing, headers, reply, untyped};

const ERROR_TYPE: &str = "x-amzn-errortype";
const QUERY_ERROR: &str = "x-amzn-query-error";

impl Call {
    /// An error reply that the caller's SDK understands. The code may be a shape's name or its code on the wire.
    pub fn encode_error(&self, error: &ApiError, request_id: &str) -> Response<Bytes> {
        let declared = self.declared_error(&error.code);
        let code = declared.map_or(error.code.as_str(), ErrorShape::code);
        let fault = if error.status < 500 { "Sender" } else { "Receiver" };
        let is_compatible = self.service.is_some_and(|service| service.query_compatible) && !self.protocol.is_form();
        // Where the old code has a header of its own, the body names the shape.
        let name = declared.filter(|_| is_compatible || self.protocol == Protocol::Cbor).map_or(code, ErrorShape::name);
        let qualified = || match self.service.filter(|_| is_compatible || self.protocol == Protocol::Cbor) {
            Some(service) => format!("com.amazonaws.{}#{name}", service.id().replace('-', "")),
            None => name.into(),
        };
        let message_key = if declared.is_some_and(|declared| declared.capital_message) { "Message" } else { "message" };
        let document = |root, content: Value| {
            let mut text = String::from(xml::DECLARATION);
            untyped::write(&mut text, root, &content);
            text.into_bytes()
        };
        let message = &error.message;
        let body = match self.protocol {
            _ if self.is_head => Vec::new(),
            Protocol::Ec2 => document(
                "Response",
                json!({"Errors": {"Error": {"Code": code, "Message": message}}, "RequestID": request_id}),
            ),
            Protocol::RestXml if self.is_s3() => {
                document("Error", json!({"Code": code, "Message": message, "RequestId": request_id}))
            }
            Protocol::Query | Protocol::RestXml => {
                let error = json!({"Type": fault, "Code": code, "Message": message});
                document("ErrorResponse", json!({"Error": error, "RequestId": request_id}))
            }
            Protocol::Cbor => cbor::bytes(&ciborium::Value::Map(vec![
                ("__type".into(), qualified().into()),
                (message_key.into(), message.as_str().into()),
            ])),
            _ => json!({"__type": qualified(), message_key: message}).to_string().into_bytes(),
        };
        let status = StatusCode::from_u16(error.status).unwrap_or(StatusCode::BAD_REQUEST);
        let mut reply = self.reply_with(status, body, request_id);
        if self.protocol == Protocol::RestJson || self.protocol.is_json_rpc() {
            headers::set(reply.headers_mut(), ERROR_TYPE, name);
        }
        if is_compatible {
            headers::set(reply.headers_mut(), QUERY_ERROR, &format!("{code};{fault}"));
        }
        reply
    }

    /// The error in a reply, with the code that SDKs report. S3's error under status 200 is one too.
    ///
    /// A failure that names no code, such as a proxy's page, gets one like `Http502`. A reply to `HEAD` cannot name
    /// one, and gets its status as a word, like `NotFound`. `None` is no proof of success: see [`Call::decode_reply`].
    pub fn decode_error(&self, reply: &Response<Bytes>) -> Option<ApiError> {
        let status = reply.status();
        let nameless = || ApiError::new(status.as_u16(), format!("Http{}", status.as_u16()), reason(status));
        self.service_error(reply).or_else(|| (status.as_u16() >= 400).then(nameless))
    }

    /// The error in a reply, if the service itself sent one.
    pub(crate) fn service_error(&self, reply: &Response<Bytes>) -> Option<ApiError> {
        let (status, headers) = (reply.status(), reply.headers());
        if status.is_success() && !self.may_fail_late(reply.body()) {
            return None;
        }
        let body = framing::document(headers, reply.body()).unwrap_or_default();
        let (in_body, message) =
            xml_error(&body).or_else(|| document_error(&body, reply::is_from_aws(headers))).unwrap_or_default();
        let in_header = |name, end| headers::text(headers, name).split(end).next().filter(|code| !code.is_empty());
        let code = match in_header(QUERY_ERROR, ';').or(in_header(ERROR_TYPE, ':')).or(in_body.as_deref()) {
            Some(code) => code.split(':').next()?.rsplit('#').next()?.to_owned(),
            None if self.is_head && matches!(status.as_u16(), 301 | 400..) && reply::is_from_aws(headers) => {
                reason(status).replace(' ', "")
            }
            None => return None,
        };
        (!code.is_empty())
            .then(|| ApiError::new(status.as_u16(), code, message.unwrap_or_else(|| reason(status).into())))
    }

    /// S3 sends 200 before a long copy is done, and may then fail. An object that is fetched may hold anything.
    fn may_fail_late(&self, body: &[u8]) -> bool {
        let is_error = || xml::parse(body).is_ok_and(|document| document.root_element().tag_name().name() == "Error");
        self.is_s3() && !self.streams_reply() && body.windows(6).any(|bytes| bytes == b"<Error") && is_error()
    }

    /// Several errors may share a code, so the operation's own come first.
    pub(crate) fn declared_error(&self, code: &str) -> Option<&'static ErrorShape> {
        let own = |test: &dyn Fn(&ErrorShape) -> bool| self.operation?.errors().find(|error| test(error));
        own(&|error| error.name() == code)
            .or_else(|| own(&|error| error.code() == code))
            .or_else(|| self.service?.error(code))
    }
}

fn reason(status: StatusCode) -> &'static str {
    status.canonical_reason().unwrap_or_default()
}

/// The code and message in any of the XML envelopes. Some services send one whatever the request's protocol.
fn xml_error(body: &[u8]) -> Option<(Option<String>, Option<String>)> {
    let document = xml::parse(body).ok()?;
    let root = document.root_element();
    let error = match root.tag_name().name() {
        "Error" => root,
        // Route 53's one error with a document of its own.
        name @ "InvalidChangeBatch" => {
            let messages = root.descendants().filter(|node| node.tag_name().name() == "Message").map(xml::text);
            return Some((Some(name.into()), Some(messages.collect::<Vec<_>>().join("; "))));
        }
        _ => xml::child(xml::child(root, "Errors").unwrap_or(root), "Error")?,
    };
    Some((xml::child(error, "Code").map(xml::text), xml::child(error, "Message").map(xml::text)))
}

/// The code and message in a JSON or CBOR body. Anyone's JSON may have a `code`, so that counts only from AWS.
fn document_error(body: &[u8], is_from_aws: bool) -> Option<(Option<String>, Option<String>)> {
    let fields = json::parse(body).ok().or_else(|| {
        let pairs = cbor::parse(body).ok()?.into_map().ok()?;
        Some(pairs.iter().filter_map(|(key, field)| Some((key.as_text()?, field.as_text()?))).collect())
    })?;
    let first = |keys: &[&str]| keys.iter().find_map(|key| fields[key].as_str()).map(String::from);
    let code = first(&["__type"]).or_else(|| first(&["code", "Code"]).filter(|_| is_from_aws));
    Some((code, first(&["message", "Message", "errorMessage"])))
}
