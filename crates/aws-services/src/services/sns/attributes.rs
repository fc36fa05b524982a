//! A topic's attributes: their defaults, their limits, and the form in which SNS shows them.

use super::*;
use crate::services::iam::role::is_assumable;
use crate::services::sqs::policy::{self, Flaw};
use crate::services::sqs::queue::is_fifo;

pub(super) fn defaults(place: &Place, arn: &str) -> Value {
    let actions = [
        "GetTopicAttributes",
        "SetTopicAttributes",
        "AddPermission",
        "RemovePermission",
        "DeleteTopic",
        "Subscribe",
        "ListSubscriptionsByTopic",
        "Publish",
    ];
    let statement = json!({
        "Sid": "__default_statement_ID",
        "Effect": "Allow",
        "Principal": {"AWS": "*"},
        "Action": actions.map(|action| format!("SNS:{action}")),
        "Resource": arn,
        "Condition": {"StringEquals": {"AWS:SourceOwner": place.account}},
    });
    let policy = json!({"Version": "2008-10-17", "Id": "__default_policy_ID", "Statement": [statement]});
    let usual = json!({"TopicArn": arn, "Owner": place.account, "DisplayName": "", "Policy": policy.to_string()});
    let fifo = json!({"FifoTopic": "true", "ContentBasedDeduplication": "false"});
    if is_fifo(arn) { path::merged(usual, &fifo) } else { usual }
}

pub(super) fn apply(scene: &Scene, topic: &mut Record, input: &Value) -> Outcome<()> {
    let is_fifo = is_fifo(&topic.id);
    set_attributes(&mut topic.fields, input, |_, name, value| kept(scene, is_fifo, name, value))?;
    if topic.fields["ArchivePolicy"].is_string() {
        topic.default_to(json!({"BeginningArchiveTime": scene.timestamp()}));
    } else if let Some(attributes) = topic.fields.as_object_mut() {
        attributes.shift_remove("BeginningArchiveTime");
    }
    Ok(())
}

fn kept(scene: &Scene, is_fifo: bool, name: &str, value: &str) -> Kept {
    let protocols = ["Application", "Firehose", "HTTP", "Lambda", "SQS"];
    let feedback = protocols.iter().find_map(|protocol| name.strip_prefix(protocol));
    match (name, feedback) {
        (_, Some("SuccessFeedbackRoleArn" | "FailureFeedbackRoleArn" | "SuccessFeedbackSampleRate"))
        | ("KmsMasterKeyId" | "DeliveryPolicy", _)
            if value.is_empty() =>
        {
            Ok(None)
        }
        (_, Some("SuccessFeedbackRoleArn" | "FailureFeedbackRoleArn")) => {
            if !is_assumable(scene, value, "sns.amazonaws.com") {
                return Err(format!("{name}: {value} is not a valid role to allow SNS to write to Cloudwatch Logs"));
            }
            Ok(Some(value.into()))
        }
        (_, Some("SuccessFeedbackSampleRate")) => match value.parse::<u8>() {
            Ok(rate @ 0..=100) => Ok(Some(rate.to_string())),
            _ => Err(format!("{name}: value provided is not an integer between 0-100")),
        },
        ("DisplayName", _) if value.chars().count() > 100 || value.contains(char::is_control) => Err(name.into()),
        ("DisplayName" | "KmsMasterKeyId", _) => Ok(Some(value.into())),
        ("Policy", _) => access_policy(scene, value),
        ("DeliveryPolicy", _) => delivery_policy(value),
        ("SignatureVersion", _) => one_of(name, value, ["1", "2"]),
        ("TracingConfig", _) => one_of(name, value, ["PassThrough", "Active"]),
        ("FifoTopic", _) if value == is_fifo.to_string() => Ok(is_fifo.then(|| value.into())),
        ("ContentBasedDeduplication", _) if is_fifo => one_of(name, value, ["true", "false"]),
        ("FifoThroughputScope", _) if is_fifo => one_of(name, value, ["Topic", "MessageGroup"]),
        ("ArchivePolicy", _) if is_fifo => archive_policy(value),
        _ => Err("AttributeName".into()),
    }
}

fn access_policy(scene: &Scene, text: &str) -> Kept {
    let reason = |flaw| match flaw {
        Flaw::Action(_) => "Policy statement action out of service scope!",
        Flaw::Principal(..) => "Policy Error: PrincipalNotFound",
        Flaw::RepeatedSid => "Every policy statement must have a unique ID",
        _ => "Policy Error: null",
    };
    Ok(Some(policy::read(scene, text, "sns").map_err(reason)?.to_string()))
}

fn delivery_policy(text: &str) -> Kept {
    let mut policy = document("DeliveryPolicy", text)?;
    if let Some(http) = policy.get_mut("http").and_then(Value::as_object_mut) {
        http.retain(|_, value| !value.is_null());
        http.entry("disableSubscriptionOverrides").or_insert(false.into());
    }
    check_retries(&policy["http"]["defaultHealthyRetryPolicy"])?;
    Ok(Some(policy.to_string()))
}

pub(super) fn check_retries(retries: &Value) -> Result<(), String> {
    let number = |name: &str| retries[name].as_i64();
    let reason = match (number("minDelayTarget"), number("maxDelayTarget"), number("numRetries")) {
        (Some(least), Some(most), _) if least > most => {
            "maxDelayTarget must be greater than or equal to minDelayTarget"
        }
        (_, Some(3601..), _) => "maxDelayTarget must be less than or equal to 3600",
        (.., Some(101..)) => "numRetries must be less than or equal to 100",
        _ => return Ok(()),
    };
    Err(format!("DeliveryPolicy: {reason}"))
}

/// The empty policy ends archiving.
fn archive_policy(text: &str) -> Kept {
    let policy = document("ArchivePolicy", text)?;
    match chaos_core::text::plain(&policy["MessageRetentionPeriod"]).parse::<u16>() {
        _ if policy == json!({}) => Ok(None),
        Ok(1..=365) => Ok(Some(policy.to_string())),
        _ => Err("ArchivePolicy: MessageRetentionPeriod must be between 1 and 365 days".into()),
    }
}

pub(super) fn effective_delivery_policy(topic: &Record) -> String {
    let own = document("", topic.text("DeliveryPolicy")).unwrap_or_default()["http"].clone();
    let retries = json!({
        "minDelayTarget": 20,
        "maxDelayTarget": 20,
        "numRetries": 3,
        "numMaxDelayRetries": 0,
        "numNoDelayRetries": 0,
        "numMinDelayRetries": 0,
        "backoffFunction": "linear",
    });
    let usual = json!({
        "disableSubscriptionOverrides": false,
        "defaultRequestPolicy": {"headerContentType": "text/plain; charset=UTF-8"},
    });
    let mut http = path::merged(usual, &own);
    http["defaultHealthyRetryPolicy"] = path::merged(retries, &own["defaultHealthyRetryPolicy"]);
    json!({"http": http}).to_string()
}
