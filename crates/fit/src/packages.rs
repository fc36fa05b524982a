//! Code that a team builds before it runs Terraform, and that a fresh checkout therefore lacks.

use std::path::Path;

use chaos_hcl::Block;
use hcl_edit::structure::Body;

use crate::stand_ins::ARCHIVE;

/// Whether the file that an argument names is there. `None` if its path is not written out.
fn exists(block: &Block, name: &str, folder: &Path) -> Option<bool> {
    let attributes = [(name.to_owned(), block.attributes.get(name)?.clone())].into_iter().collect();
    let only = Block { attributes, ..Block::default() };
    let is_text = only.attributes[name].as_str().is_some() || only.attributes[name].as_string_template().is_some();
    only.texts("\0").first().filter(|path| is_text && !path.contains('\0')).map(|path| folder.join(path).exists())
}

/// For an `archive_file`.
pub fn lacks_source(block: &Block, folder: &Path) -> bool {
    ["source_dir", "source_file"].iter().any(|name| exists(block, name, folder) == Some(false))
}

/// Whether it is a function or a layer whose package may be missing.
pub fn may_lack_package(block: &Block, folder: &Path) -> bool {
    let is_built_here = |own: &hcl_edit::expr::Expression| own.to_string().contains("archive_file.");
    ["aws_lambda_function", "aws_lambda_layer_version"].contains(&block.label())
        && block.attributes.get("filename").is_some_and(|own| !is_built_here(own))
        && exists(block, "filename", folder) != Some(true)
}

/// The embedded cloud runs no code, so any archive will do.
pub fn use_stand_in(function: &mut Body) {
    function.remove_attribute("source_code_hash");
    if let Some(mut filename) = function.get_attribute_mut("filename")
        && let Ok(replaced) = format!("({}\n) == null ? null : \"{ARCHIVE}\"", filename.value).parse()
    {
        *filename.value_mut() = replaced;
    }
}
