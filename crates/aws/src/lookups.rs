//! Stand-ins that match a lookup which finds nothing.

use chaos_aws_services::ec2::kinds::{self, Kind};
use chaos_core::cloud::{Call, Handle, Lack, Params};
use itertools::Itertools;
use serde_json::{Value, json};

use crate::Aws;
use crate::ec2::{inventory, xml};
use crate::session::request::Decoded;

/// Each filter of a describe by its name, with its first value.
struct Filters(Vec<(String, String)>);

impl Filters {
    fn of(params: &Params) -> Self {
        let pair = |filter: Params| Some((filter.owned("Name")?, filter.owned("Value.1")?));
        Self(params.groups("Filter").into_iter().filter_map(pair).sorted().collect())
    }

    fn get(&self, names: &[&str]) -> Option<&str> {
        let names = || names.iter().copied();
        self.0.iter().find(|(name, _)| names().contains(name.as_str())).map(|(_, value)| value.as_str())
    }

    fn tags(&self, resource_type: &str, filler: &str) -> Value {
        let tag = |(name, value): &(String, String)| {
            Some(json!({"Key": name.strip_prefix("tag:")?, "Value": value.replace('*', filler)}))
        };
        let tags = self.0.iter().filter_map(tag).collect_vec();
        json!(Vec::from_iter((!tags.is_empty()).then(|| json!({"ResourceType": resource_type, "Tag": tags}))))
    }
}

impl Aws {
    pub(crate) async fn not_found_by(&self, call: &Call, decoded: &Decoded) -> Vec<Lack> {
        match call.service.as_str() {
            "ec2" => Vec::from_iter(self.missing_from_network(call).await),
            _ => self.named_and_missing(decoded).await,
        }
    }

    async fn missing_from_network(&self, call: &Call) -> Option<Lack> {
        let (filters, region) = (Filters::of(&call.params), &call.region);
        let looked_up = [&kinds::VPC, &kinds::SUBNET, &kinds::SECURITY_GROUP];
        let kind: &Kind = looked_up.into_iter().find(|kind| kind.describe == call.action)?;
        if filters.0.is_empty() || !self.list(region, kind, &call.params).await.ok()?.is_empty() {
            return None;
        }
        let range = filters.get(&["cidr", "cidr-block"]);
        let calls = if kind.name == kinds::VPC.name {
            let tags = filters.tags("vpc", "stand-in");
            vec![("CreateVpc".into(), json!({"CidrBlock": range.unwrap_or("10.0.0.0/16"), "TagSpecification": tags}))]
        } else {
            self.made_in_a_vpc(kind, &filters, region).await?
        };
        let asked = filters.0.iter().map(|(name, value)| format!("{name}={value}")).join(",");
        Some(Lack { handle: Handle::new(kind.name, &asked, region), calls })
    }

    /// In the VPC that the lookup names, or else in the default one.
    async fn made_in_a_vpc(&self, kind: &Kind, filters: &Filters, region: &str) -> Option<Vec<(String, Value)>> {
        let which = match filters.get(&["vpc-id"]) {
            Some(id) => inventory::filter("vpc-id", &[id]),
            None => inventory::filter("is-default", &["true"]),
        };
        let vpc = self.list(region, &kinds::VPC, &which).await.ok()?.pop()?;
        if kind.name == kinds::SECURITY_GROUP.name {
            let name = filters.get(&["group-name", "tag:Name"]).unwrap_or("*").replace('*', "stand-in");
            let tags = filters.tags("security-group", "stand-in");
            let group =
                json!({"VpcId": vpc.id(), "GroupName": name, "GroupDescription": name, "TagSpecification": tags});
            return Some(vec![("CreateSecurityGroup".into(), group)]);
        }
        let taken = self.list(region, &kinds::SUBNET, &inventory::filter("vpc-id", &[vpc.id()])).await.ok()?.len();
        let prefix = xml::text(&vpc.detail, "cidrBlock")?.split('.').take(2).join(".");
        let (range, zone) = (filters.get(&["cidr", "cidr-block"]), filters.get(&["availability-zone"]));
        let wants_one = range.or(zone).or(filters.get(&["tag:Name"]).filter(|name| !name.contains('*'))).is_some();
        let subnet = |(number, letter): (usize, &str)| {
            let params = json!({
                "VpcId": vpc.id(),
                "CidrBlock": range.map_or(format!("{prefix}.{}.0/24", 200 + taken + number), Into::into),
                "AvailabilityZone": zone.map_or(format!("{region}{letter}"), Into::into),
                "TagSpecification": filters.tags("subnet", letter),
            });
            ("CreateSubnet".into(), params)
        };
        Some(["a", "b", "c"].into_iter().enumerate().take(if wants_one { 1 } else { 3 }).map(subnet).collect())
    }
}
