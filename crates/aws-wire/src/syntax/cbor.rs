//! CBOR bodies.

use ciborium::Value as Cbor;
use serde_json::Value;

use super::{Fields, Side, deeper, entries, items, keep_unknown, members_set, unknown};
use crate::error::Within;
use crate::model::TimeFormat;
use crate::{Error, Kind, MAX_DEPTH, Member, Result, Shape, scalar};

const EPOCH_SECONDS_TAG: u64 = 1;

/// An empty body stands for an empty map.
pub fn parse(mut body: &[u8]) -> Result<Cbor> {
    if body.is_empty() {
        return Ok(Cbor::Map(Vec::new()));
    }
    match ciborium::de::from_reader_with_recursion_limit(&mut body, MAX_DEPTH) {
        Ok(wire) if body.is_empty() => Ok(wire),
        Err(ciborium::de::Error::RecursionLimitExceeded) => Err(Error::TooDeep),
        _ => Err(Error::malformed("it is not CBOR")),
    }
}

pub fn bytes(wire: &Cbor) -> Vec<u8> {
    let mut bytes = Vec::new();
    ciborium::into_writer(wire, &mut bytes).expect("a vector takes any bytes");
    bytes
}

pub fn read(side: Side, shape: &Shape, wire: &Cbor) -> Result<Value> {
    let element = |wire: &Cbor| if wire.is_null() { Ok(Value::Null) } else { read(side, shape.item().shape(), wire) };
    match (shape.kind, wire) {
        (Kind::Structure, Cbor::Map(pairs)) => read_structure(side, shape, pairs),
        (Kind::List, Cbor::Array(items)) => {
            items.iter().enumerate().map(|(at, item)| element(item).within(at)).collect()
        }
        (Kind::Map, Cbor::Map(pairs)) => pairs.iter().map(|(key, entry)| Ok((text(key)?, element(entry)?))).collect(),
        (Kind::Timestamp, Cbor::Tag(EPOCH_SECONDS_TAG, seconds)) => read(side, shape, seconds),
        (Kind::Blob, Cbor::Bytes(bytes)) => Ok(scalar::blob(bytes).into()),
        (Kind::Boolean, Cbor::Bool(flag)) => Ok((*flag).into()),
        (Kind::String, Cbor::Text(text)) => Ok(text.as_str().into()),
        (kind, Cbor::Integer(number)) => scalar::parse(kind, &i128::from(*number).to_string()),
        (kind, Cbor::Float(number)) => scalar::normalise(kind, &scalar::float(*number)),
        (kind, _) => Err(scalar::mismatch(kind)),
    }
}

fn text(key: &Cbor) -> Result<&str> {
    key.as_text().ok_or_else(|| Error::invalid("must have text as its keys"))
}

fn read_structure(side: Side, shape: &Shape, pairs: &[(Cbor, Cbor)]) -> Result<Value> {
    let (mut fields, mut strays) = (Fields::new(), Vec::new());
    for (key, field) in pairs {
        let key = text(key)?;
        let mut keep = || strays.push((key.into(), scalar::blob(&bytes(field)).into()));
        match shape.member(key) {
            Some(_) if field.is_null() => {}
            Some(member) => match read(side, member.shape(), field) {
                Err(_) if side.forgives(member) => keep(),
                value => drop(fields.insert(key.into(), value.within(key)?)),
            },
            None => keep(),
        }
    }
    keep_unknown(&mut fields, "cbor", strays);
    Ok(fields.into())
}

pub fn write(shape: &Shape, value: &Value) -> Result<Vec<u8>> {
    Ok(bytes(&to_wire(shape, value, 0)?))
}

fn to_wire(shape: &Shape, value: &Value, depth: usize) -> Result<Cbor> {
    let inner = |member: &Member, value: &Value| match value {
        Value::Null => Ok(Cbor::Null),
        _ => to_wire(member.shape(), value, deeper(depth)?),
    };
    let plain = |value: &Value| Cbor::serialized(value).map_err(Error::malformed);
    match shape.kind {
        Kind::Structure => {
            let mut pairs = Vec::new();
            for (member, field) in members_set(shape, value)? {
                pairs.push((member.name().into(), inner(member, field).within(member.name())?));
            }
            for (key, raw) in unknown(shape, value, "cbor") {
                pairs.push((key.into(), parse(&scalar::bytes_of(raw)?)?));
            }
            Ok(Cbor::Map(pairs))
        }
        Kind::List => {
            let items = items(value)?.iter().enumerate().map(|(at, item)| inner(shape.item(), item).within(at));
            items.collect::<Result<_>>().map(Cbor::Array)
        }
        Kind::Map => {
            let pairs =
                entries(value)?.iter().map(|(key, entry)| Ok((key.as_str().into(), inner(shape.item(), entry)?)));
            pairs.collect::<Result<_>>().map(Cbor::Map)
        }
        Kind::Timestamp => {
            let seconds = plain(&scalar::timestamp(value, TimeFormat::UnixTimestamp)?)?;
            Ok(Cbor::Tag(EPOCH_SECONDS_TAG, seconds.into()))
        }
        Kind::Blob => scalar::bytes_of(value).map(Cbor::Bytes),
        Kind::Float => {
            scalar::text(shape, value, TimeFormat::Iso8601)?.parse().map(Cbor::Float).map_err(Error::malformed)
        }
        Kind::Document => plain(value),
        kind => plain(&scalar::normalise(kind, value)?),
    }
}
