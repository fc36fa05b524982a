//! The answers that follow from a kind's declaration alone.

use std::collections::{BTreeMap, HashMap};
use std::sync::LazyLock;

use chaos_aws_wire::{Kind as ShapeKind, Operation};
use serde_json::{Value, json};

use super::shapes::{shape_at, tags_in};
use super::{Afterwards, Handler, Record, Scene, not_modelled, refuse};
use crate::catalogue::{Absent, Chooser, Kind, Naming, Part, Repeat, Role, Tags};
use crate::path::{self, merged};
use crate::{Outcome, services};

const TAG_LIMIT: usize = 50;

/// The hand-written answer to an action.
pub(super) fn handler(service: &str, action: &str) -> Option<Handler> {
    static HANDLERS: LazyLock<HashMap<&str, HashMap<&str, Handler>>> = LazyLock::new(|| {
        let mut all = HashMap::<_, HashMap<_, _>>::new();
        for service in services::ALL {
            for (action, handler) in
                service.kinds.iter().flat_map(|kind| kind.embedded.handlers).chain(service.handlers)
            {
                let (service, action) = action.split_once(':').unwrap_or((service.id, action));
                all.entry(service).or_default().insert(action, *handler);
            }
        }
        all
    });
    HANDLERS.get(service)?.get(action).copied()
}

/// Answers the call as the declarations say.
pub fn usual(scene: &mut Scene, input: &Value) -> Outcome {
    let Some(operation) = scene.operation else { return not_modelled("a call outside a call") };
    let roles = services::roles(operation.service().id(), operation.name());
    if roles.iter().any(|(_, role)| matches!(role, Role::List)) {
        let lists = roles.iter().filter(|(_, role)| matches!(role, Role::List));
        return Ok(lists.fold(json!({}), |reply, (kind, _)| merged(reply, &list(scene, kind, input))));
    }
    // A create may also be declared as a change of what is to hold the new resource.
    let created = roles.iter().find(|(_, role)| role.creates()).map(|(kind, _)| *kind);
    let is_holder =
        |(kind, role): &(&Kind, Role)| matches!(role, Role::Change) && created.is_some_and(|own| own != *kind);
    let roles = Vec::from_iter(roles.iter().copied().filter(|role| !is_holder(role)));
    // Several kinds may share an action, as they do those for tags.
    let is_named = |(kind, _): &&(&Kind, Role)| kind.id.first_in(input, &scene.place).is_some();
    let exists = |(kind, _): &&(&'static Kind, Role)| roles.len() > 1 && scene.named(kind, input).is_ok();
    let Some(&(kind, role)) = roles.iter().find(exists).or(roles.iter().find(is_named)).or(roles.first()) else {
        return not_modelled(format!("the action {operation:?}"));
    };
    match (role, &kind.tags) {
        (Role::Create, _) => create(scene, operation, kind, input),
        (Role::Read | Role::Lookup, _) => read(scene, operation, kind, input),
        (Role::Change, _) => change(scene, kind, input),
        (Role::Delete, _) => delete(scene, kind, input),
        (Role::Put(part), _) => put_part(scene, operation, kind, part, input),
        (Role::Get(part), _) => get_part(scene, kind, part, input),
        (Role::ListParts(part), _) => list_parts(scene, operation, kind, part, input),
        (Role::Remove(part), _) => remove_part(scene, kind, part, input),
        (_, Some(tags)) => tag(scene, kind, tags, role, input),
        (_, None) => not_modelled(format!("the action {operation:?}")),
    }
}

/// A reply that has the description both as its own members and under `at`.
fn describing(shown: Value, at: &str) -> Value {
    let mut reply = shown.clone();
    *path::place(&mut reply, at) = shown;
    reply
}

fn create(scene: &mut Scene, operation: &Operation, kind: &'static Kind, input: &Value) -> Outcome {
    let token = kind.create.token.or(operation.token_member()).and_then(|member| path::text(input, member));
    let token = token.map(|token| [scene.place.region.clone(), format!("{operation:?}"), token]);
    if let Some((_, reply)) =
        token.as_ref().and_then(|token| scene.store.tokens.get(token)).filter(|(first, _)| first == input)
        && scene.named(kind, path::at(reply, kind.create.made_at)).is_ok()
    {
        return Ok(reply.clone());
    }
    let id = kind.id.first_in(input, &scene.place).filter(|_| kind.id.chosen_by == Chooser::Caller).unwrap_or_default();
    let existing = scene.find(kind, &id).filter(|record| record.id == id).cloned();
    let mut fields = input.clone();
    let tags = kind.tags.as_ref().map(|tags| take(&mut fields, tags.on_create)).unwrap_or_default();
    let (mut record, hook) = match (existing, (kind.create.repeat)(input, &scene.place)) {
        (Some(existing), Repeat::Conflict(refusal)) => return Err(refusal.about(&scene.target(&existing), "")),
        (Some(existing), Repeat::Adopts) => (existing, kind.embedded.adopt),
        (Some(mut existing), Repeat::Overwrites) => {
            existing.fields = fields;
            (existing, kind.embedded.make)
        }
        _ => {
            kind.embedded.quota.map_or(Ok(()), |quota| scene.within_quota(quota, scene.all(kind).count()))?;
            let mut record = scene.new_record(kind, &id, fields);
            record.tags = checked(kind, tags_in(&tags))?;
            (record, kind.embedded.make)
        }
    };
    hook(scene, &mut record, input)?;
    if record.id.is_empty() {
        return refuse(invalid(kind), "The request does not name what it is to create.");
    }
    let reply = describing(scene.show(&record), kind.create.made_at);
    scene.put(record);
    scene.store.tokens.extend(token.map(|token| (token, (input.clone(), reply.clone()))));
    Ok(reply)
}

fn take(value: &mut Value, at: &str) -> Value {
    let (outer, name) = at.rsplit_once('.').unwrap_or(("", at));
    let holder = outer.split_terminator('.').try_fold(value, |value, name| value.get_mut(name));
    holder.and_then(|holder| holder.as_object_mut()?.shift_remove(name)).unwrap_or_default()
}

fn is_list(operation: &Operation, at: &str) -> bool {
    operation.output().ok().and_then(|output| shape_at(output, at)).is_some_and(|shape| shape.kind == ShapeKind::List)
}

fn read(scene: &mut Scene, operation: &Operation, kind: &'static Kind, input: &Value) -> Outcome {
    let shown = scene.show(scene.named(kind, input)?);
    let at = kind.read.at;
    Ok(if is_list(operation, at) { describing(json!([shown]), at) } else { describing(shown, at) })
}

fn list(scene: &Scene, kind: &Kind, input: &Value) -> Value {
    let mut reply = json!({});
    *path::place(&mut reply, kind.list.at) =
        scene.all(kind).filter_map(|record| (kind.embedded.listed)(scene, record, input)).collect();
    reply
}

fn change(scene: &mut Scene, kind: &'static Kind, input: &Value) -> Outcome {
    let (mut record, mut changes) = (scene.named(kind, input)?.clone(), input.clone());
    if let Naming::At(members) = kind.id.named {
        members.iter().for_each(|member| drop(take(&mut changes, member)));
    }
    record.set(changes);
    (kind.embedded.change)(scene, &mut record, input)?;
    let shown = scene.show(&record);
    let reply = merged(describing(shown.clone(), kind.read.at), &describing(shown, kind.create.made_at));
    scene.put(record);
    Ok(reply)
}

fn delete(scene: &mut Scene, kind: &'static Kind, input: &Value) -> Outcome {
    let mut record = scene.named(kind, input)?.clone();
    let afterwards = (kind.embedded.delete)(scene, &mut record, input)?;
    let reply = describing(scene.show(&record), kind.create.made_at);
    match afterwards {
        Afterwards::Gone => drop(scene.remove(kind, &record.id)),
        Afterwards::Lingers => scene.put(record),
    }
    Ok(reply)
}

fn invalid(kind: &Kind) -> &'static str {
    services::named(kind.service).map_or("ValidationException", |service| service.invalid)
}

fn checked(kind: &Kind, tags: BTreeMap<String, String>) -> Outcome<BTreeMap<String, String>> {
    if tags.keys().any(|key| key.starts_with("aws:")) {
        return refuse(invalid(kind), "Tag keys starting with 'aws:' are reserved for internal use.");
    }
    if tags.len() > TAG_LIMIT {
        return refuse(invalid(kind), format!("A resource can have at most {TAG_LIMIT} tags."));
    }
    Ok(tags)
}

fn tag(scene: &mut Scene, kind: &'static Kind, declared: &Tags, role: Role, input: &Value) -> Outcome {
    let record = scene.named_mut(kind, input)?;
    let (mut tags, mut reply) = (record.tags.clone(), json!({}));
    match (role, declared.none) {
        (Role::ListTags, Some(code)) if tags.is_empty() => return refuse(code, "The TagSet does not exist"),
        (Role::ListTags, _) => *path::place(&mut reply, declared.at) = json!(tags),
        (Role::AddTags, _) => tags.extend(tags_in(path::at(input, declared.add.1))),
        (Role::RemoveTags, _) => path::texts(input, declared.remove.1).iter().for_each(|key| drop(tags.remove(key))),
        (Role::ReplaceTags, _) => {
            tags = declared.replace.map(|(_, at)| tags_in(path::at(input, at))).unwrap_or_default()
        }
        _ => tags.clear(),
    }
    record.tags = checked(kind, tags)?;
    Ok(reply)
}

fn put_part(
    scene: &mut Scene,
    operation: &Operation,
    kind: &'static Kind,
    part: &'static Part,
    input: &Value,
) -> Outcome {
    let holder = scene.named(kind, input)?.clone();
    // A get answers either with the put's payload or with that payload's members, so both are kept.
    let payload = operation.input().ok().and_then(|shape| shape.payload()).map(|member| &input[member.name()]);
    let mut kept = merged(input.clone(), payload.unwrap_or(&Value::Null));
    (part.check)(scene, &holder, &mut kept)?;
    // Where AWS chooses the key, the check has added it.
    let key = Some(part.key_in(input)).filter(|key| !key.is_empty()).unwrap_or_else(|| part.key_in(&kept));
    scene.named_mut(kind, input)?.entries_mut(part.name).insert(key, kept.clone());
    Ok(kept)
}

fn absent(scene: &Scene, holder: &Record, part: &Part, key: &str) -> Outcome {
    match &part.absent {
        Absent::Refused(refusal) => Err(refusal.about(&scene.target(holder), key)),
        Absent::Shows(usual) => Ok(usual()),
    }
}

fn get_part(scene: &Scene, kind: &'static Kind, part: &Part, input: &Value) -> Outcome {
    let (holder, key) = (scene.named(kind, input)?, part.key_in(input));
    holder.part(part.name, &key).map_or_else(|| absent(scene, holder, part, &key), |kept| Ok(kept.clone()))
}

fn list_parts(scene: &Scene, operation: &Operation, kind: &'static Kind, part: &Part, input: &Value) -> Outcome {
    let (at, mut reply) = (part.list.unwrap_or_default().1, json!({}));
    let item = operation.output().ok().and_then(|output| shape_at(output, at)?.element());
    let lists_keys = item.is_some_and(|item| item.kind == ShapeKind::String);
    let entries = scene.named(kind, input)?.entries(part.name);
    *path::place(&mut reply, at) =
        entries.map(|(key, kept)| if lists_keys { json!(key) } else { kept.clone() }).collect();
    Ok(reply)
}

/// Removing a setting that is not there succeeds. An entry must exist.
fn remove_part(scene: &mut Scene, kind: &'static Kind, part: &'static Part, input: &Value) -> Outcome {
    if part.key.is_some() {
        get_part(scene, kind, part, input)?;
    }
    Ok(scene.named_mut(kind, input)?.entries_mut(part.name).remove(&part.key_in(input)).unwrap_or_else(|| json!({})))
}
