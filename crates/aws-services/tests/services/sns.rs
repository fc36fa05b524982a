use chaos_aws_services::catalogue::Target;
use chaos_aws_services::services::sns;
use serde_json::{Value, json};

use crate::account::Account;

const QUEUE: &str = "arn:aws:sqs:eu-west-1:123456789012:q";

fn subscribing(topic: &str, protocol: &str, endpoint: &str) -> Value {
    json!({"TopicArn": topic, "Protocol": protocol, "Endpoint": endpoint, "ReturnSubscriptionArn": true})
}

#[test]
fn a_repeated_create_adopts_unless_what_it_gives_differs_and_a_repeated_delete_succeeds() {
    let mut account = Account::new();
    let (_, arn) = account.example("sns_topic", "t");
    assert_eq!(account.ok("sns:CreateTopic", json!({"Name": "t"}))["TopicArn"], arn);
    let (tagged, named) = (json!([{"Key": "a", "Value": "b"}]), json!({"DisplayName": "T"}));
    account.refuses(
        "sns:CreateTopic",
        json!({"Name": "t", "Tags": tagged}),
        "InvalidParameter: Invalid parameter: Tags",
    );
    account.refuses(
        "sns:CreateTopic",
        json!({"Name": "t", "Attributes": named}),
        "InvalidParameter: Invalid parameter: Attr",
    );
    (0..2).for_each(|_| drop(account.ok("sns:DeleteTopic", json!({"TopicArn": arn}))));
    account.refuses("sns:GetTopicAttributes", json!({"TopicArn": arn}), "NotFound");
    account.refuses("sns:ListTagsForResource", json!({"ResourceArn": arn}), "ResourceNotFound");
}

#[test]
fn an_archiving_topic_is_deleted_only_after_its_declared_clearing() {
    let mut account = Account::new();
    let attributes = json!({"FifoTopic": "true", "ArchivePolicy": r#"{"MessageRetentionPeriod":30}"#});
    let topic = account.ok("sns:CreateTopic", json!({"Name": "t.fifo", "Attributes": attributes}));
    account.refuses("sns:DeleteTopic", topic.clone(), "InvalidState");
    let (kind, reply) = (&sns::topic::KIND, account.ok("sns:GetTopicAttributes", topic.clone()));
    let target = Target { kind, id: "t.fifo", place: &account.place, description: &Value::Null };
    for input in (kind.delete.first[0].inputs)(&target, &reply) {
        account.ok("sns:SetTopicAttributes", input);
    }
    account.ok("sns:DeleteTopic", topic);
}

#[test]
fn a_repeated_subscription_is_the_same_one_and_goes_with_its_topic() {
    let mut account = Account::new();
    let (_, topic) = account.example("sns_topic", "t");
    let mut input = subscribing(&topic, "sqs", QUEUE);
    let first = account.ok("sns:Subscribe", input.clone());
    assert_eq!(account.ok("sns:Subscribe", input.clone()), first);
    input["Attributes"] = json!({"RawMessageDelivery": "true"});
    account.refuses(
        "sns:Subscribe",
        input,
        "InvalidParameter: Invalid parameter: Attributes Reason: Subscription already",
    );
    account.refuses("sns:Subscribe", subscribing(&topic, "sqs", &format!("{QUEUE}.fifo")), "InvalidParameter");
    account.ok("sns:DeleteTopic", json!({"TopicArn": topic}));
    account.refuses("sns:GetSubscriptionAttributes", first, "NotFound: Subscription does not exist");
}

#[test]
fn a_subscription_cannot_be_removed_until_it_is_confirmed() {
    let mut account = Account::new();
    let (_, topic) = account.example("sns_topic", "t");
    let mail = account.ok("sns:Subscribe", subscribing(&topic, "email", "a@example.com"));
    let web = account.ok("sns:Subscribe", subscribing(&topic, "https", "https://example.com"));
    account.wait("1m");
    account.ok("sns:Unsubscribe", web);
    account.refuses("sns:Unsubscribe", mail, "InvalidParameter: Invalid parameter: SubscriptionArn Reason: Cannot");
    let listed = account.ok("sns:ListSubscriptions", json!({}))["Subscriptions"].take();
    assert_eq!((&listed[0]["SubscriptionArn"], &listed[1]), (&json!("PendingConfirmation"), &Value::Null));
}

#[test]
fn a_filter_keeps_to_its_scope_and_limits() {
    let mut account = Account::new();
    let (_, topic) = account.example("sns_topic", "t");
    let subscription = account.ok("sns:Subscribe", subscribing(&topic, "sqs", QUEUE));
    let mut set = |name: &str, value: &str| {
        let input =
            json!({"SubscriptionArn": subscription["SubscriptionArn"], "AttributeName": name, "AttributeValue": value});
        account.call("sns:SetSubscriptionAttributes", input).map(drop).map_err(|error| error.message)
    };
    let nested = r#"{"a":{"b":["c"]}}"#;
    assert!(set("FilterPolicy", nested).unwrap_err().contains("does not support nested"));
    assert!(
        set("FilterPolicy", r#"{"a":[1],"b":[1],"c":[1],"d":[1],"e":[1],"f":[1]}"#).unwrap_err().contains("5 keys")
    );
    set("FilterPolicyScope", "MessageBody").unwrap();
    set("FilterPolicy", nested).unwrap();
    assert!(set("FilterPolicyScope", "MessageAttributes").unwrap_err().contains("does not support nested"));
    set("FilterPolicy", "{}").unwrap();
    let shown = account.ok("sns:GetSubscriptionAttributes", subscription)["Attributes"].take();
    assert_eq!((&shown["FilterPolicy"], &shown["FilterPolicyScope"]), (&Value::Null, &Value::Null));
}

#[test]
fn only_an_endpoint_in_the_account_is_harmless() {
    let (place, danger) =
        (Account::new().place, sns::SERVICE.dangers.iter().find(|own| own.action == "Subscribe").unwrap());
    let endpoints =
        [QUEUE, "arn:aws:sqs:eu-west-1:111122223333:q", "a@example.com", "https://example.com/a:b:c:123456789012"];
    assert_eq!(
        endpoints.map(|endpoint| (danger.when)(&json!({"Endpoint": endpoint}), &place)),
        [false, true, true, true]
    );
}

#[test]
fn a_policy_names_only_sns_actions_and_principals_that_exist() {
    let mut account = Account::new();
    let ((_, topic), (_, role)) = (account.example("sns_topic", "t"), account.example("iam_role", "r"));
    let mut allow = |principal: &str, action: &str| {
        let policy = json!({"Statement": [{"Effect": "Allow", "Principal": {"AWS": principal}, "Action": action}]});
        let input = json!({"TopicArn": topic, "AttributeName": "Policy", "AttributeValue": policy.to_string()});
        account.call("sns:SetTopicAttributes", input).map_err(|error| error.message)
    };
    allow(&role, "SNS:Publish").unwrap();
    assert!(allow(&role, "sqs:SendMessage").unwrap_err().contains("out of service scope"));
    assert!(allow(&format!("{role}-2"), "SNS:Publish").unwrap_err().contains("PrincipalNotFound"));
}
