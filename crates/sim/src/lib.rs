//! The embedded clouds. They follow the real services' rules, and know nothing of faults, tools or suites.
//!
//! This crate is internal to `chaos`. It has no public API: anything here may change in any release.

pub mod aws;
pub mod azure;
pub mod server;

use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use async_trait::async_trait;
use bytes::Bytes;
pub use chaos_core::cloud::Settings;
use http::{Request, Response};

use chaos_core::transport::{Body, Transport, collect, whole};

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
