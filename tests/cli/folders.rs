//! Bare folders, with no suite and no flag.

use itertools::Itertools;

use crate::support::*;

#[test]
fn a_teams_folder_is_fitted_passes_and_is_unchanged() {
    if has(&["terraform"]) {
        let (sandbox, team) = (Sandbox::new(), repo("tests/fixtures/team"));
        let before = files(&team);
        assert_eq!(sandbox.results(&format!("run {team}/live/app"), 0)[0]["status"], "passed");
        let result = sandbox.json("out/result.json");
        let kinds = result["assumptions"].as_array().unwrap().iter().map(|own| own["kind"].as_str().unwrap()).dedup();
        assert_eq!(kinds.collect_vec(), ["left_out", "stand_in", "remote_state", "variable", "account"]);
        assert!(sandbox.read("out/junit.xml").contains("github_repository.app"));
        assert_eq!(files(&team), before);
        sandbox.chaos(&format!("run {team}")).is(2, &format!("programs in it:\n  chaos run {team}/live/app\n"));
    }
}

#[test]
fn what_cannot_be_fitted_is_an_error_with_its_place() {
    if has(&["terraform"]) {
        let sandbox = Sandbox::new();
        sandbox.write("app/main.tf", "variable \"file\" {}\noutput \"a\" { value = file(var.file) }\n");
        sandbox.chaos("run app").is(3, "main.tf:2").is(3, "could not supply all that the program needs");
    }
}

#[test]
fn a_change_is_tested_as_an_upgrade_and_a_leak_names_its_line() {
    if !has(&["terraform", "git"]) {
        return;
    }
    let sandbox = Sandbox::new();
    let git =
        |line: &str| Ended::of(sandbox.program("git").args(line.split(' ')).spawn().unwrap()).is(0, "").text.clone();
    let group = |days: u32, creates_first: bool| {
        let lifecycle = if creates_first { "lifecycle { create_before_destroy = true }" } else { "" };
        format!(
            "\nresource \"aws_cloudwatch_log_group\" \"jobs\" {{\nname = \"jobs\"\nretention_in_days = {days}\n{lifecycle}\n}}\n"
        )
    };
    sandbox.write("app/main.tf", group(1, false));
    for line in ["init -q", "add app", "-c user.name=t -c user.email=t@example.com commit -qm first"] {
        git(line);
    }
    sandbox.write("app/main.tf", group(3, false));
    let status = git("status --porcelain app");
    let upgrade = sandbox.results("run app --since HEAD", 0)[0]["steps"][1].clone();
    assert!(upgrade["resources"].as_array().unwrap().iter().any(|own| own["action"] == "update"), "{upgrade}");
    assert_eq!(git("status --porcelain app"), status);
    sandbox.chaos("run app --since nowhere").is(3, "cannot read `nowhere`");

    sandbox.write("app/main.tf", group(3, true).replace("name =", "log_group_class = \"INFREQUENT_ACCESS\"\nname ="));
    sandbox.chaos("run app --since HEAD").is(1, "ResourceAlreadyExistsException");

    let lost = "{do: create, faults: [{call: CreateLogGroup, inject: drop_reply}], expect: {outcome: failure}}";
    sandbox.write("suite.yaml", format!("program: {{terraform: app}}\nscenarios: [{{name: s, steps: [{lost}]}}]"));
    sandbox.chaos("run suite.yaml --out out").is(1, "it comes from aws_cloudwatch_log_group.jobs (main.tf:2)");
    let finding = sandbox.json("out/result.json")["scenarios"][0]["findings"][0].clone();
    assert_eq!([&finding["code"], &finding["blame"]], ["orphan-after-lost-reply", "api"]);
    assert_eq!(finding["remedy"]["commands"][0], "terraform import aws_cloudwatch_log_group.jobs jobs");
    let place = &sandbox.json("out/findings.sarif")["runs"][0]["results"][0]["locations"][0]["physicalLocation"];
    assert_eq!(place["region"]["startLine"], 2);
    sandbox.chaos("explain orphan-after-lost-reply").is(0, "What to do");
    sandbox.chaos("explain orphan").is(2, "the codes are twin-after-lost-reply");
}
