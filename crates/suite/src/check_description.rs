//! Checks resources and references as they stand at one point of a scenario.

use std::collections::HashMap;

use indexmap::IndexMap;
use petgraph::graph::DiGraph;
use serde_json::{Value, json};

use super::catalog::{Attribute, COMMON_KEYS, EITHER, ResourceType, Shape, TYPES};
use super::description::Draft;
use super::model::ResourceSpec;
use super::problem::{Place, Problem};
use super::reference::{Expr, Piece, Reference, pieces, references};
use super::scalars::Span;
use chaos_core::text::{plain, suggest};

use super::given;

const BUILT_IN: [&str; 5] = ["var", "env", "run", "scenario", "output"];

/// What references can see.
pub struct Scope<'a> {
    pub draft: &'a Draft,
    pub given: &'a IndexMap<String, ResourceSpec>,
    pub saved: &'a [String],
    pub vocabulary: &'a chaos_core::cloud::Vocabulary,
}

fn type_of(spec: &ResourceSpec) -> Option<&'static ResourceType> {
    ResourceType::named(spec.get("type")?.as_str()?)
}

pub fn check_name(name: &str, place: &Place) -> Result<(), Problem> {
    let is_plain = name.starts_with(|c: char| c.is_alphabetic() || c == '_')
        && name.chars().all(|c| c.is_alphanumeric() || "_-".contains(c));
    if is_plain && !BUILT_IN.contains(&name) {
        return Ok(());
    }
    let hint =
        format!("start with a letter, go on with letters, digits, `_` or `-`, and avoid {}", BUILT_IN.join(", "));
    Err(Problem::at(place, format!("`{name}` cannot be used as a name"), hint).on_key())
}

impl Scope<'_> {
    pub fn check_references(&self, value: &Value, place: &Place) -> Result<(), Problem> {
        match value {
            Value::Array(items) => {
                (0..).zip(items).try_for_each(|(index, item)| self.check_references(item, &place.item(index)))
            }
            Value::Object(fields) => {
                fields.iter().try_for_each(|(key, field)| self.check_references(field, &place.key(key)))
            }
            Value::String(text) => {
                let hint = "write `${name.attribute}`, or `$${` for a literal `${`";
                for piece in pieces(text).map_err(|message| Problem::at(place, message, hint))? {
                    if let Piece::Reference(reference) = piece {
                        self.check_reference(&reference, place)?;
                    }
                }
                let expanded = self.draft.expand(value, &mut |_| Ok(None));
                expanded
                    .map(drop)
                    .map_err(|error| Problem::at(place, error.to_string(), "check the variables that it is made of"))
            }
            _ => Ok(()),
        }
    }

    fn check_reference(&self, reference: &Reference, place: &Place) -> Result<(), Problem> {
        let Reference { head, tail } = reference;
        let one_of = |what, word: &str, choices: Vec<&str>| match choices.contains(&word) {
            true => Ok(()),
            false => Err(Problem::at(place, format!("unknown {what} `{word}` in {reference}"), suggest(word, choices))),
        };
        let has_program = !self.draft.programs.is_empty();
        match (head.as_str(), self.draft.resources.get(head).or(self.given.get(head))) {
            ("var", _) => one_of(
                "variable",
                tail.split('.').next().unwrap_or(tail),
                self.draft.vars.keys().map(String::as_str).collect(),
            ),
            ("run", _) => one_of("attribute", tail, vec!["id", "region"]),
            ("scenario", _) => one_of("attribute", tail, vec!["id"]),
            ("env", _) if super::is_cloud_credential(tail) => Err(Problem::at(
                place,
                format!("{reference} would hand a real credential to the tool"),
                "chaos gives the tool throwaway ones; remove it",
            )),
            ("env", _) if std::env::var(tail).is_err() => Err(Problem::at(
                place,
                format!("the environment variable {tail} is not set"),
                "set it, or use a variable and --var",
            )),
            ("env", _) => Ok(()),
            // Only the folder knows its outputs.
            (_, Some(spec)) if given::stack_dir(spec).is_some() => Ok(()),
            (_, Some(spec)) if self.members_of(head, spec).is_some() => {
                one_of("attribute", tail, given::ATTRIBUTES.into())
            }
            (_, Some(spec)) => {
                type_of(spec).map_or(Ok(()), |kind| one_of("attribute", tail, kind.referable().collect()))
            }
            _ if self.saved.contains(head) => one_of("attribute", tail, vec!["id"]),
            // Only the program knows its outputs and addresses.
            _ if has_program
                && (head == "output"
                    || tail.contains('.')
                    || self.draft.programs.keys().any(|key| !matches!(key.as_str(), "terraform" | "tofu"))) =>
            {
                Ok(())
            }
            _ => {
                let names = self.draft.resources.keys().chain(self.given.keys()).chain(self.saved);
                one_of("name", head, names.map(String::as_str).chain(["var", "env", "run", "scenario"]).collect())
            }
        }
    }

    /// `places` says where each resource was last written.
    pub fn check_resources(
        &self,
        specs: &IndexMap<String, ResourceSpec>,
        places: &dyn Fn(&str) -> Place,
    ) -> Vec<Problem> {
        let each = specs.iter().filter_map(|(name, spec)| self.check_resource(name, spec, &places(name)).err());
        each.chain(check_cycles(specs, places)).collect()
    }

    /// The members of the call that makes it, if it is given and of a kind that one call makes.
    fn members_of(&self, name: &str, spec: &ResourceSpec) -> Option<Vec<String>> {
        given::called_type(spec).filter(|_| self.given.contains_key(name)).and_then(self.vocabulary.members_of)
    }

    fn check_resource(&self, name: &str, spec: &ResourceSpec, place: &Place) -> Result<(), Problem> {
        check_name(name, place)?;
        if let Some(dir) = given::stack_dir(spec).filter(|_| self.given.contains_key(name)) {
            let keys = [given::STACK, "vars", "depends_on"];
            if let Some(key) = spec.keys().find(|key| !keys.contains(&key.as_str())) {
                return Err(Problem::unknown(&place.key(key), "key", key, keys).on_key());
            }
            if !dir.is_dir() {
                let message = format!("the folder {} does not exist", dir.display());
                return Err(Problem::at(&place.key(given::STACK), message, "paths are relative to the suite file"));
            }
            return spec.iter().try_for_each(|(key, value)| {
                self.check_references(value, &place.key(key)).and(self.check_common_key(key, value, &place.key(key)))
            });
        }
        if let Some(members) = self.members_of(name, spec) {
            return spec.iter().try_for_each(|(key, value)| {
                if !given::OWN_KEYS.contains(&key.as_str()) && given::member_for(key, &members).is_none() {
                    let choices = members.iter().map(String::as_str).chain(given::OWN_KEYS);
                    return Err(Problem::unknown(&place.key(key), "key", key, choices).on_key());
                }
                self.check_references(value, &place.key(key)).and(self.check_common_key(key, value, &place.key(key)))
            });
        }
        let Some(kind) = type_of(spec) else {
            return Err(match spec.get("type") {
                Some(named) => Problem::unknown(
                    &place.key("type"),
                    "resource type",
                    &plain(named),
                    TYPES.iter().map(|kind| kind.name),
                ),
                None => {
                    Problem::at(place, format!("the resource `{name}` has no `type`"), "add one, such as `type: vpc`")
                }
            });
        };
        for (key, value) in spec {
            self.check_references(value, &place.key(key))?;
            self.check_common_key(key, value, &place.key(key))?;
        }
        let own = spec.iter().filter(|(key, _)| !COMMON_KEYS.contains(&key.as_str()));
        let expand =
            |(key, value): (&String, _)| Some((key.clone(), self.draft.expand(value, &mut |_| Ok(None)).ok()?));
        check_fields(&own.filter_map(expand).collect(), kind.attributes, &COMMON_KEYS, place)?;
        match EITHER.iter().find(|(name, _)| *name == kind.name) {
            Some((_, [a, b])) if [a, b].iter().all(|key| spec.get(**key).is_none_or(Value::is_null)) => {
                Err(Problem::at(
                    place,
                    format!("the {} `{name}` is incomplete", kind.name),
                    format!("give it `{a}` or `{b}`"),
                ))
            }
            _ => Ok(()),
        }
    }

    fn check_common_key(&self, key: &str, value: &Value, place: &Place) -> Result<(), Problem> {
        let Some(value) = self.draft.expand(value, &mut |_| Ok(None)).ok().and_then(|expr| expr.evaluate(&|_| None))
        else {
            return Ok(());
        };
        match (key, &value) {
            (_, Value::Null) => Ok(()),
            ("create_before_destroy", _) => check_shape(&Expr::Scalar(value.clone()), Shape::Flag, place),
            ("depends_on", Value::Array(names)) => (0..).zip(names).try_for_each(|(index, name)| {
                let known = || self.draft.resources.keys().chain(self.given.keys()).map(String::as_str);
                match known().any(|known| name == known) {
                    true => Ok(()),
                    false => Err(Problem::unknown(&place.item(index), "resource", &plain(name), known())),
                }
            }),
            ("depends_on", _) => Err(Problem::at(place, "`depends_on` is not a list", "write `depends_on: [name]`")),
            ("timeouts", Value::Object(timeouts)) => timeouts.iter().try_for_each(|(operation, span)| {
                let (place, operations) = (place.key(operation), ["create", "update", "delete"]);
                if !operations.contains(&operation.as_str()) {
                    return Err(Problem::unknown(&place, "key", operation, operations).on_key());
                }
                Span::parse(&plain(span)).map(drop).map_err(|error| {
                    let (message, hint) = error.split_once('\n').unwrap_or((&error, ""));
                    Problem::at(&place, message, hint)
                })
            }),
            ("timeouts", _) => Err(Problem::at(place, "`timeouts` is not a map", "write `timeouts: {delete: 5m}`")),
            _ => Ok(()),
        }
    }
}

fn check_fields(
    fields: &IndexMap<String, Expr>,
    known: &[Attribute],
    also: &[&str],
    place: &Place,
) -> Result<(), Problem> {
    for (key, value) in fields {
        let Some(attribute) = known.iter().find(|attribute| attribute.name == key) else {
            let choices = known.iter().map(|attribute| attribute.name).chain(also.iter().copied());
            return Err(Problem::unknown(&place.key(key), "key", key, choices).on_key());
        };
        check_shape(value, attribute.shape, &place.key(key))?;
    }
    let is_set = |name: &str| fields.get(name).is_some_and(|value| *value != Expr::Scalar(Value::Null));
    match known.iter().find(|attribute| attribute.is_required && !is_set(attribute.name)) {
        Some(missing) => Err(Problem::at(place, format!("`{}` is missing", missing.name), "add it here")),
        None => Ok(()),
    }
}

fn check_shape(expr: &Expr, shape: Shape, place: &Place) -> Result<(), Problem> {
    let wrong = |expected: &str, hint: &str| {
        let found = expr.evaluate(&|_| None).map_or("this".into(), |value| format!("`{}`", plain(&value)));
        Err(Problem::at(place, format!("{found} is not {expected}"), hint))
    };
    let text = if let Expr::Scalar(value) = expr { Some(plain(value)) } else { None };
    match (shape, expr, text.as_deref()) {
        (_, Expr::Template(_) | Expr::Scalar(Value::Null), _) | (Shape::Text, Expr::Scalar(_), _) => Ok(()),
        (Shape::Cidr, _, Some(text)) if text.parse::<ipnet::IpNet>().is_ok() => Ok(()),
        (Shape::Flag, _, Some("true" | "false")) => Ok(()),
        (Shape::Number, _, Some(text)) if text.parse::<i32>().is_ok() => Ok(()),
        (Shape::Texts, Expr::List(items), _) => (0..).zip(items).try_for_each(|(index, item)| {
            let shape = if place == &place.outwards().nth(1).unwrap_or_default().key("cidr_blocks") {
                Shape::Cidr
            } else {
                Shape::Text
            };
            check_shape(item, shape, &place.item(index))
        }),
        (Shape::Tags, Expr::Map(tags), _) => {
            tags.iter().try_for_each(|(key, value)| check_shape(value, Shape::Text, &place.key(key)))
        }
        (Shape::Blocks(known), Expr::List(blocks), _) => (0..).zip(blocks).try_for_each(|(index, block)| match block {
            Expr::Map(fields) => check_fields(fields, known, &[], &place.item(index)),
            _ => wrong("a list of maps", "write `[{key: value}]`"),
        }),
        (Shape::Text, ..) => wrong("a single value", "remove the brackets"),
        (Shape::Cidr, ..) => wrong("a CIDR block", "write an address and a prefix length, such as 10.0.0.0/16"),
        (Shape::Flag, ..) => wrong("a boolean", "write `true` or `false`"),
        (Shape::Number, ..) => wrong("a whole number", "write digits only"),
        (Shape::Texts, ..) => wrong("a list", "write `[a, b]`"),
        (Shape::Tags, ..) => wrong("a map", "write `{Name: value}`"),
        (Shape::Blocks(_), ..) => wrong("a list of maps", "write `[{key: value}]`"),
    }
}

/// The names that a resource refers to or depends on.
pub fn mentioned(spec: &ResourceSpec) -> Vec<String> {
    let declared = spec.get("depends_on").and_then(Value::as_array).into_iter().flatten().map(plain);
    references(&json!(spec)).into_iter().map(|reference| reference.head).chain(declared).collect()
}

fn check_cycles(specs: &IndexMap<String, ResourceSpec>, places: &dyn Fn(&str) -> Place) -> Option<Problem> {
    let mut graph = DiGraph::<&str, ()>::new();
    let nodes: HashMap<&str, _> = specs.keys().map(|name| (name.as_str(), graph.add_node(name))).collect();
    for (name, spec) in specs {
        let needed = mentioned(spec).into_iter().filter_map(|other| nodes.get(other.as_str()));
        graph.extend_with_edges(needed.map(|other| (nodes[name.as_str()], *other)));
    }
    let mut cycle = petgraph::algo::kosaraju_scc(&graph)
        .into_iter()
        .find(|group| group.len() > 1 || graph.contains_edge(group[0], group[0]))?;
    cycle.sort();
    let names: Vec<&str> = cycle.iter().map(|node| graph[*node]).collect();
    let message = format!("these resources depend on each other in a cycle: {}", names.join(", "));
    Some(Problem::at(&places(names[0]), message, "remove one of the references or `depends_on` entries"))
}
