//! The real Terraform and OpenTofu. Where the provider's version does not matter it is an old one, which starts fastest.

use serde_json::json;

use crate::support::*;

pub const LIFE: &str = "scenarios: [{name: s, steps: [{do: create}, {do: check}, {do: destroy}]}]";

#[test]
fn an_ordinary_folder_passes_and_is_left_byte_for_byte() {
    if !has(&["terraform"]) {
        return;
    }
    let folder = repo("tests/fixtures/network");
    let (before, sandbox) =
        (files(&folder), Sandbox::with_suite(&format!("program: {{terraform: '{folder}'}}\n{LIFE}")));
    let scenario = sandbox.results("run suite.yaml --provider 6.46.0", 0).remove(0);
    assert_eq!((findings(&scenario), scenario["steps"][0]["resources"].as_array().unwrap().len()), (Vec::new(), 11));
    assert_eq!(files(&folder), before);
    sandbox.assert_tidy();
}

#[test]
fn a_lost_reply_to_create_vpc_leaks_one_vpc_although_terraform_succeeds() {
    if !has(&["terraform"]) {
        return;
    }
    let sandbox = Sandbox::with_suite(&format!(
        "{VPC}scenarios: [{{name: s, steps: [{{do: create, faults: [{{call: CreateVpc, inject: drop_reply}}]}}]}}]"
    ));
    let ended = sandbox.chaos("run suite.yaml --driver terraform --provider 6.46.0 --out out");
    ended
        .is(1, "was made by CreateVpc in step 1, whose reply was dropped (drop_reply); the tool does not track it")
        .is(1, "replay: chaos run");
    let scenario = &sandbox.json("out/result.json")["scenarios"][0];
    assert_eq!(
        (findings(scenario), &scenario["steps"][0]["outcome"]),
        (vec!["leak vpc".to_owned()], &json!("success"))
    );
    assert_eq!(scenario["swept"], json!([scenario["findings"][0]["id"]]));
}

#[test]
fn a_suite_runs_on_opentofu() {
    if has(&["tofu"]) {
        let scenarios = Sandbox::new().results(
            &format!(
                "run {} --driver tofu --provider 4.67.0 --scenario '*CreateVpc*'",
                repo("suites/lost-replies.yaml")
            ),
            0,
        );
        assert!(scenarios.len() == 2 && scenarios.iter().all(|scenario| findings(scenario) == ["leak vpc"]));
    }
}

#[test]
fn modules_variables_outputs_and_state_edits_work_on_a_users_program() {
    if !has(&["terraform"]) {
        return;
    }
    let sandbox = Sandbox::with_suite(
        "program: {terraform: {dir: mon projet/root, var_files: [test.tfvars]}}
vars: {tags: {Name: \"a $${b} %{c} \\\"d\\\"\"}}
scenarios:
  - name: s
    steps:
      - {do: create, faults: [{call: CreateTags, where: {Tag.Value: 'a $${b} %{c} \"d\"'}, inject: throttle}]}
      - {do: taint, resource: module.net.aws_vpc.this}
      - {do: check, changes: {replace: 1}}
      - {do: mutate, faults: [{call: CreateVpc, where: {CidrBlock: 10.7.0.0/16}, inject: throttle}]}
      - {do: call, action: DescribeVpcs, params: {VpcId: ['${output.id}', '${module.net.aws_vpc.this.id}']}}
      - {do: refresh}
      - {do: forget, resource: module.net.aws_vpc.this}
    expect: {leaks: {vpc: 1}}",
    );
    let root = "terraform {\n backend \"s3\" {\n bucket = \"b\"\n key = \"k\"\n region = \"us-east-1\"\n }\n}\nprovider \"aws\" {\n profile = \"prod\"\n}
variable \"cidr\" {}\nvariable \"tags\" {}\nmodule \"net\" {\n source = \"../modules/net\"\n cidr = var.cidr\n tags = var.tags\n}\noutput \"id\" { value = module.net.id }";
    sandbox.write("mon projet/root/main.tf", root);
    sandbox.write("mon projet/root/test.tfvars", "cidr = \"10.7.0.0/16\"\ntags = {}");
    sandbox.write("mon projet/root/terraform.tfstate", "the user's own state");
    let module = "variable \"cidr\" {}\nvariable \"tags\" {}\nresource \"aws_vpc\" \"this\" {\n cidr_block = var.cidr\n tags = var.tags\n}\noutput \"id\" { value = aws_vpc.this.id }";
    sandbox.write("mon projet/modules/net/main.tf", module);
    let before = files(sandbox.path("mon projet"));
    sandbox.results("run suite.yaml --provider 2.30.0", 0);
    assert_eq!(files(sandbox.path("mon projet")), before);
    assert!(
        !files(sandbox.path("out"))
            .values()
            .any(|content| String::from_utf8_lossy(content).contains("\"service\":\"s3\""))
    );
}

#[test]
fn a_program_that_cannot_run_is_an_error_in_terraforms_words() {
    if !has(&["terraform"]) {
        return;
    }
    let vpc = "provider \"aws\" {}\nresource \"aws_vpc\" \"a\" { cidr_block = var.cidr }\n";
    for (source, version, message) in [
        ("resource {".to_owned(), "2.30.0", "`terraform init` failed"),
        (vpc.to_owned(), "9.9.9", "no available releases match"),
        (vpc.to_owned(), "2.30.0", "undeclared input variable"),
        (format!("{vpc}variable \"cidr\" {{}}"), "2.30.0", "set it under the suite's `vars`"),
    ] {
        let sandbox = Sandbox::with_suite(&format!("program: {{terraform: tf}}\n{LIFE}"));
        sandbox.write("tf/main.tf", source);
        let scenario = sandbox.results(&format!("run suite.yaml --provider {version}"), 3).remove(0);
        assert!(
            scenario["reason"].as_str().unwrap().replace('\n', " ").contains(message) && findings(&scenario).is_empty(),
            "{scenario}"
        );
    }
}

#[test]
fn a_matrix_shows_each_version_with_its_own_expectation() {
    if has(&["terraform"]) {
        let ended = Sandbox::new().chaos(&format!("run {}", repo("suites/regressions/cidr-change.yaml")));
        ended.is(0, "belong to different networks").is(0, "terraform 2.30.0  terraform 6.46.0");
    }
}

fn real_world(versions: &[&str]) {
    let matrix: Vec<_> = versions.iter().map(|version| json!({"provider": version})).collect();
    let scenario = |name| json!({"name": name, "matrix": matrix, "steps": [{"do": "create", "program": {"terraform": repo(&format!("tests/fixtures/{name}"))}}, {"do": "check"}, {"do": "destroy"}]});
    let sandbox =
        Sandbox::with_suite(&json!({"scenarios": (["three-zones", "two-regions"].map(scenario))}).to_string());
    let scenarios = sandbox.results("run suite.yaml", 0);
    assert!(
        scenarios.len() == 2 * versions.len()
            && scenarios.iter().all(|scenario| scenario["status"] == "passed" && findings(scenario).is_empty())
    );
}

#[test]
fn programs_as_people_write_them_raise_no_alarm() {
    if has(&["terraform"]) {
        real_world(&["6.46.0"]);
    }
}

#[test]
#[ignore = "long"]
fn programs_as_people_write_them_raise_no_alarm_on_older_providers() {
    if has(&["terraform"]) {
        real_world(&["4.67.0", "5.87.0"]);
    }
}

#[test]
#[ignore = "long"]
fn every_bundled_suite_passes_on_every_driver_and_version() {
    if has(&["terraform", "pulumi"]) {
        let scenarios = Sandbox::new().results(&format!("run {} {}", repo("suites"), repo("suites/regressions")), 0);
        assert!(scenarios.iter().filter(|scenario| scenario["status"] == "passed").count() > 80);
    }
}

#[test]
#[ignore = "long"]
fn two_hundred_clean_runs_on_a_crowded_machine_raise_no_alarm_and_leave_nothing() {
    if has(&["terraform"]) {
        let sandbox = Sandbox::new();
        for (flags, runs) in [("--driver sdk", 150), ("--driver terraform --provider 4.67.0 --clock warp", 50)] {
            let scenarios = sandbox
                .results(&format!("run {} {flags} --repeat {runs} --jobs 8", repo("tests/fixtures/network.yaml")), 0);
            assert!(scenarios.len() == runs && scenarios.iter().all(|scenario| scenario["status"] == "passed"));
        }
        sandbox.assert_tidy();
    }
}

#[test]
fn a_module_is_downloaded_through_the_gateway() {
    if !has(&["terraform", "git"]) {
        return;
    }
    let sandbox = Sandbox::with_suite(&format!("program: {{terraform: tf}}\n{LIFE}"));
    sandbox.write("module/main.tf", "resource \"aws_vpc\" \"a\" { cidr_block = \"10.0.0.0/16\" }");
    let publish = "cd module; git init -q; git add .; git -c user.name=test -c user.email=test commit -qm module; git update-server-info";
    Ended::of(sandbox.program("sh").args(["-ec", publish]).spawn().unwrap()).is(0, "");
    let mut server = sandbox.program("python3");
    let mut server = crate::servers::Server(
        server.args(["-um", "http.server", "0", "-b", "127.0.0.1", "-d", "module/.git"]).spawn().unwrap(),
    );
    let greeting =
        std::io::BufRead::lines(std::io::BufReader::new(server.0.stdout.as_mut().unwrap())).next().unwrap().unwrap();
    // Unlike Terraform itself, git uses its proxy for loopback too.
    let url = greeting.split(['(', ')']).nth(1).unwrap();
    sandbox.write("tf/main.tf", format!("provider \"aws\" {{}}\nmodule \"m\" {{ source = \"git::{url}\" }}"));
    assert_eq!(
        sandbox.results("run suite.yaml --provider 2.30.0", 0)[0]["steps"][0]["resources"][0]["address"],
        "module.m.aws_vpc.a"
    );
}

#[test]
fn opentofus_encrypted_state_is_read() {
    if !has(&["tofu"]) {
        return;
    }
    let sandbox = Sandbox::with_suite(
        "program: {tofu: tf}\nvars: {phrase: sixteen-letters-or-more}
scenarios: [{name: s, steps: [{do: create}, {do: call, action: DeleteVpc, params: {VpcId: '${aws_vpc.a.id}'}}]}]",
    );
    let encryption = "key_provider \"pbkdf2\" \"k\" {\n passphrase = var.phrase\n iterations = 200000\n}
method \"aes_gcm\" \"m\" { keys = key_provider.pbkdf2.k }\nstate { method = method.aes_gcm.m }";
    let vpc = "provider \"aws\" {}\nresource \"aws_vpc\" \"a\" { cidr_block = \"10.0.0.0/16\" }";
    sandbox.write(
        "tf/main.tf",
        format!("variable \"phrase\" {{}}\nterraform {{\nencryption {{\n{encryption}\n}}\n}}\n{vpc}"),
    );
    sandbox.results("run suite.yaml --provider 2.30.0", 0);
}

#[test]
fn azurerm_registers_no_resource_provider_unless_that_is_allowed() {
    if !has(&["terraform"]) {
        return;
    }
    let sandbox =
        Sandbox::with_suite("cloud: azure\nprogram: {terraform: tf}\nscenarios: [{name: s, steps: [{do: create}]}]");
    let command = format!("echo \\\"[$ARM_SKIP_PROVIDER_REGISTRATION]\\\" >> {}", sandbox.path("seen").display());
    sandbox.write(
        "tf/main.tf",
        format!("resource \"terraform_data\" \"a\" {{\n provisioner \"local-exec\" {{ command = \"{command}\" }}\n}}"),
    );
    sandbox.results("run suite.yaml", 0);
    sandbox.results("run suite.yaml --allow arm:register.post", 0);
    assert_eq!(sandbox.read("seen"), "[true]\n[]\n");
}

#[test]
#[cfg(target_os = "linux")]
fn a_provider_runs_on_into_the_next_scenarios_folder_and_cloud() {
    if !has(&["terraform"]) {
        return;
    }
    let sandbox = Sandbox::with_suite("program: {terraform: app}\nscenarios: [{name: s, steps: [{do: create}]}]");
    let seen = sandbox.path("seen");
    let look = "for p in /proc/*; do [ $p/cwd -ef . ] && readlink $p/exe | grep -q provider-aws && echo $p; done";
    sandbox.write("app/look.sh", format!("{look} >>'{}'; true", seen.display()));
    sandbox.write(
        "app/main.tf",
        r#"resource "aws_cloudwatch_log_group" "jobs" {
          name = "jobs"
          provisioner "local-exec" { command = "sh look.sh" }
        }"#,
    );
    let scenarios = sandbox.results("run suite.yaml --repeat 3 --jobs 1", 0);
    assert!(scenarios.iter().all(|own| own["steps"][0]["calls"].as_u64() > Some(1)));
    let seen = sandbox.read("seen");
    assert!(seen.lines().count() == 3 && seen.lines().all(|own| seen.starts_with(own)), "{seen}");
}

#[test]
fn a_suites_own_temporary_folder_wins() {
    if !has(&["terraform"]) {
        return;
    }
    let sandbox = Sandbox::with_suite("");
    sandbox.write("own/.keep", "");
    let own = sandbox.path("own");
    let program = json!({"terraform": {"dir": "app", "env": {"TMPDIR": own}}});
    sandbox.write("suite.yaml", format!("program: {program}\nscenarios: [{{name: s, steps: [{{do: create}}]}}]"));
    sandbox.write(
        "app/main.tf",
        r#"resource "aws_cloudwatch_log_group" "jobs" {
          provisioner "local-exec" { command = "echo here >\"$TMPDIR/seen\"" }
        }"#,
    );
    sandbox.results("run suite.yaml", 0);
    assert_eq!(sandbox.read("own/seen"), "here\n");
}
