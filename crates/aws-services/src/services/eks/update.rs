//! Updates. A change shows at once, and its update ends after a while.

use super::*;

/// By id, each with the `token` that asked for it.
const UPDATES: &str = "updates";

/// Answers a call that changes the record. `change` returns the update's type and how long it takes.
pub fn run(
    scene: &mut Scene,
    kind: &'static Kind,
    input: &Value,
    change: fn(&mut Scene, &mut Record, &Value) -> Outcome<(&'static str, &'static Timing)>,
) -> Outcome {
    let (mut record, token) = (scene.named(kind, input)?.clone(), &input["clientRequestToken"]);
    if let Some((_, first)) = record.entries(UPDATES).find(|(_, own)| !token.is_null() && own["token"] == *token) {
        return Ok(json!({"update": first}));
    }
    if ["CREATING", "UPDATING", "DELETING"].contains(&record.text("status")) {
        return refuse(IN_USE, format!("Cannot update {} because it is {}", record.id, record.text("status")));
    }
    let (update_type, timing) = change(scene, &mut record, input)?;
    let (id, now) = (scene.uuid(&record.id), scene.timestamp());
    let update =
        json!({"id": id, "status": "InProgress", "type": update_type, "createdAt": now, "errors": [], "token": token});
    record.entries_mut(UPDATES).insert(id, update.clone());
    record.set(json!({"status": "UPDATING", "modifiedAt": now}));
    scene.after(scene.duration(timing), &record, |scene, record| {
        record.entries_mut(UPDATES).values_mut().for_each(|own| own["status"] = "Successful".into());
        activate(scene, record);
    });
    scene.put(record);
    Ok(json!({"update": update}))
}

/// Takes those of the members that the input has. Within each, what the input leaves out stays.
pub fn take(record: &mut Record, input: &Value, members: &[&str]) {
    for member in members.iter().filter(|member| !input[member].is_null()) {
        record.fields[member] = path::merged(record.fields[member].take(), &input[member]);
    }
}

fn subject<'a>(scene: &'a Scene, input: &Value) -> Outcome<&'a Record> {
    let is_named = |kind: &&Kind| kind.id.first_in(input, &scene.place).is_some();
    scene.named([&node_group::KIND, &addon::KIND].into_iter().find(is_named).unwrap_or(&cluster::KIND), input)
}

pub fn describe(scene: &mut Scene, input: &Value) -> Outcome {
    let id = input["updateId"].as_str().unwrap_or_default();
    match subject(scene, input)?.part(UPDATES, id) {
        Some(update) => Ok(json!({"update": update})),
        None => refuse(NOT_FOUND, format!("No update found for ID: {id}")),
    }
}

pub fn list(scene: &mut Scene, input: &Value) -> Outcome {
    Ok(json!({"updateIds": subject(scene, input)?.entries(UPDATES).map(|(id, _)| id).collect_vec()}))
}
