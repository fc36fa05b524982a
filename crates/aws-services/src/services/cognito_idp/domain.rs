//! The domains of a pool's sign-in pages: one prefix under Cognito's own, and one custom domain.

use super::*;
use crate::services::acm::certificate;

pub(super) const PART: Part = Part {
    name: "cognito_user_pool_domain",
    key: Some("Domain"),
    put: "CreateUserPoolDomain",
    remove: Some("DeleteUserPoolDomain"),
    absent: Absent::Refused(Refusal {
        code: "InvalidParameterException",
        message: "No such domain or user pool exists.",
    }),
    check,
    ..Part::PLAIN
};

pub(super) const CLEAR: Clear = Clear {
    list: "DescribeUserPool",
    remove: "DeleteUserPoolDomain",
    inputs: |it, page| {
        let domains = ["UserPool.Domain", "UserPool.CustomDomain"].into_iter().filter_map(|at| path::text(page, at));
        domains.map(|domain| json!({"UserPoolId": it.id, "Domain": domain})).collect()
    },
};

pub static DISTRIBUTION: Timing = Timing::seconds("cognito_custom_domain_create", 180);

fn is_custom(domain: &Value) -> bool {
    !domain["CustomDomainConfig"].is_null()
}

/// The members by which a pool's description names its domains.
pub(super) fn summary(pool: &Record) -> Value {
    let member = |domain| if is_custom(domain) { "CustomDomain" } else { "Domain" };
    pool.entries(PART.name).map(|(name, domain)| (member(domain), name.as_str())).collect()
}

fn find<'a>(scene: &'a Scene, input: &Value) -> Option<&'a Value> {
    scene.all(&pool::KIND).find_map(|pool| pool.part(PART.name, &PART.key_in(input)))
}

pub(super) fn create(scene: &mut Scene, input: &Value) -> Outcome {
    let pool = scene.named(&pool::KIND, input)?.clone();
    if pool.entries(PART.name).any(|(_, other)| is_custom(other) == is_custom(input)) {
        return invalid("User pool already has a domain configured.");
    }
    if find(scene, input).is_some() {
        return invalid("Domain already associated with another user pool.");
    }
    if is_custom(input) {
        scene.after(scene.duration(&DISTRIBUTION), &pool, |_, pool| {
            pool.entries_mut(PART.name).values_mut().for_each(|domain| domain["Status"] = "ACTIVE".into());
        });
    }
    usual(scene, input)
}

/// A domain that nobody has gets an empty description, not an error.
pub(super) fn describe(scene: &mut Scene, input: &Value) -> Outcome {
    Ok(json!({"DomainDescription": find(scene, input).unwrap_or(&json!({}))}))
}

fn check(scene: &mut Scene, _: &Record, domain: &mut Value) -> Outcome<()> {
    let name = PART.key_in(domain);
    if let Some(arn) = path::text(domain, "CustomDomainConfig.CertificateArn") {
        let is_issued = |found: &Record| found.text("Status") == "ISSUED";
        if !scene.in_region("us-east-1").referred(&certificate::KIND, &arn).is_some_and(is_issued) {
            return invalid(
                "The specified SSL certificate doesn't exist, isn't in us-east-1 region, isn't valid, or doesn't include \
                 a valid certificate chain.",
            );
        }
    } else if let Some(word) = ["aws", "amazon", "cognito"].into_iter().find(|word| name.contains(word)) {
        return invalid(format!("Domain cannot contain reserved word: {word}"));
    } else if !name.chars().all(|letter| matches!(letter, 'a'..='z' | '0'..='9' | '-')) {
        return invalid(
            "The domain name contains an invalid character. Domain names can only contain lower-case letters, numbers, \
             and hyphens.",
        );
    }
    let distribution = format!("d{}.cloudfront.net", scene.word(&name, 13).to_lowercase());
    let defaults = json!({
        "AWSAccountId": scene.place.account, "ManagedLoginVersion": 1, "Version": scene.millis().to_string(),
        "S3Bucket": scene.place.fill("aws-cognito-prod-{region}-assets"), "CloudFrontDistribution": distribution,
        "CloudFrontDomain": is_custom(domain).then_some(&distribution),
        "Status": if is_custom(domain) { "CREATING" } else { "ACTIVE" },
    });
    path::fill_in(domain, "", defaults);
    Ok(())
}
