//! What stands around EC2 resources, whoever it belongs to: what blocks their delete, and what it would change.

use std::collections::{HashMap, HashSet};

use anyhow::Result;
use futures::future::join_all;
use itertools::Itertools;
use serde_json::json;

use super::inventory::filter;
use super::launch::attached_later;
use super::xml;
use crate::Aws;
use chaos_aws_services::ec2::kinds::{self, *};
use chaos_core::cloud::{FIRST_TABLE_TAG, Life, Listing, Params, RUN_TAG, Resource};

/// The VPCs that a resource is, or is in.
fn vpcs_of(resource: &Resource) -> impl Iterator<Item = &str> {
    resource.uses.iter().map(String::as_str).chain([resource.id()]).filter(|id| Kind::of_id(id) == Some(&VPC))
}

/// The resource that `part` may have come with.
pub(crate) fn possible_whole(part: &Resource) -> Option<String> {
    part.part_of.clone().or(xml::text(&part.detail, "vpcId").filter(|_| part.handle.kind == ROUTE_TABLE.name))
}

/// Lambda leaves an interface behind if the function's role has gone first. In a VPC of the run's, it is the run's.
pub(crate) fn is_abandoned(resource: &Resource) -> bool {
    let is_lambdas =
        xml::text(&resource.detail, "description").is_some_and(|text| text.starts_with("AWS Lambda VPC ENI"));
    resource.handle.kind == INTERFACE.name
        && is_lambdas
        && resource.detail["status"] == "available"
        && resource.tags.is_empty()
}

/// Anyone can make their table a VPC's main one, or have their interface deleted with an instance.
pub(crate) fn came_with(part: &Resource, whole: &Resource) -> bool {
    if let Some(first) = whole.tag(FIRST_TABLE_TAG).filter(|_| part.handle.kind == ROUTE_TABLE.name) {
        return first == part.id();
    }
    let was_there_at_launch = || {
        if part.handle.kind == VOLUME.name {
            return attached_later(whole).iter().all(|later| later != part.id());
        }
        let attachments = xml::items(&whole.detail, "networkInterfaceSet.attachment");
        let primary = attachments.into_iter().find(|attachment| attachment["deviceIndex"] == "0");
        let (own, launch) = (&part.detail["attachment"], primary.and_then(|primary| primary["attachTime"].as_str()));
        own["deviceIndex"] == "0" || launch.is_some_and(|launch| own["attachTime"] == launch)
    };
    part.part_of.as_deref() == Some(whole.id()) && (whole.handle.kind != INSTANCE.name || was_there_at_launch())
}

impl Aws {
    pub(crate) async fn list_surroundings(&self, resources: &[Resource]) -> Listing {
        let mut found = Listing::default();
        for (region, resources) in resources.iter().into_group_map_by(|resource| &resource.handle.region) {
            let ids = |kind: &Kind| {
                resources.iter().filter(|own| own.handle.kind == kind.name).map(|own| own.id()).collect_vec()
            };
            // Also look around in a foreign VPC that the run has built in.
            let vpcs = resources.iter().flat_map(|resource| vpcs_of(resource)).unique().collect_vec();
            let mut here = self.list_in_vpcs(region, &vpcs, &kinds::ALL).await;
            let users = self.list_by(region, &VPC, "dhcp-options-id", &ids(&DHCP_OPTIONS)).await;
            here.add(Listing::of(region, VPC.name, users));
            if !ids(&INSTANCE).is_empty() || !ids(&INTERFACE).is_empty() {
                here.add(Listing::of(region, ADDRESS.name, self.list(region, &ADDRESS, &Params::default()).await));
            }
            if [&IPAM, &IPAM_SCOPE, &IPAM_POOL].into_iter().any(|kind| !ids(kind).is_empty()) {
                for kind in [&IPAM_SCOPE, &IPAM_POOL] {
                    here.add(Listing::of(region, kind.name, self.list(region, kind, &Params::default()).await));
                }
            }
            for pool in ids(&IPAM_POOL) {
                here.add(Listing::of(region, IPAM_ALLOCATION.name, self.pool_users(region, pool).await));
            }
            here.add(self.list_linked(region, &resources).await);
            here.resources.retain(|own| !(is_abandoned(own) && vpcs_of(own).any(|vpc| ids(&VPC).contains(&vpc))));
            note_gateway_users(&mut here.resources);
            note_true_parts(&mut here.resources, &resources);
            found.add(here);
        }
        found
    }

    /// What AWS would change, without a word, if `resource` were deleted or detached.
    pub(crate) async fn collateral(&self, resource: &Resource) -> Result<Vec<Resource>> {
        let (region, id) = (&resource.handle.region, resource.id());
        let Some(kind) = Kind::named(&resource.handle.kind) else { return Ok(Vec::new()) };
        if *kind == ADDRESS {
            let served = resource.serves.iter().map(String::as_str).collect_vec();
            let interfaces = self.list_by(region, &INTERFACE, INTERFACE.id_filter, &served).await?;
            // A service's interface keeps its address whatever is asked.
            return Ok(interfaces.into_iter().filter(|own| own.detail["requesterManaged"] != "true").collect());
        }
        let disturbed = kind.disturbs.iter().filter_map(|name| Kind::named(name)).collect_vec();
        let mut around = self.list_in_vpcs(region, &vpcs_of(resource).collect_vec(), &disturbed).await.whole()?;
        if disturbed.contains(&&ADDRESS) {
            around.extend(self.list(region, &ADDRESS, &Params::default()).await?);
        }
        let linked = self.list_linked(region, &[resource]).await.whole()?;
        around.extend(linked.into_iter().filter(|other| kind.disturbs.contains(&other.handle.kind.as_str())));
        // Whatever else is in a VPC makes AWS refuse.
        let is_cut_off = |other: &Resource| *kind != VPC || other.handle.kind == PEERING.name;
        around.retain(|other| {
            let refers = other.uses.iter().chain(&other.mentions).any(|referred| referred == id);
            other.life == Life::Alive && (other.part_of.as_deref() == Some(id) || refers && is_cut_off(other))
        });
        Ok(around)
    }

    /// Writes on a VPC which table is its main one, while that can only be the one that came with it.
    pub(crate) async fn note_first_table(&self, region: &str, vpc: &str) -> Result<()> {
        let tables = self.list(region, &ROUTE_TABLE, &filter("vpc-id", &[vpc])).await?;
        let Some(main) = tables.iter().find(|table| table.part_of.as_deref() == Some(vpc)) else { return Ok(()) };
        let params = json!({"ResourceId": [vpc], "Tag": [{"Key": FIRST_TABLE_TAG, "Value": main.id()}]});
        self.ec2(region, "CreateTags", &Params::flatten(&params)).await.map(drop)
    }

    /// What uses the resources, or is attached to them, and would not be found through a VPC.
    async fn list_linked(&self, region: &str, resources: &[&Resource]) -> Listing {
        let of_kind = |kind: &Kind| resources.iter().filter(|own| own.handle.kind == kind.name).collect_vec();
        let volumes = of_kind(&INSTANCE).into_iter().flat_map(|instance| attached_later(instance)).collect_vec();
        let mut searches = vec![(&VOLUME, VOLUME.id_filter, volumes.iter().map(String::as_str).collect_vec())];
        for kind in kinds::ALL.iter() {
            let ids = of_kind(kind).into_iter().map(|own| own.id()).collect_vec();
            searches.extend(
                kind.users.iter().filter_map(|(user, filter)| Some((Kind::named(user)?, *filter, ids.clone()))),
            );
        }
        let mut found = Listing::default();
        for (kind, filter, ids) in searches.into_iter().filter(|(.., ids)| !ids.is_empty()).collect_vec() {
            found.add(Listing::of(region, kind.name, self.list_by(region, kind, filter, &ids).await));
        }
        found
    }

    async fn list_in_vpcs(&self, region: &str, vpcs: &[&str], wanted: &[&'static Kind]) -> Listing {
        if vpcs.is_empty() {
            return Listing::default();
        }
        let mut filters = wanted.iter().filter_map(|kind| Some((*kind, kind.vpc_filter?))).collect_vec();
        if wanted.contains(&&PEERING) {
            filters.extend([(&PEERING, "requester-vpc-info.vpc-id"), (&PEERING, "accepter-vpc-info.vpc-id")]);
        }
        let list = async |(kind, name): (&'static Kind, &'static str)| {
            Listing::of(region, kind.name, self.list_by(region, kind, name, vpcs).await)
        };
        let mut found: Listing = join_all(filters.into_iter().map(&list).collect_vec()).await.into_iter().collect();
        if wanted.contains(&&EGRESS_GATEWAY) {
            let gateways = self.list(region, &EGRESS_GATEWAY, &Params::default()).await;
            found.add(Listing::of(region, EGRESS_GATEWAY.name, gateways));
        }
        let vpcs: HashSet<&str> = vpcs.iter().copied().collect();
        found.resources.retain(|resource| resource.uses.iter().any(|id| vpcs.contains(id.as_str())));
        found
    }

    /// What holds a range of the pool. A deleted VPC's lingering allocation is no user: it goes with the pool.
    async fn pool_users(&self, region: &str, pool: &str) -> Result<Vec<Resource>> {
        let mut users = Vec::new();
        for allocation in self.allocations(region, pool).await? {
            let field = |name| xml::text(&allocation.detail, name);
            let is_ours_to_read = field("resourceOwner").is_none_or(|owner| owner == self.account);
            let holder = field("resourceId").filter(|_| is_ours_to_read);
            match holder.as_ref().and_then(|id| Kind::of_id(id).map(|kind| (kind, id))) {
                Some((kind, id)) => {
                    let region = field("resourceRegion").unwrap_or_else(|| region.into());
                    let holders = self.list_by(&region, kind, kind.id_filter, &[id]).await?;
                    users.extend(holders.into_iter().update(|holder| holder.uses.push(pool.into())));
                }
                None => users.push(allocation),
            }
        }
        Ok(users)
    }
}

/// An internet gateway cannot be detached while anything in its VPC has a public address.
fn note_gateway_users(resources: &mut [Resource]) {
    let gateways = resources.iter().filter(|resource| resource.handle.kind == INTERNET_GATEWAY.name);
    let by_vpc: HashMap<String, String> =
        gateways.filter_map(|gateway| Some((gateway.uses.first()?.clone(), gateway.id().into()))).collect();
    for resource in resources {
        let public = ["natGatewayAddressSet.allocationId", "ipAddress", "association.publicIp"];
        if public.iter().any(|path| xml::text(&resource.detail, path).is_some()) {
            resource.uses.extend(xml::text(&resource.detail, "vpcId").and_then(|vpc| by_vpc.get(&vpc).cloned()));
        }
    }
}

/// Leaves as parts of `wholes` only what came with them, or carries the same run's tag.
fn note_true_parts(resources: &mut [Resource], wholes: &[&Resource]) {
    let wholes: HashMap<&str, &Resource> = wholes.iter().map(|whole| (whole.id(), *whole)).collect();
    for part in resources {
        let Some(whole) = possible_whole(part).and_then(|id| wholes.get(id.as_str())) else { continue };
        if part.tag(RUN_TAG).is_none() || part.tag(RUN_TAG) != whole.tag(RUN_TAG) {
            part.part_of = (part.tag(RUN_TAG).is_none() && came_with(part, whole)).then(|| whole.id().into());
            part.mentions.extend(part.part_of.is_none().then(|| whole.id().into()));
        }
    }
}
