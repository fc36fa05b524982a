//! What the models say.

use std::collections::HashSet;
use std::process::Command;

use chaos_aws_wire::{Kind, Service, Shape};
use serde_json::json;

use crate::support::*;

#[test]
fn every_model_can_be_read() {
    let mut pending: Vec<&Shape> = Vec::new();
    for service in Service::all() {
        for operation in service.operations() {
            assert_eq!(service.operation(operation.name()), Some(operation));
            assert_eq!(operation.input().is_ok(), service.has_shapes());
            assert!(operation.errors().all(|error| !error.code().is_empty()));
            pending.extend(operation.input().into_iter().chain(operation.output()));
        }
    }
    let mut seen = HashSet::new();
    while let Some(shape) = pending.pop() {
        if seen.insert(std::ptr::from_ref(shape)) {
            pending.extend(
                shape.members().iter().map(|member| member.shape()).chain(shape.element()).chain(shape.key_shape()),
            );
        }
    }
    assert!(seen.len() > 10_000);
}

#[test]
#[ignore = "reduces every model again"]
fn the_models_are_what_the_script_writes() {
    if has("botocore") {
        let script = concat!(env!("CARGO_MANIFEST_DIR"), "/../../ci/reduce-models.py");
        assert!(Command::new("python3").args([script, "--check"]).status().unwrap().success());
    }
}

#[test]
fn a_service_is_found_by_id_or_signing_name() {
    let ids = ["states", "monitoring", "elasticloadbalancing", "elb", "s3", "rds"]
        .map(|name| Service::named(name).unwrap().id());
    assert_eq!(ids, ["stepfunctions", "cloudwatch", "elbv2", "elb", "s3", "rds"]);
    assert_eq!(Service::named("nothing"), None);
}

#[test]
fn hosts_follow_the_partition_and_global_services_sign_for_one_region() {
    for (id, region, host, signing_region) in [
        ("ec2", "eu-west-1", "ec2.eu-west-1.amazonaws.com", "eu-west-1"),
        ("ecr", "cn-north-1", "api.ecr.cn-north-1.amazonaws.com.cn", "cn-north-1"),
        ("sts", "us-gov-east-1", "sts.us-gov-east-1.amazonaws.com", "us-gov-east-1"),
        ("iam", "eu-west-1", "iam.amazonaws.com", "us-east-1"),
        ("iam", "cn-northwest-1", "iam.cn-north-1.amazonaws.com.cn", "cn-north-1"),
        ("route53", "us-gov-east-1", "route53.us-gov.amazonaws.com", "us-gov-west-1"),
    ] {
        let service = Service::named(id).unwrap();
        assert_eq!((&*service.host(region), service.signing_region(region)), (host, signing_region));
    }
}

#[test]
fn traits_are_kept() {
    let operation = |name| call(name).operation().unwrap();
    assert_eq!(operation("ec2:CreateNatGateway").token_member(), Some("ClientToken"));
    assert_eq!(operation("iam:CreateRole").token_member(), None);
    let pages = operation("iam:ListRoles").paginator().unwrap();
    assert_eq!(
        [&pages.input_tokens[0], &pages.results[0], pages.more.as_ref().unwrap()],
        ["Marker", "Roles", "IsTruncated"]
    );
    assert!(operation("sts:AssumeRole").output_holds("SecretAccessKey"));
    assert!(!operation("dynamodb:GetItem").output_holds("SecretAccessKey"));
    assert!(operation("s3:PutObject").streams_request() && !operation("s3:PutObject").streams_reply());
    assert!(operation("logs:StartLiveTail").streams_reply() && operation("polly:SynthesizeSpeech").streams_reply());
    let name = operation("iam:CreateRole").input().unwrap().member("RoleName").unwrap();
    assert_eq!((name.required, name.shape().kind, name.shape().max), (true, Kind::String, Some(64.0)));
}

#[test]
fn flat_parameters_and_values_convert_both_ways() {
    let operation = call("ec2:DescribeVpcs").operation().unwrap();
    let value = json!({"Filters": [{"Name": "a", "Values": ["x", "y"]}], "MaxResults": 5});
    let form = [("Filter.1.Name", "a"), ("Filter.1.Value.1", "x"), ("Filter.1.Value.2", "y"), ("MaxResults", "5")];
    assert_eq!(operation.input_to_form(&value).unwrap(), form.map(|(name, value)| (name.into(), value.into())));
    assert_eq!(operation.input_from_form(form).unwrap(), value);
    let sparse = [("VpcId.10", "c"), ("VpcId.2", "b"), ("Filter.1.Value", "x"), ("Action", "DescribeVpcs")];
    assert_eq!(
        operation.input_from_form(sparse).unwrap(),
        json!({"VpcIds": ["b", "c"], "Filters": [{"Values": ["x"]}]})
    );
}

#[test]
fn a_value_that_does_not_fit_is_refused_with_its_place() {
    let problem = |name, input| call(name).encode_request("eu-west-1", &input).unwrap_err().to_string();
    assert_eq!(problem("ec2:DescribeVpcs", json!({"Filter": []})), "Filter is not a member; did you mean Filters?");
    assert_eq!(problem("ec2:DescribeVpcs", json!({"Filters": [{"Values": "x"}]})), "Filters.0.Values must be a list");
    assert_eq!(problem("sqs:ListQueues", json!({"MaxResults": "many"})), "MaxResults must be an integer");
    assert_eq!(problem("s3:DeleteObject", json!({"Bucket": "b", "Key": ""})), "Key is required");
    assert_eq!(
        problem("s3control:ListJobs", json!({"AccountId": "a.test/"})),
        "AccountId must be letters, digits and dashes"
    );
    assert_eq!(problem("glue:GetJobs", json!({})), "the members of glue:GetJobs are not modelled");
}

#[test]
fn redaction_hides_secrets_and_unknown_members_and_drops_payloads() {
    let input = |name, value| call(name).operation().unwrap().input().unwrap().redact(&value);
    let secret = json!({"Name": "n", "SecretString": "s", "$unknown": {"json": [["New", "s"]]}});
    assert_eq!(
        input("secretsmanager:CreateSecret", secret),
        json!({"Name": "n", "SecretString": "***", "$unknown": "***"})
    );
    let object = json!({"Key": "k", "Body": "aGk=", "SSECustomerKey": "s"});
    assert_eq!(input("s3:PutObject", object), json!({"Key": "k", "SSECustomerKey": "***"}));
    let token = |token| json!({"authorizationData": [{"authorizationToken": token, "proxyEndpoint": "e"}]});
    assert_eq!(
        call("ecr:GetAuthorizationToken").operation().unwrap().output().unwrap().redact(&token("s")),
        token("***")
    );
}
