//! Reading what Terraform says: its JSON events and its state file.

use std::path::Path;

use anyhow::{Context, Result};
use serde_json::Value;

use crate::driver::{Attempt, Changes, Exit, State, Workspace};
use crate::text::plain;

/// Errors without a resource that are still not the program's fault.
const NOT_THE_PROGRAMS: [&str; 5] = ["Cycle", "lock", "cancel", "Plugin", "halted"];

#[derive(Default)]
pub struct Events {
    errors: Vec<String>,
    /// Whether a resource or a provider had a part in some error.
    blames_the_cloud: bool,
    pub changes: Changes,
}

impl Events {
    /// Returns the line as Terraform would have printed it for a person.
    pub fn read(&mut self, line: &str, workspace: &Workspace) -> Option<String> {
        let Ok(event @ Value::Object(_)) = serde_json::from_str(line) else { return Some(line.into()) };
        let (hook, diagnostic) = (&event["hook"], &event["diagnostic"]);
        let (address, action) = (plain(&hook["resource"]["addr"]), hook["action"].as_str().unwrap_or("read"));
        match event["type"].as_str().unwrap_or_default() {
            "apply_start" | "refresh_start" => workspace.operation_started(&address, action),
            "apply_complete" | "refresh_complete" => workspace.operation_ended(&address, action, true),
            "apply_errored" => workspace.operation_ended(&address, action, false),
            "apply_progress" | "version" => return None,
            "planned_change" => match event["change"]["action"].as_str().unwrap_or_default() {
                "create" => self.changes.create += 1,
                "update" => self.changes.update += 1,
                "replace" => self.changes.replace += 1,
                "delete" => self.changes.delete += 1,
                _ => {}
            },
            "diagnostic" => {
                let text = describe(diagnostic);
                if diagnostic["severity"] == "error" && self.errors.len() < 50 {
                    let summary = plain(&diagnostic["summary"]);
                    self.blames_the_cloud |=
                        diagnostic["address"].is_string() || NOT_THE_PROGRAMS.iter().any(|word| summary.contains(word));
                    self.errors.push(text.clone());
                }
                return Some(format!("{}: {text}", plain(&diagnostic["severity"])));
            }
            _ => {}
        }
        self.blames_the_cloud |= event["type"] == "apply_start";
        Some(plain(&event["@message"]))
    }

    pub fn failure(self, exit: &Exit) -> Attempt {
        let said = self.errors.join("\n");
        match () {
            () if self.errors.is_empty() => Attempt::Failed(exit.explanation()),
            () if self.blames_the_cloud => Attempt::Failed(said),
            () if said.contains("required variable") => {
                Attempt::Unusable(format!("{said}\nhint: set it under the suite's `vars`, or with --var or --var-file"))
            }
            () => Attempt::Unusable(format!("{said}\nhint: check the program with `terraform validate`")),
        }
    }
}

fn describe(diagnostic: &Value) -> String {
    let range = &diagnostic["range"];
    let place = match (diagnostic["address"].as_str(), range["filename"].as_str()) {
        (Some(address), _) => format!("{address}: "),
        (None, Some(file)) => format!("{file}:{}: ", range["start"]["line"]),
        (None, None) => String::new(),
    };
    let words = [&diagnostic["summary"], &diagnostic["detail"]].map(plain);
    crate::text::shorten(&format!("{place}{}", words.join(": ").trim_end_matches([':', ' '])), 4000)
}

/// `is_generated` addresses resources by their bare names, as the suite does.
pub fn state(file: &Path, is_generated: bool) -> Result<State> {
    let (bytes, mut state) = (std::fs::read(file).unwrap_or_default(), State::default());
    // A kill can leave the file empty, which Terraform too takes for no state.
    if bytes.is_empty() {
        return Ok(state);
    }
    let document: Value = serde_json::from_slice(&bytes).context("Terraform's state file is not JSON")?;
    for resource in
        document["resources"].as_array().into_iter().flatten().filter(|resource| resource["mode"] == "managed")
    {
        let module = resource["module"].as_str().map_or(String::new(), |module| format!("{module}."));
        let name = plain(&resource["name"]);
        let address = if is_generated { name } else { format!("{module}{}.{name}", plain(&resource["type"])) };
        for instance in resource["instances"].as_array().into_iter().flatten() {
            let index = instance.get("index_key").map_or(String::new(), |key| format!("[{key}]"));
            let deposed = if instance["deposed"].is_string() { " (deposed)" } else { "" };
            state.add(format!("{address}{index}{deposed}"), instance["attributes"].clone());
        }
    }
    let outputs = document["outputs"].as_object().into_iter().flatten();
    state.outputs = outputs.map(|(name, output)| (name.clone(), output["value"].clone())).collect();
    Ok(state)
}
