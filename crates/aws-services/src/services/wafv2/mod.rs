//! WAF: web ACLs, and the groups and sets that their rules refer to. No request is ever inspected.

use super::prelude::*;

mod association;
mod capacity;
mod entity;
mod logging;
mod rules;

kinds! {
    ip_set,
    regex_pattern_set,
    rule_group,
    web_acl,
}

pub static SERVICE: Service = Service {
    id: "wafv2",
    kinds: KINDS,
    other_types: &["wafv2_web_acl_association", "wafv2_web_acl_rule_group_association"],
    data_sources: &["wafv2_ip_set", "wafv2_regex_pattern_set", "wafv2_rule_group", "wafv2_web_acl"],
    reads: &["CheckCapacity"],
    dangers: &[Danger::always("PutPermissionPolicy", "share a rule group with other accounts")],
    reaches: &[Reach { action: "PutLoggingConfiguration", at: &["LoggingConfiguration.LogDestinationConfigs"] }],
    timings: &[&web_acl::PROPAGATION],
    quotas: &[&ip_set::QUOTA, &regex_pattern_set::QUOTA, &rule_group::QUOTA, &web_acl::QUOTA],
    admit: |scene, input| match input["Scope"] == CLOUDFRONT && scene.place.region != CLOUDFRONT_REGION {
        true => invalid("The scope is not valid.", "SCOPE_VALUE", CLOUDFRONT),
        false => Ok(()),
    },
    handlers: &[
        ("AssociateWebACL", association::add),
        ("DisassociateWebACL", association::remove),
        ("GetWebACLForResource", association::get),
        ("ListResourcesForWebACL", association::list),
        ("CheckCapacity", |scene, input| Ok(json!({"Capacity": capacity::of(scene, input)}))),
    ],
    ..Service::PLAIN
};

const CLOUDFRONT: &str = "CLOUDFRONT";
const CLOUDFRONT_REGION: &str = "us-east-1";

const MISSING: Refusal = Refusal {
    code: "WAFNonexistentItemException",
    message: "AWS WAF couldn’t perform the operation because your resource doesn’t exist.",
};
const OVER_LIMIT: Refusal = Refusal {
    code: "WAFLimitsExceededException",
    message: "AWS WAF couldn’t perform the operation because you exceeded your resource limit.",
};

const fn quota(name: &'static str, usual: usize) -> Quota {
    Quota { name, usual, code: OVER_LIMIT.code, message: OVER_LIMIT.message }
}

fn invalid<T>(reason: &str, field: &str, parameter: impl std::fmt::Display) -> Outcome<T> {
    refuse("WAFInvalidParameterException", format!("Error reason: {reason}, field: {field}, parameter: {parameter}"))
}

fn invalid_arn<T>(field: &str, arn: &str) -> Outcome<T> {
    let reason = "The ARN isn't valid. A valid ARN begins with arn: and includes other information separated by \
                  colons or slashes.";
    invalid(reason, field, arn)
}
