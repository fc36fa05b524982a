//! YAML text as JSON values, remembering where each one stood.

use std::collections::HashMap;
use std::fmt;
use std::ops::Range;

use serde::de::{MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::Value;
use serde_saphyr::{Location, Spanned};

use super::problem::{Place, Problem};

const NESTING_LIMIT: usize = 64;
/// Counted with aliases expanded.
const VALUE_LIMIT: usize = 1_000_000;

/// Where the keys and values of a document are in its text.
#[derive(Default)]
pub struct Spans {
    values: HashMap<Place, Range<usize>>,
    keys: HashMap<Place, Range<usize>>,
}

impl Spans {
    /// The span of a place, or of the nearest one around it that was written.
    pub fn find(&self, place: &Place, wants_key: bool) -> Range<usize> {
        let exact = self.values.get(place).filter(|_| !wants_key);
        let around = || place.outwards().find_map(|place| self.keys.get(&place).or(self.values.get(&place)));
        exact.or_else(around).cloned().unwrap_or(0..0)
    }
}

enum Node {
    Scalar(Value),
    List(Vec<Spanned<Node>>),
    Map(Vec<(Spanned<String>, Spanned<Node>)>),
}

impl<'de> Deserialize<'de> for Node {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(NodeVisitor)
    }
}

struct NodeVisitor;

macro_rules! scalars {
    ($($method:ident: $type:ty),*) => {$(
        fn $method<E>(self, value: $type) -> Result<Node, E> {
            Ok(Node::Scalar(value.into()))
        }
    )*};
}

impl<'de> Visitor<'de> for NodeVisitor {
    type Value = Node;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a YAML value")
    }

    scalars!(visit_bool: bool, visit_i64: i64, visit_u64: u64, visit_f64: f64, visit_str: &str);

    fn visit_unit<E>(self) -> Result<Node, E> {
        Ok(Node::Scalar(Value::Null))
    }

    fn visit_none<E>(self) -> Result<Node, E> {
        Ok(Node::Scalar(Value::Null))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Node, A::Error> {
        std::iter::from_fn(|| items.next_element().transpose()).collect::<Result<_, _>>().map(Node::List)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Node, A::Error> {
        std::iter::from_fn(|| entries.next_entry().transpose()).collect::<Result<_, _>>().map(Node::Map)
    }
}

fn span_of(location: &Location) -> Range<usize> {
    let start = location.span().byte_offset().unwrap_or(0) as usize;
    start..start + location.span().byte_len().unwrap_or(0) as usize
}

pub fn parse(text: &str) -> Result<(Value, Spans), Problem> {
    let budget = serde_saphyr::budget! {
        max_depth: NESTING_LIMIT,
        max_nodes: VALUE_LIMIT,
        max_events: 4 * VALUE_LIMIT,
        enforce_alias_anchor_ratio: false,
    };
    let options = serde_saphyr::options! { budget: budget, strict_booleans: true, with_snippet: false };
    let root: Spanned<Node> =
        serde_saphyr::from_str_with_options(text, options).map_err(|error| explain(text, &error))?;
    let mut spans = Spans::default();
    Ok((convert(root, &Place::default(), text, &mut spans), spans))
}

fn convert(node: Spanned<Node>, place: &Place, text: &str, spans: &mut Spans) -> Value {
    let span = span_of(&node.defined);
    if matches!(node.value, Node::Scalar(_)) || place.is_item() {
        spans.values.insert(place.clone(), span.clone());
    }
    match node.value {
        // `012345678901` and `6.10` mean what they say, and would lose a digit as numbers.
        Node::Scalar(Value::Number(number)) => match text.get(span) {
            Some(written)
                if written != number.to_string() && written.bytes().all(|b| b.is_ascii_digit() || b == b'.') =>
            {
                written.into()
            }
            _ => number.into(),
        },
        Node::Scalar(value) => value,
        Node::List(items) => {
            (0..).zip(items).map(|(index, item)| convert(item, &place.item(index), text, spans)).collect()
        }
        Node::Map(entries) => {
            let entry = |(key, value): (Spanned<String>, _)| {
                let place = place.key(&key.value);
                spans.keys.insert(place.clone(), span_of(&key.defined));
                (key.value, convert(value, &place, text, spans))
            };
            entries.into_iter().map(entry).collect()
        }
    }
}

fn explain(text: &str, error: &serde_saphyr::Error) -> Problem {
    let line_number = error.location().map_or(1, |location| location.line() as usize);
    let line_start: usize = text.split_inclusive('\n').take(line_number.saturating_sub(1)).map(str::len).sum();
    let line = text[line_start..].lines().next().unwrap_or_default();
    let message = error.without_snippet().render_with_formatter(&serde_saphyr::UserMessageFormatter);
    let is_unquoted = |at: &usize| line[..*at].matches(['"', '\'']).count().is_multiple_of(2);
    let (message, hint, span) = if line.trim_start_matches(' ').starts_with('\t') {
        (
            "YAML cannot be indented with tabs".into(),
            "indent with spaces".into(),
            0..line.len() - line.trim_start().len(),
        )
    } else if let Some(at) = line.find('\u{a0}').or(text.find(":\u{a0}").map(|_| 0)) {
        (
            "a no-break space is not a space in YAML".into(),
            "replace those in the file with ordinary spaces".into(),
            at..at,
        )
    } else if line.starts_with("```") {
        ("this line is a Markdown fence".into(), "remove it, and the one at the other end".into(), 0..3)
    } else if let Some(at) = line.match_indices("${").map(|(at, _)| at).find(is_unquoted) {
        let end = line[at..].find('}').map_or(line.len(), |length| at + length + 1);
        let hint = format!("put it in quotes: \"{}\"", &line[at..end]);
        ("a reference inside {…} or […] must be quoted".into(), hint, at..end)
    } else if error.budget_breach().is_some() || message.contains("alias") && message.contains("limit") {
        let hint =
            format!("the limits are {NESTING_LIMIT} levels of nesting and {VALUE_LIMIT} values, aliases expanded");
        (format!("the suite is too large: {message}"), hint, 0..0)
    } else {
        let column = error.location().map_or(0, |location| location.column().saturating_sub(1) as usize);
        let at = line.char_indices().nth(column).map_or(line.len(), |(at, _)| at);
        (
            format!("this is not valid YAML: {message}"),
            "check the indentation, brackets and quotes near here".into(),
            at..at,
        )
    };
    Problem::in_text(line_start + span.start..line_start + span.end, message, hint)
}
