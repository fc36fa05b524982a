//! What an EC2 write declares: what it makes, and what a run must own to send it.

use super::FAMILIES;
use super::kinds::Kind;

#[derive(Clone, Copy)]
pub enum Does {
    /// Makes a resource, whose id is at this path of the reply.
    Create(&'static Kind, &'static str),
    /// Adds an entry to a resource.
    Add(Entry),
    Change,
    Delete,
}

/// An entry of the list `set`, recognised by `field`.
#[derive(Clone, Copy)]
pub struct Entry {
    pub set: &'static str,
    /// Pairs of a field in later reads and where its value comes from: a parameter, or else a path in the reply.
    pub keys: &'static [(&'static str, &'static str)],
}

pub struct Write {
    pub action: &'static str,
    pub does: Does,
    /// The parameters, without list numbers, that name what it changes. Each must be the run's.
    pub changes: &'static [&'static str],
}

pub(super) const fn write(action: &'static str, does: Does, changes: &'static [&'static str]) -> Write {
    Write { action, does, changes }
}

pub(super) const fn add(set: &'static str, keys: &'static [(&'static str, &'static str)]) -> Does {
    Does::Add(Entry { set, keys })
}

/// Writes that no tag can make a run's own, as globs, by what they would do.
const DANGERS: &[(&str, &[&str])] = &[
    (
        "change a setting of the whole account",
        &[
            "ModifyVpcBlockPublicAccessOptions",
            "*ableEbsEncryptionByDefault",
            "ResetEbsDefaultKmsKeyId",
            "ModifyEbsDefaultKmsKeyId",
            "*ableImageBlockPublicAccess",
            "*ableSnapshotBlockPublicAccess",
            "*ableSerialConsoleAccess",
            "ModifyInstanceMetadataDefaults",
            "ModifyDefaultCreditSpecification",
        ],
    ),
    (
        "make a purchase",
        &["Purchase*", "AllocateHosts", "CreateCapacityReservation*", "AcceptReservedInstancesExchangeQuote"],
    ),
    ("share something outside the account", &["ModifySnapshotAttribute", "ModifyImageAttribute"]),
    ("lock something against a sweep", &["LockSnapshot"]),
];

pub fn danger_of(action: &str) -> Option<&'static str> {
    let is_it = |glob: &&str| wildmatch::WildMatch::new(glob).matches(action);
    DANGERS.iter().find(|(_, globs)| globs.iter().any(is_it)).map(|(would, _)| *would)
}

pub fn writes() -> impl Iterator<Item = &'static Write> {
    FAMILIES.iter().flat_map(|family| family.writes)
}

pub fn write_named(action: &str) -> Option<&'static Write> {
    writes().find(|write| write.action == action)
}

/// Whether an action of any service only reads, going by AWS's naming rules.
pub fn is_read(action: &str) -> bool {
    let verbs = ["Describe", "Get", "List", "Head", "BatchGet", "Query", "Scan", "Search", "Lookup", "Select"];
    verbs.iter().any(|verb| action.strip_prefix(verb).is_some_and(|rest| !rest.starts_with(char::is_lowercase)))
}
