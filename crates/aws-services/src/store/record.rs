//! One stored resource.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::catalogue::Kind;
use crate::path;

#[derive(Clone)]
pub struct Record {
    pub kind: &'static Kind,
    pub id: String,
    /// Always an object. A reply takes from it the members that the API model has, so it may hold others too.
    pub fields: Value,
    pub tags: BTreeMap<String, String>,
    /// By the part's name, and then by key. A setting's key is empty.
    pub parts: BTreeMap<&'static str, BTreeMap<String, Value>>,
    pub(super) serial: u64,
}

impl Record {
    /// The text at a path in its fields, or nothing.
    pub fn text(&self, at: &str) -> &str {
        path::at(&self.fields, at).as_str().unwrap_or_default()
    }

    pub fn set(&mut self, fields: Value) {
        self.fields = path::merged(self.fields.take(), &fields);
    }

    /// Sets those of the fields that it does not have.
    pub fn default_to(&mut self, fields: Value) {
        self.fields = path::merged(fields, &self.fields);
    }

    pub fn part(&self, name: &str, key: &str) -> Option<&Value> {
        self.parts.get(name)?.get(key)
    }

    pub fn entries(&self, name: &str) -> impl Iterator<Item = (&String, &Value)> + use<'_> {
        self.parts.get(name).into_iter().flatten()
    }

    pub fn entries_mut(&mut self, name: &'static str) -> &mut BTreeMap<String, Value> {
        self.parts.entry(name).or_default()
    }
}
