//! What a write names that nobody has made: in a real account it would be there, and a stand-in can take its place.

use std::sync::LazyLock;

use chaos_aws_services::catalogue::{Chooser, Kind, Role};
use chaos_aws_services::{path, services};
use chaos_core::cloud::{Call, Handle, Lack};
use itertools::Itertools;
use regex::Regex;
use serde_json::{Map, Value, json};

use super::handle;
use crate::Aws;
use crate::session::request::Decoded;

/// Members that name something by a bare name, by how they end.
const NAMES: [(&str, &str); 9] = [
    ("TargetBucket", "s3_bucket"),
    ("BucketName", "s3_bucket"),
    ("IamInstanceProfile.Name", "iam_instance_profile"),
    ("RoleName", "iam_role"),
    ("UserName", "iam_user"),
    ("LogGroupName", "cloudwatch_log_group"),
    ("EventBusName", "cloudwatch_event_bus"),
    ("cluster", "ecs_cluster"),
    ("KeyName", "key_pair"),
];

#[rustfmt::skip]
const TRUSTED: &[&str] = &[
    "apigateway", "autoscaling", "backup", "codebuild", "cognito-idp", "ec2", "ecs", "ecs-tasks", "edgelambda", "eks",
    "eks-fargate-pods", "events", "firehose", "lambda", "logs", "monitoring.rds", "pods.eks", "rds", "s3", "scheduler",
    "ses", "sns", "states", "vpc-flow-logs",
];

fn is_makeable(kind: &Kind) -> bool {
    kind.id.chosen_by == Chooser::Caller && kind.example.needs.is_empty()
}

/// Of what a policy mentions, only its principals must exist.
fn arns_in(value: &Value) -> Vec<&str> {
    static PRINCIPAL: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"arn:[\w-]+:iam::\d+:(role|user)/[\w+=,.@/-]+").expect("a pattern"));
    match value {
        Value::String(text) if text.starts_with("arn:") => vec![text],
        Value::String(text) if text.contains("\"Principal\"") => {
            PRINCIPAL.find_iter(text).map(|own| own.as_str()).collect()
        }
        Value::Array(items) => items.iter().flat_map(arns_in).collect(),
        Value::Object(fields) => fields.values().flat_map(arns_in).collect(),
        _ => Vec::new(),
    }
}

impl Aws {
    pub(crate) async fn lacking(&self, call: &Call, decoded: &Decoded, was_refused: bool) -> Vec<Lack> {
        let Decoded { place, roles, .. } = decoded;
        let (input, mut named) = (decoded.input(), Vec::<(Handle, &str)>::new());
        if ["Delete", "Detach", "Remove", "Untag"].iter().any(|verb| call.action.starts_with(verb)) {
            return Vec::new();
        }
        for (kind, _) in roles.iter().filter(|(_, role)| matches!(role, Role::Change | Role::Put(_))) {
            named.extend(kind.id.all_in(input, place).iter().map(|id| (handle(kind, id, &place.region), "")));
        }
        // EC2 looks for what a launch template names only at a launch, where no call of the tool names it.
        if was_refused || call.action.starts_with("CreateLaunchTemplate") {
            let arns = arns_in(input)
                .into_iter()
                .chain(call.params.iter().map(|(_, own)| own).filter(|own| own.starts_with("arn:")));
            named.extend(
                arns.filter_map(|arn| Some((self.recognise_declared(None, &json!({"arn": arn}), &place.region)?, arn))),
            );
            for (member, name) in call.params.iter().filter(|(_, name)| !name.starts_with("arn:")) {
                let kinds = NAMES.iter().filter(|(ending, _)| member.ends_with(ending));
                named.extend(kinds.map(|(_, kind)| match services::kind_named(kind) {
                    Some(kind) => (handle(kind, name, &place.region), ""),
                    None => (Handle::new(kind, name, &place.region), ""),
                }));
            }
        }
        let mut lacks = Vec::new();
        for (handle, arn) in named.into_iter().unique_by(|(own, _)| own.key().to_owned()).collect_vec() {
            let calls = match services::kind_named(&handle.kind) {
                Some(kind) => self.stand_in_if_missing(kind, &handle, arn).await,
                None if call.service == "ec2" || call.service == "autoscaling" => {
                    Some(vec![("CreateKeyPair".into(), json!({"KeyName": handle.id}))])
                }
                _ => None,
            };
            let versioning = json!({"Bucket": handle.id, "VersioningConfiguration": {"Status": "Enabled"}});
            let is_replica = call.action == "PutBucketReplication" && handle.kind == "s3_bucket";
            let settings = is_replica.then(|| ("s3:PutBucketVersioning".into(), versioning));
            lacks.extend(calls.map(|calls| Lack { handle, calls: calls.into_iter().chain(settings).collect() }));
        }
        lacks
    }

    /// What a read names and would not find.
    pub(crate) async fn named_and_missing(&self, decoded: &Decoded) -> Vec<Lack> {
        let (Decoded { place, roles, .. }, mut lacks) = (decoded, Vec::new());
        for (kind, _) in roles.iter().filter(|(_, role)| matches!(role, Role::Read | Role::Lookup)) {
            for id in kind.id.all_in(decoded.input(), place) {
                let handle = handle(kind, &id, &place.region);
                lacks.extend(self.stand_in_if_missing(kind, &handle, "").await.map(|calls| Lack { handle, calls }));
            }
        }
        lacks
    }

    async fn stand_in_if_missing(
        &self,
        kind: &'static Kind,
        named: &Handle,
        arn: &str,
    ) -> Option<Vec<(String, Value)>> {
        let is_missing = is_makeable(kind) && matches!(self.read_one(kind, &named.id, &named.region).await, Ok(None));
        is_missing.then(|| self.stand_in(kind, named, arn))?
    }

    fn stand_in(&self, kind: &'static Kind, named: &Handle, arn: &str) -> Option<Vec<(String, Value)>> {
        let (mut members, place) = (Map::new(), self.place(&named.region));
        if kind.service == "iam" {
            let within = arn.split_once('/').and_then(|(_, rest)| rest.rsplit_once('/'));
            members.insert("Path".into(), within.map_or("/".into(), |(path, _)| format!("/{path}/")).into());
        }
        if kind.name == "ssm_parameter" {
            // Its example puts a path before the name.
            members.insert("Name".into(), named.id.clone().into());
        }
        let name = if kind.service == "iam" { named.id.rsplit('/').next()? } else { &named.id };
        let (action, mut input) = self.create_for(kind.name, name, members, &place.region).ok()?;
        if kind.name != "iam_role" {
            return (kind.id.first_in(&input, &place)? == named.id).then(|| vec![(action, input)]);
        }
        let principal =
            json!({"Service": TRUSTED.iter().map(|service| format!("{service}.amazonaws.com")).collect_vec()});
        let trust = json!({"Version": "2012-10-17", "Statement": [{"Effect": "Allow", "Action": "sts:AssumeRole", "Principal": principal}]});
        *path::place(&mut input, "AssumeRolePolicyDocument") = trust.to_string().into();
        let everything = format!("arn:{}:iam::aws:policy/AdministratorAccess", place.partition());
        Some(vec![(action, input), ("iam:AttachRolePolicy".into(), json!({"RoleName": name, "PolicyArn": everything}))])
    }
}
