//! Keys. The cloud names them, so a repeated create makes a twin, and a delete is only ever scheduled.

use std::time::Duration;

use super::state::{self, State};
use super::*;

pub static KIND: Kind = Kind {
    name: "kms_key",
    variants: &["kms_external_key", "kms_replica_external_key", "kms_replica_key"],
    service: "kms",
    id: Id {
        chosen_by: Chooser::Cloud,
        named: Naming::At(&["KeyId"]),
        of_reference: Some(|reference, place| {
            KIND.id.of_plain(reference, place).or(alias::KIND.id.of(reference, place))
        }),
        arn: "kms:{region}:{account}:key/{id}",
        input: |it| json!({"KeyId": it.id}),
        stamp_at: Some("CreationDate"),
        ..Id::NAME
    },
    create: Create {
        actions: &["CreateKey"],
        made_at: "KeyMetadata",
        replica: Some(Replica { action: "ReplicateKey", region_at: "ReplicaRegion", made_at: "ReplicaKeyMetadata" }),
        ..Create::PLAIN
    },
    read: Read {
        action: "DescribeKey",
        at: "KeyMetadata",
        missing: Refusal { code: "NotFoundException", message: "Key '{arn}' does not exist" },
        ..Read::PLAIN
    },
    list: List { action: "ListKeys", at: "Keys", ..List::PLAIN },
    tags: Some(Tags { list: Some("ListResourceTags"), ..Tags::USUAL }),
    changes: &[
        "UpdateKeyDescription",
        "EnableKey",
        "DisableKey",
        "EnableKeyRotation",
        "DisableKeyRotation",
        "PutKeyPolicy",
        "CancelKeyDeletion",
        "ImportKeyMaterial",
        "DeleteImportedKeyMaterial",
        "ReplicateKey",
        "CreateGrant",
        "RevokeGrant",
        "RetireGrant",
    ],
    lookups: &["GetKeyPolicy", "ListKeyPolicies", "GetKeyRotationStatus", "GetParametersForImport", "ListGrants"],
    users: &[Users { kind: "kms_alias", action: "ListAliases", input: |it| it.input(), at: "Aliases" }],
    delete: Delete {
        actions: &["ScheduleKeyDeletion"],
        input: Some(|it| json!({"KeyId": it.id, "PendingWindowInDays": SHORTEST_WINDOW})),
        ..Delete::PLAIN
    },
    standing: |key| match key["KeyState"].as_str() {
        Some("PendingDeletion" | "PendingReplicaDeletion") => Standing::Scheduled { holds_name: false },
        _ => Standing::Alive,
    },
    monthly_usd: 1.0,
    example: Example { needs: &[], input: |given| json!({"Description": given.name}) },
    embedded: Rules {
        quota: Some(&QUOTA),
        make,
        change,
        show,
        listed: |scene, key, _| (!managed::is_dormant(key)).then(|| json!({"KeyId": key.id, "KeyArn": scene.arn(key)})),
        resolve: |scene, name| Some(scene.find(&alias::KIND, name)?.text("TargetKeyId").into()),
        handlers: &[
            ("CreateKey", |scene, input| check_tags(input, None).and_then(|()| usual(scene, input))),
            ("DescribeKey", |scene, input| {
                let key = state::through_alias(scene, input)?;
                Ok(json!({"KeyMetadata": scene.show(&key)}))
            }),
            ("ListResourceTags", |scene, input| {
                Ok(json!({"Tags": state::named(scene, input)?.tags, "Truncated": false}))
            }),
            ("TagResource", change_tags),
            ("UntagResource", change_tags),
            ("UpdateKeyDescription", usual_if_own),
            ("EnableKey", usual_if_own),
            ("DisableKey", usual_if_own),
            ("EnableKeyRotation", usual_if_own),
            ("DisableKeyRotation", usual_if_own),
            ("GetKeyRotationStatus", rotation_status),
            ("PutKeyPolicy", usual_if_own),
            ("GetKeyPolicy", policy::get),
            ("ListKeyPolicies", |scene, input| state::named(scene, input).map(|_| json!({"PolicyNames": ["default"]}))),
            ("ScheduleKeyDeletion", schedule_deletion),
            ("CancelKeyDeletion", cancel_deletion),
            ("GetParametersForImport", import::parameters),
            ("ImportKeyMaterial", import::material),
            ("DeleteImportedKeyMaterial", import::delete_material),
            ("ReplicateKey", replica::replicate),
            ("CreateGrant", grant::create),
            ("ListGrants", grant::list),
            ("RevokeGrant", grant::remove),
            ("RetireGrant", grant::remove),
        ],
        ..Rules::PLAIN
    },
    ..Kind::PLAIN
};

pub static QUOTA: Quota = Quota {
    name: "kms_key",
    usual: 100_000,
    code: "LimitExceededException",
    message: "The account has reached its limit of {limit} keys in this Region.",
};
const SHORTEST_WINDOW: u64 = 7;
const LONGEST_WINDOW: u64 = 30;
const MOST_TAGS: usize = 50;

fn days(number: u64) -> Duration {
    Duration::from_secs(number * 86_400)
}

fn date_after(scene: &Scene, delay: Duration) -> String {
    humantime::format_rfc3339_millis(scene.date + delay).to_string()
}

fn make(scene: &mut Scene, key: &mut Record, input: &Value) -> Outcome<()> {
    key.set(spec::described(input)?);
    key.default_to(json!({"Origin": "AWS_KMS", "MultiRegion": false, "Description": ""}));
    let first_state = match key.text("Origin") {
        "AWS_KMS" => State::Enabled,
        "EXTERNAL" => State::PendingImport,
        _ => return not_modelled("keys in custom key stores"),
    };
    let policy = policy::for_key(scene, input)?;
    key.id = scene.uuid(&format!("key {}", key.text("Description")));
    if key.fields["MultiRegion"] == true {
        key.id = format!("mrk-{}", key.id.replace('-', ""));
        replica::begin_family(scene, key);
    }
    key.set(json!({"Policy": policy, "KeyManager": "CUSTOMER", "CreationDate": scene.timestamp()}));
    first_state.enter(key);
    Ok(())
}

fn show(scene: &Scene, key: &Record) -> Value {
    path::merged(
        key.fields.clone(),
        &json!({"KeyId": key.id, "Arn": scene.arn(key), "AWSAccountId": scene.place.account}),
    )
}

fn usual_if_own(scene: &mut Scene, input: &Value) -> Outcome {
    state::changeable(scene, input)?;
    usual(scene, input)
}

fn change(scene: &mut Scene, key: &mut Record, input: &Value) -> Outcome<()> {
    match scene.action() {
        "PutKeyPolicy" => key.fields["Policy"] = policy::for_key(scene, input)?.into(),
        action @ ("EnableKey" | "DisableKey") => {
            state::require(scene, key, &[State::Enabled, State::Disabled])?;
            if action == "EnableKey" { State::Enabled } else { State::Disabled }.enter(key);
        }
        action @ ("EnableKeyRotation" | "DisableKeyRotation") => {
            state::require_origin(scene, key, "AWS_KMS")?;
            state::require(scene, key, &[State::Enabled])?;
            if key.text("KeySpec") != spec::SYMMETRIC {
                return unsupported("");
            }
            replica::require_not_replica(scene, key)?;
            let period = key.fields["RotationPeriodInDays"].as_u64().unwrap_or(365);
            let rotation = json!({"RotationPeriodInDays": period, "NextRotationDate": date_after(scene, days(period))});
            key.fields["Rotation"] = json!((action == "EnableKeyRotation").then_some(rotation));
        }
        _ => state::require(scene, key, State::UNDELETED)?,
    }
    Ok(())
}

/// Replicas rotate with their primary, and nothing rotates while it waits to be deleted.
fn rotation_status(scene: &mut Scene, input: &Value) -> Outcome {
    let key = state::named(scene, input)?;
    let rotation = replica::primary_of(scene, &key).unwrap_or(key.clone()).fields["Rotation"].take();
    let is_on = !rotation.is_null() && State::of(&key) != State::PendingDeletion;
    Ok(path::merged(json!({"KeyId": scene.arn(&key), "KeyRotationEnabled": is_on}), &rotation))
}

pub(super) fn check_tags(input: &Value, key: Option<&Record>) -> Outcome<()> {
    let mut tags = tags_in(&input["Tags"]);
    if tags.len() < path::items(input, "Tags").len() {
        return refuse("TagException", "Duplicate tag keys");
    }
    if tags.keys().any(|name| name.to_lowercase().starts_with("aws:")) {
        return refuse("TagException", "Tags beginning with aws: are reserved");
    }
    tags.extend(key.into_iter().flat_map(|key| key.tags.clone()));
    if tags.len() > MOST_TAGS { refuse("TagException", "Too many tags") } else { Ok(()) }
}

fn change_tags(scene: &mut Scene, input: &Value) -> Outcome {
    let key = state::changeable(scene, input)?;
    state::require(scene, &key, State::UNDELETED)?;
    check_tags(input, Some(&key))?;
    usual(scene, input)
}

fn schedule_deletion(scene: &mut Scene, input: &Value) -> Outcome {
    let mut key = state::changeable(scene, input)?;
    let window = input["PendingWindowInDays"].as_u64().unwrap_or(LONGEST_WINDOW);
    if !(SHORTEST_WINDOW..=LONGEST_WINDOW).contains(&window) {
        return invalid(format!("PendingWindowInDays must be between {SHORTEST_WINDOW} and {LONGEST_WINDOW}"));
    }
    state::require(scene, &key, State::UNDELETED)?;
    key.fields["PendingDeletionWindowInDays"] = window.into();
    if replica::has_replicas(&key) {
        State::PendingReplicaDeletion.enter(&mut key);
    } else {
        begin_window(scene, &mut key);
    }
    let reply = path::merged(key.fields.clone(), &json!({"KeyId": scene.arn(&key), "PendingWindowInDays": window}));
    scene.put(key);
    Ok(reply)
}

pub(super) fn begin_window(scene: &mut Scene, key: &mut Record) {
    let window = days(key.fields["PendingDeletionWindowInDays"].take().as_u64().unwrap_or(LONGEST_WINDOW));
    State::PendingDeletion.enter(key);
    key.fields["DeletionDate"] = date_after(scene, window).into();
    scene.cancel_transitions(key);
    scene.after(window, key, |scene, key| {
        let aliases: Vec<_> = alias::of_key(scene, &key.id).map(|alias| alias.id.clone()).collect();
        aliases.iter().for_each(|name| drop(scene.remove(&alias::KIND, name)));
        replica::leave_family(scene, key);
        scene.remove_after(Duration::ZERO, key);
    });
}

fn cancel_deletion(scene: &mut Scene, input: &Value) -> Outcome {
    let mut key = state::changeable(scene, input)?;
    let arn = scene.arn(&key);
    if State::UNDELETED.contains(&State::of(&key)) {
        return refuse("KMSInvalidStateException", format!("{arn} is not pending deletion."));
    }
    scene.cancel_transitions(&key);
    key.set(json!({"DeletionDate": null, "PendingDeletionWindowInDays": null}));
    if import::lacks_material(&key) { State::PendingImport } else { State::Disabled }.enter(&mut key);
    import::watch_expiry(scene, &key);
    scene.put(key);
    Ok(json!({"KeyId": arn}))
}
