//! The record of a scenario: typed events, appended as JSON Lines.

mod event;
mod manifest;

use std::fs::File;
use std::io::Write;
use std::path::Path;

use anyhow::{Context, Result, anyhow, bail};
use parking_lot::Mutex;
use serde_json::Value;

pub use self::event::*;
pub use self::manifest::*;
use chaos_core::clock::Clock;

pub const JOURNAL: &str = "journal.jsonl";

pub struct Journal {
    clock: Clock,
    /// Whether what proves ownership must survive the machine, and not just the process.
    is_durable: bool,
    state: Mutex<State>,
}

struct State {
    file: File,
    entries: Vec<Entry>,
    /// After one failed write the file may end in half a line, so nothing more is added to it.
    failure: Option<String>,
}

impl Journal {
    pub fn create(folder: &Path, header: Header, clock: Clock) -> Result<Self> {
        let path = folder.join(JOURNAL);
        let file = std::fs::create_dir_all(folder).and_then(|()| File::create(&path));
        let file = file.with_context(|| format!("cannot write the journal {}", path.display()))?;
        let journal = Self {
            clock,
            is_durable: !header.is_embedded,
            state: Mutex::new(State { file, entries: Vec::new(), failure: None }),
        };
        journal.try_append(Event::Start(Box::new(header)))?;
        Ok(journal)
    }

    /// A failure is remembered, and stops every later create.
    pub fn append(&self, event: Event) {
        let _ = self.try_append(event);
    }

    pub fn try_append(&self, mut event: Event) -> Result<()> {
        event.redact();
        let proves_ownership = match &event {
            Event::Call(call) => !call.created.is_empty(),
            event => matches!(event, Event::Intent { .. } | Event::UntrackedIntent { .. }),
        };
        let mut state = self.state.lock();
        let seconds = |time: std::time::Duration| time.as_micros() as f64 / 1e6;
        let entry = Entry { t: seconds(self.clock.now()), wall: seconds(self.clock.wall()), event };
        if state.failure.is_none() {
            let line = serde_json::to_string(&entry)? + "\n";
            let written = state.file.write_all(line.as_bytes());
            let synced = written
                .and_then(|()| if self.is_durable && proves_ownership { state.file.sync_data() } else { Ok(()) });
            state.failure = synced.err().map(|error| format!("the journal cannot be written: {error}"));
        }
        state.entries.push(entry);
        state.failure.clone().map_or(Ok(()), |failure| Err(anyhow!(failure)))
    }

    pub fn failure(&self) -> Option<String> {
        self.state.lock().failure.clone()
    }

    pub fn view<T>(&self, look: impl FnOnce(&[Entry]) -> T) -> T {
        look(&self.state.lock().entries)
    }
}

/// A journal as far as it could be read.
#[derive(Default)]
pub struct Saved {
    pub entries: Vec<Entry>,
    pub damage: Option<Damage>,
}

impl Saved {
    /// Whether it is known to hold every write of its scenario. One that was cut at a line's end only lacks its last line.
    pub fn is_whole(&self) -> bool {
        let has_end = |last: &Entry| matches!(last.event, Event::End { .. } | Event::Skipped { .. });
        self.damage.is_none() && header(&self.entries).is_some() && self.entries.last().is_some_and(has_end)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
pub enum Damage {
    #[error("the journal is cut off in the middle of line {0}; the lines before it were read")]
    CutOff(usize),
    #[error("line {0} of the journal is damaged; the other lines were read")]
    BadLine(usize),
}

/// A scenario that never started has no journal, and reads as an empty one.
pub fn read(folder: &Path) -> Result<Saved> {
    let path = folder.join(JOURNAL);
    match std::fs::read(&path) {
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => Ok(Saved::default()),
        bytes => parse(&bytes.with_context(|| format!("cannot read {}", path.display()))?, &path),
    }
}

/// Writes the whole journal of a scenario that is not run.
pub fn write(folder: &Path, entries: &[Entry]) -> Result<()> {
    let lines = entries.iter().map(|entry| Ok(serde_json::to_string(entry)? + "\n"));
    write_whole(&folder.join(JOURNAL), lines.collect::<Result<String>>()?.as_bytes())
}

fn parse(bytes: &[u8], path: &Path) -> Result<Saved> {
    let mut saved = Saved::default();
    for (number, line) in (1..).zip(bytes.split_inclusive(|byte| *byte == b'\n')) {
        if let (1, Ok(first)) = (number, serde_json::from_slice(if number == 1 { line } else { b"" })) {
            check_version(&first, path)?;
        }
        match serde_json::from_slice(line) {
            Ok(entry) => saved.entries.push(entry),
            Err(_) if line.ends_with(b"\n") => drop(saved.damage.get_or_insert(Damage::BadLine(number))),
            Err(_) => drop(saved.damage.get_or_insert(Damage::CutOff(number))),
        }
    }
    Ok(saved)
}

fn check_version(document: &Value, path: &Path) -> Result<()> {
    match document["version"].as_u64() {
        Some(version) if version > VERSION => bail!(
            "{} was written by a newer chaos (format version {version}; this one reads up to {VERSION})\n\
             hint: upgrade chaos, or sweep by tags alone with `chaos sweep --run ID`",
            path.display()
        ),
        _ => Ok(()),
    }
}

/// Writes a file so that a reader sees all of it or none.
pub fn write_whole(path: &Path, content: &[u8]) -> Result<()> {
    let partial = path.with_extension(format!("{}.partial", chaos_core::random::random_word(8)));
    let written = std::fs::create_dir_all(path.parent().unwrap_or(Path::new(".")))
        .and_then(|()| std::fs::write(&partial, content))
        .and_then(|()| std::fs::rename(&partial, path));
    written.with_context(|| format!("cannot write {}", path.display()))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const RELEASED: &[u8] = include_bytes!("../../../../tests/fixtures/run-v1/scenarios/001/journal.jsonl");

    proptest! {
        #![proptest_config(chaos_testing::seeded(300))]
        #[test]
        fn a_cut_or_damaged_journal_keeps_its_other_lines(cut in 0..RELEASED.len(), at in 0..RELEASED.len(), byte: u8) {
            let lines = |bytes: &[u8]| bytes.iter().filter(|byte| **byte == b'\n').count();
            let saved = parse(&RELEASED[..cut], Path::new("j")).unwrap();
            prop_assert!(saved.entries.len() >= lines(&RELEASED[..cut]));
            prop_assert!(!matches!(saved.damage, Some(Damage::BadLine(_))));

            let mut damaged = RELEASED.to_vec();
            damaged[at] = byte;
            if let Ok(saved) = parse(&damaged, Path::new("j")) {
                prop_assert!(saved.entries.len() + 2 >= lines(RELEASED));
                crate::judge::judge(&Planned::default(), &saved);
            }
        }
    }
}
