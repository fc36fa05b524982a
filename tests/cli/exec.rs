//! Commands of the user's own, and tools that misbehave.

use nix::sys::signal::Signal;
use serde_json::json;

use crate::support::*;

pub fn script(create: &str, step: serde_json::Value) -> Sandbox {
    let sandbox = Sandbox::with_suite(&json!({"program": {"exec": {"dir": "app", "create": "bash up.sh", "destroy": "true"}}, "scenarios": [{"name": "s", "steps": [step]}]}).to_string());
    sandbox.write("app/up.sh", create);
    sandbox
}

#[test]
fn an_aws_cli_script_has_its_leak_found() {
    if has(&["aws"]) {
        let scenarios = Sandbox::new().results(&format!("run {}", repo("examples/aws-cli/suite.yaml")), 0);
        assert_eq!(
            (findings(&scenarios[0]), &scenarios[0]["findings"][0]["tracked"]),
            (vec!["leak vpc".to_owned()], &json!(false))
        );
    }
}

#[test]
fn every_reply_fits_botocores_model() {
    if has(&["aws"]) {
        let sandbox = script(&format!("python3 {}", repo("tests/fidelity.py")), json!({"do": "create"}));
        sandbox.chaos("run suite.yaml --keep --out out").is(0, "1 passed");
    }
}

#[test]
fn variables_stay_text_on_a_command_line() {
    let sandbox = Sandbox::with_suite(
        "vars: {x: '$(touch owned); `id` \"'}
program: {exec: {create: 'printf %s \"${var.x}\" > said; test ! -e owned', destroy: [grep, -qF, '${var.x}', said], plan: 'exit 2'}}
scenarios: [{name: s, steps: [{do: create}, {do: check, changes: {update: 1}}, {do: destroy}]}]",
    );
    sandbox.results("run suite.yaml", 0);
    script("no-such-command", json!({"do": "create"})).chaos("run suite.yaml").is(3, "check that the command exists");
}

#[test]
fn other_hosts_are_out_of_reach_unless_allowed() {
    let address = crate::servers::serve(|_| crate::servers::reply(200, "hello"));
    let sandbox = script(
        &format!("curl -sf http://{address}/ | grep hello && curl -sf --proxytunnel http://{address}/ | grep hello"),
        json!({"do": "create", "expect": {"outcome": "any"}}),
    );
    assert_eq!(findings(&sandbox.results("run suite.yaml", 1)[0]), ["refused"]);
    assert_eq!(sandbox.results("run suite.yaml --allow 127.0.0.1", 0)[0]["steps"][0]["outcome"], "success");
}

#[test]
fn a_tool_that_floods_hangs_and_forks_is_ended_with_all_that_it_started() {
    let sandbox = script(
        "trap '' INT\nsetsid sleep 600 &\n(sleep 600 &)\nhead -c 40000000 /dev/zero\nyes",
        json!({"do": "create", "timeout": "2s", "expect": {"outcome": "timeout"}}),
    );
    let folder = sandbox.results("run suite.yaml", 0)[0]["folder"].as_str().unwrap().to_owned();
    let log = sandbox.read(&format!("out/{folder}/step-1.log"));
    assert!(log.len() < 17 << 20 && log.ends_with("more than the limit of 16 MiB]\n"));
    sandbox.assert_tidy();
}

#[test]
fn children_die_with_a_killed_harness() {
    let mut sandbox = script("setsid sleep 600 &\ntouch $STARTED\nsleep 600", json!({"do": "create"}));
    let started = sandbox.path("started");
    let mut harness = sandbox.set("STARTED", started.to_str().unwrap()).spawn("run suite.yaml --out out");
    wait_until("the tool has started", || started.exists());
    signal(&harness, Signal::SIGKILL);
    harness.wait().unwrap();
    sandbox.assert_tidy();
    sandbox.chaos("report out").is(3, "its journal has no end");
}

#[test]
fn the_example_driver_finds_a_leak() {
    if has(&["aws", "make"]) {
        let (sandbox, program) =
            (Sandbox::new(), std::path::Path::new(env!("CARGO_BIN_EXE_chaos")).with_file_name("examples/make_driver"));
        let child = sandbox
            .program(program.to_str().unwrap())
            .args(["run", &repo("examples/aws-cli/make.yaml")])
            .spawn()
            .unwrap();
        Ended::of(child).is(0, "leak (pinned): vpc");
    }
}
