//! S3's many kinds of host.

use http::request::Parts;

use crate::{Scope, Service, headers};

/// Whether a signing name is one under which S3's API is called.
pub fn signs(signing_name: &str) -> bool {
    matches!(signing_name, "s3" | "s3express" | "s3-object-lambda" | "s3-outposts")
}

/// S3 or S3 Control, if the request is for one of them.
pub fn service(signing_name: &str, head: &Parts) -> Option<&'static Service> {
    let (host, path) = (headers::host(head), head.uri.path());
    // The Outposts endpoints API shares a signing name with buckets on Outposts.
    if !signs(signing_name) || (signing_name == "s3-outposts" && path.starts_with("/S3Outposts/")) {
        return None;
    }
    let is_control = split(host).is_some_and(|(_, label, _)| label.starts_with("s3-control"))
        || (path.starts_with("/v20180820/") && head.headers.contains_key("x-amz-account-id"));
    Service::named(if is_control { "s3control" } else { "s3" })
}

pub fn is_host(host: &str) -> bool {
    split(host).is_some()
}

/// Whether the request is about directory buckets.
pub fn is_express(head: &Parts) -> bool {
    split(headers::host(head)).is_some_and(|(_, label, _)| label.starts_with("s3express-"))
        || Scope::of(head).is_some_and(|scope| scope.signing_name == "s3express")
}

/// What stands before S3's own label, that label, and what follows. A bucket's name may hold such a label too, so
/// the last one counts.
fn split(host: &str) -> Option<(&str, &str, &str)> {
    let mut rest = host.rsplit_once('.')?.0;
    loop {
        let (before, label) = rest.rsplit_once('.').unwrap_or(("", rest));
        let after = &host[rest.len() + 1..];
        // Elsewhere, `s3-test.example.com` is only a server's name.
        let is_aws = after.contains("amazonaws.");
        if label == "s3" || (is_aws && (label.starts_with("s3-") || label.starts_with("s3express-"))) {
            return Some((before, label, after));
        }
        rest = Some(before).filter(|before| !before.is_empty())?;
    }
}

/// The `Bucket` member that a host stands for. For an access point that is its ARN, as the caller gave it.
pub fn bucket_in_host(host: &str) -> Option<String> {
    let Some((before, label, after)) = split(host) else { return host.strip_suffix(".localhost").map(String::from) };
    let service = match label.trim_end_matches("-fips") {
        "s3-accesspoint" => "s3",
        "s3-object-lambda" => "s3-object-lambda",
        "s3-global" => return before.strip_suffix(".accesspoint").map(String::from),
        _ => return (!before.is_empty()).then(|| before.into()),
    };
    let (name, account) = before.rsplit_once('-').filter(|(_, account)| account.len() == 12)?;
    let region = after.trim_start_matches("dualstack.").split('.').next()?;
    let partition =
        [("cn-", "aws-cn"), ("us-gov-", "aws-us-gov")].into_iter().find(|(start, _)| region.starts_with(start));
    Some(format!("arn:{}:{service}:{region}:{account}:accesspoint/{name}", partition.map_or("aws", |(_, name)| name)))
}
