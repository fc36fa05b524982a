//! Network ACLs.

use std::collections::BTreeMap;

use super::prelude::*;
use super::{cidr, subnet};

pub static NETWORK_ACL: Kind = Kind {
    name: "network_acl",
    prefix: "acl",
    tag_type: "network-acl",
    stem: "NetworkAcl",
    describe: "DescribeNetworkAcls",
    set: "networkAclSet",
    id_field: "networkAclId",
    id_param: "NetworkAclId",
    id_filter: "network-acl-id",
    not_found_code: "InvalidNetworkAclID.NotFound",
    noun: "networkAcl ID",
    vpc_filter: Some("vpc-id"),
    uses: &["vpcId"],
    whole: |acl| text(acl, "vpcId").filter(|_| acl["default"] == "true"),
    serves: &["associationSet.subnetId"],
    ..Kind::PLAIN
};

pub static FAMILY: Family = Family { kinds: &[&NETWORK_ACL], writes: WRITES, actions: ACTIONS };

#[rustfmt::skip]
static WRITES: &[Write] = &[
    write("CreateNetworkAcl", Create(&NETWORK_ACL, "networkAcl.networkAclId"), &[]),
    write("DeleteNetworkAcl", Delete, &["NetworkAclId"]),
    write("CreateNetworkAclEntry", add("entrySet", &[("ruleNumber", "RuleNumber")]), &["NetworkAclId"]),
    write("ReplaceNetworkAclEntry", Change, &["NetworkAclId"]),
    write("DeleteNetworkAclEntry", Change, &["NetworkAclId"]),
    write("ReplaceNetworkAclAssociation", add("associationSet", &[("networkAclAssociationId", "newAssociationId")]), &["AssociationId"]),
];

const ACTIONS: Actions = &[
    ("CreateNetworkAcl", create),
    ("DeleteNetworkAcl", delete),
    ("DescribeNetworkAcls", describe::<Acl>),
    ("CreateNetworkAclEntry", |region, params| put_entry(region, params, false)),
    ("ReplaceNetworkAclEntry", |region, params| put_entry(region, params, true)),
    ("DeleteNetworkAclEntry", delete_entry),
    ("ReplaceNetworkAclAssociation", replace_association),
];

const LAST_USER_RULE: i64 = 32766;

#[derive(Clone, Debug)]
pub struct Acl {
    pub vpc: String,
    /// By whether it is for egress, and by rule number.
    entries: BTreeMap<(bool, i64), Entry>,
}

#[derive(Clone, Debug)]
struct Entry {
    protocol: String,
    action: String,
    range: String,
    ports: Option<(i64, i64)>,
    icmp: Option<(i64, i64)>,
}

impl Entry {
    fn for_all(action: &str, range: &str) -> Self {
        Self { protocol: "-1".into(), action: action.into(), range: range.into(), ports: None, icmp: None }
    }

    fn render(&self, (egress, number): (bool, i64)) -> Value {
        json!({
            "ruleNumber": number, "protocol": self.protocol, "ruleAction": self.action, "egress": egress,
            if self.range.contains(':') { "ipv6CidrBlock" } else { "cidrBlock" }: self.range,
            "portRange": self.ports.map(|(from, to)| json!({"from": from, "to": to})),
            "icmpTypeCode": self.icmp.map(|(kind, code)| json!({"type": kind, "code": code})),
        })
    }
}

impl Record for Acl {
    const KIND: &'static Kind = &NETWORK_ACL;

    fn parent(&self) -> Option<&str> {
        Some(&self.vpc)
    }
}

impl Described for Acl {
    const FILTERS: Filters = &[
        ("vpc-id", "vpcId"),
        ("default", "default"),
        ("owner-id", "ownerId"),
        ("association.association-id", "associationSet.networkAclAssociationId"),
        ("association.network-acl-id", "associationSet.networkAclId"),
        ("association.subnet-id", "associationSet.subnetId"),
        ("entry.egress", "entrySet.egress"),
        ("entry.rule-number", "entrySet.ruleNumber"),
    ];

    fn table(region: &Region) -> &Table<Self> {
        &region.acls
    }

    fn render(&self, id: &str, region: &Region) -> Value {
        let vpc = &region.vpcs[&self.vpc];
        let mut entries = self.entries.clone();
        for egress in [false, true] {
            entries.insert((egress, LAST_USER_RULE + 1), Entry::for_all("deny", "0.0.0.0/0"));
            entries.extend(vpc.has_ipv6().then(|| ((egress, LAST_USER_RULE + 2), Entry::for_all("deny", "::/0"))));
        }
        let associations = region.subnets.inside(&self.vpc).filter(|(_, subnet)| subnet.acl.with == id).map(
            |(subnet_id, subnet)| json!({"networkAclAssociationId": subnet.acl.id, "networkAclId": id, "subnetId": subnet_id}),
        );
        json!({
            "networkAclId": id, "vpcId": self.vpc, "ownerId": region.account(), "default": vpc.default_acl == id,
            "entrySet": Value::from_iter(entries.iter().map(|(key, entry)| entry.render(*key))),
            "associationSet": Value::from_iter(associations),
        })
    }
}

pub fn add_default(region: &mut Region, vpc: &str, has_ipv6: bool) -> String {
    let mut entries = BTreeMap::new();
    for egress in [false, true] {
        entries.insert((egress, 100), Entry::for_all("allow", "0.0.0.0/0"));
        entries.extend(has_ipv6.then(|| ((egress, 101), Entry::for_all("allow", "::/0"))));
    }
    let id = region.new_untagged(Acl::KIND);
    region.acls.insert(&id, Acl { vpc: vpc.into(), entries });
    id
}

fn create(region: &mut Region, params: &Params) -> Outcome {
    let vpc = params.required("VpcId")?;
    region.vpcs.get(vpc)?;
    region.within_quota(Quota::NetworkAcl, || region.acls.count_inside(vpc))?;
    let id = region.new_tagged(Acl::KIND, params);
    region.acls.insert(&id, Acl { vpc: vpc.into(), entries: BTreeMap::new() });
    Ok(json!({"networkAcl": region.show::<Acl>(&id), "clientToken": null}))
}

fn delete(region: &mut Region, params: &Params) -> Outcome {
    let id = params.required("NetworkAclId")?;
    let vpc = &region.acls.get(id)?.vpc;
    if region.vpcs[vpc].default_acl == id {
        return invalid(format!("cannot delete default network ACL {id}"));
    }
    if region.subnets.inside(vpc).any(|(_, subnet)| subnet.acl.with == id) {
        return has_dependencies("networkAcl", id);
    }
    region.remove(|region| &mut region.acls, id);
    done()
}

fn entry_key(params: &Params) -> Outcome<(bool, i64)> {
    let text = params.required("RuleNumber")?;
    match params.number("RuleNumber")? {
        Some(number @ 1..=LAST_USER_RULE) => Ok((params.flag("Egress").unwrap_or(false), number)),
        _ => invalid(format!("Invalid value '{text}' for ruleNumber. It must be from 1 to {LAST_USER_RULE}.")),
    }
}

fn no_such_entry<T>(number: i64) -> Outcome<T> {
    refuse("InvalidNetworkAclEntry.NotFound", format!("no entry with number {number} in the network ACL"))
}

fn put_entry(region: &mut Region, params: &Params, replaces: bool) -> Outcome {
    let (id, key) = (params.required("NetworkAclId")?, entry_key(params)?);
    let acl = region.acls.get(id)?;
    let protocol = match params.required("Protocol")? {
        "tcp" => "6",
        "udp" => "17",
        "icmp" => "1",
        number => number,
    };
    let pair = |a, b| Outcome::Ok(params.number(a)?.zip(params.number(b)?));
    let range = params.required("Ipv6CidrBlock").or(params.required("CidrBlock"))?;
    let entry = Entry {
        protocol: protocol.into(),
        action: params.required("RuleAction")?.to_lowercase(),
        range: cidr::parse(range, "cidrBlock")?.to_string(),
        ports: pair("PortRange.From", "PortRange.To")?.filter(|_| matches!(protocol, "6" | "17")),
        icmp: pair("Icmp.Type", "Icmp.Code")?.filter(|_| matches!(protocol, "1" | "58")),
    };
    match (acl.entries.contains_key(&key), replaces) {
        (true, false) => {
            let message = format!("The network acl entry identified by {} already exists.", key.1);
            return refuse("NetworkAclEntryAlreadyExists", message);
        }
        (false, true) => return no_such_entry(key.1),
        (false, false) => {
            region.within_quota(Quota::NetworkAclRule, || acl.entries.keys().filter(|own| own.0 == key.0).count())?
        }
        (true, true) => {}
    }
    region.acls.get_mut(id)?.entries.insert(key, entry);
    done()
}

fn delete_entry(region: &mut Region, params: &Params) -> Outcome {
    let key = entry_key(params)?;
    match region.acls.get_mut(params.required("NetworkAclId")?)?.entries.remove(&key) {
        Some(_) => done(),
        None => no_such_entry(key.1),
    }
}

fn replace_association(region: &mut Region, params: &Params) -> Outcome {
    let (old, acl) = (params.required("AssociationId")?, params.required("NetworkAclId")?);
    let subnet = subnet::associated(region, "aclassoc", old)?;
    if region.acls.get(acl)?.vpc != region.subnets[&subnet].vpc {
        return invalid(format!("network acl association {old} and network acl {acl} belong to different networks"));
    }
    region.associations.remove(old);
    let new = subnet::new_association(region, "aclassoc", &subnet, acl);
    let reply = json!({"newAssociationId": new.id});
    region.subnets.update(&subnet, |subnet| subnet.acl = new);
    Ok(reply)
}
