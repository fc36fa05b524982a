//! A resource's methods, and the responses that each declares.

use super::*;

pub const PART: Part = Part {
    name: "api_gateway_method",
    key: Some("resourceId httpMethod"),
    put: "PutMethod",
    get: Some("GetMethod"),
    remove: Some("DeleteMethod"),
    absent: Absent::Refused(not_found("Invalid Method identifier specified")),
    check,
    ..Part::PLAIN
};

pub const RESPONSE: Part = Part {
    name: "api_gateway_method_response",
    key: Some("resourceId httpMethod statusCode"),
    put: "PutMethodResponse",
    get: Some("GetMethodResponse"),
    remove: Some("DeleteMethodResponse"),
    absent: Absent::Refused(not_found("Invalid Response status code specified")),
    check: |scene, api, response| {
        entry::find(scene, api, &PART, &PART.key_in(response))?;
        if entry::is_taken(scene, api, &RESPONSE, response) {
            return conflict("Response already exists for this resource");
        }
        check_models(api, &response["responseModels"])
    },
    ..Part::PLAIN
};

/// The parts whose keys start with a method's.
pub const AND_BELOW: [&str; 4] = [PART.name, RESPONSE.name, integration::PART.name, integration::RESPONSE.name];

fn check(scene: &mut Scene, api: &Record, method: &mut Value) -> Outcome<()> {
    entry::find(scene, api, &resource::PART, text(method, "resourceId"))?;
    if !VERBS.contains(&text(method, "httpMethod")) {
        return invalid(format!("Invalid HttpMethod specified. Valid options are {}", VERBS.join(",")));
    }
    if entry::is_taken(scene, api, &PART, method) {
        return conflict("Method already exists for this resource");
    }
    let has = |part: &Part, at| api.part(part.name, text(method, at)).is_some();
    let needs_authorizer = ["CUSTOM", "COGNITO_USER_POOLS"].contains(&text(method, "authorizationType"));
    if needs_authorizer && !has(&authorizer::PART, "authorizerId") {
        return invalid(
            "Invalid authorizer ID specified. Setting the authorization type to CUSTOM or COGNITO_USER_POOLS requires a \
             valid authorizer.",
        );
    }
    if !text(method, "requestValidatorId").is_empty() && !has(&model::VALIDATOR, "requestValidatorId") {
        return invalid("Invalid Request Validator identifier specified");
    }
    default_to(method, json!({"apiKeyRequired": false}));
    check_models(api, &method["requestModels"])
}

pub fn models(by_content_type: &Value) -> impl Iterator<Item = &str> {
    names(by_content_type).filter_map(|own| by_content_type[own].as_str()).filter(|name| !name.is_empty())
}

fn check_models(api: &Record, by_content_type: &Value) -> Outcome<()> {
    match models(by_content_type).find(|name| api.part(model::PART.name, name).is_none()) {
        Some(name) => invalid(format!("Invalid model identifier specified: {name}")),
        None => Ok(()),
    }
}

/// The first method, or response of one, that refers to something. It is written as AWS's errors write it.
pub fn referring(api: &Record, part: &Part, refers: impl Fn(&Value) -> bool) -> Option<String> {
    let found = entry::all(api, part).find(|own| refers(own))?;
    Some(format!("{}/{}", resource::path_of(api, text(found, "resourceId")), text(found, "httpMethod")))
}

/// A method's or an integration's responses, by status code.
pub fn responses(api: &Record, part: &Part, key: &str) -> Option<Value> {
    let own = entry::all(api, part).filter(|own| PART.key_in(own) == key);
    Some(own.map(|own| (text(own, "statusCode"), own.clone())).collect()).filter(|all| *all != json!({}))
}

pub fn shown(api: &Record, method: &Value) -> Value {
    let key = PART.key_in(method);
    let held =
        json!({"methodResponses": responses(api, &RESPONSE, &key), "methodIntegration": integration::shown(api, &key)});
    path::merged(method.clone(), &held)
}

pub fn get(scene: &mut Scene, input: &Value) -> Outcome {
    let method = usual(scene, input)?;
    Ok(shown(scene.named(&rest_api::KIND, input)?, &method))
}

/// Removes the entries of these parts that are under a resource's or a method's key.
pub fn forget(api: &mut Record, parts: &[&'static str], key: &str) {
    let start = format!("{key}/");
    parts.iter().for_each(|part| api.entries_mut(part).retain(|own, _| own != key && !own.starts_with(&start)));
}

/// Deletes a method or its integration, with what that holds.
pub fn delete(scene: &mut Scene, input: &Value) -> Outcome {
    usual(scene, input)?;
    let parts = if scene.action() == "DeleteMethod" { &AND_BELOW[..] } else { &[integration::RESPONSE.name] };
    forget(scene.named_mut(&rest_api::KIND, input)?, parts, &PART.key_in(input));
    Ok(json!({}))
}
