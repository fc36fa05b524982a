//! What a document's text must be, and what its description takes from it.

use sha2::{Digest, Sha256};

use super::*;

const LARGEST: usize = 64 * 1024;

fn bad<T>(message: impl Into<String>) -> Outcome<T> {
    refuse("InvalidDocumentContent", message)
}

fn parsed(text: &str, format: &str) -> Outcome {
    match format {
        "JSON" => serde_json::from_str(text).ok(),
        "YAML" => serde_saphyr::from_str(text).ok(),
        _ => Some(json!({})),
    }
    .filter(Value::is_object)
    .map_or_else(|| bad(format!("{format} not well-formed.")), Ok)
}

/// A version's text in the format that a call asks for.
pub(super) fn converted(version: &Value, wanted: &str) -> Outcome<String> {
    let [text, format] = ["Content", "DocumentFormat"].map(|member| version[member].as_str().unwrap_or_default());
    match wanted {
        _ if wanted == format || format == "TEXT" => Ok(text.into()),
        "YAML" => serde_saphyr::to_string(&parsed(text, format)?).or_else(|error| bad(error.to_string())),
        _ => Ok(format!("{:#}", parsed(text, format)?)),
    }
}

/// The fields of a new version.
pub(super) fn version(input: &Value, document_type: &str) -> Outcome {
    let (text, format) =
        (input["Content"].as_str().unwrap_or_default(), input["DocumentFormat"].as_str().unwrap_or("JSON"));
    if text.len() > LARGEST {
        return refuse("MaxDocumentSizeExceeded", "The size limit of a document is 64 KB.");
    }
    let content = parsed(text, format)?;
    let schema = (!content["schemaVersion"].is_null()).then(|| chaos_core::text::plain(&content["schemaVersion"]));
    check_schema(&content, schema.as_deref(), document_type)?;
    let parameters = content["parameters"].as_object().into_iter().flatten().map(|(name, own)| {
        let default = (!own["default"].is_null()).then(|| chaos_core::text::plain(&own["default"]));
        json!({"Name": name, "Type": own["type"].as_str(), "Description": own["description"].as_str(), "DefaultValue": default})
    });
    Ok(json!({
        "Content": text, "DocumentFormat": format, "Hash": hex::encode(Sha256::digest(text)), "HashType": "Sha256",
        "SchemaVersion": schema, "Description": content["description"].as_str(), "Parameters": Value::from_iter(parameters),
        "PlatformTypes": platforms(&content), "VersionName": input["VersionName"], "TargetType": input["TargetType"],
        "DisplayName": input["DisplayName"],
    }))
}

fn check_schema(content: &Value, schema: Option<&str>, document_type: &str) -> Outcome<()> {
    let known: &[&str] = match document_type {
        "Command" => &["1.2", "2.0", "2.2"],
        "Automation" => &["0.3"],
        "Session" => &["1.0"],
        _ => return Ok(()),
    };
    let needed = match schema {
        None => return bad("Missing \"schemaVersion\" in the document."),
        Some(other) if !known.contains(&other) => {
            return refuse(
                "InvalidDocumentSchemaVersion",
                format!("Unsupported schema version {other} for {document_type}."),
            );
        }
        Some("1.0") => "sessionType",
        Some("1.2") => "runtimeConfig",
        Some(_) => "mainSteps",
    };
    if path::values(content, needed).is_empty() {
        bad(format!("Missing \"{needed}\" in the document."))
    } else {
        Ok(())
    }
}

fn platforms(content: &Value) -> &'static [&'static str] {
    let plugins = content["runtimeConfig"].as_object().into_iter().flat_map(|plugins| plugins.keys().cloned());
    let actions: Vec<_> = plugins.chain(path::texts(content, "mainSteps.action")).collect();
    if !actions.is_empty() && actions.iter().all(|action| action == "aws:runShellScript") {
        &["Linux", "MacOS"]
    } else {
        &["Windows", "Linux", "MacOS"]
    }
}
