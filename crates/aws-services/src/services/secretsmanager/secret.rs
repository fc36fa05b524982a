//! Secrets. A deleted one keeps its name until its recovery window ends.

use super::*;

pub static KIND: Kind = Kind {
    name: "secretsmanager_secret",
    service: "secretsmanager",
    id: Id {
        named: Naming::At(&["SecretId", "Name"]),
        of_reference: Some(name_of),
        arn: "secretsmanager:{region}:{account}:secret:{id}",
        arn_at: Some("ARN"),
        input: |it| json!({"SecretId": it.description["ARN"].as_str().unwrap_or(it.id)}),
        stamp_at: Some("ARN"),
        ..Id::NAME
    },
    create: Create { actions: &["CreateSecret"], repeat: |_, _| Repeat::Conflict(TAKEN), ..Create::PLAIN },
    read: Read { action: "DescribeSecret", missing: MISSING, ..Read::PLAIN },
    list: List {
        action: "ListSecrets",
        input: |_| json!({"IncludePlannedDeletion": true}),
        at: "SecretList",
        // Replicas, and secrets that a service owns, carry the tags of what they go with.
        keeps: |secret, place| !replica::is_replica(secret, place) && secret["OwningService"].is_null(),
        ..List::PLAIN
    },
    tags: Some(Tags { list: None, ..Tags::USUAL }),
    changes: &[
        "UpdateSecret",
        "RestoreSecret",
        "PutSecretValue",
        "UpdateSecretVersionStage",
        "RotateSecret",
        "CancelRotateSecret",
        "ReplicateSecretToRegions",
        "RemoveRegionsFromReplication",
    ],
    lookups: &["GetSecretValue", "ListSecretVersionIds"],
    parts: &[policy::PART],
    uses: &[
        Use { kind: "kms_key", named: Naming::At(&["KmsKeyId"]) },
        Use { kind: "lambda_function", named: Naming::At(&["RotationLambdaARN"]) },
    ],
    delete: Delete {
        actions: &["DeleteSecret"],
        input: Some(|it| path::merged(it.input(), &json!({"ForceDeleteWithoutRecovery": true}))),
        first: &[Clear { list: "DescribeSecret", remove: "RemoveRegionsFromReplication", inputs: replica::removals }],
        ..Delete::PLAIN
    },
    standing: |secret| if is_deleted(secret) { Standing::Scheduled { holds_name: true } } else { Standing::Alive },
    monthly_usd: 0.4,
    example: Example { needs: &[], input: |given| json!({"Name": given.name, "ClientRequestToken": "0".repeat(32)}) },
    embedded: Rules {
        quota: Some(&QUOTA),
        make,
        show: |scene, secret| {
            let mut shown = secret.fields.clone();
            shown["VersionIdsToStages"] = version::stages_by_id(secret);
            if replica::is_replica(&shown, &scene.place) {
                shown["ReplicationStatus"] = Value::Null;
            }
            shown
        },
        handlers: &[
            ("CreateSecret", create),
            ("DescribeSecret", |scene, input| Ok(scene.show(&named(scene, input)?))),
            ("ListSecrets", listing::list),
            ("UpdateSecret", update),
            ("DeleteSecret", delete),
            ("RestoreSecret", restore),
            ("TagResource", usual_change),
            ("UntagResource", usual_change),
            ("PutResourcePolicy", usual_change),
            ("DeleteResourcePolicy", usual_change),
            ("GetResourcePolicy", |scene, input| Ok(path::merged(names(&alive(scene, input)?), &usual(scene, input)?))),
            ("PutSecretValue", version::put),
            ("GetSecretValue", version::get),
            ("ListSecretVersionIds", version::list),
            ("UpdateSecretVersionStage", version::move_stage),
            ("RotateSecret", rotation::start),
            ("CancelRotateSecret", rotation::cancel),
            ("ReplicateSecretToRegions", replica::add),
            ("RemoveRegionsFromReplication", replica::remove),
        ],
        ..Rules::PLAIN
    },
    ..Kind::PLAIN
};

const TAKEN: Refusal = Refusal {
    code: "ResourceExistsException",
    message: "The operation failed because the secret {id} already exists.",
};
const MISSING: Refusal =
    Refusal { code: "ResourceNotFoundException", message: "Secrets Manager can't find the specified secret." };
pub static QUOTA: Quota = Quota {
    name: "secretsmanager_secret",
    usual: 500_000,
    code: "LimitExceededException",
    message: "You have reached the limit of {limit} secrets in this Region.",
};
pub(super) static FORCED_DELETE: Timing = Timing::seconds("secret_forced_delete", 2);
/// An ARN ends in a dash and this many characters, which tell a secret from its namesakes.
const SUFFIX_LENGTH: usize = 6;

/// An ARN may leave its suffix out. Like AWS, this takes whatever looks like a suffix for one.
fn name_of(reference: &str, place: &Place) -> Option<String> {
    let name = KIND.id.of_plain(reference, place)?;
    match name.rsplit_once('-') {
        Some((stem, suffix))
            if name != reference && suffix.len() == SUFFIX_LENGTH && suffix.chars().all(char::is_alphanumeric) =>
        {
            Some(stem.into())
        }
        _ => Some(name),
    }
}

pub(super) fn is_deleted(description: &Value) -> bool {
    !description["DeletedDate"].is_null()
}

/// The members with which most replies start.
pub(super) fn names(secret: &Record) -> Value {
    json!({"ARN": secret.text("ARN"), "Name": secret.id})
}

/// The ARN of an earlier namesake finds nothing.
pub(super) fn named(scene: &Scene, input: &Value) -> Outcome<Record> {
    let secret = scene.named(&KIND, input)?;
    if KIND.id.means_a_namesake(input, &scene.place, &secret.fields) {
        return refuse(MISSING.code, MISSING.message);
    }
    Ok(secret.clone())
}

pub(super) fn alive(scene: &Scene, input: &Value) -> Outcome<Record> {
    let secret = named(scene, input)?;
    if is_deleted(&secret.fields) {
        return bad_request("You can't perform this operation on the secret because it was marked for deletion.");
    }
    Ok(secret)
}

pub(super) fn changeable(scene: &Scene, input: &Value) -> Outcome<Record> {
    let secret = alive(scene, input)?;
    replica::require_primary(scene, &secret)?;
    Ok(secret)
}

/// Stores a change, here and in the replicas. Returns the usual reply.
pub(super) fn save(scene: &mut Scene, mut secret: Record) -> Value {
    secret.fields["LastChangedDate"] = scene.timestamp().into();
    replica::copy_out(scene, &secret);
    let reply = names(&secret);
    scene.put(secret);
    reply
}

fn usual_change(scene: &mut Scene, input: &Value) -> Outcome {
    changeable(scene, input)?;
    usual(scene, input)?;
    let changed = named(scene, input)?;
    Ok(save(scene, changed))
}

fn create(scene: &mut Scene, input: &Value) -> Outcome {
    let name = input["Name"].as_str().unwrap_or_default();
    if !name.chars().all(|letter| letter.is_ascii_alphanumeric() || "-/_+=.@!".contains(letter)) {
        let rule = "Must be a valid name containing alphanumeric characters, or any of the following: -/_+=.@!";
        return refuse(SERVICE.invalid, format!("Invalid name. {rule}"));
    }
    if scene.find(&KIND, name).is_some_and(|secret| is_deleted(&secret.fields)) {
        return bad_request(
            "You can't create this secret because a secret with this name is already scheduled for deletion.",
        );
    }
    usual(scene, input)
}

fn make(scene: &mut Scene, secret: &mut Record, input: &Value) -> Outcome<()> {
    let arn = format!("{}-{}", scene.place.arn(KIND.id.arn, &secret.id), scene.word(&secret.id, SUFFIX_LENGTH));
    secret.fields = json!({"ARN": arn, "Name": secret.id, "CreatedDate": scene.timestamp()});
    secret.fields["LastChangedDate"] = scene.timestamp().into();
    secret.fields["VersionId"] = configure(scene, secret, input)?;
    replica::add_regions(scene, secret, input)?;
    replica::copy_out(scene, secret);
    Ok(())
}

/// What a create and an update share. Returns the id of the new version, if the input has a value.
fn configure(scene: &mut Scene, secret: &mut Record, input: &Value) -> Outcome {
    for member in ["Description", "KmsKeyId", "Type"].into_iter().filter(|member| !input[member].is_null()) {
        secret.fields[member] = json!(path::text(input, member));
    }
    if !input["KmsKeyId"].is_null() {
        version::encrypting_key(scene, secret)?;
    }
    let has_value = !input["SecretString"].is_null() || !input["SecretBinary"].is_null();
    Ok(json!(has_value.then(|| version::add(scene, secret, input)).transpose()?))
}

fn update(scene: &mut Scene, input: &Value) -> Outcome {
    let mut secret = changeable(scene, input)?;
    let version = configure(scene, &mut secret, input)?;
    Ok(path::merged(save(scene, secret), &json!({"VersionId": version})))
}

fn delete(scene: &mut Scene, input: &Value) -> Outcome {
    let is_forced = input["ForceDeleteWithoutRecovery"] == true;
    let delay = match (is_forced, input["RecoveryWindowInDays"].as_i64()) {
        (true, None) => scene.duration(&FORCED_DELETE),
        (true, Some(_)) => {
            return bad_parameter("You can't use ForceDeleteWithoutRecovery in conjunction with RecoveryWindowInDays.");
        }
        (false, None) => days(30),
        (false, Some(window @ 7..=30)) => days(window.unsigned_abs()),
        _ => return bad_parameter("The RecoveryWindowInDays value must be between 7 and 30 days (inclusive)."),
    };
    let mut secret = match if is_forced { named(scene, input) } else { alive(scene, input) } {
        Err(_) if is_forced => return Ok(json!({"Name": input["SecretId"], "DeletionDate": scene.timestamp()})),
        found => found?,
    };
    replica::require_primary(scene, &secret)?;
    let (arn, regions) = (secret.text("ARN"), replica::regions(&secret.fields).join(", "));
    if !regions.is_empty() {
        return bad_parameter(format!("You can't delete secret {arn} that still has replica regions [{regions}]."));
    }
    secret.set(json!({"DeletedDate": scene.timestamp(), "IsBeyondRecovery": is_forced}));
    scene.remove_after(delay, &secret);
    Ok(path::merged(save(scene, secret), &json!({"DeletionDate": date_after(scene, delay)})))
}

fn restore(scene: &mut Scene, input: &Value) -> Outcome {
    let mut secret = named(scene, input)?;
    replica::require_primary(scene, &secret)?;
    if secret.fields["IsBeyondRecovery"] == true {
        return bad_request("You can't perform this operation on the secret because it was deleted.");
    }
    if !secret.fields["DeletedDate"].take().is_null() {
        scene.cancel_transitions(&secret);
    }
    Ok(save(scene, secret))
}
