//! Which resource of the program a finding is about, also where that never reached the tool's state.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

use super::verdict::{Finding, Origin};
use crate::journal::{self, CallRecord, Entry, Event};

/// The tool's events and its calls reach the harness by different ways, so their times may be this far apart.
const SLACK: f64 = 1.0;

/// `module.a.aws_vpc.b` for `module.a["x"].aws_vpc.b[0]`.
fn without_keys(address: &str) -> String {
    static KEY: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#"\[(\d+|"(\\.|[^"\\])*")\]| \(deposed\)"#).expect("a pattern"));
    KEY.replace_all(address, "").into()
}

/// The addresses under which the tool's state has ever held what a call made.
fn holders<'a>(entries: &'a [Entry], call: &CallRecord) -> Vec<&'a str> {
    let states = entries
        .iter()
        .filter_map(|entry| if let Event::ToolState { resources, .. } = &entry.event { Some(resources) } else { None });
    let is_made = |id: &str| call.created.iter().any(|made| made.key().eq_ignore_ascii_case(id));
    states.flatten().filter(|tracked| is_made(&tracked.id)).map(|tracked| tracked.address.as_str()).unique().collect()
}

/// The addresses that can have made the call.
fn senders<'a>(entries: &'a [Entry], call: &CallRecord, kind: &str) -> Vec<&'a str> {
    let is_of_kind = |address: &&str| {
        without_keys(address).rsplit('.').nth(1).is_none_or(|own| own.split_once('_').is_some_and(|own| own.1 == kind))
    };
    let own = holders(entries, call).into_iter().filter(is_of_kind).collect_vec();
    if !own.is_empty() {
        return own;
    }
    let is_unlike = |other: &&CallRecord| {
        other.call.action == call.call.action && other.call.without_token() != call.call.without_token()
    };
    let may_have_sent = |entry: &'a Entry| {
        let Event::Operation { address, action, started, .. } = &entry.event else { return None };
        let during = |own: &CallRecord| (started - SLACK..=entry.t + SLACK).contains(&own.started);
        // An operation that has made its own resource with other arguments did not also send this call.
        let mut others = journal::calls(entries).filter(is_unlike).filter(|other| during(other));
        let is_possible = action == "create" && during(call) && is_of_kind(&address.as_str());
        (is_possible && !others.any(|other| holders(entries, other).contains(&address.as_str())))
            .then_some(address.as_str())
    };
    entries.iter().filter_map(may_have_sent).sorted().dedup().collect()
}

pub fn of(entries: &[Entry], finding: &Finding) -> Origin {
    let Some((kind, id)) = finding.resource_type.as_ref().zip(finding.id.as_ref()) else { return Origin::default() };
    let maker =
        journal::calls(entries).find(|call| call.created.iter().any(|made| made.kind == *kind && made.id == *id));
    let addresses = maker.filter(|call| !call.by_harness).map(|call| senders(entries, call, kind)).unwrap_or_default();
    let block = addresses.iter().map(|address| without_keys(address)).dedup().exactly_one().ok();
    let source = entries.iter().rev().find_map(|entry| match &entry.event {
        Event::Sources { places } => places.get(block.as_ref()?),
        _ => None,
    });
    let (address, candidates) = match addresses[..] {
        [only] => (Some(only.into()), Vec::new()),
        _ => (None, addresses.into_iter().map(String::from).collect()),
    };
    Origin { address, candidates, file: source.map(|own| own.file.clone()), line: source.map(|own| own.line) }
}
