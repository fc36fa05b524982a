use chaos_aws_services::catalogue::Target;
use chaos_aws_services::path;
use chaos_aws_services::services::logs::group;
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

#[test]
fn a_protected_group_goes_once_the_declared_step_has_lifted_that() {
    let mut account = Account::new();
    account.ok("logs:CreateLogGroup", json!({"logGroupName": "app", "deletionProtectionEnabled": true}));
    account.refuses("logs:DeleteLogGroup", json!({"logGroupName": "app"}), "ValidationException");
    let (description, place) = (account.read(&group::KIND, "app").unwrap(), account.place.clone());
    let (target, clear) = (
        Target { kind: &group::KIND, id: "app", place: &place, description: &description },
        &group::KIND.delete.first[0],
    );
    account.of(&group::KIND, clear.remove, (clear.inputs)(&target, &json!({})).remove(0)).unwrap();
    account.ok("logs:DeleteLogGroup", json!({"logGroupName": "app"}));
}

#[test]
fn a_stream_conflicts_with_its_namesake_and_goes_with_its_group() {
    let mut account = Account::new();
    let stream = json!({"logGroupName": "app", "logStreamName": "web"});
    account.example("cloudwatch_log_group", "app");
    account.ok("logs:CreateLogStream", stream.clone());
    account.refuses("logs:CreateLogStream", stream.clone(), "ResourceAlreadyExistsException");
    account.ok("logs:DeleteLogGroup", json!({"logGroupName": "app"}));
    account.example("cloudwatch_log_group", "app");
    account.refuses("logs:DeleteLogStream", stream, "ResourceNotFoundException: The specified log stream");
}

#[test]
fn a_group_has_two_subscriptions_to_functions_that_admit_it() {
    let mut account = Account::new();
    let ((group, _), (_, function)) =
        (account.example("cloudwatch_log_group", "app"), account.example("lambda_function", "ship"));
    let put = "logs:PutSubscriptionFilter";
    let filter =
        |name| json!({"logGroupName": group, "filterName": name, "filterPattern": "", "destinationArn": function});
    account.refuses(put, filter("a"), "InvalidParameterException: Could not execute the lambda function");
    let grant = json!({"FunctionName": function, "StatementId": "logs", "Action": "lambda:InvokeFunction", "Principal": "logs.amazonaws.com"});
    account.ok("lambda:AddPermission", grant);
    ["a", "b", "b"].into_iter().for_each(|name| drop(account.ok(put, filter(name))));
    account.refuses(put, filter("c"), "LimitExceededException");
}

#[test]
fn ten_resource_policies_fill_a_region_and_can_still_be_overwritten() {
    let mut account = Account::new();
    let policy = |number: u32| json!({"policyName": format!("p{number}"), "policyDocument": "{}"});
    (0..10).chain([3]).for_each(|number| drop(account.ok("logs:PutResourcePolicy", policy(number))));
    account.refuses("logs:PutResourcePolicy", policy(10), "LimitExceededException");
}

#[test]
fn a_delivery_keeps_its_source_and_destination_and_has_no_twin() {
    let mut account = Account::new();
    let (id, _) = account.example("cloudwatch_log_delivery", "site");
    let delivery = account.ok("logs:GetDelivery", json!({"id": id}))["delivery"].take();
    let again = json!({"deliverySourceName": "site-0", "deliveryDestinationArn": delivery["deliveryDestinationArn"]});
    account.refuses("logs:CreateDelivery", again, "ConflictException");
    account.refuses("logs:DeleteDeliverySource", json!({"name": "site-0"}), "ConflictException");
    account.refuses("logs:DeleteDeliveryDestination", json!({"name": "site-1"}), "ConflictException");
    account.ok("logs:DeleteDelivery", json!({"id": id}));
    account.ok("logs:DeleteDeliverySource", json!({"name": "site-0"}));
}

#[test]
fn a_query_is_replaced_only_by_its_id() {
    let mut account = Account::new();
    let (id, _) = account.example("cloudwatch_query_definition", "recent");
    account.ok("logs:PutQueryDefinition", json!({"queryDefinitionId": id, "name": "old", "queryString": "limit 1"}));
    assert_eq!(path::texts(&account.ok("logs:DescribeQueryDefinitions", json!({})), "queryDefinitions.name"), ["old"]);
    account.refuses(
        "logs:PutQueryDefinition",
        json!({"queryDefinitionId": "x", "name": "a", "queryString": "b"}),
        "ResourceNotFound",
    );
}

#[test]
fn a_key_must_admit_the_service() {
    let mut account = Account::new();
    let (_, key) = account.example("kms_key", "plain");
    let group = json!({"logGroupName": "app", "kmsKeyId": key});
    account.refuses("logs:CreateLogGroup", group.clone(), "AccessDeniedException: The specified KMS key");
    let principals = json!({"AWS": "arn:aws:iam::123456789012:root", "Service": "logs.eu-west-1.amazonaws.com"});
    let statement = json!({"Effect": "Allow", "Principal": principals, "Action": "kms:*", "Resource": "*"});
    let policy = json!({"Version": "2012-10-17", "Statement": [statement]}).to_string();
    account.ok("kms:PutKeyPolicy", json!({"KeyId": key, "PolicyName": "default", "Policy": policy}));
    account.ok("logs:CreateLogGroup", group);
}
