//! A second run for each cause, which is then written down as a suite.

use anyhow::Result;
use itertools::Itertools;

use crate::cli::live::LiveRun;
use crate::cli::own_files::found_suite;
use crate::explore;
use crate::report::{causes, verdict_of};
use crate::runner::Job;
use chaos_core::text::{count, slug};
use chaos_engine::journal::{Planned, Trial, write_whole};
use chaos_engine::judge::Verdict;
use chaos_suite::Scenario;

/// A cause that no second run has shown yet.
struct Unconfirmed<'a> {
    trial: &'a Job,
    verdict: &'a Verdict,
    explanation: String,
    /// Each shard numbers its trials from 1.
    shard: String,
    /// The scenarios left to try, the shortest first.
    scenarios: std::vec::IntoIter<Scenario>,
}

impl Unconfirmed<'_> {
    fn file(&self) -> String {
        let Planned { folder, driver, trial, .. } = &self.trial.planned;
        let number = folder.trim_start_matches("scenarios/").split('-').next().unwrap_or_default();
        let Trial { call, inject, .. } = trial.clone().unwrap_or_default();
        format!("found/{number}{}-{}.yaml", self.shard, slug(&format!("{call} {inject} {driver}")))
    }

    fn next_run(&mut self) -> Option<Job> {
        let mut second = Job { scenario: self.scenarios.next()?, shortcut: None, ..self.trial.clone() };
        second.planned.variant = Some("second run".into());
        let trial = second.planned.trial.as_mut()?;
        (trial.confirms, trial.found) = (true, Some(self.file()));
        Some(second)
    }
}

/// Runs the shortest scenario that may show each cause, then longer ones, and writes down the first that does.
pub async fn confirm(live: &mut LiveRun, tried: &[Job]) -> Result<()> {
    let verdicts: Vec<Verdict> = tried.iter().map(|job| verdict_of(&live.run.out, &job.planned)).try_collect()?;
    let groups = causes::group(&verdicts).into_iter();
    let mut open = Vec::from_iter(groups.filter_map(|group| {
        let (verdict, explanation) = (group[0], causes::explain(&group)?);
        let trial = tried.iter().find(|job| job.planned.folder == verdict.planned.folder)?;
        let shard = live.manifest.shard.map_or(String::new(), |shard| format!("-{}", shard.index));
        Some(Unconfirmed {
            trial,
            verdict,
            explanation,
            shard,
            scenarios: explore::reproductions(trial, verdict).into_iter(),
        })
    }));
    while !open.is_empty() && !live.run.cancel.gently.is_cancelled() {
        let (second_runs, causes): (Vec<_>, Vec<_>) =
            open.drain(..).filter_map(|mut cause| Some((cause.next_run()?, cause))).unzip();
        if !causes.is_empty() {
            live.progress.say(&format!("{} to confirm with a second run.", count(causes.len(), "finding")));
        }
        for (second, cause) in live.execute(second_runs).await?.into_iter().zip(causes) {
            if causes::reproduces(&verdict_of(&live.run.out, &second.planned)?, cause.verdict) {
                let suite =
                    explore::standalone(&second, &cause.explanation, &live.run.out.canonicalize()?.join("found"))
                        .to_yaml()?;
                write_whole(&live.run.out.join(cause.file()), found_suite(&suite).as_bytes())?;
            } else {
                open.push(cause);
            }
        }
    }
    Ok(())
}
