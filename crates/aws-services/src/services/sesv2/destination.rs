//! Where a configuration set publishes its events.

use super::*;
use crate::services::iam::role::is_assumable;
use crate::services::sns::topic;

/// Its list is not declared, since that gives the key under another name.
pub const PART: Part = Part {
    name: "sesv2_configuration_set_event_destination",
    key: Some("EventDestinationName"),
    put: "CreateConfigurationSetEventDestination",
    remove: Some("DeleteConfigurationSetEventDestination"),
    absent: Absent::Refused(ABSENT),
    check: |scene, set, kept| match set.part(PART.name, &PART.key_in(kept)) {
        Some(_) => refuse(TAKEN, format!("Event destination <{}> already exists.", PART.key_in(kept))),
        None => described(scene, kept).map(|described| *kept = described),
    },
    ..Part::PLAIN
};

const ABSENT: Refusal = Refusal { code: NOT_FOUND, message: "No EventDestination found for {id}" };

pub(super) fn list(scene: &mut Scene, input: &Value) -> Outcome {
    let destinations = scene.named(&configuration_set::KIND, input)?.entries(PART.name).map(|(_, own)| own);
    Ok(json!({"EventDestinations": Vec::from_iter(destinations)}))
}

pub(super) fn update(scene: &mut Scene, input: &Value) -> Outcome {
    let (mut set, name) = (scene.named(&configuration_set::KIND, input)?.clone(), PART.key_in(input));
    if set.entries_mut(PART.name).insert(name.clone(), described(scene, input)?).is_none() {
        return Err(ABSENT.about(&scene.target(&set), &name));
    }
    scene.put(set);
    Ok(json!({}))
}

fn described(scene: &Scene, input: &Value) -> Outcome {
    let own = &input["EventDestination"];
    let targets =
        own.as_object().into_iter().flatten().filter(|(name, own)| name.ends_with("Destination") && !own.is_null());
    if targets.count() != 1 {
        return invalid("Please provide one and only one destination with each request.");
    }
    path::text(own, "SnsDestination.TopicArn").iter().try_for_each(|topic| check_topic(scene, topic))?;
    let role = path::text(own, "KinesisFirehoseDestination.IamRoleArn");
    if let Some(role) = role.filter(|role| !is_assumable(scene, role, "ses.amazonaws.com")) {
        return invalid(format!("Could not assume IAM role <{role}>."));
    }
    Ok(path::merged(json!({"Name": input["EventDestinationName"], "Enabled": false}), own))
}

/// Another account's topic is taken to exist.
pub(super) fn check_topic(scene: &Scene, arn: &str) -> Outcome<()> {
    let is_foreign = arn.split(':').nth(4).is_some_and(|account| account != scene.place.account);
    match is_foreign || scene.referred(&topic::KIND, arn).is_some() {
        true => Ok(()),
        false => invalid(format!("SNS topic <{arn}> not found.")),
    }
}
