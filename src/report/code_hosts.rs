//! The findings as code hosts show them beside the lines of a change: SARIF, GitHub's annotations and GitLab's code
//! quality report.

use itertools::Itertools;
use serde_json::{Value, json};

use super::ranking::{Entry, Subject};
use super::{Report, diagnose};
use chaos_core::random::stable_hash;
use chaos_engine::judge::Harm;

struct Remark<'a> {
    entry: &'a Entry,
    subject: &'a Subject,
}

impl Remark<'_> {
    fn all(report: &Report) -> impl Iterator<Item = Remark<'_>> {
        let remarks = report
            .summary
            .iter()
            .flat_map(|entry| entry.resources.iter().map(move |subject| Remark { entry, subject }));
        remarks.unique_by(Remark::fingerprint)
    }

    fn fingerprint(&self) -> String {
        format!("{:032x}", stable_hash(0, &[&self.entry.code.to_string(), &self.subject.identity()]))
    }

    fn place(&self) -> Option<&(String, usize)> {
        self.subject.origin.source.as_ref()?.in_repository.as_ref()
    }

    fn text(&self) -> String {
        let cost = self.subject.monthly_usd.map_or(String::new(), |usd| format!(" It costs about ${usd:.2} a month."));
        format!("{}: {}{cost} {}", self.subject.identity(), self.entry.title, self.subject.remedy.text)
    }
}

pub fn sarif(report: &Report) -> String {
    let result = |remark: Remark| {
        let location = remark.place().map(|(file, line)| {
            let uri = file.split('/').map(|name| url::form_urlencoded::byte_serialize(name.as_bytes()).join("")).join("/");
            json!({"physicalLocation": {"artifactLocation": {"uri": uri.replace('+', "%20")}, "region": {"startLine": line}}})
        });
        json!({
            "ruleId": remark.entry.code,
            "level": if remark.subject.fails { "error" } else { "note" },
            // Square brackets would make a link.
            "message": {"text": remark.text().replace('[', "\\[").replace(']', "\\]")},
            "locations": Value::from_iter(location),
            "partialFingerprints": {"chaos/v1": remark.fingerprint()},
        })
    };
    let rule = |entry: &Entry| json!({"id": entry.code, "shortDescription": {"text": entry.title}, "help": {"text": diagnose::page(entry.code)}});
    let rules = Value::from_iter(report.summary.iter().unique_by(|entry| entry.code).map(rule));
    let run = json!({"tool": {"driver": {"name": "chaos", "rules": rules}}, "results": Value::from_iter(Remark::all(report).map(result))});
    format!("{:#}", json!({"version": "2.1.0", "runs": [run]}))
}

/// GitLab drops a report in which any issue lacks a place.
pub fn code_quality(report: &Report) -> String {
    let issue = |remark: Remark| {
        let severity = match remark.entry.harm {
            _ if !remark.subject.fails => "info",
            Harm::Any => "minor",
            Harm::Leak => "major",
            _ => "critical",
        };
        let (path, line) = remark.place()?;
        Some(json!({
            "engine_name": "chaos", "check_name": remark.entry.code, "description": remark.text(), "severity": severity,
            "fingerprint": remark.fingerprint(), "location": {"path": path, "lines": {"begin": line}},
        }))
    };
    format!("{:#}", Value::from_iter(Remark::all(report).filter_map(issue)))
}

/// Prints workflow commands, if this runs in GitHub Actions.
pub fn annotate(report: &Report) {
    if std::env::var("GITHUB_ACTIONS").as_deref() != Ok("true") {
        return;
    }
    let data = |text: &str| text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A");
    let property = |text: &str| data(text).replace(':', "%3A").replace(',', "%2C");
    for remark in Remark::all(report).filter(|remark| remark.subject.fails) {
        let place =
            remark.place().map_or(String::new(), |(file, line)| format!("file={},line={line},", property(file)));
        super::say(&format!("::error {place}title={}::{}", remark.entry.code, data(&remark.text())));
    }
}
