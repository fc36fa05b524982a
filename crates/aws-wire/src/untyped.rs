//! EC2's XML as a value under wire names, with no model: an element of `<item>`s is an array, and every scalar
//! that is read is text. An empty element reads as empty text.

use std::convert::Infallible;

use bytes::Bytes;
use http::{Response, StatusCode};
use roxmltree::Node;
use serde_json::Value;

pub use crate::syntax::xml::parse as document;
use crate::syntax::{Fields, xml};
use crate::{Call, Result, framing};

/// Starts the name of an array whose items are each written under that name, for the few lists that have no `<item>`s.
pub const REPEATED: char = '*';

/// The content of a document's root, whatever its name.
pub fn parse(body: &[u8]) -> Result<Value> {
    Ok(convert(xml::parse(body)?.root_element()))
}

/// The content of an element.
pub fn convert(node: Node) -> Value {
    let mut children = xml::elements(node).peekable();
    match children.peek().map(|child| child.tag_name().name()) {
        None => xml::text(node).into(),
        Some("item") => children.map(convert).collect(),
        Some(_) => children.map(|child| (child.tag_name().name(), convert(child))).collect(),
    }
}

/// Writes `<name>…</name>`, or nothing for null. Names are trusted. Text is escaped, and loses the characters
/// that XML forbids.
pub fn write(out: &mut String, name: &str, value: &Value) {
    match value {
        Value::Null => {}
        Value::Array(items) if name.starts_with(REPEATED) => items.iter().for_each(|item| write(out, &name[1..], item)),
        Value::Array(items) if items.is_empty() => out.extend(["<", name, "/>"]),
        _ => {
            xml::open(out, name, None);
            write_content(out, value);
            xml::close(out, name);
        }
    }
}

/// Writes what stands inside an element.
pub fn write_content(out: &mut String, value: &Value) {
    let is_forbidden = |c: char| matches!(c, ..' ' | '\u{fffe}' | '\u{ffff}') && !matches!(c, '\t' | '\n' | '\r');
    match value {
        Value::Null => {}
        Value::Array(items) => items.iter().for_each(|item| write(out, "item", item)),
        Value::Object(fields) => fields.iter().for_each(|(name, field)| write(out, name, field)),
        Value::String(text) => text.split(is_forbidden).for_each(|piece| xml::escape(out, piece)),
        scalar => out.push_str(&scalar.to_string()),
    }
}

impl Call {
    /// A successful EC2 or query reply, with `content` under wire names inside the protocol's envelope.
    pub fn encode_untyped_reply(&self, content: &Value, request_id: &str) -> Response<Bytes> {
        let Ok(body) = self.envelope::<Infallible>(request_id, |text| {
            write_content(text, content);
            Ok(())
        });
        self.reply_with(StatusCode::OK, body.into(), request_id)
    }

    /// What stands in the envelope of an EC2 or query reply, under wire names. It is as strict about whose reply it
    /// is as [`Call::decode_reply`].
    pub fn decode_untyped_reply(&self, reply: &Response<Bytes>) -> Result<Value> {
        self.check_success(reply)?;
        let body = framing::document(reply.headers(), reply.body())?;
        let document = self.parsed(xml::parse(&body))?;
        let content = self.open_envelope(document.root_element())?.map(convert);
        Ok(content.filter(Value::is_object).unwrap_or_else(|| Fields::new().into()))
    }
}
