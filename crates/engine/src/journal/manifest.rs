//! `run.json`: what a run set out to do. It is written before anything starts.

use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result, bail};
use serde::{Deserialize, Serialize};

use super::{VERSION, check_version};

use crate::judge::{Code, Harm};

pub const MANIFEST: &str = "run.json";

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Manifest {
    pub version: u64,
    pub run: String,
    pub seed: u64,
    /// `sim`, or the real cloud's name.
    pub cloud: String,
    pub account: Option<String>,
    pub endpoint: Option<String>,
    /// How to tell that another address leads to the cloud that `endpoint` led to.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub landmark: Option<String>,
    pub shard: Option<Shard>,
    /// The same in all shards of one job.
    pub plan: String,
    pub scenarios: Vec<Planned>,
    /// Set when the run ends by itself.
    pub is_finished: bool,
    /// Whether `chaos explore` wrote it.
    pub explores: bool,
    /// The trials that an exploration's budget left out.
    pub untried: Vec<Trial>,
    /// The run folder as it was named, which is where the paths in `found/` start.
    pub out: PathBuf,
    pub policy: Policy,
}

/// Which findings fail the run.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Policy {
    pub fail_on: Harm,
    pub accepted: Vec<Accepted>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Accepted {
    pub code: Code,
    /// A glob.
    pub address: String,
    pub reason: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shard {
    /// From 1.
    pub index: usize,
    pub of: usize,
}

impl std::fmt::Display for Shard {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}/{}", self.index, self.of)
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Planned {
    pub suite: String,
    pub name: String,
    pub driver: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub provider: Option<String>,
    /// What else tells a matrix entry from its siblings.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub variant: Option<String>,
    /// From 1, under `--repeat`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub repeat: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub trial: Option<Trial>,
    /// Whether it only tries the remedies for another scenario's findings.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub tries_remedies: bool,
    /// In an exploration: the findings of its clean run, which are not reported again.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub standing: Vec<String>,
    /// Its journal and logs, inside the run folder.
    pub folder: String,
    /// The command that runs it again.
    pub replay: String,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Trial {
    pub call: String,
    pub inject: Injection,
    /// The row of the grid: the step, the call, and what tells it from others of its name.
    pub point: String,
    /// For `hide` and `stale`: which of the reads that follow, from 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub read: Option<u64>,
    /// The suite under `found/` that a second run would be written to.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub found: Option<String>,
    /// Whether this is the second run that confirms a finding.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub confirms: bool,
}

/// What a trial injects, from the most likely to find something to the least.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    strum::Display,
    strum::EnumString,
    strum::IntoStaticStr,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Injection {
    DropReply,
    Kill,
    Hide,
    Int,
    ErrorAfter,
    Stale,
    Late,
    Error,
    /// For the repeat of a clean run.
    #[default]
    #[serde(rename = "")]
    Nothing,
}

impl Injection {
    pub const ALL: [Self; 8] =
        [Self::DropReply, Self::Kill, Self::Hide, Self::Int, Self::ErrorAfter, Self::Stale, Self::Late, Self::Error];

    /// Whether a tool should ride it out. After the others, failing once is right.
    pub fn is_transient(self) -> bool {
        matches!(self, Self::DropReply | Self::ErrorAfter | Self::Hide | Self::Stale | Self::Late)
    }
}

impl Planned {
    /// The driver with its provider version: a column of the grid.
    pub fn column(&self) -> String {
        self.provider.as_ref().map_or(self.driver.clone(), |version| format!("{} {version}", self.driver))
    }

    /// The scenario with its variant: a row of the grid.
    pub fn row(&self) -> String {
        let variant = self.variant.as_ref().map_or(String::new(), |variant| format!(" ({variant})"));
        format!("{}: {}{variant}", self.suite, self.name)
    }

    /// The same across runs and repeats.
    pub fn key(&self) -> String {
        format!("{} [{}]", self.row(), self.column())
    }

    /// Unique within a run.
    pub fn title(&self) -> String {
        self.repeat.map_or(self.key(), |repeat| format!("{} #{repeat}", self.key()))
    }
}

impl Manifest {
    pub fn is_embedded(&self) -> bool {
        self.cloud == "sim"
    }

    pub fn write(&self, folder: &Path) -> Result<()> {
        let manifest = Self { version: VERSION, ..self.clone() };
        super::write_whole(&folder.join(MANIFEST), serde_json::to_string_pretty(&manifest)?.as_bytes())
    }

    pub fn read(folder: &Path) -> Result<Self> {
        let path = folder.join(MANIFEST);
        let text = std::fs::read(&path).map_err(|error| {
            anyhow::anyhow!("{} is not a run folder: cannot read {MANIFEST} ({error})\nhint: name a folder that `chaos run` wrote, such as reports/<run id>", folder.display())
        })?;
        let damaged = || format!("{} is damaged", path.display());
        let document: serde_json::Value = serde_json::from_slice(&text).with_context(damaged)?;
        check_version(&document, &path)?;
        let manifest: Self = serde_json::from_value(document).with_context(damaged)?;
        let stays_inside = |planned: &Planned| {
            Path::new(&planned.folder).components().all(|part| matches!(part, Component::Normal(_)))
                && !planned.folder.is_empty()
        };
        if manifest.cloud.is_empty() {
            bail!(
                "{}: it names no cloud\nhint: sweep by tags alone with `chaos sweep --run ID --cloud CLOUD`",
                damaged()
            );
        }
        if manifest.run.is_empty() || !manifest.scenarios.iter().all(stays_inside) {
            bail!(damaged());
        }
        Ok(manifest)
    }
}
