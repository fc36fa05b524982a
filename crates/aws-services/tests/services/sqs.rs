use chaos_aws_services::services::sqs;
use serde_json::{Value, json};

use crate::account::Account;

fn url(name: &str) -> String {
    format!("https://sqs.eu-west-1.amazonaws.com/123456789012/{name}")
}

fn setting(name: &str, attributes: Value) -> Value {
    json!({"QueueUrl": url(name), "Attributes": attributes})
}

#[test]
fn a_repeated_create_adopts_unless_what_it_gives_differs() {
    let mut account = Account::new();
    let create = |delay, team| json!({"QueueName": "q", "Attributes": {"DelaySeconds": delay}, "tags": {"team": team}});
    for input in [create("5", "a"), create("5", "a"), json!({"QueueName": "q"})] {
        assert_eq!(account.ok("sqs:CreateQueue", input)["QueueUrl"], url("q"));
    }
    account.refuses("sqs:CreateQueue", create("6", "a"), "QueueAlreadyExists");
    account.refuses("sqs:CreateQueue", create("5", "b"), "QueueAlreadyExists");
}

#[test]
fn a_deleted_queues_name_is_held_for_a_minute() {
    let mut account = Account::new();
    account.example("sqs_queue", "q");
    account.ok("sqs:DeleteQueue", json!({"QueueUrl": url("q")}));
    account.refuses("sqs:GetQueueUrl", json!({"QueueName": "q"}), "AWS.SimpleQueueService.NonExistentQueue");
    account.refuses("sqs:CreateQueue", json!({"QueueName": "q"}), "AWS.SimpleQueueService.QueueDeletedRecently");
    account.wait("60s");
    account.ok("sqs:CreateQueue", json!({"QueueName": "q"}));
}

#[test]
fn attributes_are_checked_and_one_encryption_replaces_the_other() {
    let mut account = Account::new();
    account.example("sqs_queue", "q");
    account.refuses("sqs:CreateQueue", json!({"QueueName": "a.fifo"}), "InvalidParameterValue");
    for (attributes, code) in [
        (json!({"DelaySeconds": "901"}), "InvalidAttributeValue"),
        (json!({"Policy": "[]"}), "InvalidAttributeValue"),
        (json!({"ContentBasedDeduplication": "true"}), "InvalidAttributeName"),
        (json!({"KmsMasterKeyId": "alias/k", "SqsManagedSseEnabled": "true"}), "InvalidAttributeName"),
    ] {
        account.refuses("sqs:SetQueueAttributes", setting("q", attributes), code);
    }
    let mut encryption_after = |attributes| {
        account.ok("sqs:SetQueueAttributes", setting("q", attributes));
        let queue = account.read(&sqs::queue::KIND, "q").unwrap();
        json!([queue["SqsManagedSseEnabled"], queue["KmsMasterKeyId"], queue["KmsDataKeyReusePeriodSeconds"]])
    };
    assert_eq!(encryption_after(json!({"KmsMasterKeyId": "alias/k"})), json!(["false", "alias/k", "300"]));
    assert_eq!(encryption_after(json!({"SqsManagedSseEnabled": "true"})), json!(["true", null, null]));
}

#[test]
fn a_dead_letter_queue_must_exist_and_allow_its_source() {
    let mut account = Account::new();
    let ((_, source), (_, dead)) = (account.example("sqs_queue", "q"), account.example("sqs_queue", "dead"));
    let policy = |arn: &str, count: Value| json!({"deadLetterTargetArn": arn, "maxReceiveCount": count}).to_string();
    let redrive = |arn: &str| setting("q", json!({"RedrivePolicy": policy(arn, json!("3"))}));
    let allow = |policy: Value| setting("dead", json!({"RedriveAllowPolicy": policy.to_string()}));
    account.refuses("sqs:SetQueueAttributes", redrive(&format!("{dead}-2")), "InvalidParameterValue");
    account.ok("sqs:SetQueueAttributes", allow(json!({"redrivePermission": "denyAll"})));
    account.refuses("sqs:SetQueueAttributes", redrive(&dead), "InvalidParameterValue");
    account.ok("sqs:SetQueueAttributes", allow(json!({"redrivePermission": "byQueue", "sourceQueueArns": [source]})));
    account.ok("sqs:SetQueueAttributes", redrive(&dead));
    assert_eq!(account.read(&sqs::queue::KIND, "q").unwrap()["RedrivePolicy"], policy(&dead, json!(3)));
    let sources = account.ok("sqs:ListDeadLetterSourceQueues", json!({"QueueUrl": url("dead")}));
    assert_eq!(sources["queueUrls"], json!([url("q")]));
}

#[test]
fn a_policy_is_shown_with_a_version_and_with_accounts_as_arns() {
    let mut account = Account::new();
    account.example("sqs_queue", "q");
    let given = json!({"Statement": {"Effect": "Allow", "Principal": {"AWS": ["111122223333"]}, "Action": ["sqs:*"]}});
    account.ok("sqs:SetQueueAttributes", setting("q", json!({"Policy": given.to_string()})));
    let statement =
        json!({"Effect": "Allow", "Principal": {"AWS": "arn:aws:iam::111122223333:root"}, "Action": "sqs:*"});
    let shown = json!({"Version": "2008-10-17", "Statement": [statement]});
    assert_eq!(account.read(&sqs::queue::KIND, "q").unwrap()["Policy"], shown.to_string());
}

#[test]
fn a_statement_needs_no_principal() {
    let mut account = Account::new();
    account.example("sqs_queue", "q");
    let given = json!({"Version": "2012-10-17", "Statement": [{"Effect": "Deny", "Action": "sqs:*"}]}).to_string();
    account.ok("sqs:SetQueueAttributes", setting("q", json!({"Policy": given})));
    assert_eq!(account.read(&sqs::queue::KIND, "q").unwrap()["Policy"], given);
}

#[test]
fn another_accounts_url_does_not_name_our_namesake() {
    let place = Account::new().place;
    assert_eq!(sqs::queue::KIND.id.of("http://localhost:5000/123456789012/q", &place).as_deref(), Some("q"));
    assert_eq!(sqs::queue::KIND.id.of("https://sqs.eu-west-1.amazonaws.com/111122223333/q", &place), None);
}
