//! Ending a trial once it has rejoined the clean run, whose remaining steps are known to pass.

use std::collections::BTreeMap;
use std::sync::Arc;

use parking_lot::Mutex;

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

/// How often each action took effect.
type Writes = BTreeMap<String, usize>;

fn writes(entries: &[Entry], steps: std::ops::RangeInclusive<usize>) -> Writes {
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
    Some(Arc::new(move |entries, step| has_reached(entries, hit, step, &expected, &expected_writes)))
}

fn has_reached(entries: &[Entry], hit: usize, step: usize, expected: &Position, expected_writes: &Writes) -> bool {
    let made = writes(entries, hit..=step);
    (hit..=hit + 1).contains(&step)
        && has_succeeded(entries, step)
        && expected_writes.iter().all(|(action, count)| made.get(action) >= Some(count))
        && position(entries, step).as_ref() == Some(expected)
}

/// For the trials of a create that make the same part of a program. That part has no clean run, so those of them
/// that have passed their check and their destroy take its place.
pub fn rejoins_earlier_trials(hit: usize) -> Shortcut {
    let passed = Mutex::new(Vec::new());
    Arc::new(move |entries, step| {
        let (rerun, check, destroy) = (hit + 1, hit + 2, hit + 3);
        let has_passed = step == destroy
            && (rerun..=destroy).all(|step| has_succeeded(entries, step))
            && !entries_of(entries, check).iter().any(|entry| matches!(entry.event, Event::Planned { .. }))
            && position(entries, destroy).is_some_and(|left| left.state.is_empty());
        let reached = position(entries, rerun).filter(|_| has_passed);
        let mut passed = passed.lock();
        passed.extend(reached.map(|position| (position, writes(entries, hit..=rerun))));
        passed.iter().any(|(position, writes)| has_reached(entries, hit, step, position, writes))
    })
}
