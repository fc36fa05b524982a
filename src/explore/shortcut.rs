//! Ending a trial once it has rejoined the clean run, whose remaining steps are known to pass.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::runner::Shortcut;
use chaos_core::cloud::Life;
use chaos_engine::journal::{self, Entry, Event};
use chaos_engine::judge::{entries_of, is_among, summarise, tracked_ids};
use chaos_suite::{Outcome, Verb};

#[derive(Default, PartialEq)]
struct Position {
    /// Live resources and what they hold, by type.
    cloud: BTreeMap<String, usize>,
    /// The addresses in the tool's state.
    state: Vec<String>,
}

/// Where things stand after a step. `None` if anything is lost, gone, pending or still being deleted.
fn position(entries: &[Entry], step: usize) -> Option<Position> {
    let (own, mut position) = (entries_of(entries, step), Position::default());
    let tracked = tracked_ids(own)?;
    let mut was_read = false;
    for entry in own {
        match &entry.event {
            Event::ToolState { pending, .. } if !pending.is_empty() => return None,
            Event::ToolState { resources, .. } => {
                position.state = resources.iter().map(|resource| resource.address.clone()).collect()
            }
            Event::Inventory { resources, gone, .. } => {
                let makers = chaos_engine::judge::makers(entries);
                let is_given = |id: &str| makers.get(id).is_some_and(|call| call.by_harness);
                let is_sound = |resource: &chaos_core::cloud::Resource| {
                    resource.life == Life::Alive && (is_among(resource, &tracked) || is_given(resource.key()))
                };
                was_read = gone.is_empty() && resources.iter().all(is_sound);
                for resource in resources {
                    let counts =
                        resource.holds.iter().map(|(kind, count)| (kind, *count)).chain([(&resource.handle.kind, 1)]);
                    counts.for_each(|(kind, count)| *position.cloud.entry(kind.clone()).or_default() += count);
                }
            }
            _ => {}
        }
    }
    position.state.sort();
    was_read.then_some(position)
}

fn writes(entries: &[Entry], steps: std::ops::RangeInclusive<usize>) -> BTreeMap<String, usize> {
    let done = journal::calls(entries)
        .filter(|call| call.call.write && call.took_effect == Some(true) && steps.contains(&call.step));
    done.fold(BTreeMap::new(), |mut counts, call| {
        *counts.entry(call.call.action.clone()).or_default() += 1;
        counts
    })
}

pub fn has_succeeded(entries: &[Entry], step: usize) -> bool {
    summarise(Verb::default(), entries_of(entries, step)).outcome == Some(Outcome::Success)
}

/// A trial whose fault is in step `hit` has rejoined when that step, or its rerun, has succeeded, has made
/// every write of the clean run's step, and has left the same resources in the cloud and in the state.
pub fn rejoins(clean: &[Entry], clean_step: usize, hit: usize) -> Option<Shortcut> {
    let (expected, expected_writes) = (position(clean, clean_step)?, writes(clean, clean_step..=clean_step));
    Some(Arc::new(move |entries, step| {
        let made = writes(entries, hit..=step);
        (hit..=hit + 1).contains(&step)
            && has_succeeded(entries, step)
            && position(entries, step).as_ref() == Some(&expected)
            && expected_writes.iter().all(|(action, count)| made.get(action) >= Some(count))
    }))
}
