//! State machines. Their versions and aliases go with them.

use super::*;
use crate::services::{iam, logs};

pub static KIND: Kind = Kind {
    name: "sfn_state_machine",
    service: "stepfunctions",
    id: Id {
        // An alias's calls have a `name` too, so that comes last.
        named: Naming::At(&[
            "stateMachineArn",
            "resourceArn",
            "stateMachineAliasArn",
            "stateMachineVersionArn",
            "routingConfiguration.stateMachineVersionArn",
            "name",
        ]),
        of_reference: Some(|reference, place| KIND.id.of_plain(split(reference).0, place)),
        arn: "states:{region}:{account}:stateMachine:{id}",
        input: |it| json!({"stateMachineArn": it.arn()}),
        stamp_at: Some("creationDate"),
        ..Id::NAME
    },
    create: Create { actions: &["CreateStateMachine"], repeat: |_, _| Repeat::Adopts, ..Create::PLAIN },
    read: Read {
        action: "DescribeStateMachine",
        missing: Refusal { code: "StateMachineDoesNotExist", message: "State Machine Does Not Exist: '{arn}'" },
        ..Read::PLAIN
    },
    list: List { action: "ListStateMachines", at: "stateMachines", ..List::PLAIN },
    tags: Some(TAGS),
    changes: &[
        "UpdateStateMachine",
        "PublishStateMachineVersion",
        "DeleteStateMachineVersion",
        "CreateStateMachineAlias",
        "UpdateStateMachineAlias",
        "DeleteStateMachineAlias",
    ],
    lookups: &["ListStateMachineVersions", "ListStateMachineAliases", "DescribeStateMachineAlias"],
    uses: &[
        Use { kind: "iam_role", named: Naming::At(&["roleArn"]) },
        Use { kind: "cloudwatch_log_group", named: Naming::At(&[LOG_GROUPS]) },
        Use { kind: "kms_key", named: Naming::At(&["encryptionConfiguration.kmsKeyId"]) },
    ],
    delete: Delete { actions: &["DeleteStateMachine"], ..Delete::PLAIN },
    standing: |machine| if machine["status"] == "DELETING" { Standing::Deleting } else { Standing::Alive },
    example: Example {
        needs: &["iam_role"],
        input: |given| {
            json!({
                "name": given.name,
                "definition": json!({"StartAt": "Done", "States": {"Done": {"Type": "Succeed"}}}).to_string(),
                "roleArn": given.arn("iam_role"),
            })
        },
    },
    embedded: Rules {
        quota: Some(&QUOTA),
        make,
        adopt,
        delete,
        handlers: &[
            ("DescribeStateMachine", version::describe),
            ("UpdateStateMachine", update),
            ("DeleteStateMachine", |scene, input| delete_if_there(scene, &KIND, input, "stateMachineArn")),
            ("PublishStateMachineVersion", version::publish_current),
            ("ListStateMachineVersions", version::list),
            ("DeleteStateMachineVersion", version::delete),
            ("CreateStateMachineAlias", alias::create),
            ("DescribeStateMachineAlias", alias::describe),
            ("ListStateMachineAliases", alias::list),
            ("UpdateStateMachineAlias", alias::update),
            ("DeleteStateMachineAlias", alias::delete),
        ],
        ..Rules::PLAIN
    },
    ..Kind::PLAIN
};

pub static DELETION: Timing = Timing::seconds("sfn_state_machine_delete", 45);
pub static QUOTA: Quota = Quota {
    name: "sfn_state_machine",
    usual: 100_000,
    code: "StateMachineLimitExceeded",
    message: "The maximum number of state machines, {limit}, has been reached.",
};
const LOG_GROUPS: &str = "loggingConfiguration.destinations.cloudWatchLogsLogGroup.logGroupArn";
/// A change to one of these makes a new revision.
const REVISED: [&str; 5] =
    ["definition", "roleArn", "loggingConfiguration", "tracingConfiguration", "encryptionConfiguration"];

/// The machine's own ARN, and the version or alias that follows it.
pub(super) fn split(arn: &str) -> (&str, Option<&str>) {
    arn.match_indices(':').nth(6).map_or((arn, None), |(at, _)| (&arn[..at], Some(&arn[at + 1..])))
}

/// The settings in an input, with AWS's defaults. A repeated create must have the same: its role and tags do not count.
fn settings(input: &Value) -> Value {
    let mut logging =
        path::merged(json!({"level": "OFF", "includeExecutionData": false}), &input["loggingConfiguration"]);
    if path::items(&logging, "destinations").is_empty() {
        logging["destinations"] = Value::Null;
    }
    json!({
        "definition": input["definition"],
        "type": input["type"].as_str().unwrap_or("STANDARD"),
        "loggingConfiguration": logging,
        "tracingConfiguration": {"enabled": input["tracingConfiguration"]["enabled"] == true},
        "encryptionConfiguration": encryption(input),
        "publish": input["publish"] == true,
        "versionDescription": input["versionDescription"],
    })
}

fn make(scene: &mut Scene, machine: &mut Record, input: &Value) -> Outcome<()> {
    check_name(machine.text("name"))?;
    machine.set(settings(input));
    check(scene, machine, input)?;
    let (arn, now) = (scene.arn(machine), scene.timestamp());
    machine.set(json!({"stateMachineArn": arn, "status": "ACTIVE", "creationDate": now}));
    if input["publish"] == true {
        let version = version::publish(machine, &input["versionDescription"], &now)?;
        machine.fields["stateMachineVersionArn"] = version["stateMachineVersionArn"].clone();
    }
    Ok(())
}

fn adopt(scene: &mut Scene, machine: &mut Record, input: &Value) -> Outcome<()> {
    check_not_deleting(machine)?;
    if settings(&machine.fields) != settings(input) {
        return refuse("StateMachineAlreadyExists", format!("State Machine Already Exists: '{}'", scene.arn(machine)));
    }
    Ok(())
}

pub(super) fn check_not_deleting(machine: &Record) -> Outcome<()> {
    if machine.text("status") == "DELETING" {
        return refuse(
            "StateMachineDeleting",
            format!("State Machine is being deleted: '{}'", machine.text("stateMachineArn")),
        );
    }
    Ok(())
}

fn check(scene: &mut Scene, machine: &Record, input: &Value) -> Outcome<()> {
    if input["publish"] != true && path::text(input, "versionDescription").is_some() {
        return invalid("Version description can only be set when publish is true");
    }
    if arn_at(&machine.fields, "roleArn")?.split(':').nth(4) != Some(&scene.place.account) {
        return refuse("AccessDeniedException", "Cross-account pass role is not allowed.");
    }
    definition::check(machine.text("definition"), machine.text("type"))?;
    check_encryption(scene, &machine.fields["encryptionConfiguration"])?;
    if machine.text("loggingConfiguration.level") == "OFF" {
        return Ok(());
    }
    let fault = match &path::texts(&machine.fields, LOG_GROUPS)[..] {
        [group] if !group.ends_with(":*") => "Log Group ARN must be provided with '*' qualifier.",
        [group] if scene.referred(&logs::group::KIND, group).is_none() => "Log Destination not found.",
        [_] => return check_role(scene, machine.text("roleArn")),
        _ => "Must specify exactly one Log Destination.",
    };
    refuse("InvalidLoggingConfiguration", format!("Invalid Logging Configuration: {fault}"))
}

/// AWS assumes the role at once only when it has something to set up with it, such as logging.
fn check_role(scene: &Scene, arn: &str) -> Outcome<()> {
    let principals = ["states.amazonaws.com", "states.{region}.amazonaws.com"].map(|own| scene.place.fill(own));
    if !principals.iter().any(|principal| iam::role::is_assumable(scene, arn, principal)) {
        let message = "Neither the global service principal states.amazonaws.com, nor the regional one is authorized to assume the provided role.";
        return refuse("AccessDeniedException", message);
    }
    Ok(())
}

fn update(scene: &mut Scene, input: &Value) -> Outcome {
    let (mut machine, now) = (scene.named(&KIND, input)?.clone(), scene.timestamp());
    check_not_deleting(&machine)?;
    if REVISED.iter().all(|member| input[member].is_null()) {
        let message = "Either the definition, the role ARN, the LoggingConfiguration, or the TracingConfiguration must be specified";
        return refuse("MissingRequiredParameter", message);
    }
    let (before, asked) = (machine.fields.clone(), path::merged(input.clone(), &settings(input)));
    for member in REVISED.into_iter().filter(|member| !input[member].is_null()) {
        machine.fields[member] = asked[member].clone();
    }
    check(scene, &machine, input)?;
    if machine.fields != before {
        machine.fields["revisionId"] = scene.uuid(&format!("revision of {}", machine.id)).into();
    }
    let mut reply = json!({"updateDate": now, "revisionId": machine.fields["revisionId"]});
    if input["publish"] == true {
        reply = path::merged(reply, &version::publish(&mut machine, &input["versionDescription"], &now)?);
    }
    scene.put(machine);
    Ok(reply)
}

fn delete(scene: &mut Scene, machine: &mut Record, input: &Value) -> Outcome<Afterwards> {
    if split(arn_at(input, "stateMachineArn")?).1.is_some() {
        return invalid("A version or an alias cannot be deleted with DeleteStateMachine.");
    }
    machine.set(json!({"status": "DELETING"}));
    scene.remove_after(scene.duration(&DELETION), machine);
    Ok(Afterwards::Lingers)
}
