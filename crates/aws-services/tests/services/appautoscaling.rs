use chaos_aws_services::path::{merged, texts};
use chaos_aws_services::services::{appautoscaling, ecs};
use serde_json::{Value, json};

use crate::account::Account;

const REGISTER: &str = "application-autoscaling:RegisterScalableTarget";
const PUT_POLICY: &str = "application-autoscaling:PutScalingPolicy";
const SCHEDULE: &str = "application-autoscaling:PutScheduledAction";
const INVALID: &str = "ValidationException";

fn about(service: &str, members: Value) -> Value {
    let (resource, dimension) = (format!("service/{service}"), "ecs:service:DesiredCount");
    merged(json!({"ServiceNamespace": "ecs", "ScalableDimension": dimension, "ResourceId": resource}), &members)
}

#[test]
fn a_target_needs_its_service_and_brings_it_within_its_limits() {
    let (mut account, limits) = (Account::new(), json!({"MinCapacity": 3, "MaxCapacity": 5}));
    account.refuses(REGISTER, about("no/such", limits.clone()), "ValidationException: ECS service doesn't exist");
    let (service, _) = account.example("ecs_service", "web");
    let first = account.ok(REGISTER, about(&service, limits));
    assert_eq!(account.read(&ecs::service::KIND, &service).unwrap()["desiredCount"], 3);
    assert_eq!(account.ok(REGISTER, about(&service, json!({"MaxCapacity": 4}))), first);
    account.refuses(REGISTER, about(&service, json!({"MaxCapacity": 2})), INVALID);
    account.refuses(REGISTER, about(&service, json!({"Tags": {"team": "blue"}})), INVALID);
}

#[test]
fn a_tools_state_names_a_target_by_its_dimension_and_resource() {
    let (id, _) = Account::new().example("appautoscaling_target", "web");
    let (dimension, resource) = id.split_once('/').unwrap();
    for state in [
        json!({"scalable_dimension": dimension, "resource_id": resource}),
        json!({"scalableDimension": dimension, "resourceId": resource}),
    ] {
        assert_eq!(appautoscaling::target::KIND.id.in_state.unwrap()(&state).as_ref(), Some(&id));
    }
}

#[test]
fn policies_and_schedules_are_checked_and_go_with_their_target() {
    let mut account = Account::new();
    let (service, _) = account.example("ecs_service", "web");
    let tracking = |name| {
        let metric = json!({"PredefinedMetricType": "ECSServiceAverageCPUUtilization"});
        let policy = json!({
            "PolicyName": name, "PolicyType": "TargetTrackingScaling",
            "TargetTrackingScalingPolicyConfiguration": {"TargetValue": 50.0, "PredefinedMetricSpecification": metric},
        });
        about(&service, policy)
    };
    account.refuses(PUT_POLICY, tracking("cpu"), "ObjectNotFoundException");
    account.ok(REGISTER, about(&service, json!({"MinCapacity": 1, "MaxCapacity": 2})));
    assert_eq!(account.ok(PUT_POLICY, tracking("cpu")), account.ok(PUT_POLICY, tracking("cpu")));
    account.refuses(PUT_POLICY, tracking("again"), "ValidationException: Only one");
    let steps = json!({"StepAdjustments": [
        {"MetricIntervalUpperBound": 0.0, "ScalingAdjustment": -1},
        {"MetricIntervalLowerBound": 5.0, "ScalingAdjustment": 1},
    ]});
    let gap = json!({"PolicyName": "steps", "StepScalingPolicyConfiguration": steps});
    account.refuses(PUT_POLICY, about(&service, gap), "ValidationException: Step adjustment intervals");
    let action = |schedule| {
        let limits = json!({"MinCapacity": 0});
        about(&service, json!({"ScheduledActionName": "night", "Schedule": schedule, "ScalableTargetAction": limits}))
    };
    account.refuses(SCHEDULE, action("cron(0 22 * * *)"), INVALID);
    account.ok(SCHEDULE, action("cron(0 22 * * ? *)"));

    let policies = |account: &mut Account| {
        let reply = account.ok("application-autoscaling:DescribeScalingPolicies", json!({"ServiceNamespace": "ecs"}));
        texts(&reply, "ScalingPolicies.PolicyName")
    };
    assert_eq!(policies(&mut account), ["cpu"]);
    account.ok("application-autoscaling:DeregisterScalableTarget", about(&service, json!({})));
    assert_eq!(policies(&mut account), [""; 0]);
}
