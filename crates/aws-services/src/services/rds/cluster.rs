//! Clusters: Aurora's, whose instances are made one by one, and Multi-AZ ones, which bring their own three.

use super::engine::Engine;
use super::*;

pub static KIND: Kind = Kind {
    name: "rds_cluster",
    service: "rds",
    id: Id {
        named: Naming::At(&["DBClusterIdentifier", "ResourceName", "ResourceArn"]),
        of_reference: Some(|reference, place| lower_case(&KIND, reference, place)),
        arn: "rds:{region}:{account}:cluster:{id}",
        input: |it| json!({"DBClusterIdentifier": it.id}),
        stamp_at: Some("DbClusterResourceId"),
        ..Id::NAME
    },
    create: Create {
        actions: &["CreateDBCluster", "RestoreDBClusterFromSnapshot", "RestoreDBClusterToPointInTime"],
        made_at: "DBCluster",
        repeat: |_, _| {
            Repeat::Conflict(Refusal { code: "DBClusterAlreadyExistsFault", message: "DB Cluster already exists" })
        },
        ..Create::PLAIN
    },
    read: Read {
        action: "DescribeDBClusters",
        at: "DBClusters",
        missing: Refusal { code: "DBClusterNotFoundFault", message: "DBCluster {id} not found." },
        ..Read::PLAIN
    },
    list: List { action: "DescribeDBClusters", at: "DBClusters", ..List::PLAIN },
    tags: Some(TAGS),
    changes: &[
        "AddRoleToDBCluster",
        "CreateDBClusterEndpoint",
        "CreateDBClusterSnapshot",
        "CreateDBInstance",
        "DisableHttpEndpoint",
        "EnableHttpEndpoint",
        "ModifyDBCluster",
        "RemoveRoleFromDBCluster",
    ],
    uses: &[
        Use { kind: "db_subnet_group", named: Naming::At(&["DBSubnetGroup"]) },
        Use { kind: "iam_role", named: Naming::At(&["AssociatedRoles.RoleArn"]) },
        Use { kind: "kms_key", named: Naming::At(&["KmsKeyId"]) },
        Use { kind: "rds_cluster_parameter_group", named: Naming::At(&["DBClusterParameterGroup"]) },
        Use { kind: "security_group", named: Naming::At(&["VpcSecurityGroups.VpcSecurityGroupId"]) },
        Use { kind: "cloudwatch_log_group", named: Naming::Found(|shown, _| exports::groups_of(shown)) },
    ],
    users: &[Users {
        kind: "rds_cluster_endpoint",
        action: "DescribeDBClusterEndpoints",
        input: |it| it.input(),
        at: "DBClusterEndpoints",
    }],
    delete: Delete {
        actions: &["DeleteDBCluster"],
        input: Some(database::without_snapshot),
        first: &[Clear { list: "DescribeDBClusters", remove: "ModifyDBCluster", inputs: database::unprotect }],
        ..Delete::PLAIN
    },
    standing: |shown| standing(&shown["Status"]),
    by_products: &exports::GROUPS,
    later_products: &[
        &exports::GROUPS,
        &[
            ByProduct { kind: "db_cluster_snapshot", id: database::final_snapshot },
            ByProduct {
                kind: "rds_cluster",
                id: |input| Some(path::text(input, "NewDBClusterIdentifier")?.to_lowercase()),
            },
        ],
    ],
    monthly_usd: 1.0,
    example: Example {
        needs: &["db_subnet_group"],
        input: |given| {
            json!({
                "DBClusterIdentifier": given.name, "Engine": "aurora-postgresql", "MasterUsername": "app",
                "ManageMasterUserPassword": true, "DBSubnetGroupName": given.id("db_subnet_group"),
            })
        },
    },
    embedded: Rules { make, change, delete, show, listed: if_it_passes, quota: Some(&QUOTA), ..Rules::PLAIN },
    ..Kind::PLAIN
};

pub(super) const BAD_STATE: &str = "InvalidDBClusterStateFault";
pub static CREATE: Timing = Timing::seconds("rds_cluster_create", 45);
pub static DELETE: Timing = Timing::seconds("rds_cluster_delete", 90);
pub static QUOTA: Quota = Quota {
    name: "rds_cluster",
    usual: 40,
    code: "DBClusterQuotaExceededFault",
    message: "DB Cluster quota of {limit} exceeded.",
};
/// A cluster's storage is always in so many zones. AWS adds to a shorter list.
const ZONES: usize = 3;

pub(super) fn follows_another(input: &Value) -> bool {
    path::text(input, "GlobalClusterIdentifier").or(path::text(input, "ReplicationSourceIdentifier")).is_some()
}

/// Its instances, with the oldest, which is the writer, first.
pub(super) fn members<'a>(scene: &'a Scene, name: &str) -> Vec<&'a Record> {
    let mut found =
        if name.is_empty() { Vec::new() } else { having(scene, &instance::KIND, "DBClusterIdentifier", name) };
    found.sort_by_key(|member| member.text("InstanceCreateTime"));
    found
}

fn make(scene: &mut Scene, cluster: &mut Record, input: &Value) -> Outcome<()> {
    check_identifier("DBClusterIdentifier", &cluster.id, 63)?;
    if follows_another(input) || input["ClusterScalabilityType"] == "limitless" {
        return not_modelled("a global, replicating or limitless database cluster");
    }
    let inherited = match scene.action() {
        "CreateDBCluster" => json!({}),
        "RestoreDBClusterFromSnapshot" => {
            snapshot::restorable(scene, &cluster_snapshot::KIND, &input["SnapshotIdentifier"])?
        }
        _ => picked(&scene.named(&KIND, &input["SourceDBClusterIdentifier"])?.fields, &database::INHERITED),
    };
    cluster.fields = path::merged(inherited, &database::settings(input));
    if scene.action() != "CreateDBCluster" && !input["KmsKeyId"].is_null() {
        cluster.set(json!({"StorageEncrypted": true}));
    }
    let engine = database::start(scene, cluster)?;
    if scene.action() == "CreateDBCluster" {
        master_secret::require_credentials(cluster, input)?;
    }
    if !engine.is_aurora() && input["DBClusterInstanceClass"].is_null() {
        return bad_combination(format!(
            "DBClusterInstanceClass is required for a DB cluster with the engine {}.",
            engine.name
        ));
    }
    let usual = ["a", "b", "c"].map(|zone| format!("{}{zone}", scene.place.region));
    let zones = path::texts(input, "AvailabilityZones").into_iter().chain(usual).unique().take(ZONES).collect_vec();
    cluster.default_to(json!({"EngineMode": "provisioned", "AllocatedStorage": 1, "HttpEndpointEnabled": false}));
    cluster.set(json!({
        "DBClusterIdentifier": cluster.id, "DbClusterResourceId": format!("cluster-{}", scene.word(&cluster.id, 26)),
        "ClusterCreateTime": scene.timestamp(), "AvailabilityZones": zones, "HostedZoneId": placement::HOSTED_ZONE,
    }));
    check(scene, cluster, input)?;
    if !engine.is_aurora() {
        placement::connect(scene, cluster, ZONES)?;
    }
    master_secret::settle(scene, cluster);
    pass_through(scene, cluster, "creating", if engine.is_aurora() { &CREATE } else { &provision::STANDBY });
    Ok(())
}

fn check(scene: &mut Scene, cluster: &mut Record, input: &Value) -> Outcome<()> {
    if cluster.fields["BackupRetentionPeriod"] == 0 {
        return bad_value("Invalid backup retention period: 0. Retention period must be between 1 and 35.");
    }
    let scaling = &cluster.fields["ServerlessV2ScalingConfiguration"];
    if scaling["MinCapacity"].as_f64() > scaling["MaxCapacity"].as_f64() {
        return bad_value("Serverless v2 minimum capacity must be less than or equal to the maximum capacity.");
    }
    if scaling["MinCapacity"].as_f64() == Some(0.0) && scaling["SecondsUntilAutoPause"].is_null() {
        cluster.fields["ServerlessV2ScalingConfiguration"]["SecondsUntilAutoPause"] = 300.into();
    }
    parameters::attach(scene, &cluster_parameter_group::KIND, cluster)?;
    database::check(scene, cluster, input)
}

fn show(scene: &Scene, cluster: &Record) -> Value {
    let member = |(position, own): (usize, &Record)| {
        json!({
            "DBInstanceIdentifier": own.id, "IsClusterWriter": position == 0, "PromotionTier": own.fields["PromotionTier"],
            "DBClusterParameterGroupStatus": "in-sync",
        })
    };
    let members = members(scene, &cluster.id).into_iter().enumerate().map(member).collect_vec();
    let endpoints = having(scene, &cluster_endpoint::KIND, "DBClusterIdentifier", &cluster.id);
    let own = json!({
        "DBClusterArn": scene.arn(cluster), "DBSubnetGroup": cluster.text("DBSubnetGroupName"),
        "Endpoint": placement::host(scene, &cluster.id, "cluster-"),
        "ReaderEndpoint": placement::host(scene, &cluster.id, "cluster-ro-"),
        "CustomEndpoints": endpoints.iter().map(|own| own.text("Endpoint")).collect_vec(),
        "MultiAZ": members.len() > 1 || !Engine::of(cluster).is_aurora(), "DBClusterMembers": members,
    });
    path::merged(database::show(scene, cluster), &own)
}

pub(super) fn require_available(cluster: &Record) -> Outcome<()> {
    match cluster.text("Status") {
        "available" => Ok(()),
        status => refuse(BAD_STATE, format!("DB cluster {} is not in available state: it is {status}.", cluster.id)),
    }
}

fn change(scene: &mut Scene, cluster: &mut Record, input: &Value) -> Outcome<()> {
    let before = scene.named(&KIND, input)?.clone();
    require_available(&before)?;
    *cluster = before.clone();
    match scene.action() {
        "ModifyDBCluster" => modify(scene, cluster, &before, input),
        "EnableHttpEndpoint" | "DisableHttpEndpoint" => {
            cluster.set(json!({"HttpEndpointEnabled": scene.action().starts_with("Enable")}));
            Ok(())
        }
        _ => database::change_roles(scene, cluster, input, "DBCluster"),
    }
}

fn modify(scene: &mut Scene, cluster: &mut Record, before: &Record, input: &Value) -> Outcome<()> {
    if !input["NewDBClusterIdentifier"].is_null() {
        return not_modelled("renaming a database cluster");
    }
    database::apply(cluster, input)?;
    cluster.set(json!({"DBClusterIdentifier": cluster.id}));
    check(scene, cluster, input)?;
    database::defer(cluster, before, input);
    let (groups, is_new_major) =
        (placement::groups(cluster), Engine::of(cluster).major() != Engine::of(before).major());
    let mut members = members(scene, &cluster.id).into_iter().cloned().collect_vec();
    for member in &mut members {
        member.set(picked(&cluster.fields, &provision::OF_CLUSTER));
        if is_new_major {
            member.set(json!({"DBParameterGroupName": path::text(input, "DBInstanceParameterGroupName"), "OptionGroupName": null}));
            parameters::attach(scene, &parameter_group::KIND, member)?;
            option_group::attach(scene, member)?;
        }
    }
    regroup(scene, cluster, &groups);
    master_secret::settle(scene, cluster);
    scene.put(cluster.clone());
    for member in members {
        regroup(scene, &member, &groups);
        exports::write(scene, &member);
        scene.put(member);
    }
    if cluster.fields["EngineVersion"] != before.fields["EngineVersion"] {
        pass_through(scene, cluster, "upgrading", &instance::RESIZE);
    } else if input["DeletionProtection"].is_null() {
        pass_through(scene, cluster, "modifying", &instance::MODIFY);
    }
    Ok(())
}

fn delete(scene: &mut Scene, cluster: &mut Record, input: &Value) -> Outcome<Afterwards> {
    if cluster.text("Status") == "deleting" {
        return refuse(BAD_STATE, format!("DB cluster {} is already being deleted.", cluster.id));
    }
    database::check_delete(cluster, input, "Cluster")?;
    if members(scene, &cluster.id).iter().any(|member| member.text("Status") != "deleting") {
        return refuse(BAD_STATE, "Cluster cannot be deleted, it still contains DB instances in non-deleting state.");
    }
    if let Some(name) = database::final_snapshot(input) {
        require_available(cluster)?;
        snapshot::take_final(scene, &cluster_snapshot::KIND, &name, cluster)?;
    }
    scene.cancel_transitions(cluster);
    cluster.set(json!({"Status": "deleting"}));
    let has_members = !members(scene, &cluster.id).is_empty();
    let wait = if has_members { scene.duration(&instance::DELETE) } else { Default::default() };
    scene.after(wait + scene.duration(&DELETE), cluster, |scene, cluster| {
        let endpoints = having(scene, &cluster_endpoint::KIND, "DBClusterIdentifier", &cluster.id);
        for name in endpoints.iter().map(|own| own.id.clone()).collect_vec() {
            scene.remove(&cluster_endpoint::KIND, &name);
        }
        master_secret::remove(scene, cluster);
        vanish(scene, cluster);
    });
    Ok(Afterwards::Lingers)
}
