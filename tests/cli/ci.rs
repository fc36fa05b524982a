//! The scripts and recipes in `ci/`.

use nix::sys::signal::Signal;
use serde_json::{Value, json};

use crate::servers::Sim;
use crate::support::*;

/// A stand-in for a real account, and a job's folder and variables.
fn nightly_job(scenarios: &Value) -> (Sim, Sandbox) {
    let (sim, mut sandbox) = (Sim::start(), Sandbox::with_suite(&format!("{VPC}scenarios: {scenarios}")).with_keys());
    sandbox.set("CHAOS", env!("CARGO_BIN_EXE_chaos")).set("CHAOS_CLOUD", "aws").set("CHAOS_ACCOUNT", "123456789012");
    sandbox.set("CHAOS_ENDPOINT", &format!("http://{}", sim.address));
    (sim, sandbox)
}

fn recipe(name: &str) -> Value {
    serde_saphyr::from_str(&std::fs::read_to_string(repo(name)).unwrap()).unwrap()
}

#[test]
fn the_nightly_script_survives_a_killed_shard() {
    let scenario = |name, wait| json!({"name": name, "steps": [{"do": "create"}, {"do": "wait", "for": wait}]});
    let scenarios = json!([scenario("a", "0s"), scenario("b", "1h"), scenario("c", "0s")]);
    let (sim, mut sandbox) = nightly_job(&scenarios);
    sandbox.set("GITHUB_STEP_SUMMARY", "page.md");
    let nightly = |line: &str| sandbox.program(&repo("ci/nightly")).args(line.split(' ')).spawn().unwrap();
    let [first, second, third] = [1, 2, 3].map(|shard| nightly(&format!("run {shard}/3 suite.yaml --driver sdk")));
    for shard in [first, third] {
        Ended::of(shard).is(0, "1 passed");
    }
    wait_until("the second shard has made its VPC", || !sim.standing().is_empty());
    let child_of = |process: &str| {
        std::fs::read_to_string(format!("/proc/{process}/task/{process}/children")).unwrap().trim().to_owned()
    };
    let harness = child_of(&second.id().to_string());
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

#[test]
fn githubs_cancel_reaches_chaos_and_its_sweep_step_removes_the_rest() {
    let steps = json!([{"do": "create", "faults": [{"call": "CreateVpc", "inject": "delay", "duration": "1h"}]}]);
    let (sim, sandbox) = nightly_job(&json!([{"name": "s", "steps": steps}]));
    std::os::unix::fs::symlink(repo("ci"), sandbox.path("ci")).unwrap();
    let workflow = recipe("ci/github-nightly.yml");
    // As the runner does: the step's text in a file, run by bash.
    let step = |command: &str, arguments: &str| {
        let mut lines =
            workflow["jobs"]["real"]["steps"].as_array().unwrap().iter().flat_map(|step| step["run"].as_str());
        let (start, _) = lines.find_map(|line| line.split_once(command)).unwrap();
        sandbox.write("step.sh", format!("{start}{command} {arguments}\n"));
        sandbox.program("bash").args(["-e", "step.sh"]).spawn().unwrap()
    };
    let shell = step("ci/nightly run 1/1", "suite.yaml --driver sdk");
    wait_until("the VPC exists", || !sim.standing().is_empty());
    signal(&shell, Signal::SIGINT);
    wait_until("chaos has heard the cancel", || {
        sandbox.read("reports/nightly/shard-1/scenarios/001-s-sdk/journal.jsonl").contains("\"cause\":\"cancel\"")
    });
    signal(&shell, Signal::SIGTERM);
    Ended::of(shell).is(3, "Stopping at once").is(3, "Resources may remain");
    assert!(sandbox.path("reports/nightly/shard-1/junit.xml").exists());
    Ended::of(step("ci/nightly sweep 1/1", "")).is(0, "1 deleted");
    sim.assert_empty();
}

#[test]
fn a_missing_run_folder_is_not_clean_on_a_real_cloud() {
    for (cloud, code, says) in [("aws", 3, "resources may remain"), ("sim", 0, "nothing to sweep")] {
        let mut sandbox = Sandbox::new();
        let mut script = sandbox.set("CHAOS_CLOUD", cloud).set("CHAOS", "false").program(&repo("ci/nightly"));
        Ended::of(script.args(["sweep", "1/1"]).spawn().unwrap()).is(code, says);
    }
}

#[test]
fn the_gitlab_recipe_can_be_included_and_ends_before_the_runners_limit() {
    let recipe = recipe("ci/gitlab-nightly.yml");
    for (name, job) in recipe.as_object().unwrap() {
        assert!(name.trim_start_matches('.').starts_with("chaos-"), "{name} could clash with the including file");
        assert!(job["stage"].is_null() && (job["timeout"].is_null() || name == ".chaos-nightly"), "{name}");
        let mut needed = job["needs"].as_array().into_iter().flatten();
        assert!(needed.all(|other| recipe[other.as_str().unwrap()].is_object()), "{name}");
    }
    assert_eq!(recipe["chaos-sweep"]["needs"], json!(["chaos-build", "chaos-real"]));
    let (shared, variables) = (&recipe[".chaos-nightly"], &recipe[".chaos-nightly"]["variables"]);
    let [deadline, teardown, script, job] = [
        &variables["CHAOS_DEADLINE"],
        &variables["CHAOS_TEARDOWN"],
        &variables["RUNNER_SCRIPT_TIMEOUT"],
        &shared["timeout"],
    ]
    .map(|limit| humantime::parse_duration(limit.as_str().unwrap()).unwrap().as_secs());
    assert!(deadline + teardown < script && script < job && job <= 3 * 3600);
}

#[test]
fn the_release_archive_runs_a_suite_outside_the_checkout() {
    if is_left_out_of_quick() {
        return;
    }
    let sandbox = Sandbox::new();
    let run = |program: &str, args: &[&str]| Ended::of(sandbox.program(program).args(args).spawn().unwrap());
    run(&repo("ci/package"), &["--binary"]).is(2, "--out DIR");
    let packed = run(&repo("ci/package"), &["--binary", env!("CARGO_BIN_EXE_chaos"), "--out", "."]);
    let archive = packed.is(0, concat!("./chaos-", env!("CARGO_PKG_VERSION"), "-")).text.trim();
    run("sha256sum", &["--check", &format!("{archive}.sha256")]).is(0, "OK");
    run("tar", &["-xzf", archive]).is(0, "");
    let folder = sandbox.path(archive.strip_suffix(".tar.gz").unwrap());
    for file in ["README.md", "LICENSE", "docs/ci.md", "completions/chaos.bash", "completions/_chaos"] {
        assert!(std::fs::metadata(folder.join(file)).unwrap().len() > 0, "{file}");
    }
    let [binary, suite] = ["chaos", "suites/cidr-change.yaml"].map(|file| folder.join(file).display().to_string());
    run(&binary, &["run", &suite, "--driver", "sdk"]).is(0, "passed");
    sandbox.assert_tidy();
}
