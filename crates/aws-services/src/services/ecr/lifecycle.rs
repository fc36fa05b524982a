//! The rules that a lifecycle policy must keep to. The embedded cloud does not expire images by it.

use itertools::Itertools;

use super::*;

/// The policy as ECR stores it, without white space.
pub(super) fn checked(text: &Value) -> Outcome<String> {
    let policy: Value = serde_json::from_str(text.as_str().unwrap_or_default()).unwrap_or_default();
    match fault(&path::items(&policy, "rules")) {
        Some(fault) => invalid("lifecyclePolicyText", format!("Lifecycle policy validation failure: {fault}")),
        None => Ok(policy.to_string()),
    }
}

fn fault(rules: &[&Value]) -> Option<&'static str> {
    if rules.is_empty() || rules.len() > 50 {
        return Some("the policy must be a JSON object with between 1 and 50 rules");
    }
    if !rules.iter().map(|rule| rule["rulePriority"].as_u64()).all_unique() {
        return Some("rule priorities must be unique");
    }
    // Each storage class has its own order of rules.
    let outranks = |rule: &Value, other: &Value| {
        rule["selection"]["storageClass"] == other["selection"]["storageClass"]
            && rule["rulePriority"].as_u64() < other["rulePriority"].as_u64()
    };
    let shadows =
        |rule: &&Value| rule["selection"]["tagStatus"] == "any" && rules.iter().any(|other| outranks(rule, other));
    let misplaced =
        rules.iter().any(shadows).then_some("the rule with tagStatus=ANY must have the highest rulePriority");
    rules.iter().find_map(|rule| fault_in(rule)).or(misplaced)
}

fn fault_in(rule: &Value) -> Option<&'static str> {
    let selection = &rule["selection"];
    let is_positive = |number: &Value| number.as_u64().is_some_and(|number| number > 0);
    let tag_lists =
        ["tagPrefixList", "tagPatternList"].iter().filter(|list| !path::texts(selection, list).is_empty()).count();
    if !is_positive(&rule["rulePriority"]) || !is_positive(&selection["countNumber"]) {
        return Some("rulePriority and countNumber must be positive integers");
    }
    if !matches!(rule["action"]["type"].as_str(), Some("expire" | "transition")) {
        return Some("the action's type must be expire or transition");
    }
    match (selection["tagStatus"].as_str(), tag_lists) {
        (Some("tagged"), 1) | (Some("untagged" | "any"), 0) => {}
        (Some("tagged"), _) => return Some("Must specify tagPrefixList or tagPatternList when tagStatus=TAGGED."),
        (Some("untagged" | "any"), _) => return Some("a list of tags can only be given when tagStatus=TAGGED"),
        _ => return Some("tagStatus must be tagged, untagged or any"),
    }
    match (selection["countType"].as_str(), selection["countUnit"].as_str()) {
        (Some("imageCountMoreThan"), None) => None,
        (Some("sinceImagePushed" | "sinceImagePulled" | "sinceImageTransitioned"), Some("days")) => None,
        _ => Some("countType must be imageCountMoreThan with no countUnit, or an age with the countUnit days"),
    }
}
