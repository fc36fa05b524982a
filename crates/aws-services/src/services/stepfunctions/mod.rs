//! Step Functions. The embedded cloud checks definitions, and runs none.

use super::prelude::*;

mod alias;
mod definition;
mod version;

kinds! {
    activity,
    machine,
}

pub static SERVICE: Service = Service {
    id: "stepfunctions",
    kinds: KINDS,
    other_types: &["sfn_alias"],
    data_sources: &["sfn_activity", "sfn_alias", "sfn_state_machine", "sfn_state_machine_versions"],
    reads: &["ValidateStateMachineDefinition"],
    false_reads: &["GetActivityTask"],
    dangers: &[
        Danger::always("Start*Execution", "run a state machine"),
        Danger::always("RedriveExecution", "run a state machine"),
        Danger::always("TestState", "run a state"),
    ],
    timings: &[&machine::DELETION],
    quotas: &[&machine::QUOTA, &activity::QUOTA],
    handlers: &[
        ("ValidateStateMachineDefinition", definition::validate),
        ("ListTagsForResource", tag_call),
        ("TagResource", tag_call),
        ("UntagResource", tag_call),
    ],
    ..Service::PLAIN
};

const TAGS: Tags = Tags {
    on_create: "tags",
    at: "tags",
    add: ("TagResource", "tags"),
    remove: ("UntagResource", "tagKeys"),
    input: Some(|it| json!({"resourceArn": it.arn()})),
    ..Tags::USUAL
};

/// The calls for tags have a code of their own for what is missing, whatever its kind.
fn tag_call(scene: &mut Scene, input: &Value) -> Outcome {
    let arn = arn_at(input, "resourceArn")?;
    if !KINDS.iter().any(|kind| scene.referred(kind, arn).is_some()) {
        return not_found(arn);
    }
    usual(scene, input)
}

fn not_found<T>(arn: &str) -> Outcome<T> {
    refuse("ResourceNotFound", format!("Resource not found: '{arn}'"))
}

/// Only a create takes a name in place of an ARN.
fn arn_at<'a>(input: &'a Value, member: &str) -> Outcome<&'a str> {
    match input[member].as_str().unwrap_or_default() {
        arn if arn.starts_with("arn:") => Ok(arn),
        other => refuse("InvalidArn", format!("Invalid Arn: 'Invalid ARN prefix: {other}'")),
    }
}

/// A delete of what is not there succeeds.
fn delete_if_there(scene: &mut Scene, kind: &'static Kind, input: &Value, member: &str) -> Outcome {
    if scene.referred(kind, arn_at(input, member)?).is_none() {
        return Ok(json!({}));
    }
    usual(scene, input)
}

fn check_name(name: &str) -> Outcome<()> {
    if name.chars().any(|own| own.is_whitespace() || own.is_control() || r#"<>{}[]?*#"%\^|~`$&,;:/"#.contains(own)) {
        return refuse("InvalidName", format!("Invalid Name: '{name}'"));
    }
    Ok(())
}

/// The encryption that an input asks for, with AWS's defaults.
fn encryption(input: &Value) -> Value {
    let defaults = match path::text(input, "encryptionConfiguration.kmsKeyId") {
        Some(_) => json!({"kmsDataKeyReusePeriodSeconds": 300}),
        None => json!({"type": "AWS_OWNED_KEY"}),
    };
    path::merged(defaults, &input["encryptionConfiguration"])
}

fn check_encryption(scene: &mut Scene, encryption: &Value) -> Outcome<()> {
    let fault = match (encryption["type"] == "AWS_OWNED_KEY", encryption["kmsKeyId"].as_str()) {
        (true, None) => return Ok(()),
        (true, Some(_)) => "Must not set 'kmsKeyId' when 'type' is 'AWS_OWNED_KEY'".into(),
        (false, None) => "Must set 'kmsKeyId' when 'type' is 'CUSTOMER_MANAGED_KMS_KEY'".into(),
        (false, Some(key)) => match crate::services::kms::usable(scene, key) {
            Ok(_) => return Ok(()),
            Err(error) => error.message,
        },
    };
    refuse("InvalidEncryptionConfiguration", format!("Invalid Encryption Configuration: {fault}"))
}

fn invalid<T>(message: impl Into<String>) -> Outcome<T> {
    refuse(SERVICE.invalid, message)
}
