//! The names that a program writes out: its domain, and those of what it makes.

use chaos_hcl::{Block, Index, Values};
use itertools::Itertools;
use serde_json::Value;

use crate::stand_ins;

fn texts_of<'a>(
    index: &'a Index,
    inputs: &'a Values,
    (block, label): (&'a str, &'a str),
    name: &'a str,
) -> impl Iterator<Item = String> {
    index.scopes(inputs).flat_map(move |scope| {
        let blocks = scope.module().blocks(block).filter(move |own| own.label() == label);
        blocks.filter_map(move |own| Some(scope.attribute(own, name)?.as_str()?.to_owned()))
    })
}

/// A certificate is issued only if its names lie in the zone that stands in for the team's.
pub fn domain_of(index: &Index, inputs: &Values) -> String {
    let zones = texts_of(index, inputs, ("data", "aws_route53_zone"), "name");
    let names = zones.chain(texts_of(index, inputs, ("resource", "aws_acm_certificate"), "domain_name"));
    let names = names.filter(|name| name.chars().all(|own| own.is_ascii_alphanumeric() || "*.-".contains(own)));
    let names = names.map(|name| name.trim_start_matches("*.").trim_end_matches('.').to_lowercase()).collect_vec();
    let Some(first) = names.iter().find(|name| name.contains('.')) else { return stand_ins::DOMAIN.into() };
    let parents = std::iter::successors(Some(first.as_str()), |name| Some(name.split_once('.')?.1));
    let mut parents = parents.filter(|name| name.contains('.'));
    parents.find(|parent| names.iter().all(|name| name.ends_with(parent))).unwrap_or(first).into()
}

/// Those of the resources that are named after the items of their `for_each`.
fn keys_as_names(index: &Index, inputs: &Values, label: &str, attribute: &str) -> Vec<String> {
    let is_named_so = |block: &&Block| {
        let name = block.attributes.get(attribute).map(ToString::to_string);
        block.label() == label && name.is_some_and(|own| ["each.key", "each.value"].contains(&own.trim()))
    };
    let all = index.scopes(inputs).flat_map(|scope| {
        scope.module().blocks("resource").filter(is_named_so).filter_map(move |own| scope.attribute(own, "for_each"))
    });
    let names = |items: Value| match items {
        Value::Object(entries) => entries.into_iter().map(|(key, _)| key).collect(),
        items => items.as_array().into_iter().flatten().map(chaos_core::text::plain).collect_vec(),
    };
    all.flat_map(names).collect()
}

pub fn own_names(index: &Index, inputs: &Values) -> Vec<(String, String)> {
    let labels = index.blocks("resource").map(Block::label).unique();
    let named = labels.cartesian_product(["name", "bucket", "key_name"]).flat_map(|(label, attribute)| {
        texts_of(index, inputs, ("resource", label), attribute)
            .chain(keys_as_names(index, inputs, label, attribute))
            .map(|name| (label.trim_start_matches("aws_").into(), name))
    });
    named.collect()
}
