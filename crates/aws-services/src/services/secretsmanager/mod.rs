//! Secrets Manager.

use super::prelude::*;

kinds! {
    secret,
}
mod listing;
mod password;
mod policy;
mod replica;
mod rotation;
mod version;

pub static SERVICE: Service = Service {
    id: "secretsmanager",
    kinds: KINDS,
    other_types: &["secretsmanager_secret_rotation", "secretsmanager_secret_version"],
    data_sources: &[
        "secretsmanager_random_password",
        "secretsmanager_secret",
        "secretsmanager_secret_rotation",
        "secretsmanager_secret_version",
        "secretsmanager_secret_versions",
        "secretsmanager_secrets",
    ],
    reads: &["BatchGetSecretValue", "ValidateResourcePolicy"],
    dangers: &[
        Danger {
            action: "PutResourcePolicy",
            when: |input, place| Danger::policy_shares(&input["ResourcePolicy"], place),
            would: "share a secret outside the account",
        },
        Danger {
            action: "*",
            when: |input, _| {
                input["ForceOverwriteReplicaSecret"] == true && !path::items(input, "AddReplicaRegions").is_empty()
            },
            would: "overwrite any secret of that name in another region",
        },
        Danger::always("RotateSecret", "run a function that changes credentials"),
    ],
    timings: &[&secret::FORCED_DELETE, &replica::REPLICATING],
    quotas: &[&secret::QUOTA],
    handlers: &[("GetRandomPassword", password::generate)],
    ..Service::PLAIN
};

fn bad_parameter<T>(message: impl Into<String>) -> Outcome<T> {
    refuse("InvalidParameterException", message)
}

fn bad_request<T>(message: impl Into<String>) -> Outcome<T> {
    refuse("InvalidRequestException", message)
}

fn days(number: u64) -> std::time::Duration {
    std::time::Duration::from_secs(number * 86_400)
}

fn date_after(scene: &Scene, delay: std::time::Duration) -> String {
    humantime::format_rfc3339_millis(scene.date + delay).to_string()
}
