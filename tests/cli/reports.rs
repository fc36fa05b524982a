//! JUnit, HTML, Markdown, shards and baselines.

use std::collections::BTreeSet;

use itertools::Itertools;
use serde_json::{Value, json};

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

/// The text of each `<failure>` and `<error>`.
fn bodies(xml: &str) -> Vec<String> {
    let document = roxmltree::Document::parse(xml).unwrap();
    let failures = document.descendants().filter(|node| node.has_tag_name("failure") || node.has_tag_name("error"));
    failures.map(|node| node.text().unwrap_or_default().into()).collect()
}

#[test]
fn junit_bodies_have_a_line_for_each_finding_and_the_replay_command() {
    let faults = "[{call: CreateVpc, inject: drop_reply, times: 2}]";
    let sandbox =
        Sandbox::with_suite(&format!("{VPC}scenarios: [{{name: 'a]]>b', steps: [{{do: create, faults: {faults}}}]}}]"));
    let scenario = &sandbox.results("run suite.yaml --driver sdk", 1)[0];
    let [first, second, replay] =
        [&scenario["findings"][0]["message"], &scenario["findings"][1]["message"], &scenario["replay"]]
            .map(|text| text.as_str().unwrap());
    assert!(replay.contains("]]>"));
    assert_eq!(bodies(&sandbox.read("out/junit.xml")), [format!("{first}\n{second}\nreplay: {replay}")]);

    sandbox.write("out/scenarios/001-a-b-sdk/journal.jsonl", "");
    sandbox.chaos("report out").is(3, "");
    let reason = format!("it has no journal: the run ended before it started\nreplay: {replay}");
    assert!(bodies(&sandbox.read("out/junit.xml")).contains(&reason));
}

/// Rewrites the events in a scenario's journal. One that is set to null is removed.
fn edit_journal(sandbox: &Sandbox, planned: &Value, edit: impl Fn(&mut Value)) {
    let path = format!("out/{}/journal.jsonl", planned["folder"].as_str().unwrap());
    let mut events: Vec<Value> = sandbox.read(&path).lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    events.iter_mut().for_each(edit);
    sandbox.write(&path, events.iter().filter(|event| !event.is_null()).map(|event| format!("{event}\n")).join(""));
}

#[track_caller]
fn assert_every_report_says(sandbox: &Sandbox, headline: &str, item: &str) {
    let terminal = sandbox.chaos("report out").is(0, item).text.clone();
    assert!(terminal.lines().any(|line| line.contains(headline) && line.contains("seed")), "{terminal}");
    let markdown = sandbox.read("out/summary.md");
    assert!(markdown.lines().next().unwrap().contains(headline) && markdown.contains(item), "{markdown}");
    assert!(sandbox.read("out/junit.xml").contains(&format!("message=\"{item}\"")));
    assert!(sandbox.read("out/result.json").contains(item));
    if has(&["chromium"]) {
        let page = rendered(sandbox, "out/report.html");
        assert!(page.contains(headline) && page.contains(&format!("<li>{item}</li>")), "{page}");
    }
}

#[test]
fn untracked_writes_are_in_every_report_whichever_passing_run_made_them() {
    let explore = "explore suite.yaml --driver sdk --inject error --call CreateVpc";
    // A scenario; and an exploration's clean run, its repeat, and a trial.
    for (line, position) in [("run suite.yaml --driver sdk", 0), (explore, 0), (explore, 1), (explore, 2)] {
        // Like writes are what makes an exploration repeat its clean run.
        let vpcs = "resources: {a: {type: vpc, cidr_block: 10.0.0.0/16}, b: {type: vpc, cidr_block: 10.1.0.0/16}}";
        let sandbox = Sandbox::with_suite(&format!("{vpcs}\nscenarios: [{{name: s, steps: [{{do: create}}]}}]"));
        sandbox.results(line, 0);
        edit_journal(&sandbox, &sandbox.json("out/run.json")["scenarios"][position], |event| {
            if event["action"] == "CreateVpc" && event["took_effect"] == true {
                event["untracked"] = true.into();
            }
        });
        assert_every_report_says(&sandbox, "1 kind of write not tracked", "ec2:CreateVpc");
    }
}

#[test]
fn a_baseline_accepts_neither_an_error_nor_what_may_remain() {
    // Each takes one event from a trial that leaked, as if on a real account.
    for lost in ["swept", "end"] {
        let sandbox = Sandbox::with_suite(&format!("{VPC}scenarios: [{{name: s, steps: [{{do: create}}]}}]"));
        let trial = &sandbox.results("explore suite.yaml --driver sdk --inject drop_reply --call CreateVpc", 1)[0];
        sandbox.write("accepted.json", sandbox.read("out/result.json"));
        sandbox.write("out/run.json", sandbox.read("out/run.json").replace("\"sim\"", "\"aws\""));
        sandbox.chaos("report out --baseline accepted.json").is(0, "twin (accepted)");
        edit_journal(&sandbox, trial, |event| match event["event"].as_str().unwrap() {
            "start" => event["is_embedded"] = false.into(),
            name if name == lost => *event = Value::Null,
            _ => {}
        });
        sandbox.chaos("report out --baseline accepted.json").is(3, "");
        sandbox.chaos("report out --baseline out").is(3, "");
    }
}
