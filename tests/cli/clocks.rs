//! The `warp` and `skip` clocks, on the real Terraform.

use std::os::unix::fs::PermissionsExt;

use itertools::Itertools;
use serde_json::Value;

use crate::support::*;

#[test]
fn under_warp_the_providers_own_limit_fires() {
    if has(&["terraform"]) {
        let line = format!(
            "run {} --driver terraform --provider 6.46.0 --clock warp --scenario '*never released'",
            repo("suites/ipam-vpc.yaml")
        );
        assert_eq!(Sandbox::new().results(&line, 0)[0]["status"], "passed");
    }
}

#[test]
fn the_skip_clock_jumps_over_polling() {
    if has(&["terraform"]) {
        let line = format!(
            "run {} --driver terraform --provider 5.87.0 --clock skip --scenario '*the range*'",
            repo("suites/ipam-vpc.yaml")
        );
        let scenarios = Sandbox::new().results(&line, 0);
        assert!(scenarios[0]["steps"][1]["duration_s"].as_f64().unwrap() >= 1500.0);
        assert_eq!(scenarios[1]["status"], "skipped");
    }
}

/// How much of a step's time was jumped over. Unlike its duration, this does not grow with the machine's load.
fn jumped(step: &Value) -> f64 {
    step["duration_s"].as_f64().unwrap() - step["wall_s"].as_f64().unwrap()
}

/// Makes and deletes a NAT gateway in several runs at once. Providers poll it at least every ten seconds.
fn assert_no_poll_is_jumped_over(provider: &str, runs: usize) {
    let (sandbox, suite) = (Sandbox::new(), repo("tests/fixtures/nat-timing.yaml"));
    let line = format!("run {suite} --driver terraform --provider {provider} --clock warp --repeat {runs} --jobs 6");
    assert_eq!(sandbox.results(&line, 0).iter().filter(|scenario| scenario["status"] == "passed").count(), runs);
    let journals = files(sandbox.path("out")).into_iter().filter(|(path, _)| path.ends_with("journal.jsonl"));
    let longest_jumps = journals.map(|(_, journal)| {
        let entries = serde_json::Deserializer::from_slice(&journal).into_iter::<Value>().map(Result::unwrap);
        let ahead = entries.filter_map(|entry| Some(entry["t"].as_f64()? - entry["wall"].as_f64()?));
        ahead.tuple_windows().map(|(before, after)| after - before).fold(0.0, f64::max)
    });
    let longest_jumps = longest_jumps.collect_vec();
    assert_eq!(longest_jumps.len(), runs);
    // A timer that fires by itself just as the clock jumps may cost one more poll.
    assert!(longest_jumps.iter().all(|seconds| (5.0..21.0).contains(seconds)), "{longest_jumps:?}");
}

#[test]
fn warp_keeps_a_provider_built_with_old_go_in_step_with_the_cloud() {
    if has(&["terraform"]) {
        assert_no_poll_is_jumped_over("2.30.0", 6);
    }
}

#[test]
#[ignore = "long"]
fn warp_gives_the_same_verdict_fifty_times_on_a_crowded_machine() {
    if has(&["terraform"]) {
        assert_no_poll_is_jumped_over("2.70.0", 50);
    }
}

#[test]
fn nothing_jumps_while_a_provisioner_runs() {
    if !has(&["terraform"]) {
        return;
    }
    let sandbox = Sandbox::with_suite("program: {terraform: tf}\nscenarios: [{name: s, steps: [{do: create}]}]");
    sandbox.write(
        "tf/main.tf",
        r#"provider "aws" {}
resource "aws_vpc" "a" {
  cidr_block = "10.0.0.0/16"
  provisioner "local-exec" { command = "sleep 2" }
}"#,
    );
    let step = &sandbox.results("run suite.yaml --provider 2.30.0 --clock warp", 0)[0]["steps"][0];
    assert!(jumped(step) < 10.0, "{step}");
}

#[test]
fn warp_reaches_a_cli_behind_a_wrapper_script() {
    if !has(&["terraform"]) {
        return;
    }
    let mut sandbox = Sandbox::new();
    let real = which::which("terraform").unwrap();
    sandbox.write("bin/terraform", format!("#!/bin/sh\nexec 2>&1\n'{}' \"$@\"\nexit $?\n", real.display()));
    std::fs::set_permissions(sandbox.path("bin/terraform"), PermissionsExt::from_mode(0o755)).unwrap();
    let path = format!("{}:{}", sandbox.path("bin").display(), std::env::var("PATH").unwrap());
    let suite = repo("tests/fixtures/nat-timing.yaml");
    let line = format!("run {suite} --driver terraform --provider 2.30.0 --clock warp");
    let step = &sandbox.set("PATH", &path).results(&line, 0)[0]["steps"][0];
    assert!(jumped(step) > 30.0, "{step}");
}

#[test]
fn warp_stops_the_added_destroy_after_five_minutes_of_refusals() {
    if !has(&["terraform"]) {
        return;
    }
    let sandbox = Sandbox::with_suite(
        "resources:
  vpc: {type: vpc, cidr_block: 10.0.0.0/16}
  sub: {type: subnet, vpc_id: '${vpc.id}', cidr_block: 10.0.1.0/24}
scenarios:
  - {name: s, steps: [{do: create}, {do: call, action: CreateNetworkInterface, params: {SubnetId: '${sub.id}'}}]}",
    );
    let added = &sandbox.results("run suite.yaml --driver terraform --provider 2.30.0 --clock warp", 1)[0]["steps"][2];
    assert_eq!(added["outcome"], "timeout");
    assert!((150.0..330.0).contains(&jumped(added)), "{added}");
}
