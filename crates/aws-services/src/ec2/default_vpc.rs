//! The VPC that every region comes with: a public subnet in each zone, behind an internet gateway.

use super::prelude::*;
use super::{HANDLERS, catalog};

/// Builds it with the calls that a user would make.
pub(super) fn add(region: &mut Region) -> Outcome<()> {
    let vpc = make(region, "CreateVpc", json!({"CidrBlock": "172.31.0.0/16"}), "vpc.vpcId")?;
    call(region, "ModifyVpcAttribute", json!({"VpcId": vpc, "EnableDnsHostnames": {"Value": true}}))?;
    let gateway = make(region, "CreateInternetGateway", json!({}), "internetGateway.internetGatewayId")?;
    call(region, "AttachInternetGateway", json!({"InternetGatewayId": gateway, "VpcId": vpc}))?;
    let table = region.vpcs[&vpc].main_table.clone();
    call(
        region,
        "CreateRoute",
        json!({"RouteTableId": table, "DestinationCidrBlock": "0.0.0.0/0", "GatewayId": gateway}),
    )?;
    for (index, zone) in catalog::zones(&region.name).iter().enumerate() {
        let input = json!({"VpcId": vpc, "AvailabilityZone": zone, "CidrBlock": format!("172.31.{}.0/20", index * 16)});
        let subnet = make(region, "CreateSubnet", input, "subnet.subnetId")?;
        call(region, "ModifySubnetAttribute", json!({"SubnetId": subnet, "MapPublicIpOnLaunch": {"Value": true}}))?;
    }
    Ok(())
}

fn call(region: &mut Region, action: &str, input: Value) -> Outcome {
    // Its ids must not be those that a user's first call would get.
    let mut params = Params::flatten(&input);
    params.set("Default", "true");
    region.perform(action, HANDLERS[action], &params)
}

fn make(region: &mut Region, action: &str, input: Value, id_at: &str) -> Outcome<String> {
    let id = text(&call(region, action, input)?, id_at).unwrap_or_default();
    region.defaults.insert(id.clone());
    Ok(id)
}

pub(super) fn id(region: &Region) -> Outcome<String> {
    let found = region.defaults.iter().find(|id| region.vpcs.find(id).is_some());
    found.cloned().map_or_else(|| refuse("VPCIdNotSpecified", "No default VPC for this user"), Ok)
}

/// The default subnet of a zone, or of the first zone.
pub(super) fn subnet(region: &Region, zone: Option<&str>) -> Outcome<String> {
    let vpc = id(region)?;
    let fitting = region
        .subnets
        .inside(&vpc)
        .filter(|(id, own)| region.defaults.contains(*id) && zone.is_none_or(|zone| own.zone == zone));
    match (fitting.min_by_key(|(_, own)| &own.zone), zone) {
        (Some((id, _)), _) => Ok(id.clone()),
        (None, Some(zone)) => refuse("InvalidInput", format!("No default subnet for availability zone: '{zone}'.")),
        (None, None) => {
            refuse("MissingInput", format!("No subnets found for the default VPC '{vpc}'. Please specify a subnet."))
        }
    }
}

/// A group's bare name means one in the default VPC.
pub(super) fn group_named(region: &Region, name: &str) -> Outcome<String> {
    let vpc = id(region)?;
    match region.groups.inside(&vpc).find(|(_, group)| group.name == name) {
        Some((id, _)) => Ok(id.clone()),
        None => refuse(
            "InvalidGroup.NotFound",
            format!("The security group '{name}' does not exist in default VPC '{vpc}'"),
        ),
    }
}

/// How many of a table count against a quota. AWS counts the defaults too; here a quota is the room that a run has.
pub(super) fn others_in<T: Record>(region: &Region, table: &Table<T>) -> usize {
    table.len() - region.defaults.iter().filter(|id| table.find(id).is_some()).count()
}
