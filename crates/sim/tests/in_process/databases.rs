//! What databases and caches ask of the gateway and the sweep beyond what every kind does.

use std::time::{Duration, SystemTime};

use chaos_aws_services::ACCOUNT;
use chaos_aws_services::catalogue::{Given, Place};
use chaos_aws_services::path::merged;
use chaos_aws_wire::{Call, Service};
use chaos_core::cloud::{Cloud, Handle, Params, Settings};
use chaos_engine::sweep::Whose;
use chaos_sim::Embedded;
use chaos_testing::block_on;
use serde_json::{Value, json};

use crate::world::World;

impl World {
    async fn must(&self, action: &str, input: Value) {
        assert_eq!(self.typed(action, &input).await.error, None, "{action}");
    }

    /// Makes a subnet group called `data`, in someone else's network. `prefix` starts the names of its members.
    async fn add_subnet_group(&self, service: &str, prefix: &str) {
        let place = Place { account: ACCOUNT.into(), region: "us-east-1".into() };
        let mut given = Given { name: String::new(), place, made: Vec::new() };
        given.add_network(|action, input| self.others.send(action, Params::flatten(&input)).unwrap());
        let input = json!({format!("{prefix}Name"): "data", format!("{prefix}Description"): "data", "SubnetIds": given.ids("subnet")});
        self.must(&format!("{service}:Create{prefix}"), input).await;
    }

    async fn has(&self, kind: &str, id: &str) -> bool {
        let handles = [Handle::new(kind, id, "us-east-1")];
        !self.others.clock.drive(self.cloud.read(&handles)).await.unwrap().is_empty()
    }

    async fn with_database(more: Value) -> Self {
        let usual = json!({
            "DBInstanceIdentifier": "app", "Engine": "postgres", "DBInstanceClass": "db.t3.micro", "AllocatedStorage": 20,
            "MasterUsername": "app", "ManageMasterUserPassword": true, "DBSubnetGroupName": "data",
        });
        let world = Self::with(&[], Settings::default()).await;
        world.add_subnet_group("rds", "DBSubnetGroup").await;
        world.must("rds:CreateDBInstance", merged(usual, &more)).await;
        world
    }
}

#[test]
fn a_sweep_removes_a_protected_database_under_its_new_name() {
    block_on(async {
        let world = World::with_database(json!({"DeletionProtection": true})).await;
        let rename =
            json!({"DBInstanceIdentifier": "app", "NewDBInstanceIdentifier": "Shop", "ApplyImmediately": true});
        world.must("rds:ModifyDBInstance", rename).await;
        assert!(world.has("db_instance", "shop").await);
        assert!(world.sweep().await.is_clean());
        assert!(!world.has("db_instance", "shop").await);
    });
}

#[test]
fn a_final_snapshot_is_swept_if_it_has_the_runs_tag_and_is_otherwise_only_likely_the_runs() {
    for is_tagged in [true, false] {
        block_on(async {
            let world = World::with_database(json!({"CopyTagsToSnapshot": is_tagged})).await;
            world
                .must(
                    "rds:DeleteDBInstance",
                    json!({"DBInstanceIdentifier": "app", "FinalDBSnapshotIdentifier": "last"}),
                )
                .await;
            assert_eq!(world.sweep().await.is_clean(), is_tagged);
            assert_eq!(world.has("db_snapshot", "last").await, !is_tagged);
            assert!(world.sweep_as(Whose::Run("ours".into()), true, Some).await.is_clean());
            assert!(!world.has("db_snapshot", "last").await);
        });
    }
}

#[test]
fn a_cache_that_shows_no_tags_while_it_is_made_is_not_taken_for_gone() {
    block_on(async {
        let timings = [("elasticache_cluster_create".to_owned(), Duration::from_secs(300))].into();
        let world = World::with(&[], Settings { timings, ..Settings::default() }).await;
        let cache =
            json!({"CacheClusterId": "app", "Engine": "redis", "CacheNodeType": "cache.t3.micro", "NumCacheNodes": 1});
        world.add_subnet_group("elasticache", "CacheSubnetGroup").await;
        let cache = merged(cache, &json!({"CacheSubnetGroupName": "data"}));
        world.must("elasticache:CreateCacheCluster", cache).await;
        assert!(world.has("elasticache_cluster", "app").await);
        assert!(world.sweep().await.is_clean());
        world.others.clock.jump(Duration::from_secs(3600));
        assert!(!world.has("elasticache_cluster", "app").await);
    });
}

#[test]
fn a_strangers_snapshot_that_inherited_the_runs_tags_is_reported_and_left() {
    block_on(async {
        let world = World::with_database(json!({"CopyTagsToSnapshot": true})).await;
        world.others.clock.jump(Duration::from_secs(3600));
        let call = Call::new(Service::named("rds").unwrap().operation("CreateDBSnapshot").unwrap());
        let input = json!({"DBInstanceIdentifier": "app", "DBSnapshotIdentifier": "theirs"});
        call.decode_reply(&world.others.account.answer(call.encode_request("us-east-1", &input).unwrap())).unwrap();
        let outcome = world.sweep_as(Whose::Expired(SystemTime::now()), false, |_| None).await;
        assert!(!outcome.is_clean() && world.has("db_snapshot", "theirs").await, "{outcome:?}");
    });
}
