//! Text for people to read: suggestions, counts, durations, and what makes text safe to show.

use std::time::Duration;

use itertools::Itertools;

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
