//! The entries that an API holds, in both versions. A part's check runs for its create, and again after each update.

use super::*;
use crate::services;

pub fn is_new(scene: &Scene) -> bool {
    !scene.action().starts_with("Update")
}

/// Gives a new entry an id, under `member`. `name` keeps that id apart from the order of parallel calls.
pub fn identify(scene: &mut Scene, holder: &Record, entry: &mut Value, member: &str, name: &str) {
    if is_new(scene) {
        entry[member] = new_id(scene, &format!("{} {} {}", holder.id, scene.action(), entry[name]), 7).into();
    }
}

pub fn all<'a>(holder: &'a Record, part: &Part) -> impl Iterator<Item = &'a Value> + use<'a> {
    holder.entries(part.name).map(|(_, entry)| entry)
}

/// The entry, or the part's own error.
pub fn find<'a>(scene: &Scene, holder: &'a Record, part: &Part, key: &str) -> Outcome<&'a Value> {
    holder.part(part.name, key).ok_or_else(|| match &part.absent {
        Absent::Refused(missing) => missing.about(&scene.target(holder), key),
        Absent::Shows(_) => refusal("NotFoundException", format!("Invalid identifier specified {key}")),
    })
}

/// Whether another entry has the same value for each of the members.
pub fn has_twin(holder: &Record, part: &Part, entry: &Value, members: &[&str]) -> bool {
    let own = part.key_in(entry);
    holder.entries(part.name).any(|(key, other)| *key != own && members.iter().all(|at| other[at] == entry[at]))
}

/// Whether a create names an entry that is there already.
pub fn is_taken(scene: &Scene, holder: &Record, part: &Part, entry: &Value) -> bool {
    is_new(scene) && holder.part(part.name, &part.key_in(entry)).is_some()
}

/// Answers `UpdateX` for the part that `GetX` reads.
pub fn update(
    scene: &mut Scene,
    service: &str,
    input: &Value,
    edit: impl FnOnce(&mut Value) -> Outcome<()>,
) -> Outcome {
    let [(kind, Role::Get(part))] = services::roles(service, &scene.action().replacen("Update", "Get", 1)) else {
        return not_modelled(format!("the action {}", scene.action()));
    };
    let (holder, key) = (scene.named(kind, input)?.clone(), part.key_in(input));
    let mut entry = find(scene, &holder, part, &key)?.clone();
    edit(&mut entry)?;
    (part.check)(scene, &holder, &mut entry)?;
    scene.named_mut(kind, input)?.entries_mut(part.name).insert(key, entry.clone());
    Ok(entry)
}

pub fn check_stage_name(name: &str) -> Outcome<()> {
    match !name.is_empty() && name.chars().all(|letter| letter.is_ascii_alphanumeric() || "-_".contains(letter)) {
        true => Ok(()),
        false => invalid("Stage name only allows a-zA-Z0-9_"),
    }
}

pub const STAGE_IN_THE_WAY: &str = "Active stages pointing to this deployment must be moved or deleted";
