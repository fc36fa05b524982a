//! Asking for less, where the providers that a folder pins cannot be installed.

use chaos_core::assumption::{Assumption, AssumptionKind};
use chaos_hcl::Index;
use hcl_edit::expr::{Expression, ObjectKey, ObjectValue};
use hcl_edit::structure::Body;
use itertools::Itertools;

use crate::lessons::{Change, Lesson};
use crate::{Notes, Request};

/// From the most that a program can be given to the least.
#[derive(Clone, Copy, PartialEq)]
pub enum Providers {
    AsWritten,
    SameMajor,
    /// The major version that is so many after the one that the program needs. The nearest has dropped the least.
    LaterMajor(u32),
    AnyVersion,
}

fn major_in(constraint: &str) -> Option<&str> {
    constraint.split(|letter: char| !letter.is_ascii_digit()).find(|digits| !digits.is_empty())
}

impl Providers {
    /// What to try after this error of `init`.
    pub fn looser(self, error: &str) -> Option<Self> {
        let is_about_aws = error.contains("hashicorp/aws");
        match self {
            _ if !error.contains("provider") => None,
            Self::AsWritten => Some(Self::SameMajor),
            Self::SameMajor if is_about_aws => Some(Self::LaterMajor(0)),
            Self::LaterMajor(steps @ 0..2) if is_about_aws => Some(Self::LaterMajor(steps + 1)),
            Self::SameMajor | Self::LaterMajor(_) => Some(Self::AnyVersion),
            Self::AnyVersion => None,
        }
    }

    fn loosened(self, provider: &str, constraint: &str, lowest_major: u32) -> String {
        if let (Self::LaterMajor(steps), "aws") = (self, provider) {
            return format!("~> {}.0", lowest_major + steps);
        }
        match major_in(constraint).filter(|_| self == Self::SameMajor && provider == "aws") {
            Some(major) if constraint.contains(">=") && !constraint.contains(['<', '~']) => format!(">= {major}"),
            Some(_) if constraint.trim_start().starts_with(['<', '>', '!']) => constraint.into(),
            Some(major) => format!("~> {major}.0"),
            None => ">= 0".into(),
        }
    }

    /// `required` is the body of a `required_providers` block.
    pub(crate) fn loosen(self, required: &mut Body, lowest_major: u32) {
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
                *constraint = self.loosened(&provider, constraint.as_str().unwrap_or_default(), lowest_major).into();
            }
        }
    }
}

/// The providers such as `random` that an error of `init` is about.
pub fn utilities_named_in(error: &str) -> impl Iterator<Item = String> {
    let words = error.split(|letter: char| letter.is_whitespace() || ":,\"".contains(letter));
    let names = words.filter_map(|word| Some(word.trim_end_matches('.').rsplit_once('/')?.1));
    names.filter(|name| crate::choose::UTILITIES.contains(name)).map(Into::into)
}

pub(crate) fn lowest_major(index: &Index) -> u32 {
    let entries = index.requirements("aws");
    let all = entries.filter_map(|entry| chaos_hcl::field(entry, "version").unwrap_or(entry).as_str()).join(",");
    let floors = all.split(',').filter(|bound| !bound.trim_start().starts_with(['<', '!']));
    floors.filter_map(|bound| major_in(bound)?.parse().ok()).max().unwrap_or_default()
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
        let which = match request.providers {
            Providers::SameMajor => "newest of that major version",
            Providers::LaterMajor(_) => "newest of the nearest major version",
            _ => "newest",
        };
        note(format!("the versions that it asks for cannot be installed, so it gets the {which} that can"));
    }
}
