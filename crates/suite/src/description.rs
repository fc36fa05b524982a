//! What a tool is asked to build: as the steps have changed it so far, and then with its references filled in.

use std::time::Duration;

use anyhow::{Context, Result, bail};
use indexmap::{IndexMap, IndexSet};
use itertools::Itertools;
use serde::Deserialize;
use serde_json::{Value, json};

use super::catalog::{COMMON_KEYS, ResourceType, Shape};
use super::model::*;
use super::reference::{Expr, Lookup, Reference};
use super::scalars::{Short, Span, Text};
use chaos_core::text::plain;

/// How deep variables may refer to variables.
const DEPTH_LIMIT: usize = 16;
/// The most that one variable may grow to, in bytes.
const SIZE_LIMIT: usize = 1 << 20;

#[derive(Clone, Default)]
pub struct Draft {
    pub vars: Vars,
    pub resources: IndexMap<String, ResourceSpec>,
    pub programs: IndexMap<String, Short<Program>>,
}

/// What a driver is to build.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Description {
    /// The suite's variables, with their references filled in.
    pub vars: Vars,
    /// The user's program for this driver, with absolute paths.
    pub program: Option<Program>,
    #[doc(hidden)]
    pub resources: IndexMap<String, Declared>,
}

impl Description {
    #[doc(hidden)]
    pub fn of_resources(resources: IndexMap<String, Declared>) -> Self {
        Self { resources, ..Self::default() }
    }
}

/// A resource whose attributes refer only to its siblings.
#[derive(Clone, Debug)]
pub struct Declared {
    pub kind: &'static ResourceType,
    pub attributes: IndexMap<String, Expr>,
    pub depends_on: Vec<String>,
    pub create_before_destroy: bool,
    pub timeouts: IndexMap<String, Duration>,
}

impl Declared {
    pub fn needs(&self) -> Vec<&str> {
        let referred = self.attributes.values().flat_map(Expr::references).map(|reference| reference.head.as_str());
        referred.chain(self.depends_on.iter().map(String::as_str)).unique().collect()
    }
}

/// `names` and all that they need, each after what it needs.
pub fn in_order<'a>(
    resources: &'a IndexMap<String, Declared>,
    names: impl IntoIterator<Item = &'a str>,
) -> IndexSet<&'a str> {
    fn visit<'a>(name: &'a str, all: &'a IndexMap<String, Declared>, ordered: &mut IndexSet<&'a str>) {
        if !ordered.contains(name) {
            all.get(name).map(Declared::needs).into_iter().flatten().for_each(|needed| visit(needed, all, ordered));
            ordered.insert(name);
        }
    }
    let mut ordered = IndexSet::new();
    names.into_iter().for_each(|name| visit(name, resources, &mut ordered));
    ordered
}

impl Draft {
    /// Variables, weakest first: files, the suite, the command line.
    pub fn new(suite: &Suite, from_files: &Vars, from_flags: &Vars) -> Self {
        let vars = [from_files, &suite.vars, from_flags]
            .into_iter()
            .flatten()
            .map(|(name, value)| (name.clone(), value.clone()));
        Self { vars: vars.collect(), resources: suite.resources.clone(), programs: suite.program.clone() }
    }

    pub fn apply(&mut self, step: &Step) {
        self.vars.extend(step.vars.clone());
        self.programs.extend(step.program.clone());
        for (name, change) in &step.resources {
            match (change, self.resources.get_mut(name)) {
                (None, _) => drop(self.resources.shift_remove(name)),
                // Without a `type`, an entry changes only the attributes that it names.
                (Some(change), Some(current)) if !change.contains_key("type") => current.extend(change.clone()),
                (Some(change), _) => drop(self.resources.insert(name.clone(), change.clone())),
            }
        }
    }

    /// Fills in variables, and whatever `outside` knows.
    pub fn expand(&self, value: &Value, outside: &mut Lookup) -> Result<Expr> {
        self.expand_below(value, outside, 0)
    }

    fn expand_below(&self, value: &Value, outside: &mut Lookup, depth: usize) -> Result<Expr> {
        Expr::new(value, &mut |reference| {
            if reference.head != "var" {
                return outside(reference);
            }
            let mut path = reference.tail.split('.');
            let name = path.next().unwrap_or_default();
            if depth == DEPTH_LIMIT {
                bail!("the variable `{name}` refers to itself, or through more than {DEPTH_LIMIT} others");
            }
            let written = self.vars.get(name).with_context(|| format!("the variable `{name}` is not set"))?;
            let Some(value) = self.expand_below(written, outside, depth + 1)?.evaluate(&|_| None) else {
                return Ok(None);
            };
            if value.to_string().len() > SIZE_LIMIT {
                bail!("the variable `{name}` is larger than the limit of {} MiB", SIZE_LIMIT >> 20);
            }
            let inner =
                |value: Value, key: &str| key.parse().map_or(value.get(key), |index: usize| value.get(index)).cloned();
            path.try_fold(value, inner).map(Some).with_context(|| format!("{reference} does not exist"))
        })
    }

    /// Puts what a variable is written as in the place of each value that is just that variable.
    pub fn inline_vars(&self, value: &Value, depth: usize) -> Value {
        let name = value.as_str().and_then(|text| text.strip_prefix("${var.")?.strip_suffix('}'));
        match (value, name.and_then(|name| self.vars.get(name))) {
            (_, Some(written)) if depth < 2 => self.inline_vars(written, depth + 1),
            (Value::Array(items), _) => items.iter().map(|item| self.inline_vars(item, depth)).collect(),
            (Value::Object(fields), _) => {
                fields.iter().map(|(key, field)| (key, self.inline_vars(field, depth))).collect()
            }
            _ => value.clone(),
        }
    }

    pub fn resolve(&self, value: &Value, outside: &mut Lookup) -> Result<Value> {
        let expr = self.expand(value, outside)?;
        expr.evaluate(&|_| None)
            .with_context(|| format!("{} has no value at this point", expr.references().iter().join(", ")))
    }

    pub fn resolve_text(&self, text: &Text, outside: &mut Lookup) -> Result<Text> {
        Ok(Text(plain(&self.resolve(&json!(text.0), outside)?)))
    }

    /// The description for a driver whose program goes by one of `keys`.
    pub fn describe(&self, keys: &[&str], outside: &mut Lookup) -> Result<Description> {
        let mut description = Description::default();
        let Some(program) = keys.iter().find_map(|key| self.programs.get(*key)) else {
            description.resources = self.declare(&self.resources, outside)?;
            return Ok(description);
        };
        for (name, value) in &self.vars {
            let value = self.resolve(value, outside)?;
            chaos_core::secrets::note(name, &value);
            description.vars.insert(name.clone(), value);
        }
        let mut program = program.0.clone();
        let commands = [&mut program.create, &mut program.destroy, &mut program.plan, &mut program.state];
        let mut words = Vec::new();
        for command in commands.into_iter().flatten() {
            match command {
                Command::Words(own) => words.extend(own),
                // A value reaches the shell in a variable, so that it is never read as syntax.
                Command::Line(line) => {
                    for reference in references_in_line(line) {
                        let name = format!("CHAOS_VALUE_{}", program.env.len());
                        *line = line.replace(&reference, &format!("${{{name}}}"));
                        program.env.insert(name, Text(reference));
                    }
                }
            }
        }
        for text in program.env.values_mut().chain(&mut program.args).chain(words) {
            *text = self.resolve_text(text, outside)?;
        }
        program.note_secrets();
        description.program = Some(program);
        Ok(description)
    }

    pub fn declare(
        &self,
        specs: &IndexMap<String, ResourceSpec>,
        outside: &mut Lookup,
    ) -> Result<IndexMap<String, Declared>> {
        let mut declared = IndexMap::new();
        for (name, spec) in specs {
            let resource =
                self.declare_one(spec, specs, outside).with_context(|| format!("in the resource `{name}`"))?;
            declared.insert(name.clone(), resource);
        }
        Ok(declared)
    }

    fn declare_one(
        &self,
        spec: &ResourceSpec,
        siblings: &IndexMap<String, ResourceSpec>,
        outside: &mut Lookup,
    ) -> Result<Declared> {
        let mut lookup =
            |reference: &Reference| if siblings.contains_key(&reference.head) { Ok(None) } else { outside(reference) };
        let mut common = |key: &str| self.resolve(spec.get(key).unwrap_or(&Value::Null), &mut lookup);
        let kind = ResourceType::named(&plain(&common("type")?)).context("its type is unknown")?;
        let depends_on = Option::<Vec<String>>::deserialize(common("depends_on")?)?.unwrap_or_default();
        let create_before_destroy = plain(&common("create_before_destroy")?) == "true";
        let timeouts = Option::<IndexMap<String, Span>>::deserialize(common("timeouts")?)?.unwrap_or_default();
        let mut attributes = IndexMap::new();
        for (key, value) in spec.iter().filter(|(key, _)| !COMMON_KEYS.contains(&key.as_str())) {
            let shape = kind.attribute(key).with_context(|| format!("`{key}` is unknown"))?.shape;
            let expr = self.expand(&self.inline_vars(value, 0), &mut lookup)?;
            expr.evaluate(&|_| Some(Value::Null)).inspect(|value| chaos_core::secrets::note_in_passing(key, value));
            match expr {
                Expr::Scalar(Value::Null) => {}
                expr if expr.references().iter().any(|reference| reference.head == "var") => {
                    bail!("in `{key}`, a variable that refers to a resource must be the whole value");
                }
                expr => drop(attributes.insert(key.clone(), coerce(expr, shape))),
            }
        }
        if kind.name == "vpc_ipam" && !attributes.contains_key("operating_regions") {
            let here = self.expand(&json!([{"region_name": "${run.region}"}]), &mut lookup)?;
            attributes.insert("operating_regions".into(), here);
        }
        Ok(Declared {
            kind,
            attributes,
            depends_on: depends_on.into_iter().filter(|name| siblings.contains_key(name)).collect(),
            create_before_destroy,
            timeouts: timeouts.into_iter().map(|(operation, span)| (operation, span.0)).collect(),
        })
    }
}

/// The references in a command line. The shell's own `${NAME}` has no dot, and is left to the shell.
pub fn references_in_line(line: &str) -> Vec<String> {
    let insides = line.split("${").skip(1).filter_map(|rest| Some(rest.split_once('}')?.0));
    let is_reference =
        |inside: &&str| inside.contains('.') && inside.chars().all(|c| c.is_alphanumeric() || "._-".contains(c));
    insides.filter(is_reference).unique().map(|inside| format!("${{{inside}}}")).collect()
}

/// Gives a value its attribute's type, since `--var` can only say text.
fn coerce(expr: Expr, shape: Shape) -> Expr {
    let each = |expr| coerce(expr, Shape::Text);
    match (expr, shape) {
        (Expr::Scalar(Value::String(text)), Shape::Flag | Shape::Number) => {
            Expr::Scalar(serde_json::from_str(&text).unwrap_or(text.into()))
        }
        (Expr::Scalar(value), Shape::Text | Shape::Cidr) => Expr::Scalar(plain(&value).into()),
        (Expr::List(items), Shape::Texts) => Expr::List(items.into_iter().map(each).collect()),
        (Expr::Map(tags), Shape::Tags) => Expr::Map(tags.into_iter().map(|(key, value)| (key, each(value))).collect()),
        (Expr::List(blocks), Shape::Blocks(_)) => {
            Expr::List(blocks.into_iter().map(|block| coerce(block, shape)).collect())
        }
        (Expr::Map(fields), Shape::Blocks(known)) => {
            let shape_of =
                |key: &str| known.iter().find(|field| field.name == key).map_or(Shape::Text, |field| field.shape);
            Expr::Map(fields.into_iter().map(|(key, value)| (key.clone(), coerce(value, shape_of(&key)))).collect())
        }
        (expr, _) => expr,
    }
}
