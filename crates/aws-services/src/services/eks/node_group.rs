//! Managed node groups.

use super::*;

pub static KIND: Kind = Kind {
    name: "eks_node_group",
    service: "eks",
    id: Id {
        named: Naming::Found(|value, _| named_by(value, &["nodegroupName"])),
        of_reference: Some(|reference, place| id_in(&KIND, reference, place)),
        arn: "eks:{region}:{account}:nodegroup/{id}",
        arn_at: Some("nodegroupArn"),
        input: |it| json!({"clusterName": halves(it.id).0, "nodegroupName": halves(it.id).1}),
        stamp_at: Some("nodegroupArn"),
        ..Id::NAME
    },
    create: Create {
        actions: &["CreateNodegroup"],
        made_at: "nodegroup",
        repeat: |_, _| Repeat::Conflict(Refusal { code: IN_USE, message: "NodeGroup already exists with name {id}" }),
        ..Create::PLAIN
    },
    read: Read {
        action: "DescribeNodegroup",
        at: "nodegroup",
        missing: Refusal { code: NOT_FOUND, message: "No node group found for name: {id}." },
        ..Read::PLAIN
    },
    list: List {
        action: "ListNodegroups",
        at: "nodegroups",
        within: IN_CLUSTERS,
        item_is: Some("nodegroupName"),
        ..List::PLAIN
    },
    tags: Some(TAGS),
    changes: &["UpdateNodegroupConfig", "UpdateNodegroupVersion"],
    lookups: &["DescribeUpdate"],
    uses: &[
        USES_CLUSTER,
        Use { kind: "iam_role", named: Naming::At(&["nodeRole"]) },
        Use { kind: "subnet", named: Naming::At(&["subnets"]) },
        Use { kind: "launch_template", named: Naming::At(&["launchTemplate.id"]) },
        Use { kind: "security_group", named: Naming::At(&["remoteAccess.sourceSecurityGroups"]) },
    ],
    offspring: &[Offspring {
        kind: "autoscaling_group",
        at: nodes::GROUP,
        holder: |tags| Some(format!("{}/{}", tags.get(nodes::CLUSTER_TAG)?, tags.get(nodes::NODE_GROUP_TAG)?)),
        may_stay: false,
    }],
    delete: Delete { actions: &["DeleteNodegroup"], ..Delete::PLAIN },
    standing,
    // The two t3.medium that it has unless told otherwise.
    monthly_usd: 60.74,
    example: Example {
        needs: &[NETWORK, "eks_cluster", "iam_role"],
        input: |given| {
            json!({
                "clusterName": given.id("eks_cluster"), "nodegroupName": given.name, "nodeRole": given.arn("iam_role"),
                "subnets": given.ids("subnet"),
            })
        },
    },
    embedded: Rules {
        make,
        delete: |scene, group, _| {
            nodes::terminate(scene, group);
            Ok(begin_deleting(scene, group, &DELETION, finish_deleting))
        },
        handlers: &[
            ("ListNodegroups", |scene, input| list_names(scene, &KIND, input)),
            ("UpdateNodegroupConfig", |scene, input| update::run(scene, &KIND, input, reconfigure)),
            ("UpdateNodegroupVersion", |scene, input| update::run(scene, &KIND, input, upgrade)),
        ],
        ..Rules::PLAIN
    },
    ..Kind::PLAIN
};

pub static CREATION: Timing = Timing::seconds("eks_node_group_create", 120);
pub static UPGRADE: Timing = Timing::seconds("eks_node_group_upgrade", 480);
pub static UPDATE: Timing = Timing::seconds("eks_node_group_update", 30);
pub static DELETION: Timing = Timing::seconds("eks_node_group_delete", 240);
pub static QUOTA: Quota = Quota {
    name: "eks_node_groups_per_cluster",
    usual: 30,
    code: "ResourceLimitExceededException",
    message: "The cluster has reached its limit of {limit} node groups.",
};

fn make(scene: &mut Scene, group: &mut Record, input: &Value) -> Outcome<()> {
    let cluster = cluster::ready(scene, input)?;
    scene.within_quota(&QUOTA, inside(scene, &KIND, &cluster.id).count())?;
    if !iam::role::is_assumable(scene, group.text("nodeRole"), "ec2.amazonaws.com") {
        let role = group.text("nodeRole");
        return invalid(format!(
            "Following required service principals [ec2.amazonaws.com] were not found in the trust relationships of nodeRole {role}"
        ));
    }
    subnets_in(scene, &cluster, &path::texts(input, "subnets"))?;
    if !input["version"].is_null() && input["version"] != cluster.text("version") {
        let (own, wanted) = (group.text("version"), cluster.text("version"));
        return invalid(format!(
            "Nodegroup Kubernetes version {own} should be equal to Cluster kubernetes version {wanted}"
        ));
    }
    group.default_to(json!({"capacityType": "ON_DEMAND", "labels": {}, "updateConfig": {"maxUnavailable": 1}}));
    group.set(
        json!({"version": cluster.text("version"), "scalingConfig": {"minSize": 1, "maxSize": 2, "desiredSize": 2}}),
    );
    scale(group, input)?;
    let template = nodes::settle(scene, group, input)?;
    begin(scene, group, Some("CREATING"));
    nodes::launch(scene, &cluster, group, &template)?;
    access_entry::add_for_nodes(scene, &cluster, group.text("nodeRole"), "EC2_LINUX");
    scene.after(scene.duration(&CREATION), group, |scene, group| match nodes::failure(scene, group) {
        Some(why) => {
            let issue = json!({"code": "AsgInstanceLaunchFailures", "message": why, "resourceIds": path::texts(&group.fields, nodes::GROUP)});
            group.set(json!({"status": "CREATE_FAILED", "health": {"issues": [issue]}}));
        }
        None => activate(scene, group),
    });
    Ok(())
}

fn scale(group: &mut Record, input: &Value) -> Outcome<()> {
    update::take(group, input, &["scalingConfig"]);
    match ["minSize", "desiredSize", "maxSize"].map(|at| group.fields["scalingConfig"][at].as_i64().unwrap_or_default())
    {
        [least, desired, _] if least > desired => {
            invalid(format!("Minimum capacity {least} can't be greater than desired size {desired}"))
        }
        [_, desired, most] if desired > most => {
            invalid(format!("Desired capacity {desired} can't be greater than max size {most}"))
        }
        _ => Ok(()),
    }
}

fn reconfigure(scene: &mut Scene, group: &mut Record, input: &Value) -> Outcome<(&'static str, &'static Timing)> {
    scale(group, input)?;
    for member in ["updateConfig", "nodeRepairConfig", "warmPoolConfig"].into_iter().filter(|own| !input[own].is_null())
    {
        group.fields[member] = input[member].clone();
    }
    let mut labels = tags_in(&group.fields["labels"]);
    labels.retain(|key, _| !path::texts(input, "labels.removeLabels").contains(key));
    labels.extend(tags_in(&input["labels"]["addOrUpdateLabels"]));
    let (added, removed) = (path::items(input, "taints.addOrUpdateTaints"), path::items(input, "taints.removeTaints"));
    let is_named =
        |taint: &Value| added.iter().chain(&removed).any(|own| ["key", "effect"].iter().all(|at| own[at] == taint[at]));
    let taints =
        path::items(&group.fields, "taints").into_iter().filter(|own| !is_named(own)).chain(added.iter().copied());
    group.set(json!({"labels": labels, "taints": taints.collect_vec()}));
    nodes::resize(scene, group)?;
    Ok(("ConfigUpdate", &UPDATE))
}

fn upgrade(scene: &mut Scene, group: &mut Record, input: &Value) -> Outcome<(&'static str, &'static Timing)> {
    let cluster = cluster::ready(scene, input)?;
    let version = input["version"].as_str().unwrap_or(cluster.text("version"));
    if versions::minor(version)? > versions::minor(cluster.text("version"))? {
        return invalid(format!(
            "Requested Nodegroup Kubernetes version {version} is newer than the cluster's, {}",
            cluster.text("version")
        ));
    }
    if !input["launchTemplate"].is_null() && group.fields["launchTemplate"].is_null() {
        return invalid("A launch template cannot be added to a node group that was created without one.");
    }
    group.set(json!({"version": version, "releaseVersion": input["releaseVersion"]}));
    update::take(group, input, &["launchTemplate"]);
    let template = nodes::settle(scene, group, &Value::Null)?;
    nodes::replace(scene, &cluster, group, &template)?;
    Ok(("VersionUpdate", &UPGRADE))
}

fn finish_deleting(scene: &mut Scene, group: &mut Record) {
    _ = scene.call("ec2:DeleteLaunchTemplate", &json!({"LaunchTemplateId": group.text(nodes::OWN_TEMPLATE)}));
    let (cluster, role) = (halves(&group.id).0, group.text("nodeRole"));
    if inside(scene, &KIND, cluster).all(|other| other.id == group.id || other.text("nodeRole") != role) {
        scene.remove(&access_entry::KIND, &format!("{cluster}/{role}"));
    }
    vanish(scene, group);
}
