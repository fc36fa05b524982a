use chaos_aws_services::path::{merged, texts};
use chaos_aws_services::services::ecs::{capacity_provider, cluster, service};
use serde_json::{Value, json};

use crate::account::Account;

const INVALID: &str = "InvalidParameterException";

fn definition(members: Value) -> Value {
    let container = json!({"name": "app", "image": "nginx", "portMappings": [{"containerPort": 80}]});
    let usual = json!({
        "family": "web", "networkMode": "awsvpc", "requiresCompatibilities": ["FARGATE"], "cpu": "256",
        "memory": "512", "containerDefinitions": [container],
    });
    merged(usual, &members)
}

fn web(members: Value) -> Value {
    merged(json!({"cluster": "main", "service": "web"}), &members)
}

/// A cluster, a task definition and a subnet. Returns the input that creates a service of two tasks, and the subnet.
fn ready() -> (Account, Value, Value) {
    let mut account = Account::new();
    let vpc = account.ec2("CreateVpc", json!({"CidrBlock": "10.0.0.0/16"})).unwrap()["vpc"]["vpcId"].take();
    let subnet = account.ec2("CreateSubnet", json!({"VpcId": vpc, "CidrBlock": "10.0.0.0/24"})).unwrap();
    let subnet = &subnet["subnet"]["subnetId"];
    account.example("ecs_cluster", "main");
    account.ok("ecs:RegisterTaskDefinition", definition(json!({})));
    let input = json!({
        "cluster": "main", "serviceName": "web", "taskDefinition": "web", "desiredCount": 2, "launchType": "FARGATE",
        "networkConfiguration": {"awsvpcConfiguration": {"subnets": [subnet]}},
    });
    (account, input, json!({"SubnetId": subnet}))
}

fn shown(account: &mut Account) -> Value {
    account.read(&service::KIND, "main/web").unwrap()
}

fn interfaces(account: &mut Account) -> usize {
    texts(&account.ec2("DescribeNetworkInterfaces", json!({})).unwrap(), "networkInterfaceSet.status").len()
}

#[test]
fn tasks_block_their_subnet_until_after_the_service_is_inactive() {
    let (mut account, input, subnet) = ready();
    assert_eq!(account.ok("ecs:CreateService", input.clone())["service"]["pendingCount"], 2);
    account.refuses("ecs:CreateService", input.clone(), "InvalidParameterException: Creation of service was not idem");
    account.wait("1m");
    assert_eq!(shown(&mut account)["runningCount"], 2);
    account.refuses("ecs:DeleteCluster", json!({"cluster": "main"}), "ClusterContainsServicesException");
    account.refuses("ecs:DeleteService", web(json!({})), "InvalidParameterException: The service cannot be stopped");
    account.ok("ecs:DeleteService", web(json!({"force": true})));
    account.refuses("ecs:CreateService", input.clone(), "InvalidParameterException: Unable to Start a service");
    account.refuses("ecs:UpdateService", web(json!({"desiredCount": 1})), "ServiceNotActiveException");
    account.refuses("ecs:DeleteCluster", json!({"cluster": "main"}), "ClusterContainsTasksException");
    account.wait("1m");
    assert_eq!(shown(&mut account)["status"], "INACTIVE");
    assert_eq!(account.ec2("DeleteSubnet", subnet.clone()).unwrap_err().code, "DependencyViolation");
    account.ok("ecs:CreateService", merged(input, &json!({"desiredCount": 0})));
    account.wait("1m");
    account.ec2("DeleteSubnet", subnet).unwrap();
}

#[test]
fn a_deployment_starts_the_new_tasks_before_it_stops_the_old() {
    let (mut account, input, _) = ready();
    account.ok("ecs:CreateService", input);
    account.wait("1m");
    account.ok("ecs:RegisterTaskDefinition", definition(json!({})));
    account.ok("ecs:UpdateService", web(json!({"taskDefinition": "web:2"})));
    assert_eq!(texts(&shown(&mut account), "deployments.status"), ["PRIMARY", "ACTIVE"]);
    assert_eq!(interfaces(&mut account), 4);
    let history = |account: &mut Account| account.ok("ecs:ListServiceDeployments", web(json!({})));
    assert_eq!(texts(&history(&mut account), "serviceDeployments.status"), ["IN_PROGRESS", "SUCCESSFUL"]);
    account.wait("3m");
    account.ok("ecs:UpdateService", web(json!({"taskDefinition": "web:2"})));
    assert_eq!(texts(&shown(&mut account), "deployments.rolloutState"), ["COMPLETED"]);
    assert_eq!(interfaces(&mut account), 2);
    let arns = texts(&history(&mut account), "serviceDeployments.serviceDeploymentArn");
    let described = account.ok("ecs:DescribeServiceDeployments", json!({"serviceDeploymentArns": arns}));
    assert_eq!(texts(&described, "serviceDeployments.status"), ["SUCCESSFUL"; 2]);
}

#[test]
fn a_service_must_fit_its_cluster_definition_and_network() {
    let (mut account, input, _) = ready();
    for (members, expected) in [
        (json!({"cluster": "other"}), "ClusterNotFoundException"),
        (json!({"taskDefinition": "web:7"}), "ClientException: TaskDefinition not found"),
        (json!({"networkConfiguration": {"awsvpcConfiguration": {"subnets": ["subnet-0123456789abcdef0"]}}}), INVALID),
        (json!({"capacityProviderStrategy": [{"capacityProvider": "FARGATE"}]}), INVALID),
        (json!({"loadBalancers": [{"containerName": "app", "containerPort": 81}]}), INVALID),
        (json!({"schedulingStrategy": "DAEMON"}), INVALID),
        (json!({"desiredCount": -1}), INVALID),
        (json!({"desiredCount": 5001}), INVALID),
    ] {
        account.refuses("ecs:CreateService", merged(input.clone(), &members), expected);
    }
    assert_eq!(interfaces(&mut account), 0);
    let role = json!({"executionRoleArn": account.place.arn("iam::{account}:role/{id}", "absent")});
    account.ok("ecs:RegisterTaskDefinition", definition(role));
    account.ok("ecs:CreateService", input);
    account.wait("10m");
    let service = shown(&mut account);
    assert_eq!(service["runningCount"], 0);
    assert!(texts(&service, "events.message")[0].contains("unable to assume the role"));
}

#[test]
fn revisions_are_checked_normalised_and_never_numbered_twice() {
    let (mut account, ..) = ready();
    for members in [json!({"memory": "4096"}), json!({"networkMode": "bridge"}), json!({"containerDefinitions": []})] {
        account.refuses("ecs:RegisterTaskDefinition", definition(members), "ClientException");
    }
    account.refuses("ecs:DeregisterTaskDefinition", json!({"taskDefinition": "web"}), INVALID);
    account.ok("ecs:DeregisterTaskDefinition", json!({"taskDefinition": "web:1"}));
    account.refuses("ecs:DescribeTaskDefinition", json!({"taskDefinition": "web"}), "ClientException");
    let made = account.ok("ecs:RegisterTaskDefinition", definition(json!({"cpu": "1 vCPU", "memory": "2GB"})));
    let made = &made["taskDefinition"];
    assert_eq!(json!([made["revision"], made["cpu"], made["memory"]]), json!([2, "1024", "2048"]));
    let mapping = json!({"containerPort": 80, "hostPort": 80, "protocol": "tcp"});
    assert_eq!(made["containerDefinitions"][0]["portMappings"][0], mapping);
}

#[test]
fn a_cluster_is_adopted_and_keeps_its_capacity_provider_from_going() {
    let mut account = Account::new();
    account.example("ecs_capacity_provider", "spot");
    account.ok("ecs:CreateCluster", json!({"clusterName": "main", "capacityProviders": ["spot"]}));
    let adopted = account.ok("ecs:CreateCluster", json!({"clusterName": "main"}));
    assert_eq!(texts(&adopted, "cluster.capacityProviders"), ["spot"]);
    let delete = |account: &mut Account| {
        account.ok("ecs:DeleteCapacityProvider", json!({"capacityProvider": "spot"}));
        account.wait("1m");
        account.read(&capacity_provider::KIND, "spot").unwrap()["updateStatus"].take()
    };
    assert_eq!(delete(&mut account), "DELETE_FAILED");
    account.ok("ecs:DeleteCluster", json!({"cluster": "main"}));
    assert_eq!(account.read(&cluster::KIND, "main").unwrap()["status"], "INACTIVE");
    assert_eq!(delete(&mut account), "DELETE_COMPLETE");
    assert_eq!(account.ok("ecs:CreateCluster", json!({"clusterName": "main"}))["cluster"]["status"], "ACTIVE");
}

#[test]
fn a_task_set_runs_its_share_of_the_services_tasks() {
    let (mut account, input, _) = ready();
    let external = json!({"type": "EXTERNAL"});
    account.ok(
        "ecs:CreateService",
        json!({"cluster": "main", "serviceName": "web", "desiredCount": 3, "deploymentController": external}),
    );
    let set = json!({
        "taskDefinition": "web", "launchType": "FARGATE", "networkConfiguration": input["networkConfiguration"],
        "scale": {"unit": "PERCENT", "value": 50.0},
    });
    let id = account.ok("ecs:CreateTaskSet", web(set))["taskSet"]["id"].take();
    account.wait("1m");
    assert_eq!(shown(&mut account)["runningCount"], 2);
    account.refuses("ecs:DeleteTaskSet", web(json!({"taskSet": id})), INVALID);
    account.ok("ecs:DeleteTaskSet", web(json!({"taskSet": id, "force": true})));
    account.wait("2m");
    assert_eq!((texts(&shown(&mut account), "taskSets.id").len(), interfaces(&mut account)), (0, 0));
}
