//! The run tags in typed values: put into requests, and taken out of replies.

use chaos_aws_services::path;
use chaos_aws_services::store::{fitted, tags_in};
use chaos_aws_wire::Shape;
use chaos_core::cloud::{Owner, is_run_tag};
use serde_json::{Value, json};

/// Adds them to the tags at a path, as a map or a list, whichever the shape has there.
pub fn add(owner: &Owner, shape: &Shape, input: &mut Value, at: &str) {
    add_written(owner.tags().into_iter().collect(), shape, input, at);
}

pub fn add_written(written: Value, shape: &Shape, input: &mut Value, at: &str) {
    let mut tags = json!({});
    *path::place(&mut tags, at) = written;
    match (path::place(input, at), path::at(&fitted(shape, tags), at).clone()) {
        (Value::Array(theirs), Value::Array(own)) => theirs.extend(own),
        (Value::Object(theirs), Value::Object(own)) => theirs.extend(own),
        (theirs, own) => *theirs = own,
    }
}

/// A run tag's key anywhere in a value, as a text or as a member's name.
pub fn mentioned(value: &Value) -> Option<&str> {
    match value {
        Value::String(text) => is_run_tag(text).then_some(text),
        Value::Array(items) => items.iter().find_map(mentioned),
        Value::Object(fields) => {
            fields.iter().find_map(|(name, field)| is_run_tag(name).then_some(name.as_str()).or(mentioned(field)))
        }
        _ => None,
    }
}

pub fn strip(value: &mut Value) {
    match value {
        Value::Array(items) => {
            items.retain(|item| !tags_in(&json!([item])).keys().any(|key| is_run_tag(key)));
            items.iter_mut().for_each(strip);
        }
        Value::Object(fields) => {
            fields.retain(|name, _| !is_run_tag(name));
            fields.values_mut().for_each(strip);
        }
        _ => {}
    }
}
