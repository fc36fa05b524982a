//! What a look at a cloud showed, and where it could not look.

use anyhow::Result;
use itertools::Itertools;

use super::Resource;

#[derive(Clone, Debug, Default)]
pub struct Listing {
    pub resources: Vec<Resource>,
    pub gaps: Vec<Gap>,
}

/// A listing that failed. Anything may be behind it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Gap {
    pub region: String,
    pub kind: String,
    pub reason: String,
}

impl Listing {
    pub fn of(region: &str, kind: &str, listed: Result<Vec<Resource>>) -> Self {
        match listed {
            Ok(resources) => Self { resources, gaps: Vec::new() },
            Err(error) => {
                let gap = Gap { region: region.into(), kind: kind.into(), reason: format!("{error:#}") };
                Self { resources: Vec::new(), gaps: vec![gap] }
            }
        }
    }

    pub fn add(&mut self, other: Self) {
        self.resources.extend(other.resources);
        self.gaps.extend(other.gaps);
    }

    /// For a caller that can do nothing with a part of the truth.
    pub fn whole(self) -> Result<Vec<Resource>> {
        Gap::summary(&self.gaps).map_or(Ok(self.resources), |summary| Err(anyhow::anyhow!(summary)))
    }
}

impl FromIterator<Self> for Listing {
    fn from_iter<I: IntoIterator<Item = Self>>(listings: I) -> Self {
        let mut all = Self::default();
        listings.into_iter().for_each(|listing| all.add(listing));
        all
    }
}

impl Gap {
    /// One line for each region, with the first of its reasons.
    pub fn summary(gaps: &[Self]) -> Option<String> {
        let line = |(region, gaps): (&String, Vec<&Self>)| {
            let kinds = gaps.iter().map(|gap| &gap.kind).unique().join(", ");
            format!("a listing failed for {kinds} in {region}: {}", gaps[0].reason)
        };
        let by_region = gaps.iter().into_group_map_by(|gap| &gap.region).into_iter().sorted();
        (!gaps.is_empty()).then(|| by_region.map(line).join("\n"))
    }
}
