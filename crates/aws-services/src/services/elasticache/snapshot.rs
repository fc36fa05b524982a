//! Manual and final snapshots. They outlive their cache.

use super::*;

pub static KIND: Kind = Kind {
    name: "elasticache_snapshot",
    service: "elasticache",
    id: Id {
        named: Naming::At(&["SnapshotName", "ResourceName"]),
        of_reference: Some(|reference, place| lower_case(&KIND, reference, place)),
        arn: "elasticache:{region}:{account}:snapshot:{id}",
        input: |it| json!({"SnapshotName": it.id}),
        ..Id::NAME
    },
    create: Create {
        actions: &["CreateSnapshot"],
        made_at: "Snapshot",
        repeat: |_, _| Repeat::Conflict(TAKEN),
        ..Create::PLAIN
    },
    read: Read {
        action: "DescribeSnapshots",
        at: "Snapshots",
        missing: Refusal { code: "SnapshotNotFoundFault", message: "Snapshot {id} not found." },
        ..Read::PLAIN
    },
    list: List {
        action: "DescribeSnapshots",
        at: "Snapshots",
        keeps: |snapshot, _| snapshot["SnapshotSource"] != "automated",
        ..List::PLAIN
    },
    tags: Some(Tags { are_inherited: true, ..TAGS_WHEN_AVAILABLE }),
    delete: Delete { actions: &["DeleteSnapshot"], ..Delete::PLAIN },
    standing: |shown| standing(&shown["SnapshotStatus"]),
    monthly_usd: 0.09,
    example: Example {
        needs: &["elasticache_cluster"],
        input: |given| json!({"SnapshotName": given.name, "CacheClusterId": given.id("elasticache_cluster"), "Tags": []}),
    },
    embedded: Rules {
        make: |scene, snapshot, input| {
            let (kind, code) = match input["ReplicationGroupId"].is_null() {
                true => (&cluster::KIND, cluster::BAD_STATE),
                false => (&replication_group::KIND, replication_group::BAD_STATE),
            };
            let source = scene.named(kind, input)?.clone();
            require_available(&source, code)?;
            take(scene, snapshot, &source, input)
        },
        delete: |_, snapshot, _| require_available(snapshot, "InvalidSnapshotState").map(|()| Afterwards::Gone),
        show: |scene, snapshot| {
            let own = json!({"SnapshotName": snapshot.id, "ARN": scene.arn(snapshot), "SnapshotStatus": snapshot.text("Status")});
            path::merged(snapshot.fields.clone(), &own)
        },
        listed: |scene, snapshot, input| {
            if_asked_for(scene, snapshot, input)
                .filter(|own| agrees(own, input, &["CacheClusterId", "ReplicationGroupId"]))
        },
        ..Rules::PLAIN
    },
    ..Kind::PLAIN
};

const TAKEN: Refusal =
    Refusal { code: "SnapshotAlreadyExistsFault", message: "Snapshot with specified name already exists." };
pub static CREATE: Timing = Timing::seconds("elasticache_snapshot_create", 120);
/// What a cache that is restored from it starts with.
pub(super) const KEPT: [&str; 5] = ["CacheNodeType", "Engine", "EngineVersion", "NumCacheNodes", "Port"];

/// It gets its cache's tags unless the input says which it is to have.
fn take(scene: &mut Scene, snapshot: &mut Record, source: &Record, input: &Value) -> Outcome<()> {
    check_identifier("SnapshotName", &snapshot.id, 255)?;
    if source.text("Engine") == "memcached" {
        return refuse("SnapshotFeatureNotSupportedFault", "Snapshots are not supported for the engine memcached.");
    }
    let source_at = if *source.kind == cluster::KIND { "CacheClusterId" } else { "ReplicationGroupId" };
    snapshot.fields =
        path::merged(picked(&source.fields, &KEPT), &json!({source_at: source.id, "SnapshotSource": "manual"}));
    if input["Tags"].is_null() {
        snapshot.tags = source.tags.clone();
    }
    pass_through(scene, snapshot, "creating", &CREATE);
    Ok(())
}

pub(super) fn final_name(input: &Value) -> Option<String> {
    path::text(input, "FinalSnapshotIdentifier").map(|name| name.to_lowercase())
}

/// If the input of a delete asks for one.
pub(super) fn take_final(scene: &mut Scene, source: &Record, input: &Value) -> Outcome<()> {
    let Some(name) = final_name(input) else { return Ok(()) };
    if scene.find(&KIND, &name).is_some() {
        return refuse(TAKEN.code, TAKEN.message);
    }
    let mut snapshot = scene.new_record(&KIND, &name, json!({}));
    take(scene, &mut snapshot, source, input)?;
    scene.put(snapshot);
    Ok(())
}
