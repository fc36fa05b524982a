//! Systems Manager: parameters and documents.

use super::prelude::*;

kinds! {
    document,
    parameter,
}
mod content;
mod lookup;
mod public;

pub static SERVICE: Service = Service {
    id: "ssm",
    kinds: KINDS,
    data_sources: &["ssm_document", "ssm_parameter", "ssm_parameters_by_path"],
    false_reads: &["GetAccessToken"],
    dangers: &[
        Danger {
            action: "ModifyDocumentPermission",
            when: |input, _| !path::texts(input, "AccountIdsToAdd").is_empty(),
            would: "share a document outside the account",
        },
        Danger::always("GetAccessToken", "hand out credentials"),
        Danger::always("CreateActivation", "hand out credentials"),
        Danger::always("UpdateServiceSetting", ACCOUNT_WIDE),
        Danger::always("ResetServiceSetting", ACCOUNT_WIDE),
        Danger::always("RegisterDefault*", ACCOUNT_WIDE),
        Danger::always("SendCommand", RUNS_CODE),
        Danger::always("Start*", RUNS_CODE),
        Danger::always("CreateAssociation*", RUNS_CODE),
    ],
    timings: &[&parameter::IMAGE_CHECK, &document::SETTLING],
    quotas: &[&parameter::STANDARD_QUOTA, &parameter::ADVANCED_QUOTA, &document::QUOTA],
    handlers: &[("AddTagsToResource", tag), ("RemoveTagsFromResource", tag), ("ListTagsForResource", tag)],
    ..Service::PLAIN
};

const ACCOUNT_WIDE: &str = "change a setting of the whole account";
const RUNS_CODE: &str = "run code on instances";
const TAGS: Tags = Tags {
    at: "TagList",
    add: ("AddTagsToResource", "Tags"),
    remove: ("RemoveTagsFromResource", "TagKeys"),
    ..Tags::USUAL
};

fn invalid<T>(message: impl Into<String>) -> Outcome<T> {
    refuse(SERVICE.invalid, message)
}

/// A parameter and a document may have one name, so a call about tags says which of them it means.
fn names_in(value: &Value, resource_type: &str) -> Vec<String> {
    match value["ResourceType"].as_str() {
        Some(named) if named == resource_type => path::texts(value, "ResourceId"),
        Some(_) => Vec::new(),
        None => [path::texts(value, "Name"), path::texts(value, "Names")].concat(),
    }
}

fn tag(scene: &mut Scene, input: &Value) -> Outcome {
    let kind = match input["ResourceType"].as_str().unwrap_or_default() {
        "Parameter" => &parameter::KIND,
        "Document" => &document::KIND,
        other => return not_modelled(format!("Systems Manager's resources of type {other}")),
    };
    scene.named(kind, input).map_err(|_| refusal("InvalidResourceId", ""))?;
    usual(scene, input)
}
