//! Manual and final snapshots of clusters.

use super::*;

pub static KIND: Kind = Kind {
    name: "db_cluster_snapshot",
    service: "rds",
    id: Id {
        named: Naming::At(&["DBClusterSnapshotIdentifier", "ResourceName"]),
        of_reference: Some(|reference, place| lower_case(&KIND, reference, place)),
        arn: "rds:{region}:{account}:cluster-snapshot:{id}",
        input: |it| json!({"DBClusterSnapshotIdentifier": it.id}),
        ..Id::NAME
    },
    create: Create {
        actions: &["CreateDBClusterSnapshot"],
        made_at: "DBClusterSnapshot",
        repeat: |_, _| {
            Repeat::Conflict(Refusal { code: "DBClusterSnapshotAlreadyExistsFault", message: snapshot::TAKEN })
        },
        ..Create::PLAIN
    },
    read: Read {
        action: "DescribeDBClusterSnapshots",
        at: "DBClusterSnapshots",
        missing: Refusal { code: "DBClusterSnapshotNotFoundFault", message: "DBClusterSnapshot {id} not found." },
        ..Read::PLAIN
    },
    list: List {
        action: "DescribeDBClusterSnapshots",
        input: |_| json!({"SnapshotType": "manual"}),
        at: "DBClusterSnapshots",
        ..List::PLAIN
    },
    tags: Some(Tags { are_inherited: true, ..TAGS }),
    changes: &["ModifyDBClusterSnapshotAttribute"],
    lookups: &["DescribeDBClusterSnapshotAttributes"],
    uses: &[Use { kind: "kms_key", named: Naming::At(&["KmsKeyId"]) }],
    delete: Delete { actions: &["DeleteDBClusterSnapshot"], ..Delete::PLAIN },
    standing: |shown| standing(&shown["Status"]),
    monthly_usd: 0.21,
    example: Example {
        needs: &["rds_cluster"],
        input: |given| json!({"DBClusterSnapshotIdentifier": given.name, "DBClusterIdentifier": given.id("rds_cluster")}),
    },
    embedded: Rules {
        make: |scene, made, input| {
            let source = scene.named(&cluster::KIND, input)?.clone();
            cluster::require_available(&source)?;
            snapshot::take(scene, made, &source)
        },
        change: snapshot::share,
        delete: |_, record, _| snapshot::delete(record, BAD_STATE),
        show: |scene, record| snapshot::show(scene, record, "DBClusterSnapshot"),
        listed: snapshot::listed,
        ..Rules::PLAIN
    },
    ..Kind::PLAIN
};

pub(super) const BAD_STATE: &str = "InvalidDBClusterSnapshotStateFault";
