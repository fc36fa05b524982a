//! Scalable targets. The id is `DIMENSION/RESOURCE`. The ARN is random, and says nothing of either.

use super::*;

pub static KIND: Kind = Kind {
    name: "appautoscaling_target",
    service: "application-autoscaling",
    id: Id {
        named: Naming::Found(|value, _| id_from(value, "ScalableDimension", "ResourceId").into_iter().collect()),
        of_reference: Some(|reference, _| (!reference.starts_with("arn:")).then(|| reference.into())),
        arn_at: Some(ARN),
        in_state: Some(|state| {
            id_from(state, "scalable_dimension", "resource_id").or(id_from(state, "scalableDimension", "resourceId"))
        }),
        input: |it| naming(it.id, "ResourceId", |resource| resource.into()),
        stamp_at: Some(ARN),
        ..Id::NAME
    },
    create: Create {
        actions: &["RegisterScalableTarget"],
        repeat: |_, _| Repeat::Overwrites,
        acts_on: scalable::KINDS,
        ..Create::PLAIN
    },
    read: Read {
        action: "DescribeScalableTargets",
        input: Some(|it| naming(it.id, "ResourceIds", |resource| json!([resource]))),
        at: "ScalableTargets",
        missing: Refusal { code: NOT_FOUND, message: "No scalable target registered for {id}" },
        also_missing: &[UNKNOWN_ARN],
        ..Read::PLAIN
    },
    list: List {
        action: "DescribeScalableTargets",
        at: "ScalableTargets",
        for_each: Some(("ServiceNamespace", NAMESPACES)),
        ..List::PLAIN
    },
    tags: Some(Tags { input: Some(|it| json!({"ResourceARN": it.arn()})), ..Tags::USUAL }),
    parts: &[policy::PART, scheduled_action::PART],
    uses: scalable::KINDS,
    delete: Delete { actions: &["DeregisterScalableTarget"], ..Delete::PLAIN },
    example: Example {
        needs: &["ecs_service"],
        input: |given| {
            json!({
                "ServiceNamespace": "ecs", "ScalableDimension": "ecs:service:DesiredCount", "MinCapacity": 1,
                "ResourceId": format!("service/{}", given.id("ecs_service")), "MaxCapacity": 2,
            })
        },
    },
    embedded: Rules {
        make,
        listed: |_, target, input| {
            passes(&target.fields, input, ("ResourceIds", "ResourceId")).then(|| target.fields.clone())
        },
        handlers: &[
            ("ListTagsForResource", by_arn),
            ("TagResource", by_arn),
            ("UntagResource", by_arn),
            ("DescribeScalingPolicies", |scene, input| describe(scene, &policy::PART, input, "PolicyNames")),
            ("DescribeScheduledActions", |scene, input| {
                describe(scene, &scheduled_action::PART, input, "ScheduledActionNames")
            }),
        ],
        ..Rules::PLAIN
    },
    ..Kind::PLAIN
};

pub(super) const NAMING: [&str; 3] = ["ServiceNamespace", "ResourceId", "ScalableDimension"];
const ARN: &str = "ScalableTargetARN";
const UNKNOWN_ARN: &str = "ResourceNotFoundException";
#[rustfmt::skip]
const NAMESPACES: &[&str] = &[
    "appstream", "cassandra", "comprehend", "custom-resource", "dynamodb", "ec2", "ecs", "elasticache",
    "elasticmapreduce", "kafka", "lambda", "neptune", "rds", "sagemaker", "workspaces",
];

fn id_from(value: &Value, dimension: &str, resource: &str) -> Option<String> {
    Some(format!("{}/{}", value[dimension].as_str()?, value[resource].as_str()?))
}

/// A dimension starts with its namespace.
fn naming(id: &str, member: &str, as_member: fn(&str) -> Value) -> Value {
    let (dimension, resource) = id.split_once('/').unwrap_or_default();
    json!({"ServiceNamespace": dimension.split(':').next(), "ScalableDimension": dimension, member: as_member(resource)})
}

fn by_arn(scene: &mut Scene, input: &Value) -> Outcome {
    let arn = text(input, "ResourceARN");
    let Some(target) = scene.all(&KIND).find(|target| target.text(ARN) == arn) else {
        return refuse(UNKNOWN_ARN, format!("No scalable target found for {arn}"));
    };
    let input = path::merged(scene.target(target).input(), input);
    usual(scene, &input)
}

fn make(scene: &mut Scene, target: &mut Record, input: &Value) -> Outcome<()> {
    if target.text("ScalableDimension").split(':').next() != Some(target.text("ServiceNamespace")) {
        return invalid("Unsupported service namespace, resource type or scalable dimension");
    }
    let before = match scene.find(&KIND, &target.id) {
        Some(_) if !tags_in(&input["Tags"]).is_empty() => {
            let advice = "To update tags on an existing scalable target, use the TagResource API.";
            return invalid(format!("The scalable target that you tried to tag already exists. {advice}"));
        }
        Some(old) => old.fields.clone(),
        None if input["MinCapacity"].is_null() || input["MaxCapacity"].is_null() => {
            return invalid("Minimum and maximum capacity must be specified for a new scalable target");
        }
        None => {
            let id = format!("0ec5{:032x}", scene.random(&target.id));
            json!({
                ARN: scene.place.arn("application-autoscaling:{region}:{account}:scalable-target/{id}", &id),
                "CreationTime": scene.timestamp(),
                "SuspendedState": {
                    "DynamicScalingInSuspended": false, "DynamicScalingOutSuspended": false,
                    "ScheduledScalingSuspended": false,
                },
            })
        }
    };
    target.fields["SuspendedState"] = path::merged(before["SuspendedState"].clone(), &input["SuspendedState"]);
    target.default_to(before);
    check_range(&target.fields)?;
    scalable::take_over(scene, target)
}
