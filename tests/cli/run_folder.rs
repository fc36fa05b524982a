//! What chaos may replace in the folder that it writes to, and what it must leave alone.

use std::os::unix::fs::symlink;
use std::process::Child;

use nix::sys::signal::Signal;

use crate::servers::Sim;
use crate::support::*;

const RUN: &str = "run suite.yaml --driver sdk";
const EXPLORE: &str = "explore suite.yaml --driver sdk --call CreateVpc --inject drop_reply";

fn sandbox() -> Sandbox {
    Sandbox::with_suite(&format!("{VPC}scenarios: [{{name: s, steps: [{{do: create}}]}}]")).with_keys()
}

#[track_caller]
fn assert_refused(sandbox: &Sandbox, line: &str, name: &str) {
    let before = files(&sandbox.dir);
    sandbox.chaos(line).is(2, &format!("under a name that it needs: {name}\nhint: "));
    assert!(files(&sandbox.dir) == before, "`{line}` changed a file");
}

/// Another program's file for each report's name, some of them much like ours.
const LOOK_ALIKES: [(&str, &str); 6] = [
    ("summary.md", "## chaos: my notes\n"),
    ("summary.md", ""),
    ("report.html", "<!doctype html><title>chaos report</title>"),
    ("result.json", r#"{"version": 1, "run": "mine", "scenarios": []}"#),
    ("junit.xml", r#"<testsuites><testsuite name="chaos"><testcase name="a"/></testsuite></testsuites>"#),
    ("junit.xml", "<testsuites/>"),
];

#[test]
fn a_users_file_under_a_name_that_a_run_needs_is_refused() {
    let others = [
        ("run.json", r#"{"run": "mine", "cloud": "sim", "scenarios": [{"folder": "src"}]}"#),
        ("scenarios", "a file"),
        ("scenarios/001-s-sdk/journal.jsonl", "{\"t\":0}"),
        ("scenarios/001-s-sdk/step-1.log", "mine"),
        ("found/003-createvpc-drop-reply-sdk.yaml", "mine"),
        ("sweep/result.json", "{}"),
        ("sweep/clean", ""),
    ];
    for (name, content) in LOOK_ALIKES.into_iter().chain(others) {
        let sandbox = sandbox();
        sandbox.write("out/src/main.tf", "mine");
        sandbox.write(&format!("out/{name}"), content);
        for command in [RUN, EXPLORE] {
            assert_refused(&sandbox, &format!("{command} --out out"), name);
        }
    }
}

#[test]
fn a_report_replaces_only_reports() {
    let run = repo("tests/fixtures/run-v1");
    for (name, content) in LOOK_ALIKES {
        let sandbox = sandbox();
        sandbox.write(&format!("reports/merged/{name}"), content);
        assert_refused(&sandbox, &format!("report {run} --out reports/merged"), name);
        assert_refused(&sandbox, &format!("report {run} no-such-shard"), name);
    }
}

#[test]
fn no_link_is_followed_or_replaced() {
    let sandbox = sandbox();
    sandbox.chaos(&format!("{RUN} --out kept")).is(0, "");
    for name in
        ["run.json", "summary.md", "scenarios", "scenarios/001-s-sdk", "scenarios/001-s-sdk/step-1.log", "sweep"]
    {
        sandbox.chaos(&format!("{RUN} --out out")).is(0, "");
        let link = sandbox.path(&format!("out/{name}"));
        let _ = std::fs::remove_file(&link).or_else(|_| std::fs::remove_dir_all(&link));
        symlink(sandbox.path(&format!("kept/{name}")), &link).unwrap();
        let before = files(&sandbox.dir);
        sandbox.chaos(&format!("{RUN} --out out")).is(2, &format!("needs: {name}"));
        assert!(files(&sandbox.dir) == before && link.is_symlink(), "{name}");
        std::fs::remove_dir_all(sandbox.path("out")).unwrap();
    }
    // The folder itself may be a link, since the user named it.
    symlink("kept", sandbox.path("out")).unwrap();
    sandbox.chaos(&format!("{RUN} --out out")).is(0, "");
}

#[test]
fn a_folder_is_used_again_and_the_users_files_in_it_stay() {
    let sandbox = sandbox();
    let mine = ["notes.md", "run.partial", "result.partial", "scenarios/a.yaml", "found/a.yaml", "sweep/a.sh"];
    let write = |name: &str| sandbox.write(&format!("out/{name}"), name);
    mine.into_iter().for_each(write);
    sandbox.chaos(&format!("{EXPLORE} --out out")).is(1, "(found/002-");
    let dropped = ["scenarios/001-s-sdk/notes.md", "scenarios/002-s-sdk/old/journal.jsonl"];
    dropped.into_iter().for_each(write);
    sandbox.chaos(&format!("{RUN} --out out")).is(0, "");
    for name in mine.into_iter().chain(dropped) {
        assert_eq!(sandbox.read(&format!("out/{name}")), name);
    }
    let entries = |folder: &str| std::fs::read_dir(sandbox.path(folder)).unwrap().count();
    assert_eq!(["out/found", "out/scenarios", "out/scenarios/002-s-sdk"].map(entries), [1, 3, 1]);
}

#[test]
fn a_found_suite_that_was_edited_is_the_users() {
    let (sandbox, name) = (sandbox(), "found/002-createvpc-drop-reply-sdk.yaml");
    let (line, path) = (format!("{EXPLORE} --out out"), format!("out/{name}"));
    sandbox.chaos(&line).is(1, name);
    let written = sandbox.read(&path);
    sandbox.write(&path, format!("{written}# I looked into this.\n"));
    assert_refused(&sandbox, &line, name);
    // Version 0.1.0 wrote no checksum.
    sandbox.write(&path, written.split_once('\n').unwrap().1);
    sandbox.chaos(&line).is(1, name);
}

#[test]
fn the_folders_of_an_earlier_release_an_empty_shard_and_a_merge_are_used_again() {
    let (sandbox, released) = (sandbox(), repo("tests/fixtures/explore-v1"));
    for (path, content) in files(&released).into_iter().filter(|(path, _)| path.is_file()) {
        sandbox.write(&format!("1/{}", path.strip_prefix(&released).unwrap().display()), content);
    }
    for _ in 0..2 {
        for shard in [1, 2] {
            sandbox.chaos(&format!("{RUN} --shard {shard}/2 --out {shard}")).is(0, "");
        }
        sandbox.chaos("report 1 2 --out merged").is(0, "1 passed");
    }
    assert!(!sandbox.path("1/found").exists());
    sandbox.chaos(&format!("{RUN} --out merged")).is(0, "");
}

#[test]
fn a_sweep_replaces_only_an_earlier_sweeps_reports() {
    let (sim, sandbox) = (Sim::start(), sandbox());
    sandbox.chaos(&format!("{RUN} --keep --out out {}", sim.flags())).is(0, "kept: vpc-");
    let sweep = format!("sweep --from out --delete {}", sim.flags());
    assert_refused(&sandbox, &format!("{sweep} --out out"), "result.json, junit.xml");
    for (name, shown) in [("result.json", "result.json"), ("junit.xml", "junit.xml"), ("clean", "sweep/clean")] {
        sandbox.write(&format!("out/sweep/{name}"), "mine");
        assert_refused(&sandbox, &sweep, shown);
        std::fs::remove_file(sandbox.path(&format!("out/sweep/{name}"))).unwrap();
    }
    assert_eq!(sim.standing().len(), 1);
    sandbox.chaos(&sweep).is(0, "1 deleted");
    sandbox.chaos(&sweep).is(0, "Nothing to sweep");
    sandbox.chaos(&format!("{RUN} --out out")).is(0, "");
    assert!(!sandbox.path("out/sweep").exists());
}

/// Starts a run into `out`, through `wrapper`, that goes on until the file `go` exists.
fn held_run(sandbox: &mut Sandbox, wrapper: &[&str]) -> Child {
    let create =
        ["sh", "-c", "touch \"$HERE/started\"; until [ -e \"$HERE/go\" ] || [ ! -d \"$HERE\" ]; do sleep 0.05; done"];
    let program = serde_json::json!({"exec": {"create": create, "destroy": "true"}});
    sandbox.write("held/suite.yaml", format!("program: {program}\nscenarios: [{{name: s, steps: [{{do: create}}]}}]"));
    let here = sandbox.path("").display().to_string();
    let line = [env!("CARGO_BIN_EXE_chaos"), "run", "held/suite.yaml", "--clock", "real", "--out", "out"];
    let child = sandbox.set("HERE", &here).program("env").args(wrapper).args(line).spawn().unwrap();
    wait_until("the tool has started", || sandbox.path("started").exists());
    child
}

#[test]
fn a_folder_takes_one_run_at_a_time() {
    let mut sandbox = sandbox();
    let first = held_run(&mut sandbox, &[]);
    for line in [RUN, EXPLORE, &format!("report {}", repo("tests/fixtures/run-v1"))] {
        sandbox.chaos(&format!("{line} --out out")).is(2, "another chaos is writing to out");
    }
    sandbox.chaos("report out").is(3, "1 scenario unfinished");
    sandbox.write("go", "");
    Ended::of(first).is(0, "1 passed");
}

#[test]
fn a_file_that_appears_during_the_run_is_not_replaced() {
    let mut sandbox = sandbox();
    let run = held_run(&mut sandbox, &[]);
    sandbox.write("out/summary.md", "mine");
    sandbox.write("go", "");
    Ended::of(run).is(3, "1 passed").is(3, "needs: summary.md");
    assert_eq!(sandbox.read("out/summary.md"), "mine");
}

#[test]
fn a_hang_up_cancels_except_under_nohup() {
    let mut sandbox = sandbox();
    let run = held_run(&mut sandbox, &["nohup"]);
    signal(&run, Signal::SIGHUP);
    sandbox.write("go", "");
    assert!(!Ended::of(run).is(0, "1 passed").text.contains("Cancelling"));

    let mut sandbox = self::sandbox();
    // These tests may be under nohup themselves. `timeout` resets the signal for its child, and passes it on.
    let run = held_run(&mut sandbox, &["timeout", "--foreground", "1h"]);
    signal(&run, Signal::SIGHUP);
    Ended::of(run).is(130, "Cancelling");
}

#[test]
fn default_folders_stay_out_of_git_status_and_the_users_reports_stay_in() {
    if !has(&["git"]) {
        return;
    }
    let sim = Sim::start();
    for mine in [&[][..], &["reports/q1.md"], &["reports/.gitignore"]] {
        let sandbox = sandbox();
        let git = |line: &str| Ended::of(sandbox.program("git").args(line.split(' ')).spawn().unwrap());
        git("init --quiet").is(0, "");
        mine.iter().for_each(|name| sandbox.write(name, "mine"));
        sandbox.chaos(RUN).is(0, "");
        sandbox.chaos(&format!("report {} no-such-shard", repo("tests/fixtures/run-v1"))).is(3, "reports/merged");
        sandbox.chaos(&format!("sweep --expired --region us-east-1 {}", sim.flags())).is(0, "");
        sandbox.write("reports/q2.md", "mine");
        let expected: String =
            mine.iter().chain(&["reports/q2.md", "suite.yaml"]).map(|name| format!("?? {name}\n")).collect();
        assert_eq!(git("status --porcelain --untracked-files=all").text, expected);
        mine.iter().for_each(|name| assert_eq!(sandbox.read(name), "mine"));
    }
}
