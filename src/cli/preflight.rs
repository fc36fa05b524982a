//! What is said before a run on a real account begins.

use itertools::Itertools;

use super::progress::Progress;
use crate::report::warn;
use crate::runner::Job;
use crate::runner::platform::Account;
use chaos_core::text::count;

use super::estimate::Estimate;

/// Says what will be made, and warns where that may exceed a quota.
pub async fn preflight(account: &Account, jobs: &[Job], parallel: usize, progress: &Progress) {
    let running = jobs.iter().filter(|job| job.hindrance.is_none()).collect_vec();
    for (region, jobs) in
        running.iter().into_group_map_by(|job| &job.region).into_iter().sorted_by_key(|(region, _)| *region)
    {
        let (estimate, at_once) = (Estimate::of(jobs.iter().map(|job| **job)), parallel.min(jobs.len()));
        let scenarios = count(jobs.len(), "scenario");
        progress.say(&format!("{scenarios} will run in {region}, {at_once} at a time. {}", estimate.describe()));
        let mut most = estimate.counts;
        most.values_mut().for_each(|number| *number *= at_once);
        if estimate.is_partial {
            most.entry("vpc".into()).or_insert(at_once);
        }
        let warnings = account
            .cloud
            .quota_warnings(region, &most)
            .await
            .unwrap_or_else(|error| vec![format!("cannot check the quotas: {error:#}")]);
        warnings.iter().for_each(|warning| warn(&format!("warning: {warning}")));
    }
}
