//! A rule's targets, which it keeps by id. What a target names need not exist.

use std::sync::LazyLock;

use regex::Regex;

use super::*;
use crate::services::sqs::queue::is_fifo;

pub(super) const ENTRIES: &str = "cloudwatch_event_target";
/// On each rule.
pub(super) static QUOTA: Quota = quota(ENTRIES, 5);
/// The services that have no resource policy by which to let a rule in.
const NEED_A_ROLE: [&str; 10] =
    ["batch", "codebuild", "codepipeline", "ecs", "events", "firehose", "glue", "kinesis", "sagemaker", "states"];

pub(super) fn removals(rule: &Target, page: &Value) -> Vec<Value> {
    let ((bus, name), ids) = (rule::bus_and_name(rule.id), path::texts(page, "Targets.Id"));
    ids.chunks(10).map(|ids| json!({"EventBusName": bus, "Rule": name, "Ids": ids})).collect()
}

pub(super) fn put(scene: &mut Scene, input: &Value) -> Outcome {
    let mut rule = rule::named(scene, input)?.clone();
    rule::check_unmanaged(&rule, input)?;
    for target in path::items(input, "Targets") {
        let id = target["Id"].as_str().unwrap_or_default();
        check_destination(target, id, rule.fields["RoleArn"].is_string())?;
        check_input(target, id)?;
        if rule.part(ENTRIES, id).is_none() {
            scene.within_quota(&QUOTA, rule.entries(ENTRIES).count())?;
        }
        rule.entries_mut(ENTRIES).insert(id.into(), target.clone());
    }
    scene.put(rule);
    Ok(json!({"FailedEntryCount": 0, "FailedEntries": []}))
}

fn check_destination(target: &Value, id: &str, rule_has_role: bool) -> Outcome<()> {
    let arn = target["Arn"].as_str().unwrap_or_default();
    let ["arn", _, service, _, _, resource] = arn.splitn(6, ':').collect::<Vec<_>>()[..] else {
        return invalid(format!("Parameter {arn} is not valid. Reason: Provided Arn is not in correct format."));
    };
    // The built-in EC2 actions are `events` ARNs too.
    let needs_role = NEED_A_ROLE.contains(&service) && !resource.starts_with("target/");
    if needs_role && target["RoleArn"].is_null() && !rule_has_role {
        return invalid(format!("RoleArn is required for target {arn}."));
    }
    let parameters = match service {
        "sqs" if is_fifo(arn) => "SqsParameters",
        "ecs" => "EcsParameters",
        "batch" => "BatchParameters",
        _ => return Ok(()),
    };
    if target[parameters].is_null() {
        return invalid(format!("Parameter(s) {parameters} must be specified for target: {id}."));
    }
    Ok(())
}

fn check_input(target: &Value, id: &str) -> Outcome<()> {
    static PLACEHOLDER: LazyLock<Regex> = LazyLock::new(|| Regex::new("<([A-Za-z0-9_-]+)>").expect("it is a pattern"));
    if ["Input", "InputPath", "InputTransformer"].iter().filter(|name| !target[name].is_null()).count() > 1 {
        return invalid(format!("Only one of Input, InputPath, or InputTransformer must be provided for target {id}."));
    }
    if path::text(target, "Input").is_some_and(|text| serde_json::from_str::<Value>(&text).is_err()) {
        return invalid(format!("JSON syntax error in input for target {id}."));
    }
    let transformer = &target["InputTransformer"];
    let used = PLACEHOLDER.captures_iter(transformer["InputTemplate"].as_str().unwrap_or_default());
    match used.map(|found| found[1].to_owned()).find(|name| transformer["InputPathsMap"][name].is_null()) {
        Some(name) => invalid(format!("InputTemplate for target {id} contains invalid placeholder {name}.")),
        None => Ok(()),
    }
}

/// Removing a target that is not there succeeds.
pub(super) fn remove(scene: &mut Scene, input: &Value) -> Outcome {
    rule::check_unmanaged(rule::named(scene, input)?, input)?;
    let ids = path::texts(input, "Ids");
    scene.named_mut(&rule::KIND, input)?.entries_mut(ENTRIES).retain(|id, _| !ids.contains(id));
    Ok(json!({"FailedEntryCount": 0, "FailedEntries": []}))
}

pub(super) fn list(scene: &mut Scene, input: &Value) -> Outcome {
    let targets = rule::named(scene, input)?.entries(ENTRIES).map(|(_, target)| target.clone());
    Ok(json!({"Targets": targets.collect::<Value>()}))
}

pub(super) fn list_rules(scene: &mut Scene, input: &Value) -> Outcome {
    let bus = rule::bus_of(scene, input)?;
    let has_it = |rule: &&Record| rule.entries(ENTRIES).any(|(_, target)| target["Arn"] == input["TargetArn"]);
    Ok(json!({"RuleNames": rule::on_bus(scene, &bus).filter(has_it).map(|rule| rule.text("Name")).collect::<Value>()}))
}
