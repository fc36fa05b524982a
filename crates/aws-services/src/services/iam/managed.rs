//! The policies that AWS manages, which every account has. All their names are here, but few of their documents.

use std::sync::LazyLock;

use chaos_core::random::stable_hash;

use super::*;

/// When the first of them came out.
const CREATED: &str = "2015-02-06T18:39:46Z";

/// Each one's path and name.
static NAMES: LazyLock<Vec<(&str, &str)>> = LazyLock::new(|| {
    let lines = include_str!("managed_policies.txt").lines().filter(|line| !line.starts_with('#'));
    let (mut path, mut names) = ("/", Vec::new());
    for word in lines.flat_map(str::split_whitespace) {
        if word.starts_with('/') { path = word } else { names.push((path, word)) }
    }
    names
});

/// The actions of those that allow a short list on every resource.
const ACTIONS: &[(&str, &str)] = &[
    ("AdministratorAccess", "*"),
    ("AmazonS3FullAccess", "s3:* s3-object-lambda:*"),
    ("AmazonSQSFullAccess", "sqs:*"),
    ("AWSLambdaBasicExecutionRole", "logs:CreateLogGroup logs:CreateLogStream logs:PutLogEvents"),
    (
        "AWSLambdaSQSQueueExecutionRole",
        "sqs:ReceiveMessage sqs:DeleteMessage sqs:GetQueueAttributes logs:CreateLogGroup logs:CreateLogStream \
         logs:PutLogEvents",
    ),
    (
        "AWSLambdaDynamoDBExecutionRole",
        "dynamodb:DescribeStream dynamodb:GetRecords dynamodb:GetShardIterator dynamodb:ListStreams \
         logs:CreateLogGroup logs:CreateLogStream logs:PutLogEvents",
    ),
    ("AWSLambdaRole", "lambda:InvokeFunction"),
    (
        "AWSLambdaVPCAccessExecutionRole",
        "logs:CreateLogGroup logs:CreateLogStream logs:PutLogEvents ec2:CreateNetworkInterface \
         ec2:DescribeNetworkInterfaces ec2:DescribeSubnets ec2:DeleteNetworkInterface ec2:AssignPrivateIpAddresses \
         ec2:UnassignPrivateIpAddresses",
    ),
    (
        "AWSLambdaENIManagementAccess",
        "ec2:CreateNetworkInterface ec2:DescribeNetworkInterfaces ec2:DeleteNetworkInterface \
         ec2:AssignPrivateIpAddresses ec2:UnassignPrivateIpAddresses",
    ),
    (
        "AWSXRayDaemonWriteAccess",
        "xray:PutTraceSegments xray:PutTelemetryRecords xray:GetSamplingRules xray:GetSamplingTargets \
         xray:GetSamplingStatisticSummaries",
    ),
    (
        "AmazonECSTaskExecutionRolePolicy",
        "ecr:GetAuthorizationToken ecr:BatchCheckLayerAvailability ecr:GetDownloadUrlForLayer ecr:BatchGetImage \
         logs:CreateLogStream logs:PutLogEvents",
    ),
];
/// What the others show: programs copy these documents into policies of their own, so it must be a valid one.
const STAND_IN: &str = "sts:GetCallerIdentity";

/// Whether this is one of AWS's policies whose document is not the real one, so that what it allows is not known.
pub fn is_stand_in(place: &Place, arn: &str) -> bool {
    find(place, arn).is_some_and(|policy| ACTIONS.iter().all(|(name, _)| policy["PolicyName"] != *name))
}

fn describe(place: &Place, path: &str, name: &str) -> Value {
    json!({
        "PolicyName": name,
        "PolicyId": format!("ANPA{:017X}", stable_hash(0, &[name]) as u64),
        "Arn": format!("arn:{}:iam::aws:policy{path}{name}", place.partition()),
        "Path": path,
        "DefaultVersionId": "v1",
        "IsAttachable": true,
        "CreateDate": CREATED,
        "UpdateDate": CREATED,
    })
}

pub(super) fn all(place: &Place) -> impl Iterator<Item = Value> {
    NAMES.iter().map(|(path, name)| describe(place, path, name))
}

pub(super) fn find(place: &Place, arn: &str) -> Option<Value> {
    let wanted = arn.strip_prefix(&place.arn("iam::aws:policy", ""))?;
    let (path, name) = NAMES.iter().find(|(path, name)| wanted.strip_prefix(path) == Some(name))?;
    let actions = ACTIONS.iter().find(|(own, _)| own == name).map_or(STAND_IN, |(_, actions)| actions);
    let statement = json!({"Effect": "Allow", "Action": actions.split(' ').collect::<Value>(), "Resource": "*"});
    let document = document::encoded(&json!({"Version": "2012-10-17", "Statement": [statement]}).to_string());
    let versions = json!({"Versions": [{"VersionId": "v1", "Document": document, "CreateDate": CREATED}]});
    Some(path::merged(describe(place, path, name), &versions))
}
