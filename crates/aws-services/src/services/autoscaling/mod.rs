//! EC2 Auto Scaling.

use itertools::Itertools;

use super::prelude::*;

mod fleet;
mod launch;
mod parts;
mod refresh;
mod tags;
mod traffic;

kinds! {
    group,
    launch_configuration,
}

pub(super) use self::fleet::has_failed;
pub(super) use self::launch::template_version;

pub static SERVICE: Service = Service {
    id: "autoscaling",
    kinds: KINDS,
    other_types: &["autoscaling_attachment", "autoscaling_group_tag", "autoscaling_traffic_source_attachment"],
    data_sources: &["autoscaling_group", "autoscaling_groups", "launch_configuration"],
    dangers: &[
        Danger::always("PutAccountSetting", "change a setting of the whole account"),
        Danger { action: "CreateAutoScalingGroup", when: traffic::names_classic, would: JOINS_CLASSIC },
        Danger { action: "Attach*", when: traffic::names_classic, would: JOINS_CLASSIC },
    ],
    reaches: &[
        Reach {
            action: "CreateAutoScalingGroup",
            at: &[
                "TargetGroupARNs",
                "TrafficSources.Identifier",
                "LifecycleHookSpecificationList.NotificationTargetARN",
            ],
        },
        Reach { action: "AttachLoadBalancerTargetGroups", at: &["TargetGroupARNs"] },
        Reach { action: "AttachTrafficSources", at: &["TrafficSources.Identifier"] },
        Reach { action: "PutLifecycleHook", at: &["NotificationTargetARN"] },
        Reach { action: "PutNotificationConfiguration", at: &["TopicARN"] },
    ],
    invalid: INVALID,
    timings: &[&fleet::LAUNCH, &fleet::TERMINATION],
    quotas: &[&group::QUOTA, &launch_configuration::QUOTA, &fleet::QUOTA],
    handlers: &[("DescribeTags", tags::describe)],
    ..Service::PLAIN
};

const JOINS_CLASSIC: &str = "add instances to a classic balancer, and chaos cannot tell whose that is";
const INVALID: &str = "ValidationError";

fn invalid<T>(message: impl Into<String>) -> Outcome<T> {
    refuse(INVALID, message)
}

/// The name in a reference. An ARN has a random part between the template and `label/NAME`.
fn name_in(reference: &str, place: &Place, noun: &str) -> Option<String> {
    if !reference.starts_with("arn:") {
        return Some(reference.into());
    }
    let rest = reference.strip_prefix(&place.arn("autoscaling:{region}:{account}:{id}:", noun))?;
    Some(rest.split_once(&format!(":{noun}Name/"))?.1.into())
}

fn new_arn(scene: &mut Scene, noun: &str, path: &str) -> String {
    let id = format!("{noun}:{}:{path}", scene.uuid(path));
    scene.place.arn("autoscaling:{region}:{account}:{id}", &id)
}

/// Whether a list of the input has the name, or is empty.
fn is_asked(input: &Value, list: &str, name: &str) -> bool {
    let asked = path::texts(input, list);
    asked.is_empty() || asked.iter().any(|own| own == name)
}

/// Changes the group that the input names, and lets it act on the change.
fn edit(scene: &mut Scene, input: &Value, change: impl FnOnce(&mut Scene, &mut Record) -> Outcome<()>) -> Outcome {
    let mut group = scene.named(&group::KIND, input)?.clone();
    change(scene, &mut group)?;
    fleet::reconcile(scene, &mut group);
    scene.put(group);
    Ok(json!({}))
}
