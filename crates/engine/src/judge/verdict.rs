//! The judge's conclusions, as `result.json` shows them.

use serde::{Deserialize, Serialize};

use crate::journal::{Planned, Remaining};
use chaos_core::clock::Mode;
use chaos_core::text::{one_line, shorten};
use chaos_suite::{FindingKind, Outcome, Verb};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Status {
    #[default]
    Skipped,
    Passed,
    Failed,
    /// Not knowing is never a pass.
    Error,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct Verdict {
    #[serde(flatten)]
    pub planned: Planned,
    pub status: Status,
    /// Why it was skipped, or is an error.
    pub reason: Option<String>,
    pub clock: Option<Mode>,
    pub duration_s: f64,
    pub wall_s: f64,
    pub steps: Vec<StepResult>,
    pub findings: Vec<Finding>,
    pub swept: Vec<String>,
    pub remaining: Vec<String>,
    /// Why each remaining resource could not be swept.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub blocked: Vec<Remaining>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub kept: Vec<String>,
    /// Writes whose results cannot be tracked or swept.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub untracked: Vec<String>,
    /// Resources that are not the run's, each with the action that `--allow` let change it.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub foreign_changed: Vec<String>,
    /// The report lists those of all its scenarios once.
    #[serde(skip)]
    pub assumptions: Vec<chaos_core::assumption::Assumption>,
    /// For a trial: how it differs from the clean run.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub outcome: Option<TrialOutcome>,
    /// For a trial that took no run of its own.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub shortcut: Option<crate::journal::Saving>,
    #[serde(skip)]
    pub strike: Option<super::Strike>,
    /// The remedies that were tried in it, by address.
    #[serde(skip)]
    pub recovered: Vec<(String, crate::journal::Recovery)>,
    /// Whether the inventory after the last destroy was read.
    #[serde(skip)]
    pub leaks_were_judged: bool,
    /// Whether its journal has an end.
    #[serde(skip)]
    pub is_complete: bool,
    #[serde(skip)]
    pub was_cancelled: bool,
    /// Where its journal and logs are.
    #[serde(skip)]
    pub dir: std::path::PathBuf,
}

impl Verdict {
    pub fn is_simulated(&self) -> bool {
        self.duration_s > self.wall_s + 0.05
    }
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct StepResult {
    #[serde(rename = "do")]
    pub verb: Verb,
    /// `None` for a step that did not run, or did not end.
    #[serde(serialize_with = "outcome_or_skipped")]
    pub outcome: Option<Outcome>,
    pub attempts: usize,
    pub duration_s: f64,
    pub wall_s: f64,
    pub calls: usize,
    pub faults_fired: usize,
    pub error: Option<String>,
    /// Whether this is the destroy that the runner added.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub added: bool,
    /// Operations that the tool's state shows as begun and never finished.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub pending: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub resources: Vec<ResourceTime>,
    #[serde(skip)]
    pub started_s: Option<f64>,
}

impl StepResult {
    /// The error as one line that fits in a message.
    pub fn brief_error(&self) -> Option<String> {
        self.error.as_ref().map(|error| shorten(&one_line(error), 600))
    }
}

fn outcome_or_skipped<S: serde::Serializer>(outcome: &Option<Outcome>, serializer: S) -> Result<S::Ok, S::Error> {
    outcome.map_or("skipped".into(), |outcome| outcome.to_string()).serialize(serializer)
}

#[derive(Clone, Debug, Serialize)]
pub struct ResourceTime {
    pub address: String,
    pub action: String,
    pub duration_s: f64,
    pub succeeded: bool,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct Finding {
    pub kind: FindingKind,
    /// Pinned by the scenario, or accepted by a baseline.
    pub expected: bool,
    #[serde(rename = "type")]
    pub resource_type: Option<String>,
    pub id: Option<String>,
    pub message: String,
    pub step: Option<usize>,
    /// A warning does not fail its scenario.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub warning: bool,
    /// For a leak: whether the tool's state still held it, if the tool can say.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tracked: Option<bool>,
    /// For a leak: the call that made it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub call: Option<String>,
    /// For a leak: the fault or signal that hit that call.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fault: Option<String>,
    /// For a leak: the other leak that keeps it from being deleted.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub blocked_by: Option<String>,
    /// For a leak: whether the cloud made it unasked.
    #[serde(skip)]
    pub is_by_product: bool,
    /// For a leak: the service of the call that made it, and what struck that call.
    #[serde(skip)]
    pub service: String,
    #[serde(skip)]
    pub blow: Option<super::Blow>,
    #[serde(skip)]
    pub handling: Option<chaos_core::cloud::Handling>,
    /// The action and the code of the last write that the cloud refused in its step.
    #[serde(skip)]
    pub refusal: Option<(String, String)>,
    #[serde(flatten)]
    pub origin: Origin,
    /// The report adds it, since it takes knowledge of the cloud.
    #[serde(flatten)]
    pub diagnosis: Option<super::Diagnosis>,
    /// It depends on the order of parallel calls, so it stays out of `result.json`.
    #[serde(skip)]
    pub call_number: Option<u64>,
}

/// The part of the program that a finding is about.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Origin {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub address: Option<String>,
    /// In place of an address, where the journal cannot tell which of several it was.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub candidates: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line: Option<usize>,
    #[serde(skip)]
    pub source: Option<crate::journal::Source>,
}

impl Origin {
    /// Such as `aws_vpc.main (main.tf:3)`.
    pub fn text(&self) -> Option<String> {
        let place = self.file.as_ref().zip(self.line).map_or(String::new(), |(file, line)| format!(" ({file}:{line})"));
        let several = (!self.candidates.is_empty()).then(|| format!("one of {}", self.candidates.join(", ")));
        self.address.clone().or(several).map(|address| address + &place)
    }
}

impl Finding {
    pub fn new(kind: FindingKind, step: impl Into<Option<usize>>, message: impl Into<String>) -> Self {
        Self { kind, step: step.into(), message: message.into(), ..Self::default() }
    }

    pub fn about(self, handle: &chaos_core::cloud::Handle) -> Self {
        Self { resource_type: Some(handle.kind.clone()), id: Some(handle.id.clone()), ..self }
    }

    pub fn fails(&self) -> bool {
        !self.expected && !self.warning
    }
}

/// From harmless to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum TrialOutcome {
    /// The call that it was aimed at did not come.
    Unreached,
    Clean,
    /// A passing fault failed the tool once, and running it again mended everything.
    Recovered,
    Ghost,
    /// Running the tool again does not recover.
    Stuck,
    Leak,
    /// A leak beside a second copy that the tool tracks, with nothing to show that anything went wrong.
    Twin,
}
