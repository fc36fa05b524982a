//! The tags of buckets and objects. A bucket's can be set whole through S3, or one by one through S3 Control.

use std::collections::BTreeMap;

use super::contents::version_mut;
use super::*;

pub(super) const OF_BUCKET: Tags = Tags {
    on_create: "CreateBucketConfiguration.Tags",
    list: Some("GetBucketTagging"),
    at: "TagSet",
    add: ("s3control:TagResource", "Tags"),
    remove: ("s3control:UntagResource", "TagKeys"),
    replace: Some(("PutBucketTagging", "Tagging.TagSet")),
    clear: Some("DeleteBucketTagging"),
    none: Some("NoSuchTagSet"),
    input: Some(|it| path::merged(it.input(), &json!({"AccountId": it.place.account, "ResourceArn": it.arn()}))),
    ..Tags::USUAL
};

pub(super) const ABAC: Part = Part {
    name: "s3_bucket_abac",
    put: "PutBucketAbac",
    get: Some("GetBucketAbac"),
    absent: Absent::Shows(|| json!({"AbacStatus": {"Status": "Disabled"}})),
    check: |_, _, input| well_formed(has(input, "Status")),
    ..Part::PLAIN
};

const MOST_ON_OBJECT: usize = 10;

pub(super) fn check(list: &Value) -> Outcome<BTreeMap<String, String>> {
    let tags = tags_in(list);
    require(tags.len() == path::items(list, "").len(), "InvalidTag", "Cannot provide multiple Tags with the same key")?;
    let fits = |text: &str, most: usize| {
        let is_allowed = |letter: char| letter.is_alphanumeric() || " +-=._:/@".contains(letter);
        text.chars().count() <= most && text.chars().all(is_allowed)
    };
    for (key, value) in &tags {
        require(!key.starts_with("aws:"), "InvalidTag", "System tags cannot be added/updated by requester")?;
        require(!key.is_empty() && fits(key, 128), "InvalidTag", "The TagKey you have provided is invalid")?;
        require(fits(value, 256), "InvalidTag", "The TagValue you have provided is invalid")?;
    }
    within_limit(&tags)?;
    Ok(tags)
}

fn within_limit(tags: &BTreeMap<String, String>) -> Outcome<()> {
    require(tags.len() <= 50, "BadRequest", "Bucket tag count cannot be greater than 50")
}

pub(super) fn replace(scene: &mut Scene, input: &Value) -> Outcome {
    let has_abac = setting(bucket_in(scene, input)?, &ABAC)["Status"] == "Enabled";
    let message = "This S3 general purpose bucket has attribute-based access control (ABAC) enabled. \
                   To change its tags, use TagResource or UntagResource.";
    require(!has_abac, "BadRequest", message)?;
    check(&input["Tagging"]["TagSet"])?;
    usual(scene, input)
}

/// S3 Control's three calls.
pub(super) fn by_arn(scene: &mut Scene, input: &Value) -> Outcome {
    if KINDS.iter().all(|kind| kind.id.first_in(input, &scene.place).is_none()) {
        return not_modelled("tags on S3's resources other than buckets");
    }
    let found = bucket_in(scene, input).ok().filter(|own| own.text("BucketRegion") == scene.place.region);
    let mut bucket =
        found.cloned().ok_or_else(|| refusal("NoSuchResource", "The specified resource doesn't exist."))?;
    bucket.tags.extend(check(&input["Tags"])?);
    path::texts(input, "TagKeys").iter().for_each(|key| drop(bucket.tags.remove(key)));
    within_limit(&bucket.tags)?;
    let reply = json!({"Tags": bucket.tags});
    scene.put(bucket);
    Ok(reply)
}

fn for_object(list: &Value) -> Outcome<BTreeMap<String, String>> {
    require(path::items(list, "").len() <= MOST_ON_OBJECT, "BadRequest", "Object tags cannot be greater than 10")?;
    check(list)
}

/// The tags in an upload's header, which is written like a URL's query.
pub(super) fn in_header(input: &Value) -> Outcome<BTreeMap<String, String>> {
    let pairs = form_urlencoded::parse(text(input, "Tagging").as_bytes());
    for_object(&pairs.map(|(key, value)| json!({"Key": key, "Value": value})).collect())
}

pub(super) fn put_on_object(scene: &mut Scene, input: &Value) -> Outcome {
    let version = version_mut(scene, input)?;
    version.tags = for_object(&input["Tagging"]["TagSet"])?;
    Ok(json!({"VersionId": version.head["VersionId"]}))
}

pub(super) fn of_object(scene: &mut Scene, input: &Value) -> Outcome {
    let version = version_mut(scene, input)?;
    Ok(json!({"VersionId": version.head["VersionId"], "TagSet": version.tags}))
}
