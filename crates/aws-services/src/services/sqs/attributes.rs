//! A queue's attributes: their defaults, their limits, and the form in which SQS shows them.

use std::ops::RangeInclusive;

use chaos_core::text::plain;

use super::queue::{KIND, is_fifo};
use super::*;

const KEY: &str = "KmsMasterKeyId";
const KEY_REUSE: &str = "KmsDataKeyReusePeriodSeconds";
const OWN_ENCRYPTION: &str = "SqsManagedSseEnabled";
const RANGES: [(&str, RangeInclusive<u32>); 6] = [
    ("DelaySeconds", 0..=900),
    ("MaximumMessageSize", 1024..=1_048_576),
    ("MessageRetentionPeriod", 60..=1_209_600),
    ("ReceiveMessageWaitTimeSeconds", 0..=20),
    ("VisibilityTimeout", 0..=43_200),
    (KEY_REUSE, 60..=86_400),
];

pub(super) fn defaults(is_fifo: bool) -> Value {
    let usual = json!({
        "ApproximateNumberOfMessages": "0",
        "ApproximateNumberOfMessagesDelayed": "0",
        "ApproximateNumberOfMessagesNotVisible": "0",
        "DelaySeconds": "0",
        "MaximumMessageSize": "1048576",
        "MessageRetentionPeriod": "345600",
        "ReceiveMessageWaitTimeSeconds": "0",
        "VisibilityTimeout": "30",
        OWN_ENCRYPTION: "true",
    });
    let fifo = json!({
        "FifoQueue": "true",
        "ContentBasedDeduplication": "false",
        "DeduplicationScope": "queue",
        "FifoThroughputLimit": "perQueue",
    });
    if is_fifo { path::merged(usual, &fifo) } else { usual }
}

pub(super) fn is_readable(queue: &Record, name: &str) -> bool {
    !queue.fields[name].is_null() || ["Policy", "RedrivePolicy", "RedriveAllowPolicy", KEY, KEY_REUSE].contains(&name)
}

pub(super) fn unknown<T>(name: &str) -> Outcome<T> {
    refuse("InvalidAttributeName", format!("Unknown Attribute {name}."))
}

fn bad_value<T>(name: &str, reason: &str) -> Outcome<T> {
    refuse("InvalidAttributeValue", format!("Invalid value for the parameter {name}.{reason}"))
}

pub(super) fn apply(scene: &Scene, queue: &mut Record, given: &Value) -> Outcome<()> {
    for (name, value) in given.as_object().into_iter().flatten() {
        queue.fields[name] = kept(scene, queue, name, &plain(value))?.into();
    }
    if queue.text("FifoThroughputLimit") == "perMessageGroupId" && queue.text("DeduplicationScope") == "queue" {
        let reason =
            " Reason: To set FifoThroughputLimit to perMessageGroupId, the DeduplicationScope must be messageGroup.";
        return bad_value("FifoThroughputLimit", reason);
    }
    match (path::text(given, KEY).is_some(), given[OWN_ENCRYPTION] == "true") {
        (true, true) => {
            let message = "You can use one type of server-side encryption (SSE) at one time. You can either enable KMS SSE or SQS SSE.";
            return refuse("InvalidAttributeName", message);
        }
        (true, false) => queue.fields[OWN_ENCRYPTION] = "false".into(),
        (false, true) => queue.fields[KEY] = Value::Null,
        (false, false) => {}
    }
    // The period is shown only while there is a key.
    let period = queue.fields[KEY_REUSE].as_str().unwrap_or("300");
    let period = queue.fields[KEY].is_string().then(|| period.to_owned());
    queue.set(json!({KEY_REUSE: period, "LastModifiedTimestamp": (scene.millis() / 1000).to_string()}));
    Ok(())
}

/// What later reads show of a value that is set.
fn kept(scene: &Scene, queue: &Record, name: &str, value: &str) -> Outcome<Option<String>> {
    if let Some((_, range)) = RANGES.iter().find(|(own, _)| *own == name) {
        let number = value.parse().ok().filter(|number| range.contains(number));
        return number.map_or_else(|| bad_value(name, ""), |number| Ok(Some(number.to_string())));
    }
    let one_of =
        |allowed: [&str; 2]| if allowed.contains(&value) { Ok(Some(value.into())) } else { bad_value(name, "") };
    match (name, is_fifo(&queue.id)) {
        ("Policy" | "RedrivePolicy" | "RedriveAllowPolicy" | KEY, _) if value.is_empty() => Ok(None),
        ("Policy", _) => access_policy(scene, value).map(Some),
        ("RedrivePolicy" | "RedriveAllowPolicy", _) => {
            let read = match serde_json::from_str(value) {
                Ok(policy @ Value::Object(_)) if name == "RedrivePolicy" => redrive_policy(scene, queue, &policy),
                Ok(policy @ Value::Object(_)) => allow_policy(policy),
                _ => Err("Redrive policy is not a valid JSON map.".into()),
            };
            let refused = |reason| invalid(format!("Value {value} for parameter {name} is invalid. Reason: {reason}"));
            read.map_or_else(refused, |policy| Ok(Some(policy.to_string())))
        }
        (KEY, _) => Ok(Some(value.into())),
        (OWN_ENCRYPTION, _) | ("ContentBasedDeduplication", true) => one_of(["true", "false"]),
        ("DeduplicationScope", true) => one_of(["queue", "messageGroup"]),
        ("FifoThroughputLimit", true) => one_of(["perQueue", "perMessageGroupId"]),
        ("DeduplicationScope" | "FifoThroughputLimit", false) => {
            refuse("InvalidAttributeName", format!("You can specify the {name} only when FifoQueue is set to true."))
        }
        ("FifoQueue", true) if value == "true" => Ok(Some(value.into())),
        ("FifoQueue", true) => bad_value(name, " Reason: Modifying queue type is not supported."),
        _ => unknown(name),
    }
}

fn access_policy(scene: &Scene, text: &str) -> Outcome<String> {
    let policy = policy::read(scene, text, "sqs").or_else(|_| bad_value("Policy", ""))?;
    Ok(path::merged(json!({"Version": "2008-10-17"}), &policy).to_string())
}

/// SQS shows the count as a number, even if it was given as text.
fn redrive_policy(scene: &Scene, source: &Record, policy: &Value) -> Result<Value, String> {
    if let Some(name) = ["deadLetterTargetArn", "maxReceiveCount"].iter().find(|name| policy[name].is_null()) {
        return Err(format!("Redrive policy does not contain mandatory attribute: {name}."));
    }
    let (arn, count) = (plain(&policy["deadLetterTargetArn"]), plain(&policy["maxReceiveCount"]));
    let Ok(count @ 1..=1000) = count.parse::<u32>() else {
        return Err(format!(
            "Invalid value for maxReceiveCount: {count}, valid values are from 1 to 1000 both inclusive."
        ));
    };
    let target = scene.referred(&KIND, &arn).filter(|target| target.text("QueueArn") == arn);
    let target = target.ok_or("Dead letter target does not exist.")?;
    if is_fifo(&target.id) != is_fifo(&source.id) {
        return Err("Dead-letter queue must be same type of queue as the source.".into());
    }
    let allowed: Value = serde_json::from_str(target.text("RedriveAllowPolicy")).unwrap_or_default();
    let is_listed = path::texts(&allowed, "sourceQueueArns").contains(&scene.arn(source));
    if matches!(allowed["redrivePermission"].as_str(), Some("denyAll" | "byQueue")) && !is_listed {
        return Err(format!("Queue {} does not have permission to use {arn} as a dead-letter queue.", source.id));
    }
    Ok(json!({"deadLetterTargetArn": arn, "maxReceiveCount": count}))
}

fn allow_policy(policy: Value) -> Result<Value, String> {
    match (policy["redrivePermission"].as_str(), path::texts(&policy, "sourceQueueArns").len()) {
        (Some(permission @ ("allowAll" | "denyAll")), 0) => Ok(json!({"redrivePermission": permission})),
        (Some("byQueue"), 1..=10) => Ok(policy),
        (Some("allowAll" | "denyAll"), _) => Err("sourceQueueArns can be given only with byQueue.".into()),
        (Some("byQueue"), _) => Err("When you use byQueue, sourceQueueArns must hold 1 to 10 queues.".into()),
        _ => Err("redrivePermission must be allowAll, denyAll or byQueue.".into()),
    }
}
