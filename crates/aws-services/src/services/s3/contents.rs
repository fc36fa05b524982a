//! What buckets hold: the versions of objects, and unfinished uploads.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use super::*;

/// The id of a version that was written while versioning was not on.
pub(super) const UNVERSIONED: &str = "null";

#[derive(Clone, Default)]
struct ByBucket(HashMap<String, Contents>);

#[derive(Clone, Default)]
pub(super) struct Contents {
    /// By key, oldest first. No list is empty.
    pub objects: BTreeMap<String, Vec<Version>>,
    /// By key and upload id.
    pub uploads: BTreeMap<(String, String), Upload>,
    writes: u64,
}

#[derive(Clone, Default)]
pub(super) struct Version {
    pub id: String,
    /// A delete marker has none.
    pub body: Option<Arc<[u8]>>,
    /// What HeadObject shows.
    pub head: Value,
    /// The members that HeadObject shows only when asked.
    pub checksum: Value,
    pub tags: BTreeMap<String, String>,
    pub acl: Value,
}

#[derive(Clone)]
pub(super) struct Upload {
    /// The object to be, without its body.
    pub draft: Version,
    /// What listings show.
    pub shown: Value,
    pub parts: BTreeMap<i64, Version>,
}

impl Contents {
    pub fn of<'a>(scene: &'a mut Scene, bucket: &Record) -> &'a mut Self {
        scene.account_state::<ByBucket>().0.entry(bucket.id.clone()).or_default()
    }

    /// Those of the bucket that an input names.
    pub fn named<'a>(scene: &'a mut Scene, input: &Value) -> Outcome<&'a mut Self> {
        let name = bucket_in(scene, input)?.id.clone();
        Ok(scene.account_state::<ByBucket>().0.entry(name).or_default())
    }

    pub fn forget(scene: &mut Scene, bucket: &Record) {
        scene.account_state::<ByBucket>().0.remove(&bucket.id);
    }

    /// The latest version, unless that is a delete marker.
    pub fn current(&self, key: &str) -> Option<&Version> {
        self.objects.get(key)?.last().filter(|version| version.body.is_some())
    }

    pub fn remove(&mut self, key: &str, id: &str) -> Option<Version> {
        let versions = self.objects.get_mut(key)?;
        let removed = versions.remove(versions.iter().position(|version| version.id == id)?);
        if versions.is_empty() {
            self.objects.remove(key);
        }
        Some(removed)
    }
}

/// An id for a version or an upload. Later ones sort higher, so a listing can go on from one that has been deleted.
pub(super) fn next_id(scene: &mut Scene, bucket: &Record) -> String {
    let rest = scene.word(&bucket.id, 24);
    let contents = Contents::of(scene, bucket);
    contents.writes += 1;
    format!("{:08x}{rest}", contents.writes)
}

/// Makes a version or a delete marker the latest of its key, and gives the members that replies tell of it.
pub(super) fn add(scene: &mut Scene, bucket: &Record, key: &str, mut version: Version) -> Value {
    let versioning = settings::versioning(bucket);
    version.id = if versioning == "Enabled" { next_id(scene, bucket) } else { UNVERSIONED.into() };
    version.head["VersionId"] = json!((versioning == "Enabled").then_some(&version.id));
    version.head["LastModified"] = humantime::format_rfc3339_seconds(scene.date).to_string().into();
    let reply = path::merged(version.head.clone(), &version.checksum);
    let contents = Contents::of(scene, bucket);
    contents.remove(key, &version.id);
    contents.objects.entry(key.into()).or_default().push(version);
    reply
}

/// The version that an input names, or else the latest.
pub(super) fn version_mut<'a>(scene: &'a mut Scene, input: &Value) -> Outcome<&'a mut Version> {
    let versions = Contents::named(scene, input)?.objects.get_mut(text(input, "Key"));
    let Some(id) = input["VersionId"].as_str().filter(|id| !id.is_empty()) else {
        let latest = versions.and_then(|versions| versions.last_mut()).filter(|latest| latest.body.is_some());
        return latest.ok_or_else(no_such_key);
    };
    match versions.into_iter().flatten().find(|version| version.id == id) {
        Some(version) if version.body.is_some() => Ok(version),
        Some(_) => refuse("MethodNotAllowed", "The specified method is not allowed against this resource."),
        None => refuse("NoSuchVersion", "The specified version does not exist."),
    }
}

pub(super) fn no_such_key() -> chaos_core::cloud::ApiError {
    refusal("NoSuchKey", "The specified key does not exist.")
}

impl Version {
    pub fn bytes(&self) -> &[u8] {
        self.body.as_deref().unwrap_or_default()
    }

    /// Sets the body, with the ETag and the checksum that follow from it.
    pub fn fill(&mut self, body: Arc<[u8]>, algorithm: &str) {
        self.head["ETag"] = format!("\"{}\"", hex::encode(digest("MD5", &body))).into();
        self.head["ContentLength"] = body.len().into();
        self.checksum = json!({
            format!("Checksum{algorithm}"): base64(&digest(algorithm, &body)),
            "ChecksumAlgorithm": [algorithm], "ChecksumType": "FULL_OBJECT",
        });
        self.body = Some(body);
    }
}

/// The algorithm that a request names or gives a checksum of.
pub(super) fn algorithm_in(input: &Value) -> Outcome<Option<&str>> {
    let members = input.as_object().into_iter().flat_map(|members| members.keys());
    let mut given = members.filter_map(|member| member.strip_prefix("Checksum")).filter(|name| *name != "Type");
    match input["ChecksumAlgorithm"].as_str().or_else(|| given.next()) {
        Some(name) if chaos_aws_wire::digest(name, &[]).is_none() => not_modelled(format!("the checksum {name}")),
        name => Ok(name),
    }
}

/// What S3 computes when a request has no checksum.
pub(super) const USUAL_ALGORITHM: &str = "CRC64NVME";

pub(super) fn digest(algorithm: &str, bytes: &[u8]) -> Vec<u8> {
    chaos_aws_wire::digest(algorithm, bytes).unwrap_or_default()
}

pub(super) fn base64(bytes: &[u8]) -> String {
    STANDARD.encode(bytes)
}

pub(super) fn body_in(input: &Value) -> Arc<[u8]> {
    STANDARD.decode(text(input, "Body")).unwrap_or_default().into()
}
