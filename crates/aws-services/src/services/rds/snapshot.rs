//! Manual and final snapshots of instances, and what those of clusters share with them. They outlive their database.

use super::*;

pub static KIND: Kind = Kind {
    name: "db_snapshot",
    service: "rds",
    id: Id {
        named: Naming::At(&["DBSnapshotIdentifier", "ResourceName"]),
        of_reference: Some(|reference, place| lower_case(&KIND, reference, place)),
        arn: "rds:{region}:{account}:snapshot:{id}",
        input: |it| json!({"DBSnapshotIdentifier": it.id}),
        ..Id::NAME
    },
    create: Create {
        actions: &["CreateDBSnapshot"],
        made_at: "DBSnapshot",
        repeat: |_, _| Repeat::Conflict(Refusal { code: "DBSnapshotAlreadyExists", message: TAKEN }),
        ..Create::PLAIN
    },
    read: Read {
        action: "DescribeDBSnapshots",
        at: "DBSnapshots",
        missing: Refusal { code: "DBSnapshotNotFound", message: "DBSnapshot {id} not found." },
        ..Read::PLAIN
    },
    // Automated ones may carry their instance's tags, and go with it.
    list: List {
        action: "DescribeDBSnapshots",
        input: |_| json!({"SnapshotType": "manual"}),
        at: "DBSnapshots",
        ..List::PLAIN
    },
    tags: Some(Tags { are_inherited: true, ..TAGS }),
    changes: &["ModifyDBSnapshotAttribute"],
    lookups: &["DescribeDBSnapshotAttributes"],
    uses: &[
        Use { kind: "db_option_group", named: Naming::At(&["OptionGroupName"]) },
        Use { kind: "kms_key", named: Naming::At(&["KmsKeyId"]) },
    ],
    delete: Delete { actions: &["DeleteDBSnapshot"], ..Delete::PLAIN },
    standing: |shown| standing(&shown["Status"]),
    monthly_usd: 1.9,
    example: Example {
        needs: &["db_instance"],
        input: |given| json!({"DBSnapshotIdentifier": given.name, "DBInstanceIdentifier": given.id("db_instance")}),
    },
    embedded: Rules {
        make: |scene, snapshot, input| {
            let source = scene.named(&instance::KIND, input)?.clone();
            instance::require_available(&source)?;
            take(scene, snapshot, &source)
        },
        change: share,
        delete: |_, snapshot, _| delete(snapshot, "InvalidDBSnapshotState"),
        show: |scene, snapshot| show(scene, snapshot, "DBSnapshot"),
        listed,
        ..Rules::PLAIN
    },
    ..Kind::PLAIN
};

pub(super) const TAKEN: &str = "Cannot create the snapshot because a snapshot with the identifier {id} already exists.";
pub static CREATE: Timing = Timing::seconds("db_snapshot_create", 90);
/// Those of instances and those of clusters are counted apart.
pub static QUOTA: Quota = Quota {
    name: "db_snapshot",
    usual: 100,
    code: "SnapshotQuotaExceeded",
    message: "Cannot create more than {limit} manual snapshots",
};
const OF_SOURCE: [&str; 10] = [
    "AvailabilityZone",
    "AvailabilityZones",
    "ClusterCreateTime",
    "DBClusterIdentifier",
    "DBInstanceIdentifier",
    "DbClusterResourceId",
    "DbiResourceId",
    "InstanceCreateTime",
    "OptionGroupName",
    "VpcId",
];

pub(super) fn take(scene: &mut Scene, snapshot: &mut Record, source: &Record) -> Outcome<()> {
    check_identifier("DBSnapshotIdentifier", &snapshot.id, 255)?;
    scene.within_quota(&QUOTA, scene.all(snapshot.kind).count())?;
    snapshot.fields = path::merged(picked(&source.fields, &database::INHERITED), &picked(&source.fields, &OF_SOURCE));
    let (now, is_encrypted) = (scene.timestamp(), &source.fields["StorageEncrypted"]);
    snapshot.set(json!({"SnapshotType": "manual", "SnapshotCreateTime": now, "Encrypted": is_encrypted}));
    if snapshot.tags.is_empty() && source.fields["CopyTagsToSnapshot"] == true {
        snapshot.tags = source.tags.clone();
    }
    pass_through(scene, snapshot, "creating", &CREATE);
    Ok(())
}

pub(super) fn take_final(scene: &mut Scene, kind: &'static Kind, name: &str, source: &Record) -> Outcome<()> {
    if let (Some(existing), Repeat::Conflict(taken)) =
        (scene.find(kind, name), (kind.create.repeat)(&Value::Null, &scene.place))
    {
        return Err(taken.about(&scene.target(existing), ""));
    }
    let mut snapshot = scene.new_record(kind, name, json!({}));
    take(scene, &mut snapshot, source)?;
    scene.put(snapshot);
    Ok(())
}

/// The settings of a database that is restored from it.
pub(super) fn restorable(scene: &Scene, kind: &'static Kind, reference: &Value) -> Outcome {
    let snapshot = scene.named(kind, reference)?;
    require_available(snapshot, if *kind == KIND { "InvalidDBSnapshotState" } else { cluster_snapshot::BAD_STATE })?;
    Ok(picked(&snapshot.fields, &database::INHERITED))
}

fn require_available(snapshot: &Record, code: &str) -> Outcome<()> {
    match snapshot.text("Status") {
        "available" => Ok(()),
        status => refuse(code, format!("The snapshot {} is not in available state: it is {status}.", snapshot.id)),
    }
}

pub(super) fn delete(snapshot: &mut Record, code: &str) -> Outcome<Afterwards> {
    require_available(snapshot, code)?;
    snapshot.set(json!({"Status": "deleted"}));
    Ok(Afterwards::Gone)
}

pub(super) fn share(_: &mut Scene, snapshot: &mut Record, input: &Value) -> Outcome<()> {
    let accounts = path::texts(&snapshot.fields, "shared_with").into_iter().chain(path::texts(input, "ValuesToAdd"));
    let removed = path::texts(input, "ValuesToRemove");
    snapshot.fields["shared_with"] = accounts.filter(|own| !removed.contains(own)).unique().collect();
    Ok(())
}

/// `prefix` starts the names of the members that differ between the two kinds.
pub(super) fn show(scene: &Scene, snapshot: &Record, prefix: &str) -> Value {
    let attributes =
        json!([{"AttributeName": "restore", "AttributeValues": path::texts(&snapshot.fields, "shared_with")}]);
    let own = json!({
        format!("{prefix}Identifier"): snapshot.id, format!("{prefix}Arn"): scene.arn(snapshot), "TagList": snapshot.tags,
        "PercentProgress": if snapshot.text("Status") == "creating" { 0 } else { 100 },
        format!("{prefix}AttributesResult"): {format!("{prefix}Identifier"): snapshot.id, format!("{prefix}Attributes"): attributes},
    });
    path::merged(snapshot.fields.clone(), &own)
}

pub(super) fn listed(scene: &Scene, snapshot: &Record, input: &Value) -> Option<Value> {
    let members = ["DBClusterIdentifier", "DBInstanceIdentifier", "DbiResourceId", "SnapshotType"];
    if_it_passes(scene, snapshot, input).filter(|own| agrees(own, input, &members))
}
