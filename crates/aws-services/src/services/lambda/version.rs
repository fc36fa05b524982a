//! A function's published versions.

use itertools::Itertools;

use super::*;

/// Among a function's parts: each version's configuration, by number.
const VERSIONS: &str = "versions";
/// Among its fields: the version that is the same as `$LATEST`, if any.
pub const PUBLISHED_AS: &str = "PublishedAs";
/// Among its fields: the last number given, since none is given twice.
const LAST_NUMBER: &str = "LastVersion";

pub fn find<'a>(function: &'a Record, version: &str) -> Option<&'a Value> {
    if version == LATEST { Some(&function.fields) } else { function.part(VERSIONS, version) }
}

/// `$LATEST`, and then the others from the oldest on.
pub fn all(function: &Record) -> Vec<&Value> {
    let published = function.entries(VERSIONS).sorted_by_key(|(number, _)| (number.len(), *number));
    [&function.fields].into_iter().chain(published.map(|(_, version)| version)).collect()
}

/// Makes a version, unless nothing has changed since the last.
pub fn publish(function: &mut Record, description: &Value) -> Value {
    if let Some(unchanged) = function.part(VERSIONS, function.text(PUBLISHED_AS)) {
        return unchanged.clone();
    }
    let number = function.fields[LAST_NUMBER].as_u64().unwrap_or(0) + 1;
    function.set(json!({LAST_NUMBER: number, PUBLISHED_AS: number.to_string()}));
    let mut version = path::merged(function.fields.clone(), &configuration::ready());
    version["Version"] = number.to_string().into();
    version["FunctionArn"] = format!("{}:{number}", function.text("FunctionArn")).into();
    if !description.is_null() {
        version["Description"] = description.clone();
    }
    if version["SnapStart"]["ApplyOn"] == "PublishedVersions" {
        version["SnapStart"]["OptimizationStatus"] = "On".into();
    }
    function.entries_mut(VERSIONS).insert(number.to_string(), version.clone());
    version
}

pub fn publish_on_request(scene: &mut Scene, input: &Value) -> Outcome {
    let mut function = configuration::idle(scene, input)?;
    let current = function.text("CodeSha256");
    if let Some(expected) = input["CodeSha256"].as_str().filter(|expected| *expected != current) {
        return invalid(format!(
            "CodeSHA256 ({expected}) is different from current CodeSHA256 in $LATEST ({current}). Please try again with \
             the CodeSHA256 in $LATEST."
        ));
    }
    let version = publish(&mut function, &input["Description"]);
    scene.put(function);
    Ok(version)
}

pub fn list(scene: &mut Scene, input: &Value) -> Outcome {
    let function = scene.named(&function::KIND, input)?;
    let mut versions = json!(all(function));
    versions[0]["FunctionArn"] = format!("{}:{LATEST}", scene.arn(function)).into();
    Ok(json!({"Versions": versions}))
}

pub fn delete(function: &mut Record, version: &str) -> Outcome<()> {
    if version == LATEST {
        return invalid("$LATEST version cannot be deleted without deleting the function.");
    }
    if version.parse::<u64>().is_err() {
        return invalid("Deletion of aliases is not currently supported.");
    }
    let aliases = function.entries(alias::PART.name).filter(|(_, alias)| alias::versions(alias).contains(&version));
    let aliases = aliases.map(|(name, _)| name).join(", ");
    if !aliases.is_empty() {
        return refuse(
            CONFLICT,
            format!("Unable to delete version because the following aliases reference it: [{aliases}]"),
        );
    }
    qualified::forget(function, version);
    Ok(())
}
