//! Checks the structure of a definition in the States Language. Paths and expressions are not looked into.

use std::collections::HashSet;

use itertools::Itertools;

use super::*;

const SCHEMA: &str = "SCHEMA_VALIDATION_FAILED";
const TARGET: &str = "MISSING_TRANSITION_TARGET";

struct Fault {
    code: &'static str,
    message: String,
    location: String,
}

#[derive(Default)]
struct Review {
    is_express: bool,
    /// A state's name is unique in the whole machine, branches included.
    names: HashSet<String>,
    faults: Vec<Fault>,
}

fn faults(text: &str, machine_type: &str) -> Vec<Fault> {
    let mut review = Review { is_express: machine_type == "EXPRESS", ..Review::default() };
    match serde_json::from_str(text) {
        Ok(definition) => review.flow(&definition, ""),
        Err(error) => review.fault("INVALID_JSON_DESCRIPTION", error.to_string(), "/"),
    }
    review.faults
}

pub(super) fn check(text: &str, machine_type: &str) -> Outcome<()> {
    let all = faults(text, machine_type)
        .iter()
        .map(|own| format!("{}: {} at {}", own.code, own.message, own.location))
        .join(", ");
    if all.is_empty() {
        Ok(())
    } else {
        refuse("InvalidDefinition", format!("Invalid State Machine Definition: '{all}'"))
    }
}

pub(super) fn validate(_: &mut Scene, input: &Value) -> Outcome {
    let faults = faults(input["definition"].as_str().unwrap_or_default(), input["type"].as_str().unwrap_or_default());
    let most = input["maxResults"].as_u64().filter(|most| *most > 0).unwrap_or(100) as usize;
    let shown =
        |own: &Fault| json!({"severity": "ERROR", "code": own.code, "message": own.message, "location": own.location});
    Ok(json!({
        "result": if faults.is_empty() { "OK" } else { "FAIL" },
        "diagnostics": faults.iter().take(most).map(shown).collect_vec(),
        "truncated": faults.len() > most,
    }))
}

fn targets(state: &Value) -> Vec<String> {
    ["Next", "Default", "Choices.Next", "Catch.Next"].into_iter().flat_map(|at| path::texts(state, at)).collect()
}

impl Review {
    fn fault(&mut self, code: &'static str, message: impl Into<String>, location: &str) {
        let location = if location.is_empty() { "/" } else { location };
        self.faults.push(Fault { code, message: message.into(), location: location.into() });
    }

    /// The whole machine, a branch, or what a map does with each item.
    fn flow(&mut self, flow: &Value, at: &str) {
        let (Some(start), Some(states)) = (flow["StartAt"].as_str(), flow["States"].as_object()) else {
            return self.fault(SCHEMA, "These fields are required: [States, StartAt]", at);
        };
        if !states.contains_key(start) {
            self.fault(TARGET, format!("Missing 'Next' target: {start}"), &format!("{at}/StartAt"));
        }
        let entered: HashSet<String> = states.values().flat_map(targets).chain([start.into()]).collect();
        for (name, state) in states {
            let at = format!("{at}/States/{name}");
            if !self.names.insert(name.clone()) {
                self.fault("DUPLICATE_STATE_NAME", format!("Duplicate State name: {name}"), &at);
            }
            if name.chars().count() > 80 {
                self.fault("INVALID_STATE_NAME", "Invalid State name: State exceeds the 80-character limit", &at);
            }
            if !entered.contains(name) {
                self.fault(TARGET, format!("State \"{name}\" is not reachable."), &at);
            }
            for target in targets(state).into_iter().filter(|target| !states.contains_key(target)) {
                self.fault(TARGET, format!("Missing 'Next' target: {target}"), &at);
            }
            self.state(state, &at);
        }
        if !states.values().any(|state| state["End"] == true || state["Type"] == "Succeed" || state["Type"] == "Fail") {
            self.fault("MISSING_END_STATE", "Workflow has no terminal state", at);
        }
    }

    fn state(&mut self, state: &Value, at: &str) {
        // The fields of which the type needs exactly one, and how many of `Next` and `End` it takes.
        let (needed, ways_on): (&[&str], usize) = match state["Type"].as_str().unwrap_or_default() {
            "Pass" => (&[], 1),
            "Task" => (&["Resource"], 1),
            "Wait" => (&["Seconds", "SecondsPath", "Timestamp", "TimestampPath"], 1),
            "Parallel" => (&["Branches"], 1),
            "Map" => (&["ItemProcessor", "Iterator"], 1),
            "Choice" => (&["Choices"], 0),
            "Succeed" | "Fail" => (&[], 0),
            _ => return self.fault(SCHEMA, "The field 'Type' should have one of these values: [Task, Wait, Pass, Succeed, Fail, Choice, Parallel, Map]", at),
        };
        if !needed.is_empty() && needed.iter().filter(|field| !state[field].is_null()).count() != 1 {
            self.fault(SCHEMA, format!("Exactly one of these fields is required: [{}]", needed.join(", ")), at);
        }
        if usize::from(state["Next"].is_string()) + usize::from(state["End"] == true) != ways_on {
            let rule =
                if ways_on == 0 { "These fields are not supported" } else { "Exactly one of these fields is required" };
            self.fault(SCHEMA, format!("{rule}: [Next, End]"), at);
        }
        if let Some(resource) = state["Resource"].as_str() {
            self.resource(resource, &format!("{at}/Resource"));
        }
        for (number, branch) in path::values(state, "Branches").into_iter().enumerate() {
            self.flow(branch, &format!("{at}/Branches[{number}]"));
        }
        for field in ["ItemProcessor", "Iterator"].into_iter().filter(|field| !state[field].is_null()) {
            self.flow(&state[field], &format!("{at}/{field}"));
        }
    }

    fn resource(&mut self, resource: &str, at: &str) {
        if !resource.starts_with("arn:") {
            self.fault(SCHEMA, "Value is not a valid resource ARN", at);
        }
        let mut waiting = [".sync", ".waitForTaskToken", ":activity:"].into_iter();
        if let Some(pattern) = waiting.find(|pattern| self.is_express && resource.contains(pattern)) {
            self.fault(SCHEMA, format!("Express state machine does not support '{pattern}' service integration"), at);
        }
    }
}
