//! What a team's account has come by over the years, and a new one lacks: raised quotas, and what was made in other times.

use chaos_core::assumption::{Assumption, AssumptionKind};
use chaos_hcl::Index;

use crate::Notes;
use crate::lessons::{Change, Failure, Lesson};

/// Quotas that AWS raises on request and that teams often outgrow: a word of the refusal, the name, and the new value.
#[rustfmt::skip]
pub(crate) const RAISED: &[(&str, &str, usize)] = &[
    ("AddressLimitExceeded", "eip", 100), ("VpcLimitExceeded", "vpc", 100), ("NatGatewayLimitExceeded", "nat_gateway", 100),
    ("InternetGatewayLimitExceeded", "internet_gateway", 100), ("RouteLimitExceeded", "route", 1000),
    ("RulesPerSecurityGroupLimitExceeded", "security_group_rule", 200), ("NetworkAclEntryLimitExceeded", "network_acl_rule", 40),
    ("SecurityGroupsPerInterfaceLimitExceeded", "network_interface_group", 16),
    ("PoliciesPerRole", "iam_policies_per_role", 20), ("ACLSizePerRole", "iam_trust_policy_size", 4096),
];

/// What a new bucket refuses, by a word of the refusal, and the call by which a program would have opened it.
const OPENED_BY: [(&str, &str); 3] = [
    ("AccessControlListNotSupported", "PutBucketOwnershipControls"),
    ("InvalidBucketAclWithObjectOwnership", "PutBucketOwnershipControls"),
    ("S3 Block Public Access", "PutPublicAccessBlock"),
];

pub(crate) fn raise_for(error: &str) -> Option<Change> {
    let has = |word: &str| error.split(|letter: char| !letter.is_ascii_alphabetic()).any(|own| own == word);
    RAISED.iter().find(|(word, ..)| has(word)).map(|(_, name, value)| Change::RaisedQuota(name, *value))
}

fn has_retired_runtime(failure: &Failure) -> bool {
    failure.text.contains("runtime parameter of") && failure.text.contains("no longer supported")
}

/// Whether it would fail like this on any new account, whatever else in the call is a guess.
pub(crate) fn is_outdated(failure: &Failure) -> bool {
    let is_own_bucket = !failure.text.contains(crate::stand_ins::NAME);
    has_retired_runtime(failure) || bucket_opener(&failure.text).is_some() && is_own_bucket
}

/// For a folder that has been applied: the way past an error that comes only when all of it is made anew, and why.
pub(crate) fn way_past(failure: &Failure, resource_type: &str) -> Option<(Change, &'static str)> {
    let says = |words: &str| failure.text.contains(words);
    let old_bucket = "only a bucket from before April 2023 takes this, so it could not be made anew";
    let stepwise = "that is known only after an earlier apply, so it could not be made anew in one";
    Some(match resource_type {
        "aws_s3_bucket" if failure.bucket_is_never_opened => {
            (Change::Omit(if says("PutBucketPolicy") { "policy" } else { "acl" }.into()), old_bucket)
        }
        _ if failure.bucket_is_never_opened => (Change::Replace, old_bucket),
        "aws_lambda_function" if has_retired_runtime(failure) => {
            (Change::Guess("runtime".into()), "Lambda has retired its own, so it could not be made anew")
        }
        "aws_route53_record" if says("type='SOA'] but it already") || says("type='NS'] but it already") => {
            (Change::Overwrite, "a new zone has this record already, so it could not be made anew")
        }
        _ if says("Invalid count argument") && says("until apply") => (Change::Guess("count".into()), stepwise),
        _ if says("Invalid for_each argument") && says("until apply") => (Change::Guess("for_each".into()), stepwise),
        _ => return None,
    })
}

/// For the embedded cloud's settings.
pub fn raised_quotas(lessons: &[Lesson]) -> impl Iterator<Item = (String, usize)> {
    lessons.iter().filter_map(|lesson| match lesson.change {
        Change::RaisedQuota(name, value) => Some((name.into(), value)),
        _ => None,
    })
}

/// The call that a bucket needs before it takes what this error refuses, unless it is an old one.
pub fn bucket_opener(error: &str) -> Option<&'static str> {
    OPENED_BY.iter().find(|(word, _)| error.contains(word)).map(|(_, action)| *action)
}

/// A folder that keeps its state elsewhere has been applied, so what it makes may be older than AWS's defaults.
pub(crate) fn has_been_applied(index: &Index) -> bool {
    let root = index.root();
    root.settings("backend").any(|own| own.label() != "local") || root.settings("cloud").next().is_some()
}

pub(crate) fn note_quotas(lessons: &[Lesson], notes: &mut Notes) {
    notes.all.extend(raised_quotas(lessons).map(|(name, value)| Assumption {
        kind: AssumptionKind::StandIn,
        address: format!("sim.quotas.{name}"),
        message: format!("a new account's quota is too low for the program, so it is taken to be raised to {value}"),
        file: String::new(),
        line: 0,
    }));
}
