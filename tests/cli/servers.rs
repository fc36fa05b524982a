//! The loopback servers that stand in for a real account.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::process::{Child, Command, Stdio};
use std::sync::Arc;

use aws_sigv4::http_request::{SignableBody, SignableRequest, sign};
use regex::Regex;

use crate::support::{KEY, SECRET, Sandbox, wait_until};

use chaos_aws::{Aws, Keys};
use chaos_aws_services::catalogue::Kind;
use chaos_aws_services::services;
use chaos_core::clock::{Clock, Mode};
use chaos_core::cloud::Life;
use chaos_core::transport::Network;

/// One HTTP message with a length, head and body.
fn read_message(stream: &mut impl BufRead) -> Option<String> {
    let mut message = String::new();
    while !message.ends_with("\r\n\r\n") {
        stream.read_line(&mut message).ok().filter(|read| *read > 0)?;
    }
    let length = message
        .to_lowercase()
        .split("content-length: ")
        .nth(1)
        .map_or(0, |rest| rest.lines().next().unwrap().parse().unwrap());
    stream.take(length).read_to_string(&mut message).ok().map(|_| message)
}

pub fn exchange(address: &str, request: &str) -> Option<String> {
    let mut stream = BufReader::new(TcpStream::connect(address).ok()?);
    stream.get_mut().write_all(request.as_bytes()).ok()?;
    read_message(&mut stream)
}

pub fn reply(status: u16, body: &str) -> Option<String> {
    Some(format!("HTTP/1.1 {status} X\r\ncontent-length: {}\r\n\r\n{body}", body.len()))
}

pub fn error(status: u16, code: &str) -> Option<String> {
    reply(
        status,
        &format!("<Response><Errors><Error><Code>{code}</Code><Message>no</Message></Error></Errors></Response>"),
    )
}

/// Serves on loopback, and returns its address. `None` from `answer` drops the connection.
pub fn serve(answer: impl Fn(&str) -> Option<String> + Send + Sync + 'static) -> String {
    let (listener, answer) = (TcpListener::bind("127.0.0.1:0").unwrap(), Arc::new(answer));
    let address = listener.local_addr().unwrap().to_string();
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten().map(BufReader::new) {
            let answer = answer.clone();
            std::thread::spawn(move || {
                while let Some(reply) = read_message(&mut stream).and_then(|request| answer(&request)) {
                    let _ = stream.get_mut().write_all(reply.as_bytes());
                }
            });
        }
    });
    address
}

/// Returns the port, and the certificate that it signed for itself.
pub fn tls_in_front_of(upstream: &str) -> (u16, String) {
    let identity = rcgen::generate_simple_self_signed(["localhost".to_owned()]).unwrap();
    let key = rustls::pki_types::PrivatePkcs8KeyDer::from(identity.signing_key.serialize_der());
    #[expect(deprecated, reason = "the product uses ring too")]
    let cryptography = Arc::new(rustls::crypto::ring::default_provider());
    let config = rustls::ServerConfig::builder_with_provider(cryptography)
        .with_safe_default_protocol_versions()
        .unwrap()
        .with_no_client_auth()
        .with_single_cert(vec![identity.cert.der().clone()], key.into());
    let (listener, config, upstream) =
        (TcpListener::bind("127.0.0.1:0").unwrap(), Arc::new(config.unwrap()), upstream.to_owned());
    let port = listener.local_addr().unwrap().port();
    std::thread::spawn(move || {
        for socket in listener.incoming().flatten() {
            let mut stream = BufReader::new(rustls::StreamOwned::new(
                rustls::ServerConnection::new(config.clone()).unwrap(),
                socket,
            ));
            while let Some(reply) = read_message(&mut stream).and_then(|request| exchange(&upstream, &request)) {
                let _ = stream.get_mut().write_all(reply.as_bytes());
            }
        }
    });
    (port, identity.cert.pem())
}

pub fn aws_flags(address: &str) -> String {
    format!("--cloud aws --account 123456789012 --endpoint http://{address}")
}

pub struct Server(pub Child);

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

/// A separate `chaos sim` that rejects bad signatures.
pub struct Sim {
    pub address: String,
    _server: Option<Server>,
}

impl Sim {
    pub fn start() -> Self {
        let args = ["sim", "--instant", "--no-quotas", "--secret-key", SECRET];
        let mut server =
            Server(Command::new(env!("CARGO_BIN_EXE_chaos")).args(args).stdout(Stdio::piped()).spawn().unwrap());
        let url = BufReader::new(server.0.stdout.as_mut().unwrap()).lines().next().unwrap().unwrap();
        Self { address: url.strip_prefix("http://").unwrap().into(), _server: Some(server) }
    }

    /// For a relay, whose threads never end and so would keep the process alive.
    pub fn client(&self) -> Self {
        Self { address: self.address.clone(), _server: None }
    }

    pub fn flags(&self) -> String {
        aws_flags(&self.address)
    }

    pub fn call(&self, region: &str, form: &str) -> String {
        post(&self.address, ("ec2", region), "", form)
    }

    /// Makes something that is nobody's, and returns its id.
    pub fn make(&self, form: &str) -> String {
        Regex::new("Id>([a-z-]+-0[0-9a-f]{16})<").unwrap().captures(&self.call("us-east-1", form)).unwrap()[1].into()
    }

    /// Everything of any kind that is alive, without what comes with a VPC or an IPAM.
    pub fn standing_in(&self, region: &str) -> Vec<String> {
        let is_over = Regex::new("<(state|name|code)>(deleted|failed|terminated)<").unwrap();
        let is_default = Regex::new(
            "<(main|default|isDefault|defaultForAz)>true<|^<item>.{0,200}<groupName>default</groupName><groupD",
        )
        .unwrap();
        let default_vpc = self.call(region, "Action=DescribeVpcs&Filter.1.Name=is-default&Filter.1.Value.1=true");
        let default_vpc = Regex::new("<vpcId>[^<]+").unwrap().find(&default_vpc).map(|id| id.as_str());
        let is_its_gateway =
            |item: &str| item.contains("<internetGatewayId>") && default_vpc.is_some_and(|id| item.contains(id));
        let mut standing = Vec::new();
        // An allocation is listed within its pool, and goes with it.
        for kind in chaos_aws_services::ec2::kinds::ALL.iter().filter(|kind| kind.is_taggable()) {
            let reply = self.call(region, &format!("Action={}", kind.describe));
            let body = &reply[reply.find("<?xml").unwrap()..];
            let document = roxmltree::Document::parse(body).unwrap();
            let set = document.root_element().children().find(|set| !set.has_tag_name("requestId")).unwrap();
            let is_alive = |item: &str| {
                let is_amazons = item.contains("wnerId>") && !item.contains("wnerId>123456789012<");
                !is_amazons && !is_over.is_match(item) && !is_default.is_match(item) && !is_its_gateway(item)
            };
            let alive = set.children().filter(|item| is_alive(&body[item.range()]));
            let ids =
                alive.map(|item| item.children().find(|field| field.has_tag_name(kind.id_field)).expect(kind.name));
            standing.extend(ids.map(|id| id.text().unwrap().to_owned()));
        }
        standing
    }

    pub fn standing(&self) -> Vec<String> {
        self.standing_in("us-east-1")
    }

    #[track_caller]
    pub fn assert_empty(&self) {
        assert_eq!([self.standing(), declared_at(&self.address, services::kinds())].concat(), Vec::<String>::new());
    }
}

/// Sends a signed call that must succeed. `more_headers` are whole lines.
pub fn post(address: &str, (service, region): (&str, &str), more_headers: &str, body: &str) -> String {
    let identity = aws_credential_types::Credentials::new(KEY, SECRET, None, None, "test").into();
    let params = aws_sigv4::sign::v4::SigningParams::builder().identity(&identity).region(region).name(service);
    let params = params.time(std::time::SystemTime::now()).settings(Default::default()).build().unwrap().into();
    let url = format!("http://{service}/");
    let request =
        SignableRequest::new("POST", &url, [("host", service)].into_iter(), SignableBody::Bytes(body.as_bytes()));
    let signed = sign(request.unwrap(), &params).unwrap();
    let headers = signed
        .output()
        .headers()
        .fold(String::from(more_headers), |all, (name, value)| format!("{all}{name}: {value}\r\n"));
    let length = body.len();
    let request = format!("POST / HTTP/1.1\r\nhost: {service}\r\n{headers}content-length: {length}\r\n\r\n{body}");
    let reply = exchange(address, &request).unwrap();
    assert!(reply.starts_with("HTTP/1.1 200"), "{reply}");
    reply
}

/// The keys of what is alive of these kinds, tagged or not, in us-east-1.
pub fn declared_at(address: &str, kinds: impl Iterator<Item = &'static Kind>) -> Vec<String> {
    let network = Network::new(Some(format!("http://{address}").parse().unwrap())).unwrap();
    let cloud =
        Aws::new("123456789012", "us-east-1", Keys::fixed(KEY, SECRET), Arc::new(network), Clock::new(Mode::Real));
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    let all = kinds.flat_map(|kind| runtime.block_on(cloud.read_all(kind, "us-east-1")).whole().unwrap());
    all.filter(|own| own.life != Life::Failed).map(|own| own.key().to_owned()).collect()
}

/// A moto server that takes any key.
pub fn moto(sandbox: &Sandbox) -> (String, Server) {
    let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let mut moto = sandbox.program("moto_server");
    moto.args(["-H", "127.0.0.1", "-p", &address.port().to_string()]).env("MOTO_EC2_LOAD_DEFAULT_AMIS", "false");
    let server = Server(moto.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap());
    wait_until("moto listens", || TcpStream::connect(address).is_ok());
    (address.to_string(), server)
}
