//! The little of X.509 (RFC 5280) that ACM shows: names, dates and the type of key.

use base64::prelude::*;
use serde_json::{Value, json};

const COMMON_NAME: &[u8] = &[0x55, 0x04, 0x03];
const ALTERNATIVE_NAMES: &[u8] = &[0x55, 0x1d, 0x11];
const VERSION_TAG: u8 = 0xa0;
const EXTENSIONS_TAG: u8 = 0xa3;
const DNS_NAME_TAG: u8 = 0x82;
const OID_TAG: u8 = 0x06;

/// The tag and contents of each DER element, as far as they can be read.
fn elements(mut bytes: &[u8]) -> Vec<(u8, &[u8])> {
    let next = || {
        let ([tag, first], rest) = bytes.split_first_chunk()?;
        let (digits, rest) = rest.split_at_checked(if *first < 0x80 { 0 } else { usize::from(first & 0x7f) })?;
        let long = digits.iter().fold(0usize, |length, digit| (length << 8) | usize::from(*digit));
        let (contents, rest) = rest.split_at_checked(if digits.is_empty() { usize::from(*first) } else { long })?;
        bytes = rest;
        Some((*tag, contents))
    };
    std::iter::from_fn(next).collect()
}

fn child(bytes: &[u8], position: usize) -> Option<&[u8]> {
    Some(elements(bytes).get(position)?.1)
}

/// The last element of a sequence that starts with this object identifier.
fn value_of<'a>(sequence: &'a [u8], oid: &[u8]) -> Option<&'a [u8]> {
    let parts = elements(sequence);
    (parts.first()?.1 == oid).then_some(parts.last()?.1)
}

fn common_name(name: &[u8]) -> Option<String> {
    let found = elements(name).into_iter().find_map(|(_, set)| value_of(child(set, 0)?, COMMON_NAME));
    found.map(|text| String::from_utf8_lossy(text).into())
}

fn time(digits: &[u8]) -> Option<String> {
    let digits = std::str::from_utf8(digits).ok().filter(|digits| digits.is_ascii())?;
    let full = match digits.len() {
        13 => format!("{}{digits}", if digits < "50" { "20" } else { "19" }),
        15 => digits.into(),
        _ => return None,
    };
    let text =
        format!("{}-{}-{}T{}:{}:{}", &full[..4], &full[4..6], &full[6..8], &full[8..10], &full[10..12], &full[12..]);
    humantime::parse_rfc3339(&text).is_ok().then_some(text)
}

/// A curve is told by the size of its point.
fn key_type(key_info: &[u8]) -> Option<String> {
    let (parameter, key) = (elements(child(key_info, 0)?).get(1)?.0, child(key_info, 1)?.get(1..)?);
    match (parameter, key.len()) {
        (OID_TAG, 65) => Some("EC_prime256v1".into()),
        (OID_TAG, 97) => Some("EC_secp384r1".into()),
        (OID_TAG, 133) => Some("EC_secp521r1".into()),
        (OID_TAG, _) => None,
        _ => Some(format!("RSA_{}", child(child(key, 0)?, 0)?.len() / 128 * 1024)),
    }
}

/// Under ACM's member names.
pub fn describe(pem: &str) -> Option<Value> {
    let body = pem.split_once("-----BEGIN CERTIFICATE-----")?.1.split_once("-----END")?.0;
    let der = BASE64_STANDARD.decode(body.split_whitespace().collect::<String>()).ok()?;
    let mut fields = elements(child(child(&der, 0)?, 0)?);
    fields.retain(|(tag, _)| *tag != VERSION_TAG);
    let [_serial, _signature, (_, issuer), (_, validity), (_, subject), (_, key), optional @ ..] = &fields[..] else {
        return None;
    };
    let extensions = optional.iter().find(|(tag, _)| *tag == EXTENSIONS_TAG).and_then(|(_, own)| child(own, 0));
    let alternatives = elements(extensions.unwrap_or_default())
        .into_iter()
        .find_map(|(_, own)| child(value_of(own, ALTERNATIVE_NAMES)?, 0));
    let hosts = elements(alternatives.unwrap_or_default()).into_iter().filter(|(tag, _)| *tag == DNS_NAME_TAG);
    let mut names: Vec<String> = hosts.map(|(_, name)| String::from_utf8_lossy(name).into()).collect();
    let domain = common_name(subject).or(names.first().cloned());
    if names.is_empty() {
        names.extend(domain.clone());
    }
    Some(json!({
        "DomainName": domain, "SubjectAlternativeNames": names, "Issuer": common_name(issuer), "KeyAlgorithm": key_type(key)?,
        "NotBefore": time(child(validity, 0)?)?, "NotAfter": time(child(validity, 1)?)?,
    }))
}
