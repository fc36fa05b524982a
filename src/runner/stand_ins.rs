//! Making what a fitted program is to find, through the API and outside the tool's state.

use std::collections::{HashMap, HashSet};

use anyhow::{Context, Result};
use chaos_engine::journal::Event;
use serde_json::Value;

use super::scenario::Execution;

/// A second revision of the program mostly needs the same ones.
#[derive(Default)]
pub struct Made {
    calls: HashSet<String>,
    ids: HashMap<&'static str, String>,
}

/// The account that a program which is to be fitted insists on, or is told to use.
pub fn account_named_by(job: &super::Job) -> Option<String> {
    let program = job.draft.programs.values().find(|program| program.fit)?;
    chaos_fit::account_of(&program.dir, program.terraform_inputs(&job.draft.vars).into_iter().collect())
}

impl Execution {
    pub(super) async fn make_stand_ins(&mut self, workspace: &crate::driver::Workspace) -> Result<()> {
        let Some(fitted) = workspace.fitted.lock().take() else { return Ok(()) };
        self.journal.append(Event::Assumed { assumptions: fitted.assumptions });
        self.gateway.supply_all_but(fitted.own_names);
        for mut own in fitted.stand_ins {
            if !self.stand_ins.calls.insert(format!("{} {} {}", fitted.region, own.action, own.params)) {
                continue;
            }
            for value in own.params.as_object_mut().into_iter().flat_map(|params| params.values_mut()) {
                if let Some(id) = value.as_str().and_then(|text| self.stand_ins.ids.get(text.strip_prefix('$')?)) {
                    *value = Value::from(id.as_str());
                }
            }
            let request = self.session.compose(own.action, &own.params, &fitted.region)?;
            let reply = self
                .clock
                .drive(self.gateway.call(request))
                .await
                .with_context(|| format!("{} got no answer", own.action))?;
            reply.error.map_or(Ok(()), Err).context(own.action)?;
            self.stand_ins.ids.extend(reply.marker.map(|made| (own.save, made.value)));
        }
        Ok(())
    }
}
