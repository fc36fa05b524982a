//! Scaling policies. They are checked and kept, and never act.

use itertools::Itertools;

use super::*;

pub const PART: Part = Part {
    name: "appautoscaling_policy",
    key: Some("PolicyName"),
    put: "PutScalingPolicy",
    list: Some(("DescribeScalingPolicies", "ScalingPolicies")),
    remove: Some("DeleteScalingPolicy"),
    absent: Absent::Refused(Refusal {
        code: NOT_FOUND,
        message: "No scaling policy found for {id}, policy name: {key}",
    }),
    check,
    ..Part::PLAIN
};

pub static QUOTA: Quota = Quota {
    name: "appautoscaling_policies_per_target",
    usual: 50,
    code: "LimitExceededException",
    message: "A scalable target can have at most {limit} scaling policies",
};

const STEPS: &str = "StepScalingPolicyConfiguration";
const TRACKING: &str = "TargetTrackingScalingPolicyConfiguration";

fn check(scene: &mut Scene, target: &Record, policy: &mut Value) -> Outcome<()> {
    *policy = path::merged(json!({"PolicyType": "StepScaling", "Alarms": []}), policy);
    let policy_type = text(policy, "PolicyType");
    if policy[format!("{policy_type}PolicyConfiguration")].is_null() {
        return invalid(format!("A {policy_type} policy must have a {policy_type}PolicyConfiguration"));
    }
    match policy_type {
        "StepScaling" => check_steps(&policy[STEPS])?,
        "TargetTrackingScaling" => check_tracking(target, policy)?,
        _ => {}
    }
    identify(scene, target, policy, (&PART, &QUOTA), ["PolicyARN", "scalingPolicy", "policyName"])
}

fn check_steps(configuration: &Value) -> Outcome<()> {
    let interval = |step: &Value| {
        let (lower, upper) = (step["MetricIntervalLowerBound"].as_f64(), step["MetricIntervalUpperBound"].as_f64());
        (lower.unwrap_or(f64::NEG_INFINITY), upper.unwrap_or(f64::INFINITY))
    };
    let steps = path::items(configuration, "StepAdjustments").into_iter().map(interval);
    let steps = steps.sorted_by(|one, other| one.0.total_cmp(&other.0)).collect_vec();
    if steps.is_empty() {
        return invalid("There must be at least one step adjustment");
    }
    if steps.iter().any(|(lower, upper)| lower >= upper || (lower.is_infinite() && upper.is_infinite())) {
        return invalid("A step adjustment must have a bound, and its lower bound must be less than its upper bound");
    }
    if steps.iter().tuple_windows().any(|(one, next)| one.1 != next.0) {
        return invalid("Step adjustment intervals cannot overlap or have gaps between them");
    }
    Ok(())
}

fn check_tracking(target: &Record, policy: &Value) -> Outcome<()> {
    let metric = |policy: &Value| {
        ["PredefinedMetricSpecification", "CustomizedMetricSpecification"].map(|at| policy[TRACKING][at].clone())
    };
    if metric(policy).iter().filter(|own| !own.is_null()).count() != 1 {
        return invalid("Exactly one of a predefined and a customized metric specification must be given");
    }
    if target.entries(PART.name).any(|(name, other)| policy["PolicyName"] != *name && metric(other) == metric(policy)) {
        return invalid("Only one TargetTrackingScaling policy for a given metric specification is allowed.");
    }
    Ok(())
}
