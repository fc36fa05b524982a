//! Certificates that the caller brings. The key is neither kept nor held against the certificate.

use base64::prelude::*;

use super::*;

pub fn import(scene: &mut Scene, input: &Value) -> Outcome {
    if input["CertificateArn"].is_null() {
        return usual(scene, input);
    }
    let mut certificate = scene.named(&certificate::KIND, input)?.clone();
    if !path::items(input, "Tags").is_empty() {
        return invalid("Tagging is not permitted on re-import.");
    }
    if certificate.text("Type") != "IMPORTED" {
        return invalid("Only an imported certificate can be re-imported.");
    }
    fill(scene, &mut certificate, input)?;
    scene.put(certificate);
    Ok(json!({"CertificateArn": input["CertificateArn"]}))
}

pub fn fill(scene: &Scene, certificate: &mut Record, input: &Value) -> Outcome<()> {
    let text = |member: &str| String::from_utf8(BASE64_STANDARD.decode(input[member].as_str()?).ok()?).ok();
    let Some(described) = text("Certificate").and_then(|pem| x509::describe(&pem)) else {
        return invalid("Could not validate the certificate: it is not a PEM-encoded X.509 certificate.");
    };
    if !text("PrivateKey").is_some_and(|key| key.contains("PRIVATE KEY-----") && !key.contains("ENCRYPTED")) {
        return invalid("The private key is not supported.");
    }
    if described["NotAfter"].as_str() < Some(&*scene.timestamp()) {
        return invalid("The certificate has expired.");
    }
    certificate.set(described);
    certificate.set(json!({
        "Type": "IMPORTED", "Status": "ISSUED", "ImportedAt": scene.timestamp(), "Certificate": null, "PrivateKey": null,
        "pem": text("Certificate"), "chain": text("CertificateChain"),
        "Options": {"CertificateTransparencyLoggingPreference": "DISABLED", "Export": "DISABLED"},
    }));
    Ok(())
}

/// The input that imports a new, self-signed certificate.
pub fn self_signed(domain: &str) -> Value {
    let Ok(made) = rcgen::generate_simple_self_signed([domain.into()]) else { return Value::Null };
    let [certificate, key] = [made.cert.pem(), made.signing_key.serialize_pem()].map(|pem| BASE64_STANDARD.encode(pem));
    json!({"Certificate": certificate, "PrivateKey": key})
}
