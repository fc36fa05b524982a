//! Versions: numbered copies of a state machine. No number is used twice.

use itertools::Itertools;

use super::*;

/// By ARN, in a machine's record.
pub(super) const VERSIONS: &str = "versions";
const LIMIT: usize = 1000;

/// A revision that is published already keeps its version.
pub(super) fn publish(machine: &mut Record, description: &Value, now: &str) -> Outcome {
    let reply = |version: &Value| json!({"stateMachineVersionArn": version["stateMachineArn"], "creationDate": version["creationDate"]});
    if let Some((_, same)) =
        machine.entries(VERSIONS).find(|(_, own)| own["revisionId"] == machine.fields["revisionId"])
    {
        return Ok(reply(same));
    }
    if machine.entries(VERSIONS).count() >= LIMIT {
        return refuse("ServiceQuotaExceededException", format!("A state machine can have at most {LIMIT} versions."));
    }
    let number = machine.fields["lastVersion"].as_u64().unwrap_or_default() + 1;
    machine.set(json!({"lastVersion": number}));
    let arn = format!("{}:{number}", machine.text("stateMachineArn"));
    let own =
        json!({"stateMachineArn": arn, "stateMachineVersionArn": arn, "creationDate": now, "description": description});
    let version = path::merged(machine.fields.clone(), &own);
    Ok(reply(machine.entries_mut(VERSIONS).entry(arn).or_insert(version)))
}

pub(super) fn publish_current(scene: &mut Scene, input: &Value) -> Outcome {
    let now = scene.timestamp();
    let machine = scene.named_mut(&machine::KIND, input)?;
    machine::check_not_deleting(machine)?;
    let current = machine.fields["revisionId"].as_str().unwrap_or("INITIAL");
    if let Some(asked) = input["revisionId"].as_str().filter(|asked| *asked != current) {
        let failed = format!("Failed to publish the State Machine version for revision {asked}.");
        return refuse("ConflictException", format!("{failed} The current State Machine revision is {current}."));
    }
    publish(machine, &input["description"], &now)
}

/// The machine, or the version that the ARN ends in.
pub(super) fn describe(scene: &mut Scene, input: &Value) -> Outcome {
    let (arn, machine) = (arn_at(input, "stateMachineArn")?, scene.named(&machine::KIND, input)?);
    let shown = if machine::split(arn).1.is_some() { machine.part(VERSIONS, arn) } else { Some(&machine.fields) };
    shown.cloned().ok_or_else(|| refusal("StateMachineDoesNotExist", format!("State Machine Does Not Exist: '{arn}'")))
}

/// The newest comes first.
pub(super) fn list(scene: &mut Scene, input: &Value) -> Outcome {
    let versions = scene.named(&machine::KIND, input)?.entries(VERSIONS).map(|(_, version)| version);
    Ok(json!({"stateMachineVersions": versions.sorted_by_key(|own| own["lastVersion"].as_u64()).rev().collect_vec()}))
}

pub(super) fn delete(scene: &mut Scene, input: &Value) -> Outcome {
    let arn = arn_at(input, "stateMachineVersionArn")?;
    let Ok(machine) = scene.named_mut(&machine::KIND, input) else { return Ok(json!({})) };
    let aliases = alias::routing_to(machine, arn).filter_map(|alias| alias["name"].as_str()).join(", ");
    if !aliases.is_empty() {
        let message = format!(
            "Version to be deleted must not be referenced by an alias. Current list of aliases referencing this version: [{aliases}]"
        );
        return refuse("ConflictException", message);
    }
    machine.entries_mut(VERSIONS).remove(arn);
    Ok(json!({}))
}
