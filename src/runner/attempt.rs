//! Running the tool for one step: attempts, signals, timeouts and retries.

use std::pin::Pin;
use std::time::Duration;

use anyhow::{Result, bail};

use super::scenario::Execution;
use crate::driver::{Attempt, Operation, Timers};
use crate::warp::Warp;
use chaos_core::clock::{FOREVER, Mode};
use chaos_engine::journal::{Cause, Event};
use chaos_suite::{Outcome, Signal, Step};

/// Between the SIGINT and the SIGKILL of a timeout, in real time.
const GRACE: Duration = Duration::from_secs(10);
/// The same when the run is cancelled, where the tool's state is worth waiting longer for.
const CANCEL_GRACE: Duration = Duration::from_secs(30);
/// How long the added destroy may meet nothing but refusals.
const STALL: Duration = Duration::from_secs(5 * 60);

/// Rings at most once, and holds the clock back only until then.
#[derive(Default)]
struct Alarm(Option<Pin<Box<dyn Future<Output = ()> + Send + Sync>>>);

impl Alarm {
    fn new(sleep: impl Future<Output = ()> + Send + Sync + 'static) -> Self {
        Self(Some(Box::pin(sleep)))
    }

    async fn rings(&mut self) {
        match &mut self.0 {
            Some(sleep) => sleep.await,
            None => std::future::pending().await,
        }
        self.0 = None;
    }
}

/// The alarms that span all attempts of a step.
struct Alarms {
    timeout: Alarm,
    elapsed: Alarm,
}

impl Execution {
    pub(super) async fn run_tool(&mut self, number: usize, step: &Step, operation: &Operation) -> Result<()> {
        let elapsed = step.interrupt.as_ref().and_then(|interrupt| interrupt.elapsed);
        let mut alarms = Alarms {
            timeout: Alarm::new(self.clock.sleep(step.timeout())),
            elapsed: elapsed.map(|elapsed| Alarm::new(self.clock.sleep(elapsed.0))).unwrap_or_default(),
        };
        let retry = step.retry.clone().unwrap_or_default();
        let attempts = if step.retry.is_some() { retry.attempts.unwrap_or(2) } else { 1 };
        let mut delay = retry.delay.map_or(Duration::ZERO, |delay| delay.0);
        for left in (0..attempts).rev() {
            let errands = self.workspace.activity.errands.clone();
            let (attempt, cause) = errands.task(self.attempt(number, step, operation, &mut alarms)).await?;
            let (error, changes) = match &attempt {
                Attempt::Failed(error) | Attempt::Unusable(error) => {
                    (Some(chaos_core::text::shorten(&chaos_core::secrets::scrub(error), 16_000)), None)
                }
                Attempt::Planned(changes) => (None, Some(*changes)),
                Attempt::Succeeded => (None, None),
            };
            let outcome = match cause {
                Some(Cause::Timeout | Cause::Stall) => Outcome::Timeout,
                Some(Cause::Interrupt | Cause::Cancel) => Outcome::Interrupted,
                None if error.is_some() => Outcome::Failure,
                None => Outcome::Success,
            };
            self.journal.append(Event::AttemptEnded { step: number, outcome, error: error.clone(), changes });
            if let (Attempt::Unusable(error), Outcome::Failure) = (&attempt, outcome)
                && step.expected_outcome() != Outcome::Failure
                && !self.journal.view(|entries| {
                    chaos_engine::journal::calls(entries).any(|call| call.step == number && call.fault.is_some())
                })
            {
                bail!("{} cannot run the program: {error}", self.job.driver.name());
            }
            if cause.is_some() {
                self.tool.recover().await?;
            }
            let is_retried = match outcome {
                Outcome::Failure => {
                    retry.on_error.as_ref().is_none_or(|pattern| pattern.finds(&error.unwrap_or_default()))
                }
                _ => cause == Some(Cause::Interrupt),
            };
            if !is_retried || left == 0 {
                break;
            }
            // An alarm that is due stops the clock, and then ends the next attempt at once.
            let pause = async {
                tokio::select! { () = self.clock.sleep(delay) => {}, () = alarms.timeout.rings() => alarms.timeout = Alarm::new(async {}) }
            };
            self.stop.run_until_cancelled(self.clock.drive(pause)).await;
            delay = delay.mul_f64(retry.backoff.unwrap_or(1.0)).min(FOREVER);
        }
        Ok(())
    }

    /// Returns how the tool ended, and why it was signalled if it was.
    async fn attempt(
        &mut self,
        number: usize,
        step: &Step,
        operation: &Operation,
        alarms: &mut Alarms,
    ) -> Result<(Attempt, Option<Cause>)> {
        let Self { clock, gateway, workspace, journal, tool, job, stop, .. } = self;
        let is_added = number > job.scenario.steps.len();
        let warps = job.clock == Mode::Warp && job.driver.abilities().timers == Timers::Plugins;
        let warp = warps.then(|| Warp::start(clock.clone(), workspace.activity.clone(), gateway.idle_probe()));
        gateway.begin_attempt();

        let interrupt = step.interrupt.as_ref().map(|interrupt| interrupt.signal).unwrap_or_default();
        let (mut cause, mut kill, mut stall, mut frozen) = (None, Alarm::default(), Alarm::default(), None);
        let mut running = tool.run(operation);
        let attempt = loop {
            let is_stopping = frozen.is_some();
            let (signal, why) = tokio::select! {
                biased;
                () = gateway.interrupted() => (interrupt, Cause::Interrupt),
                () = alarms.elapsed.rings() => (interrupt, Cause::Interrupt),
                () = alarms.timeout.rings() => (Signal::Int, Cause::Timeout),
                () = stop.cancelled(), if !is_added && !is_stopping => (Signal::Int, Cause::Cancel),
                () = stall.rings() => if gateway.refused_for() >= Some(STALL) { (Signal::Int, Cause::Stall) } else { continue },
                () = kill.rings() => (Signal::Kill, cause.unwrap_or(Cause::Timeout)),
                // The alarm is set only once refusals begin, since it stops every jump that would pass it.
                so_far = gateway.refusals(), if is_added && !is_stopping && stall.0.is_none() => {
                    stall = Alarm::new(clock.sleep(STALL.saturating_sub(so_far)));
                    continue;
                }
                attempt = &mut running => break attempt,
            };
            if why != Cause::Interrupt && !is_stopping {
                // What is left happens in real time.
                frozen = Some(clock.freeze());
                kill = Alarm::new(tokio::time::sleep(if why == Cause::Cancel { CANCEL_GRACE } else { GRACE }));
            }
            cause = if is_stopping { cause } else { Some(why) };
            journal.append(Event::Signal { step: number, signal, cause: why });
            workspace.log(&format!("chaos: sending {} ({why})", signal.unix_name()));
            workspace.signals.send_modify(|sent| sent.push(signal));
        };
        drop((running, warp));
        gateway.end_attempt().await;
        workspace.end_attempt();
        Ok((attempt?, cause))
    }
}
