//! Declaring what a folder uses and leaves to its caller or to a generator: variables, and aliases of the provider.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::LazyLock;

use anyhow::Result;
use chaos_hcl::{Block, Index};
use itertools::Itertools;
use regex::Regex;

use crate::references::names_in;

/// The region that an alias such as `us_east_1` or `cloudfront` stands for.
fn region_in(alias: &str) -> Option<String> {
    static REGION: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"[a-z]{2}-[a-z]+-\d").expect("a pattern"));
    let is_global = ["global", "cloudfront", "virginia", "use1"].iter().any(|word| alias.contains(word));
    REGION.find(&alias.replace('_', "-")).map(|own| own.as_str().into()).or(is_global.then(|| "us-east-1".into()))
}

/// Terraform reads nothing of a folder that lacks one, or that asks for another version of it, so this comes before it downloads modules.
pub fn declare_missing(dir: &Path) -> Result<()> {
    let index = Index::read(dir);
    let root = index.root();
    for file in index.modules.iter().map(|module| module.dir()).unique().flat_map(chaos_hcl::native_files) {
        let Ok(mut body) = chaos_hcl::read_body(&file) else { continue };
        let settings = body.get_blocks_mut("terraform");
        if settings.filter_map(|own| own.body.remove_attribute("required_version")).count() > 0 {
            std::fs::write(file, body.to_string())?;
        }
    }
    let expressions = root.all_blocks().flat_map(Block::and_inner).flat_map(|block| block.attributes.values());
    let used: BTreeSet<Vec<String>> =
        expressions.flat_map(names_in).filter_map(|names| Some(names.get(..2)?.into())).collect();
    let declaration = |names: &Vec<String>| match (names[0].as_str(), &names[1]) {
        ("var", name) if root.named("variable", name).is_none() => Some(format!("variable \"{name}\" {{}}\n")),
        ("aws", alias) if root.providers("aws").all(|own| own.text("alias") != Some(alias)) => {
            let region = region_in(alias).map_or(String::new(), |region| format!("  region = \"{region}\"\n"));
            Some(format!("provider \"aws\" {{\n  alias = \"{alias}\"\n{region}}}\n"))
        }
        _ => None,
    };
    let code: String = used.iter().filter_map(declaration).collect();
    if !code.is_empty() && index.problems.is_empty() {
        std::fs::write(dir.join("zzzz_chaos_declared.tf"), code)?;
    }
    Ok(())
}
