//! CloudFront. Its resources belong to no region, and every change must quote the ETag of the last.

use super::prelude::*;

/// What the kinds share whose calls are named after one noun, and take a `NounConfig`.
macro_rules! configured {
    (noun: $noun:literal, arn: $arn:literal, missing: $missing:expr, list: $list:literal, items: $items:literal $(,)?) => {
        Kind {
            service: "cloudfront",
            scope: Scope::Account,
            id: Id {
                chosen_by: Chooser::Cloud,
                named: Naming::At(&["Id", concat!($noun, ".Id")]),
                arn: concat!("cloudfront::{account}:", $arn, "/{id}"),
                input: |it| json!({"Id": it.id}),
                stamp_at: Some(concat!($noun, ".Id")),
                ..Id::NAME
            },
            create: Create { actions: &[concat!("Create", $noun)], ..Create::PLAIN },
            read: Read { action: concat!("Get", $noun), missing: $missing, ..Read::PLAIN },
            list: List { action: $list, at: $items, keeps: |item, _| item["Type"] != "managed", ..List::PLAIN },
            changes: &[concat!("Update", $noun)],
            lookups: &[concat!("Get", $noun, "Config")],
            delete: Delete {
                actions: &[concat!("Delete", $noun)],
                input: Some(version::quoting),
                ..Delete::PLAIN
            },
            ..Kind::PLAIN
        }
    };
}

mod behaviour;
mod config;
mod invalidation;
mod managed;
mod version;
mod viewer;

kinds! {
    cache_policy,
    distribution,
    function,
    key_group,
    key_value_store,
    origin_access_control,
    origin_access_identity,
    origin_request_policy,
    public_key,
    response_headers_policy,
    vpc_origin,
}

pub static SERVICE: Service = Service {
    id: "cloudfront",
    kinds: KINDS,
    data_sources: &[
        "cloudfront_cache_policy",
        "cloudfront_distribution",
        "cloudfront_function",
        "cloudfront_log_delivery_canonical_user_id",
        "cloudfront_origin_access_control",
        "cloudfront_origin_access_identities",
        "cloudfront_origin_access_identity",
        "cloudfront_origin_request_policy",
        "cloudfront_response_headers_policy",
    ],
    dangers: &[
        Danger::always("CreateAnycastIpList", "buy static addresses, at thousands of dollars a month"),
        Danger::always("PutResourcePolicy", "share a resource with another account"),
        Danger::always("Test*Function", "run code"),
        Danger::always("AssociateAlias", "take a domain name from another distribution"),
        Danger { action: "CreateDistribution*", when: viewer::has_own_addresses, would: DEDICATED },
        Danger { action: "UpdateDistribution", when: viewer::has_own_addresses, would: DEDICATED },
    ],
    invalid: "InvalidArgument",
    // A missing one has a code of its own.
    unchecked: &["IfMatch"],
    timings: &[&distribution::DEPLOY, &invalidation::SPREAD, &key_value_store::PROVISION, &vpc_origin::DEPLOY],
    quotas: &[
        &cache_policy::QUOTA,
        &distribution::QUOTA,
        &function::QUOTA,
        &origin_access_control::QUOTA,
        &origin_request_policy::QUOTA,
        &response_headers_policy::QUOTA,
    ],
    admit: |_, input| check_quantities(input),
    handlers: &[
        ("ListCachePolicies", list),
        ("ListCloudFrontOriginAccessIdentities", list),
        ("ListDistributions", list),
        ("ListFunctions", list),
        ("ListKeyGroups", list),
        ("ListKeyValueStores", list),
        ("ListOriginAccessControls", list),
        ("ListOriginRequestPolicies", list),
        ("ListPublicKeys", list),
        ("ListResponseHeadersPolicies", list),
        ("ListVpcOrigins", list),
    ],
    preset: managed::add_all,
    ..Service::PLAIN
};

const DEDICATED: &str = "buy dedicated addresses for a certificate, at about $600 a month";

const TAGS: Tags = Tags {
    on_create: "Tags.Items",
    at: "Tags.Items",
    add: ("TagResource", "Tags.Items"),
    remove: ("UntagResource", "TagKeys.Items"),
    input: Some(|it| json!({"Resource": it.arn()})),
    ..Tags::USUAL
};
/// What a call about tags says of a resource that does not exist.
const NO_SUCH_RESOURCE: &[&str] = &["NoSuchResource"];

fn invalid<T>(message: impl Into<String>) -> Outcome<T> {
    refuse(SERVICE.invalid, message)
}

/// A list as CloudFront writes it.
fn counted<T: Into<Value>>(items: impl IntoIterator<Item = T>) -> Value {
    let items: Vec<Value> = items.into_iter().map(Into::into).collect();
    json!({"Quantity": items.len(), "Items": Some(items).filter(|items| !items.is_empty())})
}

fn check_quantities(value: &Value) -> Outcome<()> {
    match value {
        Value::Array(items) => items.iter().try_for_each(check_quantities),
        _ if value["Quantity"].as_i64().is_some_and(|said| said != path::values(value, "Items").len() as i64) => {
            refuse("InconsistentQuantities", "The value of Quantity and the size of Items don't match.")
        }
        Value::Object(fields) => fields.values().try_for_each(check_quantities),
        _ => Ok(()),
    }
}

fn list(scene: &mut Scene, input: &Value) -> Outcome {
    let mut reply = usual(scene, input)?;
    for page in reply.as_object_mut().into_iter().flat_map(|reply| reply.values_mut()) {
        let count = path::items(page, "Items").len();
        *page = path::merged(page.take(), &json!({"Quantity": count, "MaxItems": 100, "IsTruncated": false}));
    }
    Ok(reply)
}

/// An id such as `E2QWRUHAPOMQZL`.
fn new_id(scene: &mut Scene, start: char, purpose: &str) -> String {
    format!("{start}{}", scene.word(purpose, 13))
}
