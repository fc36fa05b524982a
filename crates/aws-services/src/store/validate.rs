//! The constraints of the API model, which AWS checks before it looks at anything else.

use std::collections::HashMap;
use std::sync::LazyLock;

use chaos_aws_wire::{Kind, Shape};
use parking_lot::Mutex;
use regex::Regex;
use serde_json::Value;

use super::refuse;
use crate::Outcome;
use crate::catalogue::Service;

pub(super) fn check(service: &Service, shape: &'static Shape, input: &Value) -> Outcome<()> {
    let Err(Broken { mut at, shown, rule }) = check_value(service, shape, input) else { return Ok(()) };
    at.reverse();
    let message = format!("Value {shown}at '{}' failed to satisfy constraint: Member must {rule}", at.join("."));
    refuse(service.invalid, format!("1 validation error detected: {message}"))
}

struct Broken {
    /// From the inside out.
    at: Vec<String>,
    shown: String,
    rule: String,
}

fn check_value(service: &Service, shape: &'static Shape, value: &Value) -> Result<(), Broken> {
    let within = |step: String, result: Result<(), Broken>| {
        result.map_err(|mut broken| {
            broken.at.push(step);
            broken
        })
    };
    if let Some(rule) = broken_rule(shape, value) {
        let shown = value
            .as_str()
            .filter(|_| !shape.sensitive)
            .map(|text| format!("'{}' ", chaos_core::text::shorten(text, 200)));
        return Err(Broken { at: Vec::new(), shown: shown.unwrap_or_default(), rule });
    }
    for member in shape.members().iter().filter(|member| !service.unchecked.contains(&member.name())) {
        let result = match &value[member.name()] {
            Value::Null if member.required && member.shape().kind != Kind::List => {
                Err(Broken { at: Vec::new(), shown: "null ".into(), rule: "not be null".into() })
            }
            Value::Null => continue,
            field => check_value(service, member.shape(), field),
        };
        within(member.name()[..1].to_lowercase() + &member.name()[1..], result)?;
    }
    match (value, shape.element(), shape.key_shape()) {
        (Value::Array(items), Some(item), _) => (1..)
            .zip(items)
            .try_for_each(|(number, own)| within(format!("{number}.member"), check_value(service, item, own))),
        (Value::Object(entries), Some(item), Some(key)) => entries.iter().try_for_each(|(name, entry)| {
            check_value(service, key, &name.as_str().into())?;
            within(name.clone(), check_value(service, item, entry))
        }),
        _ => Ok(()),
    }
}

fn broken_rule(shape: &'static Shape, value: &Value) -> Option<String> {
    let (measure, size) = match (shape.kind, value) {
        (Kind::String, Value::String(text)) => ("length", text.chars().count() as f64),
        (Kind::List, Value::Array(items)) if !items.is_empty() => ("length", items.len() as f64),
        (Kind::Integer | Kind::Float, Value::Number(number)) => ("value", number.as_f64()?),
        _ => return None,
    };
    let text = value.as_str();
    match (shape.min, shape.max, &shape.pattern) {
        (Some(least), ..) if size < least => Some(format!("have {measure} greater than or equal to {least}")),
        (_, Some(most), _) if size > most => Some(format!("have {measure} less than or equal to {most}")),
        _ if !shape.values.is_empty() && !shape.values.iter().any(|known| Some(known.as_str()) == text) => {
            Some(format!("satisfy enum value set: [{}]", shape.values.join(", ")))
        }
        (.., Some(pattern)) if !fits(pattern, text?) => Some(format!("satisfy regular expression pattern: {pattern}")),
        _ => None,
    }
}

/// The models' patterns are Java's. One that cannot be compiled here, as with a look-ahead, is not checked.
fn fits(pattern: &'static str, text: &str) -> bool {
    static COMPILED: LazyLock<Mutex<HashMap<&str, Option<Regex>>>> = LazyLock::new(Mutex::default);
    let compile = || {
        let ascii = pattern.replace(r"\w", "[0-9A-Z_a-z]").replace(r"\d", "[0-9]");
        // Some only say how the text starts.
        let end = if pattern.starts_with('^') { "" } else { "$" };
        Regex::new(&format!("(?s)^(?:{ascii}){end}")).ok()
    };
    COMPILED.lock().entry(pattern).or_insert_with(compile).as_ref().is_none_or(|regex| regex.is_match(text))
}
