use chaos_aws_services::catalogue::Given;
use chaos_aws_services::path::{self, text, texts};
use chaos_aws_services::services::cloudfront::distribution;
use serde_json::{Value, json};

use crate::account::Account;

const CREATE: &str = "cloudfront:CreateDistributionWithTags";
const CACHING_OPTIMIZED: &str = "658327ea-f89d-4fab-a63d-7e88639e58f6";

fn account() -> Account {
    let mut account = Account::new();
    account.place.region = "us-east-1".into();
    account
}

/// The input for an enabled distribution, with these paths of its configuration changed.
fn site(name: &str, changes: &[(&str, Value)]) -> Value {
    let given = Given { name: name.into(), place: account().place, made: Vec::new() };
    let mut input = (distribution::KIND.example.input)(&given);
    let settings = path::place(&mut input, "DistributionConfigWithTags.DistributionConfig");
    settings["Enabled"] = true.into();
    changes.iter().for_each(|(at, value)| *path::place(settings, at) = value.clone());
    input
}

fn with_policy(id: &str) -> [(&'static str, Value); 1] {
    [(
        "DefaultCacheBehavior",
        json!({"TargetOriginId": "web", "ViewerProtocolPolicy": "allow-all", "CachePolicyId": id}),
    )]
}

fn with_alias(certificate: &str) -> [(&'static str, Value); 2] {
    [
        ("Aliases", json!({"Quantity": 1, "Items": ["www.example.org"]})),
        ("ViewerCertificate", json!({"ACMCertificateArn": certificate, "SSLSupportMethod": "sni-only"})),
    ]
}

#[test]
fn a_distribution_goes_only_once_it_is_disabled_and_deployed_and_its_last_etag_is_quoted() {
    let mut account = account();
    let made = account.ok(CREATE, site("shop", &[]));
    account.refuses(CREATE, site("shop", &[]), "DistributionAlreadyExists");
    let (id, delete) = (&made["Distribution"]["Id"], "cloudfront:DeleteDistribution");
    assert_eq!(made["Distribution"]["Status"], "InProgress");
    account.wait("5m");
    account.refuses(delete, json!({"Id": id}), "InvalidIfMatchVersion");
    account.refuses(delete, json!({"Id": id, "IfMatch": made["ETag"]}), "DistributionNotDisabled");
    let settings = path::merged(made["Distribution"]["DistributionConfig"].clone(), &json!({"Enabled": false}));
    let disable = json!({"Id": id, "IfMatch": made["ETag"], "DistributionConfig": settings});
    let disabled = account.ok("cloudfront:UpdateDistribution", disable.clone());
    account.refuses("cloudfront:UpdateDistribution", disable, "PreconditionFailed");
    account.refuses(delete, json!({"Id": id, "IfMatch": disabled["ETag"]}), "DistributionNotDisabled");
    account.wait("5m");
    account.ok(delete, json!({"Id": id, "IfMatch": disabled["ETag"]}));
    account.refuses("cloudfront:GetDistribution", json!({"Id": id}), "NoSuchDistribution");
}

#[test]
fn an_alias_belongs_to_one_distribution_and_needs_an_issued_certificate_in_us_east_1() {
    let mut account = Account::new();
    let elsewhere = account.certificate();
    account.place.region = "us-east-1".into();
    let (issued, (_, pending)) = (account.certificate(), account.example("acm_certificate", "www"));
    for changes in [&with_alias(&elsewhere)[..], &with_alias(&pending), &with_alias(&issued)[..1]] {
        account.refuses(CREATE, site("shop", changes), "InvalidViewerCertificate");
    }
    account.ok(CREATE, site("shop", &with_alias(&issued)));
    account.refuses(CREATE, site("twin", &with_alias(&issued)), "CNAMEAlreadyExists");
    account.refuses("acm:DeleteCertificate", json!({"CertificateArn": issued}), "ResourceInUseException");
}

#[test]
fn the_default_certificate_ignores_the_protocol_that_was_asked_for() {
    let viewer = json!({"CloudFrontDefaultCertificate": true, "MinimumProtocolVersion": "TLSv1.2_2021"});
    let made = account().ok(CREATE, site("shop", &[("ViewerCertificate", viewer)]));
    assert_eq!(texts(&made, "Distribution.DistributionConfig.ViewerCertificate.MinimumProtocolVersion"), ["TLSv1"]);
}

#[test]
fn a_configuration_must_agree_with_itself() {
    let mut account = account();
    for (at, value, code) in [
        ("DefaultCacheBehavior.TargetOriginId", json!("other"), "NoSuchOrigin"),
        (
            "DefaultCacheBehavior.CachePolicyId",
            json!(CACHING_OPTIMIZED),
            "InvalidArgument: The parameter ForwardedValues",
        ),
        ("DefaultCacheBehavior.MaxTTL", json!(5), "InvalidTTLOrder"),
        ("DefaultCacheBehavior.ResponseHeadersPolicyId", json!("none"), "NoSuchResponseHeadersPolicy"),
        ("Origins.Quantity", json!(2), "InconsistentQuantities"),
    ] {
        account.refuses(CREATE, site("shop", &[(at, value)]), code);
    }
}

#[test]
fn a_policy_has_a_name_of_its_own_and_stays_while_it_is_used_or_is_awss() {
    let mut account = account();
    let (id, _) = account.example("cloudfront_cache_policy", "pages");
    let again = json!({"CachePolicyConfig": {"Name": "pages", "MinTTL": 0}});
    account.refuses("cloudfront:CreateCachePolicy", again, "CachePolicyAlreadyExists");
    for (policy, code) in [(&*id, "CachePolicyInUse"), (CACHING_OPTIMIZED, "IllegalDelete")] {
        account.ok(CREATE, site(policy, &with_policy(policy)));
        let etag = account.ok("cloudfront:GetCachePolicy", json!({"Id": policy}))["ETag"].take();
        account.refuses("cloudfront:DeleteCachePolicy", json!({"Id": policy, "IfMatch": etag}), code);
    }
    let own = account.ok("cloudfront:ListCachePolicies", json!({"Type": "custom"}));
    assert_eq!(texts(&own, "CachePolicyList.Items.CachePolicy.Id"), [id]);
}

#[test]
fn a_function_is_used_only_once_published_and_its_live_stage_keeps_the_published_code() {
    let mut account = account();
    let (name, arn) = account.example("cloudfront_function", "rewrite");
    let uses = json!({"Quantity": 1, "Items": [{"FunctionARN": arn, "EventType": "viewer-request"}]});
    let input = site("shop", &[("DefaultCacheBehavior.FunctionAssociations", uses)]);
    account.refuses(CREATE, input.clone(), "InvalidFunctionAssociation");
    let live = json!({"Name": name, "Stage": "LIVE"});
    account.refuses("cloudfront:GetFunction", live.clone(), "NoSuchFunctionExists");
    let first = account.ok("cloudfront:GetFunction", json!({"Name": name}));
    account.ok("cloudfront:PublishFunction", json!({"Name": name, "IfMatch": first["ETag"]}));
    account.ok(CREATE, input);
    let settings = json!({"Comment": "", "Runtime": "cloudfront-js-2.0"});
    let update = json!({"Name": name, "IfMatch": first["ETag"], "FunctionConfig": settings, "FunctionCode": "Ly8="});
    let etag = text(&account.ok("cloudfront:UpdateFunction", update), "ETag");
    assert_eq!(account.ok("cloudfront:GetFunction", live)["FunctionCode"], first["FunctionCode"]);
    account.refuses("cloudfront:DeleteFunction", json!({"Name": name, "IfMatch": etag}), "FunctionInUse");
}

#[test]
fn an_invalidation_completes_after_a_while() {
    let mut account = account();
    let (id, _) = account.example("cloudfront_distribution", "shop");
    let batch = json!({"CallerReference": "one", "Paths": {"Quantity": 1, "Items": ["/*"]}});
    let made = account.ok("cloudfront:CreateInvalidation", json!({"DistributionId": id, "InvalidationBatch": batch}));
    assert_eq!(made["Invalidation"]["Status"], "InProgress");
    account.wait("1m");
    let read =
        account.ok("cloudfront:GetInvalidation", json!({"DistributionId": id, "Id": made["Invalidation"]["Id"]}));
    assert_eq!(read["Invalidation"]["Status"], "Completed");
}
