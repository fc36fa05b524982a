//! The resources of one kind in a region, with an index by what each one sits in.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::{Bound, Index};

use super::prelude::*;

pub trait Record {
    const KIND: &'static Kind;

    /// What it sits in for all its life, usually a VPC.
    fn parent(&self) -> Option<&str> {
        None
    }
}

#[derive(Clone, Debug)]
pub struct Table<T> {
    rows: BTreeMap<String, T>,
    children: BTreeMap<String, BTreeSet<String>>,
}

impl<T> Default for Table<T> {
    fn default() -> Self {
        Self::EMPTY
    }
}

impl<T> Table<T> {
    pub const EMPTY: Self = Self { rows: BTreeMap::new(), children: BTreeMap::new() };
}

impl<T: Record> Table<T> {
    pub fn find(&self, id: &str) -> Option<&T> {
        self.rows.get(id)
    }

    pub fn get(&self, id: &str) -> Outcome<&T> {
        self.rows.get(id).ok_or_else(|| T::KIND.missing(id))
    }

    pub fn get_mut(&mut self, id: &str) -> Outcome<&mut T> {
        self.rows.get_mut(id).ok_or_else(|| T::KIND.missing(id))
    }

    /// Changes a row if it still exists.
    pub fn update(&mut self, id: &str, change: impl FnOnce(&mut T)) {
        self.rows.get_mut(id).map(change);
    }

    pub fn insert(&mut self, id: &str, row: T) {
        if let Some(parent) = row.parent() {
            self.children.entry(parent.into()).or_default().insert(id.into());
        }
        self.rows.insert(id.into(), row);
    }

    pub fn remove(&mut self, id: &str) -> Option<T> {
        let row = self.rows.remove(id)?;
        if let Some((parent, siblings)) = row.parent().and_then(|parent| Some((parent, self.children.get_mut(parent)?)))
        {
            siblings.remove(id);
            if siblings.is_empty() {
                self.children.remove(parent);
            }
        }
        Some(row)
    }

    pub fn len(&self) -> usize {
        self.rows.len()
    }

    pub fn iter(&self) -> impl Iterator<Item = (&String, &T)> {
        self.rows.iter()
    }

    pub fn ids_after(&self, id: &str) -> impl Iterator<Item = &String> + use<'_, T> {
        self.rows.range::<str, _>((Bound::Excluded(id), Bound::Unbounded)).map(|(id, _)| id)
    }

    pub fn inside(&self, parent: &str) -> impl Iterator<Item = (&String, &T)> + use<'_, T> {
        self.children.get(parent).into_iter().flatten().map(|id| (id, &self.rows[id]))
    }

    pub fn count_inside(&self, parent: &str) -> usize {
        self.children.get(parent).map_or(0, BTreeSet::len)
    }

    pub fn ids_inside(&self, parent: &str) -> Vec<String> {
        self.inside(parent).map(|(id, _)| id.clone()).collect()
    }

    pub fn update_inside(&mut self, parent: &str, mut change: impl FnMut(&mut T)) {
        self.ids_inside(parent).iter().for_each(|id| self.update(id, &mut change));
    }
}

/// For ids that the cloud's own invariants vouch for.
impl<T, Id: AsRef<str>> Index<Id> for Table<T> {
    type Output = T;

    fn index(&self, id: Id) -> &T {
        &self.rows[id.as_ref()]
    }
}
