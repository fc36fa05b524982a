//! Engines and their versions. One that is not listed is accepted if it is well formed.

use super::*;

/// Oldest first. The last is the default.
const RELEASES: [(&str, &[&str]); 3] = [
    ("memcached", &["1.4.34", "1.5.16", "1.6.22"]),
    ("redis", &["3.2.10", "4.0.10", "5.0.6", "6.0.5", "6.2.6", "7.0.7", "7.1.0"]),
    ("valkey", &["7.2.6", "8.0.1", "8.1.0", "8.2.0"]),
];

/// The full version that `asked` stands for, such as `6.x` or `7.1`.
pub fn version(engine: &str, asked: &str) -> Outcome<String> {
    let Some((_, releases)) = RELEASES.iter().find(|(name, _)| *name == engine) else {
        return bad_value(format!("Invalid engine name: {engine}"));
    };
    let start = format!("{}.", asked.trim_end_matches(".x"));
    let numbers: Option<Vec<u8>> = asked.split('.').map(|part| part.parse().ok()).collect();
    match (releases.iter().rfind(|own| asked.is_empty() || own.starts_with(&start)), numbers.as_deref()) {
        (Some(latest), _) => Ok((*latest).into()),
        (None, Some([_, _])) => Ok(format!("{asked}.0")),
        (None, Some([_, _, _])) => Ok(asked.into()),
        _ => bad_combination(format!("Cannot find version {asked} for {engine}")),
    }
}

pub fn numbers(version: &str) -> Vec<u8> {
    version.split('.').filter_map(|part| part.parse().ok()).collect()
}

pub fn family(engine: &str, version: &str) -> String {
    match numbers(version)[..] {
        [6, ..] => format!("{engine}6.x"),
        [major @ (7..), ..] => format!("{engine}{major}"),
        _ => format!("{engine}{}", version.split('.').take(2).join(".")),
    }
}

pub fn is_family(text: &str) -> bool {
    let is_of = |engine: &str| {
        let full = text.strip_prefix(engine).and_then(|rest| version(engine, rest).ok());
        full.is_some_and(|full| family(engine, &full) == text)
    };
    RELEASES.iter().any(|(engine, _)| is_of(engine))
}
