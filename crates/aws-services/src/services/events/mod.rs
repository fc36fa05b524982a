//! EventBridge: buses, rules and what they send to. It routes no events.

use super::prelude::*;

pub(super) mod expression;
pub(super) mod pattern;
mod target;

kinds! {
    api_destination,
    archive,
    bus,
    connection,
    rule,
}

pub static SERVICE: Service = Service {
    id: "events",
    kinds: KINDS,
    other_types: &["cloudwatch_event_target", "cloudwatch_event_permission", "cloudwatch_event_bus_policy"],
    data_sources: &["cloudwatch_event_bus", "cloudwatch_event_buses", "cloudwatch_event_connection"],
    reads: &["TestEventPattern"],
    reaches: &[Reach { action: "PutTargets", at: &["Targets.Arn", "Targets.DeadLetterConfig.Arn"] }],
    dangers: &[
        Danger { action: "PutPermission", when: bus::is_shared_by, would: "share an event bus outside the account" },
        Danger {
            action: "PutTargets",
            when: |input, place| path::texts(input, "Targets.Arn").iter().any(|arn| is_in_other_account(arn, place)),
            would: "send events outside the account",
        },
        Danger { action: "CreateConnection", when: connection::signs_in, would: SIGN_IN },
        Danger { action: "UpdateConnection", when: connection::signs_in, would: SIGN_IN },
        Danger::always("Put*Events", "send events, which may run code"),
        Danger::always("StartReplay", "send events, which may run code"),
    ],
    timings: &[&connection::AUTHORIZATION, &connection::DELETION],
    quotas: &[&bus::QUOTA, &rule::QUOTA, &target::QUOTA, &connection::QUOTA, &api_destination::QUOTA],
    preset: bus::add_default,
    ..Service::PLAIN
};

const SIGN_IN: &str = "sign in to a server outside the account";
const TAGS: Tags = Tags { input: Some(|it| json!({"ResourceARN": it.arn()})), ..Tags::USUAL };

const fn quota(name: &'static str, usual: usize) -> Quota {
    let message = "The requested resource exceeds the maximum number allowed.";
    Quota { name, usual, code: "LimitExceededException", message }
}

const fn missing(message: &'static str) -> Refusal {
    Refusal { code: "ResourceNotFoundException", message }
}

const fn taken(message: &'static str) -> Repeat {
    Repeat::Conflict(Refusal { code: "ResourceAlreadyExistsException", message })
}

fn invalid<T>(message: impl Into<String>) -> Outcome<T> {
    refuse(SERVICE.invalid, message)
}

pub(super) fn is_in_other_account(arn: &str, place: &Place) -> bool {
    arn.split(':').nth(4).is_some_and(|account| !account.is_empty() && account != place.account)
}

/// The description, if the name has the list's `NamePrefix` and each of the filters that is given is equal.
pub(super) fn filtered(record: &Record, name: &str, input: &Value, filters: &[&str]) -> Option<Value> {
    let has_prefix = name.starts_with(input["NamePrefix"].as_str().unwrap_or_default());
    let passes = |filter: &&str| input[filter].is_null() || input[filter] == record.fields[filter];
    (has_prefix && filters.iter().all(passes)).then(|| record.fields.clone())
}

/// For the kinds whose ARN ends in the name, a slash and a random id.
fn name_before_id(kind: &Kind, reference: &str, place: &Place) -> Option<String> {
    Some(kind.id.of_plain(reference, place)?.split('/').next()?.into())
}
