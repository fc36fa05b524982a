//! A REST API's stages, with their method settings, logs and cache.

use chaos_aws_wire::Shape;

use super::patch::Patch;
use super::*;

pub const PART: Part = Part {
    name: "api_gateway_stage",
    key: Some("stageName"),
    put: "CreateStage",
    get: Some("GetStage"),
    list: Some(("GetStages", "item")),
    remove: Some("DeleteStage"),
    absent: Absent::Refused(not_found("Invalid stage identifier specified")),
    check,
};

pub static CACHE: Timing = Timing::seconds("api_gateway_cache_create", 4 * 60);
pub static QUOTA: Quota = Quota {
    name: "api_gateway_stage",
    usual: 10,
    code: "LimitExceededException",
    message: "Maximum number of Stages for this API has been reached.",
};

/// How a patch's path ends, and the method setting that it stands for.
const SETTINGS: [(&str, &str); 10] = [
    ("/metrics/enabled", "metricsEnabled"),
    ("/logging/loglevel", "loggingLevel"),
    ("/logging/dataTrace", "dataTraceEnabled"),
    ("/throttling/burstLimit", "throttlingBurstLimit"),
    ("/throttling/rateLimit", "throttlingRateLimit"),
    ("/caching/enabled", "cachingEnabled"),
    ("/caching/ttlInSeconds", "cacheTtlInSeconds"),
    ("/caching/dataEncrypted", "cacheDataEncrypted"),
    ("/caching/requireAuthorizationForCacheControl", "requireAuthorizationForCacheControl"),
    ("/caching/unauthorizedCacheControlHeaderStrategy", "unauthorizedCacheControlHeaderStrategy"),
];

fn check(scene: &mut Scene, api: &Record, stage: &mut Value) -> Outcome<()> {
    entry::check_stage_name(text(stage, "stageName"))?;
    if entry::is_taken(scene, api, &PART, stage) {
        return conflict("Stage already exists");
    }
    if entry::is_new(scene) {
        scene.within_quota(&QUOTA, entry::all(api, &PART).count())?;
    }
    let deployments = ["deploymentId", "canarySettings.deploymentId"].into_iter().flat_map(|at| path::texts(stage, at));
    if deployments.into_iter().any(|id| api.part(deployment::PART.name, &id).is_none()) {
        return invalid("Deployment id does not exist");
    }
    if let Some(log) = stage.get_mut("accessLogSettings").filter(|own| own.is_object()) {
        if text(log, "format").trim_end().contains('\n') {
            return invalid(
                "Access Log format must be single line, new line character is allowed only at end of the format",
            );
        }
        log["destinationArn"] = account::access_log(text(log, "destinationArn"), text(log, "format"))?;
    }
    let defaults = json!({
        "cacheClusterEnabled": false, "tracingEnabled": false, "methodSettings": {}, "createdDate": scene.timestamp(),
    });
    default_to(stage, defaults);
    stage["lastUpdatedDate"] = scene.timestamp().into();
    settle_cache(scene, api, stage);
    Ok(())
}

fn settle_cache(scene: &mut Scene, api: &Record, stage: &mut Value) {
    if stage["cacheClusterEnabled"] != true {
        stage["cacheClusterStatus"] = "NOT_AVAILABLE".into();
    } else if matches!(text(stage, "cacheClusterStatus"), "" | "NOT_AVAILABLE") {
        let wait = scene.duration(&CACHE);
        default_to(stage, json!({"cacheClusterSize": "0.5"}));
        stage["cacheClusterStatus"] = "CREATE_IN_PROGRESS".into();
        stage["cacheReadyAt"] = (scene.now + wait).as_secs_f64().into();
        scene.after(wait, api, |scene, api| {
            let is_due = |own: &&mut Value| {
                own["cacheClusterEnabled"] == true && own["cacheReadyAt"].as_f64() <= Some(scene.now.as_secs_f64())
            };
            api.entries_mut(PART.name)
                .values_mut()
                .filter(is_due)
                .for_each(|own| own["cacheClusterStatus"] = "AVAILABLE".into());
        });
    }
}

pub fn update(scene: &mut Scene, input: &Value) -> Outcome {
    let starts_logging = |patch: Patch| {
        let logs = patch.path.starts_with("/accessLogSettings/") || patch.path.ends_with("/logging/loglevel");
        logs && patch.op != "remove" && patch.value != Some("OFF")
    };
    scene.named(&rest_api::KIND, input)?;
    if patch::all(input).any(starts_logging) {
        account::require_logging_role(scene)?;
    }
    let shape = patch::target(scene)?;
    entry::update(scene, SERVICE.id, input, |stage| patch::all(input).try_for_each(|own| apply(&own, shape, stage)))
}

/// A path that starts with none of the stage's members names a method, such as `*/*` or `pets/GET`.
fn apply(patch: &Patch, shape: &'static Shape, stage: &mut Value) -> Outcome<()> {
    let at = patch.path.strip_prefix('/').unwrap_or(patch.path);
    let setting = SETTINGS.iter().find_map(|(end, member)| Some((at.strip_suffix(end)?, member.to_string())));
    let names_member = shape.member(at.split('/').next().unwrap_or_default()).is_some();
    match (setting, shape.member("methodSettings").and_then(|own| own.shape().element())) {
        (Some((method, member)), Some(settings)) => {
            let defaults = json!({
                "metricsEnabled": false, "dataTraceEnabled": false, "throttlingBurstLimit": 5000,
                "throttlingRateLimit": 10_000.0, "cachingEnabled": false, "cacheTtlInSeconds": 300,
                "cacheDataEncrypted": false, "requireAuthorizationForCacheControl": true,
                "unauthorizedCacheControlHeaderStrategy": "SUCCEED_WITH_RESPONSE_HEADER",
            });
            let own = &mut stage["methodSettings"][method];
            default_to(own, defaults);
            patch.apply_at(settings, own, &[member])
        }
        _ if patch.op == "remove" && !names_member => {
            match stage["methodSettings"].as_object_mut().and_then(|all| all.shift_remove(at)) {
                Some(_) => Ok(()),
                None => invalid(format!(
                    "Cannot remove method setting {at} because there is no method setting for this method "
                )),
            }
        }
        _ => patch.apply(shape, stage),
    }
}

pub fn delete(scene: &mut Scene, input: &Value) -> Outcome {
    mapping::check_unmapped(scene, text(input, "restApiId"), Some(text(input, "stageName")))?;
    usual(scene, input)
}
