//! What a finding needs to know of a kind.

use crate::{ec2, services};

/// For 730 hours in us-east-1: a NAT gateway, an address, and the smallest usual size of the others.
const EC2_MONTHLY_USD: [(&str, f64); 5] = [
    ("nat_gateway", 32.85),
    ("eip", 3.65),
    ("instance", 7.59),
    ("vpn_connection", 36.5),
    ("ec2_transit_gateway_vpc_attachment", 36.5),
];

/// `None` for what is free while idle, or has no one price.
pub fn monthly_usd(kind: &str) -> Option<f64> {
    let of_ec2 = EC2_MONTHLY_USD.iter().find(|(name, _)| *name == kind).map(|(_, price)| *price);
    of_ec2.or(services::kind_named(kind).map(|kind| kind.monthly_usd)).filter(|price| *price > 0.0)
}

/// Whether the call that creates a kind takes a client token. `None` for what is not AWS's.
pub fn takes_token(kind: &str, action: &str) -> Option<bool> {
    let declared = services::kind_named(kind);
    let service = declared.map(|kind| kind.service).or(ec2::kinds::Kind::named(kind).map(|_| "ec2"))?;
    let operation = chaos_aws_wire::Service::named(service)?.operation(action)?;
    let has_member = operation.input().ok()?.member("ClientToken").is_some();
    Some(has_member || operation.token_member().is_some() || declared.is_some_and(|kind| kind.create.token.is_some()))
}

/// Whether Terraform imports a kind by the id that chaos knows it by.
pub fn imports_by_id(kind: &str) -> bool {
    let by_name = [
        "cloudwatch_log_group",
        "dynamodb_table",
        "ecr_repository",
        "iam_role",
        "iam_user",
        "kms_key",
        "lambda_function",
        "s3_bucket",
        "ssm_parameter",
    ];
    by_name.contains(&kind) || ec2::kinds::Kind::named(kind).is_some_and(|own| own.is_taggable() && kind != "key_pair")
}
