//! The real tokens, which never leave the harness, and the check that they reach the named subscription.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow};
use async_trait::async_trait;
use azure_core::credentials::{Secret, TokenCredential};
use azure_core::error::ErrorKind;
use azure_core::http::headers::Headers;
use azure_core::http::{AsyncRawResponse, Body, ClientOptions, HttpClient, Request};
use azure_identity::*;
use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use serde_json::Value;
use url::Url;

use super::{Azure, MANAGER};
use chaos_core::clock::Clock;
use chaos_core::cloud::ApiError;
use chaos_core::transport::{Network, Transport};

/// Credentials hand out tokens that last at least five minutes more.
const REUSE_FOR: Duration = Duration::from_secs(120);

pub struct Tokens {
    credential: Arc<dyn TokenCredential>,
    by_host: tokio::sync::Mutex<HashMap<String, (String, Instant)>>,
}

impl Tokens {
    pub fn from_secret(tenant: &str, client: &str, secret: &str, transport: Arc<dyn Transport>) -> Result<Self> {
        let options = ClientSecretCredentialOptions { client_options: through(transport) };
        Ok(Self::new(ClientSecretCredential::new(
            tenant,
            client.into(),
            Secret::new(secret.to_owned()),
            Some(options),
        )?))
    }

    fn new(credential: Arc<dyn TokenCredential>) -> Self {
        Self { credential, by_host: Default::default() }
    }

    /// A client secret, a federated token, a managed identity if asked for, or else the Azure CLI's login.
    fn from_environment(transport: Arc<dyn Transport>) -> Result<Self> {
        let variable = |name: &str| {
            ["AZURE", "ARM"]
                .iter()
                .find_map(|prefix| std::env::var(format!("{prefix}_{name}")).ok())
                .filter(|value| !value.is_empty())
        };
        if let (Some(tenant), Some(client), Some(secret)) =
            (variable("TENANT_ID"), variable("CLIENT_ID"), variable("CLIENT_SECRET"))
        {
            return Self::from_secret(&tenant, &client, &secret, transport);
        }
        Ok(Self::new(if variable("FEDERATED_TOKEN_FILE").is_some() {
            let credential_options = ClientAssertionCredentialOptions { client_options: through(transport) };
            WorkloadIdentityCredential::new(Some(WorkloadIdentityCredentialOptions {
                credential_options,
                ..Default::default()
            }))?
        } else if variable("USE_MSI").is_some_and(|value| value == "true") {
            let client_options = through(Arc::new(Network::new(None)?));
            let user_assigned_id = variable("CLIENT_ID").map(UserAssignedId::ClientId);
            ManagedIdentityCredential::new(Some(ManagedIdentityCredentialOptions { client_options, user_assigned_id }))?
        } else {
            AzureCliCredential::new(None)?
        }))
    }

    pub async fn for_host(&self, host: &str) -> Result<String> {
        let mut tokens = self.by_host.lock().await;
        if let Some((token, _)) = tokens.get(host).filter(|(_, fetched)| fetched.elapsed() < REUSE_FOR) {
            return Ok(token.clone());
        }
        let token =
            self.credential.get_token(&[&format!("https://{host}/.default")], None).await?.token.secret().to_owned();
        tokens.insert(host.into(), (token.clone(), Instant::now()));
        Ok(token)
    }
}

/// What a token says about its bearer.
pub fn claims(token: &str) -> Value {
    let payload = token.split('.').nth(1).and_then(|payload| BASE64_URL_SAFE_NO_PAD.decode(payload).ok());
    payload.and_then(|payload| serde_json::from_slice(&payload).ok()).unwrap_or_default()
}

pub fn token(claims: &Value, signature: &str) -> String {
    [r#"{"alg":"RS256","typ":"JWT"}"#, &claims.to_string(), signature]
        .map(|part| BASE64_URL_SAFE_NO_PAD.encode(part))
        .join(".")
}

pub async fn connect(subscription: Option<&str>, endpoint: Option<Url>) -> Result<Azure> {
    let configured = ["AZURE_SUBSCRIPTION_ID", "ARM_SUBSCRIPTION_ID"].iter().find_map(|name| std::env::var(name).ok());
    let subscription = subscription
        .map(String::from)
        .or(configured)
        .context("no subscription is named\nhint: pass --account SUBSCRIPTION")?;
    let transport: Arc<dyn Transport> = Arc::new(Network::new(endpoint)?);
    let tokens = Tokens::from_environment(transport.clone())?;
    let token = tokens.for_host(MANAGER).await.map_err(|error| {
        anyhow!(
            "no usable Azure credentials were found ({})\nhint: run `az login`, or set AZURE_TENANT_ID, AZURE_CLIENT_ID and AZURE_CLIENT_SECRET",
            chaos_core::text::one_line(&format!("{error:#}"))
        )
    })?;
    let azure = Azure {
        subscription: subscription.to_lowercase(),
        identity: claims(&token),
        tokens,
        transport,
        clock: Clock::real(),
    };
    match azure.request(http::Method::GET, &format!("/subscriptions/{subscription}?api-version=2022-12-01")).await {
        Ok(found) if found["subscriptionId"].as_str().is_some_and(|id| id.eq_ignore_ascii_case(&subscription)) => {
            Ok(azure)
        }
        Err(error) if !error.is::<ApiError>() => {
            Err(anyhow!("{error:#}\nhint: check the network, --endpoint and HTTPS_PROXY"))
        }
        other => {
            let said = other.err().map_or(String::new(), |error| format!(" ({error})"));
            Err(anyhow!(
                "these credentials do not reach subscription {subscription}{said}\nhint: check --account and `az account list`"
            ))
        }
    }
}

fn through(transport: Arc<dyn Transport>) -> ClientOptions {
    ClientOptions {
        transport: Some(azure_core::http::Transport::new(Arc::new(Bridge(transport)))),
        ..ClientOptions::default()
    }
}

/// Lets `azure_identity` use the harness's way out.
struct Bridge(Arc<dyn Transport>);

impl std::fmt::Debug for Bridge {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("Bridge")
    }
}

#[async_trait]
impl HttpClient for Bridge {
    async fn execute_request(&self, request: &Request) -> azure_core::Result<AsyncRawResponse> {
        let exchange = async {
            let outgoing = http::Request::builder().method(request.method().as_str()).uri(request.url().as_str());
            let outgoing = request
                .headers()
                .iter()
                .fold(outgoing, |outgoing, (name, value)| outgoing.header(name.as_str(), value.as_str()));
            let body = if let Body::Bytes(bytes) = request.body() { bytes.clone() } else { Default::default() };
            let reply = self.0.fetch(outgoing.body(body)?).await?;
            anyhow::Ok(AsyncRawResponse::from_bytes(reply.status().as_u16().into(), Headers::new(), reply.into_body()))
        };
        // Not an I/O error, which would be retried for a minute.
        exchange.await.map_err(|error| azure_core::Error::with_message(ErrorKind::Other, format!("{error:#}")))
    }
}
