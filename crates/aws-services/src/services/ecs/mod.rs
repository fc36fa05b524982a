//! The Elastic Container Service.

use itertools::Itertools;

use super::prelude::*;

mod deployment;
mod placement;
mod scheduler;
mod task_set;

kinds! {
    capacity_provider,
    cluster,
    service,
    task_definition,
}

const RUNS_CODE: &str = "run code in a container";
const FOR_THE_ACCOUNT: &str = "change a setting of the whole account";

pub static SERVICE: Service = Service {
    id: "ecs",
    kinds: KINDS,
    other_types: &["ecs_cluster_capacity_providers", "ecs_tag", "ecs_task_set"],
    data_sources: &["ecs_cluster", "ecs_clusters", "ecs_container_definition", "ecs_service", "ecs_task_definition"],
    dangers: &[
        Danger::always("RunTask", RUNS_CODE),
        Danger::always("StartTask", RUNS_CODE),
        Danger::always("ExecuteCommand", RUNS_CODE),
        Danger::always("PutAccountSetting*", FOR_THE_ACCOUNT),
        Danger::always("DeleteAccountSetting", FOR_THE_ACCOUNT),
    ],
    invalid: INVALID,
    timings: &[&scheduler::START, &scheduler::STOP, &scheduler::RELEASE, &capacity_provider::DELETION],
    quotas: &[&cluster::QUOTA, &service::QUOTA, &service::TASKS],
    handlers: &[("ListTagsForResource", list_tags), ("TagResource", change_tags), ("UntagResource", change_tags)],
    preset: capacity_provider::preset,
    ..Service::PLAIN
};

const INVALID: &str = "InvalidParameterException";
const CLIENT: &str = "ClientException";

const TAGS: Tags = Tags {
    on_create: "tags",
    list: None,
    at: "tags",
    add: ("TagResource", "tags"),
    remove: ("UntagResource", "tagKeys"),
    input: Some(|it| json!({"resourceArn": it.arn()})),
    ..Tags::USUAL
};

fn invalid<T>(message: impl Into<String>) -> Outcome<T> {
    refuse(INVALID, message)
}

/// What ECS has deleted stays on show as `INACTIVE`.
fn standing(description: &Value) -> Standing {
    match (description["status"].as_str(), description["updateStatus"].as_str()) {
        (Some("INACTIVE" | "DELETE_IN_PROGRESS"), _) => Standing::Gone,
        (Some("DRAINING" | "DEPROVISIONING"), _) | (_, Some("DELETE_IN_PROGRESS")) => Standing::Deleting,
        _ => Standing::Alive,
    }
}

fn is_active(record: &Record) -> bool {
    record.text("status") == "ACTIVE"
}

fn is_name(name: &str) -> bool {
    (1..=255).contains(&name.len()) && name.chars().all(|own| own.is_ascii_alphanumeric() || "-_".contains(own))
}

/// A create, to which an inactive namesake gives way.
fn create_anew(scene: &mut Scene, kind: &'static Kind, input: &Value) -> Outcome {
    let inactive = scene.named(kind, input).ok().filter(|old| old.text("status") == "INACTIVE");
    let old = inactive.map(|old| old.id.clone()).and_then(|id| scene.remove(kind, &id));
    usual(scene, input).inspect_err(|_| old.into_iter().for_each(|old| scene.put(old)))
}

/// Tags are shown only to a call that asks for them.
fn as_included(mut shown: Value, input: &Value) -> Value {
    if !includes(input, "TAGS") {
        shown["tags"] = json!([]);
    }
    shown
}

fn includes(input: &Value, detail: &str) -> bool {
    path::texts(input, "include").iter().any(|own| own == detail)
}

/// What is missing does not fail the call: it is listed under `failures`.
fn describe(scene: &Scene, kind: &'static Kind, references: Vec<String>, input: &Value) -> Value {
    let (found, failures): (Vec<_>, Vec<_>) = references
        .into_iter()
        .map(|reference| match scene.referred(kind, &reference) {
            Some(record) => Ok(as_included(scene.show(record), input)),
            None if reference.starts_with("arn:") => Err(json!({"arn": reference, "reason": "MISSING"})),
            None => Err(json!({"arn": scene.place.arn(kind.id.arn, &reference), "reason": "MISSING"})),
        })
        .partition_result();
    json!({kind.read.at: found, "failures": failures})
}

fn tagged<'a>(scene: &'a Scene, input: &Value) -> Outcome<&'a Record> {
    let arn = input["resourceArn"].as_str().filter(|arn| arn.starts_with("arn:"));
    match KINDS.iter().find_map(|kind| scene.referred(kind, arn?)) {
        Some(record) if is_active(record) => Ok(record),
        Some(_) => invalid("The specified resource is inactive. Specify an active resource and try again."),
        None => invalid("The specified resource could not be found."),
    }
}

fn list_tags(scene: &mut Scene, input: &Value) -> Outcome {
    let record = tagged(scene, input)?;
    Ok(match task_set::id_in_arn(input) {
        Some(id) => json!({"tags": task_set::find(record, id)?["tags"]}),
        None => json!({"tags": record.tags}),
    })
}

fn change_tags(scene: &mut Scene, input: &Value) -> Outcome {
    tagged(scene, input)?;
    match task_set::id_in_arn(input) {
        Some(id) => task_set::change_tags(scene, id, input),
        None => usual(scene, input),
    }
}
