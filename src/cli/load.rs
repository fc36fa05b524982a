//! Finding and loading the suites and variables that a command line names.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context as _, Result, anyhow, bail};
use itertools::Itertools;
use serde_json::Value;

use super::args::VarArgs;
use crate::driver::Driver;
use chaos_suite::{self as suite, Context, Invalid, Loaded, Vars};

pub fn context(drivers: &[Arc<dyn Driver>], args: &VarArgs) -> Result<Context> {
    let (mut file_vars, mut vars) = (Vars::new(), Vars::new());
    for file in &args.files {
        let value = match file.extension().is_some_and(|ending| ending == "tfvars") {
            true => chaos_hcl::read_variables(file).with_context(|| format!("cannot read {}", file.display()))?.into(),
            false => suite::parse_value(file, &suite::read_text(file)?)?,
        };
        let Value::Object(values) = value else {
            bail!("{} is not a map of variables\nhint: write `name: value` on each line", file.display())
        };
        file_vars.extend(values);
    }
    for assignment in &args.vars {
        let (name, text) = assignment
            .split_once('=')
            .filter(|(name, _)| !name.is_empty())
            .with_context(|| format!("`--var {assignment}` has no value\nhint: write --var name=value"))?;
        let value =
            if text.starts_with(['[', '{']) { suite::parse_value(Path::new("--var"), text)? } else { text.into() };
        vars.insert(name.into(), value);
    }
    file_vars.iter().chain(&vars).for_each(|(name, value)| chaos_core::secrets::note(name, value));
    Ok(Context {
        drivers: drivers.iter().map(|driver| driver.name()).collect(),
        file_vars,
        vars,
        cloud: crate::runner::platform::settle,
    })
}

/// The suites directly in a folder. Its subfolders hold programs, or suites that are run on purpose.
fn suites_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let is_suite = |path: &PathBuf| {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let is_yaml = path
            .extension()
            .is_some_and(|ending| ending.eq_ignore_ascii_case("yaml") || ending.eq_ignore_ascii_case("yml"));
        is_yaml && !name.starts_with('.') && !name.starts_with("Pulumi.") && path.is_file()
    };
    let found = std::fs::read_dir(folder)?.flatten().map(|entry| entry.path()).filter(is_suite).sorted().collect_vec();
    if found.is_empty() {
        bail!(
            "there is no suite in {}\nhint: `chaos init` writes one, and `chaos explore` needs none",
            folder.display()
        );
    }
    Ok(found)
}

/// Reports what is wrong with all of them, not just the first.
pub fn suites(paths: &[PathBuf], context: &Context) -> Result<Vec<Loaded>> {
    let files: Vec<Vec<PathBuf>> =
        paths.iter().map(|path| if path.is_dir() { suites_in(path) } else { Ok(vec![path.clone()]) }).try_collect()?;
    let files = files.into_iter().flatten().unique_by(|file| file.canonicalize().unwrap_or(file.clone()));
    let (loaded, errors): (Vec<_>, Vec<_>) = files.map(|file| suite::load(&file, context)).partition_result();
    if errors.is_empty() { Ok(loaded) } else { Err(anyhow!(Invalid(errors.iter().map(super::describe).join("\n")))) }
}
