//! Reading, writing and rewriting requests.

use std::borrow::Cow;

use bytes::Bytes;
use http::request::Parts;
use http::{HeaderMap, Request, Uri};
use serde_json::Value;

use crate::error::Within;
use crate::model::{Route, TimeFormat};
use crate::syntax::{Fields, Side, cbor, form, json, members_set, xml};
use crate::{Call, Error, Kind, Member, Operation, Protocol, Result, Shape, UNKNOWN};
use crate::{bindings, checksum, framing, headers, route, s3, scalar};

/// Every parameter of an EC2 or query request, from its query string and then its body, `Action` included.
pub fn form_parameters<'a>(head: &'a Parts, body: &'a [u8]) -> Result<Vec<(Cow<'a, str>, Cow<'a, str>)>> {
    let mut pairs: Vec<_> = headers::query(head).collect();
    match framing::document(&head.headers, body)? {
        Cow::Borrowed(form) => pairs.extend(form_urlencoded::parse(form)),
        Cow::Owned(form) => {
            pairs.extend(form_urlencoded::parse(&form).into_owned().map(|(name, value)| (name.into(), value.into())));
        }
    }
    Ok(pairs)
}

impl Call {
    /// The request's input. Chunks and gzip are unwrapped, and checksums verified.
    pub fn decode_request(&self, head: &Parts, body: &[u8]) -> Result<Value> {
        // A form that cannot be read names no action either, and its own fault is the one to report.
        let form = self.protocol.is_form().then(|| form_parameters(head, body)).transpose()?;
        let operation = self.known_operation()?;
        let shape = operation.input()?;
        let (headers, body) = framing::unchunk(&head.headers, body)?;
        checksum::verify(&headers, &body, checksum::covers_body(operation))?;
        if let Some(pairs) = form {
            return form::read(self.protocol, shape, pairs.iter().map(|(name, value)| (&**name, &**value)));
        }
        let mut fields = match shape.raw_payload() {
            Some(payload) => read_raw_payload(payload, &body)?,
            None => self.read_request_document(operation, &framing::document(&headers, &body)?)?,
        };
        read_head(operation, head, &headers, &mut fields)?;
        Ok(fields.into())
    }

    /// The members that stand in the path, query and headers: for a streamed request, all but the payload.
    pub fn decode_request_head(&self, head: &Parts) -> Result<Value> {
        let mut fields = Fields::new();
        read_head(self.known_operation()?, head, &framing::unchunked_headers(&head.headers), &mut fields)?;
        Ok(fields.into())
    }

    /// The bytes that a request carries, out of their chunks and verified. It spares a large payload the base64.
    pub fn request_payload<'a>(&self, head: &'a Parts, body: &'a [u8]) -> Result<Cow<'a, [u8]>> {
        let (headers, body) = framing::unchunk(&head.headers, body)?;
        checksum::verify(&headers, &body, self.operation.is_some_and(checksum::covers_body))?;
        Ok(body)
    }

    /// An unsigned request with a full `https` URI and the checksums that it needs. S3's bucket goes in the path.
    pub fn encode_request(&self, region: &str, input: &Value) -> Result<Request<Bytes>> {
        let operation = self.known_operation()?;
        let (service, shape) = (operation.service(), operation.input()?);
        let body = match self.protocol.is_form() {
            true => self.write_form(service.version(), input)?.into(),
            false => self.write_request_body(operation, input)?,
        };
        let mut headers = HeaderMap::new();
        let target = match (&operation.route, self.protocol) {
            (Some(route), _) if operation.name() == "ListDirectoryBuckets" => {
                // Its route is also ListBuckets'.
                let named = vec!["x-id=ListDirectoryBuckets".into()];
                with_query("/".into(), &[bindings::write_query(route, shape, input)?, named].concat())
            }
            (Some(route), _) => {
                with_query(write_path(operation, route, input)?, &bindings::write_query(route, shape, input)?)
            }
            (None, Protocol::Cbor) => {
                headers::set(&mut headers, "smithy-protocol", "rpc-v2-cbor");
                headers::set(&mut headers, "accept", self.protocol.reply_type());
                format!("/service/{}/operation/{}", service.target_prefix, operation.name())
            }
            (None, _) => "/".into(),
        };
        if self.protocol.is_json_rpc() {
            headers::set(&mut headers, "x-amz-target", &format!("{}.{}", service.target_prefix, operation.name()));
        }
        if service.query_compatible && !self.protocol.is_form() {
            headers::set(&mut headers, "x-amzn-query-mode", "true");
        }
        bindings::write_headers(shape, input, &mut headers)?;
        if !body.is_empty() && shape.raw_payload().is_none() && !headers.contains_key("content-type") {
            headers::set(&mut headers, "content-type", self.protocol.request_type());
        }
        if !body.is_empty() || matches!(operation.method(), "POST" | "PUT" | "PATCH") {
            headers::set(&mut headers, "content-length", &body.len().to_string());
        }
        checksum::add(operation, &mut headers, &body)?;
        if s3::signs(service.signing_name()) {
            headers::set(&mut headers, checksum::PAYLOAD_HASH, &checksum::payload_hash(&body));
        }
        let uri = format!("https://{}{target}", host(operation, region, input)?);
        let mut request =
            Request::builder().method(operation.method()).uri(uri).body(body.into()).map_err(unfit_uri)?;
        *request.headers_mut() = headers;
        Ok(request)
    }

    /// Makes a request say `input`, an edit of what it decoded to, and gives its new body. Other headers are kept,
    /// and lengths and checksums are mended. The new body is neither chunked nor compressed, and needs a new
    /// signature. On an error, `head` is as it was.
    pub fn rewrite_request(&self, head: &mut Parts, body: &[u8], input: &Value) -> Result<Bytes> {
        let operation = self.known_operation()?;
        let shape = operation.input()?;
        let mut headers = framing::unchunk(&head.headers, body)?.0.into_owned();
        let (uri, new_body) = match self.protocol.is_form() {
            true => self.rewrite_form(operation, head, body, input)?,
            false => (rewrite_uri(operation, head, input)?, self.write_request_body(operation, input)?),
        };
        bindings::write_headers(shape, input, &mut headers)?;
        if shape.raw_payload().is_none() {
            framing::forget_gzip(&mut headers);
            if !new_body.is_empty() && !headers.contains_key("content-type") {
                headers::set(&mut headers, "content-type", self.protocol.request_type());
            }
        }
        if headers.remove("transfer-encoding").is_some() || !new_body.is_empty() {
            headers::set(&mut headers, "content-length", &new_body.len().to_string());
        }
        checksum::mend(&mut headers, &new_body, checksum::covers_body(operation));
        checksum::add(operation, &mut headers, &new_body)?;
        (head.uri, head.headers) = (uri, headers);
        Ok(new_body.into())
    }

    /// Makes a head say `input`, an edit of [`Call::decode_request_head`], for a body that is passed on as it is.
    pub fn rewrite_request_head(&self, head: &mut Parts, input: &Value) -> Result<()> {
        let operation = self.known_operation()?;
        let mut headers = head.headers.clone();
        bindings::write_headers(operation.input()?, input, &mut headers)?;
        // These describe the body, which has not changed.
        let chunking = framing::is_chunked(&head.headers).then_some("content-encoding");
        for name in ["content-length"].into_iter().chain(chunking) {
            headers.remove(name);
            head.headers.get_all(name).iter().for_each(|value| _ = headers.append(name, value.clone()));
        }
        (head.uri, head.headers) = (rewrite_uri(operation, head, input)?, headers);
        Ok(())
    }

    fn read_request_document(&self, operation: &Operation, body: &[u8]) -> Result<Fields> {
        let input = operation.input()?;
        let shape = input.payload().map_or(input, Member::shape);
        if body.is_empty() {
            return Ok(Fields::new());
        }
        let value = match self.protocol {
            Protocol::RestXml => xml::read(Side::Request, shape, xml::parse(body)?.root_element()),
            Protocol::Cbor => cbor::read(Side::Request, shape, &cbor::parse(body)?),
            protocol => json::read(protocol, Side::Request, shape, &json::parse(body)?),
        };
        into_fields(input, value)
    }

    fn write_request_body(&self, operation: &Operation, input: &Value) -> Result<Vec<u8>> {
        let shape = operation.input()?;
        let has_body = members_set(shape, input)?.iter().any(|(member, _)| member.is_in_body())
            || ["xml", "json", "cbor"].iter().any(|syntax| !input[UNKNOWN][syntax].is_null());
        let takes_body = shape.payload().is_none() && shape.members().iter().any(Member::is_in_body);
        let root = shape.payload().map(Member::wire_name).or(operation.request_root.as_deref());
        match self.protocol {
            Protocol::RestXml if !has_body => Ok(Vec::new()),
            Protocol::RestJson | Protocol::Cbor if !has_body && !takes_body => Ok(Vec::new()),
            _ => self.write_body(root.unwrap_or(operation.name()), shape, input),
        }
    }

    /// The body of a request or reply in a protocol that is no form. `root` names the root of an XML document.
    pub(crate) fn write_body(&self, root: &str, shape: &Shape, value: &Value) -> Result<Vec<u8>> {
        if let Some(payload) = shape.payload() {
            let (shape, value) = (payload.shape(), &value[payload.name()]);
            return match shape.kind {
                _ if value.is_null() => Ok(Vec::new()),
                Kind::Blob => scalar::bytes_of(value),
                Kind::String => scalar::text(shape, value, TimeFormat::Iso8601).map(|text| text.as_bytes().into()),
                _ => self.write_body(root, shape, value),
            }
            .within(payload.name());
        }
        match self.protocol {
            Protocol::RestXml => {
                let mut text = String::from(xml::DECLARATION);
                let namespace = self.service.and_then(|service| service.namespace.as_deref());
                xml::write(&mut text, root, namespace, shape, value, 0)?;
                Ok(text.into())
            }
            Protocol::Cbor => cbor::write(shape, value),
            protocol => json::write(protocol, shape, value),
        }
    }

    fn write_form(&self, version: &str, input: &Value) -> Result<String> {
        let operation = self.known_operation()?;
        let pairs = form::write(self.protocol, operation.input()?, input)?;
        let mut form =
            vec![bindings::encode_pair("Action", operation.name()), bindings::encode_pair("Version", version)];
        form.extend(pairs.iter().map(|(name, value)| bindings::encode_pair(name, value)));
        Ok(form.join("&"))
    }

    /// The form stays in the query if it came there, and keeps the caller's API version.
    fn rewrite_form(&self, operation: &Operation, head: &Parts, body: &[u8], input: &Value) -> Result<(Uri, Vec<u8>)> {
        let pairs = form_parameters(head, body)?;
        let version = pairs.iter().find(|(name, _)| name == "Version").map(|(_, version)| &**version);
        let mut form = self.write_form(version.unwrap_or(operation.service().version()), input)?;
        let mut query = kept_query(head);
        if body.is_empty() {
            query.insert(0, std::mem::take(&mut form));
        }
        Ok((with_target(&head.uri, with_query(head.uri.path().into(), &query))?, form.into()))
    }
}

pub(crate) fn read_raw_payload(payload: &Member, body: &[u8]) -> Result<Fields> {
    let text = match payload.shape().kind {
        Kind::Blob => scalar::blob(body),
        _ => str::from_utf8(body).map_err(|_| Error::malformed("it is not UTF-8"))?.into(),
    };
    Ok((!body.is_empty()).then(|| (payload.name().into(), text.into())).into_iter().collect())
}

/// The members that a body stands for: its own, or the one that is the payload.
pub(crate) fn into_fields(shape: &Shape, body: Result<Value>) -> Result<Fields> {
    match shape.payload() {
        Some(payload) => Ok(Fields::from_iter([(payload.name().into(), body.within(payload.name())?)])),
        None => Ok(if let Value::Object(fields) = body? { fields } else { Fields::new() }),
    }
}

fn read_head(operation: &Operation, head: &Parts, headers: &HeaderMap, fields: &mut Fields) -> Result<()> {
    let shape = operation.input()?;
    let Some(route) = &operation.route else { return Ok(()) };
    bindings::read_path(route, shape, &route::path(operation.service(), head), fields)?;
    bindings::read_query(route, shape, headers::query(head), fields)?;
    bindings::read_headers(Side::Request, shape, headers, fields)
}

fn write_path(operation: &Operation, route: &Route, input: &Value) -> Result<String> {
    // Route 53 gives ids as `/hostedzone/Z1`, and its SDKs take them back in that form.
    let as_label: fn(&str) -> &str = match operation.service().id() {
        "route53" => |id| {
            ["/hostedzone/", "/change/", "/delegationset/"].iter().find_map(|kind| id.strip_prefix(kind)).unwrap_or(id)
        },
        _ => |text| text,
    };
    bindings::write_path(route, operation.input()?, input, as_label)
}

/// The service's host, after the operation's prefix. What goes into it is checked, since a signed request follows.
fn host(operation: &Operation, region: &str, input: &Value) -> Result<String> {
    let label = |name: &str, text: Option<&str>| {
        let fits =
            |text: &&str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-');
        text.filter(fits)
            .map(String::from)
            .ok_or_else(|| Error::invalid("must be letters, digits and dashes"))
            .within(name)
    };
    let prefix = match operation.host_prefix.strip_prefix('{').and_then(|rest| rest.split_once('}')) {
        Some((name, rest)) => label(name, input[name].as_str())? + rest,
        None => operation.host_prefix.clone(),
    };
    Ok(prefix + &operation.host(&label("the region", Some(region))?))
}

fn rewrite_uri(operation: &Operation, head: &Parts, input: &Value) -> Result<Uri> {
    let Some(route) = &operation.route else { return Ok(head.uri.clone()) };
    let mut path = write_path(operation, route, input)?;
    if let Some(bucket) = s3::bucket_in_host(headers::host(head)).filter(|_| operation.service().is_s3()) {
        if input["Bucket"] != bucket {
            return Err(Error::invalid("is part of the host, and cannot be changed")).within("Bucket");
        }
        path = path[1..].find('/').map_or("/", |end| &path[end + 1..]).into();
    }
    let mut query = bindings::write_query(route, operation.input()?, input)?;
    query.extend(kept_query(head));
    with_target(&head.uri, with_query(path, &query))
}

/// The parameters that stand for no member, as they came.
fn kept_query(head: &Parts) -> Vec<String> {
    let is_kept = |name: &str| name == "x-id" || crate::scope::is_signature_parameter(name);
    let pairs = head.uri.query().unwrap_or_default().split('&');
    pairs.filter(|pair| pair.split('=').next().is_some_and(is_kept)).map(String::from).collect()
}

fn with_query(path: String, query: &[String]) -> String {
    if query.is_empty() { path } else { format!("{path}?{}", query.join("&")) }
}

fn with_target(uri: &Uri, target: String) -> Result<Uri> {
    let mut parts = uri.clone().into_parts();
    parts.path_and_query = Some(target.try_into().map_err(unfit_uri)?);
    Uri::from_parts(parts).map_err(unfit_uri)
}

fn unfit_uri(error: impl std::fmt::Display) -> Error {
    Error::invalid(format!("does not fit in a URI: {error}"))
}
