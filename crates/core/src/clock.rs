//! The one source of time for a scenario: real time plus whatever has been skipped.

use std::collections::BTreeSet;
use std::future::{Future, poll_fn};
use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::task::{Context, Poll, Waker};
use std::time::{Duration, Instant, SystemTime};

use futures::task::{ArcWake, AtomicWaker};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use tokio::sync::Notify;

/// Stands for "never" where a deadline is needed, and is still safe to add to.
pub const FOREVER: Duration = Duration::from_secs(100 * 365 * 24 * 3600);

/// What may jump.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Mode {
    Real,
    Skip,
    Warp,
}

#[derive(Clone)]
pub struct Clock(Arc<Shared>);

struct Shared {
    jumps: bool,
    started: Instant,
    epoch: SystemTime,
    state: Mutex<State>,
    jumped: Notify,
    /// The task inside `drive`, woken whenever a jump may have become possible.
    driver: AtomicWaker,
}

#[derive(Default)]
struct State {
    skipped: Duration,
    /// Jumps stop at the earliest of these. The number tells equal deadlines apart.
    deadlines: BTreeSet<(Duration, u64)>,
    registered: u64,
    holds: i64,
}

impl Clock {
    pub fn real() -> Self {
        Self::new(Mode::Real)
    }

    pub fn new(mode: Mode) -> Self {
        Self(Arc::new(Shared {
            jumps: mode != Mode::Real,
            started: Instant::now(),
            epoch: SystemTime::now(),
            state: Mutex::default(),
            jumped: Notify::new(),
            driver: AtomicWaker::new(),
        }))
    }

    /// Time since the start, as the cloud sees it.
    pub fn now(&self) -> Duration {
        self.0.state.lock().skipped + self.wall()
    }

    /// Real time since the start.
    pub fn wall(&self) -> Duration {
        self.0.started.elapsed()
    }

    /// The calendar date that the cloud shows.
    pub fn date(&self) -> SystemTime {
        self.0.epoch + self.now()
    }

    /// The deadline counts from this call, not from the first poll.
    pub fn sleep(&self, duration: Duration) -> impl Future<Output = ()> + Send + Sync + use<> {
        let deadline = self.deadline(duration);
        async move { deadline.reached().await }
    }

    /// Sleeps on behalf of a call that someone holds the clock for, and lifts that hold meanwhile.
    pub async fn sleep_unheld(&self, duration: Duration) {
        let deadline = self.deadline(duration);
        // Dropped before the deadline is, so that no jump slips in between the two.
        let _lifted = Hold::new(self, -1);
        deadline.reached().await;
    }

    fn deadline(&self, after: Duration) -> Deadline {
        let at = self.now() + after.min(FOREVER);
        let mut state = self.0.state.lock();
        state.registered += 1;
        let key = (at, state.registered);
        state.deadlines.insert(key);
        Deadline { clock: self.clone(), key }
    }

    /// Keeps `drive` from jumping while real work, such as an HTTP call, is under way.
    pub fn hold(&self) -> Hold {
        Hold::new(self, 1)
    }

    /// Lets no jump through until the result is dropped, as any deadline that has passed does.
    pub fn freeze(&self) -> impl Send + Sync + use<> {
        self.deadline(Duration::ZERO)
    }

    /// Jumps by `step`, or to the next sleeper's deadline if that is sooner. Returns the length of the jump.
    pub fn jump(&self, step: Duration) -> Duration {
        self.jump_together(step, |_| ())
    }

    /// As [`Self::jump`]. Nobody sees the new time, or wakes, until `move_others` has moved other clocks as far.
    pub fn jump_together(&self, step: Duration, move_others: impl FnOnce(Duration)) -> Duration {
        if !self.0.jumps {
            return Duration::ZERO;
        }
        let mut state = self.0.state.lock();
        let now = state.skipped + self.wall();
        let room = state.deadlines.first().map_or(FOREVER, |(at, _)| at.saturating_sub(now));
        let step = step.min(room);
        if !step.is_zero() {
            move_others(step);
            state.skipped += step;
            drop(state);
            self.0.jumped.notify_waiters();
        }
        step
    }

    /// Runs `work`, and jumps to the next deadline whenever all of it is asleep.
    ///
    /// Whatever else `work` waits for, such as a socket, must be covered by a [`Hold`].
    pub async fn drive<T>(&self, work: impl Future<Output = T>) -> T {
        let alarm = Arc::new(Alarm::default());
        let waker = futures::task::waker(alarm.clone());
        // Tokio's cooperative yields wake late, and would be taken for sleep.
        let mut work = pin!(tokio::task::unconstrained(work));
        poll_fn(|context| {
            alarm.task.register(context.waker());
            self.0.driver.register(context.waker());
            alarm.rang.store(false, Ordering::SeqCst);
            let poll = work.as_mut().poll(&mut Context::from_waker(&waker as &Waker));
            if poll.is_pending() && self.is_asleep() && !alarm.rang.load(Ordering::SeqCst) {
                self.jump(FOREVER);
            }
            poll as Poll<T>
        })
        .await
    }

    fn is_asleep(&self) -> bool {
        let state = self.0.state.lock();
        state.holds <= 0 && !state.deadlines.is_empty()
    }
}

impl std::fmt::Debug for Clock {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Clock({:?})", self.now())
    }
}

#[derive(Default)]
struct Alarm {
    rang: AtomicBool,
    task: AtomicWaker,
}

impl ArcWake for Alarm {
    fn wake_by_ref(alarm: &Arc<Self>) {
        alarm.rang.store(true, Ordering::SeqCst);
        alarm.task.wake();
    }
}

struct Deadline {
    clock: Clock,
    key: (Duration, u64),
}

impl Deadline {
    async fn reached(&self) {
        loop {
            let jumped = self.clock.0.jumped.notified();
            let left = self.key.0.saturating_sub(self.clock.now());
            if left.is_zero() {
                return;
            }
            // Tokio's timers reach about two years ahead.
            let _ = tokio::time::timeout(left.min(Duration::from_secs(86_400)), jumped).await;
        }
    }
}

impl Drop for Deadline {
    fn drop(&mut self) {
        self.clock.0.state.lock().deadlines.remove(&self.key);
        self.clock.0.driver.wake();
    }
}

pub struct Hold {
    clock: Clock,
    weight: i64,
}

impl Hold {
    fn new(clock: &Clock, weight: i64) -> Self {
        clock.0.state.lock().holds += weight;
        if weight < 0 {
            clock.0.driver.wake();
        }
        Self { clock: clock.clone(), weight }
    }
}

impl Drop for Hold {
    fn drop(&mut self) {
        self.clock.0.state.lock().holds -= self.weight;
        self.clock.0.driver.wake();
    }
}

/// Reads `20260101T093000Z`.
pub fn compact_time(stamp: &str) -> Option<SystemTime> {
    let part = |range| stamp.get(range);
    let (date, time) = ([part(0..4)?, part(4..6)?, part(6..8)?], [part(9..11)?, part(11..13)?, part(13..15)?]);
    humantime::parse_rfc3339(&format!("{}T{}Z", date.join("-"), time.join(":"))).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    const HOUR: Duration = Duration::from_secs(3600);

    #[tokio::test]
    async fn parallel_sleeps_overlap_and_wake_in_order() {
        let clock = Clock::new(Mode::Skip);
        let nap = |hours: u32| {
            let clock = clock.clone();
            async move {
                clock.sleep(HOUR * hours).await;
                clock.now().as_secs() / 3600
            }
        };
        assert_eq!(clock.drive(futures::future::join3(nap(3), nap(1), nap(2))).await, (3, 1, 2));
    }

    #[tokio::test]
    async fn a_jump_stops_at_the_next_deadline() {
        let clock = Clock::new(Mode::Skip);
        let _timeout = clock.sleep(HOUR);
        assert!(clock.jump(HOUR * 5) <= HOUR);
        assert_eq!(clock.jump(HOUR), Duration::ZERO);
    }

    #[tokio::test]
    async fn other_clocks_move_as_far_and_before_a_sleeper_wakes() {
        let (clock, alarm) = (Clock::new(Mode::Warp), Arc::new(Alarm::default()));
        let (mut sleeper, waker) = (pin!(clock.sleep(HOUR)), futures::task::waker(alarm.clone()));
        assert!(sleeper.as_mut().poll(&mut Context::from_waker(&waker)).is_pending());
        let mut seen = None;
        let jumped = clock.jump_together(HOUR * 5, |step| seen = Some((step, alarm.rang.load(Ordering::SeqCst))));
        assert_eq!(seen, Some((jumped, false)));
        assert!(alarm.rang.load(Ordering::SeqCst));
    }

    #[tokio::test]
    async fn nothing_jumps_while_a_hold_is_out_or_on_the_real_clock() {
        let clock = Clock::new(Mode::Skip);
        let _timeout = clock.sleep(HOUR);
        let call = async {
            let _hold = clock.hold();
            tokio::time::sleep(Duration::from_millis(5)).await;
        };
        clock.drive(call).await;
        assert!(clock.now() < HOUR);
        assert_eq!(Clock::real().jump(HOUR), Duration::ZERO);
    }
}
