use chaos_aws_services::path::{self, texts};
use chaos_aws_services::services::eks::{addon, cluster, node_group};
use chaos_aws_services::services::{autoscaling, logs};
use serde_json::{Value, json};

use crate::account::Account;

const INVALID: &str = "InvalidParameterException";
const IN_USE: &str = "ResourceInUseException";
const ROLE: &str = "arn:aws:iam::123456789012:role/main-0";

/// With the cluster's network settings.
fn main() -> (Account, Value) {
    let mut account = Account::new();
    account.example("eks_cluster", "main");
    let network = account.read(&cluster::KIND, "main").unwrap()["resourcesVpcConfig"].take();
    (account, network)
}

fn nodes(network: &Value, members: Value) -> Value {
    let usual =
        json!({"clusterName": "main", "nodegroupName": "nodes", "nodeRole": ROLE, "subnets": network["subnetIds"]});
    path::merged(usual, &members)
}

fn interfaces(account: &mut Account, network: &Value) -> usize {
    let input = json!({"Filter": [{"Name": "group-id", "Value": [network["clusterSecurityGroupId"]]}]});
    path::items(&account.ec2("DescribeNetworkInterfaces", input).unwrap(), "networkInterfaceSet").len()
}

#[test]
fn a_cluster_holds_its_subnets_and_goes_only_after_its_nodes() {
    let (mut account, network) = main();
    let group = json!({"GroupId": [network["clusterSecurityGroupId"]]});
    account.ok("eks:CreateNodegroup", nodes(&network, json!({})));
    account.wait("3m");
    assert_eq!(interfaces(&mut account, &network), 4);
    let described = account.read(&node_group::KIND, "main/nodes").unwrap();
    let scaled = path::text(&described, "resources.autoScalingGroups.name").unwrap();
    assert_eq!(path::items(&account.read(&autoscaling::group::KIND, &scaled).unwrap(), "Instances").len(), 2);
    account.refuses("eks:CreateAccessEntry", json!({"clusterName": "main", "principalArn": ROLE}), IN_USE);

    account.ok("eks:DeleteNodegroup", json!({"clusterName": "main", "nodegroupName": "nodes"}));
    account.refuses("eks:DeleteCluster", json!({"name": "main"}), IN_USE);
    account.wait("5m");
    assert_eq!(account.read(&autoscaling::group::KIND, &scaled), None);
    assert_eq!(account.ec2("DescribeLaunchTemplates", json!({})).unwrap()["launchTemplates"], json!([]));
    account.ok("eks:DeleteCluster", json!({"name": "main"}));
    let subnet = json!({"SubnetId": network["subnetIds"][0]});
    assert_eq!(account.ec2("DeleteSubnet", subnet.clone()).unwrap_err().code, "DependencyViolation");
    account.wait("4m");
    account.ec2("DeleteSubnet", subnet).unwrap();
    assert_eq!(account.ec2("DescribeSecurityGroups", group).unwrap_err().code, "InvalidGroup.NotFound");
}

#[test]
fn a_cluster_leaves_its_group_if_that_is_in_use_and_its_log_group_comes_back() {
    let (mut account, network) = main();
    let logging = json!({"clusterLogging": [{"types": ["api"], "enabled": true}]});
    account.ok("eks:UpdateClusterConfig", json!({"name": "main", "logging": logging}));
    account.refuses("eks:DeleteCluster", json!({"name": "main"}), IN_USE);
    account.wait("2m");
    account.ok("logs:DeleteLogGroup", json!({"logGroupName": "/aws/eks/main/cluster"}));
    let own = &network["clusterSecurityGroupId"];
    account
        .ec2("CreateNetworkInterface", json!({"SubnetId": network["subnetIds"][0], "SecurityGroupId": [own]}))
        .unwrap();
    account.ok("eks:DeleteCluster", json!({"name": "main"}));
    account.wait("4m");
    assert_eq!((account.read(&cluster::KIND, "main"), interfaces(&mut account, &network)), (None, 1));
    assert!(account.read(&logs::group::KIND, "/aws/eks/main/cluster").is_some());
}

#[test]
fn a_refused_cluster_leaves_no_trace() {
    let (mut account, network) = main();
    let groups = |account: &mut Account| account.ec2("DescribeSecurityGroups", json!({})).unwrap();
    let (before, subnets) = (groups(&mut account), &network["subnetIds"]);
    for wrong in [
        json!({"resourcesVpcConfig": {"subnetIds": [subnets[0]]}}),
        json!({"resourcesVpcConfig": {"subnetIds": subnets, "securityGroupIds": ["sg-0123456789abcdef0"]}}),
        json!({"resourcesVpcConfig": {"subnetIds": subnets, "endpointPublicAccess": false}}),
        json!({"roleArn": format!("{ROLE}0")}),
        json!({"version": "2.0"}),
        json!({"computeConfig": {"enabled": true}}),
    ] {
        let usual = json!({"name": "other", "roleArn": ROLE, "resourcesVpcConfig": {"subnetIds": subnets}});
        account.refuses("eks:CreateCluster", path::merged(usual, &wrong), INVALID);
    }
    assert_eq!(groups(&mut account), before);
}

#[test]
fn a_cluster_is_upgraded_one_version_and_one_update_at_a_time() {
    let (mut account, _) = main();
    account.refuses("eks:UpdateClusterVersion", json!({"name": "main", "version": "1.34"}), INVALID);
    let back = json!({"name": "main", "accessConfig": {"authenticationMode": "CONFIG_MAP"}});
    account.refuses("eks:UpdateClusterConfig", back, INVALID);
    let upgrade = |token| json!({"name": "main", "version": "1.36", "clientRequestToken": token});
    let update = account.ok("eks:UpdateClusterVersion", upgrade("first"));
    assert_eq!(account.ok("eks:UpdateClusterVersion", upgrade("first")), update);
    account.refuses("eks:UpdateClusterVersion", upgrade("second"), IN_USE);
    account.wait("9m");
    let ended = account.ok("eks:DescribeUpdate", json!({"name": "main", "updateId": update["update"]["id"]}));
    assert_eq!(ended["update"]["status"], "Successful");
}

#[test]
fn coredns_is_degraded_until_nodes_run_and_nodes_that_cannot_launch_fail_late() {
    let (mut account, network) = main();
    account.ok("eks:CreateAddon", json!({"clusterName": "main", "addonName": "coredns"}));
    account.ok(
        "eks:CreateNodegroup",
        nodes(&network, json!({"nodegroupName": "bad", "remoteAccess": {"ec2SshKey": "absent"}})),
    );
    account.wait("10m");
    let failed = account.read(&node_group::KIND, "main/bad").unwrap();
    assert_eq!(texts(&failed, "health.issues.code"), ["AsgInstanceLaunchFailures"]);
    assert_eq!(account.read(&addon::KIND, "main/coredns").unwrap()["status"], "DEGRADED");
    account.ok("eks:CreateNodegroup", nodes(&network, json!({})));
    account.wait("3m");
    assert_eq!(account.read(&addon::KIND, "main/coredns").unwrap()["status"], "ACTIVE");
}

#[test]
fn fargate_profiles_take_turns_and_a_service_account_has_one_identity() {
    let (mut account, _) = main();
    let profile = |name| json!({"clusterName": "main", "fargateProfileName": name, "podExecutionRoleArn": ROLE});
    account.ok("eks:CreateFargateProfile", profile("first"));
    account.refuses("eks:CreateFargateProfile", profile("second"), IN_USE);
    account.wait("3m");
    account.ok("eks:CreateFargateProfile", profile("second"));

    let identity = json!({"serviceAccount": "aws-node", "roleArn": ROLE});
    let addon = json!({"clusterName": "main", "addonName": "vpc-cni"});
    account.ok("eks:CreateAddon", path::merged(addon.clone(), &json!({"podIdentityAssociations": [identity]})));
    let same = path::merged(identity, &json!({"clusterName": "main", "namespace": "kube-system"}));
    account.refuses("eks:CreatePodIdentityAssociation", same.clone(), IN_USE);
    account.ok("eks:DeleteAddon", addon);
    account.ok("eks:CreatePodIdentityAssociation", same);
}
