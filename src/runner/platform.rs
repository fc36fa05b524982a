//! The clouds that chaos knows, each as its real and its embedded form. A new cloud is one more entry.

use std::sync::Arc;

use anyhow::Result;
use futures::future::BoxFuture;
use itertools::Itertools;
use url::Url;

use chaos_aws as aws;
use chaos_aws_services::ec2::kinds;
use chaos_aws_services::services;
use chaos_azure as azure;
use chaos_core::clock::Clock;
use chaos_core::cloud::{Cloud, Vocabulary};
use chaos_hcl::{Block, Index};
use chaos_sim::{self as sim, Embedded, InProcess, Settings};
use chaos_suite::Suite;

pub struct Platform {
    pub name: &'static str,
    /// Its Terraform provider.
    pub provider: &'static str,
    pub default_region: &'static str,
    /// Whether a suite's `resources` and `given` can be built on it.
    pub has_resources: bool,
    pub vocabulary: fn() -> Vocabulary,
    pub embed: fn(Settings, Clock) -> Result<Embedding>,
    /// With an account named, it makes sure that the credentials are for that one.
    pub connect: fn(Option<String>, Option<Url>) -> BoxFuture<'static, Result<Account>>,
}

pub struct Embedding {
    pub cloud: Arc<dyn Cloud>,
    pub embedded: Arc<dyn Embedded>,
}

#[derive(Clone)]
pub struct Account {
    pub cloud: Arc<dyn Cloud>,
    pub id: String,
    /// The region that the user has configured.
    pub region: Option<String>,
}

pub static ALL: [Platform; 2] = [
    Platform {
        name: "aws",
        provider: "aws",
        default_region: "us-east-1",
        has_resources: true,
        vocabulary: || Vocabulary {
            services: ["ec2", "sts"].into_iter().chain(services::ALL.iter().map(|service| service.id)).collect(),
            actions: sim::aws::action_names().chain(sim::aws::other_action_names()).map(String::from).collect(),
            kinds: kinds::ALL
                .iter()
                .map(|kind| kind.name)
                .chain(kinds::HELD_TYPES)
                .chain(services::kinds().map(|kind| kind.name))
                .collect(),
            timings: sim::aws::timing_names(),
            quotas: sim::aws::quota_names(),
            members_of: aws::members_of,
        },
        embed: |settings, clock| {
            let account = chaos_aws_services::account_of(&settings).to_owned();
            let embedded: Arc<dyn Embedded> = Arc::new(sim::aws::Account::new(settings, clock.clone()));
            let (keys, transport) = (aws::Keys::fixed("EMBEDDED", "embedded"), Arc::new(InProcess(embedded.clone())));
            Ok(Embedding { cloud: Arc::new(aws::Aws::new(&account, "us-east-1", keys, transport, clock)), embedded })
        },
        connect: |account, endpoint| {
            Box::pin(async move {
                let (aws, region) = aws::connect(account.as_deref(), endpoint).await?;
                Ok(Account { id: aws.account().into(), cloud: Arc::new(aws), region })
            })
        },
    },
    Platform {
        name: "azure",
        provider: "azurerm",
        default_region: "eastus",
        has_resources: false,
        vocabulary: || Vocabulary {
            services: vec![azure::SERVICE],
            actions: azure::action_names(),
            kinds: azure::kinds::ALL.iter().map(|kind| kind.name).collect(),
            timings: sim::azure::TIMINGS.map(|(name, _)| name).into(),
            quotas: Vec::new(),
            members_of: |_| None,
        },
        embed: |settings, clock| {
            let embedded: Arc<dyn Embedded> = Arc::new(sim::azure::Subscription::new(settings, clock.clone()));
            let cloud = azure::Azure::embedded(sim::azure::SUBSCRIPTION, Arc::new(InProcess(embedded.clone())), clock)?;
            Ok(Embedding { cloud: Arc::new(cloud), embedded })
        },
        connect: |account, endpoint| {
            Box::pin(async move {
                let azure = azure::connect(account.as_deref(), endpoint).await?;
                Ok(Account { id: azure.subscription().into(), cloud: Arc::new(azure), region: None })
            })
        },
    },
];

pub fn named(name: &str) -> Option<&'static Platform> {
    ALL.iter().find(|platform| platform.name == name)
}

/// The cloud of a suite that has been loaded.
pub fn of(suite: &Suite) -> &'static Platform {
    suite.cloud.as_deref().and_then(named).unwrap_or(&ALL[0])
}

/// Gives a suite that names no cloud the one whose resources its programs declare.
pub fn settle(suite: &mut Suite) -> Result<Vocabulary, Vec<&'static str>> {
    if suite.cloud.is_none() {
        let folders = suite.programs_mut().map(|program| &program.dir).unique();
        let indexes = folders.map(|dir| Index::read(dir)).collect_vec();
        let is_declared = |platform: &&Platform| {
            let is_own = |resource: &Block| resource.label().split('_').next() == Some(platform.provider);
            indexes.iter().any(|index| {
                index.blocks("resource").any(is_own) || index.providers(platform.provider).next().is_some()
            })
        };
        // A module for another cloud does not outweigh what the root itself configures.
        let is_configured = |platform: &&Platform| {
            indexes.iter().any(|index| index.root().providers(platform.provider).next().is_some())
        };
        suite.cloud = Some(
            ALL.iter().find(is_configured).or_else(|| ALL.iter().find(is_declared)).unwrap_or(&ALL[0]).name.into(),
        );
    }
    let has_resources = !suite.resources.is_empty() || !suite.given.is_empty();
    let usable = || ALL.iter().filter(|platform| platform.has_resources || !has_resources);
    let platform = usable().find(|platform| suite.cloud.as_deref() == Some(platform.name));
    platform.map(|platform| (platform.vocabulary)()).ok_or_else(|| usable().map(|platform| platform.name).collect())
}
