//! A service's deployments, and the history that is kept of them.

use super::*;

/// A change to one of these replaces the tasks.
pub const SETTINGS: [&str; 11] = [
    "taskDefinition",
    "launchType",
    "capacityProviderStrategy",
    "platformVersion",
    "platformFamily",
    "networkConfiguration",
    "loadBalancers",
    "serviceRegistries",
    "serviceConnectConfiguration",
    "volumeConfigurations",
    "vpcLatticeConfigurations",
];
const HISTORY: &str = "history";

/// The number in the id of a deployment or a task set.
pub fn number(scene: &mut Scene, service: &Record) -> String {
    format!("{:019}", scene.random(&service.id) % 10_u128.pow(19))
}

/// Makes a new primary deployment from the service's settings.
pub fn begin(scene: &mut Scene, service: &mut Record) {
    end(scene, service, "STOPPED");
    let (number, now) = (number(scene, service), scene.timestamp());
    let primary = json!({
        "id": format!("ecs-svc/{number}"), "status": "PRIMARY", "rolloutState": "IN_PROGRESS", "failedTasks": 0,
        "createdAt": now, "updatedAt": now,
    });
    let settings = SETTINGS.iter().map(|member| (*member, service.fields[member].clone())).collect();
    let older = path::items(&service.fields, "deployments").into_iter();
    let older = older.map(|own| path::merged(own.clone(), &json!({"status": "ACTIVE"})));
    service.fields["deployments"] = std::iter::once(path::merged(settings, &primary)).chain(older).collect();

    let arn = |noun| scene.place.arn(&format!("ecs:{{region}}:{{account}}:{noun}/{{id}}/{number}"), &service.id);
    let (own, revision) = (arn("service-deployment"), arn("service-revision"));
    let entry = json!({
        "serviceDeploymentArn": own, "serviceArn": service.fields["serviceArn"], "status": "IN_PROGRESS",
        "clusterArn": service.fields["clusterArn"], "createdAt": now, "startedAt": now,
        "targetServiceRevisionArn": revision, "targetServiceRevision": {"arn": revision},
    });
    service.entries_mut(HISTORY).insert(own, entry);
}

/// Ends the one that is in progress, if any.
pub fn end(scene: &Scene, service: &mut Record, status: &str) {
    for entry in service.entries_mut(HISTORY).values_mut().filter(|entry| entry["status"] == "IN_PROGRESS") {
        entry["status"] = status.into();
        entry["finishedAt"] = scene.timestamp().into();
    }
}

pub fn list(scene: &mut Scene, input: &Value) -> Outcome {
    let time = |value: &Value| humantime::parse_rfc3339_weak(value.as_str()?).ok();
    let (after, before) = (time(&input["createdAt"]["after"]), time(&input["createdAt"]["before"]));
    let statuses = path::values(input, "status");
    let mut found = scene.named(&service::KIND, input)?.entries(HISTORY).map(|(_, entry)| entry).collect_vec();
    found.retain(|entry| {
        let created = time(&entry["createdAt"]);
        let is_in_time = created >= after && (before.is_none() || created <= before);
        is_in_time && (statuses.is_empty() || statuses.contains(&&entry["status"]))
    });
    found.sort_by_key(|entry| std::cmp::Reverse(time(&entry["createdAt"])));
    Ok(json!({"serviceDeployments": found}))
}

pub fn describe(scene: &mut Scene, input: &Value) -> Outcome {
    let find = |arn: String| {
        let entry = scene.all(&service::KIND).find_map(|service| service.part(HISTORY, &arn));
        entry.ok_or_else(|| json!({"arn": arn, "reason": "MISSING"}))
    };
    let (found, failures): (Vec<_>, Vec<_>) =
        path::texts(input, "serviceDeploymentArns").into_iter().map(find).partition_result();
    Ok(json!({"serviceDeployments": found, "failures": failures}))
}
