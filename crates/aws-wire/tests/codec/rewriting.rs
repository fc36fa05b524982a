//! Decoding, editing and encoding again.

use chaos_aws_wire::{Call, Protocol};
use ciborium::{Value as Cbor, cbor};
use http::request::Parts;
use serde_json::{Value, json};

use crate::support::*;

fn rewritten(head: &mut Parts, body: &[u8], edit: impl FnOnce(&mut Value)) -> Vec<u8> {
    let call = Call::recognise(head, body);
    let mut input = call.decode_request(head, body).unwrap();
    edit(&mut input);
    call.rewrite_request(head, body, &input).unwrap().into()
}

fn drop_first(list: &mut Value) {
    list.as_array_mut().unwrap().remove(0);
}

#[test]
fn unknown_parameters_move_with_their_item() {
    let mut head = head("ec2", "POST /", &[FORM, ("content-length", "1"), ("x-other", "kept")]);
    let body = b"Action=CreateTags&Version=2015-10-01&Tag.1.Key=a&Tag.2.Key=b&Tag.2.New.1=x&Novel=a+b";
    let body = rewritten(&mut head, body, |input| drop_first(&mut input["Tags"]));
    assert_eq!(text(&body), "Action=CreateTags&Version=2015-10-01&Tag.1.Key=b&Tag.1.New.1=x&Novel=a%20b");
    assert_eq!([&head.headers["content-length"], &head.headers["x-other"]], [&body.len().to_string(), "kept"]);
}

#[test]
fn a_form_in_the_query_stays_there() {
    let mut head = head("iam", "GET /?Action=GetRole&Version=2010-05-08&RoleName=a&New=1", &[]);
    assert_eq!(rewritten(&mut head, b"", |input| input["RoleName"] = "b".into()), b"");
    assert_eq!(head.uri, "/?Action=GetRole&Version=2010-05-08&RoleName=b&New=1");
}

#[test]
fn unknown_json_members_and_query_parameters_survive() {
    let mut rpc = head("kms", "POST /", &[("x-amz-target", "TrentService.CreateKey")]);
    let body =
        rewritten(&mut rpc, br#"{"New":[null],"Tags":[{"Newer":1}]}"#, |input| input["Description"] = "d".into());
    assert_eq!(text(&body), r#"{"Description":"d","Tags":[{"Newer":1}],"New":[null]}"#);

    let mut rest = head("eks", "POST http://127.0.0.1:1/clusters?new=a%26b", &[("x-amz-new", "kept")]);
    let body = rewritten(&mut rest, br#"{"name":"c","new":{}}"#, |input| input["tags"] = json!({"run": "1"}));
    assert_eq!(text(&body), r#"{"name":"c","tags":{"run":"1"},"new":{}}"#);
    assert_eq!(rest.uri, "http://127.0.0.1:1/clusters?new=a%26b");
    assert_eq!(rest.headers["x-amz-new"], "kept");
}

#[test]
fn unknown_cbor_members_keep_their_types() {
    let novel = Cbor::Array(vec![Cbor::Bytes(vec![1]), Cbor::Tag(1, Box::new(5.into()))]);
    let alarm = |name: &str| {
        let mut bytes = Vec::new();
        ciborium::into_writer(&cbor!({"AlarmName" => name, "New" => novel}).unwrap(), &mut bytes).unwrap();
        bytes
    };
    let line = "POST /service/GraniteServiceVersion20100801/operation/PutMetricAlarm";
    let mut head = head("monitoring", line, &[("smithy-protocol", "rpc-v2-cbor")]);
    assert_eq!(rewritten(&mut head, &alarm("a"), |input| input["AlarmName"] = "b".into()), alarm("b"));
    // Go writes maps of no stated length.
    assert_eq!(decode(&head, b"\xbf\x69AlarmName\x61a\xff"), Ok(json!({"AlarmName": "a"})));
}

#[test]
fn a_bucket_is_tagged_though_its_request_had_no_body() {
    let mut head = head("s3", "PUT https://b.s3.amazonaws.com/?x-id=CreateBucket", &[("content-length", "0")]);
    let configuration = json!({"Tags": [{"Key": "run", "Value": "1"}]});
    let body = rewritten(&mut head, b"", |input| input["CreateBucketConfiguration"] = configuration.clone());
    assert_eq!(decode(&head, &body), Ok(json!({"Bucket": "b", "CreateBucketConfiguration": configuration})));
    assert_eq!(head.uri, "https://b.s3.amazonaws.com/?x-id=CreateBucket");
    assert_eq!(head.headers["content-length"], body.len().to_string());
}

#[test]
fn unknown_xml_members_survive_in_requests_and_replies() {
    let novel = r#"<new a="1"><b>&lt;</b></new>"#;
    let body = format!("<Tagging><TagSet><Tag><Key>a</Key></Tag><Tag><Key>b</Key>{novel}</Tag></TagSet></Tagging>");
    let body = rewritten(&mut head("s3", "PUT /b?tagging", &[]), body.as_bytes(), |input| {
        drop_first(&mut input["Tagging"]["TagSet"])
    });
    assert!(text(&body).ends_with(&format!("<TagSet><Tag><Key>b</Key>{novel}</Tag></TagSet></Tagging>")));

    let ec2 = call("ec2:DescribeVpcs");
    let body = format!(
        "<DescribeVpcsResponse><requestId>r</requestId><vpcSet><item/><item>{novel}</item></vpcSet></DescribeVpcsResponse>"
    );
    let original = reply(200, &[("server", "AmazonEC2")], body);
    let mut output = ec2.decode_reply(&original).unwrap();
    drop_first(&mut output["Vpcs"]);
    let edited = ec2.rewrite_reply(&original, &output).unwrap();
    assert!(text(edited.body()).contains(&format!("<requestId>r</requestId><vpcSet><item>{novel}</item></vpcSet>")));
    assert_eq!(edited.headers(), original.headers());
}

#[test]
fn a_rewritten_reply_has_its_length_and_crc_mended() {
    let original = reply(200, &[("x-amz-crc32", "1"), ("content-length", "1")], r#"{"TableNames":["a"],"New":1}"#);
    let call = call("dynamodb:ListTables");
    let mut output = call.decode_reply(&original).unwrap();
    drop_first(&mut output["TableNames"]);
    let edited = call.rewrite_reply(&original, &output).unwrap();
    assert_eq!(edited.body(), r#"{"TableNames":[],"New":1}"#);
    assert_eq!(edited.headers()["x-amz-crc32"], crc32fast::hash(edited.body()).to_string());
    assert_eq!(edited.headers()["content-length"], "25");
}

#[test]
fn unknown_members_are_left_out_of_another_protocol() {
    let input = json!({"$unknown": {"json": [["New", 1]]}});
    let request = call("sqs:ListQueues").speaking(Protocol::Query).unwrap().encode_request("eu-west-1", &input);
    assert_eq!(request.unwrap().body(), "Action=ListQueues&Version=2012-11-05");
}
