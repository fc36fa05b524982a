//! Which of the stand-in subnets a name means. Those that a program tells apart must differ in range, and often in zone.

use std::sync::LazyLock;

use chaos_hcl::{Block, Module};
use regex::Regex;
use serde_json::Value;

pub const ZONES: usize = 3;
/// Each has a subnet in every zone. A name with none of these words is of a tier before them.
const TIERS: [&[&str]; 2] = [&["public", "dmz"], &["database", "db_", "data_", "intra", "isolated"]];
const ATTRIBUTES: [&str; 6] = ["id", "arn", "cidr_block", "availability_zone", "availability_zone_id", "vpc_id"];

/// The number of the first subnet of the tier that a name speaks of.
pub fn first_of_tier(name: &str) -> usize {
    TIERS.iter().position(|words| words.iter().any(|word| name.contains(word))).map_or(0, |tier| (tier + 1) * ZONES)
}

/// Takes `subnet_b_id` or `subnet_id_2` apart into `subnet_id` and the number of a zone.
pub fn without_ordinal(name: &str) -> (String, usize) {
    static ORDINAL: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?:_(?:az_?)?\d?([abc])|(?:_az)?_?0?([0-3]))(_|$)").expect("a pattern"));
    let Some(found) = ORDINAL.captures(name).filter(|_| name.contains("subnet")) else { return (name.into(), 0) };
    let zone = match found.get(1).or(found.get(2)).map_or("", |own| own.as_str()) {
        "a" | "1" => 0,
        "b" | "2" => 1,
        _ => 2,
    };
    (ORDINAL.replace(name, "$3").into(), zone)
}

/// How many a fitted program needs: whole tiers, up to the last that it refers to.
pub fn needed_by(code: &str) -> usize {
    static NUMBER: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"aws_subnet\.chaos_stand_in[\w-]*\[(\d)").expect("a pattern"));
    let last = NUMBER.captures_iter(code).filter_map(|found| found[1].parse::<usize>().ok()).max().unwrap_or_default();
    (last / ZONES + 1) * ZONES
}

/// Leads a block that is one subnet to a stand-in, and each of its instances and of its namesakes to the next zone's.
pub fn lead_to_own(module: &Module, block: &Block, attributes: &mut Value) {
    let tier = |own: &Block| own.labels.last().map_or(0, |name| first_of_tier(name));
    let alike = module.blocks(&block.kind).filter(|own| own.label() == block.label() && tier(own) == tier(block));
    let place = alike.take_while(|own| own.labels != block.labels).count();
    let instance = match () {
        () if block.attributes.contains_key("count") => "count.index",
        () if block.attributes.contains_key("for_each") => "chaos_index",
        () => "0",
    };
    let subnet = format!("data.aws_subnet.chaos_stand_in[{} + ({place} + {instance}) % {ZONES}]", tier(block));
    for name in ATTRIBUTES {
        if let Some(attribute) = attributes.get_mut(name) {
            *attribute = format!("${{{subnet}.{name}}}").into();
        }
    }
}
