//! What uses a certificate. ACM learns late that something has stopped.

use itertools::Itertools;

use super::*;
use crate::services;

pub static RELEASE: Timing = Timing::seconds("acm_certificate_release", 30);

/// The field that holds the ARNs of those that have let go of it, in that order.
const FORMER: &str = "formerUsers";

/// The ARN of everything whose kind declares a use of it. A listener's is its balancer's.
pub(super) fn users(scene: &Scene, certificate: &Record) -> Vec<String> {
    let (arn, mut users) = (scene.arn(certificate), path::texts(&certificate.fields, FORMER));
    for kind in services::kinds() {
        for used in kind.uses.iter().filter(|used| used.kind == certificate::KIND.name) {
            let uses_it = |value: &Value| used.named.references(value, &scene.place).contains(&arn);
            let found = scene.all(kind).filter(|user| uses_it(&scene.show(user)));
            users.extend(
                found.map(|user| path::text(&user.fields, "LoadBalancerArn").unwrap_or_else(|| scene.arn(user))),
            );
        }
    }
    users.into_iter().unique().collect()
}

pub fn release(scene: &mut Scene, arn: &str, user: &str) {
    let Some(mut certificate) = scene.referred(&certificate::KIND, arn).cloned() else { return };
    certificate.fields[FORMER] = path::texts(&certificate.fields, FORMER).into_iter().chain([user.into()]).collect();
    scene.after(scene.duration(&RELEASE), &certificate, |_, certificate| {
        certificate.fields[FORMER] = path::texts(&certificate.fields, FORMER).into_iter().skip(1).collect();
    });
    scene.put(certificate);
}
