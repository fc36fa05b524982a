//! What a program's own files decide about how Terraform must be run.

use std::collections::HashSet;

use itertools::Itertools;

use chaos_hcl::{Block, Index, Values};

/// Every type that the program uses. `None` if that is not certain.
pub fn types_used(index: &Index) -> Option<HashSet<String>> {
    let generated = chaos_suite::catalog::TYPES.iter().map(|kind| format!("aws_{}", kind.name));
    let declared = index.all_blocks().map(|block| block.label().to_owned());
    index.is_complete().then(|| declared.chain(generated).collect())
}

/// The AWS profiles that the program may ask for. One too many does no harm, so where an expression is too hard
/// to follow, any value under a name that ends in `profile` will do.
pub fn profiles(index: &Index, inputs: &Values) -> Vec<String> {
    let mut named = index.all_blocks().flat_map(Block::named_texts).collect_vec();
    for scope in index.scopes(inputs) {
        let module = scope.module();
        let variables = module
            .blocks("variable")
            .filter_map(|variable| Some((variable.label(), scope.variable(variable.label())?)));
        let settings =
            module.providers("aws").filter_map(|block| Some(("profile", scope.attribute(block, "profile")?)));
        for (name, value) in variables.chain(settings) {
            let params = chaos_core::cloud::Params::flatten(&serde_json::json!({name: value}));
            named.extend(params.iter().map(|(name, text)| (name.to_owned(), text.to_owned())));
        }
    }
    let is_name = |text: &String| !text.is_empty() && text.chars().all(|c| c.is_alphanumeric() || "_.@+-/".contains(c));
    named
        .into_iter()
        .filter(|(name, _)| name.ends_with("profile"))
        .map(|(_, text)| text)
        .filter(is_name)
        .unique()
        .collect()
}

pub const SKIP_REGISTRATION: &str = "ARM_SKIP_PROVIDER_REGISTRATION";
pub const REGISTRATIONS: &str = "ARM_RESOURCE_PROVIDER_REGISTRATIONS";

/// The variable that keeps azurerm from registering resource providers, which changes the whole subscription.
///
/// Every version reads the older setting, but version 4 refuses to have both, from wherever they come.
pub fn no_registration(index: &Index) -> Option<(&'static str, &'static str)> {
    let is_set = |name: &str| index.providers("azurerm").any(|block| block.attributes.contains_key(name));
    match (is_set("skip_provider_registration"), is_set("resource_provider_registrations")) {
        (_, false) => Some((SKIP_REGISTRATION, "true")),
        (false, true) => Some((REGISTRATIONS, "none")),
        (true, true) => None,
    }
}

/// OpenTofu then needs the variables even for commands that do not plan, since a key may come from one.
pub fn is_encrypted(cli: &str, index: &Index) -> bool {
    cli == "tofu" && index.root().settings("encryption").next().is_some()
}
