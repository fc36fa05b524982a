//! A `chaos` with one more driver, which runs `make up` and `make down`.
//!
//! `cargo run --release --example make_driver -- run examples/aws-cli/make.yaml`

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result};
use chaos::driver::{Attempt, Description, Driver, Operation, Tool, Workspace, async_trait};

struct Make;

#[async_trait]
impl Driver for Make {
    fn name(&self) -> &'static str {
        "make"
    }

    async fn probe(&self) -> Result<String> {
        let output = std::process::Command::new("make").arg("--version").output().context("install make")?;
        Ok(String::from_utf8_lossy(&output.stdout).lines().next().unwrap_or_default().into())
    }

    fn objection(&self, operation: &Operation, _: &Description) -> Option<String> {
        let is_known = matches!(operation, Operation::Apply { .. } | Operation::Destroy { .. });
        (!is_known).then(|| "make can only create and destroy".into())
    }

    fn open(&self, workspace: Arc<Workspace>) -> Box<dyn Tool> {
        Box::new(Makefile { workspace, copy: None })
    }
}

struct Makefile {
    workspace: Arc<Workspace>,
    copy: Option<PathBuf>,
}

#[async_trait]
impl Tool for Makefile {
    async fn prepare(&mut self, description: &Description) -> Result<()> {
        if self.copy.is_none() {
            self.copy = Some(self.workspace.copy(description.program.as_ref().context("there is no program")?)?);
        }
        Ok(())
    }

    async fn run(&mut self, operation: &Operation) -> Result<Attempt> {
        // The workspace sends the command's calls through the gateway, and passes the step's signals on to it.
        let mut command = self.workspace.command("make", None)?;
        command.arg(if matches!(operation, Operation::Apply { .. }) { "up" } else { "down" });
        command.current_dir(self.copy.as_ref().context("it was not prepared")?);
        let exit = self.workspace.run(command).await?;
        Ok(if exit.is_success() { Attempt::Succeeded } else { Attempt::Failed(exit.explanation()) })
    }
}

fn main() -> std::process::ExitCode {
    chaos::main(vec![Arc::new(Make)])
}
