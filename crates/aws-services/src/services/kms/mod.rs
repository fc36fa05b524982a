//! Key Management Service.

use super::prelude::*;

kinds! {
    alias,
    key,
}
mod crypto;
mod grant;
mod import;
mod managed;
pub mod policy;
mod replica;
mod spec;
mod state;

pub use self::state::usable;

pub static SERVICE: Service = Service {
    id: "kms",
    kinds: KINDS,
    other_types: &[
        "kms_ciphertext",
        "kms_external_key",
        "kms_grant",
        "kms_key_policy",
        "kms_replica_external_key",
        "kms_replica_key",
    ],
    data_sources: &["kms_alias", "kms_ciphertext", "kms_key", "kms_secrets"],
    reads: &["Encrypt", "Decrypt", "GenerateDataKey", "GenerateDataKeyWithoutPlaintext", "GenerateRandom"],
    dangers: &[
        Danger {
            action: "*",
            when: |input, _| input["BypassPolicyLockoutSafetyCheck"] == true,
            would: "allow a key policy that locks the sweep out",
        },
        Danger {
            action: "*",
            when: |input, place| Danger::policy_shares(&input["Policy"], place),
            would: "share a key outside the account",
        },
        Danger { action: "CreateGrant", when: grant::shares, would: "share a key outside the account" },
    ],
    timings: &[&replica::CREATING],
    quotas: &[&key::QUOTA, &alias::QUOTA, &grant::QUOTA],
    handlers: &[
        ("Encrypt", crypto::encrypt),
        ("Decrypt", crypto::decrypt),
        ("GenerateDataKey", crypto::data_key),
        ("GenerateDataKeyWithoutPlaintext", crypto::data_key),
    ],
    preset: managed::preset,
    ..Service::PLAIN
};

fn invalid<T>(message: impl Into<String>) -> Outcome<T> {
    refuse(SERVICE.invalid, message)
}

fn unsupported<T>(message: impl Into<String>) -> Outcome<T> {
    refuse("UnsupportedOperationException", message)
}

fn stop_if_dry_run(input: &Value) -> Outcome<()> {
    if input["DryRun"] == true {
        return refuse("DryRunOperationException", "The request would have succeeded, but the DryRun option is set.");
    }
    Ok(())
}

fn random_bytes(scene: &mut Scene, purpose: &str, length: usize) -> Vec<u8> {
    std::iter::repeat_with(|| scene.random(purpose).to_be_bytes()).flatten().take(length).collect()
}
