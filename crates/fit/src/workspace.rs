//! The workspace's name, for a program that looks its settings up by that and has none for the default one.

use chaos_core::assumption::AssumptionKind;
use chaos_hcl::{Block, Index, Values};
use hcl_edit::expr::{Expression, Traversal, TraversalOperator};
use hcl_edit::visit::{self, Visit};
use itertools::Itertools;

use crate::Notes;
use crate::variables::PREFERRED;

pub fn is_named_by(expression: &Expression) -> bool {
    expression.as_traversal().is_some() && expression.to_string().trim() == "terraform.workspace"
}

/// The maps in an expression that the workspace is a key of.
struct Keyed(Vec<Expression>);

impl Visit for Keyed {
    fn visit_expr(&mut self, expression: &Expression) {
        if let Expression::Traversal(whole) = expression {
            let is_key = |step: &TraversalOperator| matches!(step, TraversalOperator::Index(key) if is_named_by(key));
            let before = whole.operators.iter().position(|step| is_key(step.value())).map(|at| &whole.operators[..at]);
            self.0.extend(before.map(|steps| match steps {
                [] => whole.expr.clone(),
                _ => Traversal::new(whole.expr.clone(), steps.to_vec()).into(),
            }));
        } else if let Some(call) = expression.as_func_call().filter(|call| call.name.name.as_str() == "lookup")
            && let Some((map, key)) = call.args.iter().collect_tuple()
        {
            self.0.extend(is_named_by(key).then(|| map.clone()));
        }
        visit::visit_expr(self, expression);
    }
}

pub fn choose(index: &Index, inputs: &Values, notes: &mut Notes) -> Option<String> {
    let root = index.scopes(inputs).next()?;
    let keys_in = |block: &Block| {
        let mut maps = Keyed(Vec::new());
        block.and_inner().into_iter().flat_map(|own| own.attributes.values()).for_each(|own| maps.visit_expr(own));
        let keys = |map: &Expression| Some(root.evaluate(map)?.as_object()?.keys().cloned().collect_vec());
        maps.0.iter().filter_map(keys).find(|keys| keys.iter().all(|key| key != "default"))
    };
    let (block, keys) = root.module().all_blocks().find_map(|block| Some((block, keys_in(block)?)))?;
    let rank = |key: &String| PREFERRED.iter().position(|word| key.contains(word)).unwrap_or(PREFERRED.len());
    let chosen = keys.into_iter().min_by_key(rank)?;
    notes.add(AssumptionKind::Variable, root.module(), block, format!("the workspace is taken to be {chosen}"));
    Some(chosen)
}
