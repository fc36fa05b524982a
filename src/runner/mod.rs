//! The life of scenarios: steps, retries, cancellation, teardown. It knows no particular tool or cloud.

mod attempt;
mod given;
mod lookup;
mod memory;
pub mod plan;
pub mod platform;
mod recover;
mod scenario;
pub mod shard;
mod stack;
mod teardown;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use futures::StreamExt;
use tokio_util::sync::CancellationToken;
use tokio_util::task::AbortOnDropHandle;

pub use self::memory::Memory;
use crate::driver::Driver;
use crate::runner::platform::Account;
use chaos_core::clock::Mode;
use chaos_engine::gateway::Authority;
use chaos_engine::journal::{self, Entry, Planned, Saved};
use chaos_engine::judge::{Status, judge};
use chaos_suite::{Draft, Scenario, Suite};

/// What all the scenarios of a run share.
pub struct Run {
    pub id: String,
    pub seed: u64,
    pub out: PathBuf,
    pub scratch: tempfile::TempDir,
    /// `None` gives each scenario an embedded cloud.
    pub account: Option<Account>,
    /// The id that `--account` gives an embedded account.
    pub embedded_account: Option<String>,
    pub authority: Arc<Authority>,
    pub allow: Vec<String>,
    pub keep: bool,
    pub ttl: Duration,
    /// How long before its expiry a scenario is stopped, so that it is gone by then.
    pub teardown_time: Duration,
    pub cancel: Cancel,
    pub observer: Arc<dyn Observer>,
    pub lessons: Arc<crate::driver::Lessons>,
}

#[derive(Clone, Default)]
pub struct Cancel {
    /// Stop the tools, then destroy and sweep.
    pub gently: CancellationToken,
    /// Stop everything now.
    pub at_once: CancellationToken,
}

pub trait Observer: Send + Sync {
    fn doing(&self, scenario: &Planned, what: &str);
    /// Its journal is as complete as it will get.
    fn finished(&self, scenario: &Planned);
    /// One that is not among the run's results has ended.
    fn set_aside(&self, scenario: &Planned);
}

/// One scenario on one driver.
#[derive(Clone)]
pub struct Job {
    pub planned: Planned,
    pub suite: Arc<Suite>,
    pub scenario: Scenario,
    /// The description before the first step.
    pub draft: Draft,
    pub driver: Arc<dyn Driver>,
    pub region: String,
    pub clock: Mode,
    /// Why it will not run, if it will not.
    pub hindrance: Option<Hindrance>,
    pub lacks_its_tool: bool,
    /// Whether the tool may be run in a cheaper way than a user would run it.
    pub takes_shortcuts: bool,
    /// Unless empty, the tool makes only these resources and what they need.
    pub focus: Vec<String>,
    /// For a trial: the resources that are likeliest to send the call that it strikes.
    pub senders: Vec<String>,
    pub odds: Odds,
    /// For a trial: which of the exploration's clean runs it is derived from.
    pub clean_run: usize,
    /// Whether the tool is to say what a [`Memory`] needs.
    pub notes_digests: bool,
    /// Whether the tool is to work on one resource at a time, so that each call can be put down to one.
    pub is_serial: bool,
    pub memory: Option<Arc<Memory>>,
    /// The step after which the harness does what the remedies say.
    pub recovers_after: Option<usize>,
    /// Asked after each step whether the rest can be left out, because its outcome is known.
    pub shortcut: Option<Shortcut>,
}

/// Whether a trial is expected to find something.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Odds {
    #[default]
    Likely,
    /// The tool should ride its fault out, so it can share a run with others.
    Harmless,
    LongShot,
}

pub type Shortcut = Arc<dyn Fn(&[Entry], usize) -> bool + Send + Sync>;

#[derive(Clone)]
pub enum Hindrance {
    Skip(String),
    Error(String),
}

impl Run {
    async fn play(self: &Arc<Self>, job: Job) {
        loop {
            let learned = self.lessons_for(&job).len();
            // A panic leaves a journal with no end, which is judged an error.
            let _ = AbortOnDropHandle::new(tokio::spawn(scenario::run(self.clone(), job.clone()))).await;
            if self.lessons_for(&job).len() == learned || self.cancel.gently.is_cancelled() {
                return;
            }
            let _ = std::fs::remove_dir_all(self.out.join(&job.planned.folder));
        }
    }

    /// Those about the programs of a job. There are none on a real account.
    fn lessons_for(&self, job: &Job) -> Vec<chaos_fit::lessons::Lesson> {
        let stacks = job.suite.given.values().filter_map(chaos_suite::given::stack_dir);
        let programs = job.draft.programs.values().map(|program| program.dir.as_path()).chain(stacks);
        programs.flat_map(|dir| self.lessons.of(dir)).collect()
    }

    /// Whether a scenario's fault never struck, or it broke: the part that it ran may have been the wrong one.
    fn says_nothing(&self, planned: &Planned) -> bool {
        let verdict = judge(planned, &journal::read(&self.out.join(&planned.folder)).unwrap_or_default());
        (verdict.strike.is_none() || verdict.status == Status::Error) && !self.cancel.gently.is_cancelled()
    }

    /// Runs a job that is not among the run's results, and gives its journal.
    pub async fn aside(self: &Arc<Self>, mut job: Job) -> Saved {
        let folder = self.scratch.path().join(chaos_core::random::random_word(8));
        job.planned.folder = folder.to_string_lossy().into();
        self.play(job.clone()).await;
        self.observer.set_aside(&job.planned);
        let saved = journal::read(&folder).unwrap_or_default();
        let _ = std::fs::remove_dir_all(folder);
        saved
    }

    /// For a job whose journal has just been written.
    pub fn conclude(&self, job: &Job) {
        job.memory.as_ref().and_then(|memory| memory.keep(job, &self.out.join(&job.planned.folder)));
        self.observer.finished(&job.planned);
    }

    /// Runs jobs in order, `parallel` at a time. The iterator is asked for each one only when there is room for it.
    pub async fn execute(self: &Arc<Self>, jobs: impl Iterator<Item = Job>, parallel: usize) {
        let start = |job: Job| async move {
            let folder = self.out.join(&job.planned.folder);
            if job.memory.as_ref().is_some_and(|memory| memory.recall(&job, &folder)) {
                return self.observer.finished(&job.planned);
            }
            self.play(job.clone()).await;
            if !job.focus.is_empty() && self.says_nothing(&job.planned) {
                let _ = std::fs::remove_dir_all(folder);
                self.play(Job { focus: Vec::new(), ..job.clone() }).await;
            }
            self.conclude(&job);
        };
        let all = futures::stream::iter(jobs).map(start).buffer_unordered(parallel.max(1)).collect::<()>();
        self.cancel.at_once.run_until_cancelled(all).await;
    }
}
