//! Deriving trials from a clean run's journal. It knows nothing of how they are run.

mod aim;
mod focus;
mod points;
mod remedy;
mod shortcut;
pub mod together;

use std::time::Duration;

use itertools::Itertools;

pub use self::points::has_like_writes;
use self::points::{Point, points};
pub use self::remedy::remedy_runs;
use crate::runner::{Job, Odds};
use chaos_engine::journal::{Entry, Injection, Planned, Trial};
use chaos_engine::judge::{TrialOutcome, Verdict};
use chaos_suite::*;

/// How long a trial waits before it tries a failed rerun once more. The first may have failed only because the cloud
/// was still busy with the interrupted change, and that must not count as stuck.
const SETTLING_TIME: Duration = Duration::from_secs(120);

/// Longer than an SDK waits before its first retry.
const LATENESS: Duration = Duration::from_secs(30);

/// A serial step takes the sum of all its waits.
const SERIAL_TIMEOUT: Duration = Duration::from_secs(24 * 3600);

/// A job's steps without their faults, expectations and checks, ending in a destroy.
pub fn clean_run(job: &Job) -> Job {
    let plain = |step: &Step| Step {
        faults: Vec::new(),
        interrupt: None,
        retry: None,
        timeout: None,
        expect: Expect::default(),
        ..step.clone()
    };
    let mut steps =
        job.scenario.steps.iter().filter(|step| step.verb != Verb::Check).map(plain).dedup_by(is_rerun).collect_vec();
    steps.pop_if(|last| last.is_full_destroy());
    // A trial is judged by its check, so the clean run must pass one too. Not every tool can plan.
    let plans = job
        .driver
        .objection(
            &crate::driver::Operation::Plan,
            &job.draft
                .describe(&crate::runner::plan::program_keys(&*job.driver), &mut |_| Ok(Some("".into())))
                .unwrap_or_default(),
        )
        .is_none();
    let is_complete =
        steps.last().is_some_and(|last| matches!(last.verb, Verb::Create | Verb::Mutate) && last.only.is_empty());
    steps.extend((plans && is_complete).then(|| Step::new(Verb::Check)));
    steps.push(Step::new(Verb::Destroy));
    let scenario =
        Scenario { steps, faults: Vec::new(), expect: Pins::default(), matrix: Vec::new(), ..job.scenario.clone() };
    Job { scenario, ..job.clone() }
}

fn rerun(step: &Step) -> Step {
    Step { only: step.only.clone(), refresh: step.refresh, ..Step::new(step.verb) }
}

fn patient(step: Step) -> Step {
    Step { retry: Some(Retry { delay: Some(Span(SETTLING_TIME)), ..Retry::default() }), ..step }
}

fn is_rerun(first: &Step, second: &Step) -> bool {
    first.verb.runs_tool() && serde_json::json!(rerun(first)) == serde_json::json!(second)
}

/// Whether a part of the program can stand for the whole in the trials of a clean run.
pub fn may_focus(clean: &Job) -> bool {
    let is_plain =
        |step: &Step| matches!(step.verb, Verb::Create | Verb::Check | Verb::Destroy) && step.only.is_empty();
    clean.takes_shortcuts && clean.driver.abilities().focuses && clean.scenario.steps.iter().all(is_plain)
}

/// The repeat of a clean run. It has no entries if there was none that passed.
#[derive(Default)]
pub struct SecondRun {
    pub entries: Vec<Entry>,
    pub is_serial: bool,
}

/// A clean run with one resource at a time. Which reads follow a write then does not depend on timing, so every
/// shard lists the same trials. `None` where the clock cannot jump over each wait.
pub fn serial_run(clean: &Job) -> Option<Job> {
    let mut serial = Job { is_serial: true, ..clean.clone() };
    serial.scenario.steps.iter_mut().for_each(|step| step.timeout = Some(Span(SERIAL_TIMEOUT)));
    (clean.driver.abilities().focuses && clean.clock == chaos_core::clock::Mode::Warp).then_some(serial)
}

fn odds(trial: &Job, point: &Point, injection: Injection) -> Odds {
    let loses_answer = matches!(injection, Injection::DropReply | Injection::ErrorAfter | Injection::Late);
    // Sharing a run takes a tool that says which resource has failed.
    let can_share = trial.driver.abilities().focuses && trial.shortcut.is_some() && !trial.senders.is_empty();
    match () {
        // A lost create that no token protects is where most leaks come from.
        () if loses_answer && !point.has_token && (point.creates || point.adds) => Odds::Likely,
        () if injection.is_transient() && can_share => Odds::Harmless,
        () if point.creates && !loses_answer && injection != Injection::Error => Odds::Likely,
        () => Odds::LongShot,
    }
}

/// Every trial that a clean run suggests, likeliest first.
pub fn trials(clean: &Job, entries: &[Entry], second_run: &SecondRun) -> Vec<Job> {
    let (mut ranked, mut by_part) = (Vec::new(), std::collections::HashMap::new());
    let is_explored = |point: &&Point| {
        clean
            .scenario
            .steps
            .get(point.step - 1)
            .is_some_and(|step| matches!(step.verb, Verb::Create | Verb::Mutate | Verb::Destroy))
    };
    let again = &second_run.entries;
    let points = if second_run.is_serial { points(again, entries, true) } else { points(entries, again, false) };
    for point in points.iter().filter(is_explored) {
        let rejoins = shortcut::rejoins(entries, point.step, point.step).filter(|_| clean.takes_shortcuts);
        // A count of calls holds only for the whole program.
        let is_focused = may_focus(clean) && focus::pays(entries, point.step) && point.skip == 0;
        let rejoins = rejoins.map(|whole| {
            if !is_focused || clean.scenario.steps[point.step - 1].verb != Verb::Create {
                return whole;
            }
            let earlier = || shortcut::rejoins_earlier_trials(point.step);
            let part = by_part.entry((point.step, point.focus.clone())).or_insert_with(earlier).clone();
            std::sync::Arc::new(move |entries: &[Entry], step| whole(entries, step) || part(entries, step))
        });
        for injection in Injection::ALL {
            let reads = match injection {
                Injection::Hide => point.hideable.iter().map(Some).collect(),
                Injection::Stale => point.repeated.iter().map(Some).collect(),
                // Only a create can leave something by arriving after its own retry.
                Injection::Late if !point.creates => Vec::new(),
                _ => vec![None],
            };
            for (number, read) in (1..).zip(reads) {
                let mut job = trial(clean, point, injection, read.map(|read| (number, read)));
                job.shortcut.clone_from(&rejoins);
                job.senders.clone_from(&point.senders);
                if is_focused {
                    job.focus.clone_from(&point.focus);
                }
                job.odds = odds(&job, point, injection);
                ranked.push(((job.odds, !point.creates, injection, number), job));
            }
        }
    }
    ranked.into_iter().sorted_by_key(|(rank, _)| *rank).map(|(_, job)| job).collect()
}

/// One trial: the step with its fault, the same step without it, a check and a destroy.
///
/// `read` is for `hide` and `stale`: which read after the write, its action, and how many of that action to skip.
fn trial(clean: &Job, point: &Point, injection: Injection, read: Option<(u64, &(String, u64))>) -> Job {
    let written = &clean.scenario.steps;
    let mut hit =
        Step { expect: Expect { outcome: Some(Outcome::Any), ..Expect::default() }, ..written[point.step - 1].clone() };
    let (call, conditions, skip) = (point.action.clone(), point.conditions.clone(), point.skip);
    let fault = |inject| Fault { call: call.clone(), conditions: conditions.clone(), skip, inject, ..Fault::default() };
    let interrupt = |signal| {
        Some(Interrupt { call: call.clone(), conditions: conditions.clone(), skip, signal, ..Interrupt::default() })
    };
    match (injection, read) {
        (_, Some((_, (action, earlier)))) => {
            let inject = if injection == Injection::Hide { Inject::Hide } else { Inject::Stale };
            let after = Some(Short(After { call: call.clone(), conditions: conditions.clone(), skip }));
            hit.faults.push(Fault { call: action.clone(), skip: *earlier, after, inject, ..Fault::default() });
        }
        (Injection::Int, _) => hit.interrupt = interrupt(Signal::Int),
        (Injection::Kill, _) => hit.interrupt = interrupt(Signal::Kill),
        (Injection::Error, _) => hit.faults.push(Fault { times: Some(Times::Always), ..fault(Inject::Error) }),
        (Injection::ErrorAfter, _) => hit.faults.push(fault(Inject::ErrorAfter)),
        (Injection::Late, _) => hit.faults.push(Fault { duration: Some(Span(LATENESS)), ..fault(Inject::Late) }),
        _ => hit.faults.push(fault(Inject::DropReply)),
    }
    let mut steps = written[..point.step - 1].to_vec();
    steps.extend([hit.clone(), patient(rerun(&hit))]);
    let plans = written.iter().any(|step| step.verb == Verb::Check);
    steps.extend((plans && hit.verb != Verb::Destroy && hit.only.is_empty()).then(|| Step::new(Verb::Check)));
    steps.extend((!hit.is_full_destroy()).then(|| Step::new(Verb::Destroy)));
    // A script that keeps no state would make everything twice if it ran again after succeeding.
    if !plans {
        steps.remove(point.step);
        steps[point.step - 1].retry = Some(Retry::default()).filter(|_| injection != Injection::Error);
    }

    let nth = written[..point.step].iter().filter(|step| step.verb == hit.verb).count();
    let place = |label: &str| {
        let nth = if nth > 1 { format!(" {nth}") } else { String::new() };
        format!("{}{nth}: {call}{}", hit.verb, if label.is_empty() { String::new() } else { format!(" ({label})") })
    };
    let which_read = read.map_or(String::new(), |(number, _)| format!(" read {number}"));
    let (name, row) = (format!("{}, {injection}{which_read}", place(&point.label)), place(&point.brief_label));
    let trial = Trial { call, inject: injection, point: row, read: read.map(|(number, _)| number), ..Trial::default() };
    let planned = Planned { name: name.clone(), trial: Some(trial), ..clean.planned.clone() };
    Job {
        planned,
        scenario: Scenario { name: Text(name), description: Text::default(), steps, ..clean.scenario.clone() },
        ..clean.clone()
    }
}

pub fn struck_step(trial: &Scenario) -> Option<&Step> {
    trial.steps.get(trial.first_struck()?)
}

/// Scenarios that may reproduce what a trial found, the shortest first. None takes a shortcut.
pub fn reproductions(trial: &Job, verdict: &Verdict) -> Vec<Scenario> {
    let full = &trial.scenario;
    let hit = full.first_struck().unwrap_or_default();
    let cut = |length: usize| Scenario { steps: full.steps.iter().take(length).cloned().collect(), ..full.clone() };
    if verdict.outcome == Some(TrialOutcome::Recovered) {
        let mut failing = cut(hit + 1);
        let step = &mut failing.steps[hit];
        (step.expect, step.retry) = Default::default();
        // The runner adds no destroy after a destroy. So it gets a retry, or all that it left would count as leaked.
        if step.is_full_destroy() {
            (step.expect.attempts, step.retry) = (Some(Count::exactly(1)), Some(Retry::default()));
        }
        return vec![failing];
    }
    // The runner adds the final destroy.
    let needs_rerun = verdict.outcome == Some(TrialOutcome::Stuck) || full.steps[hit].verb == Verb::Destroy;
    [hit + 1, hit + 2, full.steps.len()]
        .into_iter()
        .skip(usize::from(needs_rerun))
        .map(|length| length.min(full.steps.len()))
        .dedup()
        .map(cut)
        .collect()
}

/// A suite that stands on its own, with the variables that the exploration ran with. It will lie in `folder`.
pub fn standalone(job: &Job, explanation: &str, folder: &std::path::Path) -> Suite {
    let driver = Some(job.planned.driver.clone());
    let matrix = job.planned.provider.iter().map(|version| Variant {
        driver: driver.clone(),
        provider: Some(Text(version.clone())),
        ..Variant::default()
    });
    let scenario =
        Scenario { drivers: driver.iter().cloned().collect(), matrix: matrix.collect(), ..job.scenario.clone() };
    let mut suite = Suite {
        version: Some(1),
        description: Text(explanation.into()),
        region: Some(job.region.clone()),
        vars: job.draft.vars.clone(),
        scenarios: vec![scenario],
        ..(*job.suite).clone()
    };
    suite.move_paths(|path| chaos_core::paths::relative(folder, path));
    suite
}
