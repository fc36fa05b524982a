//! What a finding needs to know of a kind.

use std::time::Duration;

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

/// Roughly how long these types take to create and to delete: each service's slowest step, one service after another.
pub fn durations<'a>(types: impl Iterator<Item = &'a str>) -> (Duration, Duration) {
    let types: Vec<&str> = types.collect();
    let used = services::ALL.iter().filter(|service| service.kinds.iter().any(|kind| types.contains(&kind.name)));
    let slowest = |service: &&crate::catalogue::Service, words: &[&str]| {
        let timings = service.timings.iter().filter(|timing| words.iter().any(|word| timing.name.ends_with(word)));
        timings.map(|timing| timing.usual).max().unwrap_or_default()
    };
    let nat = |seconds| Duration::from_secs(if types.contains(&"nat_gateway") { seconds } else { 0 });
    let total = |words| used.clone().map(|service| slowest(service, words)).sum::<Duration>();
    (
        total(&["_create", "_deploy", "_issue", "_start", "_launch"]) + nat(100),
        total(&["_delete", "_deploy", "_interface_release", "_stop", "_terminate"]) + nat(60),
    )
}
