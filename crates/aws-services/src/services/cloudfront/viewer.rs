//! What a distribution shows its viewers: its domain names, and the certificate for them.

use super::*;
use crate::services::acm;

/// The only region whose certificates CloudFront takes.
const HOME: &str = "us-east-1";
const BAD_CERTIFICATE: &str = "InvalidViewerCertificate";

pub fn has_own_addresses(input: &Value, _: &Place) -> bool {
    let holders = ["DistributionConfig", "DistributionConfigWithTags.DistributionConfig"];
    holders
        .iter()
        .map(|at| &path::at(input, at)["ViewerCertificate"])
        .any(|own| is_custom(own) && own["SSLSupportMethod"] == "vip")
}

fn is_custom(viewer: &Value) -> bool {
    ["ACMCertificateArn", "IAMCertificateId"].iter().any(|at| path::text(viewer, at).is_some())
}

pub fn certificate(distribution: &Record) -> &str {
    distribution.text("DistributionConfig.ViewerCertificate.ACMCertificateArn")
}

pub fn release_certificate(scene: &mut Scene, distribution: &Record) {
    acm::usage::release(&mut scene.in_region(HOME), certificate(distribution), distribution.text("ARN"));
}

pub fn settle(scene: &mut Scene, id: &str, settings: &mut Value) -> Outcome<()> {
    let aliases = path::texts(settings, "Aliases.Items");
    let viewer = &mut settings["ViewerCertificate"];
    if is_custom(viewer) {
        check_certificate(scene, viewer, &aliases)?;
        let defaults = json!({"MinimumProtocolVersion": "TLSv1"});
        *viewer = path::merged(path::merged(defaults, viewer), &json!({"CloudFrontDefaultCertificate": false}));
    } else if viewer["CloudFrontDefaultCertificate"] != true {
        let message = "Your ViewerCertificate is missing one of ACMCertificateArn, IAMCertificateId, or CloudFrontDefaultCertificate.";
        return refuse(BAD_CERTIFICATE, message);
    } else if !aliases.is_empty() {
        let message = "To add an alternate domain name (CNAME) to a CloudFront distribution, you must attach a trusted \
                       certificate that validates your authorization to use the domain name.";
        return refuse(BAD_CERTIFICATE, message);
    } else {
        // With CloudFront's own certificate, the protocol that was asked for is ignored.
        *viewer =
            json!({"CloudFrontDefaultCertificate": true, "MinimumProtocolVersion": "TLSv1", "SSLSupportMethod": "vip"});
    }
    let others = scene.all(&distribution::KIND).filter(|other| other.id != id);
    match others.flat_map(|other| path::texts(config::of(other), "Aliases.Items")).any(|own| aliases.contains(&own)) {
        true => refuse(
            "CNAMEAlreadyExists",
            "One or more of the CNAMEs you provided are already associated with a different resource.",
        ),
        false => Ok(()),
    }
}

/// One that IAM holds is taken on trust, and so are the issuer and the names of an imported one.
fn check_certificate(scene: &mut Scene, viewer: &Value, aliases: &[String]) -> Outcome<()> {
    if viewer["SSLSupportMethod"].is_null() {
        return invalid("The parameter SSLSupportMethod is required with a custom certificate.");
    }
    let Some(arn) = path::text(viewer, "ACMCertificateArn") else { return Ok(()) };
    let home = scene.in_region(HOME);
    let Some(found) = home.referred(&acm::certificate::KIND, &arn).filter(|own| own.text("Status") == "ISSUED") else {
        let message = "The specified SSL certificate doesn't exist, isn't in us-east-1 region, isn't valid, or doesn't \
                       include a valid certificate chain.";
        return refuse(BAD_CERTIFICATE, message);
    };
    let names = path::texts(&found.fields, "SubjectAlternativeNames");
    let is_covered = |alias: &String| {
        names.contains(alias) || alias.split_once('.').is_some_and(|(_, rest)| names.contains(&format!("*.{rest}")))
    };
    match found.text("Type") == "IMPORTED" || aliases.iter().all(is_covered) {
        true => Ok(()),
        false => refuse(
            BAD_CERTIFICATE,
            "The certificate that is attached to your distribution doesn't cover the alternate domain name (CNAME) that \
             you're trying to add.",
        ),
    }
}
