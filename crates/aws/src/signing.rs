//! Signature Version 4: reading, checking and writing it.

use std::time::SystemTime;

use anyhow::{Context, Result};
use aws_credential_types::Credentials;
use aws_sigv4::http_request::{
    PercentEncodingMode, SignableBody, SignableRequest, SigningInstructions, SigningSettings, UriPathNormalizationMode,
};
use aws_sigv4::sign::v4;
use http::request::Parts;
use subtle::ConstantTimeEq;

use chaos_core::transport::header_text;

/// Stands in for the body in the signature, so that a body which has it can be streamed.
pub const PAYLOAD_HASH: &str = "x-amz-content-sha256";

/// What an `Authorization` header claims.
pub struct Authorization<'a> {
    pub key: &'a str,
    pub region: &'a str,
    pub service: &'a str,
    signed_headers: &'a str,
    signature: &'a str,
}

impl<'a> Authorization<'a> {
    pub fn of(head: &'a Parts) -> Option<Self> {
        let fields = header_text(&head.headers, "authorization").strip_prefix("AWS4-HMAC-SHA256")?;
        let field = |name: &str| fields.split(',').find_map(|field| field.trim().strip_prefix(name));
        let mut scope = field("Credential=")?.split('/');
        Some(Self {
            key: scope.next()?,
            region: scope.nth(1)?,
            service: scope.next()?,
            signed_headers: field("SignedHeaders=")?,
            signature: field("Signature=")?,
        })
    }

    pub fn is_signed_with(&self, secret: &str, head: &Parts, body: &[u8]) -> bool {
        let Some(time) = chaos_core::clock::compact_time(header_text(&head.headers, "x-amz-date")) else {
            return false;
        };
        let signer = Signer {
            credentials: Credentials::new(self.key, secret, None, None, "claim"),
            region: self.region,
            service: self.service,
        };
        let signed = |name: &str| self.signed_headers.split(';').any(|signed| signed == name);
        signer
            .compute(head, body, time, signed)
            .is_ok_and(|(_, signature)| signature.as_bytes().ct_eq(self.signature.as_bytes()).into())
    }
}

pub struct Signer<'a> {
    pub credentials: Credentials,
    pub region: &'a str,
    pub service: &'a str,
}

impl<'a> Signer<'a> {
    pub fn of(call: &'a chaos_aws_wire::Call, region: &'a str, credentials: Credentials) -> Self {
        let signed_for = call.service().filter(|_| call.signing_name() != "sts").map(|own| own.signing_region(region));
        Self { credentials, region: signed_for.unwrap_or(region), service: call.signing_name() }
    }

    /// Replaces whatever signature the request had.
    pub fn sign(&self, head: &mut Parts, body: &[u8]) -> Result<()> {
        for name in ["authorization", "x-amz-date", "x-amz-security-token"] {
            head.headers.remove(name);
        }
        if !head.headers.contains_key("host") {
            head.headers.insert("host", head.uri.host().context("the request has no host")?.parse()?);
        }
        let signed = |name: &str| matches!(name, "host" | "content-type" | "content-md5") || name.starts_with("x-amz-");
        let (instructions, _) = self.compute(head, body, SystemTime::now(), signed)?;
        for header in instructions.into_parts().0 {
            head.headers.insert(header.name(), header.value().parse()?);
        }
        Ok(())
    }

    fn compute(
        &self,
        head: &Parts,
        body: &[u8],
        time: SystemTime,
        signed: impl Fn(&str) -> bool,
    ) -> Result<(SigningInstructions, String)> {
        let mut settings = SigningSettings::default();
        settings.excluded_headers = None;
        if matches!(self.service, "s3" | "s3express") {
            settings.percent_encoding_mode = PercentEncodingMode::Single;
            settings.uri_path_normalization_mode = UriPathNormalizationMode::Disabled;
        }
        let identity = self.credentials.clone().into();
        let params = v4::SigningParams::builder().identity(&identity).region(self.region).name(self.service);
        let params = params.time(time).settings(settings).build()?.into();
        let payload = match header_text(&head.headers, PAYLOAD_HASH) {
            "" => SignableBody::Bytes(body),
            hash => SignableBody::Precomputed(hash.into()),
        };
        let headers = head.headers.iter().filter(|(name, _)| signed(name.as_str()));
        let headers = headers.map(|(name, value)| (name.as_str(), str::from_utf8(value.as_bytes()).unwrap_or("")));
        let request = SignableRequest::new(head.method.as_str(), head.uri.to_string(), headers, payload)?;
        Ok(aws_sigv4::http_request::sign(request, &params)?.into_parts())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_signature_holds_for_its_own_secret_host_and_body_only() {
        let (mut head, ()) = http::Request::post("https://ec2.eu-west-1.amazonaws.com/").body(()).unwrap().into_parts();
        let credentials = Credentials::new("AKID", "secret", Some("token".into()), None, "test");
        Signer { credentials, region: "eu-west-1", service: "ec2" }.sign(&mut head, b"body").unwrap();
        let holds = |head: &Parts, secret, body| Authorization::of(head).unwrap().is_signed_with(secret, head, body);
        assert!(holds(&head, "secret", b"body"));
        assert!(!holds(&head, "other", b"body"));
        assert!(!holds(&head, "secret", b"bodY"));
        head.headers.insert("host", "sts.amazonaws.com".parse().unwrap());
        assert!(!holds(&head, "secret", b"body"));
    }
}
