//! Leading a module's references to what has taken the place of their targets.

use std::collections::{BTreeMap, HashMap};

use hcl_edit::expr::{Expression, Object, ObjectKey, Traversal, TraversalOperator};
use hcl_edit::visit_mut::{self, VisitMut};
use hcl_edit::{Decorate, Decorated, Ident, structure};

use crate::guess::Guesser;
use crate::rewrite::{as_code, local_name};
use crate::stand_ins::through_alias;

/// Points references at the locals, and ids that are written out at stand-ins.
pub struct References<'a> {
    pub locals: &'a BTreeMap<Vec<String>, String>,
    pub guesser: &'a Guesser<'a>,
    pub workspace: Option<&'a str>,
    /// Each with its number among those of its kind, so that two subnets stay two.
    pub ids: HashMap<String, usize>,
    /// Of the provider of the block that is being visited.
    pub alias: Option<String>,
}

impl VisitMut for References<'_> {
    fn visit_expr_mut(&mut self, expression: &mut Expression) {
        if let Some(id) = expression.as_str().filter(|text| self.guesser.for_id(text, 0).is_some()) {
            let alike = self.ids.keys().filter(|other| other.split('-').next() == id.split('-').next()).count();
            let stand_in = self.guesser.for_id(id, *self.ids.entry(id.into()).or_insert(alike));
            if let Some(mut new) =
                stand_in.and_then(|own| through_alias(&as_code(&own), self.alias.as_deref()).parse::<Expression>().ok())
            {
                *new.decor_mut() = expression.decor().clone();
                *expression = new;
            }
        }
        if let Some(name) = self.workspace.filter(|_| crate::workspace::is_named_by(expression)) {
            *expression = Expression::from(name).decorated(expression.decor().clone());
        }
        visit_mut::visit_expr_mut(self, expression);
    }

    /// An instance of a resource can be depended on, and an item of a local cannot.
    fn visit_attr_mut(&mut self, mut attribute: structure::AttributeMut) {
        self.visit_expr_mut(attribute.value_mut());
        if attribute.has_key("depends_on")
            && let Expression::Array(items) = attribute.value_mut()
        {
            for item in items.iter_mut() {
                if let Expression::Traversal(own) = item
                    && own.expr.as_variable().is_some_and(|head| head.as_str() == "local")
                {
                    own.operators.truncate(1);
                }
            }
        }
    }

    /// The walk does not enter keys, since they cannot be changed in place.
    fn visit_object_mut(&mut self, object: &mut Object) {
        let entries: Vec<_> = object.iter().map(|(key, value)| (key.clone(), value.clone())).collect();
        object.clear();
        for (mut key, mut value) in entries {
            if let ObjectKey::Expression(computed) = &mut key
                && computed.as_str().is_none()
            {
                self.visit_expr_mut(computed);
            }
            self.visit_object_value_mut(&mut value);
            object.insert(key, value);
        }
    }

    fn visit_traversal_mut(&mut self, traversal: &mut Traversal) {
        let fields = traversal.operators.iter().map_while(|operator| match operator.value() {
            TraversalOperator::GetAttr(name) => Some(name.as_str().to_owned()),
            _ => None,
        });
        if let Expression::Variable(head) = &mut traversal.expr {
            let names: Vec<String> = [head.as_str().to_owned()].into_iter().chain(fields).collect();
            if let Some(replaced) =
                [2, 3].into_iter().filter_map(|length| names.get(..length)).find(|own| self.locals.contains_key(*own))
            {
                *head.value_mut() = Ident::new("local");
                let name = TraversalOperator::GetAttr(Decorated::new(Ident::new_sanitized(local_name(replaced))));
                traversal.operators.splice(..replaced.len() - 1, [Decorated::new(name)]);
            }
        }
        visit_mut::visit_traversal_mut(self, traversal);
    }
}
