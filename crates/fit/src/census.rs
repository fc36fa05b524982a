//! Whether a resource that is left out would have been made at all. Where the code alone does not say, Terraform
//! counts its instances, in a lookup that calls no API and so leaves the number in the state.

use chaos_hcl::{Block, Module, Scope};
use serde_json::Value;

use crate::choose::address;
use crate::rewrite::{alias_in, local_name};

/// One block's count.
#[derive(Clone, Debug)]
pub struct Census {
    /// The block's, as its assumption has it.
    pub address: String,
    /// The lookup's name, and its module's prefix.
    name: String,
    prefix: String,
}

pub fn is_in_doubt(scopes: &[Scope], block: &Block) -> bool {
    block.kind == "resource"
        && block.label().starts_with("aws_")
        && scopes.iter().any(|scope| scope.is_enabled(block).is_none())
}

pub fn lookup(block: &Block) -> String {
    let name = local_name(&address(block));
    let is_repeated = ["count", "for_each"].iter().any(|own| block.attributes.contains_key(*own));
    let count = if is_repeated { format!("${{length(local.{name})}}") } else { "1".into() };
    let provider = alias_in(block.attributes.get("provider")).map(|alias| format!("provider = aws.{alias}\n"));
    format!("data \"aws_arn\" \"{name}\" {{\n{}arn = \"arn:aws:chaos:::{count}\"\n}}\n", provider.unwrap_or_default())
}

impl Census {
    pub(crate) fn of(module: &Module, block: &Block) -> Self {
        Self { address: module.address_of(block), name: local_name(&address(block)), prefix: module.prefix() }
    }

    /// `state` is that after a whole apply. `without_keys` takes the instance keys out of an address.
    pub fn finds_none(&self, state: &Value, without_keys: impl Fn(&str) -> String) -> bool {
        let module = self.prefix.trim_end_matches('.');
        let is_it = |own: &&Value| {
            own["name"] == *self.name && without_keys(own["module"].as_str().unwrap_or_default()) == module
        };
        let mut lookups = state["resources"].as_array().into_iter().flatten().filter(is_it);
        lookups.all(|own| own["instances"][0]["attributes"]["resource"] == "0")
    }
}
