//! The exceptions that `--allow` makes to the safety rules.

use wildmatch::WildMatch;

use super::{Admission, Call, Effect};

#[derive(Clone, Debug, Default)]
pub struct Allow {
    pub patterns: Vec<String>,
    /// An embedded cloud has nothing to lose, and says for itself which calls it does not model.
    pub is_embedded: bool,
}

impl Allow {
    /// Whether the write may pass although chaos cannot track what it makes. A glob is enough for that.
    pub fn tolerates(&self, call: &Call) -> bool {
        self.is_embedded || self.patterns.iter().any(|pattern| pattern.contains(':') && call.matches(pattern))
    }

    /// Whether the user spelt out this very action, which alone lifts ownership and the guard on credentials.
    pub fn names(&self, call: &Call) -> bool {
        let is_exact =
            |pattern: &&String| !pattern.contains(['*', '?']) && pattern.ends_with(&format!(":{}", call.action));
        self.patterns.iter().filter(is_exact).any(|pattern| call.matches(pattern))
    }

    pub fn host(&self, host: &str) -> bool {
        self.patterns.iter().any(|pattern| WildMatch::new_case_insensitive(pattern).matches(host))
    }

    pub fn untracked_write(&self, call: &Call) -> Admission {
        if self.tolerates(call) {
            Admission::Forward(Effect::untracked())
        } else {
            Admission::Refuse(Self::why_untracked(call))
        }
    }

    pub fn why_untracked(call: &Call) -> String {
        let name = call.qualified();
        format!("chaos cannot track or sweep what {name} does; `--allow {name}` lets it through")
    }

    /// The refusal of a call that `would` do something which no sweep can undo.
    pub fn guard(&self, call: &Call, would: &str) -> Option<Admission> {
        let name = call.qualified();
        let reason = format!("{name} would {would}; only `--allow {name}` lets it through");
        (!self.is_embedded && !self.names(call)).then_some(Admission::Refuse(reason))
    }

    pub fn why_foreign(call: &Call, reason: &str) -> String {
        format!("{reason}; only `--allow {}` lets the tool change it", call.qualified())
    }
}
