//! What identifies a resource, and the ways in which calls name it.

use serde_json::Value;

use super::Kind;
use crate::path;

/// The account and region that a call is made in.
#[derive(Clone, Debug, PartialEq)]
pub struct Place {
    pub account: String,
    pub region: String,
}

impl Place {
    pub fn partition(&self) -> &'static str {
        crate::partition_of(&self.region)
    }

    /// Fills in `{region}` and `{account}`.
    pub fn fill(&self, template: &str) -> String {
        template.replace("{region}", &self.region).replace("{account}", &self.account)
    }

    /// The ARN for a template such as `sns:{region}:{account}:{id}`.
    pub fn arn(&self, template: &str, id: &str) -> String {
        format!("arn:{}:{}", self.partition(), self.fill(template).replace("{id}", id))
    }
}

/// One resource, for the functions that build a call about it.
#[derive(Clone, Copy)]
pub struct Target<'a> {
    pub kind: &'static Kind,
    pub id: &'a str,
    pub place: &'a Place,
    /// What the kind's read showed. It is null in the read itself.
    pub description: &'a Value,
}

impl Target<'_> {
    pub fn arn(&self) -> String {
        let described = self.kind.id.arn_at.and_then(|at| path::text(self.description, at));
        described.unwrap_or_else(|| self.place.arn(self.kind.id.arn, self.id))
    }

    /// The members by which most calls name it.
    pub fn input(&self) -> Value {
        (self.kind.id.input)(self)
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Chooser {
    /// The id is a name: a create's input gives it, and someone else may have it before or after.
    Caller,
    Cloud,
}

/// Where references stand in a value.
#[derive(Clone, Copy)]
pub enum Naming {
    /// At the first of these paths that the value has.
    At(&'static [&'static str]),
    /// For an id that is put together from several members, or depends on one.
    Found(fn(&Value, &Place) -> Vec<String>),
}

impl Naming {
    /// A value that is only text, as in a list of names, is itself the reference.
    pub fn references(&self, value: &Value, place: &Place) -> Vec<String> {
        match (self, value) {
            (_, Value::String(text)) => vec![text.clone()],
            (Self::At(paths), _) => {
                paths.iter().map(|at| path::texts(value, at)).find(|found| !found.is_empty()).unwrap_or_default()
            }
            (Self::Found(find), _) => find(value, place),
        }
    }
}

pub struct Id {
    pub chosen_by: Chooser,
    /// It must find the resource in the input of each of the kind's calls, in a create's reply and in a description.
    pub named: Naming,
    /// The id that a reference stands for, or `None` if that is another kind's, account's or region's. Unless given,
    /// a reference is the id or the ARN.
    pub of_reference: Option<fn(&str, &Place) -> Option<String>>,
    /// The ARN after its partition, ending in `{id}`.
    pub arn: &'static str,
    /// Where a description has the ARN, if the template may not give it.
    pub arn_at: Option<&'static str>,
    /// The id from the attributes in a tool's state, where neither `arn` nor `id` gives it.
    pub in_state: Option<fn(&Value) -> Option<String>>,
    /// The members by which the read, the delete and most other calls name it.
    pub input: fn(&Target) -> Value,
    /// Where a description has what tells it from a namesake made later: an immutable id or a creation time.
    pub stamp_at: Option<&'static str>,
}

impl Id {
    pub const NAME: Self = Self {
        chosen_by: Chooser::Caller,
        named: Naming::At(&[]),
        of_reference: None,
        arn: "",
        arn_at: None,
        in_state: None,
        input: |_| Value::Null,
        stamp_at: None,
    };

    pub fn of(&self, reference: &str, place: &Place) -> Option<String> {
        match self.of_reference {
            Some(resolve) => resolve(reference, place),
            None => self.of_plain(reference, place),
        }
    }

    /// For a reference that is the id, or the ARN as the template gives it.
    pub fn of_plain(&self, reference: &str, place: &Place) -> Option<String> {
        let id =
            if reference.starts_with("arn:") { reference.strip_prefix(&place.arn(self.arn, ""))? } else { reference };
        (!id.is_empty()).then(|| id.into())
    }

    /// The ids of this kind that a value names.
    pub fn all_in(&self, value: &Value, place: &Place) -> Vec<String> {
        self.named.references(value, place).iter().filter_map(|reference| self.of(reference, place)).collect()
    }

    /// Where the ARN is what tells namesakes apart: whether the input has an ARN that is not the described one's.
    pub fn means_a_namesake(&self, input: &Value, place: &Place, description: &Value) -> bool {
        let stamp = self.arn_at.filter(|at| self.stamp_at == Some(at)).and_then(|at| path::text(description, at));
        let (Some(own), Some(id)) = (stamp, self.first_in(description, place)) else { return false };
        let is_other = |reference: &String| {
            reference.starts_with("arn:")
                && self.of(reference, place).as_ref() == Some(&id)
                && ![&own, &place.arn(self.arn, &id)].contains(&reference)
        };
        self.named.references(input, place).iter().any(is_other)
    }

    pub fn first_in(&self, value: &Value, place: &Place) -> Option<String> {
        self.all_in(value, place).into_iter().next()
    }
}
