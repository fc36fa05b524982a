//! Writes that `--allow` let through. Nothing can be said of what they made once anything went wrong around them.

use std::collections::HashSet;

use itertools::Itertools;

use super::steps::entries_of;
use crate::journal::{self, Entry, Event};
use chaos_suite::{Outcome, Step};

/// Those that took effect or may have, as `service:Action`.
pub fn untracked_writes(entries: &[Entry]) -> Vec<String> {
    let answered: HashSet<u64> = journal::calls(entries).map(|call| call.number).collect();
    let action = |entry: &Entry| match &entry.event {
        Event::Call(call) if call.untracked => Some(call.call.qualified()),
        Event::UntrackedIntent { call, action } if !answered.contains(call) => Some(action.clone()),
        _ => None,
    };
    entries.iter().filter_map(action).unique().collect()
}

/// Why what those writes made may remain, if it may.
pub fn untracked_doubt(entries: &[Entry]) -> Option<String> {
    let (header, writes) = (journal::header(entries)?, untracked_writes(entries));
    if header.is_embedded || writes.is_empty() {
        return None;
    }
    let steps = &header.scenario.steps;
    let was_struck = |entry: &Entry| match &entry.event {
        Event::Call(call) => call.fault.is_some() || call.untracked && call.took_effect.is_none(),
        event => matches!(event, Event::Signal { .. }),
    };
    let struck = (1..=steps.len() + 1).find(|number| {
        let own = entries_of(entries, *number);
        own.iter().any(was_struck) && !untracked_writes(own).is_empty()
    });
    let last_destroy = entries.iter().rev().find_map(|entry| match entry.event {
        Event::AttemptEnded { step, outcome, .. }
            if steps.get(step.wrapping_sub(1)).is_none_or(Step::is_full_destroy) =>
        {
            Some(outcome)
        }
        _ => None,
    });
    let what = match (struck, last_destroy) {
        (Some(number), _) => format!("a fault or signal struck step {number}"),
        (_, Some(outcome)) if outcome != Outcome::Success => "the destroy failed".into(),
        _ if !entries.iter().any(|entry| matches!(entry.event, Event::End { .. })) => "the run was stopped".into(),
        _ => return None,
    };
    Some(format!(
        "{what}, and chaos cannot track or sweep what these made, so look for it yourself: {}",
        writes.join(", ")
    ))
}
