//! The services beyond EC2, and the faults that came with them.

use serde_json::json;

use crate::servers::*;
use crate::support::*;

/// The suites of `suites/services` that take minutes each.
const LONG: [&str; 4] = ["application-services", "cloudfront-apigateway", "containers", "databases"];

fn types_go_through_their_life(is_long: bool) {
    let suites: Vec<_> = std::fs::read_dir(repo("suites/services"))
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .filter(|path| path.is_file() && LONG.iter().any(|name| path.ends_with(format!("{name}.yaml"))) == is_long)
        .map(|path| path.display().to_string())
        .collect();
    let scenarios = Sandbox::new().results(&format!("run {} --driver terraform", suites.join(" ")), 0);
    assert!(scenarios.len() >= if is_long { LONG.len() } else { 15 });
    assert!(scenarios.iter().all(|own| own["status"] == "passed" && own["swept"] == json!([])));
}

#[test]
fn every_type_is_created_read_back_updated_and_destroyed_by_the_provider() {
    if has(&["terraform"]) {
        types_go_through_their_life(false);
    }
}

#[test]
#[ignore = "long"]
fn the_slow_services_types_go_through_their_life_too() {
    if has(&["terraform"]) {
        types_go_through_their_life(true);
    }
}

fn with_fault(fault: &str, code: i32) -> serde_json::Value {
    let suite = format!("{VPC}scenarios: [{{name: s, steps: [{{do: create, faults: [{fault}]}}]}}]");
    Sandbox::with_suite(&suite).results("run suite.yaml --driver sdk", code).remove(0)
}

#[test]
fn a_create_that_is_reset_or_arrives_after_its_retry_leaves_a_twin() {
    for (fault, words) in
        [("inject: reset", "cut off by a reset"), ("inject: late, duration: 10m", "after the tool had given it up")]
    {
        let scenario = with_fault(&format!("{{call: CreateVpc, {fault}}}"), 1);
        assert_eq!(findings(&scenario), ["leak vpc"]);
        assert!(scenario["findings"][0]["message"].as_str().unwrap().contains(words), "{scenario}");
        assert_eq!(scenario["findings"][0]["address"], "vpc");
    }
}

#[test]
fn a_third_party_builds_in_what_the_call_has_just_made() {
    let subnet = "action: CreateSubnet, params: {VpcId: '${made.id}', CidrBlock: 10.0.1.0/24}";
    let scenario = with_fault(&format!("{{call: CreateVpc, inject: meanwhile, {subnet}}}"), 1);
    assert_eq!(
        (findings(&scenario), scenario["swept"].as_array().unwrap().len()),
        (vec!["leak vpc".into(), "stuck".into()], 2)
    );
    let refused = with_fault("{call: CreateVpc, inject: meanwhile, action: CreateSubnet}", 3);
    assert!(refused["reason"].as_str().unwrap().contains("the `meanwhile` call CreateSubnet failed"));
}

#[test]
fn a_sensitive_member_stays_out_of_the_journal_and_a_hidden_parameter_is_not_found() {
    if has(&["aws"]) {
        let create = "set -e; aws ssm put-parameter --name app --type String --value plain-looking-words
            aws ssm get-parameter --name app 2>&1 | grep ParameterNotFound; aws ssm delete-parameter --name app";
        let hide = json!({"call": "ssm:GetParameter", "after": {"call": "PutParameter", "where": {"Name": "app"}}, "inject": "hide"});
        let sandbox = crate::exec::script(create, json!({"do": "create", "faults": [hide]}));
        sandbox.results("run suite.yaml", 0);
        assert!(
            files(sandbox.path("out"))
                .values()
                .all(|content| !String::from_utf8_lossy(content).contains("plain-looking"))
        );
    }
}

#[test]
fn coverage_names_each_unsupported_type_with_its_place() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "main.tf",
        "resource \"aws_alb_braket\" \"a\" {}\nresource \"aws_vpc\" \"b\" {}\ndata \"aws_braket\" \"c\" {}\n",
    );
    sandbox.chaos("coverage .").is(0, "1 of 3 AWS types are supported").is(0, "data.aws_braket (main.tf:3)");
    sandbox.chaos("coverage").is(0, "aws_iam_role\n");
    sandbox.chaos("coverage tmp").is(2, "holds no Terraform files");
}

#[test]
fn any_service_can_be_given_and_the_check_for_an_empty_account_sees_it() {
    let given = "given:
  alerts: {type: sns_topic}
  jobs: {type: sqs_queue, name: jobs, attributes: {DelaySeconds: '5'}, tags: {team: blue}}
  topic_arn: {type: ssm_parameter, name: /shared/alerts, value: '${alerts.arn}'}";
    let step = "{do: call, action: 'sns:Subscribe', params: {TopicArn: '${alerts.arn}', Protocol: sqs, Endpoint: '${jobs.arn}'}}";
    let suite = format!("{given}\nscenarios: [{{name: s, steps: [{step}]}}]");
    let (sim, sandbox) = (Sim::start(), Sandbox::with_suite(&suite).with_keys());
    sandbox.results(&format!("run suite.yaml --keep {}", sim.flags()), 0);
    let alive = declared_at(&sim.address, chaos_aws_services::services::kinds());
    assert!(alive.len() == 3 && alive.contains(&"ssm_parameter:us-east-1:/shared/alerts".into()), "{alive:?}");
    sandbox.chaos("sweep --from out --delete --account 123456789012").is(0, "3 deleted");
    sim.assert_empty();
    sandbox.write("suite.yaml", suite.replace("attributes", "atributes"));
    sandbox.chaos("run suite.yaml").is(2, "unknown key `atributes`");
}

#[test]
fn faults_in_three_protocols_reach_the_provider_with_their_codes_on_moto() {
    if !has(&["moto_server", "terraform"]) {
        return;
    }
    let faults = "[{call: 'sqs:CreateQueue', inject: throttle},
        {call: 'iam:GetRole', after: {call: UpdateRoleDescription}, inject: stale},
        {call: 'lambda:CreateFunction', inject: error, code: CodeStorageExceededException}]";
    let sandbox = Sandbox::with_suite(&format!(
        "program: {{terraform: {}}}\nscenarios: [{{name: s, steps: [{{do: create, vars: {{revision: 1}}}},
         {{do: mutate, vars: {{revision: 2}}, faults: {faults}, expect: {{outcome: failure, calls: {{CreateQueue: 2}}}}}}]}}]",
        repo("tests/fixtures/three-protocols")
    ))
    .with_keys();
    let (address, _moto) = moto(&sandbox);
    let line = format!("run suite.yaml --provider 4.67.0 --allow 'lambda:*' {}", aws_flags(&address));
    let step = sandbox.results(&line, 0)[0]["steps"][1].clone();
    assert!(
        step["faults_fired"] == 3 && step["error"].as_str().unwrap().contains("CodeStorageExceededException"),
        "{step}"
    );
}

#[test]
fn the_runs_tags_do_not_make_a_repeated_bucket_a_conflict() {
    let create = "{do: call, action: 's3:CreateBucket', params: {Bucket: reports}}";
    let delete = "{do: call, action: 's3:DeleteBucket', params: {Bucket: reports}}";
    let sandbox = Sandbox::with_suite(&format!("scenarios: [{{name: s, steps: [{create}, {create}, {delete}]}}]"));
    assert_eq!(sandbox.results("run suite.yaml", 0)[0]["swept"], json!([]));
}
