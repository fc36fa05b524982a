//! Listing objects, versions and uploads, which all fold keys at a delimiter and go on from a marker.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use super::contents::{Contents, UNVERSIONED, Version};
use super::object::MOST_KEYS;
use super::*;

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'_').remove(b'.').remove(b'*');

/// A key as the reply has it.
fn written(input: &Value, key: &str) -> String {
    if has(input, "EncodingType") { utf8_percent_encode(key, ESCAPED).to_string() } else { key.into() }
}

struct Page {
    items: Vec<Value>,
    /// The members that every listing has.
    reply: Value,
    /// If there is more: the last key or common prefix, and the last item's id.
    next: Option<(String, Option<String>)>,
}

/// `rest` has the key, id and description of each item after the marker.
fn page<'a>(
    input: &Value,
    limit: &str,
    marker: &str,
    rest: impl Iterator<Item = (&'a str, &'a str, Value)>,
) -> Outcome<Page> {
    let asked = usize::try_from(input[limit].as_i64().unwrap_or(MOST_KEYS as i64));
    let asked = asked.map_err(|_| refusal("InvalidArgument", format!("{limit} cannot be negative")))?;
    let (prefix, delimiter) = (text(input, "Prefix"), text(input, "Delimiter"));
    let (mut items, mut prefixes, mut last, mut next) = (Vec::new(), Vec::new(), None, None);
    for (key, id, mut item) in rest.skip_while(|(key, ..)| *key < prefix) {
        let Some(name) = key.strip_prefix(prefix) else { break };
        let folder = name
            .find(delimiter)
            .filter(|_| !delimiter.is_empty())
            .map(|at| &key[..prefix.len() + at + delimiter.len()]);
        if folder.is_some_and(|folder| folder == marker || last == Some((folder, None))) {
            continue;
        }
        if items.len() + prefixes.len() == asked.min(MOST_KEYS) {
            next = last.map(|(key, id): (&str, Option<&str>)| (key.into(), id.map(Into::into)));
            break;
        }
        last = Some(folder.map_or((key, Some(id)), |folder| (folder, None)));
        match folder {
            Some(folder) => prefixes.push(json!({"Prefix": written(input, folder)})),
            None => {
                item["Key"] = written(input, key).into();
                items.push(item);
            }
        }
    }
    let mut reply = json!({
        "Name": input["Bucket"], "Prefix": "", limit: asked, "IsTruncated": next.is_some(),
        "KeyCount": items.len() + prefixes.len(), "CommonPrefixes": prefixes,
    });
    reply = path::merged(reply, input);
    for member in ["Prefix", "Delimiter", "Marker", "KeyMarker", "StartAfter"].into_iter().filter(|own| has(input, own))
    {
        reply[member] = written(input, text(input, member)).into();
    }
    Ok(Page { items, reply, next })
}

pub(super) fn class_of(version: &Version) -> &str {
    version.head["StorageClass"].as_str().unwrap_or("STANDARD")
}

fn described(version: &Version, owner: &Value) -> Value {
    json!({
        "LastModified": version.head["LastModified"], "ETag": version.head["ETag"], "Size": version.bytes().len(),
        "StorageClass": class_of(version), "Owner": owner, "VersionId": version.id,
        "ChecksumAlgorithm": version.checksum["ChecksumAlgorithm"], "ChecksumType": version.checksum["ChecksumType"],
    })
}

/// ListObjects and ListObjectsV2.
pub(super) fn objects(scene: &mut Scene, input: &Value) -> Outcome {
    scene.is_paged = true;
    let shows_owner = scene.action() == "ListObjects" || input["FetchOwner"] == true;
    let owner = if shows_owner { access::owner(&scene.place) } else { Value::Null };
    let marker = match input["ContinuationToken"].as_str() {
        Some(token) => {
            hex::decode(token).ok().and_then(|key| String::from_utf8(key).ok()).filter(|key| !key.is_empty())
        }
        None => Some([text(input, "Marker"), text(input, "StartAfter")].concat()),
    };
    let marker = marker.ok_or_else(|| refusal("InvalidArgument", "The continuation token provided is incorrect"))?;
    let contents = &*Contents::named(scene, input)?;
    let keys =
        contents.objects.range(marker.as_str().max(text(input, "Prefix")).to_owned()..).map(|(key, _)| key.as_str());
    let rest =
        keys.filter(|key| *key != marker).filter_map(|key| Some((key, "", described(contents.current(key)?, &owner))));
    let Page { items, mut reply, next } = page(input, "MaxKeys", &marker, rest)?;
    if let Some((key, _)) = next {
        reply["NextMarker"] = json!(has(input, "Delimiter").then(|| written(input, &key)));
        reply["NextContinuationToken"] = hex::encode(key).into();
    }
    reply["Contents"] = items.into();
    Ok(reply)
}

/// How many of a key's versions, counted from the oldest, are older than the one that a marker names.
fn older_than(versions: &[Version], id: &str) -> usize {
    let first_newer = || versions.iter().position(|own| own.id != UNVERSIONED && own.id.as_str() > id);
    versions.iter().position(|own| own.id == id).or_else(first_newer).unwrap_or(versions.len())
}

pub(super) fn versions(scene: &mut Scene, input: &Value) -> Outcome {
    scene.is_paged = true;
    let (marker, id_marker, owner) =
        (text(input, "KeyMarker"), text(input, "VersionIdMarker"), &access::owner(&scene.place));
    let message = "A version-id marker cannot be specified without a key marker.";
    require(id_marker.is_empty() || !marker.is_empty(), "InvalidArgument", message)?;
    let objects = Contents::named(scene, input)?.objects.range(marker.max(text(input, "Prefix")).to_owned()..);
    let rest = objects.flat_map(|(key, versions)| {
        let count = match id_marker {
            _ if key != marker => versions.len(),
            "" => 0,
            id => older_than(versions, id),
        };
        versions[..count].iter().enumerate().rev().map(move |(at, version)| {
            let state = json!({"IsLatest": at + 1 == versions.len(), "IsMarker": version.body.is_none()});
            (key.as_str(), version.id.as_str(), path::merged(described(version, owner), &state))
        })
    });
    let Page { items, mut reply, next } = page(input, "MaxKeys", marker, rest)?;
    if let Some((key, id)) = next {
        (reply["NextKeyMarker"], reply["NextVersionIdMarker"]) = (written(input, &key).into(), id.into());
    }
    let (markers, versions): (Vec<_>, Vec<_>) = items.into_iter().partition(|item| item["IsMarker"] == true);
    Ok(path::merged(reply, &json!({"Versions": versions, "DeleteMarkers": markers})))
}

pub(super) fn uploads(scene: &mut Scene, input: &Value) -> Outcome {
    scene.is_paged = true;
    let (marker, id_marker) = (text(input, "KeyMarker"), text(input, "UploadIdMarker"));
    let all = Contents::named(scene, input)?
        .uploads
        .iter()
        .map(|((key, id), own)| (key.as_str(), id.as_str(), own.shown.clone()));
    let rest = all.filter(|(key, id, _)| *key > marker || (*key == marker && !id_marker.is_empty() && *id > id_marker));
    let Page { items, mut reply, next } = page(input, "MaxUploads", marker, rest)?;
    if let Some((key, id)) = next {
        (reply["NextKeyMarker"], reply["NextUploadIdMarker"]) = (written(input, &key).into(), id.into());
    }
    reply["Uploads"] = items.into();
    Ok(reply)
}
