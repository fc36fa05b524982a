//! Signing a public zone. It must stop before its last key is deactivated, and a key must be inactive to be deleted.

use base64::prelude::*;
use itertools::Itertools;
use sha2::{Digest, Sha256, Sha512};

use super::record_set::text;
use super::*;

const KEYS: &str = "route53_key_signing_key";
const MOST_KEYS: usize = 2;

pub const STOP_SIGNING: Clear = Clear {
    list: "GetDNSSEC",
    remove: "DisableHostedZoneDNSSEC",
    inputs: |it, page| {
        Vec::from_iter((page["Status"]["ServeSignature"] == "SIGNING").then(|| json!({"HostedZoneId": it.id})))
    },
};
pub const DEACTIVATE_KEYS: Clear = Clear {
    list: "GetDNSSEC",
    remove: "DeactivateKeySigningKey",
    inputs: |it, page| key_inputs(it, page, |key| key["Status"] != "INACTIVE"),
};
pub const DELETE_KEYS: Clear =
    Clear { list: "GetDNSSEC", remove: "DeleteKeySigningKey", inputs: |it, page| key_inputs(it, page, |_| true) };

/// How a private zone answers each of these calls.
pub const UNSUPPORTED: Refusal =
    Refusal { code: "InvalidArgument", message: "Operation is unsupported for private hosted zones." };

fn key_inputs(it: &Target, page: &Value, is_chosen: fn(&Value) -> bool) -> Vec<Value> {
    let keys = path::items(page, "KeySigningKeys").into_iter().filter(|key| is_chosen(key));
    keys.map(|key| json!({"HostedZoneId": it.id, "Name": key["Name"]})).collect()
}

pub fn keys(zone: &Record) -> impl Iterator<Item = &Value> {
    zone.entries(KEYS).map(|(_, key)| key)
}

fn has_active_key(zone: &Record) -> bool {
    keys(zone).any(|key| key["Status"] == "ACTIVE")
}

fn is_signing(zone: &Record) -> bool {
    zone.fields["isSigning"] == true
}

fn public_zone(scene: &Scene, input: &Value) -> Outcome<Record> {
    match scene.named(&zone::KIND, input)? {
        zone if zone::is_private(zone) => Err(UNSUPPORTED.about(&scene.target(zone), "")),
        zone => Ok(zone.clone()),
    }
}

pub fn get(scene: &mut Scene, input: &Value) -> Outcome {
    let zone = public_zone(scene, input)?;
    let status = if is_signing(&zone) { "SIGNING" } else { "NOT_SIGNING" };
    Ok(json!({"Status": {"ServeSignature": status}, "KeySigningKeys": keys(&zone).collect_vec()}))
}

pub fn enable(scene: &mut Scene, input: &Value) -> Outcome {
    let mut zone = public_zone(scene, input)?;
    if !has_active_key(&zone) {
        return refuse("KeySigningKeyWithActiveStatusNotFound", "The hosted zone has no active Key Signing Key.");
    }
    zone.set(json!({"isSigning": true}));
    change::commit(scene, zone)
}

pub fn disable(scene: &mut Scene, input: &Value) -> Outcome {
    let mut zone = public_zone(scene, input)?;
    if !is_signing(&zone) {
        return refuse("DNSSECNotFound", "The hosted zone doesn't have any DNSSEC resources.");
    }
    zone.set(json!({"isSigning": false}));
    change::commit(scene, zone)
}

pub fn create_key(scene: &mut Scene, input: &Value) -> Outcome {
    let (mut zone, name, arn) =
        (public_zone(scene, input)?, text(input, "Name"), text(input, "KeyManagementServiceArn"));
    if keys(&zone).any(|key| key["Name"] == name || key["KmsArn"] == arn) {
        return refuse("KeySigningKeyAlreadyExists", "A Key Signing Key with this name or KMS key already exists.");
    }
    if keys(&zone).count() >= MOST_KEYS {
        return refuse(
            "TooManyKeySigningKeys",
            format!("A hosted zone can have at most {MOST_KEYS} Key Signing Keys."),
        );
    }
    if !matches!(text(input, "Status"), "ACTIVE" | "INACTIVE") {
        return refuse("InvalidKeySigningKeyStatus", "The status must be ACTIVE or INACTIVE.");
    }
    let described = scene.in_region("us-east-1").call("kms:DescribeKey", &json!({"KeyId": arn})).unwrap_or_default();
    let kms = &described["KeyMetadata"];
    if kms["KeySpec"] != "ECC_NIST_P256" || kms["KeyUsage"] != "SIGN_VERIFY" || kms["KeyState"] != "Enabled" {
        return refuse("InvalidKMSArn", "The KMS key must be an enabled ECC_NIST_P256 signing key in us-east-1.");
    }
    let public = BASE64_STANDARD.encode(Sha512::digest(arn));
    let (digest, tag) = (hex::encode_upper(Sha256::digest(&public)), scene.random(arn) as u16);
    let key = json!({
        "Name": name, "KmsArn": arn, "Status": input["Status"], "Flag": 257, "KeyTag": tag,
        "SigningAlgorithmMnemonic": "ECDSAP256SHA256", "SigningAlgorithmType": 13, "PublicKey": public,
        "DigestAlgorithmMnemonic": "SHA-256", "DigestAlgorithmType": 2, "DigestValue": digest,
        "DSRecord": format!("{tag} 13 2 {digest}"), "DNSKEYRecord": format!("257 3 13 {public}"),
        "CreatedDate": scene.timestamp(), "LastModifiedDate": scene.timestamp(),
    });
    zone.entries_mut(KEYS).insert(name.into(), key.clone());
    Ok(path::merged(change::commit(scene, zone)?, &json!({"KeySigningKey": key})))
}

fn no_such_key<T>(input: &Value) -> Outcome<T> {
    refuse("NoSuchKeySigningKey", format!("There is no Key Signing Key named {}", input["Name"]))
}

pub fn set_status(scene: &mut Scene, input: &Value, status: &str) -> Outcome {
    let mut zone = public_zone(scene, input)?;
    let Some(key) = zone.entries_mut(KEYS).get_mut(text(input, "Name")) else { return no_such_key(input) };
    key["Status"] = status.into();
    if is_signing(&zone) && !has_active_key(&zone) {
        return refuse(
            "KeySigningKeyInUse",
            "The last active Key Signing Key cannot be deactivated while the zone is signed.",
        );
    }
    change::commit(scene, zone)
}

pub fn delete_key(scene: &mut Scene, input: &Value) -> Outcome {
    let mut zone = public_zone(scene, input)?;
    match zone.entries_mut(KEYS).remove(text(input, "Name")) {
        None => no_such_key(input),
        Some(key) if key["Status"] == "ACTIVE" => {
            refuse("InvalidKeySigningKeyStatus", "A Key Signing Key must be deactivated before it is deleted.")
        }
        Some(_) => change::commit(scene, zone),
    }
}
