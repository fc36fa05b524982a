//! The paths under a domain name, each of which leads to a stage of an API of either version.

use itertools::Itertools;

use super::*;
use crate::services::apigatewayv2 as v2;

pub const PART: Part = Part {
    name: "api_gateway_base_path_mapping",
    key: Some("basePath"),
    put: "CreateBasePathMapping",
    get: Some("GetBasePathMapping"),
    list: Some(("GetBasePathMappings", "items")),
    remove: Some("DeleteBasePathMapping"),
    absent: Absent::Refused(not_found("Invalid base path mapping identifier specified")),
    check,
};

/// The base path of a mapping for the whole domain.
pub const NO_PATH: &str = "(none)";

fn check(scene: &mut Scene, domain: &Record, mapping: &mut Value) -> Outcome<()> {
    if text(mapping, "basePath").is_empty() {
        mapping["basePath"] = NO_PATH.into();
    }
    entry::identify(scene, domain, mapping, "id", "basePath");
    let (api, stage) = (text(mapping, "restApiId"), text(mapping, "stage"));
    let versions = [(&rest_api::KIND, stage::PART.name), (&v2::api::KIND, v2::stage::PART.name)];
    let Some((api, stages)) = versions.iter().find_map(|(kind, stages)| Some((scene.find(kind, api)?, stages))) else {
        return invalid("Invalid REST API identifier specified");
    };
    if !stage.is_empty() && api.part(stages, stage).is_none() {
        return invalid("Invalid stage identifier specified");
    }
    match domain.part(PART.name, text(mapping, "basePath")).is_some_and(|other| other["id"] != mapping["id"]) {
        true => conflict("Base path already exists for this domain name"),
        false => Ok(()),
    }
}

/// Stores a mapping that has been changed, and that was at `old_path`.
pub fn replace(scene: &mut Scene, mut domain: Record, old_path: &str, mut mapping: Value) -> Outcome {
    check(scene, &domain, &mut mapping)?;
    domain.entries_mut(PART.name).remove(old_path);
    domain.entries_mut(PART.name).insert(PART.key_in(&mapping), mapping.clone());
    scene.put(domain);
    Ok(mapping)
}

pub(super) fn update(scene: &mut Scene, input: &Value) -> Outcome {
    let (domain, at) = (scene.named(&domain_name::KIND, input)?.clone(), text(input, "basePath"));
    let mut mapping = entry::find(scene, &domain, &PART, at)?.clone();
    patch::apply_all(patch::target(scene)?, &mut mapping, input)?;
    replace(scene, domain, at, mapping)
}

/// Refuses the delete of an API, or of one of its stages, while a domain name leads to it.
pub fn check_unmapped(scene: &Scene, api: &str, stage: Option<&str>) -> Outcome<()> {
    let leads_there = |own: &Value| own["restApiId"] == api && stage.is_none_or(|name| own["stage"] == name);
    let domains = scene.all(&domain_name::KIND).filter(|domain| entry::all(domain, &PART).any(leads_there));
    let (sort, name) = stage.map_or(("RestApi", api), |name| ("stage", name));
    match domains.map(|domain| &domain.id).join(", ") {
        domains if domains.is_empty() => Ok(()),
        domains => invalid(format!(
            "Deleting {sort} {name} failed. Please remove all base path mappings related to the {sort} in your domains: [{domains}]"
        )),
    }
}
