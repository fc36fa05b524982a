//! Asking for less, where the providers that a folder pins cannot be installed.

use chaos_core::assumption::{Assumption, AssumptionKind};
use chaos_hcl::Index;
use hcl_edit::expr::{Expression, ObjectKey, ObjectValue};
use hcl_edit::structure::Body;

use crate::lessons::{Change, Lesson};
use crate::{Notes, Request};

/// From the most that a program can be given to the least.
#[derive(Clone, Copy, PartialEq)]
pub enum Providers {
    AsWritten,
    SameMajor,
    AnyVersion,
    /// Providers such as `random` are left out too.
    CloudOnly,
}

impl Providers {
    fn loosened(self, provider: &str, constraint: &str) -> String {
        let major = constraint.split(|letter: char| !letter.is_ascii_digit()).find(|digits| !digits.is_empty());
        match major.filter(|_| self == Self::SameMajor && provider == "aws") {
            Some(major) if constraint.contains(">=") && !constraint.contains(['<', '~']) => format!(">= {major}"),
            Some(_) if constraint.trim_start().starts_with(['<', '>', '!']) => constraint.into(),
            Some(major) => format!("~> {major}.0"),
            None => ">= 0".into(),
        }
    }

    /// `required` is the body of a `required_providers` block.
    pub(crate) fn loosen(self, required: &mut Body) {
        for mut entry in required.attributes_mut().filter(|_| self != Self::AsWritten) {
            let provider = entry.key.as_str().to_owned();
            let constraint = match entry.value_mut() {
                Expression::Object(fields) => {
                    let is_version = |key: &ObjectKey| key.as_ident().is_some_and(|name| name.as_str() == "version");
                    fields.iter_mut().find(|(key, _)| is_version(key)).map(|(_, value)| ObjectValue::expr_mut(value))
                }
                text => Some(text),
            };
            if let Some(constraint) = constraint {
                *constraint = self.loosened(&provider, constraint.as_str().unwrap_or_default()).into();
            }
        }
    }
}

/// The provider's last major version that has all that the program uses, if a later one has failed on it.
pub fn last_major(lessons: &[Lesson]) -> Option<(u32, &str)> {
    let bounds = lessons.iter().filter_map(|lesson| match lesson.change {
        Change::OlderProvider(major) => Some((major, &*lesson.error)),
        _ => None,
    });
    bounds.min()
}

pub(crate) fn note_and_unlock(index: &Index, request: &Request, notes: &mut Notes) {
    let mut note = |message| {
        let (kind, address) = (AssumptionKind::LeftOut, "required_providers".into());
        notes.all.push(Assumption { kind, address, message, file: String::new(), line: 0 });
    };
    if let Some((major, error)) = last_major(request.lessons) {
        note(format!("it gets version {major} of the AWS provider, since a later one fails: {error}"));
    }
    if request.providers != Providers::AsWritten {
        let _ = std::fs::remove_file(index.root().dir().join(".terraform.lock.hcl"));
        let which = if request.providers == Providers::SameMajor { "newest of that major version" } else { "newest" };
        note(format!("the versions that it asks for cannot be installed, so it gets the {which} that can"));
    }
}
