//! A domain is verified while a public zone of the account has its records. An address never is: nobody reads its mail.

use super::*;
use crate::services::route53::record_set::{has_public_cname, has_public_value};

/// For each create, of a new identity or of one that is there.
pub(super) fn begin(scene: &mut Scene, identity: &mut Record) {
    if is_address(&identity.id) {
        return;
    }
    let token = format!("{}=", scene.word(&format!("ses {}", identity.id), 43));
    identity.default_to(json!({"VerificationToken": token}));
    if scene.action() == "VerifyDomainDkim" && identity.fields["DkimTokens"].is_null() {
        sign(scene, identity, &Value::Null);
    }
}

/// Sets up DKIM with the caller's key, or else with AWS's.
pub(super) fn sign(scene: &mut Scene, identity: &mut Record, asked: &Value) {
    let (old, selector) = (&identity.fields["DkimAttributes"], path::text(asked, "DomainSigningSelector"));
    let origin = if selector.is_some() { "EXTERNAL" } else { "AWS_SES" };
    let tokens = match selector {
        Some(selector) => json!([selector]),
        None if old["SigningAttributesOrigin"] == origin && !old["Tokens"].is_null() => old["Tokens"].clone(),
        None => (0..3).map(|_| scene.word(&format!("dkim {}", identity.id), 32).to_lowercase()).collect(),
    };
    let length = (origin == "AWS_SES").then(|| asked["NextSigningKeyLength"].as_str().unwrap_or("RSA_2048_BIT"));
    let attributes = json!({
        "SigningEnabled": true, "SigningAttributesOrigin": origin, "Tokens": tokens, "NextSigningKeyLength": length,
        "CurrentSigningKeyLength": length, "LastKeyGenerationTimestamp": scene.timestamp(),
    });
    identity.set(json!({"DkimAttributes": attributes, "DkimTokens": tokens}));
}

/// Its fields, with each status as the zones have it now.
pub fn shown(scene: &Scene, identity: &Record) -> Value {
    let (mut shown, domain) = (identity.fields.clone(), &identity.id);
    let status = |is_proven| if is_proven { "SUCCESS" } else { "PENDING" };
    let tokens = path::texts(&shown, "DkimTokens");
    let is_published = |token: &String| {
        let name = format!("{token}._domainkey.{domain}");
        has_public_cname(scene, &name, &format!("{token}.dkim.amazonses.com"))
            || has_public_value(scene, &name, "TXT", |value| value.contains("p="))
    };
    let is_signed = !tokens.is_empty() && tokens.iter().all(is_published);
    let has_token = |value: &str| value.trim_matches('"') == identity.text("VerificationToken");
    let is_verified = is_signed || has_public_value(scene, &format!("_amazonses.{domain}"), "TXT", has_token);
    let signing = if tokens.is_empty() { "NOT_STARTED" } else { status(is_signed) };
    shown["DkimAttributes"]["Status"] = signing.into();
    if let Some(name) = path::text(&shown, "MailFromAttributes.MailFromDomain") {
        let has_exchanger = has_public_value(scene, &name, "MX", |value| value.contains("feedback-smtp."));
        shown["MailFromAttributes"]["MailFromDomainStatus"] = status(has_exchanger).into();
    }
    let statuses = json!({
        "VerificationStatus": status(is_verified), "VerifiedForSendingStatus": is_verified, "SendingEnabled": is_verified,
        "DkimStatus": signing,
    });
    path::merged(shown, &statuses)
}
