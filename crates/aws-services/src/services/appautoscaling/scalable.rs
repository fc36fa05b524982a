//! The resources of other services that a target scales.

use super::*;
use crate::services::{dynamodb, ecs, lambda};

pub const KINDS: &[Use] = &[
    Use { kind: "ecs_service", named: Naming::Found(|target, _| service(target).into_iter().collect()) },
    Use { kind: "dynamodb_table", named: Naming::Found(|target, _| table(target).into_iter().collect()) },
    Use { kind: "lambda_function", named: Naming::Found(|target, _| function(target).into_iter().collect()) },
];

/// A namespace, and the end of the name of its service-linked role.
const ROLES: [(&str, &str); 5] = [
    ("dynamodb", "DynamoDBTable"),
    ("ecs", "ECSService"),
    ("elasticache", "ElastiCacheRG"),
    ("lambda", "LambdaConcurrency"),
    ("rds", "RDSCluster"),
];

fn resource<'a>(target: &'a Value, namespace: &str, prefix: &str) -> Option<&'a str> {
    text(target, "ResourceId").strip_prefix(prefix).filter(|_| target["ServiceNamespace"] == namespace)
}

fn service(target: &Value) -> Option<String> {
    resource(target, "ecs", "service/").map(Into::into)
}

fn table(target: &Value) -> Option<String> {
    resource(target, "dynamodb", "table/")?.split('/').next().map(Into::into)
}

fn function(target: &Value) -> Option<String> {
    resource(target, "lambda", "function:")?.split(':').next().map(Into::into)
}

/// Checks that the resource can be scaled, and brings an ECS service within the target's limits.
pub fn take_over(scene: &mut Scene, target: &mut Record) -> Outcome<()> {
    let (namespace, id) = (target.text("ServiceNamespace"), target.text("ResourceId"));
    let Some((_, role)) = ROLES.iter().find(|(own, _)| *own == namespace) else {
        return not_modelled(format!("scaling in the namespace {namespace}"));
    };
    let find = |kind, id: Option<String>| scene.referred(kind, &id?).map(|found| found.fields.clone());
    match namespace {
        "ecs" => {
            let found = find(&ecs::service::KIND, service(&target.fields));
            let Some(found) = found.filter(|own| own["status"] == "ACTIVE") else {
                return invalid(format!("ECS service doesn't exist: {id}"));
            };
            let (desired, limit) = (found["desiredCount"].as_i64(), |member| target.fields[member].as_i64());
            let within = desired.max(limit("MinCapacity")).min(limit("MaxCapacity"));
            if within != desired {
                let input =
                    json!({"cluster": found["clusterArn"], "service": found["serviceName"], "desiredCount": within});
                scene.call("ecs:UpdateService", &input).or_else(|error| invalid(error.message))?;
            }
        }
        "dynamodb" => match find(&dynamodb::table::KIND, table(&target.fields)) {
            None => return invalid(format!("DynamoDB table does not exist: {id}")),
            Some(found) if found["BillingModeSummary"]["BillingMode"] == "PAY_PER_REQUEST" => {
                return invalid(
                    "Validation failed for scalable target. Reason: PAY_PER_REQUEST table mode is not scalable.",
                );
            }
            Some(_) => {}
        },
        "lambda" if find(&lambda::function::KIND, function(&target.fields)).is_none() => {
            return invalid(format!("Lambda function does not exist: {id}"));
        }
        _ => {}
    }
    // The service-linked role is used whichever role the caller names.
    let name =
        format!("{namespace}.application-autoscaling.amazonaws.com/AWSServiceRoleForApplicationAutoScaling_{role}");
    target.fields["RoleARN"] = scene.place.arn("iam::{account}:role/aws-service-role/{id}", &name).into();
    Ok(())
}
