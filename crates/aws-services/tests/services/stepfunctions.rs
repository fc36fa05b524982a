use chaos_aws_services::path::{merged, texts};
use serde_json::{Value, json};

use crate::account::Account;

const ARN: &str = "arn:aws:states:eu-west-1:123456789012:stateMachine:flow";
const CREATE: &str = "stepfunctions:CreateStateMachine";

fn waiting(seconds: u32) -> String {
    json!({"StartAt": "Wait", "States": {"Wait": {"Type": "Wait", "Seconds": seconds, "End": true}}}).to_string()
}

fn machine(changes: Value) -> Value {
    merged(
        json!({"name": "flow", "definition": waiting(1), "roleArn": "arn:aws:iam::123456789012:role/first"}),
        &changes,
    )
}

#[test]
fn a_repeated_create_adopts_and_a_deleted_machine_holds_its_name() {
    let (mut account, by_arn) = (Account::new(), json!({"stateMachineArn": ARN}));
    let first = account.ok(CREATE, machine(json!({})));
    let other_role = json!({"roleArn": "arn:aws:iam::123456789012:role/second", "tags": [{"key": "a", "value": "b"}]});
    assert_eq!(account.ok(CREATE, machine(other_role)), first);
    assert_eq!(account.ok("stepfunctions:ListTagsForResource", json!({"resourceArn": ARN}))["tags"], json!([]));
    account.refuses(CREATE, machine(json!({"definition": waiting(2)})), "StateMachineAlreadyExists");

    account.ok("stepfunctions:DeleteStateMachine", by_arn.clone());
    assert_eq!(account.ok("stepfunctions:DescribeStateMachine", by_arn.clone())["status"], "DELETING");
    account.refuses(CREATE, machine(json!({})), "StateMachineDeleting");
    account.wait("1m");
    account.refuses("stepfunctions:ListTagsForResource", json!({"resourceArn": ARN}), "ResourceNotFound");
    account.ok("stepfunctions:DeleteStateMachine", by_arn);
    assert_ne!(account.ok(CREATE, machine(json!({})))["creationDate"], first["creationDate"]);
}

#[test]
fn a_definition_is_checked_down_to_its_branches() {
    let mut account = Account::new();
    let end = json!({"Type": "Succeed"});
    let job = json!({"Type": "Task", "Resource": "arn:aws:states:::batch:submitJob.sync", "End": true});
    for (states, code) in [
        (json!({"A": {"Type": "Pass", "Next": "Nowhere"}}), "MISSING_TRANSITION_TARGET"),
        (json!({"A": end, "Unreached": end}), "MISSING_TRANSITION_TARGET"),
        (json!({"A": {"Type": "Pass", "Next": "A"}}), "MISSING_END_STATE"),
        (json!({"A": {"Type": "Task", "End": true}}), "SCHEMA_VALIDATION_FAILED"),
        (json!({"A": job}), "SCHEMA_VALIDATION_FAILED"),
        (
            json!({"A": {"Type": "Parallel", "End": true, "Branches": [{"StartAt": "A", "States": {"A": end}}]}}),
            "DUPLICATE_STATE_NAME",
        ),
    ] {
        let input = json!({"definition": json!({"StartAt": "A", "States": states}).to_string(), "type": "EXPRESS"});
        let verdict = account.ok("stepfunctions:ValidateStateMachineDefinition", input.clone());
        assert_eq!(json!([verdict["result"], verdict["diagnostics"][0]["code"]]), json!(["FAIL", code]));
        account.refuses(CREATE, machine(input), "InvalidDefinition");
    }
    account.refuses(CREATE, machine(json!({"name": "a b"})), "InvalidName");
    account.refuses(CREATE, machine(json!({"loggingConfiguration": {"level": "ALL"}})), "InvalidLoggingConfiguration");
}

#[test]
fn a_revision_is_published_once_and_an_alias_holds_its_version() {
    let mut account = Account::new();
    let [one, two] = [1, 2].map(|number| format!("{ARN}:{number}"));
    assert_eq!(account.ok(CREATE, machine(json!({"publish": true})))["stateMachineVersionArn"], one);
    let update = json!({"stateMachineArn": ARN, "definition": waiting(2), "publish": true});
    account.ok("stepfunctions:UpdateStateMachine", update.clone());
    account.ok("stepfunctions:UpdateStateMachine", update);
    let versions = account.ok("stepfunctions:ListStateMachineVersions", json!({"stateMachineArn": ARN}));
    assert_eq!(texts(&versions, "stateMachineVersions.stateMachineVersionArn"), [two, one.clone()]);
    assert_eq!(
        account.ok("stepfunctions:DescribeStateMachine", json!({"stateMachineArn": one}))["definition"],
        waiting(1)
    );

    let alias = |weight: u32| json!({"name": "live", "routingConfiguration": [{"stateMachineVersionArn": one, "weight": weight}]});
    account.refuses("stepfunctions:CreateStateMachineAlias", alias(90), "ValidationException: Sum");
    let made = account.ok("stepfunctions:CreateStateMachineAlias", alias(100));
    account.refuses(
        "stepfunctions:DeleteStateMachineVersion",
        json!({"stateMachineVersionArn": one}),
        "ConflictException",
    );
    account.ok("stepfunctions:DeleteStateMachineAlias", json!({"stateMachineAliasArn": made["stateMachineAliasArn"]}));
    account.ok("stepfunctions:DeleteStateMachineVersion", json!({"stateMachineVersionArn": one}));
    account.refuses("stepfunctions:CreateStateMachineAlias", alias(100), "ResourceNotFound");
}

#[test]
fn logging_needs_its_group_and_a_role_that_trusts_the_service() {
    let mut account = Account::new();
    let group = json!({"logGroupArn": "arn:aws:logs:eu-west-1:123456789012:log-group:flow:*"});
    let input =
        machine(json!({"loggingConfiguration": {"level": "ALL", "destinations": [{"cloudWatchLogsLogGroup": group}]}}));
    account.refuses(CREATE, input.clone(), "InvalidLoggingConfiguration");
    account.example("cloudwatch_log_group", "flow");
    account.refuses(CREATE, input.clone(), "AccessDeniedException: Neither");
    account.example("iam_role", "first");
    assert_eq!(account.ok(CREATE, input)["stateMachineArn"], ARN);
}
