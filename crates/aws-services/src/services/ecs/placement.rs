//! What a service or a task set says of its tasks: their definition, capacity, network and balancers.

use super::*;

pub const SUBNETS: &str = "networkConfiguration.awsvpcConfiguration.subnets";
pub const GROUPS: &str = "networkConfiguration.awsvpcConfiguration.securityGroups";
const STRATEGY: &str = "capacityProviderStrategy";

pub fn is_fargate(settings: &Value) -> bool {
    let providers = path::texts(&settings[STRATEGY], "capacityProvider");
    settings["launchType"] == "FARGATE" || providers.iter().any(|own| capacity_provider::FARGATE.contains(&&**own))
}

pub fn check_strategy(cluster: &Record, strategy: &Value) -> Outcome<()> {
    let (offered, items) = (path::texts(&cluster.fields, "capacityProviders"), path::items(strategy, ""));
    if path::texts(strategy, "capacityProvider").iter().any(|name| !offered.contains(name)) {
        return invalid(
            "The specified capacity provider strategy cannot contain a capacity provider that is not associated with the cluster.",
        );
    }
    if items.iter().filter(|item| item["base"].as_u64() > Some(0)).count() > 1 {
        return invalid("Only one capacity provider in a capacity provider strategy can have a base defined.");
    }
    Ok(())
}

/// Checks the settings, into which the call's input has been merged, and fills in their defaults.
pub fn settle(scene: &mut Scene, cluster: &Record, settings: &mut Value, input: &Value) -> Outcome<()> {
    let Some(reference) = path::text(settings, "taskDefinition") else {
        return invalid("Task definition can not be blank.");
    };
    let Some(definition) = scene.referred(&task_definition::KIND, &reference).cloned() else {
        return refuse(CLIENT, "TaskDefinition not found.");
    };
    if !is_active(&definition) && !input["taskDefinition"].is_null() {
        return refuse(CLIENT, "TaskDefinition is inactive");
    }
    settings["taskDefinition"] = scene.arn(&definition).into();
    let default = &cluster.fields["defaultCapacityProviderStrategy"];
    match (settings["launchType"].is_null(), path::items(settings, STRATEGY).is_empty()) {
        (false, false) => {
            return invalid("Specifying both a launch type and capacity provider strategy is not supported.");
        }
        (true, true) if path::items(default, "").is_empty() => settings["launchType"] = "EC2".into(),
        (true, true) => settings[STRATEGY] = default.clone(),
        // Fargate's providers work in a cluster that does not list them.
        (true, false) if !is_fargate(settings) => check_strategy(cluster, &settings[STRATEGY])?,
        _ => {}
    }
    if is_fargate(settings) {
        if !path::texts(&definition.fields, "compatibilities").iter().any(|own| own == "FARGATE") {
            return invalid("Task definition does not support launch_type FARGATE.");
        }
        *settings = path::merged(json!({"platformVersion": "LATEST", "platformFamily": "Linux"}), settings);
    }
    match (definition.text("networkMode") == "awsvpc", settings["networkConfiguration"].is_null()) {
        (true, true) => {
            return invalid("Network Configuration must be provided when networkMode 'awsvpc' is specified.");
        }
        (false, false) => {
            return invalid("Network Configuration is not valid for the given networkMode of this task definition.");
        }
        (true, false) => settle_network(scene, settings)?,
        (false, true) => {}
    }
    path::items(settings, "loadBalancers").into_iter().try_for_each(|own| check_balancer(scene, &definition, own))
}

fn settle_network(scene: &mut Scene, settings: &mut Value) -> Outcome<()> {
    let (subnets, groups) = (path::texts(settings, SUBNETS), path::texts(settings, GROUPS));
    if subnets.is_empty() {
        return invalid("subnets can not be empty.");
    }
    let mut vpcs_of = |noun, action, input: Value, at| match scene.call(action, &input) {
        Ok(reply) => Ok(path::texts(&reply, at)),
        Err(error) => {
            invalid(format!("Error retrieving {noun} information: {} (ErrorCode: {})", error.message, error.code))
        }
    };
    let mut vpcs = vpcs_of("subnet", "ec2:DescribeSubnets", json!({"SubnetId": subnets}), "subnetSet.vpcId")?;
    if !groups.is_empty() {
        let input = json!({"GroupId": groups});
        vpcs.extend(vpcs_of("security group", "ec2:DescribeSecurityGroups", input, "securityGroupInfo.vpcId")?);
    }
    if !vpcs.iter().all_equal() {
        return invalid("The subnets and security groups must be in the same VPC.");
    }
    let network = path::place(settings, "networkConfiguration.awsvpcConfiguration");
    *network = path::merged(json!({"assignPublicIp": "DISABLED", "securityGroups": []}), network);
    Ok(())
}

fn check_balancer(scene: &mut Scene, definition: &Record, balancer: &Value) -> Outcome<()> {
    let (name, port) = (balancer["containerName"].as_str().unwrap_or_default(), &balancer["containerPort"]);
    let containers = path::items(&definition.fields, "containerDefinitions");
    let Some(container) = containers.into_iter().find(|own| own["name"] == name) else {
        return invalid(format!("The container {name} does not exist in the task definition."));
    };
    if !path::values(container, "portMappings.containerPort").contains(&port) {
        return invalid(format!("The container {name} did not have a container port {port} defined."));
    }
    let Some(arn) = balancer["targetGroupArn"].as_str().filter(|_| Store::models("elbv2", "DescribeTargetGroups"))
    else {
        return Ok(());
    };
    let Ok(reply) = scene.call("elbv2:DescribeTargetGroups", &json!({"TargetGroupArns": [arn]})) else {
        return invalid(format!("Unable to assume role and validate the specified targetGroupArn {arn}."));
    };
    let group = &reply["TargetGroups"][0];
    if path::texts(group, "LoadBalancerArns").is_empty() {
        return invalid(format!(
            "The target group with targetGroupArn {arn} does not have an associated load balancer."
        ));
    }
    if definition.text("networkMode") == "awsvpc" && group["TargetType"] != "ip" {
        let why = "which is incompatible with the awsvpc network mode specified in the task definition";
        let target_type = group["TargetType"].as_str().unwrap_or_default();
        return invalid(format!("The provided target group {arn} has target type {target_type}, {why}."));
    }
    Ok(())
}
