//! A table's items, by key.

use itertools::Itertools;

use super::*;

/// By the JSON text of the key's values, in a table's record.
pub(super) const ITEMS: &str = "items";
const LARGEST: usize = 400 * 1024;
const BATCH: usize = 25;

/// A table that is still being created is not found.
fn ready<'a>(scene: &'a Scene, input: &Value) -> Outcome<&'a Record> {
    let table = scene.named(&table::KIND, input).ok().filter(|table| table.text("TableStatus") != "CREATING");
    table.ok_or_else(|| refusal("ResourceNotFoundException", "Requested resource not found"))
}

fn place_of(table: &Record, item: &Value) -> String {
    schema::key_names(&table.fields).iter().map(|name| item[name].clone()).collect::<Value>().to_string()
}

/// Where the item with this key is kept.
fn checked_key(table: &Record, key: &Value) -> Outcome<String> {
    let (key, names) = (attribute::normal_map(key)?, schema::key_names(&table.fields));
    let fits = |name: &String| !key[name][schema::type_of(&table.fields, name)].is_null();
    if key.as_object().map(|key| key.len()) != Some(names.len()) || !names.iter().all(fits) {
        return invalid("The provided key element does not match the schema");
    }
    Ok(place_of(table, &key))
}

/// Where the item is kept, and the item in that form.
fn checked_item(table: &Record, item: &Value) -> Outcome<(String, Value)> {
    let item = attribute::normal_map(item)?;
    if let Some(name) = schema::key_names(&table.fields).iter().find(|name| item[name].is_null()) {
        return invalid_value(format!("Missing the key {name} in the item"));
    }
    for name in schema::used(&table.fields) {
        let expected = schema::type_of(&table.fields, &name);
        match item[&name].as_object().and_then(|value| value.iter().next()) {
            Some((actual, _)) if actual != expected => {
                return invalid_value(format!("Type mismatch for key {name} expected: {expected} actual: {actual}"));
            }
            Some((_, content)) if content == "" => {
                return invalid_value(format!(
                    "The AttributeValue for a key attribute cannot contain an empty string value. Key: {name}"
                ));
            }
            _ => {}
        }
    }
    if attribute::size(&item) > LARGEST {
        return invalid("Item size has exceeded the maximum allowed size");
    }
    Ok((place_of(table, &item), item))
}

/// Puts the item in the table and its replicas, or removes it if it is null.
fn store(scene: &mut Scene, name: &str, place: &str, item: &Value) {
    let replicas = scene.find(&table::KIND, name).map(|table| path::texts(&table.fields, "Replicas.RegionName"));
    for region in replicas.into_iter().flatten().chain([scene.place.region.clone()]) {
        match scene.in_region(&region).find_mut(&table::KIND, name).map(|table| table.entries_mut(ITEMS)) {
            Some(items) if item.is_null() => items.remove(place),
            Some(items) => items.insert(place.into(), item.clone()),
            None => None,
        };
    }
}

/// Stores the item if the input's condition holds, and answers with what the input asks for.
fn write(scene: &mut Scene, input: &Value, place: &str, item: Value) -> Outcome {
    let table = ready(scene, input)?;
    let (name, old) = (table.id.clone(), table.part(ITEMS, place).cloned().unwrap_or_default());
    expression::check_condition(&old, input)?;
    let returned = match (input["ReturnValues"].as_str().unwrap_or("NONE"), scene.action()) {
        ("NONE", _) => Value::Null,
        ("ALL_OLD", _) => old,
        ("ALL_NEW", "UpdateItem") => item.clone(),
        (_, "UpdateItem") => return not_modelled("returning only the updated attributes"),
        _ => return invalid("ReturnValues can only be ALL_OLD or NONE"),
    };
    store(scene, &name, place, &item);
    Ok(json!({"Attributes": returned}))
}

pub(super) fn put(scene: &mut Scene, input: &Value) -> Outcome {
    let (place, item) = checked_item(ready(scene, input)?, &input["Item"])?;
    write(scene, input, &place, item)
}

pub(super) fn delete(scene: &mut Scene, input: &Value) -> Outcome {
    let place = checked_key(ready(scene, input)?, &input["Key"])?;
    write(scene, input, &place, Value::Null)
}

/// It makes the item if there is none.
pub(super) fn update(scene: &mut Scene, input: &Value) -> Outcome {
    if input["UpdateExpression"].is_string() {
        return not_modelled("an UpdateExpression");
    }
    let (table, key) = (ready(scene, input)?, &input["Key"]);
    let mut item = table.part(ITEMS, &checked_key(table, key)?).unwrap_or(key).as_object().cloned().unwrap_or_default();
    for (name, update) in input["AttributeUpdates"].as_object().into_iter().flatten() {
        match (update["Action"].as_str().unwrap_or("PUT"), &update["Value"]) {
            _ if !key[name].is_null() => {
                return invalid_value(format!("Cannot update attribute {name}. This attribute is part of the key"));
            }
            ("PUT", value) => item.insert(name.clone(), value.clone()),
            ("DELETE", Value::Null) => item.shift_remove(name),
            _ => return not_modelled("adding to an attribute, or deleting from a set"),
        };
    }
    let (place, item) = checked_item(table, &item.into())?;
    write(scene, input, &place, item)
}

pub(super) fn get(scene: &mut Scene, input: &Value) -> Outcome {
    let table = ready(scene, input)?;
    let item = table.part(ITEMS, &checked_key(table, &input["Key"])?);
    Ok(json!({"Item": item.map(|item| expression::projected(item, input)).transpose()?}))
}

pub(super) fn write_batch(scene: &mut Scene, input: &Value) -> Outcome {
    let mut writes = Vec::new();
    for (name, requests) in input["RequestItems"].as_object().into_iter().flatten() {
        let table = ready(scene, &name.as_str().into())?;
        for request in path::items(requests, "") {
            let (place, item) = match &request["PutRequest"] {
                Value::Null => (checked_key(table, &request["DeleteRequest"]["Key"])?, Value::Null),
                put => checked_item(table, &put["Item"])?,
            };
            writes.push((table.id.clone(), place, item));
        }
    }
    if writes.is_empty() || writes.len() > BATCH {
        return invalid(format!("A BatchWriteItem call must have between 1 and {BATCH} requests"));
    }
    if !writes.iter().map(|(name, place, _)| (name, place)).all_unique() {
        return invalid("Provided list of item keys contains duplicates");
    }
    writes.iter().for_each(|(name, place, item)| store(scene, name, place, item));
    Ok(json!({"UnprocessedItems": {}}))
}

pub(super) fn scan(scene: &mut Scene, input: &Value) -> Outcome {
    if let Some(member) =
        ["FilterExpression", "ScanFilter", "IndexName", "Segment"].iter().find(|member| !input[member].is_null())
    {
        return not_modelled(format!("a Scan with {member}"));
    }
    let (table, start) = (ready(scene, input)?, &input["ExclusiveStartKey"]);
    let after = if start.is_null() { String::new() } else { checked_key(table, start)? };
    let limit = input["Limit"].as_u64().map_or(usize::MAX, |limit| limit as usize);
    let page =
        table.entries(ITEMS).filter(|(place, _)| **place > after).map(|(_, item)| item).take(limit).collect_vec();
    let key_only = json!({"AttributesToGet": schema::key_names(&table.fields)});
    let last =
        page.last().filter(|_| page.len() == limit).map(|item| expression::projected(item, &key_only)).transpose()?;
    let items: Value = page.iter().map(|item| expression::projected(item, input)).try_collect()?;
    let items = (input["Select"] != "COUNT").then_some(items);
    Ok(json!({"Items": items, "Count": page.len(), "ScannedCount": page.len(), "LastEvaluatedKey": last}))
}
