//! Running a tool's process: its output within limits, signals to its group, and an end to all that it started.

pub mod family;
pub mod reaper;
pub(crate) mod syscalls;

use std::collections::VecDeque;
use std::process::{Command, Stdio};
use std::sync::atomic::Ordering::SeqCst;
use std::time::Duration;

use anyhow::{Context, Result};
use nix::sys::signal::Signal::{SIGINT, SIGKILL, SIGTERM};
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, BufReader};
use tokio::process::Child;

use self::family::Family;
use super::Workspace;
use chaos_core::clock::Clock;
use chaos_core::idle::Watched;
use chaos_core::text::printable;
use chaos_core::text::shell_words;
use chaos_core::text::shorten;
use chaos_suite::Signal;

/// A longer line is split.
const LINE_LIMIT: usize = 4 << 20;
/// How much of the end of such a line is looked at for a secret that the split would cut in two.
const SPLIT_MARGIN: usize = 4096;
const TAIL_LINES: usize = 40;
/// Signals that come closer together than this can merge into one.
const BETWEEN_INTERRUPTS: Duration = Duration::from_millis(300);

/// How a process ended.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Exit {
    /// `None` if a signal ended it.
    pub code: Option<i32>,
    /// The last lines that it printed.
    pub tail: String,
}

impl Exit {
    /// Whether the exit code is 0.
    pub fn is_success(&self) -> bool {
        self.code == Some(0)
    }

    /// Its last words, or how it ended if it said nothing.
    pub fn explanation(&self) -> String {
        match (self.tail.trim(), self.code) {
            ("", Some(code)) => format!("exit code {code}"),
            ("", None) => "ended by a signal".into(),
            (tail, _) => tail.into(),
        }
    }

    pub(crate) fn or_error(self, what: &str) -> Result<Self> {
        if self.is_success() { Ok(self) } else { anyhow::bail!("{what} failed: {}", self.explanation()) }
    }
}

pub struct Lines<R> {
    reader: BufReader<R>,
    partial: Vec<u8>,
    is_open: bool,
}

impl<R: AsyncRead + Unpin> Lines<R> {
    pub fn new(reader: R) -> Self {
        Self { reader: BufReader::with_capacity(64 << 10, reader), partial: Vec::new(), is_open: true }
    }

    /// Safe to cancel. `None` at the end.
    pub async fn next(&mut self) -> Option<String> {
        // A buffered read does not yield by itself, and endless output must not starve the timers.
        tokio::task::coop::consume_budget().await;
        let room = LINE_LIMIT.saturating_sub(self.partial.len()).max(1) as u64;
        self.is_open = self.is_open
            && (&mut self.reader).take(room).read_until(b'\n', &mut self.partial).await.is_ok_and(|read| read > 0);
        let mut line = std::mem::take(&mut self.partial);
        if self.is_open && line.len() >= LINE_LIMIT && !line.ends_with(b"\n") {
            let (from, wanted) = (line.len() - 2 * SPLIT_MARGIN, SPLIT_MARGIN);
            let across = chaos_core::secrets::find(&line[from..]).into_iter().find(|secret| secret.contains(&wanted));
            self.partial = line.split_off(from + across.map_or(wanted, |secret| secret.start));
        }
        (self.is_open || !line.is_empty()).then(|| String::from_utf8_lossy(&line).trim_end_matches(['\n', '\r']).into())
    }
}

/// Dropping the family ends the child and everything that it started.
pub fn spawn(mut command: Command) -> Result<(Child, Family)> {
    let mark = Family::mark(&mut command);
    crate::driver::process::syscalls::detach(command.stdin(Stdio::null()));
    let name = command.get_program().to_string_lossy().into_owned();
    let child = tokio::process::Command::from(command).spawn().with_context(|| format!("cannot start `{name}`"))?;
    let family = Family::new(child.id().context("the child has no id")? as i32, mark);
    Ok((child, family))
}

pub async fn run(
    workspace: &Workspace,
    mut command: Command,
    mut read: impl FnMut(&str) -> Option<String> + Send,
) -> Result<Exit> {
    let mut signals = workspace.signals.subscribe();
    if !signals.borrow_and_update().is_empty() {
        return Ok(Exit::default());
    }
    let words = [command.get_program()].into_iter().chain(command.get_args()).map(|word| word.to_string_lossy());
    workspace.log(&format!("$ {}", shell_words(words)));
    command.stdout(Stdio::piped()).stderr(Stdio::piped());
    let (mut child, family) = spawn(command)?;
    workspace.activity.session.store(family.session, SeqCst);
    let errands = &workspace.activity.errands;
    let mut out = Lines::new(Watched::new(child.stdout.take().context("no stdout")?, errands)?);
    let mut err = Lines::new(Watched::new(child.stderr.take().context("no stderr")?, errands)?);
    let mut tail = VecDeque::new();
    let mut output = Box::pin(async {
        loop {
            let line = tokio::select! {
                Some(line) = out.next() => read(&line),
                Some(line) = err.next() => Some(line),
                else => return,
            };
            if let Some(line) = line {
                workspace.log(&line);
                tail.push_back(shorten(&chaos_core::secrets::scrub(&line), 2000));
                tail.drain(..tail.len().saturating_sub(TAIL_LINES));
            }
        }
    });
    let deliver = async {
        let mut delivered = 0;
        while signals.changed().await.is_ok() {
            let pending: Vec<Signal> = signals.borrow_and_update().iter().skip(delivered).copied().collect();
            delivered += pending.len();
            for signal in pending {
                send(&family, signal, &workspace.site.clock).await;
            }
        }
        std::future::pending::<()>().await
    };
    let (mut is_drained, mut deliver) = (false, Box::pin(deliver));
    let status = loop {
        tokio::select! {
            status = child.wait() => break status?,
            () = &mut output, if !is_drained => is_drained = true,
            () = &mut deliver => {}
        }
    };
    workspace.activity.session.store(0, SeqCst);
    drop(deliver);
    drop(family);
    if !is_drained {
        // Only something that escaped the family can still hold the pipes open.
        let _ = tokio::time::timeout(Duration::from_secs(2), &mut output).await;
    }
    drop(output);
    Ok(Exit { code: status.code(), tail: printable(&Vec::from(tail).join("\n")) })
}

async fn send(family: &Family, signal: Signal, clock: &Clock) {
    match signal {
        Signal::Int => family.signal_group(SIGINT),
        Signal::Term => family.signal_group(SIGTERM),
        Signal::Kill => family.signal_group(SIGKILL),
        Signal::IntTwice => {
            let _frozen = clock.freeze();
            family.signal_group(SIGINT);
            tokio::time::sleep(BETWEEN_INTERRUPTS).await;
            family.signal_group(SIGINT);
        }
    }
}
