//! Making what a suite lists under `given`, outside the tool's state.

use std::collections::BTreeSet;

use anyhow::{Context, Result, bail};
use indexmap::IndexMap;
use serde_json::{Map, json};

use super::platform;
use super::scenario::Execution;
use crate::driver::{self, Attempt, Description, Operation, Site, Workspace};
use chaos_core::text::plain;
use chaos_suite::given::{is_built_by_sdk, member_for, stack_dir};
use chaos_suite::{Draft, ResourceSpec, Scenario, mentioned, reference::references};

/// The part of `given` that a scenario refers to, with all that is connected to it: a pool needs its range.
pub fn needed_given(
    given: &IndexMap<String, ResourceSpec>,
    draft: &Draft,
    scenario: &Scenario,
) -> IndexMap<String, ResourceSpec> {
    let written = json!([draft.vars, scenario.steps, scenario.faults]);
    let mut names: BTreeSet<String> = references(&written).into_iter().map(|reference| reference.head).collect();
    names.extend(draft.resources.values().flat_map(mentioned));
    let programs = json!(draft.programs).to_string();
    names.extend(given.keys().filter(|name| programs.contains(&format!("${{{name}."))).cloned());
    // A program finds these by their names, which no reference shows.
    names.extend(given.iter().filter(|(_, spec)| !is_built_by_sdk(spec)).map(|(name, _)| name.clone()));
    names.retain(|name| given.contains_key(name));
    loop {
        let before = names.len();
        for (name, spec) in given {
            let linked: Vec<String> =
                mentioned(spec).into_iter().filter(|other| given.contains_key(other)).chain([name.clone()]).collect();
            if linked.iter().any(|other| names.contains(other)) {
                names.extend(linked);
            }
        }
        if names.len() == before {
            return given
                .iter()
                .filter(|(name, _)| names.contains(*name))
                .map(|(name, spec)| (name.clone(), spec.clone()))
                .collect();
        }
    }
}

impl Execution {
    pub(super) async fn make_given(&mut self) -> Result<()> {
        let mut left = needed_given(&self.job.suite.given, &self.draft, &self.job.scenario);
        while !left.is_empty() && !self.stop.is_cancelled() {
            self.run.observer.doing(&self.job.planned, "given");
            let is_ready = |spec| !is_built_by_sdk(spec) && mentioned(spec).iter().all(|own| !left.contains_key(own));
            match left.values().position(is_ready).and_then(|position| left.shift_remove_index(position)) {
                Some((name, spec)) => match stack_dir(&spec) {
                    Some(dir) => self.apply_stack(&name, dir, &spec).await,
                    None => self.make_by_call(&name, &spec).await,
                }
                .with_context(|| format!("in `{name}`"))?,
                None => {
                    let built: IndexMap<_, _> = left.extract_if(.., |_, spec| is_built_by_sdk(spec)).collect();
                    anyhow::ensure!(!built.is_empty(), "they need each other");
                    self.build(&built).await?;
                }
            }
        }
        Ok(())
    }

    async fn build(&mut self, specs: &IndexMap<String, ResourceSpec>) -> Result<()> {
        let resources = self.draft.declare(specs, &mut |reference| self.known.lookup(reference))?;
        let mut maker = driver::for_given().open(Workspace::new(Site { journal: None, ..self.workspace.site.clone() }));
        maker.prepare(&Description::of_resources(resources)).await?;
        let attempt = self.stop.run_until_cancelled(maker.run(&Operation::Apply { only: Vec::new() })).await;
        self.gateway.end_attempt().await;
        if let Some(Attempt::Failed(error)) = attempt.transpose()? {
            bail!(error);
        }
        self.known.made.resources.extend(maker.state().await?.unwrap_or_default().resources);
        Ok(())
    }

    async fn make_by_call(&mut self, label: &str, spec: &ResourceSpec) -> Result<()> {
        let written = self.draft.resolve(&json!(spec), &mut |reference| self.known.lookup(reference))?;
        let (kind, region) = (plain(&written["type"]), &self.job.region);
        let members = ((platform::of(&self.job.suite).vocabulary)().members_of)(&kind).unwrap_or_default();
        let fields = written.as_object().into_iter().flatten().filter(|(key, _)| *key != "type");
        let input: Map<_, _> =
            fields.filter_map(|(key, value)| Some((member_for(key, &members)?.into(), value.clone()))).collect();
        let unique = format!("{}-{}", label.to_lowercase().replace('_', "-"), self.known.owner.scenario);
        let (action, params) =
            self.cloud.create_of(&kind, &written.get("name").map_or(unique, plain), input, region)?;
        let reply = self.clock.drive(self.gateway.call(self.session.compose(&action, &params, region)?)).await;
        let reply = reply.with_context(|| format!("{action} got no answer"))?;
        reply.error.map_or(Ok(()), Err).context(action)?;
        let made = self.clock.drive(self.cloud.read(&reply.created)).await?;
        let attributes = made.first().and_then(|made| self.cloud.attributes(made));
        self.known.made.add(label, attributes.context("it cannot be read back")?);
        Ok(())
    }
}
