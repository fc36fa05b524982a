//! A bucket's smaller settings.

use super::*;

pub(super) const VERSIONING: Part = Part {
    name: "s3_bucket_versioning",
    put: "PutBucketVersioning",
    get: Some("GetBucketVersioning"),
    check: check_versioning,
    ..Part::PLAIN
};

pub(super) const ACCELERATION: Part = Part {
    name: "s3_bucket_accelerate_configuration",
    put: "PutBucketAccelerateConfiguration",
    get: Some("GetBucketAccelerateConfiguration"),
    check: |_, bucket, input| {
        well_formed(has(input, "Status"))?;
        let message = "S3 Transfer Acceleration is not supported for buckets with periods (.) in their names";
        require(!bucket.id.contains('.'), "InvalidRequest", message)
    },
    ..Part::PLAIN
};

pub(super) const PAYMENT: Part = Part {
    name: "s3_bucket_request_payment_configuration",
    put: "PutBucketRequestPayment",
    get: Some("GetBucketRequestPayment"),
    absent: Absent::Shows(|| json!({"Payer": "BucketOwner"})),
    ..Part::PLAIN
};

pub(super) const LOGGING: Part = Part {
    name: "s3_bucket_logging",
    put: "PutBucketLogging",
    get: Some("GetBucketLogging"),
    check: check_logging,
    ..Part::PLAIN
};

pub(super) const CORS: Part = Part {
    name: "s3_bucket_cors_configuration",
    put: "PutBucketCors",
    get: Some("GetBucketCors"),
    remove: Some("DeleteBucketCors"),
    absent: absent("NoSuchCORSConfiguration", "The CORS configuration does not exist"),
    check: check_cors,
    ..Part::PLAIN
};

pub(super) const WEBSITE: Part = Part {
    name: "s3_bucket_website_configuration",
    put: "PutBucketWebsite",
    get: Some("GetBucketWebsite"),
    remove: Some("DeleteBucketWebsite"),
    absent: absent("NoSuchWebsiteConfiguration", "The specified bucket does not have a website configuration"),
    check: check_website,
    ..Part::PLAIN
};

/// `Enabled`, `Suspended`, or nothing if it has never been set.
pub(super) fn versioning(bucket: &Record) -> &str {
    text(setting(bucket, &VERSIONING), "Status")
}

fn check_versioning(_: &mut Scene, bucket: &Record, input: &mut Value) -> Outcome<()> {
    require(
        has(input, "Status"),
        "IllegalVersioningConfigurationException",
        "The Versioning element must be specified",
    )?;
    if has(input, "MFA") {
        return not_modelled("S3's MFA delete");
    }
    require(input["MFADelete"] != "Enabled", "AccessDenied", "Mfa Authentication must be used for this request")?;
    if input["Status"] == "Enabled" {
        return Ok(());
    }
    let message = "An Object Lock configuration is present on this bucket, so the versioning state cannot be changed.";
    require(!lock::is_enabled(bucket), "InvalidBucketState", message)?;
    let message = "A replication configuration is present on this bucket, so you cannot change the versioning state. \
                   To change the versioning state, first delete the replication configuration.";
    require(setting(bucket, &replication::RULES).is_null(), "InvalidBucketState", message)
}

fn check_logging(scene: &mut Scene, bucket: &Record, input: &mut Value) -> Outcome<()> {
    let Some(logging) = input.get("LoggingEnabled") else { return Ok(()) };
    let Some(target) = scene.find(&bucket::KIND, text(logging, "TargetBucket")) else {
        return refuse("InvalidTargetBucketForLogging", "The target bucket for logging does not exist");
    };
    if target.text("BucketRegion") != bucket.text("BucketRegion") {
        return refuse("CrossLocationLoggingProhibitted", "Cross S3 location logging not allowed. ");
    }
    let may_grant = access::has_acls(target) || path::items(logging, "TargetGrants").is_empty();
    require(may_grant, "InvalidArgument", "Target grants not allowed for bucket owner enforced buckets")
}

fn check_cors(_: &mut Scene, _: &Record, input: &mut Value) -> Outcome<()> {
    let rules = path::items(input, "CORSRules");
    well_formed((1..=100).contains(&rules.len()))?;
    for rule in rules {
        let (methods, origins) = (path::texts(rule, "AllowedMethods"), path::texts(rule, "AllowedOrigins"));
        well_formed(!methods.is_empty() && !origins.is_empty())?;
        for method in methods {
            let message = format!("Found unsupported HTTP method in CORS config. Unsupported method is {method}");
            require(matches!(&*method, "GET" | "PUT" | "HEAD" | "POST" | "DELETE"), "InvalidRequest", message)?;
        }
        for origin in origins {
            let message = format!("AllowedOrigin \"{origin}\" can not have more than one wildcard.");
            require(origin.matches('*').count() <= 1, "InvalidRequest", message)?;
        }
        for header in path::texts(rule, "ExposeHeaders") {
            let message = format!(
                "ExposeHeader \"{header}\" contains wildcard. We currently do not support wildcard for ExposeHeader."
            );
            require(!header.contains('*'), "InvalidRequest", message)?;
        }
    }
    Ok(())
}

fn check_website(_: &mut Scene, _: &Record, input: &mut Value) -> Outcome<()> {
    let rules = path::items(input, "RoutingRules");
    if has(input, "RedirectAllRequestsTo") {
        let is_alone = rules.is_empty() && !has(input, "IndexDocument") && !has(input, "ErrorDocument");
        let message = "RedirectAllRequestsTo cannot be provided in conjunction with other Routing Rules.";
        return require(is_alone, "InvalidArgument", message);
    }
    let message = "A value for IndexDocument Suffix must be provided if RedirectAllRequestsTo is empty";
    require(has(input, "IndexDocument"), "InvalidArgument", message)?;
    let suffix = text(input, "IndexDocument.Suffix");
    require(
        !suffix.is_empty() && !suffix.contains('/'),
        "InvalidArgument",
        "The IndexDocument Suffix is not well formed",
    )?;
    let message = format!("{} routing rules provided, the number of routing rules is limited to 50.", rules.len());
    require(rules.len() <= 50, "InvalidRequest", message)?;
    for rule in rules {
        let has_both = has(rule, "Redirect.ReplaceKeyPrefixWith") && has(rule, "Redirect.ReplaceKeyWith");
        require(!has_both, "InvalidRequest", "You can only define ReplaceKeyPrefix or ReplaceKey but not both.")?;
        let message = "Condition cannot be empty. To redirect all requests without a condition, \
                       the condition element shouldn't be present.";
        require(rule["Condition"] != json!({}), "InvalidRequest", message)?;
    }
    Ok(())
}
