//! What a program leaks or drifts with no fault at all. Its clean run reports that once, and its trials leave it out.

use chaos_suite::{FindingKind, Outcome};
use itertools::Itertools;

use super::origin::{self, without_keys};
use super::verdict::{Finding, Origin, Status, Verdict};
use crate::journal::Entry;

/// They are the same in every run. `None` for a finding that a fault may have caused, or that stops the tool.
fn marks(finding: &Finding, origin: &Origin) -> Option<Vec<String>> {
    let can_stand = matches!(finding.kind, FindingKind::Leak | FindingKind::Drift) && finding.blow.is_none();
    let blocks = origin.address.iter().chain(&origin.candidates).map(|address| without_keys(address));
    let what = finding.resource_type.clone().unwrap_or_else(|| finding.kind.to_string());
    can_stand.then(|| blocks.pad_using(1, |_| String::new()).map(|block| format!("{what} {block}")).collect())
}

/// The marks of a clean run's findings. `None` if trials could not be compared with it.
pub fn standing(clean: &Verdict) -> Option<Vec<String>> {
    let has_run = matches!(clean.status, Status::Passed | Status::Failed)
        && clean.steps.iter().all(|step| step.outcome == Some(Outcome::Success));
    let failing = clean.findings.iter().filter(|finding| finding.fails());
    let all: Vec<_> = failing.map(|finding| marks(finding, &finding.origin)).collect::<Option<_>>()?;
    has_run.then(|| all.into_iter().flatten().sorted().dedup().collect())
}

pub fn leave_out(standing: &[String], entries: &[Entry], findings: &mut Vec<Finding>) {
    let stands = |finding: &Finding| {
        marks(finding, &origin::of(entries, finding)).is_some_and(|own| own.iter().all(|mark| standing.contains(mark)))
    };
    findings.retain(|finding| standing.is_empty() || !stands(finding));
}
