//! The keys of a table and of its indexes, and how they must agree with the attributes that it defines.

use itertools::Itertools;

use super::*;

pub(super) const GLOBAL: &str = "GlobalSecondaryIndexes";
pub(super) const LOCAL: &str = "LocalSecondaryIndexes";

/// The hash key first.
pub(super) fn key_names(table_or_index: &Value) -> Vec<String> {
    path::texts(table_or_index, "KeySchema.AttributeName")
}

pub(super) fn indexes(table: &Value) -> Vec<&Value> {
    [path::items(table, GLOBAL), path::items(table, LOCAL)].concat()
}

/// The attributes in any key.
pub(super) fn used(table: &Value) -> Vec<String> {
    [table].into_iter().chain(indexes(table)).flat_map(key_names).unique().collect()
}

/// `S`, `N` or `B`.
pub(super) fn type_of<'a>(table: &'a Value, attribute: &str) -> &'a str {
    let definition =
        path::items(table, "AttributeDefinitions").into_iter().find(|own| own["AttributeName"] == attribute);
    definition.and_then(|own| own["AttributeType"].as_str()).unwrap_or_default()
}

pub(super) fn start_index(index: &mut Value, table_arn: &str) {
    let arn = format!("{table_arn}/index/{}", index["IndexName"].as_str().unwrap_or_default());
    *index = path::merged(
        index.take(),
        &json!({"IndexArn": arn, "IndexStatus": "CREATING", "IndexSizeBytes": 0, "ItemCount": 0}),
    );
}

pub(super) fn check(table: &Value) -> Outcome<()> {
    check_key(table, 1)?;
    for (list, name, limit) in [(GLOBAL, "GlobalSecondaryIndex", 20), (LOCAL, "LocalSecondaryIndex", 5)] {
        match table[list].as_array().map(Vec::len) {
            Some(0) => return invalid_value(format!("List of {list} is empty")),
            Some(count) if count > limit => {
                return invalid_value(format!("{name} count exceeds the per-table limit of {limit}"));
            }
            _ => {}
        }
    }
    path::items(table, GLOBAL).into_iter().try_for_each(|index| check_key(index, 4))?;
    path::items(table, LOCAL).into_iter().try_for_each(|index| check_local(table, index))?;
    indexes(table).into_iter().try_for_each(|index| check_projection(&index["Projection"]))?;
    if let Some(name) = indexes(table).into_iter().filter_map(|index| index["IndexName"].as_str()).duplicates().next() {
        return invalid_value(format!("Duplicate index name: {name}"));
    }
    let (used, defined) = (used(table), path::texts(table, "AttributeDefinitions.AttributeName"));
    if used.iter().any(|name| !defined.contains(name)) {
        let lists = format!("Keys: [{}], AttributeDefinitions: [{}]", used.join(", "), defined.join(", "));
        return invalid_value(format!("Some index key attributes are not defined in AttributeDefinitions. {lists}"));
    }
    if used.len() != defined.len() {
        return invalid_value(
            "Number of attributes in KeySchema does not exactly match number of attributes defined in AttributeDefinitions",
        );
    }
    Ok(())
}

/// `most` is how many attributes each half of the key may have.
fn check_key(holder: &Value, most: usize) -> Outcome<()> {
    let types = path::texts(holder, "KeySchema.KeyType");
    let hashes = types.iter().take(most).take_while(|own| *own == "HASH").count();
    if hashes == 0 {
        return invalid("Invalid KeySchema: The first KeySchemaElement is not a HASH key type");
    }
    if types[hashes..].iter().any(|own| own != "RANGE") {
        return invalid("Invalid KeySchema: The second KeySchemaElement is not a RANGE key type");
    }
    if types.len() - hashes > most {
        return invalid("Invalid KeySchema: Too many KeySchemaElements");
    }
    if !key_names(holder).iter().all_unique() {
        return invalid("Both the Hash Key and the Range Key element in the KeySchema have the same name");
    }
    Ok(())
}

fn check_local(table: &Value, index: &Value) -> Outcome<()> {
    check_key(index, 1)?;
    let name = index["IndexName"].as_str().unwrap_or_default();
    match (&key_names(table)[..], &key_names(index)[..]) {
        ([own, _], [leading, _]) if own == leading => Ok(()),
        ([_], _) => invalid_value(
            "Table KeySchema does not have a range key, which is required when specifying a LocalSecondaryIndex",
        ),
        (_, [_]) => invalid_value(format!("Index KeySchema does not have a range key for index: {name}")),
        _ => invalid_value(format!(
            "Index KeySchema does not have the same leading hash key as table KeySchema for index: {name}"
        )),
    }
}

fn check_projection(projection: &Value) -> Outcome<()> {
    match (projection["ProjectionType"].as_str(), path::texts(projection, "NonKeyAttributes").is_empty()) {
        (None, _) => invalid_value("Unknown ProjectionType: null"),
        (Some("INCLUDE"), true) => invalid_value("ProjectionType is INCLUDE, but NonKeyAttributes is not specified"),
        (Some(other @ ("ALL" | "KEYS_ONLY")), false) => {
            invalid_value(format!("ProjectionType is {other}, but NonKeyAttributes is specified"))
        }
        _ => Ok(()),
    }
}
