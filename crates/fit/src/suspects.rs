//! What to ask the user for, where a program cannot be fitted.

use itertools::Itertools;
use serde_json::Value;

use crate::Fitted;
use crate::lessons::WRONG_CODE;

const MOST_SHOWN: usize = 12;
/// A shorter guess, such as `dev`, stands in many errors by chance.
const TELLING_LENGTH: usize = 6;

fn shows_in(guess: &Value, errors: &str) -> bool {
    match guess {
        Value::String(text) => text.len() >= TELLING_LENGTH && errors.contains(text),
        Value::Array(items) => items.iter().any(|item| shows_in(item, errors)),
        Value::Object(fields) => fields.values().any(|field| shows_in(field, errors)),
        _ => false,
    }
}

impl Fitted {
    /// The lines of an `assume` section with the guesses that these errors name, or else with the first of all. There
    /// are none where the code itself is wrong.
    pub fn suspects(&self, errors: &str) -> Vec<String> {
        let guesses = self.assumptions.iter().filter_map(|own| Some((own, self.values.get(&own.address)?)));
        let (named, others): (Vec<_>, Vec<_>) = guesses
            .unique_by(|(own, _)| &own.address)
            .partition(|(own, guess)| errors.contains(&own.address) || shows_in(guess, errors));
        let may_be_any = named.is_empty() && !WRONG_CODE.iter().any(|words| errors.contains(words));
        let shown = if may_be_any { others } else { named }.into_iter().take(MOST_SHOWN);
        shown
            .map(|(own, guess)| format!("{}: {guess} # {}:{}", Value::from(&*own.address), own.file, own.line))
            .collect()
    }
}
