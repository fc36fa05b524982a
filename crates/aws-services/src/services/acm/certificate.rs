//! Certificates. A repeated request makes a twin, unless it has the same token.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

use super::*;

pub static KIND: Kind = Kind {
    name: "acm_certificate",
    service: "acm",
    id: Id {
        chosen_by: Chooser::Cloud,
        named: Naming::At(&["CertificateArn"]),
        arn: "acm:{region}:{account}:certificate/{id}",
        input: |it| json!({"CertificateArn": it.arn()}),
        stamp_at: Some("CertificateArn"),
        ..Id::NAME
    },
    create: Create {
        actions: &["RequestCertificate", "ImportCertificate"],
        token: Some("IdempotencyToken"),
        ..Create::PLAIN
    },
    read: Read {
        action: "DescribeCertificate",
        at: "Certificate",
        missing: Refusal { code: "ResourceNotFoundException", message: "Could not find certificate {arn}." },
        ..Read::PLAIN
    },
    list: List {
        action: "ListCertificates",
        input: |_| json!({"Includes": {"keyTypes": KEY_TYPES}}),
        at: "CertificateSummaryList",
        ..List::PLAIN
    },
    tags: Some(Tags {
        list: Some("ListTagsForCertificate"),
        add: ("AddTagsToCertificate", "Tags"),
        remove: ("RemoveTagsFromCertificate", "Tags.Key"),
        ..Tags::USUAL
    }),
    // An import that names a certificate replaces it.
    changes: &["ImportCertificate", "RenewCertificate", "ResendValidationEmail", "UpdateCertificateOptions"],
    lookups: &["GetCertificate"],
    delete: Delete { actions: &["DeleteCertificate"], ..Delete::PLAIN },
    example: Example {
        needs: &[],
        input: |given| json!({"DomainName": format!("{}.example.org", given.name), "ValidationMethod": "DNS"}),
    },
    embedded: Rules {
        make,
        delete: |scene, certificate, _| match usage::users(scene, certificate).is_empty() {
            true => Ok(Afterwards::Gone),
            false => refuse(
                "ResourceInUseException",
                format!("Certificate {} in account {} is in use.", scene.arn(certificate), scene.place.account),
            ),
        },
        show: |scene, certificate| {
            let key = certificate.text("KeyAlgorithm").replace('_', "-");
            let computed = json!({"InUseBy": usage::users(scene, certificate), "KeyAlgorithm": key});
            path::merged(certificate.fields.clone(), &computed)
        },
        listed,
        quota: Some(&QUOTA),
        handlers: &[
            ("GetCertificate", get),
            ("ImportCertificate", import::import),
            ("UpdateCertificateOptions", update_options),
            ("RenewCertificate", |_, _| not_modelled("renewing a certificate")),
            ("ResendValidationEmail", |_, _| not_modelled("validation by mail")),
        ],
        ..Rules::PLAIN
    },
    ..Kind::PLAIN
};

/// Unless a list asks for them, it has only the first two.
const KEY_TYPES: [&str; 7] =
    ["RSA_1024", "RSA_2048", "RSA_3072", "RSA_4096", "EC_prime256v1", "EC_secp384r1", "EC_secp521r1"];

pub static QUOTA: Quota = Quota {
    name: "acm_certificate",
    usual: 2500,
    code: "LimitExceededException",
    message: "You have reached the limit of {limit} certificates.",
};
pub static NAMES_QUOTA: Quota = Quota {
    name: "acm_names_per_certificate",
    usual: 10,
    code: "LimitExceededException",
    message: "A certificate can have at most {limit} domain names.",
};

fn make(scene: &mut Scene, certificate: &mut Record, input: &Value) -> Outcome<()> {
    certificate.id = scene.uuid(&format!("certificate {}", certificate.text("DomainName")));
    certificate.set(json!({
        "CertificateArn": scene.arn(certificate), "CreatedAt": scene.timestamp(), "RenewalEligibility": "INELIGIBLE",
    }));
    match scene.action() {
        "ImportCertificate" => import::fill(scene, certificate, input),
        _ => request(scene, certificate, input),
    }
}

fn request(scene: &mut Scene, certificate: &mut Record, input: &Value) -> Outcome<()> {
    static DOMAIN: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"^(\*\.)?([a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?\.)+[a-z0-9][a-z0-9-]{0,61}[a-z0-9]$").unwrap()
    });
    if !input["CertificateAuthorityArn"].is_null() {
        return not_modelled("a private certificate authority");
    }
    let domain = certificate.text("DomainName").to_lowercase();
    let others = path::texts(input, "SubjectAlternativeNames").into_iter().map(|name| name.to_lowercase());
    let names = [domain.clone()].into_iter().chain(others).unique().collect_vec();
    if let Some(name) = names.iter().find(|name| !DOMAIN.is_match(name) || name.len() > 253) {
        return invalid(format!(
            "1 validation error detected: Value '{name}' failed to satisfy constraint: Member must be a domain name"
        ));
    }
    if domain.len() > 64 {
        return refuse(
            "InvalidDomainValidationOptionsException",
            "The first domain name can be no longer than 64 characters.",
        );
    }
    scene.within_quota(&NAMES_QUOTA, names.len() - 1)?;
    let options = json!({"CertificateTransparencyLoggingPreference": "ENABLED", "Export": "DISABLED"});
    certificate.default_to(json!({"KeyAlgorithm": "RSA_2048", "ValidationMethod": "EMAIL"}));
    certificate.set(json!({
        "DomainName": domain, "Subject": format!("CN={domain}"), "SubjectAlternativeNames": names, "Issuer": "Amazon",
        "Type": "AMAZON_ISSUED", "Options": path::merged(options, &input["Options"]),
    }));
    validation::begin(scene, certificate, input);
    Ok(())
}

fn listed(scene: &Scene, certificate: &Record, input: &Value) -> Option<Value> {
    let (statuses, mut keys) = (path::texts(input, "CertificateStatuses"), path::texts(input, "Includes.keyTypes"));
    if keys.is_empty() {
        keys.extend(KEY_TYPES[..2].iter().map(|key| key.to_string()));
    }
    let has = |wanted: &[String], at| wanted.iter().any(|own| own == certificate.text(at));
    (has(&keys, "KeyAlgorithm") && (statuses.is_empty() || has(&statuses, "Status"))).then(|| {
        let summary = json!({
            "SubjectAlternativeNameSummaries": certificate.fields["SubjectAlternativeNames"],
            "InUse": !usage::users(scene, certificate).is_empty(),
        });
        path::merged(scene.show(certificate), &summary)
    })
}

fn update_options(scene: &mut Scene, input: &Value) -> Outcome {
    let certificate = scene.named_mut(&KIND, input)?;
    let options = path::merged(certificate.fields["Options"].clone(), &input["Options"]);
    if certificate.text("Type") == "IMPORTED" || options["Export"] != certificate.fields["Options"]["Export"] {
        return refuse("InvalidStateException", "These options of the certificate cannot be updated.");
    }
    certificate.set(json!({"Options": options}));
    Ok(json!({}))
}

/// One that ACM issued is for the right names, but signs itself.
fn get(scene: &mut Scene, input: &Value) -> Outcome {
    let certificate = scene.named_mut(&KIND, input)?;
    if certificate.text("Status") != "ISSUED" {
        let arn = certificate.text("CertificateArn");
        return refuse("RequestInProgressException", format!("Certificate {arn} is not yet issued."));
    }
    if certificate.fields["pem"].is_null() {
        let made = rcgen::generate_simple_self_signed(path::texts(&certificate.fields, "SubjectAlternativeNames"));
        let pem = made.or_else(|error| not_modelled(format!("this certificate ({error})")))?.cert.pem();
        certificate.set(json!({"pem": pem, "chain": pem}));
    }
    Ok(json!({"Certificate": certificate.fields["pem"], "CertificateChain": certificate.fields["chain"]}))
}
