//! The regions that a program works in.

use std::sync::LazyLock;

use chaos_hcl::{Block, Index, Values};
use itertools::Itertools;
use regex::Regex;

static REGION: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"^([a-z]{2}(-[a-z]+)+-\d)([a-f])?$").expect("a pattern"));

/// The region of each of its AWS providers whose region is known, and whether that is an alias.
fn configured(index: &Index, inputs: &Values) -> Vec<(String, bool)> {
    let providers = index.scopes(inputs).flat_map(|scope| scope.module().providers("aws").map(move |own| (scope, own)));
    let region = |(scope, block): (chaos_hcl::Scope, &Block)| {
        let region = scope.attribute(block, "region")?.as_str().filter(|own| REGION.is_match(own))?.to_owned();
        Some((region, block.attributes.contains_key("alias") || scope.call().is_some()))
    };
    providers.filter_map(region).collect()
}

pub fn of_default_provider(index: &Index, inputs: &Values) -> Option<String> {
    configured(index, inputs).into_iter().find(|(_, is_alias)| !is_alias).map(|(region, _)| region)
}

pub fn of_aliases(index: &Index, inputs: &Values) -> Vec<String> {
    configured(index, inputs).into_iter().map(|(region, _)| region).unique().collect()
}

/// For a program that takes its region from the environment: that of the zones that it names, or of its backend.
pub fn implied(index: &Index) -> Option<String> {
    let own = index.modules.iter().filter(|module| !module.dir().to_string_lossy().contains(".terraform"));
    let blocks = own.flat_map(|module| module.all_blocks()).flat_map(Block::and_inner);
    let zone_of =
        |text: String| REGION.captures(&text).filter(|found| found.get(3).is_some()).map(|own| own[1].to_owned());
    let zones = blocks.flat_map(|block| block.texts("?")).filter_map(zone_of).counts();
    let backend =
        index.root().settings("backend").find_map(|own| own.text("region")).filter(|own| REGION.is_match(own));
    zones.into_iter().map(|(region, count)| (count, region)).max().map(|own| own.1).or(backend.map(Into::into))
}
