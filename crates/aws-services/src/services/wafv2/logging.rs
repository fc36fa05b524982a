//! Where a web ACL sends its logs.

use super::*;

pub(super) const PART: Part = Part {
    name: "wafv2_web_acl_logging_configuration",
    put: "PutLoggingConfiguration",
    get: Some("GetLoggingConfiguration"),
    remove: Some("DeleteLoggingConfiguration"),
    absent: Absent::Refused(MISSING),
    check,
    ..Part::PLAIN
};

fn check(_: &mut Scene, _: &Record, kept: &mut Value) -> Outcome<()> {
    let destinations = path::texts(kept, "LoggingConfiguration.LogDestinationConfigs");
    let [destination] = &destinations[..] else {
        return refuse(OVER_LIMIT.code, OVER_LIMIT.message);
    };
    let name = match destination.splitn(6, ':').collect::<Vec<_>>()[..] {
        ["arn", _, "logs", _, _, resource] => resource.strip_prefix("log-group:"),
        ["arn", _, "firehose", _, _, resource] => resource.strip_prefix("deliverystream/"),
        ["arn", _, "s3", _, _, bucket] => Some(bucket),
        _ => None,
    };
    if !name.is_some_and(|name| name.starts_with("aws-waf-logs-")) {
        return invalid_arn("LOG_DESTINATION", destination);
    }
    let defaults = json!({"ManagedByFirewallManager": false, "LogType": "WAF_LOGS", "LogScope": "CUSTOMER"});
    path::fill_in(kept, "LoggingConfiguration", defaults);
    Ok(())
}
