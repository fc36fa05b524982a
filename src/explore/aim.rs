//! Aiming a trial at the same one of several similar writes in every run, by a parameter that tells it apart.
//!
//! Counting would not do: parallel calls come in any order, and a kill at one subnet can lose other resources than
//! a kill at the next.

use std::collections::HashSet;
use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

use chaos_core::cloud::{Call, unnumbered};
use chaos_engine::journal::{self, Entry};

/// A parameter's name without list numbers, and its value.
pub type Mark = (String, String);

/// Parameters whose values the cloud or the tool chooses. Two clean runs may agree on them by chance.
static CHOSEN_NAME: LazyLock<Regex> = LazyLock::new(|| Regex::new("Id|Token|AvailabilityZone").expect("a pattern"));
/// An id, or text that a selector would not take literally: a glob, a reference, or what the journal cut short.
static UNFIT_VALUE: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"-[0-9a-f]{8}|[*?$]| \[cut\]$").expect("a pattern"));

fn marks(call: &Call) -> impl Iterator<Item = Mark> {
    call.params.iter().map(|(name, value)| (unnumbered(name), value.to_owned())).unique()
}

/// The marks on the writes of a second clean run. Only one that both runs have is used, which rules out random names.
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
