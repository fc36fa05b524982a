//! Event source mappings. One outlives its function and its source, and reads nothing.

use super::*;

pub static KIND: Kind = Kind {
    name: "lambda_event_source_mapping",
    service: "lambda",
    id: Id {
        chosen_by: Chooser::Cloud,
        named: Naming::At(&["UUID", "Resource"]),
        arn: "lambda:{region}:{account}:event-source-mapping:{id}",
        input: |it| json!({"UUID": it.id}),
        ..Id::NAME
    },
    create: Create { actions: &["CreateEventSourceMapping"], ..Create::PLAIN },
    read: Read { action: "GetEventSourceMapping", missing: NO_SUCH_RESOURCE, ..Read::PLAIN },
    list: List { action: "ListEventSourceMappings", at: "EventSourceMappings", ..List::PLAIN },
    tags: Some(TAGS),
    changes: &["UpdateEventSourceMapping"],
    uses: &[
        Use { kind: "lambda_function", named: Naming::At(&["FunctionArn", "FunctionName"]) },
        Use { kind: "sqs_queue", named: Naming::At(&["EventSourceArn"]) },
    ],
    delete: Delete { actions: &["DeleteEventSourceMapping"], ..Delete::PLAIN },
    standing: |it| if it["State"] == "Deleting" { Standing::Deleting } else { Standing::Alive },
    example: Example {
        needs: &["lambda_function", "sqs_queue"],
        input: |given| json!({"FunctionName": given.id("lambda_function"), "EventSourceArn": given.arn("sqs_queue")}),
    },
    embedded: Rules { make, change, delete, listed, ..Rules::PLAIN },
    ..Kind::PLAIN
};

pub static CHANGE: Timing = Timing::seconds("lambda_event_source_mapping", 15);

fn make(scene: &mut Scene, mapping: &mut Record, input: &Value) -> Outcome<()> {
    let source = mapping.text("EventSourceArn").to_owned();
    match arn_part(&source, 2) {
        "sqs" if !input["StartingPosition"].is_null() => {
            return invalid("StartingPosition is not valid for SQS event sources.");
        }
        "sqs" => mapping.default_to(json!({"BatchSize": 10})),
        "kinesis" | "dynamodb" if input["StartingPosition"].is_null() => {
            let rule = "failed to satisfy constraint: Member must not be null.";
            return invalid(format!("1 validation error detected: Value null at 'startingPosition' {rule}"));
        }
        "dynamodb" if input["StartingPosition"] == "AT_TIMESTAMP" => {
            return invalid(format!("Unsupported starting position for arn type: {source}"));
        }
        "kinesis" | "dynamodb" => mapping.default_to(json!({
            "ParallelizationFactor": 1, "MaximumRecordAgeInSeconds": -1, "MaximumRetryAttempts": -1,
            "BisectBatchOnFunctionError": false, "TumblingWindowInSeconds": 0, "DestinationConfig": {"OnFailure": {}},
            "LastProcessingResult": "No records processed",
        })),
        "kafka" | "mq" | "rds" => {}
        "" if !input["SelfManagedEventSource"].is_null() => {}
        _ => return invalid("Unrecognized event source."),
    }
    mapping.default_to(
        json!({"BatchSize": 100, "MaximumBatchingWindowInSeconds": 0, "FunctionResponseTypes": [], "Enabled": true}),
    );
    mapping.id = scene.uuid(&format!("mapping {source}"));
    mapping.set(json!({"UUID": mapping.id, "EventSourceMappingArn": scene.arn(mapping)}));
    settle(scene, mapping, "Creating")
}

fn change(scene: &mut Scene, mapping: &mut Record, input: &Value) -> Outcome<()> {
    check_idle(mapping, "update")?;
    let state = match (mapping.text("State"), input["Enabled"].as_bool()) {
        ("Enabled", Some(false)) => "Disabling",
        ("Disabled", Some(true)) => "Enabling",
        _ => "Updating",
    };
    settle(scene, mapping, state)
}

fn check_idle(mapping: &Record, verb: &str) -> Outcome<()> {
    match mapping.text("State") {
        "Enabled" | "Disabled" => Ok(()),
        _ => refuse("ResourceInUseException", format!("Cannot {verb} the event source mapping because it is in use.")),
    }
}

/// Checks the mapping as a whole, and puts it in a passing state.
fn settle(scene: &mut Scene, mapping: &mut Record, state: &str) -> Outcome<()> {
    let Ok(target) = Qualified::existing(scene, &mapping.fields) else { return invalid("Function does not exist") };
    // An empty value is how a setting is taken away.
    for member in ["FilterCriteria", "ScalingConfig", "MetricsConfig", "ProvisionedPollerConfig"] {
        if mapping.fields[member].as_object().is_some_and(|own| own.values().all(|inner| *inner == json!([]))) {
            mapping.fields[member] = Value::Null;
        }
    }
    let patterns = path::texts(&mapping.fields, "FilterCriteria.Filters.Pattern");
    if !patterns.iter().all(|pattern| serde_json::from_str::<Value>(pattern).is_ok_and(|own| own.is_object())) {
        return invalid("Invalid filter pattern definition.");
    }
    let (source, function) = (mapping.text("EventSourceArn"), target.arn());
    match arn_part(source, 2) {
        "sqs" => check_queue(scene, mapping, target.version().and_then(|version| version["Timeout"].as_u64()))?,
        "dynamodb" if state == "Creating" => check_stream(scene, source)?,
        _ => {}
    }
    let reads_the_same = |other: &&Record| {
        let members = ["EventSourceArn", "SelfManagedEventSource", "Topics", "Queues"];
        other.id != mapping.id && members.iter().all(|member| other.fields[member] == mapping.fields[member])
    };
    if let Some(other) = scene.all(&KIND).filter(reads_the_same).find(|other| other.text("FunctionArn") == function) {
        let message = format!(
            "The event source arn (\" {source} \") and function (\" {} \") provided mapping already exists. Please update \
             or delete the existing mapping with UUID {}",
            target.function.id, other.id
        );
        return refuse(CONFLICT, message);
    }
    mapping.set(json!({
        "FunctionArn": function, "State": state, "StateTransitionReason": "USER_INITIATED", "LastModified": scene.timestamp(),
    }));
    scene.after(scene.duration(&CHANGE), mapping, |_, mapping| {
        mapping.fields["State"] = if mapping.fields["Enabled"] == true { "Enabled" } else { "Disabled" }.into();
    });
    Ok(())
}

fn check_queue(scene: &mut Scene, mapping: &Record, function_timeout: Option<u64>) -> Outcome<()> {
    let (fields, arn) = (&mapping.fields, mapping.text("EventSourceArn"));
    if !fields["DestinationConfig"].is_null() {
        return invalid("Unsupported DestinationConfig parameter for given event source mapping type.");
    }
    if fields["BatchSize"].as_u64() > Some(10) && fields["MaximumBatchingWindowInSeconds"] == 0 {
        return invalid(
            "Maximum batch window in seconds must be greater than 0 if maximum batch size is greater than 10",
        );
    }
    if arn_part(arn, 4) != scene.place.account {
        return Ok(());
    }
    let Ok(found) = scene.call("sqs:GetQueueUrl", &json!({"QueueName": arn_part(arn, 5)})) else {
        return invalid(
            "Error occurred while ReceiveMessage. SQS Error Code: AWS.SimpleQueueService.NonExistentQueue. SQS Error \
             Message: The specified queue does not exist.",
        );
    };
    let url = &found["QueueUrl"];
    let queue =
        scene.call("sqs:GetQueueAttributes", &json!({"QueueUrl": url, "AttributeNames": ["VisibilityTimeout"]}))?;
    let visibility = queue["Attributes"]["VisibilityTimeout"].as_str().and_then(|seconds| seconds.parse::<u64>().ok());
    match visibility.zip(function_timeout) {
        Some((queue, function)) if queue < function => invalid(format!(
            "Queue visibility timeout: {queue} seconds is less than Function timeout: {function} seconds"
        )),
        _ => Ok(()),
    }
}

fn check_stream(scene: &mut Scene, arn: &str) -> Outcome<()> {
    let found = scene.call("dynamodb:DescribeTable", &json!({"TableName": arn.split('/').nth(1)})).unwrap_or_default();
    if found["Table"]["LatestStreamArn"] == arn { Ok(()) } else { invalid(format!("Stream not found: {arn}")) }
}

fn delete(scene: &mut Scene, mapping: &mut Record, _: &Value) -> Outcome<Afterwards> {
    check_idle(mapping, "delete")?;
    mapping.fields["State"] = "Deleting".into();
    scene.remove_after(scene.duration(&CHANGE), mapping);
    Ok(Afterwards::Lingers)
}

fn listed(scene: &Scene, mapping: &Record, input: &Value) -> Option<Value> {
    let target = qualified::split(mapping.text("FunctionArn"), &scene.place);
    let is_wanted = input["EventSourceArn"].as_str().is_none_or(|source| source == mapping.text("EventSourceArn"))
        && input["FunctionName"].as_str().is_none_or(|function| qualified::split(function, &scene.place) == target);
    is_wanted.then(|| scene.show(mapping))
}
