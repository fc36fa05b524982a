//! `chaos explore`: a clean run, the trials that it suggests, and a second run for each finding.

mod confirm;
mod trials;

use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

use anyhow::{Result, bail};
use itertools::Itertools;
use serde_json::json;

use self::confirm::confirm;
use self::trials::try_all;
use super::account::real_platform;
use super::args::{CloudArgs, ExploreArgs, RunArgs};
use super::budget::Budget;
use super::live::LiveRun;
use super::run::PreparedRun;
use crate::driver::Driver;
use crate::explore::{self, SecondRun};
use crate::report::{Baseline, verdict_of};
use crate::runner::{Job, Memory, plan, shard};
use chaos_core::text::{count, shell_words};
use chaos_engine::journal::{self, Trial};
use chaos_engine::judge::{Status, judge, standing};
use chaos_suite::{self as suite, Context, Loaded};

/// A suite, the one that lies in a folder, or one made up around that.
fn subject(path: &Path, args: &RunArgs, context: &Context) -> Result<Loaded> {
    let own = Some(path.join(super::init::FILE)).filter(|file| file.is_file() && args.since.is_none());
    match own {
        None if path.is_dir() => super::bare::suite(path, args, context),
        _ if args.since.is_some() => {
            bail!("--since needs a program's folder\nhint: in a suite, write `ref:` beside a program's `dir`")
        }
        own => suite::load(own.as_deref().unwrap_or(path), context),
    }
}

/// The runs that trials are derived from: the scenarios that have no faults, or else all, with their faults removed.
fn clean_runs(jobs: Vec<Job>) -> Vec<Job> {
    let is_plain = |job: &Job| {
        let is_expected_to_pass = job
            .scenario
            .steps
            .iter()
            .all(|step| step.interrupt.is_none() && step.expected_outcome() == suite::Outcome::Success);
        is_expected_to_pass
            && job.scenario.all_faults().next().is_none()
            && job.scenario.expect.findings.is_empty()
            && job.scenario.expect.leaks.is_empty()
    };
    let has_plain = jobs.iter().any(is_plain);
    let chosen = jobs.iter().filter(|job| !has_plain || is_plain(job)).map(explore::clean_run);
    chosen
        .unique_by(|job| {
            json!([job.planned.column(), job.scenario.steps, job.scenario.sim, job.draft.vars]).to_string()
        })
        .collect()
}

/// Repeats a whole clean run.
async fn repeat(live: &mut LiveRun, clean: &Job) -> Result<SecondRun> {
    // Nobody runs their program in this way, so a failure is no finding.
    if let Some(serial) = explore::serial_run(clean) {
        let saved = live.run.aside(serial).await;
        if judge(&clean.planned, &saved).status == Status::Passed {
            return Ok(SecondRun { entries: saved.entries, is_serial: true });
        }
    }
    let mut again = clean.clone();
    again.planned.variant = Some("second run".into());
    let again = live.execute(vec![again]).await?;
    let verdict = verdict_of(&live.run.out, &again[0].planned)?;
    let entries = if verdict.status == Status::Passed { journal::read(&verdict.dir)?.entries } else { Vec::new() };
    Ok(SecondRun { entries, is_serial: false })
}

/// Makes the clean runs, and gives their trials. `None` if a step of one failed, since there would be nothing to compare trials with.
async fn derive(live: &mut LiveRun, mut clean: Vec<Job>, args: &ExploreArgs) -> Result<Option<Vec<Job>>> {
    let mut trials = Vec::new();
    // Whoever asks for one call, or for repeats, wants to see them happen.
    let remembers = !args.fresh && args.call.is_none() && args.run.repeat <= 1;
    clean.iter_mut().for_each(|job| job.notes_digests = remembers && explore::may_focus(job));
    for (number, mut job) in live.execute(clean).await?.into_iter().enumerate() {
        (job.clean_run, job.notes_digests) = (number, false);
        let verdict = verdict_of(&live.run.out, &job.planned)?;
        match standing(&verdict) {
            Some(findings) => {
                if !findings.is_empty() {
                    live.progress.say("The clean run has findings of its own, which the trials will not repeat.");
                }
                job.planned.standing = findings;
                let entries = journal::read(&verdict.dir)?.entries;
                let second_run =
                    if explore::has_like_writes(&entries) { repeat(live, &job).await? } else { SecondRun::default() };
                job.memory = Memory::open(&live.run, &job, &entries).map(Arc::new);
                trials.extend(explore::trials(&job, &entries, &second_run));
            }
            None if verdict.status == Status::Skipped => {}
            None => return Ok(None),
        }
    }
    let is_chosen = |Trial { call, inject, .. }: &Trial| {
        let matches = |glob: &String| wildmatch::WildMatch::new(glob.rsplit(':').next().unwrap_or(glob)).matches(call);
        (args.inject.is_empty() || args.inject.contains(inject)) && args.call.as_ref().is_none_or(matches)
    };
    let mut trials = trials
        .into_iter()
        .filter(|job| job.planned.trial.as_ref().is_some_and(is_chosen))
        .filter(|job| {
            args.run.since.is_none()
                || explore::struck_step(&job.scenario).is_some_and(|step| step.verb == suite::Verb::Mutate)
        })
        .unique_by(|job| job.planned.key())
        .collect_vec();
    for planned in trials.iter_mut().map(|job| &mut job.planned) {
        let Some(trial) = &planned.trial else { continue };
        planned.replay = planned.replay.replacen("chaos run", "chaos explore", 1)
            + " "
            + &shell_words(["--call", &trial.call, "--inject", trial.inject.into()]);
    }
    Ok(Some(plan::repeated(trials, args.run.repeat)))
}

pub async fn explore(args: &ExploreArgs, drivers: Vec<Arc<dyn Driver>>, is_quiet: bool) -> Result<u8> {
    let started = Instant::now();
    let context = super::load::context(&drivers, &args.run.vars)?;
    let loaded = subject(&args.path, &args.run, &context)?;
    let baseline = args.baseline.as_deref().map(|path| Baseline::read(path, None)).transpose()?;
    baseline.iter().try_for_each(|baseline| baseline.check_covers([&*loaded.suite.name]))?;
    if args.run.keep {
        bail!(
            "an exploration would keep what every trial makes\nhint: leave out --keep, and use it to replay one suite from found/"
        );
    }
    // Without a budget nothing is done to a real account, but the embedded cloud can still say how many trials there are.
    let only_counts = real_platform(&args.run.cloud)?.is_some() && args.budget.is_none();
    let elsewhere = tempfile::tempdir()?;
    let embedded = RunArgs {
        cloud: CloudArgs { cloud: None, account: None, endpoint: None },
        out: Some(elsewhere.path().into()),
        ..args.run.clone()
    };
    let mut prepared =
        PreparedRun::new(&[loaded], context, drivers, if only_counts { &embedded } else { &args.run }).await?;
    prepared.jobs = clean_runs(prepared.jobs);
    let mut live = LiveRun::start(&prepared, is_quiet || only_counts).await?;
    live.manifest.explores = true;

    let trials = derive(&mut live, prepared.jobs, args).await?;
    if only_counts {
        let number = trials.map_or("an unknown number of trials".into(), |trials| count(trials.len(), "trial"));
        bail!(
            "this would be {number}, each creating and destroying everything, so a real account needs a budget\nhint: pass --budget, such as --budget 1h"
        );
    }
    let Some(trials) = trials else {
        live.progress.say("The clean run did not pass, so there is nothing to compare trials with.");
        return Ok(live.finish(None));
    };
    if trials.is_empty() && args.run.since.is_some() && args.call.is_none() && args.inject.is_empty() {
        live.progress.say("The change makes no write, so there is nothing to try.");
        return Ok(live.finish(None));
    }
    if trials.is_empty() && !live.run.cancel.gently.is_cancelled() {
        live.finish(None);
        bail!("there is nothing to try: the clean run made no write that --call and --inject select");
    }
    let (trials, fingerprint) = shard::share(trials, args.run.shard);
    live.manifest.plan = fingerprint;
    live.progress.say(&format!("{} to run, the likeliest first.", count(trials.len(), "trial")));
    let budget = args.budget.map(|limit| Budget::new(started + limit, &live));
    let tried = try_all(&mut live, trials, budget).await;
    let confirmed = match tried {
        Ok(tried) => confirm(&mut live, &tried).await.and(live.try_remedies(&tried).await),
        Err(error) => Err(error),
    };
    let confirmed = confirmed.inspect_err(|error| crate::report::warn(&super::describe(error)));
    let code = live.finish(baseline.as_ref());
    Ok(if confirmed.is_ok() { code } else { 3 })
}
