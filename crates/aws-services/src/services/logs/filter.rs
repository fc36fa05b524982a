//! A group's metric and subscription filters. Their patterns are kept, and never matched.

use super::*;

pub const METRIC: Part = Part {
    name: "cloudwatch_log_metric_filter",
    key: Some("filterName"),
    put: "PutMetricFilter",
    list: Some(("DescribeMetricFilters", "metricFilters")),
    remove: Some("DeleteMetricFilter"),
    absent: Absent::Refused(not_found("The specified resource does not exist.")),
    check: check_metric_filter,
    ..Part::PLAIN
};

pub const SUBSCRIPTION: Part = Part {
    name: "cloudwatch_log_subscription_filter",
    key: Some("filterName"),
    put: "PutSubscriptionFilter",
    list: Some(("DescribeSubscriptionFilters", "subscriptionFilters")),
    remove: Some("DeleteSubscriptionFilter"),
    absent: Absent::Refused(not_found("The specified subscription filter does not exist.")),
    check: check_subscription,
    ..Part::PLAIN
};

pub static METRIC_QUOTA: Quota = limit("cloudwatch_log_metric_filter", 100);
pub static SUBSCRIPTION_QUOTA: Quota = limit("cloudwatch_log_subscription_filter", 2);

/// What holds for both sorts of filter.
fn admit(scene: &Scene, group: &Record, part: &Part, quota: &Quota, filter: &mut Value) -> Outcome<()> {
    if group.text("logGroupClass") == "INFREQUENT_ACCESS" {
        return refuse("InvalidOperationException", "This operation is only supported on the Standard log class.");
    }
    let name = part.key_in(filter);
    scene.within_quota(quota, group.entries(part.name).filter(|(other, _)| **other != name).count())?;
    let made = group.part(part.name, &name).map_or(json!(scene.millis()), |old| old["creationTime"].clone());
    *filter = path::merged(json!({"applyOnTransformedLogs": false, "creationTime": made}), filter);
    Ok(())
}

fn check_metric_filter(scene: &mut Scene, group: &Record, filter: &mut Value) -> Outcome<()> {
    let metric = &filter["metricTransformations"][0];
    let value = metric["metricValue"].as_str().unwrap_or_default();
    if !value.starts_with('$') && value.parse::<f64>().is_err() {
        return invalid("Invalid metric transformation: metric value must be a number or a selector");
    }
    if metric["dimensions"].as_object().is_some_and(|all| !all.is_empty()) && !metric["defaultValue"].is_null() {
        return invalid(
            "Invalid metric transformation: dimensions and default value are mutually exclusive properties",
        );
    }
    admit(scene, group, &METRIC, &METRIC_QUOTA, filter)
}

fn check_subscription(scene: &mut Scene, group: &Record, filter: &mut Value) -> Outcome<()> {
    let (destination, role) = (&filter["destinationArn"], &filter["roleArn"]);
    match arn_part(destination, 2) {
        "lambda" => check_function(scene, destination, role)?,
        vendor @ ("kinesis" | "firehose") if role.is_null() => {
            return invalid(format!("destinationArn for vendor {vendor} cannot be used without roleArn"));
        }
        vendor @ ("kinesis" | "firehose") if lacks_role(scene, role) => {
            let stream = if vendor == "kinesis" { "Kinesis" } else { "Firehose" };
            return invalid(format!("Could not deliver test message to specified {stream} stream."));
        }
        "kinesis" | "firehose" | "logs" => {}
        _ if !filter["otlpDestination"].is_null() => {}
        vendor => {
            return invalid(format!(
                "PutSubscriptionFilter operation cannot work with destinationArn for vendor {vendor}"
            ));
        }
    }
    *filter = path::merged(json!({"distribution": "ByLogStream"}), filter);
    admit(scene, group, &SUBSCRIPTION, &SUBSCRIPTION_QUOTA, filter)
}

fn check_function(scene: &mut Scene, function: &Value, role: &Value) -> Outcome<()> {
    if is_outside(function, &scene.place) {
        let message = "Cross-account lambda invocation passing is not allowed. You must use DestinationPolicies to \
                       create cross account lambda triggers.";
        return refuse("AccessDeniedException", message);
    }
    if !role.is_null() {
        return invalid("destinationArn for vendor lambda cannot be used with roleArn");
    }
    let policy = scene.call("lambda:GetPolicy", &json!({"FunctionName": function}));
    if !policy.is_ok_and(|reply| admits_logs(&reply["Policy"], &scene.place)) {
        return invalid(
            "Could not execute the lambda function. Make sure you have given CloudWatch Logs permission to execute your \
             function.",
        );
    }
    Ok(())
}

fn matching<'a>(group: &'a Record, part: &Part, input: &Value) -> Vec<&'a Value> {
    let filters = group.entries(part.name).filter(|(name, _)| has_prefix(name, &input["filterNamePrefix"]));
    filters.map(|(_, filter)| filter).collect()
}

pub fn describe_metric_filters(scene: &mut Scene, input: &Value) -> Outcome {
    let groups = match input["logGroupName"] {
        Value::Null => scene.all(&group::KIND).collect(),
        _ => vec![scene.named(&group::KIND, input)?],
    };
    let publishes = |filter: &&Value| {
        let metric = &filter["metricTransformations"][0];
        ["metricName", "metricNamespace"]
            .iter()
            .all(|member| input[member].is_null() || input[member] == metric[member])
    };
    let found: Vec<_> =
        groups.into_iter().flat_map(|group| matching(group, &METRIC, input)).filter(publishes).collect();
    Ok(json!({"metricFilters": found}))
}

pub fn describe_subscriptions(scene: &mut Scene, input: &Value) -> Outcome {
    Ok(json!({"subscriptionFilters": matching(scene.named(&group::KIND, input)?, &SUBSCRIPTION, input)}))
}
