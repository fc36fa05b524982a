//! Distributions. Every change takes minutes to deploy, and only one that is disabled and deployed can be deleted.

use super::*;

pub static KIND: Kind = Kind {
    name: "cloudfront_distribution",
    service: "cloudfront",
    scope: Scope::Account,
    id: Id {
        chosen_by: Chooser::Cloud,
        named: Naming::At(&["DistributionId", "Id", "Distribution.Id", "Resource"]),
        arn: "cloudfront::{account}:distribution/{id}",
        input: |it| json!({"Id": it.id}),
        stamp_at: Some("Distribution.Id"),
        ..Id::NAME
    },
    create: Create { actions: &["CreateDistributionWithTags"], ..Create::PLAIN },
    read: Read {
        action: "GetDistribution",
        missing: Refusal { code: "NoSuchDistribution", message: "The specified distribution does not exist." },
        also_missing: NO_SUCH_RESOURCE,
        ..Read::PLAIN
    },
    list: List { action: "ListDistributions", at: "DistributionList.Items", ..List::PLAIN },
    tags: Some(Tags { on_create: "DistributionConfigWithTags.Tags.Items", ..TAGS }),
    changes: &["CreateInvalidation", "UpdateDistribution"],
    lookups: &["GetDistributionConfig", "GetInvalidation", "ListInvalidations"],
    parts: &[MONITORING],
    uses: USES,
    delete: Delete {
        actions: &["DeleteDistribution"],
        input: Some(version::quoting),
        first: &[Clear { list: "GetDistributionConfig", remove: "UpdateDistribution", inputs: disabling }],
        ..Delete::PLAIN
    },
    example: Example { needs: &[], input: example },
    embedded: Rules {
        make,
        change,
        delete,
        show: config::show,
        listed: |_, distribution, _| Some(path::merged(distribution.fields.clone(), config::of(distribution))),
        quota: Some(&QUOTA),
        handlers: &[
            ("CreateInvalidation", invalidation::create),
            ("GetInvalidation", invalidation::get),
            ("ListInvalidations", invalidation::list),
        ],
        ..Rules::PLAIN
    },
    ..Kind::PLAIN
};

#[rustfmt::skip]
const USES: &[Use] = &[
    Use { kind: "acm_certificate", named: Naming::At(&["Distribution.DistributionConfig.ViewerCertificate.ACMCertificateArn"]) },
    Use { kind: "wafv2_web_acl", named: Naming::At(&["Distribution.DistributionConfig.WebACLId"]) },
    Use { kind: "cloudfront_cache_policy", named: Naming::Found(|it, _| in_behaviours(it, "CachePolicyId")) },
    Use { kind: "cloudfront_origin_request_policy", named: Naming::Found(|it, _| in_behaviours(it, "OriginRequestPolicyId")) },
    Use { kind: "cloudfront_response_headers_policy", named: Naming::Found(|it, _| in_behaviours(it, "ResponseHeadersPolicyId")) },
    Use { kind: "cloudfront_key_group", named: Naming::Found(|it, _| in_behaviours(it, "TrustedKeyGroups.Items")) },
    Use { kind: "cloudfront_function", named: Naming::Found(|it, _| in_behaviours(it, behaviour::FUNCTIONS)) },
    Use { kind: "lambda_function", named: Naming::Found(|it, _| in_behaviours(it, behaviour::EDGE_FUNCTIONS)) },
    Use { kind: "cloudfront_origin_access_control", named: Naming::Found(|it, _| in_origins(it, "OriginAccessControlId")) },
    Use { kind: "cloudfront_origin_access_identity", named: Naming::Found(|it, _| in_origins(it, behaviour::IDENTITY)) },
    Use { kind: "cloudfront_vpc_origin", named: Naming::Found(|it, _| in_origins(it, "VpcOriginConfig.VpcOriginId")) },
];

const MONITORING: Part = Part {
    name: "cloudfront_monitoring_subscription",
    put: "CreateMonitoringSubscription",
    get: Some("GetMonitoringSubscription"),
    remove: Some("DeleteMonitoringSubscription"),
    absent: Absent::Refused(Refusal {
        code: "NoSuchMonitoringSubscription",
        message: "A monitoring subscription does not exist for the specified distribution.",
    }),
    ..Part::PLAIN
};

pub static DEPLOY: Timing = Timing::seconds("cloudfront_distribution_deploy", 4 * 60);
pub static QUOTA: Quota = Quota {
    name: "cloudfront_distribution",
    usual: 500,
    code: "TooManyDistributions",
    message: "Processing your request would cause you to exceed the maximum number of distributions allowed.",
};
const TAKEN: Refusal = Refusal {
    code: "DistributionAlreadyExists",
    message: "The caller reference that you are using to create a distribution is associated with another distribution.",
};
const CONFIG: &str = "DistributionConfig";
const LONGEST_COMMENT: usize = 128;

fn in_behaviours(description: &Value, at: &str) -> Vec<String> {
    behaviour::all(&description["Distribution"][CONFIG]).into_iter().flat_map(|own| path::texts(own, at)).collect()
}

/// An identity is written as a path that ends in its id.
fn in_origins(description: &Value, at: &str) -> Vec<String> {
    let found = path::texts(&description["Distribution"][CONFIG], &format!("Origins.Items.{at}"));
    found.iter().map(|own| own.trim_start_matches(behaviour::IDENTITY_START).into()).collect()
}

fn disabling(it: &Target, page: &Value) -> Vec<Value> {
    let disabled = path::merged(page[CONFIG].clone(), &json!({"Enabled": false}));
    let input = json!({"Id": it.id, "IfMatch": page["ETag"], CONFIG: disabled});
    Vec::from_iter((page[CONFIG]["Enabled"] == true).then_some(input))
}

fn example(given: &Given) -> Value {
    let web = json!({"HTTPPort": 80, "HTTPSPort": 443, "OriginProtocolPolicy": "https-only"});
    let origin = json!({"Id": "web", "DomainName": "origin.example.org", "CustomOriginConfig": web});
    let behaviour = json!({
        "TargetOriginId": "web", "ViewerProtocolPolicy": "https-only", "MinTTL": 0,
        "ForwardedValues": {"QueryString": false, "Cookies": {"Forward": "none"}},
    });
    let settings = json!({
        "CallerReference": given.name, "Comment": "", "Enabled": false,
        "Origins": counted([origin]), "DefaultCacheBehavior": behaviour,
    });
    json!({"DistributionConfigWithTags": {CONFIG: settings, "Tags": {}}})
}

fn make(scene: &mut Scene, distribution: &mut Record, input: &Value) -> Outcome<()> {
    distribution.fields = json!({CONFIG: input["DistributionConfigWithTags"][CONFIG]});
    config::unique(scene, distribution, "CallerReference", TAKEN)?;
    let purpose = format!("distribution {}", config::of(distribution)["DefaultCacheBehavior"]["TargetOriginId"]);
    distribution.id = new_id(scene, 'E', &purpose);
    let host = format!("{}.cloudfront.net", new_id(scene, 'd', &distribution.id).to_lowercase());
    distribution.set(json!({
        "Id": distribution.id, "ARN": scene.arn(distribution), "DomainName": host, "InProgressInvalidationBatches": 0,
    }));
    deploy(scene, distribution)
}

fn change(scene: &mut Scene, distribution: &mut Record, input: &Value) -> Outcome<()> {
    version::check(distribution, input)?;
    let old = scene.named(&KIND, input)?.clone();
    if config::of(&old)["CallerReference"] != config::of(distribution)["CallerReference"] {
        return refuse("IllegalUpdate", "Origin and CallerReference cannot be updated.");
    }
    deploy(scene, distribution)?;
    if viewer::certificate(&old) != viewer::certificate(distribution) {
        viewer::release_certificate(scene, &old);
    }
    Ok(())
}

fn deploy(scene: &mut Scene, distribution: &mut Record) -> Outcome<()> {
    let none = counted([""; 0]);
    let defaults = json!({
        "Aliases": none, "OriginGroups": none, "CacheBehaviors": none, "CustomErrorResponses": none,
        "DefaultRootObject": "", "PriceClass": "PriceClass_All", "WebACLId": "", "HttpVersion": "http2",
        "IsIPV6Enabled": true, "Staging": false, "ContinuousDeploymentPolicyId": "",
        "Logging": {"Enabled": false, "IncludeCookies": false, "Bucket": "", "Prefix": ""},
        "Restrictions": {"GeoRestriction": {"RestrictionType": "none", "Quantity": 0}},
        "ViewerCertificate": {"CloudFrontDefaultCertificate": true},
    });
    let mut settings = path::merged(defaults, config::of(distribution));
    if settings["Comment"].as_str().is_some_and(|comment| comment.chars().count() > LONGEST_COMMENT) {
        return invalid("The parameter Comment is too big.");
    }
    behaviour::settle_all(scene, &mut settings)?;
    viewer::settle(scene, &distribution.id, &mut settings)?;
    distribution.set(json!({CONFIG: settings}));
    check_references(scene, distribution)?;
    let groups = in_behaviours(&scene.show(distribution), "TrustedKeyGroups.Items");
    let trusted = scene
        .all(&key_group::KIND)
        .filter(|group| groups.contains(&group.id))
        .map(|group| json!({"KeyGroupId": group.id, "KeyPairIds": counted(path::texts(config::of(group), "Items"))}));
    distribution.set(json!({
        "Status": "InProgress", "ActiveTrustedSigners": {"Enabled": false, "Quantity": 0},
        "ActiveTrustedKeyGroups": path::merged(counted(trusted), &json!({"Enabled": !groups.is_empty()})),
    }));
    version::renew(scene, distribution);
    scene.cancel_transitions(distribution);
    scene.after(scene.duration(&DEPLOY), distribution, |_, own| own.set(json!({"Status": "Deployed"})));
    Ok(())
}

fn check_references(scene: &Scene, distribution: &Record) -> Outcome<()> {
    let shown = scene.show(distribution);
    for (used, kind) in USES.iter().filter_map(|used| Some((used, KINDS.iter().find(|kind| kind.name == used.kind)?))) {
        if used.named.references(&shown, &scene.place).iter().any(|own| scene.referred(kind, own).is_none()) {
            let code = match kind.name {
                "cloudfront_key_group" => "TrustedKeyGroupDoesNotExist",
                "cloudfront_origin_access_control" => "InvalidOriginAccessControl",
                "cloudfront_origin_access_identity" => "InvalidOriginAccessIdentity",
                _ => kind.read.missing.code,
            };
            return refuse(code, kind.read.missing.message);
        }
    }
    Ok(())
}

fn delete(scene: &mut Scene, distribution: &mut Record, input: &Value) -> Outcome<Afterwards> {
    version::check(distribution, input)?;
    if config::of(distribution)["Enabled"] == true || distribution.text("Status") != "Deployed" {
        return refuse("DistributionNotDisabled", "The distribution you are trying to delete has not been disabled.");
    }
    viewer::release_certificate(scene, distribution);
    Ok(Afterwards::Gone)
}
