//! Reading parameters: by name, by path and by filter.

use base64::prelude::{BASE64_STANDARD, Engine};
use chaos_core::cloud::NOT_MODELLED;
use chaos_core::random::stable_hash;

use super::parameter::{HISTORY, KIND, SECURE, require_key, visible};
use super::*;

const SECRETS: &str = "/aws/reference/secretsmanager/";

/// A secure value is shown only to a call that asks for it, and only while its key works.
fn revealed(scene: &mut Scene, mut version: Value, input: &Value) -> Outcome {
    if version["Type"] == SECURE {
        if input["WithDecryption"] == true {
            path::text(&version, "KeyId").map_or(Ok(()), |key| require_key(scene, &key))?;
        } else {
            version["Value"] = BASE64_STANDARD.encode(stable_hash(0, &[&version.to_string()]).to_be_bytes()).into();
        }
    }
    Ok(version)
}

fn versions(parameter: &Record) -> impl Iterator<Item = &Value> {
    let newest = visible(&parameter.fields).and_then(|fields| fields["Version"].as_u64());
    parameter.entries(HISTORY).map(|(_, version)| version).filter(move |version| version["Version"].as_u64() <= newest)
}

fn find(scene: &mut Scene, reference: &str, input: &Value) -> Outcome {
    if let Some(secret) = reference.strip_prefix(SECRETS) {
        return from_secret(scene, reference, secret, input);
    }
    if let Some(name) = public::name_in(reference, &scene.place) {
        return public::parameter(scene, name);
    }
    let parameter = scene.named(&KIND, &reference.into())?;
    let selector = reference.rsplit('/').next().and_then(|last| last.split_once(':')).map(|(_, selector)| selector);
    let version = match selector {
        None => versions(parameter).last().ok_or_else(|| KIND.read.missing.about(&scene.target(parameter), ""))?,
        Some(number) => {
            versions(parameter).find(|own| own["Version"].as_u64() == number.parse().ok()).ok_or_else(|| {
                let message = format!("Systems Manager could not find version {number} of {}.", parameter.id);
                refusal("ParameterVersionNotFound", message)
            })?
        }
    };
    let version = path::merged(version.clone(), &json!({"Selector": selector.map(|number| format!(":{number}"))}));
    revealed(scene, version, input)
}

fn from_secret(scene: &mut Scene, name: &str, secret: &str, input: &Value) -> Outcome {
    if input["WithDecryption"] != true {
        return invalid("WithDecryption flag must be True for retrieving a Secret Manager secret.");
    }
    let found = scene.call("secretsmanager:GetSecretValue", &json!({"SecretId": secret}));
    let found = found.map_err(|error| refusal(KIND.read.missing.code, error.message))?;
    Ok(json!({
        "Name": name, "Type": SECURE, "Value": found["SecretString"], "Version": 0, "ARN": found["ARN"],
        "LastModifiedDate": found["CreatedDate"],
    }))
}

pub(super) fn one(scene: &mut Scene, input: &Value) -> Outcome {
    Ok(json!({"Parameter": find(scene, input["Name"].as_str().unwrap_or_default(), input)?}))
}

pub(super) fn many(scene: &mut Scene, input: &Value) -> Outcome {
    let (mut found, mut missing) = (Vec::new(), Vec::new());
    for name in std::collections::BTreeSet::from_iter(path::texts(input, "Names")) {
        match find(scene, &name, input) {
            Ok(parameter) => found.push(parameter),
            Err(error) if error.code == NOT_MODELLED || error.code == "InvalidKeyId" => return Err(error),
            Err(_) => missing.push(name),
        }
    }
    Ok(json!({"Parameters": found, "InvalidParameters": missing}))
}

fn all_revealed(scene: &mut Scene, versions: Vec<Value>, input: &Value) -> Outcome {
    Ok(json!({"Parameters": versions.into_iter().map(|version| revealed(scene, version, input)).collect::<Outcome>()?}))
}

pub(super) fn history(scene: &mut Scene, input: &Value) -> Outcome {
    let all = versions(scene.named(&KIND, input)?).cloned().collect();
    all_revealed(scene, all, input)
}

pub(super) fn by_path(scene: &mut Scene, input: &Value) -> Outcome {
    let folder = input["Path"].as_str().unwrap_or_default();
    if !folder.starts_with('/') {
        return invalid(
            "The parameter doesn't meet the parameter name requirements. It must begin with a forward slash.",
        );
    }
    if public::name_in(folder, &scene.place).is_some() {
        return not_modelled("listing public parameters");
    }
    let depth = if input["Recursive"] == true { "Recursive" } else { "OneLevel" };
    let within = json!({"Key": "Path", "Option": depth, "Values": [folder]});
    let found = matching(scene, &[path::items(input, "ParameterFilters"), vec![&within]].concat())?;
    all_revealed(scene, found, input)
}

pub(super) fn describe(scene: &mut Scene, input: &Value) -> Outcome {
    let older = path::items(input, "Filters")
        .into_iter()
        .map(|own| path::merged(own.clone(), &json!({"Option": "BeginsWith"})));
    let filters: Vec<_> = older.chain(path::items(input, "ParameterFilters").into_iter().cloned()).collect();
    let found = matching(scene, &Vec::from_iter(&filters))?;
    Ok(json!({"Parameters": if input["Shared"] == true { Vec::new() } else { found }}))
}

fn matching(scene: &Scene, filters: &[&Value]) -> Outcome<Vec<Value>> {
    let mut found = Vec::new();
    for parameter in scene.all(&KIND) {
        if filters.iter().try_fold(true, |all, filter| passes(parameter, filter).map(|this| all && this))? {
            found.extend(visible(&parameter.fields).cloned());
        }
    }
    Ok(found)
}

fn passes(parameter: &Record, filter: &Value) -> Outcome<bool> {
    let (key, values) = (filter["Key"].as_str().unwrap_or_default(), path::texts(filter, "Values"));
    let relative = parameter.id.trim_start_matches('/');
    let own = match (key, key.strip_prefix("tag:")) {
        (_, Some(tag)) => parameter.tags.get(tag).map(String::as_str),
        ("Name" | "Path", _) => Some(relative),
        ("Type" | "KeyId" | "Tier" | "DataType", _) => parameter.fields[key].as_str(),
        ("Label", _) => return not_modelled("labels of parameters"),
        _ => return refuse("InvalidFilterKey", format!("The following filter key is not valid: {key}.")),
    };
    let Some(own) = own else { return Ok(false) };
    let folder = relative.rsplit_once('/').unwrap_or_default().0;
    let fits = |value: &String| {
        let value = if own == relative { value.trim_start_matches('/') } else { value };
        match (key, filter["Option"].as_str()) {
            ("Path", Some("Recursive")) => {
                value.is_empty() || own.starts_with(&format!("{}/", value.trim_end_matches('/')))
            }
            ("Path", _) => folder == value.trim_end_matches('/'),
            (_, Some("BeginsWith")) => own.starts_with(value),
            (_, Some("Contains")) => own.contains(value),
            _ => own == value,
        }
    };
    Ok(values.is_empty() || values.iter().any(fits))
}
