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
    words.map(|word| if said.contains(word) { 2 } else { i32::from(names.contains(word)) * 2 - 1 }).sum()
}

/// Whether a step of a clean run is big enough.
pub fn pays(entries: &[Entry], step: usize) -> bool {
    entries_of(entries, step).iter().filter(|entry| matches!(entry.event, Event::Operation { .. })).count()
        >= WORTHWHILE
}

/// The resources that are likeliest to have sent a write of a clean run. Empty stands for the whole program.
///
/// It may be wrong. Then the fault never fires, and the trial is run again in whole.
pub fn senders(entries: &[Entry], write: &CallRecord) -> Vec<String> {
    let operations = entries_of(entries, write.step).iter().filter_map(|entry| match &entry.event {
        Event::Operation { address, started, .. } => Some((block_of(address), started - SLACK..=entry.t + SLACK)),
        _ => None,
    });
    let under_way = operations.filter(|(_, span)| span.contains(&write.started)).map(|(block, _)| block);
    match write.created.first().and_then(|made| address_of(entries, write, &made.kind)) {
        Some(maker) => vec![block_of(maker).into()],
        None => {
            under_way.unique().max_set_by_key(|block| likeness(block, write)).into_iter().sorted().map_into().collect()
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use chaos_core::cloud::Call;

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
        entries.extend(
            named.map(|(address, started)| (address.into(), started)).into_iter().chain(fillers).map(operation),
        );
        let call = Call { service: "s3".into(), action: "PutBucketPolicy".into(), ..Call::default() };
        let write = CallRecord { step: 1, started: 2.0, call, ..CallRecord::default() };
        assert_eq!(senders(&entries, &write), [r#"module.m["x"].aws_s3_bucket_policy.a"#]);
        assert!(pays(&entries, 1) && !pays(&entries[..4], 1));
    }
}
