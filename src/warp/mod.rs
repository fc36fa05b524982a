//! The `warp` clock: when a tool's providers only sleep, their clocks and the cloud's jump to the next timer.

mod threads;
mod vdso;

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, LazyLock};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use itertools::Itertools;

use self::vdso::MovableClock;
use crate::clock::Clock;
use crate::driver::Activity;
use crate::driver::process::family;

const PROVIDER: &str = "terraform-provider-";
/// The jump for a provider whose next timer cannot be read: one built with Go before 1.14.
const BLIND_STEP: Duration = Duration::from_millis(500);

/// No poll or backoff is this long. With no nearer timer the providers may be idle, and the CLI waiting on one of
/// its own, such as the two seconds that it gives a plugin to stop. So such a jump first takes some real quiet.
const FAR: Duration = Duration::from_secs(6 * 60);
const QUIET_BEFORE_FAR: Duration = Duration::from_secs(3);

/// Why this machine cannot warp, if it cannot. It is found out by trying.
pub fn obstacle() -> Option<&'static str> {
    static OBSTACLE: LazyLock<Option<String>> = LazyLock::new(|| rehearse().err().map(|error| format!("{error:#}")));
    OBSTACLE.as_deref()
}

fn rehearse() -> Result<()> {
    ensure!(cfg!(all(target_os = "linux", target_arch = "x86_64")), "it needs Linux on x86-64");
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
    /// `gateway_rest` gives a number that stays the same while the gateway has nothing to do.
    pub fn start(
        clock: Clock,
        activity: Arc<Activity>,
        gateway_rest: impl Fn() -> Option<u64> + Send + 'static,
    ) -> Self {
        let stop = Arc::new(AtomicBool::new(false));
        let stopped = stop.clone();
        let thread = std::thread::spawn(move || {
            let mut watcher = Watcher { clock, activity, members: Vec::new(), clocks: HashMap::new(), far_since: None };
            let mut pause = Duration::ZERO;
            while !stopped.load(SeqCst) {
                let jumped = watcher.try_jump(&gateway_rest).is_some();
                pause = if jumped {
                    Duration::from_micros(200)
                } else {
                    (pause * 3 / 2).clamp(Duration::from_micros(500), Duration::from_millis(15))
                };
                std::thread::park_timeout(pause);
            }
        });
        Self { stop, thread: Some(thread) }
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
    /// Since when the next timer has been far, with what the gateway's count was then.
    far_since: Option<(Instant, u64)>,
}

fn executable(process: i32) -> Option<String> {
    Some(std::fs::read_link(format!("/proc/{process}/exe")).ok()?.file_name()?.to_string_lossy().into())
}

impl Watcher {
    /// Jumps only if nothing but a provider's timer can make the tool go on.
    fn try_jump(&mut self, gateway_rest: &impl Fn() -> Option<u64>) -> Option<()> {
        let is_waiting_for_providers = || self.activity.open_operations.load(SeqCst) > 0;
        let sessions = [self.activity.session.load(SeqCst), self.activity.plugin_session.load(SeqCst)];
        let gateway_rest = || Some(gateway_rest()? + self.activity.relay.rest()?);
        let gateway_before = gateway_rest().filter(|_| sessions[0] != 0 && is_waiting_for_providers())?;
        // Listing processes costs the most, so first see whether the known ones are busy.
        self.members.retain(|process| executable(*process).is_some());
        let before = threads::rest(&self.members)?;
        let members = family::living()
            .filter(|(_, session)| *session != 0 && sessions.contains(session))
            .map(|(process, _)| process)
            .collect_vec();
        if std::mem::replace(&mut self.members, members) != self.members {
            self.clocks.retain(|process, _| self.members.contains(process));
            return None;
        }
        // Anything else, such as a provisioner, keeps real time, and the tool may be waiting for it.
        let is_cli = |process: i32, name: &str| process == sessions[0] || matches!(name, "terraform" | "tofu");
        let mut providers = Vec::new();
        for process in &self.members {
            match executable(*process)? {
                name if name.starts_with(PROVIDER) => providers.push((*process, threads::sleepers(*process)?)),
                name if is_cli(*process, &name) => {}
                _ => return None,
            }
        }
        for (process, _) in &providers {
            if let Entry::Vacant(vacant) = self.clocks.entry(*process) {
                vacant.insert(
                    MovableClock::install(*process)
                        .inspect_err(|error| tracing::debug!("cannot warp {process}: {error:#}"))
                        .ok()?,
                );
                return None;
            }
        }
        let next_timer = |sleepers: &[threads::Sleeper]| {
            sleepers.iter().filter_map(|own| own.timeout).min().or(sleepers.first().map(|_| BLIND_STEP))
        };
        let step = providers.iter().filter_map(|(_, sleepers)| next_timer(sleepers)).min()?;
        self.far_since.take_if(|(_, count)| step < FAR || *count != gateway_before);
        if step >= FAR && self.far_since.get_or_insert((Instant::now(), gateway_before)).0.elapsed() < QUIET_BEFORE_FAR
        {
            return None;
        }
        // Nobody ran while all this was read, so it is one picture, of a moment when nothing was under way.
        if gateway_rest()? != gateway_before || threads::rest(&self.members)? != before || !is_waiting_for_providers() {
            return None;
        }
        // Go rounds the timeout down to a millisecond.
        let jumped = Some(self.clock.jump(step + Duration::from_millis(1))).filter(|jumped| !jumped.is_zero())?;
        for (process, sleepers) in providers {
            let _ = self.clocks.get_mut(&process)?.advance(jumped);
            sleepers.iter().for_each(|sleeper| crate::sys::nudge_thread(process, sleeper.thread));
        }
        Some(())
    }
}
