//! What all of WAF's kinds share: two scopes, names that are unique within one, and a token that each write must show.
//!
//! An id is the end of the ARN, such as `regional/webacl/NAME/UUID`. A description is the read's whole reply, since
//! the token stands beside the resource.

use super::*;
use crate::services;

pub(super) const ID: Id = Id {
    chosen_by: Chooser::Cloud,
    arn: "wafv2:{region}:{account}:{id}",
    // The calls about its parts take the ARN instead.
    input: |it| path::merged(naming(it), &json!({"ResourceArn": it.arn()})),
    ..Id::NAME
};
pub(super) const CREATE: Create =
    Create { made_at: "Summary", repeat: |_, _| Repeat::Conflict(TAKEN), ..Create::PLAIN };
pub(super) const READ: Read = Read { input: Some(naming), missing: MISSING, ..Read::PLAIN };
pub(super) const LIST: List = List {
    input: |_| json!({"Scope": "REGIONAL"}),
    also: |place| (place.region == CLOUDFRONT_REGION).then(|| json!({"Scope": CLOUDFRONT})),
    ..List::PLAIN
};
pub(super) const TAGS: Tags =
    Tags { at: "TagInfoForResource.TagList", input: Some(|it| json!({"ResourceARN": it.arn()})), ..Tags::USUAL };
pub(super) const DELETE: Delete = Delete {
    input: Some(|it| path::merged(naming(it), &json!({"LockToken": it.description["LockToken"]}))),
    ..Delete::PLAIN
};
pub(super) const RULES: Rules = Rules {
    delete,
    listed: |_, record, input| (record.fields["Scope"] == input["Scope"]).then(|| record.fields.clone()),
    ..Rules::PLAIN
};

const TAKEN: Refusal = Refusal {
    code: "WAFDuplicateItemException",
    message: "AWS WAF couldn’t perform the operation because some resource in your request is a duplicate of an \
              existing one.",
};

fn naming(it: &Target) -> Value {
    let part = |position| it.id.split('/').nth(position);
    let scope = if part(0) == Some("global") { CLOUDFRONT } else { "REGIONAL" };
    json!({"Scope": scope, "Name": part(2), "Id": part(3)})
}

/// `word` is the kind's part of an ARN, here and below.
pub(super) fn references(value: &Value, word: &str) -> Vec<String> {
    let arns = ["ARN", "WebACLArn", "ResourceARN", "ResourceArn", "LoggingConfiguration.ResourceArn"];
    let spelt_out = || Some(id_for(value, word, value["Id"].as_str()?));
    arns.into_iter().find_map(|at| path::text(value, at)).or_else(spelt_out).into_iter().collect()
}

pub(super) fn id_of(reference: &str, place: &Place, word: &str) -> Option<String> {
    ID.of_plain(reference, place).filter(|id| id.split('/').nth(1) == Some(word))
}

fn id_for(value: &Value, word: &str, uuid: &str) -> String {
    let scope = if value["Scope"] == CLOUDFRONT { "global" } else { "regional" };
    format!("{scope}/{word}/{}/{uuid}", value["Name"].as_str().unwrap_or_default())
}

/// Replies have it either under `member` or as a summary.
pub(super) fn shown(record: &Record, member: &str) -> Value {
    path::merged(record.fields.clone(), &json!({member: record.fields}))
}

pub(super) fn begin(scene: &mut Scene, record: &mut Record, word: &str) -> Outcome<()> {
    let is_namesake = |other: &Record| ["Name", "Scope"].iter().all(|own| other.text(own) == record.text(own));
    if scene.all(record.kind).any(is_namesake) {
        return refuse(TAKEN.code, TAKEN.message);
    }
    let uuid = scene.uuid(&format!("wafv2 {word} {}", record.text("Name")));
    record.id = id_for(&record.fields, word, &uuid);
    record.set(json!({"Id": uuid, "ARN": scene.arn(record)}));
    relock(scene, record);
    Ok(())
}

/// An update replaces everything but the `kept` members.
pub(super) fn replace(scene: &mut Scene, record: &mut Record, input: &Value, kept: &[&str]) -> Outcome<()> {
    let old = scene.named(record.kind, input)?;
    check_token(old, input)?;
    let kept = kept.iter().chain(&["ARN"]).map(|member| (*member, old.fields[member].clone())).collect();
    record.fields = path::merged(input.clone(), &kept);
    relock(scene, record);
    Ok(())
}

fn relock(scene: &mut Scene, record: &mut Record) {
    let token = scene.uuid(&format!("lock {}", record.id));
    record.set(json!({"LockToken": token, "NextLockToken": token}));
    record.default_to(json!({"Description": ""}));
}

fn check_token(record: &Record, input: &Value) -> Outcome<()> {
    if record.fields["LockToken"] == input["LockToken"] {
        return Ok(());
    }
    refuse(
        "WAFOptimisticLockException",
        "AWS WAF couldn’t save your changes because someone changed the resource after you started to edit it. \
         Reapply your changes.",
    )
}

fn delete(scene: &mut Scene, record: &mut Record, input: &Value) -> Outcome<Afterwards> {
    check_token(record, input)?;
    if is_referred_to(scene, record) || association::protected(scene, record).next().is_some() {
        return refuse(
            "WAFAssociatedItemException",
            "AWS WAF couldn’t perform the operation because your resource is being used by another resource or it’s \
             associated with another resource.",
        );
    }
    Ok(Afterwards::Gone)
}

/// By anything whose kind declares a use of it: a rule, or a distribution.
fn is_referred_to(scene: &Scene, record: &Record) -> bool {
    let arn = scene.arn(record);
    services::kinds().any(|kind| {
        let mut uses = kind.uses.iter().filter(|used| used.kind == record.kind.name);
        uses.any(|used| {
            scene.all(kind).any(|user| used.named.references(&scene.show(user), &scene.place).contains(&arn))
        })
    })
}
