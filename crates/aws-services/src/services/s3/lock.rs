//! Object Lock: retention periods and legal holds, which keep a version from being deleted.

use std::time::{Duration, SystemTime};

use super::contents::{Version, version_mut};
use super::*;

pub(super) const CONFIGURATION: Part = Part {
    name: "s3_bucket_object_lock_configuration",
    put: "PutObjectLockConfiguration",
    get: Some("GetObjectLockConfiguration"),
    absent: absent("ObjectLockConfigurationNotFoundError", "Object Lock configuration does not exist for this bucket"),
    check,
    ..Part::PLAIN
};

const MODE: &str = "ObjectLockMode";
const UNTIL: &str = "ObjectLockRetainUntilDate";
const HOLD: &str = "ObjectLockLegalHoldStatus";

pub(super) fn is_enabled(bucket: &Record) -> bool {
    !setting(bucket, &CONFIGURATION).is_null()
}

pub(super) fn moment(timestamp: &str) -> Option<SystemTime> {
    humantime::parse_rfc3339_weak(timestamp).ok()
}

fn default_days(configuration: &Value) -> Option<i64> {
    let retention = &configuration["Rule"]["DefaultRetention"];
    retention["Days"].as_i64().xor(retention["Years"].as_i64().map(|years| years.saturating_mul(365)))
}

fn check(_: &mut Scene, bucket: &Record, input: &mut Value) -> Outcome<()> {
    well_formed(has(input, "ObjectLockEnabled"))?;
    if has(input, "Rule") {
        let days = default_days(input);
        well_formed(has(input, "Rule.DefaultRetention.Mode") && days.is_some())?;
        require(days > Some(0), "InvalidArgument", "Default retention period must be a positive integer value.")?;
        require(days <= Some(36_500), "InvalidArgument", "Default retention period is too large.")?;
    }
    let message = "Versioning must be 'Enabled' on the bucket to apply a Object Lock configuration";
    require(settings::versioning(bucket) == "Enabled", "InvalidBucketState", message)
}

fn needs_lock(bucket: &Record) -> Outcome<()> {
    require(is_enabled(bucket), "InvalidRequest", "Bucket is missing Object Lock Configuration")
}

fn in_future(until: &Value, now: SystemTime) -> Outcome<()> {
    let is_ahead = until.as_str().is_none_or(|until| moment(until) > Some(now));
    require(is_ahead, "InvalidArgument", "The retain until date must be in the future!")
}

/// The members that tell how a new object is locked.
pub(super) fn for_object(scene: &Scene, bucket: &Record, input: &Value) -> Outcome {
    let message = "x-amz-object-lock-retain-until-date and x-amz-object-lock-mode must both be supplied";
    require(has(input, MODE) == has(input, UNTIL), "InvalidArgument", message)?;
    if has(input, MODE) || has(input, HOLD) {
        needs_lock(bucket)?;
    }
    in_future(&input[UNTIL], scene.date)?;
    let configuration = setting(bucket, &CONFIGURATION);
    Ok(match default_days(configuration).filter(|_| !has(input, MODE)) {
        Some(days) => {
            let until =
                humantime::format_rfc3339_seconds(scene.date + Duration::from_secs(days.unsigned_abs() * 86_400));
            json!({MODE: text(configuration, "Rule.DefaultRetention.Mode"), UNTIL: until.to_string(), HOLD: input[HOLD]})
        }
        None => json!({MODE: input[MODE], UNTIL: input[UNTIL], HOLD: input[HOLD]}),
    })
}

/// Whether a delete asks to override governance mode.
pub(super) fn bypasses(bucket: &Record, input: &Value) -> Outcome<bool> {
    let bypasses = input["BypassGovernanceRetention"] == true;
    let message = "x-amz-bypass-governance-retention is only applicable to Object Lock enabled buckets.";
    require(!bypasses || is_enabled(bucket), "InvalidArgument", message)?;
    Ok(bypasses)
}

fn is_retained(version: &Version, now: SystemTime, bypasses: bool) -> bool {
    moment(text(&version.head, UNTIL)) > Some(now) && !(bypasses && version.head[MODE] == "GOVERNANCE")
}

fn unprotected(holds: bool) -> Outcome<()> {
    require(holds, "AccessDenied", "Access Denied because object protected by object lock.")
}

pub(super) fn may_delete(version: &Version, now: SystemTime, bypasses: bool) -> Outcome<()> {
    unprotected(version.head[HOLD] != "ON" && !is_retained(version, now, bypasses))
}

fn lockable<'a>(scene: &'a mut Scene, input: &Value) -> Outcome<&'a mut Version> {
    needs_lock(bucket_in(scene, input)?)?;
    version_mut(scene, input)
}

pub(super) fn put_hold(scene: &mut Scene, input: &Value) -> Outcome {
    well_formed(has(input, "LegalHold.Status"))?;
    lockable(scene, input)?.head[HOLD] = input["LegalHold"]["Status"].clone();
    Ok(json!({}))
}

/// A period can always be made longer.
pub(super) fn put_retention(scene: &mut Scene, input: &Value) -> Outcome {
    let (now, asked) = (scene.date, &input["Retention"]);
    let version = lockable(scene, input)?;
    well_formed(has(asked, "Mode") == has(asked, "RetainUntilDate"))?;
    in_future(&asked["RetainUntilDate"], now)?;
    let is_longer = moment(text(asked, "RetainUntilDate")) >= moment(text(&version.head, UNTIL));
    let extends = is_longer && asked["Mode"] == version.head[MODE];
    unprotected(extends || !is_retained(version, now, input["BypassGovernanceRetention"] == true))?;
    (version.head[MODE], version.head[UNTIL]) = (asked["Mode"].clone(), asked["RetainUntilDate"].clone());
    Ok(json!({}))
}

/// GetObjectLegalHold and GetObjectRetention.
pub(super) fn get(scene: &mut Scene, input: &Value) -> Outcome {
    let asked = if scene.action() == "GetObjectLegalHold" { HOLD } else { MODE };
    let head = &lockable(scene, input)?.head;
    let message = "The specified object does not have a ObjectLock configuration";
    require(has(head, asked), "NoSuchObjectLockConfiguration", message)?;
    Ok(json!({"LegalHold": {"Status": head[HOLD]}, "Retention": {"Mode": head[MODE], "RetainUntilDate": head[UNTIL]}}))
}
