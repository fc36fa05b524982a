//! Writing, reading, copying and deleting objects.

use std::ops::Range;

use chaos_core::cloud::ApiError;
use percent_encoding::percent_decode_str;

use super::contents::{
    Contents, UNVERSIONED, USUAL_ALGORITHM, Version, add, algorithm_in, base64, body_in, version_mut,
};
use super::*;

pub(super) const OBJECT: Part = Part {
    name: "s3_object",
    key: Some("Key"),
    put: "PutObject",
    get: Some("HeadObject"),
    list: Some(("ListObjectsV2", "Contents")),
    remove: Some("DeleteObject"),
    // A reply to HEAD has no body, so its status is all that a caller learns.
    absent: absent("NotFound", "Not Found"),
    ..Part::PLAIN
};

/// In one page of a listing, and in one delete.
pub(super) const MOST_KEYS: usize = 1000;
/// What a copy takes from its source, unless it is told to replace it.
const METADATA: [&str; 7] =
    ["CacheControl", "ContentDisposition", "ContentEncoding", "ContentLanguage", "ContentType", "Expires", "Metadata"];
const ARCHIVES: [&str; 2] = ["GLACIER", "DEEP_ARCHIVE"];
const OTHER_CLASSES: [&str; 6] =
    ["STANDARD", "REDUCED_REDUNDANCY", "STANDARD_IA", "ONEZONE_IA", "INTELLIGENT_TIERING", "GLACIER_IR"];

/// A new object as a request's headers and the bucket's defaults describe it, without its body.
pub(super) fn draft(scene: &mut Scene, bucket: &Record, input: &Value) -> Outcome<Version> {
    require(text(input, "Key").len() <= 1024, "KeyTooLongError", "Your key is too long")?;
    let is_directory = directory::is_name(&bucket.id);
    let class =
        input["StorageClass"].as_str().unwrap_or(if is_directory { directory::STORAGE_CLASS } else { "STANDARD" });
    let is_class = if is_directory {
        class == directory::STORAGE_CLASS
    } else {
        ARCHIVES.contains(&class) || OTHER_CLASSES.contains(&class)
    };
    require(is_class, "InvalidStorageClass", "The storage class you specified is not valid")?;
    let size: usize = tags_in(&input["Metadata"]).iter().map(|(name, value)| name.len() + value.len()).sum();
    require(size <= 2048, "MetadataTooLarge", "Your metadata headers exceed the maximum allowed metadata size")?;
    let mut head: Value = METADATA.iter().map(|member| (*member, input[member].clone())).collect();
    head["ContentType"] = input["ContentType"].as_str().unwrap_or("binary/octet-stream").into();
    head["StorageClass"] = json!((class != "STANDARD").then_some(class));
    head["WebsiteRedirectLocation"] = input["WebsiteRedirectLocation"].clone();
    head = path::merged(head, &lock::for_object(scene, bucket, input)?);
    head = path::merged(head, &encryption::for_object(scene, bucket, input)?);
    Ok(Version {
        head,
        tags: tags::in_header(input)?,
        acl: access::for_object(scene, bucket, input)?,
        ..Version::default()
    })
}

fn precondition(holds: bool) -> Outcome<()> {
    require(holds, "PreconditionFailed", "At least one of the pre-conditions you specified did not hold")
}

fn has_etag(version: &Version, asked: &str) -> bool {
    let own = text(&version.head, "ETag").trim_matches('"');
    asked.split(',').any(|one| one == "*" || one.trim().trim_matches('"') == own)
}

/// A write's `If-Match` and `If-None-Match`.
pub(super) fn may_overwrite(scene: &mut Scene, input: &Value) -> Outcome<()> {
    let current = Contents::named(scene, input)?.current(text(input, "Key"));
    if let Some(asked) = input["IfNoneMatch"].as_str() {
        require(asked == "*", "NotImplemented", "A header you provided implies functionality that is not implemented")?;
        precondition(current.is_none())?;
    }
    match input["IfMatch"].as_str() {
        Some(asked) => precondition(has_etag(current.ok_or_else(contents::no_such_key)?, asked)),
        None => Ok(()),
    }
}

/// A read's conditions, whose members start with `prefix`. It is false if the caller has this version already.
fn is_wanted(version: &Version, input: &Value, prefix: &str) -> Outcome<bool> {
    let asked = |name: &str| input[format!("{prefix}{name}")].as_str();
    let is_newer = |than: &str| lock::moment(text(&version.head, "LastModified")) > lock::moment(than);
    let is_same = asked("IfMatch").map(|etag| has_etag(version, etag));
    precondition(is_same.or(asked("IfUnmodifiedSince").map(|date| !is_newer(date))).unwrap_or(true))?;
    let differs = asked("IfNoneMatch").map(|etag| !has_etag(version, etag));
    Ok(differs.or(asked("IfModifiedSince").map(is_newer)).unwrap_or(true))
}

fn readable(version: &Version) -> Outcome<()> {
    let is_archived = ARCHIVES.contains(&text(&version.head, "StorageClass"));
    require(!is_archived, "InvalidObjectState", "The operation is not valid for the object's storage class")
}

pub(super) fn put(scene: &mut Scene, input: &Value) -> Outcome {
    let bucket = bucket_in(scene, input)?.clone();
    let mut version = draft(scene, &bucket, input)?;
    may_overwrite(scene, input)?;
    version.fill(body_in(input), algorithm_in(input)?.unwrap_or(USUAL_ALGORITHM));
    Ok(add(scene, &bucket, text(input, "Key"), version))
}

/// The bytes that a `Range` header asks for. One that cannot be read is ignored.
pub(super) fn range_in(header: &str, size: usize) -> Option<Range<usize>> {
    match header.strip_prefix("bytes=")?.split_once('-')? {
        ("", last) => Some(size.saturating_sub(last.parse().ok()?)..size),
        (first, "") => Some(first.parse().ok()?..size),
        (first, last) => {
            let (first, last): (usize, usize) = (first.parse().ok()?, last.parse().ok()?);
            (first <= last).then(|| first..size.min(last.saturating_add(1)))
        }
    }
}

/// GetObject and HeadObject.
pub(super) fn get(scene: &mut Scene, input: &Value) -> Outcome {
    if has(input, "PartNumber") {
        return not_modelled("reading an object by its parts");
    }
    let (wants_body, is_versioned) =
        (scene.action() == "GetObject", !settings::versioning(bucket_in(scene, input)?).is_empty());
    let version = version_mut(scene, input)?;
    if !is_wanted(version, input, "")? {
        return Err(ApiError::new(304, "NotModified", "Not Modified"));
    }
    let (mut reply, mut bytes) = (version.head.clone(), version.bytes());
    if let Some(range) = range_in(text(input, "Range"), bytes.len()) {
        require(!range.is_empty(), "InvalidRange", "The requested range is not satisfiable")?;
        reply["ContentRange"] = format!("bytes {}-{}/{}", range.start, range.end - 1, bytes.len()).into();
        bytes = &bytes[range];
    } else if has(input, "ChecksumMode") {
        reply = path::merged(reply, &version.checksum);
    }
    if wants_body {
        readable(version)?;
        reply["Body"] = base64(bytes).into();
    }
    for member in METADATA {
        if let Some(asked) = input.get(format!("Response{member}")) {
            reply[member] = asked.clone();
        }
    }
    let more = json!({
        "AcceptRanges": "bytes", "ContentLength": bytes.len(), "VersionId": is_versioned.then_some(&version.id),
        "TagCount": Some(version.tags.len()).filter(|count| *count > 0),
    });
    Ok(path::merged(reply, &more))
}

pub(super) fn attributes(scene: &mut Scene, input: &Value) -> Outcome {
    let version = version_mut(scene, input)?;
    let all = json!({
        "ETag": text(&version.head, "ETag").trim_matches('"'), "Checksum": version.checksum,
        "ObjectSize": version.bytes().len(), "StorageClass": listing::class_of(version),
        "ObjectParts": version.head.get("TotalPartsCount").map(|count| json!({"TotalPartsCount": count})),
    });
    let asked: Value =
        path::texts(input, "ObjectAttributes").into_iter().map(|name| (name.clone(), all[name].clone())).collect();
    Ok(path::merged(
        asked,
        &json!({"LastModified": version.head["LastModified"], "VersionId": version.head["VersionId"]}),
    ))
}

/// The bucket, key and version in `x-amz-copy-source`, as an input.
fn source_named(input: &Value) -> Outcome {
    let source = text(input, "CopySource");
    let (object, version) = source.split_once("?versionId=").unwrap_or((source, ""));
    // Some SDKs write a space as a plus.
    let object = percent_decode_str(&object.replace('+', " ")).decode_utf8_lossy().into_owned();
    match object.trim_start_matches('/').split_once('/') {
        Some((bucket, key)) if !key.is_empty() => Ok(json!({"Bucket": bucket, "Key": key, "VersionId": version})),
        _ => refuse("InvalidArgument", "Invalid copy source object key"),
    }
}

pub(super) fn source(scene: &mut Scene, input: &Value) -> Outcome<Version> {
    let source = version_mut(scene, &source_named(input)?)?;
    precondition(is_wanted(source, input, "CopySource")?)?;
    readable(source)?;
    Ok(source.clone())
}

pub(super) fn copy(scene: &mut Scene, input: &Value) -> Outcome {
    let bucket = bucket_in(scene, input)?.clone();
    let (source, mut version) = (source(scene, input)?, draft(scene, &bucket, input)?);
    let keeps_metadata = input["MetadataDirective"] != "REPLACE";
    let is_onto_itself = source_named(input)? == json!({"Bucket": bucket.id, "Key": input["Key"], "VersionId": ""});
    let changes = ["StorageClass", "WebsiteRedirectLocation", "ServerSideEncryption"].iter().any(|own| has(input, own));
    require(
        !is_onto_itself || !keeps_metadata || changes,
        "InvalidRequest",
        "This copy request is illegal because it is trying to copy an object to itself without changing the object's \
         metadata, storage class, website redirect location or encryption attributes.",
    )?;
    may_overwrite(scene, input)?;
    if keeps_metadata {
        METADATA.iter().for_each(|member| version.head[member] = source.head[member].clone());
    }
    if input["TaggingDirective"] != "REPLACE" {
        version.tags = source.tags;
    }
    let algorithm = algorithm_in(input)?.or(source.checksum["ChecksumAlgorithm"][0].as_str());
    version.fill(source.body.unwrap_or_default(), algorithm.unwrap_or(USUAL_ALGORITHM));
    let made = add(scene, &bucket, text(input, "Key"), version);
    Ok(path::merged(json!({"CopyObjectResult": made, "CopySourceVersionId": source.head["VersionId"]}), &made))
}

/// Removes the version that `object` names. Without one, a versioned bucket only gains a delete marker.
fn delete_one(scene: &mut Scene, bucket: &Record, object: &Value, bypasses: bool) -> Outcome {
    let key = text(object, "Key");
    let id = match text(object, "VersionId") {
        "" if settings::versioning(bucket).is_empty() => UNVERSIONED,
        "" => {
            let marker = add(scene, bucket, key, Version::default());
            let id = marker["VersionId"].as_str().unwrap_or(UNVERSIONED);
            return Ok(json!({"DeleteMarker": true, "DeleteMarkerVersionId": id}));
        }
        id => id,
    };
    let date = scene.date;
    let contents = Contents::of(scene, bucket);
    if let Some(version) = contents.objects.get(key).into_iter().flatten().find(|version| version.id == id) {
        lock::may_delete(version, date, bypasses)?;
    }
    Ok(match contents.remove(key, id) {
        Some(Version { body: None, .. }) => json!({"DeleteMarker": true, "DeleteMarkerVersionId": id}),
        _ => json!({}),
    })
}

pub(super) fn delete(scene: &mut Scene, input: &Value) -> Outcome {
    let bucket = bucket_in(scene, input)?.clone();
    may_overwrite(scene, input)?;
    let deleted = delete_one(scene, &bucket, input, lock::bypasses(&bucket, input)?)?;
    let id = deleted.get("DeleteMarkerVersionId").unwrap_or(&input["VersionId"]);
    Ok(json!({"DeleteMarker": deleted["DeleteMarker"], "VersionId": id}))
}

/// The call succeeds even if no object can be deleted.
pub(super) fn delete_many(scene: &mut Scene, input: &Value) -> Outcome {
    let bucket = bucket_in(scene, input)?.clone();
    let (objects, bypasses) = (path::items(input, "Delete.Objects"), lock::bypasses(&bucket, input)?);
    well_formed((1..=MOST_KEYS).contains(&objects.len()))?;
    let (mut deleted, mut errors) = (Vec::new(), Vec::new());
    for object in objects {
        match delete_one(scene, &bucket, object, bypasses) {
            Ok(_) if input["Delete"]["Quiet"] == true => {}
            Ok(outcome) => deleted.push(path::merged(outcome, object)),
            Err(error) => errors.push(path::merged(json!({"Code": error.code, "Message": error.message}), object)),
        }
    }
    Ok(json!({"Deleted": deleted, "Errors": errors}))
}
