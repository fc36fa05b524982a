//! What each fault does to a call.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use chaos_core::cloud::{ApiError, Payload, Received, Reply};
use chaos_core::transport::{BoxError, collect};
use chaos_suite::{Fault, Inject};
use http_body_util::{BodyExt, StreamBody};
use serde_json::Value;
use tokio_util::sync::CancellationToken;

use super::rules::Hit;
use super::{Pace, Shared};
use crate::journal::{CallRecord, Event, Fired};

/// On the `skip` clock a tool with its own timers sits out this much of a `delay` in real time.
const REAL_DELAY: Duration = Duration::from_secs(5);
/// Time for a reply's head to reach the tool, since a reset discards what is still unsent.
const HEAD_START: Duration = Duration::from_millis(50);

#[derive(Default)]
pub struct Injected {
    /// What the tool gets. `None` drops the connection.
    pub reply: Option<Reply>,
    pub fault: Option<Fault>,
}

/// On a reply: its connection is to end with a reset, and not in good order.
#[derive(Clone)]
pub struct Resets;

/// The reply's head, with a body that fails before its first byte.
fn cut_short(mut reply: Reply) -> Reply {
    let failure = futures::stream::once(async {
        tokio::time::sleep(HEAD_START).await;
        Err(BoxError::from("the connection is reset on purpose"))
    });
    reply.head.extensions.insert(Resets);
    Reply::unread(reply.head, Payload::Stream(BodyExt::boxed(StreamBody::new(failure)).into()))
}

impl Shared {
    pub(super) async fn inject(&self, received: &mut Received, record: &mut CallRecord) -> Injected {
        let needs_answer = self.rules.lock().needs_answer(&received.call);
        let early = if needs_answer { Some(self.deliver(received, record).await) } else { None };
        let hide = |marker: &_| self.session.hide(received, early.as_ref()?.as_ref()?, marker);
        let hit = self.rules.lock().pick(&received.call, hide);
        let inject = hit.as_ref().map(|hit| hit.fault.inject);
        let from_cloud = match (early, inject) {
            (Some(answer), _) => answer,
            (None, Some(Inject::Error | Inject::Throttle | Inject::DropRequest | Inject::Stale | Inject::Late)) => None,
            (None, _) => self.deliver_fitted(received, record).await,
        };
        let Some(Hit { rule, fault, answer }) = hit else { return Injected { reply: from_cloud, fault: None } };
        let reply = match fault.inject {
            Inject::Error | Inject::ErrorAfter => Some(self.session.error(received, &self.error_of(received, &fault))),
            Inject::Throttle => Some(self.session.error(received, &self.session.throttling(received))),
            Inject::DropRequest | Inject::DropReply | Inject::Late => None,
            Inject::Delay | Inject::Meanwhile => from_cloud,
            Inject::Reset => from_cloud.map(cut_short),
            Inject::Hide | Inject::Stale => answer,
        };
        let code = reply
            .as_ref()
            .filter(|_| !matches!(fault.inject, Inject::Delay | Inject::Meanwhile | Inject::Reset))
            .and_then(|reply| Some(reply.error.as_ref()?.code.clone()));
        record.fault = Some(Fired { rule, inject: fault.inject, code });
        Injected { reply, fault: Some(fault) }
    }

    fn error_of(&self, received: &Received, fault: &Fault) -> ApiError {
        let code = fault.code.as_deref().unwrap_or("InternalError");
        let message = fault.message.as_deref().unwrap_or("An error was injected by chaos.");
        ApiError::new(fault.status.unwrap_or_else(|| self.session.status_of(received, code)), code, message)
    }

    /// The caller is waiting for its reply, so its hold on the clock does not count meanwhile.
    pub(super) async fn delay(&self, delay: Duration) {
        self.sit_out(delay, self.clock.sleep_unheld(delay)).await;
    }

    async fn sit_out(&self, delay: Duration, sleep: impl Future<Output = ()>) {
        let (_delayed, end) = (self.delayed.token(), self.clock.now() + delay);
        let skip_the_rest = async {
            tokio::time::sleep(REAL_DELAY).await;
            loop {
                if self.exchanges.len() <= self.delayed.len() {
                    self.clock.jump(end.saturating_sub(self.clock.now()));
                }
                tokio::time::sleep(Duration::from_millis(100)).await;
            }
        };
        let skips = matches!(self.pace, Pace::Skip(_));
        tokio::select! { () = sleep => {}, () = skip_the_rest, if skips => {} }
    }

    /// Returns at once, and takes the call to the cloud after `delay`, also if the tool has ended by then.
    pub(super) async fn deliver_late(
        self: Arc<Self>,
        mut received: Received,
        mut record: CallRecord,
        delay: Duration,
        attempt: CancellationToken,
    ) {
        // The body must be here before its connection goes.
        received.body = Payload::Whole(collect(received.body.take()).await.unwrap_or_default());
        let (gateway, due) = (self.clone(), self.clock.now() + delay);
        self.exchanges.spawn(self.watch.task(async move {
            if attempt.run_until_cancelled(gateway.sit_out(delay, gateway.clock.sleep(delay))).await.is_none() {
                gateway.clock.drive(gateway.clock.sleep(due.saturating_sub(gateway.clock.now()))).await;
            }
            gateway.deliver(&mut received, &mut record).await;
            gateway.journal.append(Event::Call(Box::new(record)));
        }));
    }

    /// Makes a `meanwhile`'s call. If that fails, the scenario has not tested what it says.
    pub(super) async fn meddle(&self, fault: &Fault, made: &str, region: &str) {
        let action = fault.action.as_deref().unwrap_or_default();
        if let Err(error) = self.third_party_call(action, &fault.params_with(made), region).await {
            self.journal.append(Event::Error { message: format!("the `meanwhile` call {action} failed: {error:#}") });
        }
    }

    pub(super) async fn third_party_call(&self, action: &str, params: &Value, region: &str) -> Result<Reply> {
        let mut received = self.session.decode(self.session.compose(action, params, region)?).await?;
        let mut record = CallRecord { by_harness: true, ..self.new_record(&received.call) };
        let reply = self.deliver(&mut received, &mut record).await;
        self.journal.append(Event::Call(Box::new(record)));
        let reply = reply.context("no answer came")?;
        reply.error.clone().map_or(Ok(reply), |error| Err(error.into()))
    }
}
