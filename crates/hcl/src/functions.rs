//! Those of Terraform's functions that names and switches are commonly built with.

use itertools::Itertools;
use serde_json::Value::{self, Array, Object, String as Text};

use super::evaluate::{length, text};

/// `None` for any other function, and for arguments that are not as expected.
pub fn call(name: &str, arguments: &[Value]) -> Option<Value> {
    Some(match (name, arguments) {
        ("length", [value]) => length(value)?.into(),
        ("toset" | "distinct", [Array(items)]) => items.iter().unique_by(|item| item.to_string()).cloned().collect(),
        ("tolist" | "tomap" | "sensitive" | "nonsensitive", [value]) => value.clone(),
        ("max", values) => values.iter().map(Value::as_i64).collect::<Option<Vec<_>>>()?.into_iter().max()?.into(),
        ("min", values) => values.iter().map(Value::as_i64).collect::<Option<Vec<_>>>()?.into_iter().min()?.into(),
        ("compact", [Array(items)]) => items.iter().filter(|item| !item.is_null() && **item != "").cloned().collect(),
        ("lower", [Text(own)]) => own.to_lowercase().into(),
        ("upper", [Text(own)]) => own.to_uppercase().into(),
        ("trimspace", [Text(own)]) => own.trim().into(),
        ("trimprefix", [Text(own), Text(start)]) => own.strip_prefix(start).unwrap_or(own).into(),
        ("trimsuffix", [Text(own), Text(end)]) => own.strip_suffix(end).unwrap_or(own).into(),
        // Between slashes it would be a pattern.
        ("replace", [Text(own), Text(old), Text(new)]) if !old.starts_with('/') => own.replace(old, new).into(),
        ("split", [Text(separator), Text(own)]) if !separator.is_empty() => own.split(separator.as_str()).collect(),
        ("join", [Text(separator), Array(items)]) => {
            items.iter().map(text).collect::<Option<Vec<_>>>()?.join(separator).into()
        }
        ("format", [Text(form), values @ ..]) if form.matches('%').count() == form.matches("%s").count() => {
            let values: Vec<String> = values.iter().map(text).collect::<Option<_>>()?;
            form.split("%s").interleave(values.iter().map(String::as_str)).collect::<String>().into()
        }
        ("coalesce", values) => values.iter().find(|value| !value.is_null() && **value != "")?.clone(),
        ("contains", [Array(items), item]) => items.contains(item).into(),
        ("lookup", [Object(entries), Text(key), default @ ..]) => entries.get(key).or(default.first())?.clone(),
        ("keys", [Object(entries)]) => entries.keys().sorted().cloned().collect(),
        ("concat", lists) => {
            lists.iter().map(|own| own.as_array().cloned()).collect::<Option<Vec<_>>>()?.concat().into()
        }
        ("merge", maps) => {
            let maps: Vec<_> = maps.iter().map(|own| own.as_object().cloned()).collect::<Option<_>>()?;
            maps.into_iter().flatten().collect()
        }
        _ => return None,
    })
}
