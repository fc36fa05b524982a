//! Replication groups of Redis or Valkey, with or without cluster mode.

use super::*;

pub static KIND: Kind = Kind {
    name: "elasticache_replication_group",
    service: "elasticache",
    id: Id {
        named: Naming::At(&["ReplicationGroupId", "ResourceName"]),
        of_reference: Some(|reference, place| lower_case(&KIND, reference, place)),
        arn: "elasticache:{region}:{account}:replicationgroup:{id}",
        input: |it| json!({"ReplicationGroupId": it.id}),
        stamp_at: Some("ReplicationGroupCreateTime"),
        ..Id::NAME
    },
    create: Create {
        actions: &["CreateReplicationGroup"],
        made_at: "ReplicationGroup",
        repeat: |_, _| {
            let message = "Replication group with specified name already exists.";
            Repeat::Conflict(Refusal { code: "ReplicationGroupAlreadyExists", message })
        },
        ..Create::PLAIN
    },
    read: Read {
        action: "DescribeReplicationGroups",
        at: "ReplicationGroups",
        missing: Refusal { code: "ReplicationGroupNotFoundFault", message: "ReplicationGroup {id} not found." },
        ..Read::PLAIN
    },
    list: List { action: "DescribeReplicationGroups", at: "ReplicationGroups", ..List::PLAIN },
    tags: Some(TAGS_WHEN_AVAILABLE),
    changes: &[
        "CreateCacheCluster",
        "CreateSnapshot",
        "DecreaseReplicaCount",
        "IncreaseReplicaCount",
        "ModifyReplicationGroup",
        "ModifyReplicationGroupShardConfiguration",
    ],
    // Only its nodes show its subnet group and parameter group. AWS refuses to delete those until it has gone.
    uses: &[Use { kind: "kms_key", named: Naming::At(&["KmsKeyId"]) }],
    delete: Delete { actions: &["DeleteReplicationGroup"], ..Delete::PLAIN },
    standing: |shown| standing(&shown["Status"]),
    later_products: &[FINAL_SNAPSHOT],
    monthly_usd: 12.41,
    example: Example {
        needs: &["elasticache_subnet_group"],
        input: |given| {
            json!({
                "ReplicationGroupId": given.name, "ReplicationGroupDescription": "example", "Engine": "redis",
                "CacheNodeType": "cache.t3.micro", "CacheSubnetGroupName": given.id("elasticache_subnet_group"),
            })
        },
    },
    embedded: Rules { make, change, delete, show, listed: if_asked_for, ..Rules::PLAIN },
    ..Kind::PLAIN
};

pub(super) const BAD_STATE: &str = "InvalidReplicationGroupState";
pub static CREATE: Timing = Timing::seconds("elasticache_replication_group_create", 540);

pub(super) fn takes_over(input: &Value) -> bool {
    path::text(input, "GlobalReplicationGroupId").or(path::text(input, "PrimaryClusterId")).is_some()
}

fn make(scene: &mut Scene, group: &mut Record, input: &Value) -> Outcome<()> {
    check_identifier("ReplicationGroupId", &group.id, 40)?;
    if takes_over(input) {
        return not_modelled("a replication group in a global datastore, or around an existing cluster");
    }
    let (shards, replicas) = shards::asked_for(input)?;
    let is_sharded = shards.len() > 1
        || input["ClusterMode"] == "enabled"
        || parameter_group::is_sharded(scene, group.text("CacheParameterGroupName"));
    group.default_to(json!({
        "ClusterEnabled": is_sharded, "ClusterMode": if is_sharded { "enabled" } else { "disabled" },
        "AutomaticFailoverEnabled": is_sharded, "AtRestEncryptionEnabled": input["Engine"] == "valkey",
    }));
    nodes::start(scene, group, input)?;
    if group.text("Engine") == "memcached" {
        return bad_value("A replication group cannot use the engine memcached.");
    }
    if !input["KmsKeyId"].is_null() {
        if group.fields["AtRestEncryptionEnabled"] != true {
            return bad_combination("Please enable encryption at rest to use Customer Managed CMK");
        }
        key(scene, &input["KmsKeyId"], "elasticache", "InvalidKMSKeyFault")?;
    }
    shards::arrange(scene, group, &shards, replicas)?;
    pass(scene, group, "creating", &CREATE);
    Ok(())
}

/// Like `pass_through`, together with its nodes.
fn pass(scene: &mut Scene, group: &mut Record, status: &str, timing: &Timing) {
    group.set(json!({"Status": status}));
    shards::align(scene, group);
    scene.after(scene.duration(timing), group, |scene, group| {
        group.set(json!({"Status": "available"}));
        shards::align(scene, group);
    });
}

fn show(scene: &Scene, group: &Record) -> Value {
    let fields = &group.fields;
    let switch = |at: &str| if fields[at] == true { "enabled" } else { "disabled" };
    let endpoint = json!({"Address": host(scene, &format!("clustercfg.{}", group.id)), "Port": fields["Port"]});
    let own = json!({
        "ReplicationGroupId": group.id, "ARN": scene.arn(group), "Description": fields["ReplicationGroupDescription"],
        "ReplicationGroupCreateTime": fields["created"], "GlobalReplicationGroupInfo": {},
        "AutomaticFailover": switch("AutomaticFailoverEnabled"), "MultiAZ": switch("MultiAZEnabled"),
        "DataTiering": switch("DataTieringEnabled"), "NodeGroups": shards::show(scene, group),
        "MemberClusters": shards::members(scene, group).iter().map(|member| &member.id).collect_vec(),
        "ConfigurationEndpoint": (fields["ClusterEnabled"] == true).then_some(endpoint),
    });
    path::merged(fields.clone(), &own)
}

fn change(scene: &mut Scene, group: &mut Record, input: &Value) -> Outcome<()> {
    let before = scene.named(&KIND, input)?.clone();
    require_available(&before, BAD_STATE)?;
    if scene.action() != "ModifyReplicationGroup" {
        let (shards, replicas) = shards::after_resize(scene, group, input)?;
        shards::arrange(scene, group, &shards, replicas)?;
        pass(scene, group, "modifying", &nodes::RESIZE);
        return Ok(());
    }
    if !input["PrimaryClusterId"].is_null() {
        return not_modelled("promoting a replica");
    }
    group.fields["ClusterEnabled"] = (group.text("ClusterMode") == "enabled").into();
    shards::check_replicas(group, shards::members(scene, group).len().saturating_sub(1).min(1) as u64)?;
    let timing = nodes::modify(scene, group, &before, input)?;
    let removed = path::texts(input, "UserGroupIdsToRemove");
    let users = [path::texts(&group.fields, "UserGroupIds"), path::texts(input, "UserGroupIdsToAdd")].concat();
    group.fields["UserGroupIds"] =
        users.into_iter().filter(|own| input["RemoveUserGroups"] != true && !removed.contains(own)).collect();
    pass(scene, group, "modifying", timing);
    Ok(())
}

fn delete(scene: &mut Scene, group: &mut Record, input: &Value) -> Outcome<Afterwards> {
    require_available(group, BAD_STATE)?;
    if input["RetainPrimaryCluster"] == true {
        return not_modelled("keeping the primary of a deleted replication group");
    }
    snapshot::take_final(scene, group, input)?;
    group.set(json!({"Status": "deleting"}));
    shards::align(scene, group);
    scene.after(scene.duration(&nodes::DELETE), group, |scene, group| {
        let members = shards::members(scene, group).into_iter().cloned().collect_vec();
        members.into_iter().for_each(|node| shards::remove_node(scene, node));
        vanish(scene, group);
    });
    Ok(Afterwards::Lingers)
}
