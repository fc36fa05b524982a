//! Copying a user's program, so that their files and state are never touched.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use anyhow::{Context, Result, bail};
use regex::Regex;
use walkdir::{DirEntry, WalkDir};

use chaos_hcl as hcl;

const FILE_LIMIT: usize = 50_000;
const SIZE_LIMIT: u64 = 2 << 30;
const LEFT_OUT: [&str; 6] =
    [".git", ".terraform", ".terragrunt-cache", "terraform.tfstate.d", ".pulumi", "__pycache__"];
/// Besides Terraform's, the files in which a relative path may name something that the program needs.
const REFERRING: [&str; 4] = ["Pulumi.yaml", "package.json", "go.mod", "requirements.txt"];

static OUTWARD_PATH: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#""(?:file:|\./)?(\.\.(?:/[^"$\n]*)?)["$]|\s(\.\./\S*)"#).expect("the pattern is valid")
});

/// In a module, such a path does not start at the module's own folder.
static FROM_ROOT: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"\$\{path\.(?:root|cwd)\}/(\.\.[^"$\s]*)"#).expect("the pattern is valid"));

fn is_left_out(entry: &DirEntry) -> bool {
    let (name, holds) = (entry.file_name().to_string_lossy(), |file: &str| {
        entry.file_type().is_dir() && entry.path().join(file).exists()
    });
    let is_state = name.contains(".tfstate");
    // Build caches mark themselves, and so do earlier runs.
    entry.depth() > 0
        && (LEFT_OUT.contains(&&*name)
            || is_state
            || holds(chaos_engine::journal::MANIFEST) && holds("scenarios")
            || holds("CACHEDIR.TAG") && !is_dependencies(entry))
}

/// Installed dependencies are large, and are only read.
fn is_dependencies(entry: &DirEntry) -> bool {
    entry.file_type().is_dir() && (entry.file_name() == "node_modules" || entry.path().join("pyvenv.cfg").exists())
}

/// The copy keeps the whole path, so that `../` means in it what it meant in the original.
pub fn copy_program(dir: &Path, root: &Path) -> Result<PathBuf> {
    let copy_of = |path: &Path| root.join(path.strip_prefix("/").unwrap_or(path));
    let (mut queue, mut done) = (vec![dir.to_owned()], BTreeSet::<PathBuf>::new());
    let (mut files, mut bytes) = (0, 0);
    while let Some(start) = queue.pop() {
        if start.ancestors().any(|above| done.contains(above)) {
            continue;
        }
        std::fs::create_dir_all(copy_of(start.parent().unwrap_or(&start)))?;
        let is_wanted =
            |entry: &DirEntry| !is_left_out(entry) && !done.contains(entry.path()) && !root.starts_with(entry.path());
        // Links are followed, or a tool could write through one into the user's files.
        let mut walk = WalkDir::new(&start)
            .follow_links(true)
            .into_iter()
            .filter_entry(|entry| entry.depth() == 0 || is_wanted(entry));
        while let Some(entry) = walk.next() {
            let entry = match entry {
                Err(error)
                    if error.depth() > 0
                        && error.io_error().is_none_or(|io| io.kind() == std::io::ErrorKind::NotFound) =>
                {
                    continue;
                }
                entry => entry?,
            };
            let (path, copy) = (entry.path(), copy_of(entry.path()));
            if is_dependencies(&entry) {
                let _ = std::os::unix::fs::symlink(path, copy);
                walk.skip_current_dir();
            } else if entry.file_type().is_dir() {
                std::fs::create_dir_all(copy)?;
            } else if entry.file_type().is_file() {
                (files, bytes) = (files + 1, bytes + entry.metadata()?.len());
                if files > FILE_LIMIT || bytes > SIZE_LIMIT {
                    bail!(
                        "{} holds more than the limit of {FILE_LIMIT} files or {} GiB\nhint: give the program a folder of its own",
                        start.display(),
                        SIZE_LIMIT >> 30
                    );
                }
                copy_file(path, &copy).with_context(|| format!("cannot copy {}", path.display()))?;
                queue.extend(outward_paths(path, dir));
            }
        }
        drop(walk);
        done.insert(start);
    }
    // Node looks for packages in every folder above, too.
    for modules in dir.ancestors().skip(1).map(|above| above.join("node_modules")).filter(|modules| modules.is_dir()) {
        let _ = std::os::unix::fs::symlink(&modules, copy_of(&modules));
    }
    Ok(copy_of(dir))
}

/// The copy is the tool's to change, even if the original is read-only.
fn copy_file(from: &Path, to: &Path) -> std::io::Result<()> {
    use std::os::unix::fs::PermissionsExt;
    std::fs::copy(from, to)?;
    std::fs::set_permissions(to, PermissionsExt::from_mode(to.metadata()?.permissions().mode() | 0o200))
}

/// A path is a whole string, or a word of a command. One that goes on with a variable counts as far as it is known.
fn paths_in_configuration(file: &hcl::Block) -> Vec<String> {
    const GAP: &str = "\0";
    let texts = file.and_inner().into_iter().flat_map(|block| block.texts(GAP));
    let outward = |text: String| {
        let words = text.split(|c: char| c.is_whitespace() || "\"'=;".contains(c)).filter(|word| word.contains('/'));
        let known = [text.as_str()].into_iter().chain(words).filter_map(|path| path.split(GAP).next());
        let leads_out = |path: &&str| path.trim_start_matches("./").split('/').next() == Some("..");
        known.filter(leads_out).map(String::from).collect::<Vec<_>>()
    };
    texts.flat_map(outward).collect()
}

fn paths_in_text(file: &Path) -> Vec<String> {
    let text = std::fs::read_to_string(file).unwrap_or_default();
    OUTWARD_PATH.captures_iter(&text).filter_map(|found| Some(found.get(1).or(found.get(2))?.as_str().into())).collect()
}

/// `program` is where the tool runs.
fn outward_paths(file: &Path, program: &Path) -> Vec<PathBuf> {
    let written = match () {
        // Terraform may yet read what the index cannot.
        () if hcl::is_configuration(file) => {
            hcl::read_blocks(file).map_or_else(|_| paths_in_text(file), |blocks| paths_in_configuration(&blocks))
        }
        () if REFERRING.iter().any(|ending| file.to_string_lossy().ends_with(ending)) => paths_in_text(file),
        () => Vec::new(),
    };
    // `..` is resolved by name: the copy has no links for it to go through.
    let resolve = |(from, relative): (PathBuf, &str)| {
        relative.split('/').fold(from, |path, part| match part {
            ".." => path.parent().unwrap_or(&path).into(),
            "" | "." => path,
            name => path.join(name),
        })
    };
    if written.is_empty() {
        return Vec::new();
    }
    let text = std::fs::read_to_string(file).unwrap_or_default();
    let from_root = FROM_ROOT.captures_iter(&text).filter_map(|found| Some((program.into(), found.get(1)?.as_str())));
    let from_file = written.iter().map(|path| (file.with_file_name(""), path.as_str()));
    from_file.chain(from_root).map(resolve).filter(|path| path.exists() && path.parent().is_some()).collect()
}

/// Copies a tool's own folder, keeping its links.
pub fn clone_tree(from: &Path, to: &Path) -> Result<()> {
    for entry in WalkDir::new(from) {
        let entry = entry?;
        let copy = to.join(entry.path().strip_prefix(from)?);
        match entry.file_type() {
            kind if kind.is_dir() => std::fs::create_dir_all(copy)?,
            kind if kind.is_symlink() => std::os::unix::fs::symlink(entry.path().read_link()?, copy)?,
            // Providers are hundreds of megabytes, and never change.
            _ if entry.file_name().to_string_lossy().starts_with("terraform-provider-") => {
                std::fs::hard_link(entry.path(), copy)?
            }
            _ => copy_file(entry.path(), &copy)?,
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_a_configuration_reaches_is_copied_and_what_a_comment_names_is_not() {
        let (dir, root) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
        let names = ["comment", "a module", "file", "script", "keys", "unknown", "from-root"];
        names.iter().chain(&["app"]).for_each(|name| std::fs::create_dir(dir.path().join(name)).unwrap());
        let main = r#"# source = "../comment"
module "m" { source = "./../a module" }
locals {
  a = file("${ path.module }/../file")
  b = "sh ../script"
  c = "../keys/${var.name}"
  d = "${var.dir}/../unknown"
}"#;
        std::fs::write(dir.path().join("app/main.tf"), main).unwrap();
        std::fs::create_dir(dir.path().join("app/inner")).unwrap();
        std::fs::write(dir.path().join("app/inner/main.tf"), r#"locals { a = "${path.root}/../from-root" }"#).unwrap();
        let copy = copy_program(&dir.path().join("app"), root.path()).unwrap();
        assert_eq!(names.map(|name| copy.with_file_name(name).exists()), [false, true, true, true, true, false, true]);
    }
}
