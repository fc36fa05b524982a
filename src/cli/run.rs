//! `chaos run`, and the checks and planning that `chaos explore` shares with it.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, bail};
use clap::ValueEnum;
use itertools::Itertools;

use super::account::{connect, real_platform};
use super::args::{ClockChoice, RunArgs};
use super::live::LiveRun;
use crate::driver::Driver;
use crate::runner::plan::{self, Choices, Planner};
use crate::runner::platform::{self, Account};
use crate::runner::{Hindrance, Job, shard};
use chaos_core::clock::Mode;
use chaos_suite::{Context, Loaded};

/// A run that is planned and checked, and has started nothing yet.
pub struct PreparedRun {
    pub args: RunArgs,
    pub account: Option<Account>,
    pub seed: u64,
    pub notes: Vec<String>,
    pub jobs: Vec<Job>,
    pub policy: chaos_engine::journal::Policy,
}

fn replay_flags(args: &RunArgs, seed: u64) -> Vec<String> {
    let mut flags = vec![("--seed", seed.to_string())];
    flags.extend((args.repeat > 1).then(|| ("--repeat", args.repeat.to_string())));
    flags.extend(args.vars.vars.iter().map(|assignment| ("--var", chaos_core::secrets::redact_assignment(assignment))));
    flags.extend(args.vars.files.iter().map(|file| ("--var-file", file.display().to_string())));
    flags.extend(
        args.clock
            .to_possible_value()
            .filter(|_| args.clock != ClockChoice::Auto)
            .map(|clock| ("--clock", clock.get_name().into())),
    );
    flags.extend(args.since.iter().map(|revision| ("--since", revision.clone())));
    flags.extend(args.allow.iter().map(|pattern| ("--allow", pattern.clone())));
    if let Some(cloud) = args.cloud.cloud.clone().filter(|cloud| cloud != "sim") {
        flags.extend([("--cloud", cloud), ("--account", args.cloud.account.clone().unwrap_or_default())]);
        flags.extend(args.cloud.endpoint.iter().map(|url| ("--endpoint", url.to_string())));
    } else {
        flags.extend(args.cloud.account.iter().map(|id| ("--account", id.clone())));
    }
    flags
        .into_iter()
        .flat_map(|(flag, value)| [flag.into(), value])
        .chain(args.side_effects.then(|| "--side-effects".into()))
        .chain(args.no_shortcuts.then(|| "--no-shortcuts".into()))
        .collect()
}

impl PreparedRun {
    pub async fn new(
        suites: &[Loaded],
        context: Context,
        drivers: Vec<Arc<dyn Driver>>,
        args: &RunArgs,
    ) -> Result<Self> {
        let real = real_platform(&args.cloud)?;
        let clock = clock_mode(args.clock, real.is_some())?;
        if args.ttl < Duration::from_secs(1) {
            bail!("--ttl is too short for anything to run\nhint: the default is 6h");
        }
        let accepted = super::accepted::read(args.accepted.as_deref(), suites)?;
        let policy = chaos_engine::journal::Policy { fail_on: args.fail_on, accepted };
        let mut account = None;
        if let Some(real) = real {
            if suites.iter().all(|loaded| platform::of(&loaded.suite).name != real.name) {
                let wanted = platform::of(&suites[0].suite).name;
                bail!(
                    "{} is a suite for {wanted}, and cannot run on {}\nhint: pass --cloud {wanted}, or leave --cloud out",
                    suites[0].path.display(),
                    real.name
                );
            }
            account = Some(connect(real, &args.cloud).await?);
        }
        let seed = args.seed.unwrap_or_else(|| rand::random_range(0..1_000_000));
        let choices = Choices {
            named: args.drivers.clone(),
            scenario: args.scenario.clone(),
            provider: args.provider.clone(),
            file_vars: context.file_vars,
            vars: context.vars,
            region: account.as_ref().and_then(|account| account.region.clone()),
            takes_shortcuts: !args.no_shortcuts,
            replay_flags: replay_flags(args, seed),
            drivers,
            real,
            clock,
        };
        let mut planner = Planner::new(&choices)?;
        let mut jobs = planner.jobs(suites).await?;
        check_something_runs(&mut jobs)?;
        account.iter().try_for_each(|_| super::estimate::Estimate::of(&jobs).check_ttl(args.ttl))?;
        super::coverage::warnings(&jobs).iter().for_each(|warning| crate::report::warn(warning));
        Ok(Self { args: args.clone(), account, seed, notes: planner.notes, jobs, policy })
    }
}

/// `None` lets each scenario take the best clock that works for it.
fn clock_mode(choice: ClockChoice, is_real_cloud: bool) -> Result<Option<Mode>> {
    Ok(match choice {
        ClockChoice::Auto => None,
        ClockChoice::Real => Some(Mode::Real),
        _ if is_real_cloud => bail!("a real cloud's clock cannot jump\nhint: leave out --clock"),
        ClockChoice::Skip => Some(Mode::Skip),
        ClockChoice::Warp => Some(Mode::Warp),
    })
}

/// A run that did nothing must not look like one that passed. If a missing tool is why, that becomes an error.
fn check_something_runs(jobs: &mut [Job]) -> Result<()> {
    let reason =
        |job: &Job| if let Some(Hindrance::Skip(reason)) = &job.hindrance { Some(reason.clone()) } else { None };
    if jobs.iter().any(|job| reason(job).is_none()) {
        return Ok(());
    }
    if !jobs.iter().any(|job| job.lacks_its_tool) {
        bail!(
            "nothing would run, since every scenario is skipped:\n  {}",
            jobs.iter().filter_map(reason).unique().join("\n  ")
        );
    }
    for job in jobs.iter_mut().filter(|job| job.lacks_its_tool) {
        job.hindrance = reason(job).map(Hindrance::Error);
    }
    Ok(())
}

pub async fn run(paths: &[PathBuf], args: &RunArgs, drivers: Vec<Arc<dyn Driver>>, is_quiet: bool) -> Result<u8> {
    let context = super::load::context(&drivers, &args.vars)?;
    let mut prepared =
        PreparedRun::new(&super::load::suites(paths, &context, Some(args))?, context, drivers, args).await?;
    let all = plan::repeated(std::mem::take(&mut prepared.jobs), args.repeat);
    let (own, fingerprint) = shard::share(all, args.shard);
    prepared.jobs = own;
    let mut live = LiveRun::start(&prepared, is_quiet).await?;
    live.manifest.plan = fingerprint;
    let ran = live.execute(prepared.jobs).await?;
    live.try_remedies(&ran).await?;
    Ok(live.finish(None))
}
