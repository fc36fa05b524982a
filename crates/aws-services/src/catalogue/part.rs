//! What lives inside a resource and goes with it: a setting such as a bucket's policy, or entries such as a role's.

use serde_json::Value;

use super::Refusal;
use crate::store::Check;

/// Each of its calls names the resource that holds it.
pub struct Part {
    /// Terraform's type without `aws_`.
    pub name: &'static str,
    /// The member that tells an entry from its siblings. A setting has none. `a b` stands for two members together,
    /// and `a|b` for one that replies call `b`.
    pub key: Option<&'static str>,
    pub put: &'static str,
    pub get: Option<&'static str>,
    /// The action, and where its reply has the entries or their keys.
    pub list: Option<(&'static str, &'static str)>,
    pub remove: Option<&'static str>,
    pub absent: Absent,
    /// On the embedded cloud: refuses a put's input, or turns it into what later reads show.
    pub check: Check,
}

impl Part {
    pub const PLAIN: Self = Self {
        name: "",
        key: None,
        put: "",
        get: None,
        list: None,
        remove: None,
        absent: Absent::Shows(|| serde_json::json!({})),
        check: |_, _, _| Ok(()),
    };

    /// The members by which a call names the entry with this key.
    pub fn naming(&self, key: &str) -> Value {
        let members: Vec<_> = self.key.unwrap_or_default().split_whitespace().collect();
        let in_input = members.iter().map(|names| names.split_once('|').map_or(*names, |(first, _)| first));
        in_input.zip(key.splitn(members.len(), '/')).collect()
    }

    pub fn key_in(&self, input: &Value) -> String {
        let one = |names: &str| {
            let found = names.split('|').map(|name| crate::path::at(input, name)).find(|own| !own.is_null());
            found.map(chaos_core::text::plain).unwrap_or_default()
        };
        self.key.map(|key| key.split(' ').map(one).collect::<Vec<_>>().join("/")).unwrap_or_default()
    }
}

/// Entries of which one call can add, replace and remove several, as with a zone's records.
pub struct Batch {
    /// Terraform's type without `aws_`.
    pub name: &'static str,
    pub action: &'static str,
    /// The action that lists the entries, and where its reply has them.
    pub list: (&'static str, &'static str),
    pub key: fn(&Value) -> String,
    /// The entries in an input, each with whether it is to be removed.
    pub changes: fn(&Value) -> Vec<(&Value, bool)>,
    /// The members that remove one entry.
    pub removal: fn(&Value) -> Value,
}

/// What a get answers before any put.
pub enum Absent {
    Refused(Refusal),
    Shows(fn() -> Value),
}
