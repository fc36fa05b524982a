//! The lines of a program that a report shows beside a finding.

use std::path::Path;

use chaos_core::secrets;
use chaos_core::text::shorten;
use itertools::Itertools;

const LINES: usize = 12;

/// From `line`, which counts from 1, to the end of what is indented under it.
pub fn excerpt(file: &Path, line: usize) -> String {
    let text = chaos_suite::read_text(file).unwrap_or_default();
    let mut lines = text.lines().skip(line.saturating_sub(1));
    let (first, indent) = (lines.next().unwrap_or_default(), |line: &str| line.len() - line.trim_start().len());
    let inside = lines.take_while(|line| line.trim().is_empty() || indent(line) > indent(first));
    [first].into_iter().chain(inside).take(LINES).map(without_secret).join("\n").trim_end().into()
}

/// People do write passwords into their programs.
fn without_secret(line: &str) -> String {
    let ends = line.match_indices(['=', ':']).map(|(at, _)| at);
    let is_secret = |end: &usize| {
        let name =
            line[..*end].trim_end_matches([' ', '"']).rsplit([' ', '"', '{', '(', ',']).next().unwrap_or_default();
        let value = line[end + 1..].trim().into();
        secrets::redact(name, &value) != value
    };
    shorten(&ends.into_iter().find(is_secret).map_or(line.into(), |end| format!("{} ***", &line[..=end])), 160)
}

#[cfg(test)]
mod tests {
    #[test]
    fn an_excerpt_is_one_declaration_without_its_secrets() {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(
            &file,
            "# a\nresource \"a\" \"b\" {\n  name = \"x\"\n  password = \"written-out\"\n}\nlocals {}\n",
        )
        .unwrap();
        assert_eq!(super::excerpt(file.path(), 2), "resource \"a\" \"b\" {\n  name = \"x\"\n  password = ***");
    }
}
