//! Turning a Terragrunt unit into the plain folder that Terragrunt would run Terraform in.
//!
//! Terragrunt only renders the unit, so its remote state is never made or contacted, and its hooks do not run.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use super::init::{Copy, Init};
use crate::driver::{Program, revision};
use chaos_core::text::plain;
use chaos_hcl::{self as hcl, Index};

const FILE: &str = "terragrunt.hcl";

fn files_in(dir: &Path) -> impl Iterator<Item = PathBuf> {
    std::fs::read_dir(dir).into_iter().flatten().flatten().map(|entry| entry.path())
}

fn has_code(dir: &Path) -> bool {
    files_in(dir).any(|file| hcl::is_configuration(&file))
}

/// A file of that name may also be only what the units below it include.
pub fn is_unit(dir: &Path) -> bool {
    let names_code = |block: &hcl::Block| block.kind == "include" || block.attributes.contains_key("source");
    hcl::read_blocks(&dir.join(FILE)).is_ok_and(|file| file.blocks.iter().any(names_code) || has_code(dir))
}

/// A folder that has code of its own also runs without Terragrunt, as it does in a suite that does not fit it.
pub fn is_run_as_unit(program: &Program) -> bool {
    is_unit(&program.dir) && (!has_code(&program.dir) || program.fit && which::which("terragrunt").is_ok())
}

/// All that a unit can include or take its code from.
fn repository_of(unit: &Path) -> &Path {
    let has_hcl = |dir: &&Path| files_in(dir).any(|file| file.extension().is_some_and(|ending| ending == "hcl"));
    let highest = || unit.ancestors().filter(has_hcl).last().unwrap_or(unit);
    unit.ancestors().find(|dir| dir.join(".git").exists()).unwrap_or_else(highest)
}

/// `tfr:///owner/name/aws?version=1.0.0` is a module of the registry, which Terraform takes in two arguments.
fn module_call(source: &str) -> Value {
    let Some(address) = source.strip_prefix("tfr://") else { return serde_json::json!({"source": source}) };
    let (name, version) = address.trim_start_matches('/').split_once("?version=").unwrap_or((address, ">= 0"));
    serde_json::json!({"source": name, "version": version})
}

impl Init<'_> {
    async fn rendered(&self, unit: &Path) -> Result<Value> {
        let remedy = "a Terragrunt unit needs `terragrunt` on PATH; see https://terragrunt.gruntwork.io";
        let mut command = self.workspace.command(which::which("terragrunt").context(remedy)?, self.program)?;
        command.args(["render", "--format=json", "--non-interactive", "--no-color"]).env("TG_TF_PATH", self.cli);
        command.current_dir(unit);
        // Inputs may be secrets, so they stay out of the log.
        let mut printed = String::new();
        let keep = |line: &str| {
            printed.push_str(line);
            None
        };
        self.workspace.run_reading(command, keep).await?.or_error("`terragrunt render`")?;
        serde_json::from_str(&printed).context("what `terragrunt render` printed is not JSON")
    }

    /// The folder of the unit's code, which Terraform downloads if it is not local.
    async fn code_of(&self, source: &str, unit: &Path, root: &Path) -> Result<PathBuf> {
        if source.starts_with(['.', '/']) {
            let (base, inside) = source.split_once("//").unwrap_or((source, ""));
            let local = Path::new("/").join(unit.strip_prefix(root)?).join(base).canonicalize();
            // Code above the highest Terragrunt file has not been copied yet.
            if let Some(original) = local.ok().filter(|_| !unit.join(base).exists()) {
                crate::driver::copy_program(&original, root)?;
            }
            let dir = unit.join(base).join(inside).canonicalize().with_context(|| format!("cannot find {source}"))?;
            ensure!(dir.starts_with(root.canonicalize()?), "the source {source} lies outside the repository");
            return Ok(dir);
        }
        let fetcher = unit.join(".chaos-source");
        let call = serde_json::json!({"module": {"unit": module_call(source)}});
        chaos_engine::journal::write_whole(&fetcher.join("main.tf.json"), call.to_string().as_bytes())?;
        // It fails over the variables that the call lacks, but only after the download.
        let downloaded = self.command(&fetcher, &["get"], None).await;
        let found = Index::read(&fetcher).modules.get(1).map(|module| module.dir().to_owned());
        found.map_or_else(|| downloaded.and(Err(anyhow::anyhow!("cannot download {source}"))), Ok)
    }

    pub(super) async fn render_unit(&self, program: &Program, root: &Path) -> Result<Copy> {
        ensure!(self.fits(), "a Terragrunt unit runs only on the embedded cloud, and in a suite only with `fit: true`");
        let repository = repository_of(&program.dir);
        let top = revision::copy(&Program { dir: repository.into(), ..program.clone() }, root)?;
        let named = top.join(program.dir.strip_prefix(repository)?);
        // Terragrunt asks git for the top of the repository.
        let _ = self.workspace.command("git", None)?.args(["init", "--quiet"]).current_dir(&top).output();
        let assumptions = chaos_fit::terragrunt::isolate(&top, &self.request(&named))?;
        let unit = self.rendered(&named).await?;
        let dir = match unit["terraform"]["source"].as_str() {
            Some(source) => self.code_of(source, &named, root).await?,
            None => named.clone(),
        };
        for file in files_in(&named).filter(|file| file.is_file() && dir != named.canonicalize().unwrap_or_default()) {
            std::fs::copy(&file, dir.join(file.file_name().unwrap_or_default()))?;
        }
        for generated in unit["generate"].as_object().into_iter().flat_map(|all| all.values()) {
            let file = dir.join(Path::new(&plain(&generated["path"])).file_name().context("`generate` has no path")?);
            if generated["disable"] != true && !(generated["if_exists"] == "skip" && file.exists()) {
                std::fs::write(file, plain(&generated["contents"]))?;
            }
        }
        let mut copy = Copy { dir, named, assumptions, ..Copy::default() };
        take_inputs(&unit, &mut copy);
        std::fs::write(copy.dir.join("0-terragrunt.auto.tfvars.json"), serde_json::to_vec(&copy.inputs)?)?;
        Ok(copy)
    }
}

fn take_inputs(unit: &Value, copy: &mut Copy) {
    let arguments = unit["terraform"]["extra_arguments"].as_object().into_iter().flat_map(|all| all.values());
    let files = arguments.flat_map(|own| ["optional_var_files", "required_var_files"].map(|key| own[key].as_array()));
    let from_files =
        files.flatten().flatten().flat_map(|file| hcl::read_variables(&copy.dir.join(plain(file)))).flatten();
    let inputs: Vec<_> =
        unit["inputs"].as_object().cloned().unwrap_or_default().into_iter().chain(from_files).collect();
    let index = Index::read(&copy.dir);
    for (name, value) in inputs {
        let Some(variable) = index.root().named("variable", &name) else { continue };
        // Terragrunt passes inputs in the environment, where a text can stand for a list or a map.
        let is_structured = variable.attributes.get("type").is_some_and(|declared| declared.as_func_call().is_some());
        let value = value.as_str().filter(|_| is_structured).map_or(value.clone(), hcl::variable_from_text);
        match chaos_fit::terragrunt::is_template(&value) {
            true => copy.assumed.insert(format!("var.{name}"), value),
            false => copy.inputs.insert(name, value),
        };
    }
}
