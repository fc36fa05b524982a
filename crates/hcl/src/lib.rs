//! An index of a Terraform or OpenTofu folder: its blocks and those of its modules, each with its file and line.
//!
//! It never replaces the tool's own reading. What it cannot parse or follow it says, and the rest is still indexed.
//!
//! This crate is internal to `chaos`. It has no public API: anything here may change in any release.

mod block;
mod evaluate;
mod file;
mod functions;
mod json;
#[cfg(test)]
mod tests;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use itertools::Itertools;
use serde_json::Value;

pub use self::block::{Block, field};
pub use self::evaluate::{Scope, Values, variable_from_text};
pub use self::file::{
    CliConfig, Problem, automatic_variable_files, is_configuration, native_files, read_blocks, read_body,
    read_variables,
};

/// Modules that call others several times multiply.
const MODULE_LIMIT: usize = 5000;

pub struct Index {
    /// The root comes first, and each module after its caller. One that is called twice stands twice.
    pub modules: Vec<Module>,
    /// The files that could not be read.
    pub problems: Vec<Problem>,
    /// Whether some module's code was not found, as before `init` has downloaded it.
    lacks_modules: bool,
}

pub struct Module {
    /// The names of the calls that lead here from the root.
    pub path: Vec<String>,
    dir: PathBuf,
    /// The calling module's position in the index.
    caller: Option<usize>,
    blocks: Arc<[Block]>,
}

impl Module {
    /// The blocks of one kind, such as `resource`, `variable` or `terraform`, with override files applied.
    pub fn blocks<'a>(&'a self, kind: &'a str) -> impl Iterator<Item = &'a Block> {
        self.blocks.iter().filter(move |block| block.kind == kind)
    }

    pub fn named<'a>(&'a self, kind: &'a str, name: &str) -> Option<&'a Block> {
        self.blocks(kind).find(|block| block.label() == name)
    }

    /// The blocks of one kind inside `terraform` blocks.
    pub fn settings<'a>(&'a self, kind: &'a str) -> impl Iterator<Item = &'a Block> {
        self.blocks("terraform").flat_map(|block| &block.blocks).filter(move |block| block.kind == kind)
    }

    /// The blocks that configure a provider, whatever `required_providers` calls it here.
    pub fn providers<'a>(&'a self, provider: &'a str) -> impl Iterator<Item = &'a Block> {
        self.blocks("provider").filter(move |block| self.provider_source(block.label()) == provider)
    }

    /// The provider that a local name stands for here, without its namespace.
    pub fn provider_source<'a>(&'a self, name: &'a str) -> &'a str {
        let required = self.settings("required_providers").find_map(|names| names.attributes.get(name));
        let source = required.and_then(|required| block::field(required, "source")?.as_str());
        source.map_or(name, |source| source.rsplit('/').next().unwrap_or(source))
    }

    pub fn dir(&self) -> &Path {
        &self.dir
    }

    pub fn all_blocks(&self) -> impl Iterator<Item = &Block> {
        self.blocks.iter()
    }

    /// A resource's address, such as `module.net.aws_vpc.this`.
    pub fn address_of(&self, resource: &Block) -> String {
        self.prefix() + &resource.labels.join(".")
    }

    /// What the addresses in it start with, such as `module.net.`.
    pub fn prefix(&self) -> String {
        self.path.iter().map(|name| format!("module.{name}.")).join("")
    }
}

/// The template that stands for a plain text.
pub fn escape(text: &str) -> String {
    text.replace("${", "$${").replace("%{", "%%{")
}

impl Index {
    pub fn read(dir: &Path) -> Self {
        let mut index = Self { modules: Vec::new(), problems: Vec::new(), lacks_modules: false };
        let (installed, mut folders) = (installed_modules(dir), HashMap::new());
        let mut add = |index: &mut Self, path, dir: PathBuf, caller| {
            let read = |dir: &PathBuf| Arc::from(file::read_folder(dir, &mut index.problems));
            let blocks = Arc::clone(folders.entry(dir.clone()).or_insert_with_key(read));
            index.modules.push(Module { path, dir, caller, blocks });
        };
        add(&mut index, Vec::new(), dir.canonicalize().unwrap_or(dir.into()), None);
        let mut caller = 0;
        while let Some(blocks) = index.modules.get(caller).map(|module| module.blocks.clone()) {
            for call in blocks.iter().filter(|block| block.kind == "module") {
                let path = [&index.modules[caller].path[..], &[call.label().to_owned()]].concat();
                let dir =
                    match call.text("source").filter(|source| source.starts_with("./") || source.starts_with("../")) {
                        Some(source) => Some(index.modules[caller].dir.join(source)),
                        None => installed.get(&path.join(".")).cloned(),
                    };
                let calls_itself = |dir: &PathBuf| index.callers(caller).any(|above| above.dir == *dir);
                match dir.and_then(|dir| dir.canonicalize().ok()).filter(|dir| !calls_itself(dir)) {
                    Some(dir) if index.modules.len() < MODULE_LIMIT => add(&mut index, path, dir, Some(caller)),
                    _ => index.lacks_modules = true,
                }
            }
            caller += 1;
        }
        index
    }

    /// A module, its caller, and so on up to the root.
    fn callers(&self, position: usize) -> impl Iterator<Item = &Module> {
        std::iter::successors(self.modules.get(position), |module| self.modules.get(module.caller?))
    }

    /// The calling module's position, and its `module` block.
    fn call_of(&self, position: usize) -> Option<(usize, &Block)> {
        let module = &self.modules[position];
        Some((module.caller?, self.modules[module.caller?].named("module", module.path.last()?)?))
    }

    pub fn root(&self) -> &Module {
        &self.modules[0]
    }

    /// Whether every file was read and every module was found.
    pub fn is_complete(&self) -> bool {
        self.problems.is_empty() && !self.lacks_modules
    }

    /// The blocks of one kind in all modules.
    pub fn blocks<'a>(&'a self, kind: &'a str) -> impl Iterator<Item = &'a Block> {
        self.modules.iter().flat_map(move |module| module.blocks(kind))
    }

    pub fn providers<'a>(&'a self, provider: &'a str) -> impl Iterator<Item = &'a Block> {
        self.modules.iter().flat_map(move |module| module.providers(provider))
    }

    /// A provider's entries in the `required_providers` of all modules.
    pub fn requirements<'a>(&'a self, provider: &'a str) -> impl Iterator<Item = &'a hcl_edit::expr::Expression> {
        let required = self.modules.iter().flat_map(|module| module.settings("required_providers"));
        required.filter_map(move |block| block.attributes.get(provider))
    }

    /// Every block of every module, at any depth.
    pub fn all_blocks(&self) -> impl Iterator<Item = &Block> {
        self.modules
            .iter()
            .unique_by(|module| &module.dir)
            .flat_map(|module| &*module.blocks)
            .flat_map(Block::and_inner)
    }

    /// Each module, ready to evaluate expressions with these values of the root's variables.
    pub fn scopes<'a>(&'a self, inputs: &'a Values) -> impl Iterator<Item = Scope<'a>> {
        (0..self.modules.len()).map(move |position| Scope { index: self, position, inputs })
    }

    /// The root's variables that are marked sensitive, or are handed to a module's variable that is.
    pub fn sensitive_inputs(&self) -> Vec<&str> {
        let marked = self.modules.iter().enumerate().flat_map(|(position, module)| {
            module
                .blocks("variable")
                .filter(|variable| variable.is_sensitive())
                .map(move |variable| (position, variable))
        });
        let origin = |(mut position, variable)| {
            let mut name = Block::label(variable);
            while let Some((caller, call)) = self.call_of(position) {
                (position, name) = (caller, evaluate::variable_named_by(call.attributes.get(name)?)?);
            }
            Some(name)
        };
        marked.filter_map(origin).unique().collect()
    }
}

/// Where `init` has put each module, by its dotted path of calls.
fn installed_modules(dir: &Path) -> HashMap<String, PathBuf> {
    let bytes = std::fs::read(dir.join(".terraform/modules/modules.json")).unwrap_or_default();
    let manifest: Value = serde_json::from_slice(&bytes).unwrap_or_default();
    let entry = |module: &Value| Some((module["Key"].as_str()?.to_owned(), dir.join(module["Dir"].as_str()?)));
    manifest["Modules"].as_array().into_iter().flatten().filter_map(entry).collect()
}
