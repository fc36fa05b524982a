//! What a listener or a rule does with a request.

use itertools::Itertools;

use super::*;

/// The ARNs of the target groups that a listener or a rule forwards to.
pub fn target_groups(route: &Value) -> Vec<String> {
    ["DefaultActions", "Actions"].into_iter().flat_map(|at| path::items(route, at)).flat_map(groups_of).collect()
}

fn groups_of(action: &Value) -> Vec<String> {
    let places = ["TargetGroupArn", "ForwardConfig.TargetGroups.TargetGroupArn"];
    places.into_iter().flat_map(|at| path::texts(action, at)).unique().collect()
}

/// The actions as reads show them.
pub fn checked(scene: &Scene, listener: &Record, actions: &Value) -> Outcome {
    let actions = path::items(actions, "");
    let ends = |action: &&&Value| matches!(action["Type"].as_str(), Some("forward" | "redirect" | "fixed-response"));
    if actions.iter().filter(ends).count() != 1 {
        let message = "Exactly one of the actions must be of type 'forward', 'redirect' or 'fixed-response'";
        return refuse("InvalidLoadBalancerAction", message);
    }
    actions.into_iter().map(|action| check_one(scene, listener, action.clone())).collect()
}

fn check_one(scene: &Scene, listener: &Record, mut action: Value) -> Outcome {
    let (kind, protocol) = (action["Type"].as_str().unwrap_or_default().to_owned(), listener.text("Protocol"));
    let session = json!({
        "SessionCookieName": "AWSELBAuthSessionCookie", "Scope": "openid", "SessionTimeout": 604_800,
        "OnUnauthenticatedRequest": "authenticate",
    });
    let (member, needs, defaults) = match &*kind {
        "forward" => return forward(scene, listener, action),
        "redirect" => (
            "RedirectConfig",
            "HTTP",
            json!({"Protocol": "#{protocol}", "Port": "#{port}", "Host": "#{host}", "Path": "/#{path}", "Query": "#{query}"}),
        ),
        "fixed-response" => ("FixedResponseConfig", "HTTP", json!({})),
        "authenticate-oidc" => ("AuthenticateOidcConfig", "HTTPS", session),
        "authenticate-cognito" => ("AuthenticateCognitoConfig", "HTTPS", session),
        _ => ("JwtValidationConfig", "HTTPS", json!({})),
    };
    if !protocol.starts_with(needs) {
        return refuse(
            "InvalidLoadBalancerAction",
            format!("Actions of type '{kind}' are supported only on {needs} listeners"),
        );
    }
    if action[member].is_null() {
        return invalid(format!("Actions of type '{kind}' must have a {member}"));
    }
    let config = path::merged(defaults.clone(), &action[member]);
    if kind == "redirect" && ["Protocol", "Port", "Host", "Path"].iter().all(|part| config[part] == defaults[part]) {
        return refuse(
            "InvalidLoadBalancerAction",
            "The redirect configuration is not valid because it creates a loop.",
        );
    }
    if kind == "redirect" && protocol == "HTTPS" && config["Protocol"] == "HTTP" {
        return refuse("InvalidLoadBalancerAction", "You cannot redirect HTTPS to HTTP.");
    }
    action[member] = path::merged(config, &json!({"ClientSecret": null, "UseExistingClientSecret": null}));
    Ok(action)
}

/// A single group is shown in both of the places that can name it.
fn forward(scene: &Scene, listener: &Record, mut action: Value) -> Outcome {
    let groups = groups_of(&action);
    if groups.is_empty() {
        return invalid("A target group ARN must be specified");
    }
    if groups.len() > 1 && !action["TargetGroupArn"].is_null() {
        return invalid("You cannot specify both a target group ARN and a forward configuration with other groups");
    }
    groups.iter().try_for_each(|arn| check_group(scene, listener, arn))?;
    let given = path::items(&action, "ForwardConfig.TargetGroups");
    let weighed = groups.iter().map(|arn| {
        let weight = given.iter().find(|own| own["TargetGroupArn"] == *arn).and_then(|own| own["Weight"].as_u64());
        json!({"TargetGroupArn": arn, "Weight": weight.unwrap_or(1)})
    });
    let stickiness = path::items(&action, "ForwardConfig.TargetGroupStickinessConfig").pop().cloned();
    action["ForwardConfig"] = json!({
        "TargetGroups": weighed.collect_vec(), "TargetGroupStickinessConfig": stickiness.unwrap_or(json!({"Enabled": false})),
    });
    action["TargetGroupArn"] = groups.into_iter().exactly_one().ok().into();
    Ok(action)
}

fn check_group(scene: &Scene, listener: &Record, arn: &str) -> Outcome<()> {
    let (group, balancer) =
        (with_arn(scene, &target_group::KIND, arn)?, scene.named(&balancer::KIND, &listener.fields)?);
    let fits = match (listener.text("Protocol"), group.text("Protocol")) {
        ("HTTP" | "HTTPS", own) => matches!(own, "HTTP" | "HTTPS" | ""),
        ("TCP", own) => matches!(own, "TCP" | "TCP_UDP"),
        ("TLS", own) => matches!(own, "TCP" | "TLS"),
        ("UDP", own) => matches!(own, "UDP" | "TCP_UDP"),
        ("", own) => own == "GENEVE",
        (listening, own) => listening == own,
    };
    if !fits {
        let message = format!("The listener and the following target groups have incompatible protocols: {arn}");
        return refuse("IncompatibleProtocols", message);
    }
    if !["", balancer.text("VpcId")].contains(&group.text("VpcId")) {
        return misconfigured(format!(
            "The following target groups are in a different VPC than load balancer '{}': {arn}",
            scene.arn(balancer)
        ));
    }
    if target_group::balancers(scene, group).iter().any(|other| other != listener.text("LoadBalancerArn")) {
        let message =
            format!("The following target groups cannot be associated with more than one load balancer: {arn}");
        return refuse("TargetGroupAssociationLimit", message);
    }
    Ok(())
}
