//! What each step did, and whether that was as written.

use super::origin::type_in;
use super::verdict::{Finding, ResourceTime, StepResult};
use crate::journal::{self, Cause, Changes, Entry, Event, Tracked};
use chaos_core::cloud::{Life, Resource};
use chaos_core::text::seconds;
use chaos_suite::{Count, FindingKind, Outcome, Step, Verb};

/// The entries from a step's start up to the next step's.
pub fn entries_of(entries: &[Entry], number: usize) -> &[Entry] {
    let starts = |entry: &Entry| if let Event::StepStarted { step } = entry.event { Some(step) } else { None };
    let Some(first) = entries.iter().position(|entry| starts(entry) == Some(number)) else { return &[] };
    let length = entries[first + 1..].iter().position(|entry| starts(entry).is_some());
    &entries[first..length.map_or(entries.len(), |length| first + 1 + length)]
}

pub fn summarise(verb: Verb, entries: &[Entry]) -> StepResult {
    let mut result = StepResult { verb, started_s: entries.first().map(|entry| entry.t), ..StepResult::default() };
    let (mut last_outcome, rounded) = (None, |seconds: f64| (seconds * 1000.0).round() / 1000.0);
    for entry in entries {
        match &entry.event {
            Event::AttemptEnded { outcome, error, .. } => {
                result.attempts += 1;
                last_outcome = Some(*outcome);
                result.error.clone_from(error);
            }
            Event::StepEnded { .. } => {
                result.outcome = last_outcome;
                (result.duration_s, result.wall_s) =
                    (rounded(entry.t - entries[0].t), rounded(entry.wall - entries[0].wall));
            }
            Event::Call(call) if !call.by_harness => {
                result.calls += 1;
                result.faults_fired += usize::from(call.fault.is_some());
            }
            Event::Operation { address, action, started, succeeded } => result.resources.push(ResourceTime {
                address: address.clone(),
                action: action.clone(),
                duration_s: rounded(entry.t - started),
                succeeded: *succeeded,
            }),
            Event::ToolState { pending, .. } => result.pending.clone_from(pending),
            _ => {}
        }
    }
    result
}

pub fn was_signalled(entries: &[Entry], wanted: Cause) -> bool {
    entries.iter().any(|entry| matches!(entry.event, Event::Signal { cause, .. } if cause == wanted))
}

pub fn with_error(what: String, result: &StepResult) -> String {
    result.brief_error().map_or(what.clone(), |error| format!("{what}: {error}"))
}

/// A resource that a plan would change, and another of its type with the same id. Each undoes the other's settings.
fn rivals<'a>(whole: &'a [Entry], number: usize, changing: &[String]) -> Option<[&'a str; 2]> {
    let state = whole.iter().rev().find_map(|entry| match &entry.event {
        Event::ToolState { step, resources, .. } if *step <= number => Some(resources),
        _ => None,
    })?;
    state.iter().filter(|own| !own.id.is_empty() && changing.contains(&own.address)).find_map(|own| {
        let is_rival = |other: &&Tracked| other.id == own.id && other.address != own.address;
        let rival = state.iter().filter(is_rival).find(|other| type_in(&other.address) == type_in(&own.address))?;
        Some([&*own.address, &*rival.address])
    })
}

/// The step's missed expectations, and its drift. `whole` is the scenario's journal.
pub fn judge_step(step: &Step, number: usize, whole: &[Entry]) -> Vec<Finding> {
    let entries = entries_of(whole, number);
    let result = summarise(step.verb, entries);
    let Some(outcome) = result.outcome.filter(|_| !was_signalled(entries, Cause::Cancel)) else { return Vec::new() };
    let (expect, mut misses) = (&step.expect, Vec::new());
    let wanted = step.expected_outcome();
    // An interrupt that never fired is reported as that, and not twice.
    let is_unfired = expect.outcome.is_none() && wanted == Outcome::Interrupted && outcome == Outcome::Success;
    if wanted != outcome && wanted != Outcome::Any && !is_unfired {
        misses.push(with_error(format!("expected {wanted}, got {outcome}"), &result));
    } else if let Some(pattern) =
        expect.error.as_ref().filter(|pattern| !pattern.finds(result.error.as_deref().unwrap_or_default()))
    {
        misses.push(with_error(format!("expected an error that matches `{pattern}`, got {outcome}"), &result));
    }
    if let Some(least) = expect.min_duration.filter(|least| result.duration_s < least.0.as_secs_f64()) {
        misses.push(format!("expected it to take at least {least}, but it took {}", seconds(result.duration_s)));
    }
    if let Some(most) = expect.max_duration.filter(|most| result.duration_s > most.0.as_secs_f64()) {
        misses.push(format!("expected it to take at most {most}, but it took {}", seconds(result.duration_s)));
    }
    let mut compare = |expected: Option<Count>, actual: usize, what: String| {
        misses.extend(
            expected
                .filter(|expected| !expected.admits(actual))
                .map(|expected| format!("expected {expected} {what}, got {actual}")),
        );
    };
    compare(expect.attempts, result.attempts, "attempts".into());
    for (action, expected) in &expect.calls {
        let made = journal::calls(entries).filter(|call| !call.by_harness && call.call.matches(action)).count();
        compare(Some(*expected), made, format!("calls to {action}"));
    }
    let (mut drift, mut differing) = (None, String::new());
    for entry in entries {
        match (&entry.event, &step.changes) {
            (Event::Planned { addresses, arguments }, _) if !arguments.is_empty() => {
                differing = format!("; what differs is {}", arguments.join(", "));
                if let Some([one, other]) = rivals(whole, number, addresses) {
                    differing += &format!("; {one} has the same id as {other}, so they may overwrite each other");
                }
            }
            (Event::AttemptEnded { changes: Some(plan), .. }, Some(expected)) => {
                compare(expected.create, plan.create, "to create".into());
                compare(expected.update, plan.update, "to update".into());
                compare(expected.replace, plan.replace, "to replace".into());
                compare(expected.delete, plan.delete, "to delete".into());
            }
            (Event::AttemptEnded { changes: Some(plan), .. }, None) if *plan != Changes::default() => {
                let Changes { create, update, replace, delete } = plan;
                let message = format!(
                    "the plan is not empty: {create} to create, {update} to update, {replace} to replace, {delete} to delete{differing}"
                );
                drift = Some(Finding::new(FindingKind::Drift, number, message));
            }
            (Event::Inventory { resources, .. }, _) => {
                step.count.iter().for_each(|(kind, expected)| {
                    compare(Some(*expected), count(resources, kind), format!("live {kind}"))
                });
            }
            _ => {}
        }
    }
    let miss =
        |message| Finding::new(FindingKind::Expectation, number, format!("step {number} ({}): {message}", step.verb));
    misses.into_iter().map(miss).chain(drift).collect()
}

/// The live resources of a type, without what comes with a VPC.
pub fn count(resources: &[Resource], kind: &str) -> usize {
    let live = resources.iter().filter(|resource| resource.life == Life::Alive);
    live.map(|resource| {
        usize::from(resource.handle.kind == kind && resource.is_standing()) + resource.holds.get(kind).unwrap_or(&0)
    })
    .sum()
}
