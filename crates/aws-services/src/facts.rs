//! What a finding needs to know of a kind.

use crate::services;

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

/// Whether a call takes a client token. `None` for what is not AWS's.
pub fn takes_token(signing_name: &str, action: &str) -> Option<bool> {
    let declared = services::kinds().find(|kind| kind.create.actions.contains(&action));
    let operation = |service| chaos_aws_wire::Service::named(service)?.operation(action);
    let operation = operation(signing_name).or_else(|| operation(declared?.service))?;
    let has_member = operation.input().ok()?.member("ClientToken").is_some();
    Some(has_member || operation.token_member().is_some() || declared.is_some_and(|kind| kind.create.token.is_some()))
}

/// The provider version that the bundled regressions show to ride out an old read after a call.
pub fn old_read_fixed_in(action: &str) -> Option<&'static str> {
    match action {
        "CreateRouteTable" => Some("5.16.0"),
        "CreateRoute" => Some("4.9.0"),
        "AllocateIpamPoolCidr" => Some("4.52.0"),
        _ => None,
    }
}

/// The same for a kind that outlives a destroy with no fault.
pub fn leak_fixed_in(kind: &str) -> Option<&'static str> {
    (kind == "internet_gateway").then_some("5.87.0")
}
