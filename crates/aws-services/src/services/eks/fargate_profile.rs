//! Fargate profiles. No pod ever runs under one.

use super::*;

pub static KIND: Kind = Kind {
    name: "eks_fargate_profile",
    service: "eks",
    id: Id {
        named: Naming::Found(|value, _| named_by(value, &["fargateProfileName"])),
        of_reference: Some(|reference, place| id_in(&KIND, reference, place)),
        arn: "eks:{region}:{account}:fargateprofile/{id}",
        arn_at: Some("fargateProfileArn"),
        input: |it| json!({"clusterName": halves(it.id).0, "fargateProfileName": halves(it.id).1}),
        stamp_at: Some("fargateProfileArn"),
        ..Id::NAME
    },
    create: Create {
        actions: &["CreateFargateProfile"],
        made_at: "fargateProfile",
        repeat: |_, _| {
            Repeat::Conflict(Refusal {
                code: IN_USE,
                message: "A Fargate Profile already exists with this name in this cluster.",
            })
        },
        ..Create::PLAIN
    },
    read: Read {
        action: "DescribeFargateProfile",
        at: "fargateProfile",
        missing: Refusal { code: NOT_FOUND, message: "No Fargate Profile found with name: {id}." },
        ..Read::PLAIN
    },
    list: List {
        action: "ListFargateProfiles",
        at: "fargateProfileNames",
        within: IN_CLUSTERS,
        item_is: Some("fargateProfileName"),
        ..List::PLAIN
    },
    tags: Some(TAGS),
    uses: &[
        USES_CLUSTER,
        Use { kind: "iam_role", named: Naming::At(&[ROLE]) },
        Use { kind: "subnet", named: Naming::At(&["subnets"]) },
    ],
    delete: Delete { actions: &["DeleteFargateProfile"], ..Delete::PLAIN },
    standing,
    example: Example {
        needs: &[NETWORK, "eks_cluster", "iam_role"],
        input: |given| {
            json!({
                "clusterName": given.id("eks_cluster"), "fargateProfileName": given.name, ROLE: given.arn("iam_role"),
                "subnets": given.ids("subnet"), "selectors": [{"namespace": "default"}],
            })
        },
    },
    embedded: Rules {
        make,
        delete: |scene, profile, _| {
            check_turn(scene, profile, "delete")?;
            Ok(begin_deleting(scene, profile, &CHANGE, vanish))
        },
        handlers: &[("ListFargateProfiles", |scene, input| list_names(scene, &KIND, input))],
        ..Rules::PLAIN
    },
    ..Kind::PLAIN
};

const ROLE: &str = "podExecutionRoleArn";
pub static CHANGE: Timing = Timing::seconds("eks_fargate_profile_change", 130);
pub static QUOTA: Quota = Quota {
    name: "eks_fargate_profiles_per_cluster",
    usual: 10,
    code: "ResourceLimitExceededException",
    message: "The cluster has reached its limit of {limit} Fargate profiles.",
};

/// A cluster creates or deletes one profile at a time.
fn check_turn(scene: &Scene, profile: &Record, verb: &str) -> Outcome<()> {
    let (cluster, name) = halves(&profile.id);
    match inside(scene, &KIND, cluster).find(|other| other.id != profile.id && other.text("status") != "ACTIVE") {
        Some(other) => {
            let (other, status) = (halves(&other.id).1, other.text("status"));
            refuse(
                IN_USE,
                format!(
                    "Cannot {verb} Fargate Profile {name} because cluster {cluster} currently has Fargate profile {other} in status {status}"
                ),
            )
        }
        None => Ok(()),
    }
}

fn make(scene: &mut Scene, profile: &mut Record, input: &Value) -> Outcome<()> {
    let cluster = cluster::ready(scene, input)?;
    scene.within_quota(&QUOTA, inside(scene, &KIND, &cluster.id).count())?;
    check_turn(scene, profile, "create")?;
    if !iam::role::is_assumable(scene, profile.text(ROLE), "eks-fargate-pods.amazonaws.com") {
        return invalid(
            "Misconfigured PodExecutionRole Trust Policy; Please add the eks-fargate-pods.amazonaws.com Service Principal",
        );
    }
    profile.default_to(json!({"subnets": path::at(&cluster.fields, control_plane::SUBNETS)}));
    for subnet in subnets_in(scene, &cluster, &path::texts(&profile.fields, "subnets"))? {
        let id = subnet["subnetId"].as_str().unwrap_or_default();
        let tables = scene
            .call("ec2:DescribeRouteTables", &json!({"Filter": [{"Name": "association.subnet-id", "Value": [id]}]}))?;
        if path::texts(&tables, "routeTableSet.routeSet.gatewayId").iter().any(|own| own.starts_with("igw-")) {
            return invalid(format!("Subnet {id} provided in Fargate Profile is not a private subnet"));
        }
    }
    begin(scene, profile, Some("CREATING"));
    scene.after(scene.duration(&CHANGE), profile, activate);
    Ok(())
}
