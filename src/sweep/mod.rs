//! Deleting what is provably ours, in dependency order, and confirming that it is gone.

mod claim;
mod plan;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::time::Duration;

use anyhow::Result;
use futures::StreamExt;
use futures::stream::FuturesUnordered;
use petgraph::Direction;
use tokio::sync::Semaphore;

pub use self::claim::{Claim, Proof, SETTLE, Whose};
use self::plan::{Plan, Target};
use crate::clock::Clock;
use crate::cloud::{ApiError, Cloud, Handle, Life, Resource};
use crate::journal::{Remaining, Swept};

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
        let result = self.passes(found, &mut fates, &mut kept).await.and(self.claim.check_traceable(self.cloud));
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
            fates.iter_mut().filter(|(handle, _)| !standing.contains(handle)).for_each(|(_, fate)| *fate = Ok(()));
            for resource in &found {
                let fate = fates.entry(resource.handle.clone()).or_insert(Ok(()));
                *fate = fate.clone().and(Err("it is still there, and the sweep ended before it could go".into()));
            }
            if found.is_empty() || fruitless == 2 || pass == PASSES {
                break;
            }
            let around = self.cloud.surroundings(&found).await?;
            // A listing by tag can lag behind what a container shows.
            let mut ids: HashSet<String> = found.iter().map(|resource| resource.id().into()).collect();
            let is_doomed = |resource: &&Resource| {
                let is_asked_for = self.claim.kinds.as_ref().is_none_or(|kinds| kinds.contains(&resource.handle.kind));
                is_asked_for && self.may_delete(resource) && resource.is_standing()
            };
            found.extend(around.iter().filter(is_doomed).filter(|resource| ids.insert(resource.id().into())).cloned());
            let in_all = fates.len() + found.iter().filter(|resource| !fates.contains_key(&resource.handle)).count();
            anyhow::ensure!(
                in_all <= self.limit,
                "{in_all} resources have turned up, which is more than --max-delete allows"
            );

            let results = self.execute(&Plan::new(&found, &around)).await;
            fruitless = if results.iter().any(|(_, fate)| fate.is_ok()) { 0 } else { fruitless + 1 };
            fates.extend(results);
            found = self.claim.settled(self.cloud, self.clock, Duration::from_secs(30)).await?;
            // What could not be deleted is gone only if a direct read says so.
            let listed: HashSet<&Handle> = found.iter().map(|resource| &resource.handle).collect();
            let unlisted = fates.iter().filter(|(handle, fate)| fate.is_err() && !listed.contains(handle));
            let unlisted: Vec<Handle> = unlisted.map(|(handle, _)| handle.clone()).collect();
            found.extend(self.cloud.read(&unlisted).await?);
        }
        Ok(())
    }

    fn may_delete(&self, resource: &Resource) -> bool {
        !resource.is_kept() && self.claim.proof(self.cloud, resource).is_some()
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
        loop {
            let slot = slots.acquire().await;
            let started = *started.get_or_insert(self.clock.now());
            let progress =
                match self.cloud.read(std::slice::from_ref(&target.resource.handle)).await.map(|mut found| found.pop())
                {
                    Ok(None) => return Ok(()),
                    Ok(Some(fresh)) if !fresh.is_standing() => return Ok(()),
                    Ok(Some(fresh)) if !self.may_delete(&fresh) => return Err("it is no longer provably ours".into()),
                    Ok(Some(fresh)) if fresh.life == Life::Deleting => Ok(DELETE_PATIENCE),
                    Ok(Some(fresh)) => match fresh.serves.iter().find(|id| !ours.contains(*id)) {
                        Some(served) => {
                            return Err(format!("blocked by {served}, which depends on it and is not being swept"));
                        }
                        None => self.delete(target, &fresh).await.map(|()| REFUSAL_PATIENCE),
                    },
                    Err(error) => Err(error),
                };
            drop(slot);
            let waited = self.clock.now() - started;
            match progress {
                Err(error) if waited > REFUSAL_PATIENCE || error.downcast_ref().is_some_and(ApiError::is_denial) => {
                    return Err(format!("{error:#}"));
                }
                Ok(patience) if waited > patience => {
                    return Err(format!("it is still there after {}", crate::text::seconds(waited.as_secs_f64())));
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

    async fn delete(&self, target: &Target, fresh: &Resource) -> Result<()> {
        for other in &target.mentioned_by {
            self.cloud.cut(other, fresh.id()).await?;
        }
        tracing::info!("deleting {} {}", fresh.handle.kind, fresh.id());
        self.cloud.delete(fresh).await
    }
}
