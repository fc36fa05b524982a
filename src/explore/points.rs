//! The places in a clean run where a fault could strike, with equivalent ones taken together.

use std::collections::{BTreeMap, BTreeSet};

use indexmap::IndexMap;
use itertools::Itertools;

use super::aim::{Repeatable, bears};
use super::focus::senders;
use chaos_core::cloud::{Call, unnumbered};
use chaos_engine::journal::{self, CallRecord, Entry, Event};
use chaos_suite::Text;

/// How many of the reads that follow a write are tried.
const READS: usize = 3;

pub struct Point {
    /// From 1.
    pub step: usize,
    pub action: String,
    /// What tells it from other calls of its name in the step, if there are any.
    pub label: String,
    /// A shorter label for a row of the grid: one parameter, where the full label lists many.
    pub brief_label: String,
    pub conditions: IndexMap<String, Text>,
    pub skip: u64,
    pub creates: bool,
    /// Whether it makes a resource or a part of one, such as a route.
    pub adds: bool,
    pub has_token: bool,
    /// The resources that are likeliest to send it, or a write that it stands for.
    pub senders: Vec<String>,
    /// Those that send one such write, and the same in every run.
    pub focus: Vec<String>,
    /// Reads that would show what it made: their action, and how many of that action come before.
    pub hideable: Vec<(String, u64)>,
    /// In the same form, reads that were also made before the write, and so have an old answer for `stale` to give.
    pub repeated: Vec<(String, u64)>,
}

type Shape = BTreeSet<(String, String)>;

/// Calls with the same parameter names and switches do the same kind of thing: twenty subnets are one.
fn shape(call: &Call) -> Shape {
    let is_telling = |name: &str| {
        !name.to_lowercase().starts_with("tag")
            && call.token.as_deref() != Some(name)
            && !matches!(name, "Description" | "AvailabilityZone")
    };
    let value = |value: &str| if matches!(value, "true" | "false") { value.into() } else { "*".into() };
    call.params.iter().filter(|(name, _)| is_telling(name)).map(|(name, own)| (unnumbered(name), value(own))).collect()
}

fn is_point(call: &CallRecord) -> bool {
    !call.by_harness && call.call.write && call.took_effect == Some(true) && call.call.service != "sts"
}

/// Whether some point stands for several writes, so that it takes a second clean run to aim at one of them.
pub fn has_like_writes(entries: &[Entry]) -> bool {
    let writes = journal::calls(entries).filter(|call| is_point(call));
    !writes.map(|write| (write.step, &write.call.action, shape(&write.call))).all_unique()
}

/// The points of a clean run, in an order that does not depend on the order of parallel calls.
///
/// `is_serial` says that the tool worked on one resource at a time in it.
pub fn points(entries: &[Entry], second_run: &[Entry], is_serial: bool) -> Vec<Point> {
    let repeatable = Repeatable::of(second_run);
    let calls = journal::calls(entries).filter(|call| !call.by_harness).collect_vec();
    let mut by_action: BTreeMap<(usize, &str), Vec<(usize, Shape)>> = BTreeMap::new();
    for (position, call) in calls.iter().enumerate().filter(|(_, call)| is_point(call)) {
        by_action.entry((call.step, &call.call.action)).or_default().push((position, shape(&call.call)));
    }
    let mut points = Vec::new();
    for all in by_action.values() {
        for own in all.iter().map(|(_, shape)| shape).unique().sorted() {
            let alike = all.iter().filter(|(_, other)| other == own).map(|(position, _)| *position).collect_vec();
            let mark = repeatable.rarest(&alike.iter().map(|position| &calls[*position].call).collect_vec());
            let is_aimed_at = |position: usize| mark.iter().all(|mark| bears(&calls[position].call, mark));
            let aimed_at = alike.into_iter().filter(|position| is_aimed_at(*position));
            let sent = aimed_at.map(|position| (senders(entries, calls[position], is_serial), position)).collect_vec();
            // Like writes come in any order, so the one that stands for them goes by its sender's name.
            let (Some(&(_, position)), Some((focus, typical))) = (sent.first(), sent.iter().min()) else { continue };
            let distinct = own.iter().filter(|entry| !all.iter().all(|(_, other)| other.contains(entry))).collect_vec();
            let earlier = all.iter().filter(|(before, other)| {
                *before < position && is_aimed_at(*before) && distinct.iter().all(|entry| other.contains(entry))
            });
            let name =
                |(name, value): &&(String, String)| if value == "*" { name.clone() } else { format!("{name}={value}") };
            let has_siblings = all.iter().any(|(_, other)| other != own);
            let label =
                if has_siblings && distinct.is_empty() { "plain".into() } else { distinct.iter().map(name).join(", ") };
            let is_its_alone = |entry: &&_| all.iter().all(|(_, other)| other == own || !other.contains(*entry));
            let most_telling =
                distinct.iter().copied().filter(is_its_alone).max_by_key(|(name, _)| name.matches('.').count());
            let most_telling = most_telling.filter(|_| distinct.len() > 2);
            let (call, (before, after)) = (calls[*typical], calls.split_at(*typical));
            let reads = after.iter().filter(|read| read.step == call.step && !read.call.write && is_about(read, call));
            let reads = reads.copied().collect_vec();
            let turn = is_serial.then(|| turn_of(entries, call));
            let is_its_own = |other: &CallRecord| turn.as_ref().is_none_or(|turn| turn.contains(&other.number));
            // Which of the step's other resources came before this one is chance.
            let settled = before.iter().position(|own| own.step == call.step && own.call.write).unwrap_or(before.len());
            let earlier_calls =
                || before[..settled].iter().chain(before[settled..].iter().filter(|own| is_its_own(own)));
            let is_repeated =
                |read: &&&CallRecord| is_its_own(read) && earlier_calls().any(|own| own.call == read.call);
            points.push(Point {
                step: call.step,
                action: call.call.action.clone(),
                brief_label: most_telling.map_or(label.clone(), |entry| name(&entry)),
                label,
                conditions: distinct
                    .iter()
                    .copied()
                    .chain(&mark)
                    .map(|(name, value)| (name.clone(), Text(value.clone())))
                    .collect(),
                skip: earlier.count() as u64,
                creates: !call.created.is_empty(),
                adds: call.made.is_some(),
                senders: sent.iter().flat_map(|(blocks, _)| blocks).sorted().dedup().cloned().collect(),
                focus: focus.clone(),
                has_token: call.call.token.is_some(),
                hideable: numbered(reads.iter().filter(|_| call.made.is_some())),
                repeated: numbered(reads.iter().filter(is_repeated)),
            });
        }
    }
    points
}

/// In a serial run: the numbers of the calls that the operation made which sent a write.
fn turn_of(entries: &[Entry], write: &CallRecord) -> Vec<u64> {
    let turns = entries.split(|entry| matches!(entry.event, Event::Operation { .. } | Event::StepStarted { .. }));
    let mut turns = turns.map(|turn| journal::calls(turn).map(|call| call.number).collect_vec());
    turns.find(|numbers| numbers.contains(&write.number)).unwrap_or_default()
}

/// Whether a read names what a write made or changed.
fn is_about(read: &CallRecord, write: &CallRecord) -> bool {
    let is_subject = |id: &str| match &write.made {
        Some(made) => made == id,
        None => write.call.params.iter().any(|(name, value)| name.contains("Id") && value == id),
    };
    let is_same_subject = |id: &String| write.made.as_ref() == Some(id) || write.call.subjects.contains(id);
    read.call.service == write.call.service
        && (read.call.subjects.iter().any(is_same_subject)
            || read.call.params.iter().any(|(_, value)| is_subject(value)))
}

fn numbered<'a>(reads: impl Iterator<Item = &'a &'a CallRecord>) -> Vec<(String, u64)> {
    let actions = reads.take(READS).map(|read| read.call.action.clone()).collect_vec();
    (0..)
        .zip(&actions)
        .map(|(index, action)| {
            (action.clone(), actions[..index].iter().filter(|earlier| *earlier == action).count() as u64)
        })
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use chaos_core::cloud::Params;

    fn write(form: &str) -> Entry {
        let call = Call { write: true, params: Params::decode(form.as_bytes()), ..Call::default() };
        let record = CallRecord { call, took_effect: Some(true), ..CallRecord::default() };
        Entry { t: 0.0, wall: 0.0, event: Event::Call(Box::new(record)) }
    }

    /// The conditions and the number of calls to skip, of the only point.
    fn aim(first_run: [&str; 2], second_run: [&str; 2]) -> (String, u64) {
        let point =
            points(&first_run.map(write), &second_run.map(write), false).into_iter().exactly_one().ok().unwrap();
        (point.conditions.iter().map(|(name, value)| format!("{name}={}", value.0)).join("&"), point.skip)
    }

    #[test]
    fn the_same_one_of_like_writes_is_aimed_at_in_whatever_order_they_come() {
        let [a, b] = ["Kind=k&CidrBlock=10.0.1.0/24", "Kind=k&CidrBlock=10.0.2.0/24"];
        assert_eq!(aim([a, b], [b, a]), ("CidrBlock=10.0.1.0/24".into(), 0));
        assert_eq!(aim([b, a], [a, b]), aim([a, b], [b, a]));
    }

    #[test]
    fn nothing_is_aimed_at_by_what_another_run_would_not_repeat() {
        assert_eq!(aim(["Name=a-x1", "Name=b-x1"], ["Name=a-y2", "Name=b-y2"]), (String::new(), 0));
        for forms in [
            ["VpcId=a", "VpcId=b"],
            ["ClientToken=a", "ClientToken=b"],
            ["Name=in-vpc-0123456789", "Name=in-vpc-0a23456789"],
            ["Name=*.a", "Name=${b}"],
        ] {
            assert_eq!(aim(forms, forms), (String::new(), 0), "{forms:?}");
        }
    }

    #[test]
    fn in_a_serial_run_only_a_resources_own_reads_can_be_stale() {
        let call = |number, write| {
            let call = Call { write, subjects: vec!["app".into()], ..Call::default() };
            Entry::first(Event::Call(
                CallRecord { number, call, took_effect: Some(true), ..CallRecord::default() }.into(),
            ))
        };
        let end = Event::Operation { address: "a.b".into(), action: "delete".into(), started: 0.0, succeeded: true };
        let entries = [call(1, false), call(2, true), call(3, false), Entry::first(end), call(4, false)];
        assert_eq!([false, true].map(|is_serial| points(&entries, &[], is_serial)[0].repeated.len()), [2, 1]);
    }

    #[test]
    fn like_writes_are_one_point_and_unlike_ones_get_labels_that_tell_them_apart() {
        let forms = ["Name=a", "Name=b&Tag.1.Key=k", "Name=a&id=1&type=t&links.1.id=2", "Name=a&Public=true"];
        let labels = points(&forms.map(write), &[], false)
            .into_iter()
            .map(|point| [point.label, point.brief_label])
            .collect_vec();
        assert_eq!(labels, [["plain"; 2], ["Public=true"; 2], ["id, links.id, type", "links.id"]]);
    }
}
