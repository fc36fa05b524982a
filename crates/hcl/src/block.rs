//! A block, the same whether it was written in HCL or in JSON.

use std::path::{Path, PathBuf};

use hcl_edit::expr::{Expression, ObjectKey, ObjectValue};
use hcl_edit::template::Element;
use hcl_edit::visit::{self, Visit};
use indexmap::IndexMap;
use serde_json::Value;

use super::evaluate::{constant, path_of};

#[derive(Clone, Debug, Default)]
pub struct Place {
    pub file: PathBuf,
    pub line: usize,
}

impl Place {
    /// The way to its file from a folder, which may lead through `..`.
    pub fn file_within(&self, dir: &Path) -> String {
        let mut ways =
            dir.ancestors().enumerate().filter_map(|(up, above)| Some((up, self.file.strip_prefix(above).ok()?)));
        ways.next()
            .map_or(self.file.display().to_string(), |(up, rest)| format!("{}{}", "../".repeat(up), rest.display()))
    }
}

#[derive(Clone, Debug, Default)]
pub struct Block {
    /// The word that it starts with. A whole file is a block whose kind is empty.
    pub kind: String,
    pub labels: Vec<String>,
    pub place: Place,
    pub attributes: IndexMap<String, Expression>,
    pub blocks: Vec<Block>,
}

impl Block {
    /// The first label: a resource's type, or the name of a variable, module, output or provider.
    pub fn label(&self) -> &str {
        self.labels.first().map_or("", String::as_str)
    }

    /// An attribute that is a plain string.
    pub fn text(&self, name: &str) -> Option<&str> {
        self.attributes.get(name)?.as_str()
    }

    /// An attribute that needs no variable to be known.
    pub fn constant(&self, name: &str) -> Option<Value> {
        constant(self.attributes.get(name)?)
    }

    pub fn is_sensitive(&self) -> bool {
        let is_set = |name| self.constant(name).is_some_and(|value| value == true || value == "true");
        is_set("sensitive") || is_set("ephemeral")
    }

    /// This block, and those inside it at any depth.
    pub fn and_inner(&self) -> Vec<&Self> {
        [self].into_iter().chain(self.blocks.iter().flat_map(Self::and_inner)).collect()
    }

    /// Each attribute and each entry of an object, in this block's own attributes, that is a plain string.
    pub fn named_texts(&self) -> Vec<(String, String)> {
        struct Entries(Vec<(String, String)>);
        impl Visit for Entries {
            fn visit_object_item(&mut self, key: &ObjectKey, value: &ObjectValue) {
                self.0.extend(key_text(key).zip(value.expr().as_str()).map(|(key, text)| (key.into(), text.into())));
                self.visit_expr(value.expr());
            }
        }
        let mut entries = Entries(Vec::new());
        for (name, expression) in &self.attributes {
            entries.0.extend(expression.as_str().map(|text| (name.clone(), text.into())));
            entries.visit_expr(expression);
        }
        entries.0
    }

    /// Every string in this block's own attributes. `${path.…}` reads as `.`, and any other gap as `unknown`.
    pub fn texts(&self, unknown: &str) -> Vec<String> {
        let mut texts = Texts { unknown, found: Vec::new() };
        self.attributes.values().for_each(|expression| texts.visit_expr(expression));
        texts.found
    }

    /// As in an override file: attributes replace their namesakes, and nested blocks all those of their kind.
    pub(super) fn merge(&mut self, other: Self) {
        self.attributes.extend(other.attributes);
        self.blocks.retain(|own| other.blocks.iter().all(|new| new.kind != own.kind));
        self.blocks.extend(other.blocks);
    }
}

struct Texts<'a> {
    unknown: &'a str,
    found: Vec<String>,
}

impl Visit for Texts<'_> {
    fn visit_expr(&mut self, expression: &Expression) {
        let is_path = |inner| path_of(inner).is_some_and(|names| names[0] == "path");
        let mut text = expression.as_str().map(String::from);
        for element in elements(expression).unwrap_or_default() {
            text.get_or_insert_default().push_str(match element {
                Element::Literal(literal) => literal.value(),
                Element::Interpolation(gap) if is_path(&gap.expr) => ".",
                _ => self.unknown,
            });
        }
        self.found.extend(text);
        visit::visit_expr(self, expression);
    }
}

/// The pieces of a quoted template or a heredoc.
pub(super) fn elements(expression: &Expression) -> Option<Vec<&Element>> {
    match expression {
        Expression::StringTemplate(template) => Some(template.iter().collect()),
        Expression::HeredocTemplate(heredoc) => Some(heredoc.template.iter().collect()),
        _ => None,
    }
}

pub(super) fn key_text(key: &ObjectKey) -> Option<&str> {
    match key {
        ObjectKey::Ident(name) => Some(name.as_str()),
        ObjectKey::Expression(expression) => expression.as_str(),
    }
}

/// One entry of an object that is written out.
pub fn field<'a>(object: &'a Expression, name: &str) -> Option<&'a Expression> {
    object.as_object()?.iter().find(|(key, _)| key_text(key) == Some(name)).map(|(_, value)| value.expr())
}
