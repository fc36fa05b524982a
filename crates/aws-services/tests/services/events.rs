use chaos_aws_services::services::events;
use serde_json::{Value, json};

use crate::account::Account;

const PATTERN: &str = r#"{"source":["shop"]}"#;
const QUEUE: &str = "arn:aws:sqs:eu-west-1:123456789012:q";

#[test]
fn a_repeated_put_replaces_the_rule_but_keeps_its_tags_and_targets() {
    let mut account = Account::new();
    let tags = |team| json!([{"Key": "team", "Value": team}]);
    let first = json!({"Name": "r", "EventPattern": PATTERN, "Description": "old", "Tags": tags("a")});
    let arn = account.ok("events:PutRule", first)["RuleArn"].take();
    account.ok("events:PutTargets", json!({"Rule": "r", "Targets": [{"Id": "q", "Arn": QUEUE}]}));
    account.ok("events:PutRule", json!({"Name": "r", "EventPattern": PATTERN, "Tags": tags("b")}));
    assert_eq!(account.read(&events::rule::KIND, "r").unwrap()["Description"], Value::Null);
    assert_eq!(account.ok("events:ListTagsForResource", json!({"ResourceARN": arn}))["Tags"], tags("a"));
    assert_eq!(account.ok("events:ListRuleNamesByTarget", json!({"TargetArn": QUEUE}))["RuleNames"], json!(["r"]));
}

#[test]
fn targets_go_before_their_rule_and_rules_before_their_bus() {
    let mut account = Account::new();
    let (bus, bus_arn) = account.example("cloudwatch_event_bus", "b");
    let rule = json!({"Name": "r", "EventBusName": bus});
    let made = account.ok("events:PutRule", json!({"Name": "r", "EventBusName": bus_arn, "EventPattern": PATTERN}));
    assert_eq!(made["RuleArn"], "arn:aws:events:eu-west-1:123456789012:rule/b/r");
    account.refuses("events:DescribeRule", json!({"Name": "r"}), "ResourceNotFoundException: Rule r does not exist on");
    account.ok("events:PutTargets", json!({"Rule": "r", "EventBusName": bus, "Targets": [{"Id": "q", "Arn": QUEUE}]}));
    account.refuses("events:DeleteRule", rule.clone(), "ValidationException: Rule can't be deleted");
    account.refuses("events:DeleteEventBus", json!({"Name": bus}), "ValidationException");
    account.ok("events:RemoveTargets", json!({"Rule": "r", "EventBusName": bus, "Ids": ["q", "absent"]}));
    (0..2).for_each(|_| drop(account.ok("events:DeleteRule", rule.clone())));
    (0..2).for_each(|_| drop(account.ok("events:DeleteEventBus", json!({"Name": bus}))));
    account.refuses("events:DeleteEventBus", json!({"Name": "default"}), "ValidationException");
}

#[test]
fn schedule_expressions_and_patterns_are_checked() {
    let mut account = Account::new();
    let scheduled = |text: &str| json!({"Name": "r", "ScheduleExpression": text});
    for text in ["rate(1 minute)", "cron(0/15 8-17 ? * MON-FRI *)", "cron(0 2 L * ? *)", "cron(0 9 ? 1,7 2#1 2030)"] {
        account.ok("events:PutRule", scheduled(text));
    }
    for text in
        ["rate(1 minutes)", "rate(0 days)", "cron(0 1 * * * *)", "cron(71 8 1 * ? *)", "at(2030-01-01T00:00:00)"]
    {
        account.refuses("events:PutRule", scheduled(text), "ValidationException: Parameter ScheduleExpression");
    }
    let matching = |text: &str| json!({"Name": "r", "EventPattern": text});
    account.ok(
        "events:PutRule",
        matching(r#"{"$or":[{"a":[{"numeric":[">",1,"<=",2]}]},{"b":{"c":[{"exists":false}]}}]}"#),
    );
    for text in ["{", "{}", r#"{"a":"b"}"#, r#"{"a":[]}"#, r#"{"a":[{"near":1}]}"#, r#"{"a":[{"numeric":[">"]}]}"#] {
        account.refuses("events:PutRule", matching(text), "InvalidEventPatternException");
    }
}

#[test]
fn a_refused_batch_of_targets_adds_none() {
    let mut account = Account::new();
    account.example("cloudwatch_event_rule", "r");
    let put = |targets: Value| json!({"Rule": "r", "Targets": targets});
    let six = (0..6).map(|id| json!({"Id": id.to_string(), "Arn": QUEUE})).collect();
    account.refuses("events:PutTargets", put(six), "LimitExceededException");
    for target in [
        json!({"Id": "a", "Arn": format!("{QUEUE}.fifo")}),
        json!({"Id": "a", "Arn": "arn:aws:states:eu-west-1:123456789012:stateMachine:m"}),
        json!({"Id": "a", "Arn": QUEUE, "InputTransformer": {"InputTemplate": "\"<undefined>\""}}),
    ] {
        account.refuses("events:PutTargets", put(json!([target])), "ValidationException");
    }
    assert_eq!(account.ok("events:ListTargetsByRule", json!({"Rule": "r"}))["Targets"], json!([]));
}

#[test]
fn an_archive_holds_its_bus_by_a_managed_rule() {
    let mut account = Account::new();
    let (name, _) = account.example("cloudwatch_event_archive", "a");
    account.refuses(
        "events:DeleteRule",
        json!({"Name": "Events-Archive-a", "EventBusName": "a-0"}),
        "ManagedRuleException",
    );
    account.refuses("events:DeleteEventBus", json!({"Name": "a-0"}), "ValidationException");
    account.ok("events:DeleteArchive", json!({"ArchiveName": name}));
    account.ok("events:DeleteEventBus", json!({"Name": "a-0"}));
}

#[test]
fn permissions_are_statements_of_the_bus_policy() {
    let mut account = Account::new();
    for id in ["a", "b"] {
        account.ok(
            "events:PutPermission",
            json!({"StatementId": id, "Principal": "111122223333", "Action": "events:PutEvents"}),
        );
    }
    account.ok("events:RemovePermission", json!({"StatementId": "a"}));
    account.refuses("events:RemovePermission", json!({"StatementId": "a"}), "ResourceNotFoundException");
    let bus = account.ok("events:DescribeEventBus", json!({}));
    let policy: Value = serde_json::from_str(bus["Policy"].as_str().unwrap()).unwrap();
    assert_eq!(policy["Statement"][0]["Sid"], "b");
    assert_eq!(policy["Statement"][0]["Principal"]["AWS"], "arn:aws:iam::111122223333:root");
}

#[test]
fn a_connection_hides_its_secrets_and_its_deletion_leaves_destinations_inactive() {
    let mut account = Account::new();
    let (destination, _) = account.example("cloudwatch_event_api_destination", "d");
    let headers = json!({"HeaderParameters": [{"Key": "k", "Value": "hush", "IsValueSecret": true}]});
    let parameters =
        json!({"BasicAuthParameters": {"Username": "u", "Password": "hush"}, "InvocationHttpParameters": headers});
    account.ok(
        "events:UpdateConnection",
        json!({"Name": "d-0", "AuthorizationType": "BASIC", "AuthParameters": parameters}),
    );
    let shown = account.read(&events::connection::KIND, "d-0").unwrap().to_string();
    assert!(shown.contains("Username") && !shown.contains("hush"), "{shown}");
    let state = |account: &mut Account| {
        account.read(&events::api_destination::KIND, &destination).unwrap()["ApiDestinationState"].take()
    };
    assert_eq!(state(&mut account), "ACTIVE");
    assert_eq!(account.ok("events:DeleteConnection", json!({"Name": "d-0"}))["ConnectionState"], "DELETING");
    account.wait("1m");
    account.example("cloudwatch_event_connection", "d-0");
    assert_eq!(state(&mut account), "INACTIVE");
}
