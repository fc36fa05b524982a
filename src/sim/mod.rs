//! The embedded clouds. They follow the real services' rules, and know nothing of faults, tools or suites.

pub mod aws;
pub mod azure;
pub mod server;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use async_trait::async_trait;
use bytes::Bytes;
use http::{Request, Response};

use crate::transport::{Body, Transport, collect, whole};

#[derive(Clone, Debug, Default)]
pub struct Settings {
    /// Ids follow from it.
    pub seed: u64,
    /// Overrides of how long transitions take.
    pub timings: BTreeMap<String, Duration>,
    pub quotas: BTreeMap<String, usize>,
    /// Makes every transition that `timings` does not name immediate.
    pub instant: bool,
    /// Lifts every quota that `quotas` does not name.
    pub no_quotas: bool,
    /// With a secret, callers must prove that they know it.
    pub secret: Option<String>,
}

impl Settings {
    fn timing(&self, name: &str, usual: Duration) -> Duration {
        self.timings.get(name).copied().unwrap_or(if self.instant { Duration::ZERO } else { usual })
    }
}

pub trait Embedded: Send + Sync {
    fn answer(&self, request: Request<Bytes>) -> Response<Bytes>;

    /// When the next pending transition ends, among those of the resources that `is_watched` picks by id.
    fn next_change(&self, is_watched: &dyn Fn(&str) -> bool) -> Option<Duration>;
}

/// Reaches an embedded cloud without a socket.
pub struct InProcess(pub Arc<dyn Embedded>);

#[async_trait]
impl Transport for InProcess {
    async fn send(&self, request: Request<Body>) -> Result<Response<Body>> {
        let (head, body) = request.into_parts();
        Ok(self.0.answer(Request::from_parts(head, collect(body).await?)).map(whole))
    }
}
