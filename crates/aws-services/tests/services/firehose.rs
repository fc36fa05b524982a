use chaos_aws_services::path::merged;
use chaos_aws_services::services::firehose::stream;
use serde_json::{Value, json};

use crate::account::Account;

fn destination(account: &mut Account) -> Value {
    json!({"RoleARN": account.example("iam_role", "delivery").1, "BucketARN": "arn:aws:s3:::data"})
}

fn create(destination: Value) -> Value {
    json!({"DeliveryStreamName": "s", "ExtendedS3DestinationConfiguration": destination})
}

#[test]
fn a_stream_cannot_go_while_it_is_made_and_keeps_its_name_while_it_goes() {
    let mut account = Account::new();
    let (input, named) = (create(destination(&mut account)), json!({"DeliveryStreamName": "s"}));
    account.ok("firehose:CreateDeliveryStream", input.clone());
    account.refuses("firehose:DeleteDeliveryStream", named.clone(), "ResourceInUseException");
    account.wait("2m");
    account.ok("firehose:DeleteDeliveryStream", named);
    account.refuses("firehose:CreateDeliveryStream", input.clone(), "ResourceInUseException");
    account.wait("2m");
    account.ok("firehose:CreateDeliveryStream", input);
}

#[test]
fn a_destination_is_checked() {
    let mut account = Account::new();
    let plain = destination(&mut account);
    for (wrong, expected) in [
        (json!({"RoleARN": "arn:aws:iam::123456789012:role/absent"}), "Firehose is unable to assume role"),
        (json!({"Prefix": "!{timestamp:yyyy}/"}), "ErrorOutputPrefix"),
        (
            json!({"DynamicPartitioningConfiguration": {"Enabled": true}, "BufferingHints": {"SizeInMBs": 5}}),
            "BufferingHints",
        ),
    ] {
        let expected = format!("InvalidArgumentException: {expected}");
        account.refuses("firehose:CreateDeliveryStream", create(merged(plain.clone(), &wrong)), &expected);
    }
}

#[test]
fn an_update_needs_the_current_version_and_keeps_what_it_leaves_out() {
    let mut account = Account::new();
    account.example("kinesis_firehose_delivery_stream", "s");
    let shown = |account: &mut Account| {
        account.read(&stream::KIND, "s").unwrap()["Destinations"][0]["ExtendedS3DestinationDescription"].take()
    };
    let (before, changed) = (shown(&mut account), json!({"Prefix": "new/"}));
    let update = json!({
        "DeliveryStreamName": "s", "CurrentDeliveryStreamVersionId": "1", "DestinationId": "destinationId-000000000001",
        "ExtendedS3DestinationUpdate": changed,
    });
    account.ok("firehose:UpdateDestination", update.clone());
    account.refuses("firehose:UpdateDestination", update, "ConcurrentModificationException");
    assert_eq!(shown(&mut account), merged(before, &changed));
}
