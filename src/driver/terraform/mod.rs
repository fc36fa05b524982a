//! Terraform 1.0 and later, and OpenTofu, through their real CLIs.

mod digest;
mod generate;
mod init;
mod installed;
mod operations;
mod output;
mod refit;
mod settings;
mod state;
pub(crate) mod terragrunt;
mod warm;

use std::path::PathBuf;
use std::process::Command;
use std::sync::Arc;

use anyhow::{Context, Result};

use self::init::{Template, Templates};
pub(crate) use self::operations::import_block;
use super::*;
use chaos_core::cloud::Call;

const STATE: &str = "terraform.tfstate";

/// How long a plain command takes to make its first call. A check that came sooner could see a change that is still
/// taking effect, and call it drift.
const COLD_START: std::time::Duration = std::time::Duration::from_secs(6);

/// The operations for which each resource type takes a timeout.
const TIMEOUTS: [(&str, &[&str]); 11] = [
    ("subnet", &["create", "delete"]),
    ("internet_gateway", &["create", "update", "delete"]),
    ("route_table", &["create", "update", "delete"]),
    ("route", &["create", "update", "delete"]),
    ("route_table_association", &["create", "update", "delete"]),
    ("eip", &["update", "delete"]),
    ("nat_gateway", &["create", "update", "delete"]),
    ("security_group", &["create", "delete"]),
    ("vpc_ipam", &["create", "update", "delete"]),
    ("vpc_ipam_pool", &["create", "update", "delete"]),
    ("vpc_ipam_pool_cidr", &["create", "delete"]),
];

pub struct Terraform {
    cli: &'static str,
    templates: Arc<Templates>,
    berths: Arc<warm::Berths>,
}

impl Terraform {
    pub fn named(cli: &'static str) -> Self {
        Self { cli, templates: Arc::default(), berths: Arc::default() }
    }
}

#[async_trait]
impl Driver for Terraform {
    fn name(&self) -> &'static str {
        self.cli
    }

    fn abilities(&self) -> Abilities {
        let stands_in_for = (self.cli == "tofu").then_some("terraform");
        Abilities {
            builds_resources: true,
            pins_provider: true,
            focuses: true,
            stands_in_for,
            timers: Timers::Plugins,
            ..Abilities::default()
        }
    }

    async fn probe(&self) -> Result<String> {
        let remedy = match self.cli {
            "tofu" => "install it from https://opentofu.org/docs/intro/install/",
            _ => "install it from https://developer.hashicorp.com/terraform/install",
        };
        let version = version_of(self.cli, &["version"], remedy).await?;
        anyhow::ensure!(!version.contains(" v0."), "{version} is too old, since chaos needs 1.0 or later; {remedy}");
        Ok(version)
    }

    fn objection(&self, _: &Operation, description: &Description) -> Option<String> {
        description.resources.values().find_map(|resource| {
            let taken =
                TIMEOUTS.iter().find(|(kind, _)| *kind == resource.kind.name).map_or(&[][..], |(_, taken)| taken);
            let operation = resource.timeouts.keys().find(|operation| !taken.contains(&operation.as_str()))?;
            Some(format!("Terraform's aws_{} takes no {operation} timeout", resource.kind.name))
        })
    }

    fn open(&self, workspace: Arc<Workspace>) -> Box<dyn Tool> {
        let (cli, templates) = (self.cli, self.templates.clone());
        Box::new(Project {
            cli,
            templates,
            workspace,
            template: None,
            warm: None,
            mooring: None,
            berths: self.berths.clone(),
            profiles: Vec::new(),
            dir: PathBuf::new(),
            description: Description::default(),
            addresses: Default::default(),
        })
    }
}

struct Project {
    cli: &'static str,
    templates: Arc<Templates>,
    workspace: Arc<Workspace>,
    template: Option<Template>,
    warm: Option<warm::Warm>,
    mooring: Option<warm::Mooring>,
    berths: Arc<warm::Berths>,
    /// The AWS profiles that the program may ask for.
    profiles: Vec<String>,
    dir: PathBuf,
    description: Description,
    /// For generated configurations, by name. A resource that a step removes may still be in the state.
    addresses: std::collections::HashMap<String, String>,
}

impl Project {
    fn command(&self, args: &[&str]) -> Result<Command> {
        let mut command = self.command_for(self.cli.as_ref())?;
        command
            .args(args)
            .arg("-no-color")
            .envs(self.warm.iter().map(|warm| ("TF_REATTACH_PROVIDERS", &warm.reattach)));
        // A command is too short for collecting garbage to pay.
        if self.warm.is_some() && command.get_envs().all(|(name, _)| name != "GOGC") {
            command.env("GOGC", "400");
        }
        Ok(command)
    }

    /// Whatever keeps the provider from being kept warm, Terraform can still start it in the usual way.
    async fn warm_up(&mut self) {
        if self.workspace.site.may_take_shortcuts
            && let Err(error) = self.try_to_warm_up().await
        {
            static SAID: std::sync::Once = std::sync::Once::new();
            SAID.call_once(|| tracing::warn!("this is slower, since the provider cannot be kept running: {error:#}"));
        }
    }

    async fn try_to_warm_up(&mut self) -> Result<()> {
        let installed = warm::installed(&self.dir, self.workspace.site.provider.0);
        let Some(((release, executable), template)) = installed.zip(self.template.clone()) else { return Ok(()) };
        let mut command = self.command_for(&executable)?;
        let mooring = match &mut self.mooring {
            Some(mooring) => mooring,
            none => none.insert(self.berths.moor(&self.workspace, &self.dir)?),
        };
        mooring.reroute(&self.workspace, &mut command, &self.profiles)?;
        let launch = warm::Launch::of(&command, &release);
        self.warm.take_if(|warm| !warm.serves(&launch));
        if self.warm.is_none() {
            let types = template.types.context("not all of the program's files and modules could be read")?;
            let activity = self.workspace.activity.clone();
            self.warm = Some(warm::Warm::start(mooring, launch, activity, types).await?);
        }
        Ok(())
    }

    /// Leaves the providers to whoever comes next.
    fn cast_off(&mut self) {
        if let (Some(warm), Some(mut mooring)) = (self.warm.take(), self.mooring.take()) {
            warm.hand_on(&mut mooring);
        }
    }

    fn command_for(&self, executable: &std::path::Path) -> Result<Command> {
        let mut command = self.workspace.command(executable, self.description.program.as_ref())?;
        command.current_dir(&self.dir);
        self.workspace.offer_profiles(&mut command, &self.profiles, self.workspace.dir())?;
        if let Some(template) = self.template.as_ref().filter(|_| self.must_not_register(&command)) {
            command.envs(settings::no_registration(&template.index));
        }
        Ok(command)
    }

    /// Whether azurerm would by default do what the gateway is sure to refuse.
    fn must_not_register(&self, command: &Command) -> bool {
        let site = &self.workspace.site;
        let register = Call { service: "arm".into(), action: "register.post".into(), ..Call::default() };
        let is_chosen =
            command.get_envs().any(|(name, _)| name == settings::SKIP_REGISTRATION || name == settings::REGISTRATIONS);
        site.provider.0 == "azurerm" && !is_chosen && !site.allowed.iter().any(|pattern| register.matches(pattern))
    }

    fn address<'a>(&'a self, name: &'a str) -> &'a str {
        self.addresses.get(name).map_or(name, String::as_str)
    }

    fn variables_file(&self) -> PathBuf {
        self.workspace.dir().join("chaos.tfvars.json")
    }

    fn plan_file(&self) -> String {
        self.workspace.dir().join("chaos.tfplan").display().to_string()
    }

    fn variable_flags(&self, program: Option<&Program>) -> Vec<String> {
        let files =
            program.into_iter().flat_map(|program| program.var_files.iter().cloned().chain([self.variables_file()]));
        files.map(|file| format!("-var-file={}", file.display())).collect()
    }

    /// A command that works on the state alone.
    fn state_command(&self, args: &[&str]) -> Result<Command> {
        let mut command = self.command(args)?;
        if self.template.as_ref().is_some_and(|template| settings::is_encrypted(self.cli, &template.index)) {
            command.args(self.variable_flags(self.description.program.as_ref()));
        }
        Ok(command)
    }

    /// Only the CLI can open an encrypted state.
    async fn decrypted_state(&self) -> Result<Value> {
        self.printed_json(&["state", "pull"], "decrypting the state").await
    }

    /// Of the last plan.
    async fn differing_arguments(&self) -> Result<Vec<String>> {
        Ok(output::differing_arguments(
            &self.printed_json(&["show", "-json", &self.plan_file()], "reading the plan").await?,
        ))
    }

    /// What it prints may hold secrets, so it stays out of the log.
    async fn printed_json(&self, args: &[&str], what: &str) -> Result<Value> {
        let mut printed = String::new();
        let keep = |line: &str| {
            printed.push_str(line);
            None
        };
        self.workspace.run_reading(self.state_command(args)?, keep).await?.or_error(what)?;
        serde_json::from_str(&printed).with_context(|| format!("{what} gave no JSON"))
    }

    fn note_digests(&self, state: &Value) -> Option<()> {
        let site = &self.workspace.site;
        let (journal, template) = site.journal.as_ref().zip(self.template.as_ref()).filter(|_| site.wants_digests)?;
        let (release, _) = warm::installed(&self.dir, site.provider.0).filter(|_| template.index.is_complete())?;
        journal.append(chaos_engine::journal::Event::Digests { blocks: digest::of(state, &template.index, &release) });
        Some(())
    }
}

impl Drop for Project {
    fn drop(&mut self) {
        self.cast_off();
    }
}

/// Flags that would send state or the working folder somewhere outside the copy.
fn check_args(program: &Program) -> Result<()> {
    let leads_outside = |arg: &&chaos_suite::Text| {
        ["state", "backup", "out", "chdir", "generate-config-out"]
            .iter()
            .any(|flag| arg.trim_start_matches('-').starts_with(flag) && arg.starts_with('-'))
    };
    program.args.iter().find(leads_outside).map_or(Ok(()), |arg| {
        Err(anyhow::anyhow!("`{arg}` cannot be among a program's args: chaos keeps all state in its own copy"))
    })
}

#[async_trait]
impl Tool for Project {
    async fn prepare(&mut self, description: &Description) -> Result<()> {
        description.program.as_ref().map(check_args).transpose()?;
        let program = description.program.as_ref();
        std::fs::write(self.variables_file(), serde_json::to_vec(&description.vars)?)?;
        let inputs = program.map(|program| program.terraform_inputs(&description.vars)).unwrap_or_default();
        let (flags, values) = (self.variable_flags(program), inputs.iter().cloned().collect());
        let mut template = self.templates.get(self.cli, &self.workspace, program, &flags, &values).await?;
        chaos_suite::note_terraform_secrets(&template.index, &inputs);
        self.profiles = settings::profiles(&template.index, &values);
        if self.template.as_ref().is_none_or(|current| current.root != template.root) {
            if let Some(mut fitted) = template.fitted.clone() {
                fitted.assumptions.retain(|own| template.not_made.get().is_none_or(|all| !all.contains(&own.address)));
                self.workspace.site.stand_ins.make(fitted).await?;
            }
            if let Some(journal) = self.workspace.site.journal.as_ref().filter(|_| !template.sources.is_empty()) {
                journal.append(chaos_engine::journal::Event::Sources { places: template.sources.clone() });
            }
            let root = self.workspace.dir().join(chaos_core::random::random_word(4));
            scratch::clone_tree(&template.root, &root).context("cannot copy the initialised program")?;
            self.cast_off();
            let before = std::mem::replace(&mut self.dir, root.join(&template.inside)).join(STATE);
            if let Some(earlier) = self.template.as_ref().filter(|_| before.exists()) {
                // The state may hold types that the new program does not mention.
                let both = earlier.types.as_ref().zip(template.types.as_ref());
                template.types = both.map(|(earlier, now)| Arc::new(&**earlier | &**now));
                std::fs::rename(before, self.dir.join(STATE))?;
            }
            self.template = Some(template);
        }
        let site = &self.workspace.site;
        if program.is_none() {
            let configuration =
                generate::configuration(&description.resources, &site.region, site.provider.1.as_deref());
            std::fs::write(self.dir.join(init::GENERATED), serde_json::to_vec_pretty(&configuration)?)?;
            self.addresses.extend(
                description.resources.iter().map(|(name, resource)| (name.clone(), generate::address(name, resource))),
            );
        }
        self.description = description.clone();
        Ok(())
    }

    async fn run(&mut self, operation: &Operation) -> Result<Attempt> {
        self.warm_up().await;
        if self.warm.is_some() && matches!(operation, Operation::Plan) {
            self.workspace.site.clock.jump(COLD_START);
        }
        let attempt = self.perform(operation).await;
        // Work that a signal has cut short must not go on.
        self.warm.take_if(|warm| !self.workspace.signals.borrow().is_empty() && !warm.has_survived());
        if matches!((operation, &attempt), (Operation::Apply { only }, Ok(Attempt::Succeeded)) if only.is_empty()) {
            self.take_census();
        }
        attempt
    }

    async fn state(&mut self) -> Result<Option<State>> {
        let bytes = match std::fs::read(self.dir.join(STATE)) {
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => Vec::new(),
            bytes => bytes?,
        };
        // A kill can leave the file empty, which Terraform too takes for no state.
        if bytes.is_empty() {
            return Ok(Some(State::default()));
        }
        let stored: Value = serde_json::from_slice(&bytes).context("Terraform's state file is not JSON")?;
        let document = if state::is_encrypted(&stored) { self.decrypted_state().await? } else { stored };
        let state = state::read(&document, self.description.program.is_none())?;
        self.note_digests(&document);
        Ok(Some(state))
    }

    async fn recover(&mut self) -> Result<()> {
        // The lock itself went with the process; this is only its note.
        let _ = std::fs::remove_file(self.dir.join(format!(".{STATE}.lock.info")));
        Ok(())
    }
}
