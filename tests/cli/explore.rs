//! `chaos explore`.

use std::collections::BTreeMap;

use itertools::Itertools;
use serde_json::Value;

use crate::support::*;

/// Each trial's outcome by its name.
fn outcomes(trials: &[Value]) -> BTreeMap<String, String> {
    trials
        .iter()
        .map(|trial| (trial["name"].as_str().unwrap().into(), trial["outcome"].as_str().unwrap().into()))
        .collect()
}

fn assert_known_results(trials: &[Value]) {
    let outcomes = outcomes(trials);
    for (calls, inject, outcome) in [
        (&["CreateVpc", "CreateInternetGateway", "AllocateAddress"][..], "drop_reply", "twin"),
        (&["CreateSubnet", "CreateSecurityGroup"], "drop_reply", "stuck"),
        (&["CreateNatGateway", "CreateRouteTable", "CreateNetworkAcl"], "drop_reply", "clean"),
        (&["CreateVpc"], "kill", "leak"),
        (&["CreateVpc"], "int", "leak"),
    ] {
        calls
            .iter()
            .for_each(|call| assert_eq!(outcomes[&format!("create: {call}, {inject}")], outcome, "{call} {inject}"));
    }
}

/// Every cause is confirmed, and its suite fails with the leaks of the trial that found it.
pub fn assert_found_suites_reproduce(sandbox: &Sandbox) {
    sandbox.chaos("run out/found --out replay").is(1, "");
    let (explored, replayed) = (sandbox.json("out/result.json"), sandbox.json("replay/result.json"));
    let causes = explored["causes"].as_array().unwrap();
    assert!(causes.iter().all(|cause| cause["found"].is_string()), "{causes:#?}");
    assert_eq!(replayed["scenarios"].as_array().unwrap().len(), causes.len(), "{causes:#?}");
    let leaks = |scenario| findings(scenario).into_iter().filter(|own| own.starts_with("leak")).collect::<Vec<_>>();
    for cause in causes {
        let [trial, replay] = [&explored, &replayed].map(|result| {
            result["scenarios"].as_array().unwrap().iter().find(|own| own["name"] == cause["trials"][0]).unwrap()
        });
        assert!(replay["status"] == "failed" && !findings(replay).contains(&"unfired".into()), "{replay:#}");
        assert_eq!(leaks(replay), leaks(trial), "{cause:#}");
    }
}

#[test]
fn it_finds_the_known_results_and_no_shortcut_changes_a_verdict() {
    let (sandbox, line) = (Sandbox::new(), format!("explore {} --driver sdk", repo("tests/fixtures/network.yaml")));
    let plain = sandbox.results(&format!("{line} --no-shortcuts"), 1);
    let trials = sandbox.results(&line, 1);
    assert_known_results(&trials);
    assert_eq!(outcomes(&trials), outcomes(&plain));
    assert_eq!(
        trials
            .iter()
            .filter(|trial| trial["trial"]["call"] == "CreateSubnet" && trial["trial"]["inject"] == "kill")
            .count(),
        1
    );
    let found = files(sandbox.path("out/found")).into_iter();
    let mut at_subnets = found.filter(|(path, _)| path.to_string_lossy().contains("createsubnet")).peekable();
    assert!(at_subnets.peek().is_some());
    assert!(at_subnets.all(|(_, suite)| String::from_utf8_lossy(&suite).contains("CidrBlock: 10.0.1.0/24")));
    let result = sandbox.json("out/result.json");
    assert_eq!(result["grid"]["create: CreateVpc"]["drop_reply"], "twin");
    assert!(result["causes"].to_string().contains("CreateSubnet: InvalidSubnet.Conflict"));
    let junit = sandbox.read("out/junit.xml");
    let row = junit.split("calls against faults").nth(1).unwrap().lines().find(|line| line.contains(": CreateVpc"));
    assert_eq!(row.unwrap().split_whitespace().take(4).collect::<Vec<_>>(), ["create:", "CreateVpc", "twin", "leak"]);
    assert_found_suites_reproduce(&sandbox);
    sandbox.chaos(&format!("{line} --inject drop_reply --baseline out")).is(0, "twin (accepted)");
}

#[test]
fn a_budget_says_what_was_not_tried_and_shards_add_up() {
    let sandbox = Sandbox::with_suite(&format!("{VPC}{}", crate::terraform::LIFE));
    sandbox.chaos("explore suite.yaml --driver sdk --budget 0s").is(0, "create: CreateVpc: drop_reply, kill");
    let all = outcomes(&sandbox.results("explore suite.yaml --driver sdk", 1));
    (1..=2).for_each(|shard| {
        drop(sandbox.chaos(&format!("explore suite.yaml --driver sdk --shard {shard}/2 --out {shard}")))
    });
    assert_eq!(outcomes(&sandbox.results("report 1 2", 1)), all);
    sandbox
        .chaos("explore suite.yaml --driver sdk --cloud aws --account 1")
        .is(2, &format!("this would be {} trials", all.len()));
}

#[test]
fn a_bare_folder_shows_the_route_table_read_back_bug_with_and_without_shortcuts() {
    if !has(&["terraform"]) {
        return;
    }
    let sandbox = Sandbox::new();
    sandbox.write("tf/main.tf", "provider \"aws\" {}\nresource \"aws_vpc\" \"a\" { cidr_block = \"10.0.0.0/16\" }\nresource \"aws_route_table\" \"a\" { vpc_id = aws_vpc.a.id }");
    let line = "explore tf --provider 4.67.0 --call CreateRouteTable --inject hide,kill";
    let plain = outcomes(&sandbox.results(&format!("{line} --no-shortcuts"), 1));
    assert_eq!(outcomes(&sandbox.results(line, 1)), plain);
    assert_eq!(plain["create: CreateRouteTable, hide read 3"], "recovered");
    assert_found_suites_reproduce(&sandbox);
    sandbox.assert_tidy();
}

#[test]
#[ignore = "long"]
fn terraform_shows_the_known_results_and_so_do_four_shards() {
    if has(&["terraform"]) {
        let sandbox = Sandbox::new();
        let line = format!("explore {} --provider 6.46.0 --fresh", repo("tests/fixtures/network"));
        let causes = || {
            let causes = sandbox.json("out/result.json")["causes"].as_array().unwrap().clone();
            // The calls that a sentence lists are in the order of their trials.
            let effect =
                |own: &Value| own["explanation"].as_str().unwrap().split_once(", the ").map(|own| own.1.to_owned());
            causes.iter().map(|own| (own["outcome"].to_string(), effect(own))).sorted().collect_vec()
        };
        let (whole, whole_causes) = (sandbox.results(&line, 1), causes());
        assert_known_results(&whole);
        assert_found_suites_reproduce(&sandbox);
        (1..=4).for_each(|shard| drop(sandbox.chaos(&format!("{line} --shard {shard}/4 --out {shard}"))));
        let merged = sandbox.results("report 1 2 3 4", 1);
        assert_eq!(outcomes(&merged).keys().collect_vec(), outcomes(&whole).keys().collect_vec());
        assert_eq!(causes(), whole_causes);
    }
}

#[test]
fn in_a_big_program_a_trial_makes_only_what_its_fault_can_affect_and_finds_the_same() {
    if !has(&["terraform"]) {
        return;
    }
    let sandbox = Sandbox::new();
    let main = r#"resource "aws_cloudwatch_log_group" "others" { count = 16 }
        resource "aws_vpc" "a" { cidr_block = "10.0.0.0/16" }
        resource "aws_internet_gateway" "a" { vpc_id = aws_vpc.a.id }
        "#;
    sandbox.write("tf/main.tf", main);
    let line = "explore tf --provider 4.67.0 --call CreateInternetGateway --inject drop_reply";
    let [whole, part] = [format!("{line} --no-shortcuts"), line.into()].map(|line| {
        let trial = sandbox.results(&line, 1).remove(0);
        (trial["outcome"].clone(), findings(&trial), trial["steps"][0]["resources"].as_array().unwrap().len())
    });
    assert_eq!((&part.0, &part.1, part.2, whole.2), (&whole.0, &whole.1, 2, 18));
}

const ROUTE_TABLE: &str = r#"resource "aws_vpc" "a" { cidr_block = "10.0.0.0/16" }
    resource "aws_route_table" "a" { vpc_id = aws_vpc.a.id }"#;

fn saved_by<'a>(trials: &'a [Value], shortcut: &str) -> Vec<&'a str> {
    trials.iter().filter(|trial| trial["shortcut"] == shortcut).filter_map(|trial| trial["name"].as_str()).collect()
}

#[test]
fn harmless_faults_share_a_run_and_the_one_that_does_harm_is_still_found() {
    if !has(&["terraform"]) {
        return;
    }
    let sandbox = Sandbox::new();
    sandbox.write("tf/main.tf", ROUTE_TABLE);
    let trials = sandbox.results("explore tf --provider 4.67.0 --call Create* --inject hide", 1);
    let (outcomes, shared) = (outcomes(&trials), saved_by(&trials, "together"));
    assert_eq!(outcomes["create: CreateRouteTable, hide read 3"], "recovered");
    assert!(shared.contains(&"create: CreateRouteTable, hide read 1"), "{shared:?}");
    assert!(shared.iter().all(|name| outcomes[*name] == "clean"));
}

#[test]
fn a_second_exploration_runs_only_what_a_change_can_affect() {
    if !has(&["terraform"]) {
        return;
    }
    let mut sandbox = Sandbox::new();
    sandbox.env.push(("CHAOS_FRESH".into(), "0".into()));
    sandbox.env.push(("XDG_CACHE_HOME".into(), sandbox.path("cache").to_string_lossy().into()));
    let line = "explore tf --provider 6.46.0 --inject drop_reply";
    sandbox.write("tf/main.tf", ROUTE_TABLE);
    let first = sandbox.results(line, 1);
    assert_eq!(saved_by(&first, "remembered"), [""; 0]);

    sandbox.write(
        "tf/main.tf",
        format!(
            "\n\n{}",
            ROUTE_TABLE.replace("{ vpc_id = aws_vpc.a.id }", "{\nvpc_id = aws_vpc.a.id\ntags = { a = 1 }\n}")
        ),
    );
    let second = sandbox.results(line, 1);
    assert_eq!(outcomes(&second), outcomes(&first));
    let remembered = saved_by(&second, "remembered");
    assert!(remembered.contains(&"create: CreateVpc, drop_reply"), "{remembered:?}");
    assert!(!remembered.iter().any(|name| name.contains("RouteTable")), "{remembered:?}");
    let result = sandbox.json("out/result.json");
    let twin = result["causes"].as_array().unwrap().iter().find(|cause| cause["call"] == "CreateVpc").unwrap();
    assert!(twin["line"] == 3 && twin["found"].is_string() && twin["remedy"]["verified"] == true, "{twin:#}");
}

#[test]
fn what_the_clean_run_leaks_and_drifts_is_reported_once_and_the_trials_go_on() {
    if !has(&["terraform"]) {
        return;
    }
    let sandbox = Sandbox::new();
    sandbox.write(
        "tf/main.tf",
        r#"resource "aws_cloudwatch_log_group" "kept" {
          name         = "kept"
          skip_destroy = true
        }
        resource "terraform_data" "restless" { input = timestamp() }
        resource "aws_eip" "a" { depends_on = [aws_cloudwatch_log_group.kept] }"#,
    );
    let scenarios = sandbox.results("explore tf --call AllocateAddress --inject drop_reply,error", 1);
    let kinds =
        |own: &Value| own["findings"].as_array().unwrap().iter().map(|own| own["code"].clone()).collect::<Vec<_>>();
    assert_eq!(kinds(&scenarios[0]), ["plan-not-empty", "lost-without-fault"]);
    assert_eq!(kinds(&scenarios[1]), ["twin-after-lost-reply"]);
    assert_eq!(scenarios[1]["findings"][0]["remedy"]["verified"], true);
    assert_eq!(scenarios[2]["outcome"], "clean");
}
