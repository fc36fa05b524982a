//! The SDK driver's own state, and the plan that leads from it to a description.

use std::collections::HashSet;

use indexmap::IndexMap;
use serde_json::Value;

use crate::driver::Changes;
use chaos_sdk::Instance;
use chaos_suite::Declared;
use chaos_suite::reference::{Expr, Reference};

#[derive(Clone, Default)]
pub struct Store {
    pub current: std::collections::BTreeMap<String, Instance>,
    /// Replaced, and not yet deleted.
    pub deposed: Vec<Instance>,
}

impl Store {
    pub fn value(&self, reference: &Reference) -> Option<Value> {
        self.current.get(&reference.head)?.value(&reference.tail)
    }
}

/// An empty map of tags is the same as none.
pub fn evaluate(resource: &Declared, known: &dyn Fn(&Reference) -> Option<Value>) -> IndexMap<String, Option<Value>> {
    let written = resource.attributes.iter().filter(|(_, expr)| !matches!(expr, Expr::Map(tags) if tags.is_empty()));
    written.map(|(key, expr)| (key.clone(), expr.evaluate(known))).collect()
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Change {
    None,
    Create,
    Update,
    Replace,
}

pub struct Plan {
    /// Each after what it needs.
    pub changes: IndexMap<String, Change>,
    pub removed: Vec<String>,
    /// Those of the replaced and removed whose old instance goes last, and not first.
    pub late: HashSet<String>,
}

/// `seeds` and all that can be reached from them.
pub fn closure(seeds: impl IntoIterator<Item = String>, next: impl Fn(&str) -> Vec<String>) -> HashSet<String> {
    let (mut queue, mut reached) = (Vec::from_iter(seeds), HashSet::new());
    while let Some(name) = queue.pop() {
        if reached.insert(name.clone()) {
            queue.extend(next(&name));
        }
    }
    reached
}

impl Plan {
    pub fn new(wanted: &IndexMap<String, Declared>, store: &Store, only: &[String]) -> Self {
        let old_needs = |name: &str| store.current.get(name).map(|old| old.needs.clone()).unwrap_or_default();
        let is_targeted = |name: &&String| only.is_empty() || only.contains(name);
        let removed: Vec<String> =
            store.current.keys().filter(|name| !wanted.contains_key(*name)).filter(is_targeted).cloned().collect();
        // What is replaced by creating first keeps all that it needs until then, and so does what stays.
        let creates_first =
            wanted.iter().filter(|(_, resource)| resource.create_before_destroy).map(|(name, _)| name.clone());
        let still_needed = wanted.keys().flat_map(|name| old_needs(name)).filter(|name| !wanted.contains_key(name));
        let late = closure(creates_first.chain(still_needed), old_needs);
        let mut plan = Self { changes: IndexMap::new(), removed, late };
        for name in chaos_suite::in_order(wanted, wanted.keys().filter(is_targeted).map(String::as_str)) {
            let change = store.current.get(name).map_or(Change::Create, |old| plan.change(&wanted[name], old, store));
            plan.changes.insert(name.into(), change);
        }
        plan
    }

    fn change(&self, resource: &Declared, old: &Instance, store: &Store) -> Change {
        let is_new = |name: &str| matches!(self.changes.get(name), Some(Change::Create | Change::Replace));
        let new = evaluate(resource, &|reference| store.value(reference).filter(|_| !is_new(&reference.head)));
        let differs = |key: &&String| {
            new.get(*key).is_none_or(|value| value.is_none() || value.as_ref() != old.attributes.0.get(*key))
        };
        let changed: Vec<&String> = new.keys().chain(old.attributes.0.keys()).filter(differs).collect();
        // What is attached to something that is deleted first cannot wait to be updated.
        let mut referred = resource.attributes.values().flat_map(Expr::references).map(|reference| &reference.head);
        let loses_its_base = referred.any(|name| {
            self.changes.get(name) == Some(&Change::Replace) && !self.late.contains(name) && old.needs.contains(name)
        });
        let is_fixed = |key: &&String| resource.kind.attribute(key).is_none_or(|attribute| attribute.replaces);
        match () {
            () if old.is_tainted
                || old.kind.name != resource.kind.name
                || loses_its_base
                || changed.iter().any(is_fixed) =>
            {
                Change::Replace
            }
            () if changed.is_empty() => Change::None,
            () => Change::Update,
        }
    }

    /// The resources whose present instance must go.
    pub fn outgoing(&self) -> impl Iterator<Item = &String> {
        self.changes.iter().filter(|(_, change)| **change == Change::Replace).map(|(name, _)| name).chain(&self.removed)
    }

    pub fn summary(&self, store: &Store) -> Changes {
        let count = |wanted| self.changes.values().filter(|change| **change == wanted).count();
        let delete = self.removed.len() + store.deposed.len();
        Changes {
            create: count(Change::Create),
            update: count(Change::Update),
            replace: count(Change::Replace),
            delete,
        }
    }
}
