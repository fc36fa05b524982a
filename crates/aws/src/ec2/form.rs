//! Calls of EC2 and STS under their wire names, which is how suites and journals spell them.

use anyhow::{Context, Result};
use bytes::Bytes;
use chaos_aws_wire::{Call, Service};
use chaos_core::cloud::Params;
use http::Request;
use http::request::Parts;

pub const FORM: &str = "application/x-www-form-urlencoded";

/// An unsigned request, with the call that reads its reply. The action may be newer than the API model.
pub fn request(service: &str, region: &str, action: &str, params: &Params) -> Result<(Call, Parts, Bytes)> {
    let model = Service::named(service).with_context(|| format!("AWS has no service `{service}`"))?;
    let mut form = params.clone();
    form.set("Action", action);
    form.set("Version", model.version());
    let host = format!("{service}.{region}.amazonaws.com{}", if region.starts_with("cn-") { ".cn" } else { "" });
    let request = Request::post(format!("https://{host}/")).header("content-type", FORM);
    let (head, body) = request.body(Bytes::from(form.encode()))?.into_parts();
    Ok((Call::recognise_as(service, &head, &body), head, body))
}
