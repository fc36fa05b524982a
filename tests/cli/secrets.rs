//! Canaries: values that must be in no file of the run folder, and in nothing that chaos prints.

use serde_json::json;

use crate::support::*;

/// Every secret in these tests has this in each of its lines, in a form that no escaping changes.
const CANARY: &str = "cnry";

#[track_caller]
fn assert_no_canary(sandbox: &Sandbox, ended: &Ended) {
    let written = files(sandbox.path("out"))
        .into_iter()
        .map(|(path, bytes)| (path, String::from_utf8_lossy(&bytes).into_owned()));
    for (path, text) in written.chain([("the terminal".into(), ended.text.clone())]) {
        let found = text
            .find(CANARY)
            .map(|at| &text[text.floor_char_boundary(at.saturating_sub(80))..text.ceil_char_boundary(at + 40)]);
        assert_eq!(found, None, "in {}", path.display());
    }
}

fn log(sandbox: &Sandbox) -> String {
    let folder = sandbox.json("out/result.json")["scenarios"][0]["folder"].as_str().unwrap().to_owned();
    sandbox.read(&format!("out/{folder}/step-1.log"))
}

#[test]
fn what_a_script_prints_is_scrubbed_in_any_form() {
    let long = (0..2000).map(|number| format!("{CANARY}{number}")).collect::<String>();
    let program = json!({"create": "bash up.sh", "destroy": "true", "state": "cat state.json", "dir": "app"});
    let suite = json!({
        "program": {"exec": program},
        "vars": {"db_pass": "cnry'a \"b\"&$c", "private_key": "cnry-line-1\ncnry-line-2\n", "api_key": long, "password": "cnry1"},
        "scenarios": [{"name": "s", "steps": [{"do": "create"}], "matrix": [{"vars": {"other": {"token": "cnry-matrix"}}}]}],
    });
    let mut sandbox = Sandbox::with_suite(&suite.to_string());
    sandbox.write("app/state.json", r#"{"vpc": {"id": "vpc-1", "note": "cnry-state"}, "admin_password": "cnry-id"}"#);
    sandbox.write(
        "app/up.sh",
        r#"env | grep -v ^CHAOS_VAR_api | grep -e ^CHAOS_VAR -e cnry -e MANAGER
printf '%q\n' "$CHAOS_VAR_db_pass"
echo "${CHAOS_VAR_api_key:0:100}..." "$CHAOS_VAR_api_key"
printf '%4194300s%s\n' '' "$DEPLOY_TOKEN"
printf '%4190205s%s\n' '' "$DEPLOY_TOKEN"
printf '%1995s%s\n' '' "$DEPLOY_TOKEN"
exit 1"#,
    );
    sandbox.set("DEPLOY_TOKEN", "cnry-ambient").set("SECRETS_MANAGER_REGION", "us-east-1");
    let ended = sandbox.chaos("run suite.yaml --out out --var 'db={users: [{password: cnry-nested}]}' --var aws_access_key=cnry-flag --var size=large");
    ended.is(1, "size=large");
    assert_no_canary(&sandbox, &ended);
    let log = log(&sandbox);
    assert!(log.contains("SECRETS_MANAGER_REGION=us-east-1") && log.contains("CHAOS_VAR_password=***\n"));
}

#[test]
fn tags_rules_and_found_suites_hold_no_secret() {
    let sandbox = Sandbox::with_suite(
        "vars: {db: {password: cnry-variable}}
resources: {vpc: {type: vpc, cidr_block: 10.0.0.0/16, tags: {db_pass: cnry-tag, Name: 'x ${var.db.password}'}}}
scenarios:
  - name: s
    steps:
      - do: create
        faults: [{call: CreateVpc, where: {TagSpecification.Tag.Value: cnry-tag}, inject: error, code: Bad, status: 400, message: no cnry-tag}]
        expect: {error: no cnry-tag}
      - {do: create, expect: {calls: {CreateVpc: 1}}}",
    );
    assert_no_canary(&sandbox, sandbox.chaos("run suite.yaml --driver sdk --out out").is(0, "1 passed"));
    assert_eq!(sandbox.json("out/result.json")["scenarios"][0]["steps"][1]["outcome"], "success");

    assert_no_canary(&sandbox, sandbox.chaos("explore suite.yaml --driver sdk --out out").is(1, "CreateVpc"));
    sandbox.chaos("run out/found").is(1, "leak: vpc");
}

#[test]
fn what_terraform_calls_sensitive_is_a_secret_under_any_name() {
    if !has(&["terraform"]) {
        return;
    }
    let mut sandbox = Sandbox::with_suite(
        "program: {terraform: {dir: tf, var_files: [test.tfvars]}}
scenarios: [{name: s, steps: [{do: create}, {do: call, action: DescribeVpcs, params: {Filter: [{Name: cidr, Value: ['${output.o}']}]}}]}]",
    );
    let variables = ["a", "b", "c", "d"].map(|name| format!("variable \"{name}\" {{ sensitive = true }}\n")).concat();
    let rest = r#"variable "e" {
  sensitive = true
  default   = "cnry-default"
}
variable "f" {}
provider "aws" {}
module "m" {
  source = "./m"
  inner  = var.f
}
resource "aws_vpc" "v" {
  cidr_block = "10.0.0.0/16"
  tags       = { a = var.a, b = var.b, c = var.c, d = var.d, e = var.e, f = var.f, Name = "open-name" }
}
output "o" {
  value     = lower("CNRY-OUTPUT")
  sensitive = true
}"#;
    sandbox.write("tf/main.tf", variables + rest);
    sandbox.write("tf/m/main.tf", "variable \"inner\" { sensitive = true }");
    sandbox.write("tf/test.tfvars", "a = \"cnry \\\"file\\\"\"");
    sandbox.write("tf/x.auto.tfvars.json", r#"{"b": "cnry-auto"}"#);
    let ended = sandbox
        .set("TF_VAR_c", "cnry-env")
        .chaos("run suite.yaml --provider 2.30.0 --out out --var d=cnry2 --var f=cnry-module");
    assert_no_canary(&sandbox, ended.is(0, "1 passed"));
    assert!(files(sandbox.path("out")).values().any(|bytes| String::from_utf8_lossy(bytes).contains("open-name")));
}

#[test]
fn a_pulumi_secret_can_be_used_by_a_later_step_and_is_not_shown() {
    if has(&["pulumi"]) {
        let call = "{do: call, action: CreateVpc, params: {CidrBlock: '${output.o}'}, expect: {outcome: failure}}";
        let sandbox = Sandbox::with_suite(&format!(
            "program: {{pulumi: app}}\nscenarios: [{{name: s, steps: [{{do: create}}, {call}]}}]"
        ));
        sandbox.write("app/Pulumi.yaml", "name: app\nruntime: python\n");
        sandbox.write("app/__main__.py", "import pulumi\npulumi.export('o', pulumi.Output.secret('cnry-pulumi'))");
        assert_no_canary(&sandbox, sandbox.chaos("run suite.yaml --out out").is(0, "1 passed"));
        assert!(
            files(sandbox.path("out"))
                .values()
                .any(|bytes| String::from_utf8_lossy(bytes).contains(r#""CidrBlock":"***""#))
        );
    }
}
