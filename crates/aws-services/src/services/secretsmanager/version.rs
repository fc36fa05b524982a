//! A secret's values. A version is named by the token of the call that put it, and found by its staging labels.

use super::*;
use crate::services::kms;

const VERSIONS: &str = "secretsmanager_secret_version";
/// By label, the id of the one version that has it.
const STAGES: &str = "stage";
const CURRENT: &str = "AWSCURRENT";
const PREVIOUS: &str = "AWSPREVIOUS";
const MOST_STAGES: usize = 20;
const DEFAULT_KEY: &str = "alias/aws/secretsmanager";

fn holder<'a>(secret: &'a Record, stage: &str) -> Option<&'a str> {
    secret.part(STAGES, stage)?.as_str()
}

fn stages_of<'a>(secret: &'a Record, id: &str) -> Vec<&'a String> {
    secret.entries(STAGES).filter(|(_, holder)| *holder == id).map(|(stage, _)| stage).collect()
}

pub(super) fn stages_by_id(secret: &Record) -> Value {
    let staged = secret.entries(STAGES).filter_map(|(_, id)| id.as_str());
    staged.map(|id| (id, json!(stages_of(secret, id)))).collect()
}

/// Whatever loses AWSCURRENT becomes AWSPREVIOUS.
fn attach(secret: &mut Record, stage: &str, id: &str) -> Outcome<()> {
    let stages = secret.entries_mut(STAGES);
    if let Some(former) = stages.insert(stage.into(), id.into()).filter(|former| stage == CURRENT && former != id) {
        stages.insert(PREVIOUS.into(), former);
    }
    if stages.len() > MOST_STAGES {
        return refuse("LimitExceededException", format!("A secret can have at most {MOST_STAGES} staging labels."));
    }
    Ok(())
}

pub(super) fn key_of(settings: &Value) -> String {
    path::text(settings, "KmsKeyId").unwrap_or(DEFAULT_KEY.into())
}

/// The ARN of the key for its next version.
pub(super) fn encrypting_key(scene: &mut Scene, secret: &Record) -> Outcome<String> {
    let key = key_of(&secret.fields);
    kms::usable(scene, &key).map_err(|error| {
        let message = format!("Secrets Manager can't encrypt the secret value with KMS key {key}: {}", error.message);
        refusal("EncryptionFailure", message)
    })
}

/// Returns the version's id. A repeat with the same token and value changes nothing.
pub(super) fn add(scene: &mut Scene, secret: &mut Record, input: &Value) -> Outcome<String> {
    let (text, binary) = (&input["SecretString"], &input["SecretBinary"]);
    match (text.is_null(), binary.is_null()) {
        (true, true) => return bad_request("You must provide either SecretString or SecretBinary."),
        (false, false) => {
            return bad_parameter(
                "You can't specify both a binary secret value and a string secret value in the same secret.",
            );
        }
        _ => {}
    }
    let Some(id) = path::text(input, "ClientRequestToken") else {
        return bad_request("You must provide a ClientRequestToken value. We recommend a UUID-type value.");
    };
    match secret.part(VERSIONS, &id) {
        Some(first) if first["SecretString"] == *text && first["SecretBinary"] == *binary => return Ok(id),
        Some(_) => {
            let message = "You can't modify an existing version, you can only create a new version.";
            return refuse("ResourceExistsException", message);
        }
        None => {}
    }
    let version = json!({
        "VersionId": id, "SecretString": text, "SecretBinary": binary, "CreatedDate": scene.timestamp(),
        "KmsKeyIds": [encrypting_key(scene, secret)?],
    });
    secret.entries_mut(VERSIONS).insert(id.clone(), version);
    let mut stages = path::texts(input, "VersionStages");
    if stages.is_empty() || holder(secret, CURRENT).is_none() {
        stages.push(CURRENT.into());
    }
    stages.iter().try_for_each(|stage| attach(secret, stage, &id))?;
    Ok(id)
}

pub(super) fn put(scene: &mut Scene, input: &Value) -> Outcome {
    let mut secret = secret::changeable(scene, input)?;
    let id = add(scene, &mut secret, input)?;
    let version = json!({"VersionId": id, "VersionStages": stages_of(&secret, &id)});
    Ok(path::merged(secret::save(scene, secret), &version))
}

fn no_value<T>(by: &str, asked: &str) -> Outcome<T> {
    refuse(
        "ResourceNotFoundException",
        format!("Secrets Manager can't find the specified secret value for {by}: {asked}"),
    )
}

fn shown(secret: &Record, id: &str) -> Outcome {
    let Some(version) = secret.part(VERSIONS, id) else { return no_value("VersionId", id) };
    let stages = Some(stages_of(secret, id)).filter(|stages| !stages.is_empty());
    Ok(path::merged(version.clone(), &json!({"VersionStages": stages})))
}

pub(super) fn get(scene: &mut Scene, input: &Value) -> Outcome {
    let secret = secret::alive(scene, input)?;
    let version = match (input["VersionId"].as_str(), input["VersionStage"].as_str()) {
        (Some(id), Some(stage)) if holder(&secret, stage) != Some(id) => {
            return bad_request("You provided a VersionStage that is not associated to the provided VersionId.");
        }
        (Some(id), _) => shown(&secret, id)?,
        (None, stage) => {
            let stage = stage.unwrap_or(CURRENT);
            holder(&secret, stage).map_or_else(|| no_value("staging label", stage), |id| shown(&secret, id))?
        }
    };
    let own_key = path::text(&version, "KmsKeyIds").filter(|_| !replica::is_replica(&secret.fields, &scene.place));
    if let Err(error) = kms::usable(scene, &own_key.unwrap_or_else(|| key_of(&secret.fields))) {
        return refuse(
            "DecryptionFailure",
            format!("Secrets Manager can't decrypt the secret value: {}", error.message),
        );
    }
    Ok(path::merged(version, &secret::names(&secret)))
}

pub(super) fn list(scene: &mut Scene, input: &Value) -> Outcome {
    let secret = secret::named(scene, input)?;
    let all = secret.entries(VERSIONS).filter_map(|(id, _)| shown(&secret, id).ok());
    let asked = all.filter(|version| input["IncludeDeprecated"] == true || !version["VersionStages"].is_null());
    Ok(path::merged(secret::names(&secret), &json!({"Versions": Value::from_iter(asked)})))
}

pub(super) fn move_stage(scene: &mut Scene, input: &Value) -> Outcome {
    let (mut secret, stage) = (secret::changeable(scene, input)?, input["VersionStage"].as_str().unwrap_or_default());
    let (from, to) = (input["RemoveFromVersionId"].as_str(), input["MoveToVersionId"].as_str());
    from.into_iter().chain(to).try_for_each(|id| shown(&secret, id).map(drop))?;
    match (holder(&secret, stage), from, to) {
        (_, None, None) => return bad_parameter("You must specify MoveToVersionId or RemoveFromVersionId."),
        (Some(holder), ..) if Some(holder) != from.or(to) => {
            return bad_parameter(format!(
                "The staging label {stage} is currently attached to version {holder}, so you must explicitly \
                 reference that version in RemoveFromVersionId."
            ));
        }
        (.., Some(to)) => attach(&mut secret, stage, to)?,
        _ if stage == CURRENT => {
            return bad_parameter(
                "You can only move staging label AWSCURRENT to a different secret version. It can't be completely removed.",
            );
        }
        _ => drop(secret.entries_mut(STAGES).remove(stage)),
    }
    Ok(secret::save(scene, secret))
}
