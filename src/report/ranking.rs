//! The findings of a whole run as a short list: like ones folded together, and the most harmful first.

use std::cmp::Reverse;
use std::sync::LazyLock;

use indexmap::IndexMap;
use itertools::Itertools;
use regex::Regex;
use serde::Serialize;

use super::causes::Cause;
use super::diagnose;
use chaos_core::text::{one_line, shorten};
use chaos_engine::judge::{Blame, Code, Diagnosis, Finding, Harm, Origin, Remedy, Verdict};

#[derive(Serialize)]
pub struct Entry {
    pub code: Code,
    pub title: &'static str,
    pub blame: Blame,
    pub harm: Harm,
    pub silent: bool,
    /// Whether none of its findings fails the run.
    pub accepted: bool,
    /// The costliest first.
    pub resources: Vec<Subject>,
}

#[derive(Serialize)]
pub struct Subject {
    #[serde(flatten)]
    pub origin: Origin,
    #[serde(rename = "type")]
    pub resource_type: Option<String>,
    pub monthly_usd: Option<f64>,
    pub remedy: Remedy,
    /// The finding, without what only a log needs.
    pub message: String,
    /// The position in `scenarios` of one that shows it.
    pub scenario: usize,
    /// The suite that replays it.
    pub found: Option<String>,
    #[serde(skip)]
    pub call: Option<u64>,
    #[serde(skip)]
    pub fails: bool,
}

impl Subject {
    pub fn name(&self) -> String {
        self.origin.text().or(self.resource_type.clone()).unwrap_or_else(|| shorten(&self.message, 160))
    }

    /// What stays the same when ids change and lines move.
    pub fn identity(&self) -> String {
        self.origin.address.clone().or(self.resource_type.clone()).unwrap_or_else(|| self.origin.candidates.join(" "))
    }
}

/// A tool's error without request ids and the SDK's wrapping.
pub fn without_noise(text: &str) -> String {
    static NOISE: LazyLock<Regex> = LazyLock::new(|| {
        let parts = [
            r"https response error StatusCode: \d+, ",
            r"(RequestID|HostID): [^ ,]*, ",
            r"operation error [\w ]+: \w+, ",
            r"\s*status code: \d+, request id: \S*",
            "api error ",
        ];
        Regex::new(&parts.join("|")).expect("a pattern")
    });
    one_line(&NOISE.replace_all(text, ""))
}

struct Seen<'a> {
    scenario: usize,
    finding: &'a Finding,
    diagnosis: &'a Diagnosis,
}

fn entry(seen: &[Seen], verdicts: &[Verdict], causes: &[Cause]) -> Option<Entry> {
    let found_by = |own: &Seen| {
        let name = &verdicts[own.scenario].planned.name;
        causes.iter().find(|cause| cause.trials.first() == Some(name)).and_then(|cause| cause.found.clone())
    };
    let subject = |own: &Seen| Subject {
        origin: own.finding.origin.clone(),
        resource_type: own.finding.resource_type.clone(),
        monthly_usd: own.diagnosis.monthly_usd,
        remedy: own.diagnosis.remedy.clone(),
        message: without_noise(&own.finding.message),
        scenario: own.scenario,
        found: found_by(own),
        call: own.finding.call_number,
        fails: own.finding.fails(),
    };
    let best_first =
        seen.iter().map(subject).sorted_by_key(|own| (!own.fails, own.origin.address.is_none(), own.found.is_none()));
    let cents = |own: &Subject| Reverse((own.monthly_usd.unwrap_or_default() * 100.0) as u64);
    let resources =
        best_first.unique_by(Subject::identity).sorted_by_key(|own| (!own.fails, cents(own), own.identity()));
    let first = seen.first()?.diagnosis;
    Some(Entry {
        code: first.code,
        title: diagnose::title(first.code),
        blame: first.blame,
        harm: seen.iter().map(|own| own.diagnosis.harm).max()?,
        silent: seen.iter().any(|own| own.diagnosis.silent),
        accepted: !seen.iter().any(|own| own.finding.fails()),
        resources: resources.collect(),
    })
}

pub fn rank(verdicts: &[Verdict], causes: &[Cause]) -> Vec<Entry> {
    let mut groups = IndexMap::<_, Vec<Seen>>::new();
    for (scenario, verdict) in verdicts.iter().enumerate() {
        for finding in &verdict.findings {
            let Some(diagnosis) = finding.diagnosis.as_ref().filter(|own| !own.consequence) else { continue };
            // What a kill loses is the same in every program, so it is said once.
            let is_billed = diagnosis.code != Code::LostAtKill && diagnosis.harm == Harm::Billed;
            let key = (diagnosis.code, diagnosis.blame, is_billed);
            groups.entry(key).or_default().push(Seen { scenario, finding, diagnosis });
        }
    }
    let order = |entry: &Entry| {
        let is_silent_and_billed = entry.silent && entry.harm == Harm::Billed;
        let (is_general, is_own) = (entry.code == Code::LostAtKill, entry.blame == Blame::Program);
        (entry.accepted, is_general, !is_silent_and_billed, Reverse(entry.harm), !is_own, entry.code)
    };
    groups.values().filter_map(|seen| entry(seen, verdicts, causes)).sorted_by_key(order).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn request_ids_stay_in_the_log() {
        let said = "creating Route: operation error EC2: CreateRoute, https response error StatusCode: 400, RequestID: 0a-1b, api error RouteAlreadyExists: it is there";
        assert_eq!(super::without_noise(said), "creating Route: RouteAlreadyExists: it is there");
    }
}
