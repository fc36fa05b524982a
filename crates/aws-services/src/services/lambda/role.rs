//! What Lambda asks of a function's role. Policies are read for their actions only, not their resources or conditions.

use percent_encoding::percent_decode_str;
use wildmatch::WildMatch;

use super::*;
use crate::services::iam;

fn naming(arn: &str) -> Value {
    json!({"RoleName": arn.rsplit('/').next()})
}

/// IAM sends a policy as JSON that is percent-encoded.
fn parsed(document: &Value) -> Value {
    let text = percent_decode_str(document.as_str().unwrap_or_default()).decode_utf8_lossy();
    serde_json::from_str(&text).unwrap_or_default()
}

pub fn check(scene: &Scene, arn: &str) -> Outcome<()> {
    if arn_part(arn, 4) != scene.place.account {
        return refuse("AccessDeniedException", "Cross-account pass role is not allowed.");
    }
    if !iam::role::is_assumable(scene, arn, "lambda.amazonaws.com") {
        return invalid("The role defined for the function cannot be assumed by Lambda.");
    }
    Ok(())
}

fn policies(scene: &mut Scene, arn: &str) -> Outcome<Vec<Value>> {
    let (role, mut policies) = (naming(arn), Vec::new());
    for name in path::texts(&scene.call("iam:ListRolePolicies", &role)?, "PolicyNames") {
        let inline = scene.call("iam:GetRolePolicy", &path::merged(json!({"PolicyName": name}), &role))?;
        policies.push(parsed(&inline["PolicyDocument"]));
    }
    for arn in path::texts(&scene.call("iam:ListAttachedRolePolicies", &role)?, "AttachedPolicies.PolicyArn") {
        if iam::managed::is_stand_in(&scene.place, &arn) {
            // It may allow the action, and a refusal that AWS would not make is the worse mistake.
            policies.push(json!({"Statement": {"Effect": "Allow", "Action": "*"}}));
        }
        let version = scene.call("iam:GetPolicy", &json!({"PolicyArn": arn}))?["Policy"]["DefaultVersionId"].take();
        let managed = scene.call("iam:GetPolicyVersion", &json!({"PolicyArn": arn, "VersionId": version}))?;
        policies.push(parsed(&managed["PolicyVersion"]["Document"]));
    }
    Ok(policies)
}

/// Whether the role exists, some statement allows it the action, and none denies it everywhere.
pub fn may(scene: &mut Scene, arn: &str, action: &str) -> bool {
    let policies = Value::from(policies(scene, arn).unwrap_or_default());
    let lists = |statement: &Value, at| {
        path::texts(statement, at).iter().any(|own| WildMatch::new_case_insensitive(own).matches(action))
    };
    let mut relevant = path::items(&policies, "Statement");
    relevant.retain(|own| if own["NotAction"].is_null() { lists(own, "Action") } else { !lists(own, "NotAction") });
    let forbids =
        |own: &&Value| own["Effect"] == "Deny" && own["Condition"].is_null() && path::texts(own, "Resource") == ["*"];
    relevant.iter().any(|own| own["Effect"] == "Allow") && !relevant.iter().any(forbids)
}
