//! HTTP as the harness moves it, and the one way out to the network.

use std::path::PathBuf;
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail};
use async_trait::async_trait;
use bytes::Bytes;
use http::{HeaderMap, Request, Response, Uri, header};
use http_body_util::combinators::BoxBody;
use http_body_util::{BodyExt, Full};
use hyper_util::client::legacy::connect::{HttpConnector, proxy::Tunnel};
use hyper_util::client::proxy::matcher::Matcher;
use rustls::pki_types::{CertificateDer, pem::PemObject};
use tokio::net::TcpStream;
use tower_service::Service;
use url::Url;

pub type BoxError = Box<dyn std::error::Error + Send + Sync>;
pub type Body = BoxBody<Bytes, BoxError>;

/// The most that is held in memory for one request or reply. Streamed bodies have no limit.
pub const BODY_LIMIT: usize = 64 << 20;

pub fn whole(bytes: impl Into<Bytes>) -> Body {
    Full::new(bytes.into()).map_err(BoxError::from).boxed()
}

pub fn streamed(body: hyper::body::Incoming) -> Body {
    body.map_err(BoxError::from).boxed()
}

pub async fn collect(mut body: Body) -> Result<Bytes> {
    let (mut chunks, mut size) = (Vec::new(), 0);
    while size as u64 + hyper::body::Body::size_hint(&body).lower() <= BODY_LIMIT as u64 {
        let Some(frame) = body.frame().await else {
            return Ok(if chunks.len() == 1 { chunks.remove(0) } else { chunks.concat().into() });
        };
        let chunk: Bytes = frame.map_err(|error| anyhow!(error))?.into_data().unwrap_or_default();
        size += chunk.len();
        chunks.push(chunk);
    }
    Err(TooLarge.into())
}

#[derive(Debug, thiserror::Error)]
#[error("the body is larger than the limit of {} MiB", BODY_LIMIT >> 20)]
pub struct TooLarge;

pub fn cryptography() -> Arc<rustls::crypto::CryptoProvider> {
    #[expect(deprecated, reason = "ring lacks post-quantum key exchange, but builds in seconds wherever Rust does")]
    Arc::new(rustls::crypto::ring::default_provider())
}

pub fn response(status: u16, content_type: &'static str, body: impl Into<Bytes>) -> Response<Bytes> {
    let mut response = Response::new(body.into());
    *response.status_mut() = status.try_into().unwrap_or(http::StatusCode::INTERNAL_SERVER_ERROR);
    response.headers_mut().insert(header::CONTENT_TYPE, header::HeaderValue::from_static(content_type));
    response
}

pub fn header_text<'a>(headers: &'a HeaderMap, name: &str) -> &'a str {
    headers.get(name).and_then(|value| value.to_str().ok()).unwrap_or_default()
}

pub fn set_header(headers: &mut HeaderMap, name: &'static str, value: &str) {
    if let Ok(value) = value.parse() {
        headers.insert(name, value);
    }
}

/// Removes the headers that describe one connection and must not be passed on.
pub fn drop_hop_headers(headers: &mut HeaderMap) {
    for name in ["connection", "keep-alive", "proxy-connection", "proxy-authorization", "transfer-encoding", "expect"] {
        headers.remove(name);
    }
}

/// Carries a request to a cloud. Its URI is always the real service's, wherever it ends up.
#[async_trait]
pub trait Transport: Send + Sync {
    async fn send(&self, request: Request<Body>) -> Result<Response<Body>>;

    async fn fetch(&self, request: Request<Bytes>) -> Result<Response<Bytes>> {
        let (head, body) = self.send(request.map(whole)).await?.into_parts();
        Ok(Response::from_parts(head, collect(body).await?))
    }
}

/// Pooled and verified connections, through the user's proxy if there is one.
pub struct Network {
    client: reqwest::Client,
    endpoint: Option<Url>,
}

impl Network {
    pub fn new(endpoint: Option<Url>) -> Result<Self> {
        let mut roots = rustls::RootCertStore::empty();
        roots.add_parsable_certificates(trusted_roots()?);
        let tls = rustls::ClientConfig::builder_with_provider(cryptography())
            .with_safe_default_protocol_versions()?
            .with_root_certificates(roots)
            .with_no_client_auth();
        let client = reqwest::Client::builder()
            .tls_backend_preconfigured(tls)
            .redirect(reqwest::redirect::Policy::none())
            // A retry here would be one that the journal does not show.
            .retry(reqwest::retry::never())
            .connect_timeout(Duration::from_secs(10))
            .read_timeout(Duration::from_secs(120))
            // AWS closes idle connections after some twenty seconds; reusing one then would lose a call.
            .pool_idle_timeout(Duration::from_secs(10))
            .build()?;
        Ok(Self { client, endpoint })
    }
}

#[async_trait]
impl Transport for Network {
    async fn send(&self, request: Request<Body>) -> Result<Response<Body>> {
        let (head, body) = request.into_parts();
        let address = match &self.endpoint {
            Some(endpoint) => {
                let path = head.uri.path_and_query().map_or("/", |path| path.as_str());
                format!("{}{path}", endpoint.origin().ascii_serialization())
            }
            None => head.uri.to_string(),
        };
        let url = Url::parse(&address)?;
        let origin = url.origin().ascii_serialization();
        let request = self.client.request(head.method, url).headers(head.headers).body(reqwest::Body::wrap(body));
        let reply = request.send().await.map_err(reqwest::Error::without_url);
        let reply: Response<reqwest::Body> = reply.with_context(|| format!("cannot reach {origin}"))?.into();
        let mut reply = reply.map(|body| body.map_err(BoxError::from).boxed());
        drop_hop_headers(reply.headers_mut());
        Ok(reply)
    }
}

/// The system's authorities (or `SSL_CERT_FILE`'s), and those in `AWS_CA_BUNDLE` or `REQUESTS_CA_BUNDLE`.
pub fn trusted_roots() -> Result<Vec<CertificateDer<'static>>> {
    // Every scenario asks, and these lie in hundreds of files.
    static SYSTEM: LazyLock<Vec<CertificateDer>> = LazyLock::new(|| rustls_native_certs::load_native_certs().certs);
    let mut roots = SYSTEM.clone();
    for variable in ["AWS_CA_BUNDLE", "REQUESTS_CA_BUNDLE"] {
        let Some(path) = std::env::var_os(variable).filter(|path| !path.is_empty()).map(PathBuf::from) else {
            continue;
        };
        let bundle = CertificateDer::pem_file_iter(&path).and_then(Iterator::collect::<Result<Vec<_>, _>>);
        roots.extend(bundle.with_context(|| format!("cannot read {variable} ({})", path.display()))?);
    }
    roots.sort_by(|a, b| a.as_ref().cmp(b.as_ref()));
    roots.dedup();
    Ok(roots)
}

/// A raw connection to `host:port`, through the user's `HTTPS_PROXY` unless `NO_PROXY` exempts it.
pub async fn tunnel(authority: &str) -> Result<TcpStream> {
    let target: Uri = format!("https://{authority}").parse()?;
    let Some(proxy) = Matcher::from_env().intercept(&target) else {
        return Ok(tokio::time::timeout(Duration::from_secs(10), TcpStream::connect(authority)).await??);
    };
    if proxy.uri().scheme_str() != Some("http") {
        bail!("downloads can only be passed on to an http:// proxy, and HTTPS_PROXY is not one");
    }
    let mut tunnel = Tunnel::new(proxy.uri().clone(), HttpConnector::new());
    if let Some(credentials) = proxy.basic_auth() {
        tunnel = tunnel.with_auth(credentials.clone());
    }
    Ok(tunnel.call(target).await?.into_inner())
}
