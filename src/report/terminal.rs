//! The summary at the end of a run, for a terminal and as Markdown for a CI job's page.

use console::style;
use itertools::Itertools;

use super::Report;
use super::grid::{Grid, Repeats};
use crate::report::table;
use chaos_core::text::count;
use chaos_core::text::one_line;
use chaos_core::text::printable;
use chaos_core::text::seconds;
use chaos_core::text::shorten;
use chaos_engine::journal::Saving;
use chaos_engine::judge::{Finding, Status, Verdict};

/// More would push the findings off the screen.
const UNTRIED_SHOWN: usize = 6;

/// A summary is the same blocks in either form.
enum Block {
    Heading(String),
    /// With how deep it is indented.
    Item(usize, String),
    Command(String),
    Table(Vec<String>, Vec<Vec<String>>),
}

impl Block {
    fn grid(corner: &str, grid: &Grid) -> Self {
        Self::Table(grid.header(corner).into_iter().map(Into::into).collect(), grid.lines().collect())
    }

    fn text(self) -> String {
        match self {
            Self::Heading(text) => format!("\n{}", style(one_line(&text)).bold()),
            Self::Item(depth, text) => format!("  {}{}", "  ".repeat(depth), printable(&text)),
            Self::Command(command) => format!("  replay: {}", printable(&command)),
            Self::Table(header, rows) => {
                format!("\n{}", table(&header.iter().map(String::as_str).collect_vec(), rows))
            }
        }
    }
}

pub fn finding_line(finding: &Finding) -> String {
    let mark = match finding {
        Finding { expected: true, .. } => " (pinned)",
        Finding { warning: true, .. } => " (warning)",
        _ => "",
    };
    let origin = finding.origin.text().map_or(String::new(), |origin| format!("; it comes from {origin}"));
    format!("{}{mark}: {}{origin}", finding.kind, super::ranking::without_noise(&finding.message))
}

pub fn timing(verdict: &Verdict) -> String {
    match verdict.shortcut {
        Some(Saving::Remembered) => "as in an earlier exploration".into(),
        Some(Saving::Together) => "in one run with other faults".into(),
        None if verdict.is_simulated() => {
            format!("{} simulated, {} real", seconds(verdict.duration_s), seconds(verdict.wall_s))
        }
        None => seconds(verdict.wall_s),
    }
}

fn details(verdict: &Verdict) -> Vec<Block> {
    let mut items = Vec::new();
    items.extend(
        verdict
            .reason
            .iter()
            .filter(|_| verdict.status == Status::Error)
            .flat_map(|reason| reason.lines())
            .filter(|line| !line.trim().is_empty())
            .take(30)
            .map(|line| Block::Item(0, line.into())),
    );
    items.extend(
        verdict
            .findings
            .iter()
            .take(50)
            .map(|finding| Block::Item(usize::from(finding.blocked_by.is_some()), finding_line(finding))),
    );
    items.extend(
        (verdict.findings.len() > 50)
            .then(|| Block::Item(0, format!("and {} more in result.json", verdict.findings.len() - 50))),
    );
    items.extend(
        verdict
            .steps
            .iter()
            .flat_map(|step| &step.pending)
            .unique()
            .map(|operation| Block::Item(0, format!("pending in the tool's state: {operation}"))),
    );
    items.extend(
        verdict
            .blocked
            .iter()
            .map(|left| Block::Item(0, format!("remains: {} {}: {}", left.handle.kind, left.handle.id, left.reason))),
    );
    let unswept = if verdict.blocked.is_empty() { &verdict.remaining[..] } else { &[] };
    let swept = if items.is_empty() { &[] } else { &verdict.swept[..] };
    for (what, ids) in [
        ("swept", swept),
        ("may remain", unswept),
        ("kept", &verdict.kept),
        ("not tracked, so neither judged nor swept", &verdict.untracked),
    ] {
        items.extend((!ids.is_empty()).then(|| Block::Item(0, shorten(&format!("{what}: {}", ids.join(", ")), 2000))));
    }
    if verdict.status >= Status::Failed {
        items.push(Block::Command(verdict.planned.replay.clone()));
    }
    if !items.is_empty() {
        items.insert(
            0,
            Block::Heading(format!("{} {}", verdict.status.to_string().to_uppercase(), verdict.planned.title())),
        );
    }
    items
}

/// Nothing if there are no items.
fn list(heading: &str, items: Vec<String>) -> Vec<Block> {
    let heading = (!items.is_empty()).then(|| Block::Heading(heading.into()));
    heading.into_iter().chain(items.into_iter().map(|item| Block::Item(0, item))).collect()
}

/// An exploration's findings, by cause.
fn findings(report: &Report) -> Vec<Block> {
    let line = |cause: &super::causes::Cause| {
        let accepted = if cause.accepted { " (accepted)" } else { "" };
        let replay = cause.found.as_deref().unwrap_or("a second run has not confirmed it");
        format!("{}{accepted} [{}]: {} ({replay})", cause.outcome, cause.driver, cause.explanation)
    };
    list("Causes", report.causes.iter().map(line).collect())
}

/// What fits one screen.
fn ranked(report: &Report) -> Vec<Block> {
    const ENTRIES: usize = 8;
    const RESOURCES: usize = 4;
    let open = report.summary.iter().filter(|entry| !entry.accepted).collect_vec();
    let mut blocks =
        Vec::from_iter((!open.is_empty()).then(|| Block::Heading("Findings, the most harmful first".into())));
    for (number, entry) in (1..).zip(open.iter().take(ENTRIES)) {
        let name = |subject: &super::ranking::Subject| {
            subject.name() + &subject.monthly_usd.map_or(String::new(), |usd| format!(" at about ${usd:.2} a month"))
        };
        let (failing, first) = (entry.resources.iter().filter(|own| own.fails).collect_vec(), &entry.resources[0]);
        let more = failing.len().checked_sub(RESOURCES + 1).map(|more| format!("and {} more", more + 1));
        let verified = if first.remedy.verified { " (verified)" } else { "" };
        blocks.push(Block::Item(0, format!("{number}. {} [{}, blame: {}]", entry.title, entry.code, entry.blame)));
        blocks.push(Block::Item(1, failing.into_iter().take(RESOURCES).map(name).chain(more).join(", ")));
        blocks.push(Block::Item(1, first.remedy.text.clone()));
        blocks.extend(first.remedy.commands.last().map(|command| Block::Item(1, format!("here: {command}{verified}"))));
    }
    let hidden = open.len().checked_sub(ENTRIES + 1).map(|more| format!("and {} more in {}", more + 1, super::PAGE));
    blocks.extend(hidden.map(|line| Block::Item(0, line)));
    blocks
}

fn blocks(report: &Report) -> Vec<Block> {
    let mut blocks = Vec::new();
    let is_shown = |verdict: &&Verdict| verdict.planned.trial.is_none() || verdict.status == Status::Error;
    // Repeats that went the same way are shown once, and what needs attention comes last, next to the prompt.
    let shown = report.scenarios.iter().filter(is_shown).unique_by(|verdict| {
        (verdict.planned.key(), verdict.status as u8, verdict.remaining.clone(), verdict.kept.clone())
    });
    blocks.extend(shown.sorted_by_key(|verdict| verdict.status).flat_map(details));
    let skipped = report
        .scenarios
        .iter()
        .filter(|verdict| verdict.status == Status::Skipped)
        .filter_map(|verdict| verdict.reason.as_ref());
    blocks.extend(list(
        "Skipped",
        skipped
            .sorted()
            .dedup_with_count()
            .map(|(number, reason)| format!("{}: {reason}", count(number, "scenario")))
            .collect(),
    ));
    blocks.extend(findings(report));
    let untried =
        report.untried.iter().into_group_map_by(|trial| &trial.point).into_iter().sorted_by_key(|(point, _)| *point);
    let mut untried = untried
        .map(|(point, trials)| format!("{point}: {}", trials.iter().map(|trial| &trial.inject).unique().join(", ")));
    let mut shown = untried.by_ref().take(UNTRIED_SHOWN).collect_vec();
    shown.extend(Some(untried.count()).filter(|more| *more > 0).map(|more| format!("and {more} more, in junit.xml")));
    blocks.extend(list("Not tried: the budget ran out", shown));
    if let Some(comparison) = &report.baseline {
        blocks.extend(list("New since the baseline", comparison.new.clone()));
        blocks.extend(list("Fixed since the baseline", comparison.fixed.clone()));
        blocks.extend(list("Slower than the baseline", comparison.slower.clone()));
    }
    blocks.extend(report.caveats.list().into_iter().flat_map(|caveat| list(caveat.heading, caveat.items.into())));
    blocks.extend(list("Accepted, and no longer found", report.stale_acceptances.clone()));
    blocks.extend(list("Problems with the run", report.problems.clone()));
    blocks.push(Block::grid("scenario", &Grid::of_scenarios(&report.scenarios)));
    blocks.push(Block::grid("call", &Grid::of_trials(&report.scenarios)));
    blocks
        .push(Block::Table(Repeats::HEADER.map(Into::into).into(), report.repeats.iter().map(Repeats::line).collect()));
    blocks.retain(|block| !matches!(block, Block::Table(_, rows) if rows.is_empty()));
    blocks
}

pub fn headline(report: &Report) -> String {
    let of = |status| (report.scenarios.iter().filter(|verdict| verdict.status == status).count(), status);
    let counts = [Status::Passed, Status::Failed, Status::Error, Status::Skipped]
        .map(of)
        .into_iter()
        .filter(|(number, status)| *number > 0 || *status == Status::Passed);
    let counts =
        counts.map(
            |(number, status)| {
                if status == Status::Error { count(number, "error") } else { format!("{number} {status}") }
            },
        );
    let problems = (!report.problems.is_empty()).then(|| count(report.problems.len(), "problem") + " with the run");
    let caveats = report.caveats.list().into_iter().map(|caveat| caveat.brief);
    format!(
        "{} (run {} on {}, seed {})",
        counts.chain(problems).chain(caveats).join(", "),
        report.run,
        report.cloud,
        report.seed
    )
}

pub fn summary(report: &Report) -> String {
    let headline = style(headline(report));
    let headline = match report.exit_code() {
        0 if report.caveats.list().is_empty() => headline.green(),
        0 => headline.yellow(),
        _ => headline.red(),
    };
    format!("{}\n\n{}", blocks(report).into_iter().chain(ranked(report)).map(Block::text).join("\n"), headline.bold())
}

/// The grid of calls against faults, and the findings.
pub fn exploration(report: &Report) -> String {
    let grid = Block::grid("call", &Grid::of_trials(&report.scenarios));
    [grid].into_iter().chain(findings(report)).map(Block::text).join("\n")
}

/// Keeps Markdown and HTML in a name or in a tool's output from being rendered.
fn escape(text: &str) -> String {
    let escape = |c: char| match c {
        '<' => "&lt;".into(),
        '>' => "&gt;".into(),
        '&' => "&amp;".into(),
        '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '#' | '!' | '~' | '$' | '@' => format!("\\{c}"),
        other => other.to_string(),
    };
    one_line(text).chars().map(escape).collect()
}

pub fn markdown(report: &Report) -> String {
    let row = |cells: &[String]| format!("| {} |\n", cells.iter().map(|cell| escape(cell)).join(" | "));
    let show = |block: Block| match block {
        Block::Heading(text) => format!("\n### {}\n\n", escape(&text)),
        Block::Item(depth, text) => format!("{}- {}\n", "  ".repeat(depth), escape(&text)),
        Block::Command(command) => format!("- replay: {}\n", escape(&command)),
        Block::Table(header, rows) => format!(
            "\n{}|{}\n{}",
            row(&header),
            "---|".repeat(header.len()),
            rows.iter().map(|cells| row(cells)).join("")
        ),
    };
    let (tables, rest): (Vec<_>, Vec<_>) =
        blocks(report).into_iter().partition(|block| matches!(block, Block::Table(..)));
    let rest = tables.into_iter().chain(rest).map(show).join("");
    let (top, heading) = (ranked(report).into_iter().map(show).join(""), escape(&headline(report)));
    // A comment on GitHub takes 65,536 characters.
    let (top, rest) = (shorten(&top, 15_000), shorten(&rest, 45_000));
    match top.is_empty() {
        true => format!("## chaos: {heading}\n{rest}"),
        false => {
            format!("## chaos: {heading}\n{top}\n<details><summary>Every scenario</summary>\n{rest}\n</details>\n")
        }
    }
}
