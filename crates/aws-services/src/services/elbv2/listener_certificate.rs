//! A listener's certificates: its default one, and those that it offers by server name.

use itertools::Itertools;

use super::*;
use crate::services::acm;

/// The field that holds the ARNs of those besides the default.
const ADDED: &str = "addedCertificates";

pub static QUOTA: Quota = Quota {
    name: "lb_certificates_per_listener",
    usual: 25,
    code: "TooManyCertificates",
    message: "Up to '{limit}' certificates can be added to a load balancer",
};

pub fn all(listener: &Value) -> Vec<String> {
    ["Certificates.CertificateArn", ADDED].into_iter().flat_map(|at| path::texts(listener, at)).collect()
}

/// One that IAM holds is accepted unchecked.
pub fn check(scene: &Scene, arn: &str) -> Outcome<()> {
    match scene.referred(&acm::certificate::KIND, arn) {
        None if arn.contains(":server-certificate/") => Ok(()),
        None => refuse("CertificateNotFound", format!("Certificate '{arn}' not found")),
        Some(certificate) if certificate.text("Status") == "ISSUED" => Ok(()),
        Some(_) => refuse(
            "UnsupportedCertificate",
            format!(
                "The certificate '{arn}' must have a fully-qualified domain name, a supported signature, and a supported key size."
            ),
        ),
    }
}

/// Lets go of the certificates that the listener has, and that `afterwards` has not.
pub fn release(scene: &mut Scene, listener: &Record, afterwards: &Value) {
    for arn in all(&listener.fields).into_iter().filter(|arn| !all(afterwards).contains(arn)) {
        acm::usage::release(scene, &arn, listener.text("LoadBalancerArn"));
    }
}

pub fn add(scene: &mut Scene, input: &Value) -> Outcome {
    let (listener, asked) = (scene.named(&listener::KIND, input)?, path::texts(input, "Certificates.CertificateArn"));
    if listener.fields["Certificates"].is_null() {
        return invalid(format!("A certificate cannot be specified for {} listeners", listener.text("Protocol")));
    }
    asked.iter().try_for_each(|arn| check(scene, arn))?;
    let added = path::texts(&listener.fields, ADDED).into_iter().chain(asked).unique().collect_vec();
    scene.within_quota(&QUOTA, added.len().saturating_sub(1))?;
    scene.named_mut(&listener::KIND, input)?.fields[ADDED] = added.into();
    Ok(json!({"Certificates": input["Certificates"]}))
}

pub fn describe(scene: &mut Scene, input: &Value) -> Outcome {
    let certificates = all(&scene.named(&listener::KIND, input)?.fields).into_iter().enumerate();
    let shown = certificates.map(|(position, arn)| json!({"CertificateArn": arn, "IsDefault": position == 0}));
    Ok(json!({"Certificates": shown.collect_vec()}))
}

pub fn remove(scene: &mut Scene, input: &Value) -> Outcome {
    let (before, asked) =
        (scene.named(&listener::KIND, input)?.clone(), path::texts(input, "Certificates.CertificateArn"));
    let (added, mut listener) = (path::texts(&before.fields, ADDED), before.clone());
    if all(&before.fields).first().is_some_and(|default| asked.contains(default) && !added.contains(default)) {
        return refuse("OperationNotPermitted", "Default certificate cannot be removed");
    }
    listener.fields[ADDED] = added.into_iter().filter(|arn| !asked.contains(arn)).collect();
    release(scene, &before, &listener.fields);
    scene.put(listener);
    Ok(json!({}))
}
