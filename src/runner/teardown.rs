//! Looking at the tool's state and the cloud after each step, and leaving nothing behind at the end.

use std::collections::HashSet;
use std::sync::LazyLock;

use anyhow::{Context, Result};
use itertools::Itertools;
use regex::Regex;

use super::scenario::{CHORE_LIMIT, Execution};
use chaos_core::cloud::{Handle, Life, Resource};
use chaos_engine::journal::{self, Event, Swept, Tracked};
use chaos_engine::judge::{entries_of, summarise};
use chaos_engine::sweep::{Claim, DELETE_PATIENCE, SETTLE, Sweeper};
use chaos_suite::{Outcome, Step, Verb};

/// Only the tags that say whose a resource is belong in a journal.
fn for_journal(mut resources: Vec<Resource>) -> Vec<Resource> {
    resources
        .iter_mut()
        .for_each(|resource| resource.tags.retain(|key, _| key == "Name" || key == chaos_core::cloud::KEEP_TAG));
    resources
}

/// `aws_vpc` in `module.network.aws_vpc.main["a"]`.
fn terraform_type(address: &str) -> Option<&str> {
    static TYPE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?:^|\.)(\w+_\w+)\.[\w-]+(?:\[[^\]]*\])?$").expect("a pattern"));
    Some(TYPE.captures(address)?.get(1)?.as_str())
}

impl Execution {
    pub(super) fn claim(&self) -> Claim {
        self.journal.view(|entries| Claim::of_scenario(&self.known.owner, entries))
    }

    pub(super) async fn observe(&mut self, number: usize, step: &Step) -> Result<()> {
        let mut tracked = Vec::new();
        if step.verb.runs_tool() {
            let state = tokio::time::timeout(CHORE_LIMIT, self.tool.state())
                .await
                .context("reading the tool's state took too long")?;
            if let Some(state) = state.context("cannot read the tool's state")? {
                let entry = |(address, attributes): &(String, serde_json::Value)| {
                    let known = self.cloud.recognise(terraform_type(address), attributes, &self.job.region);
                    let id =
                        known.as_ref().map(Handle::key).or(attributes["id"].as_str()).filter(|id| !id.is_empty())?;
                    Some(Tracked { address: address.clone(), id: id.into() })
                };
                tracked = state.resources.iter().filter_map(entry).collect();
                self.journal.append(Event::ToolState {
                    step: number,
                    resources: tracked.clone(),
                    pending: state.pending.clone(),
                });
                if !state.sources.is_empty() && state.sources != self.known.tool.sources {
                    self.journal.append(Event::Sources { places: state.sources.clone() });
                }
                self.known.tool = state;
            }
        }
        let succeeded = self
            .journal
            .view(|entries| summarise(step.verb, entries_of(entries, number)).outcome == Some(Outcome::Success));
        if !(succeeded && step.only.is_empty() && matches!(step.verb, Verb::Create | Verb::Mutate | Verb::Refresh)) {
            tracked.clear();
        }
        let inventory = self.clock.drive(self.inventory(number, step, &tracked)).await;
        self.journal.append(inventory.context("cannot read the inventory")?);
        Ok(())
    }

    /// `vouched` are the ids that the tool has just said exist.
    async fn inventory(&self, number: usize, step: &Step, vouched: &[Tracked]) -> Result<Event> {
        let (claim, cloud) = (self.claim(), &*self.cloud);
        let mut resources = if step.count.is_empty() {
            claim.look(cloud).await
        } else {
            claim.settled(cloud, &self.clock, SETTLE * 15).await
        };
        claim.check_complete()?;
        let alive = |resources: &[Resource]| -> HashSet<String> {
            resources
                .iter()
                .filter(|resource| resource.life == Life::Alive)
                .map(|resource| resource.key().into())
                .collect()
        };
        // An id alone does not say its region, so it is gone only if no region that the tool called has it.
        let regions: Vec<String> = self.journal.view(|entries| {
            journal::calls(entries)
                .map(|call| call.call.region.clone())
                .chain([self.job.region.clone()])
                .unique()
                .collect()
        });
        let journalled = claim.journalled();
        let identify = |tracked: &Tracked| {
            let keyed = journalled.iter().find(|handle| handle.key.as_ref() == Some(&tracked.id));
            keyed.cloned().or_else(|| cloud.identify(&tracked.id, &self.job.region))
        };
        let mut gone = vouched.iter().filter_map(identify).unique().collect_vec();
        let mut seen = alive(&resources);
        for pause in [0, 1, 2] {
            gone.retain(|handle| !seen.contains(handle.key()));
            if !gone.is_empty() {
                self.clock.sleep(SETTLE * pause).await;
                let anywhere = gone.iter().cartesian_product(regions.iter().filter(|region| !region.is_empty()));
                let moved = |(handle, region): (&Handle, &String)| match handle.key {
                    Some(_) => handle.clone(),
                    None => Handle { region: region.clone(), ..handle.clone() },
                };
                seen = alive(&cloud.read(&anywhere.map(moved).unique().collect_vec()).await?);
            }
        }
        gone.retain(|handle| !seen.contains(handle.key()));

        let is_there = |resource: &&Resource| resource.life != Life::Failed || resource.handle.key.is_none();
        let standing: HashSet<&str> = resources.iter().filter(is_there).map(Resource::key).collect();
        let held =
            cloud.held(&journalled.into_iter().filter(|handle| !standing.contains(handle.key())).collect_vec()).await?;
        resources.retain(|resource| resource.life != Life::Failed);
        Ok(Event::Inventory { step: number, resources: for_journal(resources), gone, held })
    }

    pub(super) async fn tear_down(&mut self) {
        let keeps = self.run.keep;
        // A tool that has made nothing and tracks nothing has nothing to destroy, and may not even run.
        let has_written =
            self.journal.view(|entries| journal::calls(entries).any(|own| own.call.write && !own.by_harness));
        let is_idle = !has_written && self.known.tool.resources.is_empty();
        let is_broken =
            self.journal.view(|entries| entries.iter().any(|entry| matches!(entry.event, Event::Error { .. })));
        if self.needs_destroy && !keeps && !(is_idle && is_broken) {
            let added = self.step(self.job.scenario.steps.len() + 1, &Step::new(Verb::Destroy)).await;
            added.inspect_err(|error| self.note_error(error)).ok();
        }
        self.run.observer.doing(&self.job.planned, "sweep");
        let result = self.clock.drive(self.judge_and_sweep(keeps)).await;
        result.inspect_err(|error| self.note_error(error)).ok();
    }

    /// What is left once the cloud has settled, each with what can be done about it.
    pub(super) async fn alive(&self, claim: &Claim) -> Vec<Resource> {
        let found = claim.settled(&*self.cloud, &self.clock, DELETE_PATIENCE).await;
        found.into_iter().update(|resource| resource.handling = self.cloud.handling(resource)).collect()
    }

    async fn judge_and_sweep(&self, keeps: bool) -> Result<()> {
        let (claim, cloud) = (self.claim(), &*self.cloud);
        let found = self.alive(&claim).await;
        // Findings are fixed before the sweep, so cleaning up never turns red to green.
        if !(keeps && self.needs_destroy) {
            self.journal.append(Event::FinalInventory { resources: for_journal(found.clone()) });
        }
        if keeps {
            let kept = found.into_iter().filter(Resource::is_standing).map(|resource| resource.handle).collect();
            self.journal.append(Event::Swept(Swept { kept, ..Swept::default() }));
            return claim.check_complete().context("cannot read the final inventory");
        }
        let (swept, result) =
            Sweeper { cloud, clock: &self.clock, claim: &claim, limit: usize::MAX }.sweep(found).await;
        self.journal.append(Event::Swept(swept));
        result.context("the sweep could not finish")
    }
}
