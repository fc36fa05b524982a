//! Clusters. Nothing answers at one's endpoint.

use base64::prelude::*;

use super::*;

pub static KIND: Kind = Kind {
    name: "eks_cluster",
    service: "eks",
    id: Id {
        named: Naming::At(&["clusterName", "name", "resourceArn"]),
        of_reference: Some(|reference, place| KIND.id.of_plain(reference, place).filter(|id| !id.contains('/'))),
        arn: "eks:{region}:{account}:cluster/{id}",
        input: |it| json!({"name": it.id}),
        stamp_at: Some("createdAt"),
        ..Id::NAME
    },
    create: Create {
        actions: &["CreateCluster"],
        made_at: "cluster",
        repeat: |_, _| Repeat::Conflict(Refusal { code: IN_USE, message: "Cluster already exists with name: {id}" }),
        ..Create::PLAIN
    },
    read: Read {
        action: "DescribeCluster",
        at: "cluster",
        missing: Refusal { code: NOT_FOUND, message: "No cluster found for name: {id}." },
        ..Read::PLAIN
    },
    list: List { action: "ListClusters", at: "clusters", ..List::PLAIN },
    tags: Some(TAGS),
    changes: &[
        "UpdateClusterConfig",
        "UpdateClusterVersion",
        "AssociateEncryptionConfig",
        "AssociateIdentityProviderConfig",
        "CreateAccessEntry",
        "CreateAddon",
        "CreateFargateProfile",
        "CreateNodegroup",
        "CreatePodIdentityAssociation",
    ],
    lookups: &["DescribeUpdate", "ListUpdates"],
    uses: &[
        Use {
            kind: "iam_role",
            named: Naming::Found(|own, _| {
                ["roleArn", "computeConfig.nodeRoleArn"].iter().flat_map(|at| path::texts(own, at)).collect()
            }),
        },
        Use { kind: "kms_key", named: Naming::At(&["encryptionConfig.provider.keyArn"]) },
        Use { kind: "cloudwatch_log_group", named: Naming::Found(|own, _| Vec::from_iter(log_group(own))) },
        Use { kind: "subnet", named: Naming::At(&[control_plane::SUBNETS]) },
        Use { kind: "security_group", named: Naming::At(&[control_plane::GROUPS]) },
        Use { kind: "security_group", named: Naming::At(&[control_plane::OWN_GROUP]) },
    ],
    users: &[
        Users {
            kind: "eks_access_entry",
            action: "ListAccessEntries",
            input: |it| match it.description["accessConfig"]["authenticationMode"].as_str() {
                None | Some("CONFIG_MAP") => Value::Null,
                Some(_) => json!({"clusterName": it.id}),
            },
            at: "accessEntries",
        },
        Users {
            kind: "eks_pod_identity_association",
            action: "ListPodIdentityAssociations",
            input: |it| json!({"clusterName": it.id}),
            at: "associations",
        },
        Users { kind: "eks_addon", action: "ListAddons", input: |it| json!({"clusterName": it.id}), at: "addons" },
        Users {
            kind: "eks_identity_provider_config",
            action: "ListIdentityProviderConfigs",
            input: |it| json!({"clusterName": it.id}),
            at: "identityProviderConfigs",
        },
        Users {
            kind: "eks_node_group",
            action: "ListNodegroups",
            input: |it| json!({"clusterName": it.id}),
            at: "nodegroups",
        },
        Users {
            kind: "eks_fargate_profile",
            action: "ListFargateProfiles",
            input: |it| json!({"clusterName": it.id}),
            at: "fargateProfileNames",
        },
    ],
    offspring: &[Offspring {
        kind: "security_group",
        at: control_plane::OWN_GROUP,
        holder: |tags| tags.get(CLUSTER_TAG).cloned(),
        may_stay: true,
    }],
    delete: Delete {
        actions: &["DeleteCluster"],
        first: &[Clear {
            list: "DescribeCluster",
            remove: "UpdateClusterConfig",
            inputs: |it, page| {
                let is_protected = page["cluster"]["deletionProtection"] == true;
                Vec::from_iter(is_protected.then(|| json!({"name": it.id, "deletionProtection": false})))
            },
        }],
        ..Delete::PLAIN
    },
    standing,
    by_products: &[ByProduct { kind: "cloudwatch_log_group", id: log_group }],
    monthly_usd: 73.0,
    example: Example {
        needs: &[NETWORK, "iam_role"],
        input: |given| {
            json!({
                "name": given.name, "roleArn": given.arn("iam_role"), "resourcesVpcConfig": {"subnetIds": given.ids("subnet")},
                "accessConfig": {"authenticationMode": "API"},
            })
        },
    },
    embedded: Rules {
        make,
        delete,
        listed: |_, cluster, _| Some(cluster.id.clone().into()),
        quota: Some(&QUOTA),
        handlers: &[
            ("UpdateClusterConfig", |scene, input| update::run(scene, &KIND, input, reconfigure)),
            ("UpdateClusterVersion", |scene, input| update::run(scene, &KIND, input, upgrade)),
            ("AssociateEncryptionConfig", |scene, input| update::run(scene, &KIND, input, encrypt)),
        ],
        ..Rules::PLAIN
    },
    ..Kind::PLAIN
};

/// On the group that EKS makes for a cluster. Nobody else can write it.
pub const CLUSTER_TAG: &str = "aws:eks:cluster-name";

pub static CREATION: Timing = Timing::seconds("eks_cluster_create", 540);
pub static UPGRADE: Timing = Timing::seconds("eks_cluster_upgrade", 480);
pub static UPDATE: Timing = Timing::seconds("eks_cluster_update", 60);
pub static DELETION: Timing = Timing::seconds("eks_cluster_delete", 180);
pub static QUOTA: Quota = Quota {
    name: "eks_cluster",
    usual: 100,
    code: "ResourceLimitExceededException",
    message: "Cluster limit of {limit} exceeded.",
};

/// A cluster can only move down this list, a step at a time.
const MODES: [&str; 3] = ["CONFIG_MAP", "API_AND_CONFIG_MAP", "API"];
const MODE: &str = "accessConfig.authenticationMode";
const LOG_TYPES: [&str; 5] = ["api", "audit", "authenticator", "controllerManager", "scheduler"];

fn log_group(cluster: &Value) -> Option<String> {
    Some(format!("/aws/eks/{}/cluster", cluster["name"].as_str()?))
}

/// The cluster in which a call creates something.
pub(super) fn ready(scene: &Scene, input: &Value) -> Outcome<Record> {
    match scene.named(&KIND, input)? {
        cluster if ["ACTIVE", "UPDATING"].contains(&cluster.text("status")) => Ok(cluster.clone()),
        cluster => refuse(INVALID_REQUEST, format!("Cluster '{}' is not in ACTIVE status", cluster.id)),
    }
}

pub(super) fn has_access_entries(cluster: &Record) -> bool {
    cluster.text(MODE) != MODES[0]
}

fn make(scene: &mut Scene, cluster: &mut Record, input: &Value) -> Outcome<()> {
    if !input["outpostConfig"].is_null() {
        return not_modelled("a cluster on Outposts");
    }
    let role = cluster.text("roleArn");
    if !is_role(scene, role) {
        return invalid(format!("roleArn, {role}, does not exist"));
    }
    if !iam::role::is_assumable(scene, role, "eks.amazonaws.com") {
        return invalid("Role could not be assumed because the trusted entity is not correct");
    }
    check_keys(scene, input)?;
    cluster.set(usual_settings(scene, &cluster.id));
    update::take(cluster, input, &["version", "resourcesVpcConfig", "encryptionConfig"]);
    versions::minor(cluster.text("version"))?;
    settle(cluster, input)?;
    control_plane::build(scene, cluster)?;
    cluster.fields["arn"] = scene.arn(cluster).into();
    begin(scene, cluster, Some("CREATING"));
    if has_access_entries(cluster) && input["accessConfig"]["bootstrapClusterCreatorAdminPermissions"] != false {
        access_entry::add_creator(scene, &cluster.id);
    }
    scene.after(scene.duration(&CREATION), cluster, |scene, cluster| {
        activate(scene, cluster);
        write_logs(scene, cluster);
    });
    Ok(())
}

fn usual_settings(scene: &mut Scene, name: &str) -> Value {
    let (id, region) = (format!("{:032X}", scene.random(name)), &scene.place.region);
    json!({
        "version": versions::DEFAULT, "platformVersion": "eks.1", "deletionProtection": false,
        "endpoint": format!("https://{id}.gr7.{region}.eks.amazonaws.com"),
        "identity": {"oidc": {"issuer": format!("https://oidc.eks.{region}.amazonaws.com/id/{id}")}},
        "certificateAuthority": {"data": BASE64_STANDARD.encode(format!("the authority of {name}"))},
        "resourcesVpcConfig": {
            "securityGroupIds": [], "endpointPublicAccess": true, "endpointPrivateAccess": false,
            "publicAccessCidrs": ["0.0.0.0/0"],
        },
        "kubernetesNetworkConfig": {"ipFamily": "ipv4", "elasticLoadBalancing": {"enabled": false}},
        "accessConfig": {"authenticationMode": MODES[0]}, "upgradePolicy": {"supportType": "EXTENDED"},
        "controlPlaneScalingConfig": {"tier": "standard"}, "logging": null,
    })
}

fn check_keys(scene: &mut Scene, input: &Value) -> Outcome<()> {
    for key in path::texts(input, "encryptionConfig.provider.keyArn") {
        if crate::services::kms::usable(scene, &key).is_err() {
            return refuse(INVALID_REQUEST, format!("The KMS key {key} is not found, or cannot be used."));
        }
    }
    Ok(())
}

fn logged_types(cluster: &Record) -> Vec<String> {
    let setups = path::items(&cluster.fields, "logging.clusterLogging").into_iter();
    setups.filter(|own| own["enabled"] == true).flat_map(|own| path::texts(own, "types")).collect()
}

/// Takes and checks the settings that both a create and an update may give.
fn settle(cluster: &mut Record, input: &Value) -> Outcome<()> {
    #[rustfmt::skip]
    update::take(cluster, input, &[
        "resourcesVpcConfig", "kubernetesNetworkConfig", "accessConfig", "upgradePolicy", "zonalShiftConfig", "computeConfig",
        "storageConfig", "remoteNetworkConfig", "deletionProtection", "controlPlaneScalingConfig",
    ]);
    cluster.fields["accessConfig"] = json!({"authenticationMode": cluster.text(MODE)});
    let (logged, setups) = (logged_types(cluster), path::items(input, "logging.clusterLogging"));
    let is_logged =
        |name: &&str| match setups.iter().find(|own| path::texts(own, "types").iter().any(|own| own == name)) {
            Some(setup) => setup["enabled"] == true,
            None => logged.iter().any(|own| own == name),
        };
    let (on, off): (Vec<&str>, Vec<&str>) = LOG_TYPES.into_iter().partition(is_logged);
    let setups = [(on, true), (off, false)].into_iter().filter(|(types, _)| !types.is_empty());
    cluster.fields["logging"] =
        json!({"clusterLogging": setups.map(|(types, is_on)| json!({"types": types, "enabled": is_on})).collect_vec()});

    let is_on = |at| *path::at(&cluster.fields, at) == true;
    if !is_on("resourcesVpcConfig.endpointPublicAccess") && !is_on("resourcesVpcConfig.endpointPrivateAccess") {
        return invalid("Private and public endpoint access cannot be false");
    }
    let automatic = [
        "computeConfig.enabled",
        "kubernetesNetworkConfig.elasticLoadBalancing.enabled",
        "storageConfig.blockStorage.enabled",
    ];
    if !automatic.into_iter().map(is_on).all_equal() {
        return invalid(
            "For EKS Auto Mode, please ensure that all required configs, including computeConfig, kubernetesNetworkConfig, \
             and blockStorage are all either fully enabled or fully disabled.",
        );
    }
    if is_on(automatic[0]) && !has_access_entries(cluster) {
        return invalid("EKS Auto Mode is only supported for API_AND_CONFIG_MAP or API authentication mode.");
    }
    Ok(())
}

/// A control plane that logs makes its group again whenever that is missing.
fn write_logs(scene: &mut Scene, cluster: &Record) {
    if !logged_types(cluster).is_empty() {
        _ = scene.call("logs:CreateLogGroup", &json!({"logGroupName": log_group(&cluster.fields)}));
    }
}

fn reconfigure(scene: &mut Scene, cluster: &mut Record, input: &Value) -> Outcome<(&'static str, &'static Timing)> {
    let (from, to) = (cluster.text(MODE), path::at(input, MODE));
    if !to.is_null() && !MODES.windows(2).any(|step| step[0] == from && *to == step[1]) {
        return invalid(format!(
            "Unsupported authentication mode update from {from} to {}",
            to.as_str().unwrap_or_default()
        ));
    }
    settle(cluster, input)?;
    if [control_plane::SUBNETS, control_plane::GROUPS].iter().any(|at| !path::at(input, at).is_null()) {
        control_plane::connect(scene, cluster)?;
    }
    write_logs(scene, cluster);
    let types = [
        ("logging", "LoggingUpdate"),
        ("resourcesVpcConfig", "EndpointAccessUpdate"),
        ("accessConfig", "AccessConfigUpdate"),
    ];
    Ok((types.into_iter().find(|(member, _)| !input[member].is_null()).map_or("ConfigUpdate", |(_, own)| own), &UPDATE))
}

fn upgrade(_: &mut Scene, cluster: &mut Record, input: &Value) -> Outcome<(&'static str, &'static Timing)> {
    let (from, to) = (cluster.text("version"), input["version"].as_str().unwrap_or_default());
    if versions::minor(to)? != versions::minor(from)? + 1 {
        return invalid(format!("Unsupported Kubernetes minor version update from {from} to {to}"));
    }
    cluster.fields["version"] = to.into();
    Ok(("VersionUpdate", &UPGRADE))
}

fn encrypt(scene: &mut Scene, cluster: &mut Record, input: &Value) -> Outcome<(&'static str, &'static Timing)> {
    if !path::items(&cluster.fields, "encryptionConfig").is_empty() {
        return invalid("Encryption is already enabled on the cluster.");
    }
    check_keys(scene, input)?;
    update::take(cluster, input, &["encryptionConfig"]);
    Ok(("AssociateEncryptionConfig", &UPGRADE))
}

fn delete(scene: &mut Scene, cluster: &mut Record, _: &Value) -> Outcome<Afterwards> {
    if cluster.fields["deletionProtection"] == true {
        return refuse(
            INVALID_REQUEST,
            "The cluster has deletion protection enabled. Disable it before deleting the cluster.",
        );
    }
    for (kind, noun) in [(&node_group::KIND, "nodegroups"), (&fargate_profile::KIND, "Fargate profiles")] {
        if inside(scene, kind, &cluster.id).next().is_some() {
            return refuse(IN_USE, format!("Cluster has {noun} attached"));
        }
    }
    match cluster.text("status") {
        "UPDATING" => {
            return refuse(
                IN_USE,
                format!("Cannot delete because cluster {} currently has an update in progress", cluster.id),
            );
        }
        "ACTIVE" => write_logs(scene, cluster),
        _ => {}
    }
    Ok(begin_deleting(scene, cluster, &DELETION, |scene, cluster| {
        control_plane::dismantle(scene, cluster);
        for kind in [&access_entry::KIND, &addon::KIND, &identity_provider::KIND, &pod_identity::KIND] {
            let ids = inside(scene, kind, &cluster.id).map(|own| own.id.clone()).collect_vec();
            ids.iter().for_each(|id| drop(scene.remove(kind, id)));
        }
        vanish(scene, cluster);
    }))
}
