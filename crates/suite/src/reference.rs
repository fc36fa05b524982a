//! `${…}` references in text, and values with the references that only a driver can fill in.

use anyhow::{Result, anyhow};
use indexmap::IndexMap;
use serde_json::Value;

use chaos_core::text::plain;

/// `${head.tail}`. The tail may have further dots.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Reference {
    pub head: String,
    pub tail: String,
}

impl std::fmt::Display for Reference {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "${{{}.{}}}", self.head, self.tail)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Piece {
    Text(String),
    Reference(Reference),
}

/// Splits text at its references. `$${` stands for a literal `${`.
pub fn pieces(mut text: &str) -> Result<Vec<Piece>, String> {
    let (mut found, mut literal) = (Vec::new(), String::new());
    while let Some((before, after)) = text.split_once("${") {
        if let Some(before) = before.strip_suffix('$') {
            literal.extend([before, "${"]);
            text = after;
            continue;
        }
        let (inside, rest) = after.split_once('}').ok_or("a reference has no closing `}`")?;
        let (head, tail) = match inside.trim().split_once('.') {
            Some((head, tail)) if !head.is_empty() && !tail.is_empty() => (head.into(), tail.into()),
            _ => return Err(format!("`${{{inside}}}` is not a reference")),
        };
        literal.push_str(before);
        found.extend((!literal.is_empty()).then(|| Piece::Text(std::mem::take(&mut literal))));
        found.push(Piece::Reference(Reference { head, tail }));
        text = rest;
    }
    literal.push_str(text);
    found.extend((!literal.is_empty()).then_some(Piece::Text(literal)));
    Ok(found)
}

/// Every well-formed reference anywhere in a value.
pub fn references(value: &Value) -> Vec<Reference> {
    match value {
        Value::String(text) => {
            Expr::Template(pieces(text).unwrap_or_default()).references().into_iter().cloned().collect()
        }
        Value::Array(items) => items.iter().flat_map(references).collect(),
        Value::Object(fields) => fields.values().flat_map(references).collect(),
        _ => Vec::new(),
    }
}

/// A value that may still refer to other resources.
#[derive(Clone, Debug, PartialEq)]
pub enum Expr {
    Scalar(Value),
    Template(Vec<Piece>),
    List(Vec<Expr>),
    Map(IndexMap<String, Expr>),
}

/// Gives a reference's value, or `None` to leave it in place.
pub type Lookup<'a> = dyn FnMut(&Reference) -> Result<Option<Value>> + 'a;

impl Expr {
    pub fn new(value: &Value, lookup: &mut Lookup) -> Result<Self> {
        Self::build(value, &mut |text| Self::fill(pieces(text).map_err(|error| anyhow!(error))?, lookup))
    }

    /// A value whose text stays text, even where it looks like a reference.
    fn literal(value: &Value) -> Result<Self> {
        Self::build(value, &mut |text| Ok(Self::Scalar(text.into())))
    }

    fn build(value: &Value, text: &mut dyn FnMut(&str) -> Result<Self>) -> Result<Self> {
        Ok(match value {
            Value::String(string) => text(string)?,
            Value::Array(items) => Self::List(items.iter().map(|item| Self::build(item, text)).collect::<Result<_>>()?),
            Value::Object(fields) => Self::Map(
                fields
                    .iter()
                    .map(|(key, field)| Ok((key.clone(), Self::build(field, text)?)))
                    .collect::<Result<_>>()?,
            ),
            scalar => Self::Scalar(scalar.clone()),
        })
    }

    /// Text that is one reference and nothing else takes that value's type.
    fn fill(pieces: Vec<Piece>, lookup: &mut Lookup) -> Result<Self> {
        let is_whole = pieces.len() == 1;
        let mut filled: Vec<Piece> = Vec::new();
        for piece in pieces {
            let piece = match &piece {
                Piece::Reference(reference) => match lookup(reference)? {
                    Some(value) if is_whole => return Self::literal(&value),
                    Some(value) => Piece::Text(plain(&value)),
                    None => piece,
                },
                Piece::Text(_) => piece,
            };
            match (filled.last_mut(), piece) {
                (Some(Piece::Text(text)), Piece::Text(more)) => text.push_str(&more),
                (_, piece) => filled.push(piece),
            }
        }
        Ok(match &filled[..] {
            [] => Self::Scalar("".into()),
            [Piece::Text(text)] => Self::Scalar(text.as_str().into()),
            _ => Self::Template(filled),
        })
    }

    /// The value, or `None` while something that it refers to is unknown.
    pub fn evaluate(&self, known: &dyn Fn(&Reference) -> Option<Value>) -> Option<Value> {
        match self {
            Self::Scalar(value) => Some(value.clone()),
            Self::List(items) => items.iter().map(|item| item.evaluate(known)).collect(),
            Self::Map(fields) => fields.iter().map(|(key, field)| Some((key, field.evaluate(known)?))).collect(),
            Self::Template(pieces) => match Self::fill(pieces.clone(), &mut |reference| Ok(known(reference))).ok()? {
                Self::Template(_) => None,
                filled => filled.evaluate(known),
            },
        }
    }

    pub fn references(&self) -> Vec<&Reference> {
        match self {
            Self::Scalar(_) => Vec::new(),
            Self::List(items) => items.iter().flat_map(Self::references).collect(),
            Self::Map(fields) => fields.values().flat_map(Self::references).collect(),
            Self::Template(pieces) => pieces
                .iter()
                .filter_map(|piece| if let Piece::Reference(reference) = piece { Some(reference) } else { None })
                .collect(),
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::json;

    use super::*;

    fn resolve(value: Value, var: Value) -> Option<Value> {
        let expr = Expr::new(&value, &mut |reference| Ok((reference.head == "var").then(|| var.clone()))).unwrap();
        expr.evaluate(&|_| None)
    }

    #[test]
    fn a_whole_reference_keeps_its_type_and_a_value_is_never_read_twice() {
        assert_eq!(resolve(json!("${var.x}"), json!([1, true])), Some(json!([1, true])));
        assert_eq!(resolve(json!("/${ var.x }/$${var.x}"), json!(24)), Some(json!("/24/${var.x}")));
        assert_eq!(resolve(json!(["${var.x}"]), json!("${vpc.id}")), Some(json!(["${vpc.id}"])));
        assert_eq!(resolve(json!("${vpc.id}"), json!(1)), None);
    }

    proptest! {
        #![proptest_config(chaos_testing::seeded(2000))]
        #[test]
        fn any_text_parses_or_is_refused_and_escaping_protects_it(text in "([${}. aé]|\\$\\{|var\\.){0,16}") {
            let _ = pieces(&text);
            prop_assert_eq!(resolve(json!(text.replace("${", "$${")), json!(0)), Some(json!(text)));
        }
    }
}
