//! SQS: queues and their settings. It carries no messages.

use super::prelude::*;

mod attributes;
pub(super) mod policy;

kinds! {
    queue,
}

pub static SERVICE: Service = Service {
    id: "sqs",
    kinds: KINDS,
    other_types: &["sqs_queue_policy", "sqs_queue_redrive_policy", "sqs_queue_redrive_allow_policy"],
    data_sources: &["sqs_queue", "sqs_queues"],
    dangers: &[
        Danger { action: "CreateQueue", when: shares, would: SHARE },
        Danger { action: "SetQueueAttributes", when: shares, would: SHARE },
        Danger::always("AddPermission", SHARE),
        Danger::always("SendMessage*", "send a message, which may run code"),
    ],
    invalid: "InvalidParameterValue",
    unchecked: &["Attributes", "AttributeNames"],
    timings: &[&queue::NAME_HELD],
    ..Service::PLAIN
};

const SHARE: &str = "share a queue outside the account";

fn shares(input: &Value, place: &Place) -> bool {
    Danger::policy_shares(&input["Attributes"]["Policy"], place)
}

fn invalid<T>(message: impl Into<String>) -> Outcome<T> {
    refuse(SERVICE.invalid, message)
}
