//! Reading the findings that a team has accepted.

use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, ensure};
use itertools::Itertools;

use chaos_engine::journal::Accepted;
use chaos_suite::Loaded;

const FILE: &str = ".chaos-accepted.yaml";
const HINT: &str =
    "hint: write a list of entries such as `- {code: lost-at-kill, address: '*', reason: jobs get time to stop}`";

fn read_file(file: &Path) -> Result<Vec<Accepted>> {
    let written = chaos_suite::parse_value(file, &chaos_suite::read_text(file)?)?;
    let entries: Option<Vec<serde_json::Value>> =
        serde_json::from_value(written).map_err(|_| anyhow!("{} is not a list\n{HINT}", file.display()))?;
    let entry = |(number, written)| {
        let place = format!("entry {number} of {}", file.display());
        let own: Accepted = serde_json::from_value(written).map_err(|error| anyhow!("{place}: {error}\n{HINT}"))?;
        ensure!(!own.reason.trim().is_empty(), "{place} gives no reason\n{HINT}");
        Ok(own)
    };
    (1..).zip(entries.unwrap_or_default()).map(entry).collect()
}

/// From the file that is named, or else from those beside the suites and in the bare folders.
pub fn read(named: Option<&Path>, suites: &[Loaded]) -> Result<Vec<Accepted>> {
    let beside =
        |suite: &Loaded| if suite.path.is_dir() { suite.path.join(FILE) } else { suite.path.with_file_name(FILE) };
    let files: Vec<PathBuf> = match named {
        Some(file) => vec![file.into()],
        None => suites.iter().map(beside).unique().filter(|file| file.exists()).collect(),
    };
    files.iter().map(|file| read_file(file)).flatten_ok().collect()
}
