//! From a YAML file to a checked, typed suite.
//!
//! This crate is internal to `chaos`. It has no public API: anything here may change in any release.

pub mod catalog;
mod check;
mod check_description;
mod description;
pub mod given;
mod model;
mod problem;
pub mod reference;
mod scalars;
mod schema;
mod secrets;
mod yaml;

use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, anyhow, bail};
use serde_json::Value;

pub use self::check_description::mentioned;
pub use self::description::{Declared, Description, Draft, in_order};
pub use self::model::*;
use self::problem::{Place, Problem};
pub use self::scalars::{Count, Short, Signal, Span, Text, Times};
pub use self::secrets::note_terraform_secrets;
use chaos_core::cloud::Vocabulary;

const SIZE_LIMIT: u64 = 4 << 20;

/// What a suite is checked against.
pub struct Context {
    pub drivers: Vec<&'static str>,
    /// From `--var-file`, weaker than the suite's own.
    pub file_vars: Vars,
    /// From `--var`.
    pub vars: Vars,
    /// Sets the suite's `cloud` if it is not written, and gives that cloud's names, or else the clouds that exist.
    pub cloud: fn(&mut Suite) -> Result<Vocabulary, Vec<&'static str>>,
}

/// A suite that passed every check. Its paths are absolute, and it has a name and a cloud.
#[derive(Clone)]
pub struct Loaded {
    pub path: PathBuf,
    pub suite: Suite,
}

/// Why a suite was refused, ready to print.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Invalid(pub String);

pub fn load(path: &Path, context: &Context) -> Result<Loaded> {
    from_text(path, &read_text(path)?, context)
}

/// UTF-8, or whatever a byte order mark says.
pub fn read_text(path: &Path) -> Result<String> {
    let mut bytes = Vec::new();
    let read = std::fs::File::open(path).and_then(|file| file.take(SIZE_LIMIT + 1).read_to_end(&mut bytes));
    if read.with_context(|| format!("cannot read {}", path.display()))? as u64 > SIZE_LIMIT {
        bail!(
            "{} is larger than the limit of {} MiB\nhint: split it into several files",
            path.display(),
            SIZE_LIMIT >> 20
        );
    }
    match encoding_rs::UTF_8.decode(&bytes) {
        (text, _, false) if !text.contains('\0') => Ok(text.into_owned()),
        _ => bail!("{} is not UTF-8 text, or UTF-16 with a byte order mark\nhint: save it as UTF-8", path.display()),
    }
}

pub fn from_text(path: &Path, text: &str, context: &Context) -> Result<Loaded> {
    let refuse =
        |problems: &[Problem], spans: &yaml::Spans| anyhow!(Invalid(problem::render(problems, path, text, spans)));
    let (mut written, spans) = yaml::parse(text).map_err(|problem| refuse(&[problem], &yaml::Spans::default()))?;
    let Some(top) = written.as_object_mut() else {
        let problem = Problem::at(
            &Place::default(),
            "this is not a suite",
            "a suite is a map with `scenarios`; `chaos init` writes one",
        );
        return Err(refuse(&[problem], &spans));
    };
    // Keys that start with `x-` are a place for anchors.
    top.retain(|key, _| !key.starts_with("x-"));
    drop_empty_keys(&mut written);
    let mut suite: Suite =
        serde_path_to_error::deserialize(&written).map_err(|error| refuse(&[Problem::from_serde(&error)], &spans))?;
    if suite.name.is_empty() {
        suite.name = Text(path.file_stem().unwrap_or_default().to_string_lossy().into());
    }
    anchor_paths(&mut suite, std::path::absolute(path)?.parent().unwrap_or(Path::new("/")));
    let line_of = |name: &String| {
        let start = spans.find(&Place::default().key("resources").key(name), true).start;
        (name.clone(), text.as_bytes().iter().take(start).filter(|byte| **byte == b'\n').count() + 1)
    };
    suite.lines = (path.into(), suite.resources.keys().map(line_of).collect());
    suite.note_secrets(context);
    let problems = match (context.cloud)(&mut suite) {
        Ok(vocabulary) => {
            check::Checker { suite: &suite, written: &written, context, vocabulary, problems: Vec::new() }.check()
        }
        Err(clouds) => vec![Problem::unknown(
            &Place::default().key("cloud"),
            "cloud",
            suite.cloud.as_deref().unwrap_or_default(),
            clouds,
        )],
    };
    if problems.is_empty() { Ok(Loaded { path: path.into(), suite }) } else { Err(refuse(&problems, &spans)) }
}

/// `vars:` with nothing under it means the same as no `vars:`, in a suite, a scenario and a step.
fn drop_empty_keys(level: &mut Value) {
    let Some(fields) = level.as_object_mut() else { return };
    fields.retain(|_, value| !value.is_null());
    for key in ["scenarios", "steps"] {
        fields.get_mut(key).and_then(Value::as_array_mut).into_iter().flatten().for_each(drop_empty_keys);
    }
}

fn anchor_paths(suite: &mut Suite, folder: &Path) {
    let tidy = |path: PathBuf| path.canonicalize().unwrap_or(path);
    suite.move_stacks(|dir| tidy(folder.join(dir)));
    for program in suite.programs_mut() {
        program.dir = tidy(folder.join(&program.dir));
        for file in program.var_files.iter_mut().chain(&mut program.stack_file) {
            *file = tidy(
                Some(program.dir.join(&*file)).filter(|inside| inside.exists()).unwrap_or_else(|| folder.join(&*file)),
            );
        }
    }
}

impl Suite {
    pub fn programs_mut(&mut self) -> impl Iterator<Item = &mut Program> {
        let of_steps = self
            .scenarios
            .iter_mut()
            .flat_map(|scenario| &mut scenario.steps)
            .flat_map(|step| step.program.values_mut());
        self.program.values_mut().chain(of_steps).map(|program| &mut program.0)
    }

    fn move_stacks(&mut self, moved: impl Fn(&Path) -> PathBuf) {
        for spec in self.given.values_mut() {
            let dir = given::stack_dir(spec).map(&moved);
            spec.extend(dir.map(|dir| (given::STACK.to_owned(), dir.to_string_lossy().into())));
        }
    }

    pub fn move_paths(&mut self, moved: impl Fn(&Path) -> PathBuf) {
        self.move_stacks(&moved);
        for program in self.programs_mut() {
            let files = program.var_files.iter_mut().chain(&mut program.stack_file);
            files.chain([&mut program.dir]).for_each(|path| *path = moved(path));
        }
    }

    /// The suite as a person would write it, without its secrets and the keys that have their default value.
    pub fn to_yaml(&self) -> Result<String> {
        let mut document = serde_json::to_value(self.redacted())?;
        drop_defaults(&mut document);
        Ok(serde_saphyr::to_string(&document)?)
    }
}

pub fn drop_defaults(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(drop_defaults),
        Value::Object(fields) => fields.retain(|key, field| {
            // Under these keys the values are the user's, and an empty one means something.
            if !matches!(key.as_str(), "vars" | "resources" | "given" | "params" | "env" | "where" | "args") {
                drop_defaults(field);
            }
            let is_empty =
                field.as_array().is_some_and(Vec::is_empty) || field.as_object().is_some_and(serde_json::Map::is_empty);
            !(field.is_null()
                || *field == ""
                || (key == "skip" && *field == 0)
                || (is_empty && !matches!(key.as_str(), "retry" | "changes")))
        }),
        _ => {}
    }
}

/// A YAML or JSON value from the command line or a variable file.
pub fn parse_value(name: &Path, text: &str) -> Result<Value> {
    let rendered = |problem| anyhow!(Invalid(problem::render(&[problem], name, text, &yaml::Spans::default())));
    yaml::parse(text).map(|(value, _)| value).map_err(rendered)
}

pub fn is_region_name(name: &str) -> bool {
    !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit() || byte == b'-')
}

pub fn is_version(text: &str) -> bool {
    let numbers = text.split('-').next().unwrap_or_default().split('.');
    numbers.map(|number| number.parse::<u32>().is_ok()).eq([true; 3])
        && text.chars().all(|c| c.is_ascii_alphanumeric() || ".-".contains(c))
}

/// Whether an environment variable holds a key to a cloud, or leads to one.
pub fn is_cloud_credential(name: &str) -> bool {
    let signs = ["SECRET", "PASSWORD", "PASSPHRASE", "TOKEN", "CREDENTIAL"];
    ["AWS_", "ARM_", "AZURE_"].iter().any(|prefix| name.starts_with(prefix))
        && (signs.iter().any(|sign| name.contains(sign)) || name.ends_with("_KEY"))
}
