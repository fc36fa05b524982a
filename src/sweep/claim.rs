//! Which resources a sweep may call its own, and finding them.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::time::{Duration, SystemTime};

use anyhow::Result;
use futures::{StreamExt, TryStreamExt};

use crate::clock::Clock;
use crate::cloud::*;
use crate::journal::{self, Entry, Event};

/// The pause between two reads that must agree.
pub const SETTLE: Duration = Duration::from_secs(2);
/// How long after a create its resource may still be missing from reads.
const CONSISTENCY_WINDOW: Duration = Duration::from_secs(20);

#[derive(Clone, Debug)]
pub enum Whose {
    Scenario(Owner),
    Run(String),
    /// Any run that had expired at this time.
    Expired(SystemTime),
}

#[derive(Clone, Debug)]
pub struct Claim {
    pub whose: Whose,
    pub regions: BTreeSet<String>,
    /// `None` looks at every kind.
    pub kinds: Option<Vec<String>>,
    /// By id.
    journalled: BTreeMap<String, Handle>,
    /// Creates that no delete has followed, with when they were sent. An empty id was never learnt.
    awaited: Vec<(Handle, SystemTime)>,
}

/// Why a resource is taken to be ours.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, strum::Display)]
#[serde(rename_all = "snake_case")]
pub enum Proof {
    #[strum(to_string = "it carries the run's tag")]
    Tag,
    #[strum(to_string = "its create is in the journal")]
    Journal,
    #[strum(to_string = "its run has expired")]
    Expiry,
}

impl Claim {
    pub fn new(whose: Whose, regions: BTreeSet<String>) -> Self {
        Self { whose, regions, kinds: None, journalled: BTreeMap::new(), awaited: Vec::new() }
    }

    /// What one scenario's journal says that it wrote.
    pub fn of_scenario(owner: &Owner, entries: &[Entry]) -> Self {
        let mut claim = Self { kinds: Some(Vec::new()), ..Self::new(Whose::Scenario(owner.clone()), BTreeSet::new()) };
        claim.add_journal(entries);
        claim
    }

    pub fn add_journal(&mut self, entries: &[Entry]) {
        let started = journal::header(entries).and_then(|header| humantime::parse_rfc3339(&header.started).ok());
        let mut intents = BTreeMap::new();
        let deleted: HashSet<&String> = journal::calls(entries).flat_map(|call| &call.deleted).collect();
        for entry in entries {
            let at = started
                .zip(Duration::try_from_secs_f64(entry.t).ok())
                .and_then(|(started, since)| started.checked_add(since));
            let at = at.unwrap_or(SystemTime::UNIX_EPOCH);
            match &entry.event {
                Event::Intent { call, resource } => {
                    self.add_handle(resource);
                    intents.insert(*call, (resource.clone(), at));
                }
                Event::Call(call) => {
                    call.created.iter().for_each(|handle| self.add_handle(handle));
                    self.awaited.extend(
                        call.created
                            .iter()
                            .filter(|handle| !deleted.contains(&handle.id))
                            .map(|handle| (handle.clone(), at)),
                    );
                    if call.took_effect.is_some() {
                        intents.remove(&call.number);
                    }
                }
                _ => {}
            }
        }
        self.awaited.extend(intents.into_values());
    }

    fn add_handle(&mut self, handle: &Handle) {
        self.regions.insert(handle.region.clone());
        if let Some(kinds) = self.kinds.as_mut().filter(|kinds| !kinds.contains(&handle.kind)) {
            kinds.push(handle.kind.clone());
        }
        if !handle.id.is_empty() {
            self.journalled.insert(handle.id.clone(), handle.clone());
        }
    }

    /// Fails if a create may have made something that has no tag, and whose id was never learnt.
    pub fn check_traceable(&self, cloud: &dyn Cloud) -> Result<()> {
        let mut unknown = self.awaited.iter().map(|(handle, _)| handle).filter(|handle| handle.id.is_empty());
        match unknown.find(|handle| !cloud.is_tagged(&handle.kind)) {
            Some(Handle { kind, source, .. }) => anyhow::bail!(
                "a create of a {kind} got no answer, and such a resource carries no tag; look for it in {}",
                source.as_deref().unwrap_or("the account")
            ),
            None => Ok(()),
        }
    }

    pub fn limit_to(&mut self, regions: &[String]) {
        self.regions = regions.iter().cloned().collect();
        self.journalled.retain(|_, handle| regions.contains(&handle.region));
    }

    pub fn journalled(&self) -> impl Iterator<Item = &Handle> {
        self.journalled.values()
    }

    /// Never a name, an age, or a difference between before and after.
    pub fn proof(&self, cloud: &dyn Cloud, resource: &Resource) -> Option<Proof> {
        let run = resource.tag(RUN_TAG);
        match &self.whose {
            Whose::Scenario(owner)
                if run == Some(&owner.run) && resource.tag(SCENARIO_TAG) == Some(&owner.scenario) =>
            {
                Some(Proof::Tag)
            }
            Whose::Run(id) if run == Some(id) => Some(Proof::Tag),
            Whose::Expired(now) => {
                let expiry = humantime::parse_rfc3339(resource.tag(EXPIRES_TAG)?).ok()?;
                (run.is_some_and(|run| !run.is_empty()) && expiry <= *now).then_some(Proof::Expiry)
            }
            _ => (run.is_none() && !cloud.reuses_ids() && self.journalled.contains_key(resource.id()))
                .then_some(Proof::Journal),
        }
    }

    /// One reading of everything that is ours, tombstones and kept resources included.
    pub async fn look(&self, cloud: &dyn Cloud) -> Result<Vec<Resource>> {
        let tag = match &self.whose {
            Whose::Scenario(owner) => TagQuery { key: SCENARIO_TAG, value: Some(&owner.scenario) },
            Whose::Run(id) => TagQuery { key: RUN_TAG, value: Some(id) },
            Whose::Expired(_) => TagQuery { key: RUN_TAG, value: None },
        };
        let lists: Vec<_> =
            self.regions.iter().map(|region| cloud.tagged(region, self.kinds.as_deref(), tag)).collect();
        let tagged: Vec<Resource> = futures::stream::iter(lists).buffered(4).try_concat().await?;
        let mut found: BTreeMap<String, Resource> =
            tagged.into_iter().map(|resource| (resource.id().into(), resource)).collect();
        let unlisted: Vec<Handle> =
            self.journalled().filter(|handle| !found.contains_key(&handle.id)).cloned().collect();
        found.extend(cloud.read(&unlisted).await?.into_iter().map(|resource| (resource.id().into(), resource)));
        Ok(found.into_values().filter(|resource| self.proof(cloud, resource).is_some()).collect())
    }

    /// Reads until two readings agree, nothing is being deleted, and every recent create has had time to show.
    pub async fn settled(&self, cloud: &dyn Cloud, clock: &Clock, patience: Duration) -> Result<Vec<Resource>> {
        if self.regions.is_empty() {
            return Ok(Vec::new());
        }
        let (deadline, mut pause) = (clock.now() + patience, SETTLE);
        let ids =
            |resources: &[Resource]| resources.iter().map(|resource| resource.id().to_owned()).collect::<BTreeSet<_>>();
        let mut seen = ids(&self.look(cloud).await?);
        let mut ever_seen = seen.clone();
        loop {
            clock.sleep(pause).await;
            let found = self.look(cloud).await?;
            let before = std::mem::replace(&mut seen, ids(&found));
            ever_seen.extend(seen.iter().cloned());
            let is_recent =
                |sent: &SystemTime| clock.date().duration_since(*sent).is_ok_and(|age| age < CONSISTENCY_WINDOW);
            let may_yet_show =
                self.awaited.iter().any(|(handle, sent)| is_recent(sent) && !ever_seen.contains(&handle.id));
            let is_changing =
                before != seen || may_yet_show || found.iter().any(|resource| resource.life == Life::Deleting);
            if !is_changing || clock.now() >= deadline {
                return Ok(found);
            }
            pause = (pause + SETTLE / 2).min(SETTLE * 5);
        }
    }
}
