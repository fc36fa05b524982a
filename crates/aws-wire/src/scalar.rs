//! Strings, numbers, booleans, timestamps and blobs, between a value and the wire.

use std::borrow::Cow;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::Value;
use time::format_description::well_known::{Rfc2822, Rfc3339};
use time::{OffsetDateTime, UtcOffset};

use crate::model::TimeFormat;
use crate::{Error, Kind, Result, Shape};

pub fn mismatch(kind: Kind) -> Error {
    Error::invalid(match kind {
        Kind::Structure => "must be a structure",
        Kind::List => "must be a list",
        Kind::Map => "must be a map",
        Kind::String => "must be text",
        Kind::Boolean => "must be true or false",
        Kind::Integer => "must be an integer",
        Kind::Float => "must be a number",
        Kind::Timestamp => "must be a timestamp",
        Kind::Blob => "must be base64",
        Kind::Document => "must be JSON",
    })
}

/// The value that some text stands for.
pub fn parse(kind: Kind, text: &str) -> Result<Value> {
    let word = text.trim();
    let value = match kind {
        Kind::String => Some(text.into()),
        Kind::Boolean if word.eq_ignore_ascii_case("true") => Some(true.into()),
        Kind::Boolean if word.eq_ignore_ascii_case("false") => Some(false.into()),
        Kind::Integer => word.parse::<i64>().ok().map(Value::from),
        Kind::Float => word.parse().ok().map(float),
        Kind::Timestamp => parse_time(word).and_then(|time| time.format(&Rfc3339).ok()).map(Value::from),
        Kind::Blob => STANDARD.decode(word).ok().map(|_| word.into()),
        _ => None,
    };
    value.ok_or_else(|| mismatch(kind))
}

/// A scalar in its usual form. A number may come as text, and text as a number, as they do from YAML.
pub fn normalise(kind: Kind, value: &Value) -> Result<Value> {
    match (kind, value) {
        (_, Value::String(text)) => parse(kind, text),
        (Kind::Boolean, Value::Bool(_)) => Ok(value.clone()),
        (Kind::Integer, Value::Number(number)) if number.is_i64() => Ok(value.clone()),
        (Kind::Integer, Value::Number(number)) => parse(kind, number.to_string().trim_end_matches(".0")),
        (Kind::Blob, _) => Err(mismatch(kind)),
        (_, Value::Number(_) | Value::Bool(_)) => parse(kind, &value.to_string()),
        _ => Err(mismatch(kind)),
    }
}

/// A scalar as text. `usual` is for a timestamp whose shape names no format.
pub fn text<'a>(shape: &Shape, value: &'a Value, usual: TimeFormat) -> Result<Cow<'a, str>> {
    if let (Kind::String, Value::String(text)) = (shape.kind, value) {
        return Ok(text.into());
    }
    let wire = match shape.kind {
        Kind::Timestamp => timestamp(value, shape.time_format.unwrap_or(usual))?,
        kind => normalise(kind, value)?,
    };
    Ok(if let Value::String(text) = wire { text.into() } else { wire.to_string().into() })
}

/// JSON has no number for what is not finite, so AWS spells it out.
pub fn float(number: f64) -> Value {
    match number {
        f64::INFINITY => "Infinity".into(),
        f64::NEG_INFINITY => "-Infinity".into(),
        _ if number.is_nan() => "NaN".into(),
        _ => number.into(),
    }
}

pub fn blob(bytes: &[u8]) -> String {
    STANDARD.encode(bytes)
}

pub fn bytes_of(value: &Value) -> Result<Vec<u8>> {
    value.as_str().and_then(|text| STANDARD.decode(text).ok()).ok_or_else(|| mismatch(Kind::Blob))
}

/// A timestamp as text, or as a number of seconds.
pub fn timestamp(value: &Value, format: TimeFormat) -> Result<Value> {
    let usual = normalise(Kind::Timestamp, value)?;
    let time = usual.as_str().and_then(parse_time).ok_or_else(|| mismatch(Kind::Timestamp))?;
    Ok(match format {
        TimeFormat::Iso8601 => usual,
        TimeFormat::Rfc822 => {
            time.format(&Rfc2822).map_err(|_| mismatch(Kind::Timestamp))?.replace("+0000", "GMT").into()
        }
        TimeFormat::UnixTimestamp if time.microsecond() == 0 => time.unix_timestamp().into(),
        TimeFormat::UnixTimestamp => ((time.unix_timestamp_nanos() / 1000) as f64 / 1e6).into(),
    })
}

/// Reads any of AWS's formats, as its SDKs do. A time with no zone is UTC.
fn parse_time(text: &str) -> Option<OffsetDateTime> {
    if let Ok(seconds) = text.parse::<f64>() {
        // A float holds today's date to the microsecond, and no finer.
        let microseconds = (seconds.abs() < 1e12).then(|| (seconds * 1e6).round() as i128)?;
        return OffsetDateTime::from_unix_timestamp_nanos(microseconds * 1000).ok();
    }
    let time = OffsetDateTime::parse(text, &Rfc3339)
        .or_else(|_| OffsetDateTime::parse(&format!("{text}Z"), &Rfc3339))
        .ok()
        // That format's comments nest, and its parser recurses into them.
        .or_else(|| OffsetDateTime::parse(Some(text).filter(|text| !text.contains('('))?, &Rfc2822).ok());
    time?.checked_to_offset(UtcOffset::UTC)
}
