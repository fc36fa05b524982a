//! The grammar of event patterns, which SNS's filter policies share.

use std::net::IpAddr;

use super::*;

/// What SNS's limits count.
pub(crate) struct Size {
    /// With `$or`, those of the largest alternative.
    pub keys: usize,
    pub combinations: usize,
    pub is_nested: bool,
}

/// The error is AWS's reason.
pub(crate) fn check(pattern: &Value) -> Result<Size, String> {
    measure(pattern, 1)
}

pub(super) fn check_member(input: &Value) -> Outcome<()> {
    let Some(text) = path::text(input, "EventPattern") else { return Ok(()) };
    let checked = serde_json::from_str(&text).map_err(|error| error.to_string()).and_then(|pattern| check(&pattern));
    checked.map(drop).or_else(|reason| {
        refuse("InvalidEventPatternException", format!("Event pattern is not valid. Reason: {reason}"))
    })
}

fn measure(pattern: &Value, depth: usize) -> Result<Size, String> {
    let members = pattern.as_object().ok_or("Filter is not an object")?;
    if members.is_empty() {
        return Err("Empty objects are not allowed".into());
    }
    let mut size = Size { keys: 0, combinations: 1, is_nested: depth > 1 };
    for (name, value) in members {
        let own = match value {
            Value::Object(_) => measure(value, depth + 1)?,
            Value::Array(items) if items.is_empty() => return Err("Empty arrays are not allowed".into()),
            Value::Array(items) if name == "$or" && items.len() > 1 => either(items, depth)?,
            Value::Array(items) => {
                items.iter().try_for_each(check_match)?;
                Size { keys: 1, combinations: items.len() * depth, is_nested: false }
            }
            _ => return Err(format!("\"{name}\" must be an object or an array")),
        };
        size.keys += own.keys;
        size.combinations = size.combinations.saturating_mul(own.combinations);
        size.is_nested |= own.is_nested;
    }
    Ok(size)
}

fn either(alternatives: &[Value], depth: usize) -> Result<Size, String> {
    alternatives.iter().try_fold(Size { keys: 0, combinations: 0, is_nested: false }, |all, alternative| {
        let own = measure(alternative, depth)?;
        let combinations = all.combinations.saturating_add(own.combinations);
        Ok(Size { keys: all.keys.max(own.keys), combinations, is_nested: all.is_nested || own.is_nested })
    })
}

fn check_match(item: &Value) -> Result<(), String> {
    let (operator, operand) = match item {
        Value::Array(_) => return Err("Match value must be String, number, true, false, or null".into()),
        Value::Object(members) if members.len() > 1 => return Err("Only one key allowed in match expression".into()),
        Value::Object(members) => members.iter().next().ok_or("Match expression name not found")?,
        _ => return Ok(()),
    };
    match (operator.as_str(), operand) {
        ("wildcard", Value::String(text)) if text.replace("\\*", "").contains("**") => {
            Err("Consecutive wildcard characters".into())
        }
        ("prefix" | "suffix" | "equals-ignore-case" | "wildcard" | "exactly", Value::String(_))
        | ("exists", Value::Bool(_)) => Ok(()),
        ("prefix" | "suffix", _) if operand["equals-ignore-case"].is_string() => Ok(()),
        ("cidr", Value::String(block)) => check_block(block),
        ("prefix" | "suffix" | "equals-ignore-case" | "wildcard" | "exactly" | "cidr", _) => {
            Err(format!("{operator} match pattern must be a string"))
        }
        ("exists", _) => Err("exists match pattern must be either true or false.".into()),
        ("numeric", Value::Array(terms)) => check_range(terms),
        ("numeric", _) => Err("Value of numeric must be an array.".into()),
        ("anything-but", _) => check_exception(operand),
        _ => Err(format!("Unrecognized match type {operator}")),
    }
}

fn check_block(block: &str) -> Result<(), String> {
    let (address, bits) = block.split_once('/').ok_or("Malformed CIDR, one '/' required")?;
    bits.parse::<u8>().or(Err("Malformed CIDR, mask bits must be an integer"))?;
    address.parse::<IpAddr>().map(drop).map_err(|_| format!("Nonstandard IP address: {address}"))
}

fn check_range(terms: &[Value]) -> Result<(), String> {
    let bound = |pair: &[Value]| {
        let operator = chaos_core::text::plain(&pair[0]);
        if !["=", "<", "<=", ">", ">="].contains(&operator.as_str()) {
            return Err(format!("Unrecognized numeric range operator: {operator}"));
        }
        let number =
            pair.get(1).and_then(Value::as_f64).ok_or_else(|| format!("Value of {operator} must be numeric"))?;
        Ok((operator, number))
    };
    match &terms.chunks(2).map(bound).collect::<Result<Vec<_>, _>>()?[..] {
        [] => Err("Invalid member in numeric match: ]".into()),
        [_] => Ok(()),
        [(first, _), _] if !first.starts_with('>') => Err("Too many elements in numeric expression".into()),
        [_, (second, _)] if !second.starts_with('<') => Err(format!("Bad numeric range operator: {second}")),
        [(_, bottom), (_, top)] if bottom >= top => Err("Bottom must be less than top".into()),
        [_, _] => Ok(()),
        _ => Err("Too many terms in numeric range expression".into()),
    }
}

fn check_exception(operand: &Value) -> Result<(), String> {
    let is_plain = |value: &Value| value.is_string() || value.is_number();
    match operand {
        Value::Array(items) if items.iter().all(is_plain) => Ok(()),
        Value::Array(_) => Err("Inside anything but list, start|null|boolean is not supported.".into()),
        Value::Object(members) => members.iter().try_for_each(|(operator, texts)| match operator.as_str() {
            "prefix" | "suffix" | "wildcard" | "equals-ignore-case" => {
                let are_texts = path::values(texts, "").iter().all(|text| text.is_string());
                are_texts.then_some(()).ok_or_else(|| format!("{operator} match pattern must be a string"))
            }
            _ => Err(format!("Unsupported anything-but pattern: {operator}")),
        }),
        _ if is_plain(operand) => Ok(()),
        _ => Err("Value of anything-but must be an array or single string/number value.".into()),
    }
}
