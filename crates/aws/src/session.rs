//! One scenario's AWS calls: throwaway keys in, real keys out, run tags added and hidden.

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::{Arc, LazyLock};

use anyhow::Result;
use async_trait::async_trait;
use aws_credential_types::Credentials;
use bytes::Bytes;
use http::{Request, Response};
use parking_lot::Mutex;
use regex::bytes::Regex;
use serde_json::Value;

use super::dangers::hands_out_credentials;
use super::ownership::{Ledger, Review};
use super::protocol::{self, Protocol};
use super::signing::{Authorization, PAYLOAD_HASH, Signer};
use super::{Aws, xml};
use chaos_aws_services::ec2::actions::{Does, Write, write_named};
use chaos_aws_services::ec2::kinds::{Kind, PEERING, VPC, prefix_of};
use chaos_core::cloud::*;
use chaos_core::random::random_word;
use chaos_core::transport::{Body, collect, header_text, whole};

/// STS calls whose replies hold real keys.
const KEY_MAKERS: [&str; 3] = ["AssumeRole", "GetSessionToken", "GetFederationToken"];
const TOKEN_LIMIT: usize = 64;
const DOMAINS: [&str; 4] = [".amazonaws.com", ".amazonaws.com.cn", ".api.aws", ".api.amazonwebservices.com.cn"];

/// A list item, of a `tagSet` or of DescribeTags, whose key is one of the run tags.
static RUN_TAG_ITEM: LazyLock<Regex> = LazyLock::new(|| {
    let fields = r"(?:\s*<\w+>[^<]*</\w+>)*\s*";
    let pattern = format!(
        "(?-u)<item>{fields}<key>(?:{RUN_TAG}|{SCENARIO_TAG}|{EXPIRES_TAG}|{FIRST_TABLE_TAG})</key>{fields}</item>"
    );
    Regex::new(&pattern).expect("the pattern is valid")
});

#[derive(Clone)]
struct Throwaway {
    key: String,
    secret: String,
    /// The role's real credentials, where this key stands for an assumed role.
    role: Option<Credentials>,
}

impl Throwaway {
    fn new(role: Option<Credentials>) -> Self {
        Self { key: format!("CHAOS{}", random_word(15).to_uppercase()), secret: random_word(40), role }
    }
}

pub struct AwsSession {
    aws: Arc<Aws>,
    grant: Grant,
    first_key: Throwaway,
    keys: Mutex<HashMap<String, Throwaway>>,
    ledger: Ledger,
}

impl AwsSession {
    pub fn new(aws: Arc<Aws>, grant: Grant) -> Self {
        let first_key = Throwaway::new(None);
        let keys = Mutex::new(HashMap::from([(first_key.key.clone(), first_key.clone())]));
        Self { aws, ledger: Ledger::new(&grant.owner.run), grant, first_key, keys }
    }

    fn check_caller(&self, received: &Received) -> Result<(), String> {
        let Some(claim) = Authorization::of(&received.head) else {
            // A public download needs no credentials and is given none.
            let is_download = !received.call.write && !received.head.headers.contains_key("authorization");
            let is_open = is_download && Protocol::of(&received.call.service, &received.head) == Protocol::Other;
            return if is_open { Ok(()) } else { Err("the call has no Signature Version 4".into()) };
        };
        let Some(secret) = self.keys.lock().get(claim.key).map(|key| key.secret.clone()) else {
            return Err("the call is signed with a key that chaos did not issue; remove `access_key`, \
                        `secret_key` and `profile` from the program, so that it uses the environment's"
                .into());
        };
        if !claim.is_signed_with(&secret, &received.head, received.body.bytes()) {
            return Err("the call's signature does not match the throwaway key that chaos issued".into());
        }
        if header_text(&received.head.headers, PAYLOAD_HASH).starts_with("STREAMING-AWS4") {
            return Err("an upload that signs each chunk cannot be signed again; use an unsigned payload".into());
        }
        Ok(())
    }

    fn admit_key_maker(&self, call: &Call) -> Admission {
        match call.params.get("RoleArn") {
            Some(role) if role.split(':').nth(4) != Some(&self.aws.account) => {
                Admission::Refuse(format!("the role {role} is outside account {}", self.aws.account))
            }
            _ => Admission::Forward(Effect::default()),
        }
    }

    async fn admit_write(&self, received: &mut Received, write: Option<&Write>) -> Result<Admission> {
        let (call, allow) = (&received.call, &self.grant.allow);
        let is_tag_key = |name: &str| unnumbered(name).ends_with("Tag.Key");
        if let Some((_, key)) = call.params.iter().find(|(name, key)| is_run_tag(key) && is_tag_key(name)) {
            return Ok(Admission::Refuse(format!("only chaos may write the tag {key}")));
        }
        if call.action == "DeleteTags" && call.params.all("Tag.Key").next().is_none() {
            return Ok(Admission::Refuse("deleting all tags would remove the run's own; name the keys".into()));
        }
        let Review { ours, foreign, missing, gone, kept, touches_untracked } = match write {
            Some(write) => self.ledger.review(&self.aws, call, write).await?,
            None if allow.is_embedded || !allow.tolerates(call) => return Ok(allow.untracked_write(call)),
            None => self.ledger.review_unknown(&self.aws, call).await?,
        };
        match (kept, foreign.first(), missing.first()) {
            (Some(reason), ..) => return Ok(Admission::Refuse(reason)),
            _ if allow.names(call) => {}
            (_, Some((_, reason)), _) => return Ok(Allow::refuse_foreign(call, reason)),
            (.., Some((_, error))) => return Ok(Admission::Answer(Box::new(self.error(received, error)))),
            _ => {}
        }
        let foreign =
            foreign.into_iter().map(|(handle, _)| handle).chain(missing.into_iter().map(|(handle, _)| handle));
        let mut effect = Effect { foreign: foreign.collect(), if_denied: gone.map(Box::new), ..Effect::default() };
        effect.untracked = write.is_none()
            || touches_untracked
            || !effect.foreign.is_empty()
            || may_outlive_its_instance(&call.params);
        if effect.untracked && !allow.tolerates(call) {
            return Ok(allow.untracked_write(call));
        }
        let Some(write) = write else { return Ok(Admission::Forward(effect)) };
        if matches!(write.does, Does::Delete) {
            effect.deletes = ours;
        }
        let is_rehearsal = ["DryRun", "PreviewNextCidr"].iter().any(|name| call.params.flag(name) == Some(true));
        if let (Does::Create(kind, _), false) = (write.does, is_rehearsal) {
            let source = call.params.owned("Ipv4IpamPoolId").or(call.params.owned("IpamPoolId"));
            effect.creates =
                Some(Handle { kind: kind.name.into(), id: String::new(), region: call.region.clone(), source });
            self.mark_create(received, kind);
        }
        Ok(Admission::Forward(effect))
    }

    /// A token that someone else has used would get their resource back, so each is made this scenario's own.
    fn own_token(&self, token: &str) -> String {
        let scenario = &self.grant.owner.scenario;
        match format!("{scenario}-{token}") {
            own if own.len() <= TOKEN_LIMIT || token.len() > TOKEN_LIMIT => own,
            _ => format!("{scenario}{:032x}", chaos_core::random::stable_hash(0, &[token])),
        }
    }

    fn run_tags(&self, params: &Params, kind: &Kind) -> Params {
        let specifications = params.numbered("TagSpecification");
        let mut added = Params::default();
        let (index, used) = match specifications
            .iter()
            .find(|(_, spec)| spec.get("ResourceType") == Some(kind.tag_type))
        {
            Some((index, spec)) => (u64::from(*index), spec.numbered("Tag").into_keys().last().map_or(0, u64::from)),
            None => {
                let index = specifications.keys().last().map_or(1, |last| u64::from(*last) + 1);
                added.set(format!("TagSpecification.{index}.ResourceType"), kind.tag_type);
                (index, 0)
            }
        };
        for (number, (key, value)) in (used + 1..).zip(self.grant.owner.tags()) {
            added.set(format!("TagSpecification.{index}.Tag.{number}.Key"), key);
            added.set(format!("TagSpecification.{index}.Tag.{number}.Value"), value);
        }
        added
    }

    fn mark_create(&self, received: &mut Received, kind: &Kind) {
        let (head, params) = (&mut received.head, &received.call.params);
        // A call made with GET carries its form in the query.
        let query = head.uri.query().unwrap_or_default().as_bytes();
        let mut form: Params =
            form_urlencoded::parse(query).chain(form_urlencoded::parse(received.body.bytes())).collect();
        if let Some(token) = params.get("ClientToken").filter(|token| !token.is_empty()) {
            form.set("ClientToken", self.own_token(token));
        }
        if kind.is_taggable() {
            self.run_tags(params, kind).iter().for_each(|(name, value)| form.set(name, value));
        }
        received.body = Payload::Whole(form.encode().into());
        head.method = http::Method::POST;
        head.uri = format!("https://{}/", head.uri.host().unwrap_or_default()).parse().unwrap_or_default();
        head.headers.remove(PAYLOAD_HASH);
        head.headers.remove(http::header::CONTENT_LENGTH);
        chaos_core::transport::set_header(&mut head.headers, "content-type", "application/x-www-form-urlencoded");
    }

    /// Asking for a peering between two VPCs that have one answers with that one, whoever made it.
    async fn is_adopted(&self, made: Handle, answer: &Value) -> bool {
        let run = &self.grant.owner.run;
        made.kind == PEERING.name
            && !xml::items(answer, "vpcPeeringConnection.tagSet")
                .iter()
                .any(|tag| tag["key"] == RUN_TAG && tag["value"] == *run)
            && !self.aws.read(&[made]).await.is_ok_and(|found| found.iter().any(|own| own.tag(RUN_TAG) == Some(run)))
    }

    /// Notes what a successful write made, and how to recognise it.
    async fn note_results(&self, call: &Call, effect: &Effect, answer: &Value, reply: &mut Reply) -> Result<()> {
        let Some(write) = write_named(&call.action) else {
            self.ledger.record_untracked(call, answer);
            return Ok(());
        };
        match (write.does, &effect.creates) {
            (Does::Create(kind, path), Some(intent)) => {
                let ids = xml::texts(answer, path);
                let Some(first) = ids.first().filter(|id| Kind::of_id(id) == Some(kind)) else {
                    return Err(Unreadable(format!("the reply to {} names no new {}", call.action, kind.name)).into());
                };
                if self.is_adopted(Handle { id: first.clone(), ..intent.clone() }, answer).await {
                    return Ok(());
                }
                if *kind == VPC {
                    // If the VPC cannot be read yet, this is done before its main table is first replaced.
                    let noted = self.aws.note_first_table(&call.region, first).await;
                    noted.inspect_err(|error| tracing::debug!("cannot note the first table: {error:#}")).ok();
                }
                ids.iter().for_each(|id| self.ledger.record(id));
                let marker =
                    |id: &String| Marker { set: kind.set, field: kind.id_field, value: id.clone(), within: None };
                reply.marker = ids.first().map(marker);
                reply.created = ids.into_iter().map(|id| Handle { id, ..intent.clone() }).collect();
            }
            (Does::Add(entry), _) => {
                let key = entry.keys.iter().find_map(|(field, from)| match call.params.owned(from) {
                    Some(value) => Some((*field, value, write.changes.iter().find_map(|name| call.params.owned(name)))),
                    None => Some((*field, xml::text(answer, from)?, None)),
                });
                if let Some((field, value, within)) = key {
                    if within.is_none() && !effect.untracked && prefix_of(&value).is_some() {
                        self.ledger.record(&value);
                    }
                    reply.marker = Some(Marker { set: entry.set, field, value, within });
                }
            }
            _ => {}
        }
        Ok(())
    }

    /// Keeps the real keys in an STS reply, and hands the tool a throwaway key that stands for them.
    fn swap_keys(&self, action: &str, body: &[u8]) -> Result<Bytes> {
        let answer = xml::parse(body)?;
        let field = |name| {
            let found = xml::text(&answer, &format!("{action}Result.Credentials.{name}"));
            found.ok_or_else(|| anyhow::anyhow!("the reply to {action} has no {name}"))
        };
        let real = Credentials::new(
            field("AccessKeyId")?,
            field("SecretAccessKey")?,
            Some(field("SessionToken")?),
            None,
            "role",
        );
        let throwaway = Throwaway::new(Some(real));
        let mut body = body.to_vec();
        for (name, value) in
            [("AccessKeyId", throwaway.key.as_str()), ("SecretAccessKey", &throwaway.secret), ("SessionToken", "chaos")]
        {
            let element = Regex::new(&format!("(?s)<{name}>.*?</{name}>"))?;
            body = element.replace_all(&body, format!("<{name}>{value}</{name}>").as_bytes()).into_owned();
        }
        self.keys.lock().insert(throwaway.key.clone(), throwaway);
        Ok(body.into())
    }
}

/// A volume or a new interface that stays when its instance goes carries no tag. A launch template may ask for either.
fn may_outlive_its_instance(params: &Params) -> bool {
    let stays =
        |part: &Params| part.flag("DeleteOnTermination") == Some(false) && part.get("NetworkInterfaceId").is_none();
    params.all("BlockDeviceMapping.Ebs.DeleteOnTermination").any(|value| value == "false")
        || params.groups("NetworkInterface").iter().any(stays)
        || params.iter().any(|(name, _)| name.starts_with("LaunchTemplate."))
}

#[async_trait]
impl Session for AwsSession {
    fn serves(&self, host: &str) -> bool {
        DOMAINS.iter().any(|domain| host.ends_with(domain))
    }

    fn environment(&self) -> Vec<(String, String)> {
        let variables = [
            ("AWS_ACCESS_KEY_ID", &self.first_key.key),
            ("AWS_SECRET_ACCESS_KEY", &self.first_key.secret),
            ("AWS_REGION", &self.grant.region),
            ("AWS_DEFAULT_REGION", &self.grant.region),
        ];
        variables.map(|(name, value)| (name.into(), value.clone())).into()
    }

    async fn decode(&self, request: Request<Body>) -> Result<Received> {
        protocol::decode(request).await
    }

    async fn admit(&self, received: &mut Received) -> Result<Admission> {
        if let Err(reason) = self.check_caller(received) {
            return Ok(Admission::Refuse(reason));
        }
        let call = &received.call;
        if !self.serves(received.head.uri.host().unwrap_or_default()) {
            // An in-process client uses the gateway's own address as its endpoint.
            let host = protocol::host(&call.service, &call.region);
            let path = received.head.uri.path_and_query().map_or("/", |path| path.as_str());
            received.head.uri = format!("https://{host}{path}").parse()?;
            received.head.headers.insert("host", host.parse()?);
        }
        if let Some(refusal) = self.grant.allow.guard_credentials(call).filter(|_| hands_out_credentials(call)) {
            return Ok(refusal);
        }
        match (call.service.as_str(), write_named(&call.action)) {
            ("sts", _) if KEY_MAKERS.contains(&call.action.as_str()) => Ok(self.admit_key_maker(call)),
            _ if !call.write => Ok(Admission::Forward(Effect::default())),
            ("ec2", write) => self.admit_write(received, write).await,
            _ => Ok(self.grant.allow.untracked_write(call)),
        }
    }

    async fn forward(&self, received: &mut Received, effect: &Effect) -> Result<Reply> {
        let Received { call, head, body } = received;
        let is_read_here = matches!(call.service.as_str(), "ec2" | "sts");
        let mut outgoing = head.clone();
        if is_read_here {
            outgoing.headers.remove(http::header::ACCEPT_ENCODING);
        }
        if let Some(claim) = Authorization::of(head) {
            let role = self.keys.lock().get(claim.key).and_then(|key| key.role.clone());
            let credentials = match role {
                Some(role) => role,
                None => self.aws.keys.current().await?,
            };
            Signer { credentials, region: &call.region, service: &call.service }.sign(&mut outgoing, body.bytes())?;
        }
        let (answer, body) = self.aws.transport.send(Request::from_parts(outgoing, body.take())).await?.into_parts();
        if !is_read_here && answer.status.as_u16() < 400 {
            return Ok(Reply::unread(answer, Payload::Stream(body.into())));
        }
        let mut answer = Response::from_parts(answer, collect(body).await?);
        let error = protocol::error_in(&answer);
        if let Some(gone) = effect.if_denied.as_deref().filter(|_| error.as_ref().is_some_and(|own| own.status == 403))
        {
            return Ok(Reply::new(Protocol::Ec2.error(gone, "chaos"), Some(gone.clone())));
        }
        let content = error.is_none().then(|| protocol::answer_to(&call.action, &answer)).transpose()?;
        if error.is_none() && call.service == "sts" && KEY_MAKERS.contains(&call.action.as_str()) {
            *answer.body_mut() = self.swap_keys(&call.action, answer.body())?;
        } else if let Cow::Owned(untagged) = RUN_TAG_ITEM.replace_all(answer.body(), &b""[..]) {
            *answer.body_mut() = untagged.into();
        }
        let own_token = format!("<clientToken>{}-", self.grant.owner.scenario);
        if let Some(text) = str::from_utf8(answer.body()).ok().filter(|text| text.contains(&own_token)) {
            *answer.body_mut() = text.replace(&own_token, "<clientToken>").into();
        }
        let mut reply = Reply::new(answer, error);
        if let Some(content) = content.filter(|_| call.service == "ec2" && call.write) {
            self.note_results(call, effect, &content, &mut reply).await?;
        }
        Ok(reply)
    }

    fn error(&self, received: &Received, error: &ApiError) -> Reply {
        Reply::new(Protocol::of(&received.call.service, &received.head).error(error, "chaos"), Some(error.clone()))
    }

    fn throttling(&self, received: &Received) -> ApiError {
        let (code, message) = match Protocol::of(&received.call.service, &received.head) {
            Protocol::Ec2 => ("RequestLimitExceeded", "Request limit exceeded."),
            Protocol::Query => ("Throttling", "Rate exceeded"),
            Protocol::Json => ("ThrottlingException", "Rate exceeded"),
            Protocol::Other if received.call.service == "s3" => ("SlowDown", "Please reduce your request rate."),
            Protocol::Other => ("TooManyRequestsException", "Rate exceeded"),
        };
        ApiError::new(self.status_of(code), code, message)
    }

    fn status_of(&self, code: &str) -> u16 {
        protocol::status_of(code)
    }

    fn hide(&self, received: &Received, reply: &Reply, marker: &Marker) -> Option<Reply> {
        let mut params = received.call.params.iter();
        let is_asked_for = params.any(|(name, value)| value == marker.value && !name.starts_with("Filter."));
        match Kind::of_id(&marker.value).filter(|_| marker.within.is_none()) {
            _ if reply.error.is_some() => None,
            Some(kind) if is_asked_for => Some(self.error(received, &kind.not_found(&marker.value))),
            _ => xml::without(reply.body.bytes(), marker).map(|rest| reply.with_body(rest)),
        }
    }

    fn compose(&self, action: &str, params: &Value) -> Result<Request<Body>> {
        let (service, action) = action.split_once(':').unwrap_or(("ec2", action));
        let region = &self.grant.region;
        let (mut head, body) = protocol::request(service, region, action, &Params::flatten(params))?;
        let credentials = Credentials::new(&self.first_key.key, &self.first_key.secret, None, None, "throwaway");
        Signer { credentials, region, service }.sign(&mut head, &body)?;
        Ok(Request::from_parts(head, whole(body)))
    }
}
