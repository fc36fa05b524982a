//! An API's stages and deployments.

use super::*;

pub const PART: Part = Part {
    name: "apigatewayv2_stage",
    key: Some("StageName"),
    put: "CreateStage",
    get: Some("GetStage"),
    list: Some(("GetStages", "Items")),
    remove: Some("DeleteStage"),
    absent: Absent::Refused(not_found("Invalid stage identifier specified")),
    check,
};

pub(super) const DEPLOYMENT: Part = Part {
    name: "apigatewayv2_deployment",
    key: Some("DeploymentId"),
    put: "CreateDeployment",
    get: Some("GetDeployment"),
    list: Some(("GetDeployments", "Items")),
    remove: Some("DeleteDeployment"),
    absent: Absent::Refused(not_found("Invalid Deployment identifier specified {key}")),
    check: check_deployment,
};

fn check(scene: &mut Scene, api: &Record, stage: &mut Value) -> Outcome<()> {
    let name = text(stage, "StageName");
    if name != "$default" {
        entry::check_stage_name(name)?;
    }
    if entry::is_taken(scene, api, &PART, stage) {
        return conflict("Stage already exists");
    }
    if let Some(id) = path::text(stage, "DeploymentId") {
        entry::find(scene, api, &DEPLOYMENT, &id)?;
    }
    let is_route = |key: &&String| entry::all(api, &route::PART).any(|route| route["RouteKey"] == **key);
    if let Some(key) = names(&stage["RouteSettings"]).find(|key| !is_route(key)) {
        return refuse(
            "NotFoundException",
            format!("Unable to find Route by key {key} within the provided RouteSettings"),
        );
    }
    settle_logs(scene, api, stage)?;
    default_to(stage, json!({"AutoDeploy": false, "RouteSettings": {}, "CreatedDate": scene.timestamp()}));
    let of_websocket = if is_http(api) { json!({}) } else { json!({"DataTraceEnabled": false, "LoggingLevel": "OFF"}) };
    default_to(
        &mut stage["DefaultRouteSettings"],
        path::merged(of_websocket, &json!({"DetailedMetricsEnabled": false})),
    );
    stage["LastUpdatedDate"] = scene.timestamp().into();
    Ok(())
}

fn settle_logs(scene: &mut Scene, api: &Record, stage: &mut Value) -> Outcome<()> {
    let of_routes = stage["RouteSettings"].as_object().into_iter().flat_map(|all| all.values());
    let traces =
        of_routes.chain([&stage["DefaultRouteSettings"]]).any(|own| !matches!(text(own, "LoggingLevel"), "" | "OFF"));
    let log = stage.get_mut("AccessLogSettings").filter(|own| !text(own, "DestinationArn").is_empty());
    match is_http(api) {
        true if traces => return invalid("Execution logs are not supported on protocolType HTTP"),
        false if traces || log.is_some() => v1::account::require_logging_role(scene)?,
        _ => {}
    }
    if let Some(log) = log {
        log["DestinationArn"] = v1::account::access_log(text(log, "DestinationArn"), text(log, "Format"))?;
    }
    Ok(())
}

fn check_deployment(scene: &mut Scene, api: &Record, deployment: &mut Value) -> Outcome<()> {
    if !entry::is_new(scene) {
        return Ok(());
    }
    if entry::all(api, &route::PART).next().is_none() {
        return invalid("Unable to deploy API because no routes exist in this API");
    }
    entry::identify(scene, api, deployment, "DeploymentId", "Description");
    default_to(
        deployment,
        json!({"DeploymentStatus": "DEPLOYED", "AutoDeployed": false, "CreatedDate": scene.timestamp()}),
    );
    if let Some(name) = path::text(deployment, "StageName") {
        let mut stage = entry::find(scene, api, &PART, &name)?.clone();
        stage["DeploymentId"] = deployment["DeploymentId"].clone();
        scene.named_mut(&api::KIND, deployment)?.entries_mut(PART.name).insert(name, stage);
    }
    Ok(())
}

pub(super) fn delete(scene: &mut Scene, input: &Value) -> Outcome {
    v1::mapping::check_unmapped(scene, text(input, "ApiId"), Some(text(input, "StageName")))?;
    usual(scene, input)
}

pub(super) fn delete_deployment(scene: &mut Scene, input: &Value) -> Outcome {
    let is_active =
        entry::all(scene.named(&api::KIND, input)?, &PART).any(|own| own["DeploymentId"] == input["DeploymentId"]);
    if is_active { invalid(entry::STAGE_IN_THE_WAY) } else { usual(scene, input) }
}
