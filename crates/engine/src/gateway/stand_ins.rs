//! For a fitted program: making what a call takes for granted, at the moment that it is missed.

use std::collections::HashSet;
use std::sync::Arc;

use anyhow::Result;
use chaos_core::assumption::{Assumption, AssumptionKind};
use chaos_core::cloud::{Lack, Payload, Received, Reply};

use super::Shared;
use crate::journal::{CallRecord, Event};

/// The reads that are a program's lookups. Any other read may be the tool asking whether its own resource exists.
#[derive(Clone, Default)]
pub struct Lookups {
    /// Set during a preview from an empty state, in which every read is one.
    pub are_all: bool,
    known: HashSet<String>,
}

impl Lookups {
    pub fn take_in(&mut self, other: &Self) {
        self.known.extend(other.known.iter().cloned());
    }
}

/// A driver's way to make stand-ins.
#[derive(Clone)]
pub struct Supplier(pub(super) Arc<Shared>);

impl Supplier {
    /// From here on, what a write names and nobody has made gets a stand-in, unless it is among `own_names`.
    pub fn supply_all_but(&self, own_names: Vec<(String, String)>) {
        self.0.own_names.lock().get_or_insert_default().extend(own_names);
    }

    pub fn lookups(&self) -> parking_lot::MutexGuard<'_, Lookups> {
        self.0.lookups.lock()
    }

    pub async fn make(&self, action: &str, params: &serde_json::Value, region: &str) -> Result<Reply> {
        self.0.clock.drive(self.0.third_party_call(action, params, region)).await
    }
}

impl Shared {
    /// Like `deliver`. The tool does not see a refusal that a stand-in then removes.
    pub(super) async fn deliver_fitted(&self, received: &mut Received, record: &mut CallRecord) -> Option<Reply> {
        if self.own_names.lock().is_none() {
            return self.deliver(received, record).await;
        }
        if !received.call.write {
            self.supply_lookup(received).await;
            return self.deliver(received, record).await;
        }
        self.supply(received, false).await;
        let whole = if let Payload::Whole(body) = &received.body { Some(body.clone()) } else { None };
        let (head, fresh) = (received.head.clone(), record.clone());
        let reply = self.deliver(received, record).await;
        let Some(body) = whole.filter(|_| record.took_effect == Some(false)) else { return reply };
        if !self.supply(received, true).await {
            return reply;
        }
        (received.head, received.body, *record) = (head, Payload::Whole(body), fresh);
        self.deliver(received, record).await
    }

    async fn supply_lookup(&self, received: &Received) {
        let identity = || self.rules.lock().identity(&received.call);
        let is_lookup = {
            let Lookups { are_all, known } = &*self.lookups.lock();
            *are_all || !known.is_empty() && known.contains(&identity())
        };
        if is_lookup && self.supply(received, false).await {
            let identity = identity();
            self.lookups.lock().known.insert(identity);
        }
    }

    /// Returns whether it made anything.
    async fn supply(&self, received: &Received, was_refused: bool) -> bool {
        let lacks = self.session.lacking(received, was_refused).await;
        // Parallel calls often miss the same thing, and each must find it there afterwards.
        let (mut supplied, mut has_supplied) = (self.supplied.lock().await, false);
        for Lack { handle, calls } in lacks {
            let is_intent =
                |event: &Event| matches!(event, Event::Intent { resource, .. } if resource.key() == handle.key());
            // What the program makes itself, and needs too early or too late, is a finding.
            let is_own =
                self.own_names.lock().iter().flatten().any(|(kind, name)| *kind == handle.kind && *name == handle.id)
                    || self.journal.view(|entries| entries.iter().any(|entry| is_intent(&entry.event)));
            has_supplied |= supplied.contains(handle.key());
            if is_own || supplied.contains(handle.key()) {
                continue;
            }
            let mut made = Ok(());
            for (action, params) in &calls {
                made = made.and(self.third_party_call(action, params, &received.call.region).await.map(drop));
            }
            if made.is_ok() {
                let message = format!("{} needs it, and the program does not make it", received.call.action);
                let address = format!("{} {}", handle.kind, handle.id);
                let assumption =
                    Assumption { kind: AssumptionKind::StandIn, address, message, file: String::new(), line: 0 };
                self.journal.append(Event::Assumed { assumptions: vec![assumption] });
                has_supplied |= supplied.insert(handle.key().into());
            }
        }
        has_supplied
    }
}
