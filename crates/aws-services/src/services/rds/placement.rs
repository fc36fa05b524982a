//! A database's place in its VPC. An instance holds one interface, and its standby another.

use super::*;

pub fn memberships(groups: &[String]) -> Value {
    groups.iter().map(|id| json!({"VpcSecurityGroupId": id, "Status": "active"})).collect()
}

pub fn groups(database: &Record) -> Vec<String> {
    path::texts(&database.fields, "VpcSecurityGroupIds")
}

/// Checks its subnet group and security groups, and fills in the defaults of both.
pub fn check(scene: &mut Scene, database: &mut Record) -> Outcome<()> {
    let subnet_group = subnet_group::of(scene, &database.fields)?;
    let vpc = subnet_group.text("VpcId");
    let groups = groups_or_default(scene, groups(database), vpc);
    let Some(vpcs) = vpcs_of_groups(scene, &groups) else {
        return bad_value(format!("Invalid security group , groupId= {}, groupName=.", groups.join(", ")));
    };
    if let Some(other) = vpcs.iter().find(|own| *own != vpc) {
        return bad_combination(format!(
            "The DB instance and EC2 security group are in different VPCs. The DB instance is in {vpc} and the EC2 \
             security group is in {other}"
        ));
    }
    if database.fields["PubliclyAccessible"] == true && !has_internet_gateway(scene, vpc) {
        let message =
            "Cannot create a publicly accessible DBInstance. The specified VPC has no internet gateway attached.";
        return refuse("InvalidVPCNetworkStateFault", message);
    }
    database.set(json!({"DBSubnetGroupName": subnet_group.id, "VpcId": vpc, "VpcSecurityGroupIds": groups}));
    Ok(())
}

/// Holds an interface in so many zones, starting from its own.
pub fn connect(scene: &mut Scene, database: &mut Record, count: usize) -> Outcome<()> {
    let mut zones = zones(&subnet_group::of(scene, &database.fields)?.fields);
    let first = match path::text(&database.fields, "AvailabilityZone") {
        // A cluster's instances spread over its zones.
        None => Some(cluster::members(scene, database.text("DBClusterIdentifier")).len() % zones.len().max(1)),
        Some(asked) => zones.iter().position(|(zone, _)| *zone == asked),
    };
    let Some(first) = first.filter(|_| zones.len() >= count) else {
        let message =
            format!("The DB subnet group has no subnet in the availability zone, or in fewer than {count} zones.");
        return refuse("InvalidVPCNetworkStateFault", message);
    };
    zones.rotate_left(first);
    let (names, subnets): (Vec<_>, Vec<_>) = zones.into_iter().take(count).unzip();
    let (held, groups) = (path::items(&database.fields, "interfaces").len(), groups(database));
    occupy(scene, database, subnets.get(held..).unwrap_or_default(), &groups, "RDSNetworkInterface")?;
    release(scene, database, count);
    regroup(scene, database, &groups);
    database.set(json!({"AvailabilityZone": names.first(), "SecondaryAvailabilityZone": names.get(1)}));
    Ok(())
}

/// `role` tells a cluster's hosts from an instance's.
pub fn host(scene: &Scene, name: &str, role: &str) -> String {
    format!("{name}.{role}{}.{}.rds.amazonaws.com", host_label(&scene.place), scene.place.region)
}

pub const HOSTED_ZONE: &str = "ZEMBEDDEDRDS";
