//! Starts and stops a service's tasks. A task runs nothing, but holds an interface in its subnet.

use super::*;
use crate::services::iam;

pub static START: Timing = Timing::seconds("ecs_task_start", 45);
pub static STOP: Timing = Timing::seconds("ecs_task_stop", 45);
pub static RELEASE: Timing = Timing::seconds("ecs_interface_release", 30);

/// The interface of a task that has stopped, under EC2's id for it.
static LEAVING: Kind = Kind { name: "ecs_interface", ..Kind::PLAIN };

/// By interface. Each has its `group` (a deployment or a task set), its `status`, and when that is `due` to change.
const TASKS: &str = "tasks";
const EVENTS_KEPT: usize = 100;

pub fn tasks(service: &Record) -> impl Iterator<Item = &Value> {
    service.entries(TASKS).map(|(_, task)| task)
}

fn count(service: &Record, group: &Value, status: &str) -> u64 {
    tasks(service).filter(|task| task["group"] == group["id"] && task["status"] == status).count() as u64
}

fn has_tasks(service: &Record, group: &Value) -> bool {
    tasks(service).any(|task| task["group"] == group["id"])
}

/// Takes the service a step towards what it asks for, and comes back when a task is due.
pub fn reconcile(scene: &mut Scene, service: &mut Record) {
    advance(scene, service);
    let desired = service.fields["desiredCount"].as_u64().unwrap_or_default();
    let mut deployments = path::items(&service.fields, "deployments").into_iter().cloned().collect_vec();
    // Old tasks stop only once the new ones run.
    let is_replaced = deployments.first().is_some_and(|primary| count(service, primary, "RUNNING") >= desired);
    for deployment in &mut deployments {
        let wanted = match deployment["status"] == "PRIMARY" {
            true => desired,
            false if is_replaced => 0,
            false => count(service, deployment, "RUNNING").min(desired),
        };
        deployment["desiredCount"] = wanted.into();
        scale(scene, service, deployment, wanted);
    }
    deployments.retain(|own| own["status"] == "PRIMARY" || has_tasks(service, own));
    if let ([primary], true) = (&mut deployments[..], is_replaced) {
        primary["rolloutState"] = "COMPLETED".into();
        deployment::end(scene, service, "SUCCESSFUL");
    }
    let mut sets = path::items(&service.fields, "taskSets").into_iter().cloned().collect_vec();
    for set in &mut sets {
        let wanted = (desired as f64 * set["scale"]["value"].as_f64().unwrap_or_default() / 100.0).ceil() as u64;
        scale(scene, service, set, wanted);
        set["computedDesiredCount"] = wanted.into();
        set["stabilityStatus"] = if set["runningCount"] == wanted { "STEADY_STATE" } else { "STABILIZING" }.into();
    }
    sets.retain(|set| set["status"] != "DRAINING" || has_tasks(service, set));
    let total = |status| tasks(service).filter(|task| task["status"] == status).count();
    let (running, pending) = (total("RUNNING"), total("PENDING"));
    service
        .set(json!({"deployments": deployments, "taskSets": sets, "runningCount": running, "pendingCount": pending}));
}

fn advance(scene: &mut Scene, service: &mut Record) {
    let now = scene.now.as_millis() as u64;
    service.entries_mut(TASKS).retain(|interface, task| {
        match task["status"].as_str().filter(|_| task["due"].as_u64() <= Some(now)) {
            Some("PENDING") => task["status"] = "RUNNING".into(),
            Some("STOPPING") => {
                let leaving = scene.new_record(&LEAVING, interface, json!({}));
                scene.after(scene.duration(&RELEASE), &leaving, release);
                scene.put(leaving);
                return false;
            }
            _ => {}
        }
        true
    });
}

fn release(scene: &mut Scene, interface: &mut Record) {
    scene.detach_interface(&interface.id);
    _ = scene.call("ec2:DeleteNetworkInterface", &json!({"NetworkInterfaceId": interface.id}));
    scene.remove_after(std::time::Duration::ZERO, interface);
}

/// When a change that starts now ends, in milliseconds. The service is looked at again then.
fn due(scene: &mut Scene, service: &Record, timing: &Timing) -> u64 {
    let delay = scene.duration(timing);
    scene.after(delay, service, reconcile);
    (scene.now + delay).as_millis() as u64
}

fn scale(scene: &mut Scene, service: &mut Record, group: &mut Value, wanted: u64) {
    let present = count(service, group, "RUNNING") + count(service, group, "PENDING");
    if present > wanted {
        let due = due(scene, service, &STOP);
        let live = service
            .entries_mut(TASKS)
            .values_mut()
            .filter(|own| own["group"] == group["id"] && own["status"] != "STOPPING");
        for task in live.sorted_by_key(|task| task["status"] == "RUNNING").take((present - wanted) as usize) {
            *task = json!({"group": group["id"], "status": "STOPPING", "due": due});
        }
    } else if present < wanted
        && let Err(why) = start(scene, service, group, present..wanted)
    {
        let message = format!("(service {}) was unable to place a task. Reason: {why}", service.text("serviceName"));
        let event = json!({"id": scene.uuid(&service.id), "createdAt": scene.timestamp(), "message": message});
        let older = path::items(&service.fields, "events").into_iter().cloned();
        service.fields["events"] = std::iter::once(event).chain(older).take(EVENTS_KEPT).collect();
    }
    group["runningCount"] = count(service, group, "RUNNING").into();
    group["pendingCount"] = count(service, group, "PENDING").into();
}

/// Spreads the tasks with these numbers over the subnets, or says why it cannot.
fn start(scene: &mut Scene, service: &mut Record, group: &Value, numbers: std::ops::Range<u64>) -> Result<(), String> {
    if !placement::is_fargate(group) {
        return Err("No Container Instances were found in your cluster.".into());
    }
    let definition = scene.referred(&task_definition::KIND, group["taskDefinition"].as_str().unwrap_or_default());
    let mut roles =
        ["executionRoleArn", "taskRoleArn"].into_iter().filter_map(|at| path::text(&definition?.fields, at));
    if let Some(role) = roles.find(|role| !iam::role::is_assumable(scene, role, "ecs-tasks.amazonaws.com")) {
        return Err(format!("ECS was unable to assume the role '{role}' that was provided for this task."));
    }
    let (subnets, groups) = (path::texts(group, placement::SUBNETS), path::texts(group, placement::GROUPS));
    let mut ready = None;
    for subnet in subnets.iter().cycle().take(numbers.end as usize).skip(numbers.start as usize) {
        let attachment = scene.uuid(&service.id);
        let description = scene.place.arn("ecs:{region}:{account}:attachment/{id}", &attachment);
        let interface =
            scene.hold_interface("ecs", subnet, groups.clone(), &description).map_err(|error| error.message)?;
        let due = *ready.get_or_insert_with(|| due(scene, service, &START));
        service.entries_mut(TASKS).insert(interface, json!({"group": group["id"], "status": "PENDING", "due": due}));
    }
    Ok(())
}
