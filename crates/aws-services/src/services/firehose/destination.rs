//! A stream's one destination. A create, an update and a description each have their own names for its members.

use itertools::Itertools;

use super::*;
use crate::services::iam::role::is_assumable;

const S3: &str = "S3DestinationDescription";
const EXTENDED_S3: &str = "ExtendedS3DestinationDescription";
const BACKUP: &str = "S3BackupDescription";
const VPC: &str = "VpcConfigurationDescription";
/// Converting and partitioning records need a buffer of this many megabytes.
const LARGE_BUFFER: u64 = 64;

/// The texts of every member of this name, at any depth.
pub(super) fn all_named(value: &Value, name: &str) -> Vec<String> {
    let inner = path::items(value, "").into_iter().filter_map(Value::as_object).flat_map(|members| members.values());
    path::texts(value, name).into_iter().chain(inner.flat_map(|own| all_named(own, name))).unique().collect()
}

pub(super) fn check_roles(scene: &Scene, value: &Value) -> Outcome<()> {
    match all_named(value, "RoleARN").iter().find(|role| !is_assumable(scene, role, "firehose.amazonaws.com")) {
        Some(role) => invalid(format!("Firehose is unable to assume role {role}. Please check the role provided.")),
        None => Ok(()),
    }
}

/// From the input's member that ends in `suffix`. What it leaves out stays as in `old`, if that is of the same type.
pub(super) fn described(scene: &mut Scene, old: &Value, input: &Value, suffix: &str) -> Outcome {
    let given =
        input.as_object().into_iter().flatten().filter_map(|(name, own)| Some((name.strip_suffix(suffix)?, own)));
    let Ok((kind, given)) = given.exactly_one() else {
        return invalid("Exactly one destination configuration is supported for a Firehose");
    };
    let member = if kind == "S3" { EXTENDED_S3.into() } else { format!("{kind}DestinationDescription") };
    let mut own = path::merged(json!({}), &old[&member]);
    for (name, value) in given.as_object().into_iter().flatten() {
        match name.as_str() {
            "S3Configuration" | "S3Update" => own[S3] = bucket(path::merged(own[S3].take(), value))?,
            "S3BackupConfiguration" | "S3BackupUpdate" => {
                own[BACKUP] = bucket(path::merged(own[BACKUP].take(), value))?
            }
            "VpcConfiguration" => own[VPC] = network(scene, value)?,
            _ => own[name] = value.clone(),
        }
    }
    check_roles(scene, &own)?;
    path::fill_in(&mut own, "", defaults(kind));
    if own["S3BackupMode"] == "Disabled" {
        own[BACKUP] = Value::Null;
    }
    let mut destination = json!({"DestinationId": "destinationId-000000000001"});
    if member == EXTENDED_S3 {
        own = bucket(own)?;
        check_processing(&own)?;
        destination[S3] = own.clone();
    }
    destination[member] = own;
    Ok(destination)
}

fn defaults(kind: &str) -> Value {
    let backup = match kind {
        "S3" | "ExtendedS3" | "Redshift" => "Disabled",
        "Splunk" => "FailedEventsOnly",
        "HttpEndpoint" | "Snowflake" | "Iceberg" => "FailedDataOnly",
        _ => "FailedDocumentsOnly",
    };
    json!({
        "S3BackupMode": backup, "CloudWatchLoggingOptions": {"Enabled": false},
        "ProcessingConfiguration": {"Enabled": false, "Processors": []},
        "RequestConfiguration": {"ContentEncoding": "NONE", "CommonAttributes": []},
    })
}

fn bucket(mut own: Value) -> Outcome {
    let defaults = json!({
        "CompressionFormat": "UNCOMPRESSED", "EncryptionConfiguration": {"NoEncryptionConfig": "NoEncryption"},
        "CloudWatchLoggingOptions": {"Enabled": false},
    });
    path::fill_in(&mut own, "", defaults);
    let size = if needs_large_buffer(&own) { 128 } else { 5 };
    path::fill_in(&mut own, "BufferingHints", json!({"SizeInMBs": size, "IntervalInSeconds": 300}));
    if path::text(&own, "Prefix").is_some_and(|prefix| prefix.contains("!{"))
        && path::text(&own, "ErrorOutputPrefix").is_none()
    {
        return invalid("ErrorOutputPrefix cannot be null or empty when Prefix contains expressions");
    }
    Ok(own)
}

fn converts(own: &Value) -> bool {
    let conversion = &own["DataFormatConversionConfiguration"];
    !conversion.is_null() && conversion["Enabled"] != false
}

fn partitions(own: &Value) -> bool {
    own["DynamicPartitioningConfiguration"]["Enabled"] == true
}

fn needs_large_buffer(own: &Value) -> bool {
    converts(own) || partitions(own)
}

fn check_processing(own: &Value) -> Outcome<()> {
    if needs_large_buffer(own) && own["BufferingHints"]["SizeInMBs"].as_u64() < Some(LARGE_BUFFER) {
        let feature = if converts(own) { "data format conversion" } else { "Dynamic Partitioning" };
        return invalid(format!("BufferingHints.SizeInMBs must be at least {LARGE_BUFFER} when {feature} is enabled."));
    }
    if converts(own) && own["CompressionFormat"] != "UNCOMPRESSED" {
        return invalid(
            "The S3 destination's compression format must be set to UNCOMPRESSED when data format conversion is enabled.",
        );
    }
    if !partitions(own) && path::text(own, "Prefix").is_some_and(|prefix| prefix.contains("!{partitionKeyFrom")) {
        return invalid("Dynamic Partitioning Namespaces can't be part of a prefix expression when it is not enabled.");
    }
    Ok(())
}

fn network(scene: &mut Scene, given: &Value) -> Outcome {
    let subnets = scene.call("ec2:DescribeSubnets", &json!({"SubnetId": given["SubnetIds"]}));
    let vpc = path::text(&subnets.or_else(|error| invalid(error.message))?, "subnetSet.vpcId");
    Ok(path::merged(json!({"VpcId": vpc}), given))
}
