//! Deployments. One needs every method to have its integration, so it fails if it is made too early.

use super::*;

pub const PART: Part = Part {
    name: "api_gateway_deployment",
    key: Some("deploymentId|id"),
    put: "CreateDeployment",
    get: Some("GetDeployment"),
    list: Some(("GetDeployments", "items")),
    remove: Some("DeleteDeployment"),
    absent: Absent::Refused(not_found("Invalid Deployment identifier specified")),
    check: |scene, api, deployment| {
        entry::identify(scene, api, deployment, "id", "description");
        default_to(deployment, json!({"createdDate": scene.timestamp()}));
        Ok(())
    },
};

fn check_deployable(api: &Record) -> Outcome<()> {
    if entry::all(api, &method::PART).next().is_none() {
        return invalid("The REST API doesn't contain any methods");
    }
    if api.entries(method::PART.name).any(|(key, _)| api.part(integration::PART.name, key).is_none()) {
        return invalid("No integration defined for method");
    }
    match api.fields["endpointConfiguration"]["types"][0] == "PRIVATE" && api.text("policy").is_empty() {
        true => invalid("Private REST API doesn't have a resource policy attached to it"),
        false => Ok(()),
    }
}

/// With a stage's name, it makes that stage or moves it.
pub fn create(scene: &mut Scene, input: &Value) -> Outcome {
    let (before, name) = (scene.named(&rest_api::KIND, input)?.clone(), text(input, "stageName"));
    check_deployable(&before)?;
    if !input["canarySettings"].is_null() {
        return not_modelled("a canary deployment");
    }
    let made = usual(scene, input)?;
    let moved = json!({"deploymentId": made["id"]});
    match scene.named_mut(&rest_api::KIND, input)?.entries_mut(stage::PART.name).get_mut(name) {
        Some(stage) => *stage = path::merged(stage.take(), &moved),
        None if name.is_empty() => {}
        None => {
            let stage =
                path::merged(path::merged(input.clone(), &moved), &json!({"description": input["stageDescription"]}));
            scene.call("apigateway:CreateStage", &stage).inspect_err(|_| scene.put(before))?;
        }
    }
    Ok(made)
}

pub fn delete(scene: &mut Scene, input: &Value) -> Outcome {
    let (api, id) = (scene.named(&rest_api::KIND, input)?, &input["deploymentId"]);
    let points_at_it = |stage: &Value| stage["deploymentId"] == *id || stage["canarySettings"]["deploymentId"] == *id;
    if entry::all(api, &stage::PART).any(points_at_it) { invalid(entry::STAGE_IN_THE_WAY) } else { usual(scene, input) }
}
