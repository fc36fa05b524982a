//! What a value must look like, going by how a module uses it.

use std::collections::BTreeMap;

use chaos_hcl::Module;
use hcl_edit::expr::{Expression, TraversalOperator};
use hcl_edit::visit::{self, Visit};

const ALIAS_LIMIT: usize = 6;
/// How the names of arguments end that take a list.
const LIST_ARGUMENTS: [&str; 10] = [
    "_ids",
    "_arns",
    "_list",
    "actions",
    "cidr_blocks",
    "identifiers",
    "resources",
    "security_groups",
    "subnets",
    "values",
];

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Step {
    Field(String),
    /// By a number, or all of them.
    Item,
    /// By a key that is computed.
    Entry,
    /// Each in turn, of a list or of a map.
    Each,
    /// Through `jsondecode`.
    Decoded,
}

#[derive(Debug, Default)]
pub struct Shape(pub BTreeMap<Step, Shape>);

impl Shape {
    pub fn add(&mut self, steps: &[Step]) {
        steps.iter().fold(self, |shape, step| shape.0.entry(step.clone()).or_default());
    }
}

/// The way from a name to the value of an expression that only reaches into it.
fn steps(expression: &Expression) -> Option<Vec<Step>> {
    let keyed = |key: &Expression| match key {
        Expression::String(name) => Step::Field(name.value().clone()),
        Expression::Number(_) => Step::Item,
        _ if key.to_string().contains("count.index") => Step::Item,
        _ => Step::Entry,
    };
    match expression {
        Expression::Variable(name) => Some(vec![Step::Field(name.as_str().into())]),
        Expression::Parenthesis(inside) => steps(inside.inner()),
        Expression::Traversal(traversal) => {
            let rest = traversal.operators.iter().map(|operator| match operator.value() {
                TraversalOperator::GetAttr(name) => Step::Field(name.as_str().into()),
                TraversalOperator::Index(key) => keyed(key),
                _ => Step::Item,
            });
            Some(steps(&traversal.expr)?.into_iter().chain(rest).collect())
        }
        Expression::FuncCall(call) => {
            let last = match call.name.name.as_str() {
                "jsondecode" | "yamldecode" => Some(Step::Decoded),
                "lookup" => Some(keyed(call.args.get(1)?)),
                "element" | "one" => Some(Step::Item),
                "nonsensitive" | "sensitive" | "tolist" | "toset" | "tomap" | "try" => None,
                _ => return None,
            };
            Some(steps(call.args.get(0)?)?.into_iter().chain(last).collect())
        }
        _ => None,
    }
}

fn as_list(expression: &Expression) -> Option<Vec<Step>> {
    let way = steps(expression).filter(|way| way.len() > 1 && !way.contains(&Step::Item))?;
    Some(way.into_iter().chain([Step::Item]).collect())
}

/// A way that starts at a name which stands for each item of a collection, from that collection instead.
fn through(way: Vec<Step>, name: &[&str], collection: &[Vec<Step>]) -> Vec<Vec<Step>> {
    let start: Vec<Step> = name.iter().map(|own| Step::Field(own.to_string())).collect();
    match way.strip_prefix(&start[..]).filter(|rest| !rest.is_empty()) {
        Some(rest) => collection.iter().map(|items| [items, &[Step::Each][..], rest].concat()).collect(),
        None => vec![way],
    }
}

/// What a `for` or a `for_each` goes over, as far as its items are those of a reference.
fn collections(expression: &Expression) -> Vec<Vec<Step>> {
    match expression {
        Expression::Conditional(choice) => {
            [&choice.true_expr, &choice.false_expr].into_iter().flat_map(collections).collect()
        }
        Expression::ForExpr(each) if each.value_expr.as_variable() == Some(&each.intro.value_var) => {
            collections(&each.intro.collection_expr)
        }
        other => Vec::from_iter(steps(other).filter(|way| way.len() > 1)),
    }
}

pub fn all_steps(expression: &Expression) -> Vec<Vec<Step>> {
    struct Found(Vec<Vec<Step>>);
    impl Visit for Found {
        fn visit_expr(&mut self, expression: &Expression) {
            let first = self.0.len();
            self.0.extend(steps(expression).filter(|steps| steps.len() > 1));
            let joins = expression
                .as_func_call()
                .filter(|call| matches!(call.name.name.as_str(), "concat" | "join" | "distinct" | "compact" | "slice"));
            let lists = joins
                .into_iter()
                .flat_map(|call| call.args.iter().skip(usize::from(call.name.name.as_str() == "join")));
            self.0.extend(lists.filter_map(as_list));
            visit::visit_expr(self, expression);
            if let Expression::ForExpr(each) = expression {
                let (inside, items) = (self.0.split_off(first), collections(&each.intro.collection_expr));
                self.0
                    .extend(inside.into_iter().flat_map(|way| through(way, &[each.intro.value_var.as_str()], &items)));
            }
        }
    }
    let mut found = Found(Vec::new());
    found.visit_expr(expression);
    found.0
}

/// The ways in a block and in those inside it.
fn ways_in(block: &chaos_hcl::Block) -> Vec<Vec<Step>> {
    let own = block.attributes.iter().flat_map(|(name, expression)| {
        let takes_list = LIST_ARGUMENTS.iter().any(|ending| name.ends_with(ending));
        all_steps(expression).into_iter().chain(as_list(expression).filter(|_| takes_list))
    });
    let ways = own.chain(block.blocks.iter().flat_map(ways_in));
    let Some(items) = block.attributes.get("for_each").map(collections) else { return ways.collect() };
    let name = if block.kind == "dynamic" { block.label() } else { "each" };
    ways.flat_map(|way| through(way, &[name, "value"], &items)).collect()
}

/// The leading names of each reference in an expression.
pub fn names_in(expression: &Expression) -> Vec<Vec<String>> {
    let name = |step| if let Step::Field(name) = step { Some(name) } else { None };
    all_steps(expression).into_iter().map(|steps| steps.into_iter().map_while(name).collect()).collect()
}

/// Every reference of a module as one tree, with locals that only stand for a reference followed.
pub fn uses(module: &Module) -> Shape {
    let alias = |name: &str| module.blocks("locals").find_map(|locals| steps(locals.attributes.get(name)?));
    let mut all = Shape::default();
    let ways = module.all_blocks().flat_map(ways_in);
    for mut way in ways {
        for _ in 0..ALIAS_LIMIT {
            let [Step::Field(head), Step::Field(name), rest @ ..] = &way[..] else { break };
            let Some(start) = (head == "local").then(|| alias(name)).flatten() else { break };
            way = [&start, rest].concat();
        }
        all.add(&way);
    }
    all
}

pub fn at<'a>(shape: &'a Shape, names: &[String]) -> Option<&'a Shape> {
    names.iter().try_fold(shape, |outer, name| outer.0.get(&Step::Field(name.clone())))
}
