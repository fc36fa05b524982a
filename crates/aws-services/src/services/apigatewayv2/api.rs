//! HTTP and WebSocket APIs. Names need not differ, so a repeated create makes a twin.

use super::v1::openapi;
use super::*;

pub static KIND: Kind = Kind {
    name: "apigatewayv2_api",
    service: "apigatewayv2",
    id: Id {
        chosen_by: Chooser::Cloud,
        named: Naming::At(&["ApiId", "ResourceArn"]),
        // A stage's ARN starts with its API's.
        of_reference: Some(|reference, place| Some(KIND.id.of_plain(reference, place)?.split('/').next()?.into())),
        arn: "apigateway:{region}::/apis/{id}",
        input: |it| json!({"ApiId": it.id}),
        stamp_at: Some("ApiId"),
        ..Id::NAME
    },
    create: Create { actions: &["CreateApi"], ..Create::PLAIN },
    read: Read {
        action: "GetApi",
        missing: not_found("Invalid API identifier specified {account}:{id}"),
        ..Read::PLAIN
    },
    list: List { action: "GetApis", at: "Items", ..List::PLAIN },
    tags: Some(TAGS),
    changes: &[
        "DeleteAccessLogSettings",
        "DeleteCorsConfiguration",
        "DeleteRouteRequestParameter",
        "DeleteRouteSettings",
        "ReimportApi",
        "UpdateApi",
        "UpdateAuthorizer",
        "UpdateDeployment",
        "UpdateIntegration",
        "UpdateIntegrationResponse",
        "UpdateModel",
        "UpdateRoute",
        "UpdateRouteResponse",
        "UpdateStage",
    ],
    lookups: &["GetTags"],
    parts: &[
        authorizer::PART,
        integration::PART,
        integration::RESPONSE,
        route::MODEL,
        route::PART,
        route::RESPONSE,
        stage::DEPLOYMENT,
        stage::PART,
    ],
    delete: Delete { actions: &["DeleteApi"], ..Delete::PLAIN },
    example: Example { needs: &[], input: |given| json!({"Name": given.name, "ProtocolType": "HTTP"}) },
    embedded: Rules {
        make,
        change,
        delete: |scene, api, _| v1::mapping::check_unmapped(scene, &api.id, None).map(|()| Afterwards::Gone),
        quota: Some(&QUOTA),
        handlers: HANDLERS,
        ..Rules::PLAIN
    },
    ..Kind::PLAIN
};

const HANDLERS: &[(&str, Handler)] = &[
    ("DeleteAccessLogSettings", |scene, input| clear(scene, input, &stage::PART, "AccessLogSettings", None)),
    ("DeleteAuthorizer", authorizer::delete),
    ("DeleteDeployment", stage::delete_deployment),
    ("DeleteIntegration", integration::delete),
    ("DeleteRoute", |scene, input| delete_with_responses(scene, input, &route::RESPONSE, "RouteId")),
    ("DeleteRouteRequestParameter", |scene, input| {
        clear(scene, input, &route::PART, "RequestParameters", Some("RequestParameterKey"))
    }),
    ("DeleteRouteSettings", |scene, input| clear(scene, input, &stage::PART, "RouteSettings", Some("RouteKey"))),
    ("DeleteStage", stage::delete),
    ("GetIntegrationResponses", |scene, input| list_responses(scene, input, &integration::RESPONSE, "IntegrationId")),
    ("GetRouteResponses", |scene, input| list_responses(scene, input, &route::RESPONSE, "RouteId")),
    ("UpdateAuthorizer", update_entry),
    ("UpdateDeployment", update_entry),
    ("UpdateIntegration", update_entry),
    ("UpdateIntegrationResponse", update_entry),
    ("UpdateModel", update_entry),
    ("UpdateRoute", update_entry),
    ("UpdateRouteResponse", update_entry),
    ("UpdateStage", update_entry),
];

pub static QUOTA: Quota = Quota {
    name: "apigatewayv2_api",
    usual: 600,
    code: "ConflictException",
    message: "Maximum number of APIs has been reached.",
};
const BY_METHOD_AND_PATH: &str = "$request.method $request.path";

fn make(scene: &mut Scene, api: &mut Record, input: &Value) -> Outcome<()> {
    api.id = new_id(scene, &format!("API {}", api.text("Name")), 10);
    let scheme = if is_http(api) { "https" } else { "wss" };
    let endpoint = format!("{scheme}://{}.execute-api.{}.amazonaws.com", api.id, scene.place.region);
    api.set(json!({"ApiId": api.id, "ApiEndpoint": endpoint, "CreatedDate": scene.timestamp()}));
    api.default_to(json!({
        "ApiKeySelectionExpression": "$request.header.x-api-key", "DisableExecuteApiEndpoint": false,
        "IpAddressType": "ipv4", "RouteSelectionExpression": is_http(api).then_some(BY_METHOD_AND_PATH),
    }));
    if let Some(target) = path::text(input, "Target") {
        let sort = if target.starts_with("arn:") { "AWS_PROXY" } else { "HTTP_PROXY" };
        let integration = json!({"IntegrationType": sort, "IntegrationUri": target, "ApiGatewayManaged": true});
        add_route(scene, api, input["RouteKey"].as_str().unwrap_or("$default"), Some(integration));
        let stage = json!({"StageName": "$default", "AutoDeploy": true, "ApiGatewayManaged": true});
        api.entries_mut(stage::PART.name).insert("$default".into(), stage);
    }
    check(api)
}

fn check(api: &Record) -> Outcome<()> {
    let (selection, cors) = (api.text("RouteSelectionExpression"), &api.fields["CorsConfiguration"]);
    if selection.is_empty() || (is_http(api) && selection.replace(['{', '}'], "") != BY_METHOD_AND_PATH) {
        return invalid("Invalid routeSelectionExpression");
    }
    if !is_http(api) && !cors.is_null() {
        return invalid("CORS configuration is not supported for WEBSOCKET protocol");
    }
    match cors["AllowCredentials"] == true && path::texts(cors, "AllowOrigins").iter().any(|origin| origin == "*") {
        true => invalid("allow-credentials is not supported if 'allow-origin' is *"),
        false => Ok(()),
    }
}

fn change(scene: &mut Scene, api: &mut Record, input: &Value) -> Outcome<()> {
    match scene.action() {
        "DeleteCorsConfiguration" => api.set(json!({"CorsConfiguration": null})),
        "ReimportApi" => import(scene, api, &openapi::parse(text(input, "Body"))?),
        _ => merge(&mut api.fields, input),
    }
    check(api)
}

/// For the routes that AWS makes by itself.
fn add_route(scene: &mut Scene, api: &mut Record, key: &str, integration: Option<Value>) {
    let [id, target] = [(); 2].map(|()| new_id(scene, &format!("{} {key}", api.id), 7));
    let route = json!({
        "RouteId": id, "RouteKey": key, "AuthorizationType": "NONE", "ApiKeyRequired": false,
        "Target": integration.is_some().then(|| format!("integrations/{target}")),
    });
    api.entries_mut(route::PART.name).insert(id, route);
    if let Some(given) = integration {
        let complete =
            path::merged(path::merged(integration::defaults(api), &given), &json!({"IntegrationId": target}));
        api.entries_mut(integration::PART.name).insert(target, complete);
    }
}

/// The document's routes and integrations take the place of all that were there.
fn import(scene: &mut Scene, api: &mut Record, document: &Value) {
    [route::PART.name, integration::PART.name].into_iter().for_each(|part| api.entries_mut(part).clear());
    let about = |at| Some(chaos_core::text::plain(&document["info"][at])).filter(|own| !own.is_empty());
    let name = about("title").unwrap_or_else(|| api.text("Name").into());
    let cors = Some(&document["x-amazon-apigateway-cors"]).filter(|own| own.is_object()).map(|own| {
        json!({
            "AllowOrigins": path::texts(own, "allowOrigins"), "AllowMethods": path::texts(own, "allowMethods"),
            "AllowHeaders": path::texts(own, "allowHeaders"), "ExposeHeaders": path::texts(own, "exposeHeaders"),
            "AllowCredentials": own["allowCredentials"].as_bool(), "MaxAge": own["maxAge"].as_i64(),
        })
    });
    api.set(json!({"Name": name, "Description": about("description"), "Version": about("version"), "CorsConfiguration": cors}));
    for (at, verb, operation) in openapi::operations(document) {
        let integration = openapi::integration_of(document, operation).map(|own| {
            json!({
                "IntegrationType": text(own, "type").to_uppercase(), "IntegrationUri": own["uri"].as_str(),
                "IntegrationMethod": own["httpMethod"].as_str(),
            })
        });
        add_route(scene, api, &if at == "/$default" { "$default".into() } else { format!("{verb} {at}") }, integration);
    }
}
