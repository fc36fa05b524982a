//! The places in a clean run where a fault could strike, with equivalent ones taken together.

use std::collections::{BTreeMap, BTreeSet};

use indexmap::IndexMap;
use itertools::Itertools;

use crate::cloud::{Call, unnumbered};
use crate::journal::{self, CallRecord, Entry};
use crate::suite::Text;

/// How many of the reads that follow a write are tried.
const READS: usize = 3;

pub struct Point {
    /// From 1.
    pub step: usize,
    pub action: String,
    /// What tells it from other calls of its name in the step, if there are any.
    pub label: String,
    /// The same for a row of the grid, where one parameter may have to stand for many.
    pub brief_label: String,
    pub conditions: IndexMap<String, Text>,
    pub skip: u64,
    pub creates: bool,
    pub has_token: bool,
    /// Reads that would show what it made: their action, and how many of that action come before.
    pub hideable: Vec<(String, u64)>,
    /// Likewise for reads that had been made before, and so have an answer to repeat.
    pub repeated: Vec<(String, u64)>,
}

type Shape = BTreeSet<(String, String)>;

/// Calls with the same parameter names and switches do the same kind of thing: twenty subnets are one.
fn shape(call: &Call) -> Shape {
    let is_telling = |name: &str| {
        !name.to_lowercase().starts_with("tag") && !matches!(name, "ClientToken" | "Description" | "AvailabilityZone")
    };
    let value = |value: &str| if matches!(value, "true" | "false") { value.into() } else { "*".into() };
    call.params.iter().filter(|(name, _)| is_telling(name)).map(|(name, own)| (unnumbered(name), value(own))).collect()
}

/// In an order that does not depend on the order of parallel calls.
pub fn points(entries: &[Entry]) -> Vec<Point> {
    let calls = journal::calls(entries).filter(|call| !call.by_harness).collect_vec();
    let mut by_action: BTreeMap<(usize, &str), Vec<(usize, Shape)>> = BTreeMap::new();
    for (position, call) in calls
        .iter()
        .enumerate()
        .filter(|(_, call)| call.call.write && call.took_effect == Some(true) && call.call.service != "sts")
    {
        by_action.entry((call.step, &call.call.action)).or_default().push((position, shape(&call.call)));
    }
    let mut points = Vec::new();
    for all in by_action.values() {
        for (position, own) in all.iter().unique_by(|(_, shape)| shape).sorted_by_key(|(_, shape)| shape) {
            let distinct = own.iter().filter(|entry| !all.iter().all(|(_, other)| other.contains(entry))).collect_vec();
            let earlier = all
                .iter()
                .filter(|(before, other)| before < position && distinct.iter().all(|entry| other.contains(entry)));
            let name =
                |(name, value): &&(String, String)| if value == "*" { name.clone() } else { format!("{name}={value}") };
            let has_siblings = all.iter().any(|(_, other)| other != own);
            let label =
                if has_siblings && distinct.is_empty() { "plain".into() } else { distinct.iter().map(name).join(", ") };
            let is_its_alone = |entry: &&_| all.iter().all(|(_, other)| other == own || !other.contains(*entry));
            let most_telling =
                distinct.iter().copied().filter(is_its_alone).max_by_key(|(name, _)| name.matches('.').count());
            let most_telling = most_telling.filter(|_| distinct.len() > 2);
            let (call, (before, after)) = (calls[*position], calls.split_at(*position));
            let reads = after.iter().filter(|read| read.step == call.step && !read.call.write && is_about(read, call));
            let reads = reads.copied().collect_vec();
            points.push(Point {
                step: call.step,
                action: call.call.action.clone(),
                brief_label: most_telling.map_or(label.clone(), |entry| name(&entry)),
                label,
                conditions: distinct.iter().map(|(name, value)| (name.clone(), Text(value.clone()))).collect(),
                skip: earlier.count() as u64,
                creates: !call.created.is_empty(),
                has_token: call.call.params.get("ClientToken").is_some(),
                hideable: numbered(reads.iter().filter(|_| call.made.is_some())),
                repeated: numbered(reads.iter().filter(|read| before.iter().any(|earlier| earlier.call == read.call))),
            });
        }
    }
    points
}

/// Whether a read names what a write made or changed.
fn is_about(read: &CallRecord, write: &CallRecord) -> bool {
    let is_subject = |id: &str| match &write.made {
        Some(made) => made == id,
        None => write.call.params.iter().any(|(name, value)| name.contains("Id") && value == id),
    };
    read.call.params.iter().any(|(_, value)| is_subject(value))
}

fn numbered<'a>(reads: impl Iterator<Item = &'a &'a CallRecord>) -> Vec<(String, u64)> {
    let actions = reads.take(READS).map(|read| read.call.action.clone()).collect_vec();
    (0..)
        .zip(&actions)
        .map(|(index, action)| {
            (action.clone(), actions[..index].iter().filter(|earlier| *earlier == action).count() as u64)
        })
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cloud::Params;
    use crate::journal::Event;

    #[test]
    fn like_writes_are_one_point_and_unlike_ones_get_labels_that_tell_them_apart() {
        let write = |form: &str| {
            let call = Call { write: true, params: Params::decode(form.as_bytes()), ..Call::default() };
            let record = CallRecord { call, took_effect: Some(true), ..CallRecord::default() };
            Entry { t: 0.0, wall: 0.0, event: Event::Call(Box::new(record)) }
        };
        let forms = ["Name=a", "Name=b&Tag.1.Key=k", "Name=a&id=1&type=t&links.1.id=2", "Name=a&Public=true"];
        let labels = points(&forms.map(write)).into_iter().map(|point| [point.label, point.brief_label]).collect_vec();
        assert_eq!(labels, [["plain"; 2], ["Public=true"; 2], ["id, links.id, type", "links.id"]]);
    }
}
