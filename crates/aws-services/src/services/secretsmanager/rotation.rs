//! Rotation's settings. The function is never run, so a value never changes by itself.

use super::*;

pub(super) fn start(scene: &mut Scene, input: &Value) -> Outcome {
    let mut secret = secret::changeable(scene, input)?;
    let rules = &input["RotationRules"];
    if !rules["AutomaticallyAfterDays"].is_null() && !rules["ScheduleExpression"].is_null() {
        return bad_parameter("You can't specify both AutomaticallyAfterDays and ScheduleExpression.");
    }
    match path::text(input, "RotationLambdaARN").or(path::text(&secret.fields, "RotationLambdaARN")) {
        Some(function) => {
            require_invocable(scene, &function)?;
            secret.fields["RotationLambdaARN"] = function.into();
        }
        None if !secret.fields["OwningService"].is_null() => {}
        None => return bad_request("No Lambda rotation function ARN is associated with this secret."),
    }
    if !rules.is_null() {
        let next = rules["AutomaticallyAfterDays"].as_u64().map(|period| date_after(scene, days(period)));
        secret.set(json!({"RotationRules": rules, "NextRotationDate": next}));
    }
    secret.fields["RotationEnabled"] = true.into();
    Ok(path::merged(secret::save(scene, secret), &json!({"VersionId": input["ClientRequestToken"]})))
}

fn require_invocable(scene: &mut Scene, function: &str) -> Outcome<()> {
    let principal = "secretsmanager.amazonaws.com";
    let is_allowed = match scene.call("lambda:GetPolicy", &json!({"FunctionName": function})) {
        Ok(reply) => reply["Policy"].as_str().is_some_and(|policy| policy.contains(principal)),
        Err(error) => error.code == chaos_core::cloud::NOT_MODELLED,
    };
    if is_allowed {
        return Ok(());
    }
    let advice = format!("Ensure that the function policy grants access to the principal {principal}.");
    refuse("AccessDeniedException", format!("Secrets Manager cannot invoke the specified Lambda function. {advice}"))
}

pub(super) fn cancel(scene: &mut Scene, input: &Value) -> Outcome {
    let mut secret = secret::changeable(scene, input)?;
    secret.set(json!({"RotationEnabled": false, "NextRotationDate": null}));
    Ok(secret::save(scene, secret))
}
