//! What a running scenario's references stand for.

use std::collections::HashMap;

use anyhow::{Context, Result};
use indexmap::IndexMap;
use serde_json::{Value, json};

use crate::driver::State;
use chaos_core::cloud::Owner;
use chaos_suite::reference::Reference;
use chaos_suite::{After, Draft, MADE, Short, Text, Vars};

#[derive(Default)]
pub struct Known {
    pub owner: Owner,
    pub region: String,
    /// What the harness made: `given`, and what `call` steps saved.
    pub made: State,
    /// Those of the folders that were given.
    pub stack_outputs: serde_json::Map<String, Value>,
    pub tool: State,
    /// A reference keeps its last value once its resource is gone, or the final destroy could not run.
    remembered: HashMap<String, Value>,
}

impl Known {
    pub fn new(owner: Owner, region: String) -> Self {
        Self { owner, region, ..Self::default() }
    }

    pub fn lookup(&mut self, reference: &Reference) -> Result<Option<Value>> {
        let path = format!("{}.{}", reference.head, reference.tail);
        let value = match path.as_str() {
            "run.id" => json!(self.owner.run),
            "run.region" => json!(self.region),
            "scenario.id" => json!(self.owner.scenario),
            _ if reference.head == "env" => {
                json!(std::env::var(&reference.tail).with_context(|| format!("{reference} is not set"))?)
            }
            _ => {
                let current = self.made.lookup(&path).or_else(|| self.tool.lookup(&path));
                current.or_else(|| self.remembered.get(&path).cloned()).with_context(|| {
                    let addresses = self.tool.resources.iter().map(|(address, _)| address.as_str());
                    let address = path.rsplit_once('.').map_or(path.as_str(), |(address, _)| address);
                    format!(
                        "{reference} is not in the tool's state at this point\nhint: {}",
                        chaos_core::text::suggest(address, addresses)
                    )
                })?
            }
        };
        // The address of a resource may well hold a word such as `secret`, so only the last name counts.
        chaos_core::secrets::note(path.rsplit('.').next().unwrap_or_default(), &value);
        self.remembered.insert(path, value.clone());
        Ok(Some(value))
    }

    /// Fills in a `meanwhile`'s parameters, but for what only the gateway will know.
    pub fn resolve_params(&mut self, draft: &Draft, params: &mut Vars) -> Result<()> {
        for value in params.values_mut() {
            *value = draft.resolve(value, &mut |reference| match reference.head.as_str() {
                MADE => Ok(Some(json!(format!("${{{MADE}.id}}")))),
                _ => self.lookup(reference),
            })?;
        }
        Ok(())
    }

    /// Fills in the references in a selector's conditions.
    pub fn resolve(
        &mut self,
        draft: &Draft,
        conditions: &mut IndexMap<String, Text>,
        after: &mut Option<Short<After>>,
    ) -> Result<()> {
        for glob in conditions.values_mut().chain(after.iter_mut().flat_map(|after| after.0.conditions.values_mut())) {
            *glob = draft.resolve_text(glob, &mut |reference| self.lookup(reference))?;
        }
        Ok(())
    }
}
