//! Values that must never reach a journal, log or report, whoever prints them.
//!
//! They are noted where they enter: the environment, variables, a program's files and a tool's state. Structured
//! values are then redacted by name, and free text is scrubbed, always before it is cut or split.

mod finder;
mod names;
mod spellings;

use std::borrow::Cow;
use std::collections::HashSet;
use std::sync::{Arc, LazyLock};

use parking_lot::Mutex;
use serde_json::Value;

use self::finder::{Finder, SHORT};
pub use self::names::names_a_secret;

pub const MASK: &str = "***";
/// Hiding anything shorter, or one of these words, would garble all text and protect nothing.
const SHORTEST: usize = 3;
const COMMON_WORDS: [&str; 7] = ["true", "false", "yes", "off", "null", "none", MASK];

#[derive(Default)]
struct Known {
    values: HashSet<String>,
    /// The variables that a program marks as sensitive.
    marked: HashSet<String>,
    /// Made again when it is needed after a change.
    finder: Option<Arc<Finder>>,
}

static KNOWN: LazyLock<Mutex<Known>> = LazyLock::new(|| {
    let mut known = Known::default();
    for (name, value) in std::env::vars_os() {
        known.note(&name.to_string_lossy(), &value.to_string_lossy().into(), SHORT);
    }
    Mutex::new(known)
});

impl Known {
    fn is_secret(&self, name: &str) -> bool {
        self.marked.contains(name) || names_a_secret(name)
    }

    /// Remembers the parts of a value that stand under a secret's name, and the passwords in URLs.
    fn note(&mut self, name: &str, value: &Value, shortest: usize) {
        match value {
            // Under such a name, a path says where the secret is.
            Value::String(text)
                if !self.marked.contains(name) && text.contains('/') && std::path::Path::new(text).exists() => {}
            _ if self.is_secret(name) => self.remember(value, shortest),
            Value::Object(fields) => fields.iter().for_each(|(key, field)| self.note(key, field, shortest)),
            Value::Array(items) => items.iter().for_each(|item| self.note("", item, shortest)),
            Value::String(text) => self.note_inside(text, shortest),
            _ => {}
        }
    }

    fn note_inside(&mut self, text: &str, shortest: usize) {
        if let Ok(document @ Value::Object(_)) = serde_json::from_str(text) {
            self.note("", &document, shortest);
        } else if let Some(password) = url::Url::parse(text).ok().as_ref().and_then(url::Url::password) {
            self.remember(&percent_encoding::percent_decode_str(password).decode_utf8_lossy().into(), shortest);
            self.remember(&password.into(), shortest);
        }
    }

    fn remember(&mut self, value: &Value, shortest: usize) {
        let text = match value {
            Value::Object(fields) => return fields.values().for_each(|field| self.remember(field, shortest)),
            Value::Array(items) => return items.iter().for_each(|item| self.remember(item, shortest)),
            Value::String(text) => text.trim().into(),
            scalar => scalar.to_string(),
        };
        let is_common = COMMON_WORDS.iter().any(|word| word.eq_ignore_ascii_case(&text));
        if text.len() >= shortest && !is_common && !is_reference(&text) && self.values.insert(text.clone()) {
            self.finder = None;
            self.note_inside(&text, shortest);
        }
    }

    fn finder(&mut self) -> Arc<Finder> {
        let build = || Arc::new(Finder::new(self.values.iter().flat_map(|value| spellings::of(value)).collect()));
        self.finder.get_or_insert_with(build).clone()
    }
}

/// A suite's `${env.X}` only says where a secret comes from.
fn is_reference(text: &str) -> bool {
    let inside = text.strip_prefix("${").and_then(|rest| rest.strip_suffix('}'));
    inside.is_some_and(|inside| inside.contains('.') && !inside.contains('}'))
}

/// Makes a variable a secret, whatever its name.
pub fn mark(name: &str) {
    KNOWN.lock().marked.insert(name.into());
}

/// Remembers a value that is said to be sensitive, with everything inside it.
pub fn remember(value: &Value) {
    KNOWN.lock().remember(value, SHORTEST);
}

/// Remembers what is secret in a variable that the user has given, going by its name and the keys inside it.
pub fn note(name: &str, value: &Value) {
    KNOWN.lock().note(name, value, SHORTEST);
}

/// Like [`note`], for what is only come across, where a name is too weak a sign to hide a short word everywhere.
pub fn note_in_passing(name: &str, value: &Value) {
    KNOWN.lock().note(name, value, SHORT);
}

/// Where the secrets are in some bytes.
pub fn find(text: &[u8]) -> Vec<std::ops::Range<usize>> {
    let finder = KNOWN.lock().finder();
    finder.find(text)
}

/// Free text without the secrets in it.
pub fn scrub(text: &str) -> Cow<'_, str> {
    masked(text, MASK)
}

/// Like [`scrub`], with a mask of the caller's.
pub fn masked<'a>(text: &'a str, mask: &str) -> Cow<'a, str> {
    let (mut shown, mut done) = (String::new(), 0);
    for secret in find(text.as_bytes()) {
        shown.extend([&text[done..text.floor_char_boundary(secret.start).max(done)], mask]);
        done = text.ceil_char_boundary(secret.end);
    }
    if done == 0 { text.into() } else { (shown + &text[done..]).into() }
}

/// A named value in the same shape, without its secrets.
pub fn redact(name: &str, value: &Value) -> Value {
    fn walk(value: &Value, is_secret: bool) -> Value {
        match value {
            Value::Object(fields) => {
                let field = |(key, field): (&String, _)| {
                    (key.clone(), if is_secret { walk(field, true) } else { redact(key, field) })
                };
                fields.iter().map(field).collect()
            }
            Value::Array(items) => items.iter().map(|item| walk(item, is_secret)).collect(),
            Value::String(text) if is_reference(text) => value.clone(),
            Value::String(_) | Value::Number(_) if is_secret => MASK.into(),
            Value::String(text) => scrub(text).into(),
            Value::Number(number) if scrub(&number.to_string()) == MASK => MASK.into(),
            _ => value.clone(),
        }
    }
    let is_secret = KNOWN.lock().is_secret(name);
    walk(value, is_secret)
}

/// A `name=value` from the command line, fit to be shown. One with a secret anywhere in it loses its whole value.
pub fn redact_assignment(assignment: &str) -> String {
    let (name, text) = assignment.split_once('=').unwrap_or(("", assignment));
    let structured = Some(text).filter(|text| text.starts_with(['[', '{']));
    let value = structured.and_then(|text| serde_saphyr::from_str(text).ok()).unwrap_or(Value::from(text));
    let is_clean = redact(name, &value) == value && scrub(text) == text;
    if is_clean { assignment.into() } else { format!("{name}={MASK}") }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::json;

    use super::*;

    #[test]
    fn a_secret_is_found_however_it_is_escaped() {
        note("db", &json!({"users": [{"pass": "k1 \"k2'<k3>é${k4}/\\"}]}));
        for spelling in [
            r#"k1 \"k2'<k3>é${k4}/\\"#,
            r#"k1 \"k2'\u003ck3\u003eé${k4}/\\"#,
            r#"k1 \"k2'<k3>\u00e9${k4}/\\"#,
            r#"k1 \"k2'<k3>é$${k4}/\\"#,
            r#"k1 "k2'\''<k3>é${k4}/\"#,
            r#"k1\ \"k2\'\<k3\>é\$\{k4\}/\\"#,
            "k1+%22k2%27%3Ck3%3E%C3%A9%24%7Bk4%7D%2F%5C",
        ] {
            assert_eq!(scrub(&format!("a={spelling};")), "a=***;");
        }
    }

    #[test]
    fn a_short_secret_is_hidden_as_a_word_and_only_if_it_is_said_to_be_one() {
        remember(&json!(["zq7x", true, "1", "${env.X}"]));
        note_in_passing("token", &json!("wv9k"));
        assert_eq!(
            scrub("zq7x azq7x x%3Dzq7x zq7x9 wv9k true 1 ${env.X}"),
            "*** azq7x x%3D*** zq7x9 wv9k true 1 ${env.X}"
        );
    }

    #[test]
    fn structured_values_keep_their_shape() {
        let value = json!({"host": "h", "password": 12, "secrets": {"a": ["b"]}, "token": "${env.T}"});
        assert_eq!(
            redact("db", &value),
            json!({"host": "h", "password": "***", "secrets": {"a": ["***"]}, "token": "${env.T}"})
        );
        assert_eq!(["db={pass: x}", "db={host: x}"].map(redact_assignment), ["db=***", "db={host: x}"]);
        note("database", &json!("postgres://me:p%40ss-in-url@host/db"));
        assert_eq!(scrub("p@ss-in-url p%40ss-in-url host"), "*** *** host");
    }

    proptest! {
        #![proptest_config(chaos_testing::seeded(300))]
        #[test]
        fn any_sizeable_part_of_a_long_secret_is_found_whole(secret in "[a-zé]{80,400}", start in 0..40usize, length in 34..40usize) {
            let part: String = secret.chars().skip(start).take(length).collect();
            let found = Finder::new(vec![secret]).find(format!("<{part}>").as_bytes());
            prop_assert_eq!(found.iter().map(|range| (range.start, range.len())).collect::<Vec<_>>(), [(1, part.len())]);
        }
    }
}
