//! Which usages each key spec allows, and the algorithms that follow.

use super::*;

pub(super) const SYMMETRIC: &str = "SYMMETRIC_DEFAULT";

/// The members of a key's description that follow from a create's spec and usage.
pub(super) fn described(input: &Value) -> Outcome {
    let spec = match (input["KeySpec"].as_str(), input["CustomerMasterKeySpec"].as_str()) {
        (Some(_), Some(_)) => {
            return invalid("You cannot specify KeySpec and CustomerMasterKeySpec in the same request.");
        }
        (spec, old_spec) => spec.or(old_spec).unwrap_or(SYMMETRIC),
    };
    let Some(usage) = input["KeyUsage"].as_str().or((spec == SYMMETRIC).then_some("ENCRYPT_DECRYPT")) else {
        return invalid("You must specify a KeyUsage value for all KMS keys except for symmetric encryption keys.");
    };
    let Some((member, algorithms)) = algorithms(spec, usage) else {
        return invalid(format!("KeyUsage {usage} is not compatible with KeySpec {spec}"));
    };
    Ok(json!({"KeySpec": spec, "CustomerMasterKeySpec": spec, "KeyUsage": usage, member: algorithms}))
}

fn algorithms(spec: &str, usage: &str) -> Option<(&'static str, Value)> {
    let (family, size) = spec.rsplit_once('_').unwrap_or((spec, ""));
    let rsa_signing = |padding| [256, 384, 512].map(|bits| format!("RSASSA_{padding}_SHA_{bits}"));
    let (encryption, signing) = ("EncryptionAlgorithms", "SigningAlgorithms");
    Some(match (usage, family, size) {
        ("ENCRYPT_DECRYPT", "SYMMETRIC", _) => (encryption, json!([SYMMETRIC])),
        ("ENCRYPT_DECRYPT", "RSA", _) => (encryption, json!(["RSAES_OAEP_SHA_1", "RSAES_OAEP_SHA_256"])),
        ("ENCRYPT_DECRYPT", "SM2", _) => (encryption, json!(["SM2PKE"])),
        ("SIGN_VERIFY", "RSA", _) => (signing, json!(["PKCS1_V1_5", "PSS"].map(rsa_signing).concat())),
        ("SIGN_VERIFY", _, "P256" | "P256K1") => (signing, json!(["ECDSA_SHA_256"])),
        ("SIGN_VERIFY", _, "P384") => (signing, json!(["ECDSA_SHA_384"])),
        ("SIGN_VERIFY", _, "P521") => (signing, json!(["ECDSA_SHA_512"])),
        ("SIGN_VERIFY", _, "EDWARDS25519") => (signing, json!(["ED25519_SHA_512", "ED25519_PH_SHA_512"])),
        ("SIGN_VERIFY", "ML_DSA", _) => (signing, json!(["ML_DSA_SHAKE_256"])),
        ("SIGN_VERIFY", "SM2", _) => (signing, json!(["SM2DSA"])),
        ("GENERATE_VERIFY_MAC", "HMAC", _) => ("MacAlgorithms", json!([format!("HMAC_SHA_{size}")])),
        ("KEY_AGREEMENT", "SM2", _) | ("KEY_AGREEMENT", _, "P256" | "P384" | "P521") => {
            ("KeyAgreementAlgorithms", json!(["ECDH"]))
        }
        ("ENCAPSULATE_DECAPSULATE", "ML_KEM", _) => ("EncapsulationAlgorithms", json!(["ML_KEM"])),
        _ => return None,
    })
}
