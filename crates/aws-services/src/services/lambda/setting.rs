//! A function's smaller settings, which have calls of their own.

use super::*;

pub const ASYNCHRONOUS: Part = Part {
    name: "lambda_function_event_invoke_config",
    key: Some("Qualifier"),
    put: "PutFunctionEventInvokeConfig",
    get: Some("GetFunctionEventInvokeConfig"),
    list: Some(("ListFunctionEventInvokeConfigs", "FunctionEventInvokeConfigs")),
    remove: Some("DeleteFunctionEventInvokeConfig"),
    absent: Absent::Refused(NO_SUCH_RESOURCE),
    ..Part::PLAIN
};

pub const RECURSION: Part = Part {
    name: "lambda_function_recursion_config",
    put: "PutFunctionRecursionConfig",
    get: Some("GetFunctionRecursionConfig"),
    absent: Absent::Shows(|| json!({"RecursiveLoop": "Terminate"})),
    ..Part::PLAIN
};

pub const RUNTIME_UPDATES: Part = Part {
    name: "lambda_runtime_management_config",
    key: Some("Qualifier"),
    put: "PutRuntimeManagementConfig",
    get: Some("GetRuntimeManagementConfig"),
    absent: Absent::Shows(|| json!({"UpdateRuntimeOn": "Auto"})),
    ..Part::PLAIN
};

pub const CODE_SIGNING: Part = Part {
    name: "lambda_function_code_signing_config",
    put: "PutFunctionCodeSigningConfig",
    get: Some("GetFunctionCodeSigningConfig"),
    remove: Some("DeleteFunctionCodeSigningConfig"),
    check: |scene, _, setting| match scene.named(&code_signing_config::KIND, setting) {
        Ok(_) => Ok(()),
        Err(_) => refuse("CodeSigningConfigNotFoundException", "The code signing configuration cannot be found."),
    },
    ..Part::PLAIN
};

/// A put replaces the settings, and an update adds to them.
pub fn set_asynchronous(scene: &mut Scene, input: &Value) -> Outcome {
    let named = Qualified::existing(scene, input)?;
    if ["MaximumRetryAttempts", "MaximumEventAgeInSeconds", "DestinationConfig"].iter().all(|own| input[own].is_null())
    {
        return invalid("You must specify at least one of error handling or destination setting.");
    }
    for at in ["DestinationConfig.OnSuccess.Destination", "DestinationConfig.OnFailure.Destination"] {
        path::text(input, at).map_or(Ok(()), |destination| check_destination(scene, &named.function, &destination))?;
    }
    let is_update = scene.action() != ASYNCHRONOUS.put;
    let mut settings = path::merged(if is_update { get_asynchronous(scene, input)? } else { json!({}) }, input);
    settings["DestinationConfig"] =
        path::merged(json!({"OnSuccess": {}, "OnFailure": {}}), &settings["DestinationConfig"]);
    settings["FunctionArn"] = format!("{}:{}", scene.arn(&named.function), named.key()).into();
    settings["LastModified"] = scene.timestamp().into();
    named.set(scene, &ASYNCHRONOUS, settings)
}

fn check_destination(scene: &Scene, function: &Record, destination: &str) -> Outcome<()> {
    let is_valid = match (arn_part(destination, 2), function::KIND.id.of(destination, &scene.place)) {
        (_, Some(id)) if id == function.id => {
            return invalid("You can't specify the function as a destination for itself.");
        }
        (_, Some(id)) => scene.find(&function::KIND, &id).is_some(),
        (service, None) => matches!(service, "sqs" | "sns" | "s3" | "events" | "lambda"),
    };
    if is_valid { Ok(()) } else { invalid(format!("The destination ARN {destination} is invalid.")) }
}

pub fn get_asynchronous(scene: &mut Scene, input: &Value) -> Outcome {
    let named = Qualified::named(scene, input)?;
    named.get(&ASYNCHRONOUS).cloned().ok_or_else(|| {
        let arn = scene.arn(&named.function);
        refusal(NOT_FOUND, format!("The function {arn}:{} doesn't have an EventInvokeConfig", named.key()))
    })
}

pub fn delete_asynchronous(scene: &mut Scene, input: &Value) -> Outcome {
    get_asynchronous(scene, input)?;
    Qualified::named(scene, input)?.unset(scene, &ASYNCHRONOUS)
}

pub fn set_runtime_updates(scene: &mut Scene, input: &Value) -> Outcome {
    let named = Qualified::existing(scene, input)?;
    if (input["UpdateRuntimeOn"] == "Manual") == input["RuntimeVersionArn"].is_null() {
        return invalid("RuntimeVersionArn must be given when UpdateRuntimeOn is Manual, and only then.");
    }
    let setting = path::merged(json!({"FunctionArn": named.arn()}), input);
    named.set(scene, &RUNTIME_UPDATES, setting)
}

pub fn get_runtime_updates(scene: &mut Scene, input: &Value) -> Outcome {
    let named = Qualified::existing(scene, input)?;
    let usual = || json!({"FunctionArn": named.arn(), "UpdateRuntimeOn": "Auto"});
    Ok(named.get(&RUNTIME_UPDATES).cloned().unwrap_or_else(usual))
}
