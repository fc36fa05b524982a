//! Reading Terraform's state, and noting what it says is sensitive.

use std::collections::HashSet;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use crate::driver::State;
use chaos_core::secrets;
use chaos_core::text::plain;

/// The only format since Terraform 0.12.
const FORMAT: u64 = 4;

pub fn is_encrypted(document: &Value) -> bool {
    document.get("encrypted_data").is_some()
}

pub fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

/// `is_generated` addresses resources by their bare names, as the suite does.
pub fn read(document: &Value, is_generated: bool) -> Result<State> {
    const UNKNOWN: &str = "the state is in a format that chaos does not know\nhint: upgrade chaos, or use an older CLI";
    ensure!(document["version"] == FORMAT, UNKNOWN);
    let mut state = State::default();
    for resource in document["resources"].as_array().context(UNKNOWN)? {
        let module = resource["module"].as_str().map_or(String::new(), |module| format!("{module}."));
        let name = plain(&resource["name"]);
        let address = if is_generated { name } else { format!("{module}{}.{name}", plain(&resource["type"])) };
        for instance in resource["instances"].as_array().context(UNKNOWN)? {
            let attributes = &instance["attributes"];
            secrets::note_in_passing("", attributes);
            items(&instance["sensitive_attributes"])
                .filter_map(|path| follow(attributes, path))
                .for_each(secrets::remember);
            if resource["mode"] == "managed" {
                let index = instance.get("index_key").map_or(String::new(), |key| format!("[{key}]"));
                let deposed = if instance["deposed"].is_string() { " (deposed)" } else { "" };
                state.add(format!("{address}{index}{deposed}"), attributes.clone());
            }
        }
    }
    let outputs = || document["outputs"].as_object().into_iter().flatten();
    // One secret attribute makes an output of a whole resource sensitive, but not its id or its region.
    let attributes: HashSet<&Value> = state.resources.iter().flat_map(|(_, attributes)| leaves(attributes)).collect();
    for (name, output) in outputs() {
        let value = &output["value"];
        let is_id = || state.resources.iter().any(|(_, attributes)| attributes["id"] == *value);
        match value {
            _ if output["sensitive"] != true => secrets::note_in_passing(name, value),
            Value::Object(_) | Value::Array(_) => {
                leaves(value).into_iter().filter(|leaf| !attributes.contains(leaf)).for_each(secrets::remember);
            }
            _ if is_id() => {}
            _ => secrets::remember(value),
        }
    }
    state.outputs = outputs().map(|(name, output)| (name.clone(), output["value"].clone())).collect();
    Ok(state)
}

fn leaves(value: &Value) -> Vec<&Value> {
    match value {
        Value::Object(fields) => fields.values().flat_map(leaves).collect(),
        Value::Array(items) => items.iter().flat_map(leaves).collect(),
        leaf => vec![leaf],
    }
}

/// What a path from `sensitive_attributes` leads to.
fn follow<'a>(attributes: &'a Value, path: &Value) -> Option<&'a Value> {
    // An index, and an attribute that can have any type, are each stored beside their type.
    fn untyped(value: &Value) -> &Value {
        let is_typed = value.as_object().is_some_and(|fields| fields.len() == 2 && fields.contains_key("type"));
        value.get("value").filter(|_| is_typed).unwrap_or(value)
    }
    items(path).try_fold(attributes, |value, step| match untyped(&step["value"]) {
        Value::String(key) => value.get(key).map(untyped),
        index => value.get(usize::try_from(index.as_u64()?).ok()?).map(untyped),
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_state_of_unknown_shape_is_an_error() {
        for document in [
            json!([]),
            json!({"version": 5, "resources": []}),
            json!({"version": 4}),
            json!({"version": 4, "resources": [{}]}),
        ] {
            assert!(read(&document, false).is_err(), "{document}");
        }
    }

    #[test]
    fn what_the_state_marks_is_a_secret_and_ids_are_not() {
        let path =
            json!([{"type": "get_attr", "value": "input"}, {"type": "index", "value": {"value": 1, "type": "number"}}]);
        let attributes = json!({"id": "vpc-of-state", "input": {"value": ["open-item", "marked-item"], "type": []}});
        let output = |value| json!({"value": value, "sensitive": true});
        let document = json!({
            "version": 4,
            "resources": [{"mode": "managed", "instances": [{"attributes": attributes, "sensitive_attributes": [path]}]}],
            "outputs": {"a": output(json!("vpc-of-state")), "b": output(json!(["open-item", "only-in-output"]))},
        });
        read(&document, false).unwrap();
        assert_eq!(
            secrets::scrub("vpc-of-state open-item marked-item only-in-output"),
            "vpc-of-state open-item *** ***"
        );
    }
}
