//! JSON bodies.

use serde_json::Value;

use super::{Fields, Side, deeper, entries, items, keep_unknown, members_set, unknown};
use crate::error::Within;
use crate::model::TimeFormat;
use crate::{Error, Kind, Member, Protocol, Result, Shape, scalar};

/// An empty body stands for an empty object.
pub fn parse(body: &[u8]) -> Result<Value> {
    if body.trim_ascii().is_empty() {
        return Ok(Fields::new().into());
    }
    serde_json::from_slice(body).map_err(|error| match error.to_string() {
        reason if reason.starts_with("recursion limit") => Error::TooDeep,
        reason => Error::Malformed(reason),
    })
}

/// Only REST JSON renames members. Elsewhere a wire name is left over from the service's XML.
fn key_of(protocol: Protocol, member: &Member) -> &str {
    if protocol == Protocol::RestJson { member.wire_name() } else { member.name() }
}

pub fn read(protocol: Protocol, side: Side, shape: &Shape, wire: &Value) -> Result<Value> {
    let element = |wire: &Value| match wire {
        Value::Null => Ok(Value::Null),
        _ => read(protocol, side, shape.item().shape(), wire),
    };
    match shape.kind {
        Kind::Structure => read_structure(protocol, side, shape, wire),
        Kind::List => items(wire)?.iter().enumerate().map(|(index, item)| element(item).within(index)).collect(),
        Kind::Map => entries(wire)?.iter().map(|(key, entry)| Ok((key, element(entry)?))).collect(),
        Kind::Document => Ok(wire.clone()),
        kind => scalar::normalise(kind, wire),
    }
}

fn read_structure(protocol: Protocol, side: Side, shape: &Shape, wire: &Value) -> Result<Value> {
    let (mut fields, mut strays) = (Fields::new(), Vec::new());
    for (key, field) in wire.as_object().ok_or_else(|| scalar::mismatch(Kind::Structure))? {
        match shape.members().iter().find(|member| member.is_in_body() && key_of(protocol, member) == key) {
            Some(_) if field.is_null() => {}
            Some(member) => match read(protocol, side, member.shape(), field) {
                Err(_) if side.forgives(member) => strays.push((key.clone(), field.clone())),
                value => drop(fields.insert(member.name().into(), value.within(member.name())?)),
            },
            None => strays.push((key.clone(), field.clone())),
        }
    }
    keep_unknown(&mut fields, "json", strays);
    Ok(fields.into())
}

pub fn write(protocol: Protocol, shape: &Shape, value: &Value) -> Result<Vec<u8>> {
    Ok(to_wire(protocol, shape, value, 0)?.to_string().into_bytes())
}

fn to_wire(protocol: Protocol, shape: &Shape, value: &Value, depth: usize) -> Result<Value> {
    let inner = |member: &Member, value: &Value| match value {
        Value::Null => Ok(Value::Null),
        _ => to_wire(protocol, member.shape(), value, deeper(depth)?),
    };
    match shape.kind {
        Kind::Structure => {
            let mut wire = Fields::new();
            for (member, field) in members_set(shape, value)?.into_iter().filter(|(member, _)| member.is_in_body()) {
                wire.insert(key_of(protocol, member).into(), inner(member, field).within(member.name())?);
            }
            wire.extend(unknown(shape, value, "json").map(|(key, raw)| (key.into(), raw.clone())));
            Ok(wire.into())
        }
        Kind::List => items(value)?.iter().enumerate().map(|(at, item)| inner(shape.item(), item).within(at)).collect(),
        Kind::Map => entries(value)?.iter().map(|(key, entry)| Ok((key, inner(shape.item(), entry)?))).collect(),
        Kind::Document => Ok(value.clone()),
        Kind::Timestamp => scalar::timestamp(value, shape.time_format.unwrap_or(TimeFormat::UnixTimestamp)),
        kind => scalar::normalise(kind, value),
    }
}
