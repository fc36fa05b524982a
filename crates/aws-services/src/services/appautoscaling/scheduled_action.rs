//! Scheduled actions. They are checked and kept, and never act.

use super::*;

pub const PART: Part = Part {
    name: "appautoscaling_scheduled_action",
    key: Some("ScheduledActionName"),
    put: "PutScheduledAction",
    list: Some(("DescribeScheduledActions", "ScheduledActions")),
    remove: Some("DeleteScheduledAction"),
    absent: Absent::Refused(Refusal { code: NOT_FOUND, message: "No scheduled action found for {id}, name: {key}" }),
    check,
    ..Part::PLAIN
};

pub static QUOTA: Quota = Quota {
    name: "appautoscaling_scheduled_actions_per_target",
    usual: 200,
    code: "LimitExceededException",
    message: "A scalable target can have at most {limit} scheduled actions",
};

fn check(scene: &mut Scene, target: &Record, action: &mut Value) -> Outcome<()> {
    // An update keeps what it leaves out, but for the start and end times.
    if let Some(old) = target.part(PART.name, &PART.key_in(action)) {
        *action = path::merged(path::merged(old.clone(), &json!({"StartTime": null, "EndTime": null})), action);
    }
    let is_valid = match text(action, "Schedule").strip_suffix(')').and_then(|own| own.split_once('(')) {
        Some(("at", time)) => humantime::parse_rfc3339_weak(time).is_ok(),
        Some(("rate", rate)) => rate.split_once(' ').is_some_and(|(count, unit)| {
            count.parse::<u32>().is_ok_and(|count| count > 0)
                && ["minute", "hour", "day"].contains(&unit.trim_end_matches('s'))
        }),
        Some(("cron", fields)) => (6..=7).contains(&fields.split_whitespace().count()),
        _ => false,
    };
    if !is_valid {
        return invalid("Invalid schedule expression.");
    }
    if ["MinCapacity", "MaxCapacity"].iter().all(|limit| action["ScalableTargetAction"][limit].is_null()) {
        return invalid("At least one of minimum capacity and maximum capacity should be provided.");
    }
    check_range(&action["ScalableTargetAction"])?;
    identify(scene, target, action, (&PART, &QUOTA), ["ScheduledActionARN", "scheduledAction", "scheduledActionName"])
}
