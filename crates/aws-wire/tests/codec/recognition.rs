//! Telling calls apart, where botocore's requests do not show it.

use chaos_aws_wire::Protocol::{Cbor, Ec2, Json10, Json11, Query, RestJson};
use chaos_aws_wire::{Call, Error, Protocol, Scope};
use serde_json::json;

use crate::support::*;

fn found(signing_name: &str, line: &str, headers: &[(&str, &str)], body: &str) -> (String, Protocol) {
    let call = Call::recognise(&head(signing_name, line, headers), body.as_bytes());
    (call.to_string(), call.protocol())
}

#[test]
fn services_that_share_a_signing_name_are_told_apart_at_any_endpoint() {
    let form = |name, agent, body| found(name, "POST /", &[FORM, ("user-agent", agent)], body).0;
    assert_eq!(form("elasticloadbalancing", "", "Action=AddTags&Version=2012-06-01"), "elb:AddTags");
    assert_eq!(form("elasticloadbalancing", "", "Action=AddTags&Version=2015-12-01"), "elbv2:AddTags");
    let cluster = "Action=CreateDBCluster&Version=2014-10-31";
    assert_eq!(form("rds", "Boto3/1", cluster), "rds:CreateDBCluster");
    assert_eq!(form("rds", "aws-sdk-go-v2/1 api/neptune#1.2", cluster), "neptune:CreateDBCluster");
    assert_eq!(form("rds", "aws-sdk-go-v2/1 api/docdb/1.2", cluster), "docdb:CreateDBCluster");
    assert_eq!(form("ses", "", "Action=SendEmail&Version=2010-12-01"), "ses:SendEmail");
    assert_eq!(found("ses", "POST /v2/email/outbound-emails", &[], "").0, "sesv2:SendEmail");
    assert_eq!(found("apigateway", "GET /v2/tags/arn", &[], "").0, "apigatewayv2:GetTags");
    assert_eq!(found("apigateway", "GET /tags/arn", &[], "").0, "apigateway:GetTags");
    let target = [("x-amz-target", "DynamoDBStreams_20120810.ListStreams")];
    assert_eq!(found("dynamodb", "POST /", &target, "").0, "dynamodbstreams:ListStreams");
    assert_eq!(
        found("s3", "GET /v20180820/tags/arn", &[("x-amz-account-id", "1")], "").0,
        "s3control:ListTagsForResource"
    );
    assert_eq!(found("s3", "GET /v20180820/tags/arn", &[], "").0, "s3:GetObject");
}

#[test]
fn what_the_models_lack_still_has_a_name_and_a_protocol() {
    let json = [("x-amz-target", "AmazonSQS.Novelty"), ("content-type", "application/x-amz-json-1.0")];
    let cbor = [("smithy-protocol", "rpc-v2-cbor")];
    for (found, name, protocol) in [
        (found("ec2", "POST /", &[FORM], "Action=Novelty"), "ec2:Novelty", Ec2),
        (found("iam", "GET /?Action=Novelty", &[], ""), "iam:Novelty", Query),
        (found("sqs", "POST /", &json, ""), "sqs:Novelty", Json10),
        (found("monitoring", "POST /service/Granite/operation/Novelty", &cbor, ""), "cloudwatch:Novelty", Cbor),
        (found("lambda", "GET /2099-01-01/novelties", &[], ""), "lambda:?", RestJson),
        (found("brand-new", "POST /", &[("x-amz-target", "New.Novelty")], ""), "brand-new:Novelty", Json11),
        (found("", "GET /", &[], ""), "?:?", RestJson),
    ] {
        assert_eq!(found, (name.into(), protocol));
    }
}

#[test]
fn an_unsigned_request_is_known_by_its_host_target_or_version() {
    let sts = "Action=AssumeRoleWithWebIdentity&Version=2011-06-15";
    assert_eq!(found("", "POST /", &[FORM], sts), ("sts:AssumeRoleWithWebIdentity".into(), Query));
    assert_eq!(found("", "POST /", &[FORM], "Action=DescribeVpcs"), ("ec2:DescribeVpcs".into(), Ec2));
    assert_eq!(found("", "POST /", &[("x-amz-target", "TrentService.ListKeys")], "").0, "kms:ListKeys");
    assert_eq!(found("", "GET /clusters", &[("host", "eks.eu-west-1.amazonaws.com:443")], "").0, "eks:ListClusters");
    assert_eq!(found("", "GET https://b.s3.amazonaws.com/k", &[], "").0, "s3:GetObject");
}

#[test]
fn a_request_that_says_two_things_is_neither() {
    assert_eq!(found("ec2", "POST /?Action=DeleteVpc", &[FORM], "Action=DescribeVpcs").0, "ec2:?");
    assert_eq!(found("sqs", "POST /?Action=ListQueues", &[("x-amz-target", "AmazonSQS.DeleteQueue")], "").0, "sqs:?");
    let error = decode(&head("ec2", "POST /", &[FORM]), b"Action=DeleteVpc&VpcId=a&VpcId=b").unwrap_err();
    assert_eq!(error.to_string(), "VpcId is given twice");
    // AWS routes a REST call by its method and path, whatever else it claims to be.
    assert_eq!(found("s3", "DELETE /b/k?x-id=GetObject&Action=GetObject", &[], "").0, "s3:DeleteObject");
    let target = [("x-amz-target", "Lambda.GetFunction")];
    assert_eq!(found("lambda", "DELETE /2015-03-31/functions/f", &target, "").0, "lambda:DeleteFunction");
}

#[test]
fn only_a_form_needs_its_body() {
    assert!(Call::needs_body(&head("iam", "POST /", &[FORM])));
    assert!(!Call::needs_body(&head("s3", "PUT /b/k", &[FORM])));
    assert!(!Call::needs_body(&head("lambda", "POST /2015-03-31/functions/f/invocations", &[FORM])));
    assert!(!Call::needs_body(&head("sqs", "POST /", &[("x-amz-target", "AmazonSQS.ListQueues")])));
}

#[test]
fn old_clients_speak_query_to_sqs() {
    let body =
        "Action=CreateQueue&QueueName=q&Attribute.1.Name=DelaySeconds&Attribute.1.Value=5&Tag.1.Key=a&Tag.1.Value=";
    let input = decode(&head("sqs", "POST /", &[FORM]), body.as_bytes());
    assert_eq!(input, Ok(json!({"QueueName": "q", "Attributes": {"DelaySeconds": "5"}, "tags": {"a": ""}})));
    let list = call("sqs:ListQueues").speaking(Query).unwrap().encode_reply(&json!({"QueueUrls": ["a", "b"]}), "id");
    assert!(text(list.unwrap().body()).contains("<ListQueuesResult><QueueUrl>a</QueueUrl><QueueUrl>b</QueueUrl></"));
    assert!(matches!(decode(&head("sqs", "POST /", &[FORM]), b"Action=Novelty"), Err(Error::UnknownOperation(_))));
}

#[test]
fn a_scope_comes_from_the_header_or_the_query() {
    let scope = |head| Scope::of(&head).map(|scope| (scope.region, scope.signing_name, scope.presigned));
    assert_eq!(scope(head("sqs", "GET /", &[])), Some(("eu-west-1".into(), "sqs".into(), false)));
    let presigned = "GET /b/k?X-Amz-Credential=AKID%2F20260102%2Fus-east-2%2Fs3%2Faws4_request";
    assert_eq!(scope(head("", presigned, &[])), Some(("us-east-2".into(), "s3".into(), true)));
    let any_region =
        [("authorization", "AWS4-ECDSA-P256-SHA256 Credential=AKID/20260102/s3/aws4_request, Signature=0")];
    assert_eq!(scope(head("", "GET /", &any_region)), Some(("*".into(), "s3".into(), false)));
    assert_eq!(scope(head("", "GET /", &[("authorization", "Bearer token")])), None);
}
