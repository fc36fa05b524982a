//! A bucket's default encryption, and the key that a new object is said to be under. Nothing is encrypted.

use chaos_core::cloud::{ApiError, NOT_MODELLED};

use super::*;

pub(super) const DEFAULT: Part = Part {
    name: "s3_bucket_server_side_encryption_configuration",
    put: "PutBucketEncryption",
    get: Some("GetBucketEncryption"),
    remove: Some("DeleteBucketEncryption"),
    absent: Absent::Shows(|| configuration(first_rule())),
    check,
    ..Part::PLAIN
};

fn first_rule() -> Value {
    json!({
        "ApplyServerSideEncryptionByDefault": {"SSEAlgorithm": "AES256"},
        "BucketKeyEnabled": false,
        "BlockedEncryptionTypes": {"EncryptionType": ["SSE-C"]},
    })
}

fn configuration(rule: Value) -> Value {
    json!({"ServerSideEncryptionConfiguration": {"Rules": [rule]}})
}

fn rule_of(bucket: &Record) -> Value {
    path::merged(first_rule(), &setting(bucket, &DEFAULT)["ServerSideEncryptionConfiguration"]["Rules"][0])
}

/// S3 does not look for the key until an object needs it.
fn check(_: &mut Scene, bucket: &Record, input: &mut Value) -> Outcome<()> {
    let [rule] = path::items(input, "Rules")[..] else { return well_formed(false) };
    let by_default = &rule["ApplyServerSideEncryptionByDefault"];
    require(
        text(by_default, "KMSMasterKeyID").is_empty() || text(by_default, "SSEAlgorithm").starts_with("aws:kms"),
        "InvalidArgument",
        "a KMSMasterKeyID is not applicable if the default sse algorithm is not aws:kms or aws:kms:dsse",
    )?;
    let kept =
        path::merged(first_rule(), &json!({"BlockedEncryptionTypes": rule_of(bucket)["BlockedEncryptionTypes"]}));
    *input = configuration(path::merged(kept, rule));
    Ok(())
}

/// The members that tell how a new object is encrypted.
pub(super) fn for_object(scene: &mut Scene, bucket: &Record, input: &Value) -> Outcome {
    if has(input, "SSECustomerAlgorithm") {
        return not_modelled("S3's encryption with a customer's own key");
    }
    let rule = rule_of(bucket);
    let (algorithm, key) = match (text(input, "ServerSideEncryption"), text(input, "SSEKMSKeyId")) {
        ("", "") => {
            let by_default = &rule["ApplyServerSideEncryptionByDefault"];
            (text(by_default, "SSEAlgorithm"), text(by_default, "KMSMasterKeyID"))
        }
        asked => asked,
    };
    if !algorithm.starts_with("aws:kms") {
        let message = "Server Side Encryption with AWS KMS managed key requires HTTP header x-amz-server-side-encryption : aws:kms";
        require(key.is_empty(), "InvalidArgument", message)?;
        return Ok(json!({"ServerSideEncryption": algorithm}));
    }
    let has_bucket_key = input["BucketKeyEnabled"].as_bool().unwrap_or(rule["BucketKeyEnabled"] == true);
    let key = usable_key(scene, if key.is_empty() { "alias/aws/s3" } else { key })?;
    Ok(
        json!({"ServerSideEncryption": algorithm, "SSEKMSKeyId": key, "BucketKeyEnabled": has_bucket_key.then_some(true)}),
    )
}

/// The key's ARN. Another account's key cannot be looked up.
fn usable_key(scene: &mut Scene, key: &str) -> Outcome<String> {
    if key.split(':').nth(4).is_some_and(|account| account != scene.place.account) {
        return Ok(key.into());
    }
    let reply = match scene.call("kms:DescribeKey", &json!({"KeyId": key})) {
        Err(error) if error.code == NOT_MODELLED => return Ok(key.into()),
        Err(error) => return Err(ApiError::new(400, format!("KMS.{}", error.code), error.message)),
        Ok(reply) => reply,
    };
    let arn = text(&reply, "KeyMetadata.Arn");
    match text(&reply, "KeyMetadata.KeyState") {
        "Enabled" => Ok(arn.into()),
        "Disabled" => refuse("KMS.DisabledException", format!("{arn} is disabled.")),
        "PendingDeletion" => refuse("KMS.KMSInvalidStateException", format!("{arn} is pending deletion.")),
        _ => refuse("KMS.KMSInvalidStateException", format!("{arn} is not enabled.")),
    }
}
