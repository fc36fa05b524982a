//! Capacity providers: Fargate's two, which every account has, and those for Auto Scaling groups.

use super::*;
use crate::services::autoscaling;

pub static KIND: Kind = Kind {
    name: "ecs_capacity_provider",
    service: "ecs",
    id: Id {
        named: Naming::At(&["name", "capacityProvider", "capacityProviders", "resourceArn"]),
        arn: "ecs:{region}:{account}:capacity-provider/{id}",
        input: |it| json!({"capacityProvider": it.id}),
        ..Id::NAME
    },
    create: Create {
        actions: &["CreateCapacityProvider"],
        made_at: "capacityProvider",
        repeat: |_, _| Repeat::Conflict(TAKEN),
        acts_on: USES,
        ..Create::PLAIN
    },
    read: Read {
        action: "DescribeCapacityProviders",
        input: Some(|it| json!({"capacityProviders": [it.id], "include": ["TAGS"]})),
        at: "capacityProviders",
        missing: Refusal { code: CLIENT, message: "The specified capacity provider does not exist." },
        ..Read::PLAIN
    },
    list: List {
        action: "DescribeCapacityProviders",
        at: "capacityProviders",
        keeps: |item, _| !FARGATE.iter().any(|name| item["name"] == *name),
        ..List::PLAIN
    },
    tags: Some(TAGS),
    changes: &["UpdateCapacityProvider"],
    uses: USES,
    delete: Delete { actions: &["DeleteCapacityProvider"], ..Delete::PLAIN },
    standing,
    example: Example {
        needs: &["autoscaling_group"],
        input: |given| {
            let group = json!({"autoScalingGroupArn": given.arn("autoscaling_group")});
            json!({"name": given.name, "autoScalingGroupProvider": group})
        },
    },
    embedded: Rules {
        make,
        change,
        delete,
        handlers: &[
            ("CreateCapacityProvider", |scene, input| create_anew(scene, &KIND, input)),
            ("DescribeCapacityProviders", |scene, input| {
                let mut names = path::texts(input, "capacityProviders");
                if names.is_empty() {
                    names = scene.all(&KIND).filter(|own| is_active(own)).map(|own| own.id.clone()).collect();
                }
                Ok(describe(scene, &KIND, names, input))
            }),
        ],
        ..Rules::PLAIN
    },
    ..Kind::PLAIN
};

pub(super) const FARGATE: [&str; 2] = ["FARGATE", "FARGATE_SPOT"];
const SETTINGS: &str = "autoScalingGroupProvider";
const GROUP: &str = "autoScalingGroupProvider.autoScalingGroupArn";
const PROTECTION: &str = "autoScalingGroupProvider.managedTerminationProtection";
const MANAGED_TAG: &str = "AmazonECSManaged";
const USES: &[Use] = &[Use { kind: "autoscaling_group", named: Naming::At(&[GROUP]) }];
const TAKEN: Refusal = Refusal { code: CLIENT, message: "The specified capacity provider already exists." };
pub static DELETION: Timing = Timing::seconds("ecs_capacity_provider_delete", 10);

pub(super) fn preset(scene: &mut Scene) {
    for name in FARGATE {
        let arn = scene.place.arn(KIND.id.arn, name);
        let fields = json!({"name": name, "capacityProviderArn": arn, "status": "ACTIVE", "type": name});
        let provider = scene.new_record(&KIND, name, fields);
        scene.put(provider);
    }
}

fn make(scene: &mut Scene, provider: &mut Record, input: &Value) -> Outcome<()> {
    let name = provider.id.to_lowercase();
    if !is_name(&name) || ["aws", "ecs", "fargate"].iter().any(|prefix| name.starts_with(prefix)) {
        let rule = "It cannot be prefixed with \"aws\", \"ecs\", or \"fargate\".";
        return refuse(CLIENT, format!("The specified capacity provider name is invalid. {rule}"));
    }
    if !input["managedInstancesProvider"].is_null() {
        return not_modelled("ECS Managed Instances");
    }
    let Some(group) = scene.referred(&autoscaling::group::KIND, provider.text(GROUP)).cloned() else {
        return refuse(CLIENT, "The specified Auto Scaling group ARN is not valid, or the group does not exist.");
    };
    if provider.text(PROTECTION) == "ENABLED" && group.fields["NewInstancesProtectedFromScaleIn"] != true {
        let rule = "To enable managed termination protection, the Auto Scaling group must have instance protection from scale in enabled.";
        return refuse(
            CLIENT,
            format!("The managed termination protection setting for the capacity provider is invalid. {rule}"),
        );
    }
    *path::place(&mut provider.fields, GROUP) = scene.arn(&group).into();
    if scene.all(&KIND).any(|other| is_active(other) && other.text(GROUP) == provider.text(GROUP)) {
        return refuse(
            CLIENT,
            "The specified Auto Scaling group ARN is already being used by another capacity provider.",
        );
    }
    provider.set(json!({"capacityProviderArn": scene.arn(provider), "status": "ACTIVE", "type": "EC2_AUTOSCALING"}));
    settle(provider, json!({"managedTerminationProtection": "DISABLED", "managedDraining": "ENABLED"}))?;
    // A program that does not declare this tag sees it as drift ever after.
    if !group.tags.contains_key(MANAGED_TAG) {
        let tag = json!({"ResourceId": group.id, "Key": MANAGED_TAG, "Value": "", "PropagateAtLaunch": true});
        scene.call("autoscaling:CreateOrUpdateTags", &json!({"Tags": [tag]}))?;
    }
    Ok(())
}

/// Fills in what the call left out.
fn settle(provider: &mut Record, before: Value) -> Outcome<()> {
    let mut settings = path::merged(before, &provider.fields[SETTINGS]);
    let scaling = json!({
        "status": "DISABLED", "targetCapacity": 100, "minimumScalingStepSize": 1, "maximumScalingStepSize": 10_000,
        "instanceWarmupPeriod": 300,
    });
    settings["managedScaling"] = path::merged(scaling, &settings["managedScaling"]);
    if settings["managedTerminationProtection"] == "ENABLED" && settings["managedScaling"]["status"] != "ENABLED" {
        return refuse(CLIENT, "Managed termination protection needs managed scaling to be enabled.");
    }
    provider.fields[SETTINGS] = settings;
    Ok(())
}

fn check_changeable(provider: &Record) -> Outcome<()> {
    match provider.id.as_str() {
        name if FARGATE.contains(&name) => invalid(format!("The capacity provider {name} is reserved.")),
        _ if !is_active(provider) => refuse(CLIENT, KIND.read.missing.message),
        _ => Ok(()),
    }
}

fn change(scene: &mut Scene, provider: &mut Record, input: &Value) -> Outcome<()> {
    check_changeable(provider)?;
    provider.fields["updateStatus"] = "UPDATE_COMPLETE".into();
    settle(provider, scene.named(&KIND, input)?.fields[SETTINGS].clone())
}

/// The call succeeds even for one that a cluster offers. The deletion then fails later.
fn delete(scene: &mut Scene, provider: &mut Record, _: &Value) -> Outcome<Afterwards> {
    check_changeable(provider)?;
    provider.set(json!({"updateStatus": "DELETE_IN_PROGRESS", "updateStatusReason": null}));
    scene.after(scene.duration(&DELETION), provider, |scene, provider| {
        let offers = |own: &&Record| path::texts(&own.fields, "capacityProviders").contains(&provider.id);
        let outcome = match scene.all(&cluster::KIND).find(offers) {
            Some(Record { id, .. }) => {
                let why =
                    format!("The capacity provider cannot be deleted because it is associated with cluster: {id}.");
                json!({"updateStatus": "DELETE_FAILED", "updateStatusReason": why})
            }
            None => json!({"updateStatus": "DELETE_COMPLETE", "status": "INACTIVE"}),
        };
        provider.set(outcome);
    });
    Ok(Afterwards::Lingers)
}
