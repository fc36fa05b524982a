//! Imported key material. The wrapping key has no private half, so the material itself is never read.

use std::time::{Duration, SystemTime};

use base64::prelude::{BASE64_STANDARD, Engine};

use super::state::{self, State};
use super::*;

const TOKENS: &str = "import_token";
const DAY: Duration = Duration::from_secs(86_400);
const EXPIRES: &str = "KEY_MATERIAL_EXPIRES";
const IMPORTABLE: &[State] = &[State::Enabled, State::Disabled, State::PendingImport];

fn date_in(value: &Value) -> Option<SystemTime> {
    humantime::parse_rfc3339_weak(value.as_str()?).ok()
}

pub(super) fn lacks_material(key: &Record) -> bool {
    key.text("Origin") == "EXTERNAL" && key.fields["ExpirationModel"].is_null()
}

fn external(scene: &Scene, input: &Value) -> Outcome<Record> {
    let key = state::changeable(scene, input)?;
    state::require_origin(scene, &key, "EXTERNAL")?;
    state::require(scene, &key, IMPORTABLE)?;
    Ok(key)
}

pub(super) fn parameters(scene: &mut Scene, input: &Value) -> Outcome {
    let mut key = external(scene, input)?;
    let Some(Ok(bits)) = input["WrappingKeySpec"].as_str().map(|spec| spec.trim_start_matches("RSA_").parse::<usize>())
    else {
        return not_modelled("SM2 wrapping keys");
    };
    let token = BASE64_STANDARD.encode(random_bytes(scene, &key.id, 48));
    let public_key = BASE64_STANDARD.encode(rsa_public_key(random_bytes(scene, &key.id, bits / 8)));
    let valid_to = json!(humantime::format_rfc3339_millis(scene.date + DAY).to_string());
    let reply =
        json!({"KeyId": scene.arn(&key), "ImportToken": token, "PublicKey": public_key, "ParametersValidTo": valid_to});
    key.entries_mut(TOKENS).insert(token, valid_to);
    scene.put(key);
    Ok(reply)
}

/// A SubjectPublicKeyInfo in DER that clients can encrypt to. Its modulus is any odd number of full length.
fn rsa_public_key(mut modulus: Vec<u8>) -> Vec<u8> {
    const RSA_ENCRYPTION: &[u8] = b"\x30\x0d\x06\x09\x2a\x86\x48\x86\xf7\x0d\x01\x01\x01\x05\x00";
    const EXPONENT: &[u8] = b"\x02\x03\x01\x00\x01";
    let element = |tag: u8, first: &[u8], second: &[u8]| {
        let [high, low] = ((first.len() + second.len()) as u16).to_be_bytes();
        [&[tag, 0x82, high, low], first, second].concat()
    };
    modulus.first_mut().into_iter().for_each(|byte| *byte |= 0x80);
    modulus.last_mut().into_iter().for_each(|byte| *byte |= 1);
    let numbers = element(0x30, &element(0x02, &[0], &modulus), EXPONENT);
    element(0x30, RSA_ENCRYPTION, &element(0x03, &[0], &numbers))
}

pub(super) fn material(scene: &mut Scene, input: &Value) -> Outcome {
    let mut key = external(scene, input)?;
    let model = input["ExpirationModel"].as_str().unwrap_or(EXPIRES);
    match (model == EXPIRES, date_in(&input["ValidTo"])) {
        (true, None) => return invalid(format!("A validTo date must be set if the ExpirationModel is {EXPIRES}")),
        (false, Some(_)) => return invalid(format!("A validTo date cannot be set if the ExpirationModel is {model}")),
        (_, Some(end)) if end <= scene.date => return invalid("ValidTo must be in the future"),
        (_, Some(end)) if end > scene.date + DAY * 365 => {
            return invalid("ValidTo must be less than 365 days from now");
        }
        _ => {}
    }
    match key.part(TOKENS, input["ImportToken"].as_str().unwrap_or_default()).and_then(date_in) {
        None => return refuse("InvalidImportTokenException", ""),
        Some(end) if end < scene.date => return refuse("ExpiredImportTokenException", ""),
        Some(_) => {}
    }
    if lacks_material(&key) {
        State::Enabled.enter(&mut key);
    }
    key.set(json!({"ExpirationModel": model, "ValidTo": input["ValidTo"]}));
    scene.cancel_transitions(&key);
    watch_expiry(scene, &key);
    let reply = json!({"KeyId": scene.arn(&key)});
    scene.put(key);
    Ok(reply)
}

pub(super) fn watch_expiry(scene: &mut Scene, key: &Record) {
    if let Some(end) = date_in(&key.fields["ValidTo"]) {
        scene.after(end.duration_since(scene.date).unwrap_or_default(), key, |_, key| lose_material(key));
    }
}

fn lose_material(key: &mut Record) {
    key.set(json!({"ExpirationModel": null, "ValidTo": null}));
    if IMPORTABLE.contains(&State::of(key)) {
        State::PendingImport.enter(key);
    }
}

pub(super) fn delete_material(scene: &mut Scene, input: &Value) -> Outcome {
    let mut key = state::changeable(scene, input)?;
    state::require_origin(scene, &key, "EXTERNAL")?;
    lose_material(&mut key);
    let reply = json!({"KeyId": scene.arn(&key)});
    scene.put(key);
    Ok(reply)
}
