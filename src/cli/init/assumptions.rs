//! What fitting would assume of a folder, written so that it can be edited.

use std::path::Path;

use anyhow::Result;
use chaos_core::text::one_line;
use chaos_fit::{Fitted, Request};
use itertools::Itertools;

use crate::driver::{Program, copy_program};

fn rehearse(project: &Path) -> Result<Fitted> {
    let scratch = tempfile::tempdir()?;
    let dir = copy_program(project, scratch.path())?;
    let inputs: chaos_hcl::Values = Program { dir: project.into(), ..Program::default() }
        .terraform_inputs(&Default::default())
        .into_iter()
        .collect();
    let account = chaos_fit::account_of(project, inputs.clone()).unwrap_or(chaos_aws_services::ACCOUNT.into());
    chaos_fit::declare_missing(&dir)?;
    chaos_fit::fit(&Request {
        dir: &dir,
        inputs,
        assumed: Default::default(),
        real_ids: Vec::new(),
        account: &account,
        region: "us-east-1",
        providers: chaos_fit::Providers::AsWritten,
        missing_providers: &[],
        keeps_side_effects: false,
        lessons: &[],
    })
}

/// The keys of a program, after its `dir`. What cannot be fitted here is reported by the first run.
pub fn section(project: &Path) -> String {
    let Fitted { assumptions, values, .. } = rehearse(project).unwrap_or_default();
    let (editable, fixed): (Vec<_>, Vec<_>) = assumptions.iter().partition(|own| values.contains_key(&own.address));
    let mut lines =
        vec!["# On the embedded cloud, supply what it looks up or requires, and leave out what cannot run.".to_owned()];
    lines.extend(fixed.iter().map(|own| format!("#   {}", one_line(&own.to_string()))));
    lines.push("fit: true".into());
    if !editable.is_empty() {
        lines.extend(["# Change what is wrong. Whatever you remove is guessed again.", "assume:"].map(String::from));
    }
    for own in editable.iter().unique_by(|own| &own.address) {
        lines.push(format!("  # {}", one_line(&format!("{}:{}", own.file, own.line))));
        lines.push(format!("  {}: {}", serde_json::json!(own.address), values[&own.address]));
    }
    lines.iter().map(|line| format!("    {line}\n")).collect()
}
