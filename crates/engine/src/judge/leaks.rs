//! What the tool left behind, each explained in a sentence.

use std::collections::{HashMap, HashSet};

use itertools::Itertools;

use super::verdict::Finding;
use crate::journal::{self, CallRecord, Entry, Event};
use chaos_core::cloud::{Life, Resource};
use chaos_suite::{FindingKind, Inject};

use super::Blow;

/// The ids in the tool's latest state, if it can show one.
pub fn tracked_ids(entries: &[Entry]) -> Option<HashSet<String>> {
    entries.iter().rev().find_map(|entry| match &entry.event {
        Event::ToolState { resources, .. } => Some(resources.iter().map(|tracked| tracked.id.to_lowercase()).collect()),
        _ => None,
    })
}

/// A script may know a resource by its bare name.
pub fn is_among(resource: &Resource, tracked: &HashSet<String>) -> bool {
    [resource.key(), resource.id()].iter().any(|name| tracked.contains(&name.to_lowercase()))
}

/// The first call that made each resource since its name was last freed. A retry with a token names the same one.
pub fn makers(entries: &[Entry]) -> HashMap<&str, &CallRecord> {
    let (mut makers, mut freed) = (HashMap::new(), HashSet::new());
    for call in journal::calls(entries) {
        freed.extend(call.deleted.iter().map(String::as_str));
        for key in call.created.iter().map(|made| made.key()) {
            if freed.remove(key) || !makers.contains_key(key) {
                makers.insert(key, call);
            }
        }
    }
    makers
}

/// Those that block nothing else come first, each followed by the parents that it blocks.
pub fn leaks(entries: &[Entry], alive: &[Resource]) -> Vec<Finding> {
    let (makers, tracked) = (makers(entries), tracked_ids(entries));
    let is_tools = |resource: &&Resource| {
        resource.is_standing() && !makers.get(resource.key()).is_some_and(|call| call.by_harness)
    };
    let leaked: Vec<&Resource> = alive.iter().filter(is_tools).collect();
    let is_tracked = |resource: &Resource| tracked.as_ref().map(|ids| is_among(resource, ids));
    let mut blockers: HashMap<&str, &Resource> = HashMap::new();
    for user in alive.iter().filter(|user| user.is_standing()) {
        for id in &user.uses {
            // What the tool has lost explains more than what it still tracks.
            let known = blockers.entry(id).or_insert(user);
            if is_tracked(known) == Some(true) && is_tracked(user) == Some(false) {
                *known = user;
            }
        }
    }
    let blocker_of =
        |resource: &Resource| blockers.get(resource.key()).copied().filter(|_| is_tracked(resource) != Some(false));
    let explain = |resource: &&Resource| {
        let made_this_one = |call: &&CallRecord| {
            let stamps = call.created.iter().filter_map(|made| made.stamp.as_ref()).zip(&resource.handle.stamp);
            stamps.into_iter().all(|(then, now)| then == now)
        };
        let (maker, tracked) = (makers.get(resource.key()).copied().filter(made_this_one), is_tracked(resource));
        let mut message = format!("{} {} ", resource.handle.kind, resource.id());
        let is_by_product =
            |entry: &Entry| matches!(&entry.event, Event::ByProduct { resource: own } if own.key() == resource.key());
        message += &match maker {
            Some(call) => origin(call),
            None if entries.iter().any(is_by_product) => {
                "was made by the cloud itself, for a resource of the program".into()
            }
            None => "was made by a call whose answer never came".into(),
        };
        message += match tracked {
            Some(true) => "; the tool still tracks it",
            Some(false) => "; the tool does not track it",
            None => "",
        };
        if resource.life == Life::Deleting {
            message += ", and its delete never finished";
        }
        if let Some(blocker) = blocker_of(resource) {
            message += &format!(", and {} {} blocks it", blocker.handle.kind, blocker.id());
        }
        Finding {
            tracked,
            call: maker.map(|call| call.call.action.clone()),
            fault: maker.and_then(|call| {
                call.fault
                    .as_ref()
                    .map(|fault| fault.inject.to_string())
                    .or(call.signal.map(|signal| signal.to_string()))
            }),
            blocked_by: blocker_of(resource).map(|blocker| blocker.id().into()),
            is_by_product: maker.is_none() && entries.iter().any(is_by_product),
            service: maker.map(|call| call.call.service.clone()).unwrap_or_default(),
            blow: maker.and_then(|call| {
                call.signal.map(|_| Blow::Stop).or(call.fault.as_ref().map(|fault| Blow::of(fault.inject)))
            }),
            handling: resource.handling.clone(),
            call_number: maker.map(|call| call.number),
            ..Finding::new(FindingKind::Leak, maker.map(|call| call.step), message).about(&resource.handle)
        }
    };
    let chain = |resource: &&Resource| {
        let mut chain: Vec<_> = std::iter::successors(Some(*resource), |link| blocker_of(link))
            .take(16)
            .map(|link| link.handle.clone())
            .collect();
        chain.reverse();
        chain
    };
    let mut ordered = leaked;
    ordered.sort_by_cached_key(chain);
    ordered.iter().map(explain).collect()
}

/// What stood in the way of a refused write of the last step, and that the tool did not know of.
pub fn holders(entries: &[Entry], refused: &CallRecord) -> Vec<String> {
    let tracked = tracked_ids(entries).unwrap_or_default();
    let left = entries.iter().flat_map(|entry| match &entry.event {
        Event::FinalInventory { resources } => &resources[..],
        _ => &[],
    });
    let named = left.clone().filter(|own| {
        refused.call.params.iter().any(|(_, value)| value == own.id()) || refused.call.subjects.contains(&own.handle.id)
    });
    let strangers = left.clone().filter(|own| own.is_standing() && !is_among(own, &tracked));
    let pairs =
        named.cartesian_product(strangers).filter(|(held, holder)| holder.uses.iter().any(|key| key == held.key()));
    pairs
        .map(|(held, holder)| {
            format!("{} {} holds {} {}", holder.handle.kind, holder.id(), held.handle.kind, held.id())
        })
        .collect()
}

/// What the tool had lost by the time that `call` deleted the container it was in. Only luck cleaned it up.
pub fn taken_along(before: &[Entry], call: &CallRecord) -> Vec<Finding> {
    let inside: Vec<Resource> =
        call.took_along.iter().map(|handle| Resource { handle: handle.clone(), ..Resource::default() }).collect();
    let mut lost = if inside.is_empty() { Vec::new() } else { leaks(before, &inside) };
    lost.retain(|leak| leak.tracked == Some(false));
    lost.iter_mut()
        .for_each(|leak| leak.message += &format!(", and it went only because {} took it along", call.call.action));
    lost
}

fn origin(call: &CallRecord) -> String {
    let mut text = format!("was made by {} in step {}", call.call.action, call.step);
    if let Some(fault) = &call.fault {
        let what = match fault.inject {
            Inject::DropReply => "whose reply was dropped",
            Inject::ErrorAfter => "which was answered with an error after it took effect",
            Inject::Delay => "whose reply was delayed",
            Inject::Reset => "whose reply was cut off by a reset",
            Inject::Late => "which reached the cloud after the tool had given it up",
            _ => "which met a fault",
        };
        text += &format!(", {what} ({})", fault.inject);
    }
    if let Some(signal) = call.signal {
        text += &format!(", at which the tool got {} ({signal})", signal.unix_name());
    }
    text
}
