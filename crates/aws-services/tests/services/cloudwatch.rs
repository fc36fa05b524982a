use chaos_aws_services::path::{merged, texts};
use chaos_aws_services::services::cloudwatch::{SERVICE, composite_alarm, metric_alarm};
use serde_json::{Value, json};

use crate::account::Account;

fn alarm(changes: Value) -> Value {
    let usual = json!({
        "AlarmName": "cpu", "Namespace": "App", "MetricName": "Load", "Statistic": "Sum", "Period": 60,
        "EvaluationPeriods": 2, "ComparisonOperator": "GreaterThanThreshold", "Threshold": 1.5,
    });
    merged(usual, &changes)
}

#[test]
fn a_second_put_replaces_an_alarm_but_not_its_tags_or_state() {
    let mut account = Account::new();
    let tags = |team| json!([{"Key": "team", "Value": team}]);
    account.ok("cloudwatch:PutMetricAlarm", alarm(json!({"Tags": tags("blue"), "AlarmDescription": "first"})));
    account.ok("cloudwatch:SetAlarmState", json!({"AlarmName": "cpu", "StateValue": "ALARM", "StateReason": "test"}));
    account.ok("cloudwatch:PutMetricAlarm", alarm(json!({"Tags": tags("red"), "Threshold": 2.5})));
    let shown = account.read(&metric_alarm::KIND, "cpu").unwrap();
    assert_eq!(
        json!([shown["Threshold"], shown["AlarmDescription"], shown["StateValue"]]),
        json!([2.5, null, "ALARM"])
    );
    let by_arn = json!({"ResourceARN": shown["AlarmArn"]});
    assert_eq!(account.ok("cloudwatch:ListTagsForResource", by_arn.clone())["Tags"], tags("blue"));
    account.ok("cloudwatch:DeleteAlarms", json!({"AlarmNames": ["cpu", "never-made"]}));
    account.refuses("cloudwatch:ListTagsForResource", by_arn, "ResourceNotFoundException");
}

#[test]
fn an_alarm_that_could_not_be_evaluated_is_refused() {
    let mut account = Account::new();
    for (changes, message) in [
        (json!({"Period": 45}), "Period must be"),
        (json!({"EvaluationPeriods": 1441}), "Metrics cannot be checked across more than a day"),
        (json!({"DatapointsToAlarm": 3}), "DatapointsToAlarm"),
        (json!({"ExtendedStatistic": "p99"}), "Exactly one of Statistic"),
        (json!({"ComparisonOperator": "LessThanLowerThreshold"}), "ComparisonOperators for ranges"),
        (json!({"AlarmActions": ["arn:aws:sns:us-west-2:123456789012:pager"]}), "Invalid region us-west-2"),
        (json!({"OKActions": ["pager"]}), "Invalid arn syntax"),
    ] {
        account.refuses("cloudwatch:PutMetricAlarm", alarm(changes), &format!("ValidationError: {message}"));
    }
    let two = json!({
        "AlarmName": "sum", "EvaluationPeriods": 1, "ComparisonOperator": "GreaterThanThreshold", "Threshold": 1.0,
        "Metrics": [{"Id": "a", "Expression": "1"}, {"Id": "b", "Expression": "2"}],
    });
    account.refuses("cloudwatch:PutMetricAlarm", two, "ValidationError: Exactly one element");
}

#[test]
fn a_composite_needs_its_alarms_and_holds_them() {
    let mut account = Account::new();
    let composite = |rule: &str| json!({"AlarmName": "all", "AlarmRule": rule});
    account.ok("cloudwatch:PutMetricAlarm", alarm(json!({"AlarmName": "cpu (high)"})));
    let rule = r#"ALARM("cpu (high)") AND NOT (OK(disk) OR AT_LEAST(1, NOT OK, (disk, "cpu (high)")))"#;
    account.refuses("cloudwatch:PutCompositeAlarm", composite(rule), "ValidationError: Could not save");
    account.example("cloudwatch_metric_alarm", "disk");
    account.refuses(
        "cloudwatch:PutCompositeAlarm",
        composite("ALARM(disk) AND"),
        "ValidationError: Error in AlarmRule",
    );
    account.ok("cloudwatch:PutCompositeAlarm", composite(rule));
    account.refuses("cloudwatch:PutMetricAlarm", alarm(json!({"AlarmName": "all"})), "ValidationError: An alarm named");

    let mut composites = |input| texts(&account.ok("cloudwatch:DescribeAlarms", input), "CompositeAlarms.AlarmName");
    assert_eq!(composites(json!({})), [""; 0]);
    assert_eq!(composites(json!({"ParentsOfAlarmName": "disk"})), ["all"]);
    let shown = account.read(&composite_alarm::KIND, "all").unwrap();
    assert_eq!(composite_alarm::KIND.uses[0].named.references(&shown, &account.place), ["cpu (high)", "disk"]);

    account.refuses("cloudwatch:DeleteAlarms", json!({"AlarmNames": ["disk"]}), "ValidationError: Cannot delete disk");
    account.ok("cloudwatch:DeleteAlarms", json!({"AlarmNames": ["all"]}));
    account.ok("cloudwatch:DeleteAlarms", json!({"AlarmNames": ["disk"]}));
    assert_eq!(account.read(&metric_alarm::KIND, "disk"), None);
}

#[test]
fn a_dashboard_is_checked_and_is_the_same_in_every_region() {
    let mut account = Account::new();
    let put =
        |name: &str, widget| json!({"DashboardName": name, "DashboardBody": json!({"widgets": [widget]}).to_string()});
    let text = json!({"type": "text", "properties": {"markdown": "hello"}});
    account.refuses("cloudwatch:PutDashboard", put("a b", text.clone()), "InvalidParameterValue");
    account.refuses(
        "cloudwatch:PutDashboard",
        put("main", json!({"type": "metric", "width": 25})),
        "InvalidParameterInput: The dashboard body is invalid, there are 2",
    );
    account.ok("cloudwatch:PutDashboard", put("main", text));
    account.place.region = "us-east-2".into();
    let shown = account.ok("cloudwatch:GetDashboard", json!({"DashboardName": "main"}));
    assert_eq!(shown["DashboardArn"], "arn:aws:cloudwatch::123456789012:dashboard/main");
}

#[test]
fn only_an_alarm_that_may_harm_an_instance_is_a_danger() {
    let (danger, place) =
        (SERVICE.dangers.iter().find(|own| own.action == "PutMetricAlarm").unwrap(), Account::new().place);
    let actions =
        ["automate:eu-west-1:ec2:terminate", "automate:eu-west-1:ec2:recover", "sns:eu-west-1:123456789012:pager"];
    let verdicts = actions.map(|action| (danger.when)(&json!({"AlarmActions": [format!("arn:aws:{action}")]}), &place));
    assert_eq!(verdicts, [true, false, false]);
}
