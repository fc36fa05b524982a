//! The run's certificate authority. Its key exists only in memory.

use std::collections::HashMap;
use std::sync::Arc;

use anyhow::Result;
use parking_lot::Mutex;
use rcgen::{
    BasicConstraints, CertificateParams, CertifiedIssuer, DnType, ExtendedKeyUsagePurpose, IsCa, KeyPair,
    KeyUsagePurpose,
};
use rustls::crypto::CryptoProvider;
use rustls::pki_types::PrivatePkcs8KeyDer;
use rustls::{NamedGroup, ServerConfig};
use tokio_rustls::TlsAcceptor;

pub struct Authority {
    issuer: CertifiedIssuer<'static, KeyPair>,
    hosts: Mutex<HashMap<String, TlsAcceptor>>,
}

/// A tool shakes hands for nearly every call, and this is the curve that Go has assembly code for.
fn new_key() -> Result<KeyPair> {
    Ok(KeyPair::generate_for(&rcgen::PKCS_ECDSA_P256_SHA256)?)
}

/// Without P-384, which recent providers ask for first and which takes both ends milliseconds for each handshake.
fn quick_cryptography() -> Arc<CryptoProvider> {
    let mut provider = Arc::unwrap_or_clone(chaos_core::transport::cryptography());
    provider.kx_groups.retain(|group| group.name() != NamedGroup::secp384r1);
    provider.into()
}

impl Authority {
    pub fn new() -> Result<Self> {
        let mut params = CertificateParams::default();
        params.distinguished_name.push(DnType::CommonName, "chaos gateway, for one run");
        params.is_ca = IsCa::Ca(BasicConstraints::Constrained(0));
        params.key_usages = vec![KeyUsagePurpose::KeyCertSign, KeyUsagePurpose::CrlSign];
        Ok(Self { issuer: CertifiedIssuer::self_signed(params, new_key()?)?, hosts: Mutex::default() })
    }

    pub fn pem(&self) -> String {
        self.issuer.pem()
    }

    pub(super) fn acceptor(&self, host: &str) -> Result<TlsAcceptor> {
        let mut hosts = self.hosts.lock();
        if let Some(acceptor) = hosts.get(host) {
            return Ok(acceptor.clone());
        }
        let mut params = CertificateParams::new([host.to_owned()])?;
        params.extended_key_usages = vec![ExtendedKeyUsagePurpose::ServerAuth];
        // Python 3.13 and later insist on it.
        params.use_authority_key_identifier_extension = true;
        let key = new_key()?;
        let certificate = params.signed_by(&key, &self.issuer)?;
        let config = ServerConfig::builder_with_provider(quick_cryptography())
            .with_safe_default_protocol_versions()?
            .with_no_client_auth()
            .with_single_cert(vec![certificate.der().clone()], PrivatePkcs8KeyDer::from(key.serialize_der()).into())?;
        Ok(hosts.entry(host.into()).or_insert(Arc::new(config).into()).clone())
    }
}
