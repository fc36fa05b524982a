//! Which resources a sweep may call its own, and finding them.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::time::{Duration, SystemTime};

use anyhow::Result;
use futures::StreamExt;
use itertools::Itertools;
use parking_lot::Mutex;

use crate::journal::{self, Entry, Event};
use chaos_core::clock::Clock;
use chaos_core::cloud::*;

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

#[derive(Debug)]
pub struct Claim {
    pub whose: Whose,
    pub regions: BTreeSet<String>,
    /// `None` looks at every kind.
    pub kinds: Option<Vec<String>>,
    /// Whether the journals show every create, so that what they name need not be searched for.
    pub has_whole_journals: bool,
    /// Whether what is only likely ours counts too: on an embedded cloud, or with `--likely`.
    pub takes_likely: bool,
    /// By key.
    journalled: BTreeMap<String, Handle>,
    /// The keys that a journal shows deleted. Where ids are names, what has one now is someone else's.
    retired: HashSet<String>,
    /// The keys of what the cloud may make unasked, also after the run has deleted its own of that name.
    by_products: HashSet<String>,
    /// Creates that no delete has followed, with when they were sent. An empty id was never learnt.
    awaited: Vec<(Handle, SystemTime)>,
    /// The keys of what was found by a trace, which makes it likely ours and no more.
    traced: HashSet<String>,
    /// Whether a journal names a region or kind that cannot be read.
    is_garbled: bool,
    /// Listings that have failed. Each has been retried at length, so it is not asked for again.
    gaps: Mutex<BTreeSet<Gap>>,
}

/// Version 1 hid secrets by replacing text in whole lines, which could hit a region or a kind.
fn is_garbled(text: &str) -> bool {
    text.contains("***")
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
    #[strum(to_string = "its name was free until the run asked for it")]
    Likely,
}

impl Claim {
    pub fn new(whose: Whose, regions: BTreeSet<String>) -> Self {
        let (journalled, retired, by_products, gaps) = Default::default();
        Self {
            whose,
            regions,
            kinds: None,
            has_whole_journals: false,
            takes_likely: false,
            journalled,
            retired,
            by_products,
            awaited: Vec::new(),
            traced: HashSet::new(),
            is_garbled: false,
            gaps,
        }
    }

    /// What one scenario's journal says that it wrote.
    pub fn of_scenario(owner: &Owner, entries: &[Entry]) -> Self {
        let mut claim = Self { kinds: Some(Vec::new()), ..Self::new(Whose::Scenario(owner.clone()), BTreeSet::new()) };
        claim.has_whole_journals = true;
        claim.takes_likely = journal::header(entries).is_some_and(|header| header.is_embedded);
        claim.add_journal(entries);
        claim
    }

    pub fn add_journal(&mut self, entries: &[Entry]) {
        let started = journal::header(entries).and_then(|header| humantime::parse_rfc3339(&header.started).ok());
        let mut intents = BTreeMap::new();
        let deleted: HashSet<&str> =
            journal::calls(entries).flat_map(|call| &call.deleted).map(String::as_str).collect();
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
                Event::ByProduct { resource } => {
                    self.add_handle(&self.journalled.get(resource.key()).unwrap_or(resource).clone());
                    self.by_products.insert(resource.key().into());
                }
                Event::Swept(swept) => self.retired.extend(swept.deleted.iter().map(|handle| handle.key().to_owned())),
                Event::Call(call) => {
                    call.created.iter().for_each(|handle| self.add_handle(handle));
                    self.retired.extend(call.deleted.iter().cloned());
                    self.awaited.extend(
                        call.created
                            .iter()
                            .filter(|handle| !deleted.contains(handle.key()))
                            .map(|handle| (handle.clone(), at)),
                    );
                    if call.took_effect.is_some()
                        && let Some((refused, _)) = intents.remove(&call.number).filter(|_| call.created.is_empty())
                    {
                        self.retired.insert(refused.key().into());
                    }
                }
                _ => {}
            }
        }
        self.awaited.extend(intents.into_values());
    }

    fn add_handle(&mut self, handle: &Handle) {
        self.is_garbled |= [&handle.region, &handle.kind, &handle.id].into_iter().any(|text| is_garbled(text));
        if is_garbled(&handle.kind) || is_garbled(&handle.id) {
            return;
        }
        self.regions.extend(Some(handle.region.clone()).filter(|region| !is_garbled(region)));
        self.retired.remove(handle.key());
        if let Some(kinds) = self.kinds.as_mut().filter(|kinds| !kinds.contains(&handle.kind)) {
            kinds.push(handle.kind.clone());
        }
        if !handle.id.is_empty() {
            self.journalled.insert(handle.key().into(), handle.clone());
        }
    }

    /// Looks for what creates with no answer and no tag have made. One that is not found stays a doubt.
    pub async fn follow_traces(&mut self, cloud: &dyn Cloud) {
        for (intent, sent) in std::mem::take(&mut self.awaited) {
            let has_trace = intent.id.is_empty() && intent.stamp.is_some();
            let found = if has_trace { cloud.traced(&intent).await.unwrap_or_default() } else { Vec::new() };
            match &found[..] {
                [made] => {
                    self.add_handle(&made.handle);
                    self.traced.insert(made.key().into());
                }
                _ => self.awaited.push((intent, sent)),
            }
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

    /// Takes everything in the journals to have been deleted since.
    pub fn retire_all(&mut self) {
        self.retired.extend(self.journalled.keys().cloned());
        self.by_products.clear();
    }

    pub fn is_garbled(&self) -> bool {
        self.is_garbled
    }

    /// What the journals name, within the regions and kinds that are looked at.
    pub fn journalled(&self) -> Vec<Handle> {
        let mut handles = Vec::new();
        for handle in self.journalled.values().filter(|handle| self.covers(&handle.kind)) {
            let regions = self.regions.iter().filter(|region| **region == handle.region || is_garbled(&handle.region));
            handles.extend(regions.map(|region| Handle { region: region.clone(), ..handle.clone() }));
        }
        handles
    }

    pub fn covers(&self, kind: &str) -> bool {
        self.kinds.as_ref().is_none_or(|kinds| kinds.iter().any(|own| own == kind))
    }

    /// Where it could not look so far.
    pub fn gaps(&self) -> Vec<Gap> {
        self.gaps.lock().iter().cloned().collect()
    }

    pub fn check_complete(&self) -> Result<()> {
        Gap::summary(&self.gaps()).map_or(Ok(()), |summary| Err(anyhow::anyhow!(summary)))
    }

    /// Takes the resources out of a listing, and remembers its gaps.
    pub fn absorb(&self, listing: Listing) -> Vec<Resource> {
        self.gaps.lock().extend(listing.gaps);
        listing.resources
    }

    pub fn has_gap(&self, region: &str, kind: &str) -> bool {
        self.gaps.lock().iter().any(|gap| gap.region == region && gap.kind == kind)
    }

    /// Never a name, an age, or a difference between before and after.
    pub fn proof(&self, cloud: &dyn Cloud, resource: &Resource) -> Option<Proof> {
        let may_be_a_strangers_copy =
            cloud.inherits_tags(&resource.handle.kind) && !self.journalled.contains_key(resource.key());
        self.evidence(cloud, resource).filter(|_| self.takes_likely || !may_be_a_strangers_copy)
    }

    fn evidence(&self, cloud: &dyn Cloud, resource: &Resource) -> Option<Proof> {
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
            Whose::Scenario(Owner { run: id, .. }) | Whose::Run(id) => {
                let made = self.journalled.get(resource.key())?;
                match run {
                    Some(run) if run != id => None,
                    _ if self.traced.contains(resource.key()) => self.takes_likely.then_some(Proof::Likely),
                    _ if !cloud.reuses_ids(&made.kind) => Some(Proof::Journal),
                    Some(_) => resource.tag(SCENARIO_TAG).is_none().then_some(Proof::Journal),
                    None if made.stamp.is_some() && made.stamp == resource.handle.stamp => Some(Proof::Journal),
                    None => (self.takes_likely && self.is_likely(cloud, resource)).then_some(Proof::Likely),
                }
            }
        }
    }

    /// Whether it has the name of something of ours that is known to have gone.
    fn is_namesake(&self, cloud: &dyn Cloud, resource: &Resource) -> bool {
        let stamps = self
            .journalled
            .get(resource.key())
            .and_then(|made| made.stamp.as_ref())
            .zip(resource.handle.stamp.as_ref());
        cloud.reuses_ids(&resource.handle.kind)
            && !self.by_products.contains(resource.key())
            && (self.retired.contains(resource.key()) || stamps.is_some_and(|(then, now)| then != now))
    }

    /// Its name was free when the run asked for it, and no tag says otherwise.
    fn is_likely(&self, cloud: &dyn Cloud, resource: &Resource) -> bool {
        resource.handle.key.is_some() && resource.tag(RUN_TAG).is_none() && !self.is_namesake(cloud, resource)
    }

    /// Why something that a journal or a tag says the run made cannot be called its own, though it still stands.
    pub fn dispute(&self, cloud: &dyn Cloud, resource: &Resource) -> Option<String> {
        if self.proof(cloud, resource).is_none() && self.evidence(cloud, resource).is_some() {
            let why = "it carries a run's tags, but so would a copy that someone else made; `sweep --from --likely` deletes it";
            return Some(why.into());
        }
        if !self.journalled.contains_key(resource.key())
            || self.is_namesake(cloud, resource)
            || self.proof(cloud, resource).is_some()
        {
            return None;
        }
        if self.is_likely(cloud, resource) {
            return Some(format!(
                "it is likely the run's, since {}, but nothing proves it; `sweep --likely` deletes it",
                Proof::Likely
            ));
        }
        let now = resource.tag(RUN_TAG).map_or("is gone".into(), |run| format!("now says `{run}`"));
        Some(format!("the run made it, but someone has changed its tags ({RUN_TAG} {now}), so it is left alone"))
    }

    /// Whether something of this kind may exist that no journal names.
    fn must_search(&self, cloud: &dyn Cloud, kind: &str) -> bool {
        let is_unnamed = |(handle, _): &(Handle, _)| handle.kind == kind && handle.id.is_empty();
        !(self.has_whole_journals && cloud.lists_slowly(kind)) || self.awaited.iter().any(is_unnamed)
    }

    /// Those of `handles` that exist, as far as they can be read.
    pub async fn read(&self, cloud: &dyn Cloud, handles: Vec<Handle>) -> Vec<Resource> {
        let mut found = Vec::new();
        let groups = handles.into_iter().into_group_map_by(|handle| (handle.region.clone(), handle.kind.clone()));
        for ((region, kind), handles) in groups.into_iter().sorted() {
            found.extend(self.absorb(Listing::of(&region, &kind, cloud.read(&handles).await)));
        }
        found
    }

    /// One reading of everything that is ours or disputed, tombstones and kept resources included.
    /// What could not be read is added to the gaps.
    pub async fn look(&self, cloud: &dyn Cloud) -> Vec<Resource> {
        let tag = match &self.whose {
            Whose::Scenario(owner) => TagQuery { key: SCENARIO_TAG, value: Some(&owner.scenario) },
            Whose::Run(id) => TagQuery { key: RUN_TAG, value: Some(id) },
            Whose::Expired(_) => TagQuery { key: RUN_TAG, value: None },
        };
        let list = async |region: &String| {
            let kinds = cloud.kinds().into_iter().filter(|kind| self.covers(kind) && !self.has_gap(region, kind));
            let kinds = kinds.filter(|kind| self.must_search(cloud, kind)).collect_vec();
            if kinds.is_empty() { Listing::default() } else { cloud.tagged(region, &kinds, tag).await }
        };
        let lists = futures::stream::iter(self.regions.iter().map(&list).collect_vec()).buffered(8);
        let tagged = self.absorb(lists.collect::<Vec<_>>().await.into_iter().collect());
        let by_id = |resource: Resource| (resource.key().to_owned(), resource);
        let mut found: BTreeMap<String, Resource> = tagged.into_iter().map(by_id).collect();
        let unlisted = self.journalled().into_iter().filter(|handle| !found.contains_key(handle.key())).collect();
        found.extend(self.read(cloud, unlisted).await.into_iter().map(by_id));
        found.retain(|_, resource| self.proof(cloud, resource).is_some() || self.dispute(cloud, resource).is_some());
        // What the run made a part of something foreign does not go with anything of the run's.
        let ids: HashSet<String> = found.keys().cloned().collect();
        let is_stranded = |part: &Resource| part.part_of.as_ref().is_some_and(|whole| !ids.contains(whole));
        found.into_values().update(|part| part.part_of = part.part_of.clone().filter(|_| !is_stranded(part))).collect()
    }

    /// Reads until two readings agree, nothing is being deleted, and every recent create has had time to show.
    pub async fn settled(&self, cloud: &dyn Cloud, clock: &Clock, patience: Duration) -> Vec<Resource> {
        if self.regions.is_empty() {
            return Vec::new();
        }
        let (deadline, mut pause) = (clock.now() + patience, SETTLE);
        let ids = |resources: &[Resource]| {
            resources.iter().map(|resource| resource.key().to_owned()).collect::<BTreeSet<_>>()
        };
        let mut seen = ids(&self.look(cloud).await);
        let mut ever_seen = seen.clone();
        loop {
            clock.sleep(pause).await;
            let found = self.look(cloud).await;
            let before = std::mem::replace(&mut seen, ids(&found));
            ever_seen.extend(seen.iter().cloned());
            let is_recent =
                |sent: &SystemTime| clock.date().duration_since(*sent).is_ok_and(|age| age < CONSISTENCY_WINDOW);
            let may_yet_show =
                self.awaited.iter().any(|(handle, sent)| is_recent(sent) && !ever_seen.contains(handle.key()));
            let is_changing =
                before != seen || may_yet_show || found.iter().any(|resource| resource.life == Life::Deleting);
            if !is_changing || clock.now() >= deadline {
                return found;
            }
            pause = (pause + SETTLE / 2).min(SETTLE * 5);
        }
    }
}
