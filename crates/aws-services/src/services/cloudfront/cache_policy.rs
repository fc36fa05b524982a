//! Cache policies. CloudFront chooses the id, but the name must be free.

use super::*;

pub static KIND: Kind = Kind {
    name: "cloudfront_cache_policy",
    example: Example { needs: &[], input: |given| json!({"CachePolicyConfig": {"Name": given.name, "MinTTL": 1}}) },
    embedded: Rules {
        make: write,
        change: write,
        delete: |scene, policy, input| version::release(scene, policy, input, IN_USE),
        ..config::RULES
    },
    ..configured! {
        noun: "CachePolicy",
        arn: "cache-policy",
        missing: Refusal { code: "NoSuchCachePolicy", message: "The specified cache policy does not exist." },
        list: "ListCachePolicies",
        items: "CachePolicyList.Items",
    }
};

pub static QUOTA: Quota = Quota {
    name: "cloudfront_cache_policy",
    usual: 20,
    code: "TooManyCachePolicies",
    message: "You have reached the maximum of {limit} cache policies for this account.",
};
const TAKEN: Refusal = Refusal {
    code: "CachePolicyAlreadyExists",
    message: "Another cache policy with the same name already exists within the aws account.",
};
const IN_USE: Refusal = Refusal {
    code: "CachePolicyInUse",
    message: "The specified cache policy is currently associated with a cache behavior.",
};
pub(super) const CACHE_KEY: &str = "ParametersInCacheKeyAndForwardedToOrigin";
pub(super) const DAY: i64 = 86_400;
pub(super) const YEAR: i64 = 365 * DAY;

fn write(scene: &mut Scene, policy: &mut Record, input: &Value) -> Outcome<()> {
    config::write_policy(scene, policy, input, &QUOTA, TAKEN)?;
    let given = config::of(policy).clone();
    let least = given["MinTTL"].as_i64().unwrap_or_default();
    let usual = given["DefaultTTL"].as_i64().unwrap_or(least.max(DAY));
    let most = given["MaxTTL"].as_i64().unwrap_or(usual.max(YEAR));
    if least > usual || usual > most {
        return invalid("The parameter DefaultTTL must be between MinTTL and MaxTTL.");
    }
    let key = &given[CACHE_KEY];
    config::check_selections(key)?;
    let behaviours =
        ["HeadersConfig.HeaderBehavior", "CookiesConfig.CookieBehavior", "QueryStringsConfig.QueryStringBehavior"];
    let varies = |at: &&str| path::text(key, at).is_some_and(|own| own != "none") || *path::at(key, at) == true;
    let encodings = ["EnableAcceptEncodingGzip", "EnableAcceptEncodingBrotli"];
    if let Some(at) = behaviours.into_iter().chain(encodings).find(varies).filter(|_| most == 0) {
        let member = at.rsplit('.').next().unwrap_or(at);
        return invalid(format!("The parameter {member} is invalid for policy with caching disabled."));
    }
    policy.fields["CachePolicyConfig"] = path::merged(given, &json!({"DefaultTTL": usual, "MaxTTL": most}));
    Ok(())
}
