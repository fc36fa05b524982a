//! A small infrastructure tool on `aws-sdk-ec2`. It has the SDK's standard retries and nothing cleverer,
//! so it shows what the SDK itself does with a fault.

mod engine;
mod state;

use std::sync::Arc;

use anyhow::Result;
use chaos_sdk::client;

use self::engine::Engine;
use super::*;

pub struct Sdk;

#[async_trait]
impl Driver for Sdk {
    fn name(&self) -> &'static str {
        "sdk"
    }

    fn abilities(&self) -> Abilities {
        Abilities { builds_resources: true, timers: Timers::Shared, ..Abilities::default() }
    }

    async fn probe(&self) -> Result<String> {
        Ok(format!("aws-sdk-ec2 {}, built in", client::VERSION))
    }

    fn open(&self, workspace: Arc<Workspace>) -> Box<dyn Tool> {
        let site = &workspace.site;
        Box::new(Engine {
            ec2: client::connect(site.gateway, &site.region, &site.credentials, &site.clock),
            workspace,
            wanted: Default::default(),
            store: Default::default(),
        })
    }
}

impl Engine {
    async fn perform(&self, operation: &Operation) -> Result<Attempt, Vec<String>> {
        let missing = |name| vec![format!("there is no resource `{name}` in the state")];
        match operation {
            Operation::Apply { only } => self.apply(only).await?,
            Operation::Destroy { only, refresh } => {
                if *refresh != Some(false) {
                    self.refresh().await?;
                }
                self.destroy(only).await?;
            }
            Operation::Refresh => self.refresh().await?,
            Operation::Plan => {
                // A plan leaves the state as it was, even if it is interrupted.
                let (ec2, workspace, wanted) = (self.ec2.clone(), self.workspace.clone(), self.wanted.clone());
                let copy = Self { ec2, workspace, wanted, store: self.store.lock().clone().into() };
                copy.refresh().await?;
                return Ok(Attempt::Planned(copy.plan(&[]).summary(&copy.store.lock())));
            }
            Operation::Import { .. } | Operation::DeclareImport { .. } => {
                return Err(vec!["the sdk driver cannot import".into()]);
            }
            Operation::Taint(name) => {
                self.store.lock().current.get_mut(name).ok_or_else(|| missing(name))?.is_tainted = true
            }
            Operation::Forget(name) => {
                let mut store = self.store.lock();
                store.current.remove(name).ok_or_else(|| missing(name))?;
                store.deposed.retain(|old| old.name != *name);
            }
        }
        Ok(Attempt::Succeeded)
    }
}

#[async_trait]
impl Tool for Engine {
    async fn prepare(&mut self, description: &Description) -> Result<()> {
        self.wanted.clone_from(&description.resources);
        Ok(())
    }

    /// Any signal cancels it where it stands.
    async fn run(&mut self, operation: &Operation) -> Result<Attempt> {
        let mut signals = self.workspace.signals.subscribe();
        let attempt = async {
            tokio::select! {
                biased;
                _ = signals.wait_for(|sent| !sent.is_empty()) => Attempt::Failed("cancelled by a signal".into()),
                result = self.perform(operation) => result.unwrap_or_else(|errors| Attempt::Failed(errors.join("\n"))),
            }
        };
        Ok(self.workspace.site.clock.drive(attempt).await)
    }

    async fn state(&mut self) -> Result<Option<State>> {
        let (store, mut state) = (self.store.lock(), State::default());
        let addressed =
            store.current.values().map(|own| (own, "")).chain(store.deposed.iter().map(|old| (old, " (deposed)")));
        for (resource, suffix) in addressed {
            let values = resource.kind.referable().filter_map(|key| Some((key, resource.value(key)?)));
            state.add(format!("{}{suffix}", resource.name), values.collect());
        }
        Ok(Some(state))
    }
}
