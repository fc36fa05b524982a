//! What is said before a run on a real account begins.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::progress::Progress;
use crate::report::warn;
use crate::runner::platform::Account;
use crate::runner::{Job, plan};
use chaos_core::text::count;

/// Says what will be made, and warns where that may exceed a quota.
pub async fn preflight(account: &Account, jobs: &[Job], parallel: usize, progress: &Progress) {
    let running = jobs.iter().filter(|job| job.hindrance.is_none()).collect_vec();
    for (region, jobs) in
        running.iter().into_group_map_by(|job| &job.region).into_iter().sorted_by_key(|(region, _)| *region)
    {
        let mut most: BTreeMap<String, usize> = BTreeMap::new();
        for job in &jobs {
            for (kind, number) in plan::declared_types(job) {
                most.entry(kind).and_modify(|known| *known = number.max(*known)).or_insert(number);
            }
        }
        let at_once = parallel.min(jobs.len());
        let listed = most.iter().map(|(kind, number)| format!("{number} {kind}")).join(", ");
        let programs =
            if jobs.iter().any(|job| !job.draft.programs.is_empty()) { "what its program declares" } else { "" };
        let what = [listed.as_str(), programs].into_iter().filter(|part| !part.is_empty()).join(", and ");
        progress.say(&format!(
            "{} will run in {region}, {at_once} at a time. Each will create up to: {what}.",
            count(jobs.len(), "scenario")
        ));
        most.values_mut().for_each(|number| *number *= at_once);
        if !programs.is_empty() {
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
