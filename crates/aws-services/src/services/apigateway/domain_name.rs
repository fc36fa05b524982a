//! Custom domain names. Both versions of the API show the same ones, and the records are kept here.

use super::*;
use crate::services::acm;

pub static KIND: Kind = Kind {
    name: "api_gateway_domain_name",
    service: "apigateway",
    id: Id {
        // With an id, a call is about a private namesake.
        named: Naming::Found(|value, place| match path::text(value, "domainNameId") {
            Some(_) => Vec::new(),
            None => Naming::At(&["domainName", "resourceArn"]).references(value, place),
        }),
        arn: ARN,
        input: |it| json!({"domainName": it.id}),
        ..Id::NAME
    },
    create: Create { actions: &["CreateDomainName"], repeat: |_, _| Repeat::Conflict(TAKEN), ..Create::PLAIN },
    read: Read { action: "GetDomainName", missing: MISSING, ..Read::PLAIN },
    list: List { action: "GetDomainNames", at: "items", ..List::PLAIN },
    tags: Some(TAGS),
    changes: &["UpdateBasePathMapping", "UpdateDomainName"],
    lookups: &["GetTags"],
    parts: &[mapping::PART],
    uses: &[Use { kind: "acm_certificate", named: Naming::At(&["regionalCertificateArn", "certificateArn"]) }],
    delete: Delete { actions: &["DeleteDomainName"], ..Delete::PLAIN },
    example: Example {
        needs: &[CERTIFICATE],
        input: |given| {
            json!({
                "domainName": format!("{}.example.org", given.name), "regionalCertificateArn": given.arn(CERTIFICATE),
                "endpointConfiguration": {"types": ["REGIONAL"]},
            })
        },
    },
    embedded: Rules {
        make,
        change: |scene, domain, input| patch::record(scene, domain, input).and_then(|()| update(scene, domain)),
        delete: |scene, domain, _| {
            release_certificate(scene, domain);
            Ok(Afterwards::Gone)
        },
        quota: Some(&QUOTA),
        handlers: &[("UpdateBasePathMapping", mapping::update)],
        ..Rules::PLAIN
    },
    ..Kind::PLAIN
};

pub const ARN: &str = "apigateway:{region}::/domainnames/{id}";
pub const MISSING: Refusal = not_found("Invalid domain name identifier specified");
pub const TAKEN: Refusal =
    Refusal { code: "BadRequestException", message: "The domain name you provided already exists." };
pub static UPDATE: Timing = Timing::seconds("api_gateway_domain_name_update", 60);
pub static QUOTA: Quota = Quota {
    name: "api_gateway_domain_name",
    usual: 120,
    code: "LimitExceededException",
    message: "Maximum number of domain names has been reached.",
};

const CLOUDFRONT_ZONE: &str = "Z2FDTNDATAQYW2";
/// Any other region is given the first.
const HOSTED_ZONES: [(&str, &str); 7] = [
    ("us-east-1", "Z1UJRXOUMOOFQ8"),
    ("us-east-2", "ZOJJZC49E0EPZ"),
    ("us-west-1", "Z2MUQ32089INYE"),
    ("us-west-2", "Z2OJLYMUO9EFXC"),
    ("eu-central-1", "Z1U9ULNL0V5AJ3"),
    ("eu-west-1", "ZLY8HYME6SFDD"),
    ("eu-west-2", "ZJ5UAJN8Y3Z2Q"),
];

pub fn is_regional(domain: &Record) -> bool {
    domain.fields["endpointConfiguration"]["types"][0] == "REGIONAL"
}

/// Its certificate's ARN, and the region in which ACM must have that.
fn certificate(scene: &Scene, domain: &Record) -> (String, String) {
    match is_regional(domain) {
        true => (domain.text("regionalCertificateArn").into(), scene.place.region.clone()),
        false => (domain.text("certificateArn").into(), "us-east-1".into()),
    }
}

fn release_certificate(scene: &mut Scene, domain: &Record) {
    let (arn, region) = certificate(scene, domain);
    acm::usage::release(&mut scene.in_region(&region), &arn, domain.text("domainNameArn"));
}

fn make(scene: &mut Scene, domain: &mut Record, _: &Value) -> Outcome<()> {
    default_to(&mut domain.fields["endpointConfiguration"], json!({"types": ["EDGE"], "ipAddressType": "ipv4"}));
    if domain.fields["endpointConfiguration"]["types"][0] == "PRIVATE" {
        return not_modelled("a private domain name");
    }
    match (is_regional(domain), domain.text("certificateArn"), domain.text("regionalCertificateArn")) {
        (true, "", _) | (false, _, "") => {}
        (true, ..) => return invalid("Cannot import certificates for EDGE while REGIONAL is active."),
        (false, ..) => return invalid("Cannot import certificates for REGIONAL while EDGE is active."),
    }
    domain.default_to(json!({"securityPolicy": "TLS_1_2", "routingMode": "BASE_PATH_MAPPING_ONLY"}));
    domain.set(json!({
        "domainNameArn": scene.arn(domain), "domainNameStatus": "AVAILABLE", "certificateUploadDate": scene.timestamp(),
        "certificatePrivateKey": null,
    }));
    settle(scene, domain)
}

fn settle(scene: &mut Scene, domain: &mut Record) -> Outcome<()> {
    let (arn, region) = certificate(scene, domain);
    let is_uploaded = arn.is_empty() && !domain.text("certificateBody").is_empty();
    match scene.in_region(&region).referred(&acm::certificate::KIND, &arn).map(|own| own.text("Status")) {
        Some("ISSUED") => {}
        None if is_uploaded => {}
        None if arn.is_empty() => return invalid("A certificate was not provided for the endpoint type."),
        None => return invalid(format!("Invalid certificate ARN: {arn}. Certificate must be in '{region}'.")),
        Some(_) => {
            return invalid(
                "The specified SSL certificate doesn't exist, isn't valid, or doesn't include a valid certificate chain.",
            );
        }
    }
    let (label, region) = (new_id(scene, &domain.id, 10), &scene.place.region);
    let (_, zone) = HOSTED_ZONES.iter().find(|(own, _)| own == region).unwrap_or(&HOSTED_ZONES[0]);
    domain.default_to(match is_regional(domain) {
        true => json!({"regionalDomainName": format!("d-{label}.execute-api.{region}.amazonaws.com"), "regionalHostedZoneId": zone}),
        false => json!({"distributionDomainName": format!("d{label}.cloudfront.net"), "distributionHostedZoneId": CLOUDFRONT_ZONE}),
    });
    Ok(())
}

/// For a record whose fields have been changed, and that is not stored yet.
pub fn update(scene: &mut Scene, domain: &mut Record) -> Outcome<()> {
    settle(scene, domain)?;
    let old = scene.find(&KIND, &domain.id).cloned();
    if let Some(old) = old.filter(|old| certificate(scene, old) != certificate(scene, domain)) {
        release_certificate(scene, &old);
    }
    domain.set(json!({"domainNameStatus": "UPDATING"}));
    scene.cancel_transitions(domain);
    scene.after(scene.duration(&UPDATE), domain, |_, domain| domain.set(json!({"domainNameStatus": "AVAILABLE"})));
    Ok(())
}
