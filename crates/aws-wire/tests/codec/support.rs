//! Shared by the tests.

use std::io::Write;
use std::process::{Command, Stdio};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use bytes::Bytes;
use chaos_aws_wire::{Call, Error, Protocol, Service};
use http::request::Parts;
use http::{HeaderMap, Request, Response};
use serde_json::{Value, json};

pub const FORM: (&str, &str) = ("content-type", "application/x-www-form-urlencoded");
pub const REQUEST_ID: (&str, &str) = ("x-amzn-requestid", "id-1");

/// The call `service:Operation`.
pub fn call(name: &str) -> Call {
    let (service, operation) = name.split_once(':').unwrap();
    Call::new(Service::named(service).unwrap().operation(operation).unwrap())
}

/// The call in each protocol that its service speaks.
pub fn in_each_protocol(call: Call) -> impl Iterator<Item = Call> {
    call.service().unwrap().protocols().iter().map(move |protocol| call.clone().speaking(*protocol).unwrap())
}

/// A head from `METHOD URI`, signed for `signing_name` unless that is empty.
pub fn head(signing_name: &str, line: &str, headers: &[(&str, &str)]) -> Parts {
    let (method, uri) = line.split_once(' ').unwrap();
    let request = Request::builder().method(method).uri(uri);
    let request = headers.iter().fold(request, |request, (name, value)| request.header(*name, *value));
    let mut head = request.body(()).unwrap().into_parts().0;
    if !signing_name.is_empty() {
        sign(&mut head, signing_name);
    }
    head
}

pub fn sign(head: &mut Parts, signing_name: &str) {
    let scope = format!("AKID/20260102/eu-west-1/{signing_name}/aws4_request");
    let header = format!("AWS4-HMAC-SHA256 Credential={scope}, SignedHeaders=host, Signature=0");
    head.headers.insert("authorization", header.parse().unwrap());
}

pub fn reply(status: u16, headers: &[(&str, &str)], body: impl Into<Bytes>) -> Response<Bytes> {
    let reply = headers.iter().fold(Response::builder(), |reply, (name, value)| reply.header(*name, *value));
    reply.status(status).body(body.into()).unwrap()
}

pub fn decode(head: &Parts, body: &[u8]) -> Result<Value, Error> {
    Call::recognise(head, body).decode_request(head, body)
}

pub fn text(body: &[u8]) -> &str {
    str::from_utf8(body).unwrap()
}

/// Whether Python has a module. If not, the test says that it is left out, which under `CI=true` is a failure.
pub fn has(module: &str) -> bool {
    let test = std::thread::current().name().unwrap().to_owned();
    // `ci/test --quick` runs no outside tool, and counts the lines of this file.
    if let Some(list) = std::env::var_os("CHAOS_TEST_QUICK") {
        let mut list = std::fs::File::options().append(true).create(true).open(list).unwrap();
        list.write_all(format!("{test}\n").as_bytes()).unwrap();
        return false;
    }
    let probe = format!("import importlib.util, sys; sys.exit(not importlib.util.find_spec('{module}'))");
    if Command::new("python3").args(["-c", &probe]).status().is_ok_and(|status| status.success()) {
        return true;
    }
    let message = format!("LEFT OUT: {test} needs Python's `{module}`, which ci/test installs");
    assert!(std::env::var("CI").as_deref() != Ok("true"), "{message}");
    // `eprintln!` would be captured, and shown only for a test that fails.
    let _ = writeln!(std::io::stderr(), "{message}");
    false
}

/// The lines that `witness.py MODE` writes for these.
pub fn witness(mode: &str, lines: &[Value]) -> Vec<Value> {
    let mut python = Command::new("python3");
    python.env_clear().env("PATH", std::env::var_os("PATH").unwrap()).env("AWS_EC2_METADATA_DISABLED", "true");
    python.env("AWS_CONFIG_FILE", "/dev/null").env("AWS_SHARED_CREDENTIALS_FILE", "/dev/null");
    python.args([concat!(env!("CARGO_MANIFEST_DIR"), "/tests/codec/witness.py"), mode]);
    let mut child = python.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let mut stdin = child.stdin.take().unwrap();
    let input: String = lines.iter().map(|line| format!("{line}\n")).collect();
    let writer = std::thread::spawn(move || stdin.write_all(input.as_bytes()));
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success(), "{}", text(&output.stderr));
    writer.join().unwrap().unwrap();
    text(&output.stdout).lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

pub fn botocore_name(protocol: Protocol) -> &'static str {
    match protocol {
        Protocol::Ec2 => "ec2",
        Protocol::Query => "query",
        Protocol::Json10 | Protocol::Json11 => "json",
        Protocol::RestJson => "rest-json",
        Protocol::RestXml => "rest-xml",
        Protocol::Cbor => "smithy-rpc-v2-cbor",
    }
}

/// A message's headers and body, as the witness takes them.
pub fn message_to_json(headers: &HeaderMap, body: &[u8]) -> Value {
    let headers: Vec<_> = headers.iter().map(|(name, value)| [name.as_str(), text(value.as_bytes())]).collect();
    json!({"headers": headers, "body": STANDARD.encode(body)})
}

pub fn message_from_json(message: &Value) -> (Vec<(&str, &str)>, Vec<u8>) {
    let headers = message["headers"].as_array().unwrap().iter();
    let headers = headers.map(|pair| (pair[0].as_str().unwrap(), pair[1].as_str().unwrap())).collect();
    (headers, STANDARD.decode(message["body"].as_str().unwrap()).unwrap())
}

/// Fails with the first few problems, if there are any.
pub fn assert_none(problems: &[String]) {
    let first: Vec<_> = problems.iter().take(60).map(|problem| format!("{problem:.400}")).collect();
    assert!(problems.is_empty(), "{} problems:\n{}", problems.len(), first.join("\n"));
}
