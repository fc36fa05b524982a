//! The tree of paths in a REST API.

use super::*;

pub const PART: Part = Part {
    name: "api_gateway_resource",
    key: Some("resourceId|id"),
    put: "CreateResource",
    get: Some("GetResource"),
    list: Some(("GetResources", "items")),
    remove: Some("DeleteResource"),
    absent: Absent::Refused(not_found("Invalid Resource identifier specified")),
    check,
};

pub static QUOTA: Quota = Quota {
    name: "api_gateway_resource",
    usual: 300,
    code: "LimitExceededException",
    message: "Maximum number of Resources for this API has been reached.",
};

pub fn add_root(api: &mut Record) {
    let id = api.text("rootResourceId").to_owned();
    api.entries_mut(PART.name).insert(id.clone(), json!({"id": id}));
}

/// The resource, and then each above it.
fn lineage<'a>(api: &'a Record, id: &str) -> impl Iterator<Item = &'a Value> + use<'a> {
    std::iter::successors(api.part(PART.name, id), |own| api.part(PART.name, text(own, "parentId")))
}

pub fn path_of(api: &Record, id: &str) -> String {
    let mut parts: Vec<_> = lineage(api, id).filter_map(|own| own["pathPart"].as_str()).collect();
    parts.reverse();
    format!("/{}", parts.join("/"))
}

fn check(scene: &mut Scene, api: &Record, resource: &mut Value) -> Outcome<()> {
    entry::identify(scene, api, resource, "id", "pathPart");
    let (parent, name) = (text(resource, "parentId"), text(resource, "pathPart"));
    let above = text(entry::find(scene, api, &PART, parent)?, "pathPart");
    let inner =
        name.strip_prefix('{').and_then(|own| own.strip_suffix('}')).map_or(name, |own| own.trim_end_matches('+'));
    if inner.is_empty() || !inner.chars().all(|letter| letter.is_ascii_alphanumeric() || "._-:".contains(letter)) {
        return invalid(
            "Resource's path part only allow a-zA-Z0-9._-: or a valid greedy path variable and curly braces at the \
             beginning and the end and an optional plus sign before the closing brace.",
        );
    }
    if lineage(api, parent).any(|own| own["id"] == resource["id"]) {
        return invalid("Resources cannot be cyclical.");
    }
    if above.ends_with("+}") {
        return invalid(format!("Cannot create a child of a resource with a greedy path variable: {above}"));
    }
    if entry::has_twin(api, &PART, resource, &["parentId", "pathPart"]) {
        return conflict(format!("Another resource with the same parent already has this name: {name}"));
    }
    let siblings = entry::all(api, &PART).filter(|own| own["parentId"] == parent && own["id"] != resource["id"]);
    if let Some(other) =
        siblings.map(|own| text(own, "pathPart")).find(|own| own.starts_with('{') && name.starts_with('{'))
    {
        return invalid(format!(
            "A sibling ({other}) of this resource already has a variable path part -- only one is allowed"
        ));
    }
    if entry::is_new(scene) {
        scene.within_quota(&QUOTA, entry::all(api, &PART).count())?;
    }
    resource["path"] = format!("{}/{name}", path_of(api, parent).trim_end_matches('/')).into();
    Ok(())
}

fn shown(api: &Record, resource: &Value, input: &Value) -> Value {
    let (id, embeds) = (text(resource, "id"), path::texts(input, "embed").iter().any(|own| own == "methods"));
    let methods = entry::all(api, &method::PART).filter(|own| own["resourceId"] == id);
    let methods: Value = methods
        .map(|own| (text(own, "httpMethod"), if embeds { method::shown(api, own) } else { json!({}) }))
        .collect();
    let methods = Some(methods).filter(|own| *own != json!({}));
    path::merged(resource.clone(), &json!({"path": path_of(api, id), "resourceMethods": methods}))
}

pub fn get(scene: &mut Scene, input: &Value) -> Outcome {
    let resource = usual(scene, input)?;
    Ok(shown(scene.named(&rest_api::KIND, input)?, &resource, input))
}

pub fn list(scene: &mut Scene, input: &Value) -> Outcome {
    let api = scene.named(&rest_api::KIND, input)?;
    Ok(json!({"items": entry::all(api, &PART).map(|own| shown(api, own, input)).collect::<Value>()}))
}

/// All below it goes too.
pub fn delete(scene: &mut Scene, input: &Value) -> Outcome {
    let (mut api, id) = (scene.named(&rest_api::KIND, input)?.clone(), text(input, "resourceId"));
    if entry::find(scene, &api, &PART, id)?["parentId"].is_null() {
        return invalid("The root resource cannot be deleted");
    }
    let below = api.entries(PART.name).filter(|(key, _)| lineage(&api, key).any(|own| own["id"] == id));
    for key in below.map(|(key, _)| key.clone()).collect::<Vec<_>>() {
        api.entries_mut(PART.name).remove(&key);
        method::forget(&mut api, &method::AND_BELOW, &key);
    }
    scene.put(api);
    Ok(json!({}))
}
