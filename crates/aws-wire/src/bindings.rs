//! The members that REST protocols put in the path, the query and the headers.

use http::{HeaderMap, HeaderName, HeaderValue};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use serde_json::Value;

use crate::error::Within;
use crate::headers::Pair;
use crate::model::{Location, Route, TimeFormat};
use crate::syntax::{Fields, Side, entries, items, keep_unknown, members_set, unknown};
use crate::{Error, Kind, Member, Result, Shape, route, scalar};

const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

/// Percent-encodes text as a signature does.
pub fn encode(text: &str) -> String {
    utf8_percent_encode(text, RESERVED).to_string()
}

pub fn encode_pair(name: &str, value: &str) -> String {
    format!("{}={}", encode(name), encode(value))
}

fn located(shape: &Shape, location: Location) -> impl Iterator<Item = &Member> {
    shape.members().iter().filter(move |member| member.location == location)
}

/// A scalar's text, or that of each item of a list.
fn texts(shape: &Shape, value: &Value, usual: TimeFormat) -> Result<Vec<String>> {
    match shape.element() {
        Some(item) => items(value)?.iter().map(|each| Ok(scalar::text(item, each, usual)?.into())).collect(),
        None => Ok(vec![scalar::text(shape, value, usual)?.into()]),
    }
}

pub fn read_path(route: &Route, shape: &Shape, path: &str, fields: &mut Fields) -> Result<()> {
    let labels = route::labels(route.path(), path).ok_or_else(|| Error::invalid("has another operation's path"))?;
    for (name, text) in labels {
        let Some(member) = located(shape, Location::Uri).find(|member| member.wire_name() == name) else { continue };
        let text = percent_decode_str(text).decode_utf8().map_err(|_| Error::invalid("must be UTF-8"));
        let value = text.and_then(|text| scalar::parse(member.shape().kind, &text)).within(member.name())?;
        fields.insert(member.name().into(), value);
    }
    Ok(())
}

/// `as_label` gives the part of a member's text that belongs in a path.
pub fn write_path(route: &Route, shape: &Shape, value: &Value, as_label: fn(&str) -> &str) -> Result<String> {
    let segment = |segment: &str| {
        let Some((name, greedy)) = route::label(segment) else { return Ok(segment.to_owned()) };
        let member = located(shape, Location::Uri).find(|member| member.wire_name() == name);
        let name = member.map_or(name, Member::name);
        let text = member.filter(|_| !value[name].is_null());
        let text = text.map(|member| scalar::text(member.shape(), &value[name], TimeFormat::Iso8601)).transpose();
        match text.within(name)?.as_deref().map(as_label) {
            // An empty label would address something else: with no key, DeleteObject is DeleteBucket.
            None | Some("") => Err(Error::invalid("is required")).within(name),
            Some(text) if greedy => Ok(encode(text).replace("%2F", "/")),
            Some(text) => Ok(encode(text)),
        }
    };
    Ok(route.path().split('/').map(segment).collect::<Result<Vec<_>>>()?.join("/"))
}

pub fn read_query<'a>(
    route: &Route,
    shape: &Shape,
    query: impl Iterator<Item = Pair<'a>>,
    fields: &mut Fields,
) -> Result<()> {
    let members = || located(shape, Location::Querystring);
    let mut strays = Vec::new();
    for (name, text) in query {
        let named = members().find(|member| member.wire_name() == name && member.shape().kind != Kind::Map);
        if named.is_none() && route::is_envelope(route, &name) {
            continue;
        }
        // A map takes the parameters that no other member does.
        let Some(member) = named.or_else(|| members().find(|member| member.shape().kind == Kind::Map)) else {
            strays.push((name.into(), text.into()));
            continue;
        };
        let slot = fields.entry(member.name()).or_insert(Value::Null);
        match member.shape().element().filter(|_| named.is_none()) {
            Some(entry) => add(entry, &text, &mut slot[&*name]),
            None => add(member.shape(), &text, slot),
        }
        .within(member.name())?;
    }
    keep_unknown(fields, "query", strays);
    Ok(())
}

/// Sets a scalar, or adds an item to a list.
fn add(shape: &Shape, text: &str, slot: &mut Value) -> Result<()> {
    let value = scalar::parse(shape.element().unwrap_or(shape).kind, text)?;
    match slot {
        Value::Array(items) => items.push(value),
        Value::Null if shape.kind == Kind::List => *slot = vec![value].into(),
        Value::Null => *slot = value,
        earlier if *earlier == value => {}
        _ => return Err(Error::invalid("is given twice")),
    }
    Ok(())
}

/// The query's parameters, each encoded.
pub fn write_query(route: &Route, shape: &Shape, value: &Value) -> Result<Vec<String>> {
    let fixed = route.fixed_query().map(|(name, value)| value.map_or(name.into(), |value| format!("{name}={value}")));
    let mut query: Vec<String> = fixed.collect();
    let mut push = |name: &str, shape: &Shape, value: &Value| {
        query.extend(texts(shape, value, TimeFormat::Iso8601)?.iter().map(|text| encode_pair(name, text)));
        Ok(())
    };
    for (member, field) in members_set(shape, value)? {
        match (member.location, member.shape()) {
            (Location::Querystring, map) if map.kind == Kind::Map => entries(field)
                .and_then(|entries| entries.iter().try_for_each(|(name, entry)| push(name, map.item().shape(), entry))),
            (Location::Querystring, shape) => push(member.wire_name(), shape, field),
            _ => Ok(()),
        }
        .within(member.name())?;
    }
    query.extend(unknown(shape, value, "query").filter_map(|(name, raw)| Some(encode_pair(name, raw.as_str()?))));
    Ok(query)
}

pub fn read_headers(side: Side, shape: &Shape, headers: &HeaderMap, fields: &mut Fields) -> Result<()> {
    let joined = |name: &str| {
        let values = headers.get_all(name).iter().map(|value| String::from_utf8_lossy(value.as_bytes()));
        values.collect::<Vec<_>>().join(",")
    };
    for member in located(shape, Location::Header).filter(|member| headers.contains_key(member.wire_name())) {
        let text = joined(member.wire_name());
        let value = match member.shape().element() {
            Some(item) => {
                let parts = text.split(',').map(|part| part.trim().trim_matches('"')).filter(|part| !part.is_empty());
                parts.map(|part| scalar::parse(item.kind, part)).collect()
            }
            None => scalar::parse(member.shape().kind, &text),
        };
        // S3 returns whatever `Expires` an object was given, date or not.
        if value.is_ok() || (side == Side::Request && member.shape().kind != Kind::Timestamp) {
            fields.insert(member.name().into(), value.within(member.name())?);
        }
    }
    for member in located(shape, Location::Headers) {
        for name in headers.keys().map(HeaderName::as_str) {
            if let Some(key) = name.strip_prefix(member.wire_name()) {
                fields.entry(member.name()).or_insert(Value::Null)[key] = joined(name).into();
            }
        }
    }
    Ok(())
}

/// Makes the headers say what the value says. Those that already do stay byte for byte, as do all others.
pub fn write_headers(shape: &Shape, value: &Value, headers: &mut HeaderMap) -> Result<()> {
    let mut before = Fields::new();
    read_headers(Side::Reply, shape, headers, &mut before)?;
    for member in located(shape, Location::Header).chain(located(shape, Location::Headers)) {
        let field = &value[member.name()];
        if before.get(member.name()).unwrap_or(&Value::Null) != field {
            write_header(member, field, headers).within(member.name())?;
        }
    }
    Ok(())
}

fn write_header(member: &Member, value: &Value, headers: &mut HeaderMap) -> Result<()> {
    let name = member.wire_name();
    let is_own = |header: &&HeaderName| match member.location {
        Location::Headers => header.as_str().starts_with(name),
        _ => *header == name,
    };
    for stale in headers.keys().filter(is_own).cloned().collect::<Vec<_>>() {
        headers.remove(stale);
    }
    let mut set = |name: &str, shape: &Shape, value: &Value| {
        let text = texts(shape, value, TimeFormat::Rfc822)?.join(",");
        let header = HeaderName::try_from(name).ok().zip(HeaderValue::from_bytes(text.as_bytes()).ok());
        let inserted = header.and_then(|(name, text)| headers.try_insert(name, text).ok());
        inserted.map(drop).ok_or_else(|| Error::invalid("does not fit in a header"))
    };
    match (member.location, value) {
        (_, Value::Null) => Ok(()),
        (Location::Headers, _) => entries(value)?
            .iter()
            .try_for_each(|(key, entry)| set(&format!("{name}{key}"), member.shape().item().shape(), entry)),
        _ => set(name, member.shape(), value),
    }
}
