//! A function's settings: what Lambda refuses, what it fills in, and the states that a change goes through.

use itertools::Itertools;

use super::*;

pub static UPDATE: Timing = Timing::seconds("lambda_function_update", 3);

/// No function can be made with these, or moved to them.
const RETIRED_RUNTIMES: &str = "nodejs nodejs4.3 nodejs4.3-edge nodejs6.10 nodejs8.10 nodejs10.x nodejs12.x nodejs14.x \
    java8 python2.7 python3.6 python3.7 dotnetcore1.0 dotnetcore2.0 dotnetcore2.1 dotnetcore3.1 go1.x ruby2.5 ruby2.7 provided";
const RESERVED_VARIABLES: &str = "_HANDLER _X_AMZN_TRACE_ID AWS_DEFAULT_REGION AWS_REGION AWS_EXECUTION_ENV \
    AWS_LAMBDA_FUNCTION_NAME AWS_LAMBDA_FUNCTION_MEMORY_SIZE AWS_LAMBDA_FUNCTION_VERSION AWS_LAMBDA_INITIALIZATION_TYPE \
    AWS_LAMBDA_LOG_GROUP_NAME AWS_LAMBDA_LOG_STREAM_NAME AWS_ACCESS_KEY AWS_ACCESS_KEY_ID AWS_SECRET_ACCESS_KEY \
    AWS_SESSION_TOKEN AWS_LAMBDA_RUNTIME_API LAMBDA_TASK_ROOT LAMBDA_RUNTIME_DIR";
const LARGEST_ENVIRONMENT: usize = 4 * 1024;

pub fn update(scene: &mut Scene, input: &Value) -> Outcome {
    let mut function = idle(scene, input)?;
    let mut changes = path::merged(input.clone(), &json!({"FunctionName": function.id}));
    // New groups may come without subnets, and then the function keeps those that it has.
    if !path::texts(input, "VpcConfig.SecurityGroupIds").is_empty() && input["VpcConfig"]["SubnetIds"].is_null() {
        changes["VpcConfig"]["SubnetIds"] = function.fields["VpcConfig"]["SubnetIds"].clone();
    }
    function.set(changes);
    settle(scene, &mut function, input)?;
    Ok(store_update(scene, function))
}

/// A copy of the function that the input names, if it can be changed now.
pub fn idle(scene: &Scene, input: &Value) -> Outcome<Record> {
    let function = scene.named(&function::KIND, input)?;
    check_revision(input, &function.fields["RevisionId"])?;
    let reason = match (function.text("State"), function.text("LastUpdateStatus")) {
        ("Pending", _) => "The function is currently in the following state: Pending".into(),
        (_, "InProgress") => format!("An update is in progress for resource: {}", scene.arn(function)),
        _ => return Ok(function.clone()),
    };
    refuse(CONFLICT, format!("The operation cannot be performed at this time. {reason}"))
}

pub fn store_update(scene: &mut Scene, mut function: Record) -> Value {
    function.set(json!({
        "LastUpdateStatus": "InProgress", "LastUpdateStatusReason": "The function is being created.",
        "LastUpdateStatusReasonCode": "Creating",
    }));
    begin(scene, &mut function, &UPDATE);
    let reply = function.fields.clone();
    scene.put(function);
    reply
}

/// Starts a new revision, which is ready after a while.
pub fn begin(scene: &mut Scene, function: &mut Record, timing: &Timing) {
    let revision = scene.uuid(&format!("revision {}", function.id));
    function.set(json!({"RevisionId": revision, "LastModified": modified_now(scene), version::PUBLISHED_AS: null}));
    match network::connect(scene, function) {
        Ok(wait) => scene.after(scene.duration(timing).max(wait), function, finish),
        Err(error) => {
            let is_full = error.code == "InsufficientFreeAddressesInSubnet";
            let code = if is_full { "SubnetOutOfIPAddresses" } else { "EniLimitExceeded" };
            let status = if function.text("State") == "Pending" { "State" } else { "LastUpdateStatus" };
            function.set(json!({status: "Failed", format!("{status}Reason"): error.message, format!("{status}ReasonCode"): code}));
        }
    }
}

/// The state of a function or a version that is ready.
pub fn ready() -> Value {
    json!({
        "State": "Active", "StateReason": null, "StateReasonCode": null,
        "LastUpdateStatus": "Successful", "LastUpdateStatusReason": null, "LastUpdateStatusReasonCode": null,
    })
}

fn finish(scene: &mut Scene, function: &mut Record) {
    function.set(ready());
    network::release_unused(scene, Some(function));
}

/// Checks what the input sets, which is already among the fields, and turns it into what reads show.
pub fn settle(scene: &mut Scene, function: &mut Record, input: &Value) -> Outcome<()> {
    check_runtime(function, input)?;
    check_environment(&input["Environment"]["Variables"])?;
    if !input["Role"].is_null() {
        role::check(scene, function.text("Role"))?;
    }
    if !input["VpcConfig"].is_null() {
        function.fields["VpcConfig"] = network::checked(scene, function)?;
    }
    if !input["Layers"].is_null() {
        function.fields["Layers"] = layer_version::for_function(scene, &path::texts(input, "Layers"))?;
    }
    if !path::items(&function.fields, "FileSystemConfigs").is_empty() && function.text("VpcConfig.VpcId").is_empty() {
        return invalid("Function must be configured to execute in a VPC to reference access point.");
    }
    match function.text("DeadLetterConfig.TargetArn") {
        "" => function.fields["DeadLetterConfig"] = Value::Null,
        target if matches!(arn_part(target, 2), "sqs" | "sns") => {}
        target => return invalid(format!("Invalid dead letter queue ARN: {target} is neither a queue nor a topic.")),
    }
    if function.text("KMSKeyArn").is_empty() {
        function.fields["KMSKeyArn"] = Value::Null;
    }
    if function.fields["Environment"]["Variables"].as_object().is_none_or(|variables| variables.is_empty()) {
        function.fields["Environment"] = Value::Null;
    }
    let image = function.fields["ImageConfig"].as_object().filter(|image| !image.is_empty());
    let snap_start = function.fields["SnapStart"]["ApplyOn"].as_str().unwrap_or("None");
    function.set(json!({
        "ImageConfigResponse": image.map(|image| json!({"ImageConfig": image})),
        "SnapStart": {"ApplyOn": snap_start, "OptimizationStatus": "Off"},
        "LoggingConfig": logging(function)?,
    }));
    Ok(())
}

fn check_runtime(function: &Record, input: &Value) -> Outcome<()> {
    let given = ["Runtime", "Handler"].map(|member| !function.text(member).is_empty());
    match (function.text("PackageType"), input["Runtime"].as_str()) {
        ("Zip", _) if given.contains(&false) => {
            invalid("Runtime and Handler are mandatory parameters for functions created with deployment packages.")
        }
        ("Image", _) if given.contains(&true) || !path::texts(input, "Layers").is_empty() => {
            invalid("Please don't provide Handler or Runtime or Layer when the intended function PackageType is Image.")
        }
        (_, Some(runtime)) if RETIRED_RUNTIMES.split(' ').contains(&runtime) => invalid(format!(
            "The runtime parameter of {runtime} is no longer supported for creating or updating AWS Lambda functions. We \
             recommend you use a supported runtime while creating or updating functions."
        )),
        _ => Ok(()),
    }
}

fn check_environment(variables: &Value) -> Outcome<()> {
    let reserved = RESERVED_VARIABLES.split(' ').filter(|name| !variables[name].is_null()).join(", ");
    let fault = if !reserved.is_empty() {
        format!(
            "contains reserved keys that are currently not supported for modification. Reserved keys used in this \
             request: {reserved}"
        )
    } else if variables.to_string().len() > LARGEST_ENVIRONMENT {
        "exceeded the 4KB limit.".into()
    } else {
        return Ok(());
    };
    invalid(format!(
        "Lambda was unable to configure your environment variables because the environment variables you have provided \
         {fault}"
    ))
}

fn logging(function: &Record) -> Outcome {
    let given = &function.fields["LoggingConfig"];
    let mut logging =
        path::merged(json!({"LogFormat": "Text", "LogGroup": function::log_group(&function.fields)}), given);
    for level in ["ApplicationLogLevel", "SystemLogLevel"] {
        match (given["LogFormat"] == "JSON", given[level].is_null()) {
            (true, true) => logging[level] = "INFO".into(),
            (false, false) => return invalid("LogLevel is not supported when LogFormat is set to 'Text'."),
            _ => {}
        }
    }
    Ok(logging)
}
