//! Finding known secrets in text, even where only a part of a long one is there.

use std::ops::Range;

use aho_corasick::AhoCorasick;
use itertools::Itertools;

/// A shorter secret counts only as a word of its own.
pub const SHORT: usize = 8;
/// A secret of three times this length is looked for by pieces of it, since tools cut and wrap what is long.
const PIECE: usize = 16;
/// A huge secret has gaps between its pieces, so that the search stays small.
const PIECE_LIMIT: usize = 4096;

#[derive(Default)]
pub struct Finder {
    secrets: Vec<String>,
    /// For each pattern, which secret it is from, and where in it.
    origins: Vec<(usize, Range<usize>)>,
    patterns: Option<AhoCorasick>,
}

impl Finder {
    pub fn new(secrets: Vec<String>) -> Self {
        let pieces = |(number, secret): (usize, &String)| {
            let length = if secret.len() < 3 * PIECE { secret.len() } else { PIECE };
            let starts = (0..=secret.len() - length).step_by(length.max(secret.len() / PIECE_LIMIT));
            starts.map(move |start| (number, start..start + length))
        };
        let bytes = |(number, range): &(usize, Range<usize>)| &secrets[*number].as_bytes()[range.clone()];
        let origins =
            secrets.iter().enumerate().flat_map(pieces).unique_by(|origin| (origin.0, bytes(origin))).collect_vec();
        let build =
            || AhoCorasick::new(origins.iter().map(bytes)).expect("the patterns are far below the limit of 2 GiB");
        Self { patterns: (!origins.is_empty()).then(build), origins, secrets }
    }

    /// Where the secrets are, in order and without overlaps.
    pub fn find(&self, text: &[u8]) -> Vec<Range<usize>> {
        let mut found = Vec::new();
        // How far each secret has been followed, so that its later pieces cost nothing.
        let mut reached = std::collections::HashMap::<usize, usize>::new();
        for hit in self.patterns.iter().flat_map(|patterns| patterns.find_overlapping_iter(text)) {
            let (number, piece) = &self.origins[hit.pattern()];
            let secret = self.secrets[*number].as_bytes();
            let is_covered = reached.get(number).is_some_and(|end| hit.end() <= *end);
            if is_covered || secret.len() < SHORT && !is_word(text, hit.range()) {
                continue;
            }
            let same = |(a, b): &(&u8, &u8)| a == b;
            let before =
                text[..hit.start()].iter().rev().zip(secret[..piece.start].iter().rev()).take_while(same).count();
            let after = text[hit.end()..].iter().zip(&secret[piece.end..]).take_while(same).count();
            reached.insert(*number, hit.end() + after);
            found.push(hit.start() - before..hit.end() + after);
        }
        found.sort_by_key(|range| range.start);
        let join = |a: Range<usize>, b: Range<usize>| {
            if b.start <= a.end { Ok(a.start..a.end.max(b.end)) } else { Err((a, b)) }
        };
        found.into_iter().coalesce(join).collect()
    }
}

fn is_word(text: &[u8], range: Range<usize>) -> bool {
    let starts = match text[..range.start] {
        // An escaped separator, such as `\n` or `%3D`, ends in a letter or a digit.
        [] | [.., b'\\', _] | [.., b'%', _, _] => true,
        [.., last] => !last.is_ascii_alphanumeric(),
    };
    starts && !text.get(range.end).is_some_and(u8::is_ascii_alphanumeric)
}
