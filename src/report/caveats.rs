//! What a run was allowed to do that its verdicts do not cover. Every report says it, also when all has passed.

use itertools::Itertools;
use serde::Serialize;

use chaos_core::assumption::Assumption;
use chaos_core::text::count;
use chaos_engine::judge::Verdict;

#[derive(Default, Serialize)]
pub struct Caveats {
    /// The actions whose results could not be tracked.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    untracked: Vec<String>,
    /// The resources that were changed though they are not the run's.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    foreign_changed: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    assumptions: Vec<Assumption>,
    /// The same as text.
    #[serde(skip)]
    assumed: Vec<String>,
}

#[derive(Serialize)]
pub struct Caveat<'a> {
    /// For the headline.
    pub brief: String,
    pub heading: &'static str,
    pub items: &'a [String],
}

impl Caveats {
    pub fn of(verdicts: &[Verdict]) -> Self {
        let all =
            |list: fn(&Verdict) -> &Vec<String>| verdicts.iter().flat_map(list).cloned().sorted().dedup().collect();
        let assumptions =
            verdicts.iter().flat_map(|verdict| &verdict.assumptions).cloned().sorted().dedup().collect_vec();
        Self {
            untracked: all(|verdict| &verdict.untracked),
            foreign_changed: all(|verdict| &verdict.foreign_changed),
            assumed: assumptions.iter().map(ToString::to_string).collect(),
            assumptions,
        }
    }

    /// Those that apply.
    pub fn list(&self) -> Vec<Caveat<'_>> {
        let untracked = Caveat {
            brief: format!("{} of write not tracked", count(self.untracked.len(), "kind")),
            heading: "Not tracked, so neither judged nor swept",
            items: &self.untracked,
        };
        let foreign = Caveat {
            brief: format!("{} to foreign resources", count(self.foreign_changed.len(), "change")),
            heading: "Foreign resources changed under --allow",
            items: &self.foreign_changed,
        };
        let assumed = Caveat {
            brief: count(self.assumed.len(), "assumption"),
            heading: "Assumed, so that the program could run",
            items: &self.assumed,
        };
        [untracked, foreign, assumed].into_iter().filter(|caveat| !caveat.items.is_empty()).collect()
    }
}
