//! What instances and clusters have in common.

use super::engine::Engine;
use super::*;
use crate::services::iam::role::is_assumable;

pub const BAD_KEY: &str = "KMSKeyNotAccessibleFault";

/// Members of an input that a description has under another name.
const RENAMED: [(&str, &str); 10] = [
    ("DBClusterParameterGroupName", "DBClusterParameterGroup"),
    ("DBPortNumber", "Port"),
    ("EnableCloudwatchLogsExports", "EnabledCloudwatchLogsExports"),
    ("EnableCustomerOwnedIp", "CustomerOwnedIpEnabled"),
    ("EnableGlobalWriteForwarding", "GlobalWriteForwardingRequested"),
    ("EnableHttpEndpoint", "HttpEndpointEnabled"),
    ("EnableIAMDatabaseAuthentication", "IAMDatabaseAuthenticationEnabled"),
    ("EnablePerformanceInsights", "PerformanceInsightsEnabled"),
    ("NewDBInstanceIdentifier", "DBInstanceIdentifier"),
    ("ScalingConfiguration", "ScalingConfigurationInfo"),
];
/// Unless a modify says `ApplyImmediately`, these wait for the maintenance window.
const DEFERRED: [&str; 10] = [
    "AllocatedStorage",
    "CACertificateIdentifier",
    "DBInstanceClass",
    "DBInstanceIdentifier",
    "EngineVersion",
    "Iops",
    "LicenseModel",
    "MultiAZ",
    "StorageThroughput",
    "StorageType",
];
/// What a copy takes from its snapshot or source, unless it says otherwise.
pub const INHERITED: [&str; 17] = [
    "AllocatedStorage",
    "BackupRetentionPeriod",
    "CharacterSetName",
    "DBInstanceClass",
    "DBName",
    "DatabaseName",
    "Engine",
    "EngineMode",
    "EngineVersion",
    "Iops",
    "KmsKeyId",
    "LicenseModel",
    "MasterUsername",
    "Port",
    "StorageEncrypted",
    "StorageThroughput",
    "StorageType",
];

/// An input's settings, under the names that a description has.
pub fn settings(input: &Value) -> Value {
    let members = input.as_object().into_iter().flatten();
    let own =
        members.filter(|(name, _)| !["DBInstanceIdentifier", "MasterUserPassword", "Tags"].contains(&name.as_str()));
    let renamed = |name: &str| RENAMED.iter().find(|(old, _)| *old == name).map_or(name, |(_, new)| new).to_owned();
    own.map(|(name, value)| (renamed(name), value.clone())).collect()
}

/// Resolves a new database's engine, and fills in what both kinds default to.
pub fn start(scene: &mut Scene, database: &mut Record) -> Outcome<Engine> {
    let engine = Engine::resolve(database.text("Engine"), database.text("EngineVersion"))?;
    database.set(json!({"Engine": engine.name, "EngineVersion": engine.version, "Status": "creating"}));
    // A window that AWS chooses never overlaps the one that the caller chose.
    let is_early = |at| database.text(at).rsplit([':', '-']).nth(1).is_some_and(|hour| hour < "14");
    let backup = if is_early("PreferredMaintenanceWindow") { "22:00-22:30" } else { "03:00-03:30" };
    let maintenance = if is_early("PreferredBackupWindow") { "sun:22:30-sun:23:00" } else { "sun:05:00-sun:05:30" };
    database.default_to(json!({
        "Port": engine.port(), "BackupRetentionPeriod": 1, "AutoMinorVersionUpgrade": true, "NetworkType": "IPV4",
        "PreferredBackupWindow": backup, "PreferredMaintenanceWindow": maintenance, "AssociatedRoles": [],
        "StorageEncrypted": false, "DeletionProtection": false, "CopyTagsToSnapshot": false, "MultiAZ": false,
        "IAMDatabaseAuthenticationEnabled": false, "PerformanceInsightsEnabled": false, "MonitoringInterval": 0,
        "DatabaseInsightsMode": "standard", "EngineLifecycleSupport": "open-source-rds-extended-support",
    }));
    let asked = database.fields["KmsKeyId"].clone();
    if database.fields["StorageEncrypted"] == true {
        database.fields["KmsKeyId"] = key(scene, &asked, "rds", BAD_KEY)?.into();
    } else if !asked.is_null() {
        return bad_combination("You cannot specify KMS key for unencrypted instances.");
    }
    Ok(engine)
}

/// Checks what a create or a modify has made of the fields.
pub fn check(scene: &mut Scene, database: &mut Record, input: &Value) -> Outcome<()> {
    if path::text(input, "Domain").or(path::text(input, "DomainFqdn")).is_some() {
        return not_modelled("a database in a directory's domain");
    }
    if database.fields["BackupRetentionPeriod"].as_u64().is_none_or(|days| days > 35) {
        return bad_value("Invalid backup retention period. Retention period must be between 0 and 35.");
    }
    if database.fields["Port"].as_u64().is_none_or(|port| !(1150..=65_535).contains(&port)) {
        return bad_value("Invalid endpoint port. Valid range is 1150-65535.");
    }
    database.fields["PreferredMaintenanceWindow"] = database.text("PreferredMaintenanceWindow").to_lowercase().into();
    check_monitoring(scene, database, input)?;
    if database.fields["PerformanceInsightsEnabled"] == true {
        let asked = database.fields["PerformanceInsightsKMSKeyId"].clone();
        let days = database.fields["PerformanceInsightsRetentionPeriod"].as_u64().unwrap_or(0).max(7);
        let key = key(scene, &asked, "rds", BAD_KEY)?;
        database.set(json!({"PerformanceInsightsKMSKeyId": key, "PerformanceInsightsRetentionPeriod": days}));
    }
    exports::configure(database, input)?;
    master_secret::check(scene, database, input)?;
    placement::check(scene, database)
}

fn check_monitoring(scene: &Scene, database: &Record, input: &Value) -> Outcome<()> {
    let role = database.text("MonitoringRoleArn");
    match database.fields["MonitoringInterval"].as_u64() {
        _ if input["MonitoringInterval"].is_null() && input["MonitoringRoleArn"].is_null() => Ok(()),
        Some(0) => Ok(()),
        Some(1 | 5 | 10 | 15 | 30 | 60) if role.is_empty() => bad_combination(
            "A MonitoringRoleARN value is required if you specify a MonitoringInterval value other than 0.",
        ),
        Some(1 | 5 | 10 | 15 | 30 | 60) if is_assumable(scene, role, "monitoring.rds.amazonaws.com") => Ok(()),
        Some(1 | 5 | 10 | 15 | 30 | 60) => bad_role("ENHANCED_MONITORING"),
        _ => bad_value("Invalid monitoring interval, allowed values are 0, 1, 5, 10, 15, 30, 60."),
    }
}

fn bad_role(feature: &str) -> Outcome<()> {
    bad_value(format!("IAM role ARN value is invalid or does not include the required permissions for: {feature}"))
}

/// Puts a modify's settings into the fields, with those that were pending.
pub fn apply(database: &mut Record, input: &Value) -> Outcome<()> {
    let engine = Engine::of(database);
    let next = engine.upgraded(input)?;
    let mut changes = path::merged(database.fields["PendingModifiedValues"].take(), &settings(input));
    if !input["EngineVersion"].is_null() {
        changes["EngineVersion"] = next.version.into();
    }
    // A default group gives way to that of the new major version.
    let is_new_major = changes["EngineVersion"]
        .as_str()
        .is_some_and(|version| Engine { name: engine.name.clone(), version: version.into() }.major() != engine.major());
    for at in ["DBParameterGroupName", "DBClusterParameterGroup", "OptionGroupName"] {
        if is_new_major && is_default(database.text(at)) {
            database.fields[at] = Value::Null;
        }
    }
    database.set(changes);
    Ok(())
}

/// Takes back what must wait for the maintenance window, and shows it as pending.
pub fn defer(database: &mut Record, before: &Record, input: &Value) {
    if input["ApplyImmediately"] == true {
        return;
    }
    let is_new_major = Engine::of(database).major() != Engine::of(before).major();
    for at in DEFERRED.into_iter().filter(|at| database.fields[at] != before.fields[at]).collect_vec() {
        database.fields["PendingModifiedValues"][at] =
            std::mem::replace(&mut database.fields[at], before.fields[at].clone());
    }
    for at in
        ["DBParameterGroupName", "DBClusterParameterGroup", "OptionGroupName"].into_iter().filter(|_| is_new_major)
    {
        database.fields["PendingModifiedValues"][at] =
            std::mem::replace(&mut database.fields[at], before.fields[at].clone());
    }
}

/// `AddRoleToDBInstance` and the like. `prefix` starts the codes.
pub fn change_roles(scene: &Scene, database: &mut Record, input: &Value, prefix: &str) -> Outcome<()> {
    let role = input["RoleArn"].as_str().unwrap_or_default();
    let is_it = |own: &Value| own["RoleArn"] == role && agrees(own, input, &["FeatureName"]);
    let mut roles = path::items(&database.fields, "AssociatedRoles").into_iter().cloned().collect_vec();
    match (scene.action().starts_with("Add"), roles.iter().position(is_it)) {
        (true, Some(_)) => {
            return refuse(
                &format!("{prefix}RoleAlreadyExists"),
                format!("Role ARN {role} is already associated with {}.", database.id),
            );
        }
        (false, None) => {
            return refuse(
                &format!("{prefix}RoleNotFound"),
                format!("Role ARN {role} cannot be found for {}.", database.id),
            );
        }
        (true, None) if !is_assumable(scene, role, "rds.amazonaws.com") => return bad_role("AWS_ROLE_INTEGRATION"),
        (true, None) => roles.push(json!({"RoleArn": role, "FeatureName": input["FeatureName"], "Status": "ACTIVE"})),
        (false, Some(position)) => drop(roles.remove(position)),
    }
    database.fields["AssociatedRoles"] = roles.into();
    Ok(())
}

/// Refuses a delete of something protected, or that does not say what is to become of the data.
pub fn check_delete(database: &Record, input: &Value, noun: &str) -> Outcome<()> {
    if database.fields["DeletionProtection"] == true {
        return bad_combination(format!(
            "Cannot delete protected {noun}, please disable deletion protection and try again."
        ));
    }
    match (input["SkipFinalSnapshot"] == true, final_snapshot(input)) {
        (true, Some(_)) => {
            bad_combination("FinalDBSnapshotIdentifier can not be specified when SkipFinalSnapshot is true.")
        }
        (false, None) => {
            bad_combination("FinalDBSnapshotIdentifier is required unless SkipFinalSnapshot is specified.")
        }
        _ => Ok(()),
    }
}

pub fn final_snapshot(input: &Value) -> Option<String> {
    path::text(input, "FinalDBSnapshotIdentifier").map(|name| name.to_lowercase())
}

/// The sweep's delete, which takes no final snapshot.
pub fn without_snapshot(it: &Target) -> Value {
    path::merged(it.input(), &json!({"SkipFinalSnapshot": true}))
}

/// The modify that lifts the protection which a page of its read shows.
pub fn unprotect(it: &Target, page: &Value) -> Vec<Value> {
    let is_protected = path::items(page, it.kind.read.at).iter().any(|own| own["DeletionProtection"] == true);
    let lift = path::merged(it.input(), &json!({"DeletionProtection": false, "ApplyImmediately": true}));
    Vec::from_iter(is_protected.then_some(lift))
}

const CERTIFICATE_LIFE: std::time::Duration = std::time::Duration::from_secs(365 * 86_400);

pub fn show(scene: &Scene, database: &Record) -> Value {
    let mut shown = database.fields.clone();
    shown["VpcSecurityGroups"] = placement::memberships(&placement::groups(database));
    shown["TagList"] = json!(database.tags);
    let created = ["InstanceCreateTime", "ClusterCreateTime"].map(|own| humantime::parse_rfc3339(database.text(own)));
    let expiry = created.into_iter().flatten().next().unwrap_or(scene.date) + CERTIFICATE_LIFE;
    let expiry = humantime::format_rfc3339_seconds(expiry).to_string();
    shown["CertificateDetails"] = json!(
        path::text(&shown, "CACertificateIdentifier").map(|own| json!({"CAIdentifier": own, "ValidTill": expiry}))
    );
    if database.fields["BackupRetentionPeriod"] != 0 && database.text("Status") != "creating" {
        shown["LatestRestorableTime"] = scene.timestamp().into();
    }
    shown
}
