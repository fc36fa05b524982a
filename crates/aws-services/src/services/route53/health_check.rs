//! Health checks. Their caller reference is a token, and stays taken after a delete.

use std::collections::HashSet;

use super::*;

pub static KIND: Kind = Kind {
    name: "route53_health_check",
    service: "route53",
    scope: Scope::Account,
    id: Id {
        chosen_by: Chooser::Cloud,
        named: Naming::Found(|value, place| references(value, place, "healthcheck", &["HealthCheckId", "Id"])),
        arn: "route53:::healthcheck/{id}",
        input: |it| json!({"HealthCheckId": it.id}),
        stamp_at: Some("CallerReference"),
        ..Id::NAME
    },
    create: Create {
        actions: &["CreateHealthCheck"],
        made_at: "HealthCheck",
        token: Some("CallerReference"),
        ..Create::PLAIN
    },
    read: Read {
        action: "GetHealthCheck",
        at: "HealthCheck",
        missing: Refusal { code: "NoSuchHealthCheck", message: "A health check with id {id} does not exist." },
        ..Read::PLAIN
    },
    list: List {
        action: "ListHealthChecks",
        at: "HealthChecks",
        keeps: |check, _| check["LinkedService"].is_null(),
        ..List::PLAIN
    },
    tags: Some(Tags { input: Some(|it| json!({"ResourceType": "healthcheck", "ResourceId": it.id})), ..TAGS }),
    changes: &["UpdateHealthCheck"],
    uses: &[Use { kind: "route53_health_check", named: Naming::At(&[CHILDREN]) }],
    delete: Delete { actions: &["DeleteHealthCheck"], ..Delete::PLAIN },
    monthly_usd: 0.5,
    example: Example {
        needs: &[],
        input: |given| {
            let config = json!({"Type": "HTTPS", "FullyQualifiedDomainName": "www.example.org"});
            json!({"CallerReference": given.name, "HealthCheckConfig": config})
        },
    },
    embedded: Rules { make, delete, quota: Some(&QUOTA), handlers: &[("UpdateHealthCheck", update)], ..Rules::PLAIN },
    ..Kind::PLAIN
};

const CHILDREN: &str = "HealthCheckConfig.ChildHealthChecks";

pub static QUOTA: Quota = Quota {
    name: "route53_health_check",
    usual: 200,
    code: "TooManyHealthChecks",
    message: "Limits Exceeded: MAX_HEALTH_CHECKS_BY_OWNER - the limit is {limit}",
};

#[derive(Clone, Default)]
struct CallerReferences(HashSet<String>);

fn make(scene: &mut Scene, check: &mut Record, input: &Value) -> Outcome<()> {
    let config = settled(scene, &input["HealthCheckConfig"])?;
    if !scene.account_state::<CallerReferences>().0.insert(check.text("CallerReference").into()) {
        let message = "A different health check has already been created with the specified caller reference.";
        return refuse("HealthCheckAlreadyExists", message);
    }
    check.id = scene.uuid("health check");
    check.set(json!({"Id": check.id, "HealthCheckConfig": config, "HealthCheckVersion": 1}));
    Ok(())
}

/// The configuration with its type's defaults.
fn settled(scene: &Scene, config: &Value) -> Outcome {
    let (kind, has) = (record_set::text(config, "Type"), |at| path::text(config, at).is_some());
    let defaults = match kind {
        "RECOVERY_CONTROL" => return not_modelled("routing controls"),
        "CALCULATED" => {
            let children = path::values(config, "ChildHealthChecks");
            if let Some(child) = children.into_iter().find(|child| scene.named(&KIND, child).is_err()) {
                return invalid(format!("Invalid parameter : Child health check {child} does not exist"));
            }
            json!({"HealthThreshold": 0})
        }
        "CLOUDWATCH_METRIC" if !has("AlarmIdentifier.Name") => {
            return invalid("Invalid request: Missing field 'AlarmIdentifier'");
        }
        "CLOUDWATCH_METRIC" => json!({"InsufficientDataHealthStatus": "LastKnownStatus"}),
        _ if !has("IPAddress") && !has("FullyQualifiedDomainName") => {
            return invalid("Invalid request: Expected at least one of [IPAddress, FullyQualifiedDomainName]");
        }
        _ if kind.ends_with("STR_MATCH") && !has("SearchString") => {
            return invalid("Invalid request: Missing field 'SearchString'");
        }
        "TCP" if config["Port"].is_null() || has("ResourcePath") => {
            return invalid("Invalid parameter : TCP health checks need a port, and take no resource path");
        }
        _ => {
            let is_secure = kind.starts_with("HTTPS");
            json!({
                "Port": if is_secure { 443 } else { 80 }, "EnableSNI": is_secure, "RequestInterval": 30,
                "FailureThreshold": 3, "MeasureLatency": false,
            })
        }
    };
    Ok(path::merged(path::merged(defaults, &json!({"Inverted": false, "Disabled": false})), config))
}

fn update(scene: &mut Scene, input: &Value) -> Outcome {
    let mut check = scene.named(&KIND, input)?.clone();
    let version = check.fields["HealthCheckVersion"].as_u64().unwrap_or_default();
    if input["HealthCheckVersion"].as_u64().is_some_and(|asked| asked != version) {
        return refuse("HealthCheckVersionMismatch", format!("The health check is at version {version}."));
    }
    let mut config = check.fields["HealthCheckConfig"].clone();
    path::texts(input, "ResetElements").iter().for_each(|member| config[member] = Value::Null);
    let config = settled(scene, &path::merged(config, input))?;
    check.set(json!({"HealthCheckConfig": config, "HealthCheckVersion": version + 1}));
    let reply = json!({"HealthCheck": check.fields});
    scene.put(check);
    Ok(reply)
}

fn delete(scene: &mut Scene, check: &mut Record, _: &Value) -> Outcome<Afterwards> {
    match scene.all(&KIND).find(|parent| path::texts(&parent.fields, CHILDREN).contains(&check.id)) {
        Some(parent) => invalid(format!(
            "Invalid parameter : Health check {} is still referenced from parent health check(s): {}",
            check.id, parent.id
        )),
        None => Ok(Afterwards::Gone),
    }
}
