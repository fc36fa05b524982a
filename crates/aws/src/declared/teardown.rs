//! Deleting a declared kind: first what it holds or what protects it, then itself.

use anyhow::Result;
use chaos_aws_services::catalogue::{Kind, Target};
use chaos_core::cloud::{ApiError, Deletion, Resource};

use super::{code_of, is_missing};
use crate::Aws;

impl Aws {
    pub(crate) async fn delete_declared(&self, kind: &'static Kind, resource: &Resource) -> Result<Deletion> {
        if let Some(reason) = kind.delete.spared {
            return Err(ApiError::new(403, "Spared", format!("chaos never deletes it, since {reason}")).into());
        }
        let place = &self.place(&resource.handle.region);
        let target = Target { kind, id: resource.id(), place, description: &resource.detail };
        let send = async |action, input| match self.typed(kind.qualified(action), &place.region, input).await {
            Err(error) if !is_missing(kind, &error) => Err(error),
            _ => Ok(()),
        };
        for clear in kind.delete.first {
            let pages = match self.typed_pages(kind.qualified(clear.list), &place.region, target.input()).await {
                Err(error) if is_missing(kind, &error) || kind.delete.nothing_first.contains(&code_of(&error)) => {
                    continue;
                }
                pages => pages?,
            };
            for input in pages.iter().flat_map(|page| (clear.inputs)(&target, page)).collect::<Vec<_>>() {
                send(clear.remove, input).await?;
            }
        }
        self.tag_what_may_stay(resource).await?;
        send(kind.delete.actions[0], kind.delete.input.unwrap_or(kind.id.input)(&target)).await?;
        Ok(Deletion::Sent)
    }
}
