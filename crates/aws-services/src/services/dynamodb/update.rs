//! UpdateTable: what may be changed together, and how long the table and its indexes are busy with it.

use super::schema::GLOBAL;
use super::*;

pub static UPDATE: Timing = Timing::seconds("dynamodb_table_update", 10);
pub static INDEX_CREATION: Timing = Timing::seconds("dynamodb_index_create", 300);
const INDEX_UPDATES: &str = "GlobalSecondaryIndexUpdates";
const PROTECTION: &str = "DeletionProtectionEnabled";
/// What one call must ask for alone, and what AWS's refusal calls it.
const ALONE: [(&str, &str); 4] = [
    ("SSESpecification", "Server-Side Encryption"),
    ("TableClass", "TableClass"),
    ("ReplicaUpdates", "Replica"),
    (PROTECTION, "DeletionProtection"),
];
/// What every replica of a global table follows.
const SHARED: [&str; 5] =
    ["BillingMode", "ProvisionedThroughput", "OnDemandThroughput", "WarmThroughput", INDEX_UPDATES];

pub(super) fn table(scene: &mut Scene, input: &Value) -> Outcome {
    table::check_modelled(input)?;
    let mut table = scene.named(&table::KIND, input)?.clone();
    let has = |member: &str| !path::values(input, member).is_empty();
    let asked = SHARED
        .into_iter()
        .chain(ALONE.map(|(member, _)| member))
        .chain(["StreamSpecification"])
        .filter(|own| has(own))
        .count();
    match ALONE.into_iter().find(|(member, _)| has(member)) {
        _ if asked == 0 => {
            return invalid(
                "At least one of ProvisionedThroughput, BillingMode, UpdateStreamEnabled, GlobalSecondaryIndexUpdates or SSESpecification or ReplicaUpdates is required",
            );
        }
        Some((member, name)) if asked > 1 && member != PROTECTION => {
            return invalid_value(format!("{name} modification must be the only operation in the request"));
        }
        _ => {}
    }
    if has(PROTECTION) {
        set_protection(scene, &mut table, &input[PROTECTION])?;
    }
    if asked > usize::from(has(PROTECTION)) {
        table::check_idle(&table)?;
        change(scene, &mut table, input)?;
    }
    if SHARED.into_iter().any(has) {
        replica::each(scene, &table, |scene, replica| change_shared(scene, replica, input))?;
    }
    let reply = json!({"TableDescription": table.fields});
    scene.put(table);
    Ok(reply)
}

fn set_protection(scene: &Scene, table: &mut Record, wanted: &Value) -> Outcome<()> {
    if table.text("TableStatus") != "UPDATING" {
        table::check_idle(table)?;
    }
    if is_recent(scene, &table.fields["ProtectionChangedAt"], 15) {
        let message = format!(
            "Deletion protection setting for table {} modified within the previous 15000 milliseconds.",
            table.id
        );
        return refuse("ThrottlingException", message);
    }
    table.set(json!({PROTECTION: wanted, "ProtectionChangedAt": scene.millis()}));
    Ok(())
}

fn change(scene: &mut Scene, table: &mut Record, input: &Value) -> Outcome<()> {
    if !path::items(input, "ReplicaUpdates").is_empty() {
        return replica::update(scene, table, input);
    }
    let is_only_capacity = path::items(input, INDEX_UPDATES).is_empty() && input["StreamSpecification"].is_null();
    if is_only_capacity && input["WarmThroughput"].is_null() && capacity::is_unchanged(&table.fields, input) {
        return invalid(
            "The provisioned throughput for the table will not change. The requested value equals the current value.",
        );
    }
    if input["StreamSpecification"].is_object() {
        settings::set_stream(scene, table, &input["StreamSpecification"])?;
    }
    if input["SSESpecification"].is_object() {
        settings::set_encryption(scene, table, &input["SSESpecification"])?;
    }
    if input["TableClass"].is_string() {
        table.fields["TableClassSummary"] =
            json!({"TableClass": input["TableClass"], "LastUpdateDateTime": scene.timestamp()});
    }
    change_shared(scene, table, input)
}

fn change_shared(scene: &mut Scene, table: &mut Record, input: &Value) -> Outcome<()> {
    let was_on_demand = capacity::is_on_demand(table);
    let is_on_demand = input["BillingMode"].as_str().map_or(was_on_demand, |mode| mode == "PAY_PER_REQUEST");
    if is_on_demand != was_on_demand {
        *path::place(&mut table.fields, "BillingModeSummary.BillingMode") = input["BillingMode"].clone();
    }
    capacity::set(&mut table.fields, input, is_on_demand)?;
    add_or_drop_index(scene, table, input)?;
    let updates = path::items(&input[INDEX_UPDATES], "Update");
    updates.iter().try_for_each(|update| index_named(table, update).map(drop))?;
    for index in each_mut(&mut table.fields, GLOBAL).filter(|index| index["IndexStatus"] != "DELETING") {
        let update =
            updates.iter().copied().find(|update| update["IndexName"] == index["IndexName"]).unwrap_or(&Value::Null);
        capacity::set(index, update, is_on_demand)?;
        if capacity::is_asked(update) && index["IndexStatus"] == "ACTIVE" {
            index["IndexStatus"] = "UPDATING".into();
        }
    }
    table.fields["TableStatus"] = "UPDATING".into();
    scene.after(scene.duration(&UPDATE), table, finish);
    Ok(())
}

fn index_named<'a>(table: &'a mut Record, update: &Value) -> Outcome<&'a mut Value> {
    let name = update["IndexName"].as_str().unwrap_or_default();
    let missing = refusal(
        "ResourceNotFoundException",
        format!("Requested resource not found: Index {name} for table {}", table.id),
    );
    each_mut(&mut table.fields, GLOBAL).find(|index| index["IndexName"] == name).ok_or(missing)
}

fn add_or_drop_index(scene: &mut Scene, table: &mut Record, input: &Value) -> Outcome<()> {
    let [added, dropped] = ["Create", "Delete"].map(|action| path::items(&input[INDEX_UPDATES], action));
    let mut indexes: Vec<Value> = path::items(&table.fields, GLOBAL).into_iter().cloned().collect();
    // An index that is still being built may be dropped.
    let is_busy = |index: &Value| {
        index["IndexStatus"] == "CREATING" && !dropped.iter().any(|own| own["IndexName"] == index["IndexName"])
    };
    match (&added[..], &dropped[..], indexes.iter().any(is_busy)) {
        ([], [], _) => Ok(()),
        ([], [index], false) => {
            index_named(table, index)?["IndexStatus"] = "DELETING".into();
            Ok(())
        }
        ([index], [], false) => {
            if schema::indexes(&table.fields).iter().any(|own| own["IndexName"] == index["IndexName"]) {
                return invalid("Attempting to create an index which already exists");
            }
            let (mut index, delay) = ((*index).clone(), scene.duration(&INDEX_CREATION));
            capacity::start(&mut index, capacity::is_on_demand(table))?;
            schema::start_index(&mut index, table.text("TableArn"));
            index["Backfilling"] = true.into();
            index["BuiltAt"] = (scene.now + delay).as_secs().into();
            indexes.push(index);
            set_list(&mut table.fields, GLOBAL, indexes);
            define_attributes(table, input);
            scene.after(delay, table, finish_index);
            schema::check(&table.fields)
        }
        _ => refuse(
            "LimitExceededException",
            "Subscriber limit exceeded: Only 1 online index can be created or deleted simultaneously per table",
        ),
    }
}

/// Keeps the definitions of the attributes in some key, and takes those that it lacks from the input.
fn define_attributes(table: &mut Record, input: &Value) {
    let known = [&table.fields, input].map(|holder| path::items(holder, "AttributeDefinitions")).concat();
    let definition = |name: &String| known.iter().copied().find(|own| own["AttributeName"] == *name).cloned();
    let defined: Value = schema::used(&table.fields).iter().filter_map(definition).collect();
    table.fields["AttributeDefinitions"] = defined;
}

fn finish(_: &mut Scene, table: &mut Record) {
    if table.text("TableStatus") == "UPDATING" {
        table.fields["TableStatus"] = "ACTIVE".into();
    }
    each_mut(&mut table.fields, GLOBAL)
        .filter(|index| index["IndexStatus"] == "UPDATING")
        .for_each(|index| index["IndexStatus"] = "ACTIVE".into());
    let kept = path::items(&table.fields, GLOBAL)
        .into_iter()
        .filter(|index| index["IndexStatus"] != "DELETING")
        .cloned()
        .collect();
    set_list(&mut table.fields, GLOBAL, kept);
    define_attributes(table, &Value::Null);
}

fn finish_index(scene: &mut Scene, table: &mut Record) {
    let is_built = |index: &&mut Value| {
        index["IndexStatus"] == "CREATING" && index["BuiltAt"].as_u64() <= Some(scene.now.as_secs())
    };
    for index in each_mut(&mut table.fields, GLOBAL).filter(is_built) {
        index["IndexStatus"] = "ACTIVE".into();
        index["Backfilling"] = Value::Null;
    }
}
