//! The attributes of balancers, listeners and target groups. Which there are depends on the type or protocol.

use std::collections::BTreeMap;

use super::*;

/// Keys with their defaults.
type Defaults = &'static [(&'static str, &'static str)];

const ANY_BALANCER: Defaults =
    &[("deletion_protection.enabled", "false"), ("load_balancing.cross_zone.enabled", "false")];
const FRONT_BALANCER: Defaults = &[
    ("access_logs.s3.bucket", ""),
    ("access_logs.s3.enabled", "false"),
    ("access_logs.s3.prefix", ""),
    ("ipv6.deny_all_igw_traffic", "false"),
    ("zonal_shift.config.enabled", "false"),
];
const APPLICATION_BALANCER: Defaults = &[
    ("client_keep_alive.seconds", "3600"),
    ("connection_logs.s3.bucket", ""),
    ("connection_logs.s3.enabled", "false"),
    ("connection_logs.s3.prefix", ""),
    ("health_check_logs.s3.bucket", ""),
    ("health_check_logs.s3.enabled", "false"),
    ("health_check_logs.s3.prefix", ""),
    ("idle_timeout.timeout_seconds", "60"),
    ("load_balancing.cross_zone.enabled", "true"),
    ("routing.http.desync_mitigation_mode", "defensive"),
    ("routing.http.drop_invalid_header_fields.enabled", "false"),
    ("routing.http.preserve_host_header.enabled", "false"),
    ("routing.http.x_amzn_tls_version_and_cipher_suite.enabled", "false"),
    ("routing.http.xff_client_port.enabled", "false"),
    ("routing.http.xff_header_processing.mode", "append"),
    ("routing.http2.enabled", "true"),
    ("waf.fail_open.enabled", "false"),
];
const NETWORK_BALANCER: Defaults =
    &[("dns_record.client_routing_policy", "any_availability_zone"), ("secondary_ips.auto_assigned.per_subnet", "0")];

const TCP_LISTENER: Defaults = &[("tcp.idle_timeout.seconds", "350")];
const HTTP_LISTENER: Defaults = &[
    ("routing.http.response.access_control_allow_credentials.header_value", ""),
    ("routing.http.response.access_control_allow_headers.header_value", ""),
    ("routing.http.response.access_control_allow_methods.header_value", ""),
    ("routing.http.response.access_control_allow_origin.header_value", ""),
    ("routing.http.response.access_control_expose_headers.header_value", ""),
    ("routing.http.response.access_control_max_age.header_value", ""),
    ("routing.http.response.content_security_policy.header_value", ""),
    ("routing.http.response.server.enabled", "true"),
    ("routing.http.response.strict_transport_security.header_value", ""),
    ("routing.http.response.x_content_type_options.header_value", ""),
    ("routing.http.response.x_frame_options.header_value", ""),
];
const HTTPS_LISTENER: Defaults = &[
    ("routing.http.request.x_amzn_mtls_clientcert.header_name", ""),
    ("routing.http.request.x_amzn_mtls_clientcert_issuer.header_name", ""),
    ("routing.http.request.x_amzn_mtls_clientcert_leaf.header_name", ""),
    ("routing.http.request.x_amzn_mtls_clientcert_serial_number.header_name", ""),
    ("routing.http.request.x_amzn_mtls_clientcert_subject.header_name", ""),
    ("routing.http.request.x_amzn_mtls_clientcert_validity.header_name", ""),
    ("routing.http.request.x_amzn_tls_cipher_suite.header_name", ""),
    ("routing.http.request.x_amzn_tls_version.header_name", ""),
];

pub const DEREGISTRATION_DELAY: &str = "deregistration_delay.timeout_seconds";
const VPC_GROUP: Defaults = &[(DEREGISTRATION_DELAY, "300"), ("stickiness.enabled", "false")];
const FRONT_GROUP: Defaults = &[
    ("load_balancing.cross_zone.enabled", "use_load_balancer_configuration"),
    ("target_group_health.dns_failover.minimum_healthy_targets.count", "1"),
    ("target_group_health.dns_failover.minimum_healthy_targets.percentage", "off"),
    ("target_group_health.unhealthy_state_routing.minimum_healthy_targets.count", "1"),
    ("target_group_health.unhealthy_state_routing.minimum_healthy_targets.percentage", "off"),
];
const HTTP_GROUP: Defaults = &[
    ("load_balancing.algorithm.anomaly_mitigation", "off"),
    ("load_balancing.algorithm.type", "round_robin"),
    ("slow_start.duration_seconds", "0"),
    ("stickiness.app_cookie.cookie_name", ""),
    ("stickiness.app_cookie.duration_seconds", "86400"),
    ("stickiness.lb_cookie.duration_seconds", "86400"),
    ("stickiness.type", "lb_cookie"),
];
const NETWORK_GROUP: Defaults = &[
    ("deregistration_delay.connection_termination.enabled", "false"),
    ("preserve_client_ip.enabled", "true"),
    ("proxy_protocol_v2.enabled", "false"),
    ("stickiness.type", "source_ip"),
    ("target_health_state.unhealthy.connection_termination.enabled", "true"),
    ("target_health_state.unhealthy.draining_interval_seconds", "0"),
];
const TCP_GROUP_OF_ADDRESSES: Defaults = &[("preserve_client_ip.enabled", "false")];
const GATEWAY_GROUP: Defaults = &[
    ("stickiness.type", "source_ip_dest_ip_proto"),
    ("target_failover.on_deregistration", "no_rebalance"),
    ("target_failover.on_unhealthy", "no_rebalance"),
];
const LAMBDA_GROUP: Defaults = &[("lambda.multi_value_headers.enabled", "false")];

const RANGES: [(&str, u64, u64); 7] = [
    ("client_keep_alive.seconds", 60, 604_800),
    (DEREGISTRATION_DELAY, 0, 3600),
    ("idle_timeout.timeout_seconds", 1, 4000),
    ("slow_start.duration_seconds", 0, 900),
    ("stickiness.app_cookie.duration_seconds", 1, 604_800),
    ("stickiness.lb_cookie.duration_seconds", 1, 604_800),
    ("tcp.idle_timeout.seconds", 60, 6000),
];

fn defaults(record: &Record) -> BTreeMap<&'static str, &'static str> {
    let variant = record.text(if *record.kind == balancer::KIND { "Type" } else { "Protocol" });
    let tables: &[Defaults] = match (record.kind.name, variant) {
        ("lb", "application") => &[ANY_BALANCER, FRONT_BALANCER, APPLICATION_BALANCER],
        ("lb", "network") => &[ANY_BALANCER, FRONT_BALANCER, NETWORK_BALANCER],
        ("lb", _) => &[ANY_BALANCER],
        ("lb_listener", "HTTP") => &[HTTP_LISTENER],
        ("lb_listener", "HTTPS") => &[HTTP_LISTENER, HTTPS_LISTENER],
        ("lb_listener", "UDP" | "TLS") => &[],
        ("lb_listener", _) => &[TCP_LISTENER],
        (_, "") => &[LAMBDA_GROUP],
        (_, "HTTP" | "HTTPS") => &[VPC_GROUP, FRONT_GROUP, HTTP_GROUP],
        (_, "GENEVE") => &[VPC_GROUP, GATEWAY_GROUP],
        (_, "TCP" | "TLS") if record.text("TargetType") == "ip" => {
            &[VPC_GROUP, FRONT_GROUP, NETWORK_GROUP, TCP_GROUP_OF_ADDRESSES]
        }
        _ => &[VPC_GROUP, FRONT_GROUP, NETWORK_GROUP],
    };
    tables.iter().copied().flatten().copied().collect()
}

pub fn value<'a>(record: &'a Record, key: &str) -> &'a str {
    record.fields["attributes"][key].as_str().or_else(|| defaults(record).get(key).copied()).unwrap_or_default()
}

pub fn describe(scene: &mut Scene, kind: &'static Kind, input: &Value) -> Outcome {
    let record = scene.named(kind, input)?;
    let all = defaults(record).into_keys().map(|key| json!({"Key": key, "Value": value(record, key)}));
    Ok(json!({"Attributes": Vec::from_iter(all)}))
}

pub fn modify(scene: &mut Scene, kind: &'static Kind, input: &Value) -> Outcome {
    let (mut record, changes) = (scene.named(kind, input)?.clone(), tags_in(&input["Attributes"]));
    for (key, value) in &changes {
        check(&record, key, value)?;
        record.fields["attributes"][key] = value.as_str().into();
    }
    if changes.keys().any(|key| key.contains("_logs.s3.")) {
        log_bucket::try_all(scene, &record)?;
    }
    scene.put(record);
    describe(scene, kind, input)
}

fn check(record: &Record, key: &str, value: &str) -> Outcome<()> {
    let protocol = record.text("Protocol");
    let Some(usual) = defaults(record).get(key).copied() else {
        return match record.kind.name {
            "lb" => misconfigured(format!(
                "Load balancer attribute key '{key}' is not supported on load balancers with type '{}'",
                record.text("Type")
            )),
            _ => misconfigured(format!("The attribute key '{key}' is not supported with the {protocol} protocol")),
        };
    };
    let range = RANGES.iter().find(|(own, ..)| *own == key);
    if let Some((_, least, most)) =
        range.filter(|(_, least, most)| !value.parse().is_ok_and(|own: u64| (*least..=*most).contains(&own)))
    {
        return invalid(format!("The value of '{key}' must be between '{least}' and '{most}' inclusive"));
    }
    if usual.parse::<bool>().is_ok() && value.parse::<bool>().is_err() {
        return invalid(format!("The value of '{key}' must be 'true' or 'false'"));
    }
    if key == "stickiness.type" && value.ends_with("_cookie") != protocol.starts_with("HTTP") {
        return misconfigured(format!(
            "Stickiness type '{value}' is not supported for target groups with the {protocol} protocol"
        ));
    }
    Ok(())
}
