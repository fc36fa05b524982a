//! The buckets that a balancer logs to. It tries each with a test file, which then stays in the bucket.

use wildmatch::WildMatch;

use super::*;

const TEST_FILES: [(&str, &str); 3] = [
    ("access_logs", "ELBAccessLogTestFile"),
    ("connection_logs", "ELBConnectionLogTestFile"),
    ("health_check_logs", "ELBHealthCheckLogTestFile"),
];

pub fn try_all(scene: &mut Scene, balancer: &Record) -> Outcome<()> {
    let mut files = Vec::new();
    for (log, file) in TEST_FILES {
        let [enabled, bucket, prefix] =
            ["enabled", "bucket", "prefix"].map(|setting| attributes::value(balancer, &format!("{log}.s3.{setting}")));
        if enabled != "true" {
            continue;
        }
        if bucket.is_empty() {
            return invalid(format!("The value of '{log}.s3.bucket' cannot be empty"));
        }
        if prefix.starts_with('/') || prefix.ends_with('/') {
            return invalid(format!("The value of '{log}.s3.prefix' cannot start or end with '/'"));
        }
        let key = format!("{prefix}/AWSLogs/{}/{file}", scene.place.account).trim_start_matches('/').to_owned();
        check_policy(scene, bucket, &key)?;
        files.push(json!({"Bucket": bucket, "Key": key}));
    }
    files
        .iter()
        .try_for_each(|file| scene.call("s3:PutObject", file).map(drop).or_else(|error| misconfigured(error.message)))
}

/// Some statement must let someone write there. Who that is, and on what condition, is not looked at.
fn check_policy(scene: &mut Scene, bucket: &str, key: &str) -> Outcome<()> {
    let policy: Value = match scene.call("s3:GetBucketPolicy", &json!({"Bucket": bucket})) {
        Err(error) if error.code == "NoSuchBucket" => {
            return misconfigured(format!("S3Bucket: {bucket} does not exist"));
        }
        reply => {
            serde_json::from_str(reply.unwrap_or_default()["Policy"].as_str().unwrap_or_default()).unwrap_or_default()
        }
    };
    let object = scene.place.arn("s3:::{id}", &format!("{bucket}/{key}"));
    let covers = |statement: &Value, at: &str, wanted: &str| {
        path::texts(statement, at).iter().any(|pattern| WildMatch::new_case_insensitive(pattern).matches(wanted))
    };
    let allows = |own: &Value| {
        own["Effect"] == "Allow" && covers(own, "Action", "s3:PutObject") && covers(own, "Resource", &object)
    };
    match path::items(&policy, "Statement").into_iter().any(allows) {
        true => Ok(()),
        false => misconfigured(format!("Access Denied for bucket: {bucket}. Please check S3bucket permission")),
    }
}
