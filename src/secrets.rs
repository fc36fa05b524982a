//! Values that must never reach a journal, log or report, whoever prints them.

use std::borrow::Cow;
use std::sync::LazyLock;

use parking_lot::RwLock;

use crate::text::names_a_secret;

/// Shorter values are too likely to occur by chance.
const SHORTEST: usize = 8;

static KNOWN: LazyLock<RwLock<Vec<String>>> = LazyLock::new(|| {
    let text = |(name, value): (std::ffi::OsString, std::ffi::OsString)| {
        Some((name.into_string().ok()?, value.into_string().ok()?))
    };
    RwLock::new(
        std::env::vars_os()
            .filter_map(text)
            .filter(|(name, value)| is_secret(name, value))
            .map(|pair| pair.1)
            .collect(),
    )
});

fn is_secret(name: &str, value: &str) -> bool {
    names_a_secret(name) && value.len() >= SHORTEST && !std::path::Path::new(value).exists()
}

/// Remembers a variable's value if its name says that it is a secret.
pub fn note(name: &str, value: &str) {
    if is_secret(name, value) && !KNOWN.read().iter().any(|known| known == value) {
        KNOWN.write().push(value.into());
    }
}

pub fn scrub(text: &str) -> Cow<'_, str> {
    let hide = |text: Cow<'_, str>, secret: &String| text.replace(secret, "***");
    KNOWN
        .read()
        .iter()
        .fold(text.into(), |text, secret| if text.contains(secret) { hide(text, secret).into() } else { text })
}

/// A `name=value` from the command line, fit to be shown.
pub fn redact_assignment(assignment: &str) -> String {
    match assignment.split_once('=') {
        Some((name, _)) if names_a_secret(name) => format!("{name}=***"),
        _ => assignment.into(),
    }
}
