//! What a regional web ACL protects. An association changes the protected resource, so it is that kind that declares
//! the two calls, and it ends when that resource goes.

use super::*;
use crate::services::{self, apigateway::rest_api};

/// The sweep never disassociates. It deletes the run's own protected resources first, and stops at any other.
pub(super) const USERS: &[Users] = &[
    Users { kind: "lb", action: LIST, input: |it| listing(it, BALANCER), at: "ResourceArns" },
    Users { kind: "cognito_user_pool", action: LIST, input: |it| listing(it, "COGNITO_USER_POOL"), at: "ResourceArns" },
];

const LIST: &str = "ListResourcesForWebACL";
const BALANCER: &str = "APPLICATION_LOAD_BALANCER";
/// By the protected resource's ARN: its type.
const ENTRIES: &str = "associations";

fn listing(acl: &Target, resource_type: &str) -> Value {
    match acl.id.starts_with("regional/") {
        true => json!({"WebACLArn": acl.arn(), "ResourceType": resource_type}),
        false => Value::Null,
    }
}

fn type_of(arn: &str) -> Outcome<&'static str> {
    Ok(match arn.split(':').nth(2).unwrap_or_default() {
        "elasticloadbalancing" if arn.contains(":loadbalancer/app/") => BALANCER,
        "apigateway" if arn.contains("/restapis/") => "API_GATEWAY",
        "appsync" => "APPSYNC",
        "cognito-idp" => "COGNITO_USER_POOL",
        "apprunner" => "APP_RUNNER_SERVICE",
        "ec2" => "VERIFIED_ACCESS_INSTANCE",
        "amplify" => "AMPLIFY",
        _ => return invalid_arn("RESOURCE_ARN", arn),
    })
}

/// What belongs to a service that the embedded cloud lacks is taken to exist.
fn exists(scene: &Scene, arn: &str) -> bool {
    let mut kinds = services::roles(SERVICE.id, "AssociateWebACL").iter().map(|(kind, _)| kind);
    match kinds.find(|kind| kind.id.arn.split(':').next() == arn.split(':').nth(2)) {
        Some(kind) if **kind == rest_api::KIND => {
            scene.referred(kind, arn).is_some_and(|api| rest_api::has_stage(api, arn))
        }
        Some(kind) => scene.referred(kind, arn).is_some_and(|found| scene.arn(found) == arn),
        None => true,
    }
}

/// The ARN and type of each.
pub(super) fn protected<'a>(scene: &'a Scene, acl: &'a Record) -> impl Iterator<Item = (&'a String, &'a Value)> {
    acl.entries(ENTRIES).filter(|(arn, _)| exists(scene, arn))
}

fn resource_in<'a>(scene: &Scene, input: &'a Value) -> Outcome<&'a str> {
    let arn = input["ResourceArn"].as_str().unwrap_or_default();
    type_of(arn)?;
    if exists(scene, arn) { Ok(arn) } else { refuse(MISSING.code, MISSING.message) }
}

fn protector<'a>(scene: &'a Scene, arn: &str) -> Option<&'a Record> {
    scene.all(&web_acl::KIND).find(|acl| acl.part(ENTRIES, arn).is_some())
}

/// It takes the place of the ACL that the resource had.
pub(super) fn add(scene: &mut Scene, input: &Value) -> Outcome {
    let (arn, acl) = (resource_in(scene, input)?, scene.named(&web_acl::KIND, input)?);
    if acl.text("Scope") == CLOUDFRONT {
        return invalid_arn("RESOURCE_ARN", acl.text("ARN"));
    }
    if acl.fields[web_acl::SPREADING] == true {
        return refuse(
            "WAFUnavailableEntityException",
            "AWS WAF couldn’t retrieve the resource that you requested. Retry your request.",
        );
    }
    remove(scene, input)?;
    scene.named_mut(&web_acl::KIND, input)?.entries_mut(ENTRIES).insert(arn.into(), type_of(arn)?.into());
    Ok(json!({}))
}

pub(super) fn remove(scene: &mut Scene, input: &Value) -> Outcome {
    let arn = resource_in(scene, input)?;
    if let Some(mut acl) = protector(scene, arn).cloned() {
        acl.entries_mut(ENTRIES).remove(arn);
        scene.put(acl);
    }
    Ok(json!({}))
}

pub(super) fn get(scene: &mut Scene, input: &Value) -> Outcome {
    Ok(json!({"WebACL": protector(scene, resource_in(scene, input)?).map(|acl| &acl.fields)}))
}

pub(super) fn list(scene: &mut Scene, input: &Value) -> Outcome {
    let (acl, wanted) = (scene.named(&web_acl::KIND, input)?, input["ResourceType"].as_str().unwrap_or(BALANCER));
    let arns = protected(scene, acl).filter(|(_, own)| *own == wanted).map(|(arn, _)| arn);
    Ok(json!({"ResourceArns": arns.collect::<Vec<_>>()}))
}
