//! The Relational Database Service, with Aurora.

use itertools::Itertools;

use super::hosted::*;
use super::prelude::*;

mod database;
mod engine;
mod exports;
mod master_secret;
mod parameters;
mod placement;
mod provision;
mod storage;

kinds! {
    cluster,
    cluster_endpoint,
    cluster_parameter_group,
    cluster_snapshot,
    event_subscription,
    instance,
    option_group,
    parameter_group,
    proxy,
    snapshot,
    subnet_group,
}

pub static SERVICE: Service = Service {
    id: "rds",
    kinds: KINDS,
    other_types: &[
        "db_instance_role_association",
        "db_proxy_default_target_group",
        "db_proxy_target",
        "rds_cluster_instance",
        "rds_cluster_role_association",
    ],
    data_sources: &[
        "db_cluster_snapshot",
        "db_instance",
        "db_instances",
        "db_parameter_group",
        "db_proxy",
        "db_snapshot",
        "db_subnet_group",
        "rds_certificate",
        "rds_cluster",
        "rds_cluster_parameter_group",
        "rds_clusters",
        "rds_engine_version",
        "rds_orderable_db_instance",
    ],
    dangers: &[
        Danger::always("Purchase*", "buy a reservation that is billed for a year or more"),
        Danger::always("ModifyCertificates", "change the certificate authority of every new database in the region"),
        Danger {
            action: "ModifyDB*SnapshotAttribute",
            when: |input, _| !path::texts(input, "ValuesToAdd").is_empty(),
            would: "share a snapshot outside the account",
        },
        Danger {
            action: "CreateDBCluster",
            when: |input, _| cluster::follows_another(input),
            would: "join a global cluster or replicate a database, and chaos cannot tell whose that is",
        },
        Danger {
            action: "Delete*",
            when: |input, _| input["DeleteAutomatedBackups"] == false,
            would: "keep automated backups, which chaos does not track",
        },
    ],
    reaches: &[
        Reach { action: "CreateEventSubscription", at: &["SnsTopicArn"] },
        Reach { action: "ModifyEventSubscription", at: &["SnsTopicArn"] },
    ],
    invalid: "InvalidParameterValue",
    timings: &[
        &provision::CREATE,
        &provision::STANDBY,
        &provision::CREATE_MEMBER,
        &instance::MODIFY,
        &instance::RESIZE,
        &instance::DELETE,
        &cluster::CREATE,
        &cluster::DELETE,
        &cluster_endpoint::CHANGE,
        &event_subscription::CHANGE,
        &proxy::CHANGE,
        &snapshot::CREATE,
    ],
    quotas: &[
        &instance::QUOTA,
        &cluster::QUOTA,
        &proxy::QUOTA,
        &snapshot::QUOTA,
        &subnet_group::QUOTA,
        &parameter_group::QUOTA,
        &option_group::QUOTA,
        &event_subscription::QUOTA,
    ],
    admit: |scene, input| match scene.action() {
        // This one answers an unknown name with an empty list.
        "DescribeDBClusterEndpoints" => Ok(()),
        _ => refuse_unknown("rds", scene, input),
    },
    handlers: &[
        ("DescribeCertificates", engine::certificates),
        ("DescribeDBEngineVersions", engine::versions),
        ("DescribeGlobalClusters", |_, input| match input["GlobalClusterIdentifier"].as_str() {
            Some(name) => refuse("GlobalClusterNotFoundFault", format!("Global cluster '{name}' not found")),
            None => Ok(json!({"GlobalClusters": []})),
        }),
        ("DescribeOrderableDBInstanceOptions", engine::orderable),
    ],
    ..Service::PLAIN
};

/// By the name of a filter: where a description has what it may match.
const FILTERS: [(&str, &[&str]); 9] = [
    ("db-cluster-id", &["DBClusterIdentifier", "DBClusterArn"]),
    ("db-cluster-resource-id", &["DbClusterResourceId"]),
    ("db-instance-id", &["DBInstanceIdentifier", "DBInstanceArn"]),
    ("db-parameter-group-family", &["DBParameterGroupFamily"]),
    ("dbi-resource-id", &["DbiResourceId"]),
    ("engine", &["Engine"]),
    ("engine-mode", &["SupportedEngineModes"]),
    ("engine-version", &["EngineVersion"]),
    ("snapshot-type", &["SnapshotType"]),
];

fn passes_filters(shown: &Value, input: &Value) -> bool {
    path::items(input, "Filters").into_iter().all(|filter| {
        let wanted = path::texts(filter, "Values");
        let known = FILTERS.iter().find(|(name, _)| filter["Name"] == *name);
        known.is_none_or(|(_, at)| at.iter().flat_map(|at| path::texts(shown, at)).any(|own| wanted.contains(&own)))
    })
}

fn if_it_passes(scene: &Scene, record: &Record, input: &Value) -> Option<Value> {
    if_asked_for(scene, record, input).filter(|shown| passes_filters(shown, input))
}

/// Whether the name is that of a group which AWS makes when a database first needs it, and never deletes.
fn is_default(name: &str) -> bool {
    name == "default" || name.starts_with("default.") || name.starts_with("default:")
}

/// The records of a kind that have this text at a path.
fn having<'a>(scene: &'a Scene, kind: &Kind, at: &str, text: &str) -> Vec<&'a Record> {
    scene.all(kind).filter(|record| record.text(at) == text).collect()
}
