//! Bodies that are malformed, too deep or too large.

use chaos_aws_wire::{Call, Error, MAX_BODY, Protocol, untyped};
use http::request::Parts;
use serde_json::json;

use crate::support::*;

/// The error, and the code that the caller then reads.
fn refused(head: &Parts, body: &[u8]) -> (Error, String) {
    let call = Call::recognise(head, body);
    let error = call.decode_request(head, body).unwrap_err();
    let code = call.decode_error(&call.encode_error(&call.refusal(&error), "id")).unwrap().code;
    (error, code)
}

fn heads() -> [Parts; 4] {
    [
        head("s3", "PUT /b?tagging", &[]),
        head("dynamodb", "POST /", &[("x-amz-target", "DynamoDB_20120810.PutItem")]),
        head("monitoring", "POST /service/G/operation/PutMetricData", &[("smithy-protocol", "rpc-v2-cbor")]),
        head("ec2", "POST /?Action=DescribeVpcs", &[FORM]),
    ]
}

fn gzip(plain: &[u8]) -> Vec<u8> {
    let header = b"\x1f\x8b\x08\x08\0\0\0\0\0\xffname\0";
    let end = [crc32fast::hash(plain), plain.len() as u32].map(u32::to_le_bytes).concat();
    [header, &miniz_oxide::deflate::compress_to_vec(plain, 1)[..], &end].concat()
}

#[test]
fn deep_nesting_is_refused_in_the_callers_protocol() {
    let xml = "<a>".repeat(50_000) + &"</a>".repeat(50_000);
    let bodies = [xml.clone().into(), "[".repeat(50_000).into(), vec![0x81; 50_000], "a.".repeat(50_000).into()];
    let codes = ["MalformedXML", "SerializationException", "SerializationException", "MalformedQueryString"];
    for ((head, body), code) in heads().iter().zip(bodies).zip(codes) {
        assert_eq!(refused(head, &body), (Error::TooDeep, code.into()));
    }
    assert_eq!(refused(&heads()[2], &[0xc1; 50_000]).0, Error::TooDeep);
    assert_eq!(untyped::parse(xml.as_bytes()), Err(Error::TooDeep));
    assert_eq!(call("ec2:DescribeVpcs").decode_reply(&reply(200, &[], xml.clone())), Err(Error::TooDeep));
    assert_eq!(call("ec2:DescribeVpcs").decode_error(&reply(400, &[], xml)).unwrap().code, "Http400");
}

#[test]
fn a_value_that_is_too_deep_is_not_written() {
    let item = (0..200).fold(json!({}), |inner, _| json!({"L": [inner]}));
    assert_eq!(
        call("dynamodb:PutItem").encode_request("eu-west-1", &json!({"Item": {"a": item}})).unwrap_err(),
        Error::TooDeep
    );
}

#[test]
fn malformed_bodies_are_refused() {
    let [xml, json, cbor, form] = heads();
    assert_eq!(refused(&xml, br#"<!DOCTYPE a [<!ENTITY b "c">]><a>&b;</a>"#).1, "MalformedXML");
    assert_eq!(refused(&json, b"{").1, "SerializationException");
    assert_eq!(refused(&json, br#"{"Item": {"a": {"L": 1}}}"#).0.to_string(), "Item.L must be a list");
    assert_eq!(refused(&cbor, b"\x9b\xff\xff\xff\xff\xff\xff\xff\xff").1, "SerializationException");
    for index in ["4000000000", "99999999999999999999999", "-1", "x"] {
        let (error, code) = refused(&form, format!("Filter.1.Value.{index}=a").as_bytes());
        assert_eq!(error.to_string(), "Filter.1.Value must number its items from 1 to 1000000");
        assert_eq!(code, "InvalidParameterValue");
    }
}

#[test]
fn an_oversized_body_is_refused() {
    let body = vec![0; MAX_BODY + 1];
    let codes = [
        "MaxMessageLengthExceeded",
        "RequestEntityTooLargeException",
        "RequestEntityTooLargeException",
        "RequestEntityTooLarge",
    ];
    for (head, code) in heads().iter().zip(codes) {
        assert_eq!(refused(head, &body), (Error::TooLarge { limit: MAX_BODY }, code.into()));
    }
}

#[test]
fn gzip_is_unwrapped_up_to_a_limit_and_dropped_by_a_rewrite() {
    let query = call("cloudwatch:PutMetricData").speaking(Protocol::Query).unwrap();
    let mut head = head("monitoring", "POST /", &[FORM, ("content-encoding", "gzip")]);
    let body = gzip(b"Action=PutMetricData&Namespace=n");
    let input = decode(&head, &body).unwrap();
    assert_eq!(input, json!({"Namespace": "n"}));
    assert!(matches!(refused(&head, &body[..body.len() - 1]).0, Error::Malformed(_)));
    assert!(matches!(refused(&head, &gzip(&vec![b'a'; 17 << 20])).0, Error::TooLarge { .. }));
    let plain = query.rewrite_request(&mut head, &body, &input).unwrap();
    assert_eq!(decode(&head, &plain), Ok(input));
}
