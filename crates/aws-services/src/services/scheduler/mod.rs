//! EventBridge Scheduler: schedules and their groups. No schedule ever fires.

use super::events::{filtered, is_in_other_account};
use super::prelude::*;

kinds! {
    group,
    schedule,
}

pub static SERVICE: Service = Service {
    id: "scheduler",
    kinds: KINDS,
    reaches: &[
        Reach { action: "CreateSchedule", at: &["Target.Arn", "Target.DeadLetterConfig.Arn"] },
        Reach { action: "UpdateSchedule", at: &["Target.Arn", "Target.DeadLetterConfig.Arn"] },
    ],
    dangers: &[
        Danger { action: "CreateSchedule", when: reaches_anywhere, would: REACH },
        Danger { action: "UpdateSchedule", when: reaches_anywhere, would: REACH },
    ],
    timings: &[&group::DELETION],
    quotas: &[&group::QUOTA],
    preset: group::add_default,
    ..Service::PLAIN
};

const REACH: &str = "have AWS make calls that the run cannot see, of any API or in another account";

fn reaches_anywhere(input: &Value, place: &Place) -> bool {
    let target = input["Target"]["Arn"].as_str().unwrap_or_default();
    input["State"] != "DISABLED" && (target.contains(":::aws-sdk:") || is_in_other_account(target, place))
}

fn invalid<T>(message: impl Into<String>) -> Outcome<T> {
    refuse(SERVICE.invalid, message)
}
