//! What RDS, ElastiCache and EFS share: machines that hold interfaces in the caller's subnets, and the conventions of
//! the two older APIs.

use itertools::Itertools;

use super::prelude::*;
use crate::ec2::{HeldInterface, PublicAddress};

pub const TAGS: Tags = Tags {
    at: "TagList",
    add: ("AddTagsToResource", "Tags"),
    remove: ("RemoveTagsFromResource", "TagKeys"),
    input: Some(|it| json!({"ResourceName": it.arn()})),
    ..Tags::USUAL
};

pub fn bad_value<T>(message: impl Into<String>) -> Outcome<T> {
    refuse("InvalidParameterValue", message)
}

pub fn bad_combination<T>(message: impl Into<String>) -> Outcome<T> {
    refuse("InvalidParameterCombination", message)
}

/// AWS takes these names in any case, and stores them in lower case.
pub fn lower_case(kind: &Kind, reference: &str, place: &Place) -> Option<String> {
    kind.id.of_plain(reference, place).map(|name| name.to_lowercase())
}

pub fn check_identifier(member: &str, name: &str, longest: usize) -> Outcome<()> {
    let is_valid = name.len() <= longest
        && name.starts_with(|first: char| first.is_ascii_alphabetic())
        && name.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '-')
        && !name.ends_with('-')
        && !name.contains("--");
    if is_valid {
        return Ok(());
    }
    bad_value(format!(
        "The parameter {member} is not a valid identifier. Identifiers must begin with a letter; must contain only \
         ASCII letters, digits, and hyphens; and must not end with a hyphen or contain two consecutive hyphens."
    ))
}

/// A list that is asked for one name refuses if there is no such thing.
pub fn refuse_unknown(service: &str, scene: &Scene, input: &Value) -> Outcome<()> {
    let lists = super::roles(service, scene.action()).iter().filter(|(_, role)| matches!(role, Role::List));
    let mut named = lists.filter(|(kind, _)| !kind.id.named.references(input, &scene.place).is_empty());
    named.try_for_each(|(kind, _)| scene.named(kind, input).map(drop))
}

/// Its description, if a list's input names it or nothing.
pub fn if_asked_for(scene: &Scene, record: &Record, input: &Value) -> Option<Value> {
    let asked = record.kind.id.all_in(input, &scene.place);
    (asked.is_empty() || asked.contains(&record.id)).then(|| scene.show(record))
}

/// Whether a description has each of these members as the input has it, where the input does.
pub fn agrees(shown: &Value, input: &Value, members: &[&str]) -> bool {
    members.iter().all(|member| input[member].is_null() || input[member] == shown[member])
}

/// Those of the members that the value has.
pub fn picked(value: &Value, members: &[&str]) -> Value {
    members.iter().filter(|member| !value[member].is_null()).map(|member| (*member, value[member].clone())).collect()
}

pub fn standing(status: &Value) -> Standing {
    match status.as_str().unwrap_or_default().to_lowercase().as_str() {
        "deleting" => Standing::Deleting,
        "deleted" => Standing::Gone,
        _ => Standing::Alive,
    }
}

/// Puts it in a passing `Status`, after which it is available.
pub fn pass_through(scene: &mut Scene, record: &mut Record, status: &str, timing: &Timing) {
    record.set(json!({"Status": status}));
    scene.after(scene.duration(timing), record, |_, record| record.set(json!({"Status": "available"})));
}

/// Its interfaces stay until it has gone.
pub fn start_deleting(scene: &mut Scene, record: &mut Record, timing: &Timing) -> Afterwards {
    scene.cancel_transitions(record);
    record.set(json!({"Status": "deleting"}));
    scene.after(scene.duration(timing), record, vanish);
    Afterwards::Lingers
}

pub fn vanish(scene: &mut Scene, record: &mut Record) {
    release(scene, record, 0);
    scene.remove_after(std::time::Duration::ZERO, record);
}

/// The ARN of a key that can encrypt: the one asked for, or else the one that AWS keeps for the service.
pub fn key(scene: &mut Scene, asked: &Value, service: &str, code: &str) -> Outcome<String> {
    let reference = path::text(asked, "").unwrap_or_else(|| format!("alias/aws/{service}"));
    super::kms::usable(scene, &reference).or_else(|_| {
        let why = "does not exist, is not enabled or you do not have permissions to access it";
        refuse(code, format!("The specified KMS key [{reference}] {why}."))
    })
}

fn look_up(scene: &mut Scene, action: &str, input: Value, at: &str) -> Option<Vec<Value>> {
    Some(path::items(&scene.call(&format!("ec2:{action}"), &input).ok()?, at).into_iter().cloned().collect())
}

fn filter(name: &str, value: &str) -> Value {
    json!({"Name": name, "Value": [value]})
}

/// EC2's descriptions, if there is at least one id and all of them exist.
pub fn subnets(scene: &mut Scene, ids: &[String]) -> Option<Vec<Value>> {
    look_up(scene, "DescribeSubnets", json!({"SubnetId": ids}), "subnetSet").filter(|_| !ids.is_empty())
}

pub fn default_subnets(scene: &mut Scene) -> Vec<Value> {
    let input = json!({"Filter": [filter("default-for-az", "true")]});
    look_up(scene, "DescribeSubnets", input, "subnetSet").unwrap_or_default()
}

/// The `VpcId` and `Subnets` of a subnet group, if its subnets are in one VPC.
pub fn as_subnet_group(subnets: &[Value]) -> Option<Value> {
    let vpc = subnets.iter().map(|subnet| &subnet["vpcId"]).all_equal_value().ok()?;
    let show = |subnet: &Value| {
        json!({
            "SubnetIdentifier": subnet["subnetId"], "SubnetAvailabilityZone": {"Name": subnet["availabilityZone"]},
            "SubnetStatus": "Active", "SubnetOutpost": {},
        })
    };
    Some(json!({"VpcId": vpc, "Subnets": subnets.iter().map(show).collect_vec(), "SupportedNetworkTypes": ["IPV4"]}))
}

/// A subnet group's zones, in order, each with one of its subnets.
pub fn zones(group: &Value) -> Vec<(String, String)> {
    let pair = |own| path::text(own, "SubnetAvailabilityZone.Name").zip(path::text(own, "SubnetIdentifier"));
    path::items(group, "Subnets").into_iter().filter_map(pair).sorted().unique_by(|(zone, _)| zone.clone()).collect()
}

/// The VPC of each security group, if all of them exist.
pub fn vpcs_of_groups(scene: &mut Scene, groups: &[String]) -> Option<Vec<String>> {
    if groups.is_empty() {
        return Some(Vec::new());
    }
    let found = look_up(scene, "DescribeSecurityGroups", json!({"GroupId": groups}), "securityGroupInfo")?;
    Some(path::texts(&found.into(), "vpcId"))
}

pub fn are_groups_of(scene: &mut Scene, groups: &[String], vpc: &str) -> bool {
    vpcs_of_groups(scene, groups).is_some_and(|vpcs| vpcs.iter().all(|own| own == vpc))
}

/// The groups asked for, or else the VPC's default one.
pub fn groups_or_default(scene: &mut Scene, asked: Vec<String>, vpc: &str) -> Vec<String> {
    if !asked.is_empty() {
        return asked;
    }
    let input = json!({"Filter": [filter("vpc-id", vpc), filter("group-name", "default")]});
    path::texts(&json!(look_up(scene, "DescribeSecurityGroups", input, "securityGroupInfo")), "groupId")
}

pub fn has_internet_gateway(scene: &mut Scene, vpc: &str) -> bool {
    let input = json!({"Filter": [filter("attachment.vpc-id", vpc)]});
    look_up(scene, "DescribeInternetGateways", input, "internetGatewaySet").is_some_and(|found| !found.is_empty())
}

/// Adds to its `interfaces` one in each of the subnets, or none if one of them has no room.
pub fn occupy(
    scene: &mut Scene,
    record: &mut Record,
    subnets: &[String],
    groups: &[String],
    description: &str,
) -> Outcome<()> {
    let before = path::items(&record.fields, "interfaces").len();
    for subnet in subnets {
        let held = HeldInterface {
            service: record.kind.service,
            subnet,
            groups: Some(groups.to_vec()),
            description,
            private_address: None,
            public_address: (record.fields["PubliclyAccessible"] == true).then_some(PublicAddress::Automatic),
        };
        match scene.hold(held) {
            Ok(id) => {
                let new = json!({"id": id, "subnet": subnet});
                let all = path::items(&record.fields, "interfaces").into_iter().chain([&new]).cloned().collect();
                record.fields["interfaces"] = all;
            }
            Err(error) => {
                release(scene, record, before);
                return refuse("InvalidVPCNetworkStateFault", error.message);
            }
        }
    }
    Ok(())
}

/// Deletes all but the first few of its interfaces.
pub fn release(scene: &mut Scene, record: &mut Record, kept: usize) {
    for id in path::texts(&record.fields, "interfaces.id").iter().skip(kept) {
        scene.detach_interface(id);
        _ = scene.call("ec2:DeleteNetworkInterface", &json!({"NetworkInterfaceId": id}));
    }
    record.fields["interfaces"] = path::items(&record.fields, "interfaces").into_iter().take(kept).cloned().collect();
}

/// Gives its interfaces other groups, which the caller has checked.
pub fn regroup(scene: &mut Scene, record: &Record, groups: &[String]) {
    for id in path::texts(&record.fields, "interfaces.id") {
        let change = json!({"NetworkInterfaceId": id, "SecurityGroupId": groups});
        _ = scene.call("ec2:ModifyNetworkInterfaceAttribute", &change);
    }
}

/// One of the group's subnets in which one of the users has an interface, and that the input leaves out.
pub fn dropped_in_use<'a>(mut users: impl Iterator<Item = &'a Record>, input: &Value) -> Option<String> {
    let kept = path::texts(input, "SubnetIds");
    users.find_map(|user| path::texts(&user.fields, "interfaces.subnet").into_iter().find(|own| !kept.contains(own)))
}

/// Adds the input's list to the entries at `at`, in place of those with the same `key`.
pub fn put_entries(record: &mut Record, at: &str, key: &str, new: Vec<Value>) {
    let kept = path::items(&record.fields, at).into_iter().filter(|old| new.iter().all(|own| own[key] != old[key]));
    record.fields[at] = kept.chain(&new).cloned().collect();
}

pub fn drop_entries(record: &mut Record, at: &str, is_dropped: impl Fn(&Value) -> bool) {
    record.fields[at] = path::items(&record.fields, at).into_iter().filter(|own| !is_dropped(own)).cloned().collect();
}

/// The label in the host names of one account and region.
pub fn host_label(place: &Place) -> String {
    format!("c{:011x}", chaos_core::random::stable_hash(0, &[&place.account, &place.region]) as u64 >> 20)
}
