//! Matching a REST request to an operation. Paths are compared as they came: nothing is normalised.

use std::borrow::Cow;

use http::request::Parts;

use crate::headers::{self, Pair};
use crate::model::{Location, Route};
use crate::{Operation, Service, s3, scope};

/// The best match in the first service that has one.
pub fn find(services: &[&'static Service], head: &Parts) -> Option<&'static Operation> {
    let query: Vec<Pair> = headers::query(head).collect();
    services.iter().find_map(|service| {
        let path = path(service, head);
        let fits =
            service.operations().iter().filter_map(|operation| Some((fit(operation, head, &path, &query)?, operation)));
        // Of equals, `max_by` gives the last, and the first is wanted.
        let (_, best) = fits.rev().max_by(|(one, _), (other, _)| one.cmp(other))?;
        (!service.is_s3() || !has_unknown_subresource(best, &query)).then_some(best)
    })
}

/// The name that some SDKs add as `x-id`, if it is one that the models lack. AWS ignores it, so it never overrules
/// a route.
pub fn named_in_query(services: &[&'static Service], head: &Parts) -> Option<String> {
    let (_, name) = headers::query(head).find(|(name, _)| name == "x-id")?;
    services.iter().all(|service| service.operation(&name).is_none()).then(|| name.into())
}

/// The path that routes are written against, which for S3 starts with the bucket.
pub fn path<'a>(service: &Service, head: &'a Parts) -> Cow<'a, str> {
    match s3::bucket_in_host(headers::host(head)).filter(|_| service.is_s3()) {
        Some(bucket) => format!("/{}{}", crate::bindings::encode(&bucket), head.uri.path()).into(),
        // Older SDKs send one call of SES to this path.
        None if service.id() == "sesv2" && head.uri.path().starts_with("/v1/email/identities/") => {
            head.uri.path().replacen("/v1/", "/v2/", 1).into()
        }
        None => head.uri.path().into(),
    }
}

/// The name in `{Name}` or `{Name+}`, and whether it may hold slashes.
pub fn label(segment: &str) -> Option<(&str, bool)> {
    let name = segment.strip_prefix('{')?.strip_suffix('}')?;
    Some(name.strip_suffix('+').map_or((name, false), |name| (name, true)))
}

/// What stands in the path for each of the template's labels, still percent-encoded, if the path matches.
pub fn labels<'t, 'p>(template: &'t str, path: &'p str) -> Option<Vec<(&'t str, &'p str)>> {
    let mut found = Vec::new();
    let (mut template, mut path) = (template.trim_end_matches('/'), path);
    while let Some(rest) = template.strip_prefix('/') {
        let segment;
        (segment, template) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
        path = path.strip_prefix('/')?;
        let end = match label(segment) {
            // It takes all but the segments that the template still needs.
            Some((_, true)) if template.is_empty() => path.len(),
            Some((_, true)) => path.rmatch_indices('/').nth(template.matches('/').count() - 1)?.0,
            _ => path.find('/').unwrap_or(path.len()),
        };
        let text;
        (text, path) = path.split_at(end);
        match label(segment) {
            Some((name, _)) if !text.is_empty() => found.push((name, text)),
            None if text == segment => {}
            _ => return None,
        }
    }
    matches!(path, "" | "/").then_some(found)
}

/// How well a route fits. The fields are in order of weight.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Fit {
    /// For each segment: 2 for a literal, 1 for a label and 0 for a greedy label.
    segments: Vec<u8>,
    fixed_query: usize,
    /// How many parameters and headers it requires, if the request has them all.
    required: Option<usize>,
    ends_alike: bool,
    is_named: bool,
    is_current: bool,
}

fn fit(operation: &Operation, head: &Parts, path: &str, query: &[Pair]) -> Option<Fit> {
    let route = operation.route.as_ref().filter(|route| route.method == head.method.as_str())?;
    let has = |name: &str, value: Option<&str>| {
        query.iter().any(|(key, given)| key == name && value.is_none_or(|value| value == given))
    };
    if !route.fixed_query().all(|(name, value)| has(name, value)) {
        return None;
    }
    labels(route.path(), path)?;
    // A presigned URL carries its headers in the query.
    let has_header =
        |name: &String| head.headers.contains_key(name) || query.iter().any(|(key, _)| key.eq_ignore_ascii_case(name));
    let is_complete = route.query.iter().all(|name| has(name, None)) && route.headers.iter().all(has_header);
    let weight = |segment| label(segment).map_or(2, |(_, greedy)| u8::from(!greedy));
    Some(Fit {
        segments: route.path().split('/').filter(|segment| !segment.is_empty()).map(weight).collect(),
        fixed_query: route.fixed_query().count(),
        required: is_complete.then_some(route.query.len() + route.headers.len()),
        ends_alike: route.path().ends_with('/') == path.ends_with('/'),
        is_named: has("x-id", Some(operation.name()))
            || (operation.name() == "ListDirectoryBuckets" && s3::is_express(head)),
        is_current: !route.deprecated,
    })
}

/// Whether a query parameter is the route's own, the SDK's or the signature's, and so stands for no member.
pub fn is_envelope(route: &Route, name: &str) -> bool {
    name == "x-id" || scope::is_signature_parameter(name) || route.fixed_query().any(|(fixed, _)| fixed == name)
}

/// S3 gains operations as new bare parameters, and `DELETE /bucket?novelty` must not pass for DeleteBucket.
fn has_unknown_subresource(operation: &Operation, query: &[Pair]) -> bool {
    let is_known = |name: &str| {
        let mut members = operation.input().into_iter().flat_map(|input| input.members());
        operation.route.as_ref().is_some_and(|route| is_envelope(route, name))
            || members.any(|member| member.location == Location::Querystring && member.wire_name() == name)
    };
    query.iter().any(|(name, value)| value.is_empty() && !is_known(name))
}
