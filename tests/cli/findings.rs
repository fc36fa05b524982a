//! What a finding says: where, why, what first, and what to do.

use itertools::Itertools;
use serde_json::{Value, json};

use crate::support::*;

const TWIN: &str = "scenarios: [{name: s, steps: [{do: create, faults: [{call: 'Allocate*', inject: drop_reply}, {call: CreateVpc, inject: drop_reply}]}]}]";

fn twins() -> Sandbox {
    Sandbox::with_suite(&format!(
        "resources:\n  vpc: {{type: vpc, cidr_block: 10.0.0.0/16}}\n  address: {{type: eip, depends_on: [vpc]}}\n{TWIN}"
    ))
}

fn items(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().unwrap().iter()
}

#[test]
fn the_networks_summary_is_short_and_starts_with_the_billed_silent_twin() {
    let sandbox = Sandbox::new();
    let trials = sandbox.results(&format!("explore {} --driver sdk", repo("tests/fixtures/network.yaml")), 1);
    let summary = sandbox.json("out/result.json")["summary"].clone();
    assert!(items(&summary).count() <= 8, "{summary:#}");
    let (first, last) = (&summary[0], items(&summary).last().unwrap());
    assert_eq!(
        json!([first["code"], first["silent"], first["resources"][0]["monthly_usd"], last["code"]]),
        json!(["twin-after-lost-reply", true, 3.65, "lost-at-kill"])
    );
    let findings = trials.iter().flat_map(|trial| items(&trial["findings"]));
    assert!(
        findings
            .into_iter()
            .all(|own| own["code"].is_string() && own["blame"].is_string() && own["remedy"]["text"] != "")
    );
    let found = files(sandbox.path("out/found")).into_values().map(|suite| String::from_utf8(suite).unwrap()).join("");
    assert!(!found.is_empty() && !found.contains(&repo("")));
}

#[test]
fn accepted_findings_and_the_level_decide_what_fails() {
    let (sandbox, run) = (twins(), "run suite.yaml --driver sdk --out out");
    sandbox.chaos(run).is(1, "address (suite.yaml:3) at about $3.65 a month");
    sandbox.chaos(&format!("{run} --fail-on billed")).is(1, "(warning)");
    sandbox.chaos(&format!("{run} --fail-on never")).is(0, "");
    let entry =
        |address: &str| format!("- {{code: twin-after-lost-reply, address: {address}, reason: swept weekly}}\n");
    sandbox.write(".chaos-accepted.yaml", entry("address"));
    sandbox.chaos(run).is(1, "vpc (suite.yaml:2)");
    sandbox.chaos(&format!("{run} --fail-on stuck")).is(0, "");
    sandbox.write(".chaos-accepted.yaml", entry("'*'") + &entry("gone"));
    sandbox.chaos(run).is(0, "Accepted, and no longer found\n  twin-after-lost-reply at gone");
    sandbox.chaos("report out").is(0, "");
    for (written, complaint) in [
        (entry("a").replace("swept weekly", "''"), "gives no reason"),
        (entry("a").replace("twin", "triplet"), "entry 1 of"),
    ] {
        sandbox.write(".chaos-accepted.yaml", written);
        sandbox.chaos(run).is(2, complaint);
    }
}

#[test]
fn twenty_like_resources_in_parallel_get_no_wrong_address() {
    if !has(&["terraform"]) {
        return;
    }
    let lost =
        |number: u8| format!("{{call: CreateSubnet, where: {{CidrBlock: 10.0.{number}.0/24}}, inject: drop_reply}}");
    let sandbox = Sandbox::with_suite(&format!(
        "program: {{terraform: {{dir: app, args: [-parallelism=20]}}}}\nscenarios:\n\
         - {{name: one, steps: [{{do: create, faults: [{}], expect: {{outcome: failure}}}}]}}\n\
         - {{name: two, steps: [{{do: create, faults: [{}, {}], expect: {{outcome: failure}}}}]}}",
        lost(7),
        lost(3),
        lost(12)
    ));
    sandbox.write(
        "app/main.tf",
        "resource \"aws_vpc\" \"a\" { cidr_block = \"10.0.0.0/16\" }\nresource \"aws_subnet\" \"a\" {\n  count = 20\n  vpc_id = aws_vpc.a.id\n  cidr_block = \"10.0.${count.index}.0/24\"\n}\n",
    );
    let scenarios = sandbox.results("run suite.yaml", 1);
    let subnets =
        |scenario: &Value| items(&scenario["findings"]).filter(|own| own["type"] == "subnet").cloned().collect_vec();
    let [one] = &subnets(&scenarios[0])[..] else { panic!("{scenarios:#?}") };
    assert_eq!(json!([one["address"], one["line"], one["remedy"]["verified"]]), json!(["aws_subnet.a[7]", 2, true]));
    assert!(one["remedy"]["commands"][0].as_str().unwrap().starts_with("terraform import 'aws_subnet.a[7]' subnet-"));
    let either = json!([null, ["aws_subnet.a[12]", "aws_subnet.a[3]"], 2]);
    let origins = subnets(&scenarios[1]).into_iter().map(|own| json!([own["address"], own["candidates"], own["line"]]));
    assert_eq!(origins.collect_vec(), [either.clone(), either]);
}

#[test]
fn a_name_with_markup_stays_text_for_every_code_host_and_a_found_suite_can_be_moved() {
    if !has(&["terraform", "git"]) {
        return;
    }
    let (mut sandbox, key) = (Sandbox::new(), "<b>it's::100%,x");
    sandbox.write("live app/main.tf", format!("resource \"aws_sqs_queue\" \"a\" {{}}\nresource \"aws_eip\" \"a\" {{\n  for_each = toset([\"{key}\"])\n}}\n"));
    Ended::of(sandbox.program("git").args(["init", "-q"]).spawn().unwrap()).is(0, "");
    sandbox.set("GITHUB_ACTIONS", "true");
    let explore = "explore 'live app' --call AllocateAddress --inject drop_reply --out shards/1 --shard 1/1";
    let annotation =
        "::error file=live app/main.tf,line=2,title=twin-after-lost-reply::aws_eip.a[\"<b>it's::100%25,x\"]: ";
    sandbox.chaos(explore).is(1, annotation).is(1, "(verified)");
    sandbox.chaos("report shards/1 --out merged").is(1, "");
    let place = &sandbox.json("merged/findings.sarif")["runs"][0]["results"][0]["locations"][0]["physicalLocation"];
    assert_eq!(place["artifactLocation"]["uri"], "live%20app/main.tf");
    let issue = &sandbox.json("merged/gl-code-quality-report.json")[0];
    assert_eq!(issue["location"], json!({"path": "live app/main.tf", "lines": {"begin": 2}}));
    assert!(
        ["report.html", "summary.md"].iter().all(|file| !sandbox.read(&format!("merged/{file}")).contains("<b>it"))
    );
    let found =
        files(sandbox.path("merged/found")).into_values().map(|suite| String::from_utf8(suite).unwrap()).join("");
    assert!(found.contains("dir: ../../live app"), "{found}");
    sandbox.chaos("validate merged/found").is(0, "ok");
}

#[test]
fn one_of_identical_resources_is_named_by_its_retry_or_by_what_a_kill_cut_off() {
    if !has(&["terraform"]) {
        return;
    }
    let sandbox = Sandbox::with_suite(
        "program: {terraform: app}\nscenarios:
- {name: twin, steps: [{do: create, faults: [{call: AllocateAddress, inject: drop_reply}]}]}
- {name: kill, steps: [{do: create, interrupt: {call: AllocateAddress, signal: kill}}]}",
    );
    sandbox.write("app/main.tf", "resource \"aws_eip\" \"a\" { count = 2 }\n");
    for scenario in sandbox.results("run suite.yaml", 1) {
        let finding = &scenario["findings"][0];
        assert!(finding["address"].as_str().is_some_and(|own| own.starts_with("aws_eip.a[")), "{finding}");
        assert_eq!(finding["remedy"]["verified"], true, "{finding}");
    }
}

#[test]
fn where_the_import_command_cannot_work_an_import_block_is_tried_and_offered() {
    if !has(&["terraform"]) {
        return;
    }
    let lost = "{do: create, faults: [{call: CreateLogGroup, inject: drop_reply}], expect: {outcome: failure}}";
    let sandbox =
        Sandbox::with_suite(&format!("program: {{terraform: app}}\nscenarios: [{{name: s, steps: [{lost}]}}]"));
    sandbox.write(
        "app/main.tf",
        r#"resource "aws_cloudwatch_log_group" "jobs" { name = "jobs" }
        resource "terraform_data" "after" { input = aws_cloudwatch_log_group.jobs.name }
        resource "terraform_data" "each" { for_each = toset([terraform_data.after.input]) }"#,
    );
    let remedy = sandbox.results("run suite.yaml", 1)[0]["findings"][0]["remedy"].clone();
    assert_eq!(remedy["verified"], true, "{remedy}");
    let command = remedy["commands"][0].as_str().unwrap();
    Ended::of(sandbox.program("sh").args(["-c", command]).spawn().unwrap()).is(0, "");
    assert_eq!(sandbox.read("imports.tf"), "import {\n  to = aws_cloudwatch_log_group.jobs\n  id = \"jobs\"\n}\n");
}
