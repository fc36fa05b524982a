//! Watching a tool for the moments when it only sleeps, and jumping then.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, LazyLock};
use std::thread::JoinHandle;
use std::time::Duration;

use anyhow::{Result, ensure};
use itertools::Itertools;

use super::threads;
use super::vdso::MovableClock;
use crate::driver::Activity;
use crate::driver::process::family;
use chaos_core::clock::Clock;

const PROVIDER: &str = "terraform-provider-";
/// The CLI keeps a five-second log timer for each resource that waits its turn. Stopping at every one would make
/// a big program crawl, so its timers may be jumped over by this much. Those of providers may not.
const CLI_SLACK: Duration = Duration::from_secs(300);

/// Why this machine cannot warp, if it cannot. It is found out by trying.
pub fn obstacle() -> Option<&'static str> {
    static OBSTACLE: LazyLock<Option<String>> = LazyLock::new(|| rehearse().err().map(|error| format!("{error:#}")));
    OBSTACLE.as_deref()
}

fn rehearse() -> Result<()> {
    ensure!(cfg!(target_arch = "x86_64"), "it needs Linux on x86-64");
    let mut child = std::process::Command::new("sleep").arg("10").env_clear().spawn()?;
    let process = child.id() as i32;
    // Until it sleeps, the child may not have its own vDSO yet.
    threads::soon(|| threads::rest(&[process]));
    let installed = MovableClock::install(process).and_then(|mut clock| Ok(clock.advance(Duration::ZERO)?));
    child.kill()?;
    child.wait()?;
    installed
}

/// Warps until it is dropped.
pub struct Warp {
    stop: Arc<AtomicBool>,
    thread: Option<JoinHandle<()>>,
}

impl Warp {
    /// `gateway_idle` gives a number that stays the same while the gateway has nothing to do.
    pub fn start(
        clock: Clock,
        activity: Arc<Activity>,
        gateway_idle: impl Fn() -> Option<u64> + Send + 'static,
    ) -> Self {
        let stop = Arc::new(AtomicBool::new(false));
        let stopped = stop.clone();
        let thread = std::thread::Builder::new().name("warp".into()).spawn(move || {
            let mut watcher = Watcher { clock, activity, members: Vec::new(), clocks: HashMap::new() };
            let mut pause = Duration::ZERO;
            while !stopped.load(SeqCst) {
                let jumped = watcher.try_jump(&gateway_idle).is_some();
                pause = if jumped {
                    Duration::from_micros(200)
                } else {
                    (pause * 3 / 2).clamp(Duration::from_micros(500), Duration::from_millis(15))
                };
                std::thread::park_timeout(pause);
            }
        });
        Self { stop, thread: thread.ok() }
    }
}

impl Drop for Warp {
    fn drop(&mut self) {
        self.stop.store(true, SeqCst);
        if let Some(thread) = self.thread.take() {
            thread.thread().unpark();
            let _ = thread.join();
        }
    }
}

struct Watcher {
    clock: Clock,
    activity: Arc<Activity>,
    /// The tool's processes when they were last listed.
    members: Vec<i32>,
    clocks: HashMap<i32, MovableClock>,
}

fn executable(process: i32) -> Option<String> {
    Some(procfs::process::Process::new(process).ok()?.exe().ok()?.file_name()?.to_string_lossy().into())
}

impl Watcher {
    /// Jumps only if nothing but one of the tool's own timers can make it go on.
    fn try_jump(&mut self, gateway_idle: &impl Fn() -> Option<u64>) -> Option<()> {
        let is_waiting_for_providers = || self.activity.open_operations.load(SeqCst) > 0;
        let harness_idle = || Some(gateway_idle()? + self.activity.errands.idle_mark()?);
        let harness_before = harness_idle().filter(|_| is_waiting_for_providers())?;
        let (leader, plugins) = (self.activity.session.load(SeqCst), self.activity.plugin_sessions.lock().clone());
        // Listing processes costs the most, so first see whether the known ones are busy.
        self.members.retain(|process| executable(*process).is_some());
        let tool_before = threads::rest(&self.members)?;
        let members = family::living_in(|session| session != 0 && (session == leader || plugins.contains(&session)))
            .collect_vec();
        if std::mem::replace(&mut self.members, members) != self.members {
            self.clocks.retain(|process, _| self.members.contains(process));
            return None;
        }
        let warped = self.to_warp(leader)?;
        for (process, _) in &warped {
            if let Entry::Vacant(vacant) = self.clocks.entry(*process) {
                vacant.insert(
                    MovableClock::install(*process)
                        .inspect_err(|error| tracing::debug!("cannot warp {process}: {error:#}"))
                        .ok()?,
                );
                return None;
            }
        }
        let timers = warped.iter().map(|(process, slack)| Some(threads::next_timer(*process)?.max(*slack)));
        let step = timers.collect::<Option<Vec<_>>>()?.into_iter().min()?;
        // Nobody ran while all this was read, so it is one picture, of a moment when nothing was under way.
        if harness_idle()? != harness_before
            || threads::rest(&self.members)? != tool_before
            || !is_waiting_for_providers()
        {
            return None;
        }
        // Go rounds the timeout down to a millisecond.
        let jumped = self.clock.jump_together(step + Duration::from_millis(1), |jumped| {
            for clock in self.clocks.values_mut() {
                // One that cannot be moved belongs to a process that has just ended.
                let _ = clock.advance(jumped);
            }
        });
        if jumped.is_zero() {
            return None;
        }
        tracing::debug!("warped by {jumped:?}");
        warped.iter().for_each(|(process, _)| threads::nudge(*process));
        Some(())
    }

    /// The members whose clocks move, each with how late its timers may be. `None` if the tool may be waiting for
    /// something that keeps real time.
    fn to_warp(&self, leader: i32) -> Option<Vec<(i32, Duration)>> {
        let mut warped = Vec::new();
        for &process in &self.members {
            let name = executable(process)?;
            let is_cli = process == leader || matches!(&*name, "terraform" | "tofu");
            if (is_cli || name.starts_with(PROVIDER)) && threads::heeds_nudges(process)? {
                warped.push((process, if is_cli { CLI_SLACK } else { Duration::ZERO }));
            } else if process != leader {
                // A provisioner, for instance. A leader that is no Go program is only a wrapper around the CLI.
                return None;
            }
        }
        // A provider that is kept running outlives a command that has just been killed.
        self.members.contains(&leader).then_some(warped)
    }
}
