//! Configuration sets and their event destinations, in the first API's words.

use super::*;
use crate::services::sesv2::configuration_set::KIND;
use crate::services::sesv2::destination::PART;

const CODES: [&str; 3] = ["ConfigurationSetDoesNotExist", "ConfigurationSetAlreadyExists", "InvalidConfigurationSet"];
/// The members of a destination that the APIs spell differently: the first's, then the second's.
const SPELLINGS: [(&str, &str); 4] = [
    ("SNSDestination", "SnsDestination"),
    ("TopicARN", "TopicArn"),
    ("IAMRoleARN", "IamRoleArn"),
    ("DeliveryStreamARN", "DeliveryStreamArn"),
];
/// Likewise for values.
#[rustfmt::skip]
const CONSTANTS: [(&str, &str); 11] = [
    ("send", "SEND"), ("reject", "REJECT"), ("bounce", "BOUNCE"), ("complaint", "COMPLAINT"), ("delivery", "DELIVERY"),
    ("open", "OPEN"), ("click", "CLICK"), ("renderingFailure", "RENDERING_FAILURE"), ("messageTag", "MESSAGE_TAG"),
    ("emailHeader", "EMAIL_HEADER"), ("linkTag", "LINK_TAG"),
];

#[derive(Clone, Copy)]
enum To {
    First,
    Second,
}

fn translated(value: &Value, member: &str, to: To) -> Value {
    let word = |pairs: &[(&'static str, &'static str)], own: &str| {
        let mut pairs =
            pairs.iter().map(|&(first, second)| if let To::First = to { (second, first) } else { (first, second) });
        pairs.find(|(from, _)| *from == own).map_or(own, |(_, other)| other).to_owned()
    };
    match value {
        Value::Array(items) => items.iter().map(|item| translated(item, member, to)).collect(),
        Value::Object(members) => {
            members.iter().map(|(name, own)| (word(&SPELLINGS, name), translated(own, name, to))).collect()
        }
        Value::String(own) if matches!(member, "MatchingEventTypes" | "DimensionValueSource") => {
            word(&CONSTANTS, own).into()
        }
        _ => value.clone(),
    }
}

pub(super) fn as_usual(scene: &mut Scene, input: &Value) -> Outcome {
    recoded(usual(scene, input), CODES)
}

fn second_description(scene: &mut Scene, input: &Value) -> Outcome {
    recoded(scene.named(&KIND, input).map(|set| set.fields.clone()), CODES)
}

pub(super) fn describe(scene: &mut Scene, input: &Value) -> Outcome {
    let set = second_description(scene, input)?;
    let destinations = scene.named(&KIND, input)?.entries(PART.name).map(|(_, own)| translated(own, "", To::First));
    let groups = [
        ("eventDestinations", "EventDestinations", destinations.collect()),
        ("trackingOptions", "TrackingOptions", set["TrackingOptions"].clone()),
        (
            "reputationOptions",
            "ReputationOptions",
            path::merged(set["ReputationOptions"].clone(), &set["SendingOptions"]),
        ),
        (
            "deliveryOptions",
            "DeliveryOptions",
            path::text(&set, "DeliveryOptions.TlsPolicy").map(|own| json!({"TlsPolicy": pascal_case(&own)})).into(),
        ),
    ];
    let asked = path::texts(input, "ConfigurationSetAttributeNames");
    let shown = groups
        .into_iter()
        .filter(|(name, ..)| asked.iter().any(|own| own == name))
        .map(|(_, member, own)| (member, own));
    Ok(path::merged(shown.collect(), &json!({"ConfigurationSet": {"Name": set["ConfigurationSetName"]}})))
}

pub(super) fn list(scene: &mut Scene, _: &Value) -> Outcome {
    Ok(json!({"ConfigurationSets": Vec::from_iter(scene.all(&KIND).map(|set| json!({"Name": set.id})))}))
}

pub(super) fn put_options(scene: &mut Scene, input: &Value) -> Outcome {
    let (group, mut options) = match scene.action() {
        "UpdateConfigurationSetReputationMetricsEnabled" => {
            ("Reputation", json!({"ReputationMetricsEnabled": input["Enabled"]}))
        }
        "UpdateConfigurationSetSendingEnabled" => ("Sending", json!({"SendingEnabled": input["Enabled"]})),
        "PutConfigurationSetDeliveryOptions" => (
            "Delivery",
            json!({"TlsPolicy": path::text(input, "DeliveryOptions.TlsPolicy").map(|own| own.to_uppercase())}),
        ),
        _ => ("Tracking", input["TrackingOptions"].clone()),
    };
    options["ConfigurationSetName"] = input["ConfigurationSetName"].clone();
    recoded(scene.call(&format!("sesv2:PutConfigurationSet{group}Options"), &options), CODES)
}

pub(super) fn put_destination(scene: &mut Scene, input: &Value) -> Outcome {
    let given = &input["EventDestination"];
    let invalid = match given {
        _ if !given["SNSDestination"].is_null() => "InvalidSNSDestination",
        _ if !given["KinesisFirehoseDestination"].is_null() => "InvalidFirehoseDestination",
        _ => INVALID,
    };
    let mut second = translated(input, "", To::Second);
    second["EventDestinationName"] = given["Name"].clone();
    on_destination(scene, &second, invalid)
}

pub(super) fn delete_destination(scene: &mut Scene, input: &Value) -> Outcome {
    on_destination(scene, input, INVALID)
}

/// The second API has an action of the same name.
fn on_destination(scene: &mut Scene, input: &Value, invalid: &str) -> Outcome {
    second_description(scene, input)?;
    let answer = scene.call(&format!("sesv2:{}", scene.action()), input);
    recoded(answer, ["EventDestinationDoesNotExist", "EventDestinationAlreadyExists", invalid])
}
