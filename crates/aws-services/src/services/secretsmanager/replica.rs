//! A secret's read-only copies in other regions. They go before it can, and only through it.

use super::*;
use crate::services::kms;

const STATUS: &str = "ReplicationStatus";
pub(super) static REPLICATING: Timing = Timing::seconds("secret_replication", 3);

pub(super) fn is_replica(description: &Value, place: &Place) -> bool {
    description["PrimaryRegion"].as_str().is_some_and(|region| region != place.region)
}

pub(super) fn require_primary(scene: &Scene, secret: &Record) -> Outcome<()> {
    if is_replica(&secret.fields, &scene.place) {
        return bad_parameter(
            "Operation not permitted on a replica secret. Call must be made in primary secret's region.",
        );
    }
    Ok(())
}

pub(super) fn regions(description: &Value) -> Vec<String> {
    path::texts(description, "ReplicationStatus.Region")
}

/// For the sweep.
pub(super) fn removals(secret: &Target, description: &Value) -> Vec<Value> {
    let regions = Some(regions(description)).filter(|regions| !regions.is_empty());
    Vec::from_iter(regions.map(|regions| path::merged(secret.input(), &json!({"RemoveReplicaRegions": regions}))))
}

fn statuses(secret: &Record) -> Vec<Value> {
    path::items(&secret.fields, STATUS).into_iter().cloned().collect()
}

fn set_statuses(scene: &Scene, secret: &mut Record, statuses: Vec<Value>) {
    let primary = (!statuses.is_empty()).then_some(&scene.place.region);
    secret.set(json!({"PrimaryRegion": primary, STATUS: primary.map(|_| statuses)}));
}

fn region_in(status: &Value) -> &str {
    status["Region"].as_str().unwrap_or_default()
}

/// A region that cannot take a replica does not fail the call: its status says so.
pub(super) fn add_regions(scene: &mut Scene, secret: &mut Record, input: &Value) -> Outcome<()> {
    let mut all = statuses(secret);
    for wanted in path::items(input, "AddReplicaRegions") {
        let (region, key) = (region_in(wanted), version::key_of(wanted));
        if region.is_empty() || region == scene.place.region {
            return bad_parameter("Invalid replica region.");
        }
        if all.iter().any(|status| region_in(status) == region && status["Status"] != "Failed") {
            return bad_parameter(format!("The secret is already replicated to {region}."));
        }
        let mut there = scene.in_region(region);
        let is_taken = there.find(&secret::KIND, &secret.id).is_some() && input["ForceOverwriteReplicaSecret"] != true;
        let failure = match path::text(wanted, "KmsKeyId").map(|key| kms::usable(&mut there, &key)) {
            _ if is_taken => Some(format!("Secret with this name already exists in region {region}.")),
            Some(Err(error)) => Some(error.message),
            _ => None,
        };
        let status = if failure.is_some() { "Failed" } else { "InProgress" };
        let message = failure.map(|reason| format!("Replication failed: {reason}"));
        all.retain(|status| region_in(status) != region);
        all.push(json!({"Region": region, "KmsKeyId": key, "Status": status, "StatusMessage": message}));
        scene.after(scene.duration(&REPLICATING), secret, finish);
    }
    set_statuses(scene, secret, all);
    Ok(())
}

fn finish(_: &mut Scene, secret: &mut Record) {
    for status in secret.fields[STATUS].as_array_mut().into_iter().flatten().filter(|own| own["Status"] == "InProgress")
    {
        status["Status"] = "InSync".into();
        status["StatusMessage"] = "Replication succeeded".into();
    }
}

pub(super) fn copy_out(scene: &mut Scene, secret: &Record) {
    for status in statuses(secret).iter().filter(|status| status["Status"] != "Failed") {
        let arn = secret.text("ARN").replacen(&scene.place.region, region_in(status), 1);
        let mut there = scene.in_region(region_in(status));
        let mut copy = there.new_record(&secret::KIND, &secret.id, secret.fields.clone());
        copy.set(json!({"ARN": arn, "KmsKeyId": status["KmsKeyId"]}));
        (copy.tags, copy.parts) = (secret.tags.clone(), secret.parts.clone());
        there.put(copy);
    }
}

fn save(scene: &mut Scene, secret: Record) -> Value {
    let status = json!({STATUS: statuses(&secret)});
    path::merged(secret::save(scene, secret), &status)
}

pub(super) fn add(scene: &mut Scene, input: &Value) -> Outcome {
    let mut secret = secret::changeable(scene, input)?;
    add_regions(scene, &mut secret, input)?;
    Ok(save(scene, secret))
}

pub(super) fn remove(scene: &mut Scene, input: &Value) -> Outcome {
    let (mut secret, asked) = (secret::changeable(scene, input)?, path::texts(input, "RemoveReplicaRegions"));
    if let Some(region) = asked.iter().find(|region| !regions(&secret.fields).contains(region)) {
        return bad_parameter(format!("The secret is not replicated to {region}."));
    }
    let is_asked = |status: &Value| asked.iter().any(|region| region == region_in(status));
    let (gone, kept): (Vec<_>, Vec<_>) = statuses(&secret).into_iter().partition(is_asked);
    for status in gone.iter().filter(|status| status["Status"] != "Failed") {
        scene.in_region(region_in(status)).remove(&secret::KIND, &secret.id);
    }
    set_statuses(scene, &mut secret, kept);
    Ok(save(scene, secret))
}
