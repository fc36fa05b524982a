//! The command for each operation, and what its end means.

use anyhow::Result;

use super::{Project, STATE, output};
use crate::driver::{Attempt, Exit, Operation};

/// The lines of the block.
pub fn import_block(address: &str, id: &str) -> [String; 4] {
    let id = serde_json::Value::from(chaos_hcl::escape(id));
    ["import {".into(), format!("  to = {address}"), format!("  id = {id}"), "}".into()]
}

impl Project {
    pub(super) async fn perform(&self, operation: &Operation) -> Result<Attempt> {
        let is_first = !self.dir.join(STATE).exists();
        let focus = &self.workspace.site.focus;
        let (exit, events) = match operation {
            Operation::Apply { only } if only.is_empty() => self.planning(&["apply", "-auto-approve"], focus).await?,
            Operation::Apply { only } => self.planning(&["apply", "-auto-approve"], only).await?,
            Operation::Destroy { only, refresh } => {
                self.planning(&["destroy", "-auto-approve", &format!("-refresh={}", refresh.unwrap_or(true))], only)
                    .await?
            }
            Operation::Refresh => self.planning(&["apply", "-auto-approve", "-refresh-only"], &[]).await?,
            Operation::Plan => self.planning(&["plan", &format!("-out={}", self.plan_file())], focus).await?,
            Operation::Import { address, id } => {
                let mut command = self.command(&["import", "-input=false"])?;
                command.args(self.variable_flags(self.description.program.as_ref())).args([
                    "--",
                    self.address(address),
                    id,
                ]);
                let exit = self.workspace.run(command).await?;
                return Ok(if exit.is_success() { Attempt::Succeeded } else { Attempt::Failed(exit.explanation()) });
            }
            Operation::DeclareImport { address, id } => {
                let file = format!("chaos_import_{}.tf", chaos_core::random::random_word(6));
                std::fs::write(self.dir.join(file), import_block(self.address(address), id).join("\n") + "\n")?;
                return Ok(Attempt::Succeeded);
            }
            Operation::Taint(name) => return self.edit_state(&["taint"], name).await,
            Operation::Forget(name) => return self.edit_state(&["state", "rm"], name).await,
        };
        Ok(match operation {
            Operation::Apply { .. } if is_first && !exit.is_success() && self.is_unfitted(&events) => {
                Attempt::Unusable(self.unfitted(&events))
            }
            _ if !exit.is_success() => events.failure(&exit),
            Operation::Plan => {
                let differs = events.changes.update + events.changes.replace > 0;
                let arguments = if differs { self.differing_arguments().await.unwrap_or_default() } else { Vec::new() };
                self.workspace.note_plan(events.changing, arguments);
                Attempt::Planned(events.changes)
            }
            _ => Attempt::Succeeded,
        })
    }

    /// A command that plans, and so takes variables and targets.
    async fn planning(&self, args: &[&str], only: &[String]) -> Result<(Exit, output::Events)> {
        let mut command = self.command(args)?;
        command.args(["-json", "-input=false"]).args(only.iter().map(|name| format!("-target={}", self.address(name))));
        command.args(self.workspace.site.is_serial.then_some("-parallelism=1"));
        if let Some(program) = &self.description.program {
            command.args(self.variable_flags(Some(program))).args(program.args.iter().map(|arg| &arg.0));
        }
        let mut events = output::Events::default();
        let exit = self.workspace.run_reading(command, |line| events.read(line, &self.workspace)).await?;
        Ok((exit, events))
    }

    async fn edit_state(&self, args: &[&str], name: &str) -> Result<Attempt> {
        let mut command = self.state_command(args)?;
        command.arg("--").arg(self.address(name));
        let exit = self.workspace.run(command).await?;
        Ok(if exit.is_success() { Attempt::Succeeded } else { Attempt::Failed(exit.explanation()) })
    }
}
