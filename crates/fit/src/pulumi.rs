//! Fitting a Pulumi program. Its code is in any language, so it is only searched, and a preview tells the rest.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use chaos_core::assumption::{Assumption, AssumptionKind};
use chaos_hcl::Values;
use itertools::Itertools;
use regex::{Captures, Regex};
use serde_json::{Value, json};

use crate::guess::Guesser;
use crate::shape::Shape;
use crate::variables::{PREFERRED, without_ids};
use crate::{Fitted, stand_ins};

/// The only one that a backend of files knows.
const ORGANIZATION: &str = "organization";
const SOURCES: [&str; 9] = ["py", "ts", "js", "mjs", "go", "cs", "fs", "java", "yaml"];
const NOT_SOURCES: [&str; 6] = ["node_modules", "venv", "vendor", "bin", "obj", "target"];
const ACCOUNT_SETTINGS: [&str; 5] =
    ["aws:allowedAccountIds", "aws:forbiddenAccountIds", "aws:assumeRole", "aws:assumeRoles", "aws:endpoints"];

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("a pattern")
}

static REQUIRED: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"(?i)(\w+|\("[\w-]+"\))\.require_?(?:secret)?_?(int|number|float|float64|double|int32|bool|boolean|object)?(?:<[^(]*>)?\(\s*(?:ctx,\s*)?["']([\w:.-]+)["']"#,
    )
});
static OUTPUT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"(?i)(?:(?:get|require)_?(?:string|id|int|float64)?_?output\w*\(\s*(?:pulumi\.String\()?|\.outputs\[)["']([\w.-]+)["']"#,
    )
});
/// Its organization, and its project and stack where they are written out.
static REFERENCE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"StackReference(?: |\([^)]*?["'`])([\w.-]+)/(?:(\w[\w.-]*/\w[\w.-]*)["'`]|[^/\n]+/)"#));
static MISSING: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"(?i)missing (?:required )?configuration (?:variable|value)s? ['"]([\w:.-]+)['"]"#));

/// `private_subnet_ids` for `app:privateSubnetIds`.
fn snake(key: &str) -> String {
    static HUMP: LazyLock<Regex> = LazyLock::new(|| pattern("([a-z0-9])([A-Z])"));
    HUMP.replace_all(key.rsplit(':').next().unwrap_or(key), "${1}_$2").to_lowercase()
}

/// `receiver` is the variable that holds a `Config`, or the argument that it is made with.
fn in_namespace(receiver: &str, key: &str, code: &str) -> String {
    let assigned =
        pattern(&format!(r#"\b{}\s*:?=[^=\n]*(?:Config|New)\((?:ctx, )?["']([\w-]+)["']"#, regex::escape(receiver)));
    let namespace = receiver.split('"').nth(1).or_else(|| Some(assigned.captures(code)?.get(1)?.as_str()));
    namespace.map_or(key.into(), |namespace| format!("{namespace}:{key}"))
}

fn sources(dir: &Path) -> impl Iterator<Item = (PathBuf, String)> {
    let is_own = |entry: &walkdir::DirEntry| {
        let name = entry.file_name().to_string_lossy();
        entry.depth() == 0 || !name.starts_with('.') && !NOT_SOURCES.contains(&&*name)
    };
    let files = walkdir::WalkDir::new(dir).sort_by_file_name().into_iter().filter_entry(is_own).flatten();
    let is_source = |file: &PathBuf| file.extension().is_some_and(|own| SOURCES.iter().any(|known| own == *known));
    files.map(walkdir::DirEntry::into_path).filter(is_source).filter_map(|file| {
        let text = std::fs::read_to_string(&file).ok()?;
        Some((file, text))
    })
}

/// Of a folder's stack files, the one that is likeliest to be small and harmless.
pub fn own_stack_file(folder: &Path) -> Option<PathBuf> {
    let files = std::fs::read_dir(folder).ok()?.flatten().map(|entry| entry.path());
    let rank = |file: &PathBuf| {
        let name = file.file_name()?.to_str()?.strip_prefix("Pulumi.")?;
        let stack = name.strip_suffix(".yaml").or(name.strip_suffix(".yml")).filter(|own| *own != "chaos")?;
        Some(PREFERRED.iter().position(|word| stack.contains(word)).unwrap_or(PREFERRED.len()))
    };
    files.filter_map(|file| Some((rank(&file)?, file))).min().map(|(_, file)| file)
}

/// What a program is given. Texts in it may refer to stand-ins until they are [`filled`].
#[derive(Clone, Default)]
pub struct Fit {
    /// By qualified key.
    pub config: Values,
    /// Every stack that the program refers to has all the outputs that it reads of any.
    pub outputs: Values,
    /// As `project/stack`.
    pub stacks: BTreeSet<String>,
    organizations: BTreeSet<String>,
    assumptions: Vec<Assumption>,
    project: String,
    account: String,
    pub region: String,
}

pub struct Given<'a> {
    pub dir: &'a Path,
    pub project: &'a str,
    pub account: &'a str,
    pub region: &'a str,
    /// The stack file that was picked, and its configuration by qualified key.
    pub stack_file: Option<(String, Values)>,
    /// The keys that the user has set.
    pub set: Vec<String>,
}

impl Fit {
    pub fn of(given: Given) -> Self {
        let (file, config) = given.stack_file.unwrap_or_default();
        let region = config.get("aws:region").and_then(Value::as_str).unwrap_or(given.region).into();
        let mut fit = Self { project: given.project.into(), account: given.account.into(), region, ..Self::default() };
        for (key, value) in config.into_iter().filter(|(key, _)| !given.set.contains(key)) {
            if ACCOUNT_SETTINGS.contains(&key.as_str()) {
                fit.note(AssumptionKind::Account, &key, "it works in the one embedded account", (&file, 1));
            } else if value.to_string().contains("{\"secure\":") {
                fit.guess(&key, "", (&file, 1));
            } else {
                fit.note(AssumptionKind::Variable, &key, &format!("its value is from {file}"), (&file, 1));
                let value = without_ids(&fit.guesser(), &value, 0);
                fit.config.insert(key, value);
            }
        }
        for (path, text) in sources(given.dir) {
            let file = path.strip_prefix(given.dir).unwrap_or(&path).display().to_string();
            let line = |found: &Captures| text[..found.get_match().start()].matches('\n').count() + 1;
            for found in REQUIRED.captures_iter(&text) {
                let key = fit.qualified(&in_namespace(&found[1], &found[3], &text));
                if !fit.config.contains_key(&key) && !given.set.contains(&key) {
                    fit.guess(&key, &found.get(2).map_or("", |own| own.as_str()).to_lowercase(), (&file, line(&found)));
                }
            }
            for found in REFERENCE.captures_iter(&text) {
                fit.organizations.extend(Some(found[1].to_owned()).filter(|own| own != ORGANIZATION));
                fit.stacks.extend(found.get(2).map(|own| own.as_str().into()));
            }
            for found in OUTPUT.captures_iter(&text) {
                let value = fit.guesser().value(&snake(&found[1]), &Shape::default(), 0);
                if fit.outputs.insert(found[1].into(), value).is_none() {
                    let message = "this output of another stack is a stand-in, chosen by its name";
                    fit.note(AssumptionKind::RemoteState, &found[1], message, (&file, line(&found)));
                }
            }
        }
        fit
    }

    fn guesser(&self) -> Guesser<'_> {
        Guesser { region: &self.region, domain: stand_ins::DOMAIN, account: &self.account, real_ids: &[], keys: &[] }
    }

    fn qualified(&self, key: &str) -> String {
        if key.contains(':') { key.into() } else { format!("{}:{key}", self.project) }
    }

    fn note(&mut self, kind: AssumptionKind, address: &str, message: &str, (file, line): (&str, usize)) {
        self.assumptions.push(Assumption {
            kind,
            address: address.into(),
            message: message.into(),
            file: file.into(),
            line,
        });
    }

    /// `kind` is the end of the name of the method that requires it.
    fn guess(&mut self, key: &str, kind: &str, place: (&str, usize)) {
        let (name, guesser, shape) = (snake(key), self.guesser(), Shape::default());
        let value = match kind {
            "" if name == "org" || name.starts_with(ORGANIZATION) => ORGANIZATION.into(),
            "" if name.contains("stack") => format!("{ORGANIZATION}/{name}/dev").into(),
            "" => guesser.number(&name, &shape).map_or_else(|| guesser.text(&name, 0), Value::from),
            "bool" | "boolean" => false.into(),
            "object" => Some(guesser.value(&name, &shape, 0)).filter(Value::is_array).unwrap_or(json!({})),
            _ => guesser.number(&name, &shape).unwrap_or(1).into(),
        };
        let message = match value.to_string() {
            shown if shown.contains(".chaos_stand_in") => "it names stand-ins".into(),
            shown => format!("it is taken to be {}", chaos_core::text::shorten(&shown, 80)),
        };
        self.note(AssumptionKind::Variable, key, &message, place);
        self.config.insert(key.into(), value);
    }

    /// Takes in what a preview that failed has printed. Returns whether another is worth trying.
    pub fn learn(&mut self, printed: &str) -> bool {
        static UNKNOWN: LazyLock<Regex> =
            LazyLock::new(|| pattern(r#"unknown stack "(?:organization/)?([\w.-]+(?:/[\w.-]+)?)""#));
        let known = |fit: &Self| fit.config.len() + fit.stacks.len() + fit.organizations.len();
        let before = known(self);
        for key in MISSING.captures_iter(printed).map(|found| self.qualified(&found[1])).collect_vec() {
            if !self.config.contains_key(&key) {
                self.guess(&key, "", ("", 0));
            }
        }
        let with_project =
            |name: &str| if name.contains('/') { name.into() } else { format!("{}/{name}", self.project) };
        let unknown = UNKNOWN.captures_iter(printed).map(|found| with_project(&found[1])).collect_vec();
        self.stacks.extend(unknown.into_iter().filter(|name| !name.split('/').any(|part| part.starts_with('.'))));
        if printed.contains("organization name must be") {
            self.organizations.extend(REFERENCE.captures_iter(printed).map(|found| found[1].to_owned()));
        }
        known(self) > before
    }

    fn renamed(&self, text: &str) -> String {
        self.organizations.iter().fold(text.into(), |text, name| {
            let quoted = pattern(&format!(r#"(["'`]){}(["'`/])"#, regex::escape(name)));
            quoted.replace_all(&text, format!("${{1}}{ORGANIZATION}$2")).into()
        })
    }

    /// In the copy, lets references to stacks name the one organization that there is.
    pub fn rename_organizations(&self, dir: &Path) -> std::io::Result<()> {
        let referring =
            sources(dir).filter(|(_, text)| text.contains("StackReference") && !self.organizations.is_empty());
        referring.into_iter().try_for_each(|(file, text)| std::fs::write(file, self.renamed(&text)))
    }

    pub fn fitted(&self) -> Fitted {
        let written = json!([self.config, self.outputs]).to_string();
        let stand_ins = stand_ins::named_in(&written, std::slice::from_ref(&self.region), stand_ins::DOMAIN);
        Fitted { assumptions: self.assumptions.clone(), stand_ins, ..Fitted::default() }
    }

    /// Values as the program gets them. `ids` are those of the stand-ins, by the names that they are saved under.
    pub fn filled(&self, values: &Values, ids: &HashMap<String, String>) -> serde_json::Result<Values> {
        static LOOKUP: LazyLock<Regex> =
            LazyLock::new(|| pattern(r"\$\{data\.aws_(\w+)\.chaos_stand_in(\[\d\])?\.(\w+)\}"));
        let id = |found: &Captures| match &found[1] {
            "ami" => "ami-12345678".into(),
            "kms_alias" => format!("arn:aws:kms:{}:{}:alias/{}", self.region, self.account, stand_ins::NAME),
            kind => {
                let name = format!("{kind}{}", found.get(2).map_or("", |own| own.as_str()));
                ids.get(&format!("{name}.{}", &found[3])).or(ids.get(&name)).cloned().unwrap_or_default()
            }
        };
        let text = self.renamed(&LOOKUP.replace_all(&json!(values).to_string(), id));
        serde_json::from_str(&text.replace("$${", "${").replace("%%{", "%{"))
    }
}
