//! Our requests to moto, and its replies to us.

use chaos_aws_wire::{Call, Error, Service};
use serde_json::{Value, json};

use crate::support::*;

/// Each call's outcome, in order.
fn ask(calls: &[(Call, Value)]) -> Vec<Result<Value, Error>> {
    let request = |(call, input): &(Call, Value)| {
        let (mut head, body) = call.encode_request("eu-west-1", input).unwrap().into_parts();
        sign(&mut head, call.signing_name());
        head.headers.insert("host", head.uri.host().unwrap().parse().unwrap());
        let mut line = message_to_json(&head.headers, &body);
        (line["method"], line["uri"]) = (head.method.as_str().into(), head.uri.to_string().into());
        line
    };
    let replies = witness("moto", &calls.iter().map(request).collect::<Vec<_>>());
    assert_eq!(replies.len(), calls.len());
    let decode = |((call, _), line): (&(Call, Value), &Value)| {
        let (headers, body) = message_from_json(line);
        call.decode_reply(&reply(line["status_code"].as_u64().unwrap() as u16, &headers, body))
    };
    calls.iter().zip(&replies).map(decode).collect()
}

/// Each step is a call, its input, and a pointer into the output with what stands there, or the error's code.
fn steps() -> Value {
    let tags = json!([{"Key": "a b", "Value": "<é&>"}]);
    let queue = "http://sqs.eu-west-1.amazonaws.com/123456789012/q";
    let (bucket, object) = (json!({"Bucket": "bkt"}), json!({"Bucket": "bkt", "Key": "a/b+é"}));
    let key = json!({"TableName": "tbl", "BillingMode": "PAY_PER_REQUEST",
        "KeySchema": [{"AttributeName": "k", "KeyType": "HASH"}],
        "AttributeDefinitions": [{"AttributeName": "k", "AttributeType": "S"}]});
    json!([
        ["ec2:CreateVpc", {"CidrBlock": "10.0.0.0/16", "TagSpecifications": [{"ResourceType": "vpc", "Tags": tags}]}, "/Vpc/Tags", tags],
        ["ec2:DescribeVpcs", {"Filters": [{"Name": "tag:a b", "Values": ["<é&>"]}]}, "/Vpcs/0/IsDefault", false],
        ["ec2:DeleteVpc", {"VpcId": "vpc-0"}, "InvalidVpcID.NotFound"],
        ["ec2:CreateKeyPair", {"KeyName": "k"}, "/KeyName", "k"],
        ["ec2:DeleteKeyPair", {"KeyName": "k"}, "/Nothing", null],
        ["sts:GetCallerIdentity", {}, "/Account", "123456789012"],
        ["iam:CreateRole", {"RoleName": "r", "AssumeRolePolicyDocument": "{}", "Tags": tags}, "/Role/RoleName", "r"],
        ["iam:ListRoleTags", {"RoleName": "r"}, "/Tags", tags],
        ["iam:DeleteRole", {"RoleName": "r"}, "", {}],
        ["iam:GetRole", {"RoleName": "r"}, "NoSuchEntity"],
        ["sqs:CreateQueue", {"QueueName": "q", "tags": {"a": "b"}}, "/QueueUrl", queue],
        ["sqs:ListQueueTags", {"QueueUrl": queue}, "/Tags/a", "b"],
        ["sqs:DeleteQueue", {"QueueUrl": queue}, "", {}],
        ["sqs:GetQueueUrl", {"QueueName": "q"}, "AWS.SimpleQueueService.NonExistentQueue"],
        ["dynamodb:CreateTable", key, "/TableDescription/ItemCount", 0],
        ["logs:CreateLogGroup", {"logGroupName": "g"}, "", {}],
        ["logs:CreateLogGroup", {"logGroupName": "g"}, "ResourceAlreadyExistsException"],
        ["s3:CreateBucket", {"Bucket": "bkt", "CreateBucketConfiguration": {"LocationConstraint": "eu-west-1"}}, "/Nothing", null],
        ["s3:GetBucketLocation", bucket, "/LocationConstraint", "eu-west-1"],
        ["s3:GetBucketTagging", bucket, "NoSuchTagSet"],
        ["s3:PutBucketTagging", {"Bucket": "bkt", "Tagging": {"TagSet": [{"Key": "a", "Value": "b"}]}}, "", {}],
        ["s3:GetBucketTagging", bucket, "/TagSet/0/Value", "b"],
        ["s3:GetBucketVersioning", bucket, "", {}],
        ["s3:GetBucketAcl", bucket, "/Grants/0/Grantee/Type", "CanonicalUser"],
        ["s3:PutObject", {"Bucket": "bkt", "Key": "a/b+é", "Body": "aGk="}, "/Nothing", null],
        ["s3:GetObject", object, "/Body", "aGk="],
        ["s3:HeadObject", object, "/ContentLength", 2],
        ["s3:ListObjectsV2", bucket, "/Contents/0/Key", "a/b+é"],
        ["s3:ListObjectVersions", bucket, "/Versions/0/Size", 2],
        ["s3:DeleteObjects", {"Bucket": "bkt", "Delete": {"Objects": [{"Key": "a/b+é"}]}}, "/Deleted/0/Key", "a/b+é"],
        ["s3:DeleteBucket", bucket, "", {}],
        ["s3:HeadBucket", bucket, "NotFound"],
        ["route53:CreateHostedZone", {"Name": "a.test", "CallerReference": "c"}, "/HostedZone/Name", "a.test."],
        ["route53:GetHostedZone", {"Id": "/hostedzone/Z0"}, "NoSuchHostedZone"],
        ["lambda:GetFunction", {"FunctionName": "f"}, "ResourceNotFoundException"],
        ["apigatewayv2:CreateApi", {"Name": "a", "ProtocolType": "HTTP"}, "/Name", "a"],
        ["scheduler:CreateScheduleGroup", {"Name": "g"}, "/Nothing", null],
        ["scheduler:DeleteScheduleGroup", {"Name": "g"}, "", {}],
    ])
}

#[test]
fn moto_understands_our_requests_and_we_its_replies() {
    if !has("moto") {
        return;
    }
    let steps = steps();
    let steps = steps.as_array().unwrap();
    let calls: Vec<_> = steps.iter().map(|step| (call(step[0].as_str().unwrap()), step[1].clone())).collect();
    let wrong = steps.iter().zip(ask(&calls)).filter(|(step, outcome)| match outcome {
        Ok(output) => step.get(3) != Some(output.pointer(step[2].as_str().unwrap()).unwrap_or(&Value::Null)),
        Err(error) => !matches!(error, Error::Api(error) if step[2] == error.code),
    });
    assert_none(&wrong.map(|(step, outcome)| format!("{}: {outcome:?}", step[0])).collect::<Vec<_>>());
}

#[test]
#[ignore = "loads all of moto's services"]
fn every_listing_that_moto_answers_is_taken_for_a_reply() {
    if !has("moto") {
        return;
    }
    let operations = Service::all().iter().filter(|service| service.has_shapes()).flat_map(Service::operations);
    let listings = operations.filter(|operation| {
        // moto has no directory buckets, and answers with the others.
        operation.name() != "ListDirectoryBuckets"
            && ["List", "Describe", "Get"].iter().any(|verb| operation.name().starts_with(verb))
            && operation.input().unwrap().members().iter().all(|member| !member.required)
    });
    let calls: Vec<_> = listings.map(|operation| (Call::new(operation), json!({}))).collect();
    let outcomes = ask(&calls);
    let answered = outcomes.iter().flatten().count();
    let refused = calls.iter().zip(outcomes).filter_map(|((call, _), outcome)| match outcome {
        Ok(_) | Err(Error::Api(_)) => None,
        // What moto lacks, it answers with its web framework's error page.
        Err(Error::NotAReply { found, .. }) if found.starts_with("HTTP") => None,
        Err(error) => Some(format!("{call}: {error}")),
    });
    assert_none(&refused.collect::<Vec<_>>());
    assert!(answered > 150, "moto answered only {answered}");
}
