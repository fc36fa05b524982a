//! XML bodies.

use std::fmt::Write;

use roxmltree::{Document, Node};
use serde_json::Value;

use super::{Fields, Side, deeper, entries, items, keep_unknown, members_set, unknown};
use crate::error::Within;
use crate::model::TimeFormat;
use crate::{Error, Kind, Member, Result, Shape, scalar};

pub const DECLARATION: &str = "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n";

/// A document that is shallow enough to recurse into. Leading space is skipped: S3 sends it to keep a call alive.
pub fn parse(body: &[u8]) -> Result<Document<'_>> {
    fn check_depth(node: Node, depth: usize) -> Result<()> {
        elements(node).try_for_each(|child| check_depth(child, deeper(depth)?))
    }
    let text = str::from_utf8(body).map_err(|_| Error::malformed("it is not UTF-8"))?;
    let document = Document::parse(text.trim_start()).map_err(|error| Error::malformed(format!("not XML: {error}")))?;
    check_depth(document.root(), 0)?;
    Ok(document)
}

pub fn elements<'a, 'text>(node: Node<'a, 'text>) -> impl Iterator<Item = Node<'a, 'text>> {
    node.children().filter(Node::is_element)
}

pub fn child<'a, 'text>(node: Node<'a, 'text>, name: &str) -> Option<Node<'a, 'text>> {
    elements(node).find(|child| child.tag_name().name() == name)
}

/// All of an element's own text, which a comment may have cut in pieces.
pub fn text(node: Node) -> String {
    node.children().filter(Node::is_text).filter_map(|piece| piece.text()).collect()
}

pub fn read(side: Side, shape: &Shape, node: Node) -> Result<Value> {
    match shape.kind {
        Kind::Structure => read_structure(side, shape, node, &[]),
        Kind::List => {
            elements(node).enumerate().map(|(at, item)| read(side, shape.item().shape(), item).within(at)).collect()
        }
        Kind::Map => elements(node).map(|entry| read_entry(side, shape, entry)).collect(),
        Kind::String => Ok(text(node).into()),
        kind => scalar::parse(kind, &text(node)),
    }
}

fn read_entry(side: Side, map: &Shape, entry: Node) -> Result<(String, Value)> {
    let part = |member: &Member| {
        child(entry, member.wire_name())
            .ok_or_else(|| Error::invalid(format!("has an entry with no {}", member.name())))
    };
    Ok((text(part(map.key())?), read(side, map.item().shape(), part(map.item())?)?))
}

/// `envelope` names the elements that belong to the protocol, and so are not unknown members.
pub fn read_structure(side: Side, shape: &Shape, node: Node, envelope: &[&str]) -> Result<Value> {
    let (mut fields, mut strays) = (Fields::new(), Vec::new());
    for child in elements(node) {
        let tag = child.tag_name().name();
        let mut keep = || strays.push((tag.into(), child.document().input_text()[child.range()].into()));
        match shape.members().iter().find(|member| member.wire_name() == tag && member.is_in_body()) {
            Some(member) => match read_member(side, member, child, &mut fields) {
                Err(_) if side.forgives(member) => keep(),
                outcome => outcome.within(member.name())?,
            },
            None if envelope.contains(&tag) => {}
            None => keep(),
        }
    }
    for member in shape.members().iter().filter(|member| member.attribute) {
        let local_name = member.wire_name().rsplit(':').next();
        if let Some(attribute) = node.attributes().find(|attribute| Some(attribute.name()) == local_name) {
            fields.insert(member.name().into(), attribute.value().into());
        }
    }
    keep_unknown(&mut fields, "xml", strays);
    Ok(fields.into())
}

fn read_member(side: Side, member: &Member, node: Node, fields: &mut Fields) -> Result<()> {
    let shape = member.shape();
    match (member.flattened, shape.kind) {
        (true, Kind::List) => {
            if let Value::Array(items) = fields.entry(member.name()).or_insert(Value::Array(Vec::new())) {
                items.push(read(side, shape.item().shape(), node).within(items.len())?);
            }
        }
        (true, Kind::Map) => {
            let (key, entry) = read_entry(side, shape, node)?;
            fields.entry(member.name()).or_insert(Value::Null)[key] = entry;
        }
        _ => drop(fields.insert(member.name().into(), read(side, shape, node)?)),
    }
    Ok(())
}

/// Writes text so that it reads back the same. Like S3, it writes a reference for a character that XML forbids:
/// to drop one would name another object.
pub fn escape(out: &mut String, text: &str) {
    for character in text.chars() {
        match character {
            '<' => out.push_str("&lt;"),
            '>' => out.push_str("&gt;"),
            '&' => out.push_str("&amp;"),
            '\n' | '\t' => out.push(character),
            ..' ' | '\u{fffe}' | '\u{ffff}' => write!(out, "&#x{:X};", u32::from(character)).expect("text takes text"),
            _ => out.push(character),
        }
    }
}

/// Writes `<name>`. `namespace` is a whole attribute.
pub fn open(out: &mut String, name: &str, namespace: Option<&str>) {
    out.extend(["<", name]);
    out.extend(namespace.into_iter().flat_map(|namespace| [" ", namespace]));
    out.push('>');
}

pub fn close(out: &mut String, name: &str) {
    out.extend(["</", name, ">"]);
}

pub fn write(
    out: &mut String,
    name: &str,
    namespace: Option<&str>,
    shape: &Shape,
    value: &Value,
    depth: usize,
) -> Result<()> {
    open(out, name, namespace);
    for member in shape.members().iter().filter(|member| member.attribute && !value[member.name()].is_null()) {
        let mut escaped = String::new();
        escape(&mut escaped, &scalar::text(member.shape(), &value[member.name()], TimeFormat::Iso8601)?);
        out.pop();
        out.extend([" ", member.wire_name(), "=\"", &escaped.replace('"', "&quot;"), "\">"]);
    }
    write_content(out, shape, value, deeper(depth)?)?;
    close(out, name);
    Ok(())
}

pub fn write_content(out: &mut String, shape: &Shape, value: &Value, depth: usize) -> Result<()> {
    match shape.kind {
        Kind::Structure => {
            for (member, field) in members_set(shape, value)? {
                if member.is_in_body() && !member.attribute {
                    write_member(out, member, field, depth).within(member.name())?;
                }
            }
            out.extend(unknown(shape, value, "xml").filter_map(|(_, raw)| raw.as_str()));
        }
        Kind::List => write_items(out, shape.item().wire_name(), shape, value, depth)?,
        Kind::Map => write_entries(out, "entry", shape, value, depth)?,
        _ => escape(out, &scalar::text(shape, value, TimeFormat::Iso8601)?),
    }
    Ok(())
}

fn write_member(out: &mut String, member: &Member, value: &Value, depth: usize) -> Result<()> {
    let (name, shape) = (member.wire_name(), member.shape());
    match (member.flattened, shape.kind) {
        (true, Kind::List) => write_items(out, name, shape, value, depth),
        (true, Kind::Map) => write_entries(out, name, shape, value, depth),
        _ => write(out, name, member.namespace.as_deref(), shape, value, depth),
    }
}

fn write_items(out: &mut String, name: &str, list: &Shape, value: &Value, depth: usize) -> Result<()> {
    let (namespace, shape) = (list.item().namespace.as_deref(), list.item().shape());
    items(value)?
        .iter()
        .enumerate()
        .try_for_each(|(at, item)| write(out, name, namespace, shape, item, depth).within(at))
}

fn write_entries(out: &mut String, name: &str, map: &Shape, value: &Value, depth: usize) -> Result<()> {
    for (key, entry) in entries(value)? {
        open(out, name, None);
        write_member(out, map.key(), &key.as_str().into(), depth + 1)?;
        write_member(out, map.item(), entry, depth + 1)?;
        close(out, name);
    }
    Ok(())
}
