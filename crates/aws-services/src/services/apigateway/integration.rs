//! What a method calls, and how its answers are mapped.

use super::*;

pub const PART: Part = Part {
    name: "api_gateway_integration",
    key: method::PART.key,
    put: "PutIntegration",
    get: Some("GetIntegration"),
    remove: Some("DeleteIntegration"),
    absent: Absent::Refused(not_found("Invalid Integration identifier specified")),
    check,
    ..Part::PLAIN
};

pub const RESPONSE: Part = Part {
    name: "api_gateway_integration_response",
    key: method::RESPONSE.key,
    put: "PutIntegrationResponse",
    get: Some("GetIntegrationResponse"),
    remove: Some("DeleteIntegrationResponse"),
    absent: Absent::Refused(not_found("Invalid Response status code specified")),
    check: check_response,
    ..Part::PLAIN
};

pub fn defaults(resource: &str) -> Value {
    json!({
        "cacheNamespace": resource, "cacheKeyParameters": [], "passthroughBehavior": "WHEN_NO_MATCH",
        "timeoutInMillis": 29_000, "responseTransferMode": "BUFFERED",
    })
}

fn undeclared<T>(parameter: &str) -> Outcome<T> {
    invalid(format!(
        "Invalid mapping expression specified: Validation Result: warnings : [], errors : [Invalid mapping expression \
         parameter specified: {parameter}]"
    ))
}

fn check(scene: &mut Scene, api: &Record, integration: &mut Value) -> Outcome<()> {
    if entry::is_new(scene) {
        let declared = &entry::find(scene, api, &method::PART, &PART.key_in(integration))?["requestParameters"];
        let mapped = &integration["requestParameters"];
        let sorts = ["method.request.path.", "method.request.querystring.", "method.request.header."];
        let is_unknown = |source: &&str| sorts.iter().any(|own| source.starts_with(own)) && declared[source].is_null();
        names(mapped).filter_map(|name| mapped[name].as_str()).find(is_unknown).map_or(Ok(()), undeclared)?;
        // In a put `httpMethod` names the method, and in a reply it is the one that the integration sends.
        integration["httpMethod"] = integration["integrationHttpMethod"].take();
        *integration = path::merged(defaults(text(integration, "resourceId")), integration);
    }
    let (sort, uri) = (text(integration, "type"), text(integration, "uri"));
    let fault = match sort {
        "MOCK" => return Ok(()),
        _ if text(integration, "httpMethod").is_empty() => "Enumeration value for HttpMethod must be non-empty",
        "HTTP" | "HTTP_PROXY" if !uri.starts_with("http") => "Invalid HTTP endpoint specified for URI",
        "HTTP" | "HTTP_PROXY" => return connect(scene, integration),
        _ if !uri.starts_with("arn:") => "Invalid ARN specified in the request",
        _ if !uri.contains(":path/") && !uri.contains(":action/") => {
            "AWS ARN for integration must contain path or action"
        }
        "AWS_PROXY" if !matches!(uri.split(':').nth(4), Some("lambda" | "firehose")) => {
            "Integrations of type 'AWS_PROXY' currently only supports Lambda function and Firehose stream invocations."
        }
        _ => return Ok(()),
    };
    invalid(fault)
}

fn connect(scene: &Scene, integration: &mut Value) -> Outcome<()> {
    default_to(integration, json!({"connectionType": "INTERNET"}));
    let link = text(integration, "connectionId");
    let kinds = [&vpc_link::KIND, &crate::services::apigatewayv2::vpc_link::KIND];
    let is_known = link.starts_with("${stageVariables.") || kinds.iter().any(|kind| scene.find(kind, link).is_some());
    match integration["connectionType"] == "VPC_LINK" && !is_known {
        true => invalid(format!("Vpc link {link} was not found in account {}", scene.place.account)),
        false => Ok(()),
    }
}

fn check_response(scene: &mut Scene, api: &Record, response: &mut Value) -> Outcome<()> {
    entry::find(scene, api, &method::PART, &PART.key_in(response))?;
    entry::find(scene, api, &PART, &PART.key_in(response))?;
    let declared = api.part(method::RESPONSE.name, &RESPONSE.key_in(response)).map(|own| &own["responseParameters"]);
    let mut mapped = names(&response["responseParameters"]).filter(|_| entry::is_new(scene));
    mapped.find(|name| declared.is_none_or(|own| own[name].is_null())).map_or(Ok(()), |name| undeclared(name))
}

pub fn shown(api: &Record, key: &str) -> Option<Value> {
    let held = json!({"integrationResponses": method::responses(api, &RESPONSE, key)});
    Some(path::merged(api.part(PART.name, key)?.clone(), &held))
}

pub fn get(scene: &mut Scene, input: &Value) -> Outcome {
    usual(scene, input)?;
    Ok(shown(scene.named(&rest_api::KIND, input)?, &PART.key_in(input)).unwrap_or_default())
}
