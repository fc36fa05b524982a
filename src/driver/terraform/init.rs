//! One `init` per program and provider version, which every scenario of the run then copies.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, LazyLock};

use anyhow::{Result, anyhow};
use itertools::Itertools;
use regex::Regex;
use serde_json::json;

use super::generate;
use crate::driver::{Program, Workspace, scratch};

/// Override files apply in the order of their names, and this one must have the last word.
const OVERRIDE: &str = "zzzz_chaos_override.tf.json";
pub const GENERATED: &str = "main.tf.json";

/// An initialised copy of a program.
#[derive(Clone)]
pub struct Template {
    pub root: PathBuf,
    /// The program's folder within the root.
    pub inside: PathBuf,
    /// The AWS profiles that the program names.
    pub profiles: Vec<String>,
    /// Every word of the program and its modules. `None` if it configures its provider more than once, since one
    /// running provider can hold only one configuration.
    pub words: Option<Arc<HashSet<String>>>,
    pub schemas: super::warm::Schemas,
}

/// Behind one lock, since a plugin cache cannot take two `init`s at once.
#[derive(Default)]
pub struct Templates(tokio::sync::Mutex<HashMap<String, Result<Template, String>>>);

impl Templates {
    pub async fn get(&self, cli: &str, workspace: &Workspace, program: Option<&Program>) -> Result<Template> {
        let key = format!("{:?} {:?}", program.map(|program| &program.dir), workspace.site.provider);
        let mut templates = self.0.lock().await;
        if !templates.contains_key(&key) {
            let root = workspace.site.shared.join(format!("{cli}-{}", crate::text::random_word(6)));
            let made = initialise(cli, workspace, program, root).await;
            templates.insert(key.clone(), made.map_err(|error| format!("{error:#}")));
        }
        templates[&key].clone().map_err(|message| anyhow!(message))
    }
}

async fn initialise(cli: &str, workspace: &Workspace, program: Option<&Program>, root: PathBuf) -> Result<Template> {
    let site = &workspace.site;
    let dir = match program {
        Some(program) => scratch::copy_program(&program.dir, &root)?,
        None => {
            let empty = generate::configuration(&Default::default(), &site.region, None);
            crate::journal::write_whole(&root.join(GENERATED), empty.to_string().as_bytes())?;
            root.clone()
        }
    };
    if sources(&dir).next().is_none() {
        anyhow::bail!("{} holds no Terraform files", program.map_or(dir.as_path(), |program| &program.dir).display());
    }
    let mut settings = json!({"backend": {"local": {}}});
    if let (name, Some(version)) = &site.provider {
        settings["required_providers"] =
            json!({*name: {"source": format!("hashicorp/{name}"), "version": format!("= {version}")}});
        let _ = std::fs::remove_file(dir.join(".terraform.lock.hcl"));
    }
    std::fs::write(dir.join(OVERRIDE), json!({"terraform": settings}).to_string())?;

    let mut command = workspace.command(cli, program)?;
    command.args(["init", "-input=false", "-no-color"]).current_dir(&dir);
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
    Ok(Template {
        inside: dir.strip_prefix(&root)?.into(),
        profiles: profiles(&dir),
        words: words(&root, site.provider.0),
        schemas: Default::default(),
        root,
    })
}

/// Gives the run a plugin cache, unless the user has one.
fn share_downloads(command: &mut Command, shared: &Path) -> Result<()> {
    let config = std::env::var_os("TF_CLI_CONFIG_FILE")
        .map(PathBuf::from)
        .or(std::env::home_dir().map(|home| home.join(".terraformrc")));
    let is_configured = config
        .and_then(|path| std::fs::read_to_string(path).ok())
        .is_some_and(|text| text.contains("plugin_cache_dir"));
    if !is_configured && std::env::var_os("TF_PLUGIN_CACHE_DIR").is_none() {
        std::fs::create_dir_all(shared.join("plugins"))?;
        command.env("TF_PLUGIN_CACHE_DIR", shared.join("plugins"));
    }
    // Otherwise a program with no lock file downloads its providers again. The lock file is a copy.
    command.env("TF_PLUGIN_CACHE_MAY_BREAK_DEPENDENCY_LOCK_FILE", "true");
    Ok(())
}

/// The text of each configuration file in a folder.
pub fn sources(dir: &Path) -> impl Iterator<Item = String> {
    let files = std::fs::read_dir(dir).into_iter().flatten().flatten().map(|entry| entry.path());
    let is_source = |path: &PathBuf| {
        [".tf", ".tofu", ".tf.json", ".tfvars"].iter().any(|ending| path.to_string_lossy().ends_with(ending))
    };
    files.filter(is_source).filter_map(|path| std::fs::read_to_string(path).ok())
}

fn words(root: &Path, provider: &str) -> Option<Arc<HashSet<String>>> {
    let folders = walkdir::WalkDir::new(root).into_iter().flatten().filter(|entry| entry.file_type().is_dir());
    let text = folders.flat_map(|folder| sources(folder.path()).collect_vec()).join("\n");
    let mut words: HashSet<String> = text.split(|c: char| !c.is_alphanumeric() && c != '_').map(Into::into).collect();
    words.extend(crate::suite::catalog::TYPES.iter().map(|kind| format!("aws_{}", kind.name)));
    let configurations = Regex::new(&format!(r#"provider\s+"?{provider}\b"#)).ok()?.find_iter(&text).count();
    (configurations <= 1 && !words.contains("alias")).then(|| Arc::new(words))
}

fn profiles(dir: &Path) -> Vec<String> {
    static PROFILE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"profile\s*=\s*"([\w.@+-]+)"|variable\s+"\w*profile"\s*\{[^}]*default\s*=\s*"([\w.@+-]+)""#)
            .expect("the pattern is valid")
    });
    let named = |text: String| {
        PROFILE
            .captures_iter(&text)
            .filter_map(|found| Some(found.get(1).or(found.get(2))?.as_str().to_owned()))
            .collect_vec()
    };
    sources(dir).flat_map(named).unique().collect()
}
