//! Proof of control over a certificate's names. It is issued a while after a public zone has each of its records.

use std::collections::BTreeSet;
use std::time::Duration;

use itertools::Itertools;
use sha2::{Digest, Sha256};

use super::*;
use crate::services::route53::record_set;

pub static RECORDS_SHOWN: Timing = Timing::seconds("acm_validation_records", 5);
pub static ISSUE: Timing = Timing::seconds("acm_certificate_issue", 45);
const PATIENCE: Duration = Duration::from_secs(72 * 3600);
const LIFE: Duration = Duration::from_secs(198 * 86_400);
const PENDING: &str = "PENDING_VALIDATION";
const MAILBOXES: [&str; 5] = ["admin", "administrator", "hostmaster", "postmaster", "webmaster"];

/// The regions in which a certificate has been requested.
#[derive(Clone, Default)]
struct Regions(BTreeSet<String>);

pub(super) fn begin(scene: &mut Scene, certificate: &mut Record, input: &Value) {
    let option = |name: String| {
        let asked = path::items(input, "DomainValidationOptions").into_iter().find(|own| own["DomainName"] == name);
        json!({
            "ValidationDomain": asked.and_then(|own| own["ValidationDomain"].as_str()).unwrap_or(&name), "DomainName": name,
            "ValidationMethod": certificate.fields["ValidationMethod"], "ValidationStatus": PENDING,
        })
    };
    let options = path::texts(&certificate.fields, "SubjectAlternativeNames").into_iter().map(option).collect_vec();
    certificate.set(json!({"Status": PENDING, "DomainValidationOptions": options}));
    let region = scene.place.region.clone();
    scene.account_state::<Regions>().0.insert(region);
    scene.after(scene.duration(&RECORDS_SHOWN), certificate, show_challenges);
    scene.after(PATIENCE, certificate, |_, certificate| {
        if certificate.text("Status") == PENDING {
            certificate.set(json!({"Status": "VALIDATION_TIMED_OUT"}));
        }
    });
}

fn options(certificate: &mut Record) -> impl Iterator<Item = &mut Value> {
    certificate.fields["DomainValidationOptions"].as_array_mut().into_iter().flatten()
}

/// A name's record is the same for each certificate of an account, and for the name's wildcard.
fn show_challenges(scene: &mut Scene, certificate: &mut Record) {
    for option in options(certificate) {
        let [name, domain] = ["DomainName", "ValidationDomain"]
            .map(|member| option[member].as_str().unwrap_or_default().trim_start_matches("*.").to_owned());
        if option["ValidationMethod"] == "DNS" {
            let digest = hex::encode(Sha256::digest(format!("{} {name}", scene.place.account)));
            let (label, value) = digest.split_at(32);
            option["ResourceRecord"] = json!({
                "Name": format!("_{label}.{name}."), "Type": "CNAME", "Value": format!("_{value}.embedded.acm-validations.aws."),
            });
        } else {
            option["ValidationEmails"] = MAILBOXES.iter().map(|mailbox| format!("{mailbox}@{domain}")).collect();
        }
    }
    scene.after(scene.duration(&ISSUE), certificate, issue_if_proven);
}

fn is_proven(scene: &Scene, certificate: &Record) -> bool {
    let is_published = |option: &Value| match ["Name", "Value"].map(|own| option["ResourceRecord"][own].as_str()) {
        [Some(name), Some(value)] => record_set::has_public_cname(scene, name, value),
        _ => false,
    };
    let is_approved = |option: &Value| {
        scene.has_domains_elsewhere()
            && (option["ValidationEmails"].is_array()
                || option["ResourceRecord"]["Name"].as_str().is_some_and(|name| !record_set::is_hosted(scene, name)))
    };
    let mut options = path::items(&certificate.fields, "DomainValidationOptions").into_iter();
    certificate.text("Status") == PENDING && options.all(|option| is_published(option) || is_approved(option))
}

fn issue_if_proven(scene: &mut Scene, certificate: &mut Record) {
    if !is_proven(scene, certificate) {
        return;
    }
    options(certificate).for_each(|option| option["ValidationStatus"] = "SUCCESS".into());
    certificate.set(json!({
        "Status": "ISSUED", "IssuedAt": scene.timestamp(), "NotBefore": scene.timestamp(),
        "NotAfter": humantime::format_rfc3339_seconds(scene.date + LIFE).to_string(),
    }));
}

/// Called when a zone's records have changed.
pub fn look_again(scene: &mut Scene) {
    for region in scene.account_state::<Regions>().0.clone() {
        let scene = &mut scene.in_region(&region);
        for proven in scene.all(&certificate::KIND).filter(|own| is_proven(scene, own)).cloned().collect_vec() {
            scene.after(scene.duration(&ISSUE), &proven, issue_if_proven);
        }
    }
}
