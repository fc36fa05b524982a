//! Chance: words that nobody can guess, and numbers that a seed reproduces.

use rand::RngExt;
use sha2::{Digest, Sha256};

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
