use chaos_aws_services::path::{merged, texts};
use chaos_aws_services::services::elasticache::{replication_group, snapshot};
use serde_json::{Value, json};

use crate::account::Account;
use crate::rds::interfaces;

fn account() -> Account {
    let mut account = Account::new();
    account.example("elasticache_subnet_group", "data");
    account
}

fn app(more: Value) -> Value {
    merged(json!({"ReplicationGroupId": "app"}), &more)
}

fn group(more: Value) -> Value {
    let usual = json!({"ReplicationGroupDescription": "app", "CacheNodeType": "cache.t3.micro", "CacheSubnetGroupName": "data"});
    merged(app(usual), &more)
}

#[test]
fn a_group_cannot_be_deleted_or_asked_for_its_tags_until_it_is_available() {
    let mut account = account();
    let made = account.ok("elasticache:CreateReplicationGroup", group(json!({"NumCacheClusters": 2})));
    let tags = json!({"ResourceName": made["ReplicationGroup"]["ARN"]});
    account.refuses("elasticache:ListTagsForResource", tags.clone(), "InvalidReplicationGroupState");
    account.refuses("elasticache:DeleteReplicationGroup", app(json!({})), "InvalidReplicationGroupState");
    account.wait("10m");
    account.ok("elasticache:ListTagsForResource", tags);
    account.refuses("elasticache:DeleteCacheCluster", json!({"CacheClusterId": "app-001"}), "InvalidCacheClusterState");

    account.ok("elasticache:DeleteReplicationGroup", app(json!({"FinalSnapshotIdentifier": "last"})));
    let subnet_group = json!({"CacheSubnetGroupName": "data"});
    account.refuses("elasticache:DeleteCacheSubnetGroup", subnet_group.clone(), "CacheSubnetGroupInUse");
    assert_eq!(interfaces(&mut account).len(), 2);
    account.wait("5m");
    assert_eq!(interfaces(&mut account).len(), 0);
    account.ok("elasticache:DeleteCacheSubnetGroup", subnet_group);
    assert_eq!(account.read(&snapshot::KIND, "last").unwrap()["SnapshotStatus"], "available");
}

#[test]
fn nodes_and_their_interfaces_follow_the_numbers_of_shards_and_replicas() {
    let mut account = account();
    account.ok("elasticache:CreateReplicationGroup", group(json!({"NumNodeGroups": 2, "ReplicasPerNodeGroup": 0})));
    account.wait("10m");
    account.ok("elasticache:IncreaseReplicaCount", app(json!({"NewReplicaCount": 1, "ApplyImmediately": true})));
    account.wait("11m");
    let fewer = app(json!({"NodeGroupCount": 1, "NodeGroupsToRemove": ["0001"], "ApplyImmediately": true}));
    assert_eq!(interfaces(&mut account).len(), 4);
    account.ok("elasticache:ModifyReplicationGroupShardConfiguration", fewer);
    let shown = account.read(&replication_group::KIND, "app").unwrap();
    assert_eq!(texts(&shown, "MemberClusters"), ["app-0002-001", "app-0002-002"]);
    assert_eq!(interfaces(&mut account).len(), 2);
}

#[test]
fn a_create_that_aws_would_refuse_leaves_nothing() {
    let mut account = account();
    for (more, expected) in [
        (json!({"AutomaticFailoverEnabled": true}), "InvalidParameterCombination: When using automatic failover"),
        (json!({"AuthToken": "0123456789abcdefgh"}), "InvalidParameterValue: The AUTH token"),
        (
            json!({"CacheParameterGroupName": "default.redis6.x"}),
            "InvalidParameterCombination: Expected a parameter group",
        ),
        (
            json!({"PreferredCacheClusterAZs": ["eu-west-1a", "eu-west-1c"]}),
            "InvalidParameterValue: The cache subnet group",
        ),
        (json!({"NumCacheClusters": 0}), "InvalidParameterValue: The number of replicas"),
    ] {
        account.refuses("elasticache:CreateReplicationGroup", group(more), expected);
    }
    assert_eq!(interfaces(&mut account), [""; 0]);
    assert_eq!(account.ok("elasticache:DescribeCacheClusters", json!({}))["CacheClusters"], json!([]));
}
