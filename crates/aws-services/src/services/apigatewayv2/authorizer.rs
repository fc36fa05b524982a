//! An API's authorizers. The issuer of a JWT is not contacted.

use super::*;

pub const PART: Part = Part {
    name: "apigatewayv2_authorizer",
    key: Some("AuthorizerId"),
    put: "CreateAuthorizer",
    get: Some("GetAuthorizer"),
    list: Some(("GetAuthorizers", "Items")),
    remove: Some("DeleteAuthorizer"),
    absent: Absent::Refused(not_found("Invalid Authorizer identifier specified {key}")),
    check,
};

fn check(scene: &mut Scene, api: &Record, authorizer: &mut Value) -> Outcome<()> {
    entry::identify(scene, api, authorizer, "AuthorizerId", "Name");
    let lacks = |at| text(authorizer, at).is_empty();
    let fault = match (text(authorizer, "AuthorizerType"), is_http(api)) {
        _ if entry::has_twin(api, &PART, authorizer, &["Name"]) => "Authorizer name must be unique.",
        ("JWT", false) => "Only REQUEST authorizer type is supported on WEBSOCKET protocol Apis.",
        ("JWT", _) if lacks("JwtConfiguration.Issuer") => "JwtConfiguration must not be null for JWT Authorizer",
        ("REQUEST", _) if lacks("AuthorizerUri") => "AuthorizerUri is a required field in an Authorizer",
        ("REQUEST", true) if lacks("AuthorizerPayloadFormatVersion") => {
            "AuthorizerPayloadFormatVersion is a required parameter for REQUEST authorizer"
        }
        _ => return Ok(()),
    };
    invalid(fault)
}

pub fn delete(scene: &mut Scene, input: &Value) -> Outcome {
    let (api, id) = (scene.named(&api::KIND, input)?, text(input, "AuthorizerId"));
    let name = text(entry::find(scene, api, &PART, id)?, "Name");
    let user = entry::all(api, &route::PART).find(|route| route["AuthorizerId"] == id);
    match user.map(|route| text(route, "RouteKey")) {
        Some(route) => conflict(format!("Cannot delete authorizer '{name}', is referenced in route: {route}")),
        None => usual(scene, input),
    }
}
