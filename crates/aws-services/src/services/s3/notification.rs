//! Event notifications. Each destination must exist and let S3 in, but no event is sent.

use chaos_core::cloud::NOT_MODELLED;
use itertools::Itertools;

use super::*;

pub(super) const TARGETS: Part = Part {
    name: "s3_bucket_notification",
    put: "PutBucketNotificationConfiguration",
    get: Some("GetBucketNotificationConfiguration"),
    check,
    ..Part::PLAIN
};

/// Each list of a configuration, the member that names its destination, and that one's service.
const LISTS: [(&str, &str, &str); 3] = [
    ("TopicConfigurations", "TopicArn", "sns"),
    ("QueueConfigurations", "QueueArn", "sqs"),
    ("LambdaFunctionConfigurations", "LambdaFunctionArn", "lambda"),
];

fn valid(holds: bool, message: &str) -> Outcome<()> {
    require(holds, "InvalidArgument", message)
}

fn check(scene: &mut Scene, _: &Record, input: &mut Value) -> Outcome<()> {
    let is_trusted = input["SkipDestinationValidation"] == true;
    for (list, member, service) in LISTS {
        valid(name_rules(scene, input, list, "Id"), "Same ID used for multiple configurations. IDs must be unique.")?;
        for target in each_mut(input, list) {
            let arn = text(target, member);
            let ["arn", _, named, region, account, ..] = arn.split(':').collect_vec()[..] else {
                return valid(false, "The ARN could not be parsed");
            };
            valid(named == service, "The ARN could not be parsed")?;
            let message = "The notification destination service region is not valid for the bucket location constraint";
            valid(region == scene.place.region, message)?;
            let is_reachable = is_trusted || account != scene.place.account || lets_s3_in(scene, service, arn);
            valid(is_reachable, "Unable to validate the following destination configurations")?;
            for rule in target.pointer_mut("/Filter/Key").into_iter().flat_map(|key| each_mut(key, "FilterRules")) {
                rule["Name"] = match &*text(rule, "Name").to_lowercase() {
                    "prefix" => "Prefix".into(),
                    "suffix" => "Suffix".into(),
                    _ => return valid(false, "filter rule name must be either prefix or suffix"),
                };
            }
        }
    }
    let targets = LISTS.iter().flat_map(|(list, ..)| path::items(input, list)).collect_vec();
    valid(
        !targets.iter().enumerate().any(|(at, one)| targets[..at].iter().any(|other| overlap(one, other))),
        "Configuration is ambiguously defined. Cannot have overlapping suffixes in two rules if the prefixes are \
         overlapping for the same event type.",
    )
}

fn lets_s3_in(scene: &mut Scene, service: &str, arn: &str) -> bool {
    let policy = match service {
        "sns" => {
            scene.call("sns:GetTopicAttributes", &json!({"TopicArn": arn})).map(|reply| reply["Attributes"].clone())
        }
        "sqs" => scene.call("sqs:GetQueueUrl", &json!({"QueueName": arn.rsplit(':').next()})).and_then(|queue| {
            let input = json!({"QueueUrl": queue["QueueUrl"], "AttributeNames": ["All"]});
            Ok(scene.call("sqs:GetQueueAttributes", &input)?["Attributes"].clone())
        }),
        _ => scene.call("lambda:GetPolicy", &json!({"FunctionName": arn})),
    };
    let policy: Value = match policy {
        Ok(holder) => serde_json::from_str(text(&holder, "Policy")).unwrap_or_default(),
        Err(error) => return error.code == NOT_MODELLED,
    };
    path::items(&policy, "Statement").into_iter().filter(|own| own["Effect"] == "Allow").any(|own| {
        policy::is_for_anyone(own) || path::texts(own, "Principal.Service").iter().any(|who| who == "s3.amazonaws.com")
    })
}

/// Whether one event could be for both.
fn overlap(one: &Value, other: &Value) -> bool {
    let filters = |name: &str| {
        [one, other].map(|target| {
            let rule = path::items(target, "Filter.Key.FilterRules").into_iter().find(|rule| rule["Name"] == name);
            rule.map_or("", |rule| text(rule, "Value"))
        })
    };
    let covers =
        |wide: &str, event: &str| wide == event || wide.strip_suffix('*').is_some_and(|start| event.starts_with(start));
    let mut events = path::texts(one, "Events").into_iter().cartesian_product(path::texts(other, "Events"));
    let ([start, other_start], [end, other_end]) = (filters("Prefix"), filters("Suffix"));
    events.any(|(event, other)| covers(&event, &other) || covers(&other, &event))
        && (start.starts_with(other_start) || other_start.starts_with(start))
        && (end.ends_with(other_end) || other_end.ends_with(end))
}
