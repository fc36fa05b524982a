//! What a cluster has in its VPC: a security group of its own, and an interface in each of two zones.

use super::*;

pub const SUBNETS: &str = "resourcesVpcConfig.subnetIds";
pub const GROUPS: &str = "resourcesVpcConfig.securityGroupIds";
pub const OWN_GROUP: &str = "resourcesVpcConfig.clusterSecurityGroupId";
const VPC: &str = "resourcesVpcConfig.vpcId";
const INTERFACES: &str = "interfaces";

fn of_ec2(scene: &mut Scene, action: &str, input: Value) -> Outcome {
    scene
        .call(action, &input)
        .or_else(|error| invalid(format!("{} (Service: AmazonEC2; Error Code: {})", error.message, error.code)))
}

pub fn subnets(scene: &mut Scene, ids: &[String]) -> Outcome<Vec<Value>> {
    if ids.is_empty() {
        return invalid("Subnets are required");
    }
    let reply = of_ec2(scene, "ec2:DescribeSubnets", json!({"SubnetId": ids}))?;
    Ok(path::items(&reply, "subnetSet").into_iter().cloned().collect())
}

pub fn build(scene: &mut Scene, cluster: &mut Record) -> Outcome<()> {
    let subnets = subnets(scene, &path::texts(&cluster.fields, SUBNETS))?;
    let vpc = subnets.first().map(|own| own["vpcId"].clone()).unwrap_or_default();
    if cluster.text("kubernetesNetworkConfig.ipFamily") == "ipv6" {
        cluster.fields["kubernetesNetworkConfig"]["serviceIpv6Cidr"] = "fd30:1c53:5f8a::/108".into();
    } else if cluster.text("kubernetesNetworkConfig.serviceIpv4Cidr").is_empty() {
        let is_in_ten =
            subnets.iter().any(|own| own["cidrBlock"].as_str().is_some_and(|range| range.starts_with("10.")));
        cluster.fields["kubernetesNetworkConfig"]["serviceIpv4Cidr"] =
            if is_in_ten { "172.20.0.0/16" } else { "10.100.0.0/16" }.into();
    }
    let name = format!("eks-cluster-sg-{}-{}", cluster.id, scene.random(&cluster.id) % 1_000_000_000);
    let description = "EKS created security group applied to ENI that is attached to EKS Control Plane master nodes, as well as any managed workloads.";
    let made = of_ec2(
        scene,
        "ec2:CreateSecurityGroup",
        json!({"VpcId": vpc, "GroupName": name, "GroupDescription": description}),
    )?;
    let group = path::text(&made, "groupId").unwrap_or_default();
    let from_itself = json!({"IpProtocol": "-1", "Groups": [{"GroupId": group}]});
    _ = scene.call("ec2:AuthorizeSecurityGroupIngress", &json!({"GroupId": group, "IpPermissions": [from_itself]}));
    let owned = (format!("kubernetes.io/cluster/{}", cluster.id), "owned".into());
    scene.tag_in_ec2(&group, [("Name".into(), name), (cluster::CLUSTER_TAG.into(), cluster.id.clone()), owned]);
    *path::place(&mut cluster.fields, VPC) = vpc;
    *path::place(&mut cluster.fields, OWN_GROUP) = group.into();
    connect(scene, cluster).inspect_err(|_| dismantle(scene, cluster))
}

/// Moves its interfaces to the subnets and groups that it now has.
pub fn connect(scene: &mut Scene, cluster: &mut Record) -> Outcome<()> {
    let subnets = subnets_in(scene, cluster, &path::texts(&cluster.fields, SUBNETS))?;
    let Some(two) = subnets.iter().unique_by(|own| &own["availabilityZone"]).next_array::<2>() else {
        return invalid("Subnets specified must be in at least two different AZs");
    };
    let groups = [OWN_GROUP, GROUPS].iter().flat_map(|at| path::texts(&cluster.fields, at)).unique().collect_vec();
    let mut held = Vec::new();
    for subnet in two.map(|own| own["subnetId"].as_str().unwrap_or_default()) {
        match scene.hold_interface("eks", subnet, groups.clone(), &format!("Amazon EKS {}", cluster.id)) {
            Ok(interface) => held.push(interface),
            Err(error) => {
                release(scene, held);
                return invalid(error.message);
            }
        }
    }
    release(scene, path::texts(&cluster.fields, INTERFACES));
    cluster.fields[INTERFACES] = held.into();
    Ok(())
}

fn release(scene: &mut Scene, interfaces: Vec<String>) {
    for id in interfaces {
        scene.detach_interface(&id);
        _ = scene.call("ec2:DeleteNetworkInterface", &json!({"NetworkInterfaceId": id}));
    }
}

/// If something still uses the cluster's group, that stays, and nobody hears of it.
pub fn dismantle(scene: &mut Scene, cluster: &Record) {
    release(scene, path::texts(&cluster.fields, INTERFACES));
    _ = scene.call("ec2:DeleteSecurityGroup", &json!({"GroupId": cluster.text(OWN_GROUP)}));
}
