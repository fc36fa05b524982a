//! Security groups and their rules.

use indexmap::IndexMap;

use super::describe::describe_among;
use super::prelude::*;
use super::{cidr, default_vpc};

pub static SECURITY_GROUP: Kind = Kind {
    name: "security_group",
    prefix: "sg",
    tag_type: "security-group",
    stem: "SecurityGroup",
    describe: "DescribeSecurityGroups",
    set: "securityGroupInfo",
    id_field: "groupId",
    id_param: "GroupId",
    id_filter: "group-id",
    not_found_code: "InvalidGroup.NotFound",
    noun: "security group",
    vpc_filter: Some("vpc-id"),
    uses: &["vpcId", "ipPermissions.prefixListIds.prefixListId", "ipPermissionsEgress.prefixListIds.prefixListId"],
    whole: |group| text(group, "vpcId").filter(|_| group["groupName"] == "default"),
    mentions: &["ipPermissions.groups.groupId", "ipPermissionsEgress.groups.groupId"],
    ..Kind::PLAIN
};

/// Always part of its group, so it is not in `FAMILY`.
pub static GROUP_RULE: Kind = Kind {
    name: "security_group_rule",
    prefix: "sgr",
    tag_type: "security-group-rule",
    stem: "SecurityGroupRule",
    describe: "DescribeSecurityGroupRules",
    set: "securityGroupRuleSet",
    id_field: "securityGroupRuleId",
    id_param: "SecurityGroupRuleId",
    id_filter: "security-group-rule-id",
    not_found_code: "InvalidSecurityGroupRuleId.NotFound",
    noun: "security group rule ID",
    ..Kind::PLAIN
};

pub static FAMILY: Family = Family { kinds: &[&SECURITY_GROUP], writes: WRITES, actions: ACTIONS };

const ADDS_RULE: Does =
    super::prelude::add("securityGroupRuleSet", &[("securityGroupRuleId", "securityGroupRuleSet.securityGroupRuleId")]);

const NAMES_GROUP: &[&str] = &["GroupId", "GroupName"];

#[rustfmt::skip]
static WRITES: &[Write] = &[
    write("CreateSecurityGroup", Create(&SECURITY_GROUP, "groupId"), &[]),
    write("DeleteSecurityGroup", Delete, NAMES_GROUP),
    write("AuthorizeSecurityGroupIngress", ADDS_RULE, NAMES_GROUP),
    write("AuthorizeSecurityGroupEgress", ADDS_RULE, NAMES_GROUP),
    write("RevokeSecurityGroupIngress", Change, NAMES_GROUP),
    write("RevokeSecurityGroupEgress", Change, NAMES_GROUP),
    write("UpdateSecurityGroupRuleDescriptionsIngress", Change, NAMES_GROUP),
    write("UpdateSecurityGroupRuleDescriptionsEgress", Change, NAMES_GROUP),
    write("ModifySecurityGroupRules", Change, NAMES_GROUP),
];

const ACTIONS: Actions = &[
    ("CreateSecurityGroup", create),
    ("DeleteSecurityGroup", delete),
    ("DescribeSecurityGroups", list),
    ("DescribeSecurityGroupRules", list_rules),
    ("AuthorizeSecurityGroupIngress", |region, params| authorize(region, params, false)),
    ("AuthorizeSecurityGroupEgress", |region, params| authorize(region, params, true)),
    ("RevokeSecurityGroupIngress", |region, params| revoke(region, params, false)),
    ("RevokeSecurityGroupEgress", |region, params| revoke(region, params, true)),
    ("UpdateSecurityGroupRuleDescriptionsIngress", |region, params| redescribe(region, params, false)),
    ("UpdateSecurityGroupRuleDescriptionsEgress", |region, params| redescribe(region, params, true)),
    ("ModifySecurityGroupRules", modify_rules),
];

#[derive(Clone, Debug)]
pub struct Group {
    pub vpc: String,
    pub name: String,
    description: String,
}

#[derive(Clone, Debug)]
pub struct Rule {
    pub group: String,
    permit: Permit,
    description: Option<String>,
}

/// What makes two rules the same.
#[derive(Clone, Debug, PartialEq)]
struct Permit {
    egress: bool,
    protocol: String,
    ports: Option<(i64, i64)>,
    peer: &'static Peer,
    address: String,
}

/// How one kind of peer is named: in permissions (list and member), in their description, and in a rule.
#[derive(Debug, PartialEq)]
struct Peer {
    param: (&'static str, &'static str),
    shown: (&'static str, &'static str),
    in_rule: (&'static str, &'static str),
}

static PEERS: [Peer; 4] = [
    Peer {
        param: ("Groups", "GroupId"),
        shown: ("groups", "groupId"),
        in_rule: ("ReferencedGroupId", "referencedGroupInfo"),
    },
    Peer { param: ("IpRanges", "CidrIp"), shown: ("ipRanges", "cidrIp"), in_rule: ("CidrIpv4", "cidrIpv4") },
    Peer { param: ("Ipv6Ranges", "CidrIpv6"), shown: ("ipv6Ranges", "cidrIpv6"), in_rule: ("CidrIpv6", "cidrIpv6") },
    Peer {
        param: ("PrefixListIds", "PrefixListId"),
        shown: ("prefixListIds", "prefixListId"),
        in_rule: ("PrefixListId", "prefixListId"),
    },
];

impl Rule {
    pub fn peer_group(&self) -> Option<&str> {
        (*self.permit.peer == PEERS[0]).then_some(&self.permit.address)
    }

    fn parse(
        group: &str,
        egress: bool,
        ports: &Params,
        peer: &'static Peer,
        address: &str,
        text: &Params,
    ) -> Outcome<Self> {
        let protocol = match ports.required("IpProtocol")?.to_lowercase().as_str() {
            "6" => "tcp".into(),
            "17" => "udp".into(),
            "1" => "icmp".into(),
            "58" => "icmpv6".into(),
            "all" => "-1".into(),
            other => other.to_owned(),
        };
        let ports = match (protocol.as_str(), ports.number("FromPort")?.zip(ports.number("ToPort")?)) {
            ("tcp" | "udp", Some((from, to))) if 0 <= from && from <= to && to <= 65535 => Some((from, to)),
            ("tcp" | "udp", _) => {
                return invalid("Invalid value for portRange. Must specify both from and to ports with TCP/UDP.");
            }
            ("icmp" | "icmpv6", ports) => ports.or(Some((-1, -1))),
            _ => None,
        };
        let address = if peer.param.1.starts_with("Cidr") {
            cidr::parse(address, peer.shown.1)?.to_string()
        } else {
            address.into()
        };
        let description = text.owned("Description").filter(|text| !text.is_empty());
        Ok(Self { group: group.into(), permit: Permit { egress, protocol, ports, peer, address }, description })
    }

    fn parse_all(params: &Params, egress: bool) -> Outcome<Vec<Self>> {
        let (group, mut rules) = (params.required("GroupId")?, Vec::new());
        if let Some(range) = params.get("CidrIp") {
            rules.push(Self::parse(group, egress, params, &PEERS[1], range, params)?);
        }
        for permission in params.groups("IpPermissions") {
            for peer in &PEERS {
                for entry in permission.groups(peer.param.0) {
                    rules.push(Self::parse(group, egress, &permission, peer, entry.required(peer.param.1)?, &entry)?);
                }
            }
        }
        Ok(rules)
    }

    fn id_in(&self, region: &Region) -> Option<String> {
        region.rules.inside(&self.group).find(|(_, own)| own.permit == self.permit).map(|(id, _)| id.clone())
    }

    fn check_new(&self, region: &Region, is_repeated: bool) -> Outcome<()> {
        if let Some(peer) = self.peer_group()
            && region.groups.get(peer)?.vpc != region.groups[&self.group].vpc
        {
            return refuse(
                "InvalidGroup.NotFound",
                "You have specified two resources that belong to different networks.",
            );
        }
        if !is_repeated {
            return Ok(());
        }
        let Permit { protocol, ports, address, .. } = &self.permit;
        let protocol = if protocol == "-1" { "ALL".into() } else { protocol.to_uppercase() };
        let ports = ports.map_or(String::new(), |(from, to)| format!(" from port: {from}, to port: {to},"));
        let message = format!("the specified rule \"peer: {address}, {protocol},{ports} ALLOW\" already exists");
        refuse("InvalidPermission.Duplicate", message)
    }
}

impl Record for Group {
    const KIND: &'static Kind = &SECURITY_GROUP;

    fn parent(&self) -> Option<&str> {
        Some(&self.vpc)
    }
}

impl Described for Group {
    const LISTS_EMPTY_TAGS: bool = false;
    const FILTERS: Filters = &[
        ("vpc-id", "vpcId"),
        ("group-name", "groupName"),
        ("description", "groupDescription"),
        ("owner-id", "ownerId"),
        ("ip-permission.group-id", "ipPermissions.groups.groupId"),
        ("egress.ip-permission.group-id", "ipPermissionsEgress.groups.groupId"),
    ];

    fn table(region: &Region) -> &Table<Self> {
        &region.groups
    }

    fn render(&self, id: &str, region: &Region) -> Value {
        let permissions = |egress: bool| {
            let mut merged = IndexMap::new();
            for (_, Rule { permit, description, .. }) in
                region.rules.inside(id).filter(|(_, rule)| rule.permit.egress == egress)
            {
                let permission = merged.entry((&permit.protocol, permit.ports)).or_insert_with(|| {
                    json!({
                        "ipProtocol": permit.protocol, "fromPort": permit.ports.map(|ports| ports.0),
                        "toPort": permit.ports.map(|ports| ports.1),
                        "groups": [], "ipRanges": [], "ipv6Ranges": [], "prefixListIds": [],
                    })
                });
                let (list, field) = permit.peer.shown;
                let entry = json!({"userId": (list == "groups").then_some(region.account()), field: permit.address, "description": description});
                if let Some(list) = permission[list].as_array_mut() {
                    list.push(entry);
                }
            }
            merged.into_values().collect::<Value>()
        };
        json!({
            "groupId": id, "securityGroupArn": region.arn(Self::KIND, id), "groupName": self.name,
            "groupDescription": self.description, "vpcId": self.vpc, "ownerId": region.account(),
            "ipPermissions": permissions(false), "ipPermissionsEgress": permissions(true),
        })
    }
}

impl Record for Rule {
    const KIND: &'static Kind = &GROUP_RULE;

    fn parent(&self) -> Option<&str> {
        Some(&self.group)
    }
}

impl Described for Rule {
    const PARENT_FILTER: &'static str = "group-id";
    const FILTERS: Filters = &[("group-id", "groupId")];

    fn table(region: &Region) -> &Table<Self> {
        &region.rules
    }

    fn render(&self, id: &str, region: &Region) -> Value {
        let (from, to) = self.permit.ports.unwrap_or((-1, -1));
        let peer = self
            .peer_group()
            .map_or(json!(self.permit.address), |group| json!({"groupId": group, "userId": region.account()}));
        json!({
            "securityGroupRuleId": id, "securityGroupRuleArn": region.arn(Self::KIND, id), "groupId": self.group,
            "groupOwnerId": region.account(), "isEgress": self.permit.egress, "ipProtocol": self.permit.protocol,
            "fromPort": from, "toPort": to, self.permit.peer.in_rule.1: peer, "description": self.description,
        })
    }
}

fn add_rule(region: &mut Region, rule: Rule, params: &Params) -> String {
    let id = region.new_tagged(Rule::KIND, params);
    region.rules.insert(&id, rule);
    id
}

fn allow_all(region: &mut Region, group: &str, egress: bool, peer: &'static Peer, address: &str) {
    let permit = Permit { egress, protocol: "-1".into(), ports: None, peer, address: address.into() };
    add_rule(region, Rule { group: group.into(), permit, description: None }, &Params::default());
}

fn add(region: &mut Region, group: Group, has_ipv6: bool, params: &Params) -> String {
    let id = region.new_tagged(Group::KIND, params);
    region.groups.insert(&id, group);
    allow_all(region, &id, true, &PEERS[1], "0.0.0.0/0");
    if has_ipv6 {
        allow_all(region, &id, true, &PEERS[2], "::/0");
    }
    id
}

pub fn add_default(region: &mut Region, vpc: &str, has_ipv6: bool) -> String {
    let group = Group { vpc: vpc.into(), name: "default".into(), description: "default VPC security group".into() };
    let id = add(region, group, has_ipv6, &Params::default());
    allow_all(region, &id, false, &PEERS[0], &id);
    id
}

pub fn remove(region: &mut Region, id: &str) {
    for rule in region.rules.ids_inside(id) {
        region.remove(|region| &mut region.rules, &rule);
    }
    region.remove(|region| &mut region.groups, id);
}

fn create(region: &mut Region, params: &Params) -> Outcome {
    let (name, description) = (params.required("GroupName")?, params.required("GroupDescription")?);
    let vpc = &*params.required("VpcId").map(String::from).or_else(|_| default_vpc::id(region))?;
    let has_ipv6 = region.vpcs.get(vpc)?.has_ipv6();
    if name.eq_ignore_ascii_case("default") {
        return refuse("InvalidGroup.Reserved", "The security group 'default' is reserved");
    }
    if region.groups.inside(vpc).any(|(_, group)| group.name.eq_ignore_ascii_case(name)) {
        return refuse("InvalidGroup.Duplicate", format!("The security group '{name}' already exists for VPC '{vpc}'"));
    }
    region.within_quota(Quota::SecurityGroup, || region.groups.len() - usize::from(default_vpc::id(region).is_ok()))?;
    let id =
        add(region, Group { vpc: vpc.into(), name: name.into(), description: description.into() }, has_ipv6, params);
    let shown = region.show::<Group>(&id);
    Ok(json!({"groupId": id, "securityGroupArn": shown["securityGroupArn"], "tagSet": shown["tagSet"]}))
}

fn delete(region: &mut Region, params: &Params) -> Outcome {
    let id = params.required("GroupId")?;
    let group = region.groups.get(id)?;
    if group.name == "default" {
        return refuse(
            "CannotDelete",
            format!("the specified group: \"{id}\" name: \"default\" cannot be deleted by a user"),
        );
    }
    let mut others = region.groups.inside(&group.vpc).filter(|(other, _)| *other != id);
    if others.any(|(other, _)| region.rules.inside(other).any(|(_, rule)| rule.peer_group() == Some(id)))
        || region.interfaces.inside(&group.vpc).any(|(_, interface)| interface.groups.iter().any(|own| own == id))
    {
        return refuse("DependencyViolation", format!("resource {id} has a dependent object"));
    }
    drop(others);
    remove(region, id);
    Ok(json!({"return": true, "groupId": id}))
}

fn list(region: &mut Region, params: &Params) -> Outcome {
    let mut ids = params.owned_list("GroupId");
    for name in params.list("GroupName") {
        ids.push(default_vpc::group_named(region, name)?);
    }
    describe_among::<Group>(region, params, ids, None)
}

/// Unlike other filters, the one on a rule's group refuses what is no id.
fn list_rules(region: &mut Region, params: &Params) -> Outcome {
    for filter in params.groups("Filter").iter().filter(|filter| filter.get("Name") == Some("group-id")) {
        if let Some(id) = filter.list("Value").into_iter().find(|id| !SECURITY_GROUP.is_well_formed(id)) {
            return refuse("InvalidGroupId.Malformed", format!("The security group ID '{id}' is malformed"));
        }
    }
    describe::<Rule>(region, params)
}

fn authorize(region: &mut Region, params: &Params, egress: bool) -> Outcome {
    let group = params.required("GroupId")?;
    region.groups.get(group)?;
    let rules = Rule::parse_all(params, egress)?;
    for (index, rule) in rules.iter().enumerate() {
        let is_repeated =
            rule.id_in(region).is_some() || rules[..index].iter().any(|other| other.permit == rule.permit);
        rule.check_new(region, is_repeated)?;
        let existing = || region.rules.inside(group).filter(|(_, own)| own.permit.egress == egress).count();
        region.within_quota(Quota::SecurityGroupRule, || existing() + index)?;
    }
    let ids: Vec<String> = rules.into_iter().map(|rule| add_rule(region, rule, params)).collect();
    Ok(json!({"return": true, "securityGroupRuleSet": Value::from_iter(ids.iter().map(|id| region.show::<Rule>(id)))}))
}

/// The rules that a call names by value, each with the id that it has in the group.
fn named_rules(region: &Region, params: &Params, egress: bool) -> Outcome<Vec<(String, Rule)>> {
    region.groups.get(params.required("GroupId")?)?;
    let with_id = |rule: Rule| match rule.id_in(region) {
        Some(id) => Ok((id, rule)),
        None => refuse("InvalidPermission.NotFound", "The specified rule does not exist in this security group."),
    };
    Rule::parse_all(params, egress)?.into_iter().map(with_id).collect()
}

fn rule_in<'a>(region: &'a Region, group: &str, id: &str) -> Outcome<&'a Rule> {
    Some(region.rules.get(id)?).filter(|rule| rule.group == group).ok_or_else(|| Rule::KIND.not_found(id))
}

fn revoke(region: &mut Region, params: &Params, egress: bool) -> Outcome {
    let mut ids: Vec<String> = named_rules(region, params, egress)?.into_iter().map(|(id, _)| id).collect();
    for id in params.list("SecurityGroupRuleId") {
        rule_in(region, params.required("GroupId")?, id)?;
        ids.push(id.into());
    }
    for id in ids {
        region.remove(|region| &mut region.rules, &id);
    }
    done()
}

fn redescribe(region: &mut Region, params: &Params, egress: bool) -> Outcome {
    params.without(&["SecurityGroupRuleDescription"])?;
    named_rules(region, params, egress)?.into_iter().for_each(|(id, rule)| region.rules.insert(&id, rule));
    done()
}

fn modify_rules(region: &mut Region, params: &Params) -> Outcome {
    let (group, mut changed) = (params.required("GroupId")?, Vec::new());
    region.groups.get(group)?;
    for update in params.groups("SecurityGroupRule") {
        let id = update.required("SecurityGroupRuleId")?;
        let (fields, names) =
            (update.under("SecurityGroupRule"), "cidrIp, cidrIpv6, prefixListId, or referencedGroupId");
        let peer = match PEERS.iter().filter(|peer| fields.get(peer.in_rule.0).is_some()).collect::<Vec<_>>()[..] {
            [peer] => peer,
            [] => return refuse("MissingParameter", format!("The request must contain exactly one of: {names}")),
            _ => return refuse("InvalidParameterCombination", format!("Only one of {names} can be specified")),
        };
        let egress = rule_in(region, group, id)?.permit.egress;
        let rule = Rule::parse(group, egress, &fields, peer, fields.required(peer.in_rule.0)?, &fields)?;
        rule.check_new(region, rule.id_in(region).is_some_and(|other| other != id))?;
        changed.push((id.to_owned(), rule));
    }
    changed.into_iter().for_each(|(id, rule)| region.rules.insert(&id, rule));
    done()
}
