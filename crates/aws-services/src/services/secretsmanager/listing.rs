//! ListSecrets and its filters.

use super::*;

pub(super) fn list(scene: &mut Scene, input: &Value) -> Outcome {
    let filters = path::items(input, "Filters");
    let is_asked = |secret: &&Record| {
        (input["IncludePlannedDeletion"] == true || !secret::is_deleted(&secret.fields))
            && filters.iter().all(|filter| passes(secret, filter))
    };
    let order = match input["SortBy"].as_str() {
        Some("name") => "Name",
        Some("last-changed-date") => "LastChangedDate",
        _ => "CreatedDate",
    };
    let mut secrets: Vec<_> = scene.all(&secret::KIND).filter(is_asked).collect();
    secrets.sort_by_key(|secret| secret.text(order));
    if input["SortOrder"] == "desc" {
        secrets.reverse();
    }
    let item =
        |secret| path::merged(scene.show(secret), &json!({"SecretVersionsToStages": version::stages_by_id(secret)}));
    Ok(json!({"SecretList": Value::from_iter(secrets.into_iter().map(item))}))
}

/// Values are prefixes, and one that starts with `!` excludes.
fn passes(secret: &Record, filter: &Value) -> bool {
    let key = filter["Key"].as_str().unwrap_or("all");
    let fold = |text: &str| if ["all", "description"].contains(&key) { text.to_lowercase() } else { text.into() };
    let fields = [
        ("name", "Name"),
        ("description", "Description"),
        ("primary-region", "PrimaryRegion"),
        ("owning-service", "OwningService"),
    ];
    let tags = secret.tags.iter().flat_map(|(name, value)| [("tag-key", name.as_str()), ("tag-value", value.as_str())]);
    let attributes = fields.map(|(name, at)| (name, secret.text(at))).into_iter().chain(tags);
    let texts: Vec<_> =
        attributes.filter(|(name, _)| key == "all" || key == *name).map(|(_, text)| fold(text)).collect();
    let has = |prefix: &str| texts.iter().any(|text| text.starts_with(&fold(prefix)));
    path::texts(filter, "Values")
        .iter()
        .any(|value| value.strip_prefix('!').map_or_else(|| has(value), |rest| !has(rest)))
}
