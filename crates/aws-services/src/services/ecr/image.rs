//! A repository's images: manifests by digest, and the tags that point at them.

use itertools::Itertools;
use wildmatch::WildMatch;

use super::*;

/// By digest, in a repository's record.
pub(super) const IMAGES: &str = "images";
/// Digests by tag, likewise.
const TAGS: &str = "image tags";

fn tags_of(repository: &Record, digest: &str) -> Vec<String> {
    repository.entries(TAGS).filter(|(_, own)| *own == digest).map(|(tag, _)| tag.clone()).collect()
}

/// The digest of the image that has the identifier's tag, its digest, or both.
fn resolve(repository: &Record, id: &Value) -> Option<String> {
    let given = id["imageDigest"].as_str();
    let digest = match id["imageTag"].as_str() {
        Some(tag) => repository.part(TAGS, tag)?.as_str()?,
        None => given?,
    };
    (given.is_none_or(|given| given == digest) && repository.part(IMAGES, digest).is_some()).then(|| digest.into())
}

fn within(repository: &Record) -> String {
    format!("the repository with name '{}' in the registry with id '{}'", repository.id, repository.text("registryId"))
}

fn can_move(repository: &Record, tag: &str) -> bool {
    let filters = path::texts(&repository.fields[repository::EXCLUSIONS], "filter");
    repository.text("imageTagMutability").starts_with("MUTABLE")
        != filters.iter().any(|own| WildMatch::new(own).matches(tag))
}

/// The size of what the manifest refers to, all of which must be in the repository.
fn size_of(repository: &Record, manifest: &Value) -> Outcome<u64> {
    let absent =
        |part, digests: &[String]| digests.iter().filter(|own| repository.part(part, own).is_none()).join(", ");
    let layers = [path::texts(manifest, "config.digest"), path::texts(manifest, "layers.digest")].concat();
    let needs = [
        ("LayersNotFoundException", "Layers", absent(layer::LAYERS, &layers)),
        ("ReferencedImagesNotFoundException", "Images", absent(IMAGES, &path::texts(manifest, "manifests.digest"))),
    ];
    if let Some((code, what, digests)) = needs.into_iter().find(|(.., digests)| !digests.is_empty()) {
        return refuse(
            code,
            format!(
                "{what} with digests '[{digests}]' required for pushing image into {} do not exist",
                within(repository)
            ),
        );
    }
    Ok(layers.iter().filter_map(|digest| repository.part(layer::LAYERS, digest)?.as_u64()).sum())
}

pub(super) fn put(scene: &mut Scene, input: &Value) -> Outcome {
    let now = scene.timestamp();
    let repository = scene.named_mut(&repository::KIND, input)?;
    let (text, tag) = (input["imageManifest"].as_str().unwrap_or_default(), input["imageTag"].as_str());
    let (manifest, digest) = (serde_json::from_str::<Value>(text).unwrap_or_default(), layer::digest(text.as_bytes()));
    if manifest["schemaVersion"] != 2 {
        return invalid("ImageManifest", "Invalid JSON syntax");
    }
    if input["imageDigest"].as_str().is_some_and(|given| given != digest) {
        return refuse("ImageDigestDoesNotMatchException", format!("The manifest's digest is '{digest}'"));
    }
    let (size, id) = (size_of(repository, &manifest)?, json!({"imageDigest": digest, "imageTag": tag}));
    if resolve(repository, &id).is_some() {
        let (tag, within) = (tag.unwrap_or("null"), within(repository));
        return refuse(
            "ImageAlreadyExistsException",
            format!("Image with digest '{digest}' and tag '{tag}' already exists in {within}"),
        );
    }
    if let Some(tag) = tag {
        if repository.part(TAGS, tag).is_some() && !can_move(repository, tag) {
            let taken = format!("The image tag '{tag}' already exists in the '{}' repository", repository.id);
            return refuse(
                "ImageTagAlreadyExistsException",
                format!("{taken} and cannot be overwritten because the repository is immutable."),
            );
        }
        repository.entries_mut(TAGS).insert(tag.into(), digest.as_str().into());
    }
    let image = json!({
        "registryId": repository.text("registryId"), "repositoryName": repository.id, "imageDigest": digest,
        "imageManifest": text, "imageSizeInBytes": size, "imagePushedAt": now, "imageStatus": "ACTIVE",
        "imageManifestMediaType": input["imageManifestMediaType"].as_str().or(manifest["mediaType"].as_str()),
    });
    let image = repository.entries_mut(IMAGES).entry(digest).or_insert(image).clone();
    Ok(json!({"image": path::merged(image, &json!({"imageId": id}))}))
}

/// The images that pass the input's filter, each with its tags.
fn filtered(repository: &Record, input: &Value) -> Vec<Value> {
    let shown = |(digest, image): (&String, &Value)| {
        let tags = Some(tags_of(repository, digest)).filter(|tags| !tags.is_empty());
        let unwanted = if tags.is_some() { "UNTAGGED" } else { "TAGGED" };
        (input["filter"]["tagStatus"] != unwanted).then(|| path::merged(image.clone(), &json!({"imageTags": tags})))
    };
    repository.entries(IMAGES).filter_map(shown).collect()
}

pub(super) fn describe(scene: &mut Scene, input: &Value) -> Outcome {
    let repository = scene.named(&repository::KIND, input)?;
    let missing = |id: &Value| {
        let [digest, tag] = ["imageDigest", "imageTag"].map(|member| id[member].as_str().unwrap_or("null"));
        let id = format!("{{imageDigest:'{digest}', imageTag:'{tag}'}}");
        refusal(
            "ImageNotFoundException",
            format!("The image with imageId {id} does not exist within {}", within(repository)),
        )
    };
    let ids = path::items(input, "imageIds").into_iter();
    let asked: Vec<String> = ids.map(|id| resolve(repository, id).ok_or_else(|| missing(id))).try_collect()?;
    let mut images = filtered(repository, input);
    images.retain(|image| asked.is_empty() || asked.iter().any(|digest| image["imageDigest"] == *digest));
    Ok(json!({"imageDetails": images}))
}

/// One identifier for each tag, or one with no tag.
fn identifiers(digest: &Value, tags: Vec<String>) -> Vec<Value> {
    if tags.is_empty() {
        return vec![json!({"imageDigest": digest})];
    }
    tags.into_iter().map(|tag| json!({"imageDigest": digest, "imageTag": tag})).collect()
}

pub(super) fn list(scene: &mut Scene, input: &Value) -> Outcome {
    let images = filtered(scene.named(&repository::KIND, input)?, input);
    let ids = images.iter().flat_map(|image| identifiers(&image["imageDigest"], path::texts(image, "imageTags")));
    Ok(json!({"imageIds": ids.collect::<Value>()}))
}

fn not_found(id: &Value) -> Value {
    json!({"imageId": id, "failureCode": "ImageNotFound", "failureReason": "Requested image not found"})
}

pub(super) fn get(scene: &mut Scene, input: &Value) -> Outcome {
    let repository = scene.named(&repository::KIND, input)?;
    let found = |id: &Value| {
        let digest = resolve(repository, id)?;
        let id = json!({"imageId": {"imageDigest": digest, "imageTag": id["imageTag"]}});
        Some(path::merged(repository.part(IMAGES, &digest)?.clone(), &id))
    };
    let (images, failures): (Vec<_>, Vec<_>) =
        path::items(input, "imageIds").into_iter().map(|id| found(id).ok_or_else(|| not_found(id))).partition_result();
    Ok(json!({"images": images, "failures": failures}))
}

/// Deleting by tag removes only that tag, unless it is the image's last.
pub(super) fn delete(scene: &mut Scene, input: &Value) -> Outcome {
    let repository = scene.named_mut(&repository::KIND, input)?;
    let (mut deleted, mut failures) = (Vec::new(), Vec::new());
    for id in path::items(input, "imageIds") {
        let Some(digest) = resolve(repository, id) else {
            failures.push(not_found(id));
            continue;
        };
        let all = tags_of(repository, &digest);
        let going = path::text(id, "imageTag").map_or_else(|| all.clone(), |tag| vec![tag]);
        repository.entries_mut(TAGS).retain(|tag, _| !going.contains(tag));
        if going == all {
            repository.entries_mut(IMAGES).remove(&digest);
        }
        deleted.extend(identifiers(&digest.into(), going));
    }
    Ok(json!({"imageIds": deleted, "failures": failures}))
}
