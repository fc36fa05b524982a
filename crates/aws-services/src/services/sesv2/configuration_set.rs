//! Configuration sets. The first API's create takes no tags, so a run's are always added afterwards.

use super::*;

pub static KIND: Kind = Kind {
    name: "sesv2_configuration_set",
    variants: &["ses_configuration_set"],
    service: "sesv2",
    id: Id {
        named: Naming::At(&["ConfigurationSetName", "ConfigurationSet.Name", "ResourceArn"]),
        arn: "ses:{region}:{account}:configuration-set/{id}",
        input: |it| json!({"ConfigurationSetName": it.id}),
        ..Id::NAME
    },
    create: Create {
        actions: &["CreateConfigurationSet", "ses:CreateConfigurationSet"],
        repeat: |_, _| Repeat::Conflict(Refusal { code: TAKEN, message: "Configuration set <{id}> already exists." }),
        ..Create::PLAIN
    },
    read: Read {
        action: "GetConfigurationSet",
        missing: Refusal { code: NOT_FOUND, message: "Configuration set <{id}> does not exist." },
        ..Read::PLAIN
    },
    list: List { action: "ListConfigurationSets", at: "ConfigurationSets", ..List::PLAIN },
    tags: Some(Tags { on_create: "", input: Some(|it| json!({"ResourceArn": it.arn()})), ..Tags::USUAL }),
    changes: &[
        "PutConfigurationSetArchivingOptions",
        "PutConfigurationSetDeliveryOptions",
        "PutConfigurationSetReputationOptions",
        "PutConfigurationSetSendingOptions",
        "PutConfigurationSetSuppressionOptions",
        "PutConfigurationSetTrackingOptions",
        "PutConfigurationSetVdmOptions",
        "UpdateConfigurationSetEventDestination",
        "ses:CreateConfigurationSetEventDestination",
        "ses:CreateConfigurationSetTrackingOptions",
        "ses:DeleteConfigurationSetEventDestination",
        "ses:DeleteConfigurationSetTrackingOptions",
        "ses:PutConfigurationSetDeliveryOptions",
        "ses:UpdateConfigurationSetEventDestination",
        "ses:UpdateConfigurationSetReputationMetricsEnabled",
        "ses:UpdateConfigurationSetSendingEnabled",
        "ses:UpdateConfigurationSetTrackingOptions",
    ],
    lookups: &["GetConfigurationSetEventDestinations"],
    parts: &[destination::PART],
    delete: Delete { actions: &["DeleteConfigurationSet", "ses:DeleteConfigurationSet"], ..Delete::PLAIN },
    example: Example { needs: &[], input: |given| json!({"ConfigurationSetName": given.name}) },
    embedded: Rules {
        quota: Some(&QUOTA),
        make,
        change: put_options,
        show: |_, set| path::merged(set.fields.clone(), &json!({"Tags": set.tags})),
        listed: |_, set, _| Some(set.id.as_str().into()),
        handlers: &[
            ("GetConfigurationSetEventDestinations", destination::list),
            ("UpdateConfigurationSetEventDestination", destination::update),
        ],
        ..Rules::PLAIN
    },
    ..Kind::PLAIN
};

pub static QUOTA: Quota = quota("sesv2_configuration_set");

fn make(scene: &mut Scene, set: &mut Record, input: &Value) -> Outcome<()> {
    if set.id.len() > 64 || !set.id.chars().all(|own| own.is_ascii_alphanumeric() || "-_".contains(own)) {
        return invalid(format!(
            "Invalid configuration set name <{}>: only alphanumeric ASCII characters, '_', and '-' are allowed.",
            set.id
        ));
    }
    set.tags = tags_in(&input["Tags"]);
    complete(scene, set);
    Ok(())
}

fn complete(scene: &Scene, set: &mut Record) {
    set.fields["ConfigurationSetName"] = set.id.as_str().into();
    // Some SDKs leave out a switch that is off.
    let is_on = set.fields.get("SendingOptions").is_none();
    path::fill_in(&mut set.fields, "SendingOptions", json!({"SendingEnabled": is_on}));
    let reputation = json!({"ReputationMetricsEnabled": false, "LastFreshStart": scene.timestamp()});
    path::fill_in(&mut set.fields, "ReputationOptions", reputation);
    if !set.fields["DeliveryOptions"].is_null() {
        path::fill_in(&mut set.fields, "DeliveryOptions", json!({"TlsPolicy": "OPTIONAL"}));
    }
}

/// Each put replaces the group of options that its name ends in, and one with no options removes the group.
fn put_options(scene: &mut Scene, set: &mut Record, input: &Value) -> Outcome<()> {
    let group = scene.action().trim_start_matches("PutConfigurationSet");
    let mut options = input.get(group).unwrap_or(input).as_object().cloned().unwrap_or_default();
    options.retain(|name, own| name != "ConfigurationSetName" && !own.is_null());
    set.fields[group] = (!options.is_empty()).then_some(options).into();
    complete(scene, set);
    Ok(())
}
