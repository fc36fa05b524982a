//! ETags, and the references between CloudFront's resources that a change or a delete must respect.

use super::*;

/// The input of a delete, which must quote the ETag that the read gave.
pub fn quoting(it: &Target) -> Value {
    path::merged(it.input(), &json!({"IfMatch": it.description["ETag"]}))
}

pub fn renew(scene: &mut Scene, record: &mut Record) {
    let etag = new_id(scene, 'E', &format!("version of {}", record.id));
    record.set(json!({"ETag": etag, "LastModifiedTime": scene.timestamp()}));
}

pub fn check(record: &Record, input: &Value) -> Outcome<()> {
    match path::text(input, "IfMatch") {
        None => refuse("InvalidIfMatchVersion", "The If-Match version is missing or not valid for the resource."),
        Some(quoted) if quoted == record.text("ETag") => Ok(()),
        Some(_) => refuse(
            "PreconditionFailed",
            "The request failed because it didn't meet the preconditions in one or more request-header fields.",
        ),
    }
}

pub fn is_used(scene: &Scene, record: &Record) -> bool {
    let is_it = |reference: &String| scene.referred(record.kind, reference).is_some_and(|own| own.id == record.id);
    KINDS.iter().any(|kind| {
        kind.uses.iter().filter(|used| used.kind == record.kind.name).any(|used| {
            scene.all(kind).any(|user| used.named.references(&scene.show(user), &scene.place).iter().any(is_it))
        })
    })
}

/// For a delete. `in_use` is the answer while another of CloudFront's resources refers to it.
pub fn release(scene: &Scene, record: &Record, input: &Value, in_use: Refusal) -> Outcome<Afterwards> {
    if managed::is_managed(record) {
        return refuse("IllegalDelete", "You cannot delete a managed policy.");
    }
    check(record, input)?;
    if is_used(scene, record) { Err(in_use.about(&scene.target(record), "")) } else { Ok(Afterwards::Gone) }
}
