//! Ordinary accidents that must neither change something foreign nor end in exit code 0.

use std::sync::{Arc, Mutex};

use serde_json::json;

use crate::exec::script;
use crate::servers::*;
use crate::support::*;

/// A VPC that a run has kept in `sim`.
pub fn kept_run(sim: &Sim, sandbox: Sandbox) -> Sandbox {
    sandbox.write("suite.yaml", format!("{VPC}scenarios: [{{name: s, steps: [{{do: create}}]}}]"));
    sandbox.chaos(&format!("run suite.yaml --driver sdk --keep --out out {}", sim.flags())).is(0, "kept: vpc-");
    sandbox
}

/// `sim`, behind a server that answers other services' calls itself.
fn with_other_services(sim: &Sim, answer: impl Fn(&str) -> Option<String> + Send + Sync + 'static) -> String {
    let upstream = sim.address.clone();
    aws_flags(&serve(move |call| match call.contains("/ec2/aws4_request") || call.contains("GetCallerIdentity") {
        true => exchange(&upstream, call),
        false => answer(call),
    }))
}

#[test]
fn the_check_that_an_account_is_empty_sees_what_is_inside_a_vpc() {
    let sim = Sim::start();
    let vpc = sim.make("Action=CreateVpc&CidrBlock=10.0.0.0/16");
    assert_eq!(sim.standing(), [vpc.as_str()]);
    let subnet = sim.make(&format!("Action=CreateSubnet&VpcId={vpc}&CidrBlock=10.0.0.0/24"));
    for form in [
        "Action=CreateRouteTable",
        "Action=CreateNetworkAcl",
        "Action=CreateSecurityGroup&GroupName=a&GroupDescription=a",
    ] {
        sim.make(&format!("{form}&VpcId={vpc}"));
    }
    sim.make(&format!("Action=CreateNetworkInterface&SubnetId={subnet}"));
    assert_eq!(sim.standing().len(), 6);
}

#[test]
fn a_misdirected_sweep_is_never_clean() {
    let (sim, other) = (Sim::start(), Sim::start());
    let (sandbox, flags) = (kept_run(&sim, Sandbox::new().with_keys()), sim.flags());
    let sweep = |what: &str| sandbox.chaos(&format!("sweep --delete {what}"));
    sweep(&format!("--from out --region eu-west-1 {flags}")).is(3, "--region leaves out us-east-1");
    sweep(&format!("--from out --type eip {flags}")).is(3, "--type leaves out vpc");
    sweep(&format!("--from out {}", other.flags())).is(3, "--endpoint may lead to another cloud");
    for folder in ["out", "./out/", "reports/gone"] {
        sweep(&format!("--run {folder} {flags}")).is(2, "use --from");
    }
    let manifest = sandbox.read("out/run.json");
    for (cloud, complaint) in [
        ("", "names no cloud"),
        ("\"cloud\": \"gcp\",", "names no cloud"),
        ("\"cloud\": \"sim\",", "is not from the run"),
    ] {
        sandbox.write("out/run.json", manifest.replace("\"cloud\": \"aws\",", cloud));
        sweep("--from out --account 123456789012").is(2, complaint);
    }
    assert!(sim.standing().len() == 1 && !sandbox.path("out/sweep/clean").exists());
}

#[test]
fn a_secret_that_reads_like_a_region_leaves_the_journal_sweepable() {
    let (sim, mut sandbox) = (Sim::start(), Sandbox::new().with_keys());
    sandbox.set("SECRETS_MANAGER_REGION", "us-east-1").set("DB_PASSWORD", "us-east-1");
    let sandbox = kept_run(&sim, sandbox);
    assert!(!sandbox.read("out/scenarios/001-s-sdk/journal.jsonl").contains("\"region\":\"***\""));
    sandbox.chaos("sweep --from out --delete --account 123456789012").is(0, "1 deleted");
    sim.assert_empty();
}

#[test]
fn a_scenario_is_stopped_and_torn_down_before_it_expires() {
    let steps = "[{do: create}, {do: wait, for: 1h}, {do: check}]";
    let (sim, sandbox) =
        (Sim::start(), Sandbox::with_suite(&format!("{VPC}scenarios: [{{name: s, steps: {steps}}}]")).with_keys());
    let scenario = sandbox.results(&format!("run suite.yaml --driver sdk --ttl 8s {}", sim.flags()), 3).remove(0);
    assert!(scenario["reason"].as_str().unwrap().contains("gone before it expires"));
    assert_eq!(
        (&scenario["steps"][0]["outcome"], &scenario["steps"][2]["outcome"]),
        (&json!("success"), &json!("skipped"))
    );
    sim.assert_empty();
}

#[test]
fn a_run_whose_vpc_another_run_takes_over_leaves_it_and_says_so() {
    let (sim, suite) = (Sim::start(), format!("{VPC}scenarios: [{{name: s, steps: [{{do: create}}]}}]"));
    let other = sim.client();
    let relay = serve(move |call| {
        for vpc in call.contains("Action=DescribeNetworkAcls").then(|| other.standing()).into_iter().flatten() {
            other.call("us-east-1", &format!("Action=CreateTags&ResourceId.1={vpc}&Tag.1.Key=chaos:run&Tag.1.Value=x"));
        }
        exchange(&other.address, call)
    });
    let sandbox = Sandbox::with_suite(&suite).with_keys();
    sandbox.chaos(&format!("run suite.yaml --driver sdk {}", aws_flags(&relay))).is(3, "someone has changed its tags");
    assert_eq!(sim.standing().len(), 1);
}

#[test]
fn calls_that_hand_out_credentials_need_their_exact_name() {
    if !has(&["aws"]) {
        return;
    }
    let (sim, reached) = (Sim::start(), Arc::new(Mutex::new(0)));
    let counter = reached.clone();
    let flags = with_other_services(&sim, move |_| reply(200, "{}").inspect(|_| *counter.lock().unwrap() += 1));
    let calls = "import boto3, contextlib
for service, call, params in [
    ('ecr', 'get_authorization_token', {}), ('ssm', 'get_access_token', {'AccessRequestId': 'oi-0123456789ab'}),
    ('s3', 'create_session', {'Bucket': 'bucket'}), ('iam', 'create_access_key', {}),
    ('sts', 'get_web_identity_token', {'Audience': ['a'], 'SigningAlgorithm': 'RS256'}),
]:
    with contextlib.suppress(Exception): getattr(boto3.client(service), call)(**params)";
    let sandbox = script(&format!("python3 - <<'END'\n{calls}\nEND"), json!({"do": "create"})).with_keys();
    let scenario = sandbox.results(&format!("run suite.yaml --allow '*:*' {flags}"), 1).remove(0);
    assert_eq!((findings(&scenario), *reached.lock().unwrap()), (vec!["refused".to_owned(); 5], 0));
    let scenario = sandbox.results(&format!("run suite.yaml --allow ecr:GetAuthorizationToken {flags}"), 1).remove(0);
    assert_eq!((findings(&scenario).len(), *reached.lock().unwrap()), (4, 1));
}

#[test]
fn untracked_writes_are_always_named_and_are_an_error_once_something_goes_wrong_around_them() {
    if !has(&["aws"]) {
        return;
    }
    let sim = Sim::start();
    let flags = with_other_services(&sim, |_| reply(200, "{}"));
    let run = |step: serde_json::Value, destroy: &str, code: i32| {
        let create = "aws kinesis create-stream --stream-name stream";
        let program = json!({"exec": {"dir": "app", "create": create, "destroy": destroy}});
        let sandbox = Sandbox::with_suite(
            &json!({"program": program, "scenarios": [{"name": "s", "steps": [step]}]}).to_string(),
        )
        .with_keys();
        sandbox.write("app/empty", "");
        let ended = sandbox.chaos(&format!("run suite.yaml --allow 'kinesis:*' --out out {flags}"));
        ended.is(code, "kinesis:CreateStream");
        sandbox
            .chaos("sweep --from out --delete --account 123456789012")
            .is(code, "neither judged nor swept: kinesis:CreateStream");
        assert!(
            ["out/junit.xml", "out/sweep/junit.xml"]
                .iter()
                .all(|file| sandbox.read(file).contains("kinesis:CreateStream"))
        );
        ended
    };
    run(json!({"do": "create"}), "true", 0);
    run(json!({"do": "create"}), "false", 3).is(3, "the destroy failed");
    run(json!({"do": "create", "interrupt": {"call": "kinesis:CreateStream", "signal": "kill"}}), "true", 3)
        .is(3, "struck step 1");
}

#[test]
fn a_reply_that_is_too_large_or_never_comes_is_not_the_tools_fault() {
    let sim = Sim::start();
    let sandbox = Sandbox::with_suite(&format!("{VPC}scenarios: [{{name: s, steps: [{{do: create}}]}}]")).with_keys();
    let too_large = "HTTP/1.1 200 X\r\ncontent-length: 99999999\r\n\r\n";
    for (answer, reason) in
        [(Some(too_large), "larger than the limit"), (None, "got no answer through no injected fault")]
    {
        let upstream = sim.address.clone();
        let relay =
            serve(move |call| match call.contains("amz-sdk-invocation-id") && call.contains("Action=DescribeVpcs") {
                true => answer.map(String::from),
                false => exchange(&upstream, call),
            });
        sandbox.chaos(&format!("run suite.yaml --driver sdk {}", aws_flags(&relay))).is(3, reason);
    }
    sim.assert_empty();
}

#[test]
fn a_server_that_hangs_is_reported_after_two_tries() {
    let tries = Arc::new(Mutex::new(0));
    let counter = tries.clone();
    let address = serve(move |_| {
        *counter.lock().unwrap() += 1;
        loop {
            std::thread::park();
        }
    });
    Sandbox::new()
        .with_keys()
        .chaos(&format!("sweep --expired {}", aws_flags(&address)))
        .is(2, "no answer came within 20 seconds");
    assert_eq!(*tries.lock().unwrap(), 2);
}

#[test]
fn a_fault_on_a_create_that_can_never_succeed_proves_nothing() {
    let subnet = "resources: {subnet: {type: subnet, vpc_id: vpc-0123456789abcdef0, cidr_block: 10.0.1.0/24}}";
    for strike in
        ["faults: [{call: CreateSubnet, inject: drop_reply}]", "interrupt: {call: CreateSubnet, signal: kill}"]
    {
        let suite =
            format!("{subnet}\nscenarios: [{{name: s, steps: [{{do: create, {strike}, expect: {{outcome: any}}}}]}}]");
        assert_eq!(findings(&Sandbox::with_suite(&suite).results("run suite.yaml --driver sdk", 1)[0]), ["unfired"]);
    }
}

#[test]
fn a_rest_call_that_the_embedded_cloud_lacks_is_named_with_what_to_do() {
    if has(&["aws"]) {
        let sandbox = script("aws amplify delete-app --app-id a", json!({"do": "create"}));
        sandbox
            .chaos("run suite.yaml")
            .is(3, "does not model the action amplify:DeleteApp")
            .is(3, "hint: leave that resource out");
    }
}

#[test]
fn the_sdk_driver_waits_for_a_new_ipam_and_does_not_take_a_lagging_address_for_released() {
    let early =
        "{call: CreateVpc, inject: error, code: UnsupportedOperation, message: it is not monitored by IPAM, times: 3}";
    let suite = format!(
        "{VPC}scenarios: [{{name: s, steps: [{{do: create, faults: [{early}], expect: {{calls: {{CreateVpc: 4}}}}}}]}}]"
    );
    Sandbox::with_suite(&suite).results("run suite.yaml --driver sdk", 0);
    let lag = "{call: ReleaseAddress, inject: error, code: InvalidNetworkInterfaceID.NotFound}";
    let steps =
        format!("[{{do: create}}, {{do: destroy, faults: [{lag}], retry: {{attempts: 2}}, expect: {{attempts: 2}}}}]");
    Sandbox::with_suite(&format!("resources: {{address: {{type: eip}}}}\nscenarios: [{{name: s, steps: {steps}}}]"))
        .results("run suite.yaml --driver sdk", 0);
}

#[test]
fn the_credentials_of_aws_login_are_used() {
    let (sim, mut sandbox) = (Sim::start(), Sandbox::new());
    sandbox.write("config", "[default]\nregion = us-east-1\nlogin_session = arn:aws:iam::123456789012:user/me\n");
    let keys = json!({"accessKeyId": KEY, "secretAccessKey": SECRET, "sessionToken": "t", "accountId": "123456789012", "expiresAt": "2999-01-01T00:00:00Z"});
    let token = json!({"accessToken": keys, "tokenType": "aws_sigv4", "refreshToken": "r", "idToken": "i", "clientId": "c", "dpopKey": "k"});
    // The file is named by the SHA-256 of the session.
    sandbox.write("cache/286187707741fc2ccb93cf9e56dbd0ee0a16208feed5fbc8ae1baa86d44c283f.json", token.to_string());
    sandbox.set("AWS_CONFIG_FILE", "config").set("AWS_LOGIN_CACHE_DIRECTORY", "cache");
    sandbox.chaos(&format!("sweep --expired --region us-east-1 --type vpc {}", sim.flags())).is(0, "Nothing to sweep");
}

#[test]
fn only_an_exact_allowance_changes_a_neighbours_vpc_and_every_report_then_names_it() {
    let sim = Sim::start();
    let theirs = sim.make("Action=CreateVpc&CidrBlock=10.9.0.0/16");
    let steps = format!("[{{do: call, action: DeleteVpc, params: {{VpcId: {theirs}}}}}]");
    let sandbox = Sandbox::with_suite(&format!("{VPC}scenarios: [{{name: s, steps: {steps}}}]")).with_keys();
    let run = |allowed: &str| {
        sandbox.chaos(&format!("run suite.yaml --driver sdk --out out --allow '{allowed}' {}", sim.flags()))
    };
    run("ec2:*").is(1, "does not belong to this run");
    assert_eq!(sim.standing(), [theirs.as_str()]);
    run("ec2:DeleteVpc").is(0, &format!("vpc {theirs} (DeleteVpc)"));
    for report in ["result.json", "junit.xml", "summary.md", "report.html"] {
        assert!(sandbox.read(&format!("out/{report}")).contains(&format!("vpc {theirs} (DeleteVpc)")), "{report}");
    }
}
