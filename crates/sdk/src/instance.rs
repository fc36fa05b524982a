//! What the driver knows of one resource.

use std::time::Duration;

use chaos_suite::catalog::ResourceType;
use indexmap::IndexMap;
use serde_json::{Map, Value};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Attributes(pub Map<String, Value>);

impl Attributes {
    pub fn text(&self, key: &str) -> Option<String> {
        self.0.get(key).map(chaos_core::text::plain)
    }

    pub fn choice<T: for<'a> From<&'a str>>(&self, key: &str) -> Option<T> {
        self.text(key).map(|text| text.as_str().into())
    }

    pub fn number(&self, key: &str) -> Option<i32> {
        self.text(key)?.parse().ok()
    }

    pub fn flag(&self, key: &str) -> Option<bool> {
        self.0.get(key)?.as_bool()
    }

    pub fn list(&self, key: &str) -> &[Value] {
        self.0.get(key).and_then(Value::as_array).map_or(&[], Vec::as_slice)
    }
}

/// A resource that the driver has made.
#[derive(Clone, Debug)]
pub struct Instance {
    pub name: String,
    pub kind: &'static ResourceType,
    pub id: String,
    /// As last applied or read.
    pub attributes: Attributes,
    pub outputs: Map<String, Value>,
    /// The names of what it depended on when it was last applied.
    pub needs: Vec<String>,
    pub timeouts: IndexMap<String, Duration>,
    /// Unfinished or failed, and so to be replaced.
    pub is_tainted: bool,
}

impl Instance {
    pub fn value(&self, key: &str) -> Option<Value> {
        if key == "id" {
            Some(self.id.as_str().into())
        } else {
            self.attributes.0.get(key).or(self.outputs.get(key)).cloned()
        }
    }

    /// Takes in what a read showed.
    pub fn absorb(&mut self, values: Value) {
        let Value::Object(values) = values else { return };
        for (key, value) in values {
            let is_empty = value.is_null() || value.as_object().is_some_and(Map::is_empty);
            let can_drift = self.kind.attribute(&key).is_some_and(|attribute| !attribute.replaces);
            if can_drift && is_empty {
                self.attributes.0.shift_remove(&key);
            } else if can_drift && (value != false || self.attributes.0.contains_key(&key)) {
                self.attributes.0.insert(key, value);
            } else if !is_empty {
                self.outputs.insert(key, value);
            }
        }
    }
}
