//! API Gateway's first version: REST APIs, and the domain names and settings that the second version shares.

use super::prelude::*;

pub mod account;
mod authorizer;
mod deployment;
mod documentation;
pub mod entry;
mod gateway_response;
mod integration;
pub mod mapping;
mod method;
mod model;
pub mod openapi;
mod patch;
mod resource;
mod stage;
pub mod tagging;

kinds! {
    api_key,
    domain_name,
    rest_api,
    usage_plan,
    vpc_link,
}

pub static SERVICE: Service = Service {
    id: "apigateway",
    kinds: KINDS,
    other_types: &[
        "api_gateway_account",
        "api_gateway_method_settings",
        "api_gateway_rest_api_policy",
        "api_gateway_rest_api_put",
    ],
    data_sources: &[
        "api_gateway_api_key",
        "api_gateway_api_keys",
        "api_gateway_authorizer",
        "api_gateway_authorizers",
        "api_gateway_domain_name",
        "api_gateway_resource",
        "api_gateway_rest_api",
        "api_gateway_vpc_link",
    ],
    dangers: &[
        Danger::always("UpdateAccount", "change a setting of the whole account"),
        Danger::always("TestInvoke*", "run code"),
        Danger::always("CreateDomainNameAccessAssociation", "share a private domain name"),
    ],
    // A link keeps its balancer from being deleted.
    reaches: &[Reach { action: "CreateVpcLink", at: &["targetArns"] }],
    invalid: "BadRequestException",
    timings: &[&domain_name::UPDATE, &rest_api::DELETE_INTERVAL, &stage::CACHE, &vpc_link::CREATE, &vpc_link::DELETE],
    quotas: &[&domain_name::QUOTA, &resource::QUOTA, &rest_api::QUOTA, &stage::QUOTA, &vpc_link::QUOTA],
    handlers: &[
        ("GetAccount", account::get),
        ("UpdateAccount", account::update),
        ("GetTags", tagging::answer),
        ("TagResource", tagging::answer),
        ("UntagResource", tagging::answer),
    ],
    ..Service::PLAIN
};

pub const VERBS: [&str; 8] = ["GET", "PUT", "POST", "DELETE", "PATCH", "OPTIONS", "HEAD", "ANY"];

const TAGS: Tags = Tags {
    on_create: "tags",
    list: None,
    at: "tags",
    add: ("TagResource", "tags"),
    remove: ("UntagResource", "tagKeys"),
    input: Some(|it| json!({"resourceArn": it.arn()})),
    ..Tags::USUAL
};

pub const fn not_found(message: &'static str) -> Refusal {
    Refusal { code: "NotFoundException", message }
}

pub fn invalid<T>(message: impl Into<String>) -> Outcome<T> {
    refuse(SERVICE.invalid, message)
}

pub fn conflict<T>(message: impl Into<String>) -> Outcome<T> {
    refuse("ConflictException", message)
}

/// The text at a path, or nothing.
pub fn text<'a>(value: &'a Value, at: &str) -> &'a str {
    path::at(value, at).as_str().unwrap_or_default()
}

/// The names in a map.
pub fn names(map: &Value) -> impl Iterator<Item = &String> {
    map.as_object().into_iter().flat_map(|map| map.keys())
}

pub fn default_to(value: &mut Value, defaults: Value) {
    *value = path::merged(defaults, value);
}

/// Small letters and digits.
pub fn new_id(scene: &mut Scene, purpose: &str, length: usize) -> String {
    scene.word(purpose, length).to_lowercase()
}
