//! Many faults in one run. It can only show that they are harmless: any that is in doubt gets a run of its own.

use std::collections::HashSet;
use std::sync::Arc;

use itertools::Itertools;

use super::shortcut::has_succeeded;
use crate::runner::Job;
use chaos_engine::journal::{self, CallRecord, Entry, Event, Header, Planned, RuleId, Saved, Saving};
use chaos_engine::judge::{Status, entries_of, judge, without_keys};
use chaos_suite::{Fault, FindingKind};

/// A whole run costs about as much as this many that make only a part of the program.
const PARTS_IN_A_WHOLE: usize = 4;

/// The step of a trial that has the fault, from 1, and the fault.
fn strike(trial: &Job) -> Option<(usize, &Fault)> {
    (1..).zip(&trial.scenario.steps).find_map(|(number, step)| Some((number, step.faults.first()?)))
}

/// What a fault acts on. Two that have any of it in common could take each other's call.
fn claims(trial: &Job) -> Vec<String> {
    let calls =
        strike(trial).into_iter().flat_map(|(_, own)| own.after.iter().map(|after| &after.call).chain([&own.call]));
    calls.cloned().chain(trial.senders.iter().map(|block| without_keys(block))).collect()
}

/// The groups that are worth a run, and the trials that are quicker alone.
pub fn grouped(trials: Vec<Job>) -> (Vec<Vec<Job>>, Vec<Job>) {
    let mut groups: Vec<(HashSet<String>, Vec<Job>)> = Vec::new();
    let place = |trial: &Job| (trial.clean_run, trial.planned.repeat, strike(trial).map(|own| own.0));
    for trial in trials {
        let own = claims(&trial);
        let has_room = |(taken, members): &(HashSet<String>, Vec<Job>)| {
            place(&members[0]) == place(&trial) && !own.iter().any(|claim| taken.contains(claim))
        };
        let position = groups.iter().position(has_room).unwrap_or(groups.len());
        groups.resize_with(groups.len().max(position + 1), Default::default);
        groups[position].0.extend(own);
        groups[position].1.push(trial);
    }
    let pays = |members: &Vec<Job>| members.len() >= if members[0].focus.is_empty() { 2 } else { PARTS_IN_A_WHOLE };
    let (worthwhile, small): (Vec<_>, Vec<_>) = groups.into_iter().map(|(_, members)| members).partition(pays);
    (worthwhile, small.concat())
}

/// The step with all their faults, and its rerun if it fails.
pub fn joint_run(members: &[Job]) -> Job {
    let (mut joint, hit) = (members[0].clone(), strike(&members[0]).map_or(1, |own| own.0));
    joint.scenario.steps[hit - 1].faults = members.iter().filter_map(|own| Some(strike(own)?.1.clone())).collect();
    joint.scenario.steps.truncate(hit + 1);
    joint.scenario.steps.iter_mut().for_each(|step| step.retry = None);
    joint.planned = Planned { name: format!("{} faults together", members.len()), trial: None, ..joint.planned };
    joint.focus.clear();
    joint.shortcut = Some(Arc::new(move |entries, step| step > hit || step == hit && has_succeeded(entries, hit)));
    joint
}

/// What a joint run says of one of its faults.
pub enum Shown {
    /// With the trial's journal.
    Harmless(Vec<Entry>),
    /// Another's fault spoilt the run.
    Nothing,
    Doubt,
}

/// For each member in turn.
pub fn sort_out(members: &[Job], saved: &Saved) -> Vec<Shown> {
    let (entries, hit) = (&saved.entries[..], strike(&members[0]).map_or(0, |own| own.0));
    let failed = entries_of(entries, hit).iter().filter_map(|entry| match &entry.event {
        Event::Operation { address, succeeded: false, .. } => Some(without_keys(address)),
        _ => None,
    });
    let failed = failed.collect_vec();
    let struck = |index| {
        let rule = RuleId { step: Some(hit), index };
        journal::calls(entries).find(|call| call.fault.as_ref().is_some_and(|fault| fault.rule == rule))
    };
    let may_have_failed =
        |index: usize, block: &String| struck(index).is_some() && claims(&members[index]).contains(block);
    let is_explained = failed.iter().all(|block| (0..members.len()).any(|index| may_have_failed(index, block)))
        && failed.is_empty() == has_succeeded(entries, hit);
    let verdict = judge(&Planned { standing: members[0].planned.standing.clone(), ..Planned::default() }, saved);
    let has_rejoined = verdict.status != Status::Error
        && !verdict.was_cancelled
        && verdict.findings.iter().all(|finding| finding.kind == FindingKind::Unfired || !finding.fails())
        && members[0].shortcut.as_ref().is_some_and(|rejoins| rejoins(entries, hit + usize::from(!failed.is_empty())));
    let show = |(index, member): (usize, &Job)| match (struck(index), journal::header(entries)) {
        _ if !is_explained || failed.iter().any(|block| may_have_failed(index, block)) => Shown::Doubt,
        (Some(call), Some(header)) if has_rejoined => Shown::Harmless(record(member, header, call)),
        _ if failed.is_empty() => Shown::Doubt,
        _ => Shown::Nothing,
    };
    members.iter().enumerate().map(show).collect()
}

/// A journal that holds only the call that was struck, since the rest of the run is as much the other faults' doing.
fn record(member: &Job, joint: &Header, struck: &CallRecord) -> Vec<Entry> {
    let header = Header { scenario: member.scenario.outline(), ..joint.clone() };
    let mut call = CallRecord { started: 0.0, ..struck.clone() };
    call.fault.iter_mut().for_each(|fault| fault.rule.index = 0);
    let (start, call) = (Event::Start(Box::new(header)), Event::Call(Box::new(call)));
    [start, Saving::Together.into(), call, Event::End { cancelled: false }].map(Entry::first).into()
}
