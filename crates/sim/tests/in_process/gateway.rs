use hyper_util::client::proxy::matcher::Matcher;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

use std::net::Ipv4Addr;
use std::sync::Arc;
use std::time::Duration;

use crate::script::Script;
use chaos_core::clock::Mode;
use chaos_core::cloud::{Allow, Owner};
use chaos_core::cloud::{Cloud, Grant};
use chaos_core::transport::Network;
use chaos_engine::gateway::{Authority, Gateway, Pace, Wiring};
use chaos_engine::journal::Header;
use chaos_engine::journal::Journal;
use chaos_sim::Settings;
use chaos_suite::Scenario;
use tokio::net::TcpListener;

async fn gateway_that_allows(host: &str, folder: &std::path::Path) -> Gateway {
    let (script, region) = (Script::new(Settings::default()), "us-east-1".to_owned());
    let owner = Owner { run: "run".into(), scenario: "scenario".into(), expires: String::new() };
    let allow = Allow { patterns: vec![host.into()], is_embedded: false };
    let cloud = Arc::new(script.cloud_over(Arc::new(Network::new(None).unwrap())));
    let session = cloud.open(Grant { owner: owner.clone(), region: region.clone(), allow: allow.clone() });
    let header = Header {
        version: 1,
        owner: owner.clone(),
        started: String::new(),
        region,
        clock: Mode::Warp,
        is_embedded: true,
        scenario: Scenario::default(),
    };
    let setup = Wiring {
        session,
        journal: Arc::new(Journal::create(folder, header, script.clock.clone()).unwrap()),
        authority: Arc::new(Authority::new().unwrap()),
        clock: script.clock.clone(),
        allow,
        owner,
        seed: 0,
        pace: Pace::Others,
        remembers_reads: false,
    };
    Gateway::start(setup).await.unwrap()
}

async fn read_through(stream: &mut TcpStream, end: &str) {
    let mut read = Vec::new();
    while !read.ends_with(end.as_bytes()) {
        read.push(stream.read_u8().await.unwrap());
    }
}

#[tokio::test]
async fn waiting_for_another_host_is_no_rest() {
    let (folder, host) = (tempfile::tempdir().unwrap(), TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await.unwrap());
    let url = format!("http://{}/", host.local_addr().unwrap());
    assert!(Matcher::from_env().intercept(&url.parse().unwrap()).is_none(), "this test needs NO_PROXY=127.0.0.1");
    let gateway = gateway_that_allows("127.0.0.1", folder.path()).await;
    let rests_within = async |looks: usize| {
        for _ in 0..looks {
            tokio::time::sleep(Duration::from_millis(1)).await;
            if gateway.idle_probe()().is_some() {
                return true;
            }
        }
        false
    };

    let mut tool = TcpStream::connect(gateway.address).await.unwrap();
    tool.write_all(format!("GET {url} HTTP/1.1\r\nHost: 127.0.0.1\r\n\r\n").as_bytes()).await.unwrap();
    let (mut served, _) = host.accept().await.unwrap();
    read_through(&mut served, "\r\n\r\n").await;
    assert!(!rests_within(20).await, "the reply has not begun");

    served.write_all(b"HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\nfirst").await.unwrap();
    read_through(&mut tool, "first").await;
    assert!(!rests_within(20).await, "the reply has not ended");

    served.write_all(b"last").await.unwrap();
    read_through(&mut tool, "last").await;
    assert!(rests_within(10_000).await);
}
