//! Schedules. As in the ARN, the id is the group's name, a slash and the schedule's.

use std::time::Duration;

use super::*;
use crate::services::events::expression;
use crate::services::iam::role::is_assumable;
use crate::services::sqs::queue::is_fifo;

pub static KIND: Kind = Kind {
    name: "scheduler_schedule",
    service: "scheduler",
    id: Id {
        named: Naming::Found(|value, _| {
            let id = path::text(value, "Name").map(|name| format!("{}/{name}", group_in(value)));
            id.or_else(|| path::text(value, "ScheduleArn")).into_iter().collect()
        }),
        arn: "scheduler:{region}:{account}:schedule/{id}",
        input: |it| {
            let (group, name) = it.id.split_once('/').unwrap_or((group::DEFAULT, it.id));
            json!({"GroupName": group, "Name": name})
        },
        stamp_at: Some("CreationDate"),
        ..Id::NAME
    },
    create: Create { actions: &["CreateSchedule"], repeat: |_, _| Repeat::Conflict(TAKEN), ..Create::PLAIN },
    read: Read {
        action: "GetSchedule",
        missing: Refusal { code: "ResourceNotFoundException", message: "Schedule {id} does not exist." },
        ..Read::PLAIN
    },
    list: List { action: "ListSchedules", at: "Schedules", ..List::PLAIN },
    changes: &["UpdateSchedule"],
    uses: &[
        Use { kind: "scheduler_schedule_group", named: Naming::At(&["GroupName"]) },
        Use { kind: "iam_role", named: Naming::At(&["Target.RoleArn"]) },
        Use { kind: "kms_key", named: Naming::At(&["KmsKeyArn"]) },
    ],
    delete: Delete { actions: &["DeleteSchedule"], ..Delete::PLAIN },
    example: Example {
        needs: &["sqs_queue", "iam_role"],
        input: |given| {
            json!({
                "Name": given.name,
                "ScheduleExpression": "rate(1 day)",
                "FlexibleTimeWindow": {"Mode": "OFF"},
                "Target": {"Arn": given.arn("sqs_queue"), "RoleArn": given.arn("iam_role")},
            })
        },
    },
    embedded: Rules {
        make,
        // An update replaces the whole schedule, so what it leaves out goes back to its default.
        change: |scene, schedule, input| {
            schedule.fields = path::merged(json!({"CreationDate": schedule.fields["CreationDate"]}), input);
            make(scene, schedule, input)
        },
        listed: |_, schedule, input| filtered(schedule, schedule.text("Name"), input, &["GroupName", "State"]),
        handlers: &[("ListSchedules", |scene, input| {
            group_of(scene, input).map(drop).and_then(|()| usual(scene, input))
        })],
        ..Rules::PLAIN
    },
    ..Kind::PLAIN
};

const TAKEN: Refusal = Refusal { code: "ConflictException", message: "Schedule {id} already exists." };

fn group_in(value: &Value) -> &str {
    value["GroupName"].as_str().unwrap_or(group::DEFAULT)
}

fn group_of<'a>(scene: &'a Scene, input: &Value) -> Outcome<&'a Record> {
    scene.named(&group::KIND, &json!({"Name": group_in(input)}))
}

fn make(scene: &mut Scene, schedule: &mut Record, input: &Value) -> Outcome<()> {
    if group_of(scene, input)?.text("State") == "DELETING" {
        return refuse("ConflictException", format!("Schedule group {} is being deleted.", group_in(input)));
    }
    check_times(scene, schedule)?;
    check_target(scene, schedule)?;
    let (arn, now) = (scene.arn(schedule), scene.timestamp());
    schedule.default_to(json!({
        "GroupName": group::DEFAULT,
        "State": "ENABLED",
        "ScheduleExpressionTimezone": "UTC",
        "ActionAfterCompletion": "NONE",
        "CreationDate": now,
    }));
    schedule.set(json!({"Arn": arn, "ScheduleArn": arn, "LastModificationDate": now}));
    let retries = path::place(&mut schedule.fields, "Target.RetryPolicy");
    *retries = path::merged(json!({"MaximumEventAgeInSeconds": 86_400, "MaximumRetryAttempts": 185}), retries);
    Ok(())
}

fn check_times(scene: &Scene, schedule: &Record) -> Outcome<()> {
    let text = schedule.text("ScheduleExpression");
    if expression::read(text).is_none() {
        return invalid(format!("Invalid Schedule Expression {text}."));
    }
    let has_window = !schedule.fields["FlexibleTimeWindow"]["MaximumWindowInMinutes"].is_null();
    match (schedule.text("FlexibleTimeWindow.Mode"), has_window) {
        ("FLEXIBLE", false) => return invalid("MaximumWindowInMinutes must be provided when Mode is FLEXIBLE."),
        ("OFF", true) => return invalid("MaximumWindowInMinutes must not be provided when Mode is OFF."),
        _ => {}
    }
    match ["StartDate", "EndDate"].map(|name| humantime::parse_rfc3339_weak(schedule.text(name)).ok()) {
        [Some(start), _] if start + Duration::from_secs(300) < scene.date => {
            invalid("The StartDate you specify cannot be earlier than 5 minutes ago.")
        }
        [Some(start), Some(end)] if end <= start => invalid("The StartDate you specify must come before the EndDate."),
        _ => Ok(()),
    }
}

fn check_target(scene: &Scene, schedule: &Record) -> Outcome<()> {
    let (arn, target) = (schedule.text("Target.Arn"), &schedule.fields["Target"]);
    let parameters = match arn.split(':').nth(2).filter(|_| arn.starts_with("arn:")) {
        None => {
            return invalid(format!("Parameter {arn} is not valid. Reason: Provided Arn is not in correct format."));
        }
        Some("sqs") if is_fifo(arn) => Some("SqsParameters"),
        Some("ecs") => Some("EcsParameters"),
        Some("kinesis") => Some("KinesisParameters"),
        Some(_) => None,
    };
    if let Some(parameters) = parameters.filter(|name| target[name].is_null()) {
        return invalid(format!("Parameter(s) {parameters} must be specified for target: {arn}."));
    }
    if !is_assumable(scene, schedule.text("Target.RoleArn"), "scheduler.amazonaws.com") {
        return invalid("The execution role you provide must allow AWS EventBridge Scheduler to assume the role.");
    }
    Ok(())
}
