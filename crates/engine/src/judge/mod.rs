//! A pure function from a journal to a verdict.

mod diagnosis;
mod leaks;
mod origin;
mod pins;
mod standing;
mod steps;
mod strike;
mod trial;
mod untracked;
mod verdict;

use std::collections::HashSet;

use itertools::Itertools;

pub use self::diagnosis::{Blame, Code, Diagnosis, Harm, Remedy};
pub use self::leaks::{is_among, makers, tracked_ids};
pub use self::origin::{address_of, lost, without_keys};
pub use self::standing::standing;
pub use self::steps::{entries_of, judge_step, summarise};
pub use self::strike::{Blow, Strike};
pub use self::untracked::{untracked_doubt, untracked_writes};
pub use self::verdict::*;
use crate::journal::{self, CallRecord, Cause, Entry, Event, Header, Planned, RuleId, Saved};
use chaos_core::cloud::{NO_ANSWER, NOT_MODELLED, REFUSED};
use chaos_suite::{Fault, FindingKind, Outcome, Scenario, Verb};

/// The reason for skipping a scenario that the run did not get to the end of.
pub const CANCELLED: &str = "the run was cancelled";

const UNMODELLED_HINT: &str = "hint: leave that resource out of the program, or run against an account or an emulator with \
                               --cloud, --account and --endpoint, and let the call through with --allow";

pub fn judge(planned: &Planned, saved: &Saved) -> Verdict {
    let (entries, mut verdict) = (&saved.entries[..], Verdict { planned: planned.clone(), ..Verdict::default() });
    let Some(header) = journal::header(entries) else {
        let reason = saved
            .damage
            .map_or("it has no journal: the run ended before it started".into(), |damage| damage.to_string());
        return Verdict { status: Status::Error, reason: Some(reason), ..verdict };
    };
    if let Some(reason) =
        entries.iter().find_map(|entry| if let Event::Skipped { reason } = &entry.event { Some(reason) } else { None })
    {
        return Verdict {
            reason: Some(reason.clone()),
            is_complete: true,
            was_cancelled: reason == CANCELLED,
            ..verdict
        };
    }
    let scenario = &header.scenario;
    verdict.clock = Some(header.clock);
    (verdict.duration_s, verdict.wall_s) = entries.last().map_or((0.0, 0.0), |last| (last.t, last.wall));
    judge_steps(scenario, entries, &mut verdict);
    verdict.findings.extend(unfired(scenario, entries, &verdict.steps));
    verdict.findings.extend(wasted(scenario, entries));
    let mut errors = collect(header, saved, &mut verdict);
    standing::leave_out(&planned.standing, entries, &mut verdict.findings);
    let was_cancelled = verdict.was_cancelled;
    let missed_pins = pins::apply(&scenario.expect, &mut verdict.findings, verdict.leaks_were_judged);

    if let Some(call) = journal::calls(entries).find(|call| has_code(call, NO_ANSWER))
        && verdict.findings.iter().any(Finding::fails)
    {
        let error = call.error.as_ref().map_or("", |error| &error.message);
        errors.push(format!(
            "{} got no answer through no injected fault, so the findings may not be the tool's: {error}",
            call.call.action
        ));
    }

    let is_unmodelled = journal::calls(entries).any(|call| has_code(call, NOT_MODELLED));
    if !errors.is_empty() || was_cancelled {
        // A scenario that was cut short says nothing about the tool. What it really left behind still matters.
        let is_fact =
            |finding: &Finding| matches!(finding.kind, FindingKind::Leak | FindingKind::Refused | FindingKind::Held);
        verdict.findings.retain(|finding| is_fact(finding) && !(is_unmodelled && header.is_embedded));
    } else {
        verdict.findings.extend(missed_pins);
        verdict.outcome = planned
            .trial
            .as_ref()
            .filter(|trial| !trial.confirms)
            .map(|trial| trial::classify(trial, scenario, entries, &mut verdict));
    }
    for finding in &mut verdict.findings {
        (finding.origin, finding.refusal) = (origin::of(entries, finding), last_refusal(entries, finding.step));
    }
    verdict.strike = Strike::first_in(entries);
    if !header.is_embedded && !verdict.blocked.is_empty() {
        errors.push(format!("{} could not be swept", chaos_core::text::count(verdict.blocked.len(), "resource")));
    }
    (verdict.status, verdict.reason) = match () {
        () if !errors.is_empty() => (Status::Error, Some(errors.into_iter().unique().take(5).join("\n"))),
        () if was_cancelled => (Status::Skipped, Some(CANCELLED.into())),
        () if verdict.findings.iter().any(Finding::fails) => (Status::Failed, None),
        () => (Status::Passed, None),
    };
    verdict
}

/// The last write of a step that the cloud itself refused.
fn last_refusal(entries: &[Entry], step: Option<usize>) -> Option<(String, String)> {
    let mut writes = journal::calls(entries_of(entries, step?)).rev().filter(|call| call.call.write);
    writes.find_map(|call| Some((call.call.action.clone(), call.error.as_ref()?.code.clone())))
}

fn has_code(call: &CallRecord, code: &str) -> bool {
    call.error.as_ref().is_some_and(|error| error.code == code)
}

fn judge_steps(scenario: &Scenario, entries: &[Entry], verdict: &mut Verdict) {
    for (number, step) in (1..).zip(&scenario.steps) {
        verdict.steps.push(summarise(step.verb, entries_of(entries, number)));
        verdict.findings.extend(judge_step(step, number, entries));
    }
    let (number, own) = (scenario.steps.len() + 1, entries_of(entries, scenario.steps.len() + 1));
    if own.is_empty() {
        return;
    }
    let added = StepResult { added: true, ..summarise(Verb::Destroy, own) };
    if let Some(outcome) = added.outcome.filter(|outcome| *outcome != Outcome::Success) {
        let how = if steps::was_signalled(own, Cause::Stall) {
            "was stopped after 5 minutes of nothing but refusals".into()
        } else {
            format!("ended in {outcome}")
        };
        // Only a write's last try counts, since a retry may have overcome its refusal.
        let refused = journal::calls(own)
            .rev()
            .unique_by(|call| &call.call)
            .filter(|call| call.call.write && call.error.is_some())
            .map(|call| (call, leaks::holders(own, call)))
            .collect_vec();
        // A refusal that something explains says more than one that the tool quotes, and that more than a later one.
        let is_quoted = |call: &CallRecord| {
            added.error.as_ref().zip(call.error.as_ref()).is_some_and(|(said, error)| said.contains(&error.code))
        };
        let message = match refused.iter().min_by_key(|(call, holders)| (holders.is_empty(), !is_quoted(call))) {
            Some((CallRecord { call, error: Some(error), .. }, _)) => {
                let holders = refused.iter().flat_map(|(_, holders)| holders).unique().take(3).join("; ");
                let why = if holders.is_empty() { holders } else { format!(" ({holders})") };
                format!("the final destroy {how}: {} got {error}{why}", call.action)
            }
            _ => steps::with_error(format!("the final destroy {how}"), &added),
        };
        verdict.findings.push(Finding::new(FindingKind::Stuck, number, message));
    }
    verdict.steps.push(added);
}

fn unfired(scenario: &Scenario, entries: &[Entry], results: &[StepResult]) -> Vec<Finding> {
    let fired: HashSet<RuleId> = journal::calls(entries).filter_map(|call| Some(call.fault.as_ref()?.rule)).collect();
    let ran = |step: usize| {
        step.checked_sub(1).and_then(|index| results.get(index)).is_some_and(|result| result.outcome.is_some())
    };
    let mut findings = Vec::new();
    let mut check = |step: Option<usize>, faults: &[Fault]| {
        for (index, fault) in faults.iter().enumerate().filter(|(_, fault)| fault.probability.is_none()) {
            // A rule on the scenario had its chance only if all its steps ran.
            let had_its_chance = match step {
                Some(step) => ran(step),
                None => (1..=scenario.steps.len())
                    .filter(|step| fault.steps.is_empty() || fault.steps.contains(step))
                    .all(ran),
            };
            if had_its_chance && !fired.contains(&RuleId { step, index }) {
                let message =
                    format!("the fault {} on {} never fired, so the scenario proved nothing", fault.inject, fault.call);
                findings.push(Finding::new(FindingKind::Unfired, step, message));
            }
        }
    };
    check(None, &scenario.faults);
    (1..).zip(&scenario.steps).for_each(|(number, step)| check(Some(number), &step.faults));
    for (number, step) in (1..).zip(&scenario.steps).filter(|(number, _)| ran(*number)) {
        let Some(interrupt) = step.interrupt.as_ref().filter(|interrupt| interrupt.probability.is_none()) else {
            continue;
        };
        if !steps::was_signalled(entries_of(entries, number), Cause::Interrupt) {
            let at = interrupt.elapsed.map_or(format!("at {}", interrupt.call), |elapsed| format!("after {elapsed}"));
            findings.push(Finding::new(
                FindingKind::Unfired,
                number,
                format!("the interrupt {at} never fired, so the scenario proved nothing"),
            ));
        }
    }
    findings
}

/// Steps that accept any outcome, and whose lost reply or signal struck only writes that the cloud refused anyway.
fn wasted(scenario: &Scenario, entries: &[Entry]) -> Vec<Finding> {
    let lenient = (1..).zip(&scenario.steps).filter(|(_, step)| step.expect.outcome == Some(Outcome::Any));
    let finding = |(number, _)| {
        let struck =
            journal::calls(entries_of(entries, number)).filter(|call| call.fault.is_some() || call.signal.is_some());
        let refusal = |call: &CallRecord| {
            // A late call that is refused has shown that it does no harm.
            let is_lost = |inject| Blow::of(inject) == Blow::LostAnswer && inject != chaos_suite::Inject::Late;
            let loses_reply = call.fault.as_ref().is_none_or(|fault| is_lost(fault.inject));
            let error =
                call.error.as_ref().filter(|_| loses_reply && call.call.write && call.took_effect == Some(false))?;
            Some(format!(
                "the fault struck {}, which made nothing, so the scenario proved nothing: {error}",
                call.call.action
            ))
        };
        let first = struck.map(refusal).collect::<Option<Vec<_>>>()?.into_iter().next()?;
        Some(Finding::new(FindingKind::Unfired, number, first))
    };
    lenient.filter_map(finding).collect()
}

/// Takes in the events that speak for themselves. Returns the errors.
fn collect(header: &Header, saved: &Saved, verdict: &mut Verdict) -> Vec<String> {
    let entries = &saved.entries;
    let mut errors = Vec::from_iter(saved.damage.map(|damage| damage.to_string()));
    let (mut end, mut was_swept, mut findings) = (None, false, Vec::new());
    for (position, entry) in entries.iter().enumerate() {
        match &entry.event {
            Event::Call(call) => {
                findings.extend(leaks::taken_along(&entries[..position], call));
                let changed = call.foreign.iter().map(|own| format!("{} {} ({})", own.kind, own.id, call.call.action));
                verdict.foreign_changed.extend(changed);
                match call.error.as_ref().map(|error| (error.code.as_str(), &error.message)) {
                    Some((NOT_MODELLED, message)) => {
                        errors.push(format!("{}: {message}\n{UNMODELLED_HINT}", call.call.action))
                    }
                    Some((REFUSED, message)) => findings.push(Finding::new(
                        FindingKind::Refused,
                        call.step,
                        format!("{} was refused: {message}", call.call.action),
                    )),
                    _ => {}
                }
            }
            Event::Inventory { step, gone, held, .. } => {
                for handle in gone {
                    let message =
                        format!("{} {} is in the tool's state, but it is gone or has failed", handle.kind, handle.id);
                    findings.push(Finding::new(FindingKind::Ghost, *step, message).about(handle));
                }
                for held in held {
                    let message = format!("{} {} is deleted, but still holds {}", held.by.kind, held.by.id, held.what);
                    findings.push(Finding::new(FindingKind::Held, *step, message).about(&held.by));
                }
            }
            Event::FinalInventory { resources } => {
                verdict.leaks_were_judged = true;
                findings.extend(leaks::leaks(&entries[..position], resources));
            }
            Event::Swept(swept) => {
                was_swept = true;
                verdict.swept = swept.deleted.iter().map(|handle| handle.id.clone()).collect();
                verdict.kept = swept.kept.iter().map(|handle| handle.id.clone()).collect();
                verdict.remaining = swept.remaining.iter().map(|left| left.handle.id.clone()).collect();
                verdict.blocked.clone_from(&swept.remaining);
            }
            Event::Recovered { address, by } => verdict.recovered.push((address.clone(), *by)),
            Event::NotMade { addresses } => verdict.assumptions.retain(|own| !addresses.contains(&own.address)),
            Event::Assumed { assumptions } => verdict.assumptions.extend(assumptions.iter().cloned()),
            Event::Saved { by } => drop(verdict.shortcut.get_or_insert(*by)),
            Event::Error { message } => errors.push(message.clone()),
            Event::End { cancelled } => end = Some(*cancelled),
            _ => {}
        }
    }
    verdict.findings.extend(findings.into_iter().unique_by(|finding| (finding.kind, finding.message.clone())));
    verdict.untracked = untracked_writes(entries);
    verdict.foreign_changed = verdict.foreign_changed.drain(..).unique().collect();
    errors.extend(untracked_doubt(entries));
    if end.is_none() {
        errors.push("its journal has no end: the run was stopped before this scenario was torn down".into());
    }
    if !was_swept && !header.is_embedded {
        let deleted: HashSet<&str> =
            journal::calls(entries).flat_map(|call| &call.deleted).map(String::as_str).collect();
        let made = journal::calls(entries).flat_map(|call| &call.created).unique_by(|handle| handle.key());
        verdict.remaining =
            made.filter(|handle| !deleted.contains(handle.key())).map(|handle| handle.id.clone()).collect();
    }
    (verdict.is_complete, verdict.was_cancelled) = (end.is_some(), end == Some(true));
    errors
}

#[cfg(test)]
mod tests {
    use chaos_core::cloud::{ApiError, Call};

    use super::*;

    #[test]
    fn a_stuck_destroy_does_not_quote_a_refusal_that_a_retry_overcame() {
        let write = |action: &str, is_refused: bool| {
            let call = Call { action: action.into(), write: true, ..Call::default() };
            let error = is_refused.then(|| ApiError::new(400, "InUse", "it is in use"));
            Event::Call(CallRecord { step: 1, call, error, ..CallRecord::default() }.into())
        };
        let events = [
            Event::StepStarted { step: 1 },
            write("DeleteForest", true),
            write("DeleteTree", true),
            write("DeleteTree", false),
            Event::AttemptEnded { step: 1, outcome: Outcome::Failure, error: None, changes: None },
            Event::StepEnded { step: 1 },
        ];
        let mut verdict = Verdict::default();
        judge_steps(&Scenario::default(), &events.map(Entry::first), &mut verdict);
        assert_eq!(
            verdict.findings[0].message,
            "the final destroy ended in failure: DeleteForest got InUse: it is in use"
        );
    }
}
