//! An API's routes, with their responses and models.

use super::*;

pub const PART: Part = Part {
    name: "apigatewayv2_route",
    key: Some("RouteId"),
    put: "CreateRoute",
    get: Some("GetRoute"),
    list: Some(("GetRoutes", "Items")),
    remove: Some("DeleteRoute"),
    absent: Absent::Refused(not_found("Invalid Route identifier specified {key}")),
    check,
};

pub const RESPONSE: Part = Part {
    name: "apigatewayv2_route_response",
    key: Some("RouteResponseId"),
    put: "CreateRouteResponse",
    get: Some("GetRouteResponse"),
    list: Some(("GetRouteResponses", "Items")),
    remove: Some("DeleteRouteResponse"),
    absent: Absent::Refused(not_found("Invalid RouteResponse identifier specified {key}")),
    check: |scene, api, response| {
        only_websocket(api, "RouteResponses")?;
        entry::find(scene, api, &PART, text(response, "RouteId"))?;
        entry::identify(scene, api, response, "RouteResponseId", "RouteId");
        match entry::has_twin(api, &RESPONSE, response, &["RouteId", "RouteResponseKey"]) {
            true => conflict("A route response with this key already exists for this route"),
            false => Ok(()),
        }
    },
};

pub const MODEL: Part = Part {
    name: "apigatewayv2_model",
    key: Some("ModelId"),
    put: "CreateModel",
    get: Some("GetModel"),
    list: Some(("GetModels", "Items")),
    remove: Some("DeleteModel"),
    absent: Absent::Refused(not_found("Invalid model identifier specified {key}")),
    check: |scene, api, model| {
        only_websocket(api, "Models")?;
        entry::identify(scene, api, model, "ModelId", "Name");
        match entry::has_twin(api, &MODEL, model, &["Name"]) {
            true => conflict("Model name already exists for this API"),
            false => Ok(()),
        }
    },
};

pub static QUOTA: Quota = Quota {
    name: "apigatewayv2_route",
    usual: 300,
    code: "ConflictException",
    message: "Maximum number of Routes for this API has been reached. Please contact AWS if you need additional Routes.",
};

fn check(scene: &mut Scene, api: &Record, route: &mut Value) -> Outcome<()> {
    entry::identify(scene, api, route, "RouteId", "RouteKey");
    default_to(route, json!({"ApiKeyRequired": false, "AuthorizationType": "NONE"}));
    let key = text(route, "RouteKey");
    let is_path = key.split_once(" /").is_some_and(|(verb, _)| v1::VERBS.contains(&verb));
    if is_http(api) && key != "$default" && !is_path {
        return invalid(
            r#"The provided route key is not formatted properly for HTTP protocol. Format should be "[HTTP METHOD] /[RESOURCE PATH]" or "$default""#,
        );
    }
    if entry::has_twin(api, &PART, route, &["RouteKey"]) {
        return conflict(format!("Route with key {key} already exists for this API"));
    }
    match path::text(route, "Target").as_ref().map(|target| target.strip_prefix("integrations/")) {
        Some(Some(id)) => _ = entry::find(scene, api, &integration::PART, id)?,
        Some(None) => {
            return invalid(
                "Unexpected or malformed target in route. Correct format should be integrations/<integration_id>.",
            );
        }
        None => {}
    }
    let sort = text(route, "AuthorizationType");
    if ["JWT", "CUSTOM"].contains(&sort) && api.part(authorizer::PART.name, text(route, "AuthorizerId")).is_none() {
        return invalid(format!(
            "Invalid authorizer ID specified. Setting the authorization type to {sort} requires a valid authorizer."
        ));
    }
    if entry::is_new(scene) { scene.within_quota(&QUOTA, entry::all(api, &PART).count()) } else { Ok(()) }
}
