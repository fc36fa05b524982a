//! Global tables. A replica is a table of the same name in another region, and each lists all the others.

use super::schema::{GLOBAL, LOCAL};
use super::*;

pub static CREATION: Timing = Timing::seconds("dynamodb_replica_create", 60);
pub static DELETION: Timing = Timing::seconds("dynamodb_replica_delete", 60);
const REPLICAS: &str = "Replicas";

fn regions(table: &Value) -> Vec<String> {
    path::texts(table, "Replicas.RegionName")
}

/// The sweep's calls that remove the replicas in a reply to DescribeTable.
pub(super) fn removals(table: &Target, reply: &Value) -> Vec<Value> {
    let is_staying =
        |replica: &&Value| replica["ReplicaStatus"] != "DELETING" && replica["RegionName"] != table.place.region;
    let removal = |replica: &Value| json!({"TableName": table.id, "ReplicaUpdates": [{"Delete": {"RegionName": replica["RegionName"]}}]});
    path::items(reply, "Table.Replicas").into_iter().filter(is_staying).map(removal).collect()
}

/// Changes the table's replica in each other region.
pub(super) fn each(
    scene: &mut Scene,
    table: &Record,
    change: impl Fn(&mut Scene, &mut Record) -> Outcome<()>,
) -> Outcome<()> {
    for region in regions(&table.fields) {
        let mut there = scene.in_region(&region);
        if let Some(mut replica) = there.find(&table::KIND, &table.id).cloned() {
            change(&mut there, &mut replica)?;
            there.put(replica);
        }
    }
    Ok(())
}

/// Puts `entry` in place of a region's in the table's list. Null removes it.
fn note(table: &mut Record, region: &str, entry: &Value) {
    let others = path::items(&table.fields, REPLICAS).into_iter().filter(|own| own["RegionName"] != region);
    let all: Vec<Value> = others.chain(path::items(entry, "")).cloned().collect();
    table.fields["GlobalTableVersion"] = (!all.is_empty()).then_some("2019.11.21").into();
    set_list(&mut table.fields, REPLICAS, all);
}

/// How the others list this table.
fn entry(scene: &Scene, table: &Record, status: &str) -> Value {
    json!({
        "RegionName": scene.place.region, "ReplicaStatus": status, "ReplicaArn": table.fields["TableArn"],
        "KMSMasterKeyId": table.fields["SSEDescription"]["KMSMasterKeyArn"],
    })
}

/// Tells the others of this table's status, or with none, that it has gone.
fn announce(scene: &mut Scene, table: &Record, status: Option<&str>) {
    let (own_region, entry) =
        (scene.place.region.clone(), status.map_or(Value::Null, |status| entry(scene, table, status)));
    for region in regions(&table.fields) {
        if let Some(other) = scene.in_region(&region).find_mut(&table::KIND, &table.id) {
            note(other, &own_region, &entry);
        }
    }
}

pub(super) fn update(scene: &mut Scene, table: &mut Record, input: &Value) -> Outcome<()> {
    let [update] = path::items(input, "ReplicaUpdates")[..] else {
        return invalid("Update table operation with more than one create or delete replica actions not allowed");
    };
    let (asked, is_create) = match (&update["Create"], &update["Delete"]) {
        (asked @ Value::Object(_), Value::Null) => (asked, true),
        (Value::Null, asked @ Value::Object(_)) => (asked, false),
        _ => return not_modelled("overriding a replica's settings"),
    };
    let region = asked["RegionName"].as_str().unwrap_or_default();
    if region == scene.place.region {
        return invalid(
            "Cannot add, delete, or update the local region through ReplicaUpdates. Use CreateTable, DeleteTable, or UpdateTable as required.",
        );
    }
    check_settled(table)?;
    let own = entry(scene, table, "ACTIVE");
    let mut there = scene.in_region(region);
    let (replica, status) = if is_create {
        (add(&mut there, table, &own, asked)?, "CREATING")
    } else {
        (remove(&mut there, table)?, "DELETING")
    };
    announce(&mut there, &replica, Some(status));
    note(table, region, &entry(&there, &replica, status));
    there.put(replica);
    if is_create {
        table.fields["LastCopiedAt"] = scene.millis().into();
        start_stream(scene, table)?;
    }
    Ok(())
}

fn check_settled(table: &Record) -> Outcome<()> {
    if path::texts(&table.fields, "Replicas.ReplicaStatus").iter().any(|status| status != "ACTIVE") {
        return in_use(format!("Table is being updated: {}", table.id));
    }
    Ok(())
}

/// Replication turns on the stream that it needs.
fn start_stream(scene: &Scene, table: &mut Record) -> Outcome<()> {
    if table.fields["StreamSpecification"].is_object() {
        return Ok(());
    }
    settings::set_stream(scene, table, &json!({"StreamEnabled": true, "StreamViewType": "NEW_AND_OLD_IMAGES"}))
}

/// The scene is the new replica's region. It gets the source's items, and not its tags, policy, backups or protection.
fn add(scene: &mut Scene, source: &Record, source_entry: &Value, asked: &Value) -> Outcome<Record> {
    if scene.find(&table::KIND, &source.id).is_some() {
        let failed = format!("Failed to create a the new replica of table with name: '{}'", source.id);
        return invalid(format!("{failed} because one or more replicas already existed as tables."));
    }
    if !capacity::is_on_demand(source) {
        return invalid("Table write capacity should either be Pay-Per-Request or AutoScaled.");
    }
    let mut replica = scene.new_record(&table::KIND, &source.id, source.fields.clone());
    let (arn, id) = (scene.arn(&replica), scene.uuid(&format!("table {}", source.id)));
    replica.set(json!({
        "TableArn": arn, "TableId": id, "TableStatus": "CREATING", "CreationDateTime": scene.timestamp(),
        "DeletionProtectionEnabled": false, "ProtectionChangedAt": null, "Recovery": null, "LastCopiedAt": null,
        "StreamSpecification": null,
    }));
    for list in [GLOBAL, LOCAL] {
        each_mut(&mut replica.fields, list).for_each(|index| schema::start_index(index, &arn));
    }
    start_stream(scene, &mut replica)?;
    let encryption =
        json!({"Enabled": source.fields["SSEDescription"].is_object(), "KMSMasterKeyId": asked["KMSMasterKeyId"]});
    settings::set_encryption(scene, &mut replica, &encryption)?;
    replica.entries_mut(item::ITEMS).extend(source.entries(item::ITEMS).map(|(key, item)| (key.clone(), item.clone())));
    note(&mut replica, source_entry["RegionName"].as_str().unwrap_or_default(), source_entry);
    scene.after(scene.duration(&CREATION), &replica, |scene, replica| {
        table::become_active(replica);
        announce(scene, replica, Some("ACTIVE"));
    });
    Ok(replica)
}

/// The scene is the replica's region.
fn remove(scene: &mut Scene, source: &Record) -> Outcome<Record> {
    let found = scene.find(&table::KIND, &source.id).filter(|_| regions(&source.fields).contains(&scene.place.region));
    let Some(mut replica) = found.cloned() else {
        return invalid(
            "Replica specified in the Replica Update or Replica Delete action of the request was not found.",
        );
    };
    table::check_unprotected(&replica)?;
    check_not_source(scene, &replica)?;
    replica.fields["TableStatus"] = "DELETING".into();
    scene.after(scene.duration(&DELETION), &replica, |scene, replica| announce(scene, replica, None));
    scene.remove_after(scene.duration(&DELETION), &replica);
    Ok(replica)
}

fn check_not_source(scene: &Scene, table: &Record) -> Outcome<()> {
    if table.fields[REPLICAS].is_array() && is_recent(scene, &table.fields["LastCopiedAt"], 24 * 3600) {
        return invalid(
            "Replica cannot be deleted because it has acted as a source region for new replica(s) being added to the table in the last 24 hours.",
        );
    }
    Ok(())
}

/// For DeleteTable, which leaves the replicas in other regions standing.
pub(super) fn leave(scene: &mut Scene, table: &Record) -> Outcome<()> {
    check_settled(table)?;
    check_not_source(scene, table)?;
    announce(scene, table, None);
    Ok(())
}
