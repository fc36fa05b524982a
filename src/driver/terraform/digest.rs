//! A digest for each resource block, which stays the same between runs until it or something that it needs is changed.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::sync::LazyLock;

use chaos_core::random::stable_hash;
use chaos_core::text::plain;
use chaos_engine::judge::without_keys;
use chaos_hcl::{Block, Index};
use itertools::Itertools;
use regex::Regex;
use serde_json::Value;

use super::state::items;

/// A word this long that has a digit is taken for an id.
const ID_LENGTH: usize = 8;
/// So is one this long in capitals, since a hosted zone's id has no digit now and then.
const CAPITALS_ID_LENGTH: usize = 13;

/// A resource's or lookup's instance in the state.
struct Instance<'a> {
    block: String,
    /// The words of the values that the block sets, and of those that the cloud or the provider chose.
    given: Vec<String>,
    chosen: Vec<String>,
    needs: Vec<&'a str>,
}

fn words(value: &Value) -> Vec<String> {
    // In pieces it would be too short for an id.
    static UUID: LazyLock<Regex> = LazyLock::new(|| Regex::new("[0-9a-f]{8}(-[0-9a-f]{4}){3}-").expect("a pattern"));
    let text = chaos_core::secrets::scrub(&value.to_string()).into_owned();
    let text = UUID.replace_all(&text, |found: &regex::Captures| found[0].replace('-', ""));
    text.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !word.is_empty()).map_into().collect()
}

fn is_id(word: &str) -> bool {
    word.len() >= ID_LENGTH && word.contains(|letter: char| letter.is_ascii_digit())
        || word.len() >= CAPITALS_ID_LENGTH && word.chars().all(|letter| letter.is_ascii_uppercase())
}

fn written(block: &Block) -> String {
    let attributes = |own: &Block| {
        let settings = own.attributes.iter().map(|(name, value)| format!("{name}={}", value.to_string().trim()));
        format!("{} {:?} {}", own.kind, own.labels, settings.sorted().join(" "))
    };
    chaos_core::secrets::scrub(&block.and_inner().into_iter().map(attributes).join("\n")).into()
}

fn sets(block: &Block, name: &str) -> bool {
    name == "tags_all"
        || block.attributes.contains_key(name)
        || block.blocks.iter().any(|inner| inner.kind == name || inner.label() == name)
}

fn blocks(index: &Index) -> BTreeMap<String, &Block> {
    let declared = index.modules.iter().flat_map(|module| {
        let prefix = module.prefix();
        let all = module.blocks("resource").map(|own| ("", own)).chain(module.blocks("data").map(|own| ("data.", own)));
        all.map(move |(mode, own)| (format!("{prefix}{mode}{}", own.labels.join(".")), own))
    });
    declared.collect()
}

fn instances<'a>(state: &'a Value, blocks: &BTreeMap<String, &Block>) -> Vec<Instance<'a>> {
    let mut all = Vec::new();
    for resource in items(&state["resources"]) {
        let module = resource["module"].as_str().map_or(String::new(), |module| without_keys(module) + ".");
        let mode = if resource["mode"] == "data" { "data." } else { "" };
        let block = format!("{module}{mode}{}.{}", plain(&resource["type"]), plain(&resource["name"]));
        let Some(declared) = blocks.get(&block) else { continue };
        for instance in items(&resource["instances"]) {
            let attributes = instance["attributes"].as_object().into_iter().flatten();
            let (given, chosen): (Vec<_>, Vec<_>) = attributes.partition(|(name, _)| sets(declared, name));
            let [given, chosen] = [given, chosen].map(|own| own.iter().flat_map(|(_, value)| words(value)).collect());
            let needs = items(&instance["dependencies"]).filter_map(Value::as_str).collect();
            all.push(Instance { block: block.clone(), given, chosen, needs });
        }
    }
    all
}

/// By address without keys. `state` is that of a whole create, and `release` names the provider's version.
pub fn of(state: &Value, index: &Index, release: &str) -> BTreeMap<String, String> {
    let blocks = blocks(index);
    let instances = instances(state, &blocks);
    // Ids and random names differ in every run. That a block takes one is told by what it needs.
    let mut passing = HashSet::new();
    for Instance { block, given, chosen, .. } in &instances {
        let is_random = blocks[block].label().starts_with("random_");
        passing.extend(chosen.iter().filter(|word| (is_random || is_id(word)) && !given.contains(word)));
    }
    let by_block = instances.iter().into_group_map_by(|instance| instance.block.as_str());
    let own_digest = |(block, all): (&&str, &Vec<&Instance>)| {
        // Sets are stored in the order of their ids.
        let lasting = |own: &&Instance| own.given.iter().filter(|word| !passing.contains(word)).sorted().join(" ");
        let values = all.iter().map(lasting).sorted().join("\n");
        (block.to_string(), format!("{:x}", stable_hash(0, &[&written(blocks[*block]), &values])))
    };
    let own: BTreeMap<_, _> = by_block.iter().map(own_digest).collect();
    let providers = index.blocks("provider").map(written).join("\n");
    let shared = format!("{} {release} {providers}", state["terraform_version"]);
    let whole = |(block, all): (&&str, &Vec<&Instance>)| {
        // The state lists all that a resource needs, at any remove.
        let needs: BTreeSet<&str> = all.iter().flat_map(|instance| instance.needs.iter().copied()).collect();
        let parts = needs.into_iter().chain([*block]).filter_map(|name| own.get(name)).chain([&shared]);
        (block.to_string(), format!("{:032x}", stable_hash(0, &parts.map(String::as_str).collect_vec())))
    };
    by_block.iter().map(whole).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    const PROGRAM: &str = r#"
        resource "aws_vpc" "a" { cidr_block = var.range }
        resource "aws_subnet" "b" {
          vpc_id = aws_vpc.a.id
        }
        resource "aws_eip" "c" {}"#;

    fn digests(program: &str, range: &str, id: &str, release: &str) -> BTreeMap<String, String> {
        let dir = tempfile::tempdir().unwrap();
        std::fs::write(dir.path().join("main.tf"), program).unwrap();
        let resource = |kind: &str, name: &str, attributes: Value, needs: &[&str]| json!({"mode": "managed", "type": kind, "name": name, "instances": [{"attributes": attributes, "dependencies": needs}]});
        let state = json!({"resources": [
            resource("aws_vpc", "a", json!({"id": id, "cidr_block": range}), &[]),
            resource("aws_subnet", "b", json!({"vpc_id": id}), &["aws_vpc.a"]),
            resource("aws_eip", "c", json!({"public_ip": id}), &[]),
        ]});
        of(&state, &Index::read(dir.path()), release)
    }

    #[test]
    fn a_digest_changes_with_the_block_its_values_its_needs_and_the_provider_and_not_with_ids_or_comments() {
        let before = digests(PROGRAM, "10.0.0.0/16", "vpc-0a1b2c3d", "6");
        let changed = |program: &str, range, release| {
            let after = digests(program, range, "vpc-9f8e7d6c-ad4a-4318-a89b-e0cdfcaf8a16", release);
            after.into_iter().filter(|(block, digest)| before[block] != *digest).map(|(block, _)| block).join(" ")
        };
        assert_eq!(changed(&PROGRAM.replace("a.id", "a.id # why\n"), "10.0.0.0/16", "6"), "");
        assert_eq!(digests(PROGRAM, "10.0.0.0/16", "vpc-ZVXHADEFYKFBOBMTJAEUT", "6"), before);
        assert_eq!(changed(PROGRAM, "10.1.0.0/16", "6"), "aws_subnet.b aws_vpc.a");
        let ordered = PROGRAM.replace("a.id", "a.id\nlifecycle { create_before_destroy = true }");
        assert_eq!(changed(&ordered, "10.0.0.0/16", "6"), "aws_subnet.b");
        assert_eq!(changed(PROGRAM, "10.0.0.0/16", "5"), "aws_eip.c aws_subnet.b aws_vpc.a");
    }
}
