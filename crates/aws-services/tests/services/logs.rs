use chaos_core::cloud::Settings;
use serde_json::json;

use crate::account::Account;

#[test]
fn a_group_conflicts_with_its_namesake_and_keeps_to_aws_rules() {
    let mut account = Account::new();
    let (name, _) = account.example("cloudwatch_log_group", "app");
    account.refuses("logs:CreateLogGroup", json!({"logGroupName": name}), "ResourceAlreadyExistsException");
    account.refuses("logs:CreateLogGroup", json!({"logGroupName": "a b"}), "InvalidParameterException: 1 validation");
    account.refuses("logs:PutRetentionPolicy", json!({"logGroupName": name, "retentionInDays": 2}), "InvalidParameter");
    account.ok("logs:PutRetentionPolicy", json!({"logGroupName": name, "retentionInDays": 3}));
    assert_eq!(account.ok("logs:DescribeLogGroups", json!({}))["logGroups"][0]["retentionInDays"], 3);
}

#[test]
fn groups_come_in_pages_up_to_their_quota() {
    let mut account =
        Account::with(Settings { quotas: [("cloudwatch_log_group".into(), 3)].into(), ..Settings::default() });
    ["a", "b", "c"].into_iter().for_each(|name| drop(account.example("cloudwatch_log_group", name)));
    account.refuses("logs:CreateLogGroup", json!({"logGroupName": "d"}), "LimitExceededException");
    let first = account.ok("logs:DescribeLogGroups", json!({"limit": 2}));
    let last = account.ok("logs:DescribeLogGroups", json!({"limit": 2, "nextToken": first["nextToken"]}));
    assert_eq!((&last["logGroups"][0]["logGroupName"], &last["nextToken"]), (&json!("c"), &json!(null)));
}
