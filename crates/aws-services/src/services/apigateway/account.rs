//! The region's one setting: the role with which REST and WebSocket APIs write their logs.

use super::*;
use crate::services::iam;

#[derive(Clone, Default)]
struct LoggingRole(Option<String>);

pub fn get(scene: &mut Scene, _: &Value) -> Outcome {
    Ok(json!({
        "cloudwatchRoleArn": scene.state::<LoggingRole>().0, "features": ["UsagePlans"], "apiKeyVersion": "4",
        "throttleSettings": {"burstLimit": 5000, "rateLimit": 10_000.0},
    }))
}

pub fn update(scene: &mut Scene, input: &Value) -> Outcome {
    let mut settings = get(scene, input)?;
    patch::apply_all(patch::target(scene)?, &mut settings, input)?;
    let role = path::text(&settings, "cloudwatchRoleArn");
    if role.as_ref().is_some_and(|arn| !iam::role::is_assumable(scene, arn, "apigateway.amazonaws.com")) {
        return invalid(
            "The role ARN does not have required permissions configured. Please grant trust permission for API Gateway \
             and add the required role policy.",
        );
    }
    scene.state::<LoggingRole>().0 = role;
    get(scene, input)
}

pub fn require_logging_role(scene: &mut Scene) -> Outcome<()> {
    match scene.state::<LoggingRole>().0 {
        Some(_) => Ok(()),
        None => invalid("CloudWatch Logs role ARN must be set in account settings to enable logging"),
    }
}

/// Checks a stage's access log. Returns its destination as reads show it.
pub fn access_log(destination: &str, format: &str) -> Outcome {
    if !format.contains("$context.requestId") && !format.contains("$context.extendedRequestId") {
        return invalid("Access Log format must include either $context.requestId or $context.extendedRequestId");
    }
    match destination.split(':').nth(2) {
        Some("logs" | "firehose") => Ok(destination.trim_end_matches(":*").into()),
        _ => invalid(
            "Invalid ARN specified in the request. ARN must start with 'arn:' and name a log group or a delivery stream.",
        ),
    }
}
