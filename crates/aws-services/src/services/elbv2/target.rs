//! A group's targets. Nothing runs on them, so one that a balancer forwards to passes its first health checks.

use std::net::IpAddr;
use std::time::Duration;

use itertools::Itertools;

use super::*;

const TARGETS: &str = "lb_target_group_attachment";

pub static FIRST_CHECKS: Timing = Timing::seconds("lb_target_initial", 30);

/// Those that have not been deregistered.
pub fn registered(group: &Record) -> impl Iterator<Item = &Value> {
    group.entries(TARGETS).map(|(_, target)| target).filter(|target| target["drainedAt"].is_null())
}

/// Each target of the input under its key, with the group's port unless it has its own.
fn asked(group: &Record, input: &Value) -> Vec<(String, Value)> {
    let targets = path::items(input, "Targets").into_iter();
    let targets = targets.map(|target| path::merged(json!({"Port": group.fields["Port"]}), target));
    targets.map(|target| (format!("{} {}", target["Id"], target["Port"]), target)).collect()
}

fn seconds(time: Duration) -> Value {
    time.as_secs_f64().into()
}

pub(super) fn register(scene: &mut Scene, input: &Value) -> Outcome {
    let mut group = scene.named(&target_group::KIND, input)?.clone();
    for (key, mut target) in asked(&group, input) {
        check(scene, &group, target["Id"].as_str().unwrap_or_default())?;
        target["checkedAt"] = seconds(scene.now + scene.duration(&FIRST_CHECKS));
        if group.part(TARGETS, &key).is_none_or(|known| !known["drainedAt"].is_null()) {
            group.entries_mut(TARGETS).insert(key, target);
        }
    }
    if matches!(group.text("TargetType"), "lambda" | "alb") && registered(&group).count() > 1 {
        return refuse("TooManyTargets", format!("Up to '1' targets can be registered with '{}'", scene.arn(&group)));
    }
    scene.put(group);
    Ok(json!({}))
}

fn check(scene: &mut Scene, group: &Record, id: &str) -> Outcome<()> {
    let fault = match group.text("TargetType") {
        "instance" => {
            let reply = scene.call("ec2:DescribeInstances", &json!({"InstanceId": [id]})).unwrap_or_default();
            match path::items(&reply, "reservationSet.instancesSet").first() {
                None => "are not valid instances",
                Some(own) if own["instanceState"]["name"] != "running" => {
                    "are not in a running state and cannot be registered"
                }
                Some(own) if own["vpcId"] != group.fields["VpcId"] => "are not in the target group VPC",
                Some(_) => return Ok(()),
            }
        }
        "ip" if id.parse::<IpAddr>().is_err() => {
            return invalid(format!("The IP address '{id}' is not a valid IP address"));
        }
        "alb" if with_arn(scene, &balancer::KIND, id).is_err() => "are not valid load balancers",
        "lambda" => {
            let policy = scene.call("lambda:GetPolicy", &json!({"FunctionName": id})).unwrap_or_default();
            if policy["Policy"].as_str().is_some_and(|policy| policy.contains("elasticloadbalancing.amazonaws.com")) {
                return Ok(());
            }
            let from = scene.arn(group);
            let message = format!(
                "elasticloadbalancing principal does not have permission to invoke {id} from target group {from}"
            );
            return refuse("AccessDenied", message);
        }
        _ => return Ok(()),
    };
    refuse("InvalidTarget", format!("The following targets {fault}: '{id}'"))
}

pub(super) fn deregister(scene: &mut Scene, input: &Value) -> Outcome {
    let mut group = scene.named(&target_group::KIND, input)?.clone();
    let is_used = !target_group::balancers(scene, &group).is_empty();
    let delay = attributes::value(&group, attributes::DEREGISTRATION_DELAY).parse().ok().filter(|_| is_used);
    for (key, _) in asked(&group, input) {
        if let Some(target) = group.entries_mut(TARGETS).get_mut(&key).filter(|own| own["drainedAt"].is_null()) {
            target["drainedAt"] = seconds(scene.now + Duration::from_secs(delay.unwrap_or_default()));
        }
    }
    scene.put(group);
    Ok(json!({}))
}

pub(super) fn describe_health(scene: &mut Scene, input: &Value) -> Outcome {
    let group = scene.named(&target_group::KIND, input)?;
    let is_ahead = |time: &Value| time.as_f64().is_some_and(|time| time > scene.now.as_secs_f64());
    let is_there = |target: &&Value| target["drainedAt"].is_null() || is_ahead(&target["drainedAt"]);
    let mut targets = asked(group, input);
    if targets.is_empty() {
        targets.extend(
            group.entries(TARGETS).filter(|(_, own)| is_there(own)).map(|(key, own)| (key.clone(), own.clone())),
        );
    }
    let is_used = !target_group::balancers(scene, group).is_empty();
    let describe = |(key, asked): &(String, Value)| {
        let known = group.part(TARGETS, key).filter(is_there);
        let (state, reason) = match known {
            None => ("unused", Some("Target.NotRegistered")),
            Some(own) if !own["drainedAt"].is_null() => ("draining", Some("Target.DeregistrationInProgress")),
            Some(_) if !is_used => ("unused", Some("Target.NotInUse")),
            Some(_) if group.fields["HealthCheckEnabled"] == false => {
                ("unavailable", Some("Target.HealthCheckDisabled"))
            }
            Some(own) if is_ahead(&own["checkedAt"]) => ("initial", Some("Elb.InitialHealthChecking")),
            Some(_) => ("healthy", None),
        };
        json!({"Target": known.unwrap_or(asked), "TargetHealth": {"State": state, "Reason": reason}})
    };
    Ok(json!({"TargetHealthDescriptions": targets.iter().map(describe).collect_vec()}))
}
