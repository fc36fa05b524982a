//! One scenario from its first step to its last.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result, anyhow};
use serde_json::json;
use tokio_util::sync::CancellationToken;

use super::lookup::Known;
use super::plan::{operation, program_keys};
use super::{Hindrance, Job, Run};
use crate::driver::{Site, StandIns, Timers, Tool, Workspace};
use crate::runner::platform::{self, Embedding};
use chaos_core::clock::{Clock, Mode};
use chaos_core::cloud::{Allow, Cloud, Grant, Owner, Session};
use chaos_engine::gateway::{Gateway, Pace, Wiring};
use chaos_engine::journal::{self, Event, Header, Journal, RuleId};
use chaos_engine::judge::{CANCELLED, judge_step};
use chaos_sim::Settings;
use chaos_suite::{Draft, FindingKind, Inject, Outcome, Step, Verb};

/// For installing providers and modules, and for reading a tool's state, in real time.
pub(super) const CHORE_LIMIT: Duration = Duration::from_secs(15 * 60);

pub(super) struct Execution {
    pub run: Arc<Run>,
    pub job: Job,
    pub clock: Clock,
    pub journal: Arc<Journal>,
    pub cloud: Arc<dyn Cloud>,
    pub session: Arc<dyn Session>,
    pub gateway: Gateway,
    pub workspace: Arc<Workspace>,
    pub tool: Box<dyn Tool>,
    pub draft: Draft,
    pub known: Known,
    /// Cancelled with the run, or when the scenario is about to expire.
    pub stop: CancellationToken,
    /// Whether the tool has run since its last full destroy.
    pub needs_destroy: bool,
    /// Last, so that it outlives the tool.
    _scratch: tempfile::TempDir,
}

pub async fn run(run: Arc<Run>, job: Job) {
    let (clock, now) = (Clock::new(job.clock), SystemTime::now());
    let owner = Owner {
        run: run.id.clone(),
        scenario: chaos_core::random::random_word(8),
        expires: humantime::format_rfc3339_seconds(now + run.ttl).to_string(),
    };
    let header = Header {
        version: journal::VERSION,
        owner: owner.clone(),
        started: humantime::format_rfc3339_millis(now).to_string(),
        region: job.region.clone(),
        clock: job.clock,
        is_embedded: run.account.is_none(),
        scenario: job.scenario.outline(),
    };
    let journal = match Journal::create(&run.out.join(&job.planned.folder), header, clock.clone()) {
        Ok(journal) => Arc::new(journal),
        Err(error) => return tracing::error!("{error:#}"),
    };
    let is_cancelled = run.cancel.gently.is_cancelled();
    let result = match job.hindrance.clone().or(is_cancelled.then(|| Hindrance::Skip(CANCELLED.into()))) {
        Some(Hindrance::Skip(reason)) => return journal.append(Event::Skipped { reason }),
        Some(Hindrance::Error(message)) => Err(anyhow!(message)),
        None => match Execution::new(run, job, owner, clock, journal.clone()).await {
            Ok(execution) => Ok(execution.play().await),
            Err(error) => Err(error),
        },
    };
    if let Err(error) = &result {
        journal.append(Event::Error { message: format!("{error:#}") });
    }
    journal.append(Event::End { cancelled: result.unwrap_or(false) });
    journal.failure().inspect(|failure| tracing::error!("{failure}"));
}

impl Execution {
    async fn new(run: Arc<Run>, job: Job, owner: Owner, clock: Clock, journal: Arc<Journal>) -> Result<Self> {
        let platform = platform::of(&job.suite);
        let seed = run.seed.wrapping_add(job.planned.repeat.map_or(0, |repeat| u64::from(repeat) - 1));
        let fitted = job.draft.programs.values().find(|program| program.fit);
        let named_by = |program: &chaos_suite::Program| {
            chaos_fit::account_of(&program.dir, program.terraform_inputs(&job.draft.vars).into_iter().collect())
        };
        let account = run.embedded_account.clone().or_else(|| named_by(fitted?));
        let sims = || job.suite.sim.iter().chain(&job.scenario.sim);
        let (cloud, pace) = match &run.account {
            Some(account) => (account.cloud.clone(), Pace::Others),
            None => {
                let timings = sims().flat_map(|sim| &sim.timings).map(|(name, span)| (name.clone(), span.0)).collect();
                let lessons = run.lessons_for(&job);
                let raised = chaos_fit::history::raised_quotas(&lessons);
                let quotas = raised.chain(sims().flat_map(|sim| sim.quotas.clone())).collect();
                let images = sims().flat_map(|sim| sim.images.clone()).collect();
                let (account, has_domains_elsewhere) = (account.clone(), fitted.is_some());
                let settings =
                    Settings { seed, account, timings, quotas, images, has_domains_elsewhere, ..Settings::default() };
                let Embedding { cloud, embedded } = (platform.embed)(settings, clock.clone())?;
                let is_paced = job.clock == Mode::Skip && job.driver.abilities().timers != Timers::Shared;
                (
                    cloud,
                    if is_paced {
                        Pace::Skip(Arc::new(move |is_watched| embedded.next_change(is_watched)))
                    } else {
                        Pace::Others
                    },
                )
            }
        };
        let allow = Allow { patterns: run.allow.clone(), is_embedded: run.account.is_none() };
        let session =
            cloud.clone().open(Grant { owner: owner.clone(), region: job.region.clone(), allow: allow.clone() });
        let gateway = Gateway::start(Wiring {
            session: session.clone(),
            journal: journal.clone(),
            authority: run.authority.clone(),
            clock: clock.clone(),
            owner: owner.clone(),
            remembers_reads: job.scenario.all_faults().any(|fault| fault.inject == Inject::Stale),
            allow,
            seed,
            pace,
        });
        let (gateway, scratch) = (gateway.await?, tempfile::Builder::new().prefix("s").tempdir_in(&run.scratch)?);
        let workspace = Workspace::new(Site {
            dir: scratch.path().into(),
            shared: run.scratch.path().into(),
            gateway: gateway.address,
            entrance: gateway.entrance(),
            authority: run.authority.pem(),
            credentials: session.environment(),
            provider: (platform.provider, job.planned.provider.clone()),
            region: job.region.clone(),
            account: account.unwrap_or(chaos_aws_services::ACCOUNT.into()),
            clock: clock.clone(),
            allowed: run.allow.clone(),
            may_take_shortcuts: job.takes_shortcuts,
            is_embedded: run.account.is_none(),
            journal: Some(journal.clone()),
            stand_ins: Arc::new(StandIns::new(gateway.supplier(), cloud.clone(), journal.clone())),
            may_raise_quotas: sims().all(|sim| sim.quotas.is_empty()),
            lessons: run.lessons.clone(),
            focus: job.focus.clone(),
            wants_digests: job.notes_digests,
            is_serial: job.is_serial,
        });
        Ok(Self {
            tool: job.driver.open(workspace.clone()),
            draft: job.draft.clone(),
            known: Known::new(owner, job.region.clone()),
            stop: run.cancel.gently.child_token(),
            needs_destroy: false,
            _scratch: scratch,
            run,
            job,
            clock,
            journal,
            cloud,
            session,
            gateway,
            workspace,
        })
    }

    pub fn note_error(&self, error: &anyhow::Error) {
        self.journal.append(Event::Error { message: format!("{error:#}") });
    }

    /// Returns whether the run's cancellation cut it short.
    async fn play(mut self) -> bool {
        let (run, stop, journal) = (self.run.clone(), self.stop.clone(), self.journal.clone());
        let expire = async {
            // An embedded cloud is gone with its scenario, so nothing in it can expire.
            if run.account.is_some() {
                tokio::time::sleep(run.ttl.saturating_sub(run.teardown_time)).await;
                journal.append(Event::Error {
                    message: "it was stopped so that it is gone before it expires; raise --ttl".into(),
                });
                stop.cancel();
            }
            std::future::pending().await
        };
        let learned = run.lessons_for(&self.job).len();
        let result = tokio::select! { result = self.written_steps() => result, never = expire => never };
        let is_cancelled = run.cancel.gently.is_cancelled();
        let took_shortcut = result.unwrap_or_else(|error| {
            if !is_cancelled {
                self.note_error(&error);
            }
            false
        });
        // A program that is to be fitted anew starts again, in another embedded cloud.
        if !took_shortcut && (is_cancelled || run.lessons_for(&self.job).len() == learned) {
            self.tear_down().await;
        }
        is_cancelled
    }

    /// Returns whether a shortcut left the rest out.
    async fn written_steps(&mut self) -> Result<bool> {
        self.note_suite_lines();
        self.make_given().await.context("cannot make what is listed under `given`")?;
        let struck = self.job.scenario.first_struck().map(|index| index + 1);
        for (number, step) in (1..).zip(self.job.scenario.steps.clone()) {
            if self.stop.is_cancelled() {
                break;
            }
            // The clean run has passed the checks that come before a trial's fault.
            if self.job.shortcut.is_some() && step.verb == Verb::Check && Some(number) < struck {
                continue;
            }
            self.step(number, &step).await?;
            if self.job.recovers_after == Some(number) {
                self.recover().await?;
            }
            let (has_missed, is_known) = self.journal.view(|entries| {
                let findings = judge_step(&step, number, entries);
                let has_missed = findings.iter().any(|finding| finding.kind == FindingKind::Expectation);
                (
                    has_missed,
                    findings.is_empty() && self.job.shortcut.as_ref().is_some_and(|shortcut| shortcut(entries, number)),
                )
            });
            if has_missed || is_known {
                return Ok(is_known);
            }
        }
        Ok(false)
    }

    fn note_suite_lines(&self) {
        let ((path, lines), mut places) = (&self.job.suite.lines, std::collections::BTreeMap::new());
        for ((name, &line), spec) in lines.iter().zip(self.job.suite.resources.values()) {
            let source = journal::Source {
                file: path.file_name().unwrap_or_default().to_string_lossy().into(),
                line,
                in_repository: Some((chaos_core::paths::in_repository(path), line)),
                ..Default::default()
            };
            // Terraform puts the type before the name.
            let typed = format!("aws_{}.{name}", spec.get("type").map(chaos_core::text::plain).unwrap_or_default());
            places.extend([(typed, source.clone()), (name.clone(), source)]);
        }
        if !places.is_empty() {
            self.journal.append(Event::Sources { places });
        }
    }

    pub async fn step(&mut self, number: usize, step: &Step) -> Result<()> {
        let (operation, written) = (operation(step), self.job.scenario.steps.len());
        self.run.observer.doing(
            &self.job.planned,
            &if number > written { "final destroy".into() } else { format!("{} ({number}/{written})", step.verb) },
        );
        self.workspace.log_to(self.run.out.join(&self.job.planned.folder).join(format!("step-{number}.log")));
        self.draft.apply(step);
        // The added destroy uses the last description that could be prepared.
        if operation.is_some() && number <= written {
            self.prepare(number).await?;
        }
        self.arm(number, step)?;
        self.journal.append(Event::StepStarted { step: number });
        let result = match &operation {
            Some(operation) => {
                self.needs_destroy = true;
                self.run_tool(number, step, operation).await
            }
            None => self.harness_step(number, step).await,
        };
        self.journal.append(Event::StepEnded { step: number });
        self.gateway.begin_step(number, Vec::new(), None);
        self.needs_destroy &= !step.is_full_destroy() || self.stop.is_cancelled();
        let observed = self.observe(number, step).await;
        result.and(observed)
    }

    async fn prepare(&mut self, number: usize) -> Result<()> {
        self.gateway.begin_step(number, Vec::new(), None);
        let mut description =
            self.draft.describe(&program_keys(&*self.job.driver), &mut |reference| self.known.lookup(reference))?;
        self.offer_outputs(&mut description);
        let prepared =
            self.gateway.while_installing(tokio::time::timeout(CHORE_LIMIT, self.tool.prepare(&description)));
        self.stop
            .run_until_cancelled(prepared)
            .await
            .context("cancelled")?
            .context("preparing the program took too long")?
    }

    /// Hands the gateway the step's rules, then the scenario's.
    fn arm(&mut self, number: usize, step: &Step) -> Result<()> {
        let own =
            step.faults.iter().enumerate().map(|(index, fault)| (RuleId { step: Some(number), index }, fault.clone()));
        let shared = self
            .job
            .scenario
            .faults
            .iter()
            .enumerate()
            .map(|(index, fault)| (RuleId { step: None, index }, fault.clone()));
        let is_alive =
            |steps: &[usize]| number <= self.job.scenario.steps.len() && (steps.is_empty() || steps.contains(&number));
        let mut faults = Vec::new();
        for (id, mut fault) in own.chain(shared.filter(|(_, fault)| is_alive(&fault.steps))) {
            let resolved = self.known.resolve(&self.draft, &mut fault.conditions, &mut fault.after);
            match resolved.and_then(|()| self.known.resolve_params(&self.draft, &mut fault.params)) {
                Ok(()) => faults.push((id, fault)),
                // A scenario's rule may name something that only a later step makes.
                Err(_) if id.step.is_none() => {}
                Err(error) => return Err(error),
            }
        }
        let mut interrupt = step.interrupt.clone();
        if let Some(interrupt) = &mut interrupt {
            self.known.resolve(&self.draft, &mut interrupt.conditions, &mut interrupt.after)?;
        }
        self.gateway.begin_step(number, faults, interrupt);
        Ok(())
    }

    async fn harness_step(&mut self, number: usize, step: &Step) -> Result<()> {
        let error = match &step.action {
            Some(action) => self.call(action, step).await?,
            None => {
                let wait = self.clock.sleep(step.wait.map(|wait| wait.0).unwrap_or_default());
                self.stop.run_until_cancelled(self.clock.drive(wait)).await.and(None)
            }
        };
        let outcome = if error.is_some() { Outcome::Failure } else { Outcome::Success };
        self.journal.append(Event::AttemptEnded { step: number, outcome, error, changes: None });
        Ok(())
    }

    /// Returns the cloud's error, if it gave one.
    async fn call(&mut self, action: &str, step: &Step) -> Result<Option<String>> {
        let params = self.draft.resolve(&json!(step.params), &mut |reference| self.known.lookup(reference))?;
        let reply = self
            .gateway
            .call(self.session.compose(action, &params, &self.job.region)?)
            .await
            .with_context(|| format!("{action} got no answer"))?;
        if let (Some(name), None) = (&step.save, &reply.error) {
            let id = reply
                .marker
                .as_ref()
                .map(|marker| &marker.value)
                .with_context(|| format!("{action} makes nothing that `save` could name"))?;
            self.known.made.resources.insert(0, (name.clone(), json!({"id": id})));
        }
        Ok(reply.error.map(|error| error.to_string()))
    }
}
