//! S3. Buckets are the only kinds: their configurations and their objects go with them.

use super::prelude::*;

mod access;
mod contents;
mod dangers;
mod encryption;
mod lifecycle;
mod listing;
mod lock;
mod multipart;
mod notification;
mod object;
mod policy;
mod replication;
mod reports;
mod settings;
mod tags;

kinds! {
    bucket,
    directory,
}

pub static SERVICE: Service = Service {
    id: "s3",
    kinds: KINDS,
    other_types: &["s3_bucket_object", "s3_object_copy"],
    data_sources: &[
        "canonical_user_id",
        "s3_bucket",
        "s3_bucket_object",
        "s3_bucket_objects",
        "s3_bucket_policy",
        "s3_directory_buckets",
        "s3_object",
        "s3_objects",
    ],
    reaches: &[
        Reach {
            action: "PutBucketNotificationConfiguration",
            at: &[
                "NotificationConfiguration.TopicConfigurations.TopicArn",
                "NotificationConfiguration.QueueConfigurations.QueueArn",
                "NotificationConfiguration.LambdaFunctionConfigurations.LambdaFunctionArn",
            ],
        },
        Reach { action: "PutBucketReplication", at: &["ReplicationConfiguration.Rules.Destination.Bucket"] },
    ],
    dangers: dangers::ALL,
    invalid: "MalformedXML",
    unchecked: &["ACL", "CopySource", "LocationConstraint", "StorageClass"],
    timings: &[&bucket::NAME_RELEASE, &reports::TABLE_CREATION],
    quotas: &[&bucket::QUOTA, &directory::QUOTA],
    admit: bucket::admit,
    ..Service::PLAIN
};

/// The bucket of either kind that an input names.
fn bucket_in<'a>(scene: &'a Scene, input: &Value) -> Outcome<&'a Record> {
    let is_directory = directory::KIND.id.first_in(input, &scene.place).is_some();
    scene.named(if is_directory { &directory::KIND } else { &bucket::KIND }, input)
}

/// The text at a path, or nothing.
fn text<'a>(value: &'a Value, at: &str) -> &'a str {
    path::at(value, at).as_str().unwrap_or_default()
}

fn has(value: &Value, at: &str) -> bool {
    !path::at(value, at).is_null()
}

/// The structures in a list member, to change.
fn each_mut<'a>(value: &'a mut Value, member: &str) -> impl Iterator<Item = &'a mut Value> + use<'a> {
    value.get_mut(member).and_then(Value::as_array_mut).into_iter().flatten().filter(|item| item.is_object())
}

/// What was last put for one of a bucket's settings, or null.
fn setting<'a>(bucket: &'a Record, part: &Part) -> &'a Value {
    bucket.part(part.name, "").unwrap_or(&Value::Null)
}

fn set(bucket: &mut Record, part: &Part, value: Value) {
    bucket.entries_mut(part.name).insert(String::new(), value);
}

const fn absent(code: &'static str, message: &'static str) -> Absent {
    Absent::Refused(Refusal { code, message })
}

fn require(holds: bool, code: &str, message: impl Into<String>) -> Outcome<()> {
    if holds { Ok(()) } else { refuse(code, message) }
}

/// S3 checks much by its XML schema, and then does not say what was wrong.
fn well_formed(holds: bool) -> Outcome<()> {
    let message = "The XML you provided was not well-formed or did not validate against our published schema";
    require(holds, "MalformedXML", message)
}

/// Gives each rule that has no id one, and says whether all ids differ.
fn name_rules(scene: &mut Scene, configuration: &mut Value, list: &str, id: &str) -> bool {
    use itertools::Itertools;
    for rule in each_mut(configuration, list).filter(|rule| text(rule, id).is_empty()) {
        rule[id] = contents::base64(scene.uuid("s3 rule").as_bytes()).into();
    }
    path::texts(&configuration[list], id).iter().all_unique()
}
