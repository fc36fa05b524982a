//! Values for the root's variables: from the folder's own files first, and else by type, name, validation and use.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use chaos_core::assumption::AssumptionKind;
use chaos_hcl::{Block, Index, Module, Values};
use hcl_edit::expr::{Expression, FuncCall};
use hcl_edit::visit::{self, Visit};
use itertools::Itertools;
use serde_json::Value;

use crate::guess::Guesser;
use crate::references::key_name;
use crate::shape::{Shape, Step, way_to};
use crate::uses::is_optional;
use crate::{Notes, Request};

/// A file for one of these is likelier to be small and harmless than production's.
pub const PREFERRED: [&str; 7] = ["example", "sample", "test", "dev", "sandbox", "integration", "staging"];

#[derive(Default)]
pub struct Supplied {
    pub plain: Values,
    /// Those that refer to a stand-in, which a variable cannot. They become locals.
    pub computed: BTreeMap<String, Value>,
    /// Their validations go, since a guess may not pass them.
    pub guessed: Vec<String>,
}

fn required<'a>(index: &'a Index, inputs: &'a Values) -> impl Iterator<Item = &'a Block> {
    index
        .root()
        .blocks("variable")
        .filter(|own| !own.attributes.contains_key("default") && !inputs.contains_key(own.label()))
}

/// For each variable that the best of the folder's variable files is to supply: the value, and that file.
pub fn from_own_files(index: &Index, dir: &Path, inputs: &Values) -> BTreeMap<String, (Value, String)> {
    let is_candidate = |file: &PathBuf| file.file_name().is_some_and(|name| name.to_string_lossy().contains(".tfvars"));
    let walk = walkdir::WalkDir::new(dir).max_depth(3).sort_by_file_name().into_iter();
    let files = walk.filter_entry(|entry| entry.depth() == 0 || !entry.file_name().to_string_lossy().starts_with('.'));
    let read = |file: PathBuf| {
        Some((file.strip_prefix(dir).ok()?.display().to_string(), chaos_hcl::read_variables(&file).ok()?))
    };
    let candidates = files.flatten().map(walkdir::DirEntry::into_path).filter(is_candidate).filter_map(read);
    let wanted = required(index, inputs).map(Block::label).collect_vec();
    let is_filled_in = |value: &&Value| {
        value.as_str().is_none_or(|text| !text.is_empty() && !text.starts_with('<') && !text.contains("${"))
    };
    let rank = |(name, values): &(String, Values)| {
        let lacking = wanted.iter().filter(|own| !values.contains_key(**own)).count();
        (lacking, PREFERRED.iter().position(|word| name.contains(word)).unwrap_or(PREFERRED.len()))
    };
    let Some((file, values)) = candidates.min_by_key(rank) else { return BTreeMap::new() };
    // A file that the team runs with holds as a whole. A template's placeholders are no better than a default.
    let is_in_use = (file.ends_with(".tfvars") || file.ends_with(".tfvars.json"))
        && !["example", "sample", "template"].iter().any(|word| file.contains(word));
    let is_blank = |own: &Block| own.constant("default").is_some_and(|default| default.is_null() || default == "");
    let is_open =
        |own: &&Block| !wanted.is_empty() && !inputs.contains_key(own.label()) && (is_in_use || is_blank(own));
    let optional = index.root().blocks("variable").filter(is_open).map(Block::label);
    let is_an_object = |name: &str| {
        let declared = index.root().named("variable", name).and_then(|own| own.attributes.get("type")?.as_func_call());
        declared.is_some_and(|call| call.name.name.as_str() == "object")
    };
    wanted
        .iter()
        .copied()
        .chain(optional)
        // A file has `{}` where a secret object is to be filled in.
        .filter(|name| !is_an_object(name) || values.get(*name) != Some(&Values::new().into()))
        .filter_map(|name| Some((name.into(), (values.get(name).filter(is_filled_in)?.clone(), file.clone()))))
        .collect()
}

/// The first choice in a validation such as `contains(["dev", "prod"], var.stage)`.
fn first_allowed(variable: &Block) -> Option<Value> {
    struct First(Option<Value>);
    impl Visit for First {
        fn visit_func_call(&mut self, call: &FuncCall) {
            let choices =
                call.args.get(0).filter(|_| call.name.name.as_str() == "contains").and_then(Expression::as_array);
            self.0 = self.0.take().or(choices.and_then(|choices| Some(choices.get(0)?.as_str()?.into())));
            visit::visit_func_call(self, call);
        }
    }
    let mut first = First(None);
    variable
        .blocks
        .iter()
        .filter_map(|validation| validation.attributes.get("condition"))
        .for_each(|own| first.visit_expr(own));
    first.0
}

fn of_type(guesser: &Guesser, name: &str, declared: &Expression, shape: &Shape, number: usize) -> Value {
    let call = declared.as_func_call().and_then(|call| Some((call.name.name.as_str(), call.args.get(0)?)));
    let field = |key: &str| shape.at(&way_to(&[key]));
    match (declared.as_variable().map(|own| own.as_str()).or(declared.as_str()).unwrap_or_default(), call) {
        ("string", _) => match guesser.number(name, shape) {
            _ if shape.has(&Step::Decoded) || shape.has(&Step::Split) => guesser.value(name, shape, number),
            Some(own) => own.to_string().into(),
            None => guesser.text_for(name, shape, number),
        },
        ("number", _) => guesser.number(name, shape).unwrap_or(1).into(),
        // A switch for the whole program must be on, or there is nothing to test.
        ("bool", _) => ["create", "enable", "enabled"].contains(&name).into(),
        (_, Some(("list" | "set", item))) => {
            guesser.list(name, shape, |number| of_type(guesser, name, item, &shape.at(&[Step::Item]), number))
        }
        (_, Some(("tuple", Expression::Array(items)))) => {
            items.iter().map(|item| of_type(guesser, name, item, &Shape::default(), number)).collect()
        }
        (_, Some(("map", item))) => {
            let entry = |(number, key): (usize, String)| {
                let value = of_type(
                    guesser,
                    &if shape.fields().contains(key.as_str()) { format!("{name}_{key}") } else { name.into() },
                    item,
                    &field(&key),
                    number,
                );
                (key, value)
            };
            guesser.keys_for(name, shape).into_iter().enumerate().map(entry).collect()
        }
        (_, Some(("object", Expression::Object(fields)))) => {
            let named = fields.iter().filter_map(|(key, own)| Some((key_name(key)?, own.expr())));
            let needed = named.filter(|(_, own)| !is_optional(own));
            needed
                .map(|(key, own)| (key, of_type(guesser, &format!("{name}_{key}"), own, &field(key), number)))
                .collect()
        }
        _ => guesser.value(name, shape, number),
    }
}

/// The value with stand-ins for the ids in it.
pub fn without_ids(guesser: &Guesser, value: &Value, number: usize) -> Value {
    match value {
        Value::String(text) => guesser.for_id(text, number).unwrap_or_else(|| chaos_hcl::escape(text).into()),
        Value::Array(items) => {
            items.iter().enumerate().map(|(number, item)| without_ids(guesser, item, number)).collect()
        }
        Value::Object(fields) => {
            fields.iter().enumerate().map(|(number, (name, own))| (name, without_ids(guesser, own, number))).collect()
        }
        other => other.clone(),
    }
}

/// Adds the plain guesses to `inputs`.
pub fn supply(
    (root, uses): (&Module, &Shape),
    from_files: &BTreeMap<String, (Value, String)>,
    Request { assumed, lessons, .. }: &Request,
    guesser: &Guesser,
    inputs: &mut Values,
    notes: &mut Notes,
) -> Supplied {
    let mut supplied = Supplied::default();
    let mut values = Values::new();
    // With Cloud Posse's labels all parts of a name are optional, but one must be given.
    let is_unset = |name: &str| {
        !inputs.contains_key(name)
            && root.named("variable", name).and_then(|own| own.constant("default")) == Some(Value::Null)
    };
    let lacks_a_name = ["namespace", "stage", "name"].into_iter().all(is_unset);
    let needs_stand_in = |value: &Value| value.to_string().contains(".chaos_stand_in");
    for variable in root.blocks("variable") {
        let (name, mut note) =
            (variable.label(), |message: String| notes.add(AssumptionKind::Variable, root, variable, message));
        if let Some((value, file)) = from_files.get(name) {
            note(format!("its value is from {file}"));
            supplied.plain.insert(name.into(), value.clone());
        }
        let is_required = !variable.attributes.contains_key("default")
            || lacks_a_name && name == "name"
            || lessons.iter().any(|own| own.requires(name));
        let address = format!("var.{name}");
        let earlier = assumed.get(crate::EARLIER_OUTPUTS).and_then(|outputs| outputs.get(name)).filter(|_| is_required);
        let written = assumed.get(&address).or(earlier);
        let default = || variable.constant("default").filter(|_| written.is_none() && !is_required);
        if let Some(known) = inputs.get(name).cloned().or_else(default) {
            let fitted = without_ids(guesser, &known, 0);
            if needs_stand_in(&fitted) {
                note("the ids in it are stand-ins' ids".into());
                supplied.plain.remove(name);
                supplied.computed.insert(name.into(), fitted);
            }
        } else if is_required || written.is_some() {
            let shape = &uses.at(&way_to(&["var", name]));
            let guess = match variable.attributes.get("type") {
                Some(declared) => of_type(guesser, name, declared, shape, 0),
                None => guesser.value(name, shape, 0),
            };
            let guess = first_allowed(variable).filter(|_| guess.is_string()).unwrap_or(guess);
            let guess = written.cloned().unwrap_or(guess);
            values.insert(address, guess.clone());
            supplied.guessed.push(name.into());
            if needs_stand_in(&guess) || guess.to_string().contains("${") {
                note("it names stand-ins".into());
                supplied.computed.insert(name.into(), guess);
            } else {
                note(format!("it is taken to be {}", chaos_core::text::shorten(&guess.to_string(), 80)));
                inputs.insert(name.into(), guess.clone());
                supplied.plain.insert(name.into(), guess);
            }
        }
    }
    notes.values.extend(values);
    supplied
}
