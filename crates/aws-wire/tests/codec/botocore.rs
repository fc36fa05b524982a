//! Every operation of every service, against botocore.

use std::collections::BTreeSet;

use bytes::Bytes;
use chaos_aws_wire::{ApiError, Call, Error, Service};
use http::Response;
use http::request::Parts;
use serde_json::{Value, json};

use crate::support::*;

const MESSAGE: &str = "no <such> \"thing\" & é";

/// What an encoder works out from the body.
const DERIVED: [&str; 5] = ["ContentLength", "ContentMD5", "ChecksumAlgorithm", "ChecksumCRC32", "ChecksumSHA256"];

fn request_of(line: &Value) -> (Parts, Vec<u8>) {
    let request = &line["request"];
    let (headers, body) = message_from_json(request);
    (head("", &format!("{} {}", request["method"].as_str().unwrap(), request["uri"].as_str().unwrap()), &headers), body)
}

fn name_of(line: &Value) -> String {
    format!("{}:{}", line["service"].as_str().unwrap(), line["operation"].as_str().unwrap())
}

fn to_parse(call: &Call, reply: &Response<Bytes>) -> Value {
    let mut message = message_to_json(reply.headers(), reply.body());
    message["status_code"] = reply.status().as_u16().into();
    let service = call.service().unwrap();
    json!({
        "service": service.id(), "endpoint_prefix": service.endpoint_prefix(), "operation": call.action(),
        "protocol": botocore_name(call.protocol()), "reply": message,
    })
}

/// Where two values first differ.
fn difference(path: &str, ours: &Value, theirs: &Value) -> Option<String> {
    match (ours, theirs) {
        _ if ours == theirs => None,
        (Value::Object(one), Value::Object(other)) => one
            .keys()
            .chain(other.keys())
            .find_map(|key| difference(&format!("{path}.{key}"), &ours[key], &theirs[key])),
        (Value::Array(one), Value::Array(other)) if one.len() == other.len() => {
            one.iter().zip(other).find_map(|(ours, theirs)| difference(&format!("{path}[]"), ours, theirs))
        }
        _ => Some(format!("{path} is {ours}, not {theirs}")),
    }
}

fn same(what: &str, found: Result<Value, Error>, expected: &Value) -> Result<(), String> {
    let mut found = found.map_err(|error| format!("{what}: {error}"))?;
    found.as_object_mut().unwrap().retain(|name, _| expected.get(name).is_some() || !DERIVED.contains(&name.as_str()));
    difference(what, &found, expected).map_or(Ok(()), Err)
}

/// Checks all that needs no parser but ours, and gives our reply.
fn check(call: &Call, line: &Value) -> Result<Response<Bytes>, String> {
    let (input, output) = (&line["input"], &line["output"]);
    let (mut head, body) = request_of(line);
    let found = Call::recognise(&head, if Call::needs_body(&head) { &body } else { b"" });
    // Each of these deprecated operations has the same request as its successor.
    let has_successor = |name: &str| name.ends_with("BucketLifecycle") || name.ends_with("BucketNotification");
    let expected = match call.action().unwrap() {
        name if has_successor(name) && !name.starts_with("Delete") => {
            crate::support::call(&format!("{call}Configuration"))
        }
        _ => call.clone(),
    };
    if (found.operation(), found.protocol()) != (expected.operation(), expected.protocol()) {
        return Err(format!("{} {} is taken for {found} in {:?}", head.method, head.uri, found.protocol()));
    }
    if found.signing_name() != call.signing_name() {
        return Err(format!("botocore signs it for {}", found.signing_name()));
    }
    same("botocore's request", call.decode_request(&head, &body), input)?;
    let body = call.rewrite_request(&mut head, &body, input).map_err(|error| format!("rewriting: {error}"))?;
    same("the rewritten request", call.decode_request(&head, &body), input)?;

    let (ours, body) =
        call.encode_request("eu-west-1", input).map_err(|error| format!("encoding: {error}"))?.into_parts();
    same("our request", call.decode_request(&ours, &body), input)?;
    // botocore puts a bucket in the host, and we put it in the path.
    if ours.uri.host() != head.uri.host().map(|host| host.trim_start_matches("some-bucket.")) {
        return Err(format!("our URI is {}, not {}", ours.uri, head.uri));
    }

    let reply = call.encode_reply(output, "id-1").map_err(|error| format!("encoding the reply: {error}"))?;
    same("our reply", call.decode_reply(&reply), output)?;
    same(
        "the rewritten reply",
        call.rewrite_reply(&reply, output).and_then(|reply| call.decode_reply(&reply)),
        output,
    )?;
    Ok(reply)
}

#[test]
fn every_operation_with_shapes_means_the_same_to_botocore() {
    if !has("botocore") {
        return;
    }
    let lines = witness("calls", &[]);
    let (mut problems, mut replies, mut outputs, mut seen) = (Vec::new(), Vec::new(), Vec::new(), BTreeSet::new());
    for line in &lines {
        let mut calls = in_each_protocol(call(&name_of(line)));
        let call = calls.find(|call| botocore_name(call.protocol()) == line["protocol"]).unwrap();
        let name = format!("{call} in {:?}", call.protocol());
        match check(&call, line) {
            // Events are opaque bytes to the codec, and in these protocols botocore reads the first at once.
            Ok(_) if call.streams_reply() && !call.protocol().is_rest() => {}
            Ok(reply) => {
                replies.push(to_parse(&call, &reply));
                outputs.push((name.clone(), json!({"request_id": "id-1", "output": line["output"]})));
            }
            Err(problem) => problems.push(format!("{name}: {problem}")),
        }
        seen.insert(name);
    }
    let parsed = witness("parse", &replies);
    assert_eq!(parsed.len(), outputs.len());
    problems
        .extend(parsed.iter().zip(&outputs).filter_map(|(parsed, (name, output))| difference(name, parsed, output)));
    assert_none(&problems);
    let with_shapes = Service::all().iter().filter(|service| service.has_shapes());
    assert_eq!(
        seen.len(),
        with_shapes.map(|service| service.operations().len() * service.protocols().len()).sum::<usize>()
    );
}

#[test]
fn every_error_and_throttle_of_every_service_parses_in_botocore() {
    if !has("botocore") {
        return;
    }
    let (mut replies, mut expected) = (Vec::new(), Vec::new());
    for service in Service::all() {
        let operation = service.operations().iter().find(|operation| operation.method() != "HEAD").unwrap();
        for call in in_each_protocol(Call::new(operation)) {
            let declared = service.errors().iter().map(|error| error.code());
            let errors =
                declared.chain(["Made.Up"]).map(|code| ApiError::new(call.status_of(code).max(400), code, MESSAGE));
            for (at, error) in [call.throttling()].into_iter().chain(errors).enumerate() {
                let reply = call.encode_error(&error, "id-1");
                assert_eq!(call.decode_error(&reply).as_ref(), Some(&error), "{call}");
                replies.push(to_parse(&call, &reply));
                expected.push((call.clone(), error, at == 0));
            }
        }
    }
    let parsed = witness("parse", &replies);
    assert_eq!(parsed.len(), expected.len());
    let wrong = parsed.iter().zip(&expected).filter(|(parsed, (_, error, is_throttle))| {
        parsed["code"] != error.code
            || parsed["message"] != error.message
            || (*is_throttle && parsed["retried"] != true)
    });
    assert_none(&wrong.map(|(parsed, (call, error, _))| format!("{call}: {error:?} as {parsed}")).collect::<Vec<_>>());
}

#[test]
fn every_operation_without_shapes_is_recognised() {
    if !has("botocore") {
        return;
    }
    let lines = witness("routes", &[]);
    let mut confused = BTreeSet::new();
    for line in &lines {
        let (mut head, body) = request_of(line);
        let expected = call(&name_of(line));
        let host = expected.service().unwrap().host("eu-west-1");
        head.uri = format!("https://{host}{}", head.uri.path_and_query().unwrap()).parse().unwrap();
        sign(&mut head, line["signing_name"].as_str().unwrap());
        let found = Call::recognise(&head, &body);
        if found.action() != expected.action() {
            confused.insert(format!("{expected} as {found}"));
        } else if found.service() != expected.service() {
            confused.insert(format!("{} as {}", expected.service().unwrap().id(), found.service().unwrap().id()));
        }
    }
    let listed = include_str!("ambiguous.txt").lines().filter(|line| !line.is_empty() && !line.starts_with('#'));
    assert_none(&confused.symmetric_difference(&listed.map(String::from).collect()).cloned().collect::<Vec<_>>());
    let without_shapes = Service::all().iter().filter(|service| !service.has_shapes());
    assert_eq!(
        lines.len(),
        without_shapes.map(|service| service.operations().len() * service.protocols().len()).sum::<usize>()
    );
}
