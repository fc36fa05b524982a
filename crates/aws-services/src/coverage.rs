//! Which of Terraform's types work, going by the catalogue.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use chaos_core::cloud::Covered;

use crate::{ec2, services};

/// The provider answers these itself, or with STS.
#[rustfmt::skip]
const GENERAL_DATA_SOURCES: &[&str] = &[
    "arn", "billing_service_account", "caller_identity", "cloudtrail_service_account", "default_tags",
    "elb_hosted_zone_id", "elb_service_account", "iam_policy_document", "lb_hosted_zone_id", "partition", "region",
    "service", "service_principal",
];

fn prefixed<'a>(names: impl IntoIterator<Item = &'a str>) -> BTreeSet<String> {
    names.into_iter().map(|name| format!("aws_{name}")).collect()
}

/// By service.
pub fn covered() -> Vec<Covered> {
    let of_ec2 = ec2::kinds::ALL.iter().map(|kind| kind.name).chain(ec2::types::OTHER_TYPES.iter().copied());
    let mut all = vec![
        Covered {
            service: "general",
            resources: BTreeSet::new(),
            data_sources: prefixed(GENERAL_DATA_SOURCES.iter().copied()),
        },
        Covered {
            service: "ec2",
            resources: prefixed(of_ec2),
            data_sources: prefixed(ec2::types::DATA_SOURCES.iter().copied()),
        },
    ];
    all.extend(services::ALL.iter().map(|service| {
        let declared = service.kinds.iter().flat_map(|kind| kind.parts.iter().map(|part| part.name).chain([kind.name]));
        let resources = prefixed(declared.chain(service.other_types.iter().copied()));
        Covered { service: service.id, resources, data_sources: prefixed(service.data_sources.iter().copied()) }
    }));
    all
}

/// Whether a type such as `aws_vpc` works, as a resource or as a data source.
pub fn supports(name: &str, is_data_source: bool) -> bool {
    static COVERED: LazyLock<Vec<Covered>> = LazyLock::new(covered);
    // The provider has two names for each type of a load balancer.
    let name = name.replacen("aws_alb", "aws_lb", 1);
    COVERED.iter().any(|own| if is_data_source { &own.data_sources } else { &own.resources }.contains(&name))
}
