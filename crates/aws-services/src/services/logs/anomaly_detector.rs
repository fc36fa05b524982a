//! Anomaly detectors.

use super::*;

pub static KIND: Kind = Kind {
    name: "cloudwatch_log_anomaly_detector",
    service: "logs",
    id: Id {
        chosen_by: Chooser::Cloud,
        named: Naming::At(&["anomalyDetectorArn", "resourceArn"]),
        arn: "logs:{region}:{account}:anomaly-detector:{id}",
        input: |it| json!({"anomalyDetectorArn": it.arn()}),
        ..Id::NAME
    },
    create: Create { actions: &["CreateLogAnomalyDetector"], ..Create::PLAIN },
    // The reply to a get does not name the detector.
    read: Read {
        action: "ListLogAnomalyDetectors",
        input: Some(|_| json!({})),
        at: "anomalyDetectors",
        missing: not_found("The specified anomaly detector does not exist."),
        ..Read::PLAIN
    },
    list: List { action: "ListLogAnomalyDetectors", at: "anomalyDetectors", ..List::PLAIN },
    tags: Some(TAGS),
    changes: &["UpdateLogAnomalyDetector"],
    lookups: &["GetLogAnomalyDetector"],
    uses: &[Use { kind: "cloudwatch_log_group", named: Naming::At(&["logGroupArnList"]) }],
    delete: Delete { actions: &["DeleteLogAnomalyDetector"], ..Delete::PLAIN },
    standing: |it| if it["anomalyDetectorStatus"] == "DELETED" { Standing::Gone } else { Standing::Alive },
    only_watches: true,
    example: Example {
        needs: &["cloudwatch_log_group"],
        input: |given| json!({"detectorName": given.name, "logGroupArnList": [given.arn("cloudwatch_log_group")]}),
    },
    embedded: Rules {
        make,
        change: |scene, detector, input| {
            let status = if input["enabled"] == true { "TRAINING" } else { "PAUSED" };
            detector.set(json!({"anomalyDetectorStatus": status, "lastModifiedTimeStamp": scene.millis()}));
            Ok(())
        },
        listed: |scene, detector, input| {
            let group = &input["filterLogGroupArn"];
            (group.is_null() || detector.fields["logGroupArnList"][0] == *group).then(|| scene.show(detector))
        },
        ..Rules::PLAIN
    },
    ..Kind::PLAIN
};

fn make(scene: &mut Scene, detector: &mut Record, input: &Value) -> Outcome<()> {
    let group = scene.named(&group::KIND, &input["logGroupArnList"][0])?.id.clone();
    detector.id = scene.uuid(&format!("detector {group}"));
    detector.default_to(json!({"evaluationFrequency": "FIVE_MIN", "anomalyVisibilityTime": 21}));
    // With no events to learn from, it never gets further.
    detector.set(json!({
        "anomalyDetectorArn": scene.arn(detector), "anomalyDetectorStatus": "TRAINING",
        "creationTimeStamp": scene.millis(), "lastModifiedTimeStamp": scene.millis(),
    }));
    Ok(())
}
