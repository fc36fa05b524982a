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
        self.patterns
            .iter()
            .any(|pattern| pattern.contains(':') && !pattern.contains(['*', '?']) && call.matches(pattern))
    }

    pub fn host(&self, host: &str) -> bool {
        self.patterns.iter().any(|pattern| WildMatch::new_case_insensitive(pattern).matches(host))
    }

    pub fn untracked_write(&self, call: &Call) -> Admission {
        if self.tolerates(call) {
            return Admission::Forward(Effect { untracked: true, ..Effect::default() });
        }
        let name = call.qualified();
        Admission::Refuse(format!("chaos cannot track or sweep what {name} does; `--allow {name}` lets it through"))
    }

    /// The refusal of a call whose reply would give the tool credentials that work outside the gateway.
    pub fn guard_credentials(&self, call: &Call) -> Option<Admission> {
        let name = call.qualified();
        let reason = format!("{name} would hand real credentials to the tool; only `--allow {name}` lets it through");
        (!self.is_embedded && !self.names(call)).then_some(Admission::Refuse(reason))
    }

    pub fn refuse_foreign(call: &Call, reason: &str) -> Admission {
        Admission::Refuse(format!("{reason}; only `--allow {}` lets the tool change it", call.qualified()))
    }
}
