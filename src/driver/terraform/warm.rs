//! A provider that stays running for a whole trial, behind a relay that cuts its schema down to what is used.
//!
//! Nearly all of a command's fixed cost is starting the provider several times and decoding the schemas of
//! some two thousand types that the program never mentions.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;

use anyhow::{Context, Result};
use bytes::Bytes;
use http::{HeaderMap, Request, Response};
use http_body_util::{BodyExt, StreamBody};
use hyper::body::{Frame, Incoming};
use hyper::client::conn::http2::SendRequest;
use hyper::rt::Executor;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use parking_lot::Mutex;
use serde_json::json;
use tokio::net::{UnixListener, UnixStream};
use tokio_util::task::AbortOnDropHandle;

use crate::driver::Workspace;
use crate::driver::process::family::Family;
use crate::driver::process::{Lines, spawn};
use chaos_core::idle::Watched;
use chaos_core::transport::{Body, BoxError, streamed};

/// How a plugin knows that Terraform started it. It is public, and the same everywhere.
const COOKIE: &str = "d602bf8f470bc67ca7faa0386276bbdd4330efaf76d1a219cb4d6991ca9872b2";
/// The calls that return schemas, with the fields of their replies that are maps by type name.
const SCHEMA_CALLS: [(&str, &[u64]); 2] = [("/GetSchema", &[2, 3, 8, 9, 11]), ("/GetResourceIdentitySchemas", &[1])];

/// Whole replies by call, shared by all the trials of a program.
pub type Schemas = Arc<Mutex<HashMap<String, (http::response::Parts, Bytes, HeaderMap)>>>;

pub struct Warm {
    /// The value of `TF_REATTACH_PROVIDERS`.
    pub reattach: String,
    _relay: AbortOnDropHandle<()>,
    _provider: (tokio::process::Child, Family),
}

struct Relay {
    provider: SendRequest<Incoming>,
    /// The types that the program uses.
    types: Arc<HashSet<String>>,
    schemas: Schemas,
}

/// The address and the executable of a provider that `init` installed.
fn installed(dir: &Path, name: &str) -> Option<(String, PathBuf)> {
    let root = dir.join(".terraform/providers");
    let files = walkdir::WalkDir::new(&root)
        .follow_links(true)
        .into_iter()
        .flatten()
        .filter(|entry| entry.file_type().is_file());
    let file = files.map(walkdir::DirEntry::into_path).find(|path| {
        path.file_name().is_some_and(|file| file.to_string_lossy().starts_with(&format!("terraform-provider-{name}_")))
    })?;
    Some((file.strip_prefix(&root).ok()?.iter().take(3).collect::<PathBuf>().to_str()?.into(), file))
}

impl Warm {
    pub async fn start(
        workspace: &Workspace,
        dir: &Path,
        command: impl FnOnce(&Path) -> Result<std::process::Command>,
        types: Arc<HashSet<String>>,
        schemas: Schemas,
    ) -> Result<Self> {
        let (address, executable) =
            installed(dir, workspace.site.provider.0).context("the provider is not installed")?;
        let mut command = command(&executable)?;
        command
            .env("TF_PLUGIN_MAGIC_COOKIE", COOKIE)
            .env("PLUGIN_PROTOCOL_VERSIONS", "5")
            .stdout(Stdio::piped())
            .stderr(Stdio::null());
        // Version 4 cannot be configured twice with this set, and SSL_CERT_FILE says the same.
        command.env_remove("AWS_CA_BUNDLE");
        let (mut child, family) = spawn(command)?;
        let greeting = Lines::new(child.stdout.as_mut().context("no stdout")?).next().await.unwrap_or_default();
        let ["1", "5", "unix", socket, "grpc", ..] = greeting.split('|').collect::<Vec<_>>()[..] else {
            anyhow::bail!("the provider's greeting is not understood: {greeting}");
        };
        // A message that is on its way through the relay must not be taken for an idle tool.
        let watch = workspace.activity.errands.clone();
        let (provider, connection) = hyper::client::conn::http2::handshake(
            watch.clone(),
            TokioIo::new(Watched::new(UnixStream::connect(socket).await?, &watch)?),
        )
        .await?;
        watch.execute(connection);

        let own_socket = format!("{socket}r");
        let listener = UnixListener::bind(&own_socket)?;
        let relay = Arc::new(Relay { provider, types, schemas });
        let added = watch.add(&listener)?;
        let serve = watch.clone().task(async move {
            let _added = added;
            while let Ok(stream) = listener.accept().await.and_then(|(stream, _)| Watched::new(stream, &watch)) {
                let relay = relay.clone();
                let service = service_fn(move |request| relay.clone().pass(request));
                watch.execute(
                    hyper::server::conn::http2::Builder::new(watch.clone())
                        .serve_connection(TokioIo::new(stream), service),
                );
            }
        });
        workspace.activity.plugin_session.store(family.session, SeqCst);
        let target = json!({"Protocol": "grpc", "ProtocolVersion": 5, "Pid": family.session, "Test": true, "Addr": {"Network": "unix", "String": own_socket}});
        Ok(Self {
            reattach: json!({address: target}).to_string(),
            _relay: AbortOnDropHandle::new(tokio::spawn(serve)),
            _provider: (child, family),
        })
    }
}

impl Relay {
    async fn pass(self: Arc<Self>, request: Request<Incoming>) -> Result<Response<Body>> {
        let call = request.uri().path().to_owned();
        let Some((_, maps)) = SCHEMA_CALLS.iter().find(|(name, _)| call.ends_with(name)) else {
            return Ok(self.provider.clone().send_request(request).await?.map(streamed));
        };
        let known = self.schemas.lock().get(&call).cloned();
        let (head, message, trailers) = match known {
            Some(reply) => reply,
            None => {
                let (head, body) = self.provider.clone().send_request(request).await?.into_parts();
                let body = body.collect().await?;
                let reply = (head, body.trailers().cloned().unwrap_or_default(), body.to_bytes());
                self.schemas.lock().entry(call).or_insert((reply.0, reply.2, reply.1)).clone()
            }
        };
        // An error comes as headers alone.
        if message.is_empty() {
            return Ok(Response::from_parts(head, chaos_core::transport::whole("")));
        }
        let message = trimmed(&message, maps, &|name| self.types.contains(name)).map_or(message, Bytes::from);
        let frames = [Frame::data(message), Frame::trailers(trailers)].map(Ok::<_, BoxError>);
        Ok(Response::from_parts(head, BodyExt::boxed(StreamBody::new(futures::stream::iter(frames)))))
    }
}

fn varint(bytes: &mut &[u8]) -> Option<u64> {
    let length = bytes.iter().take(10).position(|byte| byte & 0x80 == 0)? + 1;
    Some(bytes.split_off(..length)?.iter().rev().fold(0, |number, byte| number << 7 | u64::from(byte & 0x7f)))
}

/// The next field of a Protocol Buffers message whose fields all have a length: its number and its content.
fn field<'a>(bytes: &mut &'a [u8]) -> Option<(u64, &'a [u8])> {
    let key = varint(bytes).filter(|key| key & 7 == 2)?;
    let length = usize::try_from(varint(bytes)?).ok()?;
    Some((key >> 3, bytes.split_off(..length)?))
}

/// A gRPC message without the entries of `maps` that are not used. `None` if it is not as expected.
fn trimmed(message: &[u8], maps: &[u64], is_used: &dyn Fn(&str) -> bool) -> Option<Vec<u8>> {
    let (mut rest, mut kept) = (message.strip_prefix(&[0])?.get(4..)?, Vec::new());
    while !rest.is_empty() {
        let before = rest;
        let (number, mut content) = field(&mut rest)?;
        if !maps.contains(&number) || is_used(str::from_utf8(field(&mut content)?.1).ok()?) {
            kept.extend(&before[..before.len() - rest.len()]);
        }
    }
    Some([&[0][..], &u32::try_from(kept.len()).ok()?.to_be_bytes(), &kept].concat())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn unused_entries_go_and_anything_unexpected_is_left_alone() {
        let frame = |fields: &[&[u8]]| [&[0, 0, 0, 0, fields.concat().len() as u8][..], &fields.concat()].concat();
        let (provider, vpc, bucket) = (&b"\x0a\x01p"[..], &b"\x12\x05\x0a\x03vpc"[..], &b"\x12\x04\x0a\x02s3"[..]);
        let is_used = |name: &str| name == "vpc";
        assert_eq!(trimmed(&frame(&[provider, bucket, vpc]), &[2], &is_used), Some(frame(&[provider, vpc])));
        assert_eq!(trimmed(&frame(&[b"\x12\x7f"]), &[2], &is_used), None);
    }
}
