//! REST APIs. Names need not differ, so a repeated create makes a twin. All that one holds goes with it.

use std::time::Duration;

use super::*;

pub static KIND: Kind = Kind {
    name: "api_gateway_rest_api",
    service: "apigateway",
    id: Id {
        chosen_by: Chooser::Cloud,
        named: Naming::At(&["restApiId", "id", "resourceArn", "ResourceArn"]),
        // A stage's ARN starts with its API's.
        of_reference: Some(|reference, place| Some(KIND.id.of_plain(reference, place)?.split('/').next()?.into())),
        arn: "apigateway:{region}::/restapis/{id}",
        input: |it| json!({"restApiId": it.id}),
        stamp_at: Some("id"),
        ..Id::NAME
    },
    create: Create { actions: &["CreateRestApi"], ..Create::PLAIN },
    read: Read {
        action: "GetRestApi",
        missing: not_found("Invalid API identifier specified {account}:{id}"),
        ..Read::PLAIN
    },
    list: List { action: "GetRestApis", at: "items", ..List::PLAIN },
    tags: Some(TAGS),
    changes: &[
        "PutRestApi",
        "UpdateAuthorizer",
        "UpdateDeployment",
        "UpdateDocumentationPart",
        "UpdateDocumentationVersion",
        "UpdateGatewayResponse",
        "UpdateIntegration",
        "UpdateIntegrationResponse",
        "UpdateMethod",
        "UpdateMethodResponse",
        "UpdateModel",
        "UpdateRequestValidator",
        "UpdateResource",
        "UpdateRestApi",
        "UpdateStage",
        "wafv2:AssociateWebACL",
        "wafv2:DisassociateWebACL",
    ],
    lookups: &["GetTags"],
    parts: &[
        authorizer::PART,
        deployment::PART,
        documentation::PART,
        documentation::VERSION,
        gateway_response::PART,
        integration::PART,
        integration::RESPONSE,
        method::PART,
        method::RESPONSE,
        model::PART,
        model::VALIDATOR,
        resource::PART,
        stage::PART,
    ],
    delete: Delete { actions: &["DeleteRestApi"], ..Delete::PLAIN },
    example: Example { needs: &[], input: |given| json!({"name": given.name}) },
    embedded: Rules { make, change, delete, show, quota: Some(&QUOTA), handlers: HANDLERS, ..Rules::PLAIN },
    ..Kind::PLAIN
};

const HANDLERS: &[(&str, Handler)] = &[
    ("CreateDeployment", deployment::create),
    ("DeleteAuthorizer", authorizer::delete),
    ("DeleteDeployment", deployment::delete),
    ("DeleteIntegration", method::delete),
    ("DeleteMethod", method::delete),
    ("DeleteModel", model::delete),
    ("DeleteRequestValidator", model::delete_validator),
    ("DeleteResource", resource::delete),
    ("DeleteStage", stage::delete),
    ("GetGatewayResponse", gateway_response::get),
    ("GetGatewayResponses", gateway_response::list),
    ("GetIntegration", integration::get),
    ("GetMethod", method::get),
    ("GetResource", resource::get),
    ("GetResources", resource::list),
    ("UpdateAuthorizer", patch::entry),
    ("UpdateDeployment", patch::entry),
    ("UpdateDocumentationPart", patch::entry),
    ("UpdateDocumentationVersion", patch::entry),
    ("UpdateGatewayResponse", patch::entry),
    ("UpdateIntegration", patch::entry),
    ("UpdateIntegrationResponse", patch::entry),
    ("UpdateMethod", patch::entry),
    ("UpdateMethodResponse", patch::entry),
    ("UpdateModel", patch::entry),
    ("UpdateRequestValidator", patch::entry),
    ("UpdateResource", patch::entry),
    ("UpdateStage", stage::update),
];

pub static DELETE_INTERVAL: Timing = Timing::seconds("api_gateway_rest_api_delete_interval", 30);
pub static QUOTA: Quota = Quota {
    name: "api_gateway_rest_api",
    usual: 600,
    code: "LimitExceededException",
    message: "Maximum number of APIs has been reached.",
};
const LARGEST_PAYLOAD: i64 = 10_485_760;

/// When the account may next delete an API in this region.
#[derive(Clone, Default)]
struct NextDelete(Duration);

/// Whether this is the ARN of one of the API's stages.
pub fn has_stage(api: &Record, arn: &str) -> bool {
    arn.split_once("/stages/").is_some_and(|(_, name)| api.part(stage::PART.name, name).is_some())
}

/// The policy comes back escaped once more than it was sent.
fn show(_: &Scene, api: &Record) -> Value {
    let quoted = path::text(&api.fields, "policy").map(|policy| json!(policy).to_string());
    path::merged(api.fields.clone(), &json!({"policy": quoted.as_ref().map(|own| &own[1..own.len() - 1])}))
}

fn make(scene: &mut Scene, api: &mut Record, input: &Value) -> Outcome<()> {
    if input["description"] == "" {
        return invalid("Description cannot be an empty string");
    }
    if !input["cloneFrom"].is_null() {
        return not_modelled("cloning an API");
    }
    api.id = new_id(scene, &format!("REST API {}", api.text("name")), 10);
    let root = new_id(scene, &api.id, 10);
    api.set(json!({"id": api.id, "rootResourceId": root, "createdDate": scene.timestamp(), "apiStatus": "AVAILABLE"}));
    resource::add_root(api);
    model::add_defaults(scene, api);
    settle(scene, api)
}

fn change(scene: &mut Scene, api: &mut Record, input: &Value) -> Outcome<()> {
    match scene.action() {
        "PutRestApi" => openapi::import(scene, api, input)?,
        _ => patch::record(scene, api, input)?,
    }
    settle(scene, api)
}

fn settle(scene: &Scene, api: &mut Record) -> Outcome<()> {
    api.fields.as_object_mut().into_iter().for_each(|fields| fields.retain(|_, own| !own.is_null()));
    api.default_to(json!({"apiKeySource": "HEADER", "disableExecuteApiEndpoint": false}));
    let endpoint = &mut api.fields["endpointConfiguration"];
    let is_private = endpoint["types"][0] == "PRIVATE";
    default_to(endpoint, json!({"types": ["EDGE"], "ipAddressType": if is_private { "dualstack" } else { "ipv4" }}));
    match path::texts(endpoint, "types").len() {
        0 => return invalid("REGIONAL Configuration and EDGE Configuration cannot be both DISABLED."),
        1 => {}
        _ => return invalid("Cannot create an api with multiple Endpoint Types."),
    }
    if !is_private && !path::texts(endpoint, "vpcEndpointIds").is_empty() {
        return invalid("VPCEndpoints can only be specified with PRIVATE apis.");
    }
    if api.fields["minimumCompressionSize"].as_i64().is_some_and(|size| !(0..=LARGEST_PAYLOAD).contains(&size)) {
        return invalid(format!("Invalid minimum compression size, must be between 0 and {LARGEST_PAYLOAD}"));
    }
    if let Some(policy) = path::text(&api.fields, "policy") {
        if !serde_json::from_str::<Value>(&policy).is_ok_and(|own| !own["Statement"].is_null()) {
            return invalid(
                "Invalid policy document. Please check the policy syntax and ensure that Principals are valid.",
            );
        }
        // AWS writes out a resource that is given in short.
        let own = scene.place.arn("execute-api:{region}:{account}:{id}", &api.id);
        api.fields["policy"] = policy.replace("\"execute-api:/", &format!("\"{own}/")).into();
    }
    Ok(())
}

fn delete(scene: &mut Scene, api: &mut Record, _: &Value) -> Outcome<Afterwards> {
    let allowed = scene.state::<NextDelete>().0;
    if scene.now < allowed {
        return refuse("TooManyRequestsException", "Too Many Requests");
    }
    mapping::check_unmapped(scene, &api.id, None)?;
    scene.state::<NextDelete>().0 = scene.now + scene.duration(&DELETE_INTERVAL);
    Ok(Afterwards::Gone)
}
