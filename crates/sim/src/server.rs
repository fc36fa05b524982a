//! Both embedded clouds on one plain HTTP port.

use std::convert::Infallible;
use std::sync::Arc;

use anyhow::Result;
use http::Request;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use tokio::net::TcpListener;

use super::{Embedded, Settings, aws, azure};
use chaos_core::clock::Clock;
use chaos_core::transport::{collect, response, streamed, whole};

pub async fn serve(listener: TcpListener, settings: Settings) -> Result<()> {
    let clock = Clock::real();
    let clouds =
        Arc::new((aws::Account::new(settings.clone(), clock.clone()), azure::Subscription::new(settings, clock)));
    loop {
        let (socket, _) = listener.accept().await?;
        let _ = socket.set_nodelay(true);
        let clouds = clouds.clone();
        let service = service_fn(move |request: Request<hyper::body::Incoming>| {
            let clouds = clouds.clone();
            async move {
                let (head, body) = request.into_parts();
                let cloud: &dyn Embedded = if azure::serves(&head) { &clouds.1 } else { &clouds.0 };
                let reply = match collect(streamed(body)).await {
                    Ok(body) => cloud.answer(Request::from_parts(head, body)),
                    Err(error) => response(413, "text/plain", format!("{error}\n")),
                };
                Ok::<_, Infallible>(reply.map(whole))
            }
        });
        tokio::spawn(http1::Builder::new().serve_connection(TokioIo::new(socket), service));
    }
}
