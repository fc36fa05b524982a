//! The grammar of policy documents, for IAM and for every service that keeps a resource policy.
//!
//! Nothing here decides what a policy allows. [`check`] names a [`Flaw`], and each service answers that with a code
//! and words of its own.

use itertools::Itertools;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use super::*;

#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    /// What a role, user or group may do.
    Identity,
    /// Who may assume a role.
    Trust,
    /// Who may use a queue. SQS takes a statement with no principal, which then holds for nobody.
    Queue,
    /// Who may use a bucket, key, topic or the like. Services differ on `Resource` and `Sid`, so those are theirs to
    /// check.
    Resource,
}

/// It is displayed in IAM's words.
#[derive(Debug, PartialEq, thiserror::Error)]
pub enum Flaw {
    #[error("This policy contains invalid Json")]
    NotJson,
    #[error("Syntax errors in policy.")]
    Syntax,
    #[error("Missing required field {0}")]
    Missing(&'static str),
    #[error("Has prohibited field {0}")]
    Prohibited(&'static str),
    #[error("Statement IDs (SID) in a single policy must be unique.")]
    RepeatedSid,
    #[error(
        "Statement IDs (SID) must be alpha-numeric. Check that your input satisfies the regular expression [0-9A-Za-z]*"
    )]
    Sid,
    #[error("Actions/Conditions must be prefaced by a vendor, e.g., iam, sdb, ec2, etc.")]
    Action(String),
    #[error("Resource {0} must be in ARN format or \"*\".")]
    Resource(String),
    /// Its type and its value.
    #[error("Invalid principal in policy: \"{0}\":\"{1}\"")]
    Principal(String, String),
}

const VERSIONS: [&str; 2] = ["2008-10-17", "2012-10-17"];
const STATEMENT_MEMBERS: [&str; 9] =
    ["Sid", "Effect", "Principal", "NotPrincipal", "Action", "NotAction", "Resource", "NotResource", "Condition"];
const OPERATORS: &str = "StringEquals StringNotEquals StringEqualsIgnoreCase StringNotEqualsIgnoreCase StringLike \
    StringNotLike NumericEquals NumericNotEquals NumericLessThan NumericLessThanEquals NumericGreaterThan \
    NumericGreaterThanEquals DateEquals DateNotEquals DateLessThan DateLessThanEquals DateGreaterThan \
    DateGreaterThanEquals Bool BinaryEquals IpAddress NotIpAddress ArnEquals ArnLike ArnNotEquals ArnNotLike Null";

/// The parsed document, with each bare account id among its principals turned into that account's ARN, as AWS stores
/// it. A role or user of this account that it names must exist.
pub fn check(scene: &Scene, document: &str, purpose: Purpose) -> Result<Value, Flaw> {
    let mut policy: Value = serde_json::from_str(document).map_err(|_| Flaw::NotJson)?;
    let is_known_version = policy.get("Version").is_none_or(|given| VERSIONS.iter().any(|known| given == known));
    if !has_only(&policy, &["Version", "Id", "Statement"]) || !is_known_version {
        return Err(Flaw::Syntax);
    }
    let statements = path::values(&policy, "Statement");
    if statements.is_empty() {
        return Err(Flaw::Missing("Statement"));
    }
    statements.into_iter().try_for_each(|statement| check_statement(scene, statement, purpose))?;
    let sids = path::texts(&policy, "Statement.Sid");
    if matches!(purpose, Purpose::Identity | Purpose::Trust) && !sids.iter().all_unique() {
        return Err(Flaw::RepeatedSid);
    }
    if purpose == Purpose::Identity && !sids.concat().chars().all(|letter| letter.is_ascii_alphanumeric()) {
        return Err(Flaw::Sid);
    }
    rewrite_principals(&mut policy, |who| is_account(who).then(|| scene.place.arn("iam::{id}:root", who)));
    Ok(policy)
}

fn has_only(value: &Value, members: &[&str]) -> bool {
    value.as_object().is_some_and(|own| own.keys().all(|name| members.contains(&name.as_str())))
}

/// The texts of a member or of its opposite, such as `NotAction`. A statement cannot have both.
fn either<'a>(statement: &'a Value, member: &str) -> Result<Vec<&'a str>, Flaw> {
    let opposite = format!("Not{member}");
    match (statement.get(member), statement.get(opposite)) {
        (Some(_), Some(_)) => Err(Flaw::Syntax),
        (Some(given), None) | (None, Some(given)) => strings(given),
        (None, None) => Ok(Vec::new()),
    }
}

fn strings(value: &Value) -> Result<Vec<&str>, Flaw> {
    let items = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
    items.iter().map(|item| item.as_str().ok_or(Flaw::Syntax)).collect()
}

fn check_statement(scene: &Scene, statement: &Value, purpose: Purpose) -> Result<(), Flaw> {
    if !has_only(statement, &STATEMENT_MEMBERS) || !statement.get("Condition").is_none_or(is_condition) {
        return Err(Flaw::Syntax);
    }
    if !matches!(statement.get("Effect").ok_or(Flaw::Missing("Effect"))?.as_str(), Some("Allow" | "Deny")) {
        return Err(Flaw::Syntax);
    }
    let (actions, resources) = (either(statement, "Action")?, either(statement, "Resource")?);
    let principal = statement.get("Principal").or(statement.get("NotPrincipal"));
    match (purpose, principal) {
        (Purpose::Identity, Some(_)) => return Err(Flaw::Prohibited("Principal")),
        (Purpose::Identity, None) if resources.is_empty() => return Err(Flaw::Missing("Resource")),
        (Purpose::Identity, None) => {
            if let Some(bad) = resources.iter().find(|own| **own != "*" && !own.starts_with("arn:")) {
                return Err(Flaw::Resource(bad.to_string()));
            }
        }
        (Purpose::Trust, _) if !resources.is_empty() => return Err(Flaw::Prohibited("Resource")),
        (Purpose::Queue, None) => {}
        (_, None) => return Err(Flaw::Missing("Principal")),
        (_, Some(principal)) => check_principal(scene, principal)?,
    }
    match actions.iter().find(|action| **action != "*" && action.matches(':').count() != 1) {
        Some(bad) => Err(Flaw::Action(bad.to_string())),
        None if actions.is_empty() => Err(Flaw::Missing("Action")),
        None => Ok(()),
    }
}

fn is_condition(condition: &Value) -> bool {
    let is_test = |(operator, keys): (&String, &Value)| {
        let bare = operator.trim_start_matches("ForAllValues:").trim_start_matches("ForAnyValue:");
        let bare = bare.trim_end_matches("IfExists");
        keys.is_object() && OPERATORS.split(' ').any(|known| known.eq_ignore_ascii_case(bare))
    };
    condition.as_object().is_some_and(|tests| tests.iter().all(is_test))
}

fn check_principal(scene: &Scene, principal: &Value) -> Result<(), Flaw> {
    if principal == "*" {
        return Ok(());
    }
    for (sort, named) in principal.as_object().ok_or(Flaw::Syntax)? {
        let is_valid = |who: &str| match sort.as_str() {
            "AWS" => is_principal(scene, who),
            "Service" => who.contains('.') && !who.contains(['*', ':', ' ']),
            "Federated" | "CanonicalUser" => !who.is_empty(),
            _ => false,
        };
        if let Some(bad) = strings(named)?.into_iter().find(|who| !is_valid(who)) {
            return Err(Flaw::Principal(sort.to_uppercase(), bad.into()));
        }
    }
    Ok(())
}

fn is_account(who: &str) -> bool {
    who.len() == 12 && who.bytes().all(|digit| digit.is_ascii_digit())
}

/// Whether a policy may name this as an `AWS` principal.
pub fn is_principal(scene: &Scene, who: &str) -> bool {
    who == "*" || is_account(who) || may_exist(scene, who)
}

/// Other accounts' principals are taken on trust, and so are the roles that services make for themselves.
fn may_exist(scene: &Scene, arn: &str) -> bool {
    let ["arn", _, service @ ("iam" | "sts"), "", account, name] = arn.splitn(6, ':').collect_vec()[..] else {
        return false;
    };
    let is_sort = ["role/", "user/", "assumed-role/", "federated-user/"].iter().any(|sort| name.starts_with(sort));
    let is_unchecked = service == "sts" || account != scene.place.account || name.starts_with("role/aws-service-role/");
    let is_there = is_unchecked || arn == scene.caller || unique_id(scene, arn).is_some();
    name == "root" || (is_sort && is_there && !name.contains('*'))
}

/// The immutable id of the role or user that has this ARN now.
pub(super) fn unique_id<'a>(scene: &'a Scene, arn: &str) -> Option<&'a str> {
    let found = [&role::KIND, &user::KIND].into_iter().find_map(|kind| scene.referred(kind, arn))?;
    found.text("Arn").eq_ignore_ascii_case(arn).then(|| entity::unique_id(found))
}

fn spread(value: &mut Value) -> &mut [Value] {
    match value {
        Value::Array(items) => items,
        one => std::slice::from_mut(one),
    }
}

/// Replaces each `AWS` principal for which `replacement` has a text.
pub(super) fn rewrite_principals(policy: &mut Value, replacement: impl Fn(&str) -> Option<String>) {
    let statements = policy.get_mut("Statement").into_iter().flat_map(spread);
    let members = statements.filter_map(Value::as_object_mut).flatten();
    let principals = members.filter(|(name, _)| name.ends_with("Principal")).filter_map(|(_, own)| own.get_mut("AWS"));
    for who in principals.flat_map(spread) {
        if let Some(other) = who.as_str().and_then(&replacement) {
            *who = other.into();
        }
    }
}

/// [`check`], with IAM's own error.
pub(super) fn checked(scene: &Scene, document: &str, purpose: Purpose) -> Outcome<Value> {
    check(scene, document, purpose).or_else(|flaw| match (purpose, &flaw) {
        (Purpose::Identity, Flaw::Missing("Resource")) => malformed("Policy statement must contain resources."),
        (Purpose::Identity, Flaw::Missing("Action")) => malformed("Policy statement must contain actions."),
        (Purpose::Identity, Flaw::Prohibited(_)) => malformed("Policy document should not specify a principal."),
        (Purpose::Identity, Flaw::NotJson | Flaw::Missing(_)) => malformed(Flaw::Syntax),
        _ => malformed(flaw),
    })
}

pub(super) fn malformed<T>(message: impl ToString) -> Outcome<T> {
    refuse("MalformedPolicyDocument", message.to_string())
}

/// IAM's limits do not count white space.
pub(super) fn size(document: &str) -> usize {
    document.chars().filter(|letter| !letter.is_whitespace()).count()
}

/// IAM gives every document back percent-encoded.
pub(super) fn encoded(document: &str) -> String {
    const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');
    utf8_percent_encode(document, RESERVED).to_string()
}
