//! Route 53: zones with their records, and health checks.

use super::prelude::*;

mod association;
mod batch;
mod change;
mod dnssec;
pub mod record_set;

kinds! {
    delegation_set,
    health_check,
    zone,
}

pub static SERVICE: Service = Service {
    id: "route53",
    kinds: KINDS,
    other_types: &[
        "route53_hosted_zone_dnssec",
        "route53_key_signing_key",
        "route53_record",
        "route53_records_exclusive",
        "route53_vpc_association_authorization",
        "route53_zone_association",
    ],
    data_sources: &["route53_delegation_set", "route53_records", "route53_zone", "route53_zones"],
    reads: &["TestDNSAnswer"],
    dangers: &[Danger::always("CreateVPCAssociationAuthorization", "let another account's VPC resolve a private zone")],
    invalid: "InvalidInput",
    // The model lists the regions of its day.
    unchecked: &["Region", "VPCRegion"],
    timings: &[&change::SYNC],
    quotas: &[&health_check::QUOTA, &record_set::QUOTA, &zone::QUOTA],
    handlers: &[
        ("GetChange", change::get),
        ("ChangeTagsForResource", change_tags),
        ("ListTagsForResource", |scene, input| Ok(json!({"ResourceTagSet": tag_set(scene, input)?}))),
        ("ListTagsForResources", list_tag_sets),
    ],
    ..Service::PLAIN
};

/// No create takes tags.
const TAGS: Tags = Tags {
    on_create: "",
    at: "ResourceTagSet.Tags",
    add: ("ChangeTagsForResource", "AddTags"),
    remove: ("ChangeTagsForResource", "RemoveTagKeys"),
    ..Tags::USUAL
};
const MOST_TAGS: usize = 50;

/// The references at the first of the paths. A call about tags says of which type its resource is.
fn references(value: &Value, place: &Place, resource_type: &str, paths: &'static [&'static str]) -> Vec<String> {
    match value["ResourceType"].as_str() {
        Some(own) if own == resource_type => path::texts(value, "ResourceId"),
        Some(_) => Vec::new(),
        None => Naming::At(paths).references(value, place),
    }
}

/// Replies give an id as `/hostedzone/Z1`, and calls take it with or without that start.
fn bare_id(kind: &Kind, start: &str, reference: &str, place: &Place) -> Option<String> {
    kind.id.of_plain(reference.strip_prefix(start).unwrap_or(reference), place)
}

fn tagged_kind(input: &Value) -> &'static Kind {
    if input["ResourceType"] == "healthcheck" { &health_check::KIND } else { &zone::KIND }
}

fn tag_set(scene: &Scene, input: &Value) -> Outcome {
    let record = scene.named(tagged_kind(input), input)?;
    Ok(json!({"ResourceType": input["ResourceType"], "ResourceId": record.id, "Tags": record.tags}))
}

fn list_tag_sets(scene: &mut Scene, input: &Value) -> Outcome {
    let one = |id| tag_set(scene, &json!({"ResourceType": input["ResourceType"], "ResourceId": id}));
    Ok(json!({"ResourceTagSets": path::texts(input, "ResourceIds").into_iter().map(one).collect::<Outcome>()?}))
}

fn change_tags(scene: &mut Scene, input: &Value) -> Outcome {
    let record = scene.named_mut(tagged_kind(input), input)?;
    let (mut tags, removed) = (record.tags.clone(), path::texts(input, "RemoveTagKeys"));
    tags.retain(|key, _| !removed.contains(key));
    tags.extend(tags_in(&input["AddTags"]));
    if tags.len() > MOST_TAGS || tags.keys().any(|key| key.starts_with("aws:")) {
        return invalid(format!("A resource can have at most {MOST_TAGS} tags, and no key can start with 'aws:'"));
    }
    record.tags = tags;
    Ok(json!({}))
}

fn page_size(input: &Value, most: usize) -> usize {
    input["MaxItems"].as_str().and_then(|size| size.parse().ok()).unwrap_or(most).clamp(1, most)
}

fn invalid<T>(message: impl Into<String>) -> Outcome<T> {
    refuse(SERVICE.invalid, message)
}
