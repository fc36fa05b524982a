//! Whether an EC2 write touches only what belongs to the run.

use std::collections::HashSet;

use anyhow::Result;
use parking_lot::Mutex;
use serde_json::Value;

use super::actions::{Does, Write};
use super::inventory::filter;
use super::kinds::*;
use super::{Aws, xml};
use crate::cloud::{ApiError, Call, Cloud, Handle, KEEP_TAG, RUN_TAG, Resource};

pub enum Verdict {
    /// With the ids of the resources that it changes.
    Ours(Vec<String>),
    /// Never forwarded: something that a read does not show yet may be someone else's.
    Missing(ApiError),
    Foreign(String),
    /// Not even `--allow` overrides this.
    Kept(String),
}

pub struct Ledger {
    run: String,
    /// What this scenario's calls are known to have made.
    made: Mutex<HashSet<String>>,
}

impl Ledger {
    pub fn new(run: &str) -> Self {
        Self { run: run.into(), made: Mutex::default() }
    }

    pub fn record(&self, id: &str) {
        self.made.lock().insert(id.into());
    }

    fn has(&self, id: &str) -> bool {
        self.made.lock().contains(id)
    }

    pub async fn judge(&self, aws: &Aws, call: &Call, write: &Write) -> Result<Verdict> {
        let deletes = matches!(write.does, Does::Delete);
        let mut ours = Vec::new();
        let named: Vec<(&str, &str)> =
            write.changes.iter().flat_map(|param| call.params.all(param).map(move |name| (*param, name))).collect();
        for (param, name) in named {
            let id = match resolve(aws, call, param, name).await? {
                Ok(id) => id,
                Err(_) if self.has(name) => continue,
                Err(verdict) => return Ok(verdict),
            };
            let Some(kind) = Kind::of_id(&id) else {
                return Ok(Verdict::Foreign(format!("`{id}` is not the id of anything that this run can own")));
            };
            let source = call.params.owned("IpamPoolId");
            let handle = Handle { kind: kind.name.into(), id: id.clone(), region: call.region.clone(), source };
            // Even what the run has just made is read, since someone may have tagged it to be kept.
            match aws.read(&[handle]).await?.pop() {
                None if self.has(&id) => {}
                None => return Ok(Verdict::Missing(kind.not_found(&id))),
                Some(found) if found.is_kept() => return Ok(Verdict::Kept(format!("{id} is tagged {KEEP_TAG}"))),
                Some(found) if !self.owns(aws, &found, deletes).await? => {
                    return Ok(Verdict::Foreign(format!("{id} does not belong to this run")));
                }
                Some(found) if call.params.flag("Cascade") == Some(true) => {
                    if let Some(user) = self.foreign_user(aws, found).await? {
                        return Ok(Verdict::Foreign(format!(
                            "the cascade would reach {user}, which is not this run's"
                        )));
                    }
                }
                Some(_) => {}
            }
            ours.push(id);
        }
        Ok(Verdict::Ours(ours))
    }

    fn is_marked(&self, resource: &Resource) -> bool {
        !resource.is_kept() && (self.has(resource.id()) || resource.tag(RUN_TAG) == Some(&self.run))
    }

    async fn owns(&self, aws: &Aws, resource: &Resource, deletes: bool) -> Result<bool> {
        if self.is_marked(resource) {
            return Ok(true);
        }
        // GuardDuty puts an endpoint and a group into VPCs unasked, and providers clear them out of the way.
        let is_guard_duty = resource.tag("GuardDutyManaged") == Some("true")
            && [ENDPOINT.name, SECURITY_GROUP.name].contains(&resource.handle.kind.as_str());
        let vpc = xml::text(&resource.detail, "vpcId").filter(|_| is_guard_duty && deletes);
        let Some(whole) = resource.part_of.clone().or(vpc) else { return Ok(false) };
        if self.has(&whole) {
            return Ok(true);
        }
        let handles = Vec::from_iter(aws.identify(&whole, &resource.handle.region));
        Ok(aws.read(&handles).await?.iter().any(|whole| self.is_marked(whole)))
    }

    /// Something foreign that deleting an IPAM or a pool by cascade would take along or cut off.
    async fn foreign_user(&self, aws: &Aws, root: Resource) -> Result<Option<String>> {
        let mut seen = HashSet::from([root.id().to_owned()]);
        let mut level = vec![root];
        while !level.is_empty() {
            let mut users = aws.surroundings(&level).await?;
            users.retain(|user| user.uses.iter().any(|id| seen.contains(id)) && !seen.contains(user.id()));
            if let Some(foreign) = users.iter().find(|user| user.part_of.is_none() && !self.is_marked(user)) {
                return Ok(Some(foreign.id().into()));
            }
            users.retain(|user| user.handle.kind.starts_with(IPAM.name) && seen.insert(user.id().into()));
            level = users;
        }
        Ok(None)
    }
}

/// How to find the resource that a name, or the id of one of its parts, belongs to.
struct Lookup {
    kind: &'static Kind,
    filter: &'static str,
    /// Where the name stands in the description, so that a cloud which ignores the filter misleads nobody.
    at: &'static str,
    not_found: &'static str,
}

fn lookup_for(param: &str, name: &str) -> Option<Lookup> {
    const ASSOCIATION: &str = "InvalidAssociationID.NotFound";
    let lookup = |kind, filter, at, not_found| Some(Lookup { kind, filter, at, not_found });
    match (param, prefix_of(name).unwrap_or_default()) {
        ("KeyName", _) => lookup(&KEY_PAIR, "key-name", "keyName", KEY_PAIR.not_found_code),
        ("PublicIp", _) => lookup(&ADDRESS, "public-ip", "publicIp", "InvalidAddress.NotFound"),
        (_, "eipassoc") => lookup(&ADDRESS, "association-id", "associationId", ASSOCIATION),
        (_, "sgr") => lookup(&GROUP_RULE, GROUP_RULE.id_filter, GROUP_RULE.id_field, GROUP_RULE.not_found_code),
        (_, "eni-attach" | "ela-attach") => {
            lookup(&INTERFACE, "attachment.attachment-id", "attachment.attachmentId", "InvalidAttachmentID.NotFound")
        }
        (_, "rtbassoc") => {
            let at = "associationSet.routeTableAssociationId";
            lookup(&ROUTE_TABLE, "association.route-table-association-id", at, ASSOCIATION)
        }
        (_, "aclassoc") => {
            lookup(&NETWORK_ACL, "association.association-id", "associationSet.networkAclAssociationId", ASSOCIATION)
        }
        (_, "subnet-cidr-assoc") => {
            let at = "ipv6CidrBlockAssociationSet.associationId";
            let not_found = "InvalidSubnetCidrBlockAssociationID.NotFound";
            lookup(&SUBNET, "ipv6-cidr-block-association.association-id", at, not_found)
        }
        (_, "vpc-cidr-assoc") => {
            let not_found = "InvalidVpcCidrBlockAssociationID.NotFound";
            lookup(&VPC, "cidr-block-association.association-id", "cidrBlockAssociationSet.associationId", not_found)
        }
        _ => None,
    }
}

/// The id of the resource that a parameter changes.
async fn resolve(aws: &Aws, call: &Call, param: &str, name: &str) -> Result<Result<String, Verdict>> {
    if param == "GroupName" {
        // A bare name means the default VPC, where names prove nothing.
        let by_name = || Verdict::Foreign("a security group must be named by its id".into());
        return Ok(call.params.owned("GroupId").ok_or_else(by_name));
    }
    let Some(lookup) = lookup_for(param, name) else { return Ok(Ok(name.into())) };
    let mut ways = vec![(lookup.filter, lookup.at)];
    if *lookup.kind == VPC {
        ways.push(("ipv6-cidr-block-association.association-id", "ipv6CidrBlockAssociationSet.associationId"));
    }
    for (by, at) in ways {
        let items = aws.describe(&call.region, lookup.kind, &filter(by, &[name])).await?;
        let holder = items.iter().find(|item| xml::texts(item, at).iter().any(|found| found == name));
        if let Some(id) = holder.and_then(|holder| changed_by(lookup.kind, holder, name)) {
            return Ok(Ok(id));
        }
    }
    let noun = if name.contains("assoc-") { "association ID" } else { lookup.kind.noun };
    Ok(Err(Verdict::Missing(ApiError::new(400, lookup.not_found, format!("The {noun} '{name}' does not exist")))))
}

/// Moving an association changes its subnet, or for a main one its VPC, and not the table or ACL.
fn changed_by(kind: &Kind, holder: &Value, name: &str) -> Option<String> {
    let is_named = |entry: &&Value| entry.as_object().is_some_and(|fields| fields.values().any(|value| value == name));
    match xml::items(holder, "associationSet").into_iter().find(is_named) {
        Some(entry) => xml::text(entry, "subnetId").or(xml::text(entry, "gatewayId")).or(xml::text(holder, "vpcId")),
        None if *kind == GROUP_RULE => xml::text(holder, "groupId"),
        None => xml::text(holder, kind.id_field),
    }
}
