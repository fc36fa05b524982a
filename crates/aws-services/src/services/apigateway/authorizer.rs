//! A REST API's authorizers.

use super::*;

pub const PART: Part = Part {
    name: "api_gateway_authorizer",
    key: Some("authorizerId|id"),
    put: "CreateAuthorizer",
    get: Some("GetAuthorizer"),
    list: Some(("GetAuthorizers", "items")),
    remove: Some("DeleteAuthorizer"),
    absent: Absent::Refused(not_found("Invalid Authorizer identifier specified")),
    check,
};

fn check(scene: &mut Scene, api: &Record, authorizer: &mut Value) -> Outcome<()> {
    entry::identify(scene, api, authorizer, "id", "name");
    if entry::has_twin(api, &PART, authorizer, &["name"]) {
        return invalid(format!(
            "Authorizer name must be unique. Authorizer {} already exists in this RestApi.",
            text(authorizer, "name")
        ));
    }
    let sort = match text(authorizer, "type") {
        "COGNITO_USER_POOLS" if path::texts(authorizer, "providerARNs").is_empty() => {
            return invalid("ProviderARNs cannot be empty");
        }
        "COGNITO_USER_POOLS" => "cognito_user_pools",
        _ if !text(authorizer, "authorizerUri").contains(":lambda:path/") => {
            return invalid(format!(
                "Invalid Authorizer URI: {}. Authorizer URI should be a valid API Gateway ARN that represents a Lambda function invocation.",
                text(authorizer, "authorizerUri")
            ));
        }
        _ => "custom",
    };
    default_to(authorizer, json!({"authType": sort}));
    Ok(())
}

pub fn delete(scene: &mut Scene, input: &Value) -> Outcome {
    let (api, id) = (scene.named(&rest_api::KIND, input)?, text(input, "authorizerId"));
    let name = text(entry::find(scene, api, &PART, id)?, "name");
    match method::referring(api, &method::PART, |own| own["authorizerId"] == id) {
        Some(method) => conflict(format!("Cannot delete authorizer '{name}', is referenced in method: {method}")),
        None => usual(scene, input),
    }
}
