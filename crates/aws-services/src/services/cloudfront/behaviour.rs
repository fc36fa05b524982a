//! A distribution's origins, and the cache behaviours that lead to them.

use itertools::Itertools;

use super::cache_policy::{DAY, YEAR};
use super::*;

pub const FUNCTIONS: &str = "FunctionAssociations.Items.FunctionARN";
pub const EDGE_FUNCTIONS: &str = "LambdaFunctionAssociations.Items.LambdaFunctionARN";
pub const IDENTITY: &str = "S3OriginConfig.OriginAccessIdentity";
pub const IDENTITY_START: &str = "origin-access-identity/cloudfront/";
const METHOD_SETS: [&str; 3] = ["GET HEAD", "GET HEAD OPTIONS", "DELETE GET HEAD OPTIONS PATCH POST PUT"];

pub fn all(settings: &Value) -> Vec<&Value> {
    ["DefaultCacheBehavior", "CacheBehaviors.Items"].into_iter().flat_map(|at| path::items(settings, at)).collect()
}

fn items_mut<'a>(settings: &'a mut Value, list: &str) -> impl Iterator<Item = &'a mut Value> + use<'a> {
    settings[list].get_mut("Items").and_then(Value::as_array_mut).into_iter().flatten()
}

pub fn settle_all(scene: &Scene, settings: &mut Value) -> Outcome<()> {
    items_mut(settings, "Origins").try_for_each(settle_origin)?;
    let origins = path::texts(settings, "Origins.Items.Id");
    let targets = [origins.clone(), path::texts(settings, "OriginGroups.Items.Id")].concat();
    if !targets.iter().all_unique() {
        return invalid("The parameter Origin ID must be unique.");
    }
    let members = path::texts(settings, "OriginGroups.Items.Members.Items.OriginId");
    let has_target = |behaviour: &&Value| targets.iter().any(|id| behaviour["TargetOriginId"] == **id);
    if !all(settings).iter().all(has_target) || !members.iter().all(|id| origins.contains(id)) {
        return refuse("NoSuchOrigin", "One or more of your origins or origin groups do not exist.");
    }
    if !path::texts(settings, "CacheBehaviors.Items.PathPattern").iter().all_unique() {
        return invalid("The parameter PathPattern must be unique among cache behaviors.");
    }
    settle(scene, &mut settings["DefaultCacheBehavior"])?;
    items_mut(settings, "CacheBehaviors").try_for_each(|behaviour| settle(scene, behaviour))?;
    items_mut(settings, "CustomErrorResponses").try_for_each(|page| check_error_page(page))
}

fn settle_origin(origin: &mut Value) -> Outcome<()> {
    let has = |at| path::text(origin, at).is_some();
    if path::text(origin, "DomainName").is_none_or(|host| host.contains([':', '/'])) {
        return invalid("The parameter origin name must be a domain name.");
    }
    if path::text(origin, "OriginPath").is_some_and(|own| !own.starts_with('/') || own.ends_with('/')) {
        return invalid("The parameter originPath can't end with a slash, and must start with one.");
    }
    if has(IDENTITY) && has("OriginAccessControlId") {
        let message = "Cannot use both Origin Access Control and Origin Access Identity on an origin";
        return refuse("IllegalOriginAccessConfiguration", message);
    }
    let sorts = ["S3OriginConfig", "CustomOriginConfig", "VpcOriginConfig"];
    if sorts.iter().filter(|sort| !origin[sort].is_null()).count() != 1 {
        return refuse("InvalidOrigin", "You must specify exactly one of a CustomOrigin, an S3Origin and a VpcOrigin.");
    }
    let defaults = json!({
        "OriginPath": "", "CustomHeaders": {"Quantity": 0}, "ConnectionAttempts": 3, "ConnectionTimeout": 10,
        "OriginShield": {"Enabled": false}, "OriginAccessControlId": "",
    });
    *origin = path::merged(defaults, origin);
    Ok(())
}

fn settle(scene: &Scene, behaviour: &mut Value) -> Outcome<()> {
    let (none, nobody, reads) =
        (json!({"Quantity": 0}), json!({"Enabled": false, "Quantity": 0}), counted(["HEAD", "GET"]));
    let mut defaults = json!({
        "TrustedSigners": nobody, "TrustedKeyGroups": nobody, "SmoothStreaming": false, "Compress": false,
        "LambdaFunctionAssociations": none, "FunctionAssociations": none, "FieldLevelEncryptionId": "",
        "AllowedMethods": reads, "GrpcConfig": {"Enabled": false},
    });
    let has = |at| path::text(behaviour, at).is_some();
    match (has("CachePolicyId"), behaviour["ForwardedValues"].is_null()) {
        (true, true) => {}
        (true, false) => {
            return invalid(
                "The parameter ForwardedValues cannot be used when a cache policy is associated to the cache behavior.",
            );
        }
        (false, true) => return invalid("The parameter ForwardedValues is required."),
        (false, false) if has("OriginRequestPolicyId") => {
            return invalid("The parameter OriginRequestPolicyId cannot be used without a cache policy.");
        }
        (false, false) => defaults = path::merged(defaults, &json!({"MinTTL": 0, "DefaultTTL": DAY, "MaxTTL": YEAR})),
    }
    *behaviour = path::merged(defaults, behaviour);
    behaviour["AllowedMethods"] = path::merged(json!({"CachedMethods": reads}), &behaviour["AllowedMethods"]);
    if !["MinTTL", "DefaultTTL", "MaxTTL"].iter().filter_map(|at| behaviour[at].as_i64()).is_sorted() {
        return refuse(
            "InvalidTTLOrder",
            "Your request contains TTLs that are not in order: MinTTL, DefaultTTL, MaxTTL.",
        );
    }
    let methods = path::texts(behaviour, "AllowedMethods.Items").iter().sorted().join(" ");
    if !METHOD_SETS.contains(&&*methods) {
        return invalid(format!("The parameter AllowedMethods must be one of [{}].", METHOD_SETS.join("], [")));
    }
    check_functions(scene, behaviour)
}

fn check_functions(scene: &Scene, behaviour: &Value) -> Outcome<()> {
    let is_live = |arn: &String| scene.referred(&function::KIND, arn).is_some_and(function::is_published);
    if let Some(arn) = path::texts(behaviour, FUNCTIONS).into_iter().find(|arn| !is_live(arn)) {
        return refuse("InvalidFunctionAssociation", format!("The function {arn} was not found or is not published."));
    }
    for arn in path::texts(behaviour, EDGE_FUNCTIONS) {
        let fault = match arn.split(':').collect_vec()[..] {
            [_, _, _, "us-east-1", _, _, _, version] if version.parse::<u32>().is_ok() => continue,
            [_, _, _, "us-east-1", ..] => {
                "The function ARN must reference a specific function version. (The ARN must end with the version number.)"
            }
            _ => "The function must be in region 'us-east-1'.",
        };
        return refuse("InvalidLambdaFunctionAssociation", format!("{fault} ARN: {arn}"));
    }
    Ok(())
}

fn check_error_page(page: &Value) -> Outcome<()> {
    match (path::text(page, "ResponsePagePath"), path::text(page, "ResponseCode")) {
        (Some(at), _) if !at.starts_with('/') => invalid("The parameter ResponsePagePath is invalid."),
        (Some(_), None) | (None, Some(_)) => invalid(
            "Your request must specify both ResponsePagePath and ResponseCode together or both should be empty.",
        ),
        _ => Ok(()),
    }
}
