//! What AWS has made for a resource, such as a cluster's group or a group's instances. It is whoever's that is.

use std::collections::HashMap;

use anyhow::Result;
use chaos_aws_services::catalogue::Offspring;
use chaos_aws_services::{path, services};
use chaos_core::cloud::{Handle, Listing, Params, RUN_TAG, Resource, is_run_tag};
use itertools::Itertools;
use serde_json::json;

use crate::Aws;
use crate::ec2::inventory::is_not_found;

fn of(holder: &Resource) -> Vec<(&'static Offspring, Handle)> {
    let declared = services::kind_named(&holder.handle.kind).map_or(&[][..], |kind| kind.offspring);
    let handles = |own: &'static Offspring| {
        let handle = move |id: String| (own, Handle::new(own.kind, &id, &holder.handle.region));
        path::texts(&holder.detail, own.at).into_iter().map(handle)
    };
    declared.iter().flat_map(handles).collect()
}

pub(super) fn may_stay(holder: &Resource) -> impl Iterator<Item = Handle> + use<> {
    of(holder).into_iter().filter(|(own, _)| own.may_stay).map(|(_, handle)| handle)
}

fn is_unmarked(resource: &Resource) -> bool {
    resource.tag(RUN_TAG).is_none() && !resource.is_kept()
}

impl Aws {
    /// What an unmarked resource was made for, through any holders that are unmarked too. Each must list the one before.
    pub(crate) async fn holder_of(&self, part: &Resource) -> Result<Option<Resource>> {
        let mut found: Option<Resource> = None;
        while let Some(part) = Some(found.as_ref().unwrap_or(part)).filter(|part| is_unmarked(part)) {
            let named = services::kinds().find_map(|kind| {
                let declared = kind.offspring.iter().find(|own| own.kind == part.handle.kind)?;
                Some((kind, (declared.holder)(&part.tags)?))
            });
            let Some((kind, id)) = named else { break };
            match self.read_one(kind, &id, &part.handle.region).await? {
                Some(holder) if of(&holder).iter().any(|(_, own)| own.id == part.id()) => found = Some(holder),
                _ => break,
            }
        }
        Ok(found)
    }

    /// Makes what the holders list, and what came with that, their parts.
    pub(crate) async fn note_offspring(&self, holders: &[Resource], around: &mut Listing) {
        let mut wholes = HashMap::new();
        for holder in holders {
            let mut unread = of(holder);
            while let Some((_, handle)) = unread.pop() {
                if crate::is_declared(&handle) {
                    let read = self.read_declared(std::slice::from_ref(&handle)).await;
                    let Listing { resources, gaps } = Listing::of(&handle.region, &handle.kind, read);
                    around.gaps.extend(gaps);
                    unread.extend(resources.iter().flat_map(of));
                }
                wholes.insert(handle.id, holder.key());
            }
        }
        for part in around.resources.iter_mut().filter(|part| is_unmarked(part)) {
            if let Some(whole) = wholes.get(part.part_of.as_deref().unwrap_or(part.id())) {
                part.part_of = Some((*whole).into());
            }
        }
    }

    /// Once its holder has gone, only a tag can show whose it is.
    pub(super) async fn tag_what_may_stay(&self, holder: &Resource) -> Result<()> {
        let tags = holder.tags.iter().filter(|(key, _)| is_run_tag(key));
        let tags = tags.map(|(key, value)| json!({"Key": key, "Value": value})).collect_vec();
        for own in may_stay(holder).filter(|_| !tags.is_empty()).collect_vec() {
            let params = Params::flatten(&json!({"ResourceId": [own.id], "Tag": tags}));
            match self.ec2(&own.region, "CreateTags", &params).await {
                Err(error) if !is_not_found(&error) => return Err(error),
                _ => {}
            }
        }
        Ok(())
    }
}
