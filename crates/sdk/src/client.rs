//! The AWS SDK's EC2 client, pointed at the gateway and sleeping on the scenario's clock.

use std::net::SocketAddr;
use std::time::Duration;

use aws_sdk_ec2::config::retry::RetryConfig;
use aws_sdk_ec2::config::timeout::TimeoutConfig;
use aws_sdk_ec2::config::{BehaviorVersion, Credentials, IdentityCache, Region, StalledStreamProtectionConfig};
use aws_sdk_ec2::error::{DisplayErrorContext, ProvideErrorMetadata, SdkError};
use aws_smithy_async::rt::sleep::{AsyncSleep, Sleep};
use aws_smithy_runtime_api::client::http::{HttpConnector, HttpConnectorFuture, SharedHttpConnector, http_client_fn};
use aws_smithy_runtime_api::client::orchestrator::HttpRequest;
use aws_smithy_runtime_api::client::result::ConnectorError;
use aws_smithy_types::body::SdkBody;
use http_body_util::BodyExt;

use chaos_core::clock::Clock;

pub const VERSION: &str = aws_sdk_ec2::meta::PKG_VERSION;

/// `credentials` are the variables that a child process would get.
pub fn connect(
    gateway: SocketAddr,
    region: &str,
    credentials: &[(String, String)],
    clock: &Clock,
) -> aws_sdk_ec2::Client {
    let variable = |name: &str| credentials.iter().find(|(own, _)| own == name).map_or("", |(_, value)| value);
    let inner = aws_smithy_http_client::Connector::builder().build_http();
    let connector = SharedHttpConnector::new(Holding { inner, clock: clock.clone() });
    let config = aws_sdk_ec2::Config::builder()
        .behavior_version(BehaviorVersion::latest())
        .region(Region::new(region.to_owned()))
        .endpoint_url(format!("http://{gateway}"))
        .credentials_provider(Credentials::new(
            variable("AWS_ACCESS_KEY_ID"),
            variable("AWS_SECRET_ACCESS_KEY"),
            None,
            None,
            "gateway",
        ))
        .retry_config(RetryConfig::standard())
        // The SDK shares retry budgets by name, and one scenario's faults must not spend another's.
        .retry_partition(aws_sdk_ec2::config::retry::RetryPartition::custom("scenario").build())
        .http_client(http_client_fn(move |_, _| connector.clone()))
        .sleep_impl(OnClock(clock.clone()))
        // These watch sockets in real time, and would misread a jump of the clock.
        .timeout_config(TimeoutConfig::disabled())
        .stalled_stream_protection(StalledStreamProtectionConfig::disabled())
        .identity_cache(IdentityCache::no_cache());
    aws_sdk_ec2::Client::from_conf(config.build())
}

#[derive(Debug)]
struct OnClock(Clock);

impl AsyncSleep for OnClock {
    fn sleep(&self, duration: Duration) -> Sleep {
        Sleep::new(self.0.sleep(duration))
    }
}

/// Holds the clock from when a request is sent until its reply has been read.
#[derive(Debug)]
struct Holding {
    inner: aws_smithy_http_client::Connector,
    clock: Clock,
}

impl HttpConnector for Holding {
    fn call(&self, request: HttpRequest) -> HttpConnectorFuture {
        let (hold, reply) = (self.clock.hold(), self.inner.call(request));
        HttpConnectorFuture::new(async move {
            let _hold = hold;
            let mut reply = reply.await?;
            let body = reply.take_body().collect().await.map_err(ConnectorError::io)?;
            *reply.body_mut() = SdkBody::from(body.to_bytes());
            Ok(reply)
        })
    }
}

#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct Failure {
    code: String,
    message: String,
}

impl Failure {
    pub fn new(message: impl Into<String>) -> Self {
        Self { code: String::new(), message: message.into() }
    }

    pub fn is(&self, code: &str, words: &str) -> bool {
        self.code == code && self.message.contains(words)
    }
}

impl<E: ProvideErrorMetadata + std::error::Error + 'static> From<SdkError<E>> for Failure {
    fn from(error: SdkError<E>) -> Self {
        // The error's type is the only place that names the call.
        let action = std::any::type_name::<E>().rsplit("::").next().unwrap_or_default().trim_end_matches("Error");
        let said = match (error.code(), &error) {
            (Some(code), _) => format!("{code}: {}", error.message().unwrap_or_default()),
            (None, SdkError::DispatchFailure(_)) => "the connection was lost".into(),
            (None, _) => DisplayErrorContext(&error).to_string(),
        };
        Self { code: error.code().unwrap_or_default().into(), message: format!("{action}: {said}") }
    }
}

/// `None` where the cloud says that the thing does not exist.
pub fn found<T, E: Into<Failure>>(result: Result<T, E>) -> Result<Option<T>, Failure> {
    match result.map_err(Into::into) {
        Err(Failure { code, .. }) if code.ends_with("NotFound") || code == "Gateway.NotAttached" => Ok(None),
        result => result.map(Some),
    }
}
