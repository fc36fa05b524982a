//! What queues, topics, buses and schedules check in their policies and roles.

use itertools::Itertools;

use super::*;

/// Each service has its own words for these.
pub(crate) enum Flaw {
    Malformed,
    OtherServicesAction,
    UnknownPrincipal,
    RepeatedId,
}

/// The policy as AWS keeps it: an account as its root's ARN, and a list of one as that one.
pub(crate) fn read(scene: &mut Scene, text: &str, service: &str) -> Result<Value, Flaw> {
    let Ok(mut policy @ Value::Object(_)) = serde_json::from_str(text) else { return Err(Flaw::Malformed) };
    let mut statements = path::values(&policy, "Statement").into_iter().cloned().collect_vec();
    if !path::texts(&policy, "Statement.Sid").iter().all_unique() {
        return Err(Flaw::RepeatedId);
    }
    for statement in &mut statements {
        let actions = [path::texts(statement, "Action"), path::texts(statement, "NotAction")].concat();
        if actions.is_empty() || !matches!(statement["Effect"].as_str(), Some("Allow" | "Deny")) {
            return Err(Flaw::Malformed);
        }
        if actions.iter().filter_map(|action| action.split_once(':')).any(|(own, _)| !own.eq_ignore_ascii_case(service))
        {
            return Err(Flaw::OtherServicesAction);
        }
        let principals = path::texts(statement, "Principal.AWS");
        let principals: Vec<String> = principals.into_iter().map(|own| principal(scene, own)).try_collect()?;
        if let Some(named) = statement.pointer_mut("/Principal/AWS") {
            *named = json!(principals);
        }
        for at in ["/Action", "/Resource", "/Principal/AWS", "/Principal/Service"] {
            if let Some(list) =
                statement.pointer_mut(at).filter(|list| list.as_array().is_some_and(|own| own.len() == 1))
            {
                *list = list[0].take();
            }
        }
    }
    policy["Statement"] = statements.into();
    Ok(policy)
}

fn principal(scene: &mut Scene, given: String) -> Result<String, Flaw> {
    if given.len() == 12 && given.bytes().all(|digit| digit.is_ascii_digit()) {
        return Ok(scene.place.arn("iam::{id}:root", &given));
    }
    let is_known = given == "*" || given.starts_with("arn:") && !matches!(own_role(scene, &given), Some(Value::Null));
    if is_known { Ok(given) } else { Err(Flaw::UnknownPrincipal) }
}

/// The role of this account that an ARN names, which is null if IAM does not have it.
fn own_role(scene: &mut Scene, arn: &str) -> Option<Value> {
    let name = arn.strip_prefix(&scene.place.arn("iam::{account}:role/", ""))?.rsplit('/').next()?;
    match scene.call("iam:GetRole", &json!({"RoleName": name})) {
        Ok(mut reply) => Some(reply["Role"].take()),
        Err(error) => (error.code == "NoSuchEntity").then_some(Value::Null),
    }
}

/// Whether a role of this account is missing, or its trust policy does not name the service.
pub(crate) fn cannot_assume(scene: &mut Scene, role_arn: &str, service: &str) -> bool {
    own_role(scene, role_arn).is_some_and(|role| {
        // IAM shows the document percent-encoded, which leaves a host name as it is.
        !role["AssumeRolePolicyDocument"]
            .as_str()
            .is_some_and(|trust| trust.contains(&format!("{service}.amazonaws.com")))
    })
}
