//! All of the crate's `unsafe`: a few system calls that have no safe wrapper.
#![allow(unsafe_code)]

use std::os::unix::process::CommandExt;
use std::process::Command;

/// Makes a child lead a session of its own, so that a Ctrl-C reaches only the harness and the session id
/// names everything that the child starts. On Linux the child also dies with the harness.
pub fn detach(command: &mut Command) {
    let in_child = || {
        nix::unistd::setsid()?;
        #[cfg(target_os = "linux")]
        nix::sys::prctl::set_pdeathsig(nix::sys::signal::Signal::SIGKILL)?;
        Ok(())
    };
    // SAFETY: between fork and exec the closure makes only async-signal-safe calls, and allocates nothing.
    unsafe { command.pre_exec(in_child) };
}

/// Whether this process ignores a signal, as it does SIGHUP under `nohup`.
pub fn is_ignored(signal: nix::sys::signal::Signal) -> bool {
    // SAFETY: all zeroes is a valid `sigaction`, and with no new action the call only writes the present one to it.
    unsafe {
        let mut action: nix::libc::sigaction = std::mem::zeroed();
        nix::libc::sigaction(signal as i32, std::ptr::null(), &mut action) == 0
            && action.sa_sigaction == nix::libc::SIG_IGN
    }
}

/// Interrupts one thread's sleep with SIGURG, which Go programs take as a cue to look at their timers.
#[cfg(target_os = "linux")]
pub fn nudge_thread(process: i32, thread: i32) {
    // SAFETY: tgkill takes three integers and touches no memory of this process.
    unsafe { nix::libc::syscall(nix::libc::SYS_tgkill, process, thread, nix::libc::SIGURG) };
}

#[cfg(not(target_os = "linux"))]
pub fn nudge_thread(_process: i32, _thread: i32) {}
