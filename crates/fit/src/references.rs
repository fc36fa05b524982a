//! The references in expressions, each as a way from a name to a value.

use hcl_edit::expr::{Expression, FuncCall, ObjectKey, TraversalOperator};
use hcl_edit::template::Element;
use hcl_edit::visit::{self, Visit};

use crate::shape::{Step, Type, Way, way_to};

/// The way from a name to the value of an expression that only reaches into it.
pub fn steps(expression: &Expression) -> Option<Way> {
    let keyed = |key: &Expression| match key {
        Expression::String(name) => Step::Field(name.value().clone()),
        Expression::Number(_) => Step::Item,
        _ if key.to_string().contains("count.index") => Step::Item,
        _ => Step::Entry,
    };
    match expression {
        Expression::Variable(name) => Some(way_to(&[name.as_str()])),
        Expression::Parenthesis(inside) => steps(inside.inner()),
        Expression::StringTemplate(template) if template.len() == 1 => {
            steps(&template.get(0)?.as_interpolation()?.expr)
        }
        Expression::Traversal(traversal) => {
            let rest = traversal.operators.iter().map(|operator| match operator.value() {
                TraversalOperator::GetAttr(name) => Step::Field(name.as_str().into()),
                TraversalOperator::Index(key) => keyed(key),
                _ => Step::Item,
            });
            // An index into the result of a splat picks the item that the way has already led into.
            let rest = rest.skip(usize::from(is_splat(&traversal.expr)));
            Some(steps(&traversal.expr)?.into_iter().chain(rest).collect())
        }
        Expression::FuncCall(call) if call.name.name.as_str() == "split" && call.args.get(0)?.as_str() == Some(",") => {
            Some(steps(call.args.get(1)?)?.into_iter().chain([Step::Split]).collect())
        }
        Expression::FuncCall(call) => {
            let last = match call.name.name.as_str() {
                "jsondecode" | "yamldecode" => Some(Step::Decoded),
                "lookup" => Some(keyed(call.args.get(1)?)),
                "element" | "one" => Some(Step::Item).filter(|_| !call.args.get(0).is_some_and(is_splat)),
                "nonsensitive" | "sensitive" | "tolist" | "toset" | "tomap" | "try" => None,
                _ => return None,
            };
            Some(steps(call.args.get(0)?)?.into_iter().chain(last).collect())
        }
        _ => None,
    }
}

/// After a splat, the value is a list although the way leads into one item.
fn is_splat(expression: &Expression) -> bool {
    if let Some(call) = expression.as_func_call().filter(|own| ["tolist", "toset"].contains(&own.name.name.as_str())) {
        return call.args.get(0).is_some_and(is_splat);
    }
    let mut operators = expression.as_traversal().into_iter().flat_map(|own| &own.operators);
    operators.any(|own| matches!(own.value(), TraversalOperator::AttrSplat(_) | TraversalOperator::FullSplat(_)))
}

/// The way to a reference, and one step that says what it must be.
pub fn demanding(expression: &Expression, step: Step) -> Option<Way> {
    let way = steps(expression).filter(|way| way.len() > 1 && !is_splat(expression))?;
    Some(way.into_iter().chain([step]).collect())
}

/// What a function needs its arguments to be.
fn demands(call: &FuncCall) -> Vec<Way> {
    let (step, skipped, taken) = match call.name.name.as_str() {
        "concat" | "setunion" | "setproduct" | "setsubtract" | "coalescelist" => (Step::Item, 0, usize::MAX),
        "distinct" | "compact" | "slice" | "toset" | "tolist" | "sort" | "contains" | "flatten" => (Step::Item, 0, 1),
        "join" => (Step::Item, 1, 1),
        "merge" | "keys" | "values" | "tomap" => (Step::Is(Type::Map), 0, usize::MAX),
        "split" => (Step::Is(Type::Text), 1, 1),
        "cidrsubnet" | "cidrsubnets" | "cidrhost" => (Step::Argument("cidr_block".into()), 0, 1),
        "base64decode" => (Step::Argument("base64".into()), 0, 1),
        "tonumber" | "range" => (Step::Is(Type::Number), 0, 1),
        _ => return Vec::new(),
    };
    call.args.iter().skip(skipped).take(taken).filter_map(|argument| demanding(argument, step.clone())).collect()
}

/// A way that starts at a name which stands for each item of a collection, from that collection instead.
pub fn through(way: Way, name: &[&str], collection: &[Way]) -> Vec<Way> {
    match way.strip_prefix(&way_to(name)[..]) {
        Some(rest) => collection.iter().map(|items| [items, &[Step::Each][..], rest].concat()).collect(),
        None => vec![way],
    }
}

/// What a `for` or a `for_each` goes over, as far as its items are those of a reference.
pub fn collections(expression: &Expression) -> Vec<Way> {
    match expression {
        Expression::Conditional(choice) => {
            [&choice.true_expr, &choice.false_expr].into_iter().flat_map(collections).collect()
        }
        Expression::ForExpr(each) if each.value_expr.as_variable() == Some(&each.intro.value_var) => {
            collections(&each.intro.collection_expr)
        }
        other => Vec::from_iter(steps(other).filter(|way| way.len() > 1 && !is_splat(other))),
    }
}

struct Found {
    ways: Vec<Way>,
    /// Whether to take those too that the code is prepared not to find.
    is_lenient: bool,
}

impl Visit for Found {
    fn visit_expr(&mut self, expression: &Expression) {
        let (first, call) = (self.ways.len(), expression.as_func_call());
        let may_fail = |call: &FuncCall| match call.name.name.as_str() {
            "lookup" => call.args.len() > 2,
            name => ["try", "can"].contains(&name),
        };
        if call.is_some_and(may_fail) && !self.is_lenient {
            return;
        }
        self.ways.extend(steps(expression).filter(|steps| steps.len() > 1));
        self.ways.extend(call.into_iter().flat_map(demands));
        let template = expression.as_string_template().filter(|own| own.len() > 1);
        let gaps = template.into_iter().flatten().filter_map(Element::as_interpolation);
        self.ways.extend(gaps.filter_map(|gap| demanding(&gap.expr, Step::Is(Type::Text))));
        self.ways.extend(expression.as_conditional().and_then(|own| demanding(&own.cond_expr, Step::Is(Type::Flag))));
        visit::visit_expr(self, expression);
        if let Expression::ForExpr(each) = expression {
            let (inside, items) = (self.ways.split_off(first), collections(&each.intro.collection_expr));
            self.ways.extend(demanding(&each.intro.collection_expr, Step::Each));
            self.ways.extend(inside.into_iter().flat_map(|way| through(way, &[each.intro.value_var.as_str()], &items)));
        }
    }
}

pub fn ways_in(expression: &Expression, is_lenient: bool) -> Vec<Way> {
    let mut found = Found { ways: Vec::new(), is_lenient };
    found.visit_expr(expression);
    found.ways
}

/// The leading names of each reference in an expression.
pub fn names_in(expression: &Expression) -> Vec<Vec<String>> {
    let name = |step| if let Step::Field(name) = step { Some(name) } else { None };
    ways_in(expression, true).into_iter().map(|steps| steps.into_iter().map_while(name).collect()).collect()
}

pub fn key_name(key: &ObjectKey) -> Option<&str> {
    key.as_ident().map(|name| name.as_str()).or_else(|| key.as_expr()?.as_str())
}

/// Each reference whose value becomes a part of an expression's, with the way to that part after `place`.
pub fn parts(expression: &Expression, place: Way) -> Vec<(Way, Way)> {
    let within = |step: Step| [&place[..], &[step]].concat();
    let alike = |all: Vec<&Expression>| all.into_iter().flat_map(|own| parts(own, place.clone())).collect();
    match expression {
        Expression::Parenthesis(inside) => alike(vec![inside.inner()]),
        Expression::Conditional(choice) => alike(vec![&choice.true_expr, &choice.false_expr]),
        Expression::Array(items) => items.iter().flat_map(|item| parts(item, within(Step::Item))).collect(),
        Expression::Object(fields) => {
            let step = |key| key_name(key).map_or(Step::Entry, |name| Step::Field(name.into()));
            fields.iter().flat_map(|(key, value)| parts(value.expr(), within(step(key)))).collect()
        }
        Expression::ForExpr(each) => {
            let (name, items) = ([each.intro.value_var.as_str()], collections(&each.intro.collection_expr));
            let from_items =
                |(from, to): (Way, Way)| through(from, &name, &items).into_iter().map(move |own| (own, to.clone()));
            parts(&each.value_expr, within(Step::Each)).into_iter().flat_map(from_items).collect()
        }
        Expression::FuncCall(call)
            if ["try", "coalesce", "merge", "concat", "compact", "distinct"].contains(&call.name.name.as_str()) =>
        {
            // What the others bring, one of them need not have.
            let is_shared = call.name.name.as_str() == "merge" && call.args.len() > 1;
            alike(call.args.iter().filter(|own| !is_shared || own.is_object()).collect())
        }
        _ if is_splat(expression) => Vec::from_iter(steps(expression).map(|from| (from, within(Step::Item)))),
        _ => Vec::from_iter(steps(expression).map(|from| (from, place))),
    }
}
