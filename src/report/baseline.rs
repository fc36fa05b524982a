//! Comparing a run with an earlier one's `result.json`.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::{Context, Result, bail};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use chaos_core::text::{plain, seconds};
use chaos_engine::journal::Planned;
use chaos_engine::judge::{Finding, Status, Verdict};

/// Without `--max-slowdown`, a step is shown as slower from this many percent.
const NOTABLE_PERCENT: f64 = 25.0;
/// Smaller differences are noise, whatever their share.
const NOISE_SECONDS: f64 = 2.0;

/// What is compared of one scenario, over all its repeats.
#[derive(Default)]
struct Outline {
    /// Ids differ between runs, so a finding is its kind, its type and its step.
    findings: BTreeSet<String>,
    durations: BTreeMap<String, Vec<f64>>,
}

fn signature(finding: &Value) -> String {
    let step = finding["step"].as_u64().map(|step| format!("in step {step}"));
    [finding["kind"].as_str().map(String::from), finding["type"].as_str().map(String::from), step]
        .into_iter()
        .flatten()
        .collect::<Vec<_>>()
        .join(" ")
}

/// Scenarios without a verdict say nothing either way.
fn outlines(scenarios: &[Value]) -> Result<BTreeMap<String, Outline>> {
    let mut outlines = BTreeMap::<String, Outline>::new();
    for scenario in scenarios.iter().filter(|scenario| scenario["status"] == "passed" || scenario["status"] == "failed")
    {
        let outline = outlines.entry(Planned::deserialize(scenario)?.key()).or_default();
        outline.findings.extend(scenario["findings"].as_array().into_iter().flatten().map(signature));
        for (number, step) in (1..)
            .zip(scenario["steps"].as_array().into_iter().flatten())
            .filter(|(_, step)| step["outcome"] != "skipped")
        {
            outline
                .durations
                .entry(format!("step {number} ({})", plain(&step["do"])))
                .or_default()
                .extend(step["duration_s"].as_f64());
        }
    }
    Ok(outlines)
}

pub struct Baseline {
    scenarios: BTreeMap<String, Outline>,
    /// In percent. A step that slows down by more fails the run.
    max_slowdown: Option<f64>,
}

#[derive(Default, Serialize)]
pub struct Comparison {
    pub new: Vec<String>,
    pub fixed: Vec<String>,
    pub slower: Vec<String>,
    /// Whether the slower steps fail the run.
    pub too_slow: bool,
}

impl Baseline {
    pub fn read(path: &Path, max_slowdown: Option<f64>) -> Result<Self> {
        let file = if path.is_dir() { path.join(super::RESULT) } else { path.into() };
        let read = || {
            let result: Value = serde_json::from_slice(&std::fs::read(&file)?)?;
            outlines(result["scenarios"].as_array().context("it lists no scenarios")?)
        };
        let hint = "name a run folder, or the result.json in one";
        Ok(Self {
            scenarios: read().map_err(|error| {
                anyhow::anyhow!("cannot read the baseline {}: {error}\nhint: {hint}", file.display())
            })?,
            max_slowdown,
        })
    }

    /// Refuses a baseline that has none of these suites.
    pub fn check_covers<'a>(&self, suites: impl IntoIterator<Item = &'a str>) -> Result<()> {
        let is_covered = |suite: &str| self.scenarios.keys().any(|key| key.starts_with(&format!("{suite}: ")));
        if !self.scenarios.is_empty() && !suites.into_iter().any(is_covered) {
            bail!(
                "the baseline is from another suite: it has nothing in common with this run\nhint: name an earlier run of the same suites"
            );
        }
        Ok(())
    }

    /// Also accepts the findings of trials that the baseline has. An error is never accepted, and neither are the
    /// findings of a written scenario, which has `expect` for that.
    pub fn compare(&self, verdicts: &mut [Verdict]) -> Result<Comparison> {
        let mut comparison = Comparison::default();
        let median =
            |times: &[f64]| itertools::Itertools::sorted_by(times.iter().copied(), f64::total_cmp).nth(times.len() / 2);
        for (key, now) in outlines(&verdicts.iter().map(|verdict| json!(verdict)).collect::<Vec<_>>())? {
            let nothing = Outline::default();
            let before = self.scenarios.get(&key).unwrap_or(&nothing);
            comparison.new.extend(now.findings.difference(&before.findings).map(|finding| format!("{key}: {finding}")));
            comparison
                .fixed
                .extend(before.findings.difference(&now.findings).map(|finding| format!("{key}: {finding}")));
            for (step, times) in &now.durations {
                let Some((old, new)) = before.durations.get(step).and_then(|old| median(old)).zip(median(times)) else {
                    continue;
                };
                if new - old > NOISE_SECONDS && new > old * (1.0 + self.max_slowdown.unwrap_or(NOTABLE_PERCENT) / 100.0)
                {
                    comparison.slower.push(format!("{key}: {step} took {}, up from {}", seconds(new), seconds(old)));
                }
            }
        }
        comparison.too_slow = self.max_slowdown.is_some() && !comparison.slower.is_empty();
        for verdict in
            verdicts.iter_mut().filter(|verdict| verdict.planned.trial.is_some() && verdict.status == Status::Failed)
        {
            let Some(before) = self.scenarios.get(&verdict.planned.key()) else { continue };
            verdict
                .findings
                .iter_mut()
                .for_each(|finding| finding.expected |= before.findings.contains(&signature(&json!(finding))));
            if !verdict.findings.iter().any(Finding::fails) {
                verdict.status = Status::Passed;
            }
        }
        Ok(comparison)
    }
}
