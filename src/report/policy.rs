//! Which findings fail a run: not those that the team has accepted, nor those below `--fail-on`.

use std::collections::HashSet;

use wildmatch::WildMatch;

use chaos_engine::journal::{Accepted, Policy};
use chaos_engine::judge::{Finding, Status, Verdict};
use chaos_suite::FindingKind;

/// Where the journal cannot tell which of several it was, the entry must cover them all.
fn covers(entry: &Accepted, finding: &Finding) -> bool {
    let (glob, origin) = (WildMatch::new(&entry.address), &finding.origin);
    let has_address = match (&origin.address, &origin.candidates[..]) {
        (Some(address), _) => glob.matches(address),
        (None, []) => entry.address == "*",
        (None, candidates) => candidates.iter().all(|address| glob.matches(address)),
    };
    has_address && finding.diagnosis.as_ref().is_some_and(|diagnosis| diagnosis.code == entry.code)
}

/// Returns the entries that match no finding.
pub fn apply(policy: &Policy, verdicts: &mut [Verdict]) -> Vec<String> {
    let mut used = HashSet::new();
    let follows = |finding: &Finding| finding.diagnosis.as_ref().is_some_and(|own| own.consequence);
    for verdict in verdicts.iter_mut().filter(|verdict| verdict.status != Status::Error) {
        let mut has_relented = false;
        // A scenario that proved nothing is never let off.
        for finding in verdict.findings.iter_mut().filter(|own| !follows(own) && own.kind != FindingKind::Unfired) {
            let entry = policy.accepted.iter().position(|entry| covers(entry, finding));
            let is_minor = finding.diagnosis.as_ref().is_some_and(|own| own.harm < policy.fail_on);
            used.extend(entry);
            has_relented |= finding.fails() && (entry.is_some() || is_minor);
            finding.expected |= entry.is_some();
            finding.warning |= is_minor && !finding.expected;
        }
        if has_relented && verdict.findings.iter().all(|own| follows(own) || !own.fails()) {
            verdict.findings.iter_mut().filter(|own| own.fails()).for_each(|finding| finding.warning = true);
            verdict.status = Status::Passed;
        }
    }
    let stale = policy.accepted.iter().enumerate().filter(|(position, _)| !used.contains(position));
    stale.map(|(_, entry)| format!("{} at {}", entry.code, entry.address)).collect()
}
