//! Small helpers for text that people read.

use std::time::{Duration, SystemTime};

use itertools::Itertools;
use rand::RngExt;
use sha2::{Digest, Sha256};

/// The candidate that `word` most likely misspells.
pub fn nearest<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let word = word.to_lowercase();
    let distance = |candidate: &str| {
        let candidate = candidate.to_lowercase();
        let prefixed = word.strip_prefix("aws_") == Some(&candidate);
        if prefixed { 0 } else { strsim::damerau_levenshtein(&word, &candidate) }
    };
    let best = candidates.into_iter().min_by_key(|candidate| distance(candidate))?;
    (distance(best) <= (word.len() / 3).clamp(2, 4)).then_some(best)
}

/// "did you mean …?", or else the choices.
pub fn suggest<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> String {
    let candidates: Vec<&str> = candidates.into_iter().collect();
    match nearest(word, candidates.iter().copied()) {
        Some(best) => format!("did you mean `{best}`?"),
        None if candidates.is_empty() => "there is nothing to choose from here".into(),
        None => format!("choose from: {}", candidates.iter().join(", ")),
    }
}

/// "1 leak", "2 leaks".
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// A duration at the precision that a reader wants: `0.4s`, `42s`, `25m 3s`.
pub fn seconds(seconds: f64) -> String {
    match Duration::try_from_secs_f64(seconds.round()) {
        Ok(whole) if seconds >= 10.0 => humantime::format_duration(whole).to_string(),
        _ => format!("{seconds:.1}s"),
    }
}

/// Reads `20260101T093000Z`.
pub fn compact_time(stamp: &str) -> Option<SystemTime> {
    let part = |range| stamp.get(range);
    let (date, time) = ([part(0..4)?, part(4..6)?, part(6..8)?], [part(9..11)?, part(11..13)?, part(13..15)?]);
    humantime::parse_rfc3339(&format!("{}T{}Z", date.join("-"), time.join(":"))).ok()
}

/// Drops colour codes, control characters and whatever else XML 1.0 cannot hold.
pub fn printable(text: &str) -> String {
    let allowed = |c: &char| matches!(c, '\n' | '\t') || !(c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}'));
    console::strip_ansi_codes(text).chars().filter(allowed).collect()
}

pub fn one_line(text: &str) -> String {
    printable(text).split_whitespace().join(" ")
}

/// At most `limit` bytes, saying so when something is left out.
pub fn shorten(text: &str, limit: usize) -> String {
    if text.len() <= limit { text.into() } else { format!("{} [cut]", &text[..text.floor_char_boundary(limit)]) }
}

/// A name that is safe in a path.
pub fn slug(text: &str) -> String {
    let lower = text.to_lowercase();
    let words = lower.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).join("-");
    words[..words.floor_char_boundary(60)].trim_end_matches('-').into()
}

/// Lower-case letters and digits, from a secure generator.
pub fn random_word(length: usize) -> String {
    const ALPHABET: &[u8] = b"abcdefghijkmnpqrstuvwxyz23456789";
    (0..length).map(|_| char::from(ALPHABET[rand::rng().random_range(0..ALPHABET.len())])).collect()
}

/// A hash that is the same in every build and on every machine, for whatever a seed must reproduce.
pub fn stable_hash(seed: u64, parts: &[&str]) -> u128 {
    let mut hash = Sha256::new_with_prefix(seed.to_le_bytes());
    for part in parts {
        hash.update(part);
        hash.update([0]);
    }
    hash.finalize().iter().take(16).fold(0, |sum, byte| sum << 8 | u128::from(*byte))
}

pub fn shell_words<S: AsRef<str>>(words: impl IntoIterator<Item = S>) -> String {
    words.into_iter().map(|word| shlex::try_quote(word.as_ref()).unwrap_or_default().into_owned()).join(" ")
}

/// A JSON scalar as it is written in a form, a tag or a command line.
pub fn plain(value: &serde_json::Value) -> String {
    match value {
        serde_json::Value::String(text) => text.clone(),
        serde_json::Value::Null => String::new(),
        other => other.to_string(),
    }
}

/// A table without borders, for the terminal.
pub fn table(header: &[&str], rows: impl IntoIterator<Item = Vec<String>>) -> String {
    let mut table = comfy_table::Table::new();
    table.load_style(comfy_table::presets::NOTHING).set_header(header.iter().copied());
    table.add_rows(rows.into_iter().map(|row| row.iter().map(|cell| one_line(cell)).collect_vec()));
    table.trim_fmt()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn suggestions_name_a_near_miss_and_otherwise_list_the_choices() {
        assert_eq!(suggest("destory", ["create", "destroy"]), "did you mean `destroy`?");
        assert_eq!(suggest("aws_vpc", ["vpc", "subnet"]), "did you mean `vpc`?");
        assert_eq!(suggest("banana", ["create", "destroy"]), "choose from: create, destroy");
    }

    #[test]
    fn text_is_cleaned_and_cut_at_character_boundaries() {
        assert_eq!(printable("\x1b[31mred\x1b[0m\0\u{ffff}\n"), "red\n");
        assert_eq!(shorten("ééé", 3), "é [cut]");
        assert_eq!(slug("../Réseau: 2 NATs"), "réseau-2-nats");
        assert_eq!([seconds(0.42), seconds(1503.2)], ["0.4s", "25m 3s"]);
    }
}
