//! Directory buckets, which live in one zone and have few of a bucket's features.

use std::time::Duration;

use super::contents::Contents;
use super::*;
use crate::ec2::{zone_id, zones};

/// It has tags, but does not declare them: a sweep by tag would have to list these buckets through an endpoint that
/// most regions lack.
pub static KIND: Kind = Kind {
    name: "s3_directory_bucket",
    service: "s3",
    id: Id {
        named: Naming::At(&["Bucket", "ResourceArn", "Name"]),
        of_reference: Some(|reference, place| KIND.id.of_plain(reference, place).filter(|id| is_name(id))),
        arn: "s3express:{region}:{account}:bucket/{id}",
        input: |it| json!({"Bucket": it.id}),
        stamp_at: Some("CreationDate"),
        ..Id::NAME
    },
    create: Create { actions: &["CreateBucket"], repeat: |_, _| Repeat::Conflict(bucket::OWNED), ..Create::PLAIN },
    read: Read {
        action: "ListDirectoryBuckets",
        input: Some(|_| json!({})),
        at: "Buckets",
        missing: bucket::MISSING,
        ..Read::PLAIN
    },
    list: List { action: "ListDirectoryBuckets", at: "Buckets", ..List::PLAIN },
    changes: &[
        "AbortMultipartUpload",
        "CompleteMultipartUpload",
        "CopyObject",
        "CreateMultipartUpload",
        "CreateSession",
        "DeleteObjects",
        "UploadPart",
        "UploadPartCopy",
        "s3control:TagResource",
        "s3control:UntagResource",
    ],
    lookups: &[
        "GetObject",
        "GetObjectAttributes",
        "HeadBucket",
        "ListMultipartUploads",
        "ListParts",
        "s3control:ListTagsForResource",
    ],
    parts: &[
        encryption::DEFAULT,
        lifecycle::RULES,
        object::OBJECT,
        policy::POLICY,
        reports::INVENTORY,
        reports::METRICS,
    ],
    delete: Delete {
        actions: &["DeleteBucket"],
        first: &[
            bucket::ABORT_UPLOADS,
            Clear {
                list: "ListObjectsV2",
                remove: "DeleteObjects",
                inputs: |it, page| bucket::deletion(it.input(), page),
            },
        ],
        ..Delete::PLAIN
    },
    example: Example {
        needs: &[],
        input: |given| {
            let zone = zone_id(&format!("{}a", given.place.region));
            json!({"Bucket": format!("{}--{zone}{SUFFIX}", given.name), "CreateBucketConfiguration": {
                "Location": {"Type": "AvailabilityZone", "Name": zone},
                "Bucket": {"Type": "Directory", "DataRedundancy": "SingleAvailabilityZone"},
            }})
        },
    },
    embedded: Rules { quota: Some(&QUOTA), make, delete, handlers: &[("CreateSession", session)], ..Rules::PLAIN },
    ..Kind::PLAIN
};

const SUFFIX: &str = "--x-s3";
pub(super) const STORAGE_CLASS: &str = "EXPRESS_ONEZONE";
pub static QUOTA: Quota = Quota { name: "s3_directory_bucket", usual: 100, ..bucket::QUOTA };

pub(super) fn is_name(name: &str) -> bool {
    name.ends_with(SUFFIX)
}

pub(super) fn supports(action: &str) -> Outcome<()> {
    let is_declared = crate::services::roles("s3", action).iter().any(|(kind, _)| **kind == KIND);
    require(is_declared, "NotImplemented", "A header you provided implies functionality that is not implemented")
}

fn make(scene: &mut Scene, bucket: &mut Record, input: &Value) -> Outcome<()> {
    let (configuration, name) = (&input["CreateBucketConfiguration"], &bucket.id);
    let zone = text(configuration, "Location.Name");
    let is_here = zones(&scene.place.region).iter().any(|own| zone_id(own) == zone);
    require(is_here, "InvalidLocationConstraint", "The specified location-constraint is not valid")?;
    let fits = name.ends_with(&format!("--{zone}{SUFFIX}")) && !name.contains('.');
    require(fits, "InvalidBucketName", "The specified bucket is not valid.")?;
    bucket.tags = tags::check(&configuration["Tags"])?;
    bucket.fields = json!({
        "Name": name, "BucketArn": scene.arn(bucket), "BucketRegion": scene.place.region,
        "BucketLocationType": "AvailabilityZone", "BucketLocationName": zone, "CreationDate": scene.timestamp(),
    });
    access::start(scene, bucket, input)
}

/// Unlike other buckets, it is kept by an unfinished upload too.
fn delete(scene: &mut Scene, bucket: &mut Record, _: &Value) -> Outcome<Afterwards> {
    let contents = Contents::of(scene, bucket);
    let is_empty = contents.objects.is_empty() && contents.uploads.is_empty();
    require(is_empty, "BucketNotEmpty", "The bucket you tried to delete is not empty")?;
    Contents::forget(scene, bucket);
    Ok(Afterwards::Gone)
}

fn session(scene: &mut Scene, input: &Value) -> Outcome {
    scene.named(&KIND, input)?;
    let end = humantime::format_rfc3339_seconds(scene.date + Duration::from_secs(300)).to_string();
    Ok(json!({"Credentials": {
        "AccessKeyId": scene.word("s3 session", 20), "SecretAccessKey": scene.word("s3 session", 40),
        "SessionToken": scene.word("s3 session", 64), "Expiration": end,
    }}))
}
