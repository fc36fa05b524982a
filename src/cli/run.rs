//! `chaos run`, and what `chaos explore` shares with it: the account, the run folder, signals and reports.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use anyhow::{Context as _, Result, bail};
use clap::ValueEnum;
use itertools::Itertools;
use tokio::signal::unix::{SignalKind, signal};

use super::args::{ClockChoice, CloudArgs, RunArgs};
use crate::clock::Mode;
use crate::driver::Driver;
use crate::gateway::Authority;
use crate::journal::{MANIFEST, Manifest};
use crate::platform::{self, Account, Platform};
use crate::report::{self, Baseline, Progress, Report, say, warn};
use crate::runner::plan::{self, Choices, Planner};
use crate::runner::{Cancel, Hindrance, Job, Run, shard};
use crate::suite::{Context, Loaded};
use crate::text::{count, random_word, shell_words};

/// A run that has passed every check, and has started nothing yet.
pub struct Setup {
    args: RunArgs,
    account: Option<Account>,
    seed: u64,
    notes: Vec<String>,
    pub jobs: Vec<Job>,
}

pub struct Live {
    pub run: Arc<Run>,
    pub progress: Arc<Progress>,
    pub manifest: Manifest,
    pub parallel: usize,
}

pub fn real_platform(args: &CloudArgs) -> Result<Option<&'static Platform>> {
    let platform = args.cloud.as_deref().and_then(platform::named);
    if platform.is_none() && args.endpoint.is_some() {
        bail!("--endpoint redirects a real cloud's calls\nhint: add --cloud aws or --cloud azure");
    }
    Ok(platform)
}

pub async fn connect(platform: &Platform, args: &CloudArgs) -> Result<Account> {
    let named = args.account.clone().filter(|account| !account.is_empty());
    let named = named.context(
        "a real account must be named before anything is done to it\nhint: pass --account ID, or set CHAOS_ACCOUNT",
    )?;
    (platform.connect)(Some(named), args.endpoint.clone()).await
}

/// Sorts by time, and is still unique.
pub fn new_id() -> String {
    let stamp =
        humantime::format_rfc3339_seconds(SystemTime::now()).to_string().replace(['-', ':', 'Z'], "").replace('T', "-");
    format!("{stamp}-{}", random_word(6))
}

fn replay_flags(args: &RunArgs, seed: u64) -> Vec<String> {
    let mut flags = vec![("--seed", seed.to_string())];
    flags.extend((args.repeat > 1).then(|| ("--repeat", args.repeat.to_string())));
    flags.extend(args.vars.vars.iter().map(|assignment| ("--var", crate::secrets::redact_assignment(assignment))));
    flags.extend(args.vars.files.iter().map(|file| ("--var-file", file.display().to_string())));
    flags.extend(
        args.clock
            .to_possible_value()
            .filter(|_| args.clock != ClockChoice::Auto)
            .map(|clock| ("--clock", clock.get_name().into())),
    );
    flags.extend(args.allow.iter().map(|pattern| ("--allow", pattern.clone())));
    if let Some(cloud) = args.cloud.cloud.clone().filter(|cloud| cloud != "sim") {
        flags.extend([("--cloud", cloud), ("--account", args.cloud.account.clone().unwrap_or_default())]);
        flags.extend(args.cloud.endpoint.iter().map(|url| ("--endpoint", url.to_string())));
    }
    flags.into_iter().flat_map(|(flag, value)| [flag.into(), value]).collect()
}

impl Setup {
    pub async fn new(
        suites: &[Loaded],
        context: Context,
        drivers: Vec<Arc<dyn Driver>>,
        args: &RunArgs,
    ) -> Result<Self> {
        let real = real_platform(&args.cloud)?;
        let clock = match args.clock {
            ClockChoice::Auto => None,
            ClockChoice::Real => Some(Mode::Real),
            _ if real.is_some() => bail!("a real cloud's clock cannot jump\nhint: leave out --clock"),
            ClockChoice::Skip => Some(Mode::Skip),
            ClockChoice::Warp => Some(Mode::Warp),
        };
        if args.ttl < Duration::from_secs(1) {
            bail!("--ttl is too short for anything to run\nhint: the default is 6h");
        }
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
            replay_flags: replay_flags(args, seed),
            drivers,
            real,
            clock,
        };
        let mut planner = Planner::new(&choices)?;
        let mut jobs = planner.jobs(suites).await?;
        let reason =
            |job: &Job| if let Some(Hindrance::Skip(reason)) = &job.hindrance { Some(reason.clone()) } else { None };
        // A run that did nothing must not look like one that passed.
        if jobs.iter().all(|job| reason(job).is_some()) {
            if jobs.iter().any(|job| job.lacks_its_tool) {
                jobs.iter_mut()
                    .filter(|job| job.lacks_its_tool)
                    .for_each(|job| job.hindrance = reason(job).map(Hindrance::Error));
            } else {
                bail!(
                    "nothing would run, since every scenario is skipped:\n  {}",
                    jobs.iter().filter_map(reason).unique().join("\n  ")
                );
            }
        }
        Ok(Self { args: args.clone(), account, seed, notes: planner.notes, jobs })
    }

    pub async fn start(&self, is_quiet: bool) -> Result<Live> {
        let (args, id) = (&self.args, new_id());
        let out = args.out.clone().unwrap_or_else(|| Path::new("reports").join(&id));
        clear_earlier_run(&out)?;
        let manifest = Manifest {
            run: id.clone(),
            seed: self.seed,
            cloud: args.cloud.cloud.clone().unwrap_or("sim".into()),
            account: self.account.as_ref().map(|account| account.id.clone()),
            endpoint: args.cloud.endpoint.as_ref().map(ToString::to_string),
            shard: args.shard,
            ..Manifest::default()
        };
        manifest.write(&out)?;
        let scratch = tempfile::Builder::new().prefix("chaos-").tempdir().context("cannot make a scratch folder")?;
        crate::driver::process::reaper::start(scratch.path())
            .context("cannot start the process that ends tools after a kill")?;
        let progress = Arc::new(Progress::new(out.clone(), is_quiet));
        self.notes.iter().for_each(|note| progress.say(&format!("note: {note}")));
        let run = Arc::new(Run {
            id,
            seed: self.seed,
            out,
            scratch,
            account: self.account.clone(),
            authority: Arc::new(Authority::new()?),
            allow: args.allow.clone(),
            keep: args.keep,
            ttl: args.ttl,
            cancel: cancel_on_signals()?,
            observer: progress.clone(),
        });
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        // A region has room for five VPCs and one IPAM.
        let parallel = args.jobs.map_or(if run.account.is_some() { 1 } else { cores }, |jobs| jobs as usize);
        if let Some(account) = &run.account {
            progress.say(&format!(
                "Run {} on {} account {}. What it makes expires after {}.",
                run.id,
                manifest.cloud,
                account.id,
                humantime::format_duration(args.ttl)
            ));
            run.cancel.gently.run_until_cancelled(preflight(account, &self.jobs, parallel, &progress)).await;
        }
        Ok(Live { run, progress, manifest, parallel })
    }
}

/// An old run's results must not mix with the new one's, and its journals must not be lost while they matter.
fn clear_earlier_run(out: &Path) -> Result<()> {
    if !out.join(MANIFEST).exists() {
        return Ok(());
    }
    let earlier = Manifest::read(out)?;
    let may_remain = |verdict: &crate::judge::Verdict| {
        !verdict.is_complete || !verdict.remaining.is_empty() || !verdict.kept.is_empty()
    };
    if !earlier.is_embedded()
        && !out.join(super::sweep::SWEPT).exists()
        && Report::read(&[out.into()], None, false)?.scenarios.iter().any(may_remain)
    {
        bail!(
            "{} holds run {}, whose resources may remain\nhint: run `{}` first, or choose another --out",
            out.display(),
            earlier.run,
            sweep_command(&earlier, out)
        );
    }
    for folder in earlier.scenarios.iter().map(|planned| planned.folder.as_str()).chain(["sweep"]) {
        let _ = std::fs::remove_dir_all(out.join(folder));
    }
    let found = earlier
        .scenarios
        .iter()
        .filter_map(|planned| planned.trial.as_ref()?.found.as_deref())
        .filter(|file| !file.contains(".."));
    found
        .chain(report::FILES)
        .for_each(|file| drop(std::fs::remove_file(out.join(".").join(file.trim_start_matches('/')))));
    Ok(())
}

/// Says what will be made, and warns of quotas.
async fn preflight(account: &Account, jobs: &[Job], parallel: usize, progress: &Progress) {
    let running = jobs.iter().filter(|job| job.hindrance.is_none()).collect_vec();
    for (region, jobs) in
        running.iter().into_group_map_by(|job| &job.region).into_iter().sorted_by_key(|(region, _)| *region)
    {
        let mut most: BTreeMap<String, usize> = BTreeMap::new();
        for job in &jobs {
            for (kind, number) in plan::declared_types(job) {
                most.entry(kind).and_modify(|known| *known = number.max(*known)).or_insert(number);
            }
        }
        let at_once = parallel.min(jobs.len());
        let listed = most.iter().map(|(kind, number)| format!("{number} {kind}")).join(", ");
        let programs =
            if jobs.iter().any(|job| !job.draft.programs.is_empty()) { "what its program declares" } else { "" };
        let what = [listed.as_str(), programs].into_iter().filter(|part| !part.is_empty()).join(", and ");
        progress.say(&format!(
            "{} will run in {region}, {at_once} at a time. Each will create up to: {what}.",
            count(jobs.len(), "scenario")
        ));
        most.values_mut().for_each(|number| *number *= at_once);
        if !programs.is_empty() {
            most.entry("vpc".into()).or_insert(at_once);
        }
        let warnings = account
            .cloud
            .quota_warnings(region, &most)
            .await
            .unwrap_or_else(|error| vec![format!("cannot check the quotas: {error:#}")]);
        warnings.iter().for_each(|warning| warn(&format!("warning: {warning}")));
    }
}

pub fn cancel_on_signals() -> Result<Cancel> {
    let cancel = Cancel::default();
    let [mut interrupt, mut terminate, mut hang_up] =
        [signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?, signal(SignalKind::hangup())?];
    let stages = [
        (cancel.gently.clone(), "Cancelling: stopping the tools and cleaning up. Interrupt again to stop at once."),
        (cancel.at_once.clone(), "Stopping at once."),
    ];
    tokio::spawn(async move {
        for (stage, message) in stages {
            tokio::select! { _ = interrupt.recv() => {}, _ = terminate.recv() => {}, _ = hang_up.recv() => {} }
            warn(&format!("\n{message}"));
            stage.cancel();
        }
    });
    Ok(cancel)
}

pub fn sweep_command(manifest: &Manifest, out: &Path) -> String {
    let mut words = vec![
        "chaos",
        "sweep",
        "--from",
        out.to_str().unwrap_or("."),
        "--account",
        manifest.account.as_deref().unwrap_or_default(),
    ];
    words.extend(manifest.endpoint.iter().flat_map(|endpoint| ["--endpoint", endpoint]));
    shell_words(words.into_iter().chain(["--delete"]))
}

impl Live {
    /// Numbers jobs and lists them in the manifest, which comes before anything that they do.
    pub fn enrol(&mut self, jobs: &mut [Job]) -> Result<()> {
        plan::number(jobs, self.manifest.scenarios.len() + 1);
        self.manifest.scenarios.extend(jobs.iter().map(|job| job.planned.clone()));
        self.manifest.write(&self.run.out)
    }

    pub async fn execute(&mut self, mut jobs: Vec<Job>) -> Result<Vec<Job>> {
        self.enrol(&mut jobs)?;
        self.progress.expect(jobs.len());
        self.run.execute(jobs.iter().cloned(), self.parallel).await;
        Ok(jobs)
    }

    /// Things may exist by now, so whatever goes wrong here is exit code 3.
    pub fn finish(mut self, baseline: Option<&Baseline>) -> u8 {
        self.progress.close();
        let (out, cancel) = (&self.run.out, &self.run.cancel);
        self.manifest.is_finished = !cancel.at_once.is_cancelled();
        let written =
            self.manifest.write(out).and_then(|()| Report::read(std::slice::from_ref(out), baseline, false)).and_then(
                |report| {
                    say(&report::summary(&report));
                    report.write(out).map(|()| report)
                },
            );
        let (code, keeps) = match written {
            Ok(report) => {
                say(&format!("Reports: {}", out.join("report.html").display()));
                (report.exit_code(), report.scenarios.iter().any(|verdict| !verdict.kept.is_empty()))
            }
            Err(error) => {
                warn(&super::describe(&error));
                (3, false)
            }
        };
        if !self.manifest.is_embedded() && (code == 3 || keeps) {
            say(&format!("Resources may remain. To remove them:\n  {}", sweep_command(&self.manifest, out)));
        }
        // An embedded cloud goes with the process, so there even a run that is stopped at once is cleaned up.
        let is_clean = code != 3 || self.manifest.is_embedded() && cancel.at_once.is_cancelled();
        if cancel.gently.is_cancelled() && is_clean { 130 } else { code }
    }
}

pub async fn run(paths: &[PathBuf], args: &RunArgs, drivers: Vec<Arc<dyn Driver>>, is_quiet: bool) -> Result<u8> {
    let context = super::load::context(&drivers, &args.vars)?;
    let mut setup = Setup::new(&super::load::suites(paths, &context)?, context, drivers, args).await?;
    let all = plan::repeated(std::mem::take(&mut setup.jobs), args.repeat);
    let (own, fingerprint) = shard::share(all, args.shard);
    setup.jobs = own;
    let mut live = setup.start(is_quiet).await?;
    live.manifest.plan = fingerprint;
    live.execute(setup.jobs).await?;
    Ok(live.finish(None))
}
