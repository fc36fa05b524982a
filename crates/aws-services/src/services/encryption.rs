//! How a service finds the KMS key that it is told to encrypt with.

use chaos_core::cloud::NOT_MODELLED;

use super::prelude::*;

/// The ARN of the enabled key that an id, an alias or an ARN stands for, or KMS's own error.
pub(super) fn usable_key(scene: &mut Scene, reference: &str) -> Outcome<String> {
    let key = match scene.call("kms:DescribeKey", &json!({"KeyId": reference})) {
        Err(error) if error.code == NOT_MODELLED => return Ok(reference.into()),
        reply => reply?["KeyMetadata"].take(),
    };
    let arn = path::text(&key, "Arn").unwrap_or_default();
    match key["KeyState"].as_str() {
        Some("Enabled") => Ok(arn),
        Some("Disabled") => refuse("DisabledException", format!("{arn} is disabled.")),
        _ => refuse("KMSInvalidStateException", format!("{arn} is not in a state in which it can be used.")),
    }
}
