//! A replication group's nodes. Each is a cluster of its own, with the group's settings and the id of its shard.

use super::*;

const MOST_REPLICAS: u64 = 5;
const MOST_SHARDS: u64 = 500;
const SLOTS: usize = 16_384;

/// By shard, each primary first.
pub fn members<'a>(scene: &'a Scene, group: &Record) -> Vec<&'a Record> {
    let own = scene.all(&cluster::KIND).filter(|cluster| cluster.text("ReplicationGroupId") == group.id);
    own.sorted_by_key(|member| (member.text("shard"), member.text("created"))).collect()
}

fn by_shard(scene: &Scene, group: &Record) -> Vec<Vec<Record>> {
    let members = members(scene, group).into_iter().cloned().collect_vec();
    members.chunk_by(|one, other| one.text("shard") == other.text("shard")).map(<[_]>::to_vec).collect()
}

pub fn member_fields(group: &Record) -> Value {
    let mut fields = path::merged(group.fields.clone(), &json!({"ReplicationGroupId": group.id, "NumCacheNodes": 1}));
    if let Some(fields) = fields.as_object_mut() {
        fields.retain(|name, _| !["created", "interfaces", "LogDeliveryConfigurations"].contains(&name.as_str()));
    }
    fields
}

/// Gives its nodes the group's settings and status.
pub fn align(scene: &mut Scene, group: &Record) {
    let groups = nodes::groups(group);
    for mut member in
        members(scene, group).into_iter().filter(|own| own.text("Status") != "deleting").cloned().collect_vec()
    {
        member.set(member_fields(group));
        if !groups.is_empty() {
            regroup(scene, &member, &groups);
        }
        scene.put(member);
    }
}

/// The ids of the shards that a create asks for, and the number of replicas in each.
pub fn asked_for(input: &Value) -> Outcome<(Vec<String>, u64)> {
    let configured = path::items(input, "NodeGroupConfiguration");
    let count = input["NumNodeGroups"].as_i64().unwrap_or(configured.len().max(1) as i64);
    let replicas = (input["ReplicasPerNodeGroup"].as_i64())
        .or(input["NumCacheClusters"].as_i64().map(|nodes| nodes - 1))
        .or(configured.first().and_then(|own| own["ReplicaCount"].as_i64()))
        .unwrap_or(path::texts(input, "PreferredCacheClusterAZs").len().saturating_sub(1) as i64);
    let id = |position: usize| {
        let given = configured.get(position).and_then(|own| path::text(own, "NodeGroupId"));
        given.unwrap_or_else(|| format!("{:04}", position + 1))
    };
    Ok(((0..checked_count(count)?).map(id).collect(), replicas as u64))
}

fn checked_count(shards: i64) -> Outcome<usize> {
    if !(1..=MOST_SHARDS).contains(&(shards as u64)) {
        return bad_value(format!("The number of node groups must be between 1 and {MOST_SHARDS}."));
    }
    Ok(shards as usize)
}

pub fn check_replicas(group: &Record, replicas: u64) -> Outcome<()> {
    let fails_over = group.fields["AutomaticFailoverEnabled"] == true;
    match replicas {
        _ if replicas > MOST_REPLICAS => {
            bad_value(format!("The number of replicas per node group must be within 0 and {MOST_REPLICAS}."))
        }
        _ if group.fields["MultiAZEnabled"] == true && !fails_over => {
            bad_combination("Automatic failover must be turned on for Multi-AZ to be enabled.")
        }
        0 if fails_over && group.fields["ClusterEnabled"] != true => bad_combination(
            "When using automatic failover, there must be at least 2 cache clusters in the replication group.",
        ),
        _ => Ok(()),
    }
}

/// Makes and removes nodes until it has these shards, with so many replicas each. A refusal changes nothing.
pub fn arrange(scene: &mut Scene, group: &Record, shards: &[String], replicas: u64) -> Outcome<()> {
    check_replicas(group, replicas)?;
    let (size, before) = (replicas as usize + 1, by_shard(scene, group));
    let mut added: Vec<Record> = Vec::new();
    for (shard, position) in shards.iter().cartesian_product(0..size) {
        if before.iter().any(|nodes| nodes[0].text("shard") == shard && position < nodes.len()) {
            continue;
        }
        match add_node(scene, group, shard, position) {
            Ok(node) => added.push(node),
            Err(error) => {
                added.into_iter().for_each(|node| remove_node(scene, node));
                return Err(error);
            }
        }
    }
    for nodes in before {
        let kept = if shards.iter().any(|shard| shard == nodes[0].text("shard")) { size } else { 0 };
        nodes.into_iter().skip(kept).for_each(|node| remove_node(scene, node));
    }
    Ok(())
}

fn add_node(scene: &mut Scene, group: &Record, shard: &str, position: usize) -> Outcome<Record> {
    let stem = if group.fields["ClusterEnabled"] == true { format!("{}-{shard}", group.id) } else { group.id.clone() };
    let mut names = (1..).map(|number| format!("{stem}-{number:03}"));
    let name = names.find(|name| scene.find(&cluster::KIND, name).is_none()).unwrap_or_default();
    let mut node = scene.new_record(&cluster::KIND, &name, member_fields(group));
    node.set(json!({"shard": shard, "created": scene.timestamp()}));
    node.tags = group.tags.clone();
    let preferred = path::texts(&group.fields, "PreferredCacheClusterAZs").into_iter().nth(position);
    let zone = preferred.or(nodes::offered_zones(scene, group)?.into_iter().cycle().nth(position));
    nodes::connect(scene, &mut node, zone.as_slice())?;
    scene.put(node.clone());
    Ok(node)
}

pub fn remove_node(scene: &mut Scene, mut node: Record) {
    release(scene, &mut node, 0);
    scene.remove(&cluster::KIND, &node.id);
}

/// The shards and the number of replicas that a call about either asks for.
pub fn after_resize(scene: &Scene, group: &Record, input: &Value) -> Outcome<(Vec<String>, u64)> {
    let before = by_shard(scene, group);
    let mut shards = before.iter().map(|nodes| nodes[0].text("shard").to_owned()).collect_vec();
    let replicas = before.first().map_or(0, |nodes| nodes.len() as u64 - 1);
    let Some(count) = input["NodeGroupCount"].as_i64() else {
        return match input["NewReplicaCount"].as_i64() {
            Some(asked) if asked as u64 == replicas => {
                refuse("NoOperationFault", "The group has that number of replicas already.")
            }
            Some(asked) => Ok((shards, asked as u64)),
            None => not_modelled("a number of replicas that is not given by NewReplicaCount"),
        };
    };
    if group.fields["ClusterEnabled"] != true {
        return bad_value("Operation is only applicable for cluster mode enabled replication groups.");
    }
    let (removed, retained) = (path::texts(input, "NodeGroupsToRemove"), path::texts(input, "NodeGroupsToRetain"));
    shards.retain(|shard| !removed.contains(shard) && (retained.is_empty() || retained.contains(shard)));
    let fresh = (1..).map(|number| format!("{number:04}"));
    Ok((shards.into_iter().chain(fresh).unique().take(checked_count(count)?).collect(), replicas))
}

pub fn show(scene: &Scene, group: &Record) -> Vec<Value> {
    let (shards, is_sharded) = (by_shard(scene, group), group.fields["ClusterEnabled"] == true);
    let endpoint =
        |name: String| (!is_sharded).then(|| json!({"Address": host(scene, &name), "Port": group.fields["Port"]}));
    let member = |(position, node): (usize, &Record)| {
        json!({
            "CacheClusterId": node.id, "CacheNodeId": "0001", "ReadEndpoint": endpoint(node.id.clone()),
            "PreferredAvailabilityZone": path::text(&node.fields, "zones"),
            "CurrentRole": (!is_sharded).then_some(if position == 0 { "primary" } else { "replica" }),
        })
    };
    let shard = |(position, nodes): (usize, &Vec<Record>)| {
        let edge = |position| position * SLOTS / shards.len();
        json!({
            "NodeGroupId": nodes[0].text("shard"), "Status": group.text("Status"),
            "PrimaryEndpoint": endpoint(format!("master.{}", group.id)), "ReaderEndpoint": endpoint(format!("replica.{}", group.id)),
            "Slots": is_sharded.then(|| format!("{}-{}", edge(position), edge(position + 1) - 1)),
            "NodeGroupMembers": nodes.iter().enumerate().map(member).collect_vec(),
        })
    };
    shards.iter().enumerate().map(shard).collect()
}
