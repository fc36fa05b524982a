//! `chaos sweep`, above all after the harness itself has been killed.

use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex};

use crate::servers::*;
use crate::support::*;

/// Kills `chaos` at its nth write, and sweeps. Returns false if the run has no such write.
fn kill_and_sweep(driver: &str, nth: usize, after: bool, has_folder: bool) -> bool {
    let (sim, sandbox) = (Sim::start(), Sandbox::new().with_keys());
    let (upstream, writes, harness) =
        (sim.address.clone(), AtomicUsize::new(0), Arc::new(Mutex::new(None::<std::process::Child>)));
    let victim = harness.clone();
    let relay = serve(move |call| {
        let is_write = !call.contains("Action=Describe") && !call.contains("Action=Get");
        if !is_write || writes.fetch_add(1, SeqCst) != nth {
            return exchange(&upstream, call);
        }
        after.then(|| exchange(&upstream, call));
        victim.lock().unwrap().as_mut()?.kill().ok().and(None)
    });
    *harness.lock().unwrap() = Some(sandbox.spawn(&format!(
        "run {} {driver} -q --out out {}",
        repo("tests/fixtures/network.yaml"),
        aws_flags(&relay)
    )));
    let status = || harness.lock().unwrap().as_mut().unwrap().try_wait().unwrap();
    wait_until("the run ends", || status().is_some());
    if status().unwrap().success() {
        return false;
    }
    let run = sandbox.json("out/run.json")["run"].as_str().unwrap().to_owned();
    if !has_folder {
        std::fs::remove_dir_all(sandbox.path("out")).unwrap();
    }
    let what = if has_folder { "--from out".into() } else { format!("--run {run} --region us-east-1") };
    sandbox.chaos(&format!("sweep {what} --delete {}", sim.flags())).is(0, "");
    sim.assert_empty();
    sandbox.assert_tidy();
    true
}

#[test]
fn nothing_is_left_whichever_write_the_harness_is_killed_at() {
    // Each case mostly waits for the cloud to settle, so many run at once.
    const BEYOND: usize = 31;
    for has_folder in [true, false] {
        let killed: Vec<bool> = std::thread::scope(|scope| {
            let cases: Vec<_> = (0..2 * BEYOND)
                .map(|case| scope.spawn(move || kill_and_sweep("--driver sdk", case / 2, case % 2 == 0, has_folder)))
                .collect();
            cases.into_iter().map(|case| case.join().unwrap()).collect()
        });
        assert!(killed[..50].iter().all(|killed| *killed) && !killed[2 * BEYOND - 1], "{killed:?}");
    }
}

#[test]
fn nothing_is_left_when_the_harness_is_killed_under_terraform() {
    if has(&["terraform"]) {
        for (nth, after, has_folder) in [(0, true, false), (6, false, true), (11, true, true)] {
            assert!(kill_and_sweep("--driver terraform --provider 4.67.0", nth, after, has_folder));
        }
    }
}

#[test]
fn a_sweep_is_a_dry_run_spares_live_runs_and_reads_damaged_journals() {
    let (sim, sandbox) = (
        Sim::start(),
        Sandbox::with_suite(&format!("{VPC}region: eu-west-1\nscenarios: [{{name: s, steps: [{{do: create}}]}}]"))
            .with_keys(),
    );
    let flags = sim.flags();
    sandbox.chaos(&format!("run suite.yaml --driver sdk --keep --out out {flags}")).is(0, "kept: vpc-");
    let tags =
        "TagSpecification.1.ResourceType=vpc&TagSpecification.1.Tag.1.Key=chaos:run&TagSpecification.1.Tag.1.Value=old";
    let expired = sim.make(&format!("Action=CreateVpc&CidrBlock=10.0.0.0/16&{tags}&TagSpecification.1.Tag.2.Key=chaos:expires&TagSpecification.1.Tag.2.Value=2020-01-01T00:00:00Z"));
    let foreign = sim.make(&format!("Action=CreateSubnet&VpcId={expired}&CidrBlock=10.0.0.0/24"));

    sandbox
        .chaos(&format!("sweep --expired {flags}"))
        .is(3, "its run has expired")
        .is(3, "Add --delete to remove 1 resource.");
    let sweep = format!("sweep --expired --delete --region us-east-1,eu-west-1 --out swept {flags}");
    sandbox.chaos(&format!("{sweep} --max-delete 0")).is(2, "nothing was deleted");
    sandbox.chaos(&sweep).is(3, &format!("blocked by subnet {foreign}, which is not ours"));
    assert!(
        sandbox.json("swept/result.json")["remaining"][0] == expired
            && sandbox.read("swept/junit.xml").contains("failures=\"1\"")
    );
    sim.call("us-east-1", &format!("Action=DeleteSubnet&SubnetId={foreign}"));
    sandbox.chaos(&sweep).is(0, "1 deleted");
    assert_eq!((sim.standing().len(), sim.standing_in("eu-west-1").len()), (0, 1));

    let path = "out/scenarios/001-s-sdk/journal.jsonl";
    let journal = sandbox.read(path);
    sandbox.write(path, journal.replacen("\"version\":1", "\"version\":99", 1));
    sandbox.chaos(&format!("sweep --from out --delete {flags}")).is(2, "written by a newer chaos");
    sandbox.write(path, &journal[..journal.find("\"intent\"").unwrap()]);
    sandbox.chaos(&format!("sweep --from out --delete {flags}")).is(0, "cut off in the middle of line");
    assert!(sim.standing_in("eu-west-1").is_empty());
}

#[test]
fn a_run_folder_of_format_version_1_is_judged_and_swept() {
    let (sim, sandbox, folder) = (Sim::start(), Sandbox::new().with_keys(), repo("tests/fixtures/run-v1"));
    sandbox.chaos(&format!("report {folder} --out out")).is(1, "whose reply was dropped");
    let run = sandbox.json("out/result.json")["run"].as_str().unwrap().to_owned();
    sim.make(&format!("Action=CreateVpc&CidrBlock=10.0.0.0/16&TagSpecification.1.ResourceType=vpc&TagSpecification.1.Tag.1.Key=chaos:run&TagSpecification.1.Tag.1.Value={run}"));
    sandbox
        .chaos(&format!("sweep --from {folder} --region us-east-1 --delete --out swept {}", sim.flags()))
        .is(0, "1 deleted");
}
