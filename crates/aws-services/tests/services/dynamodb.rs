use chaos_aws_services::catalogue::Target;
use chaos_aws_services::path::{merged, texts};
use chaos_aws_services::services::dynamodb::table::KIND;
use serde_json::{Value, json};

use crate::account::Account;

const UPDATE: &str = "dynamodb:UpdateTable";

fn app(members: Value) -> Value {
    merged(json!({"TableName": "app"}), &members)
}

fn with_table() -> Account {
    let mut account = Account::new();
    account.example("dynamodb_table", "app");
    account
}

fn table(changes: Value) -> Value {
    let usual = json!({
        "AttributeDefinitions": [{"AttributeName": "id", "AttributeType": "S"}],
        "KeySchema": [{"AttributeName": "id", "KeyType": "HASH"}],
        "ProvisionedThroughput": {"ReadCapacityUnits": 1, "WriteCapacityUnits": 1},
    });
    app(merged(usual, &changes))
}

fn index_on(attribute: &str) -> Value {
    let key = json!([{"AttributeName": attribute, "KeyType": "HASH"}]);
    json!({"IndexName": format!("by-{attribute}"), "KeySchema": key, "Projection": {"ProjectionType": "ALL"}})
}

fn shown(account: &mut Account, at: &str) -> Vec<String> {
    texts(&account.read(&KIND, "app").unwrap(), at)
}

#[test]
fn a_table_is_busy_while_it_is_created_updated_and_deleted() {
    let mut account = Account::new();
    account.ok("dynamodb:CreateTable", table(json!({})));
    account.refuses("dynamodb:DeleteTable", app(json!({})), "ResourceInUseException");
    account.refuses("dynamodb:PutItem", app(json!({"Item": {"id": {"S": "a"}}})), "ResourceNotFoundException");
    let backups = app(json!({"PointInTimeRecoverySpecification": {"PointInTimeRecoveryEnabled": true}}));
    account.refuses("dynamodb:UpdateContinuousBackups", backups, "ContinuousBackupsUnavailableException");
    account.wait("1m");
    let capacity =
        |read: u32| app(json!({"ProvisionedThroughput": {"ReadCapacityUnits": read, "WriteCapacityUnits": 1}}));
    account.refuses(
        UPDATE,
        capacity(1),
        "ValidationException: The provisioned throughput for the table will not change",
    );
    account.ok(UPDATE, capacity(2));
    account.refuses(UPDATE, capacity(3), "ResourceInUseException");
    account.wait("1m");
    assert_eq!(account.ok("dynamodb:DeleteTable", app(json!({})))["TableDescription"]["TableStatus"], "DELETING");
    account.refuses("dynamodb:CreateTable", table(json!({})), "ResourceInUseException: Table already exists");
    account.wait("1m");
    assert_eq!(account.read(&KIND, "app"), None);
}

#[test]
fn keys_indexes_and_billing_must_agree() {
    let mut account = Account::new();
    let spare =
        json!([{"AttributeName": "id", "AttributeType": "S"}, {"AttributeName": "spare", "AttributeType": "S"}]);
    for (changes, reason) in [
        (json!({"AttributeDefinitions": spare}), "Number of attributes"),
        (json!({"GlobalSecondaryIndexes": [index_on("owner")]}), "Some index key attributes"),
        (json!({"GlobalSecondaryIndexes": [index_on("id")]}), "ProvisionedThroughput must be specified for index"),
        (json!({"LocalSecondaryIndexes": [index_on("id")]}), "Table KeySchema does not have a range key"),
        (json!({"BillingMode": "PAY_PER_REQUEST"}), "Neither ReadCapacityUnits"),
    ] {
        let expected = format!("ValidationException: One or more parameter values were invalid: {reason}");
        account.refuses("dynamodb:CreateTable", table(changes), &expected);
    }
}

#[test]
fn indexes_are_built_one_at_a_time_and_take_their_attributes_with_them() {
    let mut account = with_table();
    let add = |name: &str| {
        let defined = json!([{"AttributeName": name, "AttributeType": "S"}]);
        app(json!({"AttributeDefinitions": defined, "GlobalSecondaryIndexUpdates": [{"Create": index_on(name)}]}))
    };
    account.ok(UPDATE, add("owner"));
    account.wait("1m");
    account.refuses(UPDATE, add("status"), "LimitExceededException");
    account.refuses("dynamodb:DeleteTable", app(json!({})), "ResourceInUseException");
    account.wait("5m");
    assert_eq!(shown(&mut account, "GlobalSecondaryIndexes.IndexStatus"), ["ACTIVE"]);
    assert_eq!(shown(&mut account, "AttributeDefinitions.AttributeName"), ["id", "owner"]);
    account.ok(UPDATE, app(json!({"GlobalSecondaryIndexUpdates": [{"Delete": {"IndexName": "by-owner"}}]})));
    account.wait("1m");
    assert_eq!(shown(&mut account, "AttributeDefinitions.AttributeName"), ["id"]);
}

#[test]
fn time_to_live_changes_once_an_hour() {
    let mut account = with_table();
    let expiry = |is_on: bool| app(json!({"TimeToLiveSpecification": {"Enabled": is_on, "AttributeName": "until"}}));
    account.refuses("dynamodb:UpdateTimeToLive", expiry(false), "ValidationException: TimeToLive is already disabled");
    account.ok("dynamodb:UpdateTimeToLive", expiry(true));
    account.refuses("dynamodb:UpdateTimeToLive", expiry(false), "ValidationException: Time to live has been modified");
    account.wait("61m");
    account.ok("dynamodb:UpdateTimeToLive", expiry(false));
    let described = account.ok("dynamodb:DescribeTimeToLive", app(json!({})));
    assert_eq!(described["TimeToLiveDescription"], json!({"TimeToLiveStatus": "DISABLED"}));
}

#[test]
fn items_are_checked_and_written_on_conditions() {
    let mut account = with_table();
    let key = app(json!({"Key": {"id": {"S": "a"}}}));
    let once = app(json!({
        "Item": {"id": {"S": "a"}, "draft": {"BOOL": true}},
        "ConditionExpression": "attribute_not_exists(#key)", "ExpressionAttributeNames": {"#key": "id"},
    }));
    account.ok("dynamodb:PutItem", once.clone());
    account.refuses("dynamodb:PutItem", once.clone(), "ConditionalCheckFailedException");
    account.refuses("dynamodb:PutItem", merged(once, &json!({"ConditionExpression": "size(id) > 1"})), "NotModelled");
    for item in [
        json!({"other": {"S": "a"}}),
        json!({"id": {"N": "1"}}),
        json!({"id": {"S": ""}}),
        json!({"id": {"S": "b"}, "set": {"NS": ["1", "1.0"]}}),
    ] {
        account.refuses("dynamodb:PutItem", app(json!({"Item": item})), "ValidationException");
    }
    let numbers = json!({"NS": ["01.50", "-0.0", "12e2", "25E-4", "100"]});
    let updates = json!({"AttributeUpdates": {"draft": {"Action": "DELETE"}, "sizes": {"Value": numbers}}});
    account.ok("dynamodb:UpdateItem", merged(updates, &key));
    let expected = json!({"id": {"S": "a"}, "sizes": {"NS": ["1.5", "0", "1200", "0.0025", "100"]}});
    assert_eq!(account.ok("dynamodb:GetItem", key.clone())["Item"], expected);

    account.ok(
        "dynamodb:BatchWriteItem",
        json!({"RequestItems": {"app": [{"PutRequest": {"Item": {"id": {"S": "b"}}}}]}}),
    );
    let first = account.ok("dynamodb:Scan", app(json!({"Limit": 1})));
    let rest = account.ok("dynamodb:Scan", app(json!({"ExclusiveStartKey": first["LastEvaluatedKey"]})));
    assert_eq!(texts(&rest, "Items.id.S"), ["b"]);
    account.ok("dynamodb:DeleteItem", key.clone());
    assert_eq!(account.ok("dynamodb:GetItem", key), json!({}));
}

#[test]
fn the_declared_clearing_lifts_protection_and_removes_replicas() {
    let mut account = with_table();
    account.ok(UPDATE, app(json!({"ReplicaUpdates": [{"Create": {"RegionName": "us-east-1"}}]})));
    account.wait("5m");
    account.ok("dynamodb:PutItem", app(json!({"Item": {"id": {"S": "a"}}})));
    account.refuses("dynamodb:DeleteTable", app(json!({})), "ValidationException: Replica cannot be deleted");
    account.ok(UPDATE, app(json!({"DeletionProtectionEnabled": true})));
    account.refuses("dynamodb:DeleteTable", app(json!({})), "ValidationException: Resource cannot be deleted");

    let home = account.place.clone();
    account.place.region = "us-east-1".into();
    assert_eq!(shown(&mut account, "Replicas.RegionName"), ["eu-west-1"]);
    assert_eq!(account.ok("dynamodb:Scan", app(json!({})))["Count"], 1);
    account.place = home.clone();
    for clear in KIND.delete.first {
        account.wait("1m");
        let page = account.of(&KIND, clear.list, app(json!({}))).unwrap();
        let inputs =
            (clear.inputs)(&Target { kind: &KIND, id: "app", place: &home, description: &page["Table"] }, &page);
        account.of(&KIND, clear.remove, inputs[0].clone()).unwrap();
    }
    account.refuses("dynamodb:DeleteTable", app(json!({})), "ResourceInUseException");
    account.wait("5m");
    account.ok("dynamodb:DeleteTable", app(json!({})));
    account.place.region = "us-east-1".into();
    assert_eq!(account.read(&KIND, "app"), None);
}

#[test]
fn a_policy_needs_its_principal_and_keeps_its_revision_until_it_changes() {
    let mut account = with_table();
    let by_arn = json!({"ResourceArn": shown(&mut account, "TableArn")[0]});
    let principal = json!({"AWS": "arn:aws:iam::123456789012:role/reader"});
    let statement = json!({"Effect": "Allow", "Principal": principal, "Action": "dynamodb:GetItem", "Resource": "*"});
    let put = merged(json!({"Policy": json!({"Statement": [statement]}).to_string()}), &by_arn);
    account.refuses("dynamodb:PutResourcePolicy", put.clone(), "ValidationException");
    account.example("iam_role", "reader");
    let first = account.ok("dynamodb:PutResourcePolicy", put.clone());
    account.wait("1m");
    assert_eq!(account.ok("dynamodb:PutResourcePolicy", put), first);
    let outdated = merged(json!({"ExpectedRevisionId": "1"}), &by_arn);
    account.refuses("dynamodb:DeleteResourcePolicy", outdated, "PolicyNotFoundException");
    assert_eq!(account.ok("dynamodb:DeleteResourcePolicy", by_arn.clone()), first);
    account.refuses("dynamodb:GetResourcePolicy", by_arn, "PolicyNotFoundException");
}
