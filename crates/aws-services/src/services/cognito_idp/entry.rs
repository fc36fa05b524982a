//! A pool's groups, identity providers and resource servers, and what all its entries share.

use super::*;

pub(super) const GROUP: Part = Part {
    name: "cognito_user_group",
    key: Some("GroupName"),
    put: "CreateGroup",
    get: Some("GetGroup"),
    list: Some(("ListGroups", "Groups")),
    remove: Some("DeleteGroup"),
    absent: Absent::Refused(not_found("Group not found.")),
    check: |scene, pool, group| {
        let taken = Refusal { code: "GroupExistsException", message: "A group with the name {key} already exists." };
        refuse_second(scene, pool, &GROUP, group, taken).map(|()| wrap(scene, group, "Group"))
    },
};

pub(super) const PROVIDER: Part = Part {
    name: "cognito_identity_provider",
    key: Some("ProviderName"),
    put: "CreateIdentityProvider",
    get: Some("DescribeIdentityProvider"),
    list: Some(("ListIdentityProviders", "Providers")),
    remove: Some("DeleteIdentityProvider"),
    absent: Absent::Refused(not_found("Identity provider {key} does not exist in user pool {id}.")),
    check: |scene, pool, provider| {
        let taken = Refusal { code: "DuplicateProviderException", message: "{key} already exists for tenant {id}." };
        refuse_second(scene, pool, &PROVIDER, provider, taken)?;
        path::fill_in(provider, "", json!({"AttributeMapping": {}, "IdpIdentifiers": []}));
        wrap(scene, provider, "IdentityProvider");
        Ok(())
    },
};

pub(super) const SERVER: Part = Part {
    name: "cognito_resource_server",
    key: Some("Identifier"),
    put: "CreateResourceServer",
    get: Some("DescribeResourceServer"),
    list: Some(("ListResourceServers", "ResourceServers")),
    remove: Some("DeleteResourceServer"),
    absent: Absent::Refused(not_found("Resource server {key} does not exist in user pool {id}.")),
    check: |scene, pool, server| {
        let taken = Refusal { code: SERVICE.invalid, message: "{key} already exists in user pool {id}." };
        refuse_second(scene, pool, &SERVER, server, taken).map(|()| wrap(scene, server, "ResourceServer"))
    },
};

fn refuse_second(scene: &Scene, pool: &Record, part: &Part, entry: &Value, taken: Refusal) -> Outcome<()> {
    let key = part.key_in(entry);
    match pool.part(part.name, &key) {
        Some(_) if scene.action() == part.put => Err(taken.about(&scene.target(pool), &key)),
        _ => Ok(()),
    }
}

/// Dates it. A list shows an entry's members, and other replies have them under `member`.
pub(super) fn wrap(scene: &Scene, entry: &mut Value, member: &str) {
    path::fill_in(entry, "", json!({"CreationDate": scene.timestamp()}));
    entry["LastModifiedDate"] = scene.timestamp().into();
    entry[member] = Value::Null;
    entry[member] = entry.clone();
}

/// An update that keeps what it leaves out.
pub(super) fn amend(scene: &mut Scene, input: &Value, part: &Part) -> Outcome {
    let old = existing(scene, input, part)?;
    store(scene, input, part, old)
}

/// An update that keeps only some members.
pub(super) fn replace(scene: &mut Scene, input: &Value, part: &Part, kept: &[&str]) -> Outcome {
    let old = existing(scene, input, part)?;
    let kept = kept.iter().chain(&["CreationDate"]).filter_map(|member| Some((*member, old.get(member)?.clone())));
    store(scene, input, part, kept.collect())
}

fn existing(scene: &Scene, input: &Value, part: &Part) -> Outcome {
    let (pool, key) = (scene.named(&pool::KIND, input)?, part.key_in(input));
    match (pool.part(part.name, &key), &part.absent) {
        (Some(entry), _) => Ok(entry.clone()),
        (None, Absent::Refused(absent)) => Err(absent.about(&scene.target(pool), &key)),
        (None, Absent::Shows(usual)) => Ok(usual()),
    }
}

fn store(scene: &mut Scene, input: &Value, part: &Part, kept: Value) -> Outcome {
    let (mut pool, mut entry) = (scene.named(&pool::KIND, input)?.clone(), path::merged(kept, input));
    (part.check)(scene, &pool, &mut entry)?;
    pool.entries_mut(part.name).insert(part.key_in(input), entry.clone());
    scene.put(pool);
    Ok(entry)
}
