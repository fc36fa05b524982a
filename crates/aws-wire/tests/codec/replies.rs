//! Whose reply it is, and replies without a model.

use chaos_aws_wire::{Call, Error, Service, untyped};
use serde_json::json;

use crate::support::*;

#[test]
fn no_operation_takes_a_strangers_answer_for_its_reply() {
    let html = ("content-type", "text/html");
    let strangers = [
        reply(200, &[html], "<html><body>Please log in</body></html>"),
        reply(200, &[html], "<!DOCTYPE html><p>Please log in"),
        reply(200, &[], "<SomethingElseResponse><vpcSet/></SomethingElseResponse>"),
        reply(200, &[("content-type", "application/json")], r#"{"login": true}"#),
        reply(200, &[], "{}"),
        reply(200, &[], ""),
        reply(302, &[REQUEST_ID, ("location", "/login")], ""),
        reply(301, &[REQUEST_ID], "<Error><Code>PermanentRedirect</Code></Error>"),
        reply(404, &[html], "<html>Not Found</html>"),
        reply(404, &[("content-type", "application/json")], r#"{"code": "NotFoundException"}"#),
    ];
    let operations = Service::all().iter().filter(|service| service.has_shapes()).flat_map(Service::operations);
    for call in operations.map(Call::new).flat_map(in_each_protocol) {
        for stranger in &strangers {
            let outcome = call.decode_reply(stranger);
            assert!(matches!(outcome, Err(Error::NotAReply { .. })), "{call} took {stranger:?} for {outcome:?}");
        }
    }
}

#[test]
fn a_request_id_does_not_make_another_document_a_reply() {
    let refusal =
        |name, body: &'static str| call(name).decode_reply(&reply(200, &[REQUEST_ID], body)).unwrap_err().to_string();
    let other = "<DescribeSubnetsResponse/>";
    assert_eq!(
        refusal("ec2:DescribeVpcs", other),
        "not a reply to ec2:DescribeVpcs: a document named <DescribeSubnetsResponse>"
    );
    assert_eq!(
        refusal("iam:ListRoles", "<ListRolesResponse/>"),
        "not a reply to iam:ListRoles: it has no <ListRolesResult>"
    );
    assert_eq!(
        refusal("s3:ListBuckets", "<ListBucketResult/>"),
        "not a reply to s3:ListBuckets: a document named <ListBucketResult>"
    );
    assert_eq!(refusal("s3:ListBuckets", ""), "not a reply to s3:ListBuckets: it has no body");
    assert_eq!(refusal("sqs:ListQueues", "[]"), "not a reply to sqs:ListQueues: it is not a JSON object");
}

#[test]
fn empty_lists_are_kept_and_an_odd_number_does_not_hide_a_listing() {
    let body = "<DescribeVpcsResponse><vpcSet>\n<item><isDefault>None</isDefault><tagSet/></item></vpcSet></DescribeVpcsResponse>";
    let vpc = json!({"Tags": [], "$unknown": {"xml": [["isDefault", "<isDefault>None</isDefault>"]]}});
    assert_eq!(call("ec2:DescribeVpcs").decode_reply(&reply(200, &[], body)), Ok(json!({"Vpcs": [vpc]})));
}

#[test]
fn timestamps_of_every_form_read_as_utc() {
    for time in ["2026-01-02T03:04:05.000Z", "2026-01-02T05:04:05+02:00", "2026-01-02 03:04:05", "1767323045"] {
        let body = format!(
            "<GetRoleResponse><GetRoleResult><Role><CreateDate>{time}</CreateDate></Role></GetRoleResult></GetRoleResponse>"
        );
        let output = call("iam:GetRole").decode_reply(&reply(200, &[], body)).unwrap();
        assert_eq!(output["Role"]["CreateDate"], "2026-01-02T03:04:05Z", "{time}");
    }
}

#[test]
fn an_untyped_reply_is_read_by_the_model_and_without_it() {
    let (ec2, sts) = (call("ec2:DescribeVpcs"), call("sts:GetCallerIdentity"));
    let answer = ec2.encode_untyped_reply(
        &json!({"vpcSet": [{"vpcId": "<&\0>", "isDefault": true, "tagSet": [], "state": null}]}),
        "id",
    );
    assert_eq!(ec2.decode_reply(&answer), Ok(json!({"Vpcs": [{"VpcId": "<&>", "IsDefault": true, "Tags": []}]})));
    let content = json!({"requestId": "id", "vpcSet": [{"vpcId": "<&>", "isDefault": "true", "tagSet": ""}]});
    assert_eq!(untyped::parse(answer.body()).unwrap(), content);
    assert_eq!(ec2.decode_untyped_reply(&answer).unwrap(), content);
    assert!(matches!(sts.decode_untyped_reply(&answer), Err(Error::NotAReply { .. })));
    let identity = json!({"Account": "1"});
    assert_eq!(sts.decode_untyped_reply(&sts.encode_untyped_reply(&identity, "id")).unwrap(), identity);
}
