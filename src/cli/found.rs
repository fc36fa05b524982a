//! Gathering the suites that the shards of an exploration have found.

use std::path::{Component, Path, PathBuf};

use anyhow::{Result, ensure};

use super::own_files::{OwnFile, found_suite};
use chaos_engine::journal::{Manifest, write_whole};
use chaos_suite::Suite;

/// The folder that a shard wrote to may no longer exist, so `..` is resolved by name.
fn resolved(path: &Path) -> PathBuf {
    path.components().fold(PathBuf::new(), |so_far, part| match part {
        Component::ParentDir => so_far.parent().unwrap_or(&so_far).into(),
        other => so_far.join(other),
    })
}

/// Copies them into `out`, with their paths leading from there.
pub fn gather(runs: &[PathBuf], out: &Path) -> Result<()> {
    let (here, out) = (std::env::current_dir()?, out.canonicalize()?);
    for run in runs.iter().filter(|run| run.canonicalize().is_ok_and(|own| own != out)) {
        let Ok(manifest) = Manifest::read(run) else { continue };
        let files = manifest
            .scenarios
            .iter()
            .filter_map(|planned| Path::new(planned.trial.as_ref()?.found.as_ref()?).file_name());
        for name in files {
            let (from, to) = (run.join("found").join(name), out.join("found").join(name));
            let Ok(text) = chaos_suite::read_text(&from) else { continue };
            let mut suite: Suite = serde_json::from_value(chaos_suite::parse_value(&from, &text)?)?;
            let (then, now) = (here.join(&manifest.out).join("found"), out.join("found"));
            suite.move_paths(|path| chaos_core::paths::relative(&now, &resolved(&then.join(path))));
            let is_free = to.symlink_metadata().is_err() || OwnFile::FoundSuite.is_at(&to);
            ensure!(is_free, "{} is not as chaos wrote it\nhint: move it away, or name another folder", to.display());
            write_whole(&to, found_suite(&suite.to_yaml()?).as_bytes())?;
        }
    }
    Ok(())
}
