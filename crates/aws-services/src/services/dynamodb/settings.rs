//! A table's stream, encryption, time to live, backups and resource policies.

use super::*;
use crate::services::iam::document::{self, Flaw, Purpose};

/// A table and each of its streams may have one.
pub(super) const POLICY: Part = Part {
    name: "dynamodb_resource_policy",
    key: Some("ResourceArn"),
    put: "PutResourcePolicy",
    get: Some("GetResourcePolicy"),
    remove: Some("DeleteResourcePolicy"),
    absent: Absent::Refused(NO_POLICY),
    check: check_policy,
    ..Part::PLAIN
};
const NO_POLICY: Refusal = Refusal {
    code: "PolicyNotFoundException",
    message: "Resource-based policy not found for the provided ResourceArn: {key}",
};

pub(super) fn set_stream(scene: &Scene, table: &mut Record, asked: &Value) -> Outcome<()> {
    match (asked["StreamEnabled"] == true, table.fields["StreamSpecification"].is_object()) {
        (true, true) => return invalid(format!("Table already has an enabled stream: TableName: {}", table.id)),
        (false, false) => return invalid(format!("Table has no stream to disable: TableName: {}", table.id)),
        (true, false) if asked["StreamViewType"].is_null() => {
            return invalid_value("StreamViewType is required when a stream is enabled");
        }
        (false, true) if table.fields["Replicas"].is_array() => {
            return invalid_value("Disabling Stream is not allowed for a Global Table replica.");
        }
        // The last stream's label and ARN stay.
        (false, true) => table.fields["StreamSpecification"] = Value::Null,
        (true, false) => {
            let label = scene.timestamp().replace('Z', "");
            let arn = format!("{}/stream/{label}", table.text("TableArn"));
            table.set(json!({"StreamSpecification": asked, "LatestStreamLabel": label, "LatestStreamArn": arn}));
        }
    }
    Ok(())
}

/// A table under the key that AWS owns shows no encryption.
pub(super) fn set_encryption(scene: &mut Scene, table: &mut Record, asked: &Value) -> Outcome<()> {
    let key = path::text(asked, "KMSMasterKeyId");
    table.fields["SSEDescription"] = match (asked["Enabled"] == true, key) {
        (false, None) => Value::Null,
        (false, Some(_)) => return invalid_value("KMSMasterKeyId can not be specified if Enabled is false"),
        (true, _) if asked["SSEType"] == "AES256" => return invalid_value("SSEType AES256 is not supported"),
        (true, key) => {
            let arn = crate::services::kms::usable(scene, key.as_deref().unwrap_or("alias/aws/dynamodb"));
            let arn = arn.or_else(|error| invalid(format!("KMS validation error: {error}")))?;
            json!({"Status": "ENABLED", "SSEType": "KMS", "KMSMasterKeyArn": arn})
        }
    };
    Ok(())
}

pub(super) fn describe_expiry(scene: &mut Scene, input: &Value) -> Outcome {
    let attribute = &scene.named(&table::KIND, input)?.fields["ExpiryAttribute"];
    let status = if attribute.is_null() { "DISABLED" } else { "ENABLED" };
    Ok(json!({"TimeToLiveDescription": {"TimeToLiveStatus": status, "AttributeName": attribute}}))
}

pub(super) fn update_expiry(scene: &mut Scene, input: &Value) -> Outcome {
    let (mut table, asked) = (scene.named(&table::KIND, input)?.clone(), &input["TimeToLiveSpecification"]);
    if table.text("TableStatus") != "UPDATING" {
        table::check_idle(&table)?;
    }
    let (current, wanted) =
        (&table.fields["ExpiryAttribute"], (asked["Enabled"] == true).then_some(&asked["AttributeName"]));
    match (current.is_null(), wanted) {
        (true, None) => return invalid("TimeToLive is already disabled"),
        (false, _) if *current != asked["AttributeName"] => {
            return invalid("TimeToLive is active on a different AttributeName");
        }
        (false, Some(_)) => return invalid("TimeToLive is already enabled"),
        _ if is_recent(scene, &table.fields["ExpiryChangedAt"], 3600) => {
            return invalid("Time to live has been modified multiple times within a fixed interval");
        }
        _ => {}
    }
    let expiry = json!({"ExpiryAttribute": wanted, "ExpiryChangedAt": scene.millis()});
    replica::each(scene, &table, |_, replica| {
        replica.set(expiry.clone());
        Ok(())
    })?;
    table.set(expiry);
    scene.put(table);
    Ok(input.clone())
}

/// The calls for backups have a code of their own for a missing table.
fn backed_up<'a>(scene: &'a mut Scene, input: &Value) -> Outcome<&'a mut Record> {
    let name = input["TableName"].as_str().unwrap_or_default();
    scene
        .named_mut(&table::KIND, input)
        .or_else(|_| refuse("TableNotFoundException", format!("Table not found: {name}")))
}

pub(super) fn describe_backups(scene: &mut Scene, input: &Value) -> Outcome {
    let now = scene.timestamp();
    let table = backed_up(scene, input)?;
    let recovery = match &table.fields["Recovery"] {
        Value::Null => json!({"PointInTimeRecoveryStatus": "DISABLED"}),
        kept => path::merged(json!({"PointInTimeRecoveryStatus": "ENABLED", "LatestRestorableDateTime": now}), kept),
    };
    let status = if table.text("TableStatus") == "CREATING" { "DISABLED" } else { "ENABLED" };
    Ok(
        json!({"ContinuousBackupsDescription": {"ContinuousBackupsStatus": status, "PointInTimeRecoveryDescription": recovery}}),
    )
}

pub(super) fn update_backups(scene: &mut Scene, input: &Value) -> Outcome {
    let (now, asked) = (scene.timestamp(), &input["PointInTimeRecoverySpecification"]);
    let table = backed_up(scene, input)?;
    if table.text("TableStatus") == "CREATING" {
        let message = format!("Backups are being enabled for the table: {}. Please retry later", table.id);
        return refuse("ContinuousBackupsUnavailableException", message);
    }
    let since = path::text(&table.fields, "Recovery.EarliestRestorableDateTime").unwrap_or(now);
    let recovery = json!({"EarliestRestorableDateTime": since, "RecoveryPeriodInDays": asked["RecoveryPeriodInDays"].as_u64().unwrap_or(35)});
    table.fields["Recovery"] = (asked["PointInTimeRecoveryEnabled"] == true).then_some(recovery).into();
    describe_backups(scene, input)
}

/// The policy that the input is about, unless it expects another revision.
fn current_policy<'a>(scene: &Scene, table: &'a Record, input: &Value) -> Outcome<&'a Value> {
    let arn = POLICY.key_in(input);
    let current = table.part(POLICY.name, &arn).unwrap_or(&Value::Null);
    match input["ExpectedRevisionId"].as_str() {
        Some(expected) if expected != current["RevisionId"].as_str().unwrap_or("NO_POLICY") => {
            Err(NO_POLICY.about(&scene.target(table), &arn))
        }
        _ => Ok(current),
    }
}

fn check_policy(scene: &mut Scene, table: &Record, policy: &mut Value) -> Outcome<()> {
    let names_resource = |statement: &Value| !statement["Resource"].is_null() || !statement["NotResource"].is_null();
    let flaw = match document::check(scene, policy["Policy"].as_str().unwrap_or_default(), Purpose::Resource) {
        Ok(parsed) if path::items(&parsed, "Statement").into_iter().all(names_resource) => None,
        Ok(_) => Some(Flaw::Missing("Resource")),
        Err(flaw) => Some(flaw),
    };
    if let Some(flaw) = flaw {
        return invalid_value(format!("Invalid policy document: {flaw}"));
    }
    let current = current_policy(scene, table, policy)?;
    let next =
        scene.millis().max(current["RevisionId"].as_str().and_then(|id| id.parse::<u64>().ok()).map_or(0, |id| id + 1));
    policy["RevisionId"] =
        if current["Policy"] == policy["Policy"] { current["RevisionId"].clone() } else { next.to_string().into() };
    Ok(())
}

/// Deleting a policy that is not there succeeds.
pub(super) fn delete_policy(scene: &mut Scene, input: &Value) -> Outcome {
    if current_policy(scene, scene.named(&table::KIND, input)?, input)?.is_null() {
        return Ok(json!({}));
    }
    usual(scene, input)
}
