//! Patch operations, by which every update is made. A value comes as text, and the API model says what it is.

use chaos_aws_wire::{Kind as ShapeKind, Shape};

use super::*;

pub struct Patch<'a> {
    pub op: &'a str,
    pub path: &'a str,
    pub value: Option<&'a str>,
}

pub fn all(input: &Value) -> impl Iterator<Item = Patch<'_>> {
    let operations = path::items(input, "patchOperations").into_iter();
    operations.map(|own| Patch { op: text(own, "op"), path: text(own, "path"), value: own["value"].as_str() })
}

/// What the action being answered changes, which is also its reply.
pub fn target(scene: &Scene) -> Outcome<&'static Shape> {
    let operation = chaos_aws_wire::Service::named(SERVICE.id).and_then(|service| service.operation(scene.action()));
    operation.and_then(|own| own.output().ok()).map_or_else(|| not_modelled("this update"), Ok)
}

pub fn apply_all(shape: &'static Shape, target: &mut Value, input: &Value) -> Outcome<()> {
    all(input).try_for_each(|patch| patch.apply(shape, target))
}

pub fn record(scene: &mut Scene, record: &mut Record, input: &Value) -> Outcome<()> {
    apply_all(target(scene)?, &mut record.fields, input)
}

pub fn entry(scene: &mut Scene, input: &Value) -> Outcome {
    let shape = target(scene)?;
    entry::update(scene, SERVICE.id, input, |entry| apply_all(shape, entry, input))
}

/// What no patch may change.
const FIXED: [&str; 9] =
    ["id", "tags", "createdDate", "rootResourceId", "stageName", "domainName", "responseType", "status", "path"];

impl Patch<'_> {
    pub fn apply(&self, shape: &'static Shape, target: &mut Value) -> Outcome<()> {
        let steps: Vec<_> =
            self.path.split('/').skip(1).map(|step| step.replace("~1", "/").replace("~0", "~")).collect();
        match steps.first() {
            Some(first) if !FIXED.iter().any(|own| own.eq_ignore_ascii_case(first)) => {
                self.apply_at(shape, target, &steps)
            }
            _ => self.refused(),
        }
    }

    pub fn refused<T>(&self) -> Outcome<T> {
        invalid(format!("Invalid patch path {}", self.path))
    }

    pub fn apply_at(&self, shape: &'static Shape, target: &mut Value, steps: &[String]) -> Outcome<()> {
        if !["add", "remove", "replace"].contains(&self.op) {
            return not_modelled(format!("the patch operation '{}'", self.op));
        }
        match (shape.kind, steps, shape.element()) {
            (ShapeKind::List, [] | [_], Some(item)) if item.kind == ShapeKind::String => {
                self.edit_list(target, steps.first())
            }
            (_, [], _) if self.op == "remove" => *target = Value::Null,
            (kind, [], _) => *target = self.scalar(kind)?,
            (ShapeKind::Structure, [name, rest @ ..], _) => {
                let Some(member) = shape.members().iter().find(|own| own.name().eq_ignore_ascii_case(name)) else {
                    return self.refused();
                };
                self.apply_at(member.shape(), path::place(target, member.name()), rest)?;
            }
            (ShapeKind::Map, [key], Some(item)) if item.kind != ShapeKind::Structure => {
                let value = if item.kind == ShapeKind::String {
                    json!(self.value.unwrap_or_default())
                } else {
                    self.scalar(item.kind)?
                };
                let mut entries = target.as_object().cloned().unwrap_or_default();
                match self.op == "remove" || value.is_null() {
                    true => entries.shift_remove(key),
                    false => entries.insert(key.clone(), value),
                };
                *target = entries.into();
            }
            _ => return self.refused(),
        }
        Ok(())
    }

    /// An item is named by the path's last step or by the value. A replace may also give its position.
    fn edit_list(&self, list: &mut Value, step: Option<&String>) {
        let (mut items, value) = (path::texts(list, ""), self.value.unwrap_or_default());
        let named = step.map_or(value, String::as_str);
        let position = items.iter().position(|own| own == named);
        match (self.op, position.or(named.parse().ok().filter(|at| *at < items.len()))) {
            ("remove", _) if named.is_empty() => items.clear(),
            ("remove", _) => items.retain(|own| own != named),
            ("replace", Some(at)) => items[at] = value.into(),
            _ => items.extend(position.is_none().then(|| named.into())),
        }
        *list = items.into();
    }

    /// An empty value clears a member.
    fn scalar(&self, kind: ShapeKind) -> Outcome {
        let Some(value) = self.value.filter(|value| !value.is_empty()) else { return Ok(Value::Null) };
        let parsed = match kind {
            ShapeKind::String => Some(value.into()),
            ShapeKind::Boolean => Some(value.eq_ignore_ascii_case("true").into()),
            ShapeKind::Integer => value.parse::<i64>().ok().map(Value::from),
            ShapeKind::Float => value.parse::<f64>().ok().map(Value::from),
            _ => return self.refused(),
        };
        parsed.map_or_else(|| invalid(format!("Invalid value '{value}' specified for patch path {}", self.path)), Ok)
    }
}
