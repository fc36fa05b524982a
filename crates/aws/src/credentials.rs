//! The real credentials, which never leave the harness, and the check that they are for the named account.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result, anyhow, bail};
use aws_config::BehaviorVersion;
use aws_credential_types::Credentials;
use aws_credential_types::provider::{ProvideCredentials, SharedCredentialsProvider};
use aws_smithy_runtime_api::client::http::{HttpConnector, HttpConnectorFuture, SharedHttpConnector, http_client_fn};
use aws_smithy_runtime_api::client::orchestrator::{HttpRequest, HttpResponse};
use aws_smithy_runtime_api::client::result::ConnectorError;
use aws_smithy_types::body::SdkBody;
use bytes::Bytes;
use url::Url;

use crate::Aws;
use crate::ec2::xml;
use chaos_core::clock::Clock;
use chaos_core::cloud::{ApiError, Params};
use chaos_core::transport::{Network, Transport};

/// Credentials are fetched again this long before they expire.
const REFRESH_MARGIN: Duration = Duration::from_secs(300);
/// Those with no expiry, or nearly none left, are read again this often, in case their file was rewritten.
const REREAD_AFTER: Duration = Duration::from_secs(60);

pub struct Keys {
    provider: SharedCredentialsProvider,
    cached: tokio::sync::Mutex<Option<(Credentials, SystemTime)>>,
}

impl Keys {
    pub fn fixed(key: &str, secret: &str) -> Self {
        Self::new(SharedCredentialsProvider::new(Credentials::new(key, secret, None, None, "fixed")))
    }

    fn new(provider: SharedCredentialsProvider) -> Self {
        Self { provider, cached: tokio::sync::Mutex::default() }
    }

    pub(super) async fn current(&self) -> Result<Credentials> {
        let mut cached = self.cached.lock().await;
        let now = SystemTime::now();
        if let Some((credentials, _)) = cached.as_ref().filter(|(_, refresh_at)| now < *refresh_at) {
            return Ok(credentials.clone());
        }
        let credentials = self.provider.provide_credentials().await?;
        let usable_for = credentials.expiry().map_or(REREAD_AFTER, |expiry| {
            let left = expiry.duration_since(now).unwrap_or_default();
            left.saturating_sub(REFRESH_MARGIN).max(REREAD_AFTER.min(left / 2))
        });
        *cached = Some((credentials.clone(), now + usable_for));
        Ok(credentials)
    }
}

/// Resolves credentials and region as the AWS CLI does, and makes sure that they are for `account`.
/// Returns the account's handle and the configured region.
pub async fn connect(account: Option<&str>, endpoint: Option<Url>) -> Result<(Aws, Option<String>)> {
    // Credential sources (SSO, container and instance metadata) have addresses of their own.
    let bridge = SharedHttpConnector::new(Bridge(Arc::new(Network::new(None)?)));
    let mut loader = aws_config::defaults(BehaviorVersion::latest());
    loader = loader.http_client(http_client_fn(move |_, _| bridge.clone()));
    if let Some(endpoint) = &endpoint {
        loader = loader.endpoint_url(endpoint.origin().ascii_serialization());
    }
    let config = loader.load().await;
    let region = config.region().map(ToString::to_string);
    let keys = Keys::new(config.credentials_provider().context("there is no AWS credentials provider")?);
    keys.current().await.map_err(|error| {
        anyhow!(
            "no usable AWS credentials were found ({})\n\
             hint: set AWS_PROFILE or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or run `aws sso login`",
            chaos_core::text::one_line(&error.root_cause().to_string())
        )
    })?;
    let home = region.as_deref().unwrap_or("us-east-1");
    let mut aws = Aws::new("", home, keys, Arc::new(Network::new(endpoint)?), Clock::real());
    let identity = aws.query("sts", home, "GetCallerIdentity", &Params::default()).await.map_err(explain)?;
    aws.account = xml::text(&identity, "Account").context("STS named no account")?;
    if let Some(named) = account.filter(|named| *named != aws.account) {
        bail!("these credentials are for account {}, not {named}\nhint: check --account and AWS_PROFILE", aws.account);
    }
    Ok((aws, region))
}

fn explain(error: anyhow::Error) -> anyhow::Error {
    match error.downcast_ref::<ApiError>() {
        Some(api) if api.code.contains("Expired") => {
            anyhow!("the AWS credentials have expired ({api})\nhint: log in again, for example with `aws sso login`")
        }
        Some(api) => {
            anyhow!("AWS did not accept the credentials ({api})\nhint: check them with `aws sts get-caller-identity`")
        }
        None => anyhow!("{error:#}\nhint: check the network, --endpoint, HTTPS_PROXY and AWS_CA_BUNDLE"),
    }
}

impl Aws {
    pub fn account(&self) -> &str {
        &self.account
    }
}

/// Lets `aws-config` use the harness's proxy settings and trusted roots.
struct Bridge(Arc<Network>);

impl std::fmt::Debug for Bridge {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("Bridge")
    }
}

impl HttpConnector for Bridge {
    fn call(&self, request: HttpRequest) -> HttpConnectorFuture {
        let network = self.0.clone();
        let exchange = async move {
            let request = request.try_into_http1x()?.map(|body| Bytes::copy_from_slice(body.bytes().unwrap_or(&[])));
            anyhow::Ok(HttpResponse::try_from(network.fetch(request).await?.map(SdkBody::from))?)
        };
        HttpConnectorFuture::new(async { exchange.await.map_err(|error| ConnectorError::io(error.into())) })
    }
}
