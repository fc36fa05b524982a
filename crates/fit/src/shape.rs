//! What a value must look like, as a tree of the ways in which it is reached into.

use std::collections::BTreeMap;

/// A value that refers to itself would grow for ever.
const DEPTH_LIMIT: usize = 9;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Step {
    Field(String),
    /// By a number, or all of them.
    Item,
    /// By a key that is computed.
    Entry,
    /// Each in turn, of a list or of a map.
    Each,
    /// Through `jsondecode`.
    Decoded,
    /// Through a `split` at commas.
    Split,
    Is(Type),
    /// It is given to a resource's argument of this name.
    Argument(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Type {
    Text,
    Number,
    Flag,
    Map,
}

pub type Way = Vec<Step>;

pub fn way_to(names: &[impl AsRef<str>]) -> Way {
    names.iter().map(|name| Step::Field(name.as_ref().into())).collect()
}

#[derive(Clone, Debug, Default)]
pub struct Shape(pub BTreeMap<Step, Shape>);

impl Shape {
    pub fn add(&mut self, steps: &[Step]) -> &mut Self {
        steps.iter().fold(self, |shape, step| shape.0.entry(step.clone()).or_default())
    }

    /// Returns whether that has added anything.
    pub fn merge(&mut self, other: &Self) -> bool {
        self.merge_down_to(other, DEPTH_LIMIT)
    }

    fn merge_down_to(&mut self, other: &Self, depth: usize) -> bool {
        let mut has_grown = false;
        for (step, inner) in other.0.iter().filter(|_| depth > 0) {
            has_grown |= !self.has(step);
            has_grown |= self.0.entry(step.clone()).or_default().merge_down_to(inner, depth - 1);
        }
        has_grown
    }

    pub fn has(&self, step: &Step) -> bool {
        self.0.contains_key(step)
    }

    pub fn reaches(&self, way: &[Step]) -> bool {
        way.iter().try_fold(self, |shape, step| shape.0.get(step)).is_some()
    }

    pub fn fields(&self) -> impl Iterator<Item = &str> {
        self.0.keys().filter_map(|step| if let Step::Field(name) = step { Some(name.as_str()) } else { None })
    }

    pub fn arguments(&self) -> impl Iterator<Item = &str> {
        self.0.keys().filter_map(|step| if let Step::Argument(name) = step { Some(name.as_str()) } else { None })
    }

    /// All that is asked of what lies at the end of a way. What holds for each item holds for any one of them.
    pub fn at(&self, way: &[Step]) -> Self {
        let Some((first, rest)) = way.split_first() else { return self.clone() };
        let is_a_field = matches!(first, Step::Field(_));
        let leads_there = |step: &Step| {
            step == first || matches!(step, Step::Each | Step::Entry) || *step == Step::Item && !is_a_field
        };
        let mut found = Self::default();
        for (_, inner) in self.0.iter().filter(|(step, _)| leads_there(step)) {
            found.merge(&inner.at(rest));
        }
        for name in self.arguments().filter(|_| !is_a_field && rest.is_empty()) {
            found.add(&[Step::Argument(name.into())]);
        }
        found
    }
}
