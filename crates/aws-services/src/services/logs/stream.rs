//! A group's log streams. They hold no events.

use super::*;

pub const PART: Part = Part {
    name: "cloudwatch_log_stream",
    key: Some("logStreamName"),
    put: "CreateLogStream",
    list: Some(("DescribeLogStreams", "logStreams")),
    remove: Some("DeleteLogStream"),
    absent: Absent::Refused(not_found("The specified log stream does not exist.")),
    check,
    ..Part::PLAIN
};

fn check(scene: &mut Scene, group: &Record, stream: &mut Value) -> Outcome<()> {
    let name = PART.key_in(stream);
    if group.part(PART.name, &name).is_some() {
        return refuse("ResourceAlreadyExistsException", "The specified log stream already exists");
    }
    let arn = format!("{}:log-stream:{name}", scene.arn(group));
    *stream = json!({"logStreamName": name, "arn": arn, "creationTime": scene.millis(), "storedBytes": 0});
    Ok(())
}

pub fn describe(scene: &mut Scene, input: &Value) -> Outcome {
    if !input["logGroupName"].is_null() && !input["logGroupIdentifier"].is_null() {
        return refuse("ValidationException", "LogGroup name and LogGroup ARN are mutually exclusive parameters.");
    }
    let streams = scene.named(&group::KIND, input)?.entries(PART.name);
    let mut found: Vec<_> =
        streams.filter(|(name, _)| has_prefix(name, &input["logStreamNamePrefix"])).map(|(_, stream)| stream).collect();
    if input["descending"] == true {
        found.reverse();
    }
    Ok(json!({"logStreams": found}))
}
