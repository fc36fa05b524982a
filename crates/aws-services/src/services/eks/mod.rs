//! The Elastic Kubernetes Service. Everything but a cluster has the id `CLUSTER/NAME`.

use itertools::Itertools;

use super::iam;
use super::prelude::*;

mod control_plane;
mod nodes;
mod update;
mod versions;

kinds! {
    access_entry,
    addon,
    cluster,
    fargate_profile,
    identity_provider,
    node_group,
    pod_identity,
}

pub static SERVICE: Service = Service {
    id: "eks",
    kinds: KINDS,
    data_sources: &[
        "eks_access_entry",
        "eks_addon",
        "eks_addon_version",
        "eks_cluster",
        "eks_cluster_auth",
        "eks_cluster_versions",
        "eks_clusters",
        "eks_node_group",
        "eks_node_groups",
    ],
    dangers: &[
        Danger::always("CreateEksAnywhereSubscription", "buy a subscription"),
        Danger {
            action: "CreateAccessEntry",
            when: |input, place| access_entry::account_of(input).is_some_and(|own| own != place.account),
            would: "let another account into the cluster",
        },
    ],
    invalid: INVALID,
    timings: &[
        &cluster::CREATION,
        &cluster::UPGRADE,
        &cluster::UPDATE,
        &cluster::DELETION,
        &node_group::CREATION,
        &node_group::UPGRADE,
        &node_group::UPDATE,
        &node_group::DELETION,
        &addon::CHANGE,
        &fargate_profile::CHANGE,
        &identity_provider::CHANGE,
    ],
    quotas: &[&cluster::QUOTA, &node_group::QUOTA, &fargate_profile::QUOTA],
    handlers: &[
        ("DescribeUpdate", update::describe),
        ("ListUpdates", update::list),
        ("DescribeClusterVersions", versions::of_clusters),
        ("DescribeAddonVersions", versions::of_addons),
        ("ListTagsForResource", |scene, input| Ok(json!({"tags": tagged(scene, input)?.tags}))),
        ("TagResource", change_tags),
        ("UntagResource", change_tags),
    ],
    ..Service::PLAIN
};

const INVALID: &str = "InvalidParameterException";
const INVALID_REQUEST: &str = "InvalidRequestException";
const IN_USE: &str = "ResourceInUseException";
const NOT_FOUND: &str = "ResourceNotFoundException";

const TAGS: Tags = Tags {
    on_create: "tags",
    list: None,
    at: "tags",
    add: ("TagResource", "tags"),
    remove: ("UntagResource", "tagKeys"),
    input: Some(|it| json!({"resourceArn": it.arn()})),
    ..Tags::USUAL
};

const IN_CLUSTERS: Option<Within> = Some(Within { action: "ListClusters", at: "clusters", member: "clusterName" });
const USES_CLUSTER: Use = Use { kind: "eks_cluster", named: Naming::At(&["clusterName"]) };

fn invalid<T>(message: impl Into<String>) -> Outcome<T> {
    refuse(INVALID, message)
}

fn standing(description: &Value) -> Standing {
    if description["status"] == "DELETING" { Standing::Deleting } else { Standing::Alive }
}

/// How a value names something in a cluster: by the first of these members, or by its ARN.
fn named_by(value: &Value, members: &[&str]) -> Vec<String> {
    // Calls about updates call the cluster `name`.
    let cluster = path::text(value, "clusterName").or(path::text(value, "name"));
    match cluster.zip(members.iter().find_map(|at| path::text(value, at))) {
        Some((cluster, name)) => vec![format!("{cluster}/{name}")],
        None => path::texts(value, "resourceArn"),
    }
}

/// Most ARNs have a random part after the id.
fn id_in(kind: &Kind, reference: &str, place: &Place) -> Option<String> {
    let path = kind.id.of_plain(reference, place).filter(|path| !path.contains(':'))?;
    let (cluster, name) = path.split('/').next_tuple()?;
    Some(format!("{cluster}/{name}"))
}

fn halves(id: &str) -> (&str, &str) {
    id.split_once('/').unwrap_or_default()
}

fn new_arn(scene: &mut Scene, record: &Record) -> String {
    let path = format!("{}/{}", record.id, scene.uuid(&record.id));
    scene.place.arn(record.kind.id.arn, &path)
}

fn inside<'a>(scene: &'a Scene, kind: &Kind, cluster: &'a str) -> impl Iterator<Item = &'a Record> + use<'a> {
    scene.all(kind).filter(move |own| halves(&own.id).0 == cluster)
}

/// Answers a list of the names of one kind in a cluster.
fn list_names(scene: &mut Scene, kind: &Kind, input: &Value) -> Outcome {
    let cluster = &scene.named(&cluster::KIND, input)?.id;
    Ok(json!({kind.list.at: inside(scene, kind, cluster).map(|own| halves(&own.id).1).collect_vec()}))
}

/// Marks it as new. `arn_at` must not be set yet.
fn begin(scene: &mut Scene, record: &mut Record, status: Option<&str>) {
    let (arn, now) = (new_arn(scene, record), scene.timestamp());
    record.default_to(json!({record.kind.id.arn_at.unwrap_or("arn"): arn}));
    record.set(json!({"status": status, "createdAt": now, "modifiedAt": now, "health": {"issues": []}}));
}

fn activate(_: &mut Scene, record: &mut Record) {
    record.fields["status"] = "ACTIVE".into();
}

/// Starts a deletion, unless one is under way. `finish` ends it.
fn begin_deleting(
    scene: &mut Scene,
    record: &mut Record,
    timing: &Timing,
    finish: fn(&mut Scene, &mut Record),
) -> Afterwards {
    if record.text("status") != "DELETING" {
        record.fields["status"] = "DELETING".into();
        scene.cancel_transitions(record);
        scene.after(scene.duration(timing), record, finish);
    }
    Afterwards::Lingers
}

fn vanish(scene: &mut Scene, record: &mut Record) {
    scene.remove_after(std::time::Duration::ZERO, record);
}

fn is_role(scene: &Scene, arn: &str) -> bool {
    arn.starts_with("arn:") && scene.referred(&iam::role::KIND, arn).is_some()
}

/// EC2's descriptions of subnets that must be in the cluster's VPC.
fn subnets_in(scene: &mut Scene, cluster: &Record, ids: &[String]) -> Outcome<Vec<Value>> {
    let subnets = control_plane::subnets(scene, ids)?;
    match subnets.iter().all(|own| own["vpcId"] == cluster.text("resourcesVpcConfig.vpcId")) {
        true => Ok(subnets),
        false => {
            invalid(format!("Subnets specified must belong to the VPC: {}", cluster.text("resourcesVpcConfig.vpcId")))
        }
    }
}

fn tagged<'a>(scene: &'a Scene, input: &Value) -> Outcome<&'a Record> {
    let found = KINDS.iter().flat_map(|kind| scene.all(kind)).find(|own| input["resourceArn"] == scene.arn(own));
    found.ok_or_else(|| refusal("NotFoundException", "The resource could not be found."))
}

fn change_tags(scene: &mut Scene, input: &Value) -> Outcome {
    let record = tagged(scene, input)?;
    // An access entry's ARN leaves out the path of its principal, so only its id finds it.
    let reference = if *record.kind == access_entry::KIND { record.id.clone() } else { scene.arn(record) };
    usual(scene, &path::merged(input.clone(), &json!({"resourceArn": reference})))
}
