//! Topics. A record's fields are the topic's attributes.

use super::*;
use crate::services::sqs::queue::{is_fifo, is_valid_name};

pub static KIND: Kind = Kind {
    name: "sns_topic",
    service: "sns",
    id: Id {
        named: Naming::At(&["TopicArn", "ResourceArn", "SubscriptionArn", "Name"]),
        // A subscription's ARN is its topic's, a colon and an id.
        of_reference: Some(|reference, place| Some(KIND.id.of_plain(reference, place)?.split(':').next()?.into())),
        arn: "sns:{region}:{account}:{id}",
        input: |it| json!({"TopicArn": it.arn()}),
        ..Id::NAME
    },
    create: Create { actions: &["CreateTopic"], repeat: |_, _| Repeat::Adopts, ..Create::PLAIN },
    read: Read {
        action: "GetTopicAttributes",
        at: "Attributes",
        missing: Refusal { code: "NotFound", message: "Topic does not exist" },
        also_missing: &["ResourceNotFound"],
        ..Read::PLAIN
    },
    list: List { action: "ListTopics", at: "Topics", ..List::PLAIN },
    tags: Some(Tags { input: Some(|it| json!({"ResourceArn": it.arn()})), ..Tags::USUAL }),
    changes: &["SetTopicAttributes", "SetSubscriptionAttributes"],
    parts: &[subscription::PART, DATA_PROTECTION],
    uses: &[Use { kind: "kms_key", named: Naming::At(&["KmsMasterKeyId"]) }],
    delete: Delete {
        actions: &["DeleteTopic"],
        first: &[Clear { list: "GetTopicAttributes", remove: "SetTopicAttributes", inputs: end_archiving }],
        ..Delete::PLAIN
    },
    example: Example { needs: &[], input: |given| json!({"Name": given.name}) },
    embedded: Rules {
        quota: Some(&QUOTA),
        make,
        adopt,
        delete,
        show,
        handlers: &[
            ("GetTopicAttributes", |scene, input| {
                check_arn(scene, input, "TopicArn").and_then(|()| usual(scene, input))
            }),
            ("SetTopicAttributes", set_attribute),
            ("DeleteTopic", |scene, input| {
                check_arn(scene, input, "TopicArn")?;
                if scene.named(&KIND, input).is_ok() { usual(scene, input) } else { Ok(json!({})) }
            }),
            ("ListTagsForResource", tag),
            ("TagResource", tag),
            ("UntagResource", tag),
            ("Subscribe", subscription::subscribe),
            ("GetSubscriptionAttributes", subscription::get),
            ("SetSubscriptionAttributes", subscription::set_attribute),
            ("ListSubscriptionsByTopic", subscription::list),
            ("Unsubscribe", subscription::unsubscribe),
        ],
        ..Rules::PLAIN
    },
    ..Kind::PLAIN
};

pub static QUOTA: Quota = Quota {
    name: "sns_topic",
    usual: 100_000,
    code: "TopicLimitExceeded",
    message: "Could not create topic: the account has reached its limit of {limit} topics.",
};

const DATA_PROTECTION: Part = Part {
    name: "sns_topic_data_protection_policy",
    put: "PutDataProtectionPolicy",
    get: Some("GetDataProtectionPolicy"),
    check: |_, topic, input| check_data_protection(topic, input),
    ..Part::PLAIN
};

fn end_archiving(topic: &Target, reply: &Value) -> Vec<Value> {
    let end = |_| json!({"TopicArn": topic.arn(), "AttributeName": "ArchivePolicy", "AttributeValue": "{}"});
    path::text(reply, "Attributes.ArchivePolicy").filter(|policy| policy != "{}").map(end).into_iter().collect()
}

/// SNS takes no bare names, and no ARN of another region.
pub(super) fn check_arn(scene: &Scene, input: &Value, member: &str) -> Outcome<()> {
    let elements: Vec<&str> = input[member].as_str().unwrap_or_default().split(':').collect();
    match elements[..] {
        [_, _, "sns", region, account, _, ..] if region == scene.place.region && account == scene.place.account => {
            Ok(())
        }
        [_, _, "sns", region, _, _, ..] if region == scene.place.region => {
            not_modelled("the topics of another account")
        }
        [_, _, _, _, _, _, ..] => invalid(member),
        _ => invalid(format!("{member} Reason: An ARN must have at least 6 elements, not {}", elements.len())),
    }
}

fn check_data_protection(topic: &Record, input: &Value) -> Outcome<()> {
    let Some(text) = path::text(input, "DataProtectionPolicy") else { return Ok(()) };
    if is_fifo(&topic.id) {
        return invalid("DataProtectionPolicy Reason: FIFO topics do not support data protection policies");
    }
    let policy = document("DataProtectionPolicy", &text).or_else(invalid)?;
    match ["Name", "Version", "Statement"].iter().find(|name| policy[name].is_null()) {
        Some(name) => invalid(format!("DataProtectionPolicy Reason: {name} is required")),
        None => Ok(()),
    }
}

fn make(scene: &mut Scene, topic: &mut Record, input: &Value) -> Outcome<()> {
    let wants_fifo = input["Attributes"]["FifoTopic"] == "true";
    match (is_valid_name(input["Name"].as_str().unwrap_or_default(), wants_fifo, 256), wants_fifo) {
        (true, _) => {}
        (false, false) => return invalid("Topic Name"),
        (false, true) => {
            return invalid(
                "Fifo Topic names must end with .fifo and must be made up of only uppercase and lowercase ASCII letters, numbers, underscores, and hyphens, and must be between 1 and 256 characters long.",
            );
        }
    }
    topic.fields = attributes::defaults(&scene.place, &scene.arn(topic));
    attributes::apply(scene, topic, input)?;
    check_data_protection(topic, input)?;
    if let Some(policy) = path::text(input, "DataProtectionPolicy") {
        topic.entries_mut(DATA_PROTECTION.name).insert(String::new(), json!({"DataProtectionPolicy": policy}));
    }
    Ok(())
}

/// Only what the call gives is compared.
fn adopt(scene: &mut Scene, topic: &mut Record, input: &Value) -> Outcome<()> {
    let (mut wanted, tags) = (topic.clone(), tags_in(&input["Tags"]));
    attributes::apply(scene, &mut wanted, input)?;
    if wanted.fields != topic.fields {
        return invalid("Attributes Reason: Topic already exists with different attributes");
    }
    if !tags.is_empty() && tags != topic.tags {
        return invalid("Tags Reason: Topic already exists with different tags");
    }
    Ok(())
}

fn delete(_: &mut Scene, topic: &mut Record, _: &Value) -> Outcome<Afterwards> {
    if topic.fields["ArchivePolicy"].is_string() {
        return refuse("InvalidState", "Invalid state: Cannot delete a topic with an ArchivePolicy");
    }
    Ok(Afterwards::Gone)
}

fn show(_: &Scene, topic: &Record) -> Value {
    let all = || topic.entries(subscription::PART.name);
    let pending = all().filter(|(_, own)| subscription::is_pending(own)).count();
    let derived = json!({
        "SubscriptionsConfirmed": (all().count() - pending).to_string(),
        "SubscriptionsPending": pending.to_string(),
        "SubscriptionsDeleted": "0",
        "EffectiveDeliveryPolicy": attributes::effective_delivery_policy(topic),
    });
    path::merged(topic.fields.clone(), &derived)
}

fn set_attribute(scene: &mut Scene, input: &Value) -> Outcome {
    check_arn(scene, input, "TopicArn")?;
    let mut topic = scene.named(&KIND, input)?.clone();
    if input["AttributeName"] == "FifoTopic" {
        return invalid("AttributeName");
    }
    attributes::apply(scene, &mut topic, input)?;
    scene.put(topic);
    Ok(json!({}))
}

fn tag(scene: &mut Scene, input: &Value) -> Outcome {
    check_arn(scene, input, "ResourceArn")?;
    scene.named(&KIND, input).or_else(|_| refuse("ResourceNotFound", "Resource does not exist"))?;
    if tags_in(&input["Tags"]).len() < path::items(input, "Tags").len() {
        return invalid("Duplicated keys are not allowed.");
    }
    usual(scene, input)
}
