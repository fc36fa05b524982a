//! The create for something of a declared kind that a suite lists under `given`.

use anyhow::{Context, Result};
use chaos_aws_services::catalogue::{Given, Kind, NETWORK, Target};
use chaos_aws_services::services;
use chaos_aws_services::store::fitted;
use chaos_aws_wire::{Service, Shape};
use chaos_core::cloud::Resource;
use serde_json::{Map, Value, json};

use crate::Aws;

fn create_of(kind: &Kind) -> Option<&'static Shape> {
    let (service, action) = kind.qualified(kind.create.actions[0]);
    Service::named(service)?.operation(action)?.input().ok()
}

/// The members that a kind's create takes.
pub fn members_of(kind: &str) -> Option<Vec<String>> {
    Some(create_of(services::kind_named(kind)?)?.members().iter().map(|member| member.name().to_owned()).collect())
}

impl Aws {
    /// What is not written comes from the kind's example, which is the smallest that AWS accepts.
    pub(crate) fn create_for(
        &self,
        kind: &str,
        name: &str,
        written: Map<String, Value>,
        region: &str,
    ) -> Result<(String, Value)> {
        let kind = services::kind_named(kind).context("its type is unknown")?;
        let needs = kind.example.needs.iter().flat_map(|need| match *need {
            NETWORK => vec!["vpc", "subnet", "subnet", "security_group"],
            other => vec![other],
        });
        let made = needs.map(|need| (need, String::new(), String::new())).collect();
        let mut input = (kind.example.input)(&Given { name: name.into(), place: self.place(region), made });
        written.into_iter().for_each(|(member, value)| input[member] = value);
        let (service, action) = kind.qualified(kind.create.actions[0]);
        Ok((format!("{service}:{action}"), fitted(create_of(kind).context("its create has no model")?, input)))
    }

    pub(crate) fn attributes_of(&self, made: &Resource) -> Option<Value> {
        let (kind, place) = (services::kind_named(&made.handle.kind)?, &self.place(&made.handle.region));
        Some(json!({"id": made.id(), "arn": Target { kind, id: made.id(), place, description: &made.detail }.arn()}))
    }
}
