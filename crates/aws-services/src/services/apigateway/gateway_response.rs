//! The answers that API Gateway itself gives to callers. Each type has a default until one is put.

use super::*;

pub const PART: Part = Part {
    name: "api_gateway_gateway_response",
    key: Some("responseType"),
    put: "PutGatewayResponse",
    get: Some("GetGatewayResponse"),
    list: Some(("GetGatewayResponses", "items")),
    remove: Some("DeleteGatewayResponse"),
    absent: Absent::Refused(not_found("Gateway response type not defined on api")),
    check: |_, _, response| {
        let mut complete = usual_one(text(response, "responseType"));
        complete["statusCode"] = response["statusCode"].take();
        for member in ["responseParameters", "responseTemplates"] {
            if ![Value::Null, json!({})].contains(&response[member]) {
                complete[member] = response[member].take();
            }
        }
        *response = path::merged(complete, &json!({"defaultResponse": false}));
        Ok(())
    },
};

const STATUSES: [(Option<&str>, &str); 10] = [
    (None, "DEFAULT_4XX DEFAULT_5XX"),
    (Some("400"), "BAD_REQUEST_BODY BAD_REQUEST_PARAMETERS"),
    (Some("401"), "UNAUTHORIZED"),
    (
        Some("403"),
        "ACCESS_DENIED EXPIRED_TOKEN INVALID_API_KEY INVALID_SIGNATURE MISSING_AUTHENTICATION_TOKEN WAF_FILTERED",
    ),
    (Some("404"), "RESOURCE_NOT_FOUND"),
    (Some("413"), "REQUEST_TOO_LARGE"),
    (Some("415"), "UNSUPPORTED_MEDIA_TYPE"),
    (Some("429"), "QUOTA_EXCEEDED THROTTLED"),
    (Some("500"), "API_CONFIGURATION_ERROR AUTHORIZER_CONFIGURATION_ERROR AUTHORIZER_FAILURE"),
    (Some("504"), "INTEGRATION_FAILURE INTEGRATION_TIMEOUT"),
];

fn usual_one(sort: &str) -> Value {
    let status =
        STATUSES.iter().find(|(_, sorts)| sorts.split(' ').any(|own| own == sort)).and_then(|(status, _)| *status);
    json!({
        "responseType": sort, "statusCode": status, "defaultResponse": true, "responseParameters": {},
        "responseTemplates": {"application/json": r#"{"message":$context.error.messageString}"#},
    })
}

fn shown(api: &Record, sort: &str) -> Value {
    api.part(PART.name, sort).cloned().unwrap_or_else(|| usual_one(sort))
}

pub fn get(scene: &mut Scene, input: &Value) -> Outcome {
    Ok(shown(scene.named(&rest_api::KIND, input)?, text(input, "responseType")))
}

pub fn list(scene: &mut Scene, input: &Value) -> Outcome {
    let (api, sorts) = (scene.named(&rest_api::KIND, input)?, STATUSES.iter().flat_map(|(_, sorts)| sorts.split(' ')));
    Ok(json!({"items": sorts.map(|sort| shown(api, sort)).collect::<Value>()}))
}
