//! Which resource of the program a finding is about, also where that never reached the tool's state.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

use super::verdict::{Finding, Origin};
use crate::journal::{self, CallRecord, Entry, Event};

/// The tool's events and its calls reach the harness by different ways, so their times may be this far apart.
const SLACK: f64 = 1.0;

/// `module.a.aws_vpc.b` for `module.a["x"].aws_vpc.b[0]`.
pub fn without_keys(address: &str) -> String {
    static KEY: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#"\[(\d+|"(\\.|[^"\\])*")\]| \(deposed\)"#).expect("a pattern"));
    KEY.replace_all(address, "").into()
}

/// `aws_vpc` for `module.a["x"].aws_vpc.b[0]`. `None` for a bare name.
pub(super) fn type_in(address: &str) -> Option<String> {
    without_keys(address).rsplit('.').nth(1).map(Into::into)
}

/// The addresses under which the tool's state has ever held what a call made.
fn holders<'a>(entries: &'a [Entry], call: &CallRecord) -> Vec<&'a str> {
    holders_of(entries, |id| call.created.iter().any(|made| made.key().eq_ignore_ascii_case(id)))
}

fn holders_of(entries: &[Entry], is_it: impl Fn(&str) -> bool) -> Vec<&str> {
    let states = entries
        .iter()
        .filter_map(|entry| if let Event::ToolState { resources, .. } = &entry.event { Some(resources) } else { None });
    states.flatten().filter(|tracked| is_it(&tracked.id)).map(|tracked| tracked.address.as_str()).unique().collect()
}

/// The addresses that can have made the call.
fn senders<'a>(entries: &'a [Entry], call: &CallRecord, kind: &str) -> Vec<&'a str> {
    let is_of_kind = |address: &&str| {
        type_in(address)
            .is_none_or(|own| own.replacen("aws_alb", "aws_lb", 1).split_once('_').is_some_and(|own| own.1 == kind))
    };
    // A twin was made for whoever got what another attempt at the same request made.
    let request = |own: &CallRecord| own.repeats.unwrap_or(own.number);
    let attempts = journal::calls(entries).filter(|own| own.call.write && request(own) == request(call));
    let own = attempts.flat_map(|own| holders(entries, own)).filter(is_of_kind).unique().collect_vec();
    if !own.is_empty() {
        return own;
    }
    let is_unlike =
        |other: &&CallRecord| !other.created.is_empty() && other.call.without_token() != call.call.without_token();
    let in_step = super::entries_of(entries, call.step);
    let may_have_sent = |entry: &'a Entry| {
        let Event::Operation { address, action, started, succeeded } = &entry.event else { return None };
        let during = |own: &CallRecord| (started - SLACK..=entry.t + SLACK).contains(&own.started);
        // An operation that has made its own resource with other arguments did not also send this call.
        let mut others = journal::calls(in_step).filter(is_unlike).filter(|other| during(other));
        // A reply that a signal cut off leaves its operation unfinished.
        let is_cut_off = call.signal.is_none() || !succeeded;
        let is_possible = action == "create" && during(call) && is_cut_off && is_of_kind(&address.as_str());
        (is_possible && !others.any(|other| holders(entries, other).contains(&address.as_str())))
            .then_some(address.as_str())
    };
    in_step.iter().filter_map(may_have_sent).sorted().dedup().collect()
}

/// The one address that a call was made for, if the journal can tell.
pub fn address_of<'a>(entries: &'a [Entry], call: &CallRecord, kind: &str) -> Option<&'a str> {
    senders(entries, call, kind).into_iter().exactly_one().ok().filter(|_| !call.by_harness)
}

/// What is alive and in no state, each with where it comes from.
pub fn lost(entries: &[Entry], alive: &[chaos_core::cloud::Resource]) -> Vec<Finding> {
    let untracked = super::leaks::leaks(entries, alive).into_iter().filter(|leak| leak.tracked == Some(false));
    untracked.update(|leak| leak.origin = of(entries, leak)).collect()
}

/// The addresses that a step failed on, or that its plan would change.
fn troubled(entries: &[Entry], step: usize) -> Vec<&str> {
    let mut addresses = Vec::new();
    for entry in super::entries_of(entries, step) {
        match &entry.event {
            Event::Operation { address, succeeded: false, .. } => addresses.push(address.as_str()),
            Event::Planned { addresses: planned, .. } => addresses.extend(planned.iter().map(String::as_str)),
            _ => {}
        }
    }
    addresses.into_iter().sorted().dedup().collect()
}

pub fn of(entries: &[Entry], finding: &Finding) -> Origin {
    let addresses = match finding.resource_type.as_ref().zip(finding.id.as_ref()) {
        Some((_, id)) if let Some(delete) = delete_that_left(entries, id) => {
            holders_of(entries, |key| delete.deleted.iter().any(|own| own == key))
        }
        Some((kind, id)) => {
            let made_it = |call: &&CallRecord| call.created.iter().any(|made| made.kind == *kind && made.id == *id);
            let maker = journal::calls(entries).find(made_it).or_else(|| maker_of_by_product(entries, kind, id));
            let maker = maker.filter(|call| !call.by_harness);
            let kind_made = |call: &CallRecord| call.created.first().map_or(kind.clone(), |made| made.kind.clone());
            maker.map(|call| senders(entries, call, &kind_made(call))).unwrap_or_default()
        }
        None => finding.step.map(|step| troubled(entries, step)).unwrap_or_default(),
    };
    let block = addresses.iter().map(|address| without_keys(address)).dedup().exactly_one().ok();
    let all = entries.iter().filter_map(|entry| match &entry.event {
        Event::Sources { places } => places.get(block.as_ref()?),
        _ => None,
    });
    let source = all.max_by_key(|source| !source.file.is_empty()).cloned();
    let (address, candidates) = match addresses[..] {
        [only] => (source.as_ref().and_then(|own| own.full_address.clone()).or(Some(only.into())), Vec::new()),
        _ => (None, addresses.into_iter().map(String::from).collect()),
    };
    let (file, line) =
        source.as_ref().filter(|own| !own.file.is_empty()).map(|own| (own.file.clone(), own.line)).unzip();
    Origin { address, candidates, file, line, source }
}

/// The delete that asked for something to be kept under this name, as a database's does for its final snapshot.
fn delete_that_left<'a>(entries: &'a [Entry], id: &str) -> Option<&'a CallRecord> {
    let is_noted = |entry: &Entry| matches!(&entry.event, Event::ByProduct { resource } if resource.id == id);
    let names_it = |call: &&CallRecord| call.call.params.iter().any(|(_, value)| value == id);
    let mut deletes =
        journal::calls(&entries[entries.iter().position(is_noted)?..]).filter(|own| !own.deleted.is_empty());
    deletes.find(|call| !call.by_harness && names_it(call))
}

/// The create for which the cloud made something unasked. Its intent follows the note of the by-product.
fn maker_of_by_product<'a>(entries: &'a [Entry], kind: &str, id: &str) -> Option<&'a CallRecord> {
    let is_noted = |entry: &Entry| matches!(&entry.event, Event::ByProduct { resource } if resource.kind == kind && resource.id == id);
    let mut after = entries[entries.iter().position(is_noted)?..].iter();
    let number =
        after.find_map(|entry| if let Event::Intent { call, .. } = entry.event { Some(call) } else { None })?;
    journal::calls(entries).find(|call| call.number == number)
}
