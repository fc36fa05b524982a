//! The rules of a web ACL or a rule group.

use itertools::Itertools;

use super::*;

pub(super) const USES: &[Use] = &[
    Use { kind: "wafv2_ip_set", named: REFERENCES },
    Use { kind: "wafv2_regex_pattern_set", named: REFERENCES },
    Use { kind: "wafv2_rule_group", named: REFERENCES },
];
const REFERENCES: Naming = Naming::Found(|description, _| {
    let holders = ["WebACL", "RuleGroup"].map(|member| &description[member]);
    holders.into_iter().flat_map(statements).filter_map(|(_, statement)| path::text(statement, "ARN")).collect()
});

pub(super) fn example(given: &Given) -> Value {
    let visibility =
        json!({"SampledRequestsEnabled": false, "CloudWatchMetricsEnabled": false, "MetricName": given.name});
    json!({"Name": given.name, "Scope": "REGIONAL", "VisibilityConfig": visibility})
}

/// Each statement's type and members, at any depth.
pub(super) fn statements(holder: &Value) -> Vec<(&str, &Value)> {
    let (mut found, mut pending) = (Vec::new(), path::items(holder, "Rules.Statement"));
    while let Some(statement) = pending.pop() {
        for (kind, members) in statement.as_object().into_iter().flatten() {
            found.push((kind.as_str(), members));
            pending.extend(
                ["Statement", "Statements", "ScopeDownStatement"].iter().flat_map(|at| path::items(members, at)),
            );
        }
    }
    found
}

pub(super) fn exactly_one(choice: &Value, field: &str) -> Outcome<()> {
    match choice.as_object().map_or(0, serde_json::Map::len) {
        1 => Ok(()),
        _ => {
            invalid("You have used none or multiple values for a field that requires exactly one value.", field, choice)
        }
    }
}

/// Checks the rules, and adds what every holder of rules shows.
pub(super) fn settle(scene: &Scene, holder: &mut Record, word: &str) -> Outcome<()> {
    let rules = path::items(&holder.fields, "Rules");
    if let Some(priority) = rules.iter().map(|rule| rule["Priority"].to_string()).duplicates().next() {
        return invalid("You have a duplicate priority. Priorities must be unique.", "RULE", priority);
    }
    if let Some(name) = path::texts(&holder.fields, "Rules.Name").into_iter().duplicates().next() {
        return invalid("You have duplicated some of the information in the parameter.", "RULE", name);
    }
    rules.into_iter().try_for_each(check_action)?;
    for (kind, members) in statements(&holder.fields) {
        check_reference(scene, holder, kind, members)?;
    }
    let labels = format!("awswaf:{}:{word}:{}:", scene.place.account, holder.text("Name"));
    holder.default_to(json!({"Rules": [], "LabelNamespace": labels}));
    Ok(())
}

/// A rule that stands for a group overrides the group's actions, and any other has an action of its own.
fn check_action(rule: &Value) -> Outcome<()> {
    exactly_one(&rule["Statement"], "STATEMENT")?;
    let is_group = ["ManagedRuleGroupStatement", "RuleGroupReferenceStatement"]
        .iter()
        .any(|own| !rule["Statement"][own].is_null());
    let (needed, barred, field) = if is_group {
        ("OverrideAction", "Action", "OVERRIDE_ACTION")
    } else {
        ("Action", "OverrideAction", "RULE_ACTION")
    };
    if rule[needed].is_null() || !rule[barred].is_null() {
        return invalid("A reference in your rule statement is not valid.", "RULE", "Statement");
    }
    exactly_one(&rule[needed], field)
}

fn check_reference(scene: &Scene, holder: &Record, statement: &str, members: &Value) -> Outcome<()> {
    let kind = match statement {
        "IPSetReferenceStatement" => &ip_set::KIND,
        "RegexPatternSetReferenceStatement" => &regex_pattern_set::KIND,
        "RuleGroupReferenceStatement" => &rule_group::KIND,
        _ => return Ok(()),
    };
    let arn = members["ARN"].as_str().unwrap_or_default();
    // Another account may have shared it.
    if arn.split(':').nth(4).is_some_and(|account| account != scene.place.account) {
        return Ok(());
    }
    match scene.named(kind, members)?.text("Scope") == holder.text("Scope") {
        true => Ok(()),
        false => invalid_arn("RESOURCE_ARN", arn),
    }
}
