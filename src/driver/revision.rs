//! Copying a program as it was at a git revision. The user's working tree and index are not touched.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

use super::{Program, scratch};

fn git(dir: &Path, index: &Path, args: &[&str]) -> Result<String> {
    let output = Command::new("git")
        .args(args)
        .current_dir(dir)
        .env("GIT_INDEX_FILE", index)
        .output()
        .context("cannot run git")?;
    ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr).trim());
    Ok(String::from_utf8_lossy(&output.stdout).trim_end_matches('\n').into())
}

/// Returns the copy's folder.
pub fn copy(program: &Program, root: &Path) -> Result<PathBuf> {
    let Some(revision) = &program.revision else { return scratch::copy_program(&program.dir, root) };
    let old = tempfile::tempdir()?;
    let (index, tree) = (old.path().join("index"), old.path().join("tree"));
    let check_out = || {
        let top = PathBuf::from(git(&program.dir, &index, &["rev-parse", "--show-toplevel"])?);
        git(&top, &index, &["read-tree", "--end-of-options", revision])?;
        git(&top, &index, &["checkout-index", "--all", &format!("--prefix={}/", tree.display())])?;
        git(&program.dir, &index, &["rev-parse", "--show-prefix"])
    };
    let hint = "hint: name a branch, tag or commit that this clone has; in CI, fetch it first";
    let dir = tree.join(check_out().map_err(|error| anyhow::anyhow!("cannot read `{revision}`: {error:#}\n{hint}"))?);
    ensure!(
        dir.is_dir(),
        "{} does not exist at `{revision}`\nhint: a new folder has nothing to upgrade from",
        program.dir.display()
    );
    // Files that git ignores, such as terraform.tfvars, hold for both revisions.
    for file in chaos_hcl::automatic_variable_files(&program.dir) {
        let copy = dir.join(file.file_name().unwrap_or_default());
        if !copy.exists() {
            std::fs::copy(file, copy)?;
        }
    }
    scratch::copy_program(&dir, root)
}
