//! Commands of the user's own: a shell script, the AWS CLI, boto3.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result};
use serde_json::{Value, json};

use super::*;
use chaos_core::secrets;
use chaos_core::text::plain;
use chaos_suite::Command;

const STATE_LIMIT: usize = 16 << 20;

pub struct Exec;

#[async_trait]
impl Driver for Exec {
    fn name(&self) -> &'static str {
        "exec"
    }

    async fn probe(&self) -> Result<String> {
        version_of("sh", &["-c", "echo sh"], "it runs the commands").await
    }

    fn objection(&self, operation: &Operation, description: &Description) -> Option<String> {
        match operation {
            Operation::Plan if description.program.as_ref()?.plan.is_none() => {
                Some("`check` needs a `plan` command".into())
            }
            Operation::Refresh | Operation::Taint(_) | Operation::Forget(_) => {
                Some("exec has no refresh, taint or forget".into())
            }
            _ => None,
        }
    }

    fn open(&self, workspace: Arc<Workspace>) -> Box<dyn Tool> {
        Box::new(Script { workspace, description: Description::default(), copy: PathBuf::new() })
    }
}

struct Script {
    workspace: Arc<Workspace>,
    description: Description,
    copy: PathBuf,
}

impl Script {
    fn command(&self, pick: fn(&Program) -> &Option<Command>, only: &[String]) -> Result<std::process::Command> {
        let program = self.description.program.as_ref().context("there is no exec program")?;
        let mut command = self.workspace.command("sh", Some(program))?;
        match pick(program).as_ref().context("the program has no such command")? {
            Command::Line(line) => command.args(["-c", line, "sh"]),
            Command::Words(words) => command.args(["-c", r#"exec "$@""#, "sh"]).args(words.iter().map(|word| &word.0)),
        };
        command.args(program.args.iter().map(|arg| &arg.0)).current_dir(&self.copy).env("CHAOS_ONLY", only.join(" "));
        command.envs(
            self.description
                .vars
                .iter()
                .map(|(name, value)| (format!("CHAOS_VAR_{}", name.replace('-', "_")), plain(value))),
        );
        Ok(command)
    }

    async fn output(&self, command: std::process::Command, is_logged: bool) -> Result<(Exit, String)> {
        let mut output = String::new();
        let keep = |line: &str| {
            if output.len() < STATE_LIMIT {
                output.extend([line, "\n"]);
            }
            is_logged.then(|| line.into())
        };
        let exit = self.workspace.run_reading(command, keep).await?;
        Ok((exit, output))
    }
}

#[async_trait]
impl Tool for Script {
    async fn prepare(&mut self, description: &Description) -> Result<()> {
        let program = description.program.as_ref().context("there is no exec program")?;
        if self.description.program.as_ref().is_none_or(|before| before.dir != program.dir) {
            self.copy = self.workspace.copy(program)?;
        }
        self.description = description.clone();
        Ok(())
    }

    async fn run(&mut self, operation: &Operation) -> Result<Attempt> {
        let command = match operation {
            Operation::Apply { only } => self.command(|program| &program.create, only)?,
            Operation::Destroy { only, .. } => self.command(|program| &program.destroy, only)?,
            _ => self.command(|program| &program.plan, &[])?,
        };
        let (exit, output) = self.output(command, true).await?;
        Ok(match (exit.code, operation) {
            (Some(0), Operation::Plan) => Attempt::Planned(Changes::default()),
            (Some(2), Operation::Plan) => {
                let said: Value = serde_json::from_str(&output).unwrap_or(json!({"update": 1}));
                let [create, update, replace, delete] =
                    ["create", "update", "replace", "delete"].map(|key| said[key].as_u64().unwrap_or(0) as usize);
                Attempt::Planned(Changes {
                    create,
                    update: update.max(usize::from(create + replace + delete == 0)),
                    replace,
                    delete,
                })
            }
            (Some(0), _) => Attempt::Succeeded,
            (Some(126 | 127), _) => Attempt::Unusable(format!(
                "{}\nhint: check that the command exists and can be executed",
                exit.explanation()
            )),
            _ => Attempt::Failed(exit.explanation()),
        })
    }

    /// The command prints ids, or a JSON object of ids by name.
    async fn state(&mut self) -> Result<Option<State>> {
        let Ok(command) = self.command(|program| &program.state, &[]) else { return Ok(None) };
        // A state may hold anything, so it stays out of the log.
        let (exit, output) = self.output(command, false).await?;
        exit.or_error("the `state` command")?;
        read_state(&output).map(Some)
    }
}

fn read_state(output: &str) -> Result<State> {
    let document = match output.trim_start().starts_with(['{', '[']) {
        true => serde_json::from_str(output).map_err(|error| {
            anyhow::anyhow!(
                "the `state` command printed broken JSON: {error}\nhint: print ids, or one JSON object of ids by name"
            )
        })?,
        false => Value::from_iter(output.split_whitespace()),
    };
    secrets::note_in_passing("", &document);
    let attributes = |entry: Value| if entry.is_object() { entry } else { json!({"id": entry}) };
    let mut state = State::default();
    match document {
        Value::Object(entries) => {
            for (name, entry) in entries {
                if entry.is_string() {
                    secrets::note(&name, &entry);
                }
                state.add(name, attributes(entry));
            }
        }
        Value::Array(entries) => {
            for entry in entries.into_iter().map(attributes) {
                let id = plain(&entry["id"]);
                id.split_once('=').inspect(|(name, value)| secrets::note(name, &(*value).into()));
                state.add(id, entry);
            }
        }
        _ => {}
    }
    Ok(state)
}
