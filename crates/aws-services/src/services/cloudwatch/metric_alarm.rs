//! Alarms on one metric, or on an expression over several.

use itertools::Itertools;

use super::*;

pub static KIND: Kind = Kind {
    name: "cloudwatch_metric_alarm",
    service: "cloudwatch",
    id: alarm::ID,
    create: Create { actions: &["PutMetricAlarm"], repeat: |_, _| Repeat::Overwrites, ..Create::PLAIN },
    read: Read { action: "DescribeAlarms", at: "MetricAlarms", missing: alarm::MISSING, ..Read::PLAIN },
    list: List { action: "DescribeAlarms", at: "MetricAlarms", ..List::PLAIN },
    tags: Some(TAGS),
    changes: alarm::CHANGES,
    users: alarm::PARENTS,
    delete: alarm::DELETE,
    monthly_usd: 0.10,
    example: Example {
        needs: &[],
        input: |given| {
            json!({
                "AlarmName": given.name, "Namespace": "Example", "MetricName": "Errors", "Statistic": "Sum", "Period": 60,
                "EvaluationPeriods": 1, "ComparisonOperator": "GreaterThanThreshold", "Threshold": 1.0,
            })
        },
    },
    embedded: Rules { make, listed: alarm::listed, handlers: alarm::HANDLERS, ..Rules::PLAIN },
    ..Kind::PLAIN
};

const MISSING_DATA: [&str; 4] = ["breaching", "notBreaching", "ignore", "missing"];
const OF_ONE_METRIC: [&str; 6] = ["Namespace", "Dimensions", "Period", "Unit", "Statistic", "ExtendedStatistic"];
const HOUR: i64 = 3600;
const DAY: i64 = 24 * HOUR;

fn make(scene: &mut Scene, made: &mut Record, input: &Value) -> Outcome<()> {
    if has(input, "EvaluationCriteria") {
        return not_modelled("an alarm on a PromQL query");
    }
    match (has(input, "MetricName"), has(input, "Metrics")) {
        (true, false) => check_metric(input)?,
        (false, true) => check_queries(input)?,
        _ => return invalid("Exactly one of MetricName and Metrics must be set."),
    }
    check_threshold(input)?;
    check_periods(input)?;
    if let Some(treatment) = input["TreatMissingData"].as_str().filter(|own| !MISSING_DATA.contains(own)) {
        return invalid(format!(
            "The value {treatment} is not supported for TreatMissingData parameter. Supported values are {MISSING_DATA:?}."
        ));
    }
    made.default_to(json!({"Dimensions": []}));
    for query in made.fields["Metrics"].as_array_mut().into_iter().flatten().filter(|query| query.is_object()) {
        query["ReturnData"] = returns_data(query).into();
    }
    alarm::save(scene, made)
}

fn has(input: &Value, member: &str) -> bool {
    !path::values(input, member).is_empty()
}

fn returns_data(query: &Value) -> bool {
    query["ReturnData"] != false
}

fn check_metric(input: &Value) -> Outcome<()> {
    if let Some(member) = ["Namespace", "Period"].into_iter().find(|member| !has(input, member)) {
        return invalid(format!("{member} must not be null"));
    }
    if has(input, "Statistic") == has(input, "ExtendedStatistic") {
        return invalid("Exactly one of Statistic and ExtendedStatistic must be set.");
    }
    if has(input, "EvaluateLowSampleCountPercentile") && has(input, "Statistic") {
        return invalid(
            "Option evaluateLowSampleCountPercentile can not be applied with a statistic that is not a percentile.",
        );
    }
    Ok(())
}

fn check_queries(input: &Value) -> Outcome<()> {
    if let Some(member) = OF_ONE_METRIC.into_iter().find(|member| has(input, member)) {
        return invalid(format!("{member} should not be set if list of Metrics is set."));
    }
    let (queries, ids) = (path::items(input, "Metrics"), path::texts(input, "Metrics.Id"));
    let is_id = |id: &String| {
        id.starts_with(|first: char| first.is_ascii_lowercase())
            && id.chars().all(|own| own.is_ascii_alphanumeric() || own == '_')
    };
    if !ids.iter().all(is_id) || !ids.iter().all_unique() {
        return invalid("Invalid metrics list");
    }
    if queries.iter().any(|query| has(query, "Expression") == has(query, "MetricStat")) {
        return invalid("The parameters Expression and MetricStat are mutually exclusive and one of them must be set.");
    }
    let threshold = path::text(input, "ThresholdMetricId");
    if threshold.as_ref().is_some_and(|id| !ids.contains(id)) {
        return invalid("Metrics list must contain exactly one metric matching the ThresholdMetricId parameter");
    }
    match (threshold, queries.into_iter().filter(|query| returns_data(query)).count()) {
        (None, 1) | (Some(_), 2) => Ok(()),
        (None, _) => invalid("Exactly one element of the metrics list should return data."),
        (Some(_), _) => invalid("Exactly two elements of the metrics list should return data."),
    }
}

fn check_threshold(input: &Value) -> Outcome<()> {
    let Some(operator) = input["ComparisonOperator"].as_str() else {
        return invalid("ComparisonOperator must not be null");
    };
    match (operator.contains("Lower") || operator.contains("Upper"), has(input, "ThresholdMetricId")) {
        (true, false) => invalid("ComparisonOperators for ranges require ThresholdMetricId to be set"),
        (false, true) => invalid("ThresholdMetricId can only be used with a ComparisonOperator for ranges"),
        (false, false) if !has(input, "Threshold") => {
            invalid("PutMetricAlarm request should have valid Threshold parameter")
        }
        _ => Ok(()),
    }
}

fn check_periods(input: &Value) -> Outcome<()> {
    let Some(evaluations) = input["EvaluationPeriods"].as_i64() else {
        return invalid("EvaluationPeriods must not be null");
    };
    if input["DatapointsToAlarm"].as_i64().is_some_and(|datapoints| datapoints > evaluations) {
        return invalid("DatapointsToAlarm must be less than or equal to EvaluationPeriods");
    }
    let periods =
        ["Period", "Metrics.Period", "Metrics.MetricStat.Period"].into_iter().flat_map(|at| path::values(input, at));
    periods.filter_map(Value::as_i64).try_for_each(|period| match period.saturating_mul(evaluations) {
        _ if period % 60 != 0 && ![10, 20, 30].contains(&period) => {
            invalid("Period must be 10, 20, 30 or a multiple of 60")
        }
        span if period < HOUR && span > DAY => {
            invalid("Metrics cannot be checked across more than a day (EvaluationPeriods * Period must be <= 86400)")
        }
        span if span > 7 * DAY => {
            invalid("Metrics cannot be checked across more than a week (EvaluationPeriods * Period must be <= 604800)")
        }
        _ => Ok(()),
    })
}
