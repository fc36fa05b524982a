//! The suite that is made up around a folder that has none.

use std::path::Path;

use anyhow::{Result, bail};
use chaos_suite::{self as suite, Context, Loaded};
use itertools::Itertools;
use serde_json::json;

use super::args::RunArgs;
use super::init::driver_for;

const ROOTS_SHOWN: usize = 40;

/// The folders below that hold a program, apart from those that another calls as a module.
fn roots_in(dir: &Path) -> Vec<std::path::PathBuf> {
    let is_visible = |entry: &walkdir::DirEntry| {
        let name = entry.file_name().to_string_lossy();
        entry.file_type().is_dir() && (entry.depth() == 0 || !name.starts_with('.') && name != "node_modules")
    };
    let folders = walkdir::WalkDir::new(dir).max_depth(6).sort_by_file_name().into_iter().filter_entry(is_visible);
    let programs =
        folders.flatten().map(walkdir::DirEntry::into_path).filter(|folder| driver_for(folder).is_some()).collect_vec();
    let modules = programs.iter().flat_map(|folder| chaos_hcl::Index::read(folder).modules.into_iter().skip(1));
    let called: std::collections::HashSet<_> = modules.map(|module| module.dir().to_owned()).collect();
    programs.into_iter().filter(|folder| folder.canonicalize().is_ok_and(|own| !called.contains(&own))).collect()
}

/// For a folder that holds no program itself: how to run those below it, if there are any.
pub fn roots_hint(dir: &Path, command: &str) -> Option<String> {
    let roots = roots_in(dir);
    let line = |root: &std::path::PathBuf| {
        format!("\n  chaos {command} {}", chaos_core::text::shell_words([root.to_string_lossy()]))
    };
    let more =
        roots.len().checked_sub(ROOTS_SHOWN + 1).map_or(String::new(), |more| format!("\n  and {} more", more + 1));
    (!roots.is_empty()).then(|| {
        format!("hint: name one of the programs in it:{}{more}", roots.iter().take(ROOTS_SHOWN).map(line).join(""))
    })
}

pub fn suite(path: &Path, args: &RunArgs, context: &Context) -> Result<Loaded> {
    let Some(driver) = driver_for(path) else {
        let usual = "hint: name a folder with .tf files or a Pulumi.yaml, or a suite file";
        bail!(
            "{} holds no Terraform or Pulumi project\n{}",
            path.display(),
            roots_hint(path, "explore").unwrap_or(usual.into())
        );
    };
    let dir = path.canonicalize()?;
    let now = json!({"dir": dir, "fit": true, "side_effects": args.side_effects});
    let (mut first, mut steps, mut name) = (now.clone(), vec![json!({"do": "create"})], "clean run".to_owned());
    if let Some(revision) = &args.since {
        (first["ref"], name) = (json!(revision), format!("upgrade from {revision}"));
        steps.push(json!({"do": "mutate", "program": {driver: now}}));
    }
    steps.extend([json!({"do": "check"}), json!({"do": "destroy"})]);
    let folder = dir.file_name().unwrap_or_default().to_string_lossy();
    let made_up = json!({"name": folder, "program": {driver: first}, "scenarios": [{"name": name, "steps": steps}]});
    suite::from_text(path, &made_up.to_string(), context)
}
