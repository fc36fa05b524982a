//! `chaos coverage`: which types work, in general or for one program. It needs no cloud and no plan.

use std::path::Path;

use anyhow::{Result, bail};
use chaos_core::text::count;
use chaos_hcl::{Block, Index};
use itertools::Itertools;
use serde::Serialize;
use serde_json::json;

use crate::report::say;
use crate::runner::Job;

/// One type that a program uses, with where it first does.
#[derive(Serialize)]
pub struct Usage {
    #[serde(rename = "type")]
    name: String,
    /// `resource` or `data`.
    block: String,
    supported: bool,
    count: usize,
    file: String,
    line: usize,
}

fn usages(index: &Index, dir: &Path) -> Vec<Usage> {
    let blocks = index.blocks("resource").chain(index.blocks("data")).filter(|block| block.label().starts_with("aws_"));
    let root = dir.canonicalize().unwrap_or(dir.into());
    let usage = |blocks: Vec<&Block>| Usage {
        name: blocks[0].label().into(),
        block: blocks[0].kind.clone(),
        supported: chaos_aws_services::coverage::supports(blocks[0].label(), blocks[0].kind == "data"),
        count: blocks.len(),
        file: blocks[0].place.file_within(&root),
        line: blocks[0].place.line,
    };
    let by_type = blocks.into_group_map_by(|block| (block.label(), &block.kind));
    by_type.into_iter().sorted_by_key(|(name, _)| *name).map(|(_, blocks)| usage(blocks)).collect()
}

fn unsupported(usages: &[Usage]) -> Vec<String> {
    let line = |own: &Usage| {
        format!("  {}{} ({}:{})", if own.block == "data" { "data." } else { "" }, own.name, own.file, own.line)
    };
    usages.iter().filter(|own| !own.supported).map(line).collect()
}

/// A warning only, since `count = 0` may mean that they are never made.
pub fn warnings(jobs: &[Job]) -> Vec<String> {
    let programs = jobs
        .iter()
        .flat_map(|job| &job.draft.programs)
        .filter(|(driver, _)| matches!(driver.as_str(), "terraform" | "tofu"));
    let warning = |dir: &Path| {
        let lacking = unsupported(&usages(&Index::read(dir), dir));
        let types = count(lacking.len(), "type");
        (!lacking.is_empty()).then(|| {
            format!("warning: {} uses {types} that chaos does not support:\n{}", dir.display(), lacking.join("\n"))
        })
    };
    // Fitting says what it leaves out.
    programs
        .filter(|(_, program)| !program.fit)
        .map(|(_, program)| program.dir.as_path())
        .unique()
        .filter_map(warning)
        .collect()
}

pub fn coverage(path: Option<&Path>, as_json: bool) -> Result<u8> {
    let Some(dir) = path else {
        let covered = chaos_aws_services::coverage::covered();
        let names = covered.iter().flat_map(|own| {
            own.resources.iter().cloned().chain(own.data_sources.iter().map(|name| format!("data.{name}")))
        });
        say(&if as_json { serde_json::to_string_pretty(&covered)? } else { names.sorted().dedup().join("\n") });
        return Ok(0);
    };
    if !matches!(super::init::driver_for(dir), Some("terraform" | "tofu")) {
        bail!(
            "{} holds no Terraform files\nhint: name a folder with .tf files, or none to list all types",
            dir.display()
        );
    }
    let index = Index::read(dir);
    let (usages, problems) = (usages(&index, dir), index.problems.iter().map(ToString::to_string).collect_vec());
    if as_json {
        say(&serde_json::to_string_pretty(
            &json!({"types": usages, "complete": index.is_complete(), "problems": problems}),
        )?);
        return Ok(0);
    }
    let lacking = unsupported(&usages);
    say(&format!("{} of {} are supported.", usages.len() - lacking.len(), count(usages.len(), "AWS type")));
    if !lacking.is_empty() {
        say(&format!("Not supported:\n{}", lacking.join("\n")));
    }
    problems.iter().for_each(|problem| say(&format!("Not read: {problem}")));
    if !index.is_complete() && problems.is_empty() {
        say("Some modules are not downloaded, so their types are not counted. `terraform get` fetches them.");
    }
    Ok(0)
}
