//! One call's way through the gateway: admit, inject, forward, record.

use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;
use std::time::Duration;

use http::Request;
use tokio_util::sync::CancellationToken;

use super::faults::Injected;
use super::{Pace, Shared};
use crate::journal::{CallRecord, Event};
use chaos_core::cloud::{Admission, ApiError, Call, Effect, Life, NO_ANSWER, REFUSED, Received, Reply, Unreadable};
use chaos_core::transport::{Body, TooLarge, response};
use chaos_suite::{Inject, Interrupt, When};

/// An interrupt waits for the tool to make no other call for this long, but only so many times.
const QUIET: Duration = Duration::from_millis(500);
const QUIET_ROUNDS: usize = 10;

impl Shared {
    pub(super) fn new_record(&self, call: &Call) -> CallRecord {
        let phase = self.phase.lock();
        CallRecord {
            number: self.calls.fetch_add(1, SeqCst) + 1,
            step: phase.step,
            by_harness: phase.attempt.is_none(),
            started: self.clock.now().as_secs_f64(),
            call: Call { params: call.params.redacted(), ..call.clone() },
            took_effect: Some(false),
            ..CallRecord::default()
        }
    }

    /// `None` drops the connection.
    pub(super) async fn exchange(self: Arc<Self>, request: Request<Body>, hung_up: CancellationToken) -> Option<Reply> {
        let mut received = match self.session.decode(request).await {
            Ok(received) => received,
            Err(error) => {
                self.note_own_limit("a call", &error);
                return Some(Reply::new(response(413, "text/plain", format!("{error:#}\n")), None));
            }
        };
        let attempt = self.phase.lock().attempt.clone();
        let Some(attempt) = attempt else {
            let mut record = self.new_record(&received.call);
            let reply = self.deliver_fitted(&mut received, &mut record).await;
            self.journal.append(Event::Call(Box::new(record)));
            return reply;
        };
        let is_abandoned = async || tokio::select! { () = hung_up.cancelled() => {}, () = attempt.cancelled() => {} };
        let interrupt = self.arrive(&received.call);
        let mut record = self.new_record(&received.call);
        if let Some(mark) = self.session.request_mark(&received).filter(|_| received.call.write) {
            let first = *self.first_attempts.lock().entry(mark.into()).or_insert(record.number);
            record.repeats = Some(first).filter(|first| *first != record.number);
        }
        record.signal = interrupt.as_ref().map(|interrupt| interrupt.signal);
        let withhold = async |when: When| {
            let Some(interrupt) = interrupt.as_ref().filter(|interrupt| interrupt.when == when) else { return true };
            self.let_other_work_rest().await;
            // The signal reaches the tool in real time, which no jump may overtake.
            let _hold = self.clock.hold();
            self.interrupted.notify_one();
            let grace =
                interrupt.grace.map_or(Duration::from_secs(2), |grace| grace.0.min(Duration::from_secs(86_400)));
            tokio::time::timeout(grace, is_abandoned()).await.is_err()
        };

        let Injected { reply, fault } = match withhold(When::Before).await {
            true => self.inject(&mut received, &mut record).await,
            false => Injected::default(),
        };
        self.note_progress(&received.call, reply.as_ref());
        let (inject, duration) = (fault.as_ref().map(|own| own.inject), fault.as_ref().and_then(|own| own.duration));
        if let (Some(Inject::Late), Some(duration)) = (inject, duration) {
            self.clone().deliver_late(received, record, duration.0, attempt.clone()).await;
            return None;
        }
        let (made, took_effect) = (record.made.clone(), record.took_effect == Some(true));
        self.journal.append(Event::Call(Box::new(record)));
        if let Some(fault) = fault.filter(|own| own.inject == Inject::Meanwhile && took_effect) {
            self.meddle(&fault, &made.unwrap_or_default(), &received.call.region).await;
        }
        if !withhold(When::After).await {
            return None;
        }
        if let Some(delay) = duration {
            tokio::select! { () = self.delay(delay.0) => {}, () = is_abandoned() => return None }
        }
        reply
    }

    /// Moves the clock if the tool is only waiting, and says whether this call sets off the step's interrupt.
    fn arrive(&self, call: &Call) -> Option<Interrupt> {
        let mut rules = self.rules.lock();
        if let Pace::Skip(forecast) = &self.pace
            && self.unanswered.len() <= 1 + self.delayed.len()
            && !rules.is_counting(call)
        {
            self.pacer.lock().pace(call, forecast);
        }
        let interrupts = rules.interrupts(call);
        drop(rules);
        self.phase.lock().interrupt.take_if(|_| interrupts)
    }

    fn note_progress(&self, call: &Call, reply: Option<&Reply>) {
        let mut pacer = self.pacer.lock();
        pacer.observe(call, reply);
        if pacer.refused_for().is_some() {
            self.refused.notify_waiters();
        }
    }

    /// Waits until the tool's parallel branches have gone as far as they can without the withheld call.
    /// Otherwise the order of arrival would decide which other replies a signal cuts off.
    async fn let_other_work_rest(&self) {
        let _withheld = self.delayed.token();
        for _ in 0..QUIET_ROUNDS {
            let before = self.calls.load(SeqCst);
            self.clock.sleep_unheld(QUIET).await;
            if self.calls.load(SeqCst) == before && self.exchanges.len() <= self.delayed.len() {
                return;
            }
        }
    }

    /// Takes a call to the cloud, if the safety rules let it go. `None` if no answer came.
    pub(super) async fn deliver(&self, received: &mut Received, record: &mut CallRecord) -> Option<Reply> {
        let stop = |received: &Received, status, code, message: String| {
            self.session.error(received, &ApiError::new(status, code, message))
        };
        let reply = match self.session.admit(received).await {
            Ok(Admission::Forward(effect)) => match self.record_intent(&effect, record) {
                Ok(()) => return self.forward(received, &effect, record).await,
                Err(error) => stop(received, 400, REFUSED, format!("{error:#}")),
            },
            Ok(Admission::Answer(reply)) => *reply,
            Ok(Admission::Refuse(reason)) => stop(received, 400, REFUSED, reason),
            Err(error) => {
                self.journal.append(Event::Error {
                    message: format!("cannot tell whose resource {} would change: {error:#}", received.call.action),
                });
                stop(received, 400, "OwnershipUnknown", format!("chaos cannot tell whose resource this is: {error:#}"))
            }
        };
        record.error.clone_from(&reply.error);
        Some(reply)
    }

    fn record_intent(&self, effect: &Effect, record: &CallRecord) -> anyhow::Result<()> {
        let call = record.number;
        if effect.untracked {
            self.journal.try_append(Event::UntrackedIntent { call, action: record.call.qualified() })?;
        }
        for resource in effect.by_products.iter().cloned() {
            self.journal.try_append(Event::ByProduct { resource })?;
        }
        effect.creates.clone().map_or(Ok(()), |resource| self.journal.try_append(Event::Intent { call, resource }))
    }

    /// What the tool does about a call that the harness could not carry is no finding.
    fn note_own_limit(&self, call: &str, error: &anyhow::Error) {
        if error.is::<TooLarge>() || error.is::<Unreadable>() {
            self.journal.append(Event::Error { message: format!("chaos could not pass on {call}: {error:#}") });
        }
    }

    async fn forward(&self, received: &mut Received, effect: &Effect, record: &mut CallRecord) -> Option<Reply> {
        let reply = match self.session.forward(received, effect).await {
            Ok(reply) => reply,
            Err(error) => {
                (record.took_effect, record.untracked) = (None, effect.untracked);
                record.foreign.clone_from(&effect.foreign);
                record.error = Some(ApiError::new(502, NO_ANSWER, format!("{error:#}")));
                self.note_own_limit(&format!("the reply to {}", received.call.action), &error);
                return None;
            }
        };
        // A server error does not say whether the work was done.
        record.took_effect = reply.error.as_ref().map_or(Some(true), |error| (error.status < 500).then_some(false));
        record.error.clone_from(&reply.error);
        record.created.clone_from(&reply.created);
        record.made = reply.marker.as_ref().map(|marker| marker.within.clone().unwrap_or_else(|| marker.value.clone()));
        record.untracked = effect.untracked && record.took_effect != Some(false);
        if record.took_effect != Some(false) {
            record.foreign.clone_from(&effect.foreign);
        }
        if reply.error.is_none() {
            record.deleted.clone_from(&effect.deletes);
            record.took_along = effect
                .takes_along
                .iter()
                .filter(|inside| inside.life == Life::Alive)
                .map(|inside| inside.handle.clone())
                .collect();
        }
        if !record.by_harness {
            self.rules.lock().observe(&received.call, &reply);
        }
        Some(reply)
    }
}
