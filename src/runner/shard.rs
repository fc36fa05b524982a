//! Dealing jobs out to shards, each of which makes the whole plan for itself.

use itertools::Itertools;

use super::Job;
use chaos_core::random::stable_hash;
use chaos_engine::journal::{Planned, Shard};

/// How many reads follow a write depends on timing, so another shard's clean run may not suggest this trial.
fn may_vary(planned: &Planned) -> bool {
    planned.trial.as_ref().is_some_and(|trial| trial.read.is_some())
}

/// The same in every shard, whatever tools each machine has.
fn fingerprint(plan: &[Planned]) -> String {
    let titles = plan.iter().filter(|planned| !may_vary(planned)).map(Planned::title).sorted().collect_vec();
    format!("{:032x}", stable_hash(0, &titles.iter().map(String::as_str).collect_vec()))
}

/// Each job's shard, from 1. They are dealt in the order of their titles, so that the order of paths does not
/// matter. One that may vary goes by its title alone, so that it moves no other.
fn deal(plan: &[Planned], of: usize) -> Vec<usize> {
    let by_title = |planned: &Planned| (stable_hash(0, &[&planned.title()]) % of as u128) as usize + 1;
    let mut owners = plan.iter().map(by_title).collect_vec();
    let fixed = plan.iter().enumerate().filter(|(_, planned)| !may_vary(planned));
    for (turn, (position, _)) in fixed.sorted_by_cached_key(|(_, own)| (own.column(), own.title())).enumerate() {
        owners[position] = turn % of + 1;
    }
    owners
}

/// A shard's jobs, and the fingerprint of the whole plan.
pub fn share(jobs: Vec<Job>, shard: Option<Shard>) -> (Vec<Job>, String) {
    let plan = jobs.iter().map(|job| job.planned.clone()).collect_vec();
    let Some(Shard { index, of }) = shard else { return (jobs, fingerprint(&plan)) };
    let own = jobs.into_iter().zip(deal(&plan, of)).filter(|(_, owner)| *owner == index).map(|(job, _)| job);
    (own.collect(), fingerprint(&plan))
}

#[cfg(test)]
mod tests {
    use super::*;
    use chaos_engine::journal::Trial;

    #[test]
    fn a_read_that_only_one_shard_saw_moves_no_other_trial_and_keeps_the_shards_one_job() {
        let trial = |(name, read): (&str, _)| Planned {
            name: name.into(),
            trial: Some(Trial { read, ..Trial::default() }),
            ..Planned::default()
        };
        let plan = [("d", None), ("a", None), ("e", None), ("c", Some(1)), ("b", Some(2))].map(trial);
        assert_eq!(deal(&plan, 3)[..3], [2, 1, 3]);
        assert_eq!(deal(&plan, 3)[..4], deal(&plan[..4], 3));
        assert_eq!(fingerprint(&plan), fingerprint(&plan[..4]));
        assert_ne!(fingerprint(&plan), fingerprint(&plan[1..]));
    }
}
