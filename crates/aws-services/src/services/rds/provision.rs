//! The ways in which an instance comes to be: empty, in a cluster, as a replica, or restored.

use super::engine::Engine;
use super::*;

pub static CREATE: Timing = Timing::seconds("db_instance_create", 270);
/// What a second zone adds to that.
pub static STANDBY: Timing = Timing::seconds("db_standby_create", 480);
pub static CREATE_MEMBER: Timing = Timing::seconds("rds_cluster_instance_create", 420);

/// What a cluster decides for its instances.
pub const OF_CLUSTER: [&str; 13] = [
    "AllocatedStorage",
    "BackupRetentionPeriod",
    "DBSubnetGroupName",
    "EnabledCloudwatchLogsExports",
    "EngineVersion",
    "IAMDatabaseAuthenticationEnabled",
    "KmsKeyId",
    "MasterUsername",
    "NetworkType",
    "Port",
    "PreferredBackupWindow",
    "StorageEncrypted",
    "VpcSecurityGroupIds",
];

pub fn make(scene: &mut Scene, instance: &mut Record, input: &Value) -> Outcome<()> {
    check_identifier("DBInstanceIdentifier", &instance.id, 63)?;
    instance.fields = path::merged(inherited(scene, input)?, &database::settings(input));
    let is_member = !input["DBClusterIdentifier"].is_null();
    if is_member {
        join_cluster(scene, instance, input)?;
    }
    let engine = database::start(scene, instance)?;
    if engine.is_aurora() && !is_member {
        return bad_combination("DB instances of an Aurora engine must be created in a DB cluster.");
    }
    if scene.action() == "CreateDBInstance" && !is_member {
        master_secret::require_credentials(instance, input)?;
    }
    let name = instance.text("DBName");
    if name.starts_with(|first: char| !first.is_alphabetic())
        || name.contains(|own: char| !own.is_alphanumeric() && own != '_')
    {
        return bad_value("DBName must begin with a letter and contain only alphanumeric characters.");
    }
    if input["MultiAZ"] == true && !input["AvailabilityZone"].is_null() {
        return bad_combination("Requesting a specific availability zone is not valid for Multi-AZ instances.");
    }
    instance.default_to(json!({
        "LicenseModel": engine.licence(), "CACertificateIdentifier": engine::USUAL_AUTHORITY, "BackupTarget": "region",
        "PubliclyAccessible": instance.fields["DBSubnetGroupName"].is_null(),
        "CustomerOwnedIpEnabled": false, "DedicatedLogVolume": false,
    }));
    instance.set(json!({
        "DBInstanceIdentifier": instance.id, "DbiResourceId": format!("db-{}", scene.word(&instance.id, 26)),
        "InstanceCreateTime": scene.timestamp(),
    }));
    check(scene, instance, input)?;
    connect(scene, instance)?;
    master_secret::settle(scene, instance);
    let standby = if instance.fields["MultiAZ"] == true { scene.duration(&STANDBY) } else { Default::default() };
    scene.after(scene.duration(if is_member { &CREATE_MEMBER } else { &CREATE }) + standby, instance, become_available);
    Ok(())
}

pub fn become_available(scene: &mut Scene, instance: &mut Record) {
    instance.set(json!({"Status": "available"}));
    exports::write(scene, instance);
}

pub fn check(scene: &mut Scene, instance: &mut Record, input: &Value) -> Outcome<()> {
    let engine = Engine::of(instance);
    check_class(&engine, instance.text("DBInstanceClass"))?;
    if !engine.is_aurora() {
        storage::check(instance, if scene.action() == "CreateDBInstance" { input } else { &Value::Null })?;
    }
    parameters::attach(scene, &parameter_group::KIND, instance)?;
    option_group::attach(scene, instance)?;
    database::check(scene, instance, input)
}

pub fn connect(scene: &mut Scene, instance: &mut Record) -> Outcome<()> {
    let count = if instance.fields["MultiAZ"] == true { 2 } else { 1 };
    placement::connect(scene, instance, count)
}

pub fn check_class(engine: &Engine, class: &str) -> Outcome<()> {
    let is_offered = match class.split('.').collect_vec()[..] {
        ["db", "serverless"] => engine.is_aurora(),
        ["db", _, size, ..] => !(engine.is_aurora() && size == "micro"),
        _ => return bad_value(format!("Invalid DB Instance class: {class}")),
    };
    if is_offered {
        return Ok(());
    }
    bad_combination(format!(
        "RDS does not support creating a DB instance with the following combination: DBInstanceClass={class}, Engine={}, \
         EngineVersion={}, LicenseModel={}.",
        engine.name,
        engine.version,
        engine.licence()
    ))
}

/// The settings that it takes from its snapshot or source.
fn inherited(scene: &mut Scene, input: &Value) -> Outcome {
    let source = input["SourceDBInstanceIdentifier"].as_str().unwrap_or_default();
    match scene.action() {
        "CreateDBInstance" => Ok(json!({})),
        "RestoreDBInstanceFromDBSnapshot" => {
            snapshot::restorable(scene, &snapshot::KIND, &input["DBSnapshotIdentifier"])
        }
        _ if source.is_empty() => not_modelled("a copy of a database that is not named by SourceDBInstanceIdentifier"),
        "CreateDBInstanceReadReplica" => of_replica(scene, source, input),
        _ => Ok(picked(&backed_up(scene, source)?.fields, &database::INHERITED)),
    }
}

fn backed_up(scene: &Scene, source: &str) -> Outcome<Record> {
    let source = scene.named(&instance::KIND, &source.into())?;
    instance::require_available(source)?;
    if source.fields["BackupRetentionPeriod"] == 0 {
        let advice =
            "To enable automated backups, use ModifyDBInstance to set the backup retention period to a non-zero value.";
        return refuse(
            instance::BAD_STATE,
            format!("Automated backups are not enabled for this database instance. {advice}"),
        );
    }
    Ok(source.clone())
}

fn of_replica(scene: &mut Scene, reference: &str, input: &Value) -> Outcome {
    let region = reference.split(':').nth(3).unwrap_or(&scene.place.region).to_owned();
    let source = backed_up(&scene.in_region(&region), reference)?;
    let mut fields = picked(&source.fields, &database::INHERITED);
    fields["BackupRetentionPeriod"] = 0.into();
    if region != scene.place.region {
        if source.fields["StorageEncrypted"] == true && input["KmsKeyId"].is_null() {
            return bad_combination("Cannot create a cross region unencrypted read replica from encrypted source.");
        }
        fields["ReadReplicaSourceDBInstanceIdentifier"] = reference.into();
        return Ok(fields);
    }
    fields["ReadReplicaSourceDBInstanceIdentifier"] = source.id.clone().into();
    if input["DBSubnetGroupName"].is_null() {
        fields = path::merged(fields, &picked(&source.fields, &["DBSubnetGroupName", "VpcSecurityGroupIds"]));
    }
    Ok(path::merged(fields, &picked(&source.fields, &["DBParameterGroupName", "OptionGroupName"])))
}

fn join_cluster(scene: &Scene, instance: &mut Record, input: &Value) -> Outcome<()> {
    let cluster = scene.named(&cluster::KIND, input)?;
    if cluster.text("Status") == "deleting" {
        return refuse(cluster::BAD_STATE, format!("DB cluster {} is being deleted.", cluster.id));
    }
    if !Engine::of(cluster).is_aurora() || cluster.text("EngineMode") == "serverless" {
        return bad_value("Instances cannot be added to Aurora Serverless clusters or to Multi-AZ DB clusters.");
    }
    if cluster.text("Engine") != instance.text("Engine") {
        return bad_combination(
            "The engine name requested for your DB instance doesn't match the engine name of your DB cluster.",
        );
    }
    if path::text(input, "DBSubnetGroupName").is_some_and(|own| own.to_lowercase() != cluster.text("DBSubnetGroupName"))
    {
        return bad_combination("Subnet group name is different from the DB cluster's subnet group name.");
    }
    if instance.text("DBInstanceClass") == "db.serverless"
        && cluster.fields["ServerlessV2ScalingConfiguration"].is_null()
    {
        let message = "Set the Serverless v2 scaling configuration on the parent DB cluster before creating a Serverless v2 DB instance.";
        return refuse(cluster::BAD_STATE, message);
    }
    instance.set(picked(&cluster.fields, &OF_CLUSTER));
    instance.set(
        json!({"DBClusterIdentifier": cluster.id, "DBName": cluster.fields["DatabaseName"], "StorageType": "aurora"}),
    );
    instance.default_to(json!({"PromotionTier": 1, "PubliclyAccessible": false}));
    Ok(())
}
