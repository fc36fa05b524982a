//! How a trial differs from a clean run, which has no finding and no step that fails.

use super::verdict::{Finding, TrialOutcome, Verdict};
use crate::journal::{Entry, Event, Saving, Trial};
use chaos_suite::{FindingKind, Outcome, Scenario};

pub fn classify(trial: &Trial, scenario: &Scenario, entries: &[Entry], verdict: &mut Verdict) -> TrialOutcome {
    if entries.iter().any(|entry| matches!(entry.event, Event::Saved { by: Saving::Together })) {
        return TrialOutcome::Clean;
    }
    let has = |kind| verdict.findings.iter().any(|finding| finding.kind == kind);
    if has(FindingKind::Unfired) {
        verdict.findings.retain(|finding| finding.kind != FindingKind::Unfired);
        if !verdict.findings.iter().any(Finding::fails) {
            return TrialOutcome::Unreached;
        }
    }
    let has = |kind| verdict.findings.iter().any(|finding| finding.kind == kind);
    let hit = scenario.first_struck().unwrap_or_default();
    let Some(step) = verdict.steps.get(hit) else { return TrialOutcome::Unreached };
    let went_well = step.outcome == Some(Outcome::Success);
    let is_stuck =
        [FindingKind::Stuck, FindingKind::Expectation, FindingKind::Drift, FindingKind::Refused].into_iter().any(has);
    let is_lost =
        verdict.findings.iter().any(|finding| finding.kind == FindingKind::Leak && finding.tracked != Some(true));
    let made_it =
        verdict.findings.iter().any(|finding| finding.call.as_ref() == Some(&trial.call) && finding.fault.is_some());
    let rerun_failed = verdict
        .findings
        .iter()
        .any(|finding| finding.kind == FindingKind::Expectation && finding.step == Some(hit + 2));
    match () {
        () if rerun_failed => TrialOutcome::Stuck,
        () if is_lost && went_well && made_it => TrialOutcome::Twin,
        () if is_lost => TrialOutcome::Leak,
        () if is_stuck => TrialOutcome::Stuck,
        () if has(FindingKind::Leak) => TrialOutcome::Leak,
        () if has(FindingKind::Ghost) => TrialOutcome::Ghost,
        () if went_well || !trial.inject.is_transient() => TrialOutcome::Clean,
        () => {
            let message = format!("step {} ({}) failed once, and running it again recovered", hit + 1, step.verb);
            let finding = Finding::new(FindingKind::Expectation, hit + 1, super::steps::with_error(message, step));
            verdict.findings.push(finding);
            TrialOutcome::Recovered
        }
    }
}
