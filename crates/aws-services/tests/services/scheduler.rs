use chaos_aws_services::path::merged;
use chaos_aws_services::services::scheduler::{group, schedule};
use serde_json::{Value, json};

use crate::account::Account;

/// An account with the schedule `default/s`, and an input that would make it.
fn with_schedule() -> (Account, Value) {
    let mut account = Account::new();
    let (id, _) = account.example("scheduler_schedule", "s");
    let made = account.read(&schedule::KIND, &id).unwrap();
    let members = ["Name", "ScheduleExpression", "FlexibleTimeWindow", "Target"];
    (account, members.into_iter().map(|name| (name, made[name].clone())).collect())
}

#[test]
fn a_repeated_create_conflicts_unless_it_has_the_same_token() {
    let (mut account, input) = with_schedule();
    let create = |token| merged(input.clone(), &json!({"Name": "other", "ClientToken": token}));
    let first = account.ok("scheduler:CreateSchedule", create("one"));
    assert_eq!(account.ok("scheduler:CreateSchedule", create("one")), first);
    account.refuses("scheduler:CreateSchedule", create("two"), "ConflictException");
}

#[test]
fn an_update_is_checked_and_resets_what_it_leaves_out() {
    let (mut account, input) = with_schedule();
    for wrong in [
        json!({"ScheduleExpression": "rate(10 seconds)"}),
        json!({"ScheduleExpression": "at(2091-12-31T23:59:59Z)"}),
        json!({"FlexibleTimeWindow": {"Mode": "FLEXIBLE"}}),
        json!({"Target": {"Arn": input["Target"]["Arn"], "RoleArn": "arn:aws:iam::123456789012:role/absent"}}),
        json!({"StartDate": "2001-01-01T00:00:00Z"}),
    ] {
        account.refuses("scheduler:UpdateSchedule", merged(input.clone(), &wrong), "ValidationException");
    }
    let mut state_after = |input| {
        account.ok("scheduler:UpdateSchedule", input);
        account.read(&schedule::KIND, "default/s").unwrap()["State"].take()
    };
    assert_eq!(state_after(merged(input.clone(), &json!({"State": "DISABLED"}))), "DISABLED");
    assert_eq!(state_after(input), "ENABLED");
}

#[test]
fn a_group_takes_a_while_to_go_and_takes_its_schedules() {
    let (mut account, input) = with_schedule();
    let in_group = |name| merged(input.clone(), &json!({"GroupName": "g", "Name": name}));
    account.refuses("scheduler:CreateSchedule", in_group("s"), "ResourceNotFoundException");
    account.example("scheduler_schedule_group", "g");
    account.ok("scheduler:CreateSchedule", in_group("s"));
    account.ok("scheduler:DeleteScheduleGroup", json!({"Name": "g"}));
    account.refuses("scheduler:CreateScheduleGroup", json!({"Name": "g"}), "ConflictException");
    account.refuses("scheduler:CreateSchedule", in_group("late"), "ConflictException");
    account.wait("1m");
    assert_eq!((account.read(&group::KIND, "g"), account.read(&schedule::KIND, "g/s")), (None, None));
    assert!(account.read(&schedule::KIND, "default/s").is_some());
}
