//! Finding and loading the suites and variables that a command line names.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context as _, Result, anyhow, bail};
use itertools::Itertools;
use serde_json::Value;

use super::args::{RunArgs, VarArgs};
use super::bare;
use super::init::driver_for;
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
    let found = std::fs::read_dir(folder)?.flatten().map(|entry| entry.path()).filter(is_suite).sorted();
    // A program or a repository has YAML files of its own, such as a chart's values.
    let has_scenarios = |file: &PathBuf| suite::read_text(file).is_ok_and(|text| text.contains("scenarios"));
    let (suites, others): (Vec<_>, Vec<_>) = found.partition(has_scenarios);
    let holds_programs = driver_for(folder).is_some() || suites.is_empty() && bare::roots_hint(folder, "run").is_some();
    Ok(suites.into_iter().chain(others.into_iter().filter(|_| !holds_programs)).sorted().collect())
}

fn load(path: &Path, context: &Context, args: Option<&RunArgs>) -> Vec<Result<Loaded>> {
    let files = if path.is_dir() { suites_in(path) } else { Ok(vec![path.into()]) };
    match (files, args.filter(|_| driver_for(path).is_some())) {
        (Err(error), _) => vec![Err(error)],
        (Ok(files), Some(args)) if files.is_empty() || args.since.is_some() => vec![bare::suite(path, args, context)],
        _ if args.is_some_and(|args| args.since.is_some()) => {
            vec![Err(anyhow!(
                "--since needs a program's folder\nhint: in a suite, write `ref:` beside a program's `dir`"
            ))]
        }
        (Ok(files), _) if files.is_empty() => {
            let hint = bare::roots_hint(path, "run")
                .unwrap_or("hint: `chaos init` writes one, and `chaos explore` needs none".into());
            vec![Err(anyhow!("there is no suite in {}\n{hint}", path.display()))]
        }
        (Ok(files), _) => files.iter().map(|file| suite::load(file, context)).collect(),
    }
}

/// Reports what is wrong with all of them, not just the first. With `args`, a bare folder counts as a suite.
pub fn suites(paths: &[PathBuf], context: &Context, args: Option<&RunArgs>) -> Result<Vec<Loaded>> {
    let (loaded, errors): (Vec<Loaded>, Vec<_>) =
        paths.iter().flat_map(|path| load(path, context, args)).partition_result();
    let distinct = loaded.into_iter().unique_by(|own| own.path.canonicalize().unwrap_or(own.path.clone()));
    if errors.is_empty() {
        Ok(distinct.collect())
    } else {
        Err(anyhow!(Invalid(errors.iter().map(super::describe).join("\n"))))
    }
}
