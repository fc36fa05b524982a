//! Deleting what is provably ours, in dependency order, and confirming that it is gone.

mod claim;
mod order;
mod plan;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::time::Duration;

use anyhow::Result;
use futures::StreamExt;
use futures::stream::FuturesUnordered;
use petgraph::Direction;
use tokio::sync::Semaphore;

pub use self::claim::{Claim, Proof, SETTLE, Whose};
pub use self::order::{Fate, Order, Outcome, Row};
use self::plan::{Plan, Target};
use crate::journal::{Remaining, Swept};
use chaos_core::clock::Clock;
use chaos_core::cloud::{Cloud, Deletion, Gap, Handle, Life, Listing, Resource};

/// Deleting can uncover more: what a stale read hid, or what was blocked a moment ago.
const PASSES: usize = 6;
const PARALLEL_DELETES: usize = 24;
/// How long a delete may be refused for no reason that the sweep can see.
const REFUSAL_PATIENCE: Duration = Duration::from_secs(5 * 60);
/// How long the cloud may take over a delete that it accepted.
pub const DELETE_PATIENCE: Duration = Duration::from_secs(30 * 60);

pub struct Sweeper<'a> {
    pub cloud: &'a dyn Cloud,
    pub clock: &'a Clock,
    pub claim: &'a Claim,
    /// The most that it may delete, whatever it finds on the way.
    pub limit: usize,
}

impl Sweeper<'_> {
    /// Starts from `found`, a reading of the claim. With an error, more may remain than is listed.
    pub async fn sweep(&self, found: Vec<Resource>) -> (Swept, Result<()>) {
        let mut fates = BTreeMap::new();
        let mut kept = Vec::new();
        let result = self.passes(found, &mut fates, &mut kept).await;
        let result = result.and(self.claim.check_complete()).and(self.claim.check_traceable(self.cloud));
        let mut swept = Swept { kept, ..Swept::default() };
        for (handle, fate) in fates {
            match fate {
                Ok(()) => swept.deleted.push(handle),
                Err(reason) => swept.remaining.push(Remaining { handle, reason }),
            }
        }
        (swept, result)
    }

    async fn passes(
        &self,
        mut found: Vec<Resource>,
        fates: &mut BTreeMap<Handle, Result<(), String>>,
        kept: &mut Vec<Handle>,
    ) -> Result<()> {
        let mut fruitless = 0;
        for pass in 0..=PASSES {
            found.retain(Resource::is_standing);
            *kept = found.extract_if(.., |resource| resource.is_kept()).map(|resource| resource.handle).collect();
            fates.retain(|handle, _| !kept.contains(handle));
            // Whatever an earlier pass thought, the latest reading decides.
            let standing: HashSet<&Handle> = found.iter().map(|resource| &resource.handle).collect();
            let is_gone =
                |handle: &Handle| !standing.contains(handle) && !self.claim.has_gap(&handle.region, &handle.kind);
            fates.iter_mut().filter(|(handle, _)| is_gone(handle)).for_each(|(_, fate)| *fate = Ok(()));
            for resource in &found {
                let fate = fates.entry(resource.handle.clone()).or_insert(Ok(()));
                *fate = match self.claim.dispute(self.cloud, resource) {
                    Some(dispute) => Err(dispute),
                    None => fate.clone().and(Err("it is still there, and the sweep ended before it could go".into())),
                };
            }
            found.retain(|resource| self.may_delete(resource));
            if found.is_empty() || fruitless == 2 || pass == PASSES {
                break;
            }
            let Listing { resources: around, gaps } = self.cloud.surroundings(&found).await;
            // A listing by tag can lag behind what a container shows.
            let mut ids: HashSet<String> = found.iter().map(|resource| resource.key().into()).collect();
            let is_doomed = |resource: &&Resource| {
                self.claim.covers(&resource.handle.kind) && self.may_delete(resource) && resource.is_standing()
            };
            found.extend(around.iter().filter(is_doomed).filter(|resource| ids.insert(resource.key().into())).cloned());
            let in_all = fates.len() + found.iter().filter(|resource| !fates.contains_key(&resource.handle)).count();
            anyhow::ensure!(
                in_all <= self.limit,
                "{in_all} resources have turned up, which is more than --max-delete allows"
            );

            let mut plan = Plan::new(&found, &around);
            plan.graph.node_weights_mut().for_each(|target| self.block_if_blind(target, &gaps));
            let results = self.execute(&plan).await;
            fruitless = if results.iter().any(|(_, fate)| fate.is_ok()) { 0 } else { fruitless + 1 };
            fates.extend(results);
            found = self.claim.settled(self.cloud, self.clock, Duration::from_secs(30)).await;
            // What could not be deleted is gone only if a direct read says so.
            let listed: HashSet<&Handle> = found.iter().map(|resource| &resource.handle).collect();
            let unlisted = fates.iter().filter(|(handle, fate)| fate.is_err() && !listed.contains(handle));
            let unlisted: Vec<Handle> = unlisted.map(|(handle, _)| handle.clone()).collect();
            found.extend(self.claim.read(self.cloud, unlisted).await);
        }
        Ok(())
    }

    fn may_delete(&self, resource: &Resource) -> bool {
        !resource.is_kept() && self.claim.proof(self.cloud, resource).is_some()
    }

    /// A listing that failed may hide something foreign that the delete would change.
    fn block_if_blind(&self, target: &mut Target, gaps: &[Gap]) {
        let Handle { kind, region, .. } = &target.resource.handle;
        if let Some(gap) = gaps.iter().find(|gap| gap.region == *region && self.cloud.may_disturb(kind, &gap.kind)) {
            target
                .blocker
                .get_or_insert(format!("cannot tell whether someone's {} depends on it: {}", gap.kind, gap.reason));
        }
    }

    /// Something that `resource` serves, that stands, and that is not being swept.
    async fn foreign_served(&self, resource: &Resource, ours: &HashSet<String>) -> Result<Option<String>> {
        let stands = async |id: &str| match self.cloud.identify(id, &resource.handle.region) {
            Some(handle) => Ok(self.cloud.read(&[handle]).await?.pop().filter(|own| own.life == Life::Alive)),
            None => anyhow::Ok(Some(Resource::default())),
        };
        for id in resource.serves.iter().filter(|id| !ours.contains(*id)) {
            // An address goes on naming its NAT's interface for a while after either has gone.
            let Some(served) = stands(id).await? else { continue };
            if let Some(whole) = &served.part_of
                && (ours.contains(whole) || stands(whole).await?.is_none())
            {
                continue;
            }
            return Ok(Some(id.clone()));
        }
        Ok(None)
    }

    /// Starts each delete as soon as everything that uses its resource is gone.
    async fn execute(&self, plan: &Plan) -> Vec<(Handle, Result<(), String>)> {
        let (graph, slots) = (&plan.graph, &Semaphore::new(PARALLEL_DELETES));
        let mut waiting: HashMap<_, _> = graph
            .node_indices()
            .map(|node| (node, graph.neighbors_directed(node, Direction::Incoming).count()))
            .collect();
        let mut blockers: HashMap<_, String> =
            graph.node_indices().filter_map(|node| Some((node, graph[node].blocker.clone()?))).collect();
        let start = |node, blocker: Option<String>| async move {
            match blocker {
                Some(reason) => (node, Err(reason)),
                None => (node, self.remove(&graph[node], &plan.ours, slots).await),
            }
        };
        let ready = graph.node_indices().filter(|node| waiting[node] == 0);
        let mut running: FuturesUnordered<_> = ready.map(|node| start(node, blockers.remove(&node))).collect();
        let mut results = Vec::new();
        while let Some((node, fate)) = running.next().await {
            let handle = &graph[node].resource.handle;
            for next in graph.neighbors(node) {
                if let Err(reason) = &fate {
                    let cause = reason
                        .strip_prefix("blocked by ")
                        .map_or("which could not be deleted".into(), |rest| format!("behind {rest}"));
                    blockers
                        .entry(next)
                        .or_insert_with(|| format!("blocked by {} {}, {cause}", handle.kind, handle.id));
                }
                if *waiting.entry(next).and_modify(|count| *count -= 1).or_default() == 0 {
                    running.push(start(next, blockers.remove(&next)));
                }
            }
            results.push((handle.clone(), fate));
        }
        results
    }

    /// Reads, and acts on what it reads, until a read shows the resource gone.
    async fn remove(&self, target: &Target, ours: &HashSet<String>, slots: &Semaphore) -> Result<(), String> {
        let (mut started, mut pause, mut is_first) = (None, Duration::from_millis(500), true);
        let lingering = if target.is_lingered_in { DELETE_PATIENCE } else { Duration::ZERO };
        let least = lingering.max(2 * self.cloud.slowest_change(&target.resource.handle.kind));
        loop {
            let slot = slots.acquire().await;
            let started = *started.get_or_insert(self.clock.now());
            let progress =
                match self.cloud.read(std::slice::from_ref(&target.resource.handle)).await.map(|mut found| found.pop())
                {
                    Ok(None) => return Ok(()),
                    Ok(Some(fresh)) if fresh.life == Life::Failed => return Ok(()),
                    Ok(Some(fresh)) if fresh.part_of.as_ref().is_some_and(|whole| ours.contains(whole)) => {
                        return Ok(());
                    }
                    Ok(Some(fresh)) if !self.may_delete(&fresh) => return Err("it is no longer provably ours".into()),
                    Ok(Some(fresh)) if fresh.life == Life::Deleting => Ok(DELETE_PATIENCE),
                    Ok(Some(fresh)) => match self.foreign_served(&fresh, ours).await {
                        Ok(Some(served)) => {
                            return Err(format!("blocked by {served}, which depends on it and is not being swept"));
                        }
                        Ok(None) => self.delete(target, &fresh).await,
                        Err(error) => Err(error),
                    },
                    Err(error) => Err(error),
                };
            drop(slot);
            let waited = self.clock.now() - started;
            match progress {
                Err(error)
                    if waited > least.max(REFUSAL_PATIENCE)
                        || error.downcast_ref().is_some_and(|own| self.cloud.is_denial(own)) =>
                {
                    return Err(format!("{error:#}"));
                }
                Ok(patience) if waited > patience.max(least) => {
                    return Err(format!("it is still there after {}", chaos_core::text::seconds(waited.as_secs_f64())));
                }
                // Most deletes are done by the time they are answered.
                Ok(_) if std::mem::take(&mut is_first) => {}
                _ => {
                    self.clock.sleep(pause).await;
                    pause = (pause * 2).min(Duration::from_secs(8));
                }
            }
        }
    }

    /// Returns how long to go on trying.
    async fn delete(&self, target: &Target, fresh: &Resource) -> Result<Duration> {
        for other in &target.mentioned_by {
            self.cloud.cut(other, fresh.id()).await?;
        }
        tracing::info!("deleting {} {}", fresh.handle.kind, fresh.id());
        Ok(match self.cloud.delete(fresh).await? {
            Deletion::Sent => REFUSAL_PATIENCE,
            Deletion::Preparing => DELETE_PATIENCE,
        })
    }
}
