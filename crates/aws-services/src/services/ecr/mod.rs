//! The private Elastic Container Registry.

use super::prelude::*;

mod image;
mod layer;
mod lifecycle;
mod registry;

kinds! {
    cache_rule,
    repository,
    template,
}

const FOR_THE_REGISTRY: &str = "change a setting of the account's whole registry";

pub static SERVICE: Service = Service {
    id: "ecr",
    kinds: KINDS,
    other_types: &["ecr_registry_policy", "ecr_registry_scanning_configuration", "ecr_replication_configuration"],
    data_sources: &[
        "ecr_authorization_token",
        "ecr_image",
        "ecr_lifecycle_policy_document",
        "ecr_pull_through_cache_rule",
        "ecr_repositories",
        "ecr_repository",
        "ecr_repository_creation_template",
    ],
    reads: &["ValidatePullThroughCacheRule"],
    dangers: &[
        Danger::always("GetAuthorizationToken", "hand out a password for every registry that the caller can reach"),
        Danger::always("PutRegistry*", FOR_THE_REGISTRY),
        Danger::always("DeleteRegistryPolicy", FOR_THE_REGISTRY),
        Danger::always("PutReplicationConfiguration", FOR_THE_REGISTRY),
        Danger::always("PutAccountSetting", FOR_THE_REGISTRY),
        Danger::always("PutSigningConfiguration", FOR_THE_REGISTRY),
        Danger::always("DeleteSigningConfiguration", FOR_THE_REGISTRY),
        Danger::always("CreatePullThroughCacheRule", "make anyone's pulls under its prefix create repositories"),
        Danger::always("CreateRepositoryCreationTemplate", "apply to repositories that ECR creates for anyone"),
        Danger {
            action: "SetRepositoryPolicy",
            when: |input, place| Danger::policy_shares(&input["policyText"], place),
            would: "share a repository outside the account",
        },
    ],
    invalid: "InvalidParameterException",
    quotas: &[&repository::QUOTA, &cache_rule::QUOTA],
    handlers: registry::HANDLERS,
    ..Service::PLAIN
};

/// What `naming` finds, unless the call is for another account's registry, where the same name is something else.
fn in_own_registry(naming: Naming, value: &Value, place: &Place) -> Vec<String> {
    let is_own = value["registryId"].as_str().is_none_or(|registry| registry == place.account);
    if is_own { naming.references(value, place) } else { Vec::new() }
}

/// Whether a list's input asks for this one. With no names, it asks for all.
fn is_asked_for(record: &Record, input: &Value, names_at: &str) -> bool {
    let names = path::texts(input, names_at);
    names.is_empty() || names.contains(&record.id)
}

/// Lists a kind, unless one of the names asked for is missing.
fn describe(scene: &mut Scene, kind: &'static Kind, input: &Value, names_at: &str) -> Outcome {
    if input["registryId"].as_str().is_some_and(|registry| registry != scene.place.account) {
        return not_modelled("another account's registry");
    }
    path::values(input, names_at).into_iter().try_for_each(|name| scene.named(kind, name).map(drop))?;
    usual(scene, input)
}

fn host(place: &Place) -> String {
    let suffix = if place.partition() == "aws-cn" { ".cn" } else { "" };
    place.fill("{account}.dkr.ecr.{region}.amazonaws.com") + suffix
}

fn invalid<T>(member: &str, rule: impl std::fmt::Display) -> Outcome<T> {
    refuse(SERVICE.invalid, format!("Invalid parameter at '{member}' failed to satisfy constraint: '{rule}'"))
}
