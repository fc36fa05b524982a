//! What EKS makes for a node group: a launch template of its own, and an Auto Scaling group that launches from it.

use super::*;
use crate::ec2::stock::{BOTTLEROCKET_RELEASE, IMAGES, RELEASE};
use crate::services::autoscaling;

pub const GROUP: &str = "resources.autoScalingGroups.name";
pub const OWN_TEMPLATE: &str = "ownTemplate";
pub const CLUSTER_TAG: &str = "eks:cluster-name";
pub const NODE_GROUP_TAG: &str = "eks:nodegroup-name";

/// Checks the node group against its launch template, and fills in its defaults. Returns the template's data.
pub fn settle(scene: &mut Scene, group: &mut Record, input: &Value) -> Outcome {
    let (named, mut data) = (&group.fields["launchTemplate"], Value::Null);
    if named.is_null() {
        group.default_to(json!({"diskSize": 20}));
    } else {
        let mut version = autoscaling::template_version(scene, &named["id"], &named["name"], &named["version"])
            .or_else(|error| invalid(format!("Launch template could not be found : {}", error.message)))?;
        data = version["launchTemplateData"].take();
        check_template(group, &data)?;
        group.fields["launchTemplate"] = json!({
            "id": version["launchTemplateId"], "name": version["launchTemplateName"], "version": version["versionNumber"].to_string(),
        });
    }
    if data["instanceType"].is_null() {
        group.default_to(json!({"instanceTypes": ["t3.medium"]}));
    }
    if !data["imageId"].is_null() {
        if input["amiType"].as_str().is_some_and(|own| own != "CUSTOM") {
            return invalid(
                "You cannot specify an AMI Type other than CUSTOM, when specifying an image id in your Launch template.",
            );
        }
        group.set(json!({"amiType": "CUSTOM", "releaseVersion": data["imageId"]}));
    }
    let is_old = versions::minor(group.text("version"))? < 30;
    group.default_to(json!({"amiType": if is_old { "AL2_x86_64" } else { "AL2023_x86_64_STANDARD" }}));
    if group.text("releaseVersion").is_empty() {
        group.fields["releaseVersion"] = match group.text("amiType").starts_with("BOTTLEROCKET") {
            true => BOTTLEROCKET_RELEASE.into(),
            false => format!("{}.0-{RELEASE}", group.text("version")).into(),
        };
    }
    Ok(data)
}

fn check_template(group: &Record, data: &Value) -> Outcome<()> {
    let has = |value: &Value, at| !path::values(value, at).is_empty();
    match () {
        () if has(&group.fields, "diskSize") => invalid("Disk size must be specified within the launch template."),
        () if has(&group.fields, "remoteAccess") => {
            invalid("Remote access configuration cannot be specified with a launch template.")
        }
        () if has(&group.fields, "instanceTypes") && has(data, "instanceType") => {
            invalid("Cannot specify instance types in launch template and API request.")
        }
        () if has(data, "iamInstanceProfile.name") || has(data, "iamInstanceProfile.arn") => invalid(
            "Launch template should not specify an instance profile. The noderole in your request will be used to construct an instance profile.",
        ),
        () => Ok(()),
    }
}

/// Of the user's template it takes what matters to other resources. Nodes join the cluster's security group unless
/// that template names groups.
fn own_data(scene: &Scene, cluster: &Record, group: &Record, given: &Value) -> Value {
    let architecture = if group.text("amiType").contains("ARM_64") { "arm64" } else { "x86_64" };
    let stock = IMAGES.iter().rfind(|own| own.architecture == architecture && own.name.starts_with("amazon-eks-node"));
    let image = path::text(given, "imageId").or(stock.map(|own| own.id(&scene.place.region)));
    let of_interfaces = path::values(given, "networkInterfaceSet.groupSet").into_iter().filter_map(Value::as_object);
    let mut groups = path::texts(given, "securityGroupIdSet");
    groups.extend(of_interfaces.flat_map(|set| set.values()).flat_map(|ids| path::texts(ids, "")));
    if groups.is_empty() {
        groups.push(cluster.text(control_plane::OWN_GROUP).into());
    }
    json!({
        "ImageId": image, "SecurityGroupId": groups.into_iter().unique().collect_vec(),
        "InstanceType": path::text(&group.fields, "instanceTypes").or(path::text(given, "instanceType")),
        "KeyName": path::text(&group.fields, "remoteAccess.ec2SshKey").or(path::text(given, "keyName")),
    })
}

fn sized(group: &Record) -> Value {
    let sizes = &group.fields["scalingConfig"];
    json!({
        "AutoScalingGroupName": path::text(&group.fields, GROUP), "MinSize": sizes["minSize"], "MaxSize": sizes["maxSize"],
        "DesiredCapacity": sizes["desiredSize"],
    })
}

fn as_invalid(error: chaos_core::cloud::ApiError) -> chaos_core::cloud::ApiError {
    refusal(INVALID, error.message)
}

pub fn launch(scene: &mut Scene, cluster: &Record, group: &mut Record, given: &Value) -> Outcome<()> {
    let (name, suffix) = (halves(&group.id).1.to_owned(), scene.uuid(&group.id));
    let template = json!({"LaunchTemplateName": format!("eks-{suffix}"), "LaunchTemplateData": own_data(scene, cluster, group, given)});
    let template =
        scene.call("ec2:CreateLaunchTemplate", &template).map_err(as_invalid)?["launchTemplate"]["launchTemplateId"]
            .take();
    group.set(
        json!({OWN_TEMPLATE: template, "resources": {"autoScalingGroups": [{"name": format!("eks-{name}-{suffix}")}]}}),
    );
    let tags = [
        (CLUSTER_TAG.into(), cluster.id.as_str()),
        (NODE_GROUP_TAG.into(), &name),
        (format!("kubernetes.io/cluster/{}", cluster.id), "owned"),
        (format!("k8s.io/cluster-autoscaler/{}", cluster.id), "owned"),
        ("k8s.io/cluster-autoscaler/enabled".into(), "true"),
    ];
    let rest = json!({
        "LaunchTemplate": {"LaunchTemplateId": template, "Version": "$Latest"},
        "VPCZoneIdentifier": path::texts(&group.fields, "subnets").join(","),
        "Tags": tags.map(|(key, value): (String, &str)| json!({"Key": key, "Value": value, "PropagateAtLaunch": true})),
    });
    let made = scene.call("autoscaling:CreateAutoScalingGroup", &path::merged(sized(group), &rest));
    if made.is_err() {
        _ = scene.call("ec2:DeleteLaunchTemplate", &json!({"LaunchTemplateId": template}));
    }
    made.map(drop).map_err(as_invalid)
}

pub fn failure(scene: &Scene, group: &Record) -> Option<String> {
    autoscaling::has_failed(scene.find(&autoscaling::group::KIND, &path::text(&group.fields, GROUP)?)?).map(Into::into)
}

pub fn resize(scene: &mut Scene, group: &Record) -> Outcome<()> {
    scene.call("autoscaling:UpdateAutoScalingGroup", &sized(group)).map(drop).map_err(as_invalid)
}

pub fn replace(scene: &mut Scene, cluster: &Record, group: &Record, given: &Value) -> Outcome<()> {
    let version = json!({"LaunchTemplateId": group.text(OWN_TEMPLATE), "LaunchTemplateData": own_data(scene, cluster, group, given)});
    scene.call("ec2:CreateLaunchTemplateVersion", &version).map_err(as_invalid)?;
    let input = json!({"AutoScalingGroupName": path::text(&group.fields, GROUP)});
    scene.call("autoscaling:StartInstanceRefresh", &input).map(drop).map_err(as_invalid)
}

pub fn terminate(scene: &mut Scene, group: &Record) {
    let input = json!({"AutoScalingGroupName": path::text(&group.fields, GROUP), "ForceDelete": true});
    _ = scene.call("autoscaling:DeleteAutoScalingGroup", &input);
}

/// Whether a cluster has anywhere to run a pod. An instance that is tagged as a node is taken to have joined.
pub fn exist(scene: &mut Scene, cluster: &Record) -> bool {
    let filters =
        [("tag-key", format!("kubernetes.io/cluster/{}", cluster.id)), ("instance-state-name", "running".into())];
    let input = json!({"Filter": filters.map(|(name, value)| json!({"Name": name, "Value": [value]}))});
    cluster.fields["computeConfig"]["enabled"] == true
        || !cluster.fields["remoteNetworkConfig"].is_null()
        || inside(scene, &fargate_profile::KIND, &cluster.id).next().is_some()
        || !path::items(&scene.call("ec2:DescribeInstances", &input).unwrap_or_default(), "reservationSet").is_empty()
}
