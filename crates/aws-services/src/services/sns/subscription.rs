//! Subscriptions, which their topic keeps by ARN as their attributes.

use super::topic::{KIND as TOPIC, check_arn};
use super::*;
use crate::services::events::pattern;
use crate::services::sqs::queue::is_fifo;

/// SNS chooses the key, so it is in the reply to the put and not in its input.
pub(super) const PART: Part = Part {
    name: "sns_topic_subscription",
    key: Some("SubscriptionArn"),
    put: "Subscribe",
    get: Some("GetSubscriptionAttributes"),
    list: Some(("ListSubscriptionsByTopic", "Subscriptions")),
    remove: Some("Unsubscribe"),
    absent: Absent::Refused(MISSING),
    ..Part::PLAIN
};

/// How long a web endpoint takes to confirm. Nobody reads mail here, so those subscriptions stay pending.
pub(super) static CONFIRMATION: Timing = Timing::seconds("sns_endpoint_confirmation", 2);
const MISSING: Refusal = Refusal { code: "NotFound", message: "Subscription does not exist" };

pub(super) fn stays_in_account(input: &Value, place: &Place) -> bool {
    let endpoint = input["Endpoint"].as_str().unwrap_or_default();
    endpoint.starts_with("arn:") && endpoint.split(':').nth(4) == Some(&place.account)
}

pub(super) fn is_pending(subscription: &Value) -> bool {
    subscription["PendingConfirmation"] == "true"
}

/// An endpoint need not exist.
fn check_endpoint(topic: &Record, protocol: &str, endpoint: &str) -> Result<(), String> {
    let is_arn_of = |service| endpoint.starts_with("arn:") && endpoint.split(':').nth(2) == Some(service);
    let (is_valid, otherwise) = match protocol {
        "sqs" => (is_arn_of("sqs"), "SQS endpoint ARN"),
        "lambda" => (is_arn_of("lambda"), "Lambda endpoint ARN"),
        "firehose" => (is_arn_of("firehose"), "Firehose endpoint ARN"),
        "application" => (is_arn_of("sns"), "Application endpoint arn invalid"),
        "http" | "https" => {
            (endpoint.starts_with(&format!("{protocol}://")), "Endpoint must match the specified protocol")
        }
        "email" | "email-json" => (endpoint.contains('@'), "Email address"),
        "sms" => (endpoint.trim_start_matches('+').starts_with(|first: char| first.is_ascii_digit()), "Endpoint"),
        _ => return Err(format!("Amazon SNS does not support this protocol string: {protocol}")),
    };
    match (is_fifo(&topic.id), protocol) {
        _ if !is_valid => Err(otherwise.into()),
        (false, "sqs") if is_fifo(endpoint) => {
            Err("Invalid parameter: Endpoint Reason: FIFO SQS Queues can not be subscribed to standard SNS topics"
                .into())
        }
        (true, "sqs") | (false, _) => Ok(()),
        (true, _) => Err(format!("Invalid protocol type: {protocol}")),
    }
}

pub(super) fn subscribe(scene: &mut Scene, input: &Value) -> Outcome {
    check_arn(scene, input, "TopicArn")?;
    let mut topic = scene.named(&TOPIC, input)?.clone();
    let [protocol, endpoint] = ["Protocol", "Endpoint"].map(|name| input[name].as_str().unwrap_or_default());
    check_endpoint(&topic, protocol, endpoint).or_else(invalid)?;
    let same = topic.entries(PART.name).find(|(_, own)| own["Protocol"] == protocol && own["Endpoint"] == endpoint);
    let existing = same.map(|(_, own)| own.clone());
    let mut subscription = existing.clone().unwrap_or_else(|| new(scene, &topic, input));
    set_attributes(&mut subscription, input, kept)?;
    if existing.is_some_and(|existing| shown(&existing) != shown(&subscription)) {
        return invalid("Attributes Reason: Subscription already exists with different attributes");
    }
    if protocol == "firehose" && subscription["SubscriptionRoleArn"].is_null() {
        return invalid("Delivery protocol [firehose] requires the attribute SubscriptionRoleArn");
    }
    if is_pending(&subscription) && protocol.starts_with("http") {
        scene.after(scene.duration(&CONFIRMATION), &topic, confirm_web_endpoints);
    }
    let arn = PART.key_in(&subscription);
    let is_withheld = is_pending(&subscription) && input["ReturnSubscriptionArn"] != true;
    topic.entries_mut(PART.name).insert(arn.clone(), subscription);
    scene.put(topic);
    Ok(json!({"SubscriptionArn": if is_withheld { "pending confirmation" } else { &arn }}))
}

fn new(scene: &mut Scene, topic: &Record, input: &Value) -> Value {
    let is_confirmed = input["Protocol"] == "sms" || stays_in_account(input, &scene.place);
    let id = scene.uuid(&format!("subscription {} {}", topic.id, input["Endpoint"]));
    json!({
        "SubscriptionArn": format!("{}:{id}", topic.text("TopicArn")),
        "TopicArn": topic.text("TopicArn"),
        "Owner": scene.place.account,
        "SubscriptionPrincipal": scene.caller,
        "Protocol": input["Protocol"],
        "Endpoint": input["Endpoint"],
        "PendingConfirmation": (!is_confirmed).to_string(),
        "ConfirmationWasAuthenticated": is_confirmed.to_string(),
        "RawMessageDelivery": "false",
        "FilterPolicyScope": "MessageAttributes",
    })
}

fn confirm_web_endpoints(_: &mut Scene, topic: &mut Record) {
    for subscription in topic.entries_mut(PART.name).values_mut() {
        if matches!(subscription["Protocol"].as_str(), Some("http" | "https")) {
            subscription["PendingConfirmation"] = "false".into();
        }
    }
}

/// `all` has the attributes as they would be after the call.
fn kept(all: &Value, name: &str, value: &str) -> Kept {
    let [protocol, topic, filter] =
        ["Protocol", "TopicArn", "FilterPolicy"].map(|name| all[name].as_str().unwrap_or_default());
    match name {
        "RawMessageDelivery" if value == "true" && !["sqs", "http", "https", "firehose"].contains(&protocol) => {
            Err(format!("Delivery protocol [{protocol}] does not support raw message delivery."))
        }
        "RawMessageDelivery" => one_of(name, &value.to_lowercase(), ["true", "false"]),
        "FilterPolicy" => filter_policy(value, all["FilterPolicyScope"] == "MessageBody"),
        "FilterPolicyScope" => {
            let scope = one_of(name, value, ["MessageBody", "MessageAttributes"])?;
            filter_policy(filter, value == "MessageBody").map(|_| scope)
        }
        "RedrivePolicy" | "DeliveryPolicy" | "ReplayPolicy" | "SubscriptionRoleArn" if value.is_empty() => Ok(None),
        "RedrivePolicy" => match document(name, value)?["deadLetterTargetArn"].as_str() {
            Some(queue)
                if queue.starts_with("arn:")
                    && is_fifo(topic)
                    && is_fifo(all["Endpoint"].as_str().unwrap_or_default())
                    && !is_fifo(queue) =>
            {
                Err("RedrivePolicy: must use a FIFO queue as DLQ for a FIFO Subscription to a FIFO Topic.".into())
            }
            Some(queue) if queue.starts_with("arn:") => Ok(Some(value.into())),
            _ => Err("RedrivePolicy: deadLetterTargetArn is an invalid arn".into()),
        },
        "DeliveryPolicy" => {
            attributes::check_retries(&document(name, value)?["healthyRetryPolicy"]).map(|()| Some(value.into()))
        }
        "ReplayPolicy" if is_fifo(topic) => document(name, value).map(|_| Some(value.into())),
        "SubscriptionRoleArn" => Ok(Some(value.into())),
        _ => Err("AttributeName".into()),
    }
}

/// The empty policy removes the filter.
fn filter_policy(text: &str, is_for_body: bool) -> Kept {
    let policy = if text.is_empty() { json!({}) } else { document("FilterPolicy", text)? };
    if policy == json!({}) {
        return Ok(None);
    }
    match pattern::check(&policy).map_err(|reason| format!("FilterPolicy: {reason}"))? {
        size if size.is_nested && !is_for_body => {
            Err("Filter policy scope MessageAttributes does not support nested filter policy".into())
        }
        size if size.keys > 5 => Err("FilterPolicy: Filter policy can not have more than 5 keys".into()),
        size if size.combinations > 150 => Err("FilterPolicy: Filter policy is too complex".into()),
        _ => Ok(Some(text.into())),
    }
}

/// The scope is shown only while there is a filter.
fn shown(subscription: &Value) -> Value {
    let is_shown = |name: &str| name != "FilterPolicyScope" || subscription["FilterPolicy"].is_string();
    let attributes = subscription.as_object().into_iter().flatten().filter(|(name, _)| is_shown(name));
    attributes.map(|(name, value)| (name.clone(), value.clone())).collect()
}

fn named<'a>(scene: &'a mut Scene, input: &Value) -> Outcome<Option<&'a mut Value>> {
    check_arn(scene, input, "SubscriptionArn")?;
    let topic = scene.named_mut(&TOPIC, input).ok();
    Ok(topic.and_then(|topic| topic.entries_mut(PART.name).get_mut(&PART.key_in(input))))
}

fn existing<'a>(scene: &'a mut Scene, input: &Value) -> Outcome<&'a mut Value> {
    named(scene, input)?.ok_or_else(|| refusal(MISSING.code, MISSING.message))
}

pub(super) fn get(scene: &mut Scene, input: &Value) -> Outcome {
    Ok(json!({"Attributes": shown(existing(scene, input)?)}))
}

pub(super) fn set_attribute(scene: &mut Scene, input: &Value) -> Outcome {
    set_attributes(existing(scene, input)?, input, kept).map(|()| json!({}))
}

pub(super) fn unsubscribe(scene: &mut Scene, input: &Value) -> Outcome {
    match named(scene, input)?.map(|subscription| is_pending(subscription)) {
        Some(true) => invalid("SubscriptionArn Reason: Cannot unsubscribe a subscription that is pending confirmation"),
        Some(false) => usual(scene, input),
        None => Ok(json!({})),
    }
}

fn listing<'a>(topics: impl Iterator<Item = &'a Record>) -> Value {
    let item = |(_, subscription): (_, &Value)| {
        let withheld = is_pending(subscription).then(|| json!({"SubscriptionArn": "PendingConfirmation"}));
        path::merged(subscription.clone(), &withheld.unwrap_or_default())
    };
    json!({"Subscriptions": topics.flat_map(|topic| topic.entries(PART.name)).map(item).collect::<Value>()})
}

pub(super) fn list(scene: &mut Scene, input: &Value) -> Outcome {
    check_arn(scene, input, "TopicArn")?;
    Ok(listing([scene.named(&TOPIC, input)?].into_iter()))
}

pub(super) fn list_all(scene: &mut Scene, _: &Value) -> Outcome {
    Ok(listing(scene.all(&TOPIC)))
}
