//! Buckets: their names, their regions, and what a new one has.

use std::collections::HashMap;
use std::net::Ipv4Addr;
use std::time::Duration;

use super::contents::Contents;
use super::*;

pub static KIND: Kind = Kind {
    name: "s3_bucket",
    service: "s3",
    scope: Scope::Partition,
    id: Id {
        named: Naming::At(&["Bucket", "ResourceArn", "Name", "BucketArn"]),
        // An object's ARN, or an access point's, is not a bucket's.
        of_reference: Some(|reference, place| {
            KIND.id.of_plain(reference, place).filter(|id| !id.contains('/') && !directory::is_name(id))
        }),
        arn: "s3:::{id}",
        // Another account may take the name at any time, and let anyone in.
        input: |it| json!({"Bucket": it.id, "ExpectedBucketOwner": it.place.account}),
        ..Id::NAME
    },
    create: Create { actions: &["CreateBucket"], repeat, ..Create::PLAIN },
    read: Read {
        action: "HeadBucket",
        missing: MISSING,
        also_missing: &["NotFound"],
        elsewhere: &["Forbidden", "AccessDenied", "MovedPermanently", "PermanentRedirect"],
        ..Read::PLAIN
    },
    list: List {
        action: "ListBuckets",
        input: |place| json!({"BucketRegion": place.region, "MaxBuckets": 1000}),
        at: "Buckets",
        keeps: |bucket, place| bucket["BucketRegion"].as_str().is_none_or(|region| region == place.region),
        ..List::PLAIN
    },
    tags: Some(tags::OF_BUCKET),
    changes: &[
        "AbortMultipartUpload",
        "CompleteMultipartUpload",
        "CopyObject",
        "CreateMultipartUpload",
        "DeleteObjectTagging",
        "DeleteObjects",
        "PutObjectAcl",
        "PutObjectLegalHold",
        "PutObjectRetention",
        "PutObjectTagging",
        "UpdateBucketMetadataInventoryTableConfiguration",
        "UpdateBucketMetadataJournalTableConfiguration",
        "UploadPart",
        "UploadPartCopy",
    ],
    lookups: &[
        "GetBucketLocation",
        "GetBucketPolicyStatus",
        "GetObject",
        "GetObjectAcl",
        "GetObjectAttributes",
        "GetObjectLegalHold",
        "GetObjectRetention",
        "GetObjectTagging",
        "ListMultipartUploads",
        "ListObjectVersions",
        "ListObjects",
        "ListParts",
        "s3control:ListTagsForResource",
    ],
    parts: &[
        access::ACL,
        access::OWNERSHIP,
        access::PUBLIC_ACCESS_BLOCK,
        encryption::DEFAULT,
        lifecycle::RULES,
        lock::CONFIGURATION,
        notification::TARGETS,
        object::OBJECT,
        policy::POLICY,
        replication::RULES,
        reports::ANALYTICS,
        reports::INVENTORY,
        reports::METADATA,
        reports::METRICS,
        reports::TIERING,
        settings::ACCELERATION,
        settings::CORS,
        settings::LOGGING,
        settings::PAYMENT,
        settings::VERSIONING,
        settings::WEBSITE,
        tags::ABAC,
    ],
    delete: Delete { actions: &["DeleteBucket"], first: EMPTYING, ..Delete::PLAIN },
    example: Example {
        needs: &[],
        input: |given| match &*given.place.region {
            FIRST_REGION => json!({"Bucket": given.name}),
            region => json!({"Bucket": given.name, "CreateBucketConfiguration": {"LocationConstraint": region}}),
        },
    },
    embedded: Rules { quota: Some(&QUOTA), make, adopt, delete, listed, handlers: HANDLERS, ..Rules::PLAIN },
    ..Kind::PLAIN
};

const HANDLERS: &[(&str, Handler)] = &[
    ("AbortMultipartUpload", multipart::abort),
    ("CompleteMultipartUpload", multipart::complete),
    ("CopyObject", object::copy),
    ("CreateBucket", create),
    ("CreateMultipartUpload", multipart::create),
    ("DeleteBucketTagging", tags::replace),
    ("DeleteObject", object::delete),
    ("DeleteObjectTagging", tags::put_on_object),
    ("DeleteObjects", object::delete_many),
    ("GetBucketPolicyStatus", policy::status),
    ("GetObject", object::get),
    ("GetObjectAcl", access::get_object_acl),
    ("GetObjectAttributes", object::attributes),
    ("GetObjectLegalHold", lock::get),
    ("GetObjectRetention", lock::get),
    ("GetObjectTagging", tags::of_object),
    ("HeadObject", object::get),
    ("ListBuckets", list),
    ("ListMultipartUploads", listing::uploads),
    ("ListObjectVersions", listing::versions),
    ("ListObjects", listing::objects),
    ("ListObjectsV2", listing::objects),
    ("ListParts", multipart::list_parts),
    ("PutBucketTagging", tags::replace),
    ("PutObject", object::put),
    ("PutObjectAcl", access::put_object_acl),
    ("PutObjectLegalHold", lock::put_hold),
    ("PutObjectRetention", lock::put_retention),
    ("PutObjectTagging", tags::put_on_object),
    ("UpdateBucketMetadataInventoryTableConfiguration", reports::update_metadata),
    ("UpdateBucketMetadataJournalTableConfiguration", reports::update_metadata),
    ("UploadPart", multipart::upload_part),
    ("UploadPartCopy", multipart::upload_part),
    ("s3control:ListTagsForResource", tags::by_arn),
    ("s3control:TagResource", tags::by_arn),
    ("s3control:UntagResource", tags::by_arn),
];

/// The policy goes first, as it may forbid the rest. S3 refuses calls about locks in a bucket that has none, so they
/// are sent only for the versions that outlast a plain delete.
const EMPTYING: &[Clear] = &[
    Clear { list: "GetBucketLocation", remove: "DeleteBucketPolicy", inputs: |it, _| vec![it.input()] },
    ABORT_UPLOADS,
    Clear { list: "ListObjectVersions", remove: "DeleteObjects", inputs: |it, page| deletion(it.input(), page) },
    Clear {
        list: "ListObjectVersions",
        remove: "PutObjectLegalHold",
        inputs: |it, page| {
            let release = path::merged(it.input(), &json!({"LegalHold": {"Status": "OFF"}}));
            versions_in(page, "Versions").map(|version| path::merged(version, &release)).collect()
        },
    },
    Clear {
        list: "ListObjectVersions",
        remove: "DeleteObjects",
        inputs: |it, page| deletion(path::merged(it.input(), &json!({"BypassGovernanceRetention": true})), page),
    },
];

pub(super) const ABORT_UPLOADS: Clear = Clear {
    list: "ListMultipartUploads",
    remove: "AbortMultipartUpload",
    inputs: |it, page| {
        let abort = |upload: &Value| json!({"Key": upload["Key"], "UploadId": upload["UploadId"]});
        path::items(page, "Uploads").into_iter().map(|upload| path::merged(it.input(), &abort(upload))).collect()
    },
};

fn versions_in<'a>(page: &'a Value, list: &str) -> impl Iterator<Item = Value> + use<'a> {
    path::items(page, list).into_iter().map(|version| json!({"Key": version["Key"], "VersionId": version["VersionId"]}))
}

pub(super) fn deletion(input: Value, page: &Value) -> Vec<Value> {
    let all: Vec<Value> =
        ["Versions", "DeleteMarkers", "Contents"].into_iter().flat_map(|list| versions_in(page, list)).collect();
    let request = |some: &[Value]| path::merged(input.clone(), &json!({"Delete": {"Objects": some, "Quiet": true}}));
    all.chunks(object::MOST_KEYS).map(request).collect()
}

/// The region that S3 began in, which keeps its old rules.
const FIRST_REGION: &str = "us-east-1";
pub(super) const MISSING: Refusal = Refusal { code: "NoSuchBucket", message: "The specified bucket does not exist" };
pub(super) const OWNED: Refusal = Refusal {
    code: "BucketAlreadyOwnedByYou",
    message: "Your previous request to create the named bucket succeeded and you already own it.",
};
pub static QUOTA: Quota = Quota {
    name: "s3_bucket",
    usual: 10_000,
    code: "TooManyBuckets",
    message: "You have attempted to create more buckets than allowed",
};
/// Until a deleted bucket's name can be used in another region.
pub static NAME_RELEASE: Timing = Timing::seconds("s3_bucket_name_release", 3600);

/// The region of each deleted bucket, and when its name is free elsewhere.
#[derive(Clone, Default)]
struct HeldNames(HashMap<String, (String, Duration)>);

fn repeat(input: &Value, place: &Place) -> Repeat {
    let is_tagged = !path::items(input, tags::OF_BUCKET.on_create).is_empty();
    if place.region == FIRST_REGION && !is_tagged { Repeat::Adopts } else { Repeat::Conflict(OWNED) }
}

/// A bucket answers only in its own region, and only if its owner is the one expected.
pub(super) fn admit(scene: &mut Scene, input: &Value) -> Outcome<()> {
    let name = text(input, "Bucket");
    if name.starts_with("arn:") {
        return not_modelled("S3's access points");
    }
    if directory::is_name(name) {
        directory::supports(scene.action())?;
    }
    let Ok(bucket) = bucket_in(scene, input) else { return Ok(()) };
    let is_global = matches!(scene.action(), "CreateBucket" | "GetBucketLocation");
    require(
        is_global || bucket.text("BucketRegion") == scene.place.region,
        "PermanentRedirect",
        "The bucket you are attempting to access must be addressed using the specified endpoint. \
         Please send all future requests to this endpoint.",
    )?;
    let is_expected = input["ExpectedBucketOwner"].as_str().is_none_or(|owner| owner == scene.place.account);
    require(is_expected, "AccessDenied", "Access Denied")
}

fn is_valid_name(name: &str) -> bool {
    let is_plain = |letter: char| letter.is_ascii_lowercase() || letter.is_ascii_digit();
    let is_label = |label: &str| {
        label.starts_with(is_plain) && label.ends_with(is_plain) && label.chars().all(|c| is_plain(c) || c == '-')
    };
    (3..=63).contains(&name.len())
        && name.split('.').all(is_label)
        && name.parse::<Ipv4Addr>().is_err()
        && !["xn--", "sthree-", "amzn-s3-demo-"].iter().any(|reserved| name.starts_with(reserved))
        && !["-s3alias", "--ol-s3", ".mrap", "--table-s3"].iter().any(|reserved| name.ends_with(reserved))
}

/// The first region's endpoint makes buckets anywhere. Any other must be told its own region.
fn region_asked(input: &Value, endpoint: &str) -> Outcome<String> {
    let given = input["CreateBucketConfiguration"]["LocationConstraint"].as_str().filter(|given| !given.is_empty());
    let region = given.map_or(FIRST_REGION, |given| if given == "EU" { "eu-west-1" } else { given });
    if endpoint == FIRST_REGION {
        let is_region = region.split('-').count() >= 3 && region.ends_with(|last: char| last.is_ascii_digit());
        let message = "The specified location-constraint is not valid";
        require(is_region && given != Some(FIRST_REGION), "InvalidLocationConstraint", message)?;
    } else {
        let message = format!(
            "The {} location constraint is incompatible for the region specific endpoint this request was sent to.",
            given.unwrap_or("unspecified")
        );
        require(region == endpoint, "IllegalLocationConstraintException", message)?;
    }
    Ok(region.into())
}

fn create(scene: &mut Scene, input: &Value) -> Outcome {
    let name = text(input, "Bucket");
    require(is_valid_name(name), "InvalidBucketName", "The specified bucket is not valid.")?;
    if directory::is_name(name) {
        return usual(scene, input);
    }
    let region = region_asked(input, &scene.place.region)?;
    let is_regional = name.ends_with(&format!("-{}-{region}-an", scene.place.account));
    let message = "The bucket name does not match the namespace that the request names.";
    require(is_regional == (input["BucketNamespace"] == "account-regional"), "InvalidBucketNamespace", message)?;
    tags::check(path::at(input, tags::OF_BUCKET.on_create))?;
    let may_repeat = |bucket: &Record| region == FIRST_REGION && bucket.text("BucketRegion") == FIRST_REGION;
    require(scene.find(&KIND, name).is_none_or(may_repeat), OWNED.code, OWNED.message)?;
    let now = scene.now;
    require(
        scene.account_state::<HeldNames>().0.get(name).is_none_or(|(home, until)| *home == region || *until <= now),
        "OperationAborted",
        "A conflicting conditional operation is currently in progress against this resource. Please try again.",
    )?;
    usual(scene, input)
}

fn make(scene: &mut Scene, bucket: &mut Record, input: &Value) -> Outcome<()> {
    let (region, name) = (region_asked(input, &scene.place.region)?, &bucket.id);
    let is_first = region == FIRST_REGION;
    bucket.fields = json!({
        "Name": name, "BucketArn": scene.arn(bucket), "BucketRegion": region, "CreationDate": scene.timestamp(),
        "Location": if is_first { format!("/{name}") } else { format!("http://{name}.s3.amazonaws.com/") },
        "LocationConstraint": input["CreateBucketConfiguration"]["LocationConstraint"], "AccessPointAlias": false,
    });
    if input["ObjectLockEnabledForBucket"] == true {
        set(bucket, &settings::VERSIONING, json!({"Status": "Enabled"}));
        set(bucket, &lock::CONFIGURATION, json!({"ObjectLockConfiguration": {"ObjectLockEnabled": "Enabled"}}));
    }
    access::start(scene, bucket, input)
}

fn adopt(scene: &mut Scene, bucket: &mut Record, input: &Value) -> Outcome<()> {
    access::reset_acl(scene, bucket, input)
}

fn delete(scene: &mut Scene, bucket: &mut Record, _: &Value) -> Outcome<Afterwards> {
    let advice =
        if settings::versioning(bucket).is_empty() { "" } else { ". You must delete all versions in the bucket." };
    let message = format!("The bucket you tried to delete is not empty{advice}");
    require(Contents::of(scene, bucket).objects.is_empty(), "BucketNotEmpty", message)?;
    Contents::forget(scene, bucket);
    let held = (bucket.text("BucketRegion").into(), scene.now + scene.duration(&NAME_RELEASE));
    scene.account_state::<HeldNames>().0.insert(bucket.id.clone(), held);
    Ok(Afterwards::Gone)
}

fn listed(_: &Scene, bucket: &Record, input: &Value) -> Option<Value> {
    let is_there = input["BucketRegion"].as_str().is_none_or(|region| region == bucket.text("BucketRegion"));
    (is_there && bucket.id.starts_with(text(input, "Prefix"))).then(|| bucket.fields.clone())
}

fn list(scene: &mut Scene, input: &Value) -> Outcome {
    // A caller that asks for no pages gets every bucket.
    scene.is_paged = !has(input, "MaxBuckets") && !has(input, "ContinuationToken");
    Ok(path::merged(usual(scene, input)?, &json!({"Owner": access::owner(&scene.place), "Prefix": input["Prefix"]})))
}
