//! One `init` per program and provider version, which every scenario of the run then copies.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

use anyhow::{Result, anyhow};
use serde_json::json;

use super::{generate, settings};
use crate::driver::{Program, Workspace, revision};
use chaos_engine::journal::Source;
use chaos_fit::Fitted;
use chaos_hcl::{self as hcl, CliConfig, Index};

use super::installed::{Choice, Memory};
use super::terragrunt;
use chaos_engine::journal::{self, Entry};
use chaos_fit::Providers;

/// Override files apply in the order of their names, and this one must have the last word.
pub const OVERRIDE: &str = "zzzz_chaos_override.tf.json";
pub const GENERATED: &str = "main.tf.json";

/// An initialised copy of a program.
#[derive(Clone)]
pub struct Template {
    pub root: PathBuf,
    /// The program's folder within the root.
    pub inside: PathBuf,
    /// The program, with the modules that `init` has downloaded.
    pub index: Arc<Index>,
    /// The types that it uses, if that is certain.
    pub types: Option<Arc<HashSet<String>>>,
    pub fitted: Option<Fitted>,
    /// What [`Event::NotMade`](journal::Event::NotMade) says, once a scenario has found it out.
    pub not_made: Arc<std::sync::OnceLock<Vec<String>>>,
    /// By address, as the user wrote them.
    pub sources: BTreeMap<String, Source>,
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
        inputs: &hcl::Values,
    ) -> Result<Template> {
        let lessons = program.map(|own| workspace.site.lessons.of(&own.dir)).unwrap_or_default();
        let key = format!(
            "{:?} {:?}",
            program.map(|own| (&own.dir, &own.revision, own.fit.then_some((inputs, &own.assume, lessons.len())))),
            (&workspace.site.provider, &workspace.site.account)
        );
        let mut templates = self.0.lock().await;
        if !templates.contains_key(&key) {
            let (providers, missing_providers) = (Providers::AsWritten, Vec::new());
            let mut job =
                Init { cli, workspace, program, variables, inputs, lessons: &lessons, providers, missing_providers };
            let mut made = job.run().await;
            while job.fits() && made.as_ref().is_err_and(|error| job.asks_for_less(&error.to_string())) {
                made = job.run().await;
            }
            templates.insert(key.clone(), made.map_err(|error| format!("{error:#}")));
        }
        templates[&key].clone().map_err(|message| anyhow!(message))
    }
}

/// A program in the scratch folder.
#[derive(Default)]
pub(super) struct Copy {
    /// Where Terraform runs.
    pub dir: PathBuf,
    /// The copy of the folder that the user named. It differs for a Terragrunt unit.
    pub named: PathBuf,
    /// What such a unit gives to variables: as it is, and by address where it refers to stand-ins.
    pub inputs: hcl::Values,
    pub assumed: hcl::Values,
    pub assumptions: Vec<chaos_core::assumption::Assumption>,
}

impl Copy {
    fn of(dir: PathBuf) -> Self {
        Self { named: dir.clone(), dir, ..Self::default() }
    }
}

pub(super) struct Init<'a> {
    pub cli: &'a str,
    pub workspace: &'a Workspace,
    pub program: Option<&'a Program>,
    variables: &'a [String],
    inputs: &'a hcl::Values,
    lessons: &'a [chaos_fit::lessons::Lesson],
    providers: Providers,
    missing_providers: Vec<String>,
}

impl Init<'_> {
    /// A mirror holds few versions, and often few providers. Returns whether another try is worth it.
    fn asks_for_less(&mut self, error: &str) -> bool {
        let named = chaos_fit::utilities_named_in(error);
        let missing: Vec<String> = named.filter(|name| !self.missing_providers.contains(name)).collect();
        // By now any version of these would have done. Without them, the others may be had as they are written.
        if self.providers != Providers::AsWritten && !missing.is_empty() {
            self.missing_providers.extend(missing);
            self.providers = Providers::AsWritten;
            return true;
        }
        self.providers.looser(error).inspect(|looser| self.providers = *looser).is_some()
    }

    pub(super) fn fits(&self) -> bool {
        self.workspace.site.fits(self.program)
    }

    async fn copy(&self, root: &Path) -> Result<Copy> {
        let (site, program) = (&self.workspace.site, self.program);
        let copy = match program {
            Some(unit) if terragrunt::is_run_as_unit(unit) => self.render_unit(unit, root).await?,
            Some(program) => Copy::of(revision::copy(program, root)?),
            None => {
                let empty = generate::configuration(&Default::default(), &site.region, None);
                chaos_engine::journal::write_whole(&root.join(GENERATED), empty.to_string().as_bytes())?;
                Copy::of(root.into())
            }
        };
        let dir = &copy.dir;
        if !std::fs::read_dir(dir)?.flatten().any(|entry| hcl::is_configuration(&entry.path())) {
            anyhow::bail!(
                "{} holds no Terraform files",
                program.map_or(dir.as_path(), |program| &program.dir).display()
            );
        }
        let mut forced = json!({"backend": {"local": {}}});
        let (name, pinned) = &site.provider;
        let older = chaos_fit::last_major(self.lessons).map(|(major, _)| format!("~> {major}.0"));
        if let Some(version) = pinned.as_ref().map(|version| format!("= {version}")).or(older) {
            forced["required_providers"] = json!({*name: {"source": format!("hashicorp/{name}"), "version": version}});
            let _ = std::fs::remove_file(dir.join(".terraform.lock.hcl"));
        }
        std::fs::write(dir.join(OVERRIDE), json!({"terraform": forced}).to_string())?;

        Ok(copy)
    }

    async fn init(&self, dir: &Path) -> Result<()> {
        let site = &self.workspace.site;
        let memory = Memory::of(self.cli, dir, site.provider.0).filter(|_| site.may_take_shortcuts);
        let known = memory.as_ref().and_then(Memory::recall);
        self.command(dir, &["init", "-input=false"], known.as_ref()).await?;
        match (memory, known) {
            (Some(memory), Some(choice)) => memory.install(&choice)?,
            (memory, _) => memory.and_then(|memory| memory.note(&site.shared)).unwrap_or_default(),
        }
        Ok(())
    }

    pub(super) async fn command(&self, dir: &Path, args: &[&str], known: Option<&Choice>) -> Result<()> {
        let Self { cli, workspace, program, variables, .. } = *self;
        let mut command = workspace.command(cli, program)?;
        command.args(args).arg("-no-color").current_dir(dir);
        if settings::is_encrypted(cli, &Index::read(dir)) {
            command.args(variables);
        }
        known.inspect(|choice| choice.spare(&mut command));
        share_downloads(&mut command, &workspace.site.shared)?;
        let exit = workspace.run(command).await?;
        if !exit.is_success() {
            let said = exit.tail.find("Error").map_or(exit.explanation(), |at| exit.tail[at..].trim().into());
            let hint = "providers come from the registry, or from the mirror that TF_CLI_CONFIG_FILE names";
            anyhow::bail!(
                "`{cli} {}` failed: {said}{}",
                args[0],
                if said.contains("provider") { format!("\nhint: {hint}") } else { String::new() }
            );
        }
        Ok(())
    }

    pub(super) fn request<'a>(&'a self, dir: &'a Path) -> chaos_fit::Request<'a> {
        let site = &self.workspace.site;
        let made = |entries: &[Entry]| {
            journal::calls(entries).flat_map(|call| &call.created).map(|own| own.id.clone()).collect()
        };
        chaos_fit::Request {
            dir,
            inputs: self.inputs.clone(),
            assumed: self.program.iter().flat_map(|program| program.assume.clone()).collect(),
            real_ids: site.journal.as_ref().map(|journal| journal.view(made)).unwrap_or_default(),
            account: &site.account,
            region: &site.region,
            providers: self.providers,
            missing_providers: &self.missing_providers,
            lessons: self.lessons,
            keeps_side_effects: self.program.is_some_and(|program| program.side_effects),
        }
    }

    fn fit(&self, copy: &Copy) -> Result<Fitted> {
        let mut request = self.request(&copy.dir);
        request.inputs = copy.inputs.clone().into_iter().chain(request.inputs).collect();
        request.assumed = copy.assumed.clone().into_iter().chain(request.assumed).collect();
        let mut fitted = chaos_fit::fit(&request)?;
        fitted.assumptions.extend(copy.assumptions.iter().cloned());
        Ok(fitted)
    }

    async fn run(&self) -> Result<Template> {
        let site = &self.workspace.site;
        let root = site.shared.join(format!("{}-{}", self.cli, chaos_core::random::random_word(6)));
        let copy = self.copy(&root).await?;
        let dir = copy.dir.clone();
        // Fitting moves lines.
        let as_written = self.sources_in(&Index::read(&dir), &copy.named);
        if self.fits() {
            chaos_fit::declare_missing(&dir)?;
            if !Index::read(&dir).is_complete() {
                self.command(&dir, &["get"], None).await?;
            }
        }
        let mut sources = self.sources_in(&Index::read(&dir), &copy.named);
        let fitted = if self.fits() { Some(self.fit(&copy)?) } else { None };
        self.init(&dir).await?;
        let index = Index::read(&dir);
        sources = self.sources_in(&index, &copy.named).into_iter().chain(sources).chain(as_written).collect();
        Ok(Template {
            inside: dir.strip_prefix(&root)?.into(),
            types: settings::types_used(&index).map(Arc::new),
            index: Arc::new(index),
            root,
            fitted,
            not_made: Arc::default(),
            sources,
        })
    }
}

impl Init<'_> {
    /// `dir` is the copy.
    fn sources_in(&self, index: &Index, dir: &Path) -> BTreeMap<String, Source> {
        let dir = dir.canonicalize().unwrap_or(dir.into());
        let original = |block: &hcl::Block| {
            let file = Some(block.place.file_within(&dir)).filter(|file| !file.contains(".terraform/"))?;
            Some((chaos_core::paths::in_repository(&self.program?.dir.join(file)), block.place.line))
        };
        let source = |address: &str, own: &hcl::Block| {
            let call = || index.root().named("module", address.strip_prefix("module.")?.split('.').next()?);
            Source {
                file: own.place.file_within(&dir),
                line: own.place.line,
                in_repository: original(own).or_else(|| original(call()?)),
                excerpt: crate::driver::source::excerpt(&own.place.file, own.place.line),
                full_address: None,
            }
        };
        let blocks =
            index.modules.iter().flat_map(|module| module.blocks("resource").map(|own| (module.address_of(own), own)));
        blocks.map(|(address, own)| (address.clone(), source(&address, own))).collect()
    }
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
