//! `--cloud aws`, against separate servers that check signatures.

use std::sync::{Arc, Mutex};

use nix::sys::signal::Signal;
use serde_json::json;

use crate::exec::script;
use crate::servers::*;
use crate::support::*;

pub const LEAK: &str =
    "scenarios: [{name: s, steps: [{do: create, faults: [{call: CreateVpc, inject: drop_reply}]}, {do: check}]}]";

fn has_secret(sandbox: &Sandbox) -> bool {
    files(sandbox.path("out"))
        .values()
        .any(|content| [SECRET, KEY].iter().any(|secret| String::from_utf8_lossy(content).contains(secret)))
}

#[test]
fn the_bundled_scenarios_that_do_not_depend_on_time_pass() {
    let (sim, sandbox) = (Sim::start(), Sandbox::new().with_keys());
    let suites = ["lost-replies", "cidr-change"].map(|name| repo(&format!("suites/{name}.yaml"))).join(" ");
    assert!(
        sandbox
            .results(&format!("run {suites} --driver sdk --jobs 16 {}", sim.flags()), 0)
            .iter()
            .all(|scenario| scenario["status"] == "passed")
    );
    let nat = format!("run {} --driver sdk {} --scenario", repo("suites/nat-failing-igw.yaml"), sim.flags());
    sandbox.results(&format!("{nat} '*tainted*'"), 0);
    sandbox.chaos(&format!("{nat} '*quota*'")).is(2, "only on the embedded cloud");
    assert!(!has_secret(&sandbox));
    sim.assert_empty();
}

#[test]
fn each_way_of_not_reaching_the_account_has_its_own_message() {
    let (sim, bare) = (Sim::start(), Sandbox::with_suite(&format!("{VPC}{LEAK}")));
    let run = |sandbox: &Sandbox, flags: &str| sandbox.chaos(&format!("run suite.yaml --driver sdk {flags}"));
    run(&bare, &sim.flags()).is(2, "no usable AWS credentials");
    let mut sandbox = bare.with_keys();
    run(&sandbox, &sim.flags().replace("123456789012", "999999999999"))
        .is(2, "are for account 123456789012, not 999999999999");
    run(&sandbox, &aws_flags(&serve(|_| error(403, "ExpiredToken")))).is(2, "have expired");
    run(&sandbox, &aws_flags(&serve(|_| None))).is(2, "cannot reach http://127.0.0.1");
    run(sandbox.set("AWS_SECRET_ACCESS_KEY", "wrong"), &sim.flags()).is(2, "did not accept the credentials");
    assert!(!sandbox.path("reports").exists());
}

#[test]
fn an_inventory_that_cannot_be_read_is_never_clean() {
    let (sim, sandbox) = (Sim::start(), Sandbox::with_suite(&format!("{VPC}{LEAK}")).with_keys());
    let upstream = sim.address.clone();
    let flags = aws_flags(&serve(move |call| {
        if call.contains("tag%3Achaos") { error(403, "UnauthorizedOperation") } else { exchange(&upstream, call) }
    }));
    sandbox
        .chaos(&format!("run suite.yaml --driver sdk {flags}"))
        .is(3, "DescribeVpcs in us-east-1: UnauthorizedOperation")
        .is(3, "chaos sweep --from");
    sandbox.chaos(&format!("sweep --run any --region us-east-1 {flags}")).is(3, "a listing failed");
}

#[test]
fn credentials_are_refreshed_and_the_users_proxy_is_used() {
    let (sim, mut sandbox) =
        (Sim::start(), Sandbox::with_suite(&format!("{VPC}scenarios: [{{name: s, steps: [{{do: create}}]}}]")));
    let (upstream, keys) = (sim.address.clone(), Arc::new(Mutex::new(std::collections::BTreeSet::new())));
    let seen = keys.clone();
    let proxy = serve(move |call| {
        seen.lock().unwrap().insert(call.split("Credential=").nth(1)?.split('/').next()?.to_owned());
        exchange(&upstream, call)
    });
    let answer = format!(
        r#"{{\"Version\":1,\"AccessKeyId\":\"K$$\",\"SecretAccessKey\":\"{SECRET}\",\"Expiration\":\"2001-01-01T00:00:00Z\"}}"#
    );
    sandbox.write("keys.sh", format!("echo \"{answer}\""));
    sandbox.write("config", "[profile test]\nregion = eu-west-1\ncredential_process = sh keys.sh\n");
    sandbox.set("AWS_CONFIG_FILE", "config").set("AWS_PROFILE", "test").set("HTTP_PROXY", &format!("http://{proxy}"));
    sandbox
        .chaos(&format!("run suite.yaml --driver sdk {}", sim.flags()))
        .is(0, "will run in eu-west-1, 1 at a time. Each will create up to: 1 vpc");
    assert!(keys.lock().unwrap().len() > 2);
}

#[test]
fn a_child_gets_no_secret_and_can_do_nothing_with_another_key() {
    if !has(&["aws"]) {
        return;
    }
    let role = "aws sts assume-role --role-session-name test --query 'Credentials.[AccessKeyId,SecretAccessKey]' --output text --role-arn";
    let create = format!(
        "set -e; env; tr '\\0' '\\n' < /proc/$$/environ | rev
        AWS_ACCESS_KEY_ID=OTHER aws ec2 describe-vpcs && exit 1
        {role} arn:aws:iam::999999999999:role/far && exit 1
        read -r AWS_ACCESS_KEY_ID AWS_SECRET_ACCESS_KEY < <({role} arn:aws:iam::123456789012:role/near)
        [[ $AWS_ACCESS_KEY_ID = CHAOS* ]]; aws sts get-caller-identity | grep assumed-role/near"
    );
    let (sim, mut sandbox) = (Sim::start(), script(&create, json!({"do": "create"})).with_keys());
    sandbox.set("TF_VAR_copy", SECRET).set("AWS_ENDPOINT_URL", "http://127.0.0.1:1");
    let ended = sandbox.chaos(&format!("run suite.yaml --out out {}", sim.flags()));
    ended.is(1, "a key that chaos did not issue").is(1, "is outside account 123456789012");
    assert_eq!(findings(&sandbox.json("out/result.json")["scenarios"][0]), ["refused", "refused"]);
    // Logs are scrubbed, so the environment is also printed backwards.
    let backwards: String = SECRET.chars().rev().collect();
    assert!(
        !has_secret(&sandbox)
            && !files(sandbox.path("out"))
                .values()
                .any(|content| String::from_utf8_lossy(content).contains(&backwards))
    );
}

#[test]
fn other_services_pass_through_take_faults_and_need_leave_to_write() {
    if !has(&["aws"]) {
        return;
    }
    let (sim, uploads) = (Sim::start(), Arc::new(Mutex::new(Vec::new())));
    let (upstream, seen) = (sim.address.clone(), uploads.clone());
    let flags = aws_flags(&serve(move |call| match call.split(' ').next()? {
        "PUT" => {
            reply(200, "").inspect(|_| seen.lock().unwrap().push(call.contains(KEY) && call.contains("the content")))
        }
        "HEAD" => Some("HTTP/1.1 403 X\r\nx-amz-request-id: a\r\ncontent-length: 0\r\n\r\n".into()),
        _ if call.contains("ListTables") => reply(200, r#"{"TableNames":["t"]}"#),
        _ => exchange(&upstream, call),
    }));
    let create =
        "set -e; echo the content > f; export AWS_REQUEST_CHECKSUM_CALCULATION=when_required AWS_MAX_ATTEMPTS=1
        aws dynamodb list-tables 2>&1 | grep ThrottlingException; aws dynamodb list-tables | grep '\"t\"'
        aws s3api put-object --bucket bucket --key 'a b/é' --body f";
    let sandbox =
        script(create, json!({"do": "create", "faults": [{"call": "dynamodb:ListTables", "inject": "throttle"}]}))
            .with_keys();
    sandbox
        .chaos(&format!("run suite.yaml --allow s3:Put* {flags}"))
        .is(1, "only `--allow s3:PutObject` lets the tool");
    assert_eq!(
        sandbox.results(&format!("run suite.yaml --allow s3:PutObject {flags}"), 3)[0]["untracked"],
        json!(["s3:PutObject"])
    );
    assert_eq!(*uploads.lock().unwrap(), [true]);
}

#[test]
fn terraform_assumes_a_role_sees_no_run_tags_and_cannot_touch_an_imported_vpc() {
    if !has(&["terraform"]) {
        return;
    }
    let sim = Sim::start();
    let foreign = sim.make("Action=CreateVpc&CidrBlock=10.9.0.0/16");
    let steps = "[{do: create}, {do: check}, {do: mutate, vars: {tags: {a: b}}, expect: {outcome: failure}}, {do: destroy, expect: {outcome: failure}}]";
    let sandbox = Sandbox::with_suite(&format!(
        "program: {{terraform: tf}}\nvars: {{tags: {{}}}}\nscenarios: [{{name: s, steps: {steps}}}]"
    ))
    .with_keys();
    let provider =
        "provider \"aws\" {\n assume_role { role_arn = \"arn:aws:iam::123456789012:role/r\" }\n}\nvariable \"tags\" {}";
    let vpcs = "resource \"aws_vpc\" \"ours\" { cidr_block = \"10.0.0.0/16\" }\nresource \"aws_vpc\" \"theirs\" {\n cidr_block = \"10.9.0.0/16\"\n tags = var.tags\n}";
    sandbox
        .write("tf/main.tf", format!("{provider}\n{vpcs}\nimport {{\n to = aws_vpc.theirs\n id = \"{foreign}\"\n}}"));
    assert_eq!(
        findings(&sandbox.results(&format!("run suite.yaml --provider 4.67.0 {}", sim.flags()), 1)[0]),
        ["refused", "refused"]
    );
    assert!(
        sim.standing() == [foreign]
            && !sim.call("us-east-1", "Action=DescribeTags").contains("<item>")
            && !has_secret(&sandbox)
    );
}

#[test]
fn a_leak_is_found_and_swept_on_moto_with_its_signature_checks_on() {
    if !has(&["moto_server", "terraform"]) {
        return;
    }
    let mut sandbox = Sandbox::with_suite(&format!("{VPC}{LEAK}"));
    let address = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let mut moto = sandbox.program("moto_server");
    moto.args(["-H", "127.0.0.1", "-p", &address.port().to_string()])
        .env("INITIAL_NO_AUTH_ACTION_COUNT", "3")
        .env("MOTO_EC2_LOAD_DEFAULT_AMIS", "false");
    let _moto = Server(moto.stdout(std::process::Stdio::null()).stderr(std::process::Stdio::null()).spawn().unwrap());
    wait_until("moto listens", || std::net::TcpStream::connect(address).is_ok());
    let iam = |form: &str| {
        let head = "authorization: AWS4-HMAC-SHA256 Credential=x/20260101/us-east-1/iam/aws4_request\r\ncontent-type: application/x-www-form-urlencoded";
        exchange(
            &address.to_string(),
            &format!(
                "POST / HTTP/1.1\r\nhost: iam.amazonaws.com\r\n{head}\r\ncontent-length: {}\r\n\r\n{form}",
                form.len()
            ),
        )
        .unwrap()
    };
    iam("Action=CreateUser&UserName=u");
    iam(
        r#"Action=PutUserPolicy&UserName=u&PolicyName=p&PolicyDocument={"Version":"2012-10-17","Statement":[{"Effect":"Allow","Action":"*","Resource":"*"}]}"#,
    );
    let keys = iam("Action=CreateAccessKey&UserName=u");
    let field = |name: &str| keys.split(&format!("{name}>")).nth(1).unwrap().trim_end_matches("</");
    let line =
        format!("run suite.yaml --driver sdk --driver terraform --provider 4.67.0 {}", aws_flags(&address.to_string()));
    sandbox
        .set("AWS_ACCESS_KEY_ID", field("AccessKeyId"))
        .set("AWS_SECRET_ACCESS_KEY", "wrong")
        .chaos(&line)
        .is(2, "SignatureDoesNotMatch");
    let scenarios = sandbox.set("AWS_SECRET_ACCESS_KEY", field("SecretAccessKey")).results(&line, 1);
    assert!(
        scenarios.len() == 2
            && scenarios
                .iter()
                .all(|own| findings(own) == ["leak vpc"] && own["swept"] == json!([own["findings"][0]["id"]]))
    );
    sandbox.chaos("sweep --from out --account 123456789012").is(0, "Nothing to sweep");
}

/// Signals a run once it has made a VPC.
fn signalled(signals: &[Signal]) -> (Sim, Sandbox, Ended) {
    let sim = Sim::start();
    let steps = "[{do: create, faults: [{call: CreateVpc, inject: delay, duration: 1h}]}]";
    let sandbox =
        Sandbox::with_suite(&format!("{VPC}scenarios: [{{name: a, steps: {steps}}}, {{name: b, steps: {steps}}}]"))
            .with_keys();
    let harness = sandbox.spawn(&format!("run suite.yaml --driver sdk --out out {}", sim.flags()));
    wait_until("the VPC exists", || !sim.standing().is_empty());
    for own in signals {
        signal(&harness, *own);
        wait_until("the signal is heard", || {
            sandbox.read("out/scenarios/001-a-sdk/journal.jsonl").contains("\"cause\":\"cancel\"")
        });
    }
    let ended = Ended::of(harness);
    assert!(sandbox.path("out/junit.xml").exists());
    (sim, sandbox, ended)
}

#[test]
fn one_interrupt_cleans_up() {
    let (sim, _sandbox, ended) = signalled(&[Signal::SIGTERM]);
    ended.is(130, "the run was cancelled");
    sim.assert_empty();
}

#[test]
fn a_second_interrupt_prints_the_sweep_command() {
    let (sim, sandbox, ended) = signalled(&[Signal::SIGINT, Signal::SIGINT]);
    sandbox.chaos(&format!("run suite.yaml --out out {}", sim.flags())).is(2, "whose resources may remain");
    let command = ended.is(3, "").text.lines().find_map(|line| line.trim().strip_prefix("chaos ")).unwrap();
    sandbox.chaos(command).is(0, "1 deleted");
    sim.assert_empty();
}

#[test]
fn no_create_is_forwarded_once_the_journal_cannot_be_written() {
    let addresses: serde_json::Value = (0..200).map(|number| (format!("a{number}"), json!({"type": "eip"}))).collect();
    let (sim, sandbox) = (
        Sim::start(),
        Sandbox::with_suite(
            &json!({"resources": addresses, "scenarios": [{"name": "s", "steps": [{"do": "create"}]}]}).to_string(),
        )
        .with_keys(),
    );
    // The resources' places take the journal's first 30 KB.
    let line = format!(
        "trap '' XFSZ; ulimit -f 38; exec {} run suite.yaml --driver sdk --keep --out out {}",
        env!("CARGO_BIN_EXE_chaos"),
        sim.flags()
    );
    Ended::of(sandbox.program("bash").args(["-c", &line]).spawn().unwrap()).is(3, "the journal cannot be written");
    let intents = sandbox.read("out/scenarios/001-s-sdk/journal.jsonl").matches("\"event\":\"intent\"").count();
    assert!((1..=intents).contains(&sim.standing().len()) && intents < 200);
}

#[test]
fn the_way_out_is_verified_tls_that_trusts_the_users_bundle() {
    let (sim, mut sandbox) = (Sim::start(), Sandbox::new().with_keys());
    let (port, certificate) = tls_in_front_of(&sim.address);
    let line = format!("doctor --cloud aws --endpoint https://localhost:{port}");
    sandbox.write("bundle.pem", certificate);
    sandbox.set("PATH", "/nowhere").chaos(&line).is(1, "invalid peer certificate");
    sandbox.set("AWS_CA_BUNDLE", "bundle.pem").chaos(&line).is(0, "account 123456789012");
}

#[test]
fn a_real_run_says_its_cost_and_time_and_needs_a_ttl_that_has_room() {
    let resources = "resources: {vpc: {type: vpc, cidr_block: 10.0.0.0/16}, address: {type: eip},
        subnet: {type: subnet, vpc_id: '${vpc.id}', cidr_block: 10.0.0.0/24},
        nat: {type: nat_gateway, subnet_id: '${subnet.id}', allocation_id: '${address.id}'}}";
    let suite = format!("{resources}\nscenarios: [{{name: s, steps: [{{do: create, only: [vpc]}}]}}]");
    let (sim, sandbox) = (Sim::start(), Sandbox::with_suite(&suite).with_keys());
    let run = |ttl: &str| sandbox.chaos(&format!("run suite.yaml --driver sdk --ttl {ttl} {}", sim.flags()));
    run("2m").is(2, "--ttl leaves no room");
    run("1h")
        .is(0, "1 eip, 1 nat_gateway, 1 subnet, 1 vpc")
        .is(0, "about $0.05 an hour. AWS takes roughly 1m 40s to create");
}
