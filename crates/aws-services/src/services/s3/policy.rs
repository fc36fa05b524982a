//! A bucket's policy: checked, normalised and kept, but not enforced.

use wildmatch::WildMatch;

use super::*;
use crate::services::iam::document::is_principal;

pub(super) const POLICY: Part = Part {
    name: "s3_bucket_policy",
    put: "PutBucketPolicy",
    get: Some("GetBucketPolicy"),
    remove: Some("DeleteBucketPolicy"),
    absent: Absent::Refused(MISSING),
    check,
    ..Part::PLAIN
};

const MISSING: Refusal = Refusal { code: "NoSuchBucketPolicy", message: "The bucket policy does not exist" };
const LARGEST: usize = 20 << 10;
/// The starts of the condition keys that narrow down who is calling.
const ABOUT_CALLER: [&str; 4] = ["aws:source", "aws:principal", "aws:userid", "s3:dataaccesspoint"];

fn valid(holds: bool, message: impl Into<String>) -> Outcome<()> {
    require(holds, "MalformedPolicy", message)
}

fn check(scene: &mut Scene, bucket: &Record, input: &mut Value) -> Outcome<()> {
    let given = text(input, "Policy");
    let mut policy: Value = serde_json::from_str(given).unwrap_or_default();
    valid(given.starts_with('{') && policy.is_object(), "Policies must be valid JSON and the first byte must be '{'")?;
    valid(has(&policy, "Statement"), "Missing required field Statement")?;
    let mut statements: Vec<Value> = path::items(&policy, "Statement").into_iter().cloned().collect();
    valid(!statements.is_empty(), "Could not parse the policy: Statement is empty!")?;
    let version = policy.get("Version").cloned().unwrap_or("2008-10-17".into());
    valid(version == "2012-10-17" || version == "2008-10-17", "The policy must contain a valid version string")?;
    for statement in &mut statements {
        check_statement(scene, bucket, statement)?;
        normalise(&scene.place, statement);
    }
    (policy["Version"], policy["Statement"]) = (version, statements.into());
    let stored = policy.to_string();
    valid(
        stored.len() <= LARGEST,
        format!("Normalized policy document exceeds the maximum allowed size of {LARGEST} bytes"),
    )?;
    if is_public(&policy) {
        access::unless_blocked(scene, bucket, "BlockPublicPolicy", "policies")?;
    }
    *input = json!({"Policy": stored});
    Ok(())
}

fn check_statement(scene: &Scene, bucket: &Record, statement: &Value) -> Outcome<()> {
    valid(has(statement, "Effect"), "Missing required field Effect")?;
    let effect = text(statement, "Effect");
    valid(matches!(effect, "Allow" | "Deny"), format!("Invalid effect: {effect}"))?;
    for field in ["Principal", "Action", "Resource"] {
        valid(
            has(statement, field) || has(statement, &format!("Not{field}")),
            format!("Missing required field {field}"),
        )?;
    }
    let either = |at: &str| [path::texts(statement, at), path::texts(statement, &format!("Not{at}"))].concat();
    let (actions, resources, arn) = (either("Action"), either("Resource"), scene.arn(bucket));
    let service = format!("{}:", arn.split(':').nth(2).unwrap_or_default());
    valid(
        actions.iter().all(|own| own == "*" || own.to_lowercase().starts_with(&service)),
        "Policy has invalid action",
    )?;
    let is_own = |resource: &String| {
        let holder = resource.split('/').next().unwrap_or_default();
        holder.starts_with("arn:") && (WildMatch::new(holder).matches(&arn) || *resource == arn)
    };
    valid(resources.iter().all(is_own), "Policy has invalid resource")?;
    let is_for_objects = |action: &String| {
        ["s3:GetObject", "s3:PutObject", "s3:DeleteObject"].iter().any(|start| action.starts_with(start))
            && !action.contains("LockConfiguration")
            && !action.contains('*')
    };
    let is_for_bucket = |action: &String| action.starts_with("s3:ListBucket") || action.starts_with("s3:GetBucket");
    let misses = (actions.iter().any(is_for_objects) && resources.iter().all(|own| *own == arn))
        || (actions.iter().any(is_for_bucket) && resources.iter().all(|own| own.contains('/')));
    let is_inverted = has(statement, "NotAction") || has(statement, "NotResource");
    valid(is_inverted || !misses, "Action does not apply to any resource(s) in statement")?;
    valid(either("Principal.AWS").iter().all(|who| is_principal(scene, who)), "Invalid principal in policy")
}

fn is_account(who: &str) -> bool {
    who.len() == 12 && who.bytes().all(|digit| digit.is_ascii_digit())
}

/// S3 writes an account as its root's ARN, and a list of one as that one.
fn normalise(place: &Place, value: &mut Value) {
    match value {
        Value::Array(items) if items.len() == 1 => *value = items.remove(0),
        Value::Object(members) => {
            let principals: Vec<&mut Value> = match members.get_mut("AWS") {
                Some(Value::Array(all)) => all.iter_mut().collect(),
                one => one.into_iter().collect(),
            };
            for who in principals {
                if let Some(account) = who.as_str().filter(|who| is_account(who)) {
                    *who = place.arn("iam::{id}:root", account).into();
                }
            }
            members.values_mut().for_each(|member| normalise(place, member));
        }
        _ => {}
    }
}

pub(super) fn is_for_anyone(statement: &Value) -> bool {
    let mut named = ["Principal", "Principal.AWS"].into_iter().flat_map(|at| path::texts(statement, at));
    has(statement, "NotPrincipal") || named.any(|who| who == "*")
}

fn depends_on_caller(statement: &Value) -> bool {
    let tests = statement["Condition"].as_object().into_iter().flat_map(|by_operator| by_operator.values());
    let mut keys = tests.filter_map(Value::as_object).flat_map(|by_key| by_key.keys());
    keys.any(|key| ABOUT_CALLER.iter().any(|start| key.to_lowercase().starts_with(start)))
}

fn is_public(policy: &Value) -> bool {
    let is_open = |own: &&Value| own["Effect"] == "Allow" && is_for_anyone(own) && !depends_on_caller(own);
    path::items(policy, "Statement").iter().any(is_open)
}

/// Whether it may deny its own removal to the caller. One that only insists on TLS does not.
pub(super) fn may_lock_out(policy: &str) -> bool {
    let policy: Value = serde_json::from_str(policy).unwrap_or_default();
    path::items(&policy, "Statement").into_iter().filter(|own| own["Effect"] == "Deny").any(|statement| {
        let covers = |at, action| {
            path::texts(statement, at).iter().any(|own| WildMatch::new_case_insensitive(own).matches(action))
        };
        let denies = |action| covers("Action", action) || (has(statement, "NotAction") && !covers("NotAction", action));
        ["s3:DeleteBucketPolicy", "s3:GetBucketLocation", "s3:GetBucketTagging", "s3:ListBucket"]
            .into_iter()
            .any(denies)
            && (is_for_anyone(statement) || has(statement, "Principal.AWS"))
            && (!has(statement, "Condition") || depends_on_caller(statement))
    })
}

pub(super) fn status(scene: &mut Scene, input: &Value) -> Outcome {
    match serde_json::from_str(text(setting(bucket_in(scene, input)?, &POLICY), "Policy")) {
        Ok(policy) => Ok(json!({"PolicyStatus": {"IsPublic": is_public(&policy)}})),
        Err(_) => refuse(MISSING.code, MISSING.message),
    }
}
