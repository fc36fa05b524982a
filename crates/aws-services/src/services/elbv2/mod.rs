//! Elastic Load Balancing: application, network and gateway load balancers.

use super::prelude::*;

mod action;
mod attributes;
mod condition;
mod listener_certificate;
mod log_bucket;
mod network;
pub mod target;

kinds! {
    balancer,
    listener,
    rule,
    target_group,
}

pub static SERVICE: Service = Service {
    id: "elbv2",
    kinds: KINDS,
    other_types: &[
        "alb",
        "alb_listener",
        "alb_listener_certificate",
        "alb_listener_rule",
        "alb_target_group",
        "alb_target_group_attachment",
        "lb_listener_certificate",
        "lb_target_group_attachment",
    ],
    data_sources: &[
        "alb",
        "alb_listener",
        "alb_target_group",
        "elb_hosted_zone_id",
        "elb_service_account",
        "lb",
        "lb_hosted_zone_id",
        "lb_listener",
        "lb_listener_rule",
        "lb_target_group",
        "lbs",
    ],
    dangers: &[Danger {
        action: "ModifyCapacityReservation",
        when: |input, _| input["ResetCapacityReservation"] != true,
        would: "reserve capacity that is billed whether or not it is used",
    }],
    invalid: "ValidationError",
    timings: &[&balancer::CREATE, &network::RELEASE, &target::FIRST_CHECKS],
    quotas: &[&balancer::QUOTA, &listener::QUOTA, &listener_certificate::QUOTA, &rule::QUOTA, &target_group::QUOTA],
    admit: refuse_stale_arns,
    handlers: &[("DescribeTags", describe_tags), ("AddTags", tag_one), ("RemoveTags", tag_one)],
    ..Service::PLAIN
};

const TAGS: Tags = Tags {
    list: Some("DescribeTags"),
    at: "TagDescriptions.Tags",
    add: ("AddTags", "Tags"),
    remove: ("RemoveTags", "TagKeys"),
    input: Some(|it| json!({"ResourceArns": [it.arn()]})),
    ..Tags::USUAL
};

/// The name in a reference. In an ARN it is followed by a part that AWS chooses.
fn name_in(kind: &Kind, reference: &str, place: &Place) -> Option<String> {
    let path = kind.id.of_plain(reference, place)?;
    if reference.starts_with("arn:") { path.rsplit('/').nth(1).map(Into::into) } else { Some(path) }
}

/// The part of a new ARN that AWS chooses.
fn suffix(scene: &mut Scene, name: &str) -> String {
    format!("{:016x}", scene.random(&format!("elbv2 {name}")) as u64)
}

/// What has this very ARN, and not only the name in it.
fn with_arn<'a>(scene: &'a Scene, kind: &'static Kind, arn: &str) -> Outcome<&'a Record> {
    if !arn.starts_with("arn:") {
        return invalid(format!("'{arn}' must be in ARN format"));
    }
    let missing = || refusal(kind.read.missing.code, kind.read.missing.message);
    scene.referred(kind, arn).filter(|record| scene.arn(record) == arn).ok_or_else(missing)
}

/// The ARN of something deleted does not stand for its namesake.
fn refuse_stale_arns(scene: &mut Scene, input: &Value) -> Outcome<()> {
    for kind in KINDS.iter().filter(|_| !scene.action().starts_with("Delete")) {
        let member = kind.id.arn_at.unwrap_or_default();
        for arn in [member, &format!("{member}s")].into_iter().flat_map(|at| path::texts(input, at)) {
            with_arn(scene, kind, &arn)?;
        }
    }
    Ok(())
}

/// Deleting a balancer or a target group that is not there succeeds.
fn delete_if_there(scene: &mut Scene, kind: &'static Kind, input: &Value) -> Outcome {
    match with_arn(scene, kind, input[kind.id.arn_at.unwrap_or_default()].as_str().unwrap_or_default()) {
        Ok(_) => usual(scene, input),
        Err(error) if error.code == kind.read.missing.code => Ok(json!({})),
        Err(error) => Err(error),
    }
}

fn tagged<'a>(scene: &'a Scene, arn: &str) -> Outcome<&'a Record> {
    match KINDS.iter().find(|kind| arn.starts_with(&scene.place.arn(kind.id.arn, ""))) {
        Some(kind) => with_arn(scene, kind, arn),
        None => invalid(format!("'{arn}' is not a valid load balancer, target group, listener or rule ARN")),
    }
}

fn describe_tags(scene: &mut Scene, input: &Value) -> Outcome {
    let describe = |arn: String| Ok(json!({"Tags": tagged(scene, &arn)?.tags, "ResourceArn": arn}));
    let described: Outcome = path::texts(input, "ResourceArns").into_iter().map(describe).collect();
    Ok(json!({"TagDescriptions": described?}))
}

fn tag_one(scene: &mut Scene, input: &Value) -> Outcome {
    let [arn] = &path::texts(input, "ResourceArns")[..] else {
        return invalid("Only one resource can be tagged at a time");
    };
    tagged(scene, arn)?;
    usual(scene, input)
}

/// Lists a kind, unless one of the names asked for is missing.
fn describe(scene: &mut Scene, kind: &'static Kind, input: &Value) -> Outcome {
    path::values(input, "Names").into_iter().try_for_each(|name| scene.named(kind, name).map(drop))?;
    usual(scene, input)
}

/// Its description, if a list's input asks for it by name or ARN, or asks for all.
fn if_asked_for(scene: &Scene, record: &Record, input: &Value) -> Option<Value> {
    let asked = record.kind.id.all_in(input, &scene.place);
    (asked.is_empty() || asked.contains(&record.id)).then(|| scene.show(record))
}

fn check_name(noun: &str, name: &str) -> Outcome<()> {
    let rule = match name {
        _ if name.len() > 32 => "cannot be longer than '32' characters",
        _ if name.starts_with('-') || name.ends_with('-') => "cannot begin or end with a hyphen(-)",
        _ if !name.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '-') => {
            "can only contain characters that are alphanumeric characters and hyphens(-)"
        }
        _ => return Ok(()),
    };
    invalid(format!("{noun} name '{name}' {rule}"))
}

fn invalid<T>(message: impl Into<String>) -> Outcome<T> {
    refuse(SERVICE.invalid, message)
}

fn misconfigured<T>(message: impl Into<String>) -> Outcome<T> {
    refuse("InvalidConfigurationRequest", message)
}
