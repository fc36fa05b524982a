//! Multipart uploads.

use std::collections::BTreeMap;

use super::contents::{
    Contents, USUAL_ALGORITHM, Upload, Version, add, algorithm_in, base64, body_in, digest, next_id,
};
use super::*;

/// Only the last part may be smaller.
const SMALLEST_PART: usize = 5 << 20;

fn key_of(input: &Value) -> (String, String) {
    (text(input, "Key").into(), text(input, "UploadId").into())
}

fn upload<'a>(scene: &'a mut Scene, input: &Value) -> Outcome<&'a mut Upload> {
    let message = "The specified upload does not exist. The upload ID may be invalid, or the upload may have been \
                   aborted or completed.";
    Contents::named(scene, input)?.uploads.get_mut(&key_of(input)).ok_or_else(|| refusal("NoSuchUpload", message))
}

fn algorithm_of(upload: &Upload) -> &str {
    upload.shown["ChecksumAlgorithm"].as_str().unwrap_or(USUAL_ALGORITHM)
}

pub(super) fn create(scene: &mut Scene, input: &Value) -> Outcome {
    let bucket = bucket_in(scene, input)?.clone();
    let (draft, algorithm) = (object::draft(scene, &bucket, input)?, algorithm_in(input)?);
    let usual_type = algorithm.map(|name| if name == USUAL_ALGORITHM { "FULL_OBJECT" } else { "COMPOSITE" });
    let shown = json!({
        "Bucket": bucket.id, "Key": input["Key"], "UploadId": next_id(scene, &bucket), "Initiated": scene.timestamp(),
        "Owner": access::owner(&scene.place), "Initiator": {"ID": scene.caller}, "StorageClass": listing::class_of(&draft),
        "ChecksumAlgorithm": algorithm, "ChecksumType": input["ChecksumType"].as_str().or(usual_type),
    });
    let reply = path::merged(draft.head.clone(), &shown);
    Contents::of(scene, &bucket).uploads.insert(key_of(&reply), Upload { draft, shown, parts: BTreeMap::new() });
    Ok(reply)
}

/// UploadPart and UploadPartCopy.
pub(super) fn upload_part(scene: &mut Scene, input: &Value) -> Outcome {
    let (number, now) = (input["PartNumber"].as_i64().unwrap_or_default(), scene.timestamp());
    let message = "Part number must be an integer between 1 and 10000, inclusive";
    require((1..=10_000).contains(&number), "InvalidArgument", message)?;
    let body = if has(input, "CopySource") { copied(scene, input)?.into() } else { body_in(input) };
    let upload = upload(scene, input)?;
    let mut part =
        Version { head: json!({"PartNumber": number, "Size": body.len(), "LastModified": now}), ..Version::default() };
    part.fill(body, algorithm_in(input)?.unwrap_or(algorithm_of(upload)));
    if has(&upload.shown, "ChecksumAlgorithm") || algorithm_in(input)?.is_some() {
        part.head = path::merged(part.head, &part.checksum);
    }
    let reply =
        path::merged(upload.draft.head.clone(), &path::merged(json!({"CopyPartResult": part.head}), &part.head));
    upload.parts.insert(number, part);
    Ok(reply)
}

fn copied(scene: &mut Scene, input: &Value) -> Outcome<Vec<u8>> {
    let source = object::source(scene, input)?;
    let size = source.bytes().len();
    let range = input["CopySourceRange"].as_str().map_or(Some(0..size), |range| object::range_in(range, usize::MAX));
    let unfit =
        || refusal("InvalidArgument", format!("Range specified is not valid for source object of size: {size}"));
    range.and_then(|range| source.bytes().get(range)).map(<[u8]>::to_vec).ok_or_else(unfit)
}

pub(super) fn list_parts(scene: &mut Scene, input: &Value) -> Outcome {
    scene.is_paged = true;
    let upload = upload(scene, input)?;
    let (marker, most) =
        (input["PartNumberMarker"].as_i64().unwrap_or(0), input["MaxParts"].as_u64().unwrap_or(1000).min(1000));
    let mut rest = upload.parts.iter().filter(|(number, _)| **number > marker).map(|(_, part)| &part.head);
    let parts: Vec<&Value> = rest.by_ref().take(most as usize).collect();
    let page = json!({
        "PartNumberMarker": marker, "NextPartNumberMarker": parts.last().map(|part| &part["PartNumber"]),
        "MaxParts": most, "IsTruncated": rest.next().is_some(), "Parts": parts,
    });
    Ok(path::merged(page, &upload.shown))
}

pub(super) fn abort(scene: &mut Scene, input: &Value) -> Outcome {
    upload(scene, input)?;
    Contents::named(scene, input)?.uploads.remove(&key_of(input));
    Ok(json!({}))
}

fn chosen_parts<'a>(upload: &'a Upload, input: &Value) -> Outcome<Vec<&'a Version>> {
    let asked = path::items(input, "MultipartUpload.Parts");
    require(!asked.is_empty(), "InvalidRequest", "You must specify at least one part")?;
    let message = "The list of parts was not in ascending order. Parts must be ordered by part number.";
    require(
        asked.is_sorted_by(|one, next| one["PartNumber"].as_i64() < next["PartNumber"].as_i64()),
        "InvalidPartOrder",
        message,
    )?;
    let find = |asked: &Value| {
        let part = upload.parts.get(&asked["PartNumber"].as_i64()?)?;
        (text(&part.head, "ETag").trim_matches('"') == text(asked, "ETag").trim_matches('"')).then_some(part)
    };
    let Some(parts) = asked.into_iter().map(find).collect::<Option<Vec<_>>>() else {
        let message = "One or more of the specified parts could not be found.  The part may not have been uploaded, \
                       or the specified entity tag may not match the part's entity tag.";
        return refuse("InvalidPart", message);
    };
    let are_large = parts.iter().rev().skip(1).all(|part| part.bytes().len() >= SMALLEST_PART);
    require(are_large, "EntityTooSmall", "Your proposed upload is smaller than the minimum allowed size")?;
    Ok(parts)
}

pub(super) fn complete(scene: &mut Scene, input: &Value) -> Outcome {
    let bucket = bucket_in(scene, input)?.clone();
    let upload = &*upload(scene, input)?;
    let (parts, algorithm, mut version) = (chosen_parts(upload, input)?, algorithm_of(upload), upload.draft.clone());
    version.fill(parts.iter().map(|part| part.bytes()).collect::<Vec<_>>().concat().into(), algorithm);
    let of_digests =
        |name: &str| digest(name, &parts.iter().flat_map(|part| digest(name, part.bytes())).collect::<Vec<_>>());
    version.head["ETag"] = format!("\"{}-{}\"", hex::encode(of_digests("MD5")), parts.len()).into();
    version.head["TotalPartsCount"] = parts.len().into();
    if upload.shown["ChecksumType"] == "COMPOSITE" {
        version.checksum[format!("Checksum{algorithm}")] =
            format!("{}-{}", base64(&of_digests(algorithm)), parts.len()).into();
        version.checksum["ChecksumType"] = "COMPOSITE".into();
    }
    object::may_overwrite(scene, input)?;
    Contents::of(scene, &bucket).uploads.remove(&key_of(input));
    let key = text(input, "Key");
    let location = format!("https://{}.s3.{}.amazonaws.com/{key}", bucket.id, scene.place.region);
    Ok(path::merged(add(scene, &bucket, key, version), &json!({"Bucket": bucket.id, "Key": key, "Location": location})))
}
