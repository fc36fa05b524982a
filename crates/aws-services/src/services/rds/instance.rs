//! Database instances, alone or in an Aurora cluster.

use super::*;

pub static KIND: Kind = Kind {
    name: "db_instance",
    variants: &["rds_cluster_instance"],
    service: "rds",
    id: Id {
        named: Naming::At(&["TargetDBInstanceIdentifier", "DBInstanceIdentifier", "ResourceName"]),
        of_reference: Some(|reference, place| lower_case(&KIND, reference, place)),
        arn: "rds:{region}:{account}:db:{id}",
        input: |it| json!({"DBInstanceIdentifier": it.id}),
        stamp_at: Some("DbiResourceId"),
        ..Id::NAME
    },
    create: Create {
        actions: &[
            "CreateDBInstance",
            "CreateDBInstanceReadReplica",
            "RestoreDBInstanceFromDBSnapshot",
            "RestoreDBInstanceToPointInTime",
        ],
        made_at: "DBInstance",
        repeat: |_, _| Repeat::Conflict(TAKEN),
        acts_on: &[Use { kind: "db_instance", named: Naming::At(&["SourceDBInstanceIdentifier"]) }],
        ..Create::PLAIN
    },
    read: Read {
        action: "DescribeDBInstances",
        at: "DBInstances",
        missing: Refusal { code: "DBInstanceNotFound", message: "DBInstance {id} not found." },
        ..Read::PLAIN
    },
    list: List { action: "DescribeDBInstances", at: "DBInstances", ..List::PLAIN },
    tags: Some(TAGS),
    changes: &[
        "AddRoleToDBInstance",
        "CreateDBSnapshot",
        "ModifyDBInstance",
        "PromoteReadReplica",
        "RebootDBInstance",
        "RemoveRoleFromDBInstance",
    ],
    uses: &[
        Use { kind: "db_instance", named: Naming::At(&["ReadReplicaSourceDBInstanceIdentifier"]) },
        Use { kind: "db_option_group", named: Naming::At(&["OptionGroupMemberships.OptionGroupName"]) },
        Use { kind: "db_parameter_group", named: Naming::At(&["DBParameterGroups.DBParameterGroupName"]) },
        Use { kind: "db_subnet_group", named: Naming::At(&["DBSubnetGroup.DBSubnetGroupName"]) },
        Use { kind: "iam_role", named: Naming::At(&["MonitoringRoleArn"]) },
        Use { kind: "kms_key", named: Naming::At(&["KmsKeyId"]) },
        Use { kind: "rds_cluster", named: Naming::At(&["DBClusterIdentifier"]) },
        Use { kind: "security_group", named: Naming::At(&["VpcSecurityGroups.VpcSecurityGroupId"]) },
        Use { kind: "subnet", named: Naming::At(&["DBSubnetGroup.Subnets.SubnetIdentifier"]) },
        Use { kind: "cloudwatch_log_group", named: Naming::Found(|shown, _| exports::groups_of(shown)) },
    ],
    // A delete promotes its replicas.
    users: &[Users {
        kind: "db_instance",
        action: "DescribeDBInstances",
        input: |it| it.input(),
        at: "DBInstances.ReadReplicaDBInstanceIdentifiers",
    }],
    delete: Delete {
        actions: &["DeleteDBInstance"],
        input: Some(database::without_snapshot),
        first: &[Clear { list: "DescribeDBInstances", remove: "ModifyDBInstance", inputs: database::unprotect }],
        ..Delete::PLAIN
    },
    standing: |shown| standing(&shown["DBInstanceStatus"]),
    by_products: &exports::GROUPS,
    later_products: &[
        &exports::GROUPS,
        &[
            ByProduct { kind: "db_snapshot", id: database::final_snapshot },
            ByProduct {
                kind: "db_instance",
                id: |input| Some(path::text(input, "NewDBInstanceIdentifier")?.to_lowercase()),
            },
        ],
    ],
    monthly_usd: 14.71,
    example: Example {
        needs: &["db_subnet_group"],
        input: |given| {
            json!({
                "DBInstanceIdentifier": given.name, "Engine": "postgres", "DBInstanceClass": "db.t3.micro",
                "AllocatedStorage": 20, "MasterUsername": "app", "ManageMasterUserPassword": true,
                "DBSubnetGroupName": given.id("db_subnet_group"),
            })
        },
    },
    embedded: Rules {
        make: provision::make,
        change,
        delete,
        show,
        listed: if_it_passes,
        quota: Some(&QUOTA),
        handlers: &[("ModifyDBInstance", modify)],
        ..Rules::PLAIN
    },
    ..Kind::PLAIN
};

const TAKEN: Refusal = Refusal { code: "DBInstanceAlreadyExists", message: "DB instance already exists" };
pub(super) const BAD_STATE: &str = "InvalidDBInstanceState";
pub static MODIFY: Timing = Timing::seconds("db_modify", 45);
/// For a new class, version or number of zones.
pub static RESIZE: Timing = Timing::seconds("db_instance_resize", 480);
pub static DELETE: Timing = Timing::seconds("db_instance_delete", 270);
pub static QUOTA: Quota = Quota {
    name: "db_instance",
    usual: 40,
    code: "InstanceQuotaExceeded",
    message: "DB Instance quota of {limit} exceeded.",
};
const SOURCE: &str = "ReadReplicaSourceDBInstanceIdentifier";

fn show(scene: &Scene, instance: &Record) -> Value {
    let (status, host) = (instance.text("Status"), placement::host(scene, &instance.id, ""));
    let endpoint = json!({"Address": host, "Port": instance.fields["Port"], "HostedZoneId": placement::HOSTED_ZONE});
    let own = json!({
        "DBInstanceArn": scene.arn(instance), "DBInstanceStatus": status, "DbInstancePort": 0,
        "Endpoint": (status != "creating").then_some(endpoint),
        "DBSubnetGroup": scene.find(&subnet_group::KIND, instance.text("DBSubnetGroupName")).map(|own| &own.fields),
        "DBParameterGroups": [{"DBParameterGroupName": instance.text("DBParameterGroupName"), "ParameterApplyStatus": "in-sync"}],
        "OptionGroupMemberships": [{"OptionGroupName": instance.text("OptionGroupName"), "Status": "in-sync"}],
        "ReadReplicaDBInstanceIdentifiers": having(scene, &KIND, SOURCE, &instance.id).iter().map(|own| &own.id).collect_vec(),
    });
    path::merged(database::show(scene, instance), &own)
}

pub(super) fn require_available(instance: &Record) -> Outcome<()> {
    match instance.text("Status") {
        "available" => Ok(()),
        _ => refuse(BAD_STATE, format!("Instance {} is not in available state.", instance.id)),
    }
}

fn modify(scene: &mut Scene, input: &Value) -> Outcome {
    let before = scene.named(&KIND, input)?.clone();
    let mut instance = before.clone();
    require_available(&instance)?;
    database::apply(&mut instance, input)?;
    if instance.fields["AllocatedStorage"].as_u64() < before.fields["AllocatedStorage"].as_u64() {
        return bad_combination("Invalid storage size: the allocated storage cannot be reduced.");
    }
    let name = instance.text("DBInstanceIdentifier").to_lowercase();
    check_identifier("NewDBInstanceIdentifier", &name, 63)?;
    if name != before.id && scene.find(&KIND, &name).is_some() {
        return refuse(TAKEN.code, TAKEN.message);
    }
    instance.set(json!({"DBInstanceIdentifier": name}));
    provision::check(scene, &mut instance, input)?;
    if instance.fields["DBSubnetGroupName"] != before.fields["DBSubnetGroupName"] {
        if instance.fields["VpcId"] != before.fields["VpcId"] {
            return not_modelled("moving a database to another VPC");
        }
        let why = "The specified DB subnet group and DB instance are in the same VPC.";
        return refuse(
            "InvalidVPCNetworkStateFault",
            format!("You cannot move DB instance {} to that subnet group. {why}", before.id),
        );
    }
    database::defer(&mut instance, &before, input);
    provision::connect(scene, &mut instance)?;
    master_secret::settle(scene, &mut instance);
    instance.id = instance.text("DBInstanceIdentifier").into();
    if instance.id != before.id {
        scene.remove(&KIND, &before.id);
        repoint_replicas(scene, &before.id, Some(&instance.id));
    }
    let differs = |at: &str| instance.fields[at] != before.fields[at];
    let timing =
        if ["DBInstanceClass", "EngineVersion", "MultiAZ"].into_iter().any(differs) { &RESIZE } else { &MODIFY };
    // Protection alone changes at once.
    let is_instant =
        |member: &String| ["ApplyImmediately", "DBInstanceIdentifier", "DeletionProtection"].contains(&member.as_str());
    if !input.as_object().is_some_and(|members| members.keys().all(is_instant)) {
        instance.set(json!({"Status": "modifying"}));
        scene.after(scene.duration(timing), &instance, provision::become_available);
    }
    let reply = json!({"DBInstance": scene.show(&instance)});
    scene.put(instance);
    Ok(reply)
}

fn repoint_replicas(scene: &mut Scene, from: &str, to: Option<&str>) {
    for mut replica in having(scene, &KIND, SOURCE, from).into_iter().cloned().collect_vec() {
        replica.fields[SOURCE] = json!(to);
        scene.put(replica);
    }
}

fn change(scene: &mut Scene, instance: &mut Record, input: &Value) -> Outcome<()> {
    require_available(instance)?;
    match scene.action() {
        "RebootDBInstance" => pass_through(scene, instance, "rebooting", &MODIFY),
        "PromoteReadReplica" if instance.fields[SOURCE].take().is_null() => {
            return refuse(BAD_STATE, "DB Instance is not a read replica.");
        }
        "PromoteReadReplica" => pass_through(scene, instance, "modifying", &MODIFY),
        _ => database::change_roles(scene, instance, input, "DBInstance")?,
    }
    Ok(())
}

fn delete(scene: &mut Scene, instance: &mut Record, input: &Value) -> Outcome<Afterwards> {
    if instance.text("Status") == "deleting" {
        return refuse(BAD_STATE, format!("Instance {} is already being deleted.", instance.id));
    }
    let is_member = !instance.text("DBClusterIdentifier").is_empty();
    if !is_member {
        database::check_delete(instance, input, "DB Instance")?;
    }
    if let Some(name) = database::final_snapshot(input) {
        if is_member || !instance.text(SOURCE).is_empty() {
            return bad_combination(
                "FinalDBSnapshotIdentifier can not be specified when deleting a replica or a cluster instance",
            );
        }
        require_available(instance)?;
        snapshot::take_final(scene, &snapshot::KIND, &name, instance)?;
    }
    scene.cancel_transitions(instance);
    instance.set(json!({"Status": "deleting"}));
    scene.after(scene.duration(&DELETE), instance, |scene, instance| {
        master_secret::remove(scene, instance);
        repoint_replicas(scene, &instance.id, None);
        vanish(scene, instance);
    });
    Ok(Afterwards::Lingers)
}
