//! What AWS makes for a resource and deletes with it, such as a group's instances.

use std::collections::BTreeMap;

/// It carries no tag of the run's, and belongs to whoever owns the resource that lists it.
pub struct Offspring {
    /// A kind's name, of any service.
    pub kind: &'static str,
    /// Where the holder's description has the ids.
    pub at: &'static str,
    /// The holder's id, going by the tags of one of them. This only says where to look.
    pub holder: fn(&BTreeMap<String, String>) -> Option<String>,
    /// Whether AWS leaves it without a word if it is in use. Only one of EC2's can.
    pub may_stay: bool,
}
