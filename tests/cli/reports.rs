//! JUnit, HTML, Markdown, shards, baselines, and the nightly script.

use std::collections::BTreeSet;

use serde_json::json;

use crate::servers::Sim;
use crate::support::*;

const NASTY: &str = "<img src=x onerror=\"document.title='owned'\"></script> ]]> *bold* | &amp;";

/// The page as Chromium leaves it, without the data and the script.
fn rendered(sandbox: &Sandbox, page: &str) -> String {
    let mut chromium = sandbox.program("chromium");
    chromium.args([
        "--headless",
        "--disable-gpu",
        "--disable-background-networking",
        "--disable-component-update",
        "--no-first-run",
        "--dump-dom",
    ]);
    // Chromium refuses to start as root otherwise.
    chromium.args(nix::unistd::geteuid().is_root().then_some("--no-sandbox"));
    chromium
        .args(["--host-resolver-rules=MAP * ~NOTFOUND", "--user-data-dir=browser"])
        .arg(format!("file://{}", sandbox.path(page).display()));
    Ended::of(chromium.spawn().unwrap()).text.split("</main>").next().unwrap().into()
}

#[test]
fn names_and_tool_output_stay_text_in_every_report() {
    let program = json!({"exec": {"create": ["printf", format!("\\033[31mred\\033[0m \\001 \\357\\277\\277 \\377 {NASTY}")], "destroy": "true"}});
    let scenarios = json!([{"name": NASTY, "steps": [{"do": "create", "expect": {"outcome": "failure"}}]}]);
    let sandbox = Sandbox::with_suite(&json!({"program": program, "scenarios": scenarios}).to_string());
    sandbox.results("run suite.yaml --repeat 2", 1);
    let xml = sandbox.read("out/junit.xml");
    let document = roxmltree::Document::parse(&xml).unwrap();
    let names: Vec<_> = document
        .descendants()
        .filter(|node| node.has_tag_name("testcase"))
        .filter_map(|case| case.attribute("name"))
        .collect();
    assert!(
        names.len() == 6
            && names.iter().collect::<BTreeSet<_>>().len() == 6
            && names.iter().all(|name| name.contains(NASTY) && name.contains("[exec]"))
    );
    assert!(
        document
            .descendants()
            .any(|node| node.text().is_some_and(|text| text.contains(&format!("red   \u{fffd} {NASTY}"))))
    );
    let markdown = sandbox.read("out/summary.md");
    assert!(!markdown.contains("<img") && markdown.contains(r"\*bold\* \|") && markdown.contains("2/2 (100%)"));
    if has(&["chromium"]) {
        let page = rendered(&sandbox, "out/report.html");
        assert!(
            page.contains("<title>chaos report</title>") && page.contains("&lt;img src=x") && !page.contains("<img")
        );
    }
}

#[test]
fn a_leak_leads_to_its_call_and_log_among_fifty_thousand_calls() {
    let sandbox = Sandbox::with_suite(&format!("{VPC}{}", crate::real_account::LEAK));
    let id = sandbox.results("run suite.yaml --driver sdk", 1)[0]["findings"][0]["id"].as_str().unwrap().to_owned();
    assert!(sandbox.read("out/junit.xml").contains(&format!("message=\"vpc {id} was made by CreateVpc")));
    let path = "out/scenarios/001-s-sdk/journal.jsonl";
    let journal = sandbox.read(path);
    let read = journal.lines().find(|line| line.contains("DescribeVpcs")).unwrap();
    let many: Vec<String> =
        (0..50_000).map(|number| read.replace("\"VpcId.1\"", &format!("\"VpcId.{number}\""))).collect();
    sandbox.write(path, journal.replacen(read, &many.join("\n"), 1));
    sandbox.chaos("report out").is(1, &id);
    if has(&["chromium"]) {
        let page = rendered(&sandbox, "out/report.html#s0-c1");
        assert!(
            page.contains("href=\"#s0-c1\">show the call")
                && page.contains(&format!("made {id}\nhit by drop_reply"))
                && page.contains("vpc: create complete")
        );
        assert!(page.contains("1 to 200 of 500") && page.matches("<tr").count() < 300);
    }
}

#[test]
fn shards_are_disjoint_and_complete_and_a_missing_one_fails_the_merge() {
    let (sandbox, [a, b]) =
        (Sandbox::new(), ["cidr-change", "lost-replies"].map(|name| repo(&format!("suites/{name}.yaml"))));
    let names = |scenarios: Vec<serde_json::Value>| {
        itertools::sorted(scenarios.iter().map(|scenario| scenario["name"].to_string())).collect::<Vec<_>>()
    };
    let all = names(sandbox.results(&format!("run {a} {b} --driver sdk"), 0));
    for (shard, paths) in [(1, format!("{a} {b}")), (2, format!("{b} {a}")), (3, format!("{a} {b}"))] {
        sandbox.chaos(&format!("run {paths} --driver sdk --shard {shard}/3 --out {shard}")).is(0, "");
    }
    sandbox.chaos(&format!("run {a} --driver sdk --shard 2/3 --out other")).is(0, "");
    sandbox.chaos("report 1 other 3").is(2, "not shards of one job");
    sandbox.chaos("report 1 3").is(3, "shard 2/3 is missing");
    assert_eq!(names(sandbox.results("report 1 2 3", 0)), all);
}

#[test]
fn a_baseline_shows_new_and_fixed_findings_and_slower_steps() {
    let sandbox = Sandbox::new();
    let run = |out: &str, name: &str, leaked: &str, delay: &str| {
        let faults = format!(
            "[{{call: {leaked}, inject: drop_reply}}, {{call: DescribeVpcs, inject: delay, duration: {delay}}}]"
        );
        let resources = "{vpc: {type: vpc, cidr_block: 10.0.0.0/16}, eip: {type: eip}}";
        sandbox.write("suite.yaml", format!("name: {name}\nresources: {resources}\nscenarios: [{{name: s, steps: [{{do: create, faults: {faults}}}], expect: {{findings: [leak]}}}}]"));
        sandbox.chaos(&format!("run suite.yaml --driver sdk --out {out}")).is(0, "");
    };
    run("old", "a", "CreateVpc", "1m");
    run("new", "a", "AllocateAddress", "2m");
    run("other", "b", "CreateVpc", "1m");
    sandbox
        .chaos("report new --baseline old --max-slowdown 300")
        .is(0, "New since the baseline\n  a: s [sdk]: leak eip")
        .is(0, "Fixed since the baseline\n  a: s [sdk]: leak vpc");
    sandbox.chaos("report new --baseline old --max-slowdown 50").is(1, "step 1 (create) took 2m");
    sandbox.chaos("report new --baseline other").is(2, "from another suite");
}

#[test]
fn the_nightly_script_survives_a_killed_shard() {
    let scenario = |name, wait| json!({"name": name, "steps": [{"do": "create"}, {"do": "wait", "for": wait}]});
    let scenarios = json!([scenario("a", "0s"), scenario("b", "1h"), scenario("c", "0s")]);
    let (sim, mut sandbox) = (Sim::start(), Sandbox::with_suite(&format!("{VPC}scenarios: {scenarios}")).with_keys());
    sandbox.set("CHAOS", env!("CARGO_BIN_EXE_chaos")).set("CHAOS_CLOUD", "aws").set("CHAOS_ACCOUNT", "123456789012");
    sandbox.set("CHAOS_ENDPOINT", &format!("http://{}", sim.address)).set("GITHUB_STEP_SUMMARY", "page.md");
    let nightly = |line: &str| sandbox.program(&repo("ci/nightly")).args(line.split(' ')).spawn().unwrap();
    let [first, second, third] = [1, 2, 3].map(|shard| nightly(&format!("run {shard}/3 suite.yaml --driver sdk")));
    for shard in [first, third] {
        Ended::of(shard).is(0, "1 passed");
    }
    wait_until("the second shard has made its VPC", || !sim.standing().is_empty());
    let child_of = |process: &str| {
        std::fs::read_to_string(format!("/proc/{process}/task/{process}/children")).unwrap().trim().to_owned()
    };
    let harness = child_of(&child_of(&second.id().to_string()));
    nix::sys::signal::kill(nix::unistd::Pid::from_raw(harness.parse().unwrap()), nix::sys::signal::SIGKILL).unwrap();
    assert_ne!(Ended::of(second).code, Some(0));

    for shard in 1..=3 {
        Ended::of(nightly(&format!("sweep {shard}/3"))).is(0, "");
    }
    Ended::of(nightly("merge")).is(3, "shard 2/3 (run").is(3, "2 passed, 1 error");
    assert!(sandbox.read("page.md").contains("is broken"));
    Ended::of(nightly("expired --region us-east-1")).is(0, "Nothing to sweep");
    sim.assert_empty();
}
