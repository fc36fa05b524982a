//! What AWS itself offers: regions, zones and endpoint services.

use super::describe::filtered;
use super::prelude::*;
use chaos_core::random::stable_hash;

pub static FAMILY: Family = Family { kinds: &[], writes: &[], actions: ACTIONS };

const ACTIONS: Actions = &[
    ("DescribeRegions", list_regions),
    ("DescribeAvailabilityZones", list_zones),
    ("DescribeAccountAttributes", account_attributes),
    ("DescribePrefixLists", prefix_lists),
    ("DescribeVpcEndpointServices", list_services),
];

/// The regions that every account has enabled. Calls to any other region are served too.
const REGIONS: &str = "ap-northeast-1 ap-northeast-2 ap-northeast-3 ap-south-1 ap-southeast-1 ap-southeast-2 ca-central-1 \
                       eu-central-1 eu-north-1 eu-west-1 eu-west-2 eu-west-3 sa-east-1 us-east-1 us-east-2 us-west-1 us-west-2";
const GATEWAY_SERVICES: [&str; 2] = ["s3", "dynamodb"];

pub fn zones(region: &str) -> Vec<String> {
    let last = match region {
        "us-east-1" => 'f',
        "us-west-2" | "ap-northeast-1" | "ap-northeast-2" | "ca-central-1" => 'd',
        _ => 'c',
    };
    ('a'..=last).map(|letter| format!("{region}{letter}")).collect()
}

/// `us-east-1b` is `use1-az2`.
pub fn zone_id(zone: &str) -> String {
    let (region, letter) = (zone.trim_end_matches(char::is_alphabetic), zone.bytes().last().unwrap_or(b'a'));
    let short = ["north", "south", "east", "west", "central"]
        .iter()
        .fold(region.to_owned(), |name, word| name.replace(word, &word[..1]));
    format!("{}-az{}", short.replace('-', ""), letter.saturating_sub(b'a') + 1)
}

fn is_asked(params: &Params, list: &str, name: &str) -> bool {
    let asked = params.list(list);
    asked.is_empty() || asked.contains(&name)
}

fn list_regions(_: &mut Region, params: &Params) -> Outcome {
    let regions = REGIONS.split_whitespace().filter(|name| is_asked(params, "RegionName", name)).map(|name| {
        json!({"regionName": name, "regionEndpoint": format!("ec2.{name}.amazonaws.com"), "optInStatus": "opt-in-not-required"})
    });
    Ok(
        json!({"regionInfo": filtered(params, &[("region-name", "regionName"), ("opt-in-status", "optInStatus")], regions)?}),
    )
}

fn list_zones(region: &mut Region, params: &Params) -> Outcome {
    let asked = |zone: &String| is_asked(params, "ZoneName", zone) && is_asked(params, "ZoneId", &zone_id(zone));
    let zones = zones(&region.name).into_iter().filter(asked).map(|zone| {
        json!({
            "zoneName": zone, "zoneId": zone_id(&zone), "zoneState": "available", "zoneType": "availability-zone",
            "regionName": region.name, "groupName": region.name, "networkBorderGroup": region.name,
            "optInStatus": "opt-in-not-required", "messageSet": [],
        })
    });
    let known = &[
        ("state", "zoneState"),
        ("opt-in-status", "optInStatus"),
        ("zone-type", "zoneType"),
        ("zone-name", "zoneName"),
        ("zone-id", "zoneId"),
        ("region-name", "regionName"),
        ("group-name", "groupName"),
    ];
    Ok(json!({"availabilityZoneInfo": filtered(params, known, zones)?}))
}

fn account_attributes(region: &mut Region, params: &Params) -> Outcome {
    let default_vpc = super::default_vpc::id(region);
    let asked = [("supported-platforms", "VPC"), ("default-vpc", default_vpc.as_deref().unwrap_or("none"))]
        .into_iter()
        .filter(|(name, _)| is_asked(params, "AttributeName", name));
    let shown =
        asked.map(|(name, value)| json!({"attributeName": name, "attributeValueSet": [{"attributeValue": value}]}));
    Ok(json!({"accountAttributeSet": Value::from_iter(shown)}))
}

pub fn prefix_list_id(service: &str) -> String {
    format!("pl-{:08x}", stable_hash(0, &[service]) as u32)
}

fn gateway_services(region: &str) -> [String; 2] {
    GATEWAY_SERVICES.map(|service| format!("com.amazonaws.{region}.{service}"))
}

fn prefix_lists(region: &mut Region, params: &Params) -> Outcome {
    let asked = gateway_services(&region.name)
        .into_iter()
        .filter(|name| is_asked(params, "PrefixListId", &prefix_list_id(name)));
    let lists = asked.map(
        |name| json!({"prefixListId": prefix_list_id(&name), "prefixListName": name, "cidrSet": ["192.0.2.0/24"]}),
    );
    Ok(
        json!({"prefixListSet": filtered(params, &[("prefix-list-id", "prefixListId"), ("prefix-list-name", "prefixListName")], lists)?}),
    )
}

/// Every service name of the region exists, with interface endpoints; two have gateway endpoints as well.
pub fn check_service(region: &str, service: &str, is_gateway: bool) -> Outcome<()> {
    if !service.starts_with(&format!("com.amazonaws.{region}.")) {
        return refuse("InvalidServiceName", format!("The Vpc Endpoint Service '{service}' does not exist"));
    }
    if is_gateway && !gateway_services(region).iter().any(|known| known == service) {
        return refuse(
            "InvalidParameter",
            "Endpoint type (Gateway) does not match available service types ([Interface]).",
        );
    }
    Ok(())
}

fn list_services(region: &mut Region, params: &Params) -> Outcome {
    let mut names = params.owned_list("ServiceName");
    if names.is_empty() {
        names = gateway_services(&region.name).into();
    }
    let mut details = Vec::new();
    for name in &names {
        check_service(&region.name, name, false)?;
        let types = ["Gateway", "Interface"]
            .into_iter()
            .filter(|kind| check_service(&region.name, name, *kind == "Gateway").is_ok());
        details.extend(types.map(|kind| {
            json!({
                "serviceName": name, "serviceId": format!("vpce-svc-0{:016x}", stable_hash(0, &[name, kind]) as u64),
                "serviceType": [{"serviceType": kind}], "serviceRegion": region.name, "owner": "amazon",
                "availabilityZoneSet": zones(&region.name), "vpcEndpointPolicySupported": true,
                "acceptanceRequired": false, "managesVpcEndpoints": false,
            })
        }));
    }
    let details =
        filtered(params, &[("service-name", "serviceName"), ("service-type", "serviceType.serviceType")], details)?;
    Ok(json!({"serviceNameSet": names, "serviceDetailSet": details}))
}
