//! Origin request policies.

use super::*;

pub static KIND: Kind = Kind {
    name: "cloudfront_origin_request_policy",
    example: Example {
        needs: &[],
        input: |given| {
            json!({"OriginRequestPolicyConfig": {
                "Name": given.name, "HeadersConfig": {"HeaderBehavior": "none"},
                "CookiesConfig": {"CookieBehavior": "none"}, "QueryStringsConfig": {"QueryStringBehavior": "all"},
            }})
        },
    },
    embedded: Rules {
        make: write,
        change: write,
        delete: |scene, policy, input| version::release(scene, policy, input, IN_USE),
        ..config::RULES
    },
    ..configured! {
        noun: "OriginRequestPolicy",
        arn: "origin-request-policy",
        missing: Refusal {
            code: "NoSuchOriginRequestPolicy",
            message: "The specified origin request policy does not exist.",
        },
        list: "ListOriginRequestPolicies",
        items: "OriginRequestPolicyList.Items",
    }
};

pub static QUOTA: Quota = Quota {
    name: "cloudfront_origin_request_policy",
    usual: 20,
    code: "TooManyOriginRequestPolicies",
    message: "You have reached the maximum of {limit} origin request policies for this account.",
};
const TAKEN: Refusal = Refusal {
    code: "OriginRequestPolicyAlreadyExists",
    message: "Another origin request policy with the same name already exists within the aws account.",
};
const IN_USE: Refusal = Refusal {
    code: "OriginRequestPolicyInUse",
    message: "The specified origin request policy is currently associated with a cache behavior.",
};

fn write(scene: &mut Scene, policy: &mut Record, input: &Value) -> Outcome<()> {
    config::write_policy(scene, policy, input, &QUOTA, TAKEN)?;
    let headers = &config::of(policy)["HeadersConfig"];
    let is_barred = |name: &String| ["authorization", "accept-encoding"].contains(&&*name.to_lowercase());
    match path::texts(headers, "Headers.Items").into_iter().find(is_barred) {
        Some(name) if headers["HeaderBehavior"] == "whitelist" => {
            invalid(format!("The parameter Headers contains {name} that is not allowed."))
        }
        _ => config::check_selections(config::of(policy)),
    }
}
