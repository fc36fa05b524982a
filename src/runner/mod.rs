//! The life of scenarios: steps, retries, cancellation, teardown. It knows no particular tool or cloud.

mod attempt;
mod given;
mod lookup;
pub mod plan;
pub mod platform;
mod recover;
mod scenario;
pub mod shard;
mod stack;
mod stand_ins;
mod teardown;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use futures::StreamExt;
use tokio_util::sync::CancellationToken;
use tokio_util::task::AbortOnDropHandle;

use crate::driver::Driver;
use crate::runner::platform::Account;
use chaos_core::clock::Mode;
use chaos_engine::gateway::Authority;
use chaos_engine::journal::{Entry, Planned};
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
    /// The step after which the harness does what the remedies say.
    pub recovers_after: Option<usize>,
    /// Asked after each step whether the rest can be left out, because its outcome is known.
    pub shortcut: Option<Shortcut>,
}

pub type Shortcut = Arc<dyn Fn(&[Entry], usize) -> bool + Send + Sync>;

#[derive(Clone)]
pub enum Hindrance {
    Skip(String),
    Error(String),
}

impl Run {
    /// Runs jobs in order, `parallel` at a time. The iterator is asked for each one only when there is room for it.
    pub async fn execute(self: &Arc<Self>, jobs: impl Iterator<Item = Job>, parallel: usize) {
        let start = |job: Job| async move {
            let planned = job.planned.clone();
            // A panic leaves a journal with no end, which is judged an error.
            let _ = AbortOnDropHandle::new(tokio::spawn(scenario::run(self.clone(), job))).await;
            self.observer.finished(&planned);
        };
        let all = futures::stream::iter(jobs).map(start).buffer_unordered(parallel.max(1)).collect::<()>();
        self.cancel.at_once.run_until_cancelled(all).await;
    }
}
