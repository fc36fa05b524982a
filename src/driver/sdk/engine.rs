//! Carrying out a plan: in dependency order, in parallel where that allows, and waiting for each resource.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use futures::StreamExt;
use futures::stream::FuturesUnordered;
use indexmap::IndexMap;
use parking_lot::Mutex;

use super::state::{Change, Plan, Store, closure, evaluate};
use crate::driver::Workspace;
use chaos_sdk::calls::{self, Readiness, Seen};
use chaos_sdk::client::Failure;
use chaos_sdk::{Attributes, Instance};
use chaos_suite::Declared;

/// As in Terraform.
const PARALLELISM: usize = 10;
const LONGEST_POLL: Duration = Duration::from_secs(10);
/// How long a new IPAM may take to monitor the account, as the providers allow.
const IPAM_MONITORING: Duration = Duration::from_secs(5 * 60);
/// What a create takes as arguments. Everything else is set afterwards.
const SET_AFTERWARDS: [&str; 6] =
    ["enable_dns_support", "enable_dns_hostnames", "map_public_ip_on_launch", "ingress", "egress", "subnet_ids"];

type Errors = Result<(), Vec<String>>;

pub struct Engine {
    pub ec2: chaos_sdk::Client,
    pub workspace: Arc<Workspace>,
    pub wanted: IndexMap<String, Declared>,
    /// Written after every call, so that an interrupt loses only the call in flight.
    pub store: Mutex<Store>,
}

/// Runs `work` on each of `0..count` once those that it must follow have succeeded.
async fn walk<F: Future<Output = Result<(), String>>>(
    count: usize,
    edges: Vec<(usize, usize)>,
    work: impl Fn(usize) -> F,
) -> Errors {
    let (mut waiting, mut followers) = (vec![0; count], vec![Vec::new(); count]);
    for (first, then) in edges {
        waiting[then] += 1;
        followers[first].push(then);
    }
    let mut ready: std::collections::VecDeque<usize> = (0..count).filter(|node| waiting[*node] == 0).collect();
    let (mut running, mut errors, work) = (FuturesUnordered::new(), Vec::new(), &work);
    loop {
        while running.len() < PARALLELISM
            && let Some(node) = ready.pop_front()
        {
            running.push(async move { (node, work(node).await) });
        }
        match running.next().await {
            None if errors.is_empty() && waiting.iter().any(|count| *count > 0) => {
                return Err(vec!["the resources in the state depend on each other in a cycle".into()]);
            }
            None => return if errors.is_empty() { Ok(()) } else { Err(errors) },
            Some((_, Err(error))) => errors.push(error),
            Some((node, Ok(()))) => {
                for next in &followers[node] {
                    waiting[*next] -= 1;
                    ready.extend((waiting[*next] == 0).then_some(*next));
                }
            }
        }
    }
}

impl Engine {
    pub fn plan(&self, only: &[String]) -> Plan {
        Plan::new(&self.wanted, &self.store.lock(), only)
    }

    pub async fn refresh(&self) -> Errors {
        let known: Vec<Instance> = self.store.lock().current.values().cloned().collect();
        let refresh = async |index: usize| {
            let name = &known[index].name;
            let seen = calls::read(&self.ec2, &known[index]).await.map_err(|failure| format!("{name}: {failure}"))?;
            match seen {
                None => drop(self.store.lock().current.remove(name)),
                Some(seen) => self.edit(name, |own| {
                    own.is_tainted |= matches!(seen.readiness, Readiness::Failed(_));
                    own.absorb(seen.values);
                }),
            }
            Ok(())
        };
        walk(known.len(), Vec::new(), &refresh).await
    }

    pub async fn apply(&self, only: &[String]) -> Errors {
        self.refresh().await?;
        let plan = self.plan(only);
        let instances = |names: Vec<&String>| {
            names.into_iter().filter_map(|name| self.store.lock().current.get(name).cloned()).collect::<Vec<_>>()
        };
        self.delete_all(instances(plan.outgoing().filter(|name| !plan.late.contains(*name)).collect())).await?;

        let needs = |(index, name): (usize, &String)| {
            self.wanted[name]
                .needs()
                .into_iter()
                .filter_map(|needed| Some((plan.changes.get_index_of(needed)?, index)))
                .collect::<Vec<_>>()
        };
        let build = async |index: usize| match plan.changes.get_index(index) {
            Some((name, Change::Create | Change::Replace)) => self.operation(name, "create", self.create(name)).await,
            Some((name, Change::Update)) => self.operation(name, "update", self.update(name)).await,
            _ => Ok(()),
        };
        walk(plan.changes.len(), plan.changes.keys().enumerate().flat_map(needs).collect(), &build).await?;

        let mut old = instances(plan.removed.iter().collect());
        old.extend(self.store.lock().deposed.clone());
        self.delete_all(old).await
    }

    pub async fn destroy(&self, only: &[String]) -> Errors {
        let store = self.store.lock().clone();
        let all = || store.current.values().chain(&store.deposed);
        let dependents = |name: &str| {
            all()
                .filter(|other| other.needs.iter().any(|needed| needed == name))
                .map(|other| other.name.clone())
                .collect()
        };
        let targets = closure(only.to_vec(), dependents);
        self.delete_all(all().filter(|resource| only.is_empty() || targets.contains(&resource.name)).cloned().collect())
            .await
    }

    async fn delete_all(&self, resources: Vec<Instance>) -> Errors {
        let mut by_name: HashMap<&str, Vec<usize>> = HashMap::new();
        resources
            .iter()
            .enumerate()
            .for_each(|(index, resource)| by_name.entry(&resource.name).or_default().push(index));
        let mut edges = Vec::new();
        for (index, resource) in resources.iter().enumerate() {
            edges.extend(
                resource
                    .needs
                    .iter()
                    .filter_map(|name| by_name.get(name.as_str()))
                    .flatten()
                    .map(|needed| (index, *needed)),
            );
        }
        let delete =
            async |index: usize| self.operation(&resources[index].name, "delete", self.delete(&resources[index])).await;
        walk(resources.len(), edges, &delete).await
    }

    fn edit(&self, name: &str, change: impl FnOnce(&mut Instance)) {
        self.store.lock().current.get_mut(name).map(change);
    }

    /// Times an operation, logs it, and holds it to its timeout.
    async fn operation(
        &self,
        name: &str,
        action: &str,
        work: impl Future<Output = Result<(), Failure>>,
    ) -> Result<(), String> {
        let declared = self.wanted.get(name).map(|resource| resource.timeouts.get(action).copied());
        let custom = declared.unwrap_or_else(|| self.store.lock().current.get(name)?.timeouts.get(action).copied());
        let limit = custom.unwrap_or(Duration::from_secs(if action == "delete" { 35 * 60 } else { 10 * 60 }));
        self.workspace.operation_started(name, action);
        let result = tokio::select! {
            biased;
            () = self.workspace.site.clock.sleep(limit) => Err(Failure::new(format!("timeout: the {action} took longer than {}", humantime::format_duration(limit)))),
            result = Box::pin(work) => result,
        };
        self.workspace.operation_ended(name, action, result.is_ok());
        let result = result.map_err(|failure| format!("{name}: {failure}"));
        self.workspace.log(&result.clone().err().unwrap_or_else(|| format!("{name}: {action} complete")));
        result
    }

    async fn poll<T, F: Future<Output = Result<Option<T>, Failure>>>(
        &self,
        mut look: impl FnMut() -> F,
    ) -> Result<T, Failure> {
        let mut pause = Duration::from_millis(500);
        loop {
            if let Some(done) = look().await? {
                return Ok(done);
            }
            self.workspace.site.clock.sleep(pause).await;
            pause = (pause * 2).min(LONGEST_POLL);
        }
    }

    fn wanted_attributes(&self, name: &str) -> Result<Attributes, Failure> {
        let store = self.store.lock();
        let values = evaluate(&self.wanted[name], &|reference| store.value(reference)).into_iter();
        let known = values.map(|(key, value)| {
            value
                .map(|value| (key.clone(), value))
                .ok_or_else(|| Failure::new(format!("what `{key}` refers to has no value")))
        });
        known.collect::<Result<_, _>>().map(Attributes)
    }

    async fn create(&self, name: &str) -> Result<(), Failure> {
        let (declared, mut attributes) = (&self.wanted[name], self.wanted_attributes(name)?);
        let kind = declared.kind;
        let clock = &self.workspace.site.clock;
        let gives_up = clock.now() + IPAM_MONITORING;
        let create = || async {
            match calls::create(&self.ec2, kind.name, &attributes).await {
                Err(early) if early.is("UnsupportedOperation", "not monitored by IPAM") && clock.now() < gives_up => {
                    Ok(None)
                }
                result => result.map(Some),
            }
        };
        let id = self.poll(create).await?;
        attributes.0.retain(|key, _| {
            !SET_AFTERWARDS.contains(&key.as_str()) && (kind.name, key.as_str()) != ("internet_gateway", "vpc_id")
        });
        let needs = declared.needs().into_iter().map(Into::into).collect();
        let timeouts = declared.timeouts.clone();
        let made = Instance {
            name: name.into(),
            kind,
            id,
            attributes,
            outputs: Default::default(),
            needs,
            timeouts,
            is_tainted: true,
        };
        {
            let mut store = self.store.lock();
            let replaced = store.current.insert(name.into(), made.clone());
            store.deposed.extend(replaced);
        }
        // A new resource may not be visible at first.
        let is_settled = |seen: &Seen| seen.readiness != Readiness::Changing;
        let seen = self.poll(|| async { Ok(calls::read(&self.ec2, &made).await?.filter(is_settled)) }).await?;
        if let Readiness::Failed(reason) = seen.readiness {
            return Err(Failure::new(format!("{} did not become available: {reason}", made.id)));
        }
        self.edit(name, |own| own.absorb(seen.values));
        if kind.name == "vpc" {
            let defaults = calls::vpc_defaults(&self.ec2, &made.id).await?;
            self.edit(name, |own| own.absorb(defaults));
        }
        self.update(name).await?;
        self.edit(name, |own| own.is_tainted = false);
        Ok(())
    }

    async fn update(&self, name: &str) -> Result<(), Failure> {
        let (wanted, current) = (self.wanted_attributes(name)?, self.store.lock().current[name].clone());
        let id = calls::configure(&self.ec2, &current, &wanted).await?;
        let needs = self.wanted[name].needs().into_iter().map(Into::into).collect();
        self.edit(name, |own| (own.id, own.attributes, own.needs) = (id, wanted, needs));
        Ok(())
    }

    async fn delete(&self, resource: &Instance) -> Result<(), Failure> {
        let existed = calls::delete(&self.ec2, resource).await?;
        if existed && (resource.kind.name == "nat_gateway" || resource.kind.name.starts_with("vpc_ipam")) {
            self.poll(|| async {
                match calls::read(&self.ec2, resource).await?.map(|seen| seen.readiness) {
                    Some(Readiness::Failed(reason)) if resource.kind.name != "nat_gateway" => Err(Failure::new(reason)),
                    Some(Readiness::Changing | Readiness::Ready) => Ok(None),
                    _ => Ok(Some(())),
                }
            })
            .await?;
        }
        // Like the providers, it waits only if its own delete removed the VPC.
        if let Some(pool) = resource.attributes.text("ipv4_ipam_pool_id").filter(|_| existed) {
            self.poll(|| async { Ok((!calls::is_allocated(&self.ec2, &pool, &resource.id).await?).then_some(())) })
                .await?;
        }
        let mut store = self.store.lock();
        if store.current.get(&resource.name).is_some_and(|own| own.id == resource.id) {
            store.current.remove(&resource.name);
        }
        store.deposed.retain(|old| old.id != resource.id);
        Ok(())
    }
}
