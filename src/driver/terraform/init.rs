//! One `init` per program and provider version, which every scenario of the run then copies.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

use anyhow::{Result, anyhow};
use serde_json::json;

use super::{generate, settings};
use crate::driver::{Program, Workspace, scratch};
use chaos_hcl::{self as hcl, CliConfig, Index};

/// Override files apply in the order of their names, and this one must have the last word.
const OVERRIDE: &str = "zzzz_chaos_override.tf.json";
pub const GENERATED: &str = "main.tf.json";

/// An initialised copy of a program.
#[derive(Clone)]
pub struct Template {
    pub root: PathBuf,
    /// The program's folder within the root.
    pub inside: PathBuf,
    /// The program, with the modules that `init` has downloaded.
    pub index: Arc<Index>,
    /// The types that it uses, if one provider that is kept running can serve it.
    pub types: Option<Arc<HashSet<String>>>,
    pub schemas: super::warm::Schemas,
}

/// Behind one lock, since a plugin cache cannot take two `init`s at once.
#[derive(Default)]
pub struct Templates(tokio::sync::Mutex<HashMap<String, Result<Template, String>>>);

impl Templates {
    pub async fn get(
        &self,
        cli: &str,
        workspace: &Workspace,
        program: Option<&Program>,
        variables: &[String],
    ) -> Result<Template> {
        let key = format!("{:?} {:?}", program.map(|program| &program.dir), workspace.site.provider);
        let mut templates = self.0.lock().await;
        if !templates.contains_key(&key) {
            let root = workspace.site.shared.join(format!("{cli}-{}", chaos_core::random::random_word(6)));
            let made = initialise(cli, workspace, program, variables, root).await;
            templates.insert(key.clone(), made.map_err(|error| format!("{error:#}")));
        }
        templates[&key].clone().map_err(|message| anyhow!(message))
    }
}

async fn initialise(
    cli: &str,
    workspace: &Workspace,
    program: Option<&Program>,
    variables: &[String],
    root: PathBuf,
) -> Result<Template> {
    let site = &workspace.site;
    let dir = match program {
        Some(program) => scratch::copy_program(&program.dir, &root)?,
        None => {
            let empty = generate::configuration(&Default::default(), &site.region, None);
            chaos_engine::journal::write_whole(&root.join(GENERATED), empty.to_string().as_bytes())?;
            root.clone()
        }
    };
    if !std::fs::read_dir(&dir)?.flatten().any(|entry| hcl::is_configuration(&entry.path())) {
        anyhow::bail!("{} holds no Terraform files", program.map_or(dir.as_path(), |program| &program.dir).display());
    }
    let mut forced = json!({"backend": {"local": {}}});
    if let (name, Some(version)) = &site.provider {
        forced["required_providers"] =
            json!({*name: {"source": format!("hashicorp/{name}"), "version": format!("= {version}")}});
        let _ = std::fs::remove_file(dir.join(".terraform.lock.hcl"));
    }
    std::fs::write(dir.join(OVERRIDE), json!({"terraform": forced}).to_string())?;

    let mut command = workspace.command(cli, program)?;
    command.args(["init", "-input=false", "-no-color"]).current_dir(&dir);
    if settings::is_encrypted(cli, &Index::read(&dir)) {
        command.args(variables);
    }
    share_downloads(&mut command, &site.shared)?;
    let exit = workspace.run(command).await?;
    if !exit.is_success() {
        let said = exit.tail.find("Error").map_or(exit.explanation(), |at| exit.tail[at..].trim().into());
        let hint = "providers come from the registry, or from the mirror that TF_CLI_CONFIG_FILE names";
        anyhow::bail!(
            "`{cli} init` failed: {said}{}",
            if said.contains("provider") { format!("\nhint: {hint}") } else { String::new() }
        );
    }
    let index = Index::read(&dir);
    Ok(Template {
        inside: dir.strip_prefix(&root)?.into(),
        types: settings::types_for_one_provider(&index, site.provider.0).map(Arc::new),
        index: Arc::new(index),
        schemas: Default::default(),
        root,
    })
}

/// Gives the run a plugin cache, unless the user has one.
fn share_downloads(command: &mut Command, shared: &Path) -> Result<()> {
    let is_configured = CliConfig::of_user().is_ok_and(|config| config.plugin_cache.is_some());
    if !is_configured && std::env::var_os("TF_PLUGIN_CACHE_DIR").is_none() {
        std::fs::create_dir_all(shared.join("plugins"))?;
        command.env("TF_PLUGIN_CACHE_DIR", shared.join("plugins"));
    }
    // Otherwise a program with no lock file downloads its providers again. The lock file is a copy.
    command.env("TF_PLUGIN_CACHE_MAY_BREAK_DEPENDENCY_LOCK_FILE", "true");
    Ok(())
}
