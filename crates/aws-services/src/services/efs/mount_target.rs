//! Mount targets. Each holds an interface, and a file system has at most one in a zone.

use super::*;
use crate::ec2::HeldInterface;

pub static KIND: Kind = Kind {
    name: "efs_mount_target",
    service: "efs",
    id: Id {
        chosen_by: Chooser::Cloud,
        named: Naming::At(&["MountTargetId"]),
        arn: "elasticfilesystem:{region}:{account}:mount-target/{id}",
        input: |it| json!({"MountTargetId": it.id}),
        stamp_at: Some("MountTargetId"),
        ..Id::NAME
    },
    create: Create { actions: &["CreateMountTarget"], ..Create::PLAIN },
    read: Read {
        action: "DescribeMountTargets",
        at: "MountTargets",
        missing: Refusal { code: "MountTargetNotFound", message: "Mount target '{id}' does not exist." },
        also_missing: &["FileSystemNotFound"],
        ..Read::PLAIN
    },
    list: List {
        action: "DescribeMountTargets",
        at: "MountTargets",
        within: Some(Within { action: "DescribeFileSystems", at: "FileSystems.FileSystemId", member: "FileSystemId" }),
        ..List::PLAIN
    },
    changes: &["ModifyMountTargetSecurityGroups"],
    lookups: &["DescribeMountTargetSecurityGroups"],
    uses: &[
        Use { kind: "efs_file_system", named: Naming::At(&["FileSystemId"]) },
        Use { kind: "subnet", named: Naming::At(&["SubnetId"]) },
        Use { kind: "vpc", named: Naming::At(&["VpcId"]) },
    ],
    delete: Delete { actions: &["DeleteMountTarget"], ..Delete::PLAIN },
    standing,
    example: Example {
        needs: &[NETWORK, "efs_file_system"],
        input: |given| json!({"FileSystemId": given.id("efs_file_system"), "SubnetId": given.id("subnet")}),
    },
    embedded: Rules {
        make,
        change,
        delete: |scene, target, _| match target.text("Status") {
            "deleting" => Ok(Afterwards::Lingers),
            _ => Ok(start_deleting(scene, target, &DELETE)),
        },
        show,
        listed: if_in_file_system,
        handlers: &[("DescribeMountTargets", describe)],
        ..Rules::PLAIN
    },
    ..Kind::PLAIN
};

pub static CREATE: Timing = Timing::seconds("efs_mount_target_create", 80);
pub static DELETE: Timing = Timing::seconds("efs_mount_target_delete", 15);
const MOST_GROUPS: usize = 5;

fn describe(scene: &mut Scene, input: &Value) -> Outcome {
    if !input["AccessPointId"].is_null() {
        let system = scene.named(&access_point::KIND, input)?.text("FileSystemId").to_owned();
        return usual(scene, &json!({"FileSystemId": system}));
    }
    if input["FileSystemId"].is_null() == input["MountTargetId"].is_null() {
        return refuse(SERVICE.invalid, "Must specify exactly one mutually exclusive parameter.");
    }
    usual(scene, input)
}

fn checked_groups(scene: &mut Scene, input: &Value, vpc: &str) -> Outcome<Vec<String>> {
    let groups = hosted::groups_or_default(scene, path::texts(input, "SecurityGroups"), vpc);
    if groups.len() > MOST_GROUPS {
        return refuse(
            "SecurityGroupLimitExceeded",
            "The maximum number of security groups per interface has been reached.",
        );
    }
    if !hosted::are_groups_of(scene, &groups, vpc) {
        return refuse(
            "SecurityGroupNotFound",
            "One of the specified security groups doesn't exist in the subnet's VPC.",
        );
    }
    Ok(groups)
}

fn make(scene: &mut Scene, target: &mut Record, input: &Value) -> Outcome<()> {
    let system = scene.named(&file_system::KIND, input)?.clone();
    file_system::require_available(&system)?;
    let id = target.text("SubnetId").to_owned();
    let Some(subnet) = hosted::subnets(scene, std::slice::from_ref(&id)).and_then(|mut found| found.pop()) else {
        return refuse("SubnetNotFound", format!("The subnet ID '{id}' does not exist"));
    };
    let (zone, vpc) = (&subnet["availabilityZone"], subnet["vpcId"].as_str().unwrap_or_default());
    if path::text(&system.fields, "AvailabilityZoneName").is_some_and(|only| *zone != only) {
        return refuse(
            "AvailabilityZonesMismatch",
            "The subnet is not in the availability zone of the One Zone file system.",
        );
    }
    for other in within(scene, &KIND, &system.id) {
        if other.text("VpcId") != vpc {
            return refuse(
                "MountTargetConflict",
                "requested subnet for new mount target is not in the same VPC as existing mount targets",
            );
        }
        if other.fields["AvailabilityZoneName"] == *zone {
            return refuse("MountTargetConflict", "mount target already exists in this AZ");
        }
    }
    let groups = checked_groups(scene, input, vpc)?;
    target.id = new_id(scene, "fsmt-", &format!("{}{id}", system.id));
    let held = HeldInterface {
        service: "efs",
        subnet: &id,
        groups: Some(groups.clone()),
        description: &format!("EFS mount target for {} ({})", system.id, target.id),
        private_address: input["IpAddress"].as_str(),
        public_address: None,
    };
    let interface = scene.hold(held).map_err(|error| match &*error.code {
        "InvalidIPAddress.InUse" => refusal("IpAddressInUse", error.message),
        "InsufficientFreeAddressesInSubnet" => refusal("NoFreeAddressesInSubnet", error.message),
        _ => refusal(SERVICE.invalid, error.message),
    })?;
    let shown = scene.call("ec2:DescribeNetworkInterfaces", &json!({"NetworkInterfaceId": [interface]}))?;
    target.set(json!({
        "MountTargetId": target.id, "FileSystemId": system.id, "VpcId": vpc, "SecurityGroups": groups,
        "AvailabilityZoneName": zone, "AvailabilityZoneId": subnet["availabilityZoneId"],
        "NetworkInterfaceId": interface, "interfaces": [{"id": interface, "subnet": id}],
        "IpAddress": path::text(&shown, "networkInterfaceSet.privateIpAddress"),
    }));
    pass_through(scene, target, "creating", &CREATE);
    Ok(())
}

fn change(scene: &mut Scene, target: &mut Record, input: &Value) -> Outcome<()> {
    if target.text("Status") != "available" {
        return refuse("IncorrectMountTargetState", format!("Mount target '{}' is not available.", target.id));
    }
    let groups = checked_groups(scene, input, target.text("VpcId"))?;
    hosted::regroup(scene, target, &groups);
    target.set(json!({"SecurityGroups": groups}));
    Ok(())
}
