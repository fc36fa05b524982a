//! Replication rules: checked and kept. No object is copied.

use itertools::Itertools;

use super::*;

pub(super) const RULES: Part = Part {
    name: "s3_bucket_replication_configuration",
    put: "PutBucketReplication",
    get: Some("GetBucketReplication"),
    remove: Some("DeleteBucketReplication"),
    absent: absent("ReplicationConfigurationNotFoundError", "The replication configuration was not found"),
    check,
    ..Part::PLAIN
};

fn valid(holds: bool, message: &str) -> Outcome<()> {
    require(holds, "InvalidRequest", message)
}

fn check(scene: &mut Scene, bucket: &Record, input: &mut Value) -> Outcome<()> {
    let message = "Versioning must be 'Enabled' on the bucket to apply a replication configuration";
    valid(settings::versioning(bucket) == "Enabled", message)?;
    let configuration = &mut input["ReplicationConfiguration"];
    let rules = path::items(configuration, "Rules");
    well_formed((1..=1000).contains(&rules.len()))?;
    for rule in &rules {
        check_destination(scene, bucket, &rule["Destination"])?;
        check_rule(rule)?;
    }
    let mut priorities =
        rules.iter().filter(|rule| has(rule, "Filter")).map(|rule| rule["Priority"].as_i64().unwrap_or(0));
    valid(priorities.all_unique(), "Found duplicate priority.")?;
    require(name_rules(scene, configuration, "Rules", "ID"), "InvalidArgument", "Rule Id must be unique")
}

fn check_destination(scene: &Scene, source: &Record, destination: &Value) -> Outcome<()> {
    let arn = text(destination, "Bucket");
    require(arn.starts_with("arn:"), "InvalidArgument", "Invalid ARN")?;
    match scene.referred(&bucket::KIND, arn) {
        Some(bucket) => {
            valid(bucket.id != source.id, "Destination bucket cannot be the same as the source bucket.")?;
            valid(settings::versioning(bucket) == "Enabled", "Destination bucket must have versioning enabled.")
        }
        // Another account's bucket cannot be looked up.
        None => valid(
            destination["Account"].as_str().is_some_and(|own| own != scene.place.account),
            "Destination bucket must exist.",
        ),
    }
}

fn check_rule(rule: &Value) -> Outcome<()> {
    well_formed(!(has(rule, "Filter") && has(rule, "Prefix")))?;
    valid(
        !has(rule, "Filter") || has(rule, "DeleteMarkerReplication"),
        "DeleteMarkerReplication must be specified for this version of Cross Region Replication configuration schema.",
    )?;
    let is_by_tag = has(rule, "Filter.Tag") || !path::items(rule, "Filter.And.Tags").is_empty();
    valid(
        !is_by_tag || text(rule, "DeleteMarkerReplication.Status") != "Enabled",
        "Delete marker replication is not supported if any Tag filter is specified.",
    )?;
    let has_key = has(rule, "Destination.EncryptionConfiguration");
    match text(rule, "SourceSelectionCriteria.SseKmsEncryptedObjects.Status") {
        "Enabled" => valid(has_key, "ReplicaKmsKeyID must be specified if SseKmsEncryptedObjects tag is present."),
        "" => valid(!has_key, "SseKmsEncryptedObjects must be specified if EncryptionConfiguration is present."),
        _ => Ok(()),
    }
}
