//! The things that are made for a program to find. They agree with each other: one network, with a subnet per zone.

use std::sync::LazyLock;

use base64::prelude::*;
use serde_json::{Value, json};

pub const NAME: &str = "chaos-stand-in";
pub const DOMAIN: &str = "stand-in.test";
pub const ARCHIVE: &str = "chaos-stand-in.zip";
/// A ZIP archive with one empty file, `a`.
pub const ARCHIVE_BYTES: &[u8] = b"PK\x03\x04\x0a\0\0\0\0\0\0\0\x21\0\0\0\0\0\0\0\0\0\0\0\0\0\x01\0\0\0a\
    PK\x01\x02\x0a\0\x0a\0\0\0\0\0\0\0\x21\0\0\0\0\0\0\0\0\0\0\0\0\0\x01\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0a\
    PK\x05\x06\0\0\0\0\x01\0\x01\0\x2f\0\0\0\x1f\0\0\0\0\0";

/// The lookups by which a fitted module finds those whose ids the cloud chooses.
#[rustfmt::skip]
const LOOKUPS: &[(&str, &str)] = &[
    ("aws_vpc", r#"tags = { Name = "chaos-stand-in" }"#),
    ("aws_subnet", "count = 3\ncidr_block = \"10.0.24${count.index}.0/24\"\ntags = { Name = \"chaos-stand-in\" }"),
    ("aws_security_group", r#"name = "chaos-stand-in""#),
    ("aws_route_table", r#"tags = { Name = "chaos-stand-in" }"#),
    ("aws_internet_gateway", r#"tags = { Name = "chaos-stand-in" }"#),
    ("aws_ami", "most_recent = true\nowners = [\"amazon\"]\nname_regex = \"^al2023-ami-2.*x86_64$\""),
    ("aws_kms_alias", r#"name = "alias/chaos-stand-in""#),
    ("aws_route53_zone", r#"tags = { Name = "chaos-stand-in" }"#),
    ("aws_wafv2_web_acl", "name = \"chaos-stand-in\"\nscope = \"REGIONAL\""),
    ("aws_acm_certificate", "domain = \"stand-in.test\"\nkey_types = [\"EC_prime256v1\", \"EC_secp384r1\"]"),
];

/// One call. In its parameters, `$name` is the id that the call saved under that name has made.
#[derive(Clone, Debug)]
pub struct StandIn {
    pub action: &'static str,
    pub params: Value,
    pub save: &'static str,
}

fn call(save: &'static str, action: &'static str, params: Value) -> StandIn {
    StandIn { action, params, save }
}

/// The lookups that a module's fitted code refers to.
pub fn lookups_for(code: &str) -> String {
    let used = LOOKUPS.iter().filter(|(kind, _)| code.contains(&format!("data.{kind}.chaos_stand_in")));
    used.map(|(kind, arguments)| format!("data \"{kind}\" \"chaos_stand_in\" {{\n{arguments}\n}}\n")).collect()
}

fn network(region: &str) -> Vec<StandIn> {
    let named = |kind: &str| json!([{"ResourceType": kind, "Tag": [{"Key": "Name", "Value": NAME}]}]);
    let mut calls = vec![
        call("vpc", "CreateVpc", json!({"CidrBlock": "10.0.0.0/16", "TagSpecification": named("vpc")})),
        call("", "ModifyVpcAttribute", json!({"VpcId": "$vpc", "EnableDnsHostnames": {"Value": true}})),
        call("gateway", "CreateInternetGateway", json!({"TagSpecification": named("internet-gateway")})),
        call("", "AttachInternetGateway", json!({"VpcId": "$vpc", "InternetGatewayId": "$gateway"})),
        call("", "CreateRouteTable", json!({"VpcId": "$vpc", "TagSpecification": named("route-table")})),
        call("", "CreateSecurityGroup", json!({"VpcId": "$vpc", "GroupName": NAME, "GroupDescription": NAME})),
    ];
    calls.extend(["a", "b", "c"].iter().enumerate().map(|(number, letter)| {
        let (range, zone) = (format!("10.0.24{number}.0/24"), format!("{region}{letter}"));
        call(
            "",
            "CreateSubnet",
            json!({"VpcId": "$vpc", "CidrBlock": range, "AvailabilityZone": zone, "TagSpecification": named("subnet")}),
        )
    }));
    calls
}

/// It is imported, since one that is requested would wait for its validation.
fn certificate() -> Option<StandIn> {
    static PEMS: LazyLock<Option<[String; 2]>> = LazyLock::new(|| {
        let (mut params, key) = (
            rcgen::CertificateParams::new([DOMAIN.into(), format!("*.{DOMAIN}")]).ok()?,
            rcgen::KeyPair::generate().ok()?,
        );
        params.distinguished_name.push(rcgen::DnType::CommonName, DOMAIN);
        Some([params.self_signed(&key).ok()?.pem(), key.serialize_pem()].map(|pem| BASE64_STANDARD.encode(pem)))
    });
    let [certificate, key] = PEMS.as_ref()?;
    Some(call("", "acm:ImportCertificate", json!({"Certificate": certificate, "PrivateKey": key})))
}

/// Those that fitted code refers to.
pub fn named_in(code: &str, region: &str, domain: &str) -> Vec<StandIn> {
    let looks_up = |kinds: &[&str]| kinds.iter().any(|kind| code.contains(&format!("data.aws_{kind}.chaos_stand_in")));
    let named = |what: &str| Some(format!("{NAME}-{what}")).filter(|name| code.contains(name));
    let mut calls = Vec::new();
    if looks_up(&["vpc", "subnet", "security_group", "route_table", "internet_gateway"]) {
        calls.extend(network(region));
    }
    if looks_up(&["kms_alias"]) {
        // A key with the default policy would not serve a log group.
        let statement = json!({"Effect": "Allow", "Principal": {"AWS": "*"}, "Action": "kms:*", "Resource": "*"});
        let policy = json!({"Version": "2012-10-17", "Statement": [statement]});
        calls.push(call("key", "kms:CreateKey", json!({"Policy": policy.to_string()})));
        calls.push(call("", "kms:CreateAlias", json!({"AliasName": format!("alias/{NAME}"), "TargetKeyId": "$key"})));
    }
    if looks_up(&["route53_zone"]) {
        calls.push(call("zone", "route53:CreateHostedZone", json!({"Name": domain, "CallerReference": NAME})));
        let tags =
            json!({"ResourceType": "hostedzone", "ResourceId": "$zone", "AddTags": [{"Key": "Name", "Value": NAME}]});
        calls.push(call("", "route53:ChangeTagsForResource", tags));
    }
    if looks_up(&["wafv2_web_acl"]) {
        let shown = json!({"SampledRequestsEnabled": false, "CloudWatchMetricsEnabled": false, "MetricName": NAME});
        let acl = json!({"Name": NAME, "Scope": "REGIONAL", "DefaultAction": {"Allow": {}}, "VisibilityConfig": shown});
        calls.push(call("", "wafv2:CreateWebACL", acl));
    }
    calls.extend(looks_up(&["acm_certificate"]).then(certificate).flatten());
    let location = Some(json!({"LocationConstraint": region})).filter(|_| region != "us-east-1");
    calls.extend(
        named("bucket")
            .map(|name| call("", "s3:CreateBucket", json!({"Bucket": name, "CreateBucketConfiguration": location}))),
    );
    calls.extend(named("topic").map(|name| call("", "sns:CreateTopic", json!({"Name": name}))));
    calls.extend(named("queue").map(|name| call("", "sqs:CreateQueue", json!({"QueueName": name}))));
    calls.extend(named("logs").map(|name| call("", "logs:CreateLogGroup", json!({"logGroupName": name}))));
    calls
}
