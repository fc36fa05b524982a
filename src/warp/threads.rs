//! What `/proc` says about a process's threads.
//!
//! Two files are read without `procfs`. Its `status` builds a map of some fifty strings, too slow for every thread
//! before every jump, and its `syscall` refuses the short form of a thread that is stopped outside a call.

use std::fs::File;
use std::io::Read;
use std::os::unix::fs::FileExt;
use std::time::Duration;

use nix::sys::signal::Signal;
use procfs::process::Process;

use chaos_core::clock::FOREVER;

// System calls on x86-64.
const FUTEX: u64 = 202;
const RESTART_SYSCALL: u64 = 219;
const EPOLL_WAIT: u64 = 232;
const EPOLL_PWAIT: u64 = 281;
const EPOLL_PWAIT2: u64 = 441;
/// The futex operations whose timeout is a length of time, which are those that Go uses.
const FUTEX_WAIT: u64 = 0;
const FUTEX_WAIT_PRIVATE: u64 = 128;

fn of(process: i32) -> Option<Vec<i32>> {
    std::fs::read_dir(format!("/proc/{process}/task"))
        .ok()?
        .map(|entry| entry.ok()?.file_name().to_str()?.parse().ok())
        .collect()
}

fn read(process: i32, thread: i32, file: &str) -> Option<String> {
    // These files have no size, so `fs::read_to_string` would take them in many small reads.
    let mut text = String::with_capacity(4096);
    File::open(format!("/proc/{process}/task/{thread}/{file}")).ok()?.take(u64::MAX).read_to_string(&mut text).ok()?;
    Some(text)
}

/// How often a process's threads have run so far, if all of them are in the given state now.
fn switches(process: i32, state: &str) -> Option<u64> {
    let of_thread = |thread| {
        let status = read(process, thread, "status").filter(|status| status.contains(state))?;
        let counts = status.split("ctxt_switches:").skip(1);
        counts.map(|rest| rest.split_whitespace().next()?.parse::<u64>().ok()).sum::<Option<u64>>()
    };
    of(process)?.into_iter().map(of_thread).sum()
}

/// A number that stays the same for as long as every thread stays asleep, or `None` if one is not. A thread
/// that only waits for a processor is not asleep.
pub fn rest(processes: &[i32]) -> Option<u64> {
    processes.iter().map(|process| switches(*process, "State:\tS")).sum()
}

/// A thread's system call, its arguments, the stack pointer and the instruction pointer.
fn call(process: i32, thread: i32) -> Option<Vec<u64>> {
    let number = |word: &str| {
        word.strip_prefix("0x")
            .map_or(word.parse::<i64>().ok().map(|number| number as u64), |hex| u64::from_str_radix(hex, 16).ok())
    };
    read(process, thread, "syscall")?.split_whitespace().map(number).collect()
}

/// Looks again and again, for a few seconds at most.
pub fn soon<T>(look: impl Fn() -> Option<T>) -> Option<T> {
    (0..5000).find_map(|tries| {
        std::thread::sleep(Duration::from_millis(tries.min(1)));
        look()
    })
}

/// Where each thread stands, once all have stopped.
pub fn stopped_at(process: i32) -> Option<Vec<u64>> {
    soon(|| switches(process, "State:\tT"))?;
    of(process)?.into_iter().map(|thread| call(process, thread)?.pop()).collect()
}

/// The shortest timeout that a thread sleeps with, or [`FOREVER`]. `None` if a thread cannot be read.
///
/// The kernel does not show what is left of it, so this is too long by the real time since the thread last woke.
pub fn next_timer(process: i32) -> Option<Duration> {
    let memory = Process::new(process).ok()?.mem().ok()?;
    let timespec = |address: u64| {
        let mut words = [[0; 8]; 2];
        memory.read_exact_at(words.as_flattened_mut(), address).ok()?;
        let [seconds, nanoseconds] = words.map(u64::from_le_bytes);
        Some(Duration::from_secs(seconds).saturating_add(Duration::from_nanos(nanoseconds)))
    };
    of(process)?.into_iter().try_fold(FOREVER, |shortest, thread| {
        let timeout = match call(process, thread)?[..] {
            [EPOLL_WAIT | EPOLL_PWAIT, _, _, _, milliseconds, ..] => {
                u64::try_from(milliseconds as i32).map_or(FOREVER, Duration::from_millis)
            }
            [EPOLL_PWAIT2, _, _, _, address, ..] | [FUTEX, _, FUTEX_WAIT | FUTEX_WAIT_PRIVATE, _, address, ..]
                if address != 0 =>
            {
                timespec(address)?
            }
            // A timed wait goes on like this once its process has been stopped and continued, as it is to be
            // patched. What is left of it is hidden, and a nudge makes the thread ask again.
            [RESTART_SYSCALL, ..] => Duration::ZERO,
            _ => FOREVER,
        };
        Some(shortest.min(timeout))
    })
}

/// Whether a nudge ends the process's waits. Every Go program catches the signal, and few others do.
pub fn heeds_nudges(process: i32) -> Option<bool> {
    let caught = Process::new(process).ok()?.status().ok()?.sigcgt;
    Some(caught & 1 << (Signal::SIGURG as u32 - 1) != 0)
}

/// Makes every thread look at the clock again, so that none sleeps on by the time before a jump.
pub fn nudge(process: i32) {
    of(process)
        .into_iter()
        .flatten()
        .for_each(|thread| crate::driver::process::syscalls::nudge_thread(process, thread));
}

#[cfg(all(test, target_os = "linux", target_arch = "x86_64"))]
mod tests {
    use std::process::Command;

    use super::super::vdso::MovableClock;
    use super::*;

    /// Sleeps for an hour as Go before 1.14 does: on a futex, and again for what is left after each signal.
    const SLEEPER: &str = "import ctypes, signal, time
signal.signal(signal.SIGURG, lambda *_: None)
word, end, long = ctypes.c_int(), time.monotonic() + 3600, ctypes.c_long
while (left := end - time.monotonic()) > 0:
    ctypes.CDLL(None).syscall(long(202), ctypes.byref(word), long(128), long(0), (long * 2)(int(left) + 1, 0))";

    #[test]
    fn a_timer_that_was_running_when_the_clock_was_patched_is_still_seen_and_fires() {
        let mut command = Command::new("python3");
        command.args(["-c", SLEEPER]);
        crate::driver::process::syscalls::detach(&mut command);
        let mut child = command.spawn().unwrap();
        let process = child.id() as i32;
        let timer = |minutes: std::ops::RangeInclusive<u64>| {
            let look = || soon(|| next_timer(process).filter(|timer| minutes.contains(&(timer.as_secs() / 60))));
            (0..4).find_map(|_| look())
        };
        assert!(timer(59..=60).is_some());
        assert_eq!(heeds_nudges(process), Some(true));

        let mut clock = MovableClock::install(process).unwrap();
        assert_eq!(timer(0..=0), Some(Duration::ZERO), "a hidden timer must allow no jump");
        clock.advance(Duration::from_secs(1800)).unwrap();
        nudge(process);
        assert!(timer(28..=30).is_some());

        clock.advance(Duration::from_secs(1800)).unwrap();
        nudge(process);
        assert!(soon(|| read(process, process, "status").filter(|status| status.contains("State:\tZ"))).is_some());
        assert!(child.wait().unwrap().success());
    }
}
