//! API Gateway's second version: HTTP and WebSocket APIs.

use super::apigateway::{self as v1, conflict, default_to, entry, invalid, names, new_id, not_found, text};
use super::prelude::*;

mod authorizer;
mod integration;
mod route;
pub mod stage;

kinds! {
    api,
    domain_name,
    vpc_link,
}

pub static SERVICE: Service = Service {
    id: "apigatewayv2",
    kinds: KINDS,
    data_sources: &["apigatewayv2_api", "apigatewayv2_apis", "apigatewayv2_vpc_link"],
    reads: &["ExportApi"],
    reaches: &[
        Reach { action: "CreateStage", at: &["AccessLogSettings.DestinationArn"] },
        Reach { action: "UpdateStage", at: &["AccessLogSettings.DestinationArn"] },
    ],
    invalid: "BadRequestException",
    timings: &[&vpc_link::CREATE, &vpc_link::DELETE],
    quotas: &[&api::QUOTA, &route::QUOTA, &vpc_link::QUOTA],
    handlers: &[
        ("GetTags", v1::tagging::answer),
        ("TagResource", v1::tagging::answer),
        ("UntagResource", v1::tagging::answer),
    ],
    ..Service::PLAIN
};

const TAGS: Tags = Tags { list: None, input: Some(|it| json!({"ResourceArn": it.arn()})), ..Tags::USUAL };
/// The maps that an update adds to. It replaces any other member whole.
const MERGED: [&str; 4] = ["RequestParameters", "ResponseParameters", "RouteSettings", "StageVariables"];

/// In an update, an empty value removes what was there.
fn merge(target: &mut Value, changes: &Value) {
    let is_empty = |value: &Value| *value == "" || *value == json!({});
    for (name, value) in changes.as_object().into_iter().flatten() {
        target[name] = match value.as_object().filter(|_| MERGED.contains(&name.as_str())) {
            Some(given) => {
                let mut all = target[name].as_object().cloned().unwrap_or_default();
                all.extend(given.clone());
                all.into_iter().filter(|(_, own)| !is_empty(own)).collect()
            }
            None if is_empty(value) => Value::Null,
            None => value.clone(),
        };
    }
}

fn update_entry(scene: &mut Scene, input: &Value) -> Outcome {
    entry::update(scene, SERVICE.id, input, |entry| {
        merge(entry, input);
        Ok(())
    })
}

/// Removes a member of an entry, or with `key` one item of that member.
fn clear(scene: &mut Scene, input: &Value, part: &Part, member: &str, key: Option<&str>) -> Outcome {
    let (api, own_key) = (scene.named(&api::KIND, input)?, part.key_in(input));
    let mut changed = entry::find(scene, api, part, &own_key)?.clone();
    let key = key.map(|at| text(input, at));
    if let Some(key) = key.filter(|key| changed[member][key].is_null()) {
        return refuse("NotFoundException", format!("Unable to find {key} in {member}"));
    }
    merge(&mut changed, &json!({member: key.map_or(json!(""), |key| json!({key: ""}))}));
    scene.named_mut(&api::KIND, input)?.entries_mut(part.name).insert(own_key, changed);
    Ok(json!({}))
}

/// The responses of the route or the integration that the input names at `holder`.
fn list_responses(scene: &Scene, input: &Value, part: &Part, holder: &str) -> Outcome {
    let own = entry::all(scene.named(&api::KIND, input)?, part).filter(|own| own[holder] == input[holder]);
    Ok(json!({"Items": own.cloned().collect::<Value>()}))
}

/// Deletes a route or an integration, and its responses.
fn delete_with_responses(scene: &mut Scene, input: &Value, responses: &Part, holder: &str) -> Outcome {
    usual(scene, input)?;
    scene.named_mut(&api::KIND, input)?.entries_mut(responses.name).retain(|_, own| own[holder] != input[holder]);
    Ok(json!({}))
}

fn is_http(api: &Record) -> bool {
    api.text("ProtocolType") == "HTTP"
}

fn only_websocket(api: &Record, what: &str) -> Outcome<()> {
    if is_http(api) {
        invalid(format!("{what} are currently not supported for this API protocol type."))
    } else {
        Ok(())
    }
}
