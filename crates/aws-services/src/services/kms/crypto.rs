//! Symmetric encryption. A ciphertext is only a ticket for a plaintext that the account remembers.

use std::collections::HashMap;

use base64::prelude::{BASE64_STANDARD, Engine};

use super::*;

/// By ciphertext.
#[derive(Clone, Default)]
struct Vault(HashMap<String, Sealed>);

#[derive(Clone)]
struct Sealed {
    key: String,
    context: Value,
    plaintext: Value,
}

fn context_of(input: &Value) -> Value {
    path::merged(json!({}), &input["EncryptionContext"])
}

fn seal(scene: &mut Scene, input: &Value, plaintext: Value) -> Outcome {
    let arn = usable(scene, input["KeyId"].as_str().unwrap_or_default())?;
    let key = state::through_alias(scene, input)?;
    if key.text("KeySpec") != spec::SYMMETRIC {
        return not_modelled("encryption with asymmetric keys");
    }
    stop_if_dry_run(input)?;
    let ciphertext = BASE64_STANDARD.encode(random_bytes(scene, &format!("ciphertext {}", key.id), 96));
    let reply = json!({
        "KeyId": arn, "CiphertextBlob": ciphertext, "Plaintext": plaintext, "EncryptionAlgorithm": spec::SYMMETRIC,
    });
    scene.account_state::<Vault>().0.insert(ciphertext, Sealed { key: key.id, context: context_of(input), plaintext });
    Ok(reply)
}

pub(super) fn encrypt(scene: &mut Scene, input: &Value) -> Outcome {
    seal(scene, input, input["Plaintext"].clone())
}

pub(super) fn data_key(scene: &mut Scene, input: &Value) -> Outcome {
    let length = match (input["KeySpec"].as_str(), input["NumberOfBytes"].as_u64()) {
        (Some("AES_128"), None) => 16,
        (Some(_), None) => 32,
        (None, Some(length)) => length as usize,
        _ => return invalid("Please specify either number of bytes or key spec."),
    };
    let plaintext = BASE64_STANDARD.encode(random_bytes(scene, "data key", length));
    seal(scene, input, plaintext.into())
}

pub(super) fn decrypt(scene: &mut Scene, input: &Value) -> Outcome {
    let sealed = scene.account_state::<Vault>().0.get(input["CiphertextBlob"].as_str().unwrap_or_default()).cloned();
    let Some(sealed) = sealed.filter(|sealed| sealed.context == context_of(input)) else {
        return refuse("InvalidCiphertextException", "");
    };
    if !input["KeyId"].is_null() && state::through_alias(scene, input)?.id != sealed.key {
        let message = "The key ID in the request does not identify a CMK that can perform this operation.";
        return refuse("IncorrectKeyException", message);
    }
    let arn = usable(scene, &sealed.key)?;
    stop_if_dry_run(input)?;
    Ok(json!({"KeyId": arn, "Plaintext": sealed.plaintext, "EncryptionAlgorithm": spec::SYMMETRIC}))
}
