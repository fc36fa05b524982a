//! The settings of a region's whole registry. The embedded cloud keeps them, and neither scans nor replicates.

use std::time::Duration;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;

use super::*;

pub(super) const HANDLERS: &[(&str, Handler)] = &[
    ("DescribeRegistry", |scene, _| Ok(shown(scene))),
    ("GetRegistryScanningConfiguration", |scene, _| Ok(shown(scene))),
    ("GetRegistryPolicy", |scene, _| with_policy(scene)),
    ("PutRegistryPolicy", put_policy),
    ("DeleteRegistryPolicy", |scene, _| with_policy(scene).inspect(|_| scene.state::<Registry>().policy = None)),
    ("PutRegistryScanningConfiguration", put_scanning),
    ("PutReplicationConfiguration", put_replication),
    ("GetAuthorizationToken", token),
];
const TOKEN_LIFE: Duration = Duration::from_secs(12 * 3600);

#[derive(Clone, Default)]
struct Registry {
    policy: Option<String>,
    scanning: Value,
    replication: Value,
}

/// Each read's reply takes its own members from this.
fn shown(scene: &mut Scene) -> Value {
    let Registry { policy, scanning, replication } = scene.state::<Registry>().clone();
    json!({
        "registryId": scene.place.account,
        "policyText": policy,
        "scanningConfiguration": path::merged(json!({"scanType": "BASIC", "rules": []}), &scanning),
        "replicationConfiguration": path::merged(json!({"rules": []}), &replication),
    })
}

fn with_policy(scene: &mut Scene) -> Outcome {
    if scene.state::<Registry>().policy.is_none() {
        let message = scene.place.fill("Registry policy does not exist in the registry with id '{account}'");
        return refuse("RegistryPolicyNotFoundException", message);
    }
    Ok(shown(scene))
}

fn put_policy(scene: &mut Scene, input: &Value) -> Outcome {
    repository::check_policy(scene, &input["policyText"], "registry")?;
    scene.state::<Registry>().policy = path::text(input, "policyText");
    Ok(shown(scene))
}

fn put_scanning(scene: &mut Scene, input: &Value) -> Outcome {
    if input["scanType"] != "ENHANCED"
        && path::texts(input, "rules.scanFrequency").iter().any(|own| own == "CONTINUOUS_SCAN")
    {
        return refuse(
            "ValidationException",
            "The scan frequency CONTINUOUS_SCAN is not supported for the scan type BASIC",
        );
    }
    scene.state::<Registry>().scanning = input.clone();
    Ok(json!({"registryScanningConfiguration": shown(scene)["scanningConfiguration"]}))
}

fn put_replication(scene: &mut Scene, input: &Value) -> Outcome {
    let is_itself = |destination: &Value| {
        destination["region"] == scene.place.region && destination["registryId"] == scene.place.account
    };
    if path::items(input, "replicationConfiguration.rules.destinations").into_iter().any(is_itself) {
        return invalid(
            "replicationConfiguration",
            "Replication destination cannot be the same as the source registry",
        );
    }
    scene.state::<Registry>().replication = input["replicationConfiguration"].clone();
    Ok(shown(scene))
}

/// The password opens nothing: there is no Docker endpoint.
fn token(scene: &mut Scene, _: &Value) -> Outcome {
    Ok(json!({"authorizationData": [{
        "authorizationToken": BASE64_STANDARD.encode(format!("AWS:{}", scene.word("registry password", 40))),
        "expiresAt": humantime::format_rfc3339_millis(scene.date + TOKEN_LIFE).to_string(),
        "proxyEndpoint": format!("https://{}", host(&scene.place)),
    }]}))
}
