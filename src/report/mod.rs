//! Reports. All are made from run folders, so a saved run gives the same ones as a live one.

mod baseline;
pub mod causes;
mod caveats;
mod code_hosts;
pub mod diagnose;
mod grid;
mod html;
pub mod junit;
mod policy;
mod ranking;
mod table;
mod terminal;

pub use self::table::table;
use std::io::{Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use indexmap::IndexMap;
use itertools::Itertools;
use serde::Serialize;

pub use self::baseline::Baseline;
pub use self::code_hosts::annotate;
pub use self::terminal::{summary, timing};
use chaos_engine::journal::{self, Manifest, Planned, Trial, write_whole};
use chaos_engine::judge::{Status, Verdict, judge};

pub const RESULT: &str = "result.json";
pub const JUNIT: &str = "junit.xml";
pub const SUMMARY: &str = "summary.md";
pub const SARIF: &str = "findings.sarif";
pub const CODE_QUALITY: &str = "gl-code-quality-report.json";
pub const PAGE: &str = "report.html";

/// Prints a line. A closed pipe must not stop a run that has things to clean up.
pub fn say(line: &str) {
    let _ = writeln!(std::io::stdout(), "{}", chaos_core::secrets::scrub(line));
}

pub fn warn(line: &str) {
    let _ = writeln!(std::io::stderr(), "{}", chaos_core::secrets::scrub(line));
}

/// This is `result.json`.
#[derive(Default, Serialize)]
pub struct Report {
    version: u64,
    /// Of merged shards, the first one's.
    pub run: String,
    seed: u64,
    cloud: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    account: Option<String>,
    /// Whatever keeps the report from being complete, such as a missing shard.
    pub problems: Vec<String>,
    #[serde(flatten)]
    caveats: caveats::Caveats,
    /// All findings, folded and ranked.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    summary: Vec<ranking::Entry>,
    /// The accepted findings that did not occur.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    stale_acceptances: Vec<String>,
    pub scenarios: Vec<Verdict>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    repeats: Vec<grid::Repeats>,
    /// An exploration's outcomes, by call and then by fault.
    #[serde(skip_serializing_if = "IndexMap::is_empty")]
    grid: IndexMap<String, IndexMap<String, String>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    causes: Vec<causes::Cause>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    untried: Vec<Trial>,
    #[serde(skip_serializing_if = "Option::is_none")]
    baseline: Option<baseline::Comparison>,
}

pub fn verdict_of(run: &Path, planned: &Planned) -> Result<Verdict> {
    let dir = run.join(&planned.folder);
    Ok(diagnose::add_to(Verdict { dir: dir.clone(), ..judge(planned, &journal::read(&dir)?) }))
}

impl Report {
    /// Judges one run, or the shards of one job.
    pub fn read(folders: &[PathBuf], baseline: Option<&Baseline>, expects_all_shards: bool) -> Result<Self> {
        let (mut runs, mut problems) = (Vec::new(), Vec::new());
        for folder in folders {
            match Manifest::read(folder) {
                Ok(manifest) => runs.push((folder, manifest)),
                Err(error) if folders.len() == 1 => return Err(error),
                // The other shards still deserve a report.
                Err(error) => problems.push(chaos_core::text::one_line(&format!("{error:#}"))),
            }
        }
        let Some((_, first)) = runs.first().cloned() else { bail!("{}", problems.join("\n")) };
        check_belong_together(&runs)?;
        let missing = first
            .shard
            .iter()
            .filter(|_| expects_all_shards)
            .flat_map(|shard| (1..=shard.of).map(|index| journal::Shard { index, of: shard.of }));
        problems.extend(
            missing
                .filter(|shard| runs.iter().all(|(_, run)| run.shard != Some(*shard)))
                .map(|shard| format!("shard {shard} is missing")),
        );

        let Manifest { run, seed, cloud, account, explores, policy, shard, .. } = first;
        let mut report = Self { version: 1, run, seed, cloud, account, ..Self::default() };
        for (folder, manifest) in runs {
            let verdicts: Vec<Verdict> =
                manifest.scenarios.iter().map(|planned| verdict_of(folder, planned)).try_collect()?;
            let unfinished = verdicts.iter().filter(|verdict| !verdict.is_complete).count();
            if unfinished > 0 || !manifest.is_finished {
                let which = manifest
                    .shard
                    .map_or(format!("run {}", manifest.run), |shard| format!("shard {shard} (run {})", manifest.run));
                problems.push(format!(
                    "{which} is broken: it was stopped with {} unfinished",
                    chaos_core::text::count(unfinished, "scenario")
                ));
            }
            problems.extend(verdicts.iter().filter(|_| !manifest.is_embedded()).filter_map(unswept));
            report.scenarios.extend(verdicts);
            report.untried.extend(manifest.untried);
        }
        let tries = report.scenarios.extract_if(.., |verdict| verdict.planned.tries_remedies).collect_vec();
        diagnose::note_tries(&mut report.scenarios, &tries);
        report.caveats = caveats::Caveats::of(&report.scenarios);
        // An exploration's clean runs and second runs matter only when they go wrong.
        let is_second = |verdict: &Verdict| verdict.planned.trial.as_ref().is_some_and(|trial| trial.confirms);
        let second_runs = report
            .scenarios
            .extract_if(.., |verdict| is_second(verdict) && verdict.status != Status::Error)
            .collect_vec();
        report
            .scenarios
            .retain(|verdict| !(explores && verdict.planned.trial.is_none() && verdict.status == Status::Passed));
        if let Some(baseline) = baseline {
            report.baseline = Some(baseline.compare(&mut report.scenarios)?);
        }
        let stale = policy::apply(&policy, &mut report.scenarios);
        // A part of the trials cannot say that a finding is gone.
        if report.untried.is_empty() && (shard.is_none() || expects_all_shards) {
            report.stale_acceptances = stale;
        }
        (report.causes, report.repeats) =
            (causes::causes(&report.scenarios, &second_runs), grid::Repeats::of(&report.scenarios));
        report.summary = ranking::rank(&report.scenarios, &report.causes);
        Ok(Self { problems, grid: grid::Grid::of_trials(&report.scenarios).by_name(), ..report })
    }

    pub fn exit_code(&self) -> u8 {
        let has = |status| self.scenarios.iter().any(|verdict| verdict.status == status);
        match () {
            () if has(Status::Error) || !self.problems.is_empty() => 3,
            () if has(Status::Failed) || self.baseline.as_ref().is_some_and(|comparison| comparison.too_slow) => 1,
            () if self.scenarios.iter().any(|verdict| verdict.was_cancelled) => 130,
            () => 0,
        }
    }

    pub fn write(&self, out: &Path) -> Result<()> {
        write_whole(&out.join(RESULT), &serde_json::to_vec_pretty(self)?)?;
        write_whole(&out.join(JUNIT), &junit::render(self)?)?;
        write_whole(&out.join(SUMMARY), terminal::markdown(self).as_bytes())?;
        write_whole(&out.join(SARIF), code_hosts::sarif(self).as_bytes())?;
        write_whole(&out.join(CODE_QUALITY), code_hosts::code_quality(self).as_bytes())?;
        write_whole(&out.join(PAGE), html::render(self)?.as_bytes())
    }

    /// The end of a step's log.
    fn log(&self, verdict: &Verdict, step: usize, limit: u64) -> String {
        // However many scenarios there are, their logs together stay within bounds.
        let limit = limit.min((16 << 20) / (4 * self.scenarios.len() as u64).max(1));
        let read = || {
            let (mut file, mut end) = (std::fs::File::open(verdict.dir.join(format!("step-{step}.log")))?, Vec::new());
            let skipped = file.seek(SeekFrom::Start(file.metadata()?.len().saturating_sub(limit)))?;
            file.take(limit).read_to_end(&mut end)?;
            let note = if skipped > 0 {
                format!("[cut: the first {skipped} bytes are in step-{step}.log]\n")
            } else {
                String::new()
            };
            std::io::Result::Ok(note + &String::from_utf8_lossy(&end))
        };
        read().unwrap_or_default()
    }
}

/// Resources that may remain in a real account are exit code 3, whatever a pin or a baseline makes of the findings.
fn unswept(verdict: &Verdict) -> Option<String> {
    (verdict.status != Status::Error && !verdict.remaining.is_empty())
        .then(|| format!("{}: {} may remain", verdict.planned.title(), verdict.remaining.join(", ")))
}

fn check_belong_together(runs: &[(&PathBuf, Manifest)]) -> Result<()> {
    for [(a, first), (b, second)] in runs.iter().array_combinations() {
        let job = |run: &Manifest| (run.cloud.clone(), run.shard.map(|shard| shard.of));
        // An exploration that was stopped before its clean run ended has no plan yet.
        let plans_differ = first.plan != second.plan && !first.plan.is_empty() && !second.plan.is_empty();
        if job(first) != job(second) || plans_differ || first.shard.is_none() {
            bail!(
                "{} and {} are not shards of one job: they are from other suites, drivers, clouds or shard counts\nhint: report on them separately, or compare them with --baseline",
                a.display(),
                b.display()
            );
        }
        if first.shard == second.shard {
            bail!("{} and {} are the same shard\nhint: name each shard once", a.display(), b.display());
        }
    }
    Ok(())
}
