//! The tables that every kind of report shows: scenarios against drivers, calls against faults, and repeats.

use indexmap::IndexMap;
use itertools::Itertools;
use serde::Serialize;

use chaos_core::text::seconds;
use chaos_engine::journal::Injection;
use chaos_engine::judge::{Status, TrialOutcome, Verdict};

#[derive(Default, Serialize)]
pub struct Grid {
    pub columns: Vec<String>,
    pub rows: Vec<(String, Vec<Cell>)>,
}

#[derive(Default, Serialize)]
pub struct Cell {
    pub text: String,
    pub status: Option<Status>,
    /// The position of the scenario that it stands for, or of the worst of them.
    pub scenario: Option<usize>,
}

impl Grid {
    fn new(
        verdicts: &[Verdict],
        place: impl Fn(&Verdict) -> Option<(String, String)>,
        columns: Vec<String>,
        text: impl Fn(&[&Verdict], &Verdict) -> String,
    ) -> Self {
        let mut rows: IndexMap<String, IndexMap<String, Vec<usize>>> = IndexMap::new();
        for (position, (row, column)) in
            verdicts.iter().enumerate().filter_map(|(position, verdict)| Some((position, place(verdict)?)))
        {
            rows.entry(row).or_default().entry(column).or_default().push(position);
        }
        let columns =
            columns.into_iter().filter(|column| rows.values().any(|cells| cells.contains_key(column))).collect_vec();
        let cell = |positions: &Vec<usize>| {
            let worst = *positions
                .iter()
                .rev()
                .max_by_key(|position| (verdicts[**position].status, verdicts[**position].outcome))?;
            let all = positions.iter().map(|position| &verdicts[*position]).collect_vec();
            Some(Cell {
                text: text(&all, &verdicts[worst]),
                status: Some(verdicts[worst].status),
                scenario: Some(worst),
            })
        };
        let row = |(name, cells): (String, IndexMap<_, _>)| {
            (name, columns.iter().map(|column| cells.get(column).and_then(cell).unwrap_or_default()).collect())
        };
        Self { rows: rows.into_iter().map(row).collect(), columns }
    }

    pub fn of_scenarios(verdicts: &[Verdict]) -> Self {
        let place = |verdict: &Verdict| {
            verdict.planned.trial.is_none().then(|| (verdict.planned.row(), verdict.planned.column()))
        };
        let text = |all: &[&Verdict], worst: &Verdict| match worst.status {
            Status::Failed | Status::Error if all.len() > 1 => format!(
                "{} {}/{}",
                worst.status,
                all.iter().filter(|own| own.status == worst.status).count(),
                all.len()
            ),
            Status::Passed if worst.findings.iter().any(|finding| finding.expected) => "pinned".into(),
            status => status.to_string(),
        };
        Self::new(verdicts, place, verdicts.iter().map(|verdict| verdict.planned.column()).unique().collect(), text)
    }

    pub fn of_trials(verdicts: &[Verdict]) -> Self {
        let has_many = !verdicts.iter().map(|verdict| (&verdict.planned.suite, verdict.planned.column())).all_equal();
        let place = |verdict: &Verdict| {
            let (trial, planned) = (verdict.planned.trial.as_ref()?, &verdict.planned);
            Some((
                if has_many { format!("[{}] {}", planned.column(), trial.point) } else { trial.point.clone() },
                trial.inject.to_string(),
            ))
        };
        let text = |_: &[&Verdict], worst: &Verdict| match worst.outcome {
            Some(TrialOutcome::Clean) => "ok".into(),
            Some(outcome) => outcome.to_string(),
            None => worst.status.to_string(),
        };
        let mut grid = Self::new(verdicts, place, Injection::ALL.iter().map(ToString::to_string).collect(), text);
        grid.rows.sort_by(|a, b| a.0.cmp(&b.0));
        grid
    }

    pub fn header<'a>(&'a self, corner: &'a str) -> Vec<&'a str> {
        [corner].into_iter().chain(self.columns.iter().map(String::as_str)).collect()
    }

    /// The cells that are filled, by row and then by column.
    pub fn by_name(self) -> IndexMap<String, IndexMap<String, String>> {
        let named = |cells: Vec<Cell>| {
            let texts = cells.into_iter().map(|cell| cell.text);
            self.columns.iter().cloned().zip(texts).filter(|(_, text)| !text.is_empty()).collect()
        };
        self.rows.into_iter().map(|(row, cells)| (row, named(cells))).collect()
    }

    pub fn lines(&self) -> impl Iterator<Item = Vec<String>> {
        self.rows.iter().map(|(name, cells)| {
            [name.clone()]
                .into_iter()
                .chain(cells.iter().map(|cell| if cell.text.is_empty() { "-".into() } else { cell.text.clone() }))
                .collect()
        })
    }
}

/// How one scenario went over several runs.
#[derive(Serialize)]
pub struct Repeats {
    pub scenario: String,
    pub runs: usize,
    /// Errors count, since they are not passes.
    pub failures: usize,
    pub failure_rate: f64,
    pub min_s: f64,
    pub median_s: f64,
    pub max_s: f64,
}

impl Repeats {
    pub const HEADER: [&str; 5] = ["repeated scenario", "failed", "shortest", "median", "longest"];

    pub fn of(verdicts: &[Verdict]) -> Vec<Self> {
        let repeated =
            verdicts.iter().filter(|verdict| verdict.planned.repeat.is_some() && verdict.status != Status::Skipped);
        let summarise = |(scenario, runs): (String, Vec<&Verdict>)| {
            let times = runs.iter().map(|run| run.duration_s).sorted_by(f64::total_cmp).collect_vec();
            let (failures, runs) = (runs.iter().filter(|run| run.status != Status::Passed).count(), runs.len());
            Self {
                scenario,
                runs,
                failures,
                failure_rate: failures as f64 / runs as f64,
                min_s: times[0],
                median_s: times[runs / 2],
                max_s: times[runs - 1],
            }
        };
        repeated
            .into_group_map_by(|verdict| verdict.planned.key())
            .into_iter()
            .sorted_by(|a, b| a.0.cmp(&b.0))
            .map(summarise)
            .collect()
    }

    pub fn line(&self) -> Vec<String> {
        let failed = format!("{}/{} ({:.0}%)", self.failures, self.runs, self.failure_rate * 100.0);
        [self.scenario.clone(), failed]
            .into_iter()
            .chain([self.min_s, self.median_s, self.max_s].map(seconds))
            .collect()
    }
}
