//! A second process that outlives a killed harness just long enough to end its tools and remove its scratch folder.

use std::io::{BufRead, Write};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{ChildStdin, Command, Stdio};

use parking_lot::Mutex;

use super::family::{self, HARNESS_MARK};

/// The hidden subcommand that it runs as.
pub const SUBCOMMAND: &str = "__reap";

/// The reaper learns of the harness's death when this closes.
static PIPE: Mutex<Option<ChildStdin>> = Mutex::new(None);

pub fn start(scratch: &Path) -> std::io::Result<()> {
    let mut command = Command::new(std::env::current_exe()?);
    command.args([SUBCOMMAND, &HARNESS_MARK]).arg(scratch).env_clear().process_group(0);
    *PIPE.lock() = command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?.stdin;
    Ok(())
}

fn tell(line: &str) {
    if let Some(pipe) = PIPE.lock().as_mut() {
        let _ = pipe.write_all(line.as_bytes());
    }
}

pub fn watch(session: i32) {
    tell(&format!("{session}\n"));
}

pub fn forget(session: i32) {
    tell(&format!("-{session}\n"));
}

/// The reaper's whole life.
pub fn serve(mark: &str, scratch: &Path) {
    let mut sessions = Vec::new();
    for number in std::io::stdin().lock().lines().map_while(Result::ok).filter_map(|line| line.parse::<i32>().ok()) {
        if number > 1 { sessions.push(number) } else { sessions.retain(|session| *session != -number) }
    }
    if mark.len() == HARNESS_MARK.len() {
        family::end(&sessions, mark);
    }
    if scratch.file_name().is_some_and(|name| name.to_string_lossy().starts_with("chaos-")) {
        let _ = std::fs::remove_dir_all(scratch);
    }
}
