//! Measures what the codec costs a gateway: `cargo run --release -p chaos-aws-wire --example timings`.

use std::hint::black_box;
use std::time::Instant;

use chaos_aws_wire::{Call, Result};
use serde_json::json;

const SIGNATURE: &str = "AWS4-HMAC-SHA256 Credential=AKID/20260102/eu-west-1/ec2/aws4_request, Signature=0";
const FORM: &[u8] = b"Action=DescribeVpcs&Version=2016-11-15&Filter.1.Name=vpc-id&Filter.1.Value.1=vpc-1";

/// Linux's count of the memory that the process has touched, in KB.
fn resident() -> Option<u64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    status.split_once("VmRSS:")?.1.split_whitespace().next()?.parse().ok()
}

fn time<T>(what: &str, work: impl Fn() -> T) {
    const ROUNDS: u32 = 50_000;
    let started = Instant::now();
    (0..ROUNDS).for_each(|_| drop(black_box(work())));
    println!("{what}: {:.1?}", started.elapsed() / ROUNDS);
}

fn main() -> Result<()> {
    let request = http::Request::post("/").header("authorization", SIGNATURE).body(());
    let head = request.expect("the request is valid").into_parts().0;

    let (before, started) = (resident(), Instant::now());
    let call = Call::recognise(&head, FORM);
    call.decode_request(&head, FORM)?;
    let (elapsed, memory) = (started.elapsed(), resident().zip(before).map(|(after, before)| after - before));
    println!("first EC2 request: {elapsed:.1?}, {memory:?} KB");

    let tags = json!([{"Key": "Name", "Value": "main"}, {"Key": "run", "Value": "1"}]);
    let vpc =
        json!({"VpcId": "vpc-1", "State": "available", "CidrBlock": "10.0.0.0/16", "IsDefault": false, "Tags": tags});
    let output = json!({"Vpcs": [vpc]});
    let reply = call.encode_reply(&output, "id")?;
    time("recognise", || Call::recognise(&head, FORM));
    time("decode the request", || call.decode_request(&head, FORM));
    time("encode the reply", || call.encode_reply(&output, "id"));
    time("decode the reply", || call.decode_reply(&reply));
    Ok(())
}
