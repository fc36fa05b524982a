//! Doing what the remedies say, to see whether they work. It is only ever done on an embedded cloud.

use anyhow::{Result, bail};

use super::scenario::Execution;
use crate::driver::{Attempt, Operation};
use chaos_engine::journal::{Event, Recovery};
use chaos_engine::judge;

impl Execution {
    pub(super) async fn recover(&mut self) -> Result<()> {
        let alive = self.clock.drive(self.alive(&self.claim())).await;
        for lost in self.journal.view(|entries| judge::lost(entries, &alive)) {
            let Some(address) = lost.origin.address else { continue };
            // A suite's own resources are known by their names, without the type that Terraform puts first.
            let names = [Some(&*address), address.split_once('.').map(|(_, name)| name)];
            let is_a_twin = self.known.tool.resources.iter().any(|(own, _)| names.contains(&Some(own)));
            match lost.handling.and_then(|handling| handling.import).filter(|_| !is_a_twin) {
                Some(id) => self.import(address, id).await?,
                None => {
                    let is_it = |own: &&chaos_core::cloud::Resource| {
                        lost.id.as_deref() == Some(own.id()) && lost.resource_type.as_ref() == Some(&own.handle.kind)
                    };
                    for resource in alive.iter().filter(is_it) {
                        self.clock.drive(self.cloud.delete(resource)).await?;
                    }
                    self.journal.append(Event::Recovered { address, by: Recovery::Delete });
                }
            }
        }
        for address in self.ghosts() {
            self.mend(Operation::Forget(address.clone()), address, Recovery::Forget).await?;
        }
        Ok(())
    }

    async fn import(&mut self, address: String, id: String) -> Result<()> {
        let command = Operation::Import { address: address.clone(), id: id.clone() };
        match self.mend(command, address.clone(), Recovery::Import).await {
            // The command evaluates the whole program without planning it, so it cannot tell how many there are of
            // a resource that depends on one that is not made yet.
            Err(error)
                if ["Invalid for_each", "Invalid count"].iter().any(|words| error.to_string().contains(words)) =>
            {
                self.mend(Operation::DeclareImport { address: address.clone(), id }, address, Recovery::ImportBlock)
                    .await
            }
            other => other,
        }
    }

    /// The addresses of what the state holds and the last inventory found gone.
    fn ghosts(&self) -> Vec<String> {
        self.journal.view(|entries| {
            let (mut tracked, mut gone) = (&[][..], &[][..]);
            for entry in entries {
                match &entry.event {
                    Event::ToolState { resources, .. } => tracked = resources,
                    Event::Inventory { gone: own, .. } => gone = own,
                    _ => {}
                }
            }
            let ghosts = tracked.iter().filter(|own| gone.iter().any(|handle| handle.key() == own.id));
            ghosts.map(|own| own.address.clone()).collect()
        })
    }

    async fn mend(&mut self, operation: Operation, address: String, by: Recovery) -> Result<()> {
        self.journal.append(Event::Recovered { address, by });
        self.gateway.begin_attempt();
        let attempt = self.stop.run_until_cancelled(self.tool.run(&operation)).await;
        self.gateway.end_attempt().await;
        self.workspace.end_attempt();
        match attempt.transpose()? {
            Some(Attempt::Failed(error) | Attempt::Unusable(error)) => bail!(error),
            _ => Ok(()),
        }
    }
}
