//! Fitting values to the API model's shapes.

use std::collections::BTreeMap;

use chaos_aws_wire::{Kind, Shape};
use chaos_core::text::plain;
use serde_json::{Value, json};

/// The names that services give to a tag's two halves.
const TAG_MEMBERS: [(&str, &str); 3] = [("Key", "Value"), ("key", "value"), ("TagKey", "TagValue")];

pub(super) fn shape_at(shape: &'static Shape, at: &str) -> Option<&'static Shape> {
    at.split_terminator('.').try_fold(shape, |outer, name| Some(outer.member(name)?.shape()))
}

/// The tags in a map, or in a list of pairs.
pub fn tags_in(value: &Value) -> BTreeMap<String, String> {
    let pair =
        |tag: &Value| TAG_MEMBERS.iter().find_map(|(key, own)| Some((tag[key].as_str()?.into(), plain(&tag[own]))));
    match value {
        Value::Object(tags) => tags.iter().map(|(key, value)| (key.clone(), plain(value))).collect(),
        Value::Array(tags) => tags.iter().filter_map(pair).collect(),
        _ => BTreeMap::new(),
    }
}

/// The value without nulls and without the members that the shape lacks. Where it wants a list, tags become one, and so
/// does a single item.
pub fn fitted(shape: &Shape, value: Value) -> Value {
    match (shape.kind, value, shape.element()) {
        (Kind::Structure, Value::Object(fields), _) => {
            let set = fields.into_iter().filter(|(_, field)| !field.is_null());
            set.filter_map(|(name, field)| shape.member(&name).map(|member| (name, fitted(member.shape(), field))))
                .collect()
        }
        (Kind::Structure, Value::Null, _) => json!({}),
        (Kind::List, Value::Array(items), Some(item)) => items.into_iter().map(|own| fitted(item, own)).collect(),
        (Kind::List, Value::Object(tags), Some(item)) => {
            match TAG_MEMBERS.iter().find(|(key, _)| item.member(key).is_some()) {
                Some((key, own)) => tags.into_iter().map(|(name, value)| json!({*key: name, *own: value})).collect(),
                None if item.kind == Kind::Structure && !tags.is_empty() => json!([fitted(item, tags.into())]),
                None => tags.into(),
            }
        }
        (Kind::Map, Value::Object(entries), Some(item)) => {
            entries.into_iter().map(|(key, entry)| (key, fitted(item, entry))).collect()
        }
        (_, value, _) => value,
    }
}
