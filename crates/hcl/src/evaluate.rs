//! The values of simple expressions: literals, variables, locals, and the usual ways to switch a resource on.
//!
//! Anything else, such as what only the cloud knows, is `None`.

use hcl_edit::expr::{BinaryOp, BinaryOperator, Expression, ObjectKey, TraversalOperator, UnaryOperator};
use hcl_edit::template::Element;
use itertools::Itertools;
use serde_json::{Number, Value};

use super::block::{Block, elements, key_text};
use super::{Index, Module, functions};

pub type Values = serde_json::Map<String, Value>;

/// Locals can refer to each other in circles, or double at every step.
const REFERENCE_LIMIT: usize = 1000;
const DEPTH_LIMIT: usize = 150;

/// A module in its place in the tree of calls.
#[derive(Clone, Copy)]
pub struct Scope<'a> {
    pub(super) index: &'a Index,
    pub(super) position: usize,
    /// The values of the root's variables.
    pub(super) inputs: &'a Values,
}

impl<'a> Scope<'a> {
    pub fn module(self) -> &'a Module {
        &self.index.modules[self.position]
    }

    pub fn attribute(self, block: &Block, name: &str) -> Option<Value> {
        Evaluation::default().value(block.attributes.get(name)?, Some(self))
    }

    pub fn evaluate(self, expression: &Expression) -> Option<Value> {
        Evaluation::default().value(expression, Some(self))
    }

    pub fn variable(self, name: &str) -> Option<Value> {
        Evaluation::default().variable(name, self)
    }

    /// Whether `count` and `for_each`, its own and those of the calls above it, leave at least one of a block.
    pub fn is_enabled(self, block: &Block) -> Option<bool> {
        let own = match ["count", "for_each"].into_iter().find(|name| block.attributes.contains_key(*name)) {
            None => Some(true),
            Some("count") => self.attribute(block, "count").as_ref().and_then(number).map(|count| count > 0.0),
            Some(name) => self.attribute(block, name).as_ref().and_then(length).map(|length| length > 0),
        };
        both(own, self.call().map_or(Some(true), |(caller, call)| caller.is_enabled(call)))
    }

    /// The calling module, and its `module` block.
    pub fn call(self) -> Option<(Self, &'a Block)> {
        self.index.call_of(self.position).map(|(position, call)| (Self { position, ..self }, call))
    }

    /// The module that this one calls by a name, and all that are called from there.
    pub fn beneath(self, call: &str) -> impl Iterator<Item = &'a Module> {
        let path = [&self.module().path[..], &[call.into()]].concat();
        self.index.modules.iter().filter(move |module| module.path.starts_with(&path))
    }
}

pub fn constant(expression: &Expression) -> Option<Value> {
    Evaluation::default().value(expression, None)
}

/// Like [`constant`], but a `${…}` stays in its string as it is written.
pub(super) fn written_value(expression: &Expression) -> Option<Value> {
    Evaluation { keeps_gaps: true, ..Evaluation::default() }.value(expression, None)
}

/// A value from `TF_VAR_…` or `-var`, where lists and maps are written in HCL.
pub fn variable_from_text(text: &str) -> Value {
    let structured = Some(text.trim()).filter(|text| text.starts_with(['[', '{']));
    structured.and_then(|text| constant(&text.parse().ok()?)).unwrap_or(text.into())
}

/// The names in an expression such as `var.db.password`.
pub(super) fn path_of(expression: &Expression) -> Option<Vec<&str>> {
    if let Some([Element::Interpolation(only)]) = elements(expression).as_deref() {
        return path_of(&only.expr);
    }
    let traversal = expression.as_traversal()?;
    let names = traversal.operators.iter().map(|operator| match operator.value() {
        TraversalOperator::GetAttr(name) => Some(name.as_str()),
        _ => None,
    });
    [traversal.expr.as_variable().map(|name| name.as_str())].into_iter().chain(names).collect()
}

/// The `x` of an expression that is just `var.x`.
pub(super) fn variable_named_by(expression: &Expression) -> Option<&str> {
    if let ["var", name] = path_of(expression)?[..] { Some(name) } else { None }
}

#[derive(Default)]
struct Evaluation {
    references: usize,
    depth: usize,
    keeps_gaps: bool,
}

impl Evaluation {
    fn value(&mut self, expression: &Expression, scope: Option<Scope>) -> Option<Value> {
        self.depth += 1;
        let value = if self.depth < DEPTH_LIMIT { self.compute(expression, scope) } else { None };
        self.depth -= 1;
        value
    }

    fn compute(&mut self, expression: &Expression, scope: Option<Scope>) -> Option<Value> {
        let mut value = |inner: &Expression| self.value(inner, scope);
        match expression {
            Expression::Null(_) => Some(Value::Null),
            Expression::Bool(flag) => Some((*flag.value()).into()),
            Expression::Number(written) => written.value().to_string().parse::<Number>().ok().map(Value::Number),
            Expression::String(text) => Some(text.value().as_str().into()),
            Expression::Array(items) => items.iter().map(value).collect(),
            Expression::Object(entries) => {
                let entry = |(key, field): (&ObjectKey, &hcl_edit::expr::ObjectValue)| {
                    let key = key_text(key).map(String::from).or_else(|| text(&value(key.as_expr()?)?))?;
                    Some((key, value(field.expr())?))
                };
                entries.iter().map(entry).collect()
            }
            Expression::Parenthesis(inside) => value(inside.inner()),
            Expression::Conditional(choice) => match flag(&value(&choice.cond_expr)?)? {
                true => value(&choice.true_expr),
                false => value(&choice.false_expr),
            },
            Expression::UnaryOp(operation) => match operation.operator.value() {
                UnaryOperator::Not => Some((!flag(&value(&operation.expr)?)?).into()),
                UnaryOperator::Neg => format!("-{}", value(&operation.expr)?).parse::<Number>().ok().map(Value::Number),
            },
            Expression::BinaryOp(operation) => {
                compare(operation, value(&operation.lhs_expr), value(&operation.rhs_expr)).map(Value::Bool)
            }
            Expression::FuncCall(call) if call.name.name.as_str() == "try" => value(call.args.get(0)?),
            Expression::FuncCall(call) if !call.args.expand_final() => {
                functions::call(call.name.name.as_str(), &call.args.iter().map(value).collect::<Option<Vec<_>>>()?)
            }
            Expression::Traversal(traversal) => {
                let key = |operator: &TraversalOperator| match operator {
                    TraversalOperator::GetAttr(name) => Some(name.as_str().to_owned()),
                    TraversalOperator::Index(key) => text(&value(key)?),
                    _ => None,
                };
                let keys: Vec<String> =
                    traversal.operators.iter().map(|own| own.value()).map(key).collect::<Option<_>>()?;
                let head = traversal.expr.as_variable()?.as_str();
                self.reference(&[head].into_iter().chain(keys.iter().map(String::as_str)).collect_vec(), scope?)
            }
            _ => self.template(&elements(expression)?, scope),
        }
    }

    fn template(&mut self, elements: &[&Element], scope: Option<Scope>) -> Option<Value> {
        if let ([Element::Interpolation(only)], false) = (elements, self.keeps_gaps) {
            return self.value(&only.expr, scope);
        }
        let piece = |element: &&Element| match element {
            Element::Literal(literal) => Some(literal.value().clone()),
            Element::Interpolation(gap) if self.keeps_gaps => Some(format!("${{{}}}", gap.expr)),
            Element::Interpolation(gap) => text(&self.value(&gap.expr, scope)?),
            Element::Directive(_) => None,
        };
        elements.iter().map(piece).collect::<Option<String>>().map(Value::String)
    }

    fn reference(&mut self, path: &[&str], scope: Scope) -> Option<Value> {
        self.references += 1;
        let (whole, keys) = match path {
            _ if self.references > REFERENCE_LIMIT => return None,
            ["var", name, keys @ ..] => (self.variable(name, scope)?, keys),
            ["local", name, keys @ ..] => {
                let written = scope.module().blocks("locals").filter_map(|locals| locals.attributes.get(*name)).last();
                (self.value(written?, Some(scope))?, keys)
            }
            _ => return None,
        };
        keys.iter()
            .try_fold(&whole, |value, key| value.get(key).or_else(|| value.get(key.parse::<usize>().ok()?)))
            .cloned()
    }

    fn variable(&mut self, name: &str, scope: Scope) -> Option<Value> {
        let default = || scope.module().named("variable", name)?.constant("default");
        match scope.call() {
            None => scope.inputs.get(name).cloned().or_else(default),
            Some((caller, call)) => {
                call.attributes.get(name).map_or_else(default, |given| self.value(given, Some(caller)))
            }
        }
    }
}

fn compare(operation: &BinaryOp, left: Option<Value>, right: Option<Value>) -> Option<bool> {
    let [left_flag, right_flag] = [&left, &right].map(|side| side.as_ref().and_then(flag));
    let not = |side: Option<bool>| side.map(|side| !side);
    let order = || number(left.as_ref()?)?.partial_cmp(&number(right.as_ref()?)?);
    // Terraform converts a variable to its type first, so values of two types tell nothing.
    let equal = || {
        let (left, right) = (left.as_ref()?, right.as_ref()?);
        let is_alike = std::mem::discriminant(left) == std::mem::discriminant(right);
        (is_alike || left.is_null() || right.is_null()).then(|| left == right)
    };
    match operation.operator.value() {
        BinaryOperator::And => both(left_flag, right_flag),
        BinaryOperator::Or => not(both(not(left_flag), not(right_flag))),
        BinaryOperator::Eq => equal(),
        BinaryOperator::NotEq => not(equal()),
        BinaryOperator::Less => Some(order()?.is_lt()),
        BinaryOperator::LessEq => Some(order()?.is_le()),
        BinaryOperator::Greater => Some(order()?.is_gt()),
        BinaryOperator::GreaterEq => Some(order()?.is_ge()),
        _ => None,
    }
}

/// False if either is, even when the other is unknown.
fn both(left: Option<bool>, right: Option<bool>) -> Option<bool> {
    if [left, right].contains(&Some(false)) { Some(false) } else { left.and(right) }
}

pub(super) fn text(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        Value::Number(_) | Value::Bool(_) => Some(value.to_string()),
        _ => None,
    }
}

fn flag(value: &Value) -> Option<bool> {
    text(value)?.parse().ok()
}

fn number(value: &Value) -> Option<f64> {
    text(value)?.parse().ok()
}

pub(super) fn length(value: &Value) -> Option<usize> {
    match value {
        Value::Array(items) => Some(items.len()),
        Value::Object(entries) => Some(entries.len()),
        _ => Some(value.as_str()?.chars().count()),
    }
}
