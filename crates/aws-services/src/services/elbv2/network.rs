//! A balancer's place in its VPC. It holds an interface in each subnet, and lets go of it a while after it has left.

use std::time::Duration;

use itertools::Itertools;

use super::*;
use crate::ec2::{HeldInterface, PublicAddress};

pub static RELEASE: Timing = Timing::seconds("lb_interface_release", 15);
const FREE_ADDRESSES_NEEDED: u64 = 8;

/// An interface that is about to go, under EC2's id for it.
static LEAVING: Kind = Kind { name: "lb_interface", ..Kind::PLAIN };

/// The subnets that an input asks for, in either of the two ways.
pub fn mappings(input: &Value) -> Vec<Value> {
    let plain = path::texts(input, "Subnets").into_iter().map(|id| json!({"SubnetId": id}));
    path::items(input, "SubnetMappings").into_iter().cloned().chain(plain).collect()
}

fn look_up(scene: &mut Scene, action: &str, input: Value, at: &str) -> Outcome<Vec<Value>> {
    Ok(path::items(&scene.call(&format!("ec2:{action}"), &input)?, at).into_iter().cloned().collect())
}

fn subnet(scene: &mut Scene, id: &Value) -> Outcome {
    let found = look_up(scene, "DescribeSubnets", json!({"SubnetId": [id]}), "subnetSet").unwrap_or_default();
    match (found.into_iter().next(), id.as_str()) {
        (Some(subnet), Some(_)) => Ok(subnet),
        (_, id) => refuse("SubnetNotFound", format!("The subnet ID '{}' is not valid", id.unwrap_or_default())),
    }
}

/// Gives a new balancer its groups and interfaces.
pub fn connect(scene: &mut Scene, balancer: &mut Record, input: &Value) -> Outcome<()> {
    let subnets = checked_subnets(scene, balancer, input)?;
    let vpc = subnets.first().map(|subnet| subnet["vpcId"].clone());
    balancer.set(json!({"VpcId": vpc}));
    if balancer.text("Type") == "application" && path::texts(input, "SecurityGroups").is_empty() {
        let filters = json!([{"Name": "vpc-id", "Value": [vpc]}, {"Name": "group-name", "Value": ["default"]}]);
        let groups = look_up(scene, "DescribeSecurityGroups", json!({"Filter": filters}), "securityGroupInfo")?;
        balancer.set(json!({"SecurityGroups": path::texts(&groups.into(), "groupId")}));
    }
    check_groups(scene, balancer)?;
    occupy(scene, balancer, input, &subnets)
}

/// EC2's description of each subnet asked for.
fn checked_subnets(scene: &mut Scene, balancer: &Record, input: &Value) -> Outcome<Vec<Value>> {
    let (asked, is_application) = (mappings(input), balancer.text("Type") == "application");
    if ["Subnets", "SubnetMappings"].iter().all(|at| !path::values(input, at).is_empty()) {
        return invalid("You cannot specify both subnets and subnet mappings");
    }
    let subnets: Vec<Value> = asked.iter().map(|mapping| subnet(scene, &mapping["SubnetId"])).try_collect()?;
    let vpcs = path::texts(&json!(subnets), "vpcId").into_iter().chain(path::text(&balancer.fields, "VpcId"));
    let vpc = match (&vpcs.unique().collect_vec()[..], subnets.len()) {
        (_, 0 | 1) if is_application => {
            return invalid("At least two subnets in two different Availability Zones must be specified");
        }
        (_, 0) => return invalid("At least one subnet must be specified"),
        ([vpc], _) => vpc.clone(),
        _ => return misconfigured("The subnets of a load balancer must all be in one VPC"),
    };
    if !subnets.iter().map(|subnet| subnet["availabilityZone"].as_str()).all_unique() {
        return misconfigured("A load balancer cannot be attached to multiple subnets in the same Availability Zone");
    }
    let is_public = balancer.text("Scheme") == "internet-facing";
    let attached = json!({"Filter": [{"Name": "attachment.vpc-id", "Value": [vpc]}]});
    if is_public && look_up(scene, "DescribeInternetGateways", attached, "internetGatewaySet")?.is_empty() {
        return refuse("InvalidSubnet", format!("VPC {vpc} has no internet gateway"));
    }
    if asked.iter().any(|own| !own["AllocationId"].is_null()) && (is_application || !is_public) {
        return misconfigured("Elastic IPs are supported only on internet-facing load balancers with type 'network'");
    }
    let without_ipv6 = subnets.iter().filter(|own| path::items(own, "ipv6CidrBlockAssociationSet").is_empty());
    let without_ipv6 = without_ipv6.filter_map(|subnet| subnet["subnetId"].as_str()).join(", ");
    if balancer.text("IpAddressType") != "ipv4" && !without_ipv6.is_empty() {
        return invalid(format!("You must specify subnets with an associated IPv6 CIDR block: {without_ipv6}"));
    }
    Ok(subnets)
}

fn check_groups(scene: &mut Scene, balancer: &Record) -> Outcome<()> {
    let groups = path::texts(&balancer.fields, "SecurityGroups");
    if groups.is_empty() {
        return Ok(());
    }
    if balancer.text("Type") == "gateway" {
        return misconfigured("Security groups are not supported for load balancers with type 'gateway'");
    }
    match look_up(scene, "DescribeSecurityGroups", json!({"GroupId": groups}), "securityGroupInfo") {
        Ok(found) if found.iter().all(|group| group["vpcId"] == balancer.fields["VpcId"]) => Ok(()),
        Ok(_) => misconfigured("One or more security groups are invalid"),
        Err(_) => refuse("InvalidSecurityGroup", format!("Security group '{}' is not valid", groups.join(", "))),
    }
}

/// Holds an interface in each of the subnets, and starts to release the others.
fn occupy(scene: &mut Scene, balancer: &mut Record, input: &Value, subnets: &[Value]) -> Outcome<()> {
    let before = path::items(&balancer.fields, "AvailabilityZones").into_iter().cloned().collect_vec();
    let mut zones = Vec::new();
    for (mapping, subnet) in mappings(input).iter().zip(subnets) {
        let kept = before.iter().find(|zone| zone["SubnetId"] == mapping["SubnetId"]).cloned();
        match kept.map_or_else(|| enter(scene, balancer, mapping, subnet), Ok) {
            Ok(zone) => zones.push(zone),
            Err(error) => {
                let entered = zones.iter().filter(|zone| !before.contains(zone));
                entered.filter_map(|zone| zone["interface"].as_str()).for_each(|id| remove(scene, id));
                return Err(error);
            }
        }
    }
    let left = before.iter().filter(|zone| !zones.contains(zone));
    left.filter_map(|zone| zone["interface"].as_str()).for_each(|id| release(scene, id));
    balancer.set(json!({"AvailabilityZones": zones}));
    Ok(())
}

/// Makes the interface, and returns the zone as reads show it.
fn enter(scene: &mut Scene, balancer: &Record, mapping: &Value, subnet: &Value) -> Outcome {
    let (id, kind) = (mapping["SubnetId"].as_str().unwrap_or_default(), balancer.text("Type"));
    if kind == "application" && subnet["availableIpAddressCount"].as_u64() < Some(FREE_ADDRESSES_NEEDED) {
        let rule = format!("ELB requires at least {FREE_ADDRESSES_NEEDED} free IP addresses in each subnet.");
        return refuse("InvalidSubnet", format!("Not enough IP space available in {id}. {rule}"));
    }
    let groups = path::texts(&balancer.fields, "SecurityGroups");
    let path = balancer.text("LoadBalancerArn").split_once('/').unwrap_or_default().1;
    let held = HeldInterface {
        service: &format!("{kind}_load_balancer"),
        subnet: id,
        groups: Some(groups).filter(|groups| !groups.is_empty()),
        description: &format!("ELB {path}"),
        private_address: mapping["PrivateIPv4Address"].as_str(),
        public_address: match mapping["AllocationId"].as_str() {
            Some(allocation) => Some(PublicAddress::Elastic(allocation)),
            None => (balancer.text("Scheme") == "internet-facing").then_some(PublicAddress::Automatic),
        },
    };
    let interface = scene.hold(held).map_err(|error| match &*error.code {
        "InvalidAllocationID.NotFound" => refusal("AllocationIdNotFound", error.message),
        "Resource.AlreadyAssociated" => refusal("ResourceInUse", "The allocation IDs are not available for use"),
        _ => refusal("InvalidSubnet", error.message),
    })?;
    let has_address = ["AllocationId", "PrivateIPv4Address", "IPv6Address"].iter().any(|own| !mapping[own].is_null());
    Ok(json!({
        "ZoneName": subnet["availabilityZone"], "SubnetId": id, "interface": interface,
        "LoadBalancerAddresses": Vec::from_iter(has_address.then_some(mapping)),
    }))
}

fn remove(scene: &mut Scene, interface: &str) {
    scene.detach_interface(interface);
    _ = scene.call("ec2:DeleteNetworkInterface", &json!({"NetworkInterfaceId": interface}));
}

pub fn release(scene: &mut Scene, interface: &str) {
    let leaving = scene.new_record(&LEAVING, interface, json!({}));
    scene.after(scene.duration(&RELEASE), &leaving, |scene, leaving| {
        remove(scene, &leaving.id);
        scene.remove_after(Duration::ZERO, leaving);
    });
    scene.put(leaving);
}

/// A copy of the balancer that the input names, with those of the input's members.
fn changed(scene: &Scene, input: &Value, members: &[&str]) -> Outcome<Record> {
    let mut balancer = scene.named(&balancer::KIND, input)?.clone();
    balancer.set(members.iter().filter(|own| !input[own].is_null()).map(|own| (*own, input[own].clone())).collect());
    Ok(balancer)
}

fn keep(scene: &mut Scene, balancer: Record) -> Outcome {
    let reply = path::merged(json!({"SecurityGroupIds": balancer.fields["SecurityGroups"]}), &balancer.fields);
    scene.put(balancer);
    Ok(reply)
}

pub fn set_subnets(scene: &mut Scene, input: &Value) -> Outcome {
    let mut balancer = changed(scene, input, &["IpAddressType", "EnablePrefixForIpv6SourceNat"])?;
    let subnets = checked_subnets(scene, &balancer, input)?;
    occupy(scene, &mut balancer, input, &subnets)?;
    keep(scene, balancer)
}

pub fn set_address_type(scene: &mut Scene, input: &Value) -> Outcome {
    let balancer = changed(scene, input, &["IpAddressType"])?;
    checked_subnets(scene, &balancer, &json!({"SubnetMappings": balancer.fields["AvailabilityZones"]}))?;
    keep(scene, balancer)
}

pub fn set_groups(scene: &mut Scene, input: &Value) -> Outcome {
    if path::texts(&scene.named(&balancer::KIND, input)?.fields, "SecurityGroups").is_empty() {
        return misconfigured("You cannot set security groups on a load balancer that was created without any");
    }
    let groups = path::texts(input, "SecurityGroups");
    if groups.is_empty() {
        return invalid("At least one security group must be specified");
    }
    let balancer = changed(scene, input, &["SecurityGroups", "EnforceSecurityGroupInboundRulesOnPrivateLinkTraffic"])?;
    check_groups(scene, &balancer)?;
    for interface in path::texts(&balancer.fields, "AvailabilityZones.interface") {
        let change = json!({"NetworkInterfaceId": interface, "SecurityGroupId": groups});
        scene.call("ec2:ModifyNetworkInterfaceAttribute", &change).or_else(|error| misconfigured(error.message))?;
    }
    keep(scene, balancer)
}
