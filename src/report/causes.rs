//! An exploration's findings, grouped by cause and put in plain words.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use itertools::Itertools;
use serde::Serialize;

use chaos_engine::journal::Injection;
use chaos_engine::judge::{Blow, Diagnosis, Finding, Origin, TrialOutcome, Verdict};
use chaos_suite::FindingKind;

#[derive(Clone, Serialize)]
pub struct Cause {
    pub call: String,
    pub driver: String,
    pub outcome: TrialOutcome,
    pub explanation: String,
    /// What the tool said, where the finding is that it failed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    #[serde(flatten)]
    pub origin: Origin,
    #[serde(flatten)]
    pub diagnosis: Option<Diagnosis>,
    /// The trials that show it.
    pub trials: Vec<String>,
    /// Whether a baseline has all of them.
    pub accepted: bool,
    /// The suite that replays it, once a second run has confirmed it.
    pub found: Option<String>,
}

fn blow_of(inject: Injection) -> Blow {
    match inject {
        Injection::DropReply | Injection::ErrorAfter | Injection::Late => Blow::LostAnswer,
        Injection::Int | Injection::Kill => Blow::Stop,
        Injection::Error => Blow::Error,
        Injection::Hide | Injection::Stale | Injection::Nothing => Blow::OldRead,
    }
}

fn describe(blow: Blow, calls: &str) -> String {
    match blow {
        Blow::LostAnswer => format!("{calls} takes effect but its answer is lost"),
        Blow::Stop => format!("the tool is stopped while it waits for {calls}"),
        Blow::Error => format!("{calls} keeps failing for one run"),
        Blow::OldRead => format!("a read after {calls} is out of date"),
    }
}

/// The finding that a trial's outcome rests on.
fn evidence(verdict: &Verdict) -> Option<&Finding> {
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

/// The finding that names a resource, where the evidence is only that a step failed because of it.
fn subject(verdict: &Verdict) -> Option<&Finding> {
    let lost = verdict.findings.iter().find(|own| own.kind == FindingKind::Leak && own.tracked == Some(false));
    evidence(verdict).map(|own| if own.id.is_some() { own } else { lost.unwrap_or(own) })
}

/// The distinct words, as in "a, b and c".
fn listed<'a>(words: impl Iterator<Item = &'a str>, conjunction: &str) -> String {
    match &words.unique().collect_vec()[..] {
        [most @ .., last] if !most.is_empty() => format!("{} {conjunction} {last}", most.join(", ")),
        few => few.concat(),
    }
}

/// The types that leaked without the tool knowing of them. Empty if there are none.
fn lost_types(verdict: &Verdict) -> String {
    let lost =
        verdict.findings.iter().filter(|finding| finding.kind == FindingKind::Leak && finding.tracked != Some(true));
    listed(lost.filter_map(|leak| leak.resource_type.as_deref()).sorted(), "and")
}

fn effect(verdict: &Verdict) -> Option<String> {
    let (kind, lost) = (evidence(verdict)?.resource_type.as_deref().unwrap_or("resource"), lost_types(verdict));
    Some(match verdict.outcome? {
        TrialOutcome::Twin => format!(
            "the tool makes a second {kind} and reports success. The first is in no state, and outlives the destroy"
        ),
        TrialOutcome::Leak => format!("the destroy leaves behind: {}", if lost.is_empty() { kind } else { &lost }),
        TrialOutcome::Ghost => format!("the tool's state keeps a {kind} that does not exist"),
        TrialOutcome::Stuck if lost.is_empty() => "running the tool again does not recover".into(),
        TrialOutcome::Stuck => format!("the tool loses track of the {lost}, and running it again does not recover"),
        _ => "the tool fails where it could have tried again. The next run recovers".into(),
    })
}

/// One sentence for trials that share a cause.
pub fn explain(group: &[&Verdict]) -> Option<String> {
    let first = group.first()?;
    let calls = group.iter().filter_map(|verdict| Some(&*verdict.planned.trial.as_ref()?.call));
    let calls = listed(calls, "or");
    Some(format!("When {}, {}.", describe(blow_of(first.planned.trial.as_ref()?.inject), &calls), effect(first)?))
}

/// What one trial has found, and where.
pub fn headline(verdict: &Verdict) -> Option<String> {
    let (sentence, origin) = (explain(&[verdict])?, &subject(verdict)?.origin);
    let place = origin.file.as_ref().zip(origin.line).map(|(file, line)| format!(" ({file}:{line})"));
    let address = origin.address.as_ref().map(|address| format!("{address}{}: ", place.unwrap_or_default()));
    Some(address.unwrap_or_default() + &sentence)
}

fn tools_error(verdict: &Verdict) -> Option<String> {
    let step = evidence(verdict).filter(|finding| finding.kind != FindingKind::Leak)?.step?;
    verdict.steps.get(step.checked_sub(1)?)?.brief_error()
}

/// Trials with the same cause, the worst causes first.
pub fn group(verdicts: &[Verdict]) -> Vec<Vec<&Verdict>> {
    let mut groups = BTreeMap::<_, Vec<&Verdict>>::new();
    for verdict in verdicts {
        let Some((trial, effect)) = verdict.planned.trial.as_ref().zip(effect(verdict)) else { continue };
        let trigger = blow_of(trial.inject);
        // A stop loses whatever is being made at that moment, whichever call it is timed by.
        let call = (trigger != Blow::Stop || lost_types(verdict).is_empty()).then_some(&trial.call);
        let key = (Reverse(verdict.outcome), trigger, call, effect, verdict.planned.column());
        groups.entry(key).or_default().push(verdict);
    }
    groups.into_values().collect()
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
            explanation: explain(&group)?,
            error: tools_error(group[0]),
            origin: subject(group[0])?.origin.clone(),
            diagnosis: subject(group[0])?.diagnosis.clone(),
            trials: group.iter().map(|verdict| verdict.planned.name.clone()).collect(),
            accepted: group.iter().all(|verdict| !verdict.findings.iter().any(Finding::fails)),
            found: second_runs.iter().find(confirms).and_then(|second| second.planned.trial.as_ref()?.found.clone()),
        })
    };
    group(trials).into_iter().filter_map(cause).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use chaos_engine::journal::{Planned, Trial};

    fn losing(kind: &str, call: &str, inject: Injection) -> Verdict {
        let trial = Some(Trial { call: call.into(), inject, ..Trial::default() });
        let leak = Finding { resource_type: Some(kind.into()), tracked: Some(false), ..Finding::default() };
        Verdict {
            planned: Planned { trial, ..Planned::default() },
            findings: vec![leak],
            outcome: Some(TrialOutcome::Leak),
            ..Verdict::default()
        }
    }

    #[test]
    fn stops_are_grouped_by_what_they_lose_and_lost_answers_by_their_call() {
        let trials = [
            losing("nat_gateway", "CreateNatGateway", Injection::Kill),
            losing("vpc", "CreateVpc", Injection::Kill),
            losing("nat_gateway", "CreateRoute", Injection::Int),
            losing("nat_gateway", "AssociateRouteTable", Injection::Kill),
            losing("vpc", "CreateVpc", Injection::DropReply),
            losing("vpc", "ModifyVpcAttribute", Injection::DropReply),
            losing("vpc", "CreateVpc", Injection::ErrorAfter),
        ];
        assert_eq!(
            group(&trials).iter().filter_map(|group| explain(group)).collect_vec(),
            [
                "When CreateVpc takes effect but its answer is lost, the destroy leaves behind: vpc.",
                "When ModifyVpcAttribute takes effect but its answer is lost, the destroy leaves behind: vpc.",
                "When the tool is stopped while it waits for CreateNatGateway, CreateRoute or AssociateRouteTable, the destroy leaves behind: nat_gateway.",
                "When the tool is stopped while it waits for CreateVpc, the destroy leaves behind: vpc.",
            ]
        );
    }
}
