//! ElastiCache: Memcached, Redis and Valkey.

use itertools::Itertools;

use super::hosted::*;
use super::prelude::*;

mod engine;
mod nodes;
mod shards;

kinds! {
    cluster,
    parameter_group,
    replication_group,
    serverless_cache,
    snapshot,
    subnet_group,
}

pub static SERVICE: Service = Service {
    id: "elasticache",
    kinds: KINDS,
    data_sources: &[
        "elasticache_cluster",
        "elasticache_replication_group",
        "elasticache_serverless_cache",
        "elasticache_subnet_group",
    ],
    dangers: &[
        Danger::always("Purchase*", "buy a reservation that is billed for a year or more"),
        Danger {
            action: "CreateReplicationGroup",
            when: |input, _| replication_group::takes_over(input),
            would: "join a global datastore or take over a cluster, and chaos cannot tell whose that is",
        },
        Danger {
            action: "DeleteReplicationGroup",
            when: |input, _| input["RetainPrimaryCluster"] == true,
            would: "leave a cluster behind that chaos does not track",
        },
        Danger {
            action: "DeleteServerlessCache",
            when: |input, _| !input["FinalSnapshotName"].is_null(),
            would: "leave a snapshot that chaos does not track",
        },
    ],
    reaches: &[
        Reach { action: "CreateCacheCluster", at: &["NotificationTopicArn"] },
        Reach { action: "CreateReplicationGroup", at: &["NotificationTopicArn"] },
        Reach { action: "ModifyCacheCluster", at: &["NotificationTopicArn"] },
        Reach { action: "ModifyReplicationGroup", at: &["NotificationTopicArn"] },
    ],
    invalid: "InvalidParameterValue",
    timings: &[
        &cluster::CREATE,
        &replication_group::CREATE,
        &nodes::MODIFY,
        &nodes::RESIZE,
        &nodes::DELETE,
        &serverless_cache::CHANGE,
        &snapshot::CREATE,
    ],
    quotas: &[&nodes::QUOTA, &parameter_group::QUOTA, &serverless_cache::QUOTA, &subnet_group::QUOTA],
    admit: |scene, input| refuse_unknown("elasticache", scene, input),
    handlers: &[
        ("AddTagsToResource", tag_if_available),
        ("ListTagsForResource", tag_if_available),
        ("RemoveTagsFromResource", tag_if_available),
    ],
    ..Service::PLAIN
};

/// The tags of something that can be busy.
const TAGS_WHEN_AVAILABLE: Tags = Tags {
    are_withheld: |shown| {
        ["Status", "CacheClusterStatus", "SnapshotStatus"]
            .iter()
            .filter_map(|at| shown[at].as_str())
            .any(|own| own != "available")
    },
    ..TAGS
};

fn tag_if_available(scene: &mut Scene, input: &Value) -> Outcome {
    for (kind, code) in
        [(&cluster::KIND, cluster::KIND.read.missing.code), (&replication_group::KIND, replication_group::BAD_STATE)]
    {
        if let Some(busy) = scene.named(kind, input).ok().filter(|found| found.text("Status") != "available") {
            return refuse(code, format!("{} is either not present or not available.", busy.id));
        }
    }
    usual(scene, input)
}

const FINAL_SNAPSHOT: &[ByProduct] = &[ByProduct { kind: "elasticache_snapshot", id: snapshot::final_name }];

fn require_available(record: &Record, code: &str) -> Outcome<()> {
    match record.text("Status") {
        "available" => Ok(()),
        status => refuse(code, format!("{} is not in a valid state for this operation: it is {status}.", record.id)),
    }
}

fn host(scene: &Scene, name: &str) -> String {
    format!("{name}.{}.{}.cache.amazonaws.com", &host_label(&scene.place)[..6], scene.place.region)
}
