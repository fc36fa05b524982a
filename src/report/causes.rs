//! An exploration's findings, grouped by cause and put in plain words.

use itertools::Itertools;
use serde::Serialize;

use crate::judge::{Finding, TrialOutcome, Verdict};
use crate::suite::FindingKind;

#[derive(Clone, Serialize)]
pub struct Cause {
    pub call: String,
    pub driver: String,
    pub outcome: TrialOutcome,
    pub explanation: String,
    /// The trials that show it.
    pub trials: Vec<String>,
    /// Whether a baseline has all of them.
    pub accepted: bool,
    /// The suite that replays it, once a second run has confirmed it.
    pub found: Option<String>,
}

/// What happened to the call, for faults that the tool cannot tell apart.
fn trigger(inject: &str, call: &str) -> String {
    match inject {
        "drop_reply" | "error_after" => format!("{call} takes effect but its answer is lost"),
        "int" | "kill" => format!("the tool is stopped while it waits for {call}"),
        "error" => format!("{call} keeps failing for one run"),
        _ => format!("a read after {call} is out of date"),
    }
}

/// The finding that a trial's outcome rests on.
pub fn evidence(verdict: &Verdict) -> Option<&Finding> {
    let kinds: &[FindingKind] = match verdict.outcome? {
        TrialOutcome::Clean | TrialOutcome::Unreached => return None,
        TrialOutcome::Leak | TrialOutcome::Twin => &[FindingKind::Leak],
        TrialOutcome::Ghost => &[FindingKind::Ghost],
        TrialOutcome::Stuck | TrialOutcome::Recovered => {
            &[FindingKind::Expectation, FindingKind::Drift, FindingKind::Refused, FindingKind::Stuck]
        }
    };
    kinds.iter().find_map(|kind| {
        verdict.findings.iter().filter(|finding| finding.kind == *kind).min_by_key(|finding| finding.tracked)
    })
}

pub fn explain(verdict: &Verdict) -> Option<String> {
    let (trial, finding) = (verdict.planned.trial.as_ref()?, evidence(verdict)?);
    let lost =
        verdict.findings.iter().filter(|finding| finding.kind == FindingKind::Leak && finding.tracked != Some(true));
    let lost = lost.filter_map(|leak| leak.resource_type.as_deref()).sorted().dedup().join(" and ");
    let kind = finding.resource_type.as_deref().unwrap_or("resource");
    let effect = match verdict.outcome? {
        TrialOutcome::Twin => format!(
            "the tool makes a second {kind} and reports success. The first is in no state, and outlives the destroy"
        ),
        TrialOutcome::Leak => format!("the destroy leaves behind: {}", if lost.is_empty() { kind } else { &lost }),
        TrialOutcome::Ghost => format!("the tool's state keeps a {kind} that does not exist"),
        TrialOutcome::Stuck if lost.is_empty() => "running the tool again does not recover".into(),
        TrialOutcome::Stuck => {
            format!("the tool loses track of the {lost}, and running it again fails on what is already there")
        }
        _ => "the tool fails where it could have tried again. The next run recovers".into(),
    };
    Some(format!("When {}, {effect}.", trigger(&trial.inject, &trial.call)))
}

/// Trials with the same cause, the worst causes first.
pub fn group(verdicts: &[Verdict]) -> Vec<Vec<&Verdict>> {
    let explained = verdicts.iter().filter_map(|verdict| {
        Some(((std::cmp::Reverse(verdict.outcome), explain(verdict)?, verdict.planned.column()), verdict))
    });
    explained.into_group_map().into_iter().sorted_by(|a, b| a.0.cmp(&b.0)).map(|(_, group)| group).collect()
}

pub fn reproduces(second: &Verdict, first: &Verdict) -> bool {
    let is_same = |finding: &Finding, original: &Finding| {
        (finding.kind, &finding.resource_type, finding.tracked)
            == (original.kind, &original.resource_type, original.tracked)
    };
    let has_fired = second.findings.iter().all(|finding| finding.kind != FindingKind::Unfired);
    has_fired
        && evidence(first).is_some_and(|original| second.findings.iter().any(|finding| is_same(finding, original)))
}

pub fn causes(trials: &[Verdict], second_runs: &[Verdict]) -> Vec<Cause> {
    let cause = |group: Vec<&Verdict>| {
        let confirms = |second: &&Verdict| {
            group.iter().any(|first| {
                (&first.planned.name, first.planned.column()) == (&second.planned.name, second.planned.column())
                    && reproduces(second, first)
            })
        };
        Some(Cause {
            call: group[0].planned.trial.as_ref()?.call.clone(),
            driver: group[0].planned.column(),
            outcome: group[0].outcome?,
            explanation: explain(group[0])?,
            trials: group.iter().map(|verdict| verdict.planned.name.clone()).collect(),
            accepted: group.iter().all(|verdict| !verdict.findings.iter().any(Finding::fails)),
            found: second_runs.iter().find(confirms).and_then(|second| second.planned.trial.as_ref()?.found.clone()),
        })
    };
    group(trials).into_iter().filter_map(cause).collect()
}
