//! What a rule asks of a request.

use itertools::Itertools;

use super::*;

const MOST_VALUES: usize = 5;

/// The conditions as reads show them.
pub fn checked(conditions: &Value) -> Outcome {
    let (mut shown, mut values) = (Vec::new(), 0);
    for condition in path::items(conditions, "") {
        let (mut condition, field) = (condition.clone(), condition["Field"].as_str().unwrap_or_default());
        let member = match field {
            "host-header" => "HostHeaderConfig",
            "path-pattern" => "PathPatternConfig",
            "http-header" => "HttpHeaderConfig",
            "http-request-method" => "HttpRequestMethodConfig",
            "query-string" => "QueryStringConfig",
            "source-ip" => "SourceIpConfig",
            _ => return invalid(format!("Condition field '{field}' is not valid")),
        };
        // These two are older than the configurations, and are shown in both ways.
        if matches!(field, "host-header" | "path-pattern") {
            if condition[member].is_null() {
                condition[member] = json!({"Values": condition["Values"], "RegexValues": condition["RegexValues"]});
            }
            condition["Values"] = condition[member]["Values"].clone();
        }
        match ["Values", "RegexValues"].iter().map(|at| path::values(&condition[member], at).len()).sum::<usize>() {
            0 => return invalid(format!("A condition value must be specified for '{field}'")),
            count => values += count,
        }
        shown.push(condition);
    }
    let fields = shown.iter().filter_map(|condition| condition["Field"].as_str());
    if let Some(field) = fields.filter(|field| !matches!(*field, "http-header" | "query-string")).duplicates().next() {
        return invalid(format!("A rule can only have one '{field}' condition"));
    }
    match values {
        0 => invalid("A condition must be specified"),
        1..=MOST_VALUES => Ok(shown.into()),
        _ => invalid(format!("A rule can only have '{MOST_VALUES}' condition values")),
    }
}
