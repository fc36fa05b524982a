//! Pulumi through its real CLI, with a file backend and a home of its own.

mod fit;
pub mod installed;
mod output;
mod project;

use std::path::PathBuf;
use std::process::Command;
use std::sync::Arc;

use anyhow::{Context, Result};
use itertools::Itertools;
use serde_json::Value;

use self::project::{Project, STACK};
use super::*;

const UNFITTED: &str = "hint: chaos could not supply all that the program needs; set its configuration with --var, or make \
                        what it looks up under a suite's `given`";

#[derive(Default)]
pub struct Pulumi {
    fits: Arc<fit::Fits>,
}

#[async_trait]
impl Driver for Pulumi {
    fn name(&self) -> &'static str {
        "pulumi"
    }

    fn abilities(&self) -> Abilities {
        Abilities {
            builds_resources: true,
            probe_for_resources: Some(|was_named| Box::pin(installed::for_resources(was_named))),
            ..Abilities::default()
        }
    }

    async fn probe(&self) -> Result<String> {
        version_of("pulumi", &["version"], "install it from https://www.pulumi.com/docs/install/").await
    }

    fn open(&self, workspace: Arc<Workspace>) -> Box<dyn Tool> {
        Box::new(Stack {
            workspace,
            dir: PathBuf::new(),
            project: None,
            description: Description::default(),
            tainted: Vec::new(),
            fits: self.fits.clone(),
            is_unfitted: false,
        })
    }
}

struct Stack {
    workspace: Arc<Workspace>,
    dir: PathBuf,
    project: Option<Project>,
    description: Description,
    /// URNs to replace at the next `up`. Older CLIs cannot mark one in the state.
    tainted: Vec<String>,
    fits: Arc<fit::Fits>,
    /// Whether fitting could not supply all that the program needs for a first preview.
    is_unfitted: bool,
}

impl Stack {
    fn command(&self, args: &[&str]) -> Result<Command> {
        let mut command = self.workspace.command("pulumi", self.description.program.as_ref())?;
        let scratch = self.workspace.dir();
        let backend =
            url::Url::from_directory_path(scratch.join("backend")).ok().context("the scratch folder has no URL")?;
        command.args(args).args(["--non-interactive", "--color", "never"]).current_dir(&self.dir);
        command
            .env("PULUMI_HOME", scratch.join("home"))
            .env("PULUMI_BACKEND_URL", backend.as_str())
            .env("PULUMI_STACK", STACK);
        command.env("PULUMI_CONFIG_PASSPHRASE", "chaos").env("PULUMI_ENABLE_STREAMING_JSON_PREVIEW", "true");
        // Downloads belong to `prepare`: during a step the gateway would refuse them.
        command.env("PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION", "true");
        // .NET sends even its calls to the engine through the proxy. The exception is for that one address.
        if self.project.as_ref().is_some_and(|project| project.runtime == "dotnet") {
            command.env("NO_PROXY", "127.0.0.1").env("no_proxy", "127.0.0.1");
        }
        Ok(command)
    }

    async fn must(&self, args: &[&str]) -> Result<()> {
        self.workspace.run(self.command(args)?).await?.or_error(&format!("`pulumi {}`", args[..2].join(" "))).map(drop)
    }

    async fn create_stack(&self, project: &Project) -> Result<()> {
        let scratch = self.workspace.dir();
        let plugins = installed::plugin_folder().filter(|plugins| plugins.is_dir());
        let plugins = plugins.unwrap_or_else(|| self.workspace.site.shared.join("pulumi-plugins"));
        [scratch.join("home"), scratch.join("backend"), plugins.clone()]
            .iter()
            .try_for_each(std::fs::create_dir_all)?;
        std::os::unix::fs::symlink(plugins, scratch.join("home/plugins"))?;
        project.clear_stack_file();
        self.must(&["stack", "init", STACK, "--secrets-provider", "passphrase"]).await?;

        let is_on_path = which::which(format!("pulumi-resource-{}", self.workspace.site.provider.0)).is_ok();
        if !is_on_path && installed::may_download_plugins() {
            // If this fails, the first step says what is missing.
            self.workspace.run(self.command(&["plugin", "install"])?).await?;
        }
        Ok(())
    }

    fn export_file(&self) -> String {
        self.workspace.dir().join("export.json").to_string_lossy().into()
    }

    async fn export(&self, flags: &[&str]) -> Result<Value> {
        self.must(&[&["stack", "export", "--stack", STACK, "--file", &self.export_file()], flags].concat()).await?;
        Ok(serde_json::from_slice(&std::fs::read(self.export_file())?)?)
    }

    /// The URNs in the state that a name, or a URN, stands for.
    fn urns(export: &Value, name: &str) -> Vec<String> {
        let all = output::resources(export).filter_map(|resource| resource["urn"].as_str());
        all.filter(|urn| *urn == name || output::name_in(urn) == name).unique().map(Into::into).collect()
    }

    async fn engine(&self, args: &[&str], targets: Vec<&str>) -> Result<Attempt> {
        let (mut command, is_preview) = (self.command(args)?, args[0] == "preview");
        command.args(["--json", "--stack", STACK]).args(["--yes", "--skip-preview"].iter().filter(|_| !is_preview));
        for target in targets {
            command.arg(format!("--target={}{target}", if target.starts_with("urn:") { "" } else { "**::" }));
        }
        command.args(
            self.tainted.iter().filter(|_| matches!(args[0], "up" | "preview")).map(|urn| format!("--replace={urn}")),
        );
        command.args(self.description.program.iter().flat_map(|program| &program.args).map(|arg| &arg.0));
        let mut events = output::Events::default();
        let exit = self.workspace.run_reading(command, |line| events.read(line, &self.workspace, is_preview)).await?;
        Ok(match (exit.is_success(), is_preview) {
            (false, _) => match events.failure(&exit) {
                Attempt::Failed(said) if self.is_unfitted => Attempt::Unusable(format!("{said}\n{UNFITTED}")),
                other => other,
            },
            (true, true) => Attempt::Planned(events.changes),
            (true, false) => Attempt::Succeeded,
        })
    }

    async fn edit_state(&mut self, name: &str, forgets: bool) -> Result<Attempt> {
        let mut export = self.export(&[]).await?;
        let urns = Self::urns(&export, name);
        if urns.is_empty() {
            return Ok(Attempt::Failed(format!("there is no resource `{name}` in the stack")));
        }
        self.tainted.retain(|urn| !urns.contains(urn));
        if forgets {
            output::forget(&mut export, &urns);
            std::fs::write(self.export_file(), export.to_string())?;
            self.must(&["stack", "import", "--stack", STACK, "--file", &self.export_file()]).await?;
        } else {
            self.tainted.extend(urns);
        }
        Ok(Attempt::Succeeded)
    }
}

#[async_trait]
impl Tool for Stack {
    async fn prepare(&mut self, description: &Description) -> Result<()> {
        let site = &self.workspace.site;
        let source = |description: &Description| {
            description.program.as_ref().map(|program| (program.dir.clone(), program.revision.clone()))
        };
        let is_new = self.project.is_none() || source(&self.description) != source(description);
        match &description.program {
            Some(_) if site.provider.1.is_some() => {
                anyhow::bail!("a Pulumi program's own dependencies choose its provider version; remove `provider`")
            }
            Some(program) if is_new => self.dir = self.workspace.copy(program)?,
            Some(_) => {}
            None => {
                self.dir = site.dir.join("generated");
                project::generate(&self.dir, &description.resources, site.provider.1.as_deref())?;
            }
        }
        self.description = description.clone();
        let project = Project::read(&self.dir)?;
        match &self.project {
            None => self.create_stack(&project).await?,
            Some(before) if before.name != project.name => anyhow::bail!(
                "the project's name changed from `{}` to `{}`, which would be another stack",
                before.name,
                project.name
            ),
            Some(before) if is_new => project.take_stack_file(before)?,
            Some(_) => {}
        }
        if site.fits(description.program.as_ref()) {
            self.is_unfitted = !self.fit(&project).await? && self.project.is_none();
        } else {
            project.configure(description, &site.region, None)?;
        }
        self.project = Some(project);
        Ok(())
    }

    async fn run(&mut self, operation: &Operation) -> Result<Attempt> {
        let attempt = match operation {
            Operation::Apply { only } => {
                // Unlike Terraform, Pulumi does not add what a target needs.
                let targets = chaos_suite::in_order(&self.description.resources, only.iter().map(String::as_str));
                self.engine(&["up"], targets.into_iter().collect()).await?
            }
            Operation::Destroy { only, refresh } => {
                let flags = [
                    ("destroy", true),
                    ("--refresh", *refresh == Some(true)),
                    ("--target-dependents", !only.is_empty()),
                ];
                let args = flags.iter().filter(|(_, is_wanted)| *is_wanted).map(|(flag, _)| *flag).collect_vec();
                self.engine(&args, only.iter().map(String::as_str).collect()).await?
            }
            Operation::Refresh => self.engine(&["refresh"], Vec::new()).await?,
            Operation::Plan => self.engine(&["preview", "--refresh"], Vec::new()).await?,
            Operation::Import { .. } | Operation::DeclareImport { .. } => {
                anyhow::bail!("chaos does not import with Pulumi")
            }
            Operation::Taint(name) => return self.edit_state(name, false).await,
            Operation::Forget(name) => return self.edit_state(name, true).await,
        };
        if let (Attempt::Succeeded, Operation::Apply { only } | Operation::Destroy { only, .. }) = (&attempt, operation)
        {
            self.tainted
                .retain(|urn| !only.is_empty() && !only.iter().any(|name| name == urn || name == output::name_in(urn)));
        }
        Ok(attempt)
    }

    async fn state(&mut self) -> Result<Option<State>> {
        // Secrets must be known to be kept out of what later steps write. The file is in the scratch folder.
        let mut export = self.export(&["--show-secrets"]).await?;
        anyhow::ensure!(
            export["version"].is_u64() && export.get("deployment").is_some(),
            "the stack's export is in a format that chaos does not know\nhint: upgrade chaos, or use an older CLI"
        );
        output::open_secrets(&mut export);
        let mut state = output::state(&export);
        // A generated program is not the user's, whose lines are in the suite.
        let dir = self.description.program.as_ref().map(|program| &program.dir);
        state.sources.retain(|_, _| dir.is_some());
        for (source, dir) in state.sources.values_mut().filter(|own| !own.file.is_empty()).zip(dir.into_iter().cycle())
        {
            let file = dir.join(&source.file);
            source.excerpt = source::excerpt(&file, source.line);
            source.in_repository = Some((chaos_core::paths::in_repository(&file), source.line));
        }
        Ok(Some(state))
    }

    async fn recover(&mut self) -> Result<()> {
        self.must(&["cancel", "--yes", "--stack", STACK]).await
    }
}
