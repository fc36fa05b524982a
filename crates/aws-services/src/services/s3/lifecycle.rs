//! Lifecycle rules: checked and kept, but never carried out.

use itertools::Itertools;

use super::*;

pub(super) const RULES: Part = Part {
    name: "s3_bucket_lifecycle_configuration",
    put: "PutBucketLifecycleConfiguration",
    get: Some("GetBucketLifecycleConfiguration"),
    remove: Some("DeleteBucketLifecycle"),
    absent: absent("NoSuchLifecycleConfiguration", "The lifecycle configuration does not exist"),
    check,
    ..Part::PLAIN
};

const ACTIONS: [&str; 5] = [
    "Expiration",
    "Transitions",
    "NoncurrentVersionExpiration",
    "NoncurrentVersionTransitions",
    "AbortIncompleteMultipartUpload",
];

fn check(scene: &mut Scene, bucket: &Record, input: &mut Value) -> Outcome<()> {
    let rules = path::items(input, "Rules");
    well_formed((1..=1000).contains(&rules.len()))?;
    rules.into_iter().try_for_each(|rule| check_filter(rule).and_then(|()| check_actions(rule)))?;
    let message = "Rule ID must be unique. Found same ID for more than one rule";
    require(name_rules(scene, input, "Rules", "ID"), "InvalidArgument", message)?;
    if !has(input, "TransitionDefaultMinimumObjectSize") && !directory::is_name(&bucket.id) {
        input["TransitionDefaultMinimumObjectSize"] = "all_storage_classes_128K".into();
    }
    Ok(())
}

fn check_filter(rule: &Value) -> Outcome<()> {
    require(text(rule, "ID").len() <= 255, "InvalidArgument", "ID length should not exceed allowed limit of 255")?;
    well_formed(has(rule, "Filter") != has(rule, "Prefix"))?;
    // Several conditions must stand inside an `And`.
    well_formed(rule["Filter"].as_object().is_none_or(|conditions| conditions.len() <= 1))?;
    let keys = [path::texts(rule, "Filter.Tag.Key"), path::texts(rule, "Filter.And.Tags.Key")].concat();
    require(keys.iter().all_unique(), "InvalidRequest", "Duplicate Tag Keys are not allowed.")?;
    let has_abort = has(rule, "AbortIncompleteMultipartUpload");
    let message = "AbortIncompleteMultipartUpload cannot be specified with Tags.";
    require(keys.is_empty() || !has_abort, "InvalidRequest", message)?;
    let clears_markers = rule["Expiration"]["ExpiredObjectDeleteMarker"] == true;
    require(
        keys.is_empty() || !clears_markers,
        "InvalidRequest",
        "ExpiredObjectDeleteMarker cannot be specified with Tags.",
    )
}

fn check_actions(rule: &Value) -> Outcome<()> {
    let has_action = ACTIONS.iter().any(|action| !path::items(rule, action).is_empty());
    require(has_action, "InvalidRequest", "At least one action needs to be specified in a rule")?;
    well_formed(rule["Expiration"].as_object().is_none_or(|when| when.len() <= 1))?;
    for date in [path::texts(rule, "Expiration.Date"), path::texts(rule, "Transitions.Date")].concat() {
        require(date.ends_with("T00:00:00Z"), "InvalidArgument", "'Date' must be at midnight GMT")?;
    }
    for (expiry, moves, days) in [
        ("Expiration", "Transitions", "Days"),
        ("NoncurrentVersionExpiration", "NoncurrentVersionTransitions", "NoncurrentDays"),
    ] {
        let name = moves.trim_end_matches('s');
        let message = format!("'StorageClass' must be different for '{name}' actions in same 'Rule'");
        require(path::texts(&rule[moves], "StorageClass").iter().all_unique(), "InvalidRequest", message)?;
        let Some(last_day) = rule[expiry][days].as_i64() else { continue };
        require(last_day > 0, "InvalidArgument", format!("'{days}' for {expiry} action must be a positive integer"))?;
        let is_last = path::values(&rule[moves], days).iter().all(|day| day.as_i64() < Some(last_day));
        let message = format!("'{days}' in the {expiry} action must be greater than '{days}' in the {name} action");
        require(is_last, "InvalidArgument", message)?;
    }
    Ok(())
}
