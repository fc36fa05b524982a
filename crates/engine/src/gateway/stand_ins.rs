//! For a fitted program: making what a write takes for granted, at the moment that it is missed.

use chaos_core::assumption::{Assumption, AssumptionKind};
use chaos_core::cloud::{Lack, Payload, Received, Reply};

use super::Shared;
use crate::journal::{CallRecord, Event};

impl Shared {
    /// Like `deliver`. The tool does not see a refusal that a stand-in then removes.
    pub(super) async fn deliver_fitted(&self, received: &mut Received, record: &mut CallRecord) -> Option<Reply> {
        if !received.call.write || self.own_names.lock().is_none() {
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
                made = made.and(self.third_party_call(action, params, &received.call.region).await);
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
