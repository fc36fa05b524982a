//! What is wrong with a suite, where, and how to mend it.

use std::ops::Range;
use std::path::Path;

use miette::{GraphicalReportHandler, GraphicalTheme, LabeledSpan, MietteDiagnostic, NamedSource, Report};
use serde_path_to_error::Segment;

use super::yaml::Spans;
use chaos_core::text::suggest;

const SHOWN_LIMIT: usize = 20;

/// A path of keys and list positions in a document.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Place(Vec<Result<String, usize>>);

impl Place {
    pub fn key(&self, key: &str) -> Self {
        Self([&self.0[..], &[Ok(key.into())]].concat())
    }

    pub fn item(&self, index: usize) -> Self {
        Self([&self.0[..], &[Err(index)]].concat())
    }

    pub fn is_item(&self) -> bool {
        matches!(self.0.last(), Some(Err(_)))
    }

    /// This place, then each one around it.
    pub fn outwards(&self) -> impl Iterator<Item = Self> {
        (0..=self.0.len()).rev().map(|length| Self(self.0[..length].to_vec()))
    }
}

#[derive(Clone, Debug, PartialEq)]
enum Site {
    Value(Place),
    Key(Place),
    Text(Range<usize>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Problem {
    site: Site,
    message: String,
    hint: String,
}

impl Problem {
    pub fn at(place: &Place, message: impl Into<String>, hint: impl Into<String>) -> Self {
        Self { site: Site::Value(place.clone()), message: message.into(), hint: hint.into() }
    }

    pub fn in_text(span: Range<usize>, message: String, hint: String) -> Self {
        Self { site: Site::Text(span), message, hint }
    }

    pub fn unknown<'a>(place: &Place, what: &str, word: &str, choices: impl IntoIterator<Item = &'a str>) -> Self {
        Self::at(place, format!("unknown {what} `{word}`"), suggest(word, choices))
    }

    /// Points at the key rather than its value.
    pub fn on_key(mut self) -> Self {
        if let Site::Value(place) = self.site {
            self.site = Site::Key(place);
        }
        self
    }

    /// Restates serde's words in the suite language's.
    pub fn from_serde(error: &serde_path_to_error::Error<serde_json::Error>) -> Self {
        let mut last_key = "value";
        let place = error.path().iter().fold(Place::default(), |place, segment| match segment {
            Segment::Seq { index } => place.item(*index),
            Segment::Map { key } => {
                last_key = key;
                place.key(key)
            }
            _ => place,
        });
        let message = error.inner().to_string();
        let quoted: Vec<&str> = message.split('`').skip(1).step_by(2).collect();
        match (&quoted[..], message.split_once('\n')) {
            ([word, choices @ ..], _) if message.starts_with("unknown field") => {
                Self::unknown(&place, "key", word, choices.iter().copied()).on_key()
            }
            ([word, choices @ ..], _) if message.starts_with("unknown variant") => {
                let what = match last_key {
                    "do" => "step",
                    "inject" => "fault",
                    "findings" | "forbid" | "kind" => "kind of finding",
                    "outcome" => "outcome",
                    _ => "value",
                };
                Self::unknown(&place, what, word, choices.iter().copied())
            }
            (_, Some((message, hint))) => Self::at(&place, message, hint),
            _ => {
                let (found, expected) = message.rsplit_once(", expected ").unwrap_or((&message, "something else"));
                let expected = match expected {
                    "a sequence" => "a list, such as `[a, b]`",
                    "f64" => "a number",
                    "a boolean" => "`true` or `false`",
                    "u16" | "u32" | "u64" | "usize" => "a whole number, not negative",
                    other if other.starts_with("struct ") => "a map of keys and values",
                    other => other,
                };
                let found = found.replace("invalid type:", "unexpected").replace("sequence", "list");
                Self::at(&place, found, format!("`{last_key}` takes {expected}"))
            }
        }
    }
}

pub fn render(problems: &[Problem], path: &Path, text: &str, spans: &Spans) -> String {
    let theme = if console::colors_enabled_stderr() { GraphicalTheme::unicode() } else { GraphicalTheme::none() };
    let handler = GraphicalReportHandler::new_themed(theme).with_wrap_lines(false);
    let mut out = String::new();
    for problem in problems.iter().take(SHOWN_LIMIT) {
        let span = match &problem.site {
            Site::Value(place) => spans.find(place, false),
            Site::Key(place) => spans.find(place, true),
            Site::Text(span) => span.clone(),
        };
        let start = text.floor_char_boundary(span.start);
        let line_end = text[start..].find('\n').map_or(text.len(), |length| start + length);
        let line_start = text[..start].rfind('\n').map_or(0, |at| at + 1);
        let diagnostic =
            MietteDiagnostic::new(chaos_core::text::shorten(&problem.message, 500)).with_help(&problem.hint);
        // A generated file can be one enormous line, which nobody wants printed.
        let report = if line_end - line_start > 2000 || text.is_empty() {
            let line = text[..start].matches('\n').count() + 1;
            out.push_str(&format!("{}:{line}\n", path.display()));
            Report::new(diagnostic)
        } else {
            let label = LabeledSpan::underline(start..text.floor_char_boundary(span.end).clamp(start, line_end));
            Report::new(diagnostic.with_label(label))
                .with_source_code(NamedSource::new(path.display().to_string(), text.to_owned()))
        };
        let _ = handler.render_report(&mut out, report.as_ref());
    }
    if problems.len() > SHOWN_LIMIT {
        out.push_str(&format!("and {} more\n", problems.len() - SHOWN_LIMIT));
    }
    out
}
