//! A function's aliases.

use super::*;

pub const PART: Part = Part {
    name: "lambda_alias",
    key: Some("Name"),
    put: "CreateAlias",
    get: Some("GetAlias"),
    list: Some(("ListAliases", "Aliases")),
    remove: Some("DeleteAlias"),
    absent: Absent::Refused(Refusal { code: NOT_FOUND, message: "Cannot find alias arn: {arn}:{key}" }),
    ..Part::PLAIN
};

/// The version that it points to, and then any that takes a share of its calls.
pub fn versions(alias: &Value) -> Vec<&str> {
    let shares = alias["RoutingConfig"]["AdditionalVersionWeights"].as_object().into_iter().flatten();
    alias["FunctionVersion"].as_str().into_iter().chain(shares.map(|(version, _)| version.as_str())).collect()
}

fn named(scene: &Scene, input: &Value) -> Outcome<Qualified> {
    Ok(Qualified { function: scene.named(&function::KIND, input)?.clone(), qualifier: Some(PART.key_in(input)) })
}

pub fn create(scene: &mut Scene, input: &Value) -> Outcome {
    let named = named(scene, input)?;
    if named.key().bytes().all(|letter| letter.is_ascii_digit()) || named.key().contains(['$', ':']) {
        return refuse(
            SERVICE.invalid,
            "An alias's name has letters, digits, dashes and underscores, and is not a number.",
        );
    }
    if named.get(&PART).is_some() {
        return refuse(CONFLICT, format!("Alias already exists: {}", named.arn()));
    }
    let alias = path::merged(json!({"AliasArn": named.arn(), "Description": ""}), input);
    store(scene, named, alias)
}

pub fn update(scene: &mut Scene, input: &Value) -> Outcome {
    let named = named(scene, input)?;
    let Some(old) = named.get(&PART) else { return refuse(NOT_FOUND, format!("Alias not found: {}", named.arn())) };
    check_revision(input, &old["RevisionId"])?;
    let alias = path::merged(old.clone(), input);
    store(scene, named, alias)
}

fn store(scene: &mut Scene, named: Qualified, mut alias: Value) -> Outcome {
    let versions = versions(&alias);
    match versions[..] {
        [_, _, _, ..] => return invalid("Number of items in AdditionalVersionWeights cannot be greater than 1"),
        [LATEST, _] => return invalid("$LATEST is not supported for an alias pointing to more than 1 version"),
        [main, other] if main == other => {
            let fault = format!("Function version {main} is already included in routing configuration.");
            return invalid(format!("Invalid function version {main}. {fault}"));
        }
        [LATEST] if named.get(&concurrency::PROVISIONED).is_some() => return invalid(concurrency::UNPUBLISHED),
        _ => {}
    }
    if let Some(missing) = versions.iter().find(|version| version::find(&named.function, version).is_none()) {
        return refuse(NOT_FOUND, format!("Function not found: {}:{missing}", scene.arn(&named.function)));
    }
    if versions.len() == 1 {
        alias["RoutingConfig"] = Value::Null;
    }
    alias["RevisionId"] = scene.uuid(&named.arn()).into();
    named.set(scene, &PART, alias)
}

pub fn list(scene: &mut Scene, input: &Value) -> Outcome {
    let aliases = scene.named(&function::KIND, input)?.entries(PART.name).map(|(_, alias)| alias);
    let is_wanted = |alias: &&Value| input["FunctionVersion"].as_str().is_none_or(|own| versions(alias).contains(&own));
    Ok(json!({"Aliases": aliases.filter(is_wanted).collect::<Vec<_>>()}))
}

/// Deleting one that is not there succeeds.
pub fn delete(scene: &mut Scene, input: &Value) -> Outcome {
    let (function, name) = (scene.named_mut(&function::KIND, input)?, PART.key_in(input));
    if function.part(PART.name, &name).is_some() {
        qualified::forget(function, &name);
    }
    Ok(json!({}))
}
