//! How calls name a function, and one of its versions or aliases.

use super::*;

pub const LATEST: &str = "$LATEST";

/// The name and qualifier in a name, a partial ARN or an ARN, if that is of a function in this account and region.
pub fn split<'a>(reference: &'a str, place: &Place) -> Option<(&'a str, Option<&'a str>)> {
    let is_here = |part: &str| ["arn", place.partition(), "lambda", &place.region, &place.account].contains(&part);
    let rest = match reference.split_once(":function:") {
        Some((prefix, rest)) => prefix.split(':').all(is_here).then_some(rest)?,
        None => reference,
    };
    match rest.split(':').collect::<Vec<_>>()[..] {
        [name] if !name.is_empty() => Some((name, None)),
        [name, qualifier] => Some((name, Some(qualifier))),
        _ => None,
    }
}

/// A copy of the function that a call names, with the qualifier from either its name or its own member.
pub struct Qualified {
    pub function: Record,
    pub qualifier: Option<String>,
}

impl Qualified {
    /// The version or alias need not exist.
    pub fn named(scene: &Scene, input: &Value) -> Outcome<Self> {
        let reference = input["FunctionName"].as_str().unwrap_or_default();
        let (derived, given) =
            (split(reference, &scene.place).and_then(|(_, own)| own), path::text(input, "Qualifier"));
        if derived.zip(given.as_deref()).is_some_and(|(derived, given)| derived != given) {
            return invalid("The derived qualifier from the function name does not match the specified qualifier.");
        }
        let function = scene.named(&function::KIND, input)?.clone();
        Ok(Self { function, qualifier: given.or(derived.map(Into::into)) })
    }

    pub fn existing(scene: &Scene, input: &Value) -> Outcome<Self> {
        let named = Self::named(scene, input)?;
        match named.version() {
            Some(_) => Ok(named),
            None => refuse(NOT_FOUND, format!("Function not found: {}", named.arn())),
        }
    }

    pub fn key(&self) -> &str {
        self.qualifier.as_deref().unwrap_or(LATEST)
    }

    pub fn arn(&self) -> String {
        let arn = self.function.text("FunctionArn");
        self.qualifier.as_ref().map_or(arn.into(), |qualifier| format!("{arn}:{qualifier}"))
    }

    /// The configuration of the version that it stands for.
    pub fn version(&self) -> Option<&Value> {
        let alias = self.function.part(alias::PART.name, self.key());
        version::find(&self.function, alias.and_then(|alias| alias["FunctionVersion"].as_str()).unwrap_or(self.key()))
    }

    /// What a part, which is kept by qualifier, holds for this one.
    pub fn get(&self, part: &Part) -> Option<&Value> {
        self.function.part(part.name, self.key())
    }

    pub fn set(mut self, scene: &mut Scene, part: &Part, value: Value) -> Outcome {
        let key = self.key().into();
        self.function.entries_mut(part.name).insert(key, value.clone());
        scene.put(self.function);
        Ok(value)
    }

    pub fn unset(mut self, scene: &mut Scene, part: &Part) -> Outcome {
        let key = self.key().to_owned();
        self.function.entries_mut(part.name).remove(&key);
        scene.put(self.function);
        Ok(json!({}))
    }
}

/// Removes a version or an alias with all that is set on it, but for its URL, which AWS leaves.
pub fn forget(function: &mut Record, qualifier: &str) {
    let parts = function.parts.iter_mut().filter(|(name, _)| **name != url::PART.name);
    parts.for_each(|(_, entries)| drop(entries.remove(qualifier)));
}
