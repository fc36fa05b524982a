//! The runs that try the remedies for what others have found.

use std::collections::HashSet;

use itertools::Itertools;

use crate::runner::Job;
use chaos_engine::journal::{Planned, Recovery};
use chaos_engine::judge::{Blow, Finding, Verdict, without_keys};
use chaos_suite::{Expect, Outcome, Pins, Scenario, Step, Verb};

/// Which instance of a block a fault strikes can differ from run to run, so one stands for all.
fn offered(finding: &Finding) -> Option<(String, Recovery)> {
    Some((without_keys(finding.origin.address.as_deref()?), finding.diagnosis.as_ref()?.remedy.by?))
        .filter(|_| finding.fails())
}

/// The scenario up to its strike, then the remedies, and then a run that must converge and a destroy.
fn run_for(job: &Job, verdict: &Verdict) -> Option<Job> {
    let struck = verdict.strike.as_ref()?.step;
    let mut steps = job.scenario.steps.get(..struck)?.to_vec();
    let hit = steps.last_mut().filter(|hit| matches!(hit.verb, Verb::Create | Verb::Mutate))?;
    (hit.retry, hit.expect) = (None, Expect { outcome: Some(Outcome::Any), ..Expect::default() });
    // A stop is to lose only what it did in the trial. It is still the whole program that must then converge.
    if hit.interrupt.is_some() && !job.focus.is_empty() {
        let cut_off = verdict.steps.get(struck - 1)?.resources.iter().filter(|own| !own.succeeded);
        hit.only = job.focus.iter().chain(cut_off.map(|own| &own.address)).unique().cloned().collect();
    }
    steps.extend([super::patient(Step::new(Verb::Create)), Step::new(Verb::Check), Step::new(Verb::Destroy)]);
    let mut faults = job.scenario.faults.clone();
    faults.iter_mut().for_each(|fault| fault.steps = vec![struck]);
    Some(Job {
        planned: Planned { variant: Some("remedy".into()), trial: None, tries_remedies: true, ..job.planned.clone() },
        scenario: Scenario { steps, faults, expect: Pins::default(), ..job.scenario.clone() },
        recovers_after: Some(struck),
        shortcut: None,
        focus: Vec::new(),
        ..job.clone()
    })
}

/// As few as try every remedy that is offered.
pub fn remedy_runs(ran: &[(&Job, Verdict)]) -> Vec<Job> {
    let mut tried = HashSet::new();
    // A lost answer loses one resource, where a stop may lose others too that then spoil the proof.
    let simplest = ran.iter().sorted_by_key(|(_, verdict)| verdict.strike.as_ref().map(|own| own.blow == Blow::Stop));
    let worth_a_run = simplest.filter_map(|(job, verdict)| {
        let run = run_for(job, verdict)?;
        let new = verdict
            .findings
            .iter()
            .filter_map(offered)
            .filter(|remedy| tried.insert((verdict.planned.column(), remedy.clone())));
        (new.count() > 0).then_some(run)
    });
    worth_a_run.collect()
}
