//! EC2's XML as JSON values: an element of `<item>`s is an array, and every scalar is text.

use anyhow::{Context, Result};
use quick_xml::escape::partial_escape;
use quick_xml::events::Event;
use roxmltree::{Document, Node};
use serde_json::Value;

use chaos_core::cloud::Marker;

/// Far beyond any reply of AWS's, and far short of what the stack holds.
const DEPTH_LIMIT: usize = 100;

fn document(text: &str) -> Result<Document<'_>> {
    let (mut reader, mut depth) = (quick_xml::Reader::from_str(text), 0);
    loop {
        match reader.read_event().context("the reply is not XML")? {
            Event::Start(_) if depth == DEPTH_LIMIT => {
                anyhow::bail!("the reply is nested more than {DEPTH_LIMIT} deep")
            }
            Event::Start(_) => depth += 1,
            Event::End(_) => depth = depth.saturating_sub(1),
            Event::Eof => return Document::parse(text).context("the reply is not XML"),
            _ => {}
        }
    }
}

pub fn parse(body: &[u8]) -> Result<Value> {
    parse_named(body).map(|(_, content)| content)
}

/// With the name of the root element.
pub fn parse_named(body: &[u8]) -> Result<(String, Value)> {
    fn convert(node: Node) -> Value {
        let mut children = node.children().filter(Node::is_element).peekable();
        match children.peek().map(|child| child.tag_name().name()) {
            None => node.text().unwrap_or_default().into(),
            Some("item") => children.map(convert).collect(),
            Some(_) => children.map(|child| (child.tag_name().name(), convert(child))).collect(),
        }
    }
    let text = std::str::from_utf8(body).context("the reply is not text")?;
    let document = document(text.trim_start())?;
    Ok((document.root_element().tag_name().name().into(), convert(document.root_element())))
}

/// Writes `<name>…</name>`, or nothing for null.
pub fn write(out: &mut String, name: &str, value: &Value) {
    match value {
        Value::Null => {}
        Value::Array(items) if items.is_empty() => out.extend(["<", name, "/>"]),
        _ => {
            out.extend(["<", name, ">"]);
            write_content(out, value);
            out.extend(["</", name, ">"]);
        }
    }
}

pub fn write_content(out: &mut String, value: &Value) {
    match value {
        Value::Null => {}
        Value::Array(items) => items.iter().for_each(|item| write(out, "item", item)),
        Value::Object(fields) => fields.iter().for_each(|(name, field)| write(out, name, field)),
        Value::String(text) if text.contains(char::is_control) => {
            out.push_str(&partial_escape(chaos_core::text::printable(text)));
        }
        Value::String(text) => out.push_str(&partial_escape(text.as_str())),
        scalar => out.push_str(&scalar.to_string()),
    }
}

pub use chaos_aws_services::path::{items, text, texts, values};

/// The document without the items that `marker` describes, if it has any. The rest stays byte for byte.
pub fn without(body: &[u8], marker: &Marker) -> Option<String> {
    let source = std::str::from_utf8(body).ok()?.trim_start();
    let document = document(source).ok()?;
    let says = |node: Node, text: &str| node.children().any(|child| child.text() == Some(text));
    let marked = |item: &Node| {
        item.parent().is_some_and(|set| set.tag_name().name() == marker.set)
            && item.children().any(|field| field.has_tag_name(marker.field) && field.text() == Some(&marker.value))
            && marker.within.as_ref().is_none_or(|id| item.ancestors().any(|outer| says(outer, id)))
    };
    let mut rest = source.to_owned();
    document.descendants().rev().filter(marked).for_each(|item| rest.replace_range(item.range(), ""));
    (rest.len() < source.len()).then_some(rest)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_marked_route_is_removed_from_its_own_table_only() {
        let table = |id| json!({"routeTableId": id, "routeSet": [{"cidr": "0.0.0.0/0"}, {"cidr": "<&>"}]});
        let mut body = String::new();
        write(&mut body, "Reply", &json!({"routeTableSet": [table("rtb-1"), table("rtb-2")]}));
        let marker = Marker { set: "routeSet", field: "cidr", value: "0.0.0.0/0".into(), within: Some("rtb-2".into()) };
        let rest = without(body.as_bytes(), &marker).unwrap();
        let routes = texts(&parse(rest.as_bytes()).unwrap(), "routeTableSet.routeSet.cidr");
        assert_eq!(routes, ["0.0.0.0/0", "<&>", "<&>"]);
        assert_eq!(without(rest.as_bytes(), &marker), None);
    }
}
