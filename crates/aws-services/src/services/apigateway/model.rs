//! The schemas of bodies, and the validators that hold requests against them.

use super::*;

pub const PART: Part = Part {
    name: "api_gateway_model",
    key: Some("modelName|name"),
    put: "CreateModel",
    get: Some("GetModel"),
    list: Some(("GetModels", "items")),
    remove: Some("DeleteModel"),
    absent: Absent::Refused(not_found("Invalid model name specified: {key}")),
    check,
};

pub const VALIDATOR: Part = Part {
    name: "api_gateway_request_validator",
    key: Some("requestValidatorId|id"),
    put: "CreateRequestValidator",
    get: Some("GetRequestValidator"),
    list: Some(("GetRequestValidators", "items")),
    remove: Some("DeleteRequestValidator"),
    absent: Absent::Refused(not_found("Invalid Request Validator identifier specified")),
    check: |scene, api, validator| {
        entry::identify(scene, api, validator, "id", "name");
        default_to(validator, json!({"validateRequestBody": false, "validateRequestParameters": false}));
        Ok(())
    },
};

/// Every new API has these two.
pub fn add_defaults(scene: &mut Scene, api: &mut Record) {
    for (name, more) in [("Empty", json!({})), ("Error", json!({"properties": {"message": {"type": "string"}}}))] {
        let schema = json!({"$schema": "http://json-schema.org/draft-04/schema#", "title": format!("{name} Schema"), "type": "object"});
        let model = json!({
            "id": new_id(scene, &api.id, 6), "name": name, "contentType": "application/json",
            "description": format!("This is a default {} schema model", name.to_lowercase()),
            "schema": path::merged(schema, &more).to_string(),
        });
        api.entries_mut(PART.name).insert(name.into(), model);
    }
}

fn check(scene: &mut Scene, api: &Record, model: &mut Value) -> Outcome<()> {
    let name = text(model, "name");
    if name.is_empty() || !name.chars().all(|letter| letter.is_ascii_alphanumeric()) {
        return invalid(format!("Model name must be alphanumeric: {name}"));
    }
    if entry::is_taken(scene, api, &PART, model) {
        return conflict("Model name already exists for this REST API");
    }
    if text(model, "schema").is_empty() {
        return invalid("Model schema must have at least 1 property or array items defined");
    }
    entry::identify(scene, api, model, "id", "name");
    Ok(())
}

pub fn delete(scene: &mut Scene, input: &Value) -> Outcome {
    let (api, name) = (scene.named(&rest_api::KIND, input)?, text(input, "modelName"));
    for (part, at, place) in
        [(&method::PART, "requestModels", "request"), (&method::RESPONSE, "responseModels", "response")]
    {
        if let Some(method) = method::referring(api, part, |own| method::models(&own[at]).any(|used| used == name)) {
            return conflict(format!("Cannot delete model '{name}', is referenced in method {place}: {method}"));
        }
    }
    usual(scene, input)
}

pub fn delete_validator(scene: &mut Scene, input: &Value) -> Outcome {
    let (api, id) = (scene.named(&rest_api::KIND, input)?, text(input, "requestValidatorId"));
    match method::referring(api, &method::PART, |own| own["requestValidatorId"] == id) {
        Some(method) => conflict(format!("Cannot delete request validator '{id}', is referenced in method: {method}")),
        None => usual(scene, input),
    }
}
