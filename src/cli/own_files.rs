//! Telling the files that chaos wrote from others of the same name.
//!
//! Each is known by its content, and not by a marker file, so that this also works for the folders of earlier
//! releases and for those that have been through a CI system's artifacts.

use std::path::Path;

use serde_json::Value;

use chaos_core::random::stable_hash;

const ADVICE: &str =
    "# This fails for as long as the finding lasts. To accept it, pin it under the scenario's `expect`.\n";

#[derive(Clone, Copy)]
pub enum OwnFile {
    Manifest,
    Journal,
    StepLog,
    FoundSuite,
    RunResult,
    RunJunit,
    Summary,
    Page,
    Sarif,
    CodeQuality,
    SweepResult,
    SweepJunit,
    SweptMark,
}

impl OwnFile {
    /// Whether `path` is a file of this kind. Chaos makes no links, so a link never is.
    pub fn is_at(self, path: &Path) -> bool {
        let is_plain_file = path.symlink_metadata().is_ok_and(|metadata| metadata.is_file());
        is_plain_file && std::fs::read(path).is_ok_and(|bytes| self.matches(&String::from_utf8_lossy(&bytes), path))
    }

    fn matches(self, text: &str, path: &Path) -> bool {
        match self {
            Self::Manifest => has_keys(text, &["version", "run", "seed", "cloud", "plan", "scenarios", "is_finished"]),
            // A kill or a full disk can cut a journal anywhere.
            Self::Journal => text.starts_with("{\"t\":") || "{\"t\":".starts_with(text),
            // A log holds whatever a tool printed.
            Self::StepLog => true,
            Self::FoundSuite => {
                text.starts_with(ADVICE) || text.split_once(ADVICE).is_some_and(|(_, suite)| found_suite(suite) == text)
            }
            Self::RunResult => has_keys(text, &["version", "run", "seed", "cloud", "problems", "scenarios"]),
            Self::RunJunit => test_suites(text).is_some_and(|suites| {
                let (scenarios, others): (Vec<_>, Vec<_>) = suites.iter().partition(|suite| suite.is_of_a_scenario());
                // With no scenario in it, as for an empty shard, the file alone does not say who wrote it.
                others.iter().all(|suite| suite.name == "chaos")
                    && (!scenarios.is_empty() || Self::RunResult.is_at(&path.with_file_name(crate::report::RESULT)))
            }),
            Self::Summary => {
                text.lines().next().is_some_and(|line| line.starts_with("## chaos: ") && line.contains(", seed "))
            }
            Self::Page => text.contains("<title>chaos report</title>") && text.contains("json\" id=\"run\">"),
            Self::Sarif => {
                serde_json::from_str::<Value>(text).is_ok_and(|own| own["runs"][0]["tool"]["driver"]["name"] == "chaos")
            }
            // An empty list alone does not say who wrote it.
            Self::CodeQuality => serde_json::from_str::<Vec<Value>>(text).is_ok_and(|issues| {
                issues.iter().all(|issue| issue["engine_name"] == "chaos")
                    && Self::Sarif.is_at(&path.with_file_name(crate::report::SARIF))
            }),
            Self::SweepResult => has_keys(text, &["version", "account", "dry_run", "resources", "swept", "remaining"]),
            Self::SweepJunit => matches!(test_suites(text).as_deref(), Some([only]) if only.is_of_a_sweep()),
            Self::SweptMark => text.is_empty(),
        }
    }
}

/// The content of a file under `found/`. People edit these, so a checksum tells whether it is still as written.
pub fn found_suite(yaml: &str) -> String {
    format!("# Found by chaos explore (checksum {:08x}).\n{ADVICE}{yaml}", stable_hash(0, &[yaml]) as u32)
}

fn has_keys(json: &str, keys: &[&str]) -> bool {
    serde_json::from_str::<Value>(json).is_ok_and(|document| keys.iter().all(|key| document.get(key).is_some()))
}

struct TestSuite {
    name: String,
    cases: Vec<String>,
}

impl TestSuite {
    fn is_of_a_scenario(&self) -> bool {
        self.cases.iter().any(|case| matches!(case.strip_prefix(&self.name), Some(" / leaks" | " / scenario")))
    }

    fn is_of_a_sweep(&self) -> bool {
        self.name == "sweep" && self.cases.iter().any(|case| case == "inventory")
    }
}

/// `None` for anything but JUnit XML. The reader streams, so that no depth of nesting can overflow the stack.
fn test_suites(xml: &str) -> Option<Vec<TestSuite>> {
    use quick_xml::events::Event;
    let (mut reader, mut suites) = (quick_xml::Reader::from_str(xml), None::<Vec<TestSuite>>);
    loop {
        let element = match reader.read_event().ok()? {
            Event::Start(element) | Event::Empty(element) => element,
            Event::Eof => return suites,
            _ => continue,
        };
        let name = || Some(element.try_get_attribute("name").ok()??.value.into_owned());
        match element.name().0 {
            "testsuites" => suites = Some(Vec::new()),
            "testsuite" => suites.as_mut()?.push(TestSuite { name: name()?, cases: Vec::new() }),
            "testcase" => suites.as_mut()?.last_mut()?.cases.push(name()?),
            _ => {}
        }
    }
}
