//! The part of a big program that a fault can affect: the resource whose call it strikes, and what that needs.

use itertools::Itertools;

use chaos_engine::journal::{CallRecord, Entry, Event};
use chaos_engine::judge::{address_of, entries_of};

/// In a program with fewer resources, a whole trial that ends early is quicker.
const WORTHWHILE: usize = 16;
/// The tool's events and its calls reach the harness by different ways.
const SLACK: f64 = 1.0;

/// `aws_subnet.a` for `aws_subnet.a[0]`, since any instance may send the call that is struck.
fn block_of(address: &str) -> &str {
    static LAST_KEY: std::sync::LazyLock<regex::Regex> =
        std::sync::LazyLock::new(|| regex::Regex::new(r#"\[(\d+|"(\\.|[^"\\])*")\]$"#).expect("a pattern"));
    LAST_KEY.find(address).map_or(address, |key| &address[..key.start()])
}

/// How well the words of a resource's type are found in a call.
fn likeness(block: &str, record: &CallRecord) -> i32 {
    let call = &record.call;
    let said = format!("{} {}", call.service, call.action).to_lowercase();
    let names = call.params.iter().map(|(name, _)| name).join(" ").to_lowercase();
    let words = block.rsplit('.').nth(1).unwrap_or_default().split('_').skip(1);
    // `attachment` is made by `Attach`, and `db` is in `LoadBalancer` only by chance.
    let is_said = |word: &str| match word.len() {
        ..=2 => call.service == word || call.action.contains(&word.to_uppercase()),
        _ => said.contains(word.get(..6).unwrap_or(word)),
    };
    words.map(|word| if is_said(word) { 2 } else { i32::from(names.contains(word)) * 2 - 1 }).sum()
}

/// How many of a call's values are in the id that the tool has for a resource. Deleting it says the most.
fn mentions(entries: &[Entry], address: &str, record: &CallRecord) -> i32 {
    let states = entries.iter().filter_map(|entry| match &entry.event {
        Event::ToolState { resources, .. } => Some(resources),
        _ => None,
    });
    let Some(tracked) = states.flatten().find(|own| own.address == address) else { return 0 };
    let values = record.call.params.iter().map(|(_, value)| value).chain(record.call.subjects.iter().map(|id| &**id));
    let is_in_it = |value: &&str| *value == tracked.id || value.len() > 3 && tracked.id.contains(value);
    if record.deleted.contains(&tracked.id) { 10 } else { values.unique().filter(is_in_it).count().min(2) as i32 }
}

/// Whether a step of a clean run is big enough.
pub fn pays(entries: &[Entry], step: usize) -> bool {
    entries_of(entries, step).iter().filter(|entry| matches!(entry.event, Event::Operation { .. })).count()
        >= WORTHWHILE
}

/// The resources that are likeliest to have sent a write of a clean run. Empty stands for the whole program.
///
/// It may be wrong. Then the fault never fires, and the trial is run again in whole.
pub fn senders(entries: &[Entry], write: &CallRecord, is_serial: bool) -> Vec<String> {
    // An operation is journalled at its end, which follows that of each of its calls.
    let is_the_write = |entry: &&Entry| matches!(&entry.event, Event::Call(own) if own.number == write.number);
    let later = entries_of(entries, write.step).iter().skip_while(|entry| !is_the_write(entry));
    let under_way = later.filter_map(|entry| match &entry.event {
        Event::Operation { address, started, .. } if started - SLACK <= write.started => Some(&**address),
        _ => None,
    });
    // The next to end is the sender if the tool works on one at a time, unless its events came late.
    let next = under_way.clone().next().filter(|_| is_serial);
    let score = |address: &&str| {
        likeness(block_of(address), write)
            + 4 * mentions(entries, address, write)
            + 9 * i32::from(next == Some(address))
    };
    match write.created.first().and_then(|made| address_of(entries, write, &made.kind)) {
        Some(maker) => vec![block_of(maker).into()],
        None => under_way.max_set_by_key(score).into_iter().map(block_of).sorted().dedup().map_into().collect(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use chaos_core::cloud::Call;
    use chaos_engine::journal::Tracked;

    #[test]
    fn a_write_is_put_down_to_the_operations_under_way_whose_type_is_most_like_it() {
        let operation = |(address, started): (String, f64)| {
            let event = Event::Operation { address, action: "create".into(), started, succeeded: true };
            Entry { t: started + 5.0, wall: 0.0, event }
        };
        let named = [
            ("aws_s3_bucket.a", 0.0),
            (r#"module.m["x"].aws_s3_bucket_policy.a["b[0]"]"#, 0.0),
            ("aws_s3_bucket_policy.late", 50.0),
        ];
        let fillers = (0..WORTHWHILE).map(|number| (format!("aws_iam_policy.a[{number}]"), 0.0));
        let mut entries = vec![Entry { t: 0.0, wall: 0.0, event: Event::StepStarted { step: 1 } }];
        let call = Call { service: "s3".into(), action: "PutBucketPolicy".into(), ..Call::default() };
        let write = CallRecord { step: 1, started: 2.0, call, ..CallRecord::default() };
        entries.extend([
            operation(("aws_s3_bucket_policy.ended".into(), 0.0)),
            Entry::first(Event::Call(write.clone().into())),
        ]);
        entries.extend(
            named.map(|(address, started)| (address.into(), started)).into_iter().chain(fillers).map(operation),
        );
        assert_eq!(senders(&entries, &write, false), [r#"module.m["x"].aws_s3_bucket_policy.a"#]);
        assert!(pays(&entries, 1) && !pays(&entries[..4], 1));

        let named = Tracked { address: "aws_s3_bucket.a".into(), id: "uploads".into() };
        entries.push(Entry::first(Event::ToolState { step: 1, resources: vec![named], pending: Vec::new() }));
        let call = Call { action: "Release".into(), subjects: vec!["uploads".into()], ..Call::default() };
        assert_eq!(senders(&entries, &CallRecord { call, ..write }, false), ["aws_s3_bucket.a"]);
    }
}
