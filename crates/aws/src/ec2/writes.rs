//! One scenario's EC2 writes: guarded, tagged on the way out, and noted on the way back.

use std::collections::HashMap;
use std::sync::Arc;

use anyhow::Result;
use chaos_aws_services::ec2::actions::{Does, write_named};
use chaos_aws_services::ec2::kinds::{Kind, PEERING, VOLUME, VPC, prefix_of};
use chaos_core::cloud::*;
use parking_lot::Mutex;
use serde_json::Value;

use super::form::FORM;
use super::ownership::Ledger;
use super::xml;
use crate::Aws;
use crate::review::Stop;
use crate::signing::PAYLOAD_HASH;

pub struct Writes {
    aws: Arc<Aws>,
    grant: Grant,
    ledger: Ledger,
    /// The tool's own client tokens, by those that were sent in their place.
    tokens: Mutex<HashMap<String, String>>,
}

impl Writes {
    pub fn new(aws: Arc<Aws>, grant: Grant) -> Self {
        Self { aws, ledger: Ledger::new(&grant.owner.run), grant, tokens: Mutex::default() }
    }

    pub async fn admit(&self, received: &mut Received) -> Result<Result<Effect, Stop>> {
        let (call, allow) = (&received.call, &self.grant.allow);
        let (write, untracked) = (write_named(&call.action), || Err(Stop::Refused(Allow::why_untracked(call))));
        let is_tag_key = |name: &str| unnumbered(name).ends_with("Tag.Key");
        if let Some((_, key)) = call.params.iter().find(|(name, key)| is_run_tag(key) && is_tag_key(name)) {
            return Ok(Err(Stop::Refused(format!("only chaos may write the tag {key}"))));
        }
        if call.action == "DeleteTags" && call.params.all("Tag.Key").next().is_none() {
            return Ok(Err(Stop::Refused("deleting all tags would remove the run's own; name the keys".into())));
        }
        let review = match write {
            Some(write) => self.ledger.review(&self.aws, call, write).await?,
            None if allow.is_embedded => return Ok(Ok(Effect::untracked())),
            None if !allow.tolerates(call) => return Ok(untracked()),
            None => self.ledger.review_unknown(&self.aws, call).await?,
        };
        let mut effect = match review.judge(call, allow) {
            Ok(effect) => effect,
            Err(stop) => return Ok(Err(stop)),
        };
        let leftovers = self.aws.leftovers(call).await?;
        effect.untracked |= write.is_none() || leftovers.is_untracked;
        if effect.untracked && !allow.tolerates(call) {
            return Ok(untracked());
        }
        let is_rehearsal = ["DryRun", "PreviewNextCidr"].iter().any(|name| call.params.flag(name) == Some(true));
        match write.map(|write| write.does) {
            Some(Does::Delete) => effect.deletes = review.ours,
            Some(Does::Create(kind, _)) if !is_rehearsal => {
                let source = call.params.owned("Ipv4IpamPoolId").or(call.params.owned("IpamPoolId"));
                effect.creates = Some(Handle { source, ..Handle::new(kind.name, "", &call.region) });
                // A scenario is searched only for the kinds that its journal names.
                effect.by_products.extend(leftovers.has_volume.then(|| Handle::new(VOLUME.name, "", &call.region)));
                self.mark_create(received, [kind].into_iter().chain(leftovers.has_volume.then_some(&VOLUME)));
            }
            _ => {}
        }
        Ok(Ok(effect))
    }

    fn run_tags(&self, params: &Params, kind: &Kind) -> Params {
        let specifications = params.numbered(kind.tag_param);
        let mut added = Params::default();
        let (index, used) = match specifications
            .iter()
            .find(|(_, spec)| spec.get("ResourceType") == Some(kind.tag_type))
        {
            Some((index, spec)) => (u64::from(*index), spec.numbered("Tag").into_keys().last().map_or(0, u64::from)),
            None => {
                let index = specifications.keys().last().map_or(1, |last| u64::from(*last) + 1);
                added.set(format!("{}.{index}.ResourceType", kind.tag_param), kind.tag_type);
                (index, 0)
            }
        };
        for (number, (key, value)) in (used + 1..).zip(self.grant.owner.tags()) {
            added.set(format!("{}.{index}.Tag.{number}.Key", kind.tag_param), key);
            added.set(format!("{}.{index}.Tag.{number}.Value", kind.tag_param), value);
        }
        added
    }

    fn mark_create(&self, received: &mut Received, kinds: impl Iterator<Item = &'static Kind>) {
        let (head, params) = (&mut received.head, &received.call.params);
        // A call made with GET carries its form in the query.
        let query = head.uri.query().unwrap_or_default().as_bytes();
        let mut form: Params =
            form_urlencoded::parse(query).chain(form_urlencoded::parse(received.body.bytes())).collect();
        if let Some(token) = params.get("ClientToken").filter(|token| !token.is_empty()) {
            let own = crate::own_token(&self.grant.owner, token);
            form.set("ClientToken", &own);
            self.tokens.lock().insert(own, token.into());
        }
        for kind in kinds.filter(|kind| kind.is_taggable()) {
            self.run_tags(&form, kind).iter().for_each(|(name, value)| form.set(name, value));
        }
        received.body = Payload::Whole(form.encode().into());
        head.method = http::Method::POST;
        head.uri = format!("https://{}/", head.uri.host().unwrap_or_default()).parse().unwrap_or_default();
        head.headers.remove(PAYLOAD_HASH);
        head.headers.remove(http::header::CONTENT_LENGTH);
        chaos_core::transport::set_header(&mut head.headers, "content-type", FORM);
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
    pub async fn note_results(&self, call: &Call, effect: &Effect, answer: &Value, reply: &mut Reply) -> Result<()> {
        let Some(write) = write_named(&call.action) else {
            self.ledger.record_untracked(call, answer);
            return Ok(());
        };
        match (write.does, &effect.creates) {
            (Does::Create(kind, path), Some(intent)) => {
                let ids = xml::texts(answer, path);
                // A batch reports its failures inside a 200.
                if ids.is_empty() && xml::text(answer, "unsuccessful.error.code").is_some() {
                    return Ok(());
                }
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

    /// The reply as it would be without the gateway, if that differs: no run tags, and the tool's own tokens.
    pub fn unmarked(&self, body: &[u8]) -> Option<String> {
        str::from_utf8(body).ok().filter(|text| text.contains(TAG_PREFIX) || text.contains("<clientToken>"))?;
        xml::edited(body, |element| match element.tag_name().name() {
            "item" => xml::field(element, "key").filter(|key| is_run_tag(key)).map(|_| String::new()),
            name @ "clientToken" => self.tokens.lock().get(element.text()?).map(|token| xml::element(name, token)),
            _ => None,
        })
    }
}
