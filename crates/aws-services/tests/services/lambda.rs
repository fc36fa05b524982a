use base64::prelude::{BASE64_STANDARD, Engine};
use chaos_aws_services::catalogue::{Given, Kind};
use chaos_aws_services::services::lambda::{SERVICE, function, layer_version};
use chaos_aws_services::{path, services};
use serde_json::{Value, json};

use crate::account::Account;

const INVALID: &str = "InvalidParameterValueException";

fn example_input(account: &Account, kind: &Kind, name: &str) -> Value {
    let role = account.place.arn("iam::{account}:role/{id}", "worker");
    let made = vec![("iam_role", "worker".into(), role)];
    (kind.example.input)(&Given { name: name.into(), place: account.place.clone(), made })
}

fn input(account: &Account, name: &str, more: Value) -> Value {
    path::merged(example_input(account, &function::KIND, name), &more)
}

fn make_role(account: &mut Account, name: &str, service: &str) -> Value {
    let statement = json!({"Effect": "Allow", "Action": "sts:AssumeRole", "Principal": {"Service": service}});
    let trust = json!({"Version": "2012-10-17", "Statement": [statement]}).to_string();
    account.ok("iam:CreateRole", json!({"RoleName": name, "AssumeRolePolicyDocument": trust}))["Role"]["Arn"].take()
}

fn allow(account: &mut Account, action: &str) {
    let policy =
        json!({"Version": "2012-10-17", "Statement": [{"Effect": "Allow", "Action": action, "Resource": "*"}]});
    let input = json!({"RoleName": "worker", "PolicyName": "own", "PolicyDocument": policy.to_string()});
    account.ok("iam:PutRolePolicy", input);
}

fn with_role() -> Account {
    let mut account = Account::new();
    make_role(&mut account, "worker", "lambda.amazonaws.com");
    account
}

fn with_function(more: Value) -> Account {
    let mut account = with_role();
    account.ok("lambda:CreateFunction", input(&account, "app", more));
    account.wait("5s");
    account
}

fn app(more: Value) -> Value {
    path::merged(json!({"FunctionName": "app"}), &more)
}

#[test]
fn a_create_is_refused_for_what_aws_refuses() {
    let mut account = with_function(json!({}));
    account.refuses("lambda:CreateFunction", input(&account, "app", json!({})), "ResourceConflictException");
    let untrusting = make_role(&mut account, "other", "ec2.amazonaws.com");
    let layer = account.place.arn(layer_version::KIND.id.arn, "none:1");
    for (more, message) in [
        (json!({"Role": untrusting}), "The role defined for the function cannot be assumed"),
        (json!({"Role": "arn:aws:iam::123456789012:role/none"}), "The role defined for the function cannot be assumed"),
        (json!({"Runtime": "go1.x"}), "The runtime parameter of go1.x is no longer supported"),
        (json!({"Code": {"ZipFile": BASE64_STANDARD.encode("text")}}), "Could not unzip"),
        (json!({"Environment": {"Variables": {"AWS_REGION": "x"}}}), "Lambda was unable to configure"),
        (json!({"Environment": {"Variables": {"BIG": "x".repeat(4096)}}}), "Lambda was unable to configure"),
        (json!({"Layers": [layer]}), "Layer version"),
        (
            json!({"VpcConfig": {"SubnetIds": ["subnet-1"], "SecurityGroupIds": ["sg-1"]}}),
            "The provided execution role",
        ),
    ] {
        account.refuses("lambda:CreateFunction", input(&account, "new", more), &format!("{INVALID}: {message}"));
    }
}

#[test]
fn a_function_takes_one_change_at_a_time() {
    let mut account = with_role();
    assert_eq!(account.ok("lambda:CreateFunction", input(&account, "app", json!({})))["State"], "Pending");
    let (update, busy) = ("lambda:UpdateFunctionConfiguration", "ResourceConflictException: The operation cannot");
    account.refuses(update, app(json!({"Timeout": 9})), busy);
    account.wait("5s");
    account.refuses(update, app(json!({"RevisionId": "old"})), "PreconditionFailedException");
    assert_eq!(account.ok(update, app(json!({"Timeout": 9})))["LastUpdateStatus"], "InProgress");
    account.refuses("lambda:PublishVersion", app(json!({})), busy);
    account.wait("3s");
    let shown = account.read(&function::KIND, "app").unwrap();
    assert_eq!((&shown["LastUpdateStatus"], &shown["Timeout"]), (&json!("Successful"), &json!(9)));
}

#[test]
fn a_version_needs_a_change_and_is_kept_by_its_alias() {
    let mut account = with_function(json!({"Publish": true}));
    assert_eq!(account.ok("lambda:PublishVersion", app(json!({})))["Version"], "1");
    account.ok("lambda:UpdateFunctionConfiguration", app(json!({"Timeout": 9})));
    account.wait("3s");
    assert_eq!(account.ok("lambda:PublishVersion", app(json!({})))["Version"], "2");
    account.refuses("lambda:CreateAlias", app(json!({"Name": "live", "FunctionVersion": "3"})), "ResourceNotFound");
    account.ok("lambda:CreateAlias", app(json!({"Name": "live", "FunctionVersion": "1"})));
    account.refuses("lambda:CreateAlias", app(json!({"Name": "live", "FunctionVersion": "1"})), "ResourceConflict");
    assert_eq!(account.ok("lambda:GetFunctionConfiguration", json!({"FunctionName": "app:live"}))["Timeout"], 3);
    account.refuses("lambda:DeleteFunction", app(json!({"Qualifier": "1"})), "ResourceConflictException");
    account.ok("lambda:DeleteFunction", json!({"FunctionName": "app:2"}));
    let versions = account.ok("lambda:ListVersionsByFunction", app(json!({})));
    assert_eq!(path::texts(&versions, "Versions.Version"), ["$LATEST", "1"]);
}

#[test]
fn a_reference_names_a_function_only_in_this_account_and_region() {
    let place = Account::new().place;
    let id = |reference: &str| function::KIND.id.of(reference, &place);
    for own in ["app", "app:1", "123456789012:function:app", "arn:aws:lambda:eu-west-1:123456789012:function:app:live"]
    {
        assert_eq!(id(own).as_deref(), Some("app"), "{own}");
    }
    for other in [
        "210987654321:function:app",
        "arn:aws:lambda:us-east-1:123456789012:function:app",
        "arn:aws:lambda:eu-west-1:123456789012:layer:app",
    ] {
        assert_eq!(id(other), None, "{other}");
    }
}

#[test]
fn each_qualifier_has_a_policy_of_its_own() {
    let mut account = with_function(json!({"Publish": true}));
    let grant = app(json!({"StatementId": "s3", "Action": "lambda:InvokeFunction", "Principal": "s3.amazonaws.com"}));
    account.ok("lambda:AddPermission", grant.clone());
    account.refuses("lambda:AddPermission", grant.clone(), "ResourceConflictException: The statement id (s3)");
    account.refuses("lambda:GetPolicy", app(json!({"Qualifier": "1"})), "ResourceNotFoundException");
    account.ok("lambda:AddPermission", path::merged(grant, &json!({"Qualifier": "1"})));
    account.ok("lambda:RemovePermission", app(json!({"StatementId": "s3"})));
    account.refuses("lambda:GetPolicy", app(json!({})), "ResourceNotFoundException");
    let policy = account.ok("lambda:GetPolicy", app(json!({"Qualifier": "1"})));
    assert!(policy["Policy"].as_str().unwrap().contains("function:app:1\""));
}

#[test]
fn only_a_grant_to_an_outsider_is_a_danger() {
    let (place, danger) = (Account::new().place, SERVICE.dangers.iter().find(|own| own.action == "AddPermission"));
    for (grant, is_danger) in [
        (json!({"Principal": "*"}), true),
        (json!({"Principal": "arn:aws:iam::210987654321:root"}), true),
        (json!({"Principal": "s3.amazonaws.com", "SourceAccount": "210987654321"}), true),
        (json!({"Principal": "s3.amazonaws.com", "SourceArn": "arn:aws:s3:::bucket"}), false),
        (json!({"Principal": "123456789012"}), false),
    ] {
        assert_eq!((danger.unwrap().when)(&grant, &place), is_danger, "{grant}");
    }
}

#[test]
fn concurrency_comes_out_of_one_allowance_and_takes_minutes_to_provision() {
    let mut account = with_function(json!({"Publish": true}));
    let reserve = |count: u32| app(json!({"ReservedConcurrentExecutions": count}));
    account.refuses("lambda:PutFunctionConcurrency", reserve(901), INVALID);
    account.ok("lambda:PutFunctionConcurrency", reserve(900));
    account.ok("lambda:PutFunctionConcurrency", reserve(2));
    let provision =
        |version: &str, count: u32| app(json!({"Qualifier": version, "ProvisionedConcurrentExecutions": count}));
    account.refuses("lambda:PutProvisionedConcurrencyConfig", provision("$LATEST", 1), INVALID);
    account.refuses("lambda:PutProvisionedConcurrencyConfig", provision("1", 3), INVALID);
    assert_eq!(account.ok("lambda:PutProvisionedConcurrencyConfig", provision("1", 2))["Status"], "IN_PROGRESS");
    account.wait("2m");
    assert_eq!(account.ok("lambda:GetProvisionedConcurrencyConfig", app(json!({"Qualifier": "1"})))["Status"], "READY");
}

#[test]
fn the_last_lines_make_a_log_group_if_the_role_may() {
    for (action, groups) in [("logs:*", vec!["/aws/lambda/app"]), ("logs:PutLogEvents", vec![])] {
        let mut account = with_function(json!({}));
        allow(&mut account, action);
        account.ok("lambda:Invoke", app(json!({})));
        account.ok("lambda:DeleteFunction", app(json!({})));
        assert_eq!(account.ok("logs:DescribeLogGroups", json!({}))["logGroups"], json!([]));
        account.wait("9s");
        assert_eq!(path::texts(&account.ok("logs:DescribeLogGroups", json!({})), "logGroups.logGroupName"), groups);
    }
}

/// Two functions in one subnet, whose id is returned.
fn in_a_vpc() -> (Account, Value) {
    let mut account = with_role();
    allow(&mut account, "ec2:*NetworkInterface*");
    let vpc = account.ec2("CreateVpc", json!({"CidrBlock": "10.0.0.0/16"})).unwrap()["vpc"]["vpcId"].take();
    let subnet = account.ec2("CreateSubnet", json!({"VpcId": vpc, "CidrBlock": "10.0.0.0/24"})).unwrap();
    let group = json!({"VpcId": vpc, "GroupName": "app", "GroupDescription": "app"});
    let (subnet, group) =
        (&subnet["subnet"]["subnetId"], &account.ec2("CreateSecurityGroup", group).unwrap()["groupId"]);
    for name in ["app", "other"] {
        let network = json!({"VpcConfig": {"SubnetIds": [subnet], "SecurityGroupIds": [group]}});
        account.ok("lambda:CreateFunction", input(&account, name, network));
    }
    (account, json!({"SubnetId": subnet}))
}

fn interfaces(account: &mut Account) -> Vec<String> {
    path::texts(&account.ec2("DescribeNetworkInterfaces", json!({})).unwrap(), "networkInterfaceSet.status")
}

#[test]
fn a_shared_interface_blocks_its_subnet_for_twenty_minutes_after_the_last_function() {
    let (mut account, subnet) = in_a_vpc();
    account.ok("lambda:DeleteFunction", json!({"FunctionName": "other"}));
    account.wait("1h");
    account.ok("lambda:DeleteFunction", app(json!({})));
    account.wait("19m");
    assert_eq!(interfaces(&mut account), ["in-use"]);
    assert_eq!(account.ec2("DeleteSubnet", subnet.clone()).unwrap_err().code, "DependencyViolation");
    account.wait("1m");
    account.ec2("DeleteSubnet", subnet).unwrap();
}

#[test]
fn a_function_keeps_its_subnets_when_only_its_groups_are_replaced() {
    let (mut account, subnet) = in_a_vpc();
    account.wait("1h");
    let before = account.ok("lambda:GetFunctionConfiguration", app(json!({})))["VpcConfig"].take();
    let group = json!({"VpcId": before["VpcId"], "GroupName": "next", "GroupDescription": "next"});
    let groups = json!([account.ec2("CreateSecurityGroup", group).unwrap()["groupId"]]);
    let change = app(json!({"VpcConfig": {"SecurityGroupIds": groups}}));
    let after = account.ok("lambda:UpdateFunctionConfiguration", change)["VpcConfig"].take();
    assert_eq!((&after["SubnetIds"], &after["SecurityGroupIds"]), (&json!([subnet["SubnetId"]]), &groups));
}

#[test]
fn an_interface_stays_if_the_role_has_lost_its_policy() {
    let (mut account, _) = in_a_vpc();
    ["app", "other"]
        .into_iter()
        .for_each(|name| drop(account.ok("lambda:DeleteFunction", json!({"FunctionName": name}))));
    account.ok("iam:DeleteRolePolicy", json!({"RoleName": "worker", "PolicyName": "own"}));
    account.wait("1h");
    assert_eq!(interfaces(&mut account), ["available"]);
}

#[test]
fn a_layer_never_repeats_a_number() {
    let mut account = Account::new();
    let publish = example_input(&account, &layer_version::KIND, "shared");
    account.ok("lambda:PublishLayerVersion", publish.clone());
    account.ok("lambda:DeleteLayerVersion", json!({"LayerName": "shared", "VersionNumber": 1}));
    assert_eq!(account.ok("lambda:ListLayers", json!({}))["Layers"], json!([]));
    assert_eq!(account.ok("lambda:PublishLayerVersion", publish)["Version"], 2);
}

#[test]
fn a_mapping_is_unique_busy_at_first_and_outlives_its_function() {
    let mut account = with_function(json!({"Timeout": 60}));
    let queue = |name: &str| app(json!({"EventSourceArn": format!("arn:aws:sqs:eu-west-1:123456789012:{name}")}));
    let create = "lambda:CreateEventSourceMapping";
    account.refuses(create, queue("quick"), "InvalidParameterValueException: Error occurred while ReceiveMessage");
    account.ok("sqs:CreateQueue", json!({"QueueName": "quick"}));
    account.refuses(create, queue("quick"), "InvalidParameterValueException: Queue visibility timeout: 30 seconds");
    account.ok("sqs:CreateQueue", json!({"QueueName": "slow", "Attributes": {"VisibilityTimeout": "60"}}));
    let mapping = json!({"UUID": account.ok(create, queue("slow"))["UUID"]});
    account.refuses(create, queue("slow"), "ResourceConflictException");
    account.refuses("lambda:DeleteEventSourceMapping", mapping.clone(), "ResourceInUseException");
    account.ok("lambda:DeleteFunction", app(json!({})));
    account.wait("15s");
    assert_eq!(account.ok("lambda:DeleteEventSourceMapping", mapping.clone())["State"], "Deleting");
    account.wait("15s");
    let kind = services::kind_named("lambda_event_source_mapping").unwrap();
    assert_eq!(account.read(kind, mapping["UUID"].as_str().unwrap()), None);
}
