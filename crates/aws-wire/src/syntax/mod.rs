//! The four syntaxes of a body, each between bytes and a value of a given shape.

pub mod cbor;
pub mod form;
pub mod json;
pub mod xml;

use serde_json::{Map, Value};

use crate::scalar::mismatch;
use crate::{Error, Kind, MAX_DEPTH, Member, Result, Shape, UNKNOWN};

pub type Fields = Map<String, Value>;

/// A request with an ill-typed member is refused. In a reply, such a number or date is kept with the unknown
/// members, so that one odd field does not hide a whole listing.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Side {
    Request,
    Reply,
}

impl Side {
    fn forgives(self, member: &Member) -> bool {
        self == Self::Reply && member.shape().is_scalar() && member.shape().kind != Kind::String
    }
}

pub fn deeper(depth: usize) -> Result<usize> {
    if depth < MAX_DEPTH { Ok(depth + 1) } else { Err(Error::TooDeep) }
}

/// The members that a structure's value sets, in the model's order. A name that the model lacks is a mistake.
pub fn members_set<'a>(shape: &'a Shape, value: &'a Value) -> Result<Vec<(&'a Member, &'a Value)>> {
    let fields = value.as_object().ok_or_else(|| mismatch(Kind::Structure))?;
    if let Some(stray) = fields.keys().find(|name| *name != UNKNOWN && shape.member(name).is_none()) {
        let alike = shape.members().iter().find(|member| {
            [member.name(), member.wire_name(), member.ec2_name()].iter().any(|name| name.eq_ignore_ascii_case(stray))
        });
        let hint = alike.map(|member| format!("; did you mean {}?", member.name())).unwrap_or_default();
        return Err(Error::Invalid { path: stray.clone(), problem: format!("is not a member{hint}") });
    }
    let set = shape.members().iter().filter_map(|member| Some((member, fields.get(member.name())?)));
    Ok(set.filter(|(_, field)| !field.is_null()).collect())
}

pub fn items(value: &Value) -> Result<&Vec<Value>> {
    value.as_array().ok_or_else(|| mismatch(Kind::List))
}

pub fn entries(value: &Value) -> Result<&Fields> {
    value.as_object().ok_or_else(|| mismatch(Kind::Map))
}

/// Keeps the members that the model lacks, as pairs of a name and what stood on the wire. They are filed under
/// their syntax, since no other can write them.
pub fn keep_unknown(fields: &mut Fields, syntax: &str, pairs: Vec<(String, Value)>) {
    if !pairs.is_empty() {
        let pairs = pairs.into_iter().map(|(name, raw)| Value::Array(vec![name.into(), raw])).collect();
        fields.entry(UNKNOWN).or_insert(Value::Null)[syntax] = pairs;
    }
}

/// What [`keep_unknown`] kept, except where the value has since been given that member.
pub fn unknown<'a>(shape: &'a Shape, value: &'a Value, syntax: &str) -> impl Iterator<Item = (&'a str, &'a Value)> {
    let is_set = move |name: &str| {
        let mut named = shape.members().iter().filter(|member| member.is_in_body() && member.wire_name() == name);
        named.any(|member| !value[member.name()].is_null())
    };
    let pairs = value[UNKNOWN][syntax].as_array().into_iter().flatten();
    pairs.filter_map(|pair| Some((pair[0].as_str()?, &pair[1]))).filter(move |(name, _)| !is_set(name))
}
