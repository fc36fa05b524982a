//! JUnit XML. CI systems ignore properties, so the facts stand in names, messages and output.

use anyhow::Result;
use itertools::Itertools;
use junit_report::{Duration, TestCase, TestResult, TestSuite};

use super::Report;
use chaos_core::text::one_line;
use chaos_core::text::printable;
use chaos_core::text::seconds;
use chaos_core::text::shorten;
use chaos_engine::judge::{Finding, Status, Verdict};
use chaos_suite::FindingKind;

/// GitLab drops a file of more than 30 MB, so only the end of a log goes in.
const FAILED_OUTPUT: u64 = 32 << 10;
const PASSED_OUTPUT: u64 = 2 << 10;

/// Some CI systems show a failure's `message` and others only its body, so the text goes into both.
pub enum Case {
    Passed,
    Skipped(String),
    Failed(String, String),
    Error(String),
}

pub fn case(class: &str, name: &str, time: f64, result: Case, output: &str) -> TestCase {
    let (name, time) = (one_line(name), Duration::milliseconds((time * 1000.0) as i64));
    let line = |text: &str| shorten(&text.lines().map(one_line).filter(|line| !line.is_empty()).join("; "), 8000);
    let mut case = TestCase::success(&name, time);
    case.result = match result {
        Case::Passed => TestResult::Success,
        Case::Skipped(reason) => {
            TestResult::SkippedWithCause { type_: "skipped".into(), message: line(&reason), cause: None }
        }
        Case::Failed(type_, text) => TestResult::Failure { type_, message: line(&text), cause: Some(body(&text)) },
        Case::Error(text) => {
            TestResult::Error { type_: "error".into(), message: line(&text), cause: Some(body(&text)) }
        }
    };
    case.set_classname(&one_line(class));
    case.system_out = (!output.is_empty()).then(|| cdata(output));
    case
}

/// Text for a CDATA section, which `]]>` would end.
fn cdata(text: &str) -> String {
    printable(text).replace("]]>", "]]]]><![CDATA[>")
}

fn body(text: &str) -> String {
    cdata(&shorten(text, FAILED_OUTPUT as usize))
}

fn with_replay(mut case: TestCase, command: &str) -> TestCase {
    if let TestResult::Failure { cause: Some(body), .. } | TestResult::Error { cause: Some(body), .. } =
        &mut case.result
    {
        *body += &cdata(&format!("\nreplay: {command}"));
    }
    case
}

pub fn document(suites: impl IntoIterator<Item = (String, Vec<TestCase>)>) -> Result<Vec<u8>> {
    let mut report = junit_report::Report::new();
    for (name, cases) in suites {
        let mut suite = TestSuite::new(&one_line(&name));
        suite.add_testcases(cases);
        report.add_testsuite(suite);
    }
    let mut xml = Vec::new();
    report.write_xml(&mut xml)?;
    // The schema allows three decimals, and a sum of floats can have more.
    Ok(regex::bytes::Regex::new(r#"(<testsuite [^>]*time="\d+\.\d{3})\d+""#)?.replace_all(&xml, &b"$1\""[..]).into())
}

fn outcome_of(findings: &[&Finding], otherwise: Case) -> Case {
    let failing = findings.iter().filter(|finding| finding.fails()).collect_vec();
    failing.first().map_or(otherwise, |first| {
        Case::Failed(first.kind.to_string(), failing.iter().map(|finding| one_line(&finding.message)).join("\n"))
    })
}

fn cases(report: &Report, verdict: &Verdict) -> Vec<TestCase> {
    let (planned, title) = (&verdict.planned, verdict.planned.title());
    let make = |name: &str, time, result, output: &str| {
        with_replay(case(&planned.suite, &format!("{title} / {name}"), time, result, output), &planned.replay)
    };
    let notes = |findings: &[&Finding]| {
        findings.iter().map(|finding| format!("{}\n", super::terminal::finding_line(finding))).join("")
    };
    let reason = verdict.reason.clone().unwrap_or_default();
    if verdict.status == Status::Skipped && verdict.steps.is_empty() {
        return vec![make("scenario", 0.0, Case::Skipped(reason), "")];
    }
    let step_of = |finding: &Finding| {
        finding.step.filter(|step| finding.kind != FindingKind::Leak && (1..=verdict.steps.len()).contains(step))
    };
    let of_step =
        |step: Option<usize>| verdict.findings.iter().filter(|finding| step_of(finding) == step).collect_vec();
    let mut cases = Vec::new();
    for (number, step) in (1..).zip(&verdict.steps) {
        let findings = of_step(Some(number));
        let result = outcome_of(
            &findings,
            if step.outcome.is_some() { Case::Passed } else { Case::Skipped("the step did not run".into()) },
        );
        let limit = if matches!(result, Case::Failed(..)) || verdict.status == Status::Error {
            FAILED_OUTPUT
        } else {
            PASSED_OUTPUT
        };
        let mut output = notes(&findings);
        if verdict.is_simulated() && step.outcome.is_some() {
            output += &format!("The duration is simulated; it took {} of real time.\n", seconds(step.wall_s));
        }
        output.extend(step.pending.iter().map(|operation| format!("pending operation: {operation}\n")));
        output += &report.log(verdict, number, limit);
        cases.push(make(
            &format!("{number} {}{}", step.verb, if step.added { " (added)" } else { "" }),
            step.duration_s,
            result,
            &output,
        ));
    }
    let findings = of_step(None);
    let mut output = notes(&findings);
    for (what, ids) in [
        ("swept", &verdict.swept),
        ("remaining", &verdict.remaining),
        ("kept", &verdict.kept),
        ("not tracked", &verdict.untracked),
    ] {
        output.extend((!ids.is_empty()).then(|| format!("{what}: {}\n", ids.join(", "))));
    }
    output += &format!("replay: {}\n", planned.replay);
    let otherwise = match verdict.status {
        _ if verdict.leaks_were_judged || verdict.outcome.is_some() => Case::Passed,
        Status::Error => Case::Error("leaks could not be judged".into()),
        _ => Case::Skipped("leaks were not judged".into()),
    };
    cases.push(make("leaks", 0.0, outcome_of(&findings, otherwise), &output));
    cases
        .extend((verdict.status == Status::Error).then(|| make("scenario", 0.0, Case::Error(reason.clone()), &reason)));
    cases
}

pub fn render(report: &Report) -> Result<Vec<u8>> {
    let mut suites: Vec<_> =
        report.scenarios.iter().map(|verdict| (verdict.planned.title(), cases(report, verdict))).collect();
    let mut of_run = (1..)
        .zip(&report.problems)
        .map(|(number, problem)| case("chaos", &format!("run problem {number}"), 0.0, Case::Error(problem.clone()), ""))
        .collect_vec();
    // These fail nothing. A skipped case is the mildest that CI systems draw attention to.
    of_run.extend(report.caveats.list().iter().map(|caveat| {
        case("chaos", caveat.heading, 0.0, Case::Skipped(caveat.items.join(", ")), &caveat.items.join("\n"))
    }));
    if let Some(comparison) = report.baseline.as_ref().filter(|comparison| comparison.too_slow) {
        of_run.push(case(
            "chaos",
            "durations against the baseline",
            0.0,
            Case::Failed("slower".into(), comparison.slower.join("\n")),
            "",
        ));
    }
    if !report.grid.is_empty() {
        // Each trial has its own verdict, so this overview fails nothing a second time.
        of_run.push(case("chaos", "calls against faults", 0.0, Case::Passed, &super::terminal::exploration(report)));
    }
    let untried = |trial: &chaos_engine::journal::Trial| {
        format!("{}, {}{}", trial.point, trial.inject, trial.read.map_or(String::new(), |read| format!(" read {read}")))
    };
    of_run.extend(
        report
            .untried
            .iter()
            .map(untried)
            .unique()
            .map(|name| case("chaos", &name, 0.0, Case::Skipped("the budget ran out".into()), "")),
    );
    suites.extend((!of_run.is_empty()).then(|| ("chaos".into(), of_run)));
    document(suites)
}
