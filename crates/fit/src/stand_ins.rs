//! The things that are made for a program to find. They agree with each other: one network, with a subnet per zone.

use std::sync::LazyLock;

use base64::prelude::*;
use itertools::Itertools;
use regex::Regex;
use serde_json::{Value, json};

use crate::subnets::{self, ZONES};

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
    ("aws_subnet", "count = {subnets}\ncidr_block = \"10.0.24${count.index}.0/24\"\ntags = { Name = \"chaos-stand-in\" }"),
    ("aws_security_group", r#"name = "chaos-stand-in""#),
    ("aws_route_table", r#"tags = { Name = "chaos-stand-in" }"#),
    ("aws_internet_gateway", r#"tags = { Name = "chaos-stand-in" }"#),
    // The image of AWS's examples, which fits an instance of any architecture.
    ("aws_ami", "owners = [\"amazon\"]\nfilter {\nname = \"image-id\"\nvalues = [\"ami-12345678\"]\n}"),
    ("aws_kms_alias", r#"name = "alias/chaos-stand-in""#),
    ("aws_route53_zone", "name = \"{domain}\"\ntags = { Name = \"chaos-stand-in\" }"),
    ("aws_lb", r#"name = "chaos-stand-in""#),
    ("aws_lb_target_group", r#"name = "chaos-stand-in""#),
    ("aws_lb_listener", "port = 8642\nload_balancer_arn = data.aws_lb.{self}.arn"),
    ("aws_wafv2_web_acl", "name = \"chaos-stand-in\"\nscope = \"REGIONAL\""),
    ("aws_acm_certificate", "domain = \"stand-in.test\"\nkey_types = [\"EC_prime256v1\", \"EC_secp384r1\"]"),
];

const FIRST_TIER: [&str; ZONES] = ["$subnet[0]", "$subnet[1]", "$subnet[2]"];

/// One call. In its parameters, `$name` is the id that the call saved under that name has made.
#[derive(Clone, Debug)]
pub struct StandIn {
    pub action: &'static str,
    pub params: Value,
    pub save: String,
    pub region: String,
}

pub fn call(save: &str, action: &'static str, params: Value) -> StandIn {
    StandIn { action, params, save: save.into(), region: String::new() }
}

/// Points the references in `code` at lookups through a provider's alias, which may be in another region.
pub fn through_alias(code: &str, alias: Option<&str>) -> String {
    alias.map_or(code.into(), |alias| code.replace(".chaos_stand_in", &format!(".chaos_stand_in_{alias}")))
}

/// The lookups that a module's fitted code refers to.
pub fn lookups_for(code: &str, domain: &str) -> String {
    static NAMED: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"data\.(\w+)\.(chaos_stand_in(?:_([\w-]+))?)").expect("a pattern"));
    let named = NAMED.captures_iter(code).flat_map(|found| {
        let [kind, name, alias] = [1, 2, 3].map(|group| found.get(group).map_or("", |own| own.as_str()));
        [Some(kind), (kind == "aws_lb_listener").then_some("aws_lb")]
            .into_iter()
            .flatten()
            .map(move |own| (own, name, alias))
    });
    let subnet_count = subnets::needed_by(code).to_string();
    let lookup = |(kind, name, alias): (&str, &str, &str)| {
        let arguments = LOOKUPS.iter().find(|own| own.0 == kind)?.1.replace("{domain}", domain).replace("{self}", name);
        let arguments = arguments.replace("{subnets}", &subnet_count);
        let provider = if alias.is_empty() { String::new() } else { format!("provider = aws.{alias}\n") };
        Some(format!("data \"{kind}\" \"{name}\" {{\n{provider}{arguments}\n}}\n"))
    };
    named.unique().filter_map(lookup).collect()
}

fn balancer() -> [StandIn; 3] {
    let group = json!({"Name": NAME, "Protocol": "HTTP", "Port": 80, "VpcId": "$vpc", "TargetType": "ip"});
    let forward = json!([{"Type": "forward", "TargetGroupArn": "$lb_target_group.arn"}]);
    // Its port is none that a program would put a listener of its own on.
    let listener = json!({"LoadBalancerArn": "$lb.arn", "Protocol": "HTTP", "Port": 8642, "DefaultActions": forward});
    [
        call(
            "lb",
            "elbv2:CreateLoadBalancer",
            json!({"Name": NAME, "Subnets": FIRST_TIER, "SecurityGroups": ["$security_group"]}),
        ),
        call("lb_target_group", "elbv2:CreateTargetGroup", group),
        call("lb_listener", "elbv2:CreateListener", listener),
    ]
}

fn subnet_group(action: &'static str, prefix: &str, name: String) -> StandIn {
    let member = |own: &str| format!("{prefix}SubnetGroup{own}");
    call("", action, json!({member("Name"): name, member("Description"): NAME, "SubnetIds": FIRST_TIER}))
}

fn network(region: &str, subnets: usize) -> Vec<StandIn> {
    let named = |kind: &str| json!([{"ResourceType": kind, "Tag": [{"Key": "Name", "Value": NAME}]}]);
    let mut calls = vec![
        call("vpc", "CreateVpc", json!({"CidrBlock": "10.0.0.0/16", "TagSpecification": named("vpc")})),
        call("", "ModifyVpcAttribute", json!({"VpcId": "$vpc", "EnableDnsHostnames": {"Value": true}})),
        call("internet_gateway", "CreateInternetGateway", json!({"TagSpecification": named("internet-gateway")})),
        call("", "AttachInternetGateway", json!({"VpcId": "$vpc", "InternetGatewayId": "$internet_gateway"})),
        call("route_table", "CreateRouteTable", json!({"VpcId": "$vpc", "TagSpecification": named("route-table")})),
        call(
            "security_group",
            "CreateSecurityGroup",
            json!({"VpcId": "$vpc", "GroupName": NAME, "GroupDescription": NAME}),
        ),
    ];
    calls.extend((0..subnets).zip(["a", "b", "c"].iter().cycle()).map(|(number, letter)| {
        let (range, zone) = (format!("10.0.24{number}.0/24"), format!("{region}{letter}"));
        call(
            &format!("subnet[{number}]"),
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
    Some(call("acm_certificate", "acm:ImportCertificate", json!({"Certificate": certificate, "PrivateKey": key})))
}

/// Those that fitted code refers to. The first region is the default provider's.
pub fn named_in(code: &str, regions: &[String], domain: &str) -> Vec<StandIn> {
    let in_region = |(number, region): (usize, &String)| {
        let (calls, region) = (of_region(code, region, (number == 0).then_some(domain)), region.clone());
        calls.into_iter().map(move |own| StandIn { region: region.clone(), ..own })
    };
    regions.iter().enumerate().flat_map(in_region).collect()
}

/// `domain` is given in the one region in which what is global is made.
fn of_region(code: &str, region: &str, domain: Option<&str>) -> Vec<StandIn> {
    let looks_up = |kinds: &[&str]| kinds.iter().any(|kind| code.contains(&format!("data.aws_{kind}.chaos_stand_in")));
    let named = |what: &str| Some(format!("{NAME}-{what}")).filter(|name| code.contains(name));
    let mut calls = Vec::new();
    if looks_up(&["lb", "lb_listener", "lb_target_group"]) {
        calls.extend(balancer());
    }
    calls.extend(named("database-subnets").map(|name| subnet_group("rds:CreateDBSubnetGroup", "DB", name)));
    calls.extend(named("cache-subnets").map(|name| subnet_group("elasticache:CreateCacheSubnetGroup", "Cache", name)));
    if !calls.is_empty() || looks_up(&["vpc", "subnet", "security_group", "route_table", "internet_gateway"]) {
        calls.splice(..0, network(region, subnets::needed_by(code)));
    }
    if looks_up(&["kms_alias"]) {
        // A key with the default policy would not serve a log group.
        let statement = json!({"Effect": "Allow", "Principal": {"AWS": "*"}, "Action": "kms:*", "Resource": "*"});
        let policy = json!({"Version": "2012-10-17", "Statement": [statement]});
        calls.push(call("key", "kms:CreateKey", json!({"Policy": policy.to_string()})));
        calls.push(call("", "kms:CreateAlias", json!({"AliasName": format!("alias/{NAME}"), "TargetKeyId": "$key"})));
    }
    if let Some(domain) = domain.filter(|_| looks_up(&["route53_zone"])) {
        calls.push(call("route53_zone", "route53:CreateHostedZone", json!({"Name": domain, "CallerReference": NAME})));
        let tags = json!({"ResourceType": "hostedzone", "ResourceId": "$route53_zone", "AddTags": [{"Key": "Name", "Value": NAME}]});
        calls.push(call("", "route53:ChangeTagsForResource", tags));
    }
    if looks_up(&["wafv2_web_acl"]) {
        let shown = json!({"SampledRequestsEnabled": false, "CloudWatchMetricsEnabled": false, "MetricName": NAME});
        let acl = json!({"Name": NAME, "Scope": "REGIONAL", "DefaultAction": {"Allow": {}}, "VisibilityConfig": shown});
        calls.push(call("", "wafv2:CreateWebACL", acl));
    }
    calls.extend(looks_up(&["acm_certificate"]).then(certificate).flatten());
    let location = Some(json!({"LocationConstraint": region})).filter(|_| region != "us-east-1");
    if let Some(name) = named("bucket").filter(|_| domain.is_some()) {
        calls.push(call("", "s3:CreateBucket", json!({"Bucket": name, "CreateBucketConfiguration": location})));
        let versioning = json!({"Bucket": name, "VersioningConfiguration": {"Status": "Enabled"}});
        calls
            .extend(code.contains("replication_configuration").then(|| call("", "s3:PutBucketVersioning", versioning)));
    }
    calls.extend(named("topic").map(|name| call("", "sns:CreateTopic", json!({"Name": name}))));
    calls.extend(named("queue").map(|name| call("", "sqs:CreateQueue", json!({"QueueName": name}))));
    calls.extend(named("logs").map(|name| call("", "logs:CreateLogGroup", json!({"logGroupName": name}))));
    calls
}
