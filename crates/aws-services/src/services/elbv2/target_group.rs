//! Target groups. They outlive their balancer, and cannot be deleted while a listener or a rule forwards to them.

use itertools::Itertools;

use super::*;

pub static KIND: Kind = Kind {
    name: "lb_target_group",
    service: "elbv2",
    id: Id {
        named: Naming::At(&["TargetGroupArn", "TargetGroupArns", "ResourceArns", "Names", "Name"]),
        of_reference: Some(|reference, place| name_in(&KIND, reference, place)),
        arn: "elasticloadbalancing:{region}:{account}:targetgroup/{id}",
        arn_at: Some("TargetGroupArn"),
        input: |it| json!({"TargetGroupArn": it.arn()}),
        stamp_at: Some("TargetGroupArn"),
        ..Id::NAME
    },
    create: Create {
        actions: &["CreateTargetGroup"],
        made_at: "TargetGroups",
        repeat: |_, _| Repeat::Adopts,
        ..Create::PLAIN
    },
    read: Read {
        action: "DescribeTargetGroups",
        input: Some(|it| json!({"Names": [it.id]})),
        at: "TargetGroups",
        missing: Refusal { code: "TargetGroupNotFound", message: "One or more target groups not found" },
        ..Read::PLAIN
    },
    list: List { action: "DescribeTargetGroups", at: "TargetGroups", ..List::PLAIN },
    tags: Some(TAGS),
    changes: &["DeregisterTargets", "ModifyTargetGroup", "ModifyTargetGroupAttributes", "RegisterTargets"],
    lookups: &["DescribeTargetGroupAttributes", "DescribeTargetHealth"],
    delete: Delete { actions: &["DeleteTargetGroup"], ..Delete::PLAIN },
    example: Example {
        needs: &[NETWORK],
        input: |given| json!({"Name": given.name, "TargetType": "ip", "Protocol": "HTTP", "Port": 80, "VpcId": given.id("vpc")}),
    },
    embedded: Rules {
        make,
        adopt: |_, group, input| match SETTINGS.iter().all(|own| with_defaults(input)[own] == group.fields[own]) {
            true => Ok(()),
            false => refuse(
                "DuplicateTargetGroupName",
                format!("A target group with the same name '{}' exists, but with different settings", group.id),
            ),
        },
        change: |_, group, input| settle_health_check(group, input),
        delete: |scene, group, _| match balancers(scene, group).is_empty() {
            true => Ok(Afterwards::Gone),
            false => refuse(
                "ResourceInUse",
                format!("Target group '{}' is currently in use by a listener or a rule", scene.arn(group)),
            ),
        },
        show: |scene, group| path::merged(group.fields.clone(), &json!({"LoadBalancerArns": balancers(scene, group)})),
        listed: |scene, group, input| {
            let balancer = input["LoadBalancerArn"].as_str();
            if_asked_for(scene, group, input)
                .filter(|shown| balancer.is_none_or(|arn| path::texts(shown, "LoadBalancerArns").contains(&arn.into())))
        },
        quota: Some(&QUOTA),
        handlers: &[
            ("DescribeTargetGroups", |scene, input| describe(scene, &KIND, input)),
            ("DeleteTargetGroup", |scene, input| delete_if_there(scene, &KIND, input)),
            ("DescribeTargetGroupAttributes", |scene, input| attributes::describe(scene, &KIND, input)),
            ("ModifyTargetGroupAttributes", |scene, input| attributes::modify(scene, &KIND, input)),
            ("RegisterTargets", target::register),
            ("DeregisterTargets", target::deregister),
            ("DescribeTargetHealth", target::describe_health),
        ],
        ..Rules::PLAIN
    },
    ..Kind::PLAIN
};

pub static QUOTA: Quota = Quota {
    name: "lb_target_group",
    usual: 3000,
    code: "TooManyTargetGroups",
    message: "The maximum number of target groups has been reached",
};

/// What a repeated create must agree in.
const SETTINGS: [&str; 6] = ["TargetType", "Protocol", "ProtocolVersion", "Port", "VpcId", "IpAddressType"];

/// The ARNs of the balancers that forward to it.
pub fn balancers(scene: &Scene, group: &Record) -> Vec<String> {
    let (arn, routes) = (scene.arn(group), scene.all(&listener::KIND).chain(scene.all(&rule::KIND)));
    let forwarding = routes.filter(|route| action::target_groups(&route.fields).contains(&arn));
    forwarding.map(|route| route.text("LoadBalancerArn").to_owned()).unique().collect()
}

fn is_http(protocol: &Value) -> bool {
    protocol == "HTTP" || protocol == "HTTPS"
}

fn with_defaults(input: &Value) -> Value {
    let version = is_http(&input["Protocol"]).then_some("HTTP1");
    path::merged(json!({"TargetType": "instance", "IpAddressType": "ipv4", "ProtocolVersion": version}), input)
}

fn make(scene: &mut Scene, group: &mut Record, input: &Value) -> Outcome<()> {
    check_name("Target group", &group.id)?;
    group.fields = with_defaults(&group.fields);
    let is_lambda = group.text("TargetType") == "lambda";
    for (member, noun) in [("Protocol", "protocol"), ("Port", "port"), ("VpcId", "VPC ID")] {
        match (is_lambda, input[member].is_null()) {
            (true, false) => {
                return invalid(format!("A {noun} cannot be specified for target groups with target type 'lambda'"));
            }
            (false, true) => return invalid(format!("A {noun} must be specified")),
            _ => {}
        }
    }
    if !is_lambda && scene.call("ec2:DescribeVpcs", &json!({"VpcId": [input["VpcId"]]})).is_err() {
        return invalid(format!("The VPC ID '{}' is not found", group.text("VpcId")));
    }
    if group.text("TargetType") == "alb" && input["Protocol"] != "TCP" {
        return invalid("Target groups with target type 'alb' must use the TCP protocol");
    }
    let (check, interval, timeout) = match group.text("Protocol") {
        "" => (None, 35, 30),
        "HTTP" | "HTTPS" => (Some("HTTP"), 30, 5),
        "GENEVE" => (Some("TCP"), 10, 5),
        _ if group.text("TargetType") == "alb" || input["HealthCheckProtocol"] == "HTTP" => (Some("HTTP"), 30, 6),
        _ => (Some("TCP"), 30, 10),
    };
    let path = format!("{}/{}", group.id, suffix(scene, &group.id));
    group.default_to(json!({
        "TargetGroupArn": scene.place.arn(KIND.id.arn, &path), "TargetGroupName": group.id,
        "HealthCheckEnabled": !is_lambda, "HealthCheckProtocol": check, "HealthCheckPort": check.map(|_| "traffic-port"),
        "HealthCheckIntervalSeconds": interval, "HealthCheckTimeoutSeconds": timeout,
        "HealthyThresholdCount": 5, "UnhealthyThresholdCount": 2,
    }));
    settle_health_check(group, input)
}

/// Checks it, and gives it a path and a matcher only if its protocol has them.
fn settle_health_check(group: &mut Record, input: &Value) -> Outcome<()> {
    let (fields, target_type) = (&group.fields, group.text("TargetType"));
    let is_application = is_http(&fields["Protocol"]) || target_type == "lambda";
    if fields["HealthCheckEnabled"] == false && target_type != "lambda" {
        return invalid(format!(
            "Health check enabled must be true for target groups with target type '{target_type}'"
        ));
    }
    let [interval, timeout] =
        ["HealthCheckIntervalSeconds", "HealthCheckTimeoutSeconds"].map(|own| fields[own].as_u64());
    if is_application && timeout >= interval {
        return invalid("Health check interval must be greater than the timeout.");
    }
    if fields["HealthCheckProtocol"] == "TCP" {
        if is_application {
            let protocol = group.text("Protocol");
            return misconfigured(format!("Health check protocol 'TCP' is not supported with the {protocol} protocol"));
        }
        if ["HealthCheckPath", "Matcher.HttpCode"].iter().any(|at| path::text(input, at).is_some()) {
            return misconfigured("Custom health check paths and matchers are not supported for TCP health checks");
        }
        group.set(json!({"HealthCheckPath": null, "Matcher": null}));
        return Ok(());
    }
    let (path, matcher) = match group.text("ProtocolVersion") {
        "GRPC" => ("/AWS.ALB/healthcheck", json!({"GrpcCode": "12"})),
        _ => ("/", json!({"HttpCode": if is_application { "200" } else { "200-399" }})),
    };
    for (member, usual) in [("HealthCheckPath", path.into()), ("Matcher", matcher)] {
        if group.fields[member].is_null() {
            group.fields[member] = usual;
        }
    }
    match group.text("HealthCheckPath") {
        path if path.starts_with('/') => Ok(()),
        path => invalid(format!("Health check path '{path}' must begin with a '/' character")),
    }
}
