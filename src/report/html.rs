//! `report.html`: one file, with the data as JSON and a script that draws a scenario only when it is opened.

use std::collections::HashMap;

use anyhow::Result;
use serde_json::{Value, json};

use super::Report;
use super::grid::{Grid, Repeats};
use chaos_engine::journal::{self, CallRecord, Entry, Event};
use chaos_engine::judge::{Status, Verdict, address_of};

const LOG_LIMIT: u64 = 64 << 10;
const QUIET_LOG_LIMIT: u64 = 4 << 10;
/// The page draws no more lanes than this.
const NAMED_LIVES: usize = 300;
const TOLD_STORIES: usize = 50;

/// Calls that repeat one another with nothing to tell them apart make one row.
fn fold(entries: &[Entry]) -> Vec<Value> {
    let mut rows: Vec<(&CallRecord, usize, f64)> = Vec::new();
    let (mut open, mut events) = (HashMap::<_, usize>::new(), HashMap::<&str, usize>::new());
    for (entry, call) in entries
        .iter()
        .filter_map(|entry| if let Event::Call(call) = &entry.event { Some((entry, &**call)) } else { None })
    {
        let is_event = call.fault.is_some() || call.signal.is_some() || call.call.write && call.error.is_none();
        // A write, a fault or a signal gets its own row, and calls after it are not folded into those before it.
        let era = events.entry(&call.call.action).or_default();
        *era += usize::from(is_event);
        let key = (call.step, *era, &call.call, call.error.as_ref().map(|error| &error.code));
        match open.get(&key).filter(|_| !is_event) {
            Some(row) => (rows[*row].1, rows[*row].2) = (rows[*row].1 + 1, entry.t),
            None => {
                open.extend((!is_event).then_some((key, rows.len())));
                rows.push((call, 1, entry.t));
            }
        }
    }
    let row = |(call, times, end): (&CallRecord, usize, f64)| {
        let params: Vec<String> = call.call.params.iter().map(|(name, value)| format!("{name}={value}")).collect();
        json!({
            "number": call.number, "step": call.step, "start": call.started, "end": end, "times": times,
            "action": call.call.action, "write": call.call.write, "harness": call.by_harness,
            "params": chaos_core::text::shorten(&params.join(" "), 400), "made": call.created.iter().map(|handle| &handle.id).collect::<Vec<_>>(),
            "error": call.error.as_ref().map(ToString::to_string), "fault": call.fault.as_ref().map(|fault| fault.inject), "signal": call.signal,
        })
    };
    rows.into_iter().map(row).collect()
}

/// Each life of each resource, from the call that made it to the one that deleted it, if any did.
fn lifetimes(entries: &[Entry]) -> Vec<Value> {
    let (mut lives, mut living) = (Vec::<Value>::new(), HashMap::new());
    for call in journal::calls(entries) {
        for life in call.deleted.iter().filter_map(|key| living.remove(key.as_str())).collect::<Vec<usize>>() {
            lives[life]["end"] = call.started.into();
        }
        for made in &call.created {
            living.entry(made.key()).or_insert_with(|| {
                let address = (lives.len() < NAMED_LIVES).then(|| address_of(entries, call, &made.kind));
                lives.push(json!({"id": made.id, "type": made.kind, "address": address, "start": call.started, "end": null, "call": call.number}));
                lives.len() - 1
            });
        }
    }
    lives
}

/// The ranked findings, each resource with its lines and the calls that tell its story.
fn cards(report: &Report) -> Value {
    let mut cards = json!(report.summary);
    for (card, entry) in cards.as_array_mut().into_iter().flatten().zip(&report.summary) {
        for (shown, subject) in
            card["resources"].as_array_mut().into_iter().flatten().zip(&entry.resources).take(TOLD_STORIES)
        {
            let entries = journal::read(&report.scenarios[subject.scenario].dir).unwrap_or_default().entries;
            let struck = journal::calls(&entries).find(|call| call.fault.is_some() || call.signal.is_some());
            let made = journal::calls(&entries).find(|call| Some(call.number) == subject.call).or(struck);
            let tells = |row: &Value| {
                let is_alike = made.is_some_and(|call| {
                    row["action"] == call.call.action && row["number"].as_u64() >= Some(call.number)
                });
                let is_struck = struck.is_some_and(|call| row["number"] == call.number);
                is_struck || is_alike || row["write"] == true && row["error"].is_string()
            };
            shown["story"] = fold(&entries).into_iter().filter(tells).take(5).collect();
            shown["excerpt"] = json!(subject.origin.source.as_ref().map(|source| &source.excerpt));
        }
    }
    cards
}

fn scenario(report: &Report, verdict: &Verdict) -> Value {
    let entries = journal::read(&verdict.dir).unwrap_or_default().entries;
    let limit =
        if verdict.findings.is_empty() && verdict.status == Status::Passed { QUIET_LOG_LIMIT } else { LOG_LIMIT };
    let marks = entries.iter().filter_map(|entry| match &entry.event {
        Event::Signal { signal, cause, .. } => Some(json!({"at": entry.t, "kind": "signal", "text": format!("{} ({cause})", signal.unix_name())})),
        Event::AttemptEnded { step, outcome, .. } if verdict.steps.get(step.wrapping_sub(1)).is_some_and(|step| step.attempts > 1) => {
            Some(json!({"at": entry.t, "kind": "attempt", "text": format!("an attempt of step {step} ended: {outcome}")}))
        }
        _ => None,
    });
    let findings = verdict.findings.iter().map(|finding| {
        json!({"text": super::terminal::finding_line(finding), "fails": finding.fails(), "call": finding.call_number, "step": finding.step, "id": finding.id, "kind": finding.kind, "nested": finding.blocked_by.is_some()})
    });
    json!({
        "title": verdict.planned.title(), "timing": super::terminal::timing(verdict), "verdict": verdict,
        "findings": Value::from_iter(findings), "starts": Value::from_iter(verdict.steps.iter().map(|step| step.started_s)),
        "calls": fold(&entries), "resources": lifetimes(&entries), "marks": Value::from_iter(marks),
        "logs": Value::from_iter((1..=verdict.steps.len().max(1)).map(|step| chaos_core::text::printable(&report.log(verdict, step, limit)))),
    })
}

pub fn render(report: &Report) -> Result<String> {
    // In a script element only `<` can end the data or start a comment.
    let embed = |id: &str, data: &Value| {
        format!("<script type=\"application/json\" id=\"{id}\">{}</script>\n", data.to_string().replace('<', "\\u003c"))
    };
    let titles =
        report.scenarios.iter().map(|verdict| json!({"title": verdict.planned.title(), "status": verdict.status}));
    let mut data = embed(
        "run",
        &json!({
            "headline": super::terminal::headline(report), "exit": report.exit_code(), "problems": report.problems,
            "caveats": report.caveats.list(), "cards": cards(report), "stale": report.stale_acceptances,
            "grids": [["scenario", Grid::of_scenarios(&report.scenarios)], ["call", Grid::of_trials(&report.scenarios)]],
            "repeats": [Repeats::HEADER, Value::from_iter(report.repeats.iter().map(Repeats::line))],
            "causes": report.causes, "baseline": report.baseline, "untried": report.untried.len(), "scenarios": Value::from_iter(titles),
        }),
    );
    data.extend(
        report
            .scenarios
            .iter()
            .enumerate()
            .map(|(index, verdict)| embed(&format!("data-{index}"), &scenario(report, verdict))),
    );
    Ok(format!(
        "<!doctype html>\n<html lang=\"en\"><head><meta charset=\"utf-8\"><meta name=\"viewport\" content=\"width=device-width\">\n\
         <meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'\">\n\
         <title>chaos report</title>\n<style>\n{}</style></head>\n<body><main></main>\n\
         <noscript>This report needs JavaScript; summary.md has the same verdicts.</noscript>\n{data}<script>\n{}</script></body></html>\n",
        include_str!("report.css"),
        include_str!("report.js"),
    ))
}
