//! The settings that a cluster and a replication group share, and the interface that each node holds.

use super::*;

pub static MODIFY: Timing = Timing::seconds("elasticache_modify", 30);
/// For another type, version or number of nodes.
pub static RESIZE: Timing = Timing::seconds("elasticache_resize", 600);
pub static DELETE: Timing = Timing::seconds("elasticache_delete", 240);
pub static QUOTA: Quota = Quota {
    name: "elasticache_nodes",
    usual: 300,
    code: "NodeQuotaForCustomerExceeded",
    message: "The request would exceed the allowed number of {limit} cache nodes.",
};
/// Unless a modify says `ApplyImmediately`, these wait for the maintenance window.
const DEFERRED: [&str; 3] = ["CacheNodeType", "EngineVersion", "NumCacheNodes"];

/// Fills in a new cache's defaults, and checks it.
pub fn start(scene: &mut Scene, cache: &mut Record, input: &Value) -> Outcome<()> {
    if !path::texts(input, "SnapshotArns").is_empty() {
        return not_modelled("a cache that is restored from files in a bucket");
    }
    if let Some(name) = path::text(input, "SnapshotName") {
        cache.default_to(picked(&scene.named(&snapshot::KIND, &name.into())?.fields, &snapshot::KEPT));
    }
    let engine = path::text(&cache.fields, "Engine").unwrap_or_else(|| "redis".into()).to_lowercase();
    cache.default_to(json!({
        "Port": if engine == "memcached" { 11_211 } else { 6379 }, "AutoMinorVersionUpgrade": true,
        "PreferredMaintenanceWindow": "sun:05:00-sun:06:00", "NetworkType": "ipv4", "IpDiscovery": "ipv4",
        "TransitEncryptionEnabled": false, "AtRestEncryptionEnabled": false, "AuthTokenEnabled": false,
    }));
    if engine != "memcached" {
        cache.default_to(json!({"SnapshotRetentionLimit": 0, "SnapshotWindow": "02:00-03:00"}));
    }
    let version = engine::version(&engine, cache.text("EngineVersion"))?;
    cache.set(json!({
        "Engine": engine, "EngineVersion": version, "Status": "creating", "created": scene.timestamp(),
        "LogDeliveryConfigurations": [], "PendingModifiedValues": {},
    }));
    check(scene, cache, input)
}

fn check(scene: &mut Scene, cache: &mut Record, input: &Value) -> Outcome<()> {
    if !matches!(cache.text("CacheNodeType").split('.').collect_vec()[..], ["cache", _, _]) {
        return bad_value(format!("Invalid Cache Node Type: {}", cache.text("CacheNodeType")));
    }
    let is_encrypted = cache.fields["TransitEncryptionEnabled"] == true;
    match cache.fields["AuthToken"].take().as_str().filter(|token| !token.is_empty()) {
        Some(_) if !is_encrypted => {
            return bad_value("The AUTH token is only supported when encryption-in-transit is enabled");
        }
        Some(token) if !(16..=128).contains(&token.len()) || token.contains(['/', '"', '@', ' ']) => {
            return bad_value("Invalid AuthToken provided. Please check valid AuthToken format.");
        }
        Some(_) => cache.set(json!({"AuthTokenEnabled": true})),
        None if input["AuthTokenUpdateStrategy"] == "DELETE" => cache.set(json!({"AuthTokenEnabled": false})),
        None => {}
    }
    let mode = path::text(&cache.fields, "TransitEncryptionMode").unwrap_or_else(|| "required".into());
    let window = cache.text("PreferredMaintenanceWindow").to_lowercase();
    cache.set(json!({"TransitEncryptionMode": is_encrypted.then_some(mode), "PreferredMaintenanceWindow": window}));
    deliver_logs(scene, cache, input)?;
    parameter_group::attach(scene, cache)?;
    let subnet_group = subnet_group::of(scene, cache)?;
    if !are_groups_of(scene, &groups(cache), subnet_group.text("VpcId")) {
        return bad_value("Some security group Id not recognized by EC2, or not in the VPC of the cache subnet group");
    }
    cache.set(json!({"CacheSubnetGroupName": subnet_group.id}));
    Ok(())
}

fn deliver_logs(scene: &Scene, cache: &mut Record, input: &Value) -> Outcome<()> {
    let asked = path::items(input, "LogDeliveryConfigurations");
    let groups = path::texts(input, "LogDeliveryConfigurations.DestinationDetails.CloudWatchLogsDetails.LogGroup");
    let kind = crate::services::kind_named("cloudwatch_log_group");
    if let Some(missing) = groups.iter().find(|name| kind.is_some_and(|kind| scene.referred(kind, name).is_none())) {
        return bad_value(format!(
            "Failed to enable log delivery. Error: Destination log group {missing} does not exist."
        ));
    }
    let active = asked.into_iter().map(|own| path::merged(own.clone(), &json!({"Status": "active"})));
    put_entries(cache, "LogDeliveryConfigurations", "LogType", active.collect());
    drop_entries(cache, "LogDeliveryConfigurations", |own| own["Enabled"] == false);
    Ok(())
}

pub fn groups(cache: &Record) -> Vec<String> {
    path::texts(&cache.fields, "SecurityGroupIds")
}

/// Checks a modify, whose input is in the fields already. Returns how long it takes.
pub fn modify(scene: &mut Scene, cache: &mut Record, before: &Record, input: &Value) -> Outcome<&'static Timing> {
    let pending = std::mem::replace(&mut cache.fields["PendingModifiedValues"], json!({}));
    cache.set(path::merged(pending, &picked(input, &DEFERRED)));
    let version = engine::version(cache.text("Engine"), cache.text("EngineVersion"))?;
    if engine::numbers(&version) < engine::numbers(before.text("EngineVersion")) {
        return bad_combination(format!("Cannot downgrade from {} to {version}", before.text("EngineVersion")));
    }
    let family = |cache: &Record| engine::family(cache.text("Engine"), cache.text("EngineVersion"));
    cache.set(
        json!({"EngineVersion": version, "LogDeliveryConfigurations": before.fields["LogDeliveryConfigurations"]}),
    );
    if family(cache) != family(before) && cache.text("CacheParameterGroupName").starts_with("default.") {
        cache.set(json!({"CacheParameterGroupName": input["CacheParameterGroupName"]}));
    }
    check(scene, cache, input)?;
    let changed = DEFERRED.into_iter().filter(|at| cache.fields[at] != before.fields[at]).collect_vec();
    if input["ApplyImmediately"] == true {
        return Ok(if changed.is_empty() { &MODIFY } else { &RESIZE });
    }
    let with_version = (family(cache) != family(before)).then_some(["CacheParameterGroupName", "Engine"]);
    for at in changed.into_iter().chain(with_version.into_iter().flatten()) {
        cache.fields["PendingModifiedValues"][at] = std::mem::replace(&mut cache.fields[at], before.fields[at].clone());
    }
    Ok(&MODIFY)
}

/// Gives a cluster one node, with its interface, in each of these zones. It keeps those that it has.
pub fn connect(scene: &mut Scene, cluster: &mut Record, wanted: &[String]) -> Outcome<()> {
    let offered = zones(&subnet_group::of(scene, cluster)?.fields);
    let subnet = |zone: &String| match offered.iter().find(|(own, _)| own == zone) {
        Some((_, subnet)) => Ok(subnet.clone()),
        None => bad_value(format!("The cache subnet group has no subnet in the availability zone {zone}.")),
    };
    let held = path::items(&cluster.fields, "interfaces").len();
    let subnets: Vec<String> = wanted.iter().skip(held).map(subnet).try_collect()?;
    let used: usize = scene.all(&cluster::KIND).map(|own| path::items(&own.fields, "interfaces").len()).sum();
    (used..used + subnets.len()).try_for_each(|count| scene.within_quota(&QUOTA, count))?;
    let (groups, description) = (groups(cluster), format!("ElastiCache {}", cluster.id));
    occupy(scene, cluster, &subnets, &groups, &description)?;
    release(scene, cluster, wanted.len());
    if !groups.is_empty() {
        regroup(scene, cluster, &groups);
    }
    cluster.set(json!({"zones": wanted}));
    Ok(())
}

pub fn offered_zones(scene: &mut Scene, cache: &Record) -> Outcome<Vec<String>> {
    Ok(zones(&subnet_group::of(scene, cache)?.fields).into_iter().map(|(zone, _)| zone).collect())
}
