//! Manners for the harness's own calls: stay within rate limits, and retry what may pass.

use std::collections::HashMap;
use std::time::Duration;

use anyhow::Result;
use parking_lot::Mutex;

use super::ApiError;
use crate::clock::Clock;

/// How often a call is tried when the cloud answers "not now".
const BUSY_ATTEMPTS: u32 = 9;
/// How often it is tried when there is no answer at all.
const SILENT_ATTEMPTS: u32 = 4;

/// Repeats `call`, with backoff, after throttling, server errors and lost connections.
pub async fn patiently<T, F: Future<Output = Result<T>>>(clock: &Clock, mut call: impl FnMut() -> F) -> Result<T> {
    let (mut attempts, mut silent) = (0, 0);
    loop {
        let held = clock.hold();
        let error = match call().await {
            Ok(answer) => return Ok(answer),
            Err(error) => error,
        };
        drop(held);
        attempts += 1;
        match error.downcast_ref::<ApiError>() {
            Some(refusal) if !is_passing(refusal) => return Err(error),
            Some(_) => silent = 0,
            None => silent += 1,
        }
        if attempts == BUSY_ATTEMPTS || silent == SILENT_ATTEMPTS {
            return Err(error);
        }
        tracing::debug!("trying again after: {error:#}");
        clock.sleep(Duration::from_millis(100 << attempts).min(Duration::from_secs(20))).await;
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
