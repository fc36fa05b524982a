//! What earlier explorations have found, so that the next one runs only the trials that a change can affect.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{Job, Run};
use chaos_core::random::stable_hash;
use chaos_engine::journal::{self, Entry, Event, Saving};
use chaos_engine::judge::{Status, judge, without_keys};

/// After this a trial is run again, which also bounds the size of the cache.
const LIFETIME: Duration = Duration::from_secs(14 * 24 * 3600);

/// One for each clean run.
pub struct Memory {
    folder: PathBuf,
    /// All that bears on every trial.
    setting: String,
    /// Of each resource block today.
    digests: BTreeMap<String, String>,
    /// Where the blocks stand today, and what is assumed.
    notes: Vec<Entry>,
}

#[derive(Serialize, Deserialize)]
struct Remembered {
    /// It holds for as long as these blocks have these digests.
    rests_on: BTreeMap<String, String>,
    entries: Vec<Entry>,
    logs: BTreeMap<String, String>,
}

fn is_note(entry: &Entry) -> bool {
    matches!(entry.event, Event::Sources { .. } | Event::Assumed { .. } | Event::NotMade { .. })
}

/// The blocks that the tool was working on when a fault struck.
fn struck_blocks(entries: &[Entry]) -> impl Iterator<Item = &str> {
    let strike = journal::calls(entries).find(|call| call.fault.is_some() || call.signal.is_some());
    entries.iter().filter_map(move |entry| match &entry.event {
        Event::Operation { address, started, .. } if (*started..=entry.t).contains(&strike?.started) => {
            Some(&**address)
        }
        _ => None,
    })
}

fn forget_the_old(folder: &Path) -> Option<()> {
    for file in std::fs::read_dir(folder).ok()?.flatten() {
        if file.metadata().ok()?.modified().ok()?.elapsed().is_ok_and(|age| age > LIFETIME) {
            let _ = std::fs::remove_file(file.path());
        }
    }
    Some(())
}

impl Memory {
    /// `None` if the tool gave no digests in the clean run, or there is no place for a cache.
    pub fn open(run: &Run, clean: &Job, entries: &[Entry]) -> Option<Self> {
        let digests = entries.iter().find_map(|entry| match &entry.event {
            Event::Digests { blocks } => Some(blocks.clone()),
            _ => None,
        })?;
        let folder = crate::driver::cache()?.join("trials");
        forget_the_old(&folder);
        // The embedded cloud is part of this executable.
        let build = crc32fast::hash(&std::fs::read(std::env::current_exe().ok()?).ok()?);
        let programs = clean.draft.programs.values().map(|own| (&own.env, &own.args, own.side_effects)).collect_vec();
        let tuning = crate::driver::tuning();
        let cloud = json!([clean.suite.sim, clean.scenario.sim, clean.suite.given, clean.region, run.embedded_account]);
        let setting = json!([build, programs, tuning, cloud, clean.clock, run.allow]).to_string();
        Some(Self { folder, setting, digests, notes: entries.iter().filter(|own| is_note(own)).cloned().collect() })
    }

    fn file(&self, job: &Job) -> PathBuf {
        let trial = json!([job.planned.column(), job.planned.variant, job.scenario.steps, job.senders]).to_string();
        self.folder.join(format!("{:032x}", stable_hash(0, &[&self.setting, &trial])))
    }

    fn read(&self, job: &Job) -> Option<Remembered> {
        let bytes = miniz_oxide::inflate::decompress_to_vec_zlib(&std::fs::read(self.file(job)).ok()?).ok()?;
        let remembered: Remembered = serde_json::from_slice(&bytes).ok()?;
        remembered.rests_on.iter().all(|(block, digest)| self.digests.get(block) == Some(digest)).then_some(remembered)
    }

    pub fn knows(&self, job: &Job) -> bool {
        self.read(job).is_some()
    }

    /// Fills a scenario's folder as running it would have. Says whether it could.
    pub fn recall(&self, job: &Job, folder: &Path) -> bool {
        let fill = |Remembered { mut entries, logs, .. }| -> Result<()> {
            let start = entries.len().min(1);
            entries.splice(start..start, self.notes.iter().cloned().chain([Entry::first(Saving::Remembered.into())]));
            journal::write(folder, &entries)?;
            let mut own = logs.iter().filter(|(name, _)| !name.contains('/'));
            Ok(own.try_for_each(|(name, log)| std::fs::write(folder.join(name), log))?)
        };
        self.read(job).is_some_and(|remembered| fill(remembered).is_ok())
    }

    /// Keeps a scenario that has come to a verdict. A failure only makes the next exploration slower.
    pub fn keep(&self, job: &Job, folder: &Path) -> Option<()> {
        let saved = journal::read(folder).ok()?;
        let has_verdict = matches!(judge(&job.planned, &saved).status, Status::Passed | Status::Failed);
        let blocks = match job.senders.is_empty() {
            true => self.digests.keys().cloned().collect_vec(),
            false => {
                job.senders.iter().map(|own| &**own).chain(struck_blocks(&saved.entries)).map(without_keys).collect()
            }
        };
        let digest = |block: String| self.digests.get(&block).map(|digest| (block, digest.clone()));
        let rests_on = blocks.into_iter().map(digest).collect::<Option<_>>().filter(|_| has_verdict)?;
        let names = std::fs::read_dir(folder).ok()?.flatten().filter_map(|file| file.file_name().into_string().ok());
        let log = |name: String| std::fs::read_to_string(folder.join(&name)).ok().map(|log| (name, log));
        let logs = names.filter(|name| name.ends_with(".log")).filter_map(log).collect();
        let entries = saved.entries.into_iter().filter(|entry| !is_note(entry)).collect();
        let bytes = serde_json::to_vec(&Remembered { rests_on, entries, logs }).ok()?;
        journal::write_whole(&self.file(job), &miniz_oxide::deflate::compress_to_vec_zlib(&bytes, 1)).ok()
    }
}
