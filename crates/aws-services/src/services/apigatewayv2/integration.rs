//! What an API's routes call. One that a route leads to cannot be deleted.

use itertools::Itertools;

use super::*;

pub const PART: Part = Part {
    name: "apigatewayv2_integration",
    key: Some("IntegrationId"),
    put: "CreateIntegration",
    get: Some("GetIntegration"),
    list: Some(("GetIntegrations", "Items")),
    remove: Some("DeleteIntegration"),
    absent: Absent::Refused(not_found("Invalid Integration identifier specified {key}")),
    check,
};

pub const RESPONSE: Part = Part {
    name: "apigatewayv2_integration_response",
    key: Some("IntegrationResponseId"),
    put: "CreateIntegrationResponse",
    get: Some("GetIntegrationResponse"),
    list: Some(("GetIntegrationResponses", "Items")),
    remove: Some("DeleteIntegrationResponse"),
    absent: Absent::Refused(not_found("Invalid IntegrationResponse identifier specified {key}")),
    check: |scene, api, response| {
        only_websocket(api, "IntegrationResponses")?;
        entry::find(scene, api, &PART, text(response, "IntegrationId"))?;
        entry::identify(scene, api, response, "IntegrationResponseId", "IntegrationId");
        match entry::has_twin(api, &RESPONSE, response, &["IntegrationId", "IntegrationResponseKey"]) {
            true => conflict("An integration response with this key already exists for this integration"),
            false => Ok(()),
        }
    },
};

pub fn defaults(api: &Record) -> Value {
    json!({
        "ConnectionType": "INTERNET", "PayloadFormatVersion": "1.0",
        "TimeoutInMillis": if is_http(api) { 30_000 } else { 29_000 },
        "PassthroughBehavior": (!is_http(api)).then_some("WHEN_NO_MATCH"),
    })
}

fn check(scene: &mut Scene, api: &Record, integration: &mut Value) -> Outcome<()> {
    entry::identify(scene, api, integration, "IntegrationId", "IntegrationUri");
    default_to(integration, defaults(api));
    let (sort, uri) = (text(integration, "IntegrationType"), text(integration, "IntegrationUri"));
    let calls_function = sort == "AWS_PROXY" && text(integration, "IntegrationSubtype").is_empty();
    if is_http(api) && !sort.ends_with("_PROXY") {
        return invalid(
            "Currently, an API with a protocol type of HTTP may only be associated with proxy integrations (AWS_PROXY, HTTP_PROXY)",
        );
    }
    if calls_function && !(uri.starts_with("arn:") && uri.contains(":lambda:")) {
        return invalid("Invalid function ARN or invalid uri");
    }
    if sort == "HTTP_PROXY" && text(integration, "IntegrationMethod").is_empty() {
        return invalid("HttpMethod parameter must be specified for integrationType HTTP_PROXY");
    }
    let link = text(integration, "ConnectionId");
    let kind = if is_http(api) { &vpc_link::KIND } else { &v1::vpc_link::KIND };
    if integration["ConnectionType"] == "VPC_LINK" && !link.starts_with('$') && scene.find(kind, link).is_none() {
        return invalid(format!("VpcLink {link} was not found in account {}", scene.place.account));
    }
    if calls_function {
        default_to(integration, json!({"IntegrationMethod": "POST"}));
    }
    Ok(())
}

pub fn delete(scene: &mut Scene, input: &Value) -> Outcome {
    let target = format!("integrations/{}", text(input, "IntegrationId"));
    let routes = entry::all(scene.named(&api::KIND, input)?, &route::PART).filter(|route| route["Target"] == target);
    let routes = routes.map(|route| text(route, "RouteId")).join(", ");
    match routes.is_empty() {
        true => delete_with_responses(scene, input, &RESPONSE, "IntegrationId"),
        false => conflict(format!(
            "Cannot delete Integration because it is referenced by the following Routes with Ids: [{routes}]"
        )),
    }
}
