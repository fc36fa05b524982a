//! AWS's wire protocols: recognising a call, and reading and writing errors.

use anyhow::Result;
use bytes::Bytes;
use http::request::Parts;
use http::{Method, Request, Response};
use serde_json::{Value, json};

use super::signing::{Authorization, PAYLOAD_HASH};
use super::xml;
use chaos_aws_services::ec2::actions::is_read;
use chaos_core::cloud::{ApiError, Call, Params, Payload, Received, Unreadable};
use chaos_core::transport::{Body, collect, header_text, response, set_header};

pub const XML: &str = "text/xml;charset=UTF-8";
const FORM: &str = "application/x-www-form-urlencoded";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Protocol {
    Ec2,
    Query,
    Json,
    /// REST or CBOR, whose errors need the service's model.
    Other,
}

impl Protocol {
    pub fn of(service: &str, head: &Parts) -> Self {
        let names_action = || head.uri.query().is_some_and(|query| query.split('&').any(|p| p.starts_with("Action=")));
        if service == "ec2" {
            Self::Ec2
        } else if head.headers.contains_key("x-amz-target") {
            Self::Json
        } else if service != "s3" && (header_text(&head.headers, "content-type").starts_with(FORM) || names_action()) {
            Self::Query
        } else {
            Self::Other
        }
    }

    pub fn error(self, error: &ApiError, request_id: &str) -> Response<Bytes> {
        let ApiError { status, code, message } = error;
        let document = |root, content: Value| {
            let mut body = String::from("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n");
            xml::write(&mut body, root, &content);
            response(*status, XML, body)
        };
        let mut reply = match self {
            Self::Ec2 => {
                let errors = json!({"Error": {"Code": code, "Message": message}});
                document("Response", json!({"Errors": errors, "RequestID": request_id}))
            }
            Self::Query => {
                let fault = if *status < 500 { "Sender" } else { "Receiver" };
                let error = json!({"Type": fault, "Code": code, "Message": message});
                document("ErrorResponse", json!({"Error": error, "RequestId": request_id}))
            }
            Self::Json => {
                response(*status, "application/x-amz-json-1.1", json!({"__type": code, "message": message}).to_string())
            }
            Self::Other => response(*status, "application/json", json!({"code": code, "message": message}).to_string()),
        };
        if matches!(self, Self::Json | Self::Other) {
            set_header(reply.headers_mut(), "x-amzn-errortype", code);
        }
        reply
    }
}

/// The error in a reply of any protocol, if it is one.
pub fn error_in(reply: &Response<Bytes>) -> Option<ApiError> {
    let status = reply.status();
    if status.as_u16() < 400 {
        return None;
    }
    let body = xml::parse(reply.body()).or_else(|_| serde_json::from_slice(reply.body())).unwrap_or_default();
    let first = |paths: &[&str]| paths.iter().find_map(|path| xml::text(&body, path));
    let code = first(&["Errors.Error.Code", "Error.Code", "Code", "__type", "code"])
        .unwrap_or_else(|| header_text(reply.headers(), "x-amzn-errortype").into());
    let code = code.split(':').next().and_then(|code| code.rsplit('#').next()).filter(|code| !code.is_empty());
    let message = first(&["Errors.Error.Message", "Error.Message", "Message", "message"]);
    Some(ApiError::new(
        status.as_u16(),
        code.map_or_else(|| format!("Http{}", status.as_u16()), String::from),
        message.unwrap_or_else(|| status.canonical_reason().unwrap_or_default().into()),
    ))
}

/// The content of an EC2 or STS reply that is no error. It counts only if it is that action's reply.
pub fn answer_to(action: &str, reply: &Response<Bytes>) -> Result<Value, Unreadable> {
    let what = match xml::parse_named(reply.body()) {
        _ if !reply.status().is_success() => format!("a reply with status {}", reply.status()),
        Ok((root, content)) if root == format!("{action}Response") => return Ok(content),
        Ok((root, _)) => format!("a document named <{root}>"),
        Err(error) => format!("something else ({error})"),
    };
    Err(Unreadable(format!("what came is not a reply to {action}, but {what}; is a proxy in the way?")))
}

/// The status that AWS sends with an error code.
pub fn status_of(code: &str) -> u16 {
    match code {
        "RequestLimitExceeded" | "ServiceUnavailable" | "Unavailable" | "SlowDown" => 503,
        "InternalError" | "InternalFailure" | "ServerInternal" => 500,
        "InsufficientInstanceCapacity" | "InsufficientAddressCapacity" => 500,
        "UnauthorizedOperation" | "AccessDenied" | "SignatureDoesNotMatch" | "InvalidClientTokenId" => 403,
        "TooManyRequestsException" => 429,
        "AuthFailure" => 401,
        _ => 400,
    }
}

pub async fn decode(request: Request<Body>) -> Result<Received> {
    let (head, body) = request.into_parts();
    let (service, region) = match Authorization::of(&head) {
        Some(claim) => (claim.service.to_owned(), claim.region.to_owned()),
        None => (service_of_host(header_text(&head.headers, "host")).into(), "us-east-1".into()),
    };
    let protocol = Protocol::of(&service, &head);
    let body = if protocol == Protocol::Other && head.headers.contains_key(PAYLOAD_HASH) {
        Payload::Stream(body.into())
    } else {
        Payload::Whole(collect(body).await?)
    };
    let mut params = Params::default();
    let action = match protocol {
        Protocol::Ec2 | Protocol::Query => {
            let query = head.uri.query().unwrap_or_default().as_bytes();
            params = form_urlencoded::parse(query).chain(form_urlencoded::parse(body.bytes())).collect();
            params.remove("Version");
            params.remove("Action").unwrap_or_default()
        }
        Protocol::Json => header_text(&head.headers, "x-amz-target").rsplit('.').next().unwrap_or_default().into(),
        Protocol::Other => rest_action(&service, &head),
    };
    let write = match protocol {
        Protocol::Other if head.headers.contains_key("smithy-protocol") => !is_read(&action),
        Protocol::Other => !matches!(head.method, Method::GET | Method::HEAD),
        _ => !is_read(&action),
    };
    // Other services' parameters can hold anything, secrets included. A digest still tells their calls apart.
    if !matches!(service.as_str(), "ec2" | "sts") {
        let digest =
            chaos_core::random::stable_hash(0, &[&head.uri.to_string(), &String::from_utf8_lossy(body.bytes())]);
        params = Params::from_iter([("Path", head.uri.path().into()), ("Digest", format!("{:04x}", digest as u16))]);
    }
    Ok(Received { call: Call { service, action, region, write, params }, head, body })
}

fn service_of_host(host: &str) -> &str {
    if host.split(['.', '-']).any(|label| label == "s3") { "s3" } else { host.split('.').next().unwrap_or_default() }
}

/// REST calls do not carry their name. S3's common ones follow a pattern; the rest go by their method.
fn rest_action(service: &str, head: &Parts) -> String {
    let path = head.uri.path();
    if let Some((_, operation)) = path.split_once("/operation/") {
        return operation.into();
    }
    let query = Params::decode(head.uri.query().unwrap_or_default().as_bytes());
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

pub fn host(service: &str, region: &str) -> String {
    format!("{service}.{region}.amazonaws.com{}", if region.starts_with("cn-") { ".cn" } else { "" })
}

/// An unsigned EC2 or STS request.
pub fn request(service: &str, region: &str, action: &str, params: &Params) -> Result<(Parts, Bytes)> {
    let mut form = params.clone();
    form.set("Action", action);
    form.set("Version", if service == "sts" { "2011-06-15" } else { "2016-11-15" });
    let request = Request::post(format!("https://{}/", host(service, region))).header("content-type", FORM);
    Ok(request.body(Bytes::from(form.encode()))?.into_parts())
}
