//! The proxy that every cloud call of a scenario passes through: accept, record, inject, forward.

mod exchange;
mod faults;
mod pacer;
mod rules;
mod server;
mod stand_ins;
mod tls;

use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::SeqCst};
use std::time::Duration;

use anyhow::Result;
use http::Request;
use parking_lot::Mutex;
use tokio::net::TcpListener;
use tokio::sync::Notify;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

pub use self::pacer::Forecast;
use self::pacer::Pacer;
use self::rules::{Identities, Rules};
pub use self::server::Entrance;
pub use self::stand_ins::{Lookups, Supplier};
pub use self::tls::Authority;
use crate::journal::{Journal, RuleId};
use chaos_core::clock::Clock;
use chaos_core::cloud::{Allow, Owner, Reply, Session};
use chaos_core::idle::Watch;
use chaos_core::transport::Body;
use chaos_suite::{Fault, Interrupt, Selects};

pub struct Wiring {
    pub session: Arc<dyn Session>,
    pub journal: Arc<Journal>,
    pub authority: Arc<Authority>,
    pub clock: Clock,
    pub allow: Allow,
    pub owner: Owner,
    pub seed: u64,
    pub pace: Pace,
    /// Whether the scenario has a `stale` rule, which needs earlier answers.
    pub remembers_reads: bool,
}

/// Who moves the clock while the tool waits.
pub enum Pace {
    Others,
    /// The gateway does, going by the calls that it sees.
    Skip(Forecast),
}

/// Stops serving when it is dropped.
pub struct Gateway {
    shared: Arc<Shared>,
    pub address: SocketAddr,
}

struct Shared {
    session: Arc<dyn Session>,
    journal: Arc<Journal>,
    authority: Arc<Authority>,
    clock: Clock,
    allow: Allow,
    pace: Pace,
    phase: Mutex<Phase>,
    rules: Mutex<Rules>,
    pacer: Mutex<Pacer>,
    calls: AtomicU64,
    /// The number of each write's first attempt, by the mark that its client gives it.
    first_attempts: Mutex<std::collections::HashMap<String, u64>>,
    is_installing: AtomicBool,
    /// For a fitted program: the kinds and names of what it declares.
    own_names: Mutex<Option<Vec<(String, String)>>>,
    /// The keys of the stand-ins that were made for its calls.
    supplied: tokio::sync::Mutex<std::collections::HashSet<String>>,
    lookups: Mutex<Lookups>,
    interrupted: Notify,
    refused: Notify,
    watch: Watch,
    exchanges: TaskTracker,
    /// Calls whose reply has not reached its connection yet.
    unanswered: TaskTracker,
    /// Those of the exchanges that are sitting out a `delay`.
    delayed: TaskTracker,
    /// Traffic with other hosts, which live in real time.
    outside: TaskTracker,
    closed: CancellationToken,
}

#[derive(Default)]
struct Phase {
    step: usize,
    interrupt: Option<Interrupt>,
    /// Set while the tool runs, and cancelled when it stops. At other times calls are the harness's own.
    attempt: Option<CancellationToken>,
}

impl Gateway {
    pub async fn start(setup: Wiring) -> Result<Self> {
        let Wiring { session, journal, authority, clock, allow, owner, seed, pace, remembers_reads } = setup;
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
        let address = listener.local_addr()?;
        let identities = Identities::new(vec![owner.run, owner.scenario], session.steady_form());
        let shared = Arc::new(Shared {
            rules: Mutex::new(Rules::new(seed, clock.clone(), identities, remembers_reads)),
            pacer: Mutex::new(Pacer::new(clock.clone())),
            session,
            journal,
            authority,
            clock,
            allow,
            pace,
            phase: Mutex::default(),
            calls: AtomicU64::new(0),
            first_attempts: Mutex::default(),
            is_installing: AtomicBool::new(false),
            own_names: Mutex::default(),
            supplied: Default::default(),
            lookups: Mutex::default(),
            interrupted: Notify::new(),
            refused: Notify::new(),
            watch: Watch::default(),
            exchanges: TaskTracker::new(),
            unanswered: TaskTracker::new(),
            delayed: TaskTracker::new(),
            outside: TaskTracker::new(),
            closed: CancellationToken::new(),
        });
        shared.exchanges.close();
        shared.listen(listener, shared.closed.clone())?;
        Ok(Self { shared, address })
    }

    /// The rules are tried in the order given.
    pub fn begin_step(&self, step: usize, faults: Vec<(RuleId, Fault)>, interrupt: Option<Interrupt>) {
        let interrupt = interrupt.filter(|interrupt| interrupt.elapsed.is_none());
        self.shared.rules.lock().activate(faults, interrupt.as_ref().map(Interrupt::selector));
        *self.shared.phase.lock() = Phase { step, interrupt, attempt: None };
    }

    pub fn supplier(&self) -> Supplier {
        Supplier(self.shared.clone())
    }

    pub fn entrance(&self) -> Entrance {
        Entrance(self.shared.clone())
    }

    /// From here on, calls are the tool's.
    pub fn begin_attempt(&self) {
        *self.shared.pacer.lock() = Pacer::new(self.shared.clock.clone());
        self.shared.phase.lock().attempt = Some(CancellationToken::new());
    }

    /// Drops what is withheld, and waits until every call has been journalled.
    pub async fn end_attempt(&self) {
        let attempt = self.shared.phase.lock().attempt.clone();
        attempt.inspect(CancellationToken::cancel);
        self.shared.exchanges.wait().await;
        self.shared.phase.lock().attempt = None;
    }

    /// Completes when a call sets off the step's interrupt.
    pub async fn interrupted(&self) {
        self.shared.interrupted.notified().await;
    }

    pub fn refused_for(&self) -> Option<Duration> {
        self.shared.pacer.lock().refused_for()
    }

    /// Completes once the tool meets nothing but refusals, with how long it has done so.
    pub async fn refusals(&self) -> Duration {
        loop {
            let refused = self.shared.refused.notified();
            match self.refused_for() {
                Some(so_far) => return so_far,
                None => refused.await,
            }
        }
    }

    /// Lets the tool reach any host for as long as `install` runs.
    pub async fn while_installing<T>(&self, install: impl Future<Output = T>) -> T {
        self.shared.is_installing.store(true, SeqCst);
        let result = install.await;
        self.shared.is_installing.store(false, SeqCst);
        result
    }

    /// A call of the harness's own: checked and journalled, and free of faults.
    pub async fn call(&self, request: Request<Body>) -> Option<Reply> {
        self.shared.clone().exchange(request, CancellationToken::new()).await
    }

    /// Gives a number that stays the same while the gateway has nothing to do, and `None` while it has.
    pub fn idle_probe(&self) -> impl Fn() -> Option<u64> + Send + Sync + use<> {
        let shared = self.shared.clone();
        move || {
            let delayed = shared.delayed.len();
            shared
                .watch
                .idle_mark()
                .filter(|_| shared.exchanges.len().max(shared.unanswered.len()) <= delayed && shared.outside.is_empty())
        }
    }
}

impl Drop for Gateway {
    fn drop(&mut self) {
        self.shared.closed.cancel();
    }
}
