//! Clusters: Memcached nodes, a single Redis node, or one node of a replication group.

use super::*;

pub static KIND: Kind = Kind {
    name: "elasticache_cluster",
    service: "elasticache",
    id: Id {
        named: Naming::At(&["CacheClusterId", "ResourceName"]),
        of_reference: Some(|reference, place| lower_case(&KIND, reference, place)),
        arn: "elasticache:{region}:{account}:cluster:{id}",
        input: |it| json!({"CacheClusterId": it.id}),
        stamp_at: Some("CacheClusterCreateTime"),
        ..Id::NAME
    },
    create: Create {
        actions: &["CreateCacheCluster"],
        made_at: "CacheCluster",
        repeat: |_, _| Repeat::Conflict(TAKEN),
        ..Create::PLAIN
    },
    read: Read {
        action: "DescribeCacheClusters",
        at: "CacheClusters",
        missing: Refusal { code: "CacheClusterNotFound", message: "CacheCluster not found: {id}" },
        ..Read::PLAIN
    },
    list: List {
        action: "DescribeCacheClusters",
        at: "CacheClusters",
        // A group's nodes carry its tags, and go with it.
        keeps: |cluster, _| cluster["ReplicationGroupId"].is_null(),
        ..List::PLAIN
    },
    tags: Some(TAGS_WHEN_AVAILABLE),
    changes: &["CreateSnapshot", "ModifyCacheCluster"],
    uses: &[
        Use {
            kind: "elasticache_parameter_group",
            named: Naming::At(&["CacheParameterGroup.CacheParameterGroupName"]),
        },
        Use { kind: "elasticache_replication_group", named: Naming::At(&["ReplicationGroupId"]) },
        Use { kind: "elasticache_subnet_group", named: Naming::At(&["CacheSubnetGroupName"]) },
        Use { kind: "security_group", named: Naming::At(&["SecurityGroups.SecurityGroupId"]) },
    ],
    delete: Delete { actions: &["DeleteCacheCluster"], ..Delete::PLAIN },
    standing: |shown| standing(&shown["CacheClusterStatus"]),
    later_products: &[FINAL_SNAPSHOT],
    monthly_usd: 12.41,
    example: Example {
        needs: &["elasticache_subnet_group"],
        input: |given| {
            json!({
                "CacheClusterId": given.name, "Engine": "redis", "CacheNodeType": "cache.t3.micro", "NumCacheNodes": 1,
                "CacheSubnetGroupName": given.id("elasticache_subnet_group"),
            })
        },
    },
    embedded: Rules { make, change, delete, show, listed: if_asked_for, ..Rules::PLAIN },
    ..Kind::PLAIN
};

const TAKEN: Refusal = Refusal { code: "CacheClusterAlreadyExists", message: "Cache cluster {id} already exists" };
pub(super) const BAD_STATE: &str = "InvalidCacheClusterState";
pub static CREATE: Timing = Timing::seconds("elasticache_cluster_create", 300);
const MOST_NODES: u64 = 60;

fn make(scene: &mut Scene, cluster: &mut Record, input: &Value) -> Outcome<()> {
    check_identifier("CacheClusterIdentifier", &cluster.id, 50)?;
    if input["ReplicationGroupId"].is_null() {
        nodes::start(scene, cluster, input)?;
        if cluster.text("Engine") == "valkey" {
            return bad_value(
                "This API doesn't support Valkey engine. Please use CreateReplicationGroup API for Valkey cluster creation.",
            );
        }
    } else {
        let group = scene.named(&replication_group::KIND, input)?;
        require_available(group, replication_group::BAD_STATE)?;
        if group.fields["ClusterEnabled"] == true {
            return bad_combination("A cluster cannot be added to a replication group that has cluster mode enabled.");
        }
        cluster.set(shards::member_fields(group));
        cluster.set(json!({"shard": "0001", "created": scene.timestamp()}));
    }
    let asked = ["PreferredAvailabilityZones", "PreferredAvailabilityZone"].map(|at| path::texts(input, at)).concat();
    place(scene, cluster, asked)?;
    pass_through(scene, cluster, "creating", &CREATE);
    Ok(())
}

/// Its nodes go into the zones asked for, and the rest into the same one unless they are to be spread.
fn place(scene: &mut Scene, cluster: &mut Record, asked: Vec<String>) -> Outcome<()> {
    let count = cluster.fields["NumCacheNodes"].as_u64().unwrap_or(0);
    if cluster.text("Engine") != "memcached" && count != 1 {
        return bad_value("Cannot create a Redis cluster with a NumCacheNodes parameter other than 1.");
    }
    if !(1..=MOST_NODES).contains(&count) {
        return bad_value(format!("NumCacheNodes must be between 1 and {MOST_NODES}."));
    }
    let offered = nodes::offered_zones(scene, cluster)?;
    let rest = match cluster.text("AZMode") {
        "cross-az" => offered,
        _ => asked.iter().chain(&offered).take(1).cloned().collect(),
    };
    let zones = asked.into_iter().chain(rest.into_iter().cycle()).take(count as usize).collect_vec();
    nodes::connect(scene, cluster, &zones)
}

fn show(scene: &Scene, cluster: &Record) -> Value {
    let (fields, status, zones) = (&cluster.fields, cluster.text("Status"), path::texts(&cluster.fields, "zones"));
    let endpoint =
        |label: &str| json!({"Address": host(scene, &format!("{}.{label}", cluster.id)), "Port": fields["Port"]});
    let node = |(number, zone): (u32, &String)| {
        let id = format!("{number:04}");
        json!({
            "Endpoint": endpoint(&id), "CacheNodeId": id, "CacheNodeStatus": status, "CustomerAvailabilityZone": zone,
            "ParameterGroupStatus": "in-sync", "CacheNodeCreateTime": fields["created"],
        })
    };
    let topic_status = path::text(fields, "NotificationTopicStatus").unwrap_or_else(|| "active".into());
    let topic =
        path::text(fields, "NotificationTopicArn").map(|arn| json!({"TopicArn": arn, "TopicStatus": topic_status}));
    let own = json!({
        "CacheClusterId": cluster.id, "ARN": scene.arn(cluster), "CacheClusterStatus": status,
        "CacheClusterCreateTime": fields["created"], "CacheNodes": (1..).zip(&zones).map(node).collect_vec(),
        "PreferredAvailabilityZone": zones.iter().all_equal_value().map_or("Multiple", String::as_str),
        "ConfigurationEndpoint": (cluster.text("Engine") == "memcached").then(|| endpoint("cfg")),
        "CacheParameterGroup": {"CacheParameterGroupName": fields["CacheParameterGroupName"], "ParameterApplyStatus": "in-sync"},
        "SecurityGroups": nodes::groups(cluster).iter().map(|id| json!({"SecurityGroupId": id, "Status": "active"})).collect_vec(),
        "NotificationConfiguration": topic, "CacheSecurityGroups": [],
    });
    path::merged(fields.clone(), &own)
}

fn change(scene: &mut Scene, cluster: &mut Record, input: &Value) -> Outcome<()> {
    let before = scene.named(&KIND, input)?.clone();
    require_available(&before, BAD_STATE)?;
    let timing = nodes::modify(scene, cluster, &before, input)?;
    let zones = [path::texts(&before.fields, "zones"), path::texts(input, "NewAvailabilityZones")].concat();
    place(scene, cluster, zones)?;
    pass_through(scene, cluster, "modifying", timing);
    Ok(())
}

fn delete(scene: &mut Scene, cluster: &mut Record, input: &Value) -> Outcome<Afterwards> {
    require_available(cluster, BAD_STATE)?;
    if let Some(group) = scene.find(&replication_group::KIND, cluster.text("ReplicationGroupId")) {
        let (name, members) = (&cluster.id, shards::members(scene, group));
        if group.fields["ClusterEnabled"] == true || members.first().is_some_and(|first| first.id == *name) {
            let why = format!("is serving as primary for replication group {} and cannot be deleted", group.id);
            return refuse(BAD_STATE, format!("Cache cluster {name} {why}."));
        }
    }
    snapshot::take_final(scene, cluster, input)?;
    Ok(start_deleting(scene, cluster, &nodes::DELETE))
}
