//! Picking one of several like writes by something that the program says. Which of them comes first is a race,
//! and a stop at one subnet can lose other things than a stop at the next.

use std::collections::HashSet;
use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

use crate::cloud::{Call, unnumbered};
use crate::journal::{self, Entry};

/// A parameter's name without list numbers, and its value.
pub type Mark = (String, String);

/// Parameters that two clean runs may well agree on, and a replay may not.
static CHOSEN_NAME: LazyLock<Regex> = LazyLock::new(|| Regex::new("Id|Token|AvailabilityZone").expect("a pattern"));
/// An id, or text that a selector would not take literally: a glob, a reference, or what the journal cut short.
static UNFIT_VALUE: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"-[0-9a-f]{8}|[*?$]| \[cut\]$").expect("a pattern"));

fn marks(call: &Call) -> impl Iterator<Item = Mark> {
    call.params.iter().map(|(name, value)| (unnumbered(name), value.to_owned())).unique()
}

/// What the writes of a second clean run said. A random name differs from run to run, and so is never matched.
pub struct Repeatable(HashSet<(String, Mark)>);

impl Repeatable {
    pub fn of(second_run: &[Entry]) -> Self {
        let run = journal::header(second_run).map(|header| &header.owner.run);
        let lasts = |(name, value): &Mark| {
            !CHOSEN_NAME.is_match(name) && !UNFIT_VALUE.is_match(value) && run.is_none_or(|run| !value.contains(run))
        };
        let writes = journal::calls(second_run).map(|record| &record.call).filter(|call| call.write);
        Self(writes.flat_map(|call| marks(call).filter(lasts).map(|mark| (call.action.clone(), mark))).collect())
    }

    /// The mark that fewest of these calls bear, whatever their order. `None` if nothing lasting tells them apart.
    pub fn rarest(&self, alike: &[&Call]) -> Option<Mark> {
        let counts = alike.iter().flat_map(|call| marks(call).map(|mark| (call.action.clone(), mark))).counts();
        let telling = counts.into_iter().filter(|(said, count)| *count < alike.len() && self.0.contains(said));
        telling.map(|((_, mark), count)| (count, mark)).min().map(|(_, mark)| mark)
    }
}

pub fn bears(call: &Call, (name, value): &Mark) -> bool {
    call.params.all(name).any(|own| own == value)
}
