//! A Terraform folder that is given: applied first, and swept at the end.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use itertools::Itertools;
use serde_json::{Value, json};

use super::plan::program_keys;
use super::scenario::Execution;
use crate::driver::{Attempt, Description, Operation, Program, Site, Workspace};
use crate::warp::Warp;
use chaos_core::clock::Mode;
use chaos_engine::journal;
use chaos_suite::ResourceSpec;

impl Execution {
    pub(super) async fn apply_stack(&mut self, label: &str, dir: &Path, spec: &ResourceSpec) -> Result<()> {
        ensure!(
            program_keys(&*self.job.driver).contains(&"terraform"),
            "only Terraform and OpenTofu can apply a folder"
        );
        let vars = self
            .draft
            .resolve(spec.get("vars").unwrap_or(&json!({})), &mut |reference| self.known.lookup(reference))?;
        let mut description = Description::default();
        description.vars = serde_json::from_value(vars).context("its `vars` are not a map")?;
        description.program = Some(Program { dir: dir.into(), fit: true, ..Program::default() });
        self.offer_outputs(&mut description);

        let site = Site {
            dir: self.workspace.dir().join(label),
            journal: None,
            focus: Vec::new(),
            ..self.workspace.site.clone()
        };
        std::fs::create_dir_all(&site.dir)?;
        let workspace = Workspace::new(site);
        workspace.log_to(self.run.out.join(&self.job.planned.folder).join("step-0.log"));
        let mut tool = self.job.driver.open(workspace.clone());
        self.gateway.while_installing(tool.prepare(&description)).await?;
        let warp = (self.job.clock == Mode::Warp)
            .then(|| Warp::start(self.clock.clone(), workspace.activity.clone(), self.gateway.idle_probe()));
        let attempt = self.stop.run_until_cancelled(tool.run(&Operation::Apply { only: Vec::new() })).await;
        drop(warp);
        self.gateway.end_attempt().await;
        if let Some(Attempt::Failed(error) | Attempt::Unusable(error)) = attempt.transpose()? {
            bail!(error);
        }
        let outputs = tool.state().await?.unwrap_or_default().outputs;
        self.known.stack_outputs.extend(outputs.clone());
        self.known.made.add(label, outputs.into());
        Ok(())
    }

    /// Where the folders that are given have made most.
    fn stacks_region(&self) -> Option<String> {
        self.journal.view(|entries| {
            let made = journal::calls(entries).filter(|own| own.step == 0).flat_map(|own| &own.created);
            let regions = made.map(|handle| &handle.region).filter(|region| !region.is_empty()).counts();
            regions.into_iter().map(|(region, count)| (count, region.clone())).max().map(|(_, region)| region)
        })
    }

    /// Fitting takes them for remote state, and for required variables of the same names.
    pub(super) fn offer_outputs(&self, description: &mut Description) {
        let outputs = Value::from(self.known.stack_outputs.clone());
        if let Some(program) = description.program.as_mut().filter(|_| !self.known.stack_outputs.is_empty()) {
            program.assume.insert(chaos_fit::EARLIER_OUTPUTS.into(), outputs);
            program.assume.extend(self.stacks_region().map(|own| (chaos_fit::EARLIER_REGION.into(), own.into())));
        }
    }
}
