//! S3's hosts, keys, chunks and checksums.

use chaos_aws_wire::{Call, Error};
use http::request::Parts;
use serde_json::{Value, json};

use crate::support::*;

fn action(line: &str, headers: &[(&str, &str)]) -> String {
    Call::recognise(&head("s3", line, headers), b"").action().unwrap_or("?").into()
}

fn code(outcome: Result<Value, Error>) -> String {
    call("s3:PutObject").refusal(&outcome.unwrap_err()).code
}

fn chunked(hash: &str, more: &[(&str, &str)]) -> Parts {
    let framing =
        [("x-amz-content-sha256", hash), ("content-encoding", "aws-chunked"), ("x-amz-decoded-content-length", "9")];
    head("s3", "PUT /b/k", &[&framing, more].concat())
}

#[test]
fn every_kind_of_host_gives_the_bucket_and_key() {
    for (host, path, bucket) in [
        ("b.s3.eu-west-1.amazonaws.com", "/k", "b"),
        ("b.s3.amazonaws.com", "/k", "b"),
        ("b.s3-eu-west-1.amazonaws.com", "/k", "b"),
        ("b.s3.dualstack.eu-west-1.amazonaws.com", "/k", "b"),
        ("b.s3-fips.us-east-1.amazonaws.com", "/k", "b"),
        ("b.s3-accelerate.amazonaws.com", "/k", "b"),
        ("b.s3.cn-north-1.amazonaws.com.cn", "/k", "b"),
        ("s3.s3-logs.b.s3.eu-west-1.amazonaws.com:443", "/k", "s3.s3-logs.b"),
        ("s3-control.s3.eu-west-1.amazonaws.com", "/k", "s3-control"),
        ("s3.eu-west-1.amazonaws.com", "/b/k", "b"),
        ("s3.amazonaws.com", "/b/k", "b"),
        ("s3-eu-west-1.amazonaws.com", "/b/k", "b"),
        (
            "a-p-123456789012.s3-accesspoint.eu-west-1.amazonaws.com",
            "/k",
            "arn:aws:s3:eu-west-1:123456789012:accesspoint/a-p",
        ),
        ("b--euw1-az1--x-s3.s3express-euw1-az1.eu-west-1.amazonaws.com", "/k", "b--euw1-az1--x-s3"),
        ("s3express-control.eu-west-1.amazonaws.com", "/b/k", "b"),
        ("127.0.0.1:4566", "/b/k", "b"),
        ("[::1]:4566", "/b/k", "b"),
        ("localhost:4566", "/b/k", "b"),
        ("b.localhost:4566", "/k", "b"),
        ("store.s3-test.example.com", "/b/k", "b"),
    ] {
        let signing_name = if host.contains("express") { "s3express" } else { "s3" };
        let input = decode(&head(signing_name, &format!("GET {path}"), &[("host", host)]), b"");
        assert_eq!(input, Ok(json!({"Bucket": bucket, "Key": "k"})), "{host}");
    }
}

#[test]
fn the_query_and_headers_select_the_operation() {
    let copy = [("x-amz-copy-source", "b/other")];
    for (line, headers, expected) in [
        ("GET /", &[][..], "ListBuckets"),
        ("GET /?x-id=ListDirectoryBuckets", &[], "ListDirectoryBuckets"),
        ("GET /b/", &[], "ListObjects"),
        ("GET /b?list-type=2&prefix=", &[], "ListObjectsV2"),
        ("GET /b?tagging=", &[], "GetBucketTagging"),
        ("GET /b?metrics", &[], "ListBucketMetricsConfigurations"),
        ("GET /b?metrics&id=1", &[], "GetBucketMetricsConfiguration"),
        ("DELETE /b?metrics", &[], "DeleteBucketMetricsConfiguration"),
        ("PUT /b/k?x-id=PutObject", &[], "PutObject"),
        ("PUT /b/k", &copy, "CopyObject"),
        ("PUT /b/k?partNumber=1&uploadId=u", &[], "UploadPart"),
        ("PUT /b/k?partNumber=1&uploadId=u", &copy, "UploadPartCopy"),
        ("DELETE /b//", &[], "DeleteObject"),
        ("DELETE /b?novelty", &[], "?"),
        ("DELETE /b?novelty&x-id=DeleteBucketNovelty", &[], "DeleteBucketNovelty"),
    ] {
        assert_eq!(action(line, headers), expected, "{line}");
    }
}

#[test]
fn keys_are_never_normalised() {
    for (path, key) in
        [("./a", "./a"), ("a/../../b", "a/../../b"), ("/a//", "/a//"), ("a+b%20%2B", "a+b +"), ("%C3%A9%2541", "é%41")]
    {
        let input = json!({"Bucket": "b", "Key": key});
        let mut virtual_host = head("s3", &format!("GET https://b.s3.amazonaws.com/{path}"), &[]);
        assert_eq!(decode(&virtual_host, b"").unwrap(), input);
        call("s3:GetObject").rewrite_request(&mut virtual_host, b"", &input).unwrap();
        assert_eq!(decode(&virtual_host, b"").unwrap(), input);
        let (ours, _) = call("s3:GetObject").encode_request("eu-west-1", &input).unwrap().into_parts();
        assert_eq!(decode(&ours, b"").unwrap(), input);
    }
}

#[test]
fn a_presigned_url_has_no_members_of_its_own() {
    let signature =
        "X-Amz-Credential=AKID%2F20260102%2Fus-east-1%2Fs3%2Faws4_request&X-Amz-Expires=60&X-Amz-Signature=0";
    let input = decode(&head("", &format!("GET /b/k?versionId=v&{signature}"), &[]), b"");
    assert_eq!(input, Ok(json!({"Bucket": "b", "Key": "k", "VersionId": "v"})));
}

#[test]
fn chunks_are_unwrapped() {
    let head = chunked("STREAMING-UNSIGNED-PAYLOAD-TRAILER", &[("x-amz-trailer", "x-amz-checksum-crc32")]);
    let body = |sum| format!("4\r\n1234\r\n5\r\n56789\r\n0\r\nx-amz-checksum-crc32:{sum}\r\n\r\n");
    let mut expected = json!({"Bucket": "b", "Key": "k", "ContentLength": 9});
    assert_eq!(call("s3:PutObject").decode_request_head(&head).unwrap(), expected);
    expected["Body"] = "MTIzNDU2Nzg5".into();
    let signed = b"9;chunk-signature=ab\r\n123456789\r\n0;chunk-signature=cd\r\n\r\n";
    assert_eq!(decode(&chunked("STREAMING-AWS4-HMAC-SHA256-PAYLOAD", &[]), signed).unwrap(), expected);
    expected["ChecksumCRC32"] = "y/Q5Jg==".into();
    assert_eq!(decode(&head, body("y/Q5Jg==").as_bytes()).unwrap(), expected);
    assert_eq!(*call("s3:PutObject").request_payload(&head, body("y/Q5Jg==").as_bytes()).unwrap(), *b"123456789");

    assert_eq!(code(decode(&head, body("AAAAAA==").as_bytes())), "BadDigest");
    assert_eq!(code(decode(&head, b"9\r\n123456789\r\n0\r\n\r\n")), "MalformedTrailerError");
    for cut in ["9\r\n1234", "4\r\n1234\r\n0\r\n\r\n", "ffffffffffffffff\r\n1", ""] {
        assert_eq!(code(decode(&head, cut.as_bytes())), "IncompleteBody");
    }
}

#[test]
fn each_checksum_is_verified_and_mended() {
    // The published check values of "123456789".
    for (name, sum, refusal) in [
        ("x-amz-checksum-crc32", "y/Q5Jg==", "BadDigest"),
        ("x-amz-checksum-crc32c", "4waSgw==", "BadDigest"),
        ("x-amz-checksum-crc64nvme", "rosUhgp5mIg=", "BadDigest"),
        ("x-amz-checksum-sha1", "98O8HYCOBHMq32eZZczDTKeuNEE=", "BadDigest"),
        ("x-amz-checksum-sha256", "FeKw08M4keuw8e9gnsQZQgwg4yDOlMZfvIwzEkSOsiU=", "BadDigest"),
        ("content-md5", "JfnnlDI7RTiF9RgfG2JNCw==", "BadDigest"),
        (
            "x-amz-content-sha256",
            "15e2b0d3c33891ebb0f1ef609ec419420c20e320ce94c65fbc8c3312448eb225",
            "XAmzContentSHA256Mismatch",
        ),
    ] {
        let mut head = head("s3", "PUT /b/k", &[(name, sum)]);
        assert_eq!(code(decode(&head, b"12345678")), refusal, "{name}");
        let mut input = decode(&head, b"123456789").unwrap();
        input["Body"] = "aGk=".into();
        let body = call("s3:PutObject").rewrite_request(&mut head, b"123456789", &input).unwrap();
        assert_eq!(decode(&head, &body).unwrap()["Body"], "aGk=", "{name}");
        assert_ne!(head.headers[name], sum);
    }
}

#[test]
fn the_checksum_of_a_whole_object_is_not_taken_for_the_bodys() {
    let head = head("s3", "POST /b/k?uploadId=u", &[("x-amz-checksum-crc32", "y/Q5Jg==")]);
    assert_eq!(decode(&head, b"<CompleteMultipartUpload/>").unwrap()["ChecksumCRC32"], "y/Q5Jg==");
}

#[test]
fn a_required_checksum_is_added() {
    let request =
        call("s3:PutBucketPolicy").encode_request("eu-west-1", &json!({"Bucket": "b", "Policy": "123456789"}));
    assert_eq!(request.unwrap().headers()["content-md5"], "JfnnlDI7RTiF9RgfG2JNCw==");
}

#[test]
fn a_streamed_upload_is_edited_by_its_head_alone() {
    let mut head = chunked("STREAMING-UNSIGNED-PAYLOAD-TRAILER", &[("content-length", "19")]);
    let mut expected = head.headers.clone();
    let mut input = call("s3:PutObject").decode_request_head(&head).unwrap();
    input["Tagging"] = "run=1".into();
    call("s3:PutObject").rewrite_request_head(&mut head, &input).unwrap();
    expected.insert("x-amz-tagging", "run=1".parse().unwrap());
    assert_eq!(head.headers, expected);
}

#[test]
fn a_copy_may_fail_under_status_200_but_an_object_may_say_anything() {
    let late = reply(200, &[REQUEST_ID], "\n  <Error><Code>InternalError</Code><Message>m</Message></Error>");
    assert_eq!(call("s3:CopyObject").decode_error(&late).unwrap().code, "InternalError");
    assert!(matches!(call("s3:CompleteMultipartUpload").decode_reply(&late), Err(Error::Api(_))));
    assert_eq!(call("s3:GetObject").decode_error(&late), None);
    let partly = reply(200, &[], "<DeleteResult><Error><Code>AccessDenied</Code></Error></DeleteResult>");
    assert_eq!(call("s3:DeleteObjects").decode_reply(&partly), Ok(json!({"Errors": [{"Code": "AccessDenied"}]})));
}
