//! The suite language and the verdicts, on the `sdk` driver and the embedded cloud.

use serde_json::{Value, json};

use crate::support::*;

fn run(scenario: &str, code: i32) -> Value {
    Sandbox::with_suite(&format!("{VPC}scenarios: [{{name: s, {scenario}}}]"))
        .results("run suite.yaml --driver sdk", code)
        .remove(0)
}

#[test]
fn the_bundled_suites_pass_and_one_seed_gives_the_same_findings_twenty_times() {
    let sandbox = Sandbox::new();
    let all = sandbox.results(&format!("run {} {} --driver sdk", repo("suites"), repo("suites/regressions")), 0);
    assert!(
        all.len() > 20
            && all.iter().all(|scenario| scenario["status"] == "passed" && scenario["remaining"] == json!([]))
    );
    let wait = all.iter().find(|scenario| scenario["name"] == "the destroy waits for the range").unwrap();
    assert!((1500.0..1530.0).contains(&wait["steps"][1]["duration_s"].as_f64().unwrap()));

    let chancy = sandbox_with_chance();
    let seen = |seed| {
        chancy.chaos(&format!(
            "run suite.yaml {} --driver sdk --seed {seed} --out out",
            repo("suites/lost-replies.yaml")
        ));
        chancy.json("out/result.json")["scenarios"]
            .as_array()
            .unwrap()
            .iter()
            .map(|scenario| scenario["findings"].clone())
            .collect::<Vec<_>>()
    };
    let first = seen(7);
    (1..20).for_each(|_| assert_eq!(seen(7), first));
    assert_ne!(findings(&json!({"findings": first[0]})), Vec::<String>::new());
    assert_ne!(seen(8)[0], first[0]);
}

fn sandbox_with_chance() -> Sandbox {
    let addresses: Value =
        (0..12).map(|number| (format!("a{number}"), json!({"type": "eip", "tags": {"Name": number}}))).collect();
    let fault = json!({"call": "AllocateAddress", "inject": "drop_reply", "times": "always", "probability": 0.4});
    let steps = json!([{"do": "create", "faults": [fault], "expect": {"outcome": "any"}}]);
    Sandbox::with_suite(&json!({"resources": addresses, "sim": {"quotas": {"eip": 99}}, "scenarios": [{"name": "chance", "steps": steps}]}).to_string())
}

#[test]
fn each_fault_reaches_the_cloud_or_not_as_documented() {
    for (fault, leaks) in [("error", 0), ("throttle", 0), ("drop_request", 0), ("error_after", 1), ("drop_reply", 1)] {
        let scenario = run(
            &format!(
                "steps: [{{do: create, faults: [{{call: CreateVpc, inject: {fault}}}], expect: {{calls: {{CreateVpc: 2}}}}}}]"
            ),
            leaks,
        );
        assert_eq!(findings(&scenario), vec!["leak vpc"; leaks as usize], "{fault}");
        assert_eq!(
            (scenario["steps"][0]["faults_fired"].as_u64(), scenario["swept"].as_array().unwrap().len()),
            (Some(1), leaks as usize)
        );
    }
    run(
        "steps: [{do: create, faults: [{call: CreateVpc, inject: delay, duration: 5m}], expect: {min_duration: 5m, max_duration: 6m}}]",
        0,
    );
    run(
        "steps: [{do: create, faults: [{call: 'Describe*', after: CreateVpc, inject: hide, times: 3}], expect: {calls: {DescribeVpcs: 4}}}]",
        0,
    );
    run(
        "steps: [{do: create, faults: [{call: CreateVpc, inject: error, code: VpcLimitExceeded}], expect: {outcome: failure, calls: {CreateVpc: 1}}}]",
        0,
    );
}

#[test]
fn a_stale_read_repeats_the_answer_from_before() {
    let fault = "{call: DescribeVpcs, after: CreateTags, inject: stale, steps: [2, 3]}";
    let scenario = run(
        &format!(
            "faults: [{fault}], steps: [{{do: create}}, {{do: mutate, resources: {{vpc: {{tags: {{a: b}}}}}}}}, {{do: check}}, {{do: check}}]"
        ),
        1,
    );
    assert_eq!((findings(&scenario), &scenario["findings"][0]["step"]), (vec!["drift".to_owned()], &json!(3)));
}

#[test]
fn a_fault_or_interrupt_that_never_fires_fails_its_scenario() {
    assert_eq!(findings(&run("steps: [{do: create, faults: [{call: CreateSubnet, inject: error}]}]", 1)), ["unfired"]);
    assert_eq!(
        findings(&run("steps: [{do: create, interrupt: {call: CreateVpc, where: {CidrBlock: '9.*'}}}]", 1)),
        ["unfired"]
    );
    run("steps: [{do: create, faults: [{call: CreateVpc, inject: error, probability: 0}]}]", 0);
}

#[test]
fn interrupts_and_timeouts_stop_the_tool_where_they_say() {
    assert_eq!(run("steps: [{do: create, interrupt: {call: CreateVpc, when: before}}]", 0)["swept"], json!([]));
    let slow = "faults: [{call: DescribeVpcs, inject: delay, duration: 9m}]";
    run(
        &format!(
            "steps: [{{do: create, {slow}, interrupt: {{elapsed: 1m, signal: term}}, expect: {{min_duration: 1m, max_duration: 2m}}}}]"
        ),
        0,
    );
    run(
        &format!(
            "steps: [{{do: create, {slow}, timeout: 3m, retry: {{attempts: 3}}, expect: {{outcome: timeout, attempts: 1, max_duration: 4m}}}}]"
        ),
        0,
    );
    let refused = "faults: [{call: CreateVpc, inject: error, code: Nope, for: 5m}]";
    run(
        &format!(
            "steps: [{{do: create, {refused}, retry: {{attempts: 9, delay: 1m, backoff: 2}}, expect: {{attempts: 4, min_duration: 7m}}}}]"
        ),
        0,
    );
    run(
        &format!(
            "steps: [{{do: create, {refused}, retry: {{attempts: 9, on_error: Other}}, expect: {{outcome: failure, attempts: 1}}}}]"
        ),
        0,
    );
}

#[test]
fn a_missed_expectation_skips_the_rest_and_still_cleans_up() {
    let scenario = run(
        "steps: [{do: create, expect: {outcome: failure}}, {do: check, faults: [{call: '*', inject: throttle}]}]",
        1,
    );
    assert_eq!(findings(&scenario), ["expectation"]);
    assert_eq!(
        scenario["steps"].as_array().unwrap().iter().map(|step| &step["outcome"]).collect::<Vec<_>>(),
        ["success", "skipped", "success"]
    );
}

#[test]
fn pins_are_exact() {
    let forgotten = "steps: [{do: create}, {do: forget, resource: vpc}]";
    assert_eq!(run(&format!("{forgotten}, expect: {{leaks: {{vpc: '0..1'}}}}"), 0)["findings"][0]["expected"], true);
    assert_eq!(
        findings(&run(&format!("{forgotten}, expect: {{leaks: {{vpc: 2}}}}"), 1)),
        ["expectation vpc", "leak vpc"]
    );
    assert_eq!(findings(&run("steps: [{do: create}], expect: {findings: [stuck]}", 1)), ["expectation"]);
}

#[test]
fn what_a_call_step_makes_is_swept_and_is_not_the_tools_leak() {
    let call = "{do: call, action: CreateSubnet, params: {VpcId: '${vpc.id}', CidrBlock: 10.0.1.0/24}, save: extra}";
    let tag = "{do: call, action: CreateTags, params: {ResourceId: ['${extra.id}'], Tag: [{Key: a}]}}";
    let scenario = run(&format!("steps: [{{do: create}}, {call}, {tag}]"), 1);
    assert_eq!(findings(&scenario), ["leak vpc", "stuck"]);
    assert_eq!((scenario["swept"].as_array().unwrap().len(), &scenario["steps"][1]["calls"]), (2, &json!(0)));
}

#[test]
fn what_the_embedded_cloud_lacks_is_an_error_and_no_finding() {
    let scenario = run("steps: [{do: create}, {do: call, action: 'ec2:CreateCarrierGateway'}]", 3);
    assert!(scenario["reason"].as_str().unwrap().contains("does not model the action ec2:CreateCarrierGateway"));
    assert_eq!(findings(&scenario), Vec::<String>::new());
}

#[test]
fn only_and_removal_touch_what_they_name() {
    let subnet =
        "resources: {subnet: {type: subnet, vpc_id: '${vpc.id}', cidr_block: 10.0.1.0/24}, address: {type: eip}}";
    run(&format!("steps: [{{do: create, {subnet}, only: [subnet]}}, {{do: check, changes: {{create: 1}}, count: {{subnet: 1, eip: 0}}}}, {{do: create}},
        {{do: destroy, only: [vpc]}}, {{do: check, changes: {{create: 2}}, count: {{vpc: 0, eip: 1}}}},
        {{do: mutate, resources: {{address: null}}}}, {{do: check, count: {{eip: 0, subnet: 1}}}}]"), 0);
}

#[test]
fn a_missing_tool_is_skipped_unless_it_was_asked_for() {
    let mut sandbox = Sandbox::with_suite(&format!("{VPC}scenarios: [{{name: s, steps: [{{do: create}}]}}]"));
    sandbox.set("PATH", "/nowhere");
    let statuses: Vec<_> =
        sandbox.results("run suite.yaml", 0).iter().map(|scenario| scenario["status"].clone()).collect();
    assert_eq!(statuses, ["passed", "skipped", "skipped"]);
    sandbox.chaos("run suite.yaml --driver terraform").is(3, "`terraform` is not on PATH; install it from");
    sandbox.chaos("doctor").is(0, "`pulumi` is not on PATH");
    std::fs::remove_file(sandbox.path("suite.yaml")).unwrap();
    sandbox.chaos("init").is(0, "chaos run chaos.yaml");
    sandbox.chaos("run chaos.yaml").is(0, "leak (pinned): vpc");
    sandbox.chaos("init").is(2, "already exists");
}

#[test]
fn what_is_tagged_to_be_kept_survives_the_tool_the_sweep_and_any_allowance() {
    let keep = "{do: call, action: CreateTags, params: {ResourceId: ['${vpc.id}'], Tag: [{Key: 'chaos:keep'}]}}";
    let steps = format!("[{{do: create}}, {keep}, {{do: create, expect: {{error: 'is tagged chaos:keep'}}}}]");
    let sandbox = Sandbox::with_suite(&format!("{VPC}scenarios: [{{name: s, steps: {steps}}}]"));
    let scenario = sandbox.results("run suite.yaml --driver sdk --allow 'ec2:*'", 1).remove(0);
    assert_eq!(findings(&scenario), ["leak vpc", "refused", "refused", "stuck"]);
    assert_eq!((scenario["kept"].as_array().unwrap().len(), &scenario["swept"]), (1, &json!([])));
}
