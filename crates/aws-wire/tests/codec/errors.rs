//! Errors' codes, statuses and envelopes.

use chaos_aws_wire::{ApiError, Call, Protocol, Service};

use crate::support::*;

#[test]
fn a_query_compatible_error_has_both_its_names_whichever_is_given() {
    let legacy = "AWS.SimpleQueueService.NonExistentQueue";
    for code in ["QueueDoesNotExist", legacy] {
        let error = ApiError::new(400, code, "m");
        let json = call("sqs:GetQueueUrl").encode_error(&error, "id");
        assert_eq!(json.body(), r#"{"__type":"com.amazonaws.sqs#QueueDoesNotExist","message":"m"}"#);
        assert_eq!(json.headers()["x-amzn-query-error"], format!("{legacy};Sender"));
        let query = call("sqs:GetQueueUrl").speaking(Protocol::Query).unwrap().encode_error(&error, "id");
        assert!(text(query.body()).contains(&format!("<Code>{legacy}</Code>")));
    }
}

#[test]
fn each_protocol_has_its_own_envelope() {
    let error = ApiError::new(404, "Gone", "m");
    let root = |name| text(call(name).encode_error(&error, "id").body()).rsplit("</").next().unwrap().to_owned();
    let names =
        ["ec2:DeleteVpc", "iam:GetRole", "s3:GetObject", "s3control:ListJobs", "route53:GetChange", "s3:HeadObject"];
    assert_eq!(names.map(root), ["Response>", "ErrorResponse>", "Error>", "ErrorResponse>", "ErrorResponse>", ""]);
    let cbor = call("cloudwatch:ListMetrics").speaking(Protocol::Cbor).unwrap().encode_error(&error, "id");
    assert_eq!(cbor.headers()["smithy-protocol"], "rpc-v2-cbor");
    let unknown = Call::recognise(&head("brand-new", "GET /things", &[]), b"");
    assert_eq!(unknown.encode_error(&error, "id").headers()["x-amzn-errortype"], "Gone");
}

#[test]
fn any_text_may_be_a_code() {
    let call = call("lambda:GetFunction");
    let error = ApiError::new(400, "Déjà", "m");
    assert_eq!(call.decode_error(&call.encode_error(&error, "é\r\n")), Some(error));
}

#[test]
fn errors_are_read_as_aws_writes_them() {
    let code = |name, headers: &[(&str, &str)], body: &'static str| {
        call(name).decode_error(&reply(404, headers, body)).unwrap().code
    };
    let typed = [("x-amzn-errortype", "ResourceNotFoundException:http://internal.amazon.com/coral/")];
    assert_eq!(code("lambda:GetFunction", &typed, "{}"), "ResourceNotFoundException");
    assert_eq!(code("dynamodb:GetItem", &[], r#"{"__type":"com.amazonaws.dynamodb.v20120810#Gone"}"#), "Gone");
    assert_eq!(
        code("route53:GetChange", &[], "<InvalidChangeBatch><Messages/></InvalidChangeBatch>"),
        "InvalidChangeBatch"
    );
    assert_eq!(code("s3:HeadBucket", &[REQUEST_ID], ""), "NotFound");
    assert_eq!(code("s3:HeadBucket", &[], ""), "Http404");
    assert_eq!(code("ec2:DescribeVpcs", &[], "<html/>"), "Http404");
}

#[test]
fn statuses_come_from_the_model_or_from_custom() {
    for (id, code, status) in [
        ("iam", "NoSuchEntity", 404),
        ("iam", "EntityAlreadyExistsException", 409),
        ("lambda", "ResourceConflictException", 409),
        ("lambda", "AccessDeniedException", 403),
        ("logs", "ResourceNotFoundException", 400),
        ("logs", "ServiceUnavailableException", 500),
        ("s3", "BucketNotEmpty", 409),
        ("s3", "NoSuchTagSet", 404),
        ("ec2", "InvalidVpcID.NotFound", 400),
        ("ec2", "RequestLimitExceeded", 503),
    ] {
        assert_eq!(Service::named(id).unwrap().status_of(code), status, "{id} {code}");
    }
}

#[test]
fn each_service_throttles_with_its_own_code() {
    for (status, code, ids) in [
        (503, "RequestLimitExceeded", "ec2"),
        (503, "SlowDown", "s3"),
        (403, "RequestThrottled", "sqs"),
        (429, "TooManyRequestsException", "lambda apigateway apigatewayv2 s3control"),
        (429, "ThrottlingException", "eks scheduler"),
        (400, "Throttling", "iam sts route53 elbv2 sns rds cloudwatch cloudfront autoscaling"),
        (
            400,
            "ThrottlingException",
            "logs ssm kms secretsmanager events ecs acm ecr dynamodb application-autoscaling states",
        ),
    ] {
        for id in ids.split(' ') {
            let error = Service::named(id).unwrap().throttling();
            assert_eq!((error.status, &*error.code), (status, code), "{id}");
        }
    }
}
