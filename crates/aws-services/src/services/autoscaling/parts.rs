//! A group's policies, schedules, hooks, notifications and warm pool. They are checked and kept, and never act.

use super::*;
use crate::services::iam;

const fn absent(message: &'static str) -> Absent {
    Absent::Refused(Refusal { code: INVALID, message })
}

pub const POLICY: Part = Part {
    name: "autoscaling_policy",
    key: Some("PolicyName"),
    put: "PutScalingPolicy",
    list: Some(("DescribePolicies", "ScalingPolicies")),
    remove: Some("DeletePolicy"),
    absent: absent("Policy {key} not found in group {id}"),
    check: check_policy,
    ..Part::PLAIN
};

pub const SCHEDULE: Part = Part {
    name: "autoscaling_schedule",
    key: Some("ScheduledActionName"),
    put: "PutScheduledUpdateGroupAction",
    list: Some(("DescribeScheduledActions", "ScheduledUpdateGroupActions")),
    remove: Some("DeleteScheduledAction"),
    absent: absent("Scheduled action name not found - {key}"),
    check: check_schedule,
    ..Part::PLAIN
};

pub const HOOK: Part = Part {
    name: "autoscaling_lifecycle_hook",
    key: Some("LifecycleHookName"),
    put: "PutLifecycleHook",
    list: Some(("DescribeLifecycleHooks", "LifecycleHooks")),
    remove: Some("DeleteLifecycleHook"),
    absent: absent("No Lifecycle Hook found with name '{key}' for group '{id}'"),
    check: check_hook,
    ..Part::PLAIN
};

pub const NOTIFICATION: Part = Part {
    name: "autoscaling_notification",
    key: Some("TopicARN"),
    put: "PutNotificationConfiguration",
    list: Some(("DescribeNotificationConfigurations", "NotificationConfigurations")),
    remove: Some("DeleteNotificationConfiguration"),
    absent: absent("Notification Topic '{key}' doesn't exist for AutoScalingGroup '{id}'"),
    check: |scene, _, notification| {
        let reply = scene.call("sns:GetTopicAttributes", &json!({"TopicArn": notification["TopicARN"]}));
        reply.map(drop).or_else(|_| invalid("Unable to publish a test message: the topic does not exist"))
    },
    ..Part::PLAIN
};

/// An argument of the group, so it has no type of its own.
pub const WARM_POOL: Part = Part {
    name: "autoscaling_group",
    put: "PutWarmPool",
    remove: Some("DeleteWarmPool"),
    check: |_, _, pool| {
        *pool = path::merged(json!({"MinSize": 0, "PoolState": "Stopped"}), pool);
        if pool["MaxGroupPreparedCapacity"] == -1 {
            pool["MaxGroupPreparedCapacity"] = Value::Null;
        }
        Ok(())
    },
    ..Part::PLAIN
};

/// An entry keeps its ARN when it is put again.
fn identify(scene: &mut Scene, group: &Record, part: &Part, entry: &mut Value, [member, noun, label]: [&str; 3]) {
    let key = part.key_in(entry);
    entry[member] = match group.part(part.name, &key) {
        Some(old) => old[member].clone(),
        None => new_arn(scene, noun, &format!("autoScalingGroupName/{}:{label}/{key}", group.id)).into(),
    };
}

fn check_policy(scene: &mut Scene, group: &Record, policy: &mut Value) -> Outcome<()> {
    *policy = path::merged(json!({"PolicyType": "SimpleScaling", "Enabled": true, "Alarms": []}), policy);
    let policy_type = path::text(policy, "PolicyType").unwrap_or_default();
    let needed: &[&str] = match policy_type.as_str() {
        "SimpleScaling" => &["AdjustmentType", "ScalingAdjustment"],
        "StepScaling" => &["AdjustmentType", "StepAdjustments"],
        "TargetTrackingScaling" => &["TargetTrackingConfiguration"],
        "PredictiveScaling" => &["PredictiveScalingConfiguration"],
        other => return invalid(format!("The policy type {other} is not valid.")),
    };
    if let Some(member) = needed.iter().find(|member| path::values(policy, member).is_empty()) {
        return invalid(format!("{member} must be specified for a {policy_type} policy"));
    }
    if policy_type == "StepScaling" && policy["MetricAggregationType"].is_null() {
        policy["MetricAggregationType"] = "Average".into();
    }
    identify(scene, group, &POLICY, policy, ["PolicyARN", "scalingPolicy", "policyName"]);
    Ok(())
}

fn check_schedule(scene: &mut Scene, group: &Record, action: &mut Value) -> Outcome<()> {
    let sizes =
        ["MinSize", "DesiredCapacity", "MaxSize"].into_iter().filter_map(|at| action[at].as_i64()).collect_vec();
    if sizes.is_empty() {
        return invalid("At least one of MinSize, MaxSize and DesiredCapacity must be specified");
    }
    if !sizes.is_sorted() {
        return invalid("Desired capacity must be between the min size and the max size");
    }
    match action["Recurrence"].as_str() {
        Some(cron) if cron.split_whitespace().count() != 5 => {
            return invalid(format!("Given recurrence string: {cron} is invalid"));
        }
        None if action["StartTime"].is_null() && action["Time"].is_null() => {
            return invalid("Scheduled start time must be specified for non-recurrent future scheduled action");
        }
        _ => {}
    }
    let mut others = group.entries(SCHEDULE.name).filter(|(name, _)| action["ScheduledActionName"] != **name);
    if !action["StartTime"].is_null() && others.any(|(_, other)| other["StartTime"] == action["StartTime"]) {
        return refuse("AlreadyExists", "Scheduled action with this scheduled start time already exists");
    }
    identify(
        scene,
        group,
        &SCHEDULE,
        action,
        ["ScheduledActionARN", "scheduledUpdateGroupAction", "scheduledActionName"],
    );
    Ok(())
}

fn check_hook(scene: &mut Scene, group: &Record, hook: &mut Value) -> Outcome<()> {
    let usual = json!({"HeartbeatTimeout": 3600, "DefaultResult": "ABANDON"});
    *hook = path::merged(group.part(HOOK.name, &HOOK.key_in(hook)).cloned().unwrap_or(usual), hook);
    let timeout = hook["HeartbeatTimeout"].as_i64().unwrap_or_default();
    if !(30..=7200).contains(&timeout) {
        return invalid("The heartbeat timeout must be between 30 and 7200 seconds");
    }
    if !["LAUNCHING", "TERMINATING"]
        .iter()
        .any(|own| hook["LifecycleTransition"] == format!("autoscaling:EC2_INSTANCE_{own}"))
    {
        return invalid("The lifecycle transition is not valid");
    }
    let role = hook["RoleARN"].as_str().unwrap_or_default();
    if let Some(target) = path::text(hook, "NotificationTargetARN").filter(|own| !own.contains(":lambda:"))
        && !iam::role::is_assumable(scene, role, "autoscaling.amazonaws.com")
    {
        return invalid(format!(
            "Unable to publish test message to notification target {target} using IAM role {role}."
        ));
    }
    hook["GlobalTimeout"] = (timeout * 100).min(172_800).into();
    Ok(())
}

/// The group that the input names, or all.
pub fn groups_asked<'a>(scene: &'a Scene, input: &Value) -> Outcome<Vec<&'a Record>> {
    match input["AutoScalingGroupName"].is_null() {
        true => Ok(scene.all(&group::KIND).collect()),
        false => Ok(vec![scene.named(&group::KIND, input)?]),
    }
}

pub fn describe(scene: &mut Scene, input: &Value, part: &Part, names: &str) -> Outcome {
    let entries = groups_asked(scene, input)?.into_iter().flat_map(|group| group.entries(part.name));
    let is_of_type = |entry: &Value| is_asked(input, "PolicyTypes", entry["PolicyType"].as_str().unwrap_or_default());
    let found = entries.filter(|(key, entry)| is_asked(input, names, key) && is_of_type(entry)).map(|(_, entry)| entry);
    Ok(json!({part.list.unwrap_or_default().1: found.collect_vec()}))
}

pub fn describe_notifications(scene: &mut Scene, input: &Value) -> Outcome {
    let groups = scene.all(&group::KIND).filter(|group| is_asked(input, "AutoScalingGroupNames", &group.id));
    let one_per_type = groups.flat_map(|group| group.entries(NOTIFICATION.name)).flat_map(|(_, entry)| {
        path::values(entry, "NotificationTypes")
            .into_iter()
            .map(move |own| path::merged(json!({"NotificationType": own}), entry))
    });
    Ok(json!({"NotificationConfigurations": one_per_type.collect_vec()}))
}
