//! The inline rules of security groups and network ACLs: comparing them with the cloud's, and making them so.

use std::collections::BTreeSet;

use aws_sdk_ec2::Client;
use aws_sdk_ec2::types::*;
use serde_json::{Value, json};

use super::Attributes;
use super::calls::filter;
use super::client::Failure;
use chaos_core::text::plain;

const DIRECTIONS: [(&str, bool); 2] = [("ingress", false), ("egress", true)];
/// Stands in the state for a list that the cloud no longer matches.
const DRIFTED: &str = "changed in the cloud";

/// As an IANA number.
fn protocol(name: &str) -> String {
    let number = [("tcp", "6"), ("udp", "17"), ("icmp", "1"), ("all", "-1")]
        .into_iter()
        .find(|(known, _)| name.eq_ignore_ascii_case(known));
    number.map_or(name, |(_, number)| number).into()
}

/// Protocol, ports, and a range or a group.
type Permit = (String, Option<(i32, i32)>, String);

fn permit(name: &str, ports: Option<(i32, i32)>, peer: &str) -> Permit {
    (protocol(name), ports.filter(|_| protocol(name) != "-1"), peer.into())
}

fn wanted_permits(group: &str, rules: &[Value]) -> BTreeSet<Permit> {
    let permits = |rule: &Value| {
        let rule = Attributes(rule.as_object().cloned().unwrap_or_default());
        let peers = rule.list("cidr_blocks").iter().chain(rule.list("security_groups")).map(plain);
        let peers = peers.chain((rule.flag("self") == Some(true)).then(|| group.into()));
        let ports = rule.number("from_port").zip(rule.number("to_port"));
        peers.map(|peer| permit(&rule.text("protocol").unwrap_or_default(), ports, &peer)).collect::<Vec<_>>()
    };
    rules.iter().flat_map(permits).collect()
}

fn actual_permits(group: &SecurityGroup, is_egress: bool) -> BTreeSet<Permit> {
    let permissions = if is_egress { group.ip_permissions_egress() } else { group.ip_permissions() };
    let permits = |rule: &IpPermission| {
        let peers = rule
            .ip_ranges()
            .iter()
            .filter_map(IpRange::cidr_ip)
            .chain(rule.user_id_group_pairs().iter().filter_map(UserIdGroupPair::group_id));
        peers
            .map(|peer| permit(rule.ip_protocol().unwrap_or_default(), rule.from_port.zip(rule.to_port), peer))
            .collect::<Vec<_>>()
    };
    permissions.iter().flat_map(permits).collect()
}

pub fn group_drift(group: &SecurityGroup, known: &Attributes) -> Value {
    let wanted = |key| wanted_permits(group.group_id().unwrap_or_default(), known.list(key));
    let drifted = DIRECTIONS
        .into_iter()
        .filter(|(key, is_egress)| known.0.contains_key(*key) && wanted(key) != actual_permits(group, *is_egress));
    drifted.map(|(key, _)| (key, DRIFTED)).collect()
}

fn permission((protocol, ports, peer): &Permit) -> IpPermission {
    let permission = IpPermission::builder()
        .ip_protocol(protocol)
        .set_from_port(ports.map(|ports| ports.0))
        .set_to_port(ports.map(|ports| ports.1));
    match peer.starts_with("sg-") {
        true => permission.user_id_group_pairs(UserIdGroupPair::builder().group_id(peer).build()).build(),
        false => permission.ip_ranges(IpRange::builder().cidr_ip(peer).build()).build(),
    }
}

/// Like the providers, this revokes a new group's rule that allows all egress, unless it is listed.
pub async fn configure_group(ec2: &Client, id: &str, wanted: &Attributes) -> Result<(), Failure> {
    let groups = ec2.describe_security_groups().group_ids(id).send().await?;
    let group = groups.security_groups().first().ok_or_else(|| Failure::new(format!("{id} is not listed")))?;
    for (key, is_egress) in DIRECTIONS {
        let (wanted, actual) = (wanted_permits(id, wanted.list(key)), actual_permits(group, is_egress));
        let only_in = |a: &BTreeSet<Permit>, b| {
            Some(a.difference(b).map(permission).collect::<Vec<_>>()).filter(|list| !list.is_empty())
        };
        match (only_in(&actual, &wanted), is_egress) {
            (None, _) => {}
            (extra, true) => {
                drop(ec2.revoke_security_group_egress().group_id(id).set_ip_permissions(extra).send().await?)
            }
            (extra, false) => {
                drop(ec2.revoke_security_group_ingress().group_id(id).set_ip_permissions(extra).send().await?)
            }
        }
        match (only_in(&wanted, &actual), is_egress) {
            (None, _) => {}
            (missing, true) => {
                drop(ec2.authorize_security_group_egress().group_id(id).set_ip_permissions(missing).send().await?)
            }
            (missing, false) => {
                drop(ec2.authorize_security_group_ingress().group_id(id).set_ip_permissions(missing).send().await?)
            }
        }
    }
    Ok(())
}

/// Rule number, action, and what it applies to.
type Entry = (i32, String, Permit);

fn entry(number: Option<i32>, action: &str, (protocol, ports, range): Permit) -> Entry {
    let ports = ports.filter(|_| matches!(protocol.as_str(), "6" | "17"));
    (number.unwrap_or_default(), action.to_lowercase(), (protocol, ports, range))
}

fn wanted_entries(rules: &[Value]) -> BTreeSet<Entry> {
    let parse = |rule: &Value| {
        let rule = Attributes(rule.as_object().cloned().unwrap_or_default());
        let text = |key| rule.text(key).unwrap_or_default();
        entry(
            rule.number("rule_no"),
            &text("action"),
            permit(&text("protocol"), rule.number("from_port").zip(rule.number("to_port")), &text("cidr_block")),
        )
    };
    rules.iter().map(parse).collect()
}

fn actual_entries(acl: &NetworkAcl, is_egress: bool) -> BTreeSet<Entry> {
    let parse = |own: &NetworkAclEntry| {
        let ports = own.port_range().and_then(|range| range.from.zip(range.to));
        let applies_to = permit(own.protocol().unwrap_or_default(), ports, own.cidr_block().unwrap_or_default());
        entry(own.rule_number, own.rule_action().map_or("", RuleAction::as_str), applies_to)
    };
    acl.entries()
        .iter()
        .filter(|own| own.egress == Some(is_egress) && own.rule_number < Some(32767))
        .map(parse)
        .collect()
}

pub fn acl_drift(acl: &NetworkAcl, known: &Attributes) -> Value {
    let drifted = DIRECTIONS.into_iter().filter(|(key, is_egress)| {
        known.0.contains_key(*key) && wanted_entries(known.list(key)) != actual_entries(acl, *is_egress)
    });
    let mut drift: Value = drifted.map(|(key, _)| (key, DRIFTED)).collect();
    let subnets: BTreeSet<String> =
        acl.associations().iter().filter_map(|association| association.subnet_id.clone()).collect();
    if known.0.contains_key("subnet_ids") && subnets != known.list("subnet_ids").iter().map(plain).collect() {
        drift["subnet_ids"] = json!(subnets);
    }
    drift
}

async fn read_acl(ec2: &Client, id: &str) -> Result<NetworkAcl, Failure> {
    let acls = ec2.describe_network_acls().network_acl_ids(id).send().await?.network_acls;
    acls.and_then(|mut acls| acls.pop()).ok_or_else(|| Failure::new(format!("{id} is not listed")))
}

pub async fn configure_acl(ec2: &Client, id: &str, wanted: &Attributes) -> Result<(), Failure> {
    let acl = read_acl(ec2, id).await?;
    for (key, is_egress) in DIRECTIONS {
        let (wanted, actual) = (wanted_entries(wanted.list(key)), actual_entries(&acl, is_egress));
        for (number, ..) in actual.difference(&wanted) {
            ec2.delete_network_acl_entry().network_acl_id(id).egress(is_egress).rule_number(*number).send().await?;
        }
        for (number, action, (protocol, ports, range)) in wanted.difference(&actual) {
            let call = ec2
                .create_network_acl_entry()
                .network_acl_id(id)
                .egress(is_egress)
                .rule_number(*number)
                .protocol(protocol)
                .cidr_block(range);
            let icmp = (protocol == "1").then(|| IcmpTypeCode::builder().r#type(-1).code(-1).build());
            let call = call
                .set_port_range(ports.map(|(from, to)| PortRange::builder().from(from).to(to).build()))
                .set_icmp_type_code(icmp);
            call.rule_action(action.as_str().into()).send().await?;
        }
    }
    move_subnets(ec2, id, &wanted.list("subnet_ids").iter().map(plain).collect::<Vec<_>>()).await
}

pub async fn default_acl(ec2: &Client, vpc: &str) -> Result<Option<String>, Failure> {
    let acls =
        ec2.describe_network_acls().filters(filter("vpc-id", vpc)).filters(filter("default", "true")).send().await?;
    Ok(acls.network_acls.and_then(|mut acls| acls.pop()?.network_acl_id))
}

/// Gives an ACL exactly these subnets. Those that it loses go back to the default one.
pub async fn move_subnets(ec2: &Client, id: &str, subnets: &[String]) -> Result<(), Failure> {
    let vpc = read_acl(ec2, id).await?.vpc_id.unwrap_or_default();
    let acls = ec2.describe_network_acls().filters(filter("vpc-id", &vpc)).send().await?;
    let default =
        acls.network_acls().iter().find(|acl| acl.is_default == Some(true)).and_then(NetworkAcl::network_acl_id);
    for association in acls.network_acls().iter().flat_map(NetworkAcl::associations) {
        let is_wanted = association.subnet_id.as_ref().is_some_and(|subnet| subnets.contains(subnet));
        if is_wanted != (association.network_acl_id() == Some(id)) {
            let call = ec2
                .replace_network_acl_association()
                .set_association_id(association.network_acl_association_id.clone());
            call.set_network_acl_id(if is_wanted { Some(id) } else { default }.map(Into::into)).send().await?;
        }
    }
    Ok(())
}
