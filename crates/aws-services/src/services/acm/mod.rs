//! Certificate Manager.

use super::prelude::*;

pub mod import;
pub mod usage;
pub mod validation;
mod x509;

kinds! {
    certificate,
}

pub static SERVICE: Service = Service {
    id: "acm",
    kinds: KINDS,
    other_types: &["acm_certificate_validation"],
    data_sources: &["acm_certificate"],
    reads: &["SearchCertificates"],
    dangers: &[
        Danger::always("ExportCertificate", "hand out a certificate's private key"),
        Danger::always("GetAcmeExternalAccountBindingCredentials", "hand out credentials"),
        Danger::always("Put*Configuration", "change a setting of the whole account"),
        Danger {
            action: "RequestCertificate",
            when: |input, _| input["Options"]["Export"] == "ENABLED",
            would: "buy an exportable certificate",
        },
    ],
    // The model's patterns for these look ahead, or differ from what the service takes.
    unchecked: &["DomainName", "SubjectAlternativeNames", "ValidationDomain"],
    timings: &[&validation::RECORDS_SHOWN, &validation::ISSUE, &usage::RELEASE],
    quotas: &[&certificate::QUOTA, &certificate::NAMES_QUOTA],
    ..Service::PLAIN
};

fn invalid<T>(message: impl Into<String>) -> Outcome<T> {
    refuse(SERVICE.invalid, message)
}
