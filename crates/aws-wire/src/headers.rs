//! Reading and writing headers and query strings as text.

use std::borrow::Cow;

use http::request::Parts;
use http::{HeaderMap, HeaderValue};

/// A header's text, which is empty if there is none.
pub fn text<'a>(headers: &'a HeaderMap, name: &str) -> &'a str {
    headers.get(name).and_then(|value| str::from_utf8(value.as_bytes()).ok()).unwrap_or_default()
}

/// Sets a header, leaving out the characters that none may hold.
pub fn set(headers: &mut HeaderMap, name: &'static str, value: &str) {
    let value =
        HeaderValue::from_bytes(value.replace(char::is_control, "").as_bytes()).expect("only controls are refused");
    headers.insert(name, value);
}

/// The host that a request is for, without its port.
pub fn host(head: &Parts) -> &str {
    let authority = head.uri.host().unwrap_or_else(|| text(&head.headers, "host"));
    authority.rsplit_once(':').filter(|(_, port)| !port.ends_with(']')).map_or(authority, |(host, _)| host)
}

pub type Pair<'a> = (Cow<'a, str>, Cow<'a, str>);

pub fn query(head: &Parts) -> impl Iterator<Item = Pair<'_>> {
    form_urlencoded::parse(head.uri.query().unwrap_or_default().as_bytes())
}
