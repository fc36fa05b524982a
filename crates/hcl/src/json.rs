//! Terraform's JSON syntax, in which only a key's meaning tells a block from an attribute.

use std::cell::Cell;
use std::fmt;
use std::path::Path;

use hcl_edit::expr::Expression;
use hcl_edit::template::{Element, Template};
use serde::de::{DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};

use super::block::{Block, Place};
use super::evaluate::Values;
use super::file::Problem;

/// How many labels a key takes if it starts a block inside a block of the given kind.
fn label_count(parent: &str, key: &str) -> Option<usize> {
    match (parent, key) {
        ("", "resource" | "data" | "ephemeral" | "action") | ("check", "data") => Some(2),
        ("", "variable" | "output" | "module" | "provider" | "check") | ("terraform", "backend") => Some(1),
        ("", "terraform" | "locals" | "import" | "moved" | "removed" | "provider_installation")
        | ("terraform", "required_providers" | "encryption" | "cloud")
        | ("provider_installation", "filesystem_mirror") => Some(0),
        _ => None,
    }
}

/// JSON that keeps repeated keys, and the line of each.
enum Node {
    Scalar(Expression),
    Text(String),
    List(Vec<Node>),
    Map(Vec<(String, usize, Node)>),
}

fn problem(file: &Path, error: &serde_json::Error) -> Problem {
    let message = if error.is_data() { "expected a JSON object".into() } else { error.to_string() };
    Problem::at(file, error.line(), message.split(" at line ").next().unwrap_or_default())
}

pub fn read_values(file: &Path, text: &str) -> Result<Values, Problem> {
    serde_json::from_str(text).map_err(|error| problem(file, &error))
}

pub fn read_blocks(file: &Path, text: &str) -> Result<Block, Problem> {
    let line = Cell::new(1);
    let mut parser = serde_json::Deserializer::from_reader(CountingLines { rest: text.as_bytes(), line: &line });
    let read = parser.deserialize_map(NodeAt(&line)).and_then(|node| parser.end().map(|()| node));
    let mut whole = Block { place: Place { file: file.into(), line: 1 }, ..Block::default() };
    fill(&mut whole, read.map_err(|error| problem(file, &error))?);
    Ok(whole)
}

fn fill(block: &mut Block, body: Node) {
    let Node::Map(entries) = body else { return };
    // A key of two slashes is a comment.
    for (key, line, node) in entries.into_iter().filter(|(key, ..)| key != "//") {
        if let Some(labels) = label_count(&block.kind, &key) {
            let head = Block { kind: key, place: Place { line, ..block.place.clone() }, ..Block::default() };
            add_blocks(&head, labels, node, &mut block.blocks);
        } else {
            // A variable's settings are taken as they stand, and other strings are templates.
            let expression = expression(node, block.kind != "variable");
            block.attributes.insert(key, expression);
        }
    }
}

/// Each label is one level of objects, and any level may be a list.
fn add_blocks(head: &Block, labels: usize, node: Node, blocks: &mut Vec<Block>) {
    match node {
        Node::List(items) => items.into_iter().for_each(|item| add_blocks(head, labels, item, blocks)),
        Node::Map(entries) if labels > 0 => {
            for (label, line, node) in entries {
                let mut head = head.clone();
                head.labels.push(label);
                head.place.line = line;
                add_blocks(&head, labels - 1, node, blocks);
            }
        }
        Node::Map(_) => {
            let mut block = head.clone();
            fill(&mut block, node);
            blocks.push(block);
        }
        Node::Scalar(_) | Node::Text(_) => {}
    }
}

fn expression(node: Node, has_templates: bool) -> Expression {
    match node {
        Node::Scalar(scalar) => scalar,
        Node::Text(text) => match text.parse::<Template>() {
            Ok(template) if has_templates && !template.iter().all(Element::is_literal) => {
                Expression::StringTemplate(template.into())
            }
            _ => text.into(),
        },
        Node::List(items) => items.into_iter().map(|item| expression(item, has_templates)).collect(),
        Node::Map(entries) => {
            entries.into_iter().map(|(key, _, node)| (Expression::from(key), expression(node, has_templates))).collect()
        }
    }
}

/// `serde_json` tells positions only in errors, but it reads no further than it must.
struct CountingLines<'a> {
    rest: &'a [u8],
    line: &'a Cell<usize>,
}

impl std::io::Read for CountingLines<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        let length = (&mut self.rest).take(1).read(buffer)?;
        self.line.set(self.line.get() + usize::from(buffer[..length] == *b"\n"));
        Ok(length)
    }
}

#[derive(Clone, Copy)]
struct NodeAt<'a>(&'a Cell<usize>);

impl<'de> DeserializeSeed<'de> for NodeAt<'_> {
    type Value = Node;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Node, D::Error> {
        deserializer.deserialize_any(self)
    }
}

macro_rules! scalars {
    ($($method:ident: $type:ty),*) => {$(
        fn $method<E>(self, value: $type) -> Result<Node, E> {
            Ok(Node::Scalar(value.into()))
        }
    )*};
}

impl<'de> Visitor<'de> for NodeAt<'_> {
    type Value = Node;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a JSON value")
    }

    scalars!(visit_bool: bool, visit_i64: i64, visit_u64: u64, visit_f64: f64);

    fn visit_unit<E>(self) -> Result<Node, E> {
        Ok(Node::Scalar(Expression::null()))
    }

    fn visit_str<E>(self, text: &str) -> Result<Node, E> {
        Ok(Node::Text(text.into()))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Node, A::Error> {
        std::iter::from_fn(|| items.next_element_seed(self).transpose()).collect::<Result<_, _>>().map(Node::List)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Node, A::Error> {
        let mut entries = Vec::new();
        while let Some(key) = map.next_key()? {
            entries.push((key, self.0.get(), map.next_value_seed(self)?));
        }
        Ok(Node::Map(entries))
    }
}
