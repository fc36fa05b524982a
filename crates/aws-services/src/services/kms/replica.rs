//! Multi-Region keys. A replica is a key of its own, with its primary's id in another region.

use super::state::{self, State};
use super::*;

const FAMILY: &str = "MultiRegionConfiguration";
pub(super) static CREATING: Timing = Timing::seconds("kms_replica_key_create", 5);

pub(super) fn begin_family(scene: &Scene, key: &mut Record) {
    let primary = json!({"Arn": scene.arn(key), "Region": scene.place.region});
    key.fields[FAMILY] = json!({"MultiRegionKeyType": "PRIMARY", "PrimaryKey": primary, "ReplicaKeys": []});
}

fn is_replica(key: &Record) -> bool {
    key.fields[FAMILY]["MultiRegionKeyType"] == "REPLICA"
}

fn replicas(key: &Record) -> Vec<Value> {
    path::items(&key.fields[FAMILY], "ReplicaKeys").into_iter().cloned().collect()
}

pub(super) fn has_replicas(key: &Record) -> bool {
    !is_replica(key) && !replicas(key).is_empty()
}

pub(super) fn require_not_replica(scene: &Scene, key: &Record) -> Outcome<()> {
    if is_replica(key) { not_primary(scene, key) } else { Ok(()) }
}

fn not_primary<T>(scene: &Scene, key: &Record) -> Outcome<T> {
    unsupported(format!("{} is not a multi-region primary key.", scene.arn(key)))
}

fn primary_region(key: &Record) -> &str {
    key.text("MultiRegionConfiguration.PrimaryKey.Region")
}

pub(super) fn primary_of(scene: &mut Scene, key: &Record) -> Option<Record> {
    scene.in_region(primary_region(key)).find(&key::KIND, &key.id).cloned()
}

/// Every key of a family shows the same list of replicas.
fn set_replicas(scene: &mut Scene, member: &Record, replicas: Vec<Value>) {
    for region in replicas.iter().filter_map(|replica| replica["Region"].as_str()).chain([primary_region(member)]) {
        if let Some(key) = scene.in_region(region).find_mut(&key::KIND, &member.id) {
            key.fields[FAMILY]["ReplicaKeys"] = json!(replicas);
        }
    }
}

pub(super) fn replicate(scene: &mut Scene, input: &Value) -> Outcome {
    let primary = state::changeable(scene, input)?;
    if primary.fields["MultiRegion"] != true || is_replica(&primary) {
        return not_primary(scene, &primary);
    }
    state::require(scene, &primary, &[State::Enabled, State::PendingImport])?;
    key::check_tags(input, None)?;
    let (policy, region) = (policy::for_key(scene, input)?, input["ReplicaRegion"].as_str().unwrap_or_default());
    if crate::partition_of(region) != scene.place.partition() {
        return invalid("The replica Region must be in the same AWS partition as the primary key.");
    }
    let mut there = scene.in_region(region);
    let mut replica = there.new_record(&key::KIND, &primary.id, primary.fields.clone());
    let arn = there.arn(&replica);
    if there.find(&key::KIND, &primary.id).is_some() {
        return refuse("AlreadyExistsException", format!("{arn} already exists."));
    }
    there.within_quota(&key::QUOTA, there.all(&key::KIND).count())?;
    let all = [replicas(&primary), vec![json!({"Arn": arn, "Region": region})]].concat();
    replica.tags = tags_in(&input["Tags"]);
    replica.set(json!({
        "Description": input["Description"].as_str().unwrap_or_default(), "Policy": policy,
        "CreationDate": there.timestamp(), "ExpirationModel": null, "ValidTo": null,
    }));
    replica.fields[FAMILY]["MultiRegionKeyType"] = "REPLICA".into();
    replica.fields[FAMILY]["ReplicaKeys"] = json!(all);
    State::Creating.enter(&mut replica);
    there.after(there.duration(&CREATING), &replica, |_, replica| {
        if import::lacks_material(replica) { State::PendingImport } else { State::Enabled }.enter(replica);
    });
    let reply =
        json!({"ReplicaKeyMetadata": there.show(&replica), "ReplicaPolicy": policy, "ReplicaTags": replica.tags});
    there.put(replica);
    set_replicas(scene, &primary, all);
    Ok(reply)
}

/// For a key that is deleted for good. A primary's own waiting period starts when its last replica has gone.
pub(super) fn leave_family(scene: &mut Scene, key: &Record) {
    if !is_replica(key) {
        return;
    }
    let others = replicas(key).into_iter().filter(|replica| replica["Region"] != scene.place.region).collect();
    set_replicas(scene, key, others);
    if let Some(mut primary) = primary_of(scene, key)
        && State::of(&primary) == State::PendingReplicaDeletion
        && !has_replicas(&primary)
    {
        let mut home = scene.in_region(primary_region(key));
        key::begin_window(&mut home, &mut primary);
        home.put(primary);
    }
}
