//! Making a REST API's resources, methods and integrations from an OpenAPI document.

use base64::prelude::*;

use super::*;

pub const INTEGRATION: &str = "x-amazon-apigateway-integration";

/// The API's members, and where a document has each.
const SETTINGS: [(&str, &str); 5] = [
    ("description", "info.description"),
    ("version", "info.version"),
    ("apiKeySource", "x-amazon-apigateway-api-key-source"),
    ("binaryMediaTypes", "x-amazon-apigateway-binary-media-types"),
    ("minimumCompressionSize", "x-amazon-apigateway-minimum-compression-size"),
];

/// It may be JSON or YAML.
pub fn parse(document: &str) -> Outcome {
    let parsed = serde_json::from_str(document).ok().or_else(|| serde_saphyr::from_str::<Value>(document).ok());
    parsed
        .filter(|own| !own["openapi"].is_null() || !own["swagger"].is_null())
        .map_or_else(|| invalid("Invalid OpenAPI input."), Ok)
}

/// The path, the method and the definition of each operation.
pub fn operations(document: &Value) -> Vec<(&str, &'static str, &Value)> {
    let paths = &document["paths"];
    let of_path = |at: &String, verb: &str| {
        let name = if verb == "ANY" { "x-amazon-apigateway-any-method".into() } else { verb.to_lowercase() };
        Some(&paths[at][name]).filter(|own| own.is_object())
    };
    let all = names(paths).flat_map(|at| VERBS.map(|verb| Some((at.as_str(), verb, of_path(at, verb)?))));
    all.flatten().collect()
}

/// An operation's integration, which may be a reference to one of the document's components.
pub fn integration_of<'a>(document: &'a Value, operation: &'a Value) -> Option<&'a Value> {
    match operation[INTEGRATION]["$ref"].as_str() {
        Some(reference) => document.pointer(reference.strip_prefix('#')?),
        None => Some(&operation[INTEGRATION]),
    }
    .filter(|own| own.is_object())
}

/// A setting as the API model types it. YAML may have read a version as a number.
fn setting(member: &str, given: &Value) -> Value {
    match member {
        "binaryMediaTypes" if given.is_array() => path::texts(given, "").into(),
        "minimumCompressionSize" => given.as_i64().into(),
        "binaryMediaTypes" => Value::Null,
        _ => (!given.is_null()).then(|| chaos_core::text::plain(given)).into(),
    }
}

pub(super) fn import(scene: &mut Scene, api: &mut Record, input: &Value) -> Outcome<()> {
    let document = parse(&String::from_utf8_lossy(&BASE64_STANDARD.decode(text(input, "body")).unwrap_or_default()))?;
    let overwrites = input["mode"] == "overwrite";
    if overwrites {
        let others = [resource::PART.name, authorizer::PART.name, model::VALIDATOR.name, gateway_response::PART.name];
        method::AND_BELOW.into_iter().chain(others).for_each(|part| api.entries_mut(part).clear());
        resource::add_root(api);
    }
    let policy = Some(&document["x-amazon-apigateway-policy"]).filter(|own| own.is_object()).map(Value::to_string);
    let settings = SETTINGS.iter().map(|(member, at)| (*member, setting(member, path::at(&document, at))));
    api.set(settings.chain([("policy", policy.into())]).filter(|(_, own)| overwrites || !own.is_null()).collect());
    if let Some(title) = path::text(&document, "info.title") {
        api.fields["name"] = title.into();
    }
    for (at, verb, operation) in operations(&document) {
        let resource = resource_at(scene, api, at);
        let method = json!({
            "resourceId": resource, "httpMethod": verb, "authorizationType": "NONE", "apiKeyRequired": false,
            "operationName": operation["operationId"].as_str(),
        });
        let key = method::PART.key_in(&method);
        method::forget(api, &method::AND_BELOW, &key);
        api.entries_mut(method::PART.name).insert(key.clone(), method);
        if let Some(given) = integration_of(&document, operation) {
            let upper = |at| path::text(given, at).map(|own| own.to_uppercase());
            let own = json!({"type": upper("type"), "httpMethod": upper("httpMethod"), "uri": given["uri"].as_str()});
            api.entries_mut(integration::PART.name).insert(key, path::merged(integration::defaults(&resource), &own));
        }
    }
    Ok(())
}

/// The id of the resource at a path, which is made if it is not there.
fn resource_at(scene: &mut Scene, api: &mut Record, at: &str) -> String {
    at.split('/').filter(|name| !name.is_empty()).fold(api.text("rootResourceId").into(), |parent, name| {
        let is_it = |own: &&Value| own["parentId"] == parent && own["pathPart"] == name;
        let existing = entry::all(api, &resource::PART).find(is_it).map(|own| text(own, "id").to_owned());
        let id = existing.unwrap_or_else(|| new_id(scene, &format!("{parent} {name}"), 7));
        api.entries_mut(resource::PART.name)
            .insert(id.clone(), json!({"id": id, "parentId": parent, "pathPart": name}));
        id
    })
}
