//! Resources as the harness sees them on any cloud, and the tags that say whose they are.

use std::collections::BTreeMap;
use std::time::SystemTime;

use serde::{Deserialize, Serialize};
use serde_json::Value;

/// The region of what belongs to a whole account.
pub const GLOBAL: &str = "global";

pub const TAG_PREFIX: &str = "chaos:";
pub const RUN_TAG: &str = "chaos:run";
pub const SCENARIO_TAG: &str = "chaos:scenario";
pub const EXPIRES_TAG: &str = "chaos:expires";
/// On a network: the route table that it was made with, since any other can be made its main one later.
pub const FIRST_TABLE_TAG: &str = "chaos:first-table";
pub const KEEP_TAG: &str = "chaos:keep";

/// The tags that only the gateway may write.
pub fn is_run_tag(key: &str) -> bool {
    [RUN_TAG, SCENARIO_TAG, EXPIRES_TAG, FIRST_TABLE_TAG].iter().any(|tag| tag.eq_ignore_ascii_case(key))
}

/// The values of the run tags. They are fixed per scenario, or a retry's client token would mismatch.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Owner {
    pub run: String,
    pub scenario: String,
    /// RFC 3339.
    pub expires: String,
}

impl Owner {
    pub fn tags(&self) -> [(&'static str, &str); 3] {
        [(RUN_TAG, &self.run), (SCENARIO_TAG, &self.scenario), (EXPIRES_TAG, &self.expires)]
    }
}

/// Enough to find a resource again.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Handle {
    #[serde(rename = "type")]
    pub kind: String,
    pub id: String,
    pub region: String,
    /// What it was drawn from, where that is needed to find it or what it holds: an IPAM pool.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub source: Option<String>,
    /// What tells it from everything else in the account, where its id alone does not.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub key: Option<String>,
    /// What tells it from a namesake made later: an immutable id or a creation time.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub stamp: Option<String>,
}

impl Handle {
    pub fn new(kind: &str, id: &str, region: &str) -> Self {
        Self { kind: kind.into(), id: id.into(), region: region.into(), ..Self::default() }
    }

    /// By this, journals and resources refer to it.
    pub fn key(&self) -> &str {
        self.key.as_deref().unwrap_or(&self.id)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Life {
    #[default]
    Alive,
    Deleting,
    /// A tombstone: it costs nothing, blocks nothing, and the cloud removes it.
    Failed,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Resource {
    #[serde(flatten)]
    pub handle: Handle,
    pub life: Life,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub tags: BTreeMap<String, String>,
    /// What it came with and goes with: a default group's VPC, a service-made interface's owner.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub part_of: Option<String>,
    /// What cannot be deleted while this exists.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub uses: Vec<String>,
    /// What it refers to in a rule or route, which can be cut if this resource is the run's too.
    #[serde(skip)]
    pub mentions: Vec<String>,
    /// What would be changed by deleting this, such as a route table's subnets.
    #[serde(skip)]
    pub serves: Vec<String>,
    /// How many routes, associations and the like it holds, by type.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub holds: BTreeMap<String, usize>,
    /// Filled in for what is left at the end.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub handling: Option<Handling>,
    #[serde(skip)]
    pub created: Option<SystemTime>,
    /// The cloud's own description, for the code that deletes it.
    #[serde(skip)]
    pub detail: Value,
}

/// What a person can do about a resource that their tool has lost.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Handling {
    /// The id that Terraform imports it by.
    pub import: Option<String>,
    /// The commands of the cloud's own CLI that list its kind, and that delete it.
    pub commands: Vec<Vec<String>>,
}

impl Resource {
    pub fn id(&self) -> &str {
        &self.handle.id
    }

    pub fn key(&self) -> &str {
        self.handle.key()
    }

    pub fn tag(&self, key: &str) -> Option<&str> {
        self.tags.get(key).map(String::as_str)
    }

    pub fn is_kept(&self) -> bool {
        self.tags.keys().any(|key| key.eq_ignore_ascii_case(KEEP_TAG))
    }

    /// A resource in its own right, which costs money or blocks something.
    pub fn is_standing(&self) -> bool {
        self.life != Life::Failed && self.part_of.is_none()
    }
}

/// Something that a deleted resource still holds, and that the cloud frees by itself.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Held {
    pub by: Handle,
    pub what: String,
}
