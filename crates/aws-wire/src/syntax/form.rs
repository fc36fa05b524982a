//! The flat parameters of the EC2 and query protocols, such as `Filter.1.Value.2`.

use std::collections::BTreeMap;

use serde_json::Value;

use super::{Fields, deeper, entries, items, keep_unknown, members_set, unknown};
use crate::error::Within;
use crate::model::TimeFormat;
use crate::{Error, Kind, Member, Protocol, Result, Shape, scalar, scope};

/// Far more items than any call takes. Numbers only order the items, so a large one costs no memory.
const MAX_INDEX: u32 = 1_000_000;

/// The parameters, split at their dots.
#[derive(Default)]
struct Node<'a> {
    value: Option<&'a str>,
    children: BTreeMap<&'a str, Node<'a>>,
}

impl<'a> Node<'a> {
    fn insert(&mut self, name: &'a str, value: &'a str) -> Result<()> {
        let mut node = self;
        for (depth, step) in name.split('.').enumerate() {
            deeper(depth)?;
            node = node.children.entry(step).or_default();
        }
        match node.value.replace(value) {
            // AWS might act on the one that was not read.
            Some(earlier) if earlier != value => Err(Error::invalid("is given twice")).within(name),
            _ => Ok(()),
        }
    }

    fn flatten(&self, name: &str, into: &mut Vec<(String, Value)>) {
        into.extend(self.value.map(|value| (name.into(), value.into())));
        self.children.iter().for_each(|(step, child)| child.flatten(&format!("{name}.{step}"), into));
    }

    /// The items, in the order of their numbers. They may stand under one of `wrappers`, as in `Tags.member.1`.
    fn numbered(&self, wrappers: [&str; 2]) -> Result<Vec<(u32, &Self)>> {
        let wrapped = wrappers.iter().find_map(|name| self.children.get(*name)).filter(|_| self.children.len() == 1);
        let mut items = Vec::new();
        for (step, item) in &wrapped.unwrap_or(self).children {
            let index = step.parse().ok().filter(|index| *index <= MAX_INDEX);
            items.push((
                index.ok_or_else(|| Error::invalid(format!("must number its items from 1 to {MAX_INDEX}")))?,
                item,
            ));
        }
        items.sort_by_key(|(index, _)| *index);
        Ok(items)
    }
}

/// Whether a parameter belongs to the protocol and not to the input.
pub fn is_envelope(name: &str) -> bool {
    matches!(name, "Action" | "Version") || scope::is_signature_parameter(name)
}

fn name_of(protocol: Protocol, member: &Member) -> &str {
    if protocol == Protocol::Ec2 { member.ec2_name() } else { member.wire_name() }
}

pub fn read<'a>(protocol: Protocol, shape: &Shape, pairs: impl Iterator<Item = (&'a str, &'a str)>) -> Result<Value> {
    let mut root = Node::default();
    for (name, value) in pairs.filter(|(name, _)| !is_envelope(name) || shape.member(name).is_some()) {
        root.insert(name, value)?;
    }
    read_node(protocol, shape, &root)
}

fn read_node(protocol: Protocol, shape: &Shape, node: &Node) -> Result<Value> {
    let element = |node| read_node(protocol, shape.item().shape(), node);
    match (shape.kind, node.value.filter(|value| !value.is_empty())) {
        (Kind::Structure, None) => {
            let (mut fields, mut strays) = (Fields::new(), Vec::new());
            for (step, child) in &node.children {
                match shape.members().iter().find(|member| name_of(protocol, member) == *step) {
                    Some(member) => {
                        fields.insert(member.name().into(), read_node(protocol, member.shape(), child).within(step)?);
                    }
                    None => child.flatten(step, &mut strays),
                }
            }
            keep_unknown(&mut fields, "form", strays);
            Ok(fields.into())
        }
        // EC2 takes `InstanceId` for `InstanceId.1`.
        (Kind::List, Some(_)) if node.children.is_empty() => Ok(vec![element(node)?].into()),
        (Kind::List, None) => {
            let items = node.numbered([shape.item().wire_name(), "member"])?;
            items.into_iter().map(|(index, item)| element(item).within(index)).collect()
        }
        (Kind::Map, None) => {
            let entries = node.numbered(["entry"; 2])?;
            entries.into_iter().map(|(index, entry)| read_entry(protocol, shape, entry).within(index)).collect()
        }
        (kind, _) if node.children.is_empty() => scalar::parse(kind, node.value.unwrap_or_default()),
        (kind, _) => Err(scalar::mismatch(kind)),
    }
}

fn read_entry<'a>(protocol: Protocol, map: &Shape, entry: &Node<'a>) -> Result<(&'a str, Value)> {
    let (key, value) = (map.key().wire_name(), map.item().wire_name());
    let name =
        entry.children.get(key).and_then(|key| key.value).ok_or_else(|| Error::invalid("is missing")).within(key)?;
    let absent = Node::default();
    Ok((name, read_node(protocol, map.item().shape(), entry.children.get(value).unwrap_or(&absent)).within(value)?))
}

pub fn write(protocol: Protocol, shape: &Shape, value: &Value) -> Result<Vec<(String, String)>> {
    let mut writer = Writer { protocol, pairs: Vec::new() };
    writer.structure("", shape, value, 0)?;
    Ok(writer.pairs)
}

struct Writer {
    protocol: Protocol,
    pairs: Vec<(String, String)>,
}

impl Writer {
    fn structure(&mut self, prefix: &str, shape: &Shape, value: &Value, depth: usize) -> Result<()> {
        for (member, field) in members_set(shape, value)? {
            let name = format!("{prefix}{}", name_of(self.protocol, member));
            self.member(name, member, field, deeper(depth)?).within(member.name())?;
        }
        let strays = unknown(shape, value, "form");
        self.pairs.extend(strays.filter_map(|(name, raw)| Some((format!("{prefix}{name}"), raw.as_str()?.into()))));
        Ok(())
    }

    fn member(&mut self, name: String, member: &Member, value: &Value, depth: usize) -> Result<()> {
        let shape = member.shape();
        let is_flat = member.flattened || self.protocol == Protocol::Ec2;
        let numbered = |wrapper: &str, at: usize| match is_flat {
            true => format!("{name}.{}", at + 1),
            false => format!("{name}.{wrapper}.{}", at + 1),
        };
        match shape.kind {
            Kind::Structure => self.structure(&format!("{name}."), shape, value, depth)?,
            Kind::List if items(value)?.is_empty() && !is_flat => {
                self.pairs.push((name, String::new()));
            }
            Kind::List => {
                for (at, item) in items(value)?.iter().enumerate() {
                    self.member(numbered(shape.item().wire_name(), at), shape.item(), item, depth).within(at)?;
                }
            }
            Kind::Map => {
                for (at, (key, entry)) in entries(value)?.iter().enumerate() {
                    let part = |member: &Member| format!("{}.{}", numbered("entry", at), member.wire_name());
                    self.pairs.push((part(shape.key()), key.clone()));
                    self.member(part(shape.item()), shape.item(), entry, depth)?;
                }
            }
            _ => self.pairs.push((name, scalar::text(shape, value, TimeFormat::Iso8601)?.into())),
        }
        Ok(())
    }
}
