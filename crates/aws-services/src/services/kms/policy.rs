//! Key policies. They are checked when they are put, and not enforced afterwards.

use wildmatch::WildMatch;

use super::*;
use crate::services::iam::document::{Flaw, Purpose, check};

const LONGEST: usize = 32_768;

fn malformed<T>(message: &str) -> Outcome<T> {
    refuse("MalformedPolicyDocumentException", message)
}

fn root(place: &Place) -> String {
    place.arn("iam::{account}:root", "")
}

/// A policy that leaves these actions to the account's IAM policies.
pub(super) fn document(id: &str, place: &Place, actions: Value) -> String {
    let statement = json!({
        "Sid": "Enable IAM User Permissions", "Effect": "Allow", "Principal": {"AWS": root(place)},
        "Action": actions, "Resource": "*",
    });
    format!("{:#}", json!({"Version": "2012-10-17", "Id": id, "Statement": [statement]}))
}

fn check_name(input: &Value) -> Outcome<()> {
    match input["PolicyName"].as_str() {
        None | Some("default") => Ok(()),
        Some(_) => refuse("NotFoundException", "No such policy exists"),
    }
}

pub(super) fn get(scene: &mut Scene, input: &Value) -> Outcome {
    let key = state::named(scene, input)?;
    check_name(input)?;
    Ok(json!({"Policy": key.text("Policy"), "PolicyName": "default"}))
}

/// The policy that a key gets from this input.
pub(super) fn for_key(scene: &mut Scene, input: &Value) -> Outcome<String> {
    check_name(input)?;
    let Some(text) = input["Policy"].as_str() else {
        return Ok(document("key-default-1", &scene.place, json!("kms:*")));
    };
    if text.len() > LONGEST {
        return refuse("LimitExceededException", format!("The key policy is longer than {LONGEST} bytes."));
    }
    let policy = check(scene, text, Purpose::Resource).or_else(|flaw| match flaw {
        Flaw::Missing("Principal") => malformed("Policy contains a statement with no principal."),
        Flaw::Principal(..) => malformed("Policy contains a statement with one or more invalid principals."),
        _ => malformed(""),
    })?;
    let statements = path::items(&policy, "Statement");
    let has = |effect: &str| statements.iter().any(|own| own["Effect"] == effect && covers_next_put(scene, own));
    if input["BypassPolicyLockoutSafetyCheck"] != true && (has("Deny") || !has("Allow")) {
        return malformed("The new key policy will not allow you to update the key policy in the future.");
    }
    Ok(text.into())
}

/// Whether a statement is about the caller's next PutKeyPolicy. Conditions are taken to be in the caller's favour.
fn covers_next_put(scene: &Scene, statement: &Value) -> bool {
    let is_put = |action: &String| WildMatch::new(&action.to_lowercase()).matches("kms:putkeypolicy");
    let has_action = match path::texts(statement, "NotAction") {
        excepted if excepted.is_empty() => path::texts(statement, "Action").iter().any(is_put),
        excepted => !excepted.iter().any(is_put),
    };
    let role = scene.caller.split_once(":assumed-role/").and_then(|(_, session)| session.split('/').next());
    let is_caller = |who: String| {
        ["*", scene.caller, &scene.place.account, &root(&scene.place)].contains(&who.as_str())
            || who.starts_with(&scene.place.arn("iam::{account}:role/", "")) && who.rsplit('/').next() == role
    };
    let has_caller =
        ["Principal", "Principal.AWS"].into_iter().flat_map(|at| path::texts(statement, at)).any(is_caller);
    let has_resource = !statement["Resource"].is_null() || !statement["NotResource"].is_null();
    has_action && has_caller && has_resource && (statement["Effect"] == "Allow" || statement["Condition"].is_null())
}
