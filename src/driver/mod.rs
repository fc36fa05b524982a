//! How a tool is run. Implement [`Driver`] and [`Tool`], and hand the driver to [`crate::main`].

mod environment;
mod exec;
mod lessons;
mod log;
pub(crate) mod process;
mod pulumi;
mod revision;
mod scratch;
mod sdk;
pub(crate) mod source;
mod stand_ins;
mod terraform;
mod workspace;

use std::sync::Arc;

use anyhow::Result;
pub use async_trait::async_trait;
use serde_json::Value;

pub(crate) use self::environment::{cache, tuning};
pub(crate) use self::lessons::Lessons;
pub use self::process::Exit;
pub(crate) use self::pulumi::installed as pulumi_parts;
pub(crate) use self::scratch::copy_program;
pub(crate) use self::stand_ins::StandIns;
pub(crate) use self::terraform::import_block;
pub(crate) use self::terraform::terragrunt::is_unit as is_terragrunt_unit;
pub use self::workspace::Workspace;
pub(crate) use self::workspace::{Activity, Site};
pub use chaos_engine::journal::Changes;
pub use chaos_suite::{Description, Program};

pub(crate) fn built_in() -> Vec<Arc<dyn Driver>> {
    vec![
        for_given(),
        Arc::new(terraform::Terraform::named("terraform")),
        Arc::new(terraform::Terraform::named("tofu")),
        Arc::new(pulumi::Pulumi::default()),
        Arc::new(exec::Exec),
    ]
}

/// The driver with which the harness makes what a suite lists under `given`.
pub(crate) fn for_given() -> Arc<dyn Driver> {
    Arc::new(sdk::Sdk)
}

/// A kind of tool. It is shared by all the scenarios of a run.
#[async_trait]
pub trait Driver: Send + Sync {
    /// Its name after `--driver`, and its key under a suite's `program`.
    fn name(&self) -> &'static str;

    /// What it can do beyond running a program.
    fn abilities(&self) -> Abilities {
        Abilities::default()
    }

    /// The tool's version.
    ///
    /// # Errors
    /// Says what is missing and how to install it.
    async fn probe(&self) -> Result<String>;

    /// Why it cannot do this to that description, if it cannot. The scenario is then skipped.
    fn objection(&self, _operation: &Operation, _description: &Description) -> Option<String> {
        None
    }

    /// A tool with no state yet, for one scenario.
    fn open(&self, workspace: Arc<Workspace>) -> Box<dyn Tool>;
}

/// What a driver can do beyond running a program of its own name.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Abilities {
    /// It builds what a suite lists under `resources`.
    pub(crate) builds_resources: bool,
    /// A matrix entry's `provider` applies to it unless the entry names a driver.
    pub(crate) pins_provider: bool,
    /// It also runs this driver's programs and scenarios, and by default only where that one is missing.
    pub(crate) stands_in_for: Option<&'static str>,
    /// It can run a part of a program, as [`Site::focus`] asks.
    pub(crate) focuses: bool,
    pub(crate) timers: Timers,
    /// Looks for what building `resources` needs beyond the tool itself.
    pub(crate) probe_for_resources: Option<Probe>,
}

/// It is told whether `--driver` named the tool.
pub(crate) type Probe = fn(bool) -> futures::future::BoxFuture<'static, Result<()>>;

/// What a tool's sleeps and timeouts run on.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum Timers {
    /// Real time.
    #[default]
    Own,
    /// The clocks of Go plugins, which can be warped.
    Plugins,
    /// The scenario's clock.
    Shared,
}

/// One scenario's use of a tool. An `Err` means that the tool could not be run, and is never a finding.
#[async_trait]
pub trait Tool: Send + Sync {
    /// Takes on the description for the next step. Other hosts can be reached meanwhile, for downloads.
    async fn prepare(&mut self, description: &Description) -> Result<()>;

    /// One attempt at an operation.
    async fn run(&mut self, operation: &Operation) -> Result<Attempt>;

    /// What the tool believes exists, if it can say.
    async fn state(&mut self) -> Result<Option<State>> {
        Ok(None)
    }

    /// Clears the locks that a signalled attempt left, as a CI job would before running it again.
    async fn recover(&mut self) -> Result<()> {
        Ok(())
    }
}

/// What a step asks of the tool.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Operation {
    /// Bring the cloud to the description.
    Apply {
        /// Unless empty, just these resources and what they need.
        only: Vec<String>,
    },
    /// Delete what the tool tracks.
    Destroy {
        /// Unless empty, just these resources and what needs them.
        only: Vec<String>,
        /// Whether to refresh first. `None` leaves that to the tool.
        refresh: Option<bool>,
    },
    /// Bring the state up to date with the cloud.
    Refresh,
    /// Say what an apply would change.
    Plan,
    /// Mark a resource for replacement.
    Taint(String),
    /// Drop a resource from the state.
    Forget(String),
    /// Add something that exists to the state. Only Terraform's drivers are asked to.
    #[doc(hidden)]
    Import { address: String, id: String },
    /// Have the next apply do the same.
    #[doc(hidden)]
    DeclareImport { address: String, id: String },
}

/// How an attempt ended.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Attempt {
    /// The operation is done.
    Succeeded,
    /// A plan was made.
    Planned(Changes),
    /// The tool failed, in these words.
    Failed(String),
    /// The program itself is at fault, for example with a syntax error. Unless a failure was expected,
    /// this is an error and not a finding.
    Unusable(String),
}

/// What a tool believes exists.
#[derive(Clone, Debug, Default)]
pub struct State {
    pub(crate) resources: Vec<(String, Value)>,
    pub(crate) outputs: serde_json::Map<String, Value>,
    pub(crate) pending: Vec<String>,
    pub(crate) sources: std::collections::BTreeMap<String, chaos_engine::journal::Source>,
}

impl State {
    /// Adds a resource. `attributes` is an object with at least the cloud's `id`; suites reach it as
    /// `${address.attribute}`.
    pub fn add(&mut self, address: impl Into<String>, attributes: Value) {
        self.resources.push((address.into(), attributes));
    }

    /// The value of `output.name` or `address.attribute`.
    pub(crate) fn lookup(&self, path: &str) -> Option<Value> {
        let descend = |root: &Value, keys: &str| root.pointer(&format!("/{}", keys.replace('.', "/"))).cloned();
        if let Some(keys) = path.strip_prefix("output.") {
            return descend(&Value::Object(self.outputs.clone()), keys);
        }
        self.resources
            .iter()
            .find_map(|(address, attributes)| descend(attributes, path.strip_prefix(address)?.strip_prefix('.')?))
    }
}

/// The first line of `program args`, or what to do about a program that is missing.
pub(crate) async fn version_of(program: &str, args: &[&str], remedy: &str) -> Result<String> {
    let path = which::which(program).map_err(|_| anyhow::anyhow!("`{program}` is not on PATH; {remedy}"))?;
    let mut command = tokio::process::Command::new(path);
    command.args(args).envs(environment::QUIET).stdin(std::process::Stdio::null()).kill_on_drop(true);
    let output = tokio::time::timeout(std::time::Duration::from_secs(60), command.output()).await??;
    let said = String::from_utf8_lossy(if output.status.success() { &output.stdout } else { &output.stderr });
    anyhow::ensure!(output.status.success(), "`{program}` does not run: {}", chaos_core::text::one_line(&said));
    Ok(said.lines().next().unwrap_or_default().trim().into())
}
