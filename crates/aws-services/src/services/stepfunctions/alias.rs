//! Aliases: names that route to one or two versions of a state machine.

use itertools::Itertools;

use super::*;

/// By ARN, in a machine's record.
const ALIASES: &str = "aliases";
const ROUTES: &str = "routingConfiguration.stateMachineVersionArn";
const LIMIT: usize = 100;

pub(super) fn routing_to<'a>(machine: &'a Record, version: &'a str) -> impl Iterator<Item = &'a Value> {
    let aliases = machine.entries(ALIASES).map(|(_, alias)| alias);
    aliases.filter(move |alias| path::texts(alias, ROUTES).iter().any(|own| own == version))
}

fn check_routing(machine: &Record, alias: &Value) -> Outcome<()> {
    machine::check_not_deleting(machine)?;
    let versions = path::texts(alias, ROUTES);
    if path::values(alias, "routingConfiguration.weight").into_iter().filter_map(Value::as_i64).sum::<i64>() != 100 {
        return invalid("Sum of routing configuration weights must equal 100.");
    }
    if !versions.iter().all_unique()
        || versions.iter().any(|arn| machine::split(arn).0 != machine.text("stateMachineArn"))
    {
        return invalid("Routing configuration must contain distinct versions of one state machine.");
    }
    versions.iter().find(|arn| machine.part(version::VERSIONS, arn).is_none()).map_or(Ok(()), |arn| not_found(arn))
}

/// Repeating a create returns the first alias.
pub(super) fn create(scene: &mut Scene, input: &Value) -> Outcome {
    let (now, name) = (scene.timestamp(), input["name"].as_str().unwrap_or_default());
    let Ok(machine) = scene.named_mut(&machine::KIND, input) else {
        return not_found(&path::texts(input, ROUTES).join(", "));
    };
    check_name(name)?;
    if name.chars().all(|own| own.is_ascii_digit()) {
        return invalid("An alias's name cannot be a number.");
    }
    check_routing(machine, input)?;
    let arn = format!("{}:{name}", machine.text("stateMachineArn"));
    match machine.part(ALIASES, &arn) {
        Some(alias) if ["description", "routingConfiguration"].iter().all(|member| alias[member] == input[member]) => {
            Ok(alias.clone())
        }
        Some(_) => refuse(
            "ConflictException",
            "Failed to create alias because an alias with the same name and a different routing configuration already exists.",
        ),
        None if machine.entries(ALIASES).count() >= LIMIT => {
            refuse("ServiceQuotaExceededException", format!("A state machine can have at most {LIMIT} aliases."))
        }
        None => {
            let alias = path::merged(
                input.clone(),
                &json!({"stateMachineAliasArn": arn, "creationDate": now, "updateDate": now}),
            );
            Ok(machine.entries_mut(ALIASES).entry(arn).or_insert(alias).clone())
        }
    }
}

pub(super) fn describe(scene: &mut Scene, input: &Value) -> Outcome {
    let arn = arn_at(input, "stateMachineAliasArn")?;
    scene
        .referred(&machine::KIND, arn)
        .and_then(|machine| machine.part(ALIASES, arn))
        .cloned()
        .map_or_else(|| not_found(arn), Ok)
}

/// A version's ARN asks for the aliases that route to it.
pub(super) fn list(scene: &mut Scene, input: &Value) -> Outcome {
    let (arn, machine) = (arn_at(input, "stateMachineArn")?, scene.named(&machine::KIND, input)?);
    let aliases = match machine::split(arn).1 {
        Some(_) => routing_to(machine, arn).collect_vec(),
        None => machine.entries(ALIASES).map(|(_, alias)| alias).collect(),
    };
    Ok(json!({"stateMachineAliases": aliases}))
}

pub(super) fn update(scene: &mut Scene, input: &Value) -> Outcome {
    let mut alias = path::merged(describe(scene, input)?, input);
    alias["updateDate"] = scene.timestamp().into();
    let machine = scene.named_mut(&machine::KIND, input)?;
    check_routing(machine, &alias)?;
    machine.entries_mut(ALIASES).insert(arn_at(input, "stateMachineAliasArn")?.into(), alias.clone());
    Ok(alias)
}

pub(super) fn delete(scene: &mut Scene, input: &Value) -> Outcome {
    let arn = arn_at(input, "stateMachineAliasArn")?;
    if let Ok(machine) = scene.named_mut(&machine::KIND, input) {
        machine.entries_mut(ALIASES).remove(arn);
    }
    Ok(json!({}))
}
