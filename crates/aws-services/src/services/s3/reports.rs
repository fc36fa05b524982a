//! What S3 is asked to report about a bucket's objects, and their archiving. No report is written.

use super::*;

const ENTRY: Part = Part {
    key: Some("Id"),
    absent: absent("NoSuchConfiguration", "The specified configuration does not exist."),
    ..Part::PLAIN
};

pub(super) const INVENTORY: Part = Part {
    name: "s3_bucket_inventory",
    put: "PutBucketInventoryConfiguration",
    get: Some("GetBucketInventoryConfiguration"),
    list: Some(("ListBucketInventoryConfigurations", "InventoryConfigurationList")),
    remove: Some("DeleteBucketInventoryConfiguration"),
    check: |_, bucket, input| {
        let is_arn = text(input, "Destination.S3BucketDestination.Bucket").starts_with("arn:");
        require(is_arn, "InvalidS3DestinationBucket", "Invalid bucket ARN.")?;
        has_room(bucket, "s3_bucket_inventory", input)
    },
    ..ENTRY
};

pub(super) const ANALYTICS: Part = Part {
    name: "s3_bucket_analytics_configuration",
    put: "PutBucketAnalyticsConfiguration",
    get: Some("GetBucketAnalyticsConfiguration"),
    list: Some(("ListBucketAnalyticsConfigurations", "AnalyticsConfigurationList")),
    remove: Some("DeleteBucketAnalyticsConfiguration"),
    check: |_, bucket, input| has_room(bucket, "s3_bucket_analytics_configuration", input),
    ..ENTRY
};

pub(super) const METRICS: Part = Part {
    name: "s3_bucket_metric",
    put: "PutBucketMetricsConfiguration",
    get: Some("GetBucketMetricsConfiguration"),
    list: Some(("ListBucketMetricsConfigurations", "MetricsConfigurationList")),
    remove: Some("DeleteBucketMetricsConfiguration"),
    check: |_, bucket, input| has_room(bucket, "s3_bucket_metric", input),
    ..ENTRY
};

pub(super) const TIERING: Part = Part {
    name: "s3_bucket_intelligent_tiering_configuration",
    put: "PutBucketIntelligentTieringConfiguration",
    get: Some("GetBucketIntelligentTieringConfiguration"),
    list: Some(("ListBucketIntelligentTieringConfigurations", "IntelligentTieringConfigurationList")),
    remove: Some("DeleteBucketIntelligentTieringConfiguration"),
    check: |_, bucket, input| {
        well_formed(!path::items(input, "Tierings").is_empty())?;
        for tier in path::items(input, "Tierings") {
            let name = text(tier, "AccessTier");
            let least = if name == "ARCHIVE_ACCESS" { 90 } else { 180 };
            let fits = tier["Days"].as_i64().is_some_and(|days| (least..=730).contains(&days));
            require(
                fits,
                "InvalidArgument",
                format!("Days specified in {name} tier should be between {least} and 730"),
            )?;
        }
        has_room(bucket, "s3_bucket_intelligent_tiering_configuration", input)
    },
    ..ENTRY
};

fn has_room(bucket: &Record, part: &str, input: &Value) -> Outcome<()> {
    well_formed(input["Filter"].as_object().is_none_or(|conditions| conditions.len() <= 1))?;
    require(
        bucket.entries(part).filter(|(id, _)| input["Id"] != **id).count() < 1000,
        "TooManyConfigurations",
        "You are attempting to create a new configuration but have already reached the 1,000-configuration limit.",
    )
}

pub(super) const METADATA: Part = Part {
    name: METADATA_NAME,
    put: "CreateBucketMetadataConfiguration",
    get: Some("GetBucketMetadataConfiguration"),
    remove: Some("DeleteBucketMetadataConfiguration"),
    absent: Absent::Refused(NO_METADATA),
    check: create_metadata,
    ..Part::PLAIN
};

pub static TABLE_CREATION: Timing = Timing::seconds("s3_metadata_table", 60);
const METADATA_NAME: &str = "s3_bucket_metadata_configuration";
const NO_METADATA: Refusal =
    Refusal { code: "MetadataConfigurationNotFound", message: "The metadata configuration was not found" };
const RESULT: &str = "GetBucketMetadataConfigurationResult.MetadataConfigurationResult";
const TABLE_BUCKET: &str = "s3tables:{region}:{account}:bucket/aws-s3";
const TABLES: [(&str, &str); 2] =
    [("JournalTableConfiguration", "journal"), ("InventoryTableConfiguration", "inventory")];

fn create_metadata(scene: &mut Scene, bucket: &Record, input: &mut Value) -> Outcome<()> {
    let message = "A metadata configuration already exists for this bucket.";
    require(bucket.part(METADATA_NAME, "").is_none(), "MetadataConfigurationAlreadyExists", message)?;
    let mut shown = json!({});
    *path::place(&mut shown, RESULT) = json!({
        "DestinationResult": {
            "TableBucketType": "aws", "TableBucketArn": scene.place.arn(TABLE_BUCKET, ""),
            "TableNamespace": format!("b_{}", bucket.id.replace('.', "_")),
        },
        "InventoryTableConfigurationResult": {"ConfigurationState": "DISABLED"},
    });
    *input = with_tables(scene, bucket, shown, input)?;
    Ok(())
}

pub(super) fn update_metadata(scene: &mut Scene, input: &Value) -> Outcome {
    let mut bucket = bucket_in(scene, input)?.clone();
    let shown =
        bucket.part(METADATA_NAME, "").cloned().ok_or_else(|| refusal(NO_METADATA.code, NO_METADATA.message))?;
    let shown = with_tables(scene, &bucket, shown, input)?;
    set(&mut bucket, &METADATA, shown);
    scene.put(bucket);
    Ok(json!({}))
}

fn with_tables(scene: &mut Scene, bucket: &Record, mut shown: Value, input: &Value) -> Outcome {
    let days = path::at(input, "JournalTableConfiguration.RecordExpiration.Days").as_i64();
    require(days.is_none_or(|days| days >= 7), "InvalidArgument", "Records must be kept for at least 7 days.")?;
    for (member, name) in TABLES.into_iter().filter(|(member, _)| has(input, member)) {
        let table = path::place(&mut shown, &format!("{RESULT}.{member}Result"));
        if input[member]["ConfigurationState"] == "DISABLED" {
            *table = json!({});
        } else if !has(table, "TableName") {
            let arn = format!("{}/table/{}", scene.place.arn(TABLE_BUCKET, ""), scene.uuid(&bucket.id));
            *table = json!({"TableName": name, "TableArn": arn, "TableStatus": "CREATING"});
            scene.after(scene.duration(&TABLE_CREATION), bucket, activate_tables);
        }
        *table = path::merged(table.take(), &input[member]);
    }
    Ok(shown)
}

fn activate_tables(_: &mut Scene, bucket: &mut Record) {
    let Some(shown) = bucket.entries_mut(METADATA_NAME).get_mut("") else { return };
    for (member, _) in TABLES {
        if let Some(status) = path::place(shown, &format!("{RESULT}.{member}Result")).get_mut("TableStatus") {
            *status = "ACTIVE".into();
        }
    }
}
