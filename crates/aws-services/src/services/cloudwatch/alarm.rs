//! What metric and composite alarms share: one space of names, their actions, and the calls that take either.

use super::*;

/// An alarm has no creation time, so only its tags tell it from a namesake.
pub(super) const ID: Id = Id {
    named: Naming::At(&["AlarmName", "AlarmNames", "ResourceARN"]),
    arn: "cloudwatch:{region}:{account}:alarm:{id}",
    input: |it| json!({"AlarmNames": [it.id]}),
    ..Id::NAME
};
pub(super) const MISSING: Refusal = Refusal { code: "ResourceNotFound", message: "Alarm {id} does not exist." };
pub(super) const CHANGES: &[&str] = &["EnableAlarmActions", "DisableAlarmActions", "SetAlarmState"];
pub(super) const DELETE: Delete = Delete { actions: &["DeleteAlarms"], ..Delete::PLAIN };
pub(super) const PARENTS: &[Users] = &[Users {
    kind: "cloudwatch_composite_alarm",
    action: "DescribeAlarms",
    input: |it| json!({"ParentsOfAlarmName": it.id}),
    at: "CompositeAlarms",
}];
pub(super) const HANDLERS: &[(&str, Handler)] = &[
    ("DeleteAlarms", delete),
    ("EnableAlarmActions", switch_actions),
    ("DisableAlarmActions", switch_actions),
    ("SetAlarmState", set_state),
];

const ACTION_LISTS: [&str; 3] = ["AlarmActions", "OKActions", "InsufficientDataActions"];
const ACTING_SERVICES: [&str; 8] = ["sns", "lambda", "autoscaling", "automate", "swf", "ssm", "ssm-incidents", "aiops"];
const STATE: [&str; 4] = ["StateValue", "StateReason", "StateUpdatedTimestamp", "StateTransitionedTimestamp"];

fn actions(alarm: &Value) -> impl Iterator<Item = String> {
    ACTION_LISTS.into_iter().flat_map(|list| path::texts(alarm, list))
}

pub(super) fn acts_on_instances(alarm: &Value) -> bool {
    let is_for_ec2 = |action: &str| matches!(action.split(':').nth(2), Some("automate" | "swf"));
    actions(alarm).any(|action| is_for_ec2(&action) && !action.to_lowercase().contains("recover"))
}

/// The alarm of either type with this name or ARN.
pub(super) fn find<'a>(scene: &'a Scene, reference: &str) -> Option<&'a Record> {
    scene.referred(&metric_alarm::KIND, reference).or_else(|| scene.referred(&composite_alarm::KIND, reference))
}

/// The part of a put that both types share. An update leaves the state as it is.
pub(super) fn save(scene: &Scene, alarm: &mut Record) -> Outcome<()> {
    let before = find(scene, &alarm.id);
    if before.is_some_and(|before| before.kind != alarm.kind) {
        return invalid(format!("An alarm named {} already exists and is of a different type.", alarm.id));
    }
    actions(&alarm.fields).try_for_each(|action| check_action(&action, &scene.place))?;
    let (now, arn) = (scene.timestamp(), scene.arn(alarm));
    alarm.default_to(
        json!({"ActionsEnabled": true, "AlarmActions": [], "OKActions": [], "InsufficientDataActions": []}),
    );
    alarm.set(json!({"AlarmArn": arn, "AlarmConfigurationUpdatedTimestamp": now}));
    match before {
        Some(before) => STATE.into_iter().for_each(|member| alarm.fields[member] = before.fields[member].clone()),
        None => enter(alarm, &json!("INSUFFICIENT_DATA"), &json!("Unchecked: Initial alarm creation"), &now),
    }
    Ok(())
}

fn enter(alarm: &mut Record, state: &Value, reason: &Value, now: &str) {
    alarm.set(json!({
        "StateValue": state, "StateReason": reason, "StateUpdatedTimestamp": now, "StateTransitionedTimestamp": now,
    }));
}

/// AWS checks an action's form and region, and not that it exists.
fn check_action(action: &str, place: &Place) -> Outcome<()> {
    match action.splitn(6, ':').collect::<Vec<_>>()[..] {
        ["arn", _, service, _, _, _] if !ACTING_SERVICES.contains(&service) => {
            invalid(format!("Unsupported AWS Service: {service}"))
        }
        ["arn", _, _, region, _, _] if !region.is_empty() && region != place.region => {
            invalid(format!("Invalid region {region} specified. Only {} is supported.", place.region))
        }
        ["arn", _, _, _, _, _] => Ok(()),
        _ => invalid(format!("Invalid arn syntax: {action}")),
    }
}

fn parents<'a>(scene: &'a Scene, name: &'a str) -> impl Iterator<Item = &'a Record> {
    let is_parent =
        move |parent: &&Record| composite_alarm::children(parent, &scene.place).iter().any(|own| own == name);
    scene.all(&composite_alarm::KIND).filter(is_parent)
}

/// The alarm's item in a reply to DescribeAlarms. A question about relatives ignores types, and gets only an outline.
pub(super) fn listed(scene: &Scene, alarm: &Record, input: &Value) -> Option<Value> {
    let outline = |members: &[&str]| members.iter().map(|member| (*member, alarm.fields[member].clone())).collect();
    if let Some(child) = input["ParentsOfAlarmName"].as_str() {
        return parents(scene, child).any(|parent| parent.id == alarm.id).then(|| outline(&["AlarmName", "AlarmArn"]));
    }
    if let Some(parent) = input["ChildrenOfAlarmName"].as_str() {
        let is_child =
            composite_alarm::children(scene.find(&composite_alarm::KIND, parent)?, &scene.place).contains(&alarm.id);
        return is_child.then(|| outline(&["AlarmName", "AlarmArn", "StateValue", "StateUpdatedTimestamp"]));
    }
    let (names, types) = (path::texts(input, "AlarmNames"), path::texts(input, "AlarmTypes"));
    let own_type = if *alarm.kind == metric_alarm::KIND { "MetricAlarm" } else { "CompositeAlarm" };
    let has_type =
        if types.is_empty() { own_type == "MetricAlarm" } else { types.iter().any(|asked| asked == own_type) };
    let passes = has_type
        && (names.is_empty() || names.contains(&alarm.id))
        && input["AlarmNamePrefix"].as_str().is_none_or(|prefix| alarm.id.starts_with(prefix))
        && input["StateValue"].as_str().is_none_or(|state| state == alarm.text("StateValue"))
        && input["ActionPrefix"]
            .as_str()
            .is_none_or(|prefix| actions(&alarm.fields).any(|own| own.starts_with(prefix)));
    passes.then(|| scene.show(alarm))
}

/// Names that no alarm has are passed over.
fn all_named(scene: &Scene, input: &Value) -> Vec<Record> {
    path::texts(input, "AlarmNames").iter().filter_map(|name| find(scene, name)).cloned().collect()
}

fn delete(scene: &mut Scene, input: &Value) -> Outcome {
    let alarms = all_named(scene, input);
    if alarms.iter().filter(|alarm| *alarm.kind == composite_alarm::KIND).count() > 1 {
        return invalid("No more than one composite alarm can be deleted in one request.");
    }
    let used: Vec<_> =
        alarms.iter().map(|alarm| alarm.id.as_str()).filter(|name| parents(scene, name).next().is_some()).collect();
    if !used.is_empty() {
        let pronoun = if used.len() == 1 { "it" } else { "them" };
        return invalid(format!(
            "Cannot delete {} as there are composite alarm(s) depending on {pronoun}.",
            used.join(",")
        ));
    }
    for alarm in alarms {
        scene.remove(alarm.kind, &alarm.id);
    }
    Ok(json!({}))
}

fn switch_actions(scene: &mut Scene, input: &Value) -> Outcome {
    for mut alarm in all_named(scene, input) {
        alarm.set(json!({"ActionsEnabled": scene.action() == "EnableAlarmActions"}));
        scene.put(alarm);
    }
    Ok(json!({}))
}

fn set_state(scene: &mut Scene, input: &Value) -> Outcome {
    let mut alarm =
        scene.named(&composite_alarm::KIND, input).or_else(|_| scene.named(&metric_alarm::KIND, input))?.clone();
    enter(&mut alarm, &input["StateValue"], &input["StateReason"], &scene.timestamp());
    scene.put(alarm);
    Ok(json!({}))
}
