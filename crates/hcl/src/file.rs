//! Reading the files of one folder: configuration, variable values, and the CLI's own settings.

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use hcl_edit::Span;
use hcl_edit::structure::Body;
use itertools::Itertools;

use super::block::{Block, Place};
use super::evaluate::{Values, written_value};
use super::json;

/// Why a file could not be read. It never quotes the file, which may hold secrets.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{}:{}: {message}", place.file.display(), place.line)]
pub struct Problem {
    pub place: Place,
    pub message: String,
}

impl Problem {
    pub(super) fn at(file: &Path, line: usize, message: impl Into<String>) -> Self {
        Self { place: Place { file: file.into(), line }, message: message.into() }
    }
}

/// A file's name without the ending that makes it configuration. Terraform passes over hidden files.
fn configuration_stem(file: &Path) -> Option<&str> {
    let name = file.file_name()?.to_str().filter(|name| !name.starts_with('.'))?;
    [".tf", ".tofu", ".tf.json", ".tofu.json"].iter().find_map(|ending| name.strip_suffix(ending))
}

pub fn is_configuration(file: &Path) -> bool {
    configuration_stem(file).is_some()
}

fn is_json(file: &Path) -> bool {
    file.extension().is_some_and(|ending| ending == "json")
}

fn files_in(dir: &Path) -> impl Iterator<Item = PathBuf> {
    let entries = std::fs::read_dir(dir).into_iter().flatten().flatten();
    entries.map(|entry| entry.path()).filter(|path| path.is_file()).sorted()
}

fn read_text(file: &Path) -> Result<String, Problem> {
    let bytes = std::fs::read(file).map_err(|error| Problem::at(file, 1, error.to_string()))?;
    Ok(encoding_rs::UTF_8.decode(&bytes).0.replace("\r\n", "\n"))
}

/// Also gives the text that the spans are in, whose lines are the file's.
fn parse<'a>(file: &Path, text: &'a str) -> Result<(Body, Cow<'a, str>), Problem> {
    let mut text = Cow::from(text);
    loop {
        let error: hcl_edit::parser::Error = match text.parse() {
            Ok(body) => return Ok((body, text)),
            Err(error) => error,
        };
        let mend = if error.message().contains("redefined object key") { respell_key } else { join_lines };
        text = mend(&text, error.location().offset())
            .ok_or_else(|| Problem::at(file, error.location().line(), error.message()))?
            .into();
    }
}

/// Terraform lets an object have a key twice, and the parser does not. In brackets it is another to the parser alone.
fn respell_key(text: &str, at: usize) -> Option<String> {
    let (before, rest) = text.split_at_checked(at)?;
    let quoted = rest.strip_prefix('"').and_then(|inside| inside.find('"')).map_or(0, |end| end + 2);
    let key = rest[..quoted + rest[quoted..].find(['=', ':'])?].trim_end();
    let quote = if key.starts_with(['"', '(']) { "" } else { "\"" };
    Some(format!("{before}({quote}{key}{quote}){}", &rest[key.len()..]))
}

/// Terraform lets all of a `for` expression go on over several lines, and the parser only some parts. A line end inside
/// a comment is none to the parser, and the lines keep their numbers.
fn join_lines(text: &str, at: usize) -> Option<String> {
    let (before, rest) = text.split_at_checked(at)?;
    before.match_indices("for ").find(|(start, _)| before[..*start].trim_end().ends_with(['{', '[']))?;
    let joined = |end: usize| {
        let plain = text[..end].rfind(['"', '\n']).map_or(0, |last| last + 1);
        let comment = ["#", "//"].iter().filter_map(|mark| text[plain..end].find(mark)).min();
        format!("{}/*\n*/{}", &text[..comment.map_or(end, |start| plain + start)], &text[end + 1..])
    };
    let gets_further =
        |new: &String| new.parse::<Body>().err().is_none_or(|error| new.len() - error.location().offset() < rest.len());
    let ends = [rest.find('\n').map(|end| at + end), before.rfind('\n')];
    ends.into_iter().flatten().map(joined).find(gets_further)
}

/// A folder's configuration files that are not JSON.
pub fn native_files(dir: &Path) -> impl Iterator<Item = PathBuf> {
    files_in(dir).filter(|file| is_configuration(file) && !is_json(file))
}

/// A file's syntax, for editing.
pub fn read_body(file: &Path) -> Result<Body, Problem> {
    Ok(parse(file, &read_text(file)?)?.0)
}

/// A whole file, as a block that holds its blocks.
pub fn read_blocks(file: &Path) -> Result<Block, Problem> {
    fn convert(body: &Body, place: Place, line_ends: &[usize]) -> Block {
        let inner = body.blocks().map(|block| {
            let line = 1 + line_ends.partition_point(|end| *end < block.ident.span().map_or(0, |span| span.start));
            Block {
                kind: block.ident.as_str().into(),
                labels: block.labels.iter().map(|label| label.as_str().into()).collect(),
                ..convert(&block.body, Place { line, ..place.clone() }, line_ends)
            }
        });
        let attributes = body.attributes().map(|attribute| (attribute.key.as_str().into(), attribute.value.clone()));
        Block { attributes: attributes.collect(), blocks: inner.collect(), place, ..Block::default() }
    }
    let text = read_text(file)?;
    if is_json(file) {
        return json::read_blocks(file, &text);
    }
    let (body, text) = parse(file, &text)?;
    let line_ends = text.match_indices('\n').map(|(at, _)| at).collect_vec();
    Ok(convert(&body, Place { file: file.into(), line: 1 }, &line_ends))
}

/// The blocks of a module, with its override files applied in the order of their names.
pub(super) fn read_folder(dir: &Path, problems: &mut Vec<Problem>) -> Vec<Block> {
    let is_override =
        |file: &PathBuf| configuration_stem(file).is_some_and(|stem| stem == "override" || stem.ends_with("_override"));
    let mut blocks = Vec::<Block>::new();
    for file in files_in(dir).filter(|file| is_configuration(file)).sorted_by_key(is_override) {
        let read = read_blocks(&file).map_err(|problem| problems.push(problem)).unwrap_or_default();
        for block in read.blocks {
            // Blocks without a name add up, and a later value wins.
            let is_original = |own: &&mut Block| {
                (&own.kind, &own.labels, own.text("alias")) == (&block.kind, &block.labels, block.text("alias"))
            };
            let overrides = is_override(&file) && !block.labels.is_empty();
            match overrides.then(|| blocks.iter_mut().find(is_original)).flatten() {
                Some(original) => original.merge(block),
                None => blocks.push(block),
            }
        }
    }
    blocks
}

/// The variable files that Terraform loads by itself, weakest first.
pub fn automatic_variable_files(dir: &Path) -> Vec<PathBuf> {
    let rank = |file: &PathBuf| {
        let name = file.file_name()?.to_str()?.trim_end_matches(".json");
        if name == "terraform.tfvars" { Some(0) } else { name.ends_with(".auto.tfvars").then_some(1) }
    };
    files_in(dir).filter(|file| rank(file).is_some()).sorted_by_key(rank).collect()
}

/// The values in a `.tfvars` or `.tfvars.json` file.
pub fn read_variables(file: &Path) -> Result<Values, Problem> {
    let text = read_text(file)?;
    if is_json(file) {
        return json::read_values(file, &text);
    }
    let (body, text) = parse(file, &text)?;
    let value = |attribute: &hcl_edit::structure::Attribute| {
        let name = attribute.key.as_str();
        let value = written_value(&attribute.value).ok_or_else(|| {
            let before = text.get(..attribute.key.span().map_or(0, |span| span.start)).unwrap_or_default();
            Problem::at(file, before.matches('\n').count() + 1, format!("`{name}` is not a plain value"))
        });
        Ok((name.to_owned(), value?))
    };
    body.attributes().map(value).collect()
}

/// What `.terraformrc`, or the file that `TF_CLI_CONFIG_FILE` names, says about where providers are.
#[derive(Default)]
pub struct CliConfig {
    pub plugin_cache: Option<PathBuf>,
    pub mirrors: Vec<PathBuf>,
}

impl CliConfig {
    pub fn of_user() -> Result<Self, Problem> {
        let home = std::env::home_dir().unwrap_or_default();
        let file = std::env::var_os("TF_CLI_CONFIG_FILE").map_or(home.join(".terraformrc"), PathBuf::from);
        if !file.is_file() {
            return Ok(Self::default());
        }
        let config = read_blocks(&file)?;
        let folder = |block: &Block, name| {
            let written = written_value(block.attributes.get(name)?)?;
            let at_home =
                |text: &str| ["$HOME", "${HOME}"].iter().find_map(|sign| text.strip_prefix(sign)).map(String::from);
            let text = written.as_str()?;
            Some(at_home(text).map_or(text.into(), |rest| home.join(rest.trim_start_matches('/'))))
        };
        let mirrors = config.and_inner().into_iter().filter(|block| block.kind == "filesystem_mirror");
        Ok(Self {
            plugin_cache: folder(&config, "plugin_cache_dir"),
            mirrors: mirrors.filter_map(|mirror| folder(mirror, "path")).collect(),
        })
    }
}
