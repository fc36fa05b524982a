//! Reading what Pulumi says: its engine events and its exported state. Both vary between versions, so they stay untyped.

use serde_json::Value;

use crate::driver::{Attempt, Changes, Exit, State, Workspace};
use chaos_core::secrets;
use chaos_core::text::plain;
use chaos_core::text::printable;
use chaos_core::text::shorten;

use chaos_engine::journal::Source;

/// Signs that the program never got as far as the cloud, each with its remedy.
const SETUP_FAULTS: [(&str, &str); 6] = [
    ("no resource plugin", "install it with `pulumi plugin install resource NAME VERSION`"),
    ("no language plugin", "install the language host that comes with the Pulumi CLI"),
    ("ModuleNotFoundError", "install the program's packages; for `resources` suites, `pip install pulumi pulumi-aws`"),
    ("Missing required configuration", "set it under the suite's `vars`, with --var, or in a `stack_file`"),
    ("missing configuration value", "set it under the suite's `vars`, with --var, or in a `stack_file`"),
    ("executable file not found", "install the program's language runtime"),
];

pub fn name_in(urn: &str) -> &str {
    urn.splitn(4, "::").nth(3).unwrap_or(urn)
}

fn is_cloud_resource(resource: &Value) -> bool {
    let custom = resource.get("custom").or(resource["new"].get("custom")).or(resource["old"].get("custom"));
    custom == Some(&Value::Bool(true)) && !plain(&resource["type"]).starts_with("pulumi:")
}

#[derive(Default)]
pub struct Events {
    errors: Vec<String>,
    /// What the program printed, where its stack trace is.
    printed: String,
    touched_resources: bool,
    pub changes: Changes,
}

impl Events {
    /// Returns what to log. Events of kinds that are unknown here are left out.
    pub fn read(&mut self, line: &str, workspace: &Workspace, is_preview: bool) -> Option<String> {
        let Ok(Value::Object(event)) = serde_json::from_str(line) else { return Some(line.into()) };
        if let Some(diagnostic) = event.get("diagnosticEvent") {
            let message = shorten(secrets::scrub(&printable(&plain(&diagnostic["message"]))).trim(), 4000);
            match diagnostic["severity"].as_str() {
                Some("error") if self.errors.len() < 50 => self.errors.push(message.clone()),
                Some("info#err") if self.printed.len() < 8000 => self.printed.extend([&message, "\n"]),
                _ => {}
            }
            return Some(message);
        }
        let (kind, step) = ["resourcePreEvent", "resOutputsEvent", "resOpFailedEvent"]
            .into_iter()
            .find_map(|kind| Some((kind, &event.get(kind)?["metadata"])))?;
        let (urn, operation) = (plain(&step["urn"]), plain(&step["op"]));
        let name = name_in(&urn);
        if !is_cloud_resource(step) || operation == "same" {
            return None;
        }
        self.touched_resources = true;
        let action = match operation.as_str() {
            "create" | "create-replacement" => "create",
            "delete" | "delete-replaced" => "delete",
            "update" => "update",
            _ => "read",
        };
        match (kind, operation.as_str()) {
            ("resourcePreEvent", "create") if is_preview => self.changes.create += 1,
            ("resourcePreEvent", "update") if is_preview => self.changes.update += 1,
            ("resourcePreEvent", "replace") if is_preview => self.changes.replace += 1,
            ("resourcePreEvent", "delete") if is_preview => self.changes.delete += 1,
            _ if is_preview || action == "read" => {}
            ("resourcePreEvent", _) => workspace.operation_started(name, action),
            _ => workspace.operation_ended(name, action, kind == "resOutputsEvent"),
        }
        let stage = match kind {
            "resourcePreEvent" => "started",
            "resOutputsEvent" => "done",
            _ => "failed",
        };
        Some(format!("{name}: {operation} {stage}"))
    }

    /// Never goes by the exit code, whose meaning has changed.
    pub fn failure(self, exit: &Exit) -> Attempt {
        let said = if self.errors.is_empty() {
            exit.explanation()
        } else {
            format!("{}{}", self.printed, self.errors.join("\n"))
        };
        match SETUP_FAULTS.iter().find(|(sign, _)| said.contains(sign) || exit.tail.contains(sign)) {
            Some((_, remedy)) => Attempt::Unusable(format!("{said}\nhint: {remedy}")),
            None if !self.touched_resources
                && ["Program failed", "program exited", "Running program", "unhandled error"]
                    .iter()
                    .any(|sign| said.contains(sign)) =>
            {
                Attempt::Unusable(format!("{said}\nhint: check the program with `pulumi preview`"))
            }
            None => Attempt::Failed(said),
        }
    }
}

pub fn resources(export: &Value) -> impl Iterator<Item = &Value> {
    export["deployment"]["resources"].as_array().into_iter().flatten()
}

/// Puts each secret's value in the place of its wrapper, and remembers it.
pub fn open_secrets(value: &mut Value) {
    /// The key and the value by which Pulumi marks an object as a secret.
    const SIGNATURE: (&str, &str) = ("4dabf18193072939515e22adb298388d", "1b47061264138c4ac30d75fd1eb44270");
    match value {
        Value::Object(fields) if fields.get(SIGNATURE.0).is_some_and(|kind| kind == SIGNATURE.1) => {
            let decoded = fields.get("plaintext").and_then(|text| serde_json::from_str(text.as_str()?).ok());
            *value = decoded.or(fields.remove("value")).unwrap_or_default();
            open_secrets(value);
            secrets::remember(value);
        }
        Value::Object(fields) => fields.values_mut().for_each(open_secrets),
        Value::Array(items) => items.iter_mut().for_each(open_secrets),
        _ => {}
    }
}

/// A position reads `project:///__main__.py#12,5`.
fn source_of(resource: &Value) -> (String, Source) {
    let urn = plain(&resource["urn"]);
    let position = resource["sourcePosition"].as_str().and_then(|own| own.strip_prefix("project:///")?.split_once('#'));
    let line = position.and_then(|(_, place)| place.split(',').next()?.parse().ok());
    let (file, line) = position.zip(line).map(|((file, _), line)| (file.into(), line)).unwrap_or_default();
    (name_in(&urn).into(), Source { file, line, full_address: Some(urn), ..Source::default() })
}

pub fn state(export: &Value) -> State {
    let mut state = State::default();
    for resource in resources(export) {
        secrets::note_in_passing("", &resource["outputs"]);
        let outputs = resource["outputs"].as_object().cloned().unwrap_or_default();
        if resource["type"] == "pulumi:pulumi:Stack" {
            state.outputs = outputs;
        } else if is_cloud_resource(resource) && resource["external"] != true && resource["pendingReplacement"] != true
        {
            let snake = |key: &str| {
                key.chars()
                    .map(|c| if c.is_uppercase() { format!("_{}", c.to_lowercase()) } else { c.into() })
                    .collect::<String>()
            };
            let mut attributes: Value = outputs
                .iter()
                .flat_map(|(key, value)| [(key.clone(), value.clone()), (snake(key), value.clone())])
                .collect();
            attributes["id"] = resource["id"].clone();
            let replaced = if resource["delete"] == true { " (replaced)" } else { "" };
            state.add(format!("{}{replaced}", name_in(&plain(&resource["urn"]))), attributes);
        }
    }
    let pending = export["deployment"]["pending_operations"].as_array().into_iter().flatten();
    let declared = resources(export).chain(pending.clone().map(|operation| &operation["resource"]));
    state.sources = declared.filter(|own| is_cloud_resource(own)).map(source_of).collect();
    state.pending = pending
        .map(|operation| format!("{} {}", plain(&operation["type"]), name_in(&plain(&operation["resource"]["urn"]))))
        .collect();
    state
}

/// Removes every entry with one of the URNs, and every mention of them. `pulumi state delete` cannot do
/// this for a URN that stands twice.
pub fn forget(export: &mut Value, urns: &[String]) {
    let is_kept = |urn: &Value| !urns.iter().any(|forgotten| urn == forgotten);
    let Some(resources) = export["deployment"]["resources"].as_array_mut() else { return };
    resources.retain(|resource| is_kept(&resource["urn"]));
    for resource in resources.iter_mut().filter_map(Value::as_object_mut) {
        resource.retain(|key, value| !matches!(key.as_str(), "parent" | "deletedWith") || is_kept(value));
        let lists = resource.iter_mut().flat_map(|(key, value)| match (key.as_str(), value) {
            ("dependencies", list) => vec![list],
            ("propertyDependencies", Value::Object(by_property)) => by_property.values_mut().collect(),
            _ => Vec::new(),
        });
        lists.filter_map(Value::as_array_mut).for_each(|list| list.retain(is_kept));
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn forgetting_removes_both_entries_of_a_urn_and_every_mention() {
        let resource = |name: &str, id, delete| json!({"urn": format!("urn:pulumi:s::p::aws:x::{name}"), "type": "aws:x", "custom": true, "id": id, "delete": delete});
        let route = "urn:pulumi:s::p::aws:x::route";
        let mut user = resource("user", "c", false);
        user["dependencies"] = json!([route]);
        user["propertyDependencies"] = json!({"routeId": [route]});
        let mut export =
            json!({"deployment": {"resources": [resource("route", "a", false), resource("route", "b", true), user]}});
        assert_eq!(state(&export).lookup("route.id"), Some(json!("a")));
        forget(&mut export, &[route.into()]);
        assert_eq!(state(&export).resources.len(), 1);
        assert!(!export.to_string().contains(route));
    }
}
