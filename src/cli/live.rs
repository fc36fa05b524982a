//! A run from its start to its reports and its exit code.

use std::sync::Arc;

use anyhow::{Context, Result};

use super::out_folder::{self, FolderLock};
use super::preflight::preflight;
use super::progress::Progress;
use super::run::PreparedRun;
use super::signals::cancel_on_signals;
use crate::report::{self, Baseline, Report, say, warn};
use crate::runner::{Job, Run, plan};
use chaos_engine::gateway::Authority;
use chaos_engine::journal::Manifest;

use super::estimate::Estimate;
use std::time::Duration;

const USUAL_TEARDOWN: Duration = Duration::from_secs(45 * 60);

pub struct LiveRun {
    pub run: Arc<Run>,
    pub progress: Arc<Progress>,
    pub manifest: Manifest,
    pub parallel: usize,
    _lock: FolderLock,
}

impl LiveRun {
    pub async fn start(prepared: &PreparedRun, is_quiet: bool) -> Result<Self> {
        let (PreparedRun { args, account, seed, notes, jobs, policy }, id) = (prepared, out_folder::new_id());
        let out = args.out.clone().unwrap_or_else(|| out_folder::default_folder(&id));
        let lock = out_folder::claim_run_folder(&out)?;
        let manifest = Manifest {
            landmark: match account {
                Some(account) if args.cloud.endpoint.is_some() => account.cloud.landmark().await,
                _ => None,
            },
            run: id.clone(),
            seed: *seed,
            cloud: args.cloud.cloud.clone().unwrap_or("sim".into()),
            account: account.as_ref().map(|account| account.id.clone()),
            endpoint: args.cloud.endpoint.as_ref().map(ToString::to_string),
            shard: args.shard,
            out: out.clone(),
            policy: policy.clone(),
            ..Manifest::default()
        };
        manifest.write(&out)?;
        let scratch = tempfile::Builder::new().prefix("chaos-").tempdir().context("cannot make a scratch folder")?;
        crate::driver::process::reaper::start(scratch.path())
            .context("cannot start the process that ends tools after a kill")?;
        let progress = Arc::new(Progress::new(out.clone(), is_quiet));
        notes.iter().for_each(|note| progress.say(&format!("note: {note}")));
        if account.is_none() && args.cloud.account.as_ref().is_some_and(|id| !chaos_aws_services::is_account_id(id)) {
            progress.say("note: --account is not used, since an embedded account's id has twelve digits");
        }
        let run = Arc::new(Run {
            id,
            seed: *seed,
            out,
            scratch,
            account: account.clone(),
            embedded_account: args.cloud.account.clone().filter(|id| chaos_aws_services::is_account_id(id)),
            authority: Arc::new(Authority::new()?),
            allow: args.allow.clone(),
            keep: args.keep,
            ttl: args.ttl,
            teardown_time: USUAL_TEARDOWN
                .min(args.ttl / 4)
                .max(account.as_ref().map_or(Duration::ZERO, |_| Estimate::of(jobs).durations().1)),
            cancel: cancel_on_signals()?,
            observer: progress.clone(),
            lessons: Arc::default(),
        });
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        // Scenarios on a real account share its quotas, which may be as low as one of a kind.
        let parallel = args.jobs.map_or(if account.is_some() { 1 } else { cores }, |jobs| jobs as usize);
        if let Some(account) = account {
            progress.say(&format!(
                "Run {} on {} account {}. What it makes expires after {}.",
                run.id,
                manifest.cloud,
                account.id,
                humantime::format_duration(args.ttl)
            ));
            run.cancel.gently.run_until_cancelled(preflight(account, jobs, parallel, &progress)).await;
        }
        Ok(Self { run, progress, manifest, parallel, _lock: lock })
    }

    /// Numbers jobs and lists them in the manifest. A sweep finds journals by that list, so it is written first.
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

    /// On the embedded cloud, runs again what has found something, with the remedies applied.
    pub async fn try_remedies(&mut self, ran: &[Job]) -> Result<()> {
        if self.run.account.is_some() || self.run.keep || self.run.cancel.gently.is_cancelled() {
            return Ok(());
        }
        let judged = ran.iter().filter_map(|job| Some((job, report::verdict_of(&self.run.out, &job.planned).ok()?)));
        let runs = crate::explore::remedy_runs(&judged.collect::<Vec<_>>());
        if !runs.is_empty() {
            self.progress.say(&format!("{} to try the remedies.", chaos_core::text::count(runs.len(), "run")));
            self.execute(runs).await?;
        }
        Ok(())
    }

    /// Writes the reports, and gives the exit code. Resources may exist by now, so any error here is exit code 3.
    pub fn finish(mut self, baseline: Option<&Baseline>) -> u8 {
        self.progress.close();
        let (out, cancel) = (&self.run.out, &self.run.cancel);
        self.manifest.is_finished = !cancel.at_once.is_cancelled();
        let (code, keeps) = match self.write_reports(baseline) {
            Ok(report) => (report.exit_code(), report.scenarios.iter().any(|verdict| !verdict.kept.is_empty())),
            Err(error) => {
                warn(&super::describe(&error));
                (3, false)
            }
        };
        if !self.manifest.is_embedded() && (code == 3 || keeps) {
            say(&format!(
                "Resources may remain. To remove them:\n  {}",
                out_folder::sweep_command(&self.manifest, out)
            ));
        }
        // An embedded cloud ends with the process, so there even a run that is stopped at once leaves nothing.
        let is_clean = code != 3 || self.manifest.is_embedded() && cancel.at_once.is_cancelled();
        if cancel.gently.is_cancelled() && is_clean { 130 } else { code }
    }

    fn write_reports(&self, baseline: Option<&Baseline>) -> Result<Report> {
        let out = &self.run.out;
        self.manifest.write(out)?;
        let report = Report::read(std::slice::from_ref(out), baseline, false)?;
        report::annotate(&report);
        say(&report::summary(&report));
        // Someone may have put a file here while the run was going.
        out_folder::check_report_files(out)?;
        report.write(out)?;
        say(&format!("Reports: {}", out.join(report::PAGE).display()));
        Ok(report)
    }
}
