//! What may be wrapped around a body: S3's `aws-chunked`, and gzip.

use std::borrow::Cow;

use http::{HeaderMap, HeaderName, HeaderValue};
use miniz_oxide::inflate::{TINFLStatus, decompress_to_vec_with_limit};

use crate::checksum::PAYLOAD_HASH;
use crate::{ApiError, Error, MAX_BODY, Result, headers};

const DECODED_LENGTH: &str = "x-amz-decoded-content-length";

/// Well above the 1 MB that CloudWatch takes, and small enough that a few bytes cannot claim much memory.
const MAX_INFLATED: usize = 16 << 20;

fn encodings(headers: &HeaderMap) -> impl Iterator<Item = &str> {
    let lines = headers.get_all("content-encoding").iter().filter_map(|line| line.to_str().ok());
    lines.flat_map(|line| line.split(',')).map(str::trim)
}

pub fn is_chunked(headers: &HeaderMap) -> bool {
    headers::text(headers, PAYLOAD_HASH).starts_with("STREAMING-")
        && !headers::text(headers, PAYLOAD_HASH).ends_with("-EVENTS")
        || (headers.contains_key(DECODED_LENGTH) && encodings(headers).any(|encoding| encoding == "aws-chunked"))
}

/// The headers as they would be had the body not been sent in chunks.
pub fn unchunked_headers(chunked: &HeaderMap) -> Cow<'_, HeaderMap> {
    if !is_chunked(chunked) {
        return Cow::Borrowed(chunked);
    }
    let mut plain = chunked.clone();
    for name in ["content-encoding", "content-length", "transfer-encoding", "x-amz-trailer"] {
        plain.remove(name);
    }
    if let Some(length) = plain.remove(DECODED_LENGTH) {
        plain.insert("content-length", length);
    }
    let others: Vec<_> = encodings(chunked).filter(|encoding| *encoding != "aws-chunked").collect();
    if !others.is_empty() {
        headers::set(&mut plain, "content-encoding", &others.join(","));
    }
    headers::set(&mut plain, PAYLOAD_HASH, "UNSIGNED-PAYLOAD");
    Cow::Owned(plain)
}

/// The request as if it had been sent whole, with its trailing checksum as a header. Chunks' signatures are skipped.
pub fn unchunk<'a>(chunked: &'a HeaderMap, body: &'a [u8]) -> Result<(Cow<'a, HeaderMap>, Cow<'a, [u8]>)> {
    let Cow::Owned(mut plain) = unchunked_headers(chunked) else { return Ok((Cow::Borrowed(chunked), body.into())) };
    let refuse = |code: &str, message: &str| Error::Api(ApiError::new(400, code, message));
    let length = plain.contains_key("content-length").then(|| headers::text(&plain, "content-length").parse().ok());
    let (payload, trailers) = read_chunks(body)
        .filter(|(payload, _)| length.is_none_or(|length| length == Some(payload.len())))
        .ok_or_else(|| refuse("IncompleteBody", "The chunks do not hold the number of bytes that was announced."))?;
    for announced in headers::text(chunked, "x-amz-trailer").split(',').map(str::trim).filter(|name| !name.is_empty()) {
        let mut lines = str::from_utf8(trailers).unwrap_or_default().lines().filter_map(|line| line.split_once(':'));
        let line = lines.find(|(name, _)| name.trim().eq_ignore_ascii_case(announced));
        let value = line.and_then(|(_, value)| HeaderValue::try_from(value.trim()).ok());
        let name = HeaderName::try_from(announced).ok().filter(|name| name.as_str().starts_with("x-amz-checksum-"));
        name.zip(value).and_then(|(name, value)| plain.try_insert(name, value).ok()).ok_or_else(|| {
            refuse("MalformedTrailerError", "The trailer that was announced is missing or malformed.")
        })?;
    }
    Ok((Cow::Owned(plain), payload.into()))
}

/// The payload, and what follows the last chunk.
fn read_chunks(mut rest: &[u8]) -> Option<(Vec<u8>, &[u8])> {
    let mut payload = Vec::with_capacity(rest.len());
    loop {
        let (line, after) = rest.split_at(rest.iter().position(|byte| *byte == b'\n')? + 1);
        let size = str::from_utf8(line).ok()?.split(';').next()?.trim_end();
        match usize::from_str_radix(size, 16).ok()? {
            0 => return Some((payload, after)),
            size => {
                let (chunk, after) = after.split_at_checked(size)?;
                payload.extend_from_slice(chunk);
                rest = after.strip_prefix(b"\r\n")?;
            }
        }
    }
}

/// A body that is ready to parse: not compressed, and not too large.
pub fn document<'a>(headers: &HeaderMap, body: &'a [u8]) -> Result<Cow<'a, [u8]>> {
    if body.len() > MAX_BODY {
        return Err(Error::TooLarge { limit: MAX_BODY });
    }
    if body.is_empty() || !is_gzip(headers) {
        return Ok(body.into());
    }
    let broken = || Error::malformed("it is not gzip");
    let (deflated, end) = after_gzip_header(body).and_then(<[u8]>::split_last_chunk::<8>).ok_or_else(broken)?;
    match decompress_to_vec_with_limit(deflated, MAX_INFLATED) {
        Ok(plain) if end[..4] == crc32fast::hash(&plain).to_le_bytes() => Ok(plain.into()),
        Err(error) if error.status == TINFLStatus::HasMoreOutput => Err(Error::TooLarge { limit: MAX_INFLATED }),
        _ => Err(broken()),
    }
}

/// Says that a document which came compressed is now plain.
pub fn forget_gzip(headers: &mut HeaderMap) {
    if is_gzip(headers) {
        headers.remove("content-encoding");
    }
}

fn is_gzip(headers: &HeaderMap) -> bool {
    encodings(headers).any(|encoding| encoding.eq_ignore_ascii_case("gzip"))
}

/// Skips the header of RFC 1952, whose flags announce extra data, a name, a comment and a checksum.
fn after_gzip_header(body: &[u8]) -> Option<&[u8]> {
    let ([0x1f, 0x8b, 8, flags, ..], mut rest) = body.split_first_chunk::<10>()? else { return None };
    if flags & 4 != 0 {
        let (length, extra) = rest.split_first_chunk()?;
        rest = extra.get(usize::from(u16::from_le_bytes(*length))..)?;
    }
    for _ in 0..(flags & (8 | 16)).count_ones() {
        rest = &rest[rest.iter().position(|byte| *byte == 0)? + 1..];
    }
    rest.get(usize::from(flags & 2)..)
}
