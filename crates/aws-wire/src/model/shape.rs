//! The types of a service's values.

use std::collections::HashSet;
use std::sync::{LazyLock, OnceLock};

use serde::Deserialize;
use serde_json::Value;

use super::SOUND;
use crate::MAX_DEPTH;

pub(super) static NO_MEMBERS: LazyLock<Shape> = LazyLock::new(Shape::default);

/// A service's shapes. Each is a line of JSON, parsed when it is first used: a run needs few of EC2's 4,600.
pub(super) struct Shapes(Vec<(&'static str, OnceLock<Box<Shape>>)>);

impl Shapes {
    pub fn new(mut text: String) -> Self {
        text.shrink_to_fit();
        Self(text.leak().lines().map(|line| (line, OnceLock::new())).collect())
    }

    pub fn get(&'static self, number: usize) -> &'static Shape {
        let (line, parsed) = &self.0[number];
        parsed.get_or_init(|| {
            let mut shape: Box<Shape> = serde_json::from_str(line).expect(SOUND);
            shape.members.iter_mut().for_each(|member| member.shapes = Some(self));
            shape
        })
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    #[default]
    Structure,
    List,
    Map,
    String,
    Boolean,
    #[serde(alias = "long")]
    Integer,
    #[serde(alias = "double")]
    Float,
    Timestamp,
    Blob,
    /// Any JSON.
    Document,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum TimeFormat {
    Iso8601,
    Rfc822,
    UnixTimestamp,
}

/// Where a REST protocol puts a member.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Location {
    #[default]
    Body,
    Uri,
    Querystring,
    Header,
    /// A map, as the headers that start with the member's wire name.
    Headers,
    StatusCode,
}

/// A type, with its constraints. The codec checks types only, and leaves the constraints to its caller.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Shape {
    #[serde(rename = "type")]
    pub kind: Kind,
    /// A structure's members, a list's item, or a map's key and value.
    members: Vec<Member>,
    payload: Option<String>,
    /// A structure of which exactly one member is set.
    pub union: bool,
    pub sensitive: bool,
    pub(crate) time_format: Option<TimeFormat>,
    /// An enum's values. AWS also sends values that are not listed.
    pub values: Vec<String>,
    /// The least value of a number, or length of anything else.
    pub min: Option<f64>,
    pub max: Option<f64>,
    /// A regular expression in Java's dialect.
    pub pattern: Option<String>,
}

/// A member of a structure.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Member {
    #[serde(rename = "n")]
    name: String,
    #[serde(rename = "s")]
    shape: usize,
    #[serde(rename = "w")]
    wire_name: Option<String>,
    #[serde(rename = "f")]
    ec2_name: Option<String>,
    pub(crate) location: Location,
    /// Its items or entries stand directly in the structure, each under the member's name.
    pub(crate) flattened: bool,
    pub(crate) attribute: bool,
    /// The attribute that declares its XML namespace.
    pub(crate) namespace: Option<String>,
    pub required: bool,
    pub(super) token: bool,
    secret: bool,
    #[serde(skip)]
    shapes: Option<&'static Shapes>,
}

impl Member {
    /// Its key in a value.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The name of its XML element, REST JSON field, header or query parameter.
    pub fn wire_name(&self) -> &str {
        self.wire_name.as_deref().unwrap_or(&self.name)
    }

    pub fn shape(&self) -> &'static Shape {
        self.shapes.expect(SOUND).get(self.shape)
    }

    /// Its name among EC2's request parameters.
    pub(crate) fn ec2_name(&self) -> &str {
        self.ec2_name.as_deref().unwrap_or(&self.name)
    }

    pub(crate) fn is_in_body(&self) -> bool {
        self.location == Location::Body
    }
}

impl Shape {
    /// A structure's members, in the model's order.
    pub fn members(&self) -> &[Member] {
        if self.kind == Kind::Structure { &self.members } else { &[] }
    }

    pub fn member(&self, name: &str) -> Option<&Member> {
        self.members().iter().find(|member| member.name == name)
    }

    /// The shape of a list's items or of a map's values.
    pub fn element(&self) -> Option<&'static Shape> {
        matches!(self.kind, Kind::List | Kind::Map).then(|| self.item().shape())
    }

    /// The shape of a map's keys.
    pub fn key_shape(&self) -> Option<&'static Shape> {
        (self.kind == Kind::Map).then(|| self.key().shape())
    }

    /// The member that is the whole body.
    pub fn payload(&self) -> Option<&Member> {
        self.member(self.payload.as_deref()?)
    }

    /// Whether it has a member of this name, at any depth.
    pub fn holds(&self, name: &str) -> bool {
        let mut seen = HashSet::new();
        let mut pending = vec![self];
        while let Some(shape) = pending.pop() {
            if shape.member(name).is_some() {
                return true;
            }
            pending.extend(
                shape.members.iter().filter(|member| seen.insert(member.shape)).map(|member| member.shape() as &Self),
            );
        }
        false
    }

    /// A copy that is fit for a journal. It has no payload of bytes, and `***` stands for whatever is sensitive or
    /// is not in the model, which may be sensitive too.
    pub fn redact(&self, value: &Value) -> Value {
        let mut copy = self.redact_at(value, 0);
        let payload = self.payload().filter(|payload| payload.shape().kind == Kind::Blob);
        if let (Some(payload), Some(fields)) = (payload, copy.as_object_mut()) {
            fields.shift_remove(payload.name());
        }
        copy
    }

    fn redact_at(&self, value: &Value, depth: usize) -> Value {
        let hidden = || Value::from("***");
        let inner = |member: &Member, value| member.shape().redact_at(value, depth + 1);
        match (self.kind, value) {
            _ if self.sensitive || depth > MAX_DEPTH => hidden(),
            (Kind::Structure, Value::Object(fields)) => {
                let shown = |name| self.member(name).filter(|member| !member.secret);
                fields
                    .iter()
                    .map(|(name, field)| (name, shown(name).map_or_else(hidden, |m| inner(m, field))))
                    .collect()
            }
            (Kind::List, Value::Array(items)) => items.iter().map(|item| inner(self.item(), item)).collect(),
            (Kind::Map, Value::Object(entries)) if !self.key().shape().sensitive => {
                entries.iter().map(|(key, entry)| (key, inner(self.item(), entry))).collect()
            }
            (Kind::Structure | Kind::List | Kind::Map, _) => hidden(),
            _ => value.clone(),
        }
    }

    /// The payload, if it is bytes or text and not a document of the protocol.
    pub(crate) fn raw_payload(&self) -> Option<&Member> {
        self.payload().filter(|payload| payload.shape().is_scalar())
    }

    pub(crate) fn is_scalar(&self) -> bool {
        !matches!(self.kind, Kind::Structure | Kind::List | Kind::Map | Kind::Document)
    }

    /// A list's item or a map's value.
    pub(crate) fn item(&self) -> &Member {
        self.members.last().expect(SOUND)
    }

    /// A map's key.
    pub(crate) fn key(&self) -> &Member {
        self.members.first().expect(SOUND)
    }
}
