//! Damaged requests and replies never cause a panic.

use std::sync::LazyLock;

use bytes::Bytes;
use chaos_aws_wire::{Call, Kind, Service, Shape, untyped};
use chaos_testing::seeded;
use http::{HeaderMap, Response, StatusCode};
use proptest::prelude::*;
use proptest::sample::Index;
use serde_json::{Value, json};

use crate::support::*;

/// Grouped by service and protocol, so that EC2 does not crowd out the rest.
static CALLS: LazyLock<Vec<Vec<Call>>> = LazyLock::new(|| {
    let groups = Service::all().iter().filter(|service| service.has_shapes()).flat_map(|service| {
        let calls =
            |protocol| service.operations().iter().filter_map(move |each| Call::new(each).speaking(protocol)).collect();
        service.protocols().iter().copied().map(calls)
    });
    groups.collect()
});

/// What means something to one parser or another.
const TOKENS: &str = "< > </ /> <a> <item> <Error> <![CDATA[ <!--x--> &#0; &amp; \" { } [ ] , : null 1e999 -1 .0 .1. . & = % %ff \
    %00 / // ? é ( \r\n 0\r\n 99999999999999999999 $unknown member entry +23:59 -23:59 9999-12-31T23:59:60 0000-01-01T00:00:00";

const HEADERS: [(&str, &str); 12] = [
    ("content-encoding", "gzip"),
    ("content-md5", "x"),
    ("host", "a-1.s3-accesspoint.amazonaws.com"),
    ("smithy-protocol", "rpc-v2-cbor"),
    ("x-amz-content-sha256", "STREAMING-UNSIGNED-PAYLOAD-TRAILER"),
    ("x-amz-decoded-content-length", "1"),
    ("x-amz-sdk-checksum-algorithm", "é"),
    ("x-amz-target", "a.b"),
    ("x-amz-trailer", "x-amz-checksum-crc32"),
    ("x-amzn-errortype", ":#"),
    ("x-amzn-query-error", ";"),
    FORM,
];

/// A value with its required members, and the others that the bits of `choice` pick.
fn sample(shape: &Shape, choice: u64, depth: u32) -> Value {
    let inner = |shape, turn| sample(shape, choice.rotate_left(turn + 7), depth + 1);
    match shape.kind {
        Kind::Structure => {
            let members = (0..).zip(shape.members()).filter(|(_, member)| !member.name().starts_with("Checksum"));
            let picked =
                members.filter(|(at, member)| depth < 5 && (member.required || choice.rotate_left(*at) & 1 == 1));
            picked.map(|(at, member)| (member.name(), inner(member.shape(), at))).collect()
        }
        Kind::List => json!([inner(shape.element().unwrap(), 0)]),
        Kind::Map => json!({"key": inner(shape.element().unwrap(), 0)}),
        Kind::String | Kind::Blob | Kind::Document => "text".into(),
        Kind::Boolean => true.into(),
        Kind::Integer => 200.into(),
        Kind::Float => 0.5.into(),
        Kind::Timestamp => "2026-01-02T03:04:05.5Z".into(),
    }
}

#[derive(Clone, Debug)]
struct Damage {
    part: u8,
    how: u8,
    at: Index,
    other: Index,
    byte: u8,
}

fn damages() -> impl Strategy<Value = Vec<Damage>> {
    let one = (0..8u8, 0..6u8, any::<(Index, Index, u8)>());
    prop::collection::vec(one.prop_map(|(part, how, (at, other, byte))| Damage { part, how, at, other, byte }), 1..4)
}

impl Damage {
    fn to_bytes(&self, bytes: &[u8]) -> Vec<u8> {
        let (before, after) = bytes.split_at(self.at.index(bytes.len() + 1));
        let (piece, rest) = after.split_at(self.other.index(after.len().min(24) + 1));
        let token = self.other.get(&TOKENS.split(' ').collect::<Vec<_>>()).as_bytes();
        match self.how {
            0 => before.into(),
            1 => [before, rest].concat(),
            2 => [before, piece, piece, rest].concat(),
            3 => [before, token, after].concat(),
            4 => [before, token, rest].concat(),
            _ => [before, &[self.byte], after.get(1..).unwrap_or_default()].concat(),
        }
    }

    fn to_message(&self, headers: &mut HeaderMap, body: &mut Bytes) {
        match self.part {
            0 | 1 => {
                let (name, value) = self.at.get(&HEADERS);
                headers.insert(*name, value.as_bytes().try_into().unwrap());
            }
            2 => {
                let at = self.other.index(headers.len());
                let value = headers.values_mut().nth(at).unwrap();
                *value = self.to_bytes(value.as_bytes()).try_into().unwrap_or(value.clone());
            }
            _ => *body = self.to_bytes(body).into(),
        }
    }
}

proptest! {
    #![proptest_config(seeded(3000))]

    #[test]
    fn a_damaged_request_is_read_or_refused((group, one, choice) in any::<(Index, Index, u64)>(), damages in damages()) {
        let client = one.get(&CALLS[group.index(CALLS.len())]);
        let input = sample(client.operation().unwrap().input().unwrap(), choice, 0);
        let (mut head, mut body) = client.encode_request("eu-west-1", &input).unwrap().into_parts();
        sign(&mut head, client.signing_name());
        // With these, damage to the body would get no further than its checksum.
        for name in ["content-md5", "x-amz-content-sha256"] {
            head.headers.remove(name);
        }
        for damage in &damages {
            match damage.part {
                3 => head.uri = damage.to_bytes(head.uri.to_string().as_bytes()).try_into().unwrap_or(head.uri),
                _ => damage.to_message(&mut head.headers, &mut body),
            }
        }
        let call = Call::recognise(&head, &body);
        let outcome = call.decode_request(&head, &body).and_then(|input| {
            call.operation().unwrap().input()?.redact(&input);
            call.rewrite_request_head(&mut head.clone(), &call.decode_request_head(&head)?)?;
            call.rewrite_request(&mut head, &body, &input)
        });
        let refusal = outcome.map_or_else(|error| call.refusal(&error), |_| call.throttling());
        let read = call.decode_error(&call.encode_error(&refusal, "id"));
        prop_assert_eq!(read.map(|error| error.status), Some(refusal.status));
    }

    #[test]
    fn a_damaged_reply_is_read_or_refused((group, one, choice) in any::<(Index, Index, u64)>(), damages in damages()) {
        let call = one.get(&CALLS[group.index(CALLS.len())]);
        let reply = match choice % 5 {
            0 => call.encode_error(&call.throttling(), "id"),
            _ => call.encode_reply(&sample(call.operation().unwrap().output().unwrap(), choice, 0), "id").unwrap(),
        };
        let (mut head, mut body) = reply.into_parts();
        for damage in &damages {
            match damage.part {
                3 => head.status = StatusCode::from_u16(150 + 2 * u16::from(damage.byte)).unwrap(),
                _ => damage.to_message(&mut head.headers, &mut body),
            }
        }
        let reply = Response::from_parts(head, body);
        let _ = (untyped::parse(reply.body()), call.decode_untyped_reply(&reply), call.request_id(&reply));
        let output = call.decode_reply(&reply);
        let is_failure = call.decode_error(&reply).is_some() || !reply.status().is_success();
        prop_assert!(!(is_failure && output.is_ok()));
        let _ = output.and_then(|output| call.rewrite_reply(&reply, &output));
    }
}
