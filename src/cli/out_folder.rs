//! Choosing and preparing the folder that a command writes to.
//!
//! Chaos replaces or removes only what it wrote itself. Anything else under a name that it needs is a refusal, and
//! anything under another name is left alone.

use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::SystemTime;

use anyhow::{Context, Result, bail};
use itertools::Itertools;
use regex::Regex;

use super::own_files::OwnFile;
use super::sweep::SWEPT;
use crate::report::{self, verdict_of};
use chaos_core::random::random_word;
use chaos_core::text::shell_words;
use chaos_engine::journal::{JOURNAL, MANIFEST, Manifest};
use chaos_engine::judge::{Status, Verdict};

/// Where folders go when there is no `--out`.
const DEFAULT_ROOT: &str = "reports";

/// It names only the folders that chaos makes, so that the user's own files in `reports/` still show in git.
const GITIGNORE: &str =
    "# Written by chaos.\n/.gitignore\n/2???????-??????-??????/\n/sweep-2???????-??????-??????/\n/merged/\n";

static DEFAULT_NAME: LazyLock<Regex> = LazyLock::new(|| pattern(r"^(merged|(sweep-)?\d{8}-\d{6}-\w{6})$"));
static SCENARIO_FOLDER: LazyLock<Regex> = LazyLock::new(|| pattern(r"^\d{3,}(-|$)"));
static STEP_LOG: LazyLock<Regex> = LazyLock::new(|| pattern(r"^step-\d+\.log$"));
static FOUND_SUITE: LazyLock<Regex> = LazyLock::new(|| pattern(r"^\d{3,}-.*\.yaml$"));

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("a pattern")
}

/// A run's id, which is unique and sorts by time.
pub fn new_id() -> String {
    let stamp =
        humantime::format_rfc3339_seconds(SystemTime::now()).to_string().replace(['-', ':', 'Z'], "").replace('T', "-");
    format!("{stamp}-{}", random_word(6))
}

pub fn default_folder(name: &str) -> PathBuf {
    Path::new(DEFAULT_ROOT).join(name)
}

/// Keeps other chaos processes out of a folder until it is dropped, or the process ends.
pub struct FolderLock {
    _folder: File,
}

impl FolderLock {
    fn take(dir: &Path) -> Result<Self> {
        keep_out_of_git(dir);
        let folder = fs::create_dir_all(dir).and_then(|()| File::open(dir));
        let folder = folder.with_context(|| format!("cannot write {}", dir.display()))?;
        // Any other error is a file system without locks, which is no reason not to run.
        if let Err(TryLockError::WouldBlock) = folder.try_lock() {
            bail!("another chaos is writing to {}\nhint: wait for it to end, or choose another --out", dir.display());
        }
        Ok(Self { _folder: folder })
    }
}

/// Makes `dir` ready for a new run, by removing the files of an earlier one.
pub fn claim_run_folder(dir: &Path) -> Result<FolderLock> {
    let lock = FolderLock::take(dir)?;
    let mut survey = Survey::new(dir);
    survey.run_files()?;
    let own = survey.own_or_refusal()?;
    let manifest = dir.join(MANIFEST);
    if own.contains(&manifest) {
        check_nothing_remains(dir)?;
    }
    // The manifest goes last, since it is what proves the scenarios' files to be ours.
    for file in own.iter().sorted_by_key(|file| **file == manifest) {
        fs::remove_file(file).with_context(|| format!("cannot remove {}", file.display()))?;
        // A folder that holds anything else stays.
        let _ = file.ancestors().skip(1).take_while(|folder| *folder != dir).try_for_each(fs::remove_dir);
    }
    Ok(lock)
}

/// Makes `dir` ready for `chaos report`. A run that is still going may be reported on in its own folder.
pub fn claim_report_folder(dir: &Path, runs: &[PathBuf]) -> Result<Option<FolderLock>> {
    let is_a_run = dir.canonicalize().is_ok_and(|dir| runs.iter().flat_map(fs::canonicalize).contains(&dir));
    let lock = (!is_a_run).then(|| FolderLock::take(dir)).transpose()?;
    check_report_files(dir).map(|()| lock)
}

/// Refuses if writing the reports into `dir` would replace a file that is not chaos's.
pub fn check_report_files(dir: &Path) -> Result<()> {
    let mut survey = Survey::new(dir);
    survey.report_files();
    survey.own_or_refusal().map(drop)
}

/// Where a sweep's reports go, checked: `out`, or else into the folder of the run that is swept, or else a new one.
pub fn sweep_folder(out: Option<&Path>, run: Option<&Path>) -> Result<PathBuf> {
    if let Some(run) = run {
        // A clean sweep leaves its mark there, wherever its reports go.
        let mut survey = Survey::new(run);
        survey.names_in(&run.join("sweep"))?;
        survey.file(run.join(SWEPT), &[OwnFile::SweptMark]);
        survey.own_or_refusal()?;
    }
    let in_run = run.map(|run| run.join("sweep"));
    let dir = out.map(Into::into).or(in_run).unwrap_or_else(|| default_folder(&format!("sweep-{}", new_id())));
    check_sweep_folder(&dir).map(|()| dir)
}

/// Refuses if writing a sweep's reports into `dir` would replace anything but an earlier sweep's.
pub fn check_sweep_folder(dir: &Path) -> Result<()> {
    let mut survey = Survey::new(dir);
    survey.sweep_reports(dir);
    survey.own_or_refusal()?;
    keep_out_of_git(dir);
    Ok(())
}

/// What a folder holds under the names that chaos writes to.
struct Survey<'a> {
    dir: &'a Path,
    own: Vec<PathBuf>,
    foreign: Vec<PathBuf>,
}

impl<'a> Survey<'a> {
    fn new(dir: &'a Path) -> Self {
        Self { dir, own: Vec::new(), foreign: Vec::new() }
    }

    /// Notes what is at `path`, if anything. It is ours only if it is one of `kinds`.
    fn file(&mut self, path: PathBuf, kinds: &[OwnFile]) {
        if kinds.iter().any(|kind| kind.is_at(&path)) {
            self.own.push(path);
        } else if path.symlink_metadata().is_ok() {
            self.foreign.push(path);
        }
    }

    /// The names in a folder that chaos writes into. A file or a link in its place is foreign.
    fn names_in(&mut self, folder: &Path) -> Result<Vec<String>> {
        if !folder.symlink_metadata().is_ok_and(|metadata| metadata.is_dir()) {
            self.file(folder.into(), &[]);
            return Ok(Vec::new());
        }
        let entries = fs::read_dir(folder).with_context(|| format!("cannot read {}", folder.display()))?;
        Ok(entries.flatten().flat_map(|entry| entry.file_name().into_string()).sorted().collect())
    }

    fn report_files(&mut self) {
        self.file(self.dir.join(report::RESULT), &[OwnFile::RunResult, OwnFile::SweepResult]);
        self.file(self.dir.join(report::JUNIT), &[OwnFile::RunJunit, OwnFile::SweepJunit]);
        self.file(self.dir.join(report::SUMMARY), &[OwnFile::Summary]);
        self.file(self.dir.join(report::PAGE), &[OwnFile::Page]);
        self.file(self.dir.join(report::SARIF), &[OwnFile::Sarif]);
        self.file(self.dir.join(report::CODE_QUALITY), &[OwnFile::CodeQuality]);
    }

    fn sweep_reports(&mut self, folder: &Path) {
        self.file(folder.join(report::RESULT), &[OwnFile::SweepResult]);
        self.file(folder.join(report::JUNIT), &[OwnFile::SweepJunit]);
    }

    fn run_files(&mut self) -> Result<()> {
        let dir = self.dir;
        self.file(dir.join(MANIFEST), &[OwnFile::Manifest]);
        let earlier = self.own.contains(&dir.join(MANIFEST)).then(|| Manifest::read(dir)).transpose()?;
        self.report_files();
        for name in self.names_in(&dir.join("scenarios"))?.iter().filter(|name| SCENARIO_FOLDER.is_match(name)) {
            let folder = format!("scenarios/{name}");
            let is_listed = earlier.iter().flat_map(|run| &run.scenarios).any(|planned| planned.folder == folder);
            self.scenario_files(&dir.join(folder), is_listed)?;
        }
        for name in self.names_in(&dir.join("found"))?.iter().filter(|name| FOUND_SUITE.is_match(name)) {
            let file = format!("found/{name}");
            let mut trials = earlier.iter().flat_map(|run| &run.scenarios).flat_map(|planned| &planned.trial);
            let is_listed = trials.any(|trial| trial.found.as_ref() == Some(&file));
            self.file(dir.join(file), is_listed.then_some(OwnFile::FoundSuite).as_slice());
        }
        if !self.names_in(&dir.join("sweep"))?.is_empty() {
            self.sweep_reports(&dir.join("sweep"));
            self.file(dir.join(SWEPT), earlier.map(|_| OwnFile::SweptMark).as_slice());
        }
        Ok(())
    }

    fn scenario_files(&mut self, folder: &Path, is_listed: bool) -> Result<()> {
        for name in self.names_in(folder)? {
            let kind = match name.as_str() {
                JOURNAL => OwnFile::Journal,
                name if STEP_LOG.is_match(name) => OwnFile::StepLog,
                _ => continue,
            };
            self.file(folder.join(name), is_listed.then_some(kind).as_slice());
        }
        Ok(())
    }

    fn own_or_refusal(self) -> Result<Vec<PathBuf>> {
        if !self.foreign.is_empty() {
            let mut names = self.foreign.iter().flat_map(|path| path.strip_prefix(self.dir)).map(Path::display);
            bail!(
                "{} holds what this command did not write, under a name that it needs: {}\nhint: move that away, or name another folder",
                self.dir.display(),
                chaos_core::text::shorten(&names.join(", "), 400)
            );
        }
        Ok(self.own)
    }
}

/// A sweep needs an earlier run's journals for as long as its resources may exist.
fn check_nothing_remains(dir: &Path) -> Result<()> {
    let earlier = Manifest::read(dir)?;
    if earlier.is_embedded() || dir.join(SWEPT).exists() {
        return Ok(());
    }
    let verdicts: Vec<Verdict> = earlier.scenarios.iter().map(|planned| verdict_of(dir, planned)).try_collect()?;
    if verdicts.iter().any(may_have_left_something) {
        bail!(
            "{} holds run {}, whose resources may remain\nhint: run `{}` first, or choose another --out",
            dir.display(),
            earlier.run,
            sweep_command(&earlier, dir)
        );
    }
    Ok(())
}

fn may_have_left_something(verdict: &Verdict) -> bool {
    let has_called = verdict.steps.iter().any(|step| step.calls > 0);
    let is_unknown =
        !verdict.is_complete || verdict.status == Status::Error && has_called && !verdict.leaks_were_judged;
    is_unknown || !verdict.remaining.is_empty() || !verdict.kept.is_empty()
}

pub fn sweep_command(manifest: &Manifest, dir: &Path) -> String {
    let account = manifest.account.as_deref().unwrap_or_default();
    let mut words = vec!["chaos", "sweep", "--from", dir.to_str().unwrap_or("."), "--account", account];
    words.extend(manifest.endpoint.iter().flat_map(|endpoint| ["--endpoint", endpoint]));
    shell_words(words.into_iter().chain(["--delete"]))
}

/// Has git ignore a default folder that is about to be made. In a `reports/` that is the user's, only the new
/// folder gets a `.gitignore`. A failure here is no reason to stop.
fn keep_out_of_git(dir: &Path) {
    let name = dir.strip_prefix(DEFAULT_ROOT).ok().and_then(Path::to_str);
    if !name.is_some_and(|name| DEFAULT_NAME.is_match(name)) {
        return;
    }
    let shared = default_folder(".gitignore");
    if fs::create_dir(DEFAULT_ROOT).is_ok() {
        let _ = fs::write(shared, GITIGNORE);
    } else if !fs::read_to_string(shared).is_ok_and(|text| text == GITIGNORE) {
        let _ = fs::create_dir(dir).and_then(|()| fs::write(dir.join(".gitignore"), "*\n"));
    }
}
