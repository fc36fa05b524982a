//! Providers that stay running from one command and scenario to the next, behind a relay that cuts their schema
//! down to what is used.
//!
//! Nearly all of a command's fixed cost is starting the provider several times and decoding the schemas of
//! some two thousand types that the program never mentions.

mod berth;
mod provider;
mod schema;

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use anyhow::Result;
use bytes::Bytes;
use http::{Request, Response};
use http_body_util::BodyExt;
use hyper::body::Incoming;
use hyper::rt::Executor;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use parking_lot::Mutex;
use serde_json::json;
use tokio::net::UnixListener;
use tokio_util::task::AbortOnDropHandle;

use self::berth::Replies;
pub use self::berth::{Berths, Mooring};
pub use self::provider::Launch;
use self::provider::{Process, Provider, Recorded};
use crate::driver::Activity;
use chaos_core::idle::Watched;
use chaos_core::transport::{Body, streamed, whole};

/// Whole replies, by the provider's address and version and by the call.
static SCHEMAS: LazyLock<tokio::sync::Mutex<HashMap<(String, String), Recorded>>> = LazyLock::new(Default::default);

/// Their answers follow from the question alone. Terraform asks again in each phase of each command, and the first
/// makes the provider check the schemas of all its types.
const VALIDATIONS: [&str; 3] = ["/PrepareProviderConfig", "/ValidateResourceTypeConfig", "/ValidateDataSourceConfig"];

pub struct Warm {
    /// The value of `TF_REATTACH_PROVIDERS`.
    pub reattach: String,
    relay: Arc<Relay>,
    _serving: AbortOnDropHandle<()>,
}

struct Relay {
    launch: Launch,
    activity: Arc<Activity>,
    /// A provider holds one configuration, so aliases that differ each get their own. The first also answers
    /// whatever needs none.
    providers: Mutex<Vec<Slot>>,
    /// The types that the program uses.
    types: Arc<HashSet<String>>,
    /// Left by an earlier scenario, and not needed yet.
    spare: Mutex<Vec<Process>>,
    validations: Arc<Replies>,
}

struct Slot {
    process: Process,
    provider: Arc<Provider>,
    configuration: Bytes,
    /// Shared with each connection that relies on that configuration.
    lease: Arc<()>,
}

/// Terraform connects once for each provider block in each phase of a command.
#[derive(Default)]
struct Connection(Mutex<Option<Arc<()>>>);

/// The address with the version, and the executable, of a provider that `init` installed.
pub fn installed(dir: &Path, name: &str) -> Option<(String, PathBuf)> {
    let root = dir.join(".terraform/providers");
    let files = walkdir::WalkDir::new(&root)
        .follow_links(true)
        .into_iter()
        .flatten()
        .filter(|entry| entry.file_type().is_file());
    let file = files.map(walkdir::DirEntry::into_path).find(|path| {
        path.file_name().is_some_and(|file| file.to_string_lossy().starts_with(&format!("terraform-provider-{name}_")))
    })?;
    Some((file.strip_prefix(&root).ok()?.iter().take(4).collect::<PathBuf>().to_str()?.into(), file))
}

impl Warm {
    pub async fn start(
        mooring: &mut Mooring,
        launch: Launch,
        activity: Arc<Activity>,
        types: Arc<HashSet<String>>,
    ) -> Result<Self> {
        let (watch, (spare, validations)) = (activity.errands.clone(), mooring.inherit(&launch));
        let relay =
            Arc::new(Relay { launch, activity, providers: Mutex::default(), types, spare: spare.into(), validations });
        let first = relay.new_slot(Bytes::new()).await?;
        let socket = format!("{}r", first.process.socket);
        // An earlier scenario's relay had the same.
        let _ = std::fs::remove_file(&socket);
        let listener = UnixListener::bind(&socket)?;
        let target = json!({"Protocol": "grpc", "ProtocolVersion": 5, "Pid": first.process.session, "Test": true, "Addr": {"Network": "unix", "String": socket}});
        relay.providers.lock().push(first);
        let (added, serving) = (watch.add(&listener)?, relay.clone());
        let serve = watch.clone().task(async move {
            let _added = added;
            while let Ok(stream) = listener.accept().await.and_then(|(stream, _)| Watched::new(stream, &watch)) {
                let (relay, connection) = (serving.clone(), Arc::<Connection>::default());
                let service = service_fn(move |request| relay.clone().pass(connection.clone(), request));
                let server = hyper::server::conn::http2::Builder::new(watch.clone());
                watch.execute(server.serve_connection(TokioIo::new(stream), service));
            }
        });
        let release = relay.launch.release.as_str();
        let address = release.rsplit_once('/').map_or(release, |(address, _)| address);
        let reattach = json!({address: target}).to_string();
        Ok(Self { reattach, relay, _serving: AbortOnDropHandle::new(tokio::spawn(serve)) })
    }

    pub fn serves(&self, launch: &Launch) -> bool {
        self.relay.launch.is_like(launch)
    }

    /// Whether the providers are as good as new after a command that was signalled.
    pub fn has_survived(&self) -> bool {
        provider::is_recent(&self.relay.launch.release)
            && self.relay.providers.lock().iter().all(|slot| slot.provider.is_at_rest())
    }

    pub fn hand_on(self, mooring: &mut Mooring) {
        let used = std::mem::take(&mut *self.relay.providers.lock()).into_iter();
        let used = used.filter(|slot| slot.provider.is_at_rest()).map(|slot| slot.process);
        mooring.bequeath(self.relay.spare.lock().drain(..).chain(used).collect());
    }
}

impl Drop for Warm {
    /// Calls that are still open hold on to the relay, whose providers must end now all the same.
    fn drop(&mut self) {
        self.relay.providers.lock().clear();
        self.relay.spare.lock().clear();
    }
}

impl Relay {
    async fn new_slot(&self, configuration: Bytes) -> Result<Slot> {
        loop {
            let spare = self.spare.lock().pop();
            let (is_new, process) = match spare {
                Some(process) => (false, process),
                None => (true, Process::start(&self.launch, &self.activity).await?),
            };
            match Provider::connect(&process, &self.activity).await {
                Ok(provider) => {
                    return Ok(Slot { process, provider: provider.into(), configuration, lease: Arc::default() });
                }
                Err(error) if is_new => return Err(error),
                // It has crashed in the scenario before.
                Err(_) => {}
            }
        }
    }

    async fn validate(&self, provider: &Provider, request: Request<Incoming>) -> Result<Recorded> {
        let (head, body) = request.into_parts();
        let question = (head.uri.path().to_owned(), body.collect().await?.to_bytes());
        if let Some(known) = self.validations.lock().get(&question) {
            return Ok(known.clone());
        }
        let reply = Recorded::of(provider.send(Request::from_parts(head, whole(question.1.clone()))).await?).await?;
        self.validations.lock().extend(reply.is_success().then(|| (question, reply.clone())));
        Ok(reply)
    }

    async fn pass(self: Arc<Self>, connection: Arc<Connection>, request: Request<Incoming>) -> Result<Response<Body>> {
        let call = request.uri().path().to_owned();
        if call.ends_with("/Configure") {
            return Ok(self.configure(&connection, request).await?.into_reply());
        }
        let provider = self.provider_of(&connection)?;
        if VALIDATIONS.iter().any(|name| call.ends_with(name)) {
            return Ok(self.validate(&provider, request).await?.into_reply());
        }
        let request = request.map(streamed);
        let Some((_, maps)) = schema::CALLS.iter().find(|(name, _)| call.ends_with(name)) else {
            return Ok(provider.send(request).await?.map(streamed));
        };
        // Scenarios that start together wait for the first one's answer, which is quicker than each getting its own.
        let (mut schemas, call) = (SCHEMAS.lock().await, (self.launch.release.clone(), call));
        if !schemas.contains_key(&call) {
            let file = self.schema_file(&call.1);
            let reply = match file.as_ref().and_then(|file| Recorded::with(std::fs::read(file).ok()?)) {
                Some(remembered) => remembered,
                None => {
                    let fresh = Recorded::of(provider.send(request).await?).await?;
                    // A failure only makes the next run slower.
                    let _ = file.map(|file| chaos_engine::journal::write_whole(&file, &fresh.message));
                    fresh
                }
            };
            schemas.insert(call.clone(), reply);
        }
        let mut reply = schemas[&call].clone();
        if let Some(message) = schema::trimmed(&reply.message, maps, &|name| self.types.contains(name)) {
            reply.message = message.into();
        }
        Ok(reply.into_reply())
    }

    /// Where the reply to a call is kept between runs. The size tells a provider that someone has built themselves.
    fn schema_file(&self, call: &str) -> Option<PathBuf> {
        let size = self.launch.executable.metadata().ok()?.len();
        let key = chaos_core::random::stable_hash(size, &[&self.launch.release, call]);
        Some(super::installed::cache_folder()?.join(format!("{key:032x}.schema")))
    }

    fn provider_of(&self, connection: &Connection) -> Result<Arc<Provider>> {
        let (lease, slots) = (connection.0.lock().clone(), self.providers.lock());
        let own = slots.iter().find(|slot| lease.as_ref().is_some_and(|lease| Arc::ptr_eq(lease, &slot.lease)));
        own.or(slots.first()).map(|slot| slot.provider.clone()).ok_or(anyhow::anyhow!("the provider has ended"))
    }

    async fn configure(&self, connection: &Connection, request: Request<Incoming>) -> Result<Recorded> {
        let (head, body) = request.into_parts();
        let message = body.collect().await?.to_bytes();
        let configuration = message.slice_ref(schema::settings(&message).unwrap_or(&message));
        let taken = {
            let mut slots = self.providers.lock();
            let same = slots.iter().position(|slot| slot.configuration == configuration);
            same.or_else(|| slots.iter().position(|slot| Arc::strong_count(&slot.lease) == 1)).map(|position| {
                slots[position].configuration = configuration.clone();
                (slots[position].provider.clone(), slots[position].lease.clone(), same.is_some())
            })
        };
        let (provider, lease, is_known) = match taken {
            Some(taken) => taken,
            None => {
                let slot = self.new_slot(configuration.clone()).await?;
                let (provider, lease) = (slot.provider.clone(), slot.lease.clone());
                self.providers.lock().push(slot);
                (provider, lease, false)
            }
        };
        *connection.0.lock() = Some(lease);
        provider.configure(Request::from_parts(head, whole(message)), is_known).await
    }
}
