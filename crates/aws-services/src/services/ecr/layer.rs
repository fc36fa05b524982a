//! Uploading layers. Once one is complete, only its digest and size are kept.

use std::collections::HashMap;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use sha2::{Digest, Sha256};

use super::*;

/// Sizes by digest, in a repository's record.
pub(super) const LAYERS: &str = "layers";
const PART_SIZE: usize = 10 << 20;

/// The bytes so far, by repository and upload id.
#[derive(Clone, Default)]
struct Uploads(HashMap<(String, String), Vec<u8>>);

pub(super) fn digest(bytes: &[u8]) -> String {
    format!("sha256:{}", hex::encode(Sha256::digest(bytes)))
}

pub(super) fn initiate(scene: &mut Scene, input: &Value) -> Outcome {
    let name = scene.named(&repository::KIND, input)?.id.clone();
    let id = scene.uuid(&format!("upload to {name}"));
    scene.state::<Uploads>().0.insert((name, id.clone()), Vec::new());
    Ok(json!({"uploadId": id, "partSize": PART_SIZE}))
}

fn key(scene: &Scene, input: &Value) -> Outcome<(String, String)> {
    Ok((scene.named(&repository::KIND, input)?.id.clone(), path::text(input, "uploadId").unwrap_or_default()))
}

fn received<'a>(scene: &'a mut Scene, key: &(String, String)) -> Outcome<&'a mut Vec<u8>> {
    let missing = || refusal("UploadNotFoundException", format!("The upload with id '{}' does not exist", key.1));
    scene.state::<Uploads>().0.get_mut(key).ok_or_else(missing)
}

pub(super) fn upload(scene: &mut Scene, input: &Value) -> Outcome {
    let (key, account) = (key(scene, input)?, scene.place.account.clone());
    let bytes = received(scene, &key)?;
    if input["partFirstByte"] != bytes.len() {
        return refuse("InvalidLayerPartException", format!("The part must start at byte {}", bytes.len()));
    }
    let part = BASE64_STANDARD.decode(input["layerPartBlob"].as_str().unwrap_or_default());
    bytes.extend(part.or_else(|error| invalid("layerPartBlob", error))?);
    let last = bytes.len().saturating_sub(1);
    Ok(json!({"registryId": account, "repositoryName": key.0, "uploadId": key.1, "lastByteReceived": last}))
}

pub(super) fn complete(scene: &mut Scene, input: &Value) -> Outcome {
    let key = key(scene, input)?;
    let bytes = received(scene, &key)?;
    let (digest, size) = (digest(bytes), bytes.len());
    if size == 0 {
        return refuse("EmptyUploadException", format!("The upload with id '{}' has no parts", key.1));
    }
    if !path::texts(input, "layerDigests").contains(&digest) {
        return refuse("InvalidLayerException", format!("The layer's digest is {digest}, which is not the one given"));
    }
    scene.state::<Uploads>().0.remove(&key);
    if scene.named_mut(&repository::KIND, input)?.entries_mut(LAYERS).insert(digest.clone(), size.into()).is_some() {
        return refuse("LayerAlreadyExistsException", format!("Layer with digest '{digest}' already exists"));
    }
    Ok(json!({"registryId": scene.place.account, "repositoryName": key.0, "uploadId": key.1, "layerDigest": digest}))
}

pub(super) fn availability(scene: &mut Scene, input: &Value) -> Outcome {
    let repository = scene.named(&repository::KIND, input)?;
    let layer = |digest: String| {
        let size = repository.part(LAYERS, &digest);
        let availability = if size.is_some() { "AVAILABLE" } else { "UNAVAILABLE" };
        json!({"layerDigest": digest, "layerAvailability": availability, "layerSize": size})
    };
    Ok(json!({"layers": path::texts(input, "layerDigests").into_iter().map(layer).collect::<Value>(), "failures": []}))
}
