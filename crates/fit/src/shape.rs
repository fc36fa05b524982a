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

pub fn all_steps(expression: &Expression) -> Vec<Vec<Step>> {
    struct Found(Vec<Vec<Step>>);
    impl Visit for Found {
        fn visit_expr(&mut self, expression: &Expression) {
            self.0.extend(steps(expression).filter(|steps| steps.len() > 1));
            let joins = expression
                .as_func_call()
                .filter(|call| matches!(call.name.name.as_str(), "concat" | "join" | "distinct" | "compact" | "slice"));
            let lists = joins
                .into_iter()
                .flat_map(|call| call.args.iter().skip(usize::from(call.name.name.as_str() == "join")));
            self.0.extend(lists.filter_map(as_list));
            visit::visit_expr(self, expression);
        }
    }
    let mut found = Found(Vec::new());
    found.visit_expr(expression);
    found.0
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
    let blocks = module.all_blocks().flat_map(chaos_hcl::Block::and_inner);
    let ways = blocks.flat_map(|block| &block.attributes).flat_map(|(name, expression)| {
        let takes_list = LIST_ARGUMENTS.iter().any(|ending| name.ends_with(ending));
        all_steps(expression).into_iter().chain(as_list(expression).filter(|_| takes_list))
    });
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
