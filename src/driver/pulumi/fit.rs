//! Fitting a program: preview, supply what is missing, and preview again. It is done once for each program of a run.

use std::collections::HashMap;

use anyhow::Result;
use chaos_engine::gateway::Lookups;
use chaos_engine::journal::write_whole;
use chaos_fit::pulumi::{Fit, Given};
use serde_json::json;

use super::Stack;
use super::project::{Project, STACK};

/// A preview stops at the first thing that is missing, and the search of the code finds most of them beforehand.
const PREVIEW_LIMIT: usize = 12;

#[derive(Clone)]
pub struct Known {
    fit: Fit,
    lookups: Lookups,
    /// Whether the last preview succeeded.
    is_enough: bool,
}

pub type Fits = tokio::sync::Mutex<HashMap<String, Known>>;

impl Stack {
    /// Returns whether the program has all that it needs.
    pub(super) async fn fit(&self, project: &Project) -> Result<bool> {
        let (site, description) = (&self.workspace.site, &self.description);
        let key = format!("{:?}", description.program.as_ref().map(|own| (&own.dir, &own.revision, &description.vars)));
        let mut fits = self.fits.lock().await;
        if !fits.contains_key(&key) {
            fits.insert(key.clone(), self.rehearse(project).await?);
        }
        let Known { fit, lookups, is_enough } = &fits[&key];
        site.stand_ins.supplier.lookups().take_in(lookups);
        self.supply(project, fit).await?;
        Ok(*is_enough)
    }

    async fn rehearse(&self, project: &Project) -> Result<Known> {
        let (site, supplier) = (&self.workspace.site, &self.workspace.site.stand_ins.supplier);
        let mut fit = Fit::of(Given {
            dir: &self.dir,
            project: &project.name,
            account: &site.account,
            region: &site.region,
            stack_file: project.own_stack_file(&self.description)?,
            set: project.keys_set_in(&self.description),
        });
        let mut is_enough = false;
        for _ in 0..PREVIEW_LIMIT {
            self.supply(project, &fit).await?;
            let mut printed = String::new();
            let keep = |line: &str| {
                printed.extend([line, "\n"]);
                Some(line.into())
            };
            let exit = self.workspace.run_reading(self.command(&["preview", "--stack", STACK])?, keep).await?;
            is_enough = exit.is_success();
            // A lookup that the program means to be empty stays so, as long as the program runs that way.
            if is_enough
                || !fit.learn(&(printed + &exit.tail)) && std::mem::replace(&mut supplier.lookups().are_all, true)
            {
                break;
            }
        }
        let mut lookups = supplier.lookups();
        lookups.are_all = false;
        Ok(Known { fit, lookups: lookups.clone(), is_enough })
    }

    async fn supply(&self, project: &Project, fit: &Fit) -> Result<()> {
        let site = &self.workspace.site;
        site.stand_ins.make(fit.fitted()).await?;
        let ids = site.stand_ins.ids_in(&fit.region).await;
        fit.rename_organizations(&self.dir)?;
        for (name, stack) in fit.stacks.iter().filter_map(|own| own.split_once('/')) {
            let root = json!({
                "urn": format!("urn:pulumi:{stack}::{name}::pulumi:pulumi:Stack::{name}-{stack}"),
                "type": "pulumi:pulumi:Stack", "custom": false, "outputs": fit.filled(&fit.outputs, &ids)?,
            });
            let latest =
                json!({"manifest": {"time": "2020-01-01T00:00:00Z", "magic": "", "version": ""}, "resources": [root]});
            let state = json!({"version": 3, "checkpoint": {"stack": format!("organization/{name}/{stack}"), "latest": latest}});
            let file = site.dir.join(format!("backend/.pulumi/stacks/{name}/{stack}.json"));
            write_whole(&file, state.to_string().as_bytes())?;
        }
        project.configure(&self.description, &site.region, Some(fit.filled(&fit.config, &ids)?))
    }
}
