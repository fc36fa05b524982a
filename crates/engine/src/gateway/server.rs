//! The loopback proxy: cloud hosts are opened and read, other hosts are tunnelled or refused.

use std::os::fd::AsFd;
use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;

use anyhow::{Context, Result};
use http::{Method, Request, Response};
use http_body_util::BodyExt;
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use tokio::net::{TcpListener, TcpSocket};
use tokio_util::sync::{CancellationToken, DropGuard};
use tokio_util::task::task_tracker::TaskTrackerToken;

use super::Shared;
use super::faults::Resets;
use crate::journal::{CallRecord, Event};
use chaos_core::cloud::{ApiError, Call, REFUSED};
use chaos_core::idle::Watched;
use chaos_core::transport::{self, Body, drop_hop_headers, header_text, response, streamed, whole};

/// Makes the server close the connection without a reply.
#[derive(Debug, thiserror::Error)]
#[error("the connection is dropped on purpose")]
struct Dropped;

/// A way to lead another port to the gateway, for a process that has outlived an earlier one.
#[derive(Clone)]
pub struct Entrance(pub(super) Arc<Shared>);

impl Entrance {
    /// Serves the port until the result is dropped.
    pub fn open(&self, port: &std::net::TcpListener) -> Result<DropGuard> {
        port.set_nonblocking(true)?;
        let closed = CancellationToken::new();
        self.0.listen(TcpListener::from_std(port.try_clone()?)?, closed.clone())?;
        Ok(closed.drop_guard())
    }
}

impl Shared {
    /// Runs until the gateway closes.
    fn spawn(&self, work: impl Future<Output: Send + 'static> + Send + 'static) {
        let work = self.watch.task(work);
        tokio::spawn(self.closed.clone().run_until_cancelled_owned(work));
    }

    pub(super) fn listen(self: &Arc<Self>, listener: TcpListener, closed: CancellationToken) -> Result<()> {
        let (gateway, added) = (self.clone(), self.watch.add(&listener)?);
        self.spawn(async move {
            let _added = added;
            loop {
                let accepted = tokio::select! {
                    // Once it is closed, a connection is for whoever serves the port next.
                    biased;
                    () = closed.cancelled() => return,
                    accepted = listener.accept() => accepted,
                };
                let accepted = accepted.and_then(|(stream, _)| {
                    stream.set_nodelay(true)?;
                    let socket = Arc::new(TcpSocket::from_std_stream(stream.as_fd().try_clone_to_owned()?.into()));
                    Ok((Watched::new(stream, &gateway.watch)?, socket))
                });
                let Ok((stream, socket)) = accepted else {
                    // Probably out of file descriptors, until some connection ends.
                    tokio::time::sleep(std::time::Duration::from_millis(50)).await;
                    continue;
                };
                let serving = gateway.clone();
                let service = service_fn(move |request| serving.clone().route(request, socket.clone()));
                gateway.spawn(http1::Builder::new().serve_connection(TokioIo::new(stream), service).with_upgrades());
            }
        });
        Ok(())
    }

    /// `socket` is a second handle on the connection, by which it can be reset.
    async fn route(
        self: Arc<Self>,
        request: Request<Incoming>,
        socket: Arc<TcpSocket>,
    ) -> Result<Response<Body>, Dropped> {
        // With no host in its address, a call uses the gateway as the cloud's endpoint.
        let Some(host) = request.uri().host().map(str::to_lowercase) else {
            return self.intercept(request, "gateway", &socket).await;
        };
        let is_cloud = self.session.serves(&host);
        if !is_cloud && !self.is_installing.load(SeqCst) && !self.allow.host(&host) {
            return Ok(self.refuse_host(&host));
        }
        let opened = match (request.method() == Method::CONNECT, is_cloud) {
            (false, true) => return self.intercept(request, &host, &socket).await,
            (true, true) => self.open_to_read(request, host, socket),
            (true, false) => self.tunnel(request, self.outside.token()).await,
            (false, false) => relay(request, self.outside.token()).await,
        };
        Ok(opened.unwrap_or_else(|error| response(502, "text/plain", format!("{error:#}\n")).map(whole)))
    }

    fn refuse_host(&self, host: &str) -> Response<Body> {
        let message = format!("{host} is not part of the cloud under test; `--allow {host}` lets the tool reach it");
        let call = Call { service: host.into(), action: "Connect".into(), ..Call::default() };
        let error = Some(ApiError::new(403, REFUSED, &message));
        self.journal.append(Event::Call(Box::new(CallRecord { error, ..self.new_record(&call) })));
        response(403, "text/plain", message).map(whole)
    }

    fn open_to_read(
        self: Arc<Self>,
        request: Request<Incoming>,
        host: String,
        socket: Arc<TcpSocket>,
    ) -> Result<Response<Body>> {
        let (acceptor, gateway) = (self.authority.acceptor(&host)?, self.clone());
        self.spawn(async move {
            let stream = acceptor.accept(TokioIo::new(hyper::upgrade::on(request).await?)).await?;
            let service = service_fn(|request| gateway.clone().intercept(request, &host, &socket));
            anyhow::Ok(http1::Builder::new().serve_connection(TokioIo::new(stream), service).await?)
        });
        Ok(Response::new(whole("")))
    }

    async fn tunnel(&self, request: Request<Incoming>, under_way: TaskTrackerToken) -> Result<Response<Body>> {
        let authority = request.uri().authority().context("CONNECT names no host")?.to_string();
        let mut outward = transport::tunnel(&authority).await.with_context(|| format!("cannot reach {authority}"))?;
        self.spawn(async move {
            let _under_way = under_way;
            let mut inward = TokioIo::new(hyper::upgrade::on(request).await?);
            anyhow::Ok(tokio::io::copy_bidirectional(&mut inward, &mut outward).await?)
        });
        Ok(Response::new(whole("")))
    }

    async fn intercept(
        self: Arc<Self>,
        request: Request<Incoming>,
        host: &str,
        socket: &TcpSocket,
    ) -> Result<Response<Body>, Dropped> {
        let mut request = request.map(streamed);
        let path = request.uri().path_and_query().map_or("/", |path| path.as_str());
        *request.uri_mut() = format!("https://{host}{path}").parse().map_err(|_| Dropped)?;
        // The real credentials are for the host that was checked, and for no other behind it.
        let named = header_text(request.headers(), "host").split(':').next().unwrap_or_default();
        if self.session.serves(host) && !named.eq_ignore_ascii_case(host) {
            return Ok(response(421, "text/plain", "the Host header names another host\n").map(whole));
        }
        drop_hop_headers(request.headers_mut());
        // A call that the tool abandons must still be seen through and journalled, so it has a task of its own.
        let hung_up = CancellationToken::new();
        let _on_hang_up = hung_up.clone().drop_guard();
        let _unanswered = self.unanswered.token();
        let exchange = self.exchanges.spawn(self.watch.task(self.clone().exchange(request, hung_up)));
        let reply = exchange.await.ok().flatten().ok_or(Dropped)?;
        if reply.head.extensions.get::<Resets>().is_some() {
            socket.set_zero_linger().map_err(|_| Dropped)?;
        }
        Ok(reply.into_response())
    }
}

/// Plain HTTP to a host that is allowed.
async fn relay(request: Request<Incoming>, under_way: TaskTrackerToken) -> Result<Response<Body>> {
    use transport::Transport;
    let mut request = request.map(streamed);
    drop_hop_headers(request.headers_mut());
    let reply = transport::Network::new(None)?.send(request).await?;
    let until_the_last_frame = move |frame| {
        let _under_way = &under_way;
        frame
    };
    Ok(reply.map(|body| body.map_frame(until_the_last_frame).boxed()))
}
