//! Listing EC2 resources, and reading from their descriptions what each refers to.

use std::collections::{BTreeMap, HashSet};

use anyhow::{Result, bail};
use futures::future::join_all;
use itertools::Itertools;
use serde_json::{Value, json};

use super::xml;
use crate::Aws;
use chaos_aws_services::ec2::kinds::*;
use chaos_core::cloud::{ApiError, Handle, Held, Life, Listing, Params, Resource, TagQuery};

const FILTER_VALUE_LIMIT: usize = 200;

pub(crate) fn filter(name: &str, values: &[&str]) -> Params {
    Params::flatten(&json!({"Filter": [{"Name": name, "Value": values}]}))
}

pub(crate) fn is_not_found(error: &anyhow::Error) -> bool {
    error
        .downcast_ref::<ApiError>()
        .is_some_and(|error| error.code.ends_with("NotFound") || error.code == PLACEMENT_GROUP.not_found_code)
}

impl Aws {
    /// Every item of a describe, over all its pages. An empty page with a token is not the end.
    pub(crate) async fn pages(&self, region: &str, action: &str, set: &str, mut params: Params) -> Result<Vec<Value>> {
        let (mut items, mut tokens) = (Vec::new(), HashSet::new());
        loop {
            let page = self.ec2(region, action, &params).await?;
            items.extend(xml::items(&page, set).into_iter().cloned());
            let Some(token) = xml::text(&page, "nextToken") else { return Ok(items) };
            if !tokens.insert(token.clone()) {
                bail!("{action} in {region} repeats a page token, so its list never ends");
            }
            params.set("NextToken", token);
        }
    }

    pub(crate) async fn describe(&self, region: &str, kind: &Kind, params: &Params) -> Result<Vec<Value>> {
        let mut params = params.clone();
        if let Some((_, largest)) = kind.page {
            params.set("MaxResults", largest.min(1000).to_string());
        }
        let set = if *kind == INSTANCE { "reservationSet.instancesSet" } else { kind.set };
        self.pages(region, kind.describe, set, params).await
    }

    pub(crate) async fn list(&self, region: &str, kind: &Kind, params: &Params) -> Result<Vec<Resource>> {
        let items = self.describe(region, kind, params).await?;
        if items.iter().any(|item| xml::text(item, kind.id_field).is_none()) {
            bail!("{} in {region} lists something that has no id", kind.describe);
        }
        Ok(items.into_iter().filter_map(|item| resource(kind, region, item)).collect())
    }

    /// Lists by filter, since a describe by id fails as a whole when one id is missing.
    pub(crate) async fn list_by(
        &self,
        region: &str,
        kind: &Kind,
        name: &str,
        values: &[&str],
    ) -> Result<Vec<Resource>> {
        let mut found = Vec::new();
        for chunk in values.chunks(FILTER_VALUE_LIMIT) {
            found.extend(self.list(region, kind, &filter(name, chunk)).await?);
        }
        Ok(found)
    }

    pub(crate) async fn list_tagged(&self, region: &str, names: &[String], tag: TagQuery<'_>) -> Listing {
        let params = match tag.value {
            Some(value) => filter(&format!("tag:{}", tag.key), &[value]),
            None => filter("tag-key", &[tag.key]),
        };
        let list = async |kind: &'static Kind| {
            let listed = async {
                let mut found = self.list(region, kind, &params).await?;
                self.count_pool_ranges(&mut found).await.map(|()| found)
            };
            Listing::of(region, kind.name, listed.await)
        };
        let wanted = names.iter().filter_map(|name| Kind::named(name)).filter(|kind| kind.is_taggable()).collect_vec();
        join_all(wanted.into_iter().map(&list).collect_vec()).await.into_iter().collect()
    }

    pub(crate) async fn pool_ranges(&self, pool: &Resource) -> Result<Vec<Value>> {
        let params = Params::from_iter([("IpamPoolId", pool.id())]);
        match self.pages(&pool.handle.region, "GetIpamPoolCidrs", "ipamPoolCidrSet", params).await {
            Err(error) if is_not_found(&error) => Ok(Vec::new()),
            ranges => ranges,
        }
    }

    async fn count_pool_ranges(&self, resources: &mut [Resource]) -> Result<()> {
        for pool in resources.iter_mut().filter(|resource| resource.handle.kind == IPAM_POOL.name) {
            let ranges = self.pool_ranges(pool).await?;
            let provisioned = ranges.iter().filter(|range| range["state"] == "provisioned").count();
            pool.holds.insert("vpc_ipam_pool_cidr".into(), provisioned);
        }
        Ok(())
    }

    pub(crate) async fn read_handles(&self, handles: &[Handle]) -> Result<Vec<Resource>> {
        let groups = handles.iter().into_group_map_by(|handle| (&handle.region, &handle.kind));
        let mut found = Vec::new();
        for ((region, kind), handles) in groups.into_iter().sorted() {
            let Some(kind) = Kind::named(kind) else { bail!("this version of chaos does not know the type `{kind}`") };
            let ids = handles.iter().map(|handle| handle.id.as_str()).unique().collect_vec();
            let mut listed = Vec::new();
            if *kind == IPAM_ALLOCATION {
                for pool in handles.iter().filter_map(|handle| handle.source.as_ref()).unique().collect_vec() {
                    listed.extend(self.allocations(region, pool).await?);
                }
            } else if kind.id_filter.is_empty() {
                listed = self.list(region, kind, &Params::default()).await?;
            } else {
                listed = self.list_by(region, kind, kind.id_filter, &ids).await?;
            }
            let ids: HashSet<&str> = ids.into_iter().collect();
            found.extend(listed.into_iter().filter(|resource| ids.contains(resource.id())));
        }
        Ok(found)
    }

    pub(crate) async fn allocations(&self, region: &str, pool: &str) -> Result<Vec<Resource>> {
        let mut allocations =
            match self.list(region, &IPAM_ALLOCATION, &Params::from_iter([("IpamPoolId", pool)])).await {
                Err(error) if is_not_found(&error) => Vec::new(),
                listed => listed?,
            };
        for allocation in &mut allocations {
            allocation.handle.source = Some(pool.into());
            allocation.uses.push(pool.into());
        }
        Ok(allocations)
    }

    pub(crate) async fn lingering_allocations(&self, deleted: &[Handle]) -> Result<Vec<Held>> {
        let by_pool = deleted.iter().filter_map(|vpc| Some(((&vpc.region, vpc.source.as_ref()?), vpc)));
        let mut held = Vec::new();
        for ((region, pool), holders) in by_pool.into_group_map().into_iter().sorted() {
            for Resource { detail, .. } in self.allocations(region, pool).await? {
                if let Some(holder) = holders.iter().find(|holder| detail["resourceId"] == holder.id) {
                    let range = xml::text(&detail, "cidr").unwrap_or_default();
                    let what = format!("{range} of {pool}; IPAM frees it by itself in 10 to 30 minutes");
                    held.push(Held { by: (*holder).clone(), what });
                }
            }
        }
        Ok(held)
    }
}

/// `None` for a tombstone of something deleted.
fn resource(kind: &Kind, region: &str, detail: Value) -> Option<Resource> {
    let field = |path: &str| xml::text(&detail, path);
    let state =
        ["state", "instanceState.name", "status.code", "status"].into_iter().find_map(field).unwrap_or_default();
    let life = match state.to_lowercase().as_str() {
        "deleted" | "terminated" | "delete-complete" => return None,
        "deleting" | "shutting-down" | "delete-in-progress" => Life::Deleting,
        "failed" | "rejected" | "expired" if *kind != ENDPOINT => Life::Failed,
        _ => Life::Alive,
    };
    let all = |paths: &[&str]| paths.iter().flat_map(|path| xml::texts(&detail, path)).collect_vec();
    let tag = |tag: &Value| Some((xml::text(tag, "key")?, xml::text(tag, "value").unwrap_or_default()));
    let id = field(kind.id_field)?;
    let part_of = (kind.whole)(&detail);
    let is_attachable = [&INTERFACE, &VOLUME].contains(&kind) && part_of.is_none();
    let attached_to: &[&str] = if is_attachable { &["attachment.instanceId", "attachmentSet.instanceId"] } else { &[] };
    let (mentions, serves) = (kind.mentions, kind.serves);
    let mut holds = BTreeMap::new();
    if *kind == ROUTE_TABLE {
        let routes = xml::items(&detail, "routeSet").into_iter().filter(|route| route["gatewayId"] != "local");
        holds.insert("route".into(), routes.count());
        holds.insert("route_table_association".into(), all(serves).len());
    }
    // A main table serves every subnet of its VPC that has no other.
    let served = all(serves).into_iter().chain(part_of.clone().filter(|_| *kind == ROUTE_TABLE)).collect();
    Some(Resource {
        life,
        tags: xml::items(&detail, "tagSet").into_iter().filter_map(tag).collect(),
        part_of,
        uses: all(kind.uses).iter().map(|id| id_in_arn(id)).collect(),
        mentions: all(mentions).into_iter().chain(all(attached_to)).filter(|other| *other != id).unique().collect(),
        serves: served,
        handling: None,
        holds,
        created: ["createTime", "launchTime", "creationTimestamp", "creationTime"]
            .into_iter()
            .find_map(|path| humantime::parse_rfc3339_weak(&field(path)?).ok()),
        handle: Handle { kind: kind.name.into(), id, region: region.into(), ..Handle::default() },
        detail,
    })
}
