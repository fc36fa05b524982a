//! Streams of metrics to Firehose.

use super::*;

pub static KIND: Kind = Kind {
    name: "cloudwatch_metric_stream",
    service: "cloudwatch",
    id: Id {
        named: Naming::At(&["Name", "Names", "ResourceARN"]),
        arn: "cloudwatch:{region}:{account}:metric-stream/{id}",
        input: |it| json!({"Name": it.id}),
        stamp_at: Some("CreationDate"),
        ..Id::NAME
    },
    create: Create { actions: &["PutMetricStream"], repeat: |_, _| Repeat::Overwrites, ..Create::PLAIN },
    read: Read { action: "GetMetricStream", ..Read::PLAIN },
    list: List { action: "ListMetricStreams", at: "Entries", ..List::PLAIN },
    tags: Some(TAGS),
    changes: &["StartMetricStreams", "StopMetricStreams"],
    uses: &[Use { kind: "iam_role", named: Naming::At(&["RoleArn"]) }],
    delete: Delete { actions: &["DeleteMetricStream"], ..Delete::PLAIN },
    example: Example {
        needs: &[],
        input: |given| {
            json!({
                "Name": given.name,
                "FirehoseArn": given.place.arn("firehose:{region}:{account}:deliverystream/{id}", &given.name),
                "RoleArn": given.place.arn("iam::{account}:role/{id}", &given.name),
                "OutputFormat": "json",
            })
        },
    },
    embedded: Rules {
        make,
        handlers: &[("StartMetricStreams", switch), ("StopMetricStreams", switch), ("DeleteMetricStream", delete)],
        ..Rules::PLAIN
    },
    ..Kind::PLAIN
};

fn make(scene: &mut Scene, stream: &mut Record, input: &Value) -> Outcome<()> {
    if ["IncludeFilters", "ExcludeFilters"].iter().all(|filters| !path::items(input, filters).is_empty()) {
        return refuse("InvalidParameterCombination", "IncludeFilters and ExcludeFilters cannot both be present.");
    }
    if !stream.text("FirehoseArn").starts_with(&scene.place.arn("firehose:{region}:{account}:deliverystream/", "")) {
        return refuse(
            "InvalidParameterValue",
            "FirehoseArn must be a delivery stream in the same account and region.",
        );
    }
    let (now, arn) = (scene.timestamp(), scene.arn(stream));
    let before = scene.find(&KIND, &stream.id);
    let (created, state) =
        before.map_or((now.as_str(), "running"), |before| (before.text("CreationDate"), before.text("State")));
    stream.default_to(json!({"IncludeLinkedAccountsMetrics": false}));
    stream.set(json!({"Arn": arn, "CreationDate": created, "LastUpdateDate": now, "State": state}));
    Ok(())
}

fn switch(scene: &mut Scene, input: &Value) -> Outcome {
    let state = if scene.action() == "StartMetricStreams" { "running" } else { "stopped" };
    for name in path::texts(input, "Names") {
        if let Some(stream) = scene.find_mut(&KIND, &name) {
            stream.set(json!({"State": state}));
        }
    }
    Ok(json!({}))
}

/// Deleting one that is not there succeeds.
fn delete(scene: &mut Scene, input: &Value) -> Outcome {
    scene.remove(&KIND, input["Name"].as_str().unwrap_or_default());
    Ok(json!({}))
}
