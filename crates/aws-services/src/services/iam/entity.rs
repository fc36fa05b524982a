//! What roles, users, groups, instance profiles and policies share: a path, an immutable id, and a name that is unique
//! in the account whatever its path and its case.

use super::*;

/// The name in a reference, which is a name or an ARN with a path.
pub(super) fn name_in(kind: &Kind, reference: &str, place: &Place) -> Option<String> {
    Some(kind.id.of_plain(reference, place)?.rsplit('/').next()?.into())
}

pub(super) fn resolve(scene: &Scene, kind: &Kind, name: &str) -> Option<String> {
    scene.all(kind).find(|record| record.id.eq_ignore_ascii_case(name)).map(|record| record.id.clone())
}

pub(super) fn unique_id(record: &Record) -> &str {
    record.kind.id.stamp_at.map_or("", |at| record.text(at))
}

/// Gives a new record its path, ARN, creation date, and an id that starts with `prefix`.
pub(super) fn make(scene: &mut Scene, record: &mut Record, name: &str, prefix: &str) -> Outcome<()> {
    check_free(scene, record, name)?;
    record.default_to(json!({"Path": "/"}));
    let id = format!("{prefix}{}", scene.word(&format!("{} {name}", record.kind.name), 17));
    record.set(json!({record.kind.id.stamp_at.unwrap_or_default(): id, "CreateDate": scene.timestamp()}));
    set_arn(scene, record, name);
    Ok(())
}

fn set_arn(scene: &Scene, record: &mut Record, name: &str) {
    let path = record.text("Path").strip_prefix('/').unwrap_or_default();
    record.fields["Arn"] = scene.place.arn(record.kind.id.arn, &format!("{path}{name}")).into();
}

fn check_free(scene: &Scene, record: &Record, name: &str) -> Outcome<()> {
    let has_name = |other: &Record| other.id.rsplit('/').next().is_some_and(|own| own.eq_ignore_ascii_case(name));
    let is_taken = scene.all(record.kind).any(|other| has_name(other) && unique_id(other) != unique_id(record));
    match (record.kind.create.repeat)(&record.fields, &scene.place) {
        Repeat::Conflict(taken) if is_taken => Err(taken.about(&Target { id: name, ..scene.target(record) }, "")),
        _ => Ok(()),
    }
}

/// The other name that an update gives to what `member` names.
pub(super) fn new_name<'a>(input: &'a Value, member: &str) -> Option<&'a str> {
    input[format!("New{member}")].as_str().filter(|name| input[member] != *name)
}

/// Gives a user or a group another path or name. It keeps its id, and so all that refers to it.
pub(super) fn relocate(scene: &mut Scene, kind: &'static Kind, member: &str, input: &Value) -> Outcome {
    let mut record = scene.named(kind, input)?.clone();
    let name = new_name(input, member).unwrap_or(&record.id).to_string();
    check_free(scene, &record, &name)?;
    scene.remove(kind, &record.id);
    record.set(json!({member: name, "Path": input["NewPath"].as_str().unwrap_or(record.text("Path"))}));
    set_arn(scene, &mut record, &name);
    record.id = name;
    scene.put(record);
    Ok(json!({}))
}

pub(super) fn is_under(shown: &Value, input: &Value) -> bool {
    text(shown, "Path").starts_with(text(input, "PathPrefix"))
}

/// Lists leave out what their API model promises: tags, boundaries and last use.
pub(super) fn summary(scene: &Scene, record: &Record) -> Value {
    path::merged(scene.show(record), &json!({"Tags": null, "PermissionsBoundary": null, "RoleLastUsed": null}))
}

pub(super) fn listed(scene: &Scene, record: &Record, input: &Value) -> Option<Value> {
    is_under(&record.fields, input).then(|| summary(scene, record))
}

/// Refuses a delete with the first step that is still to do.
pub(super) fn delete_unless(steps: &[(bool, &str)]) -> Outcome<Afterwards> {
    match steps.iter().find(|(is_left, _)| *is_left) {
        Some((_, step)) => refuse(IN_USE, format!("Cannot delete entity, must {step} first.")),
        None => Ok(Afterwards::Gone),
    }
}

pub(super) fn has(record: &Record, part: &str) -> bool {
    record.entries(part).next().is_some()
}
