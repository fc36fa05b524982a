//! Reading what Terraform says in its JSON events.

use itertools::Itertools;
use serde_json::Value;

use crate::driver::{Attempt, Changes, Exit, Workspace};
use chaos_core::text::plain;
use chaos_fit::lessons::Failure;

/// Errors without a resource that are still not the program's fault.
const NOT_THE_PROGRAMS: [&str; 5] = ["Cycle", "lock", "cancel", "Plugin", "halted"];

const ARGUMENTS_SHOWN: usize = 8;

#[derive(Default)]
pub struct Events {
    errors: Vec<String>,
    /// The same, with their places.
    pub failures: Vec<Failure>,
    /// Whether a resource or a provider had a part in some error.
    blames_the_cloud: bool,
    /// Whether it got as far as changing a resource.
    pub has_begun: bool,
    pub changes: Changes,
    /// The addresses behind those.
    pub changing: Vec<String>,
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
                    let (file, byte) = (plain(&diagnostic["range"]["filename"]), &diagnostic["range"]["start"]["byte"]);
                    let byte = byte.as_u64().unwrap_or_default() as usize;
                    self.failures.push(Failure {
                        file: file.into(),
                        byte,
                        summary,
                        text: text.clone(),
                        null_variable: null_variable(diagnostic),
                        ..Failure::default()
                    });
                }
                return Some(format!("{}: {text}", plain(&diagnostic["severity"])));
            }
            _ => {}
        }
        if event["type"] == "planned_change" && event["change"]["action"] != "read" {
            self.changing.push(plain(&event["change"]["resource"]["addr"]));
        }
        self.blames_the_cloud |= event["type"] == "apply_start";
        self.has_begun |= event["type"] == "apply_start" && action != "read";
        Some(plain(&event["@message"]))
    }

    pub fn failed_to_plan(&self) -> bool {
        !self.errors.is_empty() && !self.has_begun
    }

    pub fn errors(&self) -> String {
        self.errors.join("\n")
    }

    pub fn failure(self, exit: &Exit) -> Attempt {
        let said = self.errors();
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

/// The arguments that a saved plan would change in what exists already.
pub fn differing_arguments(plan: &Value) -> Vec<String> {
    let changes = plan["resource_changes"].as_array().into_iter().flatten().filter(|own| own["mode"] == "managed");
    let names = changes.map(|own| &own["change"]).filter(|own| own["before"].is_object()).flat_map(|change| {
        let forcing = change["replace_paths"].as_array().into_iter().flatten().filter_map(|path| path[0].as_str());
        // In a replacement, all that the cloud works out differs too.
        let before = change["before"].as_object().into_iter().flatten().filter(|_| change["replace_paths"].is_null());
        let changed = before.filter(|(name, value)| change["after"][name] != **value);
        forcing.chain(changed.map(|(name, _)| name.as_str()))
    });
    names.sorted().dedup().take(ARGUMENTS_SHOWN).map_into().collect()
}

fn null_variable(diagnostic: &Value) -> Option<String> {
    let mut nulls = diagnostic["snippet"]["values"].as_array()?.iter().filter(|own| own["statement"] == "is null");
    nulls.find_map(|own| Some(own["traversal"].as_str()?.strip_prefix("var.")?.into()))
}

fn describe(diagnostic: &Value) -> String {
    let range = &diagnostic["range"];
    let place = match (diagnostic["address"].as_str(), range["filename"].as_str()) {
        (Some(address), _) => format!("{address}: "),
        (None, Some(file)) => format!("{file}:{}: ", range["start"]["line"]),
        (None, None) => String::new(),
    };
    let words = [&diagnostic["summary"], &diagnostic["detail"]].map(plain);
    let whole = format!("{place}{}", words.join(": "));
    chaos_core::text::shorten(chaos_core::secrets::scrub(&whole).trim_end_matches([':', ' ']), 4000)
}
