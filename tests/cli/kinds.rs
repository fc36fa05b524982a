//! Killing the harness at the create of each declared kind, with the cloud in another process.

use std::sync::{Arc, Mutex};

use chaos_aws_services::catalogue::{CERTIFICATE, Chooser, Given, Kind, NETWORK, Place};
use chaos_aws_services::services;
use itertools::Itertools;
use serde_json::{Map, Value, json};

use crate::servers::*;
use crate::support::*;

/// Adds a kind's example to `given`, after all that it needs. Returns its label.
fn give(
    kind: &'static Kind,
    name: &str,
    cloud: &str,
    given: &mut Map<String, Value>,
    chain: &mut Vec<&'static Kind>,
) -> String {
    let place = Place { account: "123456789012".into(), region: "us-east-1".into() };
    let mut example = Given { name: name.into(), place, made: Vec::new() };
    let mut labels = Vec::new();
    for (number, need) in kind.example.needs.iter().enumerate() {
        if *need == CERTIFICATE {
            example.made.push((CERTIFICATE, String::new(), import_certificate(cloud)));
            continue;
        }
        let made = match services::kind_named(need) {
            Some(needed) => vec![(*need, give(needed, &format!("{name}-{number}"), cloud, given, chain))],
            None => network(need, given),
        };
        example
            .made
            .extend(made.iter().map(|(kind, own)| (*kind, format!("${{{own}.id}}"), format!("${{{own}.arn}}"))));
        labels.extend(made.into_iter().map(|(_, label)| label));
    }
    let mut spec = (kind.example.input)(&example);
    // The suite's own key `type` would hide a member of that name.
    let member = spec.as_object_mut().unwrap().shift_remove("type");
    spec.as_object_mut().unwrap().extend(member.map(|value| ("Type".into(), value)));
    (spec["type"], spec["depends_on"]) = (kind.name.into(), labels.into());
    given.insert(name.into(), spec);
    chain.push(kind);
    name.into()
}

/// Gives the cloud someone else's issued certificate, and returns its ARN.
fn import_certificate(cloud: &str) -> String {
    let body = services::acm::import::self_signed("*.example.org").to_string();
    let headers = "x-amz-target: CertificateManager.ImportCertificate\r\ncontent-type: application/x-amz-json-1.1\r\n";
    let reply = post(cloud, ("acm", "us-east-1"), headers, &body);
    reply.split('"').find(|word| word.starts_with("arn:")).unwrap().into()
}

fn network(need: &str, given: &mut Map<String, Value>) -> Vec<(&'static str, String)> {
    assert_eq!(need, NETWORK);
    let subnet = |number: u8, zone: &str| json!({"type": "subnet", "vpc_id": "${vpc.id}", "cidr_block": format!("10.77.{number}.0/20"), "availability_zone": zone});
    let all = [
        ("vpc", "vpc", json!({"type": "vpc", "cidr_block": "10.77.0.0/16"})),
        ("subnet", "a", subnet(0, "us-east-1a")),
        ("subnet", "b", subnet(16, "us-east-1b")),
        ("security_group", "group", json!({"type": "security_group", "vpc_id": "${vpc.id}"})),
    ];
    given.extend(all.iter().map(|(_, label, spec)| (label.to_string(), spec.clone())));
    all.into_iter().map(|(kind, label, _)| (kind, label.into())).collect()
}

#[derive(Debug, PartialEq)]
enum Fate {
    Swept,
    /// Nothing in its create names it, or chaos never deletes its kind, and the sweep says so.
    Untraceable,
    /// The cloud dropped the tags in its create, so it took `--likely`.
    SweptUntagged,
    /// The cloud does not make or list it, or breaks on a call that the sweep needs.
    Lacking,
    Wrong(String),
}

fn kill_and_sweep(kind: &'static Kind, cloud: &str) -> Fate {
    let (mut given, mut chain) = (Map::new(), Vec::new());
    give(kind, &format!("k{}", chaos_core::random::random_word(6)), cloud, &mut given, &mut chain);
    let suite = json!({"given": given, "scenarios": [{"name": "s", "steps": [{"do": "wait", "for": "1s"}]}]});
    let sandbox = Sandbox::with_suite(&suite.to_string()).with_keys();
    let (harness, journal) =
        (Arc::new(Mutex::new(None::<std::process::Child>)), sandbox.path("out/scenarios/001-s-sdk/journal.jsonl"));
    let (victim, upstream, made) =
        (harness.clone(), cloud.to_owned(), chain.iter().filter(|own| **own == kind).count());
    let relay = serve(move |call| {
        let reply = exchange(&upstream, call)?;
        let journal = std::fs::read_to_string(&journal).unwrap_or_default();
        let intents =
            journal.lines().filter(|line| line.contains("\"intent\"") && line.contains(&format!("\"{}\"", kind.name)));
        if intents.count() < made || !reply[9..].starts_with('2') {
            return Some(reply);
        }
        victim.lock().unwrap().as_mut()?.kill().ok().and(None)
    });
    let creates = chain.iter().map(|own| own.qualified(own.create.actions[0]));
    let allowed = creates.map(|(service, action)| format!("--allow {service}:{action}")).join(" ");
    *harness.lock().unwrap() =
        Some(sandbox.spawn(&format!("run suite.yaml -q --out out {allowed} {}", aws_flags(&relay))));
    let status = || harness.lock().unwrap().as_mut().unwrap().try_wait().unwrap();
    wait_until("the run ends", || status().is_some());
    let Ok(before) = std::panic::catch_unwind(|| declared_at(cloud, [kind].into_iter())) else { return Fate::Lacking };
    if status().unwrap().code().is_some() || before.is_empty() {
        return Fate::Lacking;
    }
    let products = chain.iter().flat_map(|own| own.by_products).map(|product| product.kind);
    let types =
        chain.iter().map(|own| own.name).chain(products).chain(["vpc", "subnet", "security_group"]).unique().join(",");
    let likely = if kind.tags_on_create().is_some() { "" } else { "--likely" };
    let line = format!("sweep --from out --delete --region us-east-1 --type {types} {likely} {}", aws_flags(cloud));
    let first = sandbox.chaos(&line);
    let is_untagged = likely.is_empty() && first.text.contains("`sweep --likely` deletes it");
    let ended = if is_untagged { sandbox.chaos(&format!("{line} --likely")) } else { first };
    let Ok(left) = std::panic::catch_unwind(|| declared_at(cloud, chain.into_iter())) else { return Fate::Lacking };
    match ended.code {
        Some(0) if left.is_empty() && is_untagged => Fate::SweptUntagged,
        Some(0) if left.is_empty() => Fate::Swept,
        Some(1 | 3) if ["Http400", "Http404"].iter().any(|bare| ended.text.contains(bare)) => Fate::Lacking,
        Some(3) if kind.tags_on_create().is_none() && kind.id.chosen_by == Chooser::Cloud => Fate::Untraceable,
        _ => Fate::Wrong(format!("{left:?} left: {}", ended.text)),
    }
}

/// Each case mostly waits for the cloud to settle, so many run at once.
fn fates(threads: usize, of: impl Fn(&'static Kind) -> Fate + Sync) -> Vec<(&'static str, Fate)> {
    let (queue, fates) = (Mutex::new(services::kinds().collect_vec()), Mutex::new(Vec::new()));
    std::thread::scope(|scope| {
        for _ in 0..threads {
            scope.spawn(|| {
                for kind in std::iter::from_fn(|| queue.lock().unwrap().pop()) {
                    let fate = of(kind);
                    println!("{}: {fate:?}", kind.name);
                    fates.lock().unwrap().push((kind.name, fate));
                }
            });
        }
    });
    fates.into_inner().unwrap()
}

#[test]
fn a_kill_at_any_kinds_create_is_swept_from_a_separate_cloud() {
    let mut fates = fates(32, |kind| kill_and_sweep(kind, &Sim::start().address));
    fates.retain(|(_, fate)| ![Fate::Swept, Fate::Untraceable].contains(fate));
    assert_eq!(fates, []);
}

/// What moto makes and cannot be rid of: it has no delete for a cache's subnet group, breaks on reading a deleted public
/// key, keeps the interfaces of a group's instances, and answers 404 to calls that a sweep of Backup needs.
const STAYS_IN_MOTO: [&str; 6] = [
    "backup_plan",
    "backup_vault",
    "elasticache",
    "cloudfront_public_key",
    "cloudfront_key_group",
    "autoscaling_group",
];

fn kill_and_sweep_on_moto(kind: &'static Kind, moto: &str) -> Fate {
    // Moto answers 500 to what it lacks, and a sweep would go on trying for minutes.
    let upstream = moto.to_owned();
    let relay = serve(move |call| {
        exchange(&upstream, call).and_then(|own| if own[9..].starts_with('5') { reply(400, "") } else { Some(own) })
    });
    if STAYS_IN_MOTO.iter().any(|name| kind.name.starts_with(name)) {
        Fate::Lacking
    } else {
        kill_and_sweep(kind, &relay)
    }
}

#[test]
fn a_log_group_is_swept_from_moto_which_cannot_list_its_anomaly_detectors() {
    if has(&["moto_server"]) {
        let kind = services::kind_named("cloudwatch_log_group").unwrap();
        assert_eq!(kill_and_sweep_on_moto(kind, &moto(&Sandbox::new()).0), Fate::Swept);
    }
}

#[test]
#[ignore = "moto takes seconds for each kind"]
fn a_kill_at_any_kinds_create_is_swept_from_moto() {
    if has(&["moto_server"]) {
        // Starting moto takes longer than a case, so each is emptied and used again.
        let (sandbox, idle) = (Sandbox::new(), Mutex::new(Vec::new()));
        let mut fates = fates(4, |kind| {
            let spare = idle.lock().unwrap().pop();
            let (address, server) = spare.unwrap_or_else(|| moto(&sandbox));
            let fate = kill_and_sweep_on_moto(kind, &address);
            exchange(&address, "POST /moto-api/reset HTTP/1.1\r\nhost: moto\r\ncontent-length: 0\r\n\r\n").unwrap();
            idle.lock().unwrap().push((address, server));
            fate
        });
        assert!(fates.iter().filter(|(_, fate)| *fate == Fate::Swept).count() >= 70, "{fates:?}");
        fates.retain(|(_, fate)| matches!(fate, Fate::Wrong(_)));
        assert_eq!(fates, []);
    }
}
