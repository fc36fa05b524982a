//! The IAM policies that a run needs, from what the catalogue declares.

use std::collections::BTreeSet;

use chaos_core::cloud::{KEEP_TAG, RUN_TAG};
use serde_json::{Value, json};

use crate::catalogue::Service;
use crate::ec2::actions::{self, Does};

/// IAM also checks these against something that carries no tag, such as a main table or a rule.
#[rustfmt::skip]
const LINKS: [&str; 7] = [
    "AcceptVpcPeeringConnection", "DisassociateAddress", "DisassociateRouteTable", "ModifyNetworkInterfaceAttribute",
    "ModifySecurityGroupRules", "ReplaceNetworkAclAssociation", "ReplaceRouteTableAssociation",
];

fn allow(sid: &str, actions: impl IntoIterator<Item = impl Into<String>>, resource: &str) -> Value {
    let actions: BTreeSet<String> = actions.into_iter().map(Into::into).collect();
    json!({"Sid": sid, "Effect": "Allow", "Action": actions, "Resource": resource})
}

fn when(mut statement: Value, condition: Value) -> Value {
    statement["Condition"] = condition;
    statement
}

fn has_tag(key: &str) -> Value {
    json!({"Null": {format!("aws:ResourceTag/{key}"): "false"}})
}

fn document(mut statements: Vec<Value>, deletes: &[String]) -> Value {
    let deny = json!({"Sid": "KeepAlwaysWins", "Effect": "Deny", "Action": deletes, "Resource": "*"});
    statements.push(when(deny, has_tag(KEEP_TAG)));
    json!({"Version": "2012-10-17", "Statement": statements})
}

/// EC2 can limit every change and delete to what carries a run's tag.
pub fn of_ec2() -> Value {
    let named = |actions: &[&str]| actions.iter().map(|action| format!("ec2:{action}")).collect::<Vec<_>>();
    let writes = |creates: bool| {
        let own = actions::writes()
            .filter(|write| matches!(write.does, Does::Create(..)) == creates && !LINKS.contains(&write.action));
        named(&own.map(|write| write.action).collect::<Vec<_>>())
    };
    let reads = crate::ec2::action_names().filter(|action| actions::is_read(action) && !action.starts_with("Describe"));
    let guard_duty = named(&["DeleteSecurityGroup", "DeleteVpcEndpoints", "ModifyVpcEndpoint"]);
    let of_cluster =
        named(&["AuthorizeSecurityGroup*", "RevokeSecurityGroup*", "DeleteSecurityGroup", "CreateTags", "DeleteTags"]);
    let statements = vec![
        allow("Read", named(&reads.chain(["Describe*"]).collect::<Vec<_>>()), "*"),
        allow("Create", writes(true), "*"),
        when(allow("TagWhileCreating", ["ec2:CreateTags"], "*"), json!({"Null": {"ec2:CreateAction": "false"}})),
        when(allow("ChangeAndDeleteWhatARunOwns", writes(false), "*"), has_tag(RUN_TAG)),
        allow(
            "RulesAreResourcesWithNoTag",
            named(&["AuthorizeSecurityGroupEgress", "AuthorizeSecurityGroupIngress"]),
            "arn:aws:ec2:*:*:security-group-rule/*",
        ),
        allow("LinksThatInvolveUntaggedParts", named(&LINKS), "*"),
        allow(
            "AttachToAForeignVpc",
            named(&["AttachInternetGateway", "DetachInternetGateway"]),
            "arn:aws:ec2:*:*:vpc/*",
        ),
        allow(
            "DrawFromAForeignPool",
            named(&["AssociateSubnetCidrBlock", "AssociateVpcCidrBlock", "ReleaseIpamPoolAllocation"]),
            "arn:aws:ec2::*:ipam-pool/*",
        ),
        when(
            allow("ClearGuardDutysLeftovers", guard_duty, "*"),
            json!({"StringEquals": {"aws:ResourceTag/GuardDutyManaged": "true"}}),
        ),
        when(
            allow("ChangeAClustersOwnGroup", of_cluster, "arn:aws:ec2:*:*:security-group/*"),
            has_tag(crate::services::eks::cluster::CLUSTER_TAG),
        ),
        when(
            allow("IpamServiceRole", ["iam:CreateServiceLinkedRole"], "*"),
            json!({"StringEquals": {"iam:AWSServiceName": "ipam.amazonaws.com"}}),
        ),
    ];
    document(statements, &named(&["Delete*", "Release*", "Terminate*"]))
}

/// Few services honour a tag in every condition, so here only the gateway limits a write to what the run owns.
pub fn of_service(service: &Service) -> Value {
    let prefix = |id: &str| match chaos_aws_wire::Service::named(id).map_or("", |model| model.signing_name()) {
        "monitoring" => "cloudwatch",
        name => name,
    };
    let own = prefix(service.id);
    let mut actions: Vec<String> =
        ["Describe*", "Get*", "List*"].iter().chain(service.reads).map(|read| format!("{own}:{read}")).collect();
    for kind in service.kinds {
        let writes = kind.actions().into_iter().filter(|(_, role)| !role.is_read()).map(|(action, _)| action);
        let writes =
            writes.chain(kind.delete.first.iter().map(|clear| clear.remove)).map(|action| kind.qualified(action));
        actions.extend(writes.map(|(service, action)| format!("{}:{action}", prefix(service))));
    }
    match own {
        // Their permissions are not named after their calls.
        "s3" | "apigateway" => actions = vec![format!("{own}:*")],
        "iam" => actions.push("iam:PassRole".into()),
        _ => {}
    }
    document(
        vec![allow("WhatChaosTracks", actions, "*")],
        &[format!("{own}:{}*", if own == "apigateway" { "DELETE" } else { "Delete" })],
    )
}
