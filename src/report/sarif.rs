//! `findings.sarif`, which code scanning shows beside the lines of a pull request.

use chaos_core::random::stable_hash;
use chaos_engine::judge::Finding;
use itertools::Itertools;
use serde_json::{Value, json};

use super::{Report, diagnose};

fn result(finding: &Finding) -> Option<Value> {
    let (diagnosis, origin) = (finding.diagnosis.as_ref()?, &finding.origin);
    // Ids differ from run to run, and lines move.
    let subject = origin.address.as_ref().or(finding.resource_type.as_ref()).cloned().unwrap_or_default();
    let fingerprint = stable_hash(0, &[&diagnosis.code.to_string(), &subject, &origin.candidates.join(" ")]);
    let location = origin.file.as_ref().zip(origin.line).map(|(file, line)| {
        json!({"physicalLocation": {"artifactLocation": {"uri": file, "uriBaseId": "PROGRAM"}, "region": {"startLine": line}}})
    });
    Some(json!({
        "ruleId": diagnosis.code,
        "level": if finding.fails() { "error" } else { "note" },
        "message": {"text": format!("{}. {}", finding.message, diagnosis.remedy.text)},
        "locations": Value::from_iter(location),
        "partialFingerprints": {"chaos/v1": format!("{fingerprint:032x}")},
    }))
}

pub fn render(report: &Report) -> String {
    let findings = || report.scenarios.iter().flat_map(|verdict| &verdict.findings);
    let results = findings()
        .sorted_by_key(|own| !own.fails())
        .filter_map(result)
        .unique_by(|own| own["partialFingerprints"].to_string());
    let codes = findings().filter_map(|own| Some(own.diagnosis.as_ref()?.code)).sorted().dedup();
    let rules = codes.map(|code| json!({"id": code, "help": {"text": diagnose::page(code)}}));
    let run = json!({"tool": {"driver": {"name": "chaos", "rules": Value::from_iter(rules)}}, "results": Value::from_iter(results)});
    format!("{:#}", json!({"version": "2.1.0", "runs": [run]}))
}
