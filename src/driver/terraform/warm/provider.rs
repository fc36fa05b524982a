//! One running provider.

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use anyhow::{Context, Result};
use bytes::Bytes;
use http::{HeaderMap, HeaderName, HeaderValue, Request, Response};
use http_body_util::{BodyExt, StreamBody};
use hyper::body::{Frame, Incoming};
use hyper::client::conn::http2::{SendRequest, handshake};
use hyper::rt::Executor;
use hyper_util::rt::TokioIo;
use tokio::net::UnixStream;
use tokio::sync::RwLock;

use crate::driver::Activity;
use crate::driver::process::family::Family;
use crate::driver::process::{Lines, spawn};
use chaos_core::idle::Watched;
use chaos_core::transport::{Body, BoxError, whole};

/// How a plugin knows that Terraform started it. It is public, and the same everywhere.
const COOKIE: &str = "d602bf8f470bc67ca7faa0386276bbdd4330efaf76d1a219cb4d6991ca9872b2";

/// Earlier releases may be built with a Go that has no `GOMEMLIMIT`, or be of no use once they were told to stop.
const FIRST_RECENT: [u32; 2] = [5, 16];

/// A provider logs every step of its work unless told not to, and nobody reads one that is kept running.
const LOGS: [&str; 9] = [
    "TF_LOG_PROVIDER",
    "TF_LOG_PROVIDER_AWS",
    "TF_LOG_PROVIDER_AZURERM",
    "TF_LOG_AWS_BASE",
    "TF_LOG_SDK",
    "TF_LOG_SDK_FRAMEWORK",
    "TF_LOG_SDK_HELPER_SCHEMA",
    "TF_LOG_SDK_MUX",
    "TF_LOG_SDK_PROTO",
];

/// `release` ends in the provider's version.
pub fn is_recent(release: &str) -> bool {
    let version = release.rsplit('/').next().unwrap_or_default().split('.');
    version.map_while(|number| number.parse::<u32>().ok()).ge(FIRST_RECENT)
}

/// How to start a provider, as often as it takes.
#[derive(Clone)]
pub struct Launch {
    /// The provider's address and version.
    pub release: String,
    pub executable: PathBuf,
    dir: Option<PathBuf>,
    environment: Vec<(OsString, OsString)>,
}

impl Launch {
    pub fn of(command: &Command, release: &str) -> Self {
        // Go collects garbage every two minutes, so at nearly every jump of the clock, unless it goes by a limit alone.
        let thrift = [("GOGC", "off"), ("GOMEMLIMIT", "640MiB")].into_iter().filter(|_| is_recent(release));
        let thrift = thrift.chain(LOGS.map(|name| (name, "off")));
        // Version 4 cannot be configured twice with this set, and SSL_CERT_FILE says the same.
        let variables = command.get_envs().filter(|(name, _)| *name != "AWS_CA_BUNDLE");
        let variables = variables.filter_map(|(name, value)| Some((name.into(), value?.into())));
        Self {
            release: release.into(),
            executable: command.get_program().into(),
            dir: command.get_current_dir().map(Into::into),
            environment: thrift.map(|(name, value)| (name.into(), value.into())).chain(variables).collect(),
        }
    }

    /// Each scenario has its own copy of the executable and of the folder.
    pub fn is_like(&self, other: &Self) -> bool {
        (&self.release, &self.environment) == (&other.release, &other.environment)
    }

    fn command(&self) -> Command {
        let mut command = Command::new(&self.executable);
        command.env_clear().envs(self.environment.iter().cloned()).stdout(Stdio::piped()).stderr(Stdio::null());
        command.env("TF_PLUGIN_MAGIC_COOKIE", COOKIE).env("PLUGIN_PROTOCOL_VERSIONS", "5");
        self.dir.as_ref().map(|dir| command.current_dir(dir));
        command
    }
}

/// A whole reply, which can be given again.
#[derive(Clone)]
pub struct Recorded {
    head: http::response::Parts,
    pub message: Bytes,
    trailers: HeaderMap,
}

impl Recorded {
    pub async fn of(reply: Response<Incoming>) -> Result<Self> {
        let (head, body) = reply.into_parts();
        let body = body.collect().await?;
        Ok(Self { head, trailers: body.trailers().cloned().unwrap_or_default(), message: body.to_bytes() })
    }

    /// A successful reply with this message, if that is whole.
    pub fn with(message: Vec<u8>) -> Option<Self> {
        let length = u32::from_be_bytes(message.get(1..5)?.try_into().ok()?) as usize;
        let (head, ()) = Response::builder().header("content-type", "application/grpc").body(()).ok()?.into_parts();
        let trailers = HeaderMap::from_iter([(HeaderName::from_static("grpc-status"), HeaderValue::from(0))]);
        (message.len() == 5 + length).then(|| Self { head, message: message.into(), trailers })
    }

    pub fn is_success(&self) -> bool {
        self.trailers.get("grpc-status").is_some_and(|status| status == "0")
    }

    pub fn into_reply(self) -> Response<Body> {
        // An error comes as headers alone.
        if self.message.is_empty() {
            return Response::from_parts(self.head, whole(""));
        }
        let frames = [Frame::data(self.message), Frame::trailers(self.trailers)].map(Ok::<_, BoxError>);
        Response::from_parts(self.head, BodyExt::boxed(StreamBody::new(futures::stream::iter(frames))))
    }
}

pub struct Process {
    pub socket: String,
    pub session: i32,
    _family: Family,
    _child: tokio::process::Child,
}

impl Process {
    pub async fn start(launch: &Launch, activity: &Activity) -> Result<Self> {
        let (mut child, family) = spawn(launch.command())?;
        // The clock must not jump while it starts.
        activity.plugin_sessions.lock().push(family.session);
        let greeting = Lines::new(child.stdout.as_mut().context("no stdout")?).next().await.unwrap_or_default();
        let ["1", "5", "unix", socket, "grpc", ..] = greeting.split('|').collect::<Vec<_>>()[..] else {
            anyhow::bail!("the provider's greeting is not understood: {greeting}");
        };
        Ok(Self { socket: socket.into(), session: family.session, _family: family, _child: child })
    }
}

/// One scenario's connection to a process.
pub struct Provider {
    session: i32,
    sender: SendRequest<Body>,
    /// The reply to its last configuration. Calls hold it for reading, since configuring is not safe beside them.
    configured: RwLock<Option<Recorded>>,
    /// Calls that it has not answered. One that Terraform has abandoned counts for good.
    unanswered: AtomicUsize,
    activity: Arc<Activity>,
}

impl Provider {
    pub async fn connect(process: &Process, activity: &Arc<Activity>) -> Result<Self> {
        // A message that is on its way through the relay must not be taken for an idle tool.
        let watch = activity.errands.clone();
        let stream = Watched::new(UnixStream::connect(&process.socket).await?, &watch)?;
        let (sender, connection) = handshake(watch.clone(), TokioIo::new(stream)).await?;
        watch.execute(connection);
        activity.plugin_sessions.lock().push(process.session);
        Ok(Self {
            session: process.session,
            sender,
            configured: RwLock::default(),
            unanswered: AtomicUsize::new(0),
            activity: activity.clone(),
        })
    }

    pub async fn send(&self, request: Request<Body>) -> Result<Response<Incoming>> {
        // The plugin system's own streams stay open for good.
        if !request.uri().path().starts_with("/tfplugin") {
            return Ok(self.sender.clone().send_request(request).await?);
        }
        let _calling = self.configured.read().await;
        self.work(request).await
    }

    async fn work(&self, request: Request<Body>) -> Result<Response<Incoming>> {
        self.unanswered.fetch_add(1, SeqCst);
        let reply = self.sender.clone().send_request(request).await?;
        self.unanswered.fetch_sub(1, SeqCst);
        Ok(reply)
    }

    pub fn is_at_rest(&self) -> bool {
        self.unanswered.load(SeqCst) == 0
    }

    /// `is_known` says that it already has this configuration, so that work under way need not be waited for.
    pub async fn configure(&self, request: Request<Body>, is_known: bool) -> Result<Recorded> {
        let mut configured = match self.configured.try_write() {
            Ok(idle) => idle,
            Err(_) => {
                let earlier = self.configured.read().await.clone();
                match earlier.filter(|_| is_known) {
                    Some(reply) => return Ok(reply),
                    None => self.configured.write().await,
                }
            }
        };
        let reply = Recorded::of(self.work(request).await?).await?;
        Ok(configured.insert(reply).clone())
    }
}

impl Drop for Provider {
    fn drop(&mut self) {
        self.activity.plugin_sessions.lock().retain(|session| *session != self.session);
    }
}
