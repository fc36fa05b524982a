//! Task sets, which live in a service whose deployments are controlled from outside.

use super::*;

pub const ARN: &str = "ecs:{region}:{account}:task-set/{id}";

/// The task set that a call about tags names, if it names one.
pub fn id_in_arn(input: &Value) -> Option<&str> {
    input["resourceArn"].as_str()?.split_once(":task-set/")?.1.splitn(3, '/').nth(2)
}

pub fn find<'a>(service: &'a Record, reference: &str) -> Outcome<&'a Value> {
    let found = path::items(&service.fields, "taskSets").into_iter().find(|set| is_called(set, reference));
    found.ok_or_else(|| refusal("TaskSetNotFoundException", "Unable to find task set."))
}

fn is_called(set: &Value, reference: &str) -> bool {
    set["id"] == reference || set["taskSetArn"] == reference
}

fn holder(scene: &Scene, input: &Value) -> Outcome<Record> {
    let service = scene.named(&service::KIND, input)?;
    service::check_active(service)?;
    Ok(service.clone())
}

fn check_scale(input: &Value) -> Outcome<()> {
    match input["scale"]["value"].as_f64() {
        Some(percent) if !(0.0..=100.0).contains(&percent) => invalid("The scale must be between 0 and 100 percent."),
        _ => Ok(()),
    }
}

/// Stores the service, and answers with the task set as the scheduler leaves it.
fn store(scene: &mut Scene, mut service: Record, set: Value) -> Outcome {
    let others = path::items(&service.fields, "taskSets").into_iter().filter(|other| other["id"] != set["id"]);
    service.fields["taskSets"] = others.chain([&set]).cloned().collect();
    scheduler::reconcile(scene, &mut service);
    let reply = json!({"taskSet": find(&service, set["id"].as_str().unwrap_or_default()).unwrap_or(&set)});
    scene.put(service);
    Ok(reply)
}

pub fn create(scene: &mut Scene, input: &Value) -> Outcome {
    let (cluster, service) = (cluster::active(scene, input)?.clone(), holder(scene, input)?);
    if service::controller(&service) != "EXTERNAL" {
        return invalid("Task sets can only be created in a service with the EXTERNAL deployment controller.");
    }
    let is_repeat = |set: &&Value| !input["clientToken"].is_null() && set["clientToken"] == input["clientToken"];
    if let Some(set) = path::items(&service.fields, "taskSets").into_iter().find(is_repeat) {
        return Ok(json!({"taskSet": set}));
    }
    check_scale(input)?;
    let mut set = path::merged(json!({"scale": {"unit": "PERCENT", "value": 0.0}}), input);
    placement::settle(scene, &cluster, &mut set, input)?;
    let id = format!("ecs-svc/{}", deployment::number(scene, &service));
    let own = json!({
        "id": id, "taskSetArn": scene.place.arn(ARN, &format!("{}/{id}", service.id)), "status": "ACTIVE",
        "serviceArn": service.fields["serviceArn"], "clusterArn": service.fields["clusterArn"],
        "createdAt": scene.timestamp(), "tags": tags_in(&input["tags"]),
    });
    store(scene, service, path::merged(set, &own))
}

pub fn describe(scene: &mut Scene, input: &Value) -> Outcome {
    let (service, asked) = (scene.named(&service::KIND, input)?, path::texts(input, "taskSets"));
    let sets = path::items(&service.fields, "taskSets").into_iter();
    let found = sets.filter(|set| asked.is_empty() || asked.iter().any(|own| is_called(set, own)));
    let missing = asked.iter().filter(|own| find(service, own).is_err());
    Ok(json!({
        "taskSets": found.map(|set| as_included(set.clone(), input)).collect_vec(),
        "failures": missing.map(|own| json!({"arn": own, "reason": "MISSING"})).collect_vec(),
    }))
}

fn named(scene: &Scene, input: &Value, member: &str) -> Outcome<(Record, Value)> {
    let service = holder(scene, input)?;
    let set = find(&service, input[member].as_str().unwrap_or_default())?.clone();
    Ok((service, set))
}

pub fn update(scene: &mut Scene, input: &Value) -> Outcome {
    let (service, set) = named(scene, input, "taskSet")?;
    check_scale(input)?;
    store(scene, service, path::merged(set, &json!({"scale": input["scale"]})))
}

pub fn make_primary(scene: &mut Scene, input: &Value) -> Outcome {
    let (mut service, set) = named(scene, input, "primaryTaskSet")?;
    let sets = service.fields["taskSets"].as_array_mut().into_iter().flatten();
    sets.filter(|other| other["status"] == "PRIMARY").for_each(|other| other["status"] = "ACTIVE".into());
    service.fields["taskDefinition"] = set["taskDefinition"].clone();
    store(scene, service, path::merged(set, &json!({"status": "PRIMARY"})))
}

pub fn delete(scene: &mut Scene, input: &Value) -> Outcome {
    let (service, set) = named(scene, input, "taskSet")?;
    if input["force"] != true && set["computedDesiredCount"] != 0 {
        return invalid("The task set cannot be deleted while it is scaled above 0.");
    }
    store(scene, service, path::merged(set, &json!({"status": "DRAINING", "scale": {"unit": "PERCENT", "value": 0.0}})))
}

pub fn change_tags(scene: &mut Scene, id: &str, input: &Value) -> Outcome {
    let service = holder(scene, input)?;
    let set = find(&service, id)?.clone();
    let (mut tags, removed) = (tags_in(&set["tags"]), path::texts(input, "tagKeys"));
    tags.extend(tags_in(&input["tags"]));
    tags.retain(|key, _| !removed.contains(key));
    store(scene, service, path::merged(set, &json!({"tags": tags})))
}
