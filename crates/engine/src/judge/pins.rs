//! Known bugs that a scenario pins: they pass while they happen, and fail when they stop.

use itertools::Itertools;

use super::verdict::Finding;
use chaos_suite::{FindingKind, FindingPin, Pins};

fn matches(pin: &FindingPin, finding: &Finding) -> bool {
    pin.kind == finding.kind
        && pin.resource_type.as_ref().is_none_or(|kind| finding.resource_type.as_ref() == Some(kind))
        && pin.step.is_none_or(|step| finding.step == Some(step))
        && pin.message.as_ref().is_none_or(|pattern| pattern.finds(&finding.message))
}

/// Marks the findings that are pinned, and returns the pins that found nothing.
pub fn apply(pins: &Pins, findings: &mut [Finding], leaks_were_judged: bool) -> Vec<Finding> {
    let mut missed = Vec::new();
    for finding in findings.iter_mut() {
        finding.warning = finding.kind == FindingKind::Held && !pins.forbid.contains(&finding.kind);
        finding.expected = pins.findings.iter().any(|pin| matches(pin, finding));
    }
    for pin in pins
        .findings
        .iter()
        .filter(|pin| leaks_were_judged || !matches!(pin.kind, FindingKind::Leak | FindingKind::Stuck))
    {
        if !findings.iter().any(|finding| matches(pin, finding)) {
            let details = [
                pin.resource_type.as_ref().map(|kind| format!(" of a {kind}")),
                pin.step.map(|step| format!(" in step {step}")),
                pin.message.as_ref().map(|pattern| format!(" that matches `{pattern}`")),
            ];
            let message =
                format!("the pinned finding did not happen: {}{}", pin.kind, details.into_iter().flatten().join(""));
            missed.push(Finding::new(FindingKind::Expectation, None, message));
        }
    }
    for (kind, pinned) in pins.leaks.iter().filter(|_| leaks_were_judged) {
        let is_of_kind =
            |finding: &&mut Finding| finding.kind == FindingKind::Leak && finding.resource_type.as_ref() == Some(kind);
        let leaks = findings.iter_mut().filter(is_of_kind).collect_vec();
        let is_as_pinned = pinned.admits(leaks.len());
        if !is_as_pinned {
            let message = format!("expected {pinned} leaked {kind}, got {}", leaks.len());
            missed.push(Finding {
                resource_type: Some(kind.clone()),
                ..Finding::new(FindingKind::Expectation, None, message)
            });
        }
        leaks.into_iter().for_each(|leak| leak.expected = is_as_pinned);
    }
    missed
}
