//! Manners for the harness's own calls: stay within rate limits, and retry what may pass.

use std::collections::HashMap;
use std::time::Duration;

use anyhow::Result;
use parking_lot::Mutex;

use super::ApiError;
use crate::clock::Clock;

/// The most that one of the harness's own calls may take, in real time.
const ANSWER_LIMIT: Duration = Duration::from_secs(20);
const LONGEST_PAUSE: Duration = Duration::from_secs(20);

/// Context on an error: how long the cloud asked its caller to wait.
#[derive(Debug, thiserror::Error)]
#[error("the cloud asked to wait {} seconds", .0.as_secs())]
pub struct RetryAfter(pub Duration);

#[derive(Debug, thiserror::Error)]
#[error("no answer came within {} seconds", ANSWER_LIMIT.as_secs())]
struct Hung;

/// How often in a row a call may end this way before it is given up on.
fn attempts_for(error: &anyhow::Error) -> u32 {
    match error.downcast_ref::<ApiError>() {
        Some(refusal) if !is_passing(refusal) => 1,
        Some(refusal) if refusal.status == 500 => 5,
        Some(_) => 9,
        None if error.is::<Hung>() => 2,
        None => 4,
    }
}

/// Repeats `call`, with backoff, after throttling, server errors, lost connections and replies that make no sense.
pub async fn patiently<T, F: Future<Output = Result<T>>>(clock: &Clock, mut call: impl FnMut() -> F) -> Result<T> {
    let mut endings = Vec::new();
    loop {
        let held = clock.hold();
        let error = match tokio::time::timeout(ANSWER_LIMIT, call()).await.unwrap_or_else(|_| Err(Hung.into())) {
            Ok(answer) => return Ok(answer),
            Err(error) => error,
        };
        drop(held);
        let allowed = attempts_for(&error);
        endings.push(allowed);
        let in_a_row = endings.iter().rev().take_while(|ending| **ending == allowed).count();
        if in_a_row >= allowed as usize || endings.len() == 9 {
            return Err(error);
        }
        tracing::debug!("trying again after: {error:#}");
        let backoff = Duration::from_millis(100 << endings.len()).min(LONGEST_PAUSE);
        let asked = error.downcast_ref::<RetryAfter>().map(|after| after.0.min(Duration::from_secs(600)));
        clock.sleep(backoff.max(asked.unwrap_or_default())).await;
    }
}

fn is_passing(error: &ApiError) -> bool {
    matches!(error.status, 429 | 500 | 502..=504) || error.code.starts_with("Throttling")
}

/// Token buckets by name.
#[derive(Default)]
pub struct RateLimits {
    /// When each bucket will be full again.
    full_at: Mutex<HashMap<String, Duration>>,
}

impl RateLimits {
    pub async fn take(&self, clock: &Clock, bucket: String, size: u32, per_second: f64) {
        let (now, cost) = (clock.now(), Duration::from_secs_f64(1.0 / per_second));
        let full_at = {
            let mut buckets = self.full_at.lock();
            let full_at = buckets.entry(bucket).or_default();
            *full_at = now.max(*full_at) + cost;
            *full_at
        };
        let wait = full_at.saturating_sub(now + cost * size);
        if !wait.is_zero() {
            // A call that is queued behind this one is waiting too.
            clock.sleep_unheld(wait).await;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::clock::Mode;

    #[tokio::test]
    async fn a_burst_is_free_and_the_rest_comes_at_the_refill_rate() {
        let (clock, limits) = (Clock::new(Mode::Skip), RateLimits::default());
        let take = async |count: usize| {
            for _ in 0..count {
                limits.take(&clock, "DeleteVpc".into(), 50, 0.001).await;
            }
            (clock.now().as_secs_f64() / 1000.0).round()
        };
        assert_eq!(clock.drive(take(50)).await, 0.0);
        assert_eq!(clock.drive(take(7)).await, 7.0);
    }
}
