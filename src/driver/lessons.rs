//! What a run has learned of each program that it fits. A scenario that began before it had is started again.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use chaos_fit::lessons::Lesson;
use parking_lot::Mutex;

/// Each round plans, and may apply.
const ROUND_LIMIT: usize = 8;
/// With more of its resources left out for failing, a pass would say too little of a program.
const RESOURCE_LIMIT: usize = 5;

#[derive(Default)]
pub(crate) struct Lessons(Mutex<HashMap<PathBuf, Vec<Vec<Lesson>>>>);

impl Lessons {
    pub fn of(&self, program: &Path) -> Vec<Lesson> {
        self.0.lock().get(program).map(|rounds| rounds.concat()).unwrap_or_default()
    }

    /// Takes a round of them, unless that is more than the limits allow.
    pub fn add(&self, program: &Path, round: Vec<Lesson>) {
        let mut all = self.0.lock();
        let (rounds, mut new) = (all.entry(program.into()).or_default(), Vec::<Lesson>::new());
        for lesson in round {
            if !rounds.iter().flatten().chain(&new).any(|known| known.is_like(&lesson)) {
                new.push(lesson);
            }
        }
        let left_out = rounds.iter().flatten().chain(&new).filter(|own| own.leaves_out_a_resource()).count();
        if !new.is_empty() && rounds.len() < ROUND_LIMIT && left_out <= RESOURCE_LIMIT {
            rounds.push(new);
        }
    }
}
