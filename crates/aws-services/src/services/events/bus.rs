//! Event buses and their policies.

use super::*;
use crate::services::sqs::policy::{self, Flaw};

pub static KIND: Kind = Kind {
    name: "cloudwatch_event_bus",
    service: "events",
    id: Id {
        named: Naming::Found(|value, _| {
            let given =
                ["ResourceARN", "EventBusName", "Name", "EventBusArn"].iter().find_map(|at| path::text(value, at));
            vec![given.unwrap_or(DEFAULT.into())]
        }),
        arn: "events:{region}:{account}:event-bus/{id}",
        input: |it| json!({"Name": it.id}),
        stamp_at: Some("CreationTime"),
        ..Id::NAME
    },
    create: Create {
        actions: &["CreateEventBus"],
        repeat: |_, _| taken("Event bus {id} already exists."),
        ..Create::PLAIN
    },
    read: Read { action: "DescribeEventBus", missing: missing("Event bus {id} does not exist."), ..Read::PLAIN },
    list: List { action: "ListEventBuses", at: "EventBuses", keeps: |bus, _| bus["Name"] != DEFAULT, ..List::PLAIN },
    tags: Some(TAGS),
    changes: &["UpdateEventBus", "PutPermission", "RemovePermission"],
    uses: &[Use { kind: "kms_key", named: Naming::At(&["KmsKeyIdentifier"]) }],
    users: &[
        Users {
            kind: "cloudwatch_event_rule",
            action: "ListRules",
            input: |it| json!({"EventBusName": it.id}),
            at: "Rules",
        },
        Users {
            kind: "cloudwatch_event_archive",
            action: "ListArchives",
            input: |it| json!({"EventSourceArn": it.arn()}),
            at: "Archives",
        },
    ],
    delete: Delete { actions: &["DeleteEventBus"], ..Delete::PLAIN },
    example: Example { needs: &[], input: |given| json!({"Name": given.name}) },
    embedded: Rules {
        quota: Some(&QUOTA),
        make,
        change,
        delete,
        listed: |_, bus, input| filtered(bus, &bus.id, input, &[]),
        handlers: &[
            (
                "DeleteEventBus",
                |scene, input| if scene.named(&KIND, input).is_ok() { usual(scene, input) } else { Ok(json!({})) },
            ),
            ("PutPermission", put_permission),
            ("RemovePermission", remove_permission),
        ],
        ..Rules::PLAIN
    },
    ..Kind::PLAIN
};

pub static QUOTA: Quota = quota("cloudwatch_event_bus", 100);
pub(super) const DEFAULT: &str = "default";
const LONGEST_POLICY: usize = 10_240;

pub(super) fn is_shared_by(input: &Value, place: &Place) -> bool {
    let is_outsider = input["Principal"].as_str().is_some_and(|principal| principal != place.account);
    is_outsider || Danger::policy_shares(&input["Policy"], place)
}

pub(super) fn add_default(scene: &mut Scene) {
    let mut bus = scene.new_record(&KIND, DEFAULT, json!({"Name": DEFAULT}));
    stamp(scene, &mut bus);
    scene.put(bus);
}

fn stamp(scene: &Scene, bus: &mut Record) {
    let (arn, now) = (scene.arn(bus), scene.timestamp());
    bus.set(json!({"Arn": arn, "EventBusArn": arn, "CreationTime": now, "LastModifiedTime": now}));
}

fn make(scene: &mut Scene, bus: &mut Record, input: &Value) -> Outcome<()> {
    if !input["EventSourceName"].is_null() {
        return not_modelled("partner event sources");
    }
    if bus.id.contains('/') {
        return invalid("Event bus name must not contain '/'.");
    }
    stamp(scene, bus);
    Ok(())
}

/// An update that names no key goes back to AWS's own.
fn change(scene: &mut Scene, bus: &mut Record, input: &Value) -> Outcome<()> {
    bus.set(json!({"KmsKeyIdentifier": path::text(input, "KmsKeyIdentifier"), "LastModifiedTime": scene.timestamp()}));
    Ok(())
}

fn delete(scene: &mut Scene, bus: &mut Record, _: &Value) -> Outcome<Afterwards> {
    match bus.id.as_str() {
        DEFAULT => invalid("Cannot delete event bus default."),
        name if rule::on_bus(scene, name).next().is_some() => invalid("EventBus can't be deleted since it has rules."),
        _ => Ok(Afterwards::Gone),
    }
}

fn statements_except(bus: &Record, id: &Value) -> (Vec<Value>, bool) {
    let policy: Value = serde_json::from_str(bus.text("Policy")).unwrap_or_default();
    let (same, others): (Vec<_>, _) =
        path::items(&policy, "Statement").into_iter().cloned().partition(|own| own["Sid"] == *id);
    (others, !same.is_empty())
}

fn policy_of(statements: &[Value]) -> Option<String> {
    (!statements.is_empty()).then(|| json!({"Version": "2012-10-17", "Statement": statements}).to_string())
}

/// A whole policy replaces every statement, and a single statement the one with its id.
fn put_permission(scene: &mut Scene, input: &Value) -> Outcome {
    let bus = scene.named(&KIND, input)?;
    let given = ["StatementId", "Principal", "Action"].iter().filter(|name| !input[name].is_null()).count();
    let text = match (path::text(input, "Policy"), given) {
        (Some(policy), 0) => policy,
        (None, 3) => {
            let (mut statements, _) = statements_except(bus, &input["StatementId"]);
            statements.push(statement(bus, input));
            policy_of(&statements).unwrap_or_default()
        }
        _ => return invalid("Provide either a Policy, or a StatementId, a Principal and an Action."),
    };
    let policy = match policy::read(scene, &text, "events") {
        Ok(policy) => policy.to_string(),
        Err(Flaw::Principal(..)) => return invalid("Policy contains an invalid principal."),
        Err(_) => return invalid("Policy is not valid."),
    };
    if policy.len() > LONGEST_POLICY {
        return refuse(
            "PolicyLengthExceededException",
            format!("Maximum policy size of {LONGEST_POLICY} bytes exceeded."),
        );
    }
    scene.named_mut(&KIND, input)?.set(json!({"Policy": policy}));
    Ok(json!({}))
}

fn statement(bus: &Record, input: &Value) -> Value {
    let mut statement = json!({
        "Sid": input["StatementId"],
        "Effect": "Allow",
        "Principal": if input["Principal"] == "*" { json!("*") } else { json!({"AWS": input["Principal"]}) },
        "Action": input["Action"],
        "Resource": bus.text("Arn"),
    });
    if let (Some(test), Some(key)) = (path::text(input, "Condition.Type"), path::text(input, "Condition.Key")) {
        statement["Condition"] = json!({test: {key: input["Condition"]["Value"]}});
    }
    statement
}

fn remove_permission(scene: &mut Scene, input: &Value) -> Outcome {
    let bus = scene.named_mut(&KIND, input)?;
    let policy = match statements_except(bus, &input["StatementId"]) {
        _ if input["RemoveAllPermissions"] == true => None,
        _ if input["StatementId"].is_null() => return invalid("Provide either a StatementId or RemoveAllPermissions."),
        (others, true) => policy_of(&others),
        _ if bus.fields["Policy"].is_null() => {
            return refuse("ResourceNotFoundException", "EventBus does not have a policy.");
        }
        _ => return refuse("ResourceNotFoundException", "Statement with the provided id does not exist."),
    };
    bus.set(json!({"Policy": policy}));
    Ok(json!({}))
}
