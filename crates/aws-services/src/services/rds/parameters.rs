//! What both kinds of parameter group do. A group shows only what was set in it, and takes any parameter's name.

use super::engine::Engine;
use super::*;

pub const TAKEN: Refusal =
    Refusal { code: "DBParameterGroupAlreadyExists", message: "Parameter group {id} already exists" };
const MOST_AT_ONCE: usize = 20;
/// The best known of those that take effect only at a restart.
const STATIC_IN_POSTGRES: &str = "max_connections max_locks_per_transaction max_replication_slots max_wal_senders \
    max_worker_processes rds.logical_replication shared_buffers shared_preload_libraries track_activity_query_size";
const STATIC_IN_MYSQL: &str = "lower_case_table_names performance_schema";

pub fn make(_: &mut Scene, group: &mut Record, _: &Value) -> Outcome<()> {
    check_identifier("DBParameterGroupName", &group.id, 255)?;
    match group.text("DBParameterGroupFamily").to_lowercase() {
        family if engine::is_family(&family) => group.set(json!({"DBParameterGroupFamily": family})),
        family if family.starts_with("docdb") || family.starts_with("neptune") => {
            return not_modelled(format!("the parameter group family {family}"));
        }
        family => return bad_value(format!("ParameterGroupFamily {family} is not a valid parameter group family")),
    }
    Ok(())
}

pub fn change(scene: &mut Scene, group: &mut Record, input: &Value) -> Outcome<()> {
    let asked = path::items(input, "Parameters");
    if is_default(&group.id) {
        return bad_value("Cannot modify a default parameter group.");
    }
    if asked.len() > MOST_AT_ONCE {
        return bad_value(format!("Cannot modify more than {MOST_AT_ONCE} parameters in a single request"));
    }
    if scene.action().starts_with("Reset") {
        let is_named = |old: &Value| asked.iter().any(|own| own["ParameterName"] == old["ParameterName"]);
        drop_entries(group, "set", |old| input["ResetAllParameters"] == true || is_named(old));
        return Ok(());
    }
    let is_postgres = group.text("DBParameterGroupFamily").contains("postgres");
    let fixed = if is_postgres { STATIC_IN_POSTGRES } else { STATIC_IN_MYSQL };
    let mut set = Vec::new();
    for parameter in asked {
        let is_static = fixed.split_whitespace().any(|name| parameter["ParameterName"] == name);
        if is_static && parameter["ApplyMethod"] == "immediate" {
            return bad_combination("cannot use immediate apply method for static parameter");
        }
        let kind = if is_static { "static" } else { "dynamic" };
        set.push(path::merged(parameter.clone(), &json!({"Source": "user", "ApplyType": kind, "IsModifiable": true})));
    }
    put_entries(group, "set", "ParameterName", set);
    Ok(())
}

pub fn describe(scene: &mut Scene, kind: &'static Kind, input: &Value) -> Outcome {
    let set = path::items(&scene.named(kind, input)?.fields, "set");
    Ok(json!({"Parameters": set.into_iter().filter(|own| agrees(own, input, &["Source"])).collect_vec()}))
}

/// The kind that uses such a group, and the field in which it names it.
fn user_of(group: &Kind) -> (&'static Kind, &'static str) {
    match *group == parameter_group::KIND {
        true => (&instance::KIND, "DBParameterGroupName"),
        false => (&cluster::KIND, "DBClusterParameterGroup"),
    }
}

pub fn delete(scene: &mut Scene, group: &mut Record, _: &Value) -> Outcome<Afterwards> {
    let (user, at) = user_of(group.kind);
    let why = match &group.id {
        name if is_default(name) => format!("Default DBParameterGroup cannot be deleted: {name}"),
        name if !having(scene, user, at, name).is_empty() => format!(
            "One or more database instances are still members of this parameter group {name}, so the group cannot be deleted"
        ),
        _ => return Ok(Afterwards::Gone),
    };
    refuse("InvalidDBParameterGroupState", why)
}

/// Checks that the database's group is of its engine's family. One without a group of its own gets that family's.
pub fn attach(scene: &mut Scene, kind: &'static Kind, database: &mut Record) -> Outcome<()> {
    let (at, family) = (user_of(kind).1, Engine::of(database).family());
    let name = path::text(&database.fields, at).unwrap_or_else(|| format!("default.{family}"));
    let of_default = name.strip_prefix("default.").filter(|family| engine::is_family(family));
    if let Some(family) = of_default.filter(|_| scene.find(kind, &name).is_none()) {
        let fields =
            json!({"DBParameterGroupFamily": family, "Description": format!("Default parameter group for {family}")});
        let group = scene.new_record(kind, &name, fields);
        scene.put(group);
    }
    let group = scene.named(kind, &name.into())?;
    if group.text("DBParameterGroupFamily") != family {
        return bad_combination(format!(
            "The parameter group {} with DBParameterGroupFamily {} can't be used for this instance. Use a parameter \
             group with DBParameterGroupFamily {family}.",
            group.id,
            group.text("DBParameterGroupFamily"),
        ));
    }
    database.fields[at] = group.id.clone().into();
    Ok(())
}
