//! Address ranges.

use std::net::Ipv4Addr;

use ipnet::{IpNet, Ipv4Net};

use super::prelude::*;

/// Host bits are zeroed, not refused.
pub fn parse(text: &str, parameter: &str) -> Outcome<IpNet> {
    match text.parse::<IpNet>() {
        Ok(range) => Ok(range.trunc()),
        Err(_) => {
            invalid(format!("Value ({text}) for parameter {parameter} is invalid. This is not a valid CIDR block."))
        }
    }
}

pub fn overlap(a: &IpNet, b: &IpNet) -> bool {
    a.contains(b) || b.contains(a)
}

/// The sizes that a VPC or subnet may have.
pub fn is_network_sized(range: &IpNet) -> bool {
    matches!(range, IpNet::V4(_)) && (16..=28).contains(&range.prefix_len())
}

/// Which block of RFC 1918 a range lies in.
pub fn private_block(range: &IpNet) -> Option<usize> {
    let blocks = [([10, 0, 0, 0], 8), ([172, 16, 0, 0], 12), ([192, 168, 0, 0], 16)];
    blocks
        .into_iter()
        .position(|(base, bits)| IpNet::V4(Ipv4Net::new_assert(Ipv4Addr::from(base), bits)).contains(range))
}

/// The lowest range of the given size in `space` that overlaps nothing in `taken`.
pub fn first_free(space: &IpNet, bits: u8, taken: &[IpNet]) -> Option<IpNet> {
    if bits < space.prefix_len() || bits > space.max_prefix_len() || taken.iter().any(|used| used.contains(space)) {
        return None;
    }
    if !taken.iter().any(|used| space.contains(used)) {
        return IpNet::new(space.network(), bits).ok();
    }
    space.subnets(space.prefix_len() + 1).ok()?.find_map(|half| first_free(&half, bits, taken))
}

/// An IPv6 range's entry in a VPC's or subnet's description.
pub fn show_ipv6((association, range): &(String, IpNet), state: &str) -> Value {
    json!({"associationId": association, "ipv6CidrBlock": range, "ipv6CidrBlockState": {"state": state}})
}
