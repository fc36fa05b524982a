//! Logs exported to CloudWatch. RDS makes their groups itself, and never deletes them.

use super::engine::Engine;
use super::*;

/// The logs that an idle database writes to. The others need a parameter or an upgrade first.
const ALWAYS_WRITTEN: [&str; 6] = ["agent", "alert", "diag.log", "error", "listener", "postgresql"];

/// One for each log that an engine can have at most.
pub const GROUPS: [ByProduct; 6] = [nth::<0>(), nth::<1>(), nth::<2>(), nth::<3>(), nth::<4>(), nth::<5>()];

const fn nth<const N: usize>() -> ByProduct {
    ByProduct { kind: "cloudwatch_log_group", id: |input| group_asked_for(input, N) }
}

fn group_asked_for(input: &Value, position: usize) -> Option<String> {
    let lists = ["EnableCloudwatchLogsExports", "CloudwatchLogsExportConfiguration.EnableLogTypes"];
    let log = lists.into_iter().flat_map(|at| path::texts(input, at)).nth(position)?;
    let owners = [
        ("instance", "TargetDBInstanceIdentifier"),
        ("instance", "DBInstanceIdentifier"),
        ("cluster", "DBClusterIdentifier"),
    ];
    owners.into_iter().find_map(|(noun, at)| Some(group(noun, &path::text(input, at)?.to_lowercase(), &log)))
}

fn group(noun: &str, database: &str, log: &str) -> String {
    format!("/aws/rds/{noun}/{database}/{log}")
}

pub fn configure(database: &mut Record, input: &Value) -> Outcome<()> {
    let (change, engine) = (&input["CloudwatchLogsExportConfiguration"], Engine::of(database));
    let mut logs = path::texts(&database.fields, "EnabledCloudwatchLogsExports");
    logs.extend(path::texts(change, "EnableLogTypes"));
    logs.retain(|log| !path::texts(change, "DisableLogTypes").contains(log));
    if let Some(log) = logs.iter().find(|log| !engine.log_types().contains(&log.as_str())) {
        return bad_combination(format!(
            "You cannot use the log types '{log}' with engine version {} {}. For supported log types, see the documentation.",
            engine.name, engine.version
        ));
    }
    database.fields["EnabledCloudwatchLogsExports"] = logs.into_iter().unique().collect();
    Ok(())
}

/// An instance's lines go to its cluster's groups, if it has a cluster.
pub fn write(scene: &mut Scene, instance: &Record) {
    let (noun, owner) = match scene.find(&cluster::KIND, instance.text("DBClusterIdentifier")) {
        Some(cluster) => ("cluster", cluster.clone()),
        None => ("instance", instance.clone()),
    };
    let logs = path::texts(&owner.fields, "EnabledCloudwatchLogsExports");
    for log in logs.iter().filter(|log| ALWAYS_WRITTEN.contains(&log.as_str())) {
        _ = scene.call("logs:CreateLogGroup", &json!({"logGroupName": group(noun, &owner.id, log)}));
    }
}

/// The groups that a description exports to. One that is deleted while its database still runs comes back.
pub fn groups_of(shown: &Value) -> Vec<String> {
    let cluster = path::text(shown, "DBClusterIdentifier").map(|name| ("cluster", name));
    let Some((noun, name)) = cluster.or(path::text(shown, "DBInstanceIdentifier").map(|name| ("instance", name)))
    else {
        return Vec::new();
    };
    path::texts(shown, "EnabledCloudwatchLogsExports").iter().map(|log| group(noun, &name, log)).collect()
}
