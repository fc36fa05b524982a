//! Running an exploration's trials in the order that finds the most soonest, for as long as the budget lasts.

use std::collections::HashSet;

use anyhow::Result;
use futures::StreamExt;
use itertools::Itertools;

use crate::cli::budget::Budget;
use crate::cli::live::LiveRun;
use crate::explore::together::{self, Shown};
use crate::runner::{Job, Odds};
use chaos_engine::journal;

struct Trials<'a> {
    live: &'a mut LiveRun,
    budget: Option<Budget>,
    tried: Vec<Job>,
}

/// Returns the trials that ran, and lists the others in the manifest.
pub async fn try_all(live: &mut LiveRun, all: Vec<Job>, budget: Option<Budget>) -> Result<Vec<Job>> {
    live.progress.expect(all.len());
    let is_known = |job: &Job| job.memory.as_ref().is_some_and(|memory| memory.knows(job));
    let (known, new): (Vec<_>, Vec<_>) = all.iter().cloned().partition(is_known);
    let with = |odds| new.iter().filter(|job| job.odds == odds).cloned().collect_vec();
    let mut trials = Trials { live, budget, tried: Vec::new() };
    trials.each_alone(known).await;
    trials.live.progress.expect(0);
    trials.each_alone(with(Odds::Likely)).await;
    let in_doubt = trials.together(with(Odds::Harmless)).await?;
    trials.each_alone([in_doubt, with(Odds::LongShot)].concat()).await;
    let titles: HashSet<String> = trials.tried.iter().map(|job| job.planned.title()).collect();
    let untried = all.into_iter().filter(|job| !titles.contains(&job.planned.title()));
    trials.live.manifest.untried = untried.filter_map(|job| job.planned.trial).collect();
    Ok(trials.tried)
}

impl Trials<'_> {
    fn may_go_on(&mut self) -> bool {
        let run = &self.live.run;
        !run.cancel.gently.is_cancelled()
            && self.budget.as_mut().is_none_or(|budget| budget.has_room_after(&self.tried, &run.out))
    }

    fn enrol(&mut self, job: Job) -> Result<Job> {
        let mut job = [job];
        self.live.enrol(&mut job)?;
        self.tried.extend(job.clone());
        Ok(job[0].clone())
    }

    async fn each_alone(&mut self, jobs: Vec<Job>) {
        let (run, parallel) = (self.live.run.clone(), self.live.parallel);
        let admitted = jobs.into_iter().map_while(|job| self.may_go_on().then(|| self.enrol(job).ok())?);
        run.execute(admitted, parallel).await;
    }

    /// Returns those that need a run of their own, with the likeliest to find something first.
    async fn together(&mut self, mut open: Vec<Job>) -> Result<Vec<Job>> {
        let (run, mut in_doubt, mut lonely) = (self.live.run.clone(), Vec::new(), Vec::new());
        while !open.is_empty() {
            let (groups, small) = together::grouped(std::mem::take(&mut open));
            lonely.extend(small);
            let (mut waiting, mut running) = (groups.into_iter(), futures::stream::FuturesUnordered::new());
            loop {
                while running.len() < self.live.parallel
                    && self.may_go_on()
                    && let Some(members) = waiting.next()
                {
                    let run = &run;
                    running.push(async move { (run.aside(together::joint_run(&members)).await, members) });
                }
                let Some(Some((saved, members))) = run.cancel.at_once.run_until_cancelled(running.next()).await else {
                    break;
                };
                for (shown, member) in together::sort_out(&members, &saved).into_iter().zip(members) {
                    match shown {
                        Shown::Harmless(entries) => {
                            let member = self.enrol(member)?;
                            journal::write(&run.out.join(&member.planned.folder), &entries)?;
                            run.conclude(&member);
                        }
                        Shown::Nothing => open.push(member),
                        Shown::Doubt => in_doubt.push(member),
                    }
                }
            }
        }
        Ok([in_doubt, lonely].concat())
    }
}
