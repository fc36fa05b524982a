//! What the harness lends a tool for one scenario.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::ffi::{OsStr, OsString};
use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;
use std::sync::atomic::{AtomicI32, AtomicUsize, Ordering::SeqCst};

use anyhow::Result;
use parking_lot::Mutex;
use tokio::sync::watch;

use super::log::Log;
use super::revision;
use super::{Exit, Program, environment, process};
use chaos_core::clock::Clock;
use chaos_engine::journal::{Event, Journal};
use chaos_suite::Signal;

/// Where a tool runs.
#[derive(Clone)]
pub(crate) struct Site {
    /// The scenario's scratch folder.
    pub dir: PathBuf,
    /// The run's, for what scenarios share.
    pub shared: PathBuf,
    pub gateway: SocketAddr,
    pub entrance: chaos_engine::gateway::Entrance,
    /// The gateway's certificate.
    pub authority: String,
    pub credentials: Vec<(String, String)>,
    /// The cloud's provider, and the version to use.
    pub provider: (&'static str, Option<String>),
    pub region: String,
    /// The embedded account's id.
    pub account: String,
    pub clock: Clock,
    /// The patterns from `--allow`.
    pub allowed: Vec<String>,
    /// Whether the tool may be run in a cheaper way than a user would run it.
    pub may_take_shortcuts: bool,
    pub is_embedded: bool,
    /// Whether the suite leaves the embedded account's quotas to fitting.
    pub may_raise_quotas: bool,
    /// Where operations are recorded. What the harness makes for itself is not.
    pub journal: Option<Arc<Journal>>,
    pub lessons: Arc<super::Lessons>,
    pub stand_ins: Arc<super::StandIns>,
    /// Unless empty, the tool is to make only these resources and what they need.
    pub focus: Vec<String>,
    /// Whether to journal [`Event::Digests`] with the state.
    pub wants_digests: bool,
    /// Whether the tool is to work on one resource at a time.
    pub is_serial: bool,
}

impl Site {
    /// A real account gets no assumptions.
    pub fn fits(&self, program: Option<&Program>) -> bool {
        self.is_embedded && self.provider.0 == "aws" && program.is_some_and(|program| program.fit)
    }
}

/// What the tool is doing, for whoever must know whether it is idle.
#[derive(Default)]
pub(crate) struct Activity {
    /// The session of the command that is running, or 0.
    pub session: AtomicI32,
    /// The sessions of the plugins that are kept running between commands.
    pub plugin_sessions: Mutex<Vec<i32>>,
    /// What the harness does for the tool: reading its output, signalling it, and relaying to that plugin.
    pub errands: chaos_core::idle::Watch,
    pub open_operations: AtomicUsize,
}

/// A scratch folder, an environment that leads to the gateway, and supervision of processes.
pub struct Workspace {
    pub(crate) site: Site,
    pub(crate) activity: Arc<Activity>,
    /// The signals sent during the present attempt.
    pub(crate) signals: watch::Sender<Vec<Signal>>,
    log: Mutex<Log>,
    /// By the address that it leads to.
    routing: Mutex<HashMap<SocketAddr, Vec<(OsString, OsString)>>>,
    started: Mutex<HashMap<(String, String), f64>>,
}

impl Workspace {
    pub(crate) fn new(site: Site) -> Arc<Self> {
        let signals = watch::Sender::default();
        Arc::new(Self {
            site,
            activity: Arc::default(),
            signals,
            log: Mutex::default(),
            routing: Mutex::default(),
            started: Mutex::default(),
        })
    }

    /// A folder of the scenario's own, removed when it ends.
    pub fn dir(&self) -> &Path {
        &self.site.dir
    }

    /// Copies a program, with what it reaches through `../`, and returns the copy's folder.
    pub fn copy(&self, program: &Program) -> Result<PathBuf> {
        revision::copy(program, &self.site.dir.join("copy"))
    }

    /// A command with the user's environment and `program`'s, that can reach only the gateway.
    pub fn command(&self, executable: impl AsRef<OsStr>, program: Option<&Program>) -> Result<Command> {
        let mut command = Command::new(executable);
        command.env_clear().envs(environment::inherited()).envs(environment::QUIET).current_dir(&self.site.dir);
        command.envs(self.site.credentials.iter().cloned()).envs(environment::temporary(&self.site.dir)?);
        command.envs(program.into_iter().flat_map(|program| &program.env).map(|(name, value)| (name, &value.0)));
        self.route(&mut command, self.site.gateway, &self.site.dir)?;
        Ok(command)
    }

    /// Leads a command to one of the gateway's ports. The files for that go into `folder`.
    pub(crate) fn route(&self, command: &mut Command, port: SocketAddr, folder: &Path) -> Result<()> {
        let mut known = self.routing.lock();
        let routing = match known.entry(port) {
            Entry::Occupied(routing) => routing.into_mut(),
            Entry::Vacant(vacant) => vacant.insert(environment::routing(port, &self.site.authority, folder)?),
        };
        command.envs(routing.iter().cloned());
        Ok(())
    }

    /// Runs a command to its end, passing on the step's signals. Nothing that it starts outlives it.
    pub async fn run(&self, command: Command) -> Result<Exit> {
        self.run_reading(command, |line| Some(line.into())).await
    }

    /// Like [`Self::run`]. `read` sees each line of standard output, and returns what to log for it.
    pub async fn run_reading(&self, command: Command, read: impl FnMut(&str) -> Option<String> + Send) -> Result<Exit> {
        process::run(self, command, read).await
    }

    /// Adds a line to the step's log.
    pub fn log(&self, line: &str) {
        self.log.lock().line(line);
    }

    /// Notes that the tool has begun to `create`, `update` or `delete` a resource, for its duration in reports.
    pub fn operation_started(&self, address: &str, action: &str) {
        let mut started = self.started.lock();
        started.insert((address.into(), action.into()), self.site.clock.now().as_secs_f64());
        self.activity.open_operations.store(started.len(), SeqCst);
    }

    /// The counterpart of [`Self::operation_started`].
    pub fn operation_ended(&self, address: &str, action: &str, succeeded: bool) {
        let mut open = self.started.lock();
        let started = open.remove(&(address.into(), action.into()));
        self.activity.open_operations.store(open.len(), SeqCst);
        if let Some((journal, started)) = self.site.journal.as_ref().zip(started).filter(|_| action != "read") {
            journal.append(Event::Operation { address: address.into(), action: action.into(), started, succeeded });
        }
    }

    pub(crate) fn note_plan(&self, addresses: Vec<String>, arguments: Vec<String>) {
        if let Some(journal) = self.site.journal.as_ref().filter(|_| !addresses.is_empty()) {
            journal.append(Event::Planned { addresses, arguments });
        }
    }

    pub(crate) fn log_to(&self, path: PathBuf) {
        *self.log.lock() = Log::at(path);
    }

    /// Forgets the attempt's signals, and closes the operations that it left open.
    pub(crate) fn end_attempt(&self) {
        self.signals.send_replace(Vec::new());
        let open: Vec<_> = self.started.lock().keys().cloned().collect();
        open.iter().for_each(|(address, action)| self.operation_ended(address, action, false));
    }

    /// The names of profiles that a program may ask for. Each leads to the throwaway key.
    pub(crate) fn offer_profiles(&self, command: &mut Command, names: &[String], folder: &Path) -> Result<()> {
        if names.is_empty() {
            return Ok(());
        }
        let value =
            |name: &str| self.site.credentials.iter().find(|(own, _)| own == name).map_or("", |(_, value)| value);
        let (key, secret) = (value("AWS_ACCESS_KEY_ID"), value("AWS_SECRET_ACCESS_KEY"));
        let profile =
            |name: &String| format!("[{name}]\naws_access_key_id = {key}\naws_secret_access_key = {secret}\n");
        let path = folder.join("profiles");
        std::fs::write(&path, names.iter().map(profile).collect::<String>())?;
        command.env("AWS_SHARED_CREDENTIALS_FILE", path);
        Ok(())
    }
}
