//! What `/proc` says about a process's threads.

use std::time::Duration;

const FUTEX: u64 = 202;
const EPOLL_WAITS: [u64; 2] = [232, 281];

fn of(process: i32) -> Option<Vec<i32>> {
    std::fs::read_dir(format!("/proc/{process}/task"))
        .ok()?
        .map(|entry| entry.ok()?.file_name().to_str()?.parse().ok())
        .collect()
}

fn read(process: i32, thread: i32, file: &str) -> Option<String> {
    std::fs::read_to_string(format!("/proc/{process}/task/{thread}/{file}")).ok()
}

/// How often a process's threads have run so far, if all of them are in the given state now.
fn switches(process: i32, state: &str) -> Option<u64> {
    let of_thread = |thread| {
        let status = read(process, thread, "status").filter(|status| status.contains(state))?;
        status
            .lines()
            .filter_map(|line| line.split_once("ctxt_switches:"))
            .map(|(_, count)| count.trim().parse::<u64>().ok())
            .sum::<Option<u64>>()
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

/// A thread that sleeps until some time.
pub struct Sleeper {
    pub thread: i32,
    /// Known where Go's scheduler waits for its next timer in the network poller.
    pub timeout: Option<Duration>,
}

pub fn sleepers(process: i32) -> Option<Vec<Sleeper>> {
    let mut sleepers = Vec::new();
    for thread in of(process)? {
        match call(process, thread)?[..] {
            [number, _, _, _, timeout, ..] if EPOLL_WAITS.contains(&number) => {
                sleepers.extend(
                    u64::try_from(timeout as i32)
                        .map(|timeout| Sleeper { thread, timeout: Some(Duration::from_millis(timeout)) }),
                );
            }
            [FUTEX, _, _, _, timeout, ..] if timeout != 0 => sleepers.push(Sleeper { thread, timeout: None }),
            _ => {}
        }
    }
    Some(sleepers)
}
