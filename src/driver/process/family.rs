//! A child and everything that it started: its session, and whatever left the session with its mark.

use std::process::Command;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU64, Ordering};

use nix::sys::signal::{Signal, kill, killpg};
use nix::unistd::Pid;

use super::reaper;

const MARK: &str = "CHAOS_FAMILY";

/// What the marks of all this process's families start with.
pub static HARNESS_MARK: LazyLock<String> = LazyLock::new(|| format!("{}-", chaos_core::random::random_word(16)));

pub struct Family {
    pub session: i32,
    mark: String,
}

impl Family {
    pub fn mark(command: &mut Command) -> String {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        let mark = format!("{}{}.", *HARNESS_MARK, NEXT.fetch_add(1, Ordering::Relaxed));
        command.env(MARK, &mark);
        mark
    }

    pub fn new(session: i32, mark: String) -> Self {
        reaper::watch(session);
        Self { session, mark }
    }

    /// As a terminal or a CI runner does it.
    pub fn signal_group(&self, signal: Signal) {
        let _ = killpg(Pid::from_raw(self.session), signal);
    }
}

impl Drop for Family {
    fn drop(&mut self) {
        end(&[self.session], &self.mark);
        reaper::forget(self.session);
    }
}

/// The processes that have not ended, each with its session.
#[cfg(target_os = "linux")]
fn living() -> impl Iterator<Item = (i32, i32)> {
    all_processes().filter(|(process, _)| is_living(*process))
}

/// The processes of some sessions that have not ended.
#[cfg(target_os = "linux")]
pub fn living_in(is_wanted: impl Fn(i32) -> bool) -> impl Iterator<Item = i32> {
    all_processes().filter(move |(process, session)| is_wanted(*session) && is_living(*process)).map(|own| own.0)
}

#[cfg(target_os = "linux")]
fn all_processes() -> impl Iterator<Item = (i32, i32)> {
    std::fs::read_dir("/proc").into_iter().flatten().filter_map(|entry| {
        let process = entry.ok()?.file_name().to_str()?.parse().ok()?;
        Some((process, nix::unistd::getsid(Some(Pid::from_raw(process))).ok()?.as_raw()))
    })
}

/// The state is the first thread's, and freeing a provider's memory can keep another busy long after that.
#[cfg(target_os = "linux")]
fn is_living(process: i32) -> bool {
    let stat = procfs::process::Process::new(process).and_then(|own| own.stat());
    stat.is_ok_and(|stat| !matches!(stat.state, 'Z' | 'X') || stat.num_threads > 1)
}

#[cfg(target_os = "linux")]
fn mark_of(process: i32) -> Option<String> {
    let mut environment = procfs::process::Process::new(process).ok()?.environ().ok()?;
    environment.remove(std::ffi::OsStr::new(MARK))?.into_string().ok()
}

/// Without `/proc`, only a child's process group can be ended.
#[cfg(not(target_os = "linux"))]
fn living() -> impl Iterator<Item = (i32, i32)> {
    std::iter::empty()
}

#[cfg(not(target_os = "linux"))]
fn mark_of(_process: i32) -> Option<String> {
    None
}

/// Kills until nobody is left, since a member may fork in the meantime.
pub fn end(sessions: &[i32], mark: &str) {
    let is_marked = |process: i32| mark_of(process).is_some_and(|own| own.starts_with(mark));
    for session in sessions {
        let _ = killpg(Pid::from_raw(*session), Signal::SIGKILL);
    }
    for _ in 0..500 {
        let members = living().filter(|(process, session)| sessions.contains(session) || is_marked(*process));
        if members.filter(|(process, _)| kill(Pid::from_raw(*process), Signal::SIGKILL).is_ok()).count() == 0 {
            return;
        }
        std::thread::sleep(std::time::Duration::from_millis(2));
    }
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use std::io::Read;
    use std::process::Stdio;

    use super::*;

    #[test]
    fn a_process_lives_until_its_last_thread_has_ended() {
        let script = "import ctypes, os, threading, time
def outlive():
    while ') Z' not in open('/proc/self/stat').read(): time.sleep(0.01)
    os.write(1, b'z')
    time.sleep(60)
threading.Thread(target=outlive).start()
ctypes.CDLL(None).pthread_exit(0)";
        let mut child = Command::new("python3").args(["-c", script]).stdout(Stdio::piped()).spawn().unwrap();
        child.stdout.take().unwrap().read_exact(&mut [0]).unwrap();
        let is_listed = living().any(|(process, _)| process == child.id() as i32);
        child.kill().unwrap();
        child.wait().unwrap();
        assert!(is_listed);
    }
}
