//! What is happening now: a bar with an estimate on a terminal, and plain lines elsewhere.

use std::collections::{BTreeMap, HashSet};
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use console::style;
use indicatif::{ProgressBar, ProgressState, ProgressStyle};
use itertools::Itertools;
use parking_lot::Mutex;

use crate::report;
use crate::runner::Observer;
use chaos_core::text::{one_line, seconds};
use chaos_engine::journal::{self, Planned};
use chaos_engine::judge::{Status, judge};

pub struct Progress {
    out: PathBuf,
    is_quiet: bool,
    bar: ProgressBar,
    running: Mutex<BTreeMap<String, String>>,
    /// When the present batch of jobs began, and how many jobs had finished by then. Each batch gets an estimate of
    /// its own, since a trial takes much less time than a second run.
    batch: Mutex<(Instant, u64)>,
    /// When an exploration's budget is spent.
    deadline: Arc<OnceLock<Instant>>,
    /// The causes that have been shown.
    shown: Mutex<HashSet<String>>,
}

fn time_left(estimate: Duration, deadline: &OnceLock<Instant>) -> String {
    let allowed = deadline.get().map_or(estimate, |deadline| deadline.saturating_duration_since(Instant::now()));
    seconds(estimate.min(allowed).as_secs_f64())
}

impl Progress {
    pub fn new(out: PathBuf, is_quiet: bool) -> Self {
        let is_live = !is_quiet && std::env::var_os("CI").is_none();
        let bar = if is_live { ProgressBar::new(0) } else { ProgressBar::hidden() };
        bar.set_length(0);
        let deadline = Arc::new(OnceLock::new());
        let (known, template) = (deadline.clone(), "{spinner} {pos}/{len} in {elapsed}, about {left} left\n{msg}");
        let left = move |state: &ProgressState, out: &mut dyn std::fmt::Write| {
            let _ = out.write_str(&time_left(state.eta(), &known));
        };
        let style = ProgressStyle::with_template(template).unwrap_or(ProgressStyle::default_spinner());
        bar.set_style(style.with_key("left", left));
        if !bar.is_hidden() {
            bar.enable_steady_tick(Duration::from_millis(150));
        }
        let batch = Mutex::new((Instant::now(), 0));
        Self { out, is_quiet, bar, running: Mutex::default(), batch, deadline, shown: Mutex::default() }
    }

    pub fn end_by(&self, deadline: Instant) {
        self.deadline.get_or_init(|| deadline);
    }

    pub fn expect(&self, more: usize) {
        self.bar.inc_length(more as u64);
        self.bar.reset_eta();
        *self.batch.lock() = (Instant::now(), self.bar.position());
    }

    pub fn say(&self, line: &str) {
        if !self.is_quiet {
            self.bar.suspend(|| report::say(line));
        }
    }

    pub fn close(&self) {
        self.bar.finish_and_clear();
    }

    fn show_running(&self, change: impl FnOnce(&mut BTreeMap<String, String>)) {
        let mut running = self.running.lock();
        change(&mut running);
        self.bar.set_message(
            running.iter().take(8).map(|(title, what)| format!("  {}: {what}", one_line(title))).join("\n"),
        );
    }
}

impl Observer for Progress {
    fn doing(&self, scenario: &Planned, what: &str) {
        tracing::info!("{}: {what}", one_line(&scenario.title()));
        self.show_running(|running| drop(running.insert(scenario.title(), what.into())));
    }

    fn set_aside(&self, scenario: &Planned) {
        self.show_running(|running| drop(running.remove(&scenario.title())));
    }

    fn finished(&self, scenario: &Planned) {
        self.set_aside(scenario);
        self.bar.inc(1);
        if self.is_quiet {
            return;
        }
        let verdict = judge(scenario, &journal::read(&self.out.join(&scenario.folder)).unwrap_or_default());
        let word = format!("{:9}", verdict.outcome.map_or(verdict.status.to_string(), |outcome| outcome.to_string()));
        let word = match verdict.status {
            Status::Passed => style(word).green(),
            Status::Skipped => style(word).dim(),
            Status::Failed | Status::Error => style(word).red().bold(),
        };
        let (done, total) = (self.bar.position(), self.bar.length().unwrap_or_default());
        let mut note = if verdict.status == Status::Skipped {
            verdict.reason.clone().unwrap_or_default()
        } else {
            report::timing(&verdict)
        };
        if scenario.trial.is_some() && self.bar.is_hidden() && done < total {
            let (began, before) = *self.batch.lock();
            let each = began.elapsed().div_f64((done - before) as f64);
            note += &format!("; about {} left", time_left(each.mul_f64((total - done) as f64), &self.deadline));
        }
        self.say(&format!("[{done}/{total}] {word} {} ({})", one_line(&scenario.title()), one_line(&note)));
        if let Some(news) = report::causes::headline(&verdict).filter(|news| self.shown.lock().insert(news.clone())) {
            self.say(&format!("    {}", one_line(&news)));
        }
    }
}
