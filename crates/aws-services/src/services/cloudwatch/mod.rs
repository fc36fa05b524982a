//! CloudWatch's alarms, dashboards and metric streams. The embedded cloud holds no metrics, so no alarm is evaluated.

use super::prelude::*;

mod alarm;

kinds! {
    composite_alarm,
    dashboard,
    metric_alarm,
    metric_stream,
}

pub static SERVICE: Service = Service {
    id: "cloudwatch",
    kinds: KINDS,
    reaches: &[
        Reach { action: "PutMetricAlarm", at: &["AlarmActions", "OKActions", "InsufficientDataActions"] },
        Reach { action: "PutCompositeAlarm", at: &["AlarmActions", "OKActions", "InsufficientDataActions"] },
    ],
    dangers: &[
        Danger {
            action: "PutMetricAlarm",
            when: |input, _| alarm::acts_on_instances(input),
            would: "let an alarm stop, reboot or terminate an instance that may not be the run's",
        },
        Danger::always("SetAlarmState", "set off the alarm's actions"),
        Danger::always("PutMetricData", "publish metrics, which cannot be deleted"),
        Danger::always("PutMetricStream", "export the metrics of the whole account, at a price per update"),
    ],
    invalid: "ValidationError",
    handlers: &[("ListTagsForResource", tag_call), ("TagResource", tag_call), ("UntagResource", tag_call)],
    ..Service::PLAIN
};

const TAGS: Tags = Tags { input: Some(|it| json!({"ResourceARN": it.arn()})), ..Tags::USUAL };

/// The calls for tags have a code of their own for what is missing, whatever its kind.
fn tag_call(scene: &mut Scene, input: &Value) -> Outcome {
    if !KINDS.iter().any(|kind| scene.named(kind, input).is_ok()) {
        return refuse("ResourceNotFoundException", "The named resource does not exist.");
    }
    usual(scene, input)
}

fn invalid<T>(message: impl Into<String>) -> Outcome<T> {
    refuse(SERVICE.invalid, message)
}
