//! The interfaces that Lambda holds for functions in a VPC. Those with the same subnet and groups share one.

use std::time::Duration;

use itertools::Itertools;

use super::*;

pub static ATTACH: Timing = Timing::seconds("lambda_interface_attach", 180);
pub static RELEASE: Timing = Timing::seconds("lambda_interface_release", 20 * 60);

/// Lambda's own note of an interface, under EC2's id for it.
static INTERFACE: Kind = Kind { name: "lambda_interface", ..Kind::PLAIN };

/// The function's VPC settings as reads show them.
pub fn checked(scene: &mut Scene, function: &Record) -> Outcome {
    let given = &function.fields["VpcConfig"];
    let (subnets, groups) = (path::texts(given, "SubnetIds"), path::texts(given, "SecurityGroupIds"));
    let mut shown = json!({
        "SubnetIds": subnets, "SecurityGroupIds": groups, "VpcId": "",
        "Ipv6AllowedForDualStack": given["Ipv6AllowedForDualStack"] == true,
    });
    match (subnets.is_empty(), groups.is_empty()) {
        (true, true) => return Ok(shown),
        (false, false) => {}
        _ => return invalid("SubnetIds and SecurityIds must coexist or be both empty list."),
    }
    if !role::may(scene, function.text("Role"), "ec2:CreateNetworkInterface") {
        return invalid("The provided execution role does not have permissions to call CreateNetworkInterface on EC2");
    }
    let mut vpcs = vpcs_in(scene, "DescribeSubnets", json!({"SubnetId": subnets}), "subnetSet.vpcId")?;
    vpcs.extend(vpcs_in(scene, "DescribeSecurityGroups", json!({"GroupId": groups}), "securityGroupInfo.vpcId")?);
    match vpcs.into_iter().all_equal_value() {
        Ok(vpc) => shown["VpcId"] = vpc.into(),
        Err(_) => return invalid("Security Groups are required to be in the same VPC."),
    }
    Ok(shown)
}

fn vpcs_in(scene: &mut Scene, action: &str, input: Value, at: &str) -> Outcome<Vec<String>> {
    scene.call(&format!("ec2:{action}"), &input).map(|reply| path::texts(&reply, at)).or_else(|error| {
        invalid(format!(
            "Error occurred while {action}. EC2 Error Code: {}. EC2 Error Message: {}",
            error.code, error.message
        ))
    })
}

/// The subnet and groups of each interface that a version needs.
fn needs(version: &Value) -> Vec<(String, Vec<String>)> {
    let groups = path::texts(version, "VpcConfig.SecurityGroupIds").into_iter().sorted().collect_vec();
    path::texts(version, "VpcConfig.SubnetIds").into_iter().map(|subnet| (subnet, groups.clone())).collect()
}

/// Gives the function its interfaces, and says how long until they work.
pub fn connect(scene: &mut Scene, function: &Record) -> Outcome<Duration> {
    let mut wait = Duration::ZERO;
    for need in needs(&function.fields) {
        let shared = scene.all(&INTERFACE).find(|interface| interface.fields["need"] == json!(need)).cloned();
        let mut interface = match shared {
            Some(interface) => interface,
            None => {
                let description = format!("AWS Lambda VPC ENI-{}", function.id);
                let id = scene.hold_interface("lambda", &need.0, need.1.clone(), &description)?;
                wait = scene.duration(&ATTACH);
                scene.new_record(&INTERFACE, &id, json!({"need": need}))
            }
        };
        scene.cancel_transitions(&interface);
        interface.set(json!({"role": function.text("Role"), "isIdle": false}));
        scene.put(interface);
    }
    Ok(wait)
}

/// Starts the release of each interface that no version needs. `changed` counts in place of its stored record.
pub fn release_unused(scene: &mut Scene, changed: Option<&Record>) {
    let others = scene.all(&function::KIND).filter(|function| changed.is_none_or(|changed| changed.id != function.id));
    let needed = others.chain(changed).flat_map(version::all).flat_map(needs).map(|need| json!(need)).collect_vec();
    let is_unused =
        |interface: &&Record| interface.fields["isIdle"] == false && !needed.contains(&interface.fields["need"]);
    for mut interface in scene.all(&INTERFACE).filter(is_unused).cloned().collect_vec() {
        interface.fields["isIdle"] = true.into();
        scene.after(scene.duration(&RELEASE), &interface, release);
        scene.put(interface);
    }
}

/// Lambda deletes an interface with the function's role. If that has gone, the interface is only detached, and stays.
fn release(scene: &mut Scene, interface: &mut Record) {
    scene.detach_interface(&interface.id);
    if role::may(scene, interface.text("role"), "ec2:DeleteNetworkInterface") {
        _ = scene.call("ec2:DeleteNetworkInterface", &json!({"NetworkInterfaceId": interface.id}));
    }
    scene.remove_after(Duration::ZERO, interface);
}
