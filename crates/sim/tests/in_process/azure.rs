use http::Request;
use parking_lot::Mutex;

use std::sync::Arc;
use std::time::Duration;

use chaos_azure::kinds::Path;

use anyhow::Result;
use async_trait::async_trait;
use bytes::Bytes;
use chaos_azure::*;
use chaos_core::clock::Clock;
use chaos_core::clock::Mode;
use chaos_core::cloud::*;
use chaos_core::transport::{Body, set_header, whole};
use chaos_core::transport::{Transport, response};
use chaos_sim::azure::{SUBSCRIPTION, Subscription};
use chaos_sim::{InProcess, Settings};
use http::Response;

/// An empty subscription, whose next calls to Resource Manager get these replies instead.
struct Scripted(InProcess, Mutex<Vec<Response<Bytes>>>);

#[async_trait]
impl Transport for Scripted {
    async fn send(&self, request: Request<Body>) -> Result<Response<Body>> {
        let scripted = self.1.lock().pop_if(|_| request.uri().host() == Some(MANAGER));
        match scripted {
            Some(reply) => Ok(reply.map(whole)),
            None => self.0.send(request).await,
        }
    }
}

fn answering(replies: Vec<Response<Bytes>>) -> (Azure, Clock) {
    let clock = Clock::new(Mode::Skip);
    let cloud = InProcess(Arc::new(Subscription::new(Settings::default(), clock.clone())));
    (Azure::embedded(SUBSCRIPTION, Arc::new(Scripted(cloud, replies.into())), clock.clone()).unwrap(), clock)
}

const ANY_RUN: TagQuery<'_> = TagQuery { key: RUN_TAG, value: None };

#[tokio::test]
async fn a_throttled_call_waits_as_long_as_it_is_asked_to() {
    let mut throttled = error_reply(&ApiError::new(429, "TooManyRequests", ""));
    set_header(throttled.headers_mut(), "retry-after", "300");
    let (azure, clock) = answering(vec![throttled]);
    assert!(clock.drive(azure.list_tagged(ANY_RUN)).await.unwrap().is_empty());
    assert!(clock.now() >= Duration::from_secs(300));
}

#[tokio::test]
async fn only_resource_managers_own_reply_says_that_nothing_is_there() {
    let group = Path::parse(&format!("/subscriptions/{SUBSCRIPTION}/resourceGroups/a"));
    for (status, body) in [(200, "{}"), (302, r#"{"value": []}"#), (404, "<html/>"), (200, r#"{"value": [{}]}"#)] {
        let (azure, clock) = answering(vec![response(status, JSON, body); 9]);
        assert!(clock.drive(azure.list_tagged(ANY_RUN)).await.is_err(), "{status} {body}");
        assert!(clock.drive(azure.get(&group)).await.is_err(), "{status} {body}");
    }
}
