//! One scenario's AWS calls: throwaway keys in, real keys out, run tags added and hidden.

mod dangers;
mod keys;
pub(crate) mod request;

use std::sync::Arc;

use anyhow::Result;
use async_trait::async_trait;
use aws_credential_types::Credentials;
use bytes::Bytes;
use chaos_aws_services::ec2::kinds::{Kind, prefix_of};
use chaos_core::cloud::*;
use chaos_core::transport::{Body, collect, whole};
use http::{Method, Request, Response};
use serde_json::Value;

use self::keys::{KEY_MAKERS, Keyring};
use self::request::Decoded;
use crate::client::{answer, typed_request};
use crate::ec2::{self, form, xml};
use crate::review::Stop;
use crate::signing::{Authorization, Signer};
use crate::{Aws, declared};

const DOMAINS: [&str; 4] = [".amazonaws.com", ".amazonaws.com.cn", ".api.aws", ".api.amazonwebservices.com.cn"];

pub struct AwsSession {
    aws: Arc<Aws>,
    grant: Grant,
    keys: Keyring,
    ec2: ec2::Writes,
    declared: declared::Writes,
}

impl AwsSession {
    pub fn new(aws: Arc<Aws>, grant: Grant) -> Self {
        let (ec2, declared) =
            (ec2::Writes::new(aws.clone(), grant.clone()), declared::Writes::new(aws.clone(), grant.clone()));
        Self { aws, keys: Keyring::new(grant.allow.is_embedded), grant, ec2, declared }
    }

    fn admit_key_maker(&self, call: &Call) -> Result<Effect, Stop> {
        match call.params.get("RoleArn") {
            Some(role) if role.split(':').nth(4) != Some(&self.aws.account) => {
                Err(Stop::Refused(format!("the role {role} is outside account {}", self.aws.account)))
            }
            _ => Ok(Effect::default()),
        }
    }

    async fn send(&self, received: &mut Received, is_read_here: bool) -> Result<Response<Body>> {
        let Received { call, head, body } = received;
        let mut outgoing = head.clone();
        if is_read_here {
            outgoing.headers.remove(http::header::ACCEPT_ENCODING);
        }
        if let Some(signature) = Authorization::of(head) {
            let credentials = match self.keys.role_of(signature.key) {
                Some(role) => role,
                None => self.aws.keys.current().await?,
            };
            Signer { credentials, region: &call.region, service: &call.service }.sign(&mut outgoing, body.bytes())?;
        }
        self.aws.transport.send(Request::from_parts(outgoing, body.take())).await
    }

    /// A successful reply of EC2 or STS, as the tool is to see it.
    async fn pass_form(&self, received: &Received, effect: &Effect, mut answered: Response<Bytes>) -> Result<Reply> {
        let call = &received.call;
        let content = answer(Decoded::of(received).wire.decode_untyped_reply(&answered))?;
        if call.service == "sts" && KEY_MAKERS.contains(&call.action.as_str()) {
            *answered.body_mut() = self.keys.swap(&content, answered.body())?.into();
        } else if let Some(unmarked) = self.ec2.unmarked(answered.body()) {
            *answered.body_mut() = unmarked.into();
        }
        let mut reply = Reply::new(answered, None);
        if call.service == "ec2" && call.write {
            self.ec2.note_results(call, effect, &content, &mut reply).await?;
        }
        Ok(reply)
    }
}

#[async_trait]
impl Session for AwsSession {
    fn serves(&self, host: &str) -> bool {
        DOMAINS.iter().any(|domain| host.ends_with(domain))
    }

    fn environment(&self) -> Vec<(String, String)> {
        let variables = [
            ("AWS_ACCESS_KEY_ID", &self.keys.first.key),
            ("AWS_SECRET_ACCESS_KEY", &self.keys.first.secret),
            ("AWS_REGION", &self.grant.region),
            ("AWS_DEFAULT_REGION", &self.grant.region),
        ];
        variables.map(|(name, value)| (name.into(), value.clone())).into()
    }

    fn request_mark<'a>(&self, received: &'a Received) -> Option<&'a str> {
        received.head.headers.get("amz-sdk-invocation-id")?.to_str().ok()
    }

    async fn decode(&self, request: Request<Body>) -> Result<Received> {
        request::decode(request, &self.aws.account).await
    }

    async fn admit(&self, received: &mut Received) -> Result<Admission> {
        if let Err(reason) = self.keys.check_caller(received) {
            return Ok(Admission::Refuse(reason));
        }
        let (call, decoded) = (&received.call, Decoded::of(received));
        if let Some(service) =
            decoded.wire.service().filter(|_| !self.serves(received.head.uri.host().unwrap_or_default()))
        {
            // An in-process client uses the gateway's own address as its endpoint.
            let (host, path) =
                (service.host(&call.region), received.head.uri.path_and_query().map_or("/", |path| path.as_str()));
            received.head.uri = format!("https://{host}{path}").parse()?;
            received.head.headers.insert("host", host.parse()?);
        }
        if let Some(refusal) = dangers::of(call, &decoded).and_then(|would| self.grant.allow.guard(call, would)) {
            return Ok(refusal);
        }
        let decision = match call.service.as_str() {
            "sts" if KEY_MAKERS.contains(&call.action.as_str()) => self.admit_key_maker(call),
            _ if !call.write => Ok(Effect::default()),
            "ec2" => self.ec2.admit(received).await?,
            _ if decoded.roles.is_empty() => return Ok(self.grant.allow.untracked_write(call)),
            _ => self.declared.admit(received).await?,
        };
        Ok(match decision {
            Ok(effect) => Admission::Forward(effect),
            Err(Stop::Refused(reason)) => Admission::Refuse(reason),
            Err(Stop::Answered(error)) => Admission::Answer(Box::new(self.error(received, &error))),
        })
    }

    async fn forward(&self, received: &mut Received, effect: &Effect) -> Result<Reply> {
        let decoded = Decoded::of(received);
        // A reply to HEAD states the length of a body that it does not have, so it too passes untouched.
        let (wire, is_read_here) =
            (&decoded.wire, !decoded.wire.streams_reply() && received.head.method != Method::HEAD);
        let (head, body) = self.send(received, is_read_here).await?.into_parts();
        if !is_read_here && head.status.as_u16() < 400 {
            return Ok(Reply::unread(head, Payload::Stream(body.into())));
        }
        let answered = Response::from_parts(head, collect(body).await?);
        let request_id = wire.request_id(&answered);
        let reply = match (wire.decode_error(&answered), effect.if_denied.as_deref()) {
            (Some(error), Some(gone)) if error.status == 403 || error.code.starts_with("AccessDenied") => {
                self.error(received, gone)
            }
            (Some(error), _) => Reply::new(answered, Some(error)),
            _ if decoded.is_form() => self.pass_form(received, effect, answered).await?,
            _ if decoded.service().is_some() => self.declared.pass(&decoded, effect, answered).await?,
            _ => Reply::new(answered, None),
        };
        Ok(Reply { request_id, ..reply })
    }

    fn error(&self, received: &Received, error: &ApiError) -> Reply {
        declared::error_reply(&Decoded::of(received).wire, error)
    }

    fn throttling(&self, received: &Received) -> ApiError {
        Decoded::of(received).wire.throttling()
    }

    fn status_of(&self, received: &Received, code: &str) -> u16 {
        Decoded::of(received).wire.status_of(code)
    }

    fn steady_form(&self) -> SteadyForm {
        |name, value| match name {
            // A tool may make up a group's name, and a page's token follows from ids.
            "GroupName" | "NextToken" => None,
            _ => prefix_of(value).or(Some(value)),
        }
    }

    fn hide(&self, received: &Received, reply: &Reply, marker: &Marker) -> Option<Reply> {
        let mut params = received.call.params.iter();
        let is_asked_for = params.any(|(name, value)| value == marker.value && !name.starts_with("Filter."));
        match Kind::of_id(&marker.value).filter(|_| marker.within.is_none()) {
            _ if reply.error.is_some() => None,
            _ if received.call.service != "ec2" => declared::hide(&Decoded::of(received), reply, marker),
            Some(kind) if is_asked_for => Some(self.error(received, &kind.not_found(&marker.value))),
            _ => xml::without(reply.body.bytes(), marker).map(|rest| reply.with_body(rest)),
        }
    }

    async fn lacking(&self, received: &Received, was_refused: bool) -> Vec<Lack> {
        match (&received.call, &Decoded::of(received)) {
            (call, decoded) if call.write => self.aws.lacking(call, decoded, was_refused).await,
            (call, decoded) => self.aws.not_found_by(call, decoded).await,
        }
    }

    fn compose(&self, action: &str, params: &Value, region: &str) -> Result<Request<Body>> {
        let (service, action) = crate::service_and_action(action);
        let (call, mut head, body) = match service {
            "ec2" | "sts" => form::request(service, region, action, &Params::flatten(params))?,
            _ => typed_request(service, region, action, params)?,
        };
        let credentials = Credentials::new(&self.keys.first.key, &self.keys.first.secret, None, None, "throwaway");
        Signer::of(&call, region, credentials).sign(&mut head, &body)?;
        Ok(Request::from_parts(head, whole(body)))
    }
}
