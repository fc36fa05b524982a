//! How an embedded cloud is set up.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

#[derive(Clone, Debug, Default)]
pub struct Settings {
    /// Ids follow from it.
    pub seed: u64,
    /// The account's id, if not the usual one.
    pub account: Option<String>,
    /// Overrides of how long transitions take.
    pub timings: BTreeMap<String, Duration>,
    pub quotas: BTreeMap<String, usize>,
    /// Makes every transition that `timings` does not name immediate.
    pub instant: bool,
    /// Lifts every quota that `quotas` does not name.
    pub no_quotas: bool,
    /// Starts as an account whose default VPCs have been deleted.
    pub no_default_vpc: bool,
    /// The ids of machine images that exist beside the public ones that the cloud knows.
    pub images: BTreeSet<String>,
    /// The owner of a domain that has no zone here validates its certificates, by mail or with a record elsewhere.
    pub has_domains_elsewhere: bool,
    /// With a secret, callers must prove that they know it.
    pub secret: Option<String>,
}

impl Settings {
    pub fn timing(&self, name: &str, usual: Duration) -> Duration {
        self.timings.get(name).copied().unwrap_or(if self.instant { Duration::ZERO } else { usual })
    }

    pub fn quota(&self, name: &str, usual: usize) -> Option<usize> {
        self.quotas.get(name).copied().or((!self.no_quotas).then_some(usual))
    }
}
