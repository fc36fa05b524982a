//! The scope of a request's signature.

use http::request::Parts;

use crate::headers;

/// Whom and what a signature claims to be for. Nothing here checks it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Scope {
    pub access_key: String,
    /// Such as `20260102`.
    pub date: String,
    /// `*` for a signature that holds in several regions (SigV4a).
    pub region: String,
    pub signing_name: String,
    /// The signature is in the query, and not in the `Authorization` header.
    pub presigned: bool,
}

impl Scope {
    /// From the `Authorization` header, or from a presigned URL.
    pub fn of(head: &Parts) -> Option<Self> {
        let fields = headers::text(&head.headers, "authorization").strip_prefix("AWS4-");
        match fields.and_then(|fields| fields.split([' ', ',']).find_map(|field| field.strip_prefix("Credential="))) {
            Some(credential) => Self::parse(credential, false),
            None => Self::parse(&headers::query(head).find(|(name, _)| name == "X-Amz-Credential")?.1, true),
        }
    }

    fn parse(credential: &str, presigned: bool) -> Option<Self> {
        let (key, date, region, name) = match credential.split('/').collect::<Vec<_>>()[..] {
            [key, date, region, name, "aws4_request"] => (key, date, region, name),
            [key, date, name, "aws4_request"] => (key, date, "*", name),
            _ => return None,
        };
        Some(Self {
            access_key: key.into(),
            date: date.into(),
            region: region.into(),
            signing_name: name.into(),
            presigned,
        })
    }
}

/// Whether a query or form parameter is part of a signature, of version 4 or 2.
pub fn is_signature_parameter(name: &str) -> bool {
    name.get(..6).is_some_and(|start| start.eq_ignore_ascii_case("x-amz-"))
        || matches!(name, "AWSAccessKeyId" | "Expires" | "Signature" | "SignatureMethod" | "SignatureVersion")
        || matches!(name, "SecurityToken" | "Timestamp")
}
