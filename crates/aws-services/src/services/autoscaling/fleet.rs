//! Launches and terminates a group's instances in EC2, and keeps the record of that.

use std::time::Duration;

use super::*;

pub static LAUNCH: Timing = Timing::seconds("autoscaling_instance_launch", 35);
pub static TERMINATION: Timing = Timing::seconds("autoscaling_instance_terminate", 80);
pub static QUOTA: Quota = Quota {
    name: "autoscaling_instances_per_group",
    usual: 1_000,
    code: "InstanceLimitExceeded",
    message: "You have requested more instances than your current instance limit of {limit} allows.",
};

pub const GROUP_TAG: &str = "aws:autoscaling:groupName";
/// By id, each as the group shows it, with its `Generation` and when its state is `Due` to change.
const MEMBERS: &str = "instances";
const ACTIVITIES_KEPT: usize = 100;
const LEAST_WAIT: Duration = Duration::from_secs(5);

pub fn members(group: &Record) -> impl Iterator<Item = &Value> {
    group.entries(MEMBERS).map(|(_, member)| member)
}

pub fn in_service(group: &Record) -> Vec<String> {
    group.entries(MEMBERS).filter(|(_, own)| own["LifecycleState"] == "InService").map(|(id, _)| id.clone()).collect()
}

fn live(group: &Record) -> impl Iterator<Item = &Value> {
    members(group).filter(|own| own["LifecycleState"] != "Terminating")
}

/// Whether a refresh is to replace it.
pub fn is_stale(group: &Record, member: &Value) -> bool {
    member["Generation"] != group.fields["Generation"]
}

/// Why the group's last launch failed, if it did.
pub fn has_failed(group: &Record) -> Option<&str> {
    let last = &group.fields["Activities"][0];
    last["StatusMessage"].as_str().filter(|_| last["StatusCode"] == "Failed")
}

/// Takes the group a step towards its desired capacity, and comes back when an instance is due.
pub fn reconcile(scene: &mut Scene, group: &mut Record) {
    advance(scene, group);
    let is_deleted = group.text("Status") == group::DELETING;
    let may = |process: &str| is_deleted || !group::PROCESSES.on(group).iter().any(|own| own == process);
    let (may_launch, may_terminate) = (may("Launch"), may("Terminate"));
    let desired = group.fields["DesiredCapacity"].as_i64().unwrap_or_default();
    let mut capacity: i64 = live(group).filter(|own| !is_stale(group, own)).map(launch::weight).sum();
    while may_launch && capacity < desired {
        let Some(weight) = start(scene, group) else { break };
        capacity += weight;
    }
    // Old instances go only once the new ones serve.
    let is_replaced = capacity >= desired && live(group).all(|own| own["LifecycleState"] == "InService");
    for member in live(group).filter(|_| may_terminate).cloned().collect_vec() {
        let (is_stale, weight) = (is_stale(group, &member), launch::weight(&member));
        let is_spare =
            if is_stale { is_replaced } else { member["ProtectedFromScaleIn"] != true && capacity - weight >= desired };
        if is_spare || is_deleted {
            capacity -= if is_stale { 0 } else { weight };
            stop(scene, group, member);
        }
    }
    refresh::finish_if_done(scene, group);
    if is_deleted && members(group).next().is_none() {
        scene.remove_after(LEAST_WAIT, group);
    }
}

/// Moves on each instance that is due, as far as EC2 has.
fn advance(scene: &mut Scene, group: &mut Record) {
    let now = scene.now.as_millis() as u64;
    for (id, mut member) in std::mem::take(group.entries_mut(MEMBERS)) {
        let due = member["Due"].as_u64().unwrap_or_default();
        if due <= now {
            let reply = scene.call("ec2:DescribeInstances", &json!({"InstanceId": [id]})).unwrap_or_default();
            let state = path::text(&reply, "reservationSet.instancesSet.instanceState.name");
            match (member["LifecycleState"].as_str(), state.as_deref()) {
                (_, None | Some("terminated")) => continue,
                (Some("InService"), _) => {}
                (Some("Pending"), Some("running")) => {
                    member["LifecycleState"] = "InService".into();
                    traffic::tell_all(scene, group, "elbv2:RegisterTargets", &id);
                }
                _ => scene.after(LEAST_WAIT.max(Duration::from_millis(now - due)), group, reconcile),
            }
        }
        group.entries_mut(MEMBERS).insert(id, member);
    }
}

fn enter(scene: &mut Scene, group: &mut Record, mut member: Value, state: &str, timing: &Timing) {
    let delay = scene.duration(timing);
    scene.after(delay, group, reconcile);
    member["LifecycleState"] = state.into();
    member["Due"] = ((scene.now + delay).as_millis() as u64).into();
    group.entries_mut(MEMBERS).insert(path::text(&member, "InstanceId").unwrap_or_default(), member);
}

/// Launches an instance in the emptiest zone, and returns its weight. A failure shows only as an activity.
fn start(scene: &mut Scene, group: &mut Record) -> Option<i64> {
    let crowd = |place: &&Value| live(group).filter(|own| own["AvailabilityZone"] == place["zone"]).count();
    let place = path::items(&group.fields, "Places").into_iter().min_by_key(crowd)?;
    let member = match scene.within_quota(&QUOTA, live(group).count()).and_then(|()| launch::run(scene, group, place)) {
        Ok(member) => member,
        Err(error) => {
            let why = format!("{} Launching EC2 instance failed.", error.message);
            note(scene, group, format!("Launching a new EC2 instance.  Status Reason: {why}"), Some(why));
            return None;
        }
    };
    let id = path::text(&member, "InstanceId")?;
    let propagated = tags::shown(group).into_iter().filter(|tag| tag["PropagateAtLaunch"] == true).collect();
    scene.tag_in_ec2(&id, tags_in(&propagated).into_iter().chain([(GROUP_TAG.into(), group.id.clone())]));
    let own = json!({
        "HealthStatus": "Healthy", "ProtectedFromScaleIn": group.fields["NewInstancesProtectedFromScaleIn"],
        "Generation": group.fields["Generation"],
    });
    note(scene, group, format!("Launching a new EC2 instance: {id}"), None);
    let weight = launch::weight(&member);
    enter(scene, group, path::merged(member, &own), "Pending", &LAUNCH);
    Some(weight)
}

/// An instance's own protection against termination does not stop its group.
fn stop(scene: &mut Scene, group: &mut Record, member: Value) {
    let id = path::text(&member, "InstanceId").unwrap_or_default();
    traffic::tell_all(scene, group, "elbv2:DeregisterTargets", &id);
    _ = scene
        .call("ec2:ModifyInstanceAttribute", &json!({"InstanceId": id, "DisableApiTermination": {"Value": false}}));
    _ = scene.call("ec2:TerminateInstances", &json!({"InstanceId": [id]}));
    note(scene, group, format!("Terminating EC2 instance: {id}"), None);
    enter(scene, group, member, "Terminating", &TERMINATION);
}

fn note(scene: &mut Scene, group: &mut Record, description: String, failure: Option<String>) {
    let activity = json!({
        "ActivityId": scene.uuid(&group.id), "AutoScalingGroupName": group.id, "Description": description,
        "Cause": "There was a difference between the desired and the actual capacity.", "Progress": 100,
        "StartTime": scene.timestamp(), "EndTime": scene.timestamp(),
        "StatusCode": if failure.is_some() { "Failed" } else { "Successful" }, "StatusMessage": failure,
    });
    let older = path::items(&group.fields, "Activities").into_iter().cloned();
    group.fields["Activities"] = std::iter::once(activity).chain(older).take(ACTIVITIES_KEPT).collect();
}

pub fn describe_activities(scene: &mut Scene, input: &Value) -> Outcome {
    let mut activities = Vec::new();
    for group in parts::groups_asked(scene, input)? {
        let is_wanted = |own: &&Value| is_asked(input, "ActivityIds", own["ActivityId"].as_str().unwrap_or_default());
        activities.extend(path::items(&group.fields, "Activities").into_iter().filter(is_wanted));
    }
    Ok(json!({"Activities": activities}))
}

pub fn protect(scene: &mut Scene, input: &Value) -> Outcome {
    edit(scene, input, |_, group| {
        for id in path::texts(input, "InstanceIds") {
            let Some(member) = group.entries_mut(MEMBERS).get_mut(&id) else {
                return invalid(format!("The instance {id} is not part of Auto Scaling group {}.", group.id));
            };
            member["ProtectedFromScaleIn"] = input["ProtectedFromScaleIn"].clone();
        }
        Ok(())
    })
}
