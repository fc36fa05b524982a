//! The headers that vouch for a body: checking them, adding them and mending them.

use crc_fast::CrcAlgorithm;
use http::HeaderMap;
use md5::Md5;
use sha1::Sha1;
use sha2::{Digest, Sha256, Sha512};

use crate::{ApiError, Error, Operation, Result, headers, scalar};

pub const PAYLOAD_HASH: &str = "x-amz-content-sha256";
const CONTENT_MD5: &str = "content-md5";
const CHOSEN_ALGORITHM: &str = "x-amz-sdk-checksum-algorithm";
const PREFIX: &str = "x-amz-checksum-";

type Algorithm = fn(&[u8]) -> Vec<u8>;

const ALGORITHMS: [(&str, Algorithm); 7] = [
    ("x-amz-checksum-crc32", |body| crc32fast::hash(body).to_be_bytes().into()),
    ("x-amz-checksum-crc32c", |body| crc_fast::checksum(CrcAlgorithm::Crc32Iscsi, body).to_be_bytes()[4..].into()),
    ("x-amz-checksum-crc64nvme", |body| crc_fast::checksum(CrcAlgorithm::Crc64Nvme, body).to_be_bytes().into()),
    ("x-amz-checksum-md5", |body| Md5::digest(body).to_vec()),
    ("x-amz-checksum-sha1", |body| Sha1::digest(body).to_vec()),
    ("x-amz-checksum-sha256", |body| Sha256::digest(body).to_vec()),
    ("x-amz-checksum-sha512", |body| Sha512::digest(body).to_vec()),
];

/// The checksum by an algorithm as the models name it, such as `CRC32C`, if that is a known one.
pub fn digest(algorithm: &str, body: &[u8]) -> Option<Vec<u8>> {
    let (_, compute) = ALGORITHMS.iter().find(|(name, _)| name[PREFIX.len()..].eq_ignore_ascii_case(algorithm))?;
    Some(compute(body))
}

fn content_md5(body: &[u8]) -> String {
    scalar::blob(&Md5::digest(body))
}

pub fn payload_hash(body: &[u8]) -> String {
    hex::encode(Sha256::digest(body))
}

/// Whether the header holds a hash, and not a word such as `UNSIGNED-PAYLOAD`.
fn has_payload_hash(headers: &HeaderMap) -> bool {
    let hash = headers::text(headers, PAYLOAD_HASH);
    hash.len() == 64 && hash.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// Whether the operation's `x-amz-checksum-*` headers are about its request's body.
pub fn covers_body(operation: &Operation) -> bool {
    operation.takes_checksum || operation.needs_checksum
}

/// Fails with S3's error if a header does not match the body.
pub fn verify(headers: &HeaderMap, body: &[u8], covers_body: bool) -> Result<()> {
    let refuse = |code: &str, message: &str| Err(Error::Api(ApiError::new(400, code, message)));
    if let Some(given) = headers.get(CONTENT_MD5).filter(|given| **given != content_md5(body)) {
        return match given.len() {
            24 => refuse("BadDigest", "The Content-MD5 you specified did not match what we received."),
            _ => refuse("InvalidDigest", "The Content-MD5 you specified was invalid."),
        };
    }
    for (name, algorithm) in ALGORITHMS.into_iter().filter(|_| covers_body) {
        if headers.get(name).is_some_and(|given| *given != scalar::blob(&algorithm(body))) {
            let name = name[PREFIX.len()..].to_uppercase();
            return refuse("BadDigest", &format!("The {name} you specified did not match the calculated checksum."));
        }
    }
    if has_payload_hash(headers) && !headers::text(headers, PAYLOAD_HASH).eq_ignore_ascii_case(&payload_hash(body)) {
        let message = "The provided 'x-amz-content-sha256' header does not match what was computed.";
        return refuse("XAmzContentSHA256Mismatch", message);
    }
    Ok(())
}

/// Adds the checksum that the input chose, or else Content-MD5 if the operation needs one and has none.
pub fn add(operation: &Operation, headers: &mut HeaderMap, body: &[u8]) -> Result<()> {
    let chosen = headers::text(headers, CHOSEN_ALGORITHM).to_ascii_lowercase();
    let has_one = ALGORITHMS.iter().any(|(name, _)| headers.contains_key(*name));
    if chosen.is_empty() || !covers_body(operation) {
        if operation.needs_checksum && !has_one && !headers.contains_key(CONTENT_MD5) {
            headers::set(headers, CONTENT_MD5, &content_md5(body));
        }
    } else if !headers.contains_key(format!("{PREFIX}{chosen}")) {
        let known = ALGORITHMS.into_iter().find(|(name, _)| name[PREFIX.len()..] == chosen);
        let unknown = || Error::Invalid { path: "ChecksumAlgorithm".into(), problem: "cannot be computed here".into() };
        let (name, algorithm) = known.ok_or_else(unknown)?;
        headers::set(headers, name, &scalar::blob(&algorithm(body)));
    }
    Ok(())
}

/// Makes the length and the checksums that are present true of a new body.
pub fn mend(headers: &mut HeaderMap, body: &[u8], covers_body: bool) {
    if has_payload_hash(headers) {
        headers::set(headers, PAYLOAD_HASH, &payload_hash(body));
    }
    let mut update = |name, value: &dyn Fn() -> String| {
        if headers.contains_key(name) {
            headers::set(headers, name, &value());
        }
    };
    update("content-length", &|| body.len().to_string());
    update("x-amz-crc32", &|| crc32fast::hash(body).to_string());
    update(CONTENT_MD5, &|| content_md5(body));
    for (name, algorithm) in ALGORITHMS.into_iter().filter(|_| covers_body) {
        update(name, &|| scalar::blob(&algorithm(body)));
    }
}
