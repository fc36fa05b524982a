//! Identities, as the first API shows them.

use super::*;
use crate::services::sesv2::identity::KIND;

pub(super) fn as_usual(scene: &mut Scene, input: &Value) -> Outcome {
    let invalid = if scene.action() == "PutIdentityPolicy" { "InvalidPolicy" } else { INVALID };
    recoded(usual(scene, input), [INVALID, INVALID, invalid])
}

/// Answers each `GetIdentity…Attributes`. An identity that does not exist is left out.
pub(super) fn attributes(scene: &mut Scene, input: &Value) -> Outcome {
    let found = |name: String| scene.referred(&KIND, &name).map(|identity| (name, shown(scene.show(identity))));
    let all: Value = path::texts(input, "Identities").into_iter().filter_map(found).collect();
    Ok(json!({scene.action().trim_start_matches("GetIdentity"): all}))
}

fn shown(identity: Value) -> Value {
    let word = |at| path::text(&identity, at).map(|constant| pascal_case(&constant));
    let renamed = json!({
        "VerificationStatus": word("VerificationStatus"), "DkimVerificationStatus": word("DkimStatus"),
        "DkimEnabled": identity["DkimAttributes"]["SigningEnabled"], "ForwardingEnabled": identity["FeedbackForwardingStatus"],
        "MailFromDomain": identity["MailFromAttributes"]["MailFromDomain"],
        "MailFromDomainStatus": word("MailFromAttributes.MailFromDomainStatus"),
        "BehaviorOnMXFailure": word("MailFromAttributes.BehaviorOnMxFailure"),
    });
    let headers =
        ["Bounce", "Complaint", "Delivery"].map(|kind| (format!("HeadersIn{kind}NotificationsEnabled"), false));
    path::merged(path::merged(headers.into_iter().collect(), &identity), &renamed)
}

pub(super) fn policies(scene: &mut Scene, input: &Value) -> Outcome {
    let identity = scene.named(&KIND, input).ok();
    let mut policies = identity.and_then(|own| own.fields["Policies"].as_object().cloned()).unwrap_or_default();
    let (names, asked) = (Vec::from_iter(policies.keys().cloned()), path::texts(input, "PolicyNames"));
    policies.retain(|name, _| asked.contains(name));
    Ok(json!({"Policies": policies, "PolicyNames": names}))
}

pub(super) fn list(scene: &mut Scene, input: &Value) -> Outcome {
    let is_wanted =
        |own: &&Record| input["IdentityType"].as_str().is_none_or(|kind| kind == pascal_case(own.text("IdentityType")));
    Ok(json!({"Identities": Vec::from_iter(scene.all(&KIND).filter(is_wanted).map(|identity| &identity.id))}))
}
