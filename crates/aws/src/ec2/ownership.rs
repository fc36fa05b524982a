//! Whether an EC2 write touches only what belongs to the run.

use std::collections::HashSet;

use anyhow::Result;
use parking_lot::Mutex;
use serde_json::Value;

use super::inventory::{filter, is_not_found};
use super::surroundings::{came_with, is_abandoned, possible_whole};
use super::xml;
use crate::Aws;
use crate::review::Review;
use chaos_aws_services::ec2::actions::{Does, Write};
use chaos_aws_services::ec2::kinds::*;
use chaos_core::cloud::{ApiError, Call, Cloud, FIRST_TABLE_TAG, Handle, KEEP_TAG, Params, RUN_TAG, Resource};

/// Writes that take something away from a resource that they do not name.
const DETACHING: [&str; 6] = [
    "DetachInternetGateway",
    "DetachNetworkInterface",
    "DetachVolume",
    "DetachVpnGateway",
    "AssociateAddress",
    "DisassociateAddress",
];

pub struct Ledger {
    run: String,
    /// What this scenario's calls are known to have made.
    made: Mutex<HashSet<String>>,
    /// What its untracked writes answered with, of kinds that chaos cannot read.
    untracked: Mutex<HashSet<String>>,
}

fn handle(call: &Call, id: &str) -> Handle {
    let kind = Kind::of_id(id).map_or("resource", |kind| kind.name);
    Handle {
        kind: kind.into(),
        id: id.into(),
        region: call.region.clone(),
        source: call.params.owned("IpamPoolId"),
        ..Handle::default()
    }
}

impl Ledger {
    pub fn new(run: &str) -> Self {
        Self { run: run.into(), made: Mutex::default(), untracked: Mutex::default() }
    }

    pub fn record(&self, id: &str) {
        self.made.lock().insert(id.into());
    }

    /// Notes the new ids in the reply to an untracked write, so that a glob in `--allow` lets the tool undo it.
    pub fn record_untracked(&self, call: &Call, answer: &Value) {
        let is_new = |id: &&str| {
            prefix_of(id).is_some() && Kind::of_id(id).is_none() && call.params.iter().all(|(_, sent)| sent != *id)
        };
        let said = Params::flatten(answer);
        self.untracked.lock().extend(said.iter().map(|(_, value)| value).filter(is_new).map(String::from));
    }

    fn has(&self, id: &str) -> bool {
        self.made.lock().contains(id)
    }

    pub async fn review(&self, aws: &Aws, call: &Call, write: &Write) -> Result<Review> {
        let mut review = Review::default();
        let named: Vec<(&str, &str)> =
            write.changes.iter().flat_map(|param| call.params.all(param).map(move |name| (*param, name))).collect();
        for (param, name) in named {
            let names_security_group = param == "GroupName" && call.action.contains(SECURITY_GROUP.stem);
            if names_security_group && call.params.get("GroupId").is_none() {
                // A bare name means the default VPC, where names prove nothing.
                review.foreign.push((handle(call, name), "a security group must be named by its id".into()));
            } else if !names_security_group {
                match resolve(aws, call, param, name).await? {
                    Ok(id) => self.review_id(aws, call, Some(write), &id, &mut review).await?,
                    Err(_) if self.has(name) => {}
                    Err(error) => review.missing.push((handle(call, name), error)),
                }
            }
        }
        match call.action.as_str() {
            "CreateCustomerGateway" => self.review_adoption(aws, call, &mut review).await?,
            "CreateFlowLogs" => self.review_log_bucket(aws, call, &mut review).await?,
            _ => {}
        }
        Ok(review)
    }

    /// AWS answers with the customer gateway that has this address and number, and might put the run's tags on it.
    async fn review_adoption(&self, aws: &Aws, call: &Call, review: &mut Review) -> Result<()> {
        let sent = |names: [&str; 2]| names.into_iter().find_map(|name| call.params.owned(name));
        let (ip, asn) = (sent(["IpAddress", "PublicIp"]), sent(["BgpAsn", "BgpAsnExtended"]).unwrap_or("65000".into()));
        let standing = aws.list(&call.region, &CUSTOMER_GATEWAY, &Params::default()).await?;
        let is_same = |own: &&Resource| {
            xml::text(&own.detail, "ipAddress") == ip
                && (own.detail["bgpAsn"] == asn || own.detail["bgpAsnExtended"] == asn)
        };
        if let Some(other) = standing.iter().filter(is_same).find(|own| !self.is_marked(own)) {
            review.kept = Some(format!("{} would adopt {}, which is not this run's", call.action, other.id()));
        }
        Ok(())
    }

    /// AWS rewrites the policy of the bucket that a flow log delivers to, if the bucket is the account's.
    async fn review_log_bucket(&self, aws: &Aws, call: &Call, review: &mut Review) -> Result<()> {
        let path = call.params.get("LogDestination").and_then(|arn| arn.split_once(":s3:::"));
        let name = path.and_then(|(_, path)| path.split('/').next());
        let Some((kind, name)) = chaos_aws_services::services::kind_named("s3_bucket").zip(name) else { return Ok(()) };
        for bucket in aws.read(&[crate::declared::handle(kind, name, &call.region)]).await? {
            if bucket.is_kept() || bucket.tag(RUN_TAG) != Some(&self.run) {
                review
                    .foreign
                    .push((bucket.handle, format!("AWS would rewrite the policy of {name}, which is not this run's")));
            }
        }
        Ok(())
    }

    /// For a write that chaos does not know: unless it only builds, it may change whatever it names.
    pub async fn review_unknown(&self, aws: &Aws, call: &Call) -> Result<Review> {
        let mut review = Review::default();
        let builds = ["Create", "Allocate", "Copy", "Import", "Register", "Request", "Run"];
        if !builds.iter().any(|verb| call.action.starts_with(verb)) {
            let is_id = |(name, value): &(&str, &str)| {
                !name.ends_with("Token") && !name.contains("Tag") && prefix_of(value).is_some()
            };
            for (_, id) in call.params.iter().filter(is_id).collect::<Vec<_>>() {
                self.review_id(aws, call, None, id, &mut review).await?;
            }
        }
        Ok(review)
    }

    async fn review_id(
        &self,
        aws: &Aws,
        call: &Call,
        write: Option<&Write>,
        id: &str,
        review: &mut Review,
    ) -> Result<()> {
        let handle = handle(call, id);
        let Some(kind) = Kind::of_id(id) else {
            if self.untracked.lock().contains(id) || self.has(id) {
                review.touches_untracked = true;
            } else {
                review.foreign.push((handle, format!("`{id}` is not the id of anything that this run has made")));
            }
            return Ok(());
        };
        let deletes = write.is_some_and(|write| matches!(write.does, Does::Delete));
        // Even what the run has just made is read, since someone may have tagged it to be kept.
        let Some(found) = aws.read(std::slice::from_ref(&handle)).await?.pop() else {
            match self.has(id) {
                true => {
                    review.ours.push(id.into());
                    review.gone = Some(kind.not_found(id));
                }
                false => review.missing.push((handle, kind.not_found(id))),
            }
            return Ok(());
        };
        let mut affected = Vec::new();
        if call.params.flag("Cascade") == Some(true) {
            affected = self.reached_by_cascade(aws, found.clone()).await?;
        } else if deletes || DETACHING.contains(&call.action.as_str()) {
            affected = aws.collateral(&found).await?;
        }
        if found.is_kept() {
            review.kept = Some(format!("{id} is tagged {KEEP_TAG}"));
        } else if self.owns(aws, &found, &found, deletes).await? {
            review.ours.push(id.into());
            if call.action == "ReplaceRouteTableAssociation" && *kind == VPC && found.tag(FIRST_TABLE_TAG).is_none() {
                aws.note_first_table(&call.region, id).await?;
            }
        } else if call.action == "DetachNetworkInterface" && found.detail["requesterManaged"] == "true" {
            // Providers try this on the way to other deletes, and go on. AWS lets nobody do it, so it is no finding.
            let message = "You are not allowed to manage the attachment of an interface that a service holds.";
            review.missing.push((handle, ApiError::new(400, "OperationNotPermitted", message)));
            return Ok(());
        } else {
            review.foreign.push((handle, format!("{id} does not belong to this run")));
        }
        for other in affected {
            let reaches = format!("{} of {id} would also change {}", call.action, other.id());
            if other.is_kept() {
                review.kept = Some(format!("{reaches}, which is tagged {KEEP_TAG}"));
            } else if !self.owns(aws, &other, &found, deletes).await? {
                review.foreign.push((other.handle, format!("{reaches}, which is not this run's")));
            }
        }
        Ok(())
    }

    /// Whoever puts another run's name on what this one made has taken it over.
    fn is_marked(&self, resource: &Resource) -> bool {
        !resource.is_kept() && resource.tag(RUN_TAG).map_or_else(|| self.has(resource.id()), |run| run == self.run)
    }

    /// `known` has just been read, and need not be again.
    async fn owns(&self, aws: &Aws, resource: &Resource, known: &Resource, deletes: bool) -> Result<bool> {
        if self.is_marked(resource) || resource.tag(RUN_TAG).is_some() {
            return Ok(self.is_marked(resource));
        }
        if let Some(holder) = aws.holder_of(resource).await? {
            return Ok(self.is_marked(&holder));
        }
        // GuardDuty puts an endpoint and a group into VPCs unasked, and providers clear them out of the way.
        let is_guard_duty = deletes
            && resource.tag("GuardDutyManaged") == Some("true")
            && [ENDPOINT.name, SECURITY_GROUP.name].contains(&resource.handle.kind.as_str());
        let is_litter = is_guard_duty || deletes && is_abandoned(resource);
        let vpc = xml::text(&resource.detail, "vpcId").filter(|_| is_litter);
        let Some(id) = vpc.or(possible_whole(resource)) else { return Ok(false) };
        let whole = match id == known.id() {
            true => Some(known.clone()),
            false => aws.read(&Vec::from_iter(aws.identify(&id, &resource.handle.region))).await?.pop(),
        };
        Ok(match whole {
            Some(whole) => self.is_marked(&whole) && (is_litter || came_with(resource, &whole)),
            None => self.has(&id) && resource.part_of.is_some(),
        })
    }

    /// What deleting an IPAM or a pool by cascade would take along or cut off, without the IPAM's own scopes.
    async fn reached_by_cascade(&self, aws: &Aws, root: Resource) -> Result<Vec<Resource>> {
        let (mut seen, mut reached) = (HashSet::from([root.id().to_owned()]), Vec::new());
        let mut level = vec![root];
        while !level.is_empty() {
            let mut users = aws.surroundings(&level).await.whole()?;
            users.retain(|user| user.uses.iter().any(|id| seen.contains(id)));
            users.retain(|user| seen.insert(user.id().into()));
            reached.extend(users.iter().filter(|user| user.part_of.is_none() || user.is_kept()).cloned());
            users.retain(|user| user.handle.kind.starts_with(IPAM.name));
            level = users;
        }
        Ok(reached)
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
        ("GroupName", _) => lookup(&PLACEMENT_GROUP, "group-name", "groupName", PLACEMENT_GROUP.not_found_code),
        ("LaunchTemplateName", _) => {
            let not_found = "InvalidLaunchTemplateName.NotFoundException";
            lookup(&LAUNCH_TEMPLATE, "launch-template-name", "launchTemplateName", not_found)
        }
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
async fn resolve(aws: &Aws, call: &Call, param: &str, name: &str) -> Result<Result<String, ApiError>> {
    if param == "AssociationId" && prefix_of(name) == Some("iip-assoc") {
        return instance_with_profile(aws, call, name).await;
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
    Ok(Err(ApiError::new(400, lookup.not_found, format!("The {noun} '{name}' does not exist"))))
}

async fn instance_with_profile(aws: &Aws, call: &Call, association: &str) -> Result<Result<String, ApiError>> {
    let (action, set) = ("DescribeIamInstanceProfileAssociations", "iamInstanceProfileAssociationSet");
    let params = [("AssociationId.1", association)].into_iter().collect();
    let listed = match aws.pages(&call.region, action, set, params).await {
        Err(error) if is_not_found(&error) => Vec::new(),
        listed => listed?,
    };
    let instance =
        listed.iter().find(|own| own["associationId"] == association).and_then(|own| xml::text(own, "instanceId"));
    let message = format!("An invalid association-id of '{association}' was given");
    Ok(instance.ok_or_else(|| ApiError::new(400, "InvalidAssociationID.NotFound", message)))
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
