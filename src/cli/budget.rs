//! An exploration's `--budget`, which also has to cover a second run and a remedy's run for each finding.

use std::path::Path;
use std::time::{Duration, Instant};

use super::live::LiveRun;
use crate::report::{causes, verdict_of};
use crate::runner::Job;
use chaos_engine::judge::Verdict;

pub struct Budget {
    deadline: Instant,
    /// The estimate for one second run. It runs every step, so the longest clean run is a fair guess.
    second_run: Duration,
    parallel: usize,
    /// The positions of the trials that have started and not ended.
    running: Vec<usize>,
    ended: Vec<Verdict>,
}

impl Budget {
    /// For an exploration that has made its clean runs, and no trial yet.
    pub fn new(deadline: Instant, live: &LiveRun) -> Self {
        let clean_runs = live.manifest.scenarios.iter().flat_map(|planned| verdict_of(&live.run.out, planned));
        let second_run = Duration::from_secs_f64(clean_runs.map(|verdict| verdict.wall_s).fold(0.0, f64::max));
        live.progress.end_by(deadline);
        Self { deadline, second_run, parallel: live.parallel, running: Vec::new(), ended: Vec::new() }
    }

    /// Whether one more trial may start. `tried` are the trials started so far, and `out` is the run folder.
    pub fn has_room_after(&mut self, tried: &[Job], out: &Path) -> bool {
        self.running.extend(self.running.len() + self.ended.len()..tried.len());
        self.running.retain(|position| {
            let ended = verdict_of(out, &tried[*position].planned).ok().filter(|verdict| verdict.is_complete);
            ended.map(|verdict| self.ended.push(verdict)).is_none()
        });
        Instant::now() + reserve(2 * causes::group(&self.ended).len(), self.parallel, self.second_run) < self.deadline
    }
}

fn reserve(causes: usize, parallel: usize, second_run: Duration) -> Duration {
    second_run.mul_f64(causes.div_ceil(parallel) as f64)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn time_is_kept_back_for_each_round_of_second_runs() {
        let rounds = [0, 1, 4, 5].map(|causes| reserve(causes, 4, Duration::from_secs(30)).as_secs());
        assert_eq!(rounds, [0, 30, 30, 60]);
    }
}
