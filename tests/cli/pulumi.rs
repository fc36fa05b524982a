//! The real Pulumi engine, with the real AWS plugin where there is one and otherwise the stand-in.

use serde_json::json;

use crate::support::*;

const PROGRAM: &str = r#"
import pulumi, pulumi_aws as aws
config = pulumi.Config()
vpc = aws.ec2.Vpc("main", cidr_block=config.require("cidr"), tags=config.require_object("tags"))
aws.ec2.Eip("address")
pulumi.export("id", vpc.id)
"#;

fn project(scenario: &str) -> Sandbox {
    let program = "program: {pulumi: {dir: app, stack_file: Pulumi.dev.yaml}}\nvars: {tags: {Name: 'it''s \"x\"'}}";
    let sandbox = Sandbox::with_suite(&format!("{program}\nscenarios: [{{name: s, {scenario}}}]"));
    sandbox.write("app/Pulumi.yaml", "name: app\nruntime: python\nbackend: {url: 's3://never'}\n");
    sandbox.write("app/Pulumi.dev.yaml", "config: {'app:cidr': 10.7.0.0/16, 'app:tags': {secure: x}}");
    sandbox.write("app/__main__.py", PROGRAM);
    sandbox
}

#[test]
fn killed_at_create_vpc_and_run_again_it_leaks_one_vpc_and_nothing_else() {
    if !has(&["pulumi"]) {
        return;
    }
    let interrupt =
        "{call: CreateVpc, where: {CidrBlock: 10.7.0.0/16, TagSpecification.Tag.Value: 'it''s \"x\"'}, signal: kill}";
    let sandbox =
        project(&format!("steps: [{{do: create, only: [main], interrupt: {interrupt}, retry: {{attempts: 2}}}}]"));
    let before = files(sandbox.path("app"));
    let scenario = sandbox.results("run suite.yaml", 1).remove(0);
    let step = &scenario["steps"][0];
    assert_eq!(
        (findings(&scenario), &scenario["swept"]),
        (vec!["leak vpc".to_owned()], &json!([scenario["findings"][0]["id"]]))
    );
    assert_eq!(
        (&step["outcome"], &step["pending"], &step["resources"][1]["address"]),
        (&json!("success"), &json!(["creating main"]), &json!("main"))
    );
    assert_eq!(files(sandbox.path("app")), before);
    sandbox.assert_tidy();
}

#[test]
fn every_step_works() {
    if has(&["pulumi"]) {
        let steps = "steps: [{do: create}, {do: call, action: DeleteVpc, params: {VpcId: '${output.id}'}}, {do: refresh}, {do: taint, resource: address},
            {do: check, changes: {create: 1, replace: 1}}, {do: mutate, expect: {calls: {ReleaseAddress: 1, CreateVpc: 1}}},
            {do: forget, resource: address}, {do: destroy, only: [main], expect: {calls: {DeleteVpc: 1}}}]";
        project(&format!("{steps}, expect: {{leaks: {{eip: 1}}}}")).results("run suite.yaml", 0);
    }
}

#[test]
fn one_interrupt_waits_for_the_create_and_the_other_signals_do_not() {
    if has(&["pulumi"]) {
        let scenario = |signal, grace, leaks| json!({"name": signal, "steps": [{"do": "create", "interrupt": {"call": "CreateVpc", "signal": signal, "grace": grace}}], "expect": {"leaks": {"vpc": leaks}}});
        let scenarios = json!([scenario("int", "2s", 0), scenario("int_twice", "1m", 1), scenario("term", "1m", 1)]);
        Sandbox::with_suite(&format!("{VPC}scenarios: {scenarios}")).results("run suite.yaml --driver pulumi", 0);
    }
}

#[test]
fn a_program_that_cannot_run_is_an_error_with_a_remedy() {
    if !has(&["pulumi"]) {
        return;
    }
    for (file, content, message) in [
        ("app/__main__.py", "def broken(", "check the program with `pulumi preview`"),
        ("app/__main__.py", "import missing_package", "install the program's packages"),
        ("app/Pulumi.dev.yaml", "config: {}", "set it under the suite's `vars`"),
        ("app/Pulumi.dev.yaml", "config: {'app:cidr': {secure: x}}", "give it a test value"),
        ("app/Pulumi.yaml", "name: app\nruntime: cobol", "language"),
    ] {
        let sandbox = project("steps: [{do: create}]");
        sandbox.write(file, content);
        let scenario = sandbox.results("run suite.yaml", 3).remove(0);
        assert!(scenario["reason"].as_str().unwrap().contains(message) && findings(&scenario).is_empty(), "{scenario}");
    }
}

#[test]
fn a_resource_that_stands_twice_after_a_failed_replacement_can_be_forgotten() {
    if has(&["pulumi"]) {
        let refused =
            "faults: [{call: DeleteVpc, inject: error, code: UnauthorizedOperation}], expect: {outcome: failure}";
        let steps = format!(
            "[{{do: create, only: [main]}}, {{do: mutate, vars: {{cidr: 10.8.0.0/16}}, only: [main], {refused}}}, {{do: forget, resource: main}}]"
        );
        project(&format!("steps: {steps}, expect: {{leaks: {{vpc: 2}}}}")).results("run suite.yaml", 0);
    }
}

/// A `pulumi` that is alone on PATH, and runs this script.
fn only_the_cli(sandbox: &mut Sandbox, script: &str) {
    sandbox.write("bin/pulumi", format!("#!/bin/sh\n{script}"));
    std::fs::set_permissions(sandbox.path("bin/pulumi"), std::os::unix::fs::PermissionsExt::from_mode(0o755)).unwrap();
    let (bin, home) = (sandbox.path("bin"), sandbox.path("home"));
    sandbox.set("PATH", bin.to_str().unwrap()).set("PULUMI_HOME", home.to_str().unwrap());
}

#[test]
fn a_cli_without_its_sdk_host_and_plugin_is_skipped_unless_it_was_asked_for() {
    let mut sandbox = Sandbox::with_suite(&format!("{VPC}scenarios: [{{name: s, steps: [{{do: create}}]}}]"));
    only_the_cli(&mut sandbox, "echo v3.125.0");
    let scenario = sandbox.results("run suite.yaml", 0).pop().unwrap();
    assert_eq!((&scenario["driver"], &scenario["status"]), (&json!("pulumi"), &json!("skipped")));
    let doctor = sandbox.chaos("doctor");
    for remedy in ["pip install pulumi", "pulumi-language-python", "pulumi plugin install"] {
        assert!(scenario["reason"].as_str().unwrap().contains(remedy), "{scenario}");
        doctor.is(0, remedy);
    }
    sandbox.chaos("run suite.yaml --driver pulumi").is(3, "pip install pulumi");
}

#[test]
fn only_a_dotnet_program_reaches_its_engine_without_the_proxy() {
    let mut sandbox = project("steps: [{do: create}]");
    let script = format!("if [ $1 = up ]; then echo \"[$no_proxy]\" >> {}; fi", sandbox.path("seen").display());
    only_the_cli(&mut sandbox, &script);
    sandbox.set("no_proxy", ".amazonaws.com");
    for runtime in ["python", "dotnet", "{name: dotnet}"] {
        sandbox.write("app/Pulumi.yaml", format!("name: app\nruntime: {runtime}"));
        sandbox.chaos("run suite.yaml").is(3, "cannot read the tool's state");
    }
    assert_eq!(sandbox.read("seen"), "[]\n[127.0.0.1]\n[127.0.0.1]\n");
}

const TEAMS: &str = r#"
import json, pulumi, pulumi_aws as aws
config = pulumi.Config()
network = pulumi.StackReference("acme/network/prod")
shared = aws.ec2.get_vpc(tags={"Name": "shared"})
subnets = aws.ec2.get_subnets(filters=[{"name": "vpc-id", "values": [shared.id]}])
assert len(subnets.ids) == 3 and aws.ssm.get_parameter(name="/team").value and config.require_int("port") == 443
aws.ec2.RouteTable("looked-up", vpc_id=shared.id)
aws.ec2.RouteTable("referred", vpc_id=network.require_output("vpcId"))
aws.s3.Bucket("files", bucket=config.require("stage") + "-" + pulumi.Config("other").require("name"))
aws.sqs.Queue("jobs", name="first")
trust = {"Effect": "Allow", "Action": "sts:AssumeRole", "Principal": {"Service": "lambda.amazonaws.com"}}
role = aws.iam.Role("role", assume_role_policy=json.dumps({"Version": "2012-10-17", "Statement": [trust]}))
code = pulumi.AssetArchive({"index.py": pulumi.StringAsset(config.require_secret("token") and "pass")})
aws.lambda_.Function("work", role=aws.iam.get_role(name="runner").arn, runtime="python3.12", handler="index.run", code=code)
"#;

#[test]
fn a_bare_folder_gets_its_configuration_lookups_and_stacks_and_is_upgraded_from_a_commit() {
    if !has(&["pulumi", "git"]) {
        return;
    }
    let sandbox = Sandbox::new();
    sandbox.write("app/Pulumi.yaml", "name: app\nruntime: python\n");
    sandbox.write("app/Pulumi.prod.yaml", "config: {'app:stage': prod}");
    sandbox.write(
        "app/Pulumi.dev.yaml",
        "config: {'app:stage': tried, 'app:token': {secure: x}, 'aws:region': eu-west-2}",
    );
    sandbox.write("app/__main__.py", TEAMS);
    sandbox.commit("app");
    sandbox.write("app/__main__.py", TEAMS.replace("first", "second"));
    let before = files(sandbox.path("app"));
    let steps = sandbox.results("run app --since HEAD", 0)[0]["steps"].clone();
    let touched = |step: usize| steps[step]["resources"].as_array().unwrap().iter().map(|own| own["address"].clone());
    assert_eq!((touched(0).count(), touched(1).collect::<Vec<_>>()), (6, vec![json!("jobs"); 2]));
    let assumed = sandbox.json("out/result.json")["assumptions"].to_string();
    for said in
        ["from Pulumi.dev.yaml", "app:token", "app:port", "other:name", "vpcId", "tag:Name=shared", "iam_role runner"]
    {
        assert!(assumed.contains(said), "{said}: {assumed}");
    }
    assert_eq!(files(sandbox.path("app")), before);
}

#[test]
fn a_leak_names_its_urn_and_line() {
    if has(&["pulumi"]) {
        let sandbox = project("steps: [{do: create, faults: [{call: AllocateAddress, inject: drop_reply}]}]");
        let leak = sandbox.results("run suite.yaml", 1)[0]["findings"][0].clone();
        assert_eq!(leak["address"], "urn:pulumi:chaos::app::aws:ec2/eip:Eip::address");
        assert_eq!((&leak["file"], &leak["line"]), (&json!("__main__.py"), &json!(5)), "{leak:#}");
    }
}
