//! A sweep that somebody ordered after the run: where it must look, and whether it may then say clean.

use std::collections::BTreeSet;
use std::time::Duration;

use anyhow::{Result, bail};
use indexmap::IndexMap;
use itertools::Itertools;
use serde::Serialize;

use super::{Claim, Proof, Sweeper, Whose};
use crate::journal::{Saved, Swept};
use crate::judge::{untracked_doubt, untracked_writes};
use chaos_core::clock::Clock;
use chaos_core::cloud::{Cloud, EXPIRES_TAG, GLOBAL, Handle, Held, KEEP_TAG, RUN_TAG, Resource};

pub struct Order {
    pub whose: Whose,
    pub journals: Vec<Saved>,
    /// Whether `journals` are known to be those of all the run's scenarios.
    pub has_all_journals: bool,
    /// Whether an earlier sweep found nothing left of the run.
    pub was_clean_before: bool,
    /// Unless empty, the only regions and kinds to look at.
    pub regions: Vec<String>,
    pub kinds: Vec<String>,
    /// Whether to delete what is only likely the run's too.
    pub takes_likely: bool,
    /// The most that it may delete. `None` is a dry run.
    pub limit: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Fate {
    Found,
    Deleted,
    Kept,
    Remaining,
}

#[derive(Debug, Serialize)]
pub struct Row {
    #[serde(flatten)]
    pub handle: Handle,
    pub run: Option<String>,
    pub expires: Option<String>,
    pub age_s: Option<u64>,
    pub proof: Option<Proof>,
    pub fate: Fate,
    pub reason: Option<String>,
}

impl Row {
    fn new(resource: &Resource, claim: &Claim, cloud: &dyn Cloud) -> Self {
        // Most kinds do not say when they were made, but a run's id begins with when it started.
        let run_started = || {
            let (date, time) = resource.tag(RUN_TAG)?.split('-').next_tuple()?;
            chaos_core::clock::compact_time(&format!("{date}T{time}Z"))
        };
        let (fate, reason) = match claim.dispute(cloud, resource) {
            _ if resource.is_kept() => (Fate::Kept, Some(format!("it is tagged {KEEP_TAG}"))),
            Some(dispute) => (Fate::Remaining, Some(dispute)),
            None => (Fate::Found, None),
        };
        Self {
            handle: resource.handle.clone(),
            run: resource.tag(RUN_TAG).map(Into::into),
            expires: resource.tag(EXPIRES_TAG).map(Into::into),
            age_s: resource.created.or_else(run_started).and_then(|made| made.elapsed().ok()).map(|age| age.as_secs()),
            proof: claim.proof(cloud, resource),
            fate,
            reason,
        }
    }
}

#[derive(Debug, Default)]
pub struct Outcome {
    pub rows: Vec<Row>,
    pub held: Vec<Held>,
    /// The run's writes whose results no sweep can see.
    pub untracked: Vec<String>,
    /// Each reason why more may remain than is listed.
    pub doubts: Vec<String>,
}

impl Outcome {
    pub fn with(&self, fate: Fate) -> impl Iterator<Item = &Row> {
        self.rows.iter().filter(move |row| row.fate == fate)
    }

    pub fn left(&self) -> impl Iterator<Item = &Row> {
        self.rows.iter().filter(|row| matches!(row.fate, Fate::Found | Fate::Remaining))
    }

    pub fn is_clean(&self) -> bool {
        self.left().next().is_none() && self.doubts.is_empty()
    }
}

impl Order {
    async fn claim(&self, cloud: &dyn Cloud, doubts: &mut Vec<String>) -> Claim {
        let mut claim = Claim::new(self.whose.clone(), BTreeSet::new());
        claim.kinds = Some(Vec::new());
        self.journals.iter().for_each(|saved| claim.add_journal(&saved.entries));
        claim.follow_traces(cloud).await;
        if self.was_clean_before {
            claim.retire_all();
        }
        let mut leaves_out = |flag: &str, written: Vec<&String>, named: &[String]| {
            let missed = written.into_iter().filter(|own| !named.is_empty() && !named.contains(own)).join(", ");
            doubts.extend((!missed.is_empty()).then(|| format!("{flag} leaves out {missed}, which the run wrote to")));
        };
        let named_regions = if cloud.is_regional() { &self.regions[..] } else { &[] };
        leaves_out("--region", claim.regions.iter().filter(|region| *region != GLOBAL).collect(), named_regions);
        leaves_out("--type", claim.kinds.iter().flatten().collect(), &self.kinds);

        // Only whole journals name every region and kind that the run can have written to.
        let is_whole = self.has_all_journals && self.journals.iter().all(Saved::is_whole) && !claim.is_garbled();
        (claim.has_whole_journals, claim.takes_likely) = (is_whole, self.takes_likely);
        if !self.kinds.is_empty() || !is_whole {
            claim.kinds = Some(self.kinds.clone()).filter(|kinds| !kinds.is_empty());
        }
        if !named_regions.is_empty() {
            claim.regions = named_regions.iter().cloned().collect();
        } else if !is_whole {
            match cloud.regions().await {
                Ok(regions) => claim.regions.extend(regions),
                Err(error) => doubts.push(format!("cannot list the regions; name them with --region: {error:#}")),
            }
        }
        claim.regions.extend(cloud.is_regional().then(|| GLOBAL.into()));
        claim
    }

    /// Fills in `outcome` as it goes, so that a sweep that is cancelled can still report. `show` gets what was found
    /// before anything is deleted. An `Err` is a refusal to start.
    pub async fn carry_out(
        &self,
        cloud: &dyn Cloud,
        clock: &Clock,
        outcome: &mut Outcome,
        show: impl FnOnce(&[Row]),
    ) -> Result<()> {
        outcome.untracked = self.journals.iter().flat_map(|saved| untracked_writes(&saved.entries)).unique().collect();
        outcome.doubts.extend(self.journals.iter().filter_map(|saved| untracked_doubt(&saved.entries)).unique());
        let claim = self.claim(cloud, &mut outcome.doubts).await;
        let mut found = claim.settled(cloud, clock, Duration::from_secs(20)).await;
        found.retain(Resource::is_standing);
        outcome.rows = found.iter().map(|resource| Row::new(resource, &claim, cloud)).collect();
        show(&outcome.rows);

        let doomed = outcome.with(Fate::Found).count();
        let result = match self.limit {
            None => claim.check_complete().and(claim.check_traceable(cloud)),
            Some(limit) if doomed > limit => bail!(
                "there are {doomed} resources to delete, and --max-delete is {limit}; nothing was deleted\nhint: check the table, then pass --max-delete {doomed}"
            ),
            Some(limit) => {
                let (swept, result) = Sweeper { cloud, clock, claim: &claim, limit }.sweep(found).await;
                note_fates(&mut outcome.rows, swept, |handle| {
                    Row::new(&Resource { handle, ..Resource::default() }, &claim, cloud)
                });
                result
            }
        };
        outcome.doubts.extend(result.err().map(|error| format!("cannot tell what is left: {error:#}")));
        let is_gone = |handle: &Handle| {
            outcome.rows.iter().all(|row| row.handle.key() != handle.key() || row.fate == Fate::Deleted)
        };
        let drawn = claim.journalled().into_iter().filter(|handle| is_gone(handle));
        outcome.held = cloud.held(&drawn.collect_vec()).await.unwrap_or_default();
        Ok(())
    }
}

fn note_fates(rows: &mut Vec<Row>, swept: Swept, new_row: impl Fn(Handle) -> Row) {
    let deleted = swept.deleted.into_iter().map(|handle| (handle, Fate::Deleted, None));
    let remaining = swept.remaining.into_iter().map(|left| (left.handle, Fate::Remaining, Some(left.reason)));
    let mut by_id: IndexMap<String, Row> = rows.drain(..).map(|row| (row.handle.key().into(), row)).collect();
    for (handle, fate, reason) in deleted.chain(remaining) {
        let row = by_id.entry(handle.key().into()).or_insert_with(|| new_row(handle));
        (row.fate, row.reason) = (fate, reason);
    }
    rows.extend(by_id.into_values());
}
