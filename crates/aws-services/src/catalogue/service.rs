//! A service: its kinds, and what holds for all its calls.

use serde_json::Value;

use super::{Kind, Place};
use crate::store::{Handler, Quota, Scene, Timing};

pub struct Service {
    /// Its id in botocore.
    pub id: &'static str,
    pub kinds: &'static [&'static Kind],
    /// Terraform types without `aws_` that work, besides its kinds and their parts.
    pub other_types: &'static [&'static str],
    pub data_sources: &'static [&'static str],
    /// Actions that change nothing, though no kind declares them and their names do not start like a read's.
    pub reads: &'static [&'static str],
    /// Actions whose names start like a read's, and that change something.
    pub false_reads: &'static [&'static str],
    pub dangers: &'static [Danger],
    pub reaches: &'static [Reach],
    /// The code for an input that breaks the API model's constraints.
    pub invalid: &'static str,
    /// Members whose constraints in the model AWS does not enforce, or answers with a code of their own.
    pub unchecked: &'static [&'static str],
    pub timings: &'static [&'static Timing],
    pub quotas: &'static [&'static Quota],
    /// On the embedded cloud: refuses what no action of the service accepts.
    pub admit: fn(&mut Scene, &Value) -> crate::Outcome<()>,
    /// On the embedded cloud: actions that belong to no kind.
    pub handlers: &'static [(&'static str, Handler)],
    /// On the embedded cloud: adds what every account has. It runs before the first call in each region.
    pub preset: fn(&mut Scene),
}

impl Service {
    pub const PLAIN: Self = Self {
        id: "",
        kinds: &[],
        other_types: &[],
        data_sources: &[],
        reads: &[],
        false_reads: &[],
        dangers: &[],
        reaches: &[],
        invalid: "ValidationException",
        unchecked: &[],
        timings: &[],
        quotas: &[],
        admit: |_, _| Ok(()),
        handlers: &[],
        preset: |_| (),
    };
}

/// A write after which AWS acts on other resources by itself: it invokes them, sends to them or consumes from them.
/// A real account refuses it unless they are the run's, or `--allow` names it.
pub struct Reach {
    pub action: &'static str,
    /// Where its input has their ARNs.
    pub at: &'static [&'static str],
}

/// A call that a real account refuses unless `--allow` names it, even on the run's own resource.
pub struct Danger {
    /// A name or a glob.
    pub action: &'static str,
    pub when: fn(&Value, &Place) -> bool,
    /// Completes "it would…".
    pub would: &'static str,
}

impl Danger {
    pub const fn always(action: &'static str, would: &'static str) -> Self {
        Self { action, when: |_, _| true, would }
    }

    /// Whether a resource policy, as text, allows something to anyone or to another account.
    pub fn policy_shares(policy: &Value, place: &Place) -> bool {
        let Some(Ok(policy)) = policy.as_str().map(serde_json::from_str::<Value>) else { return false };
        crate::path::items(&policy, "Statement").into_iter().filter(|own| own["Effect"] == "Allow").any(|statement| {
            let named = ["Principal", "Principal.AWS"].into_iter().flat_map(|at| crate::path::texts(statement, at));
            let is_outsider = |who: String| match who.as_str() {
                "*" => statement["Condition"].is_null(),
                _ => ![place.account.as_str(), "cloudfront"].contains(&who.split(':').nth(4).unwrap_or(&who)),
            };
            !statement["NotPrincipal"].is_null() || named.into_iter().any(is_outsider)
        })
    }
}
