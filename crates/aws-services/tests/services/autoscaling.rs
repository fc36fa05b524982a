use chaos_aws_services::path::{self, texts};
use chaos_aws_services::services::autoscaling::group;
use serde_json::{Value, json};

use crate::account::Account;

const INVALID: &str = "ValidationError";

fn with(members: Value) -> Value {
    path::merged(json!({"AutoScalingGroupName": "web"}), &members)
}

fn web() -> Account {
    let mut account = Account::new();
    account.example("autoscaling_group", "web");
    account
}

fn running(account: &mut Account) -> Vec<Value> {
    let filters = [("tag:aws:autoscaling:groupName", "web"), ("instance-state-name", "running")];
    let input = json!({"Filter": filters.map(|(name, value)| json!({"Name": name, "Value": [value]}))});
    let reply = account.ec2("DescribeInstances", input).unwrap();
    path::items(&reply, "reservationSet.instancesSet").into_iter().cloned().collect()
}

#[test]
fn a_group_spreads_real_instances_and_goes_only_once_they_have() {
    let mut account = web();
    let tag = |key, spreads| json!({"ResourceId": "web", "Key": key, "Value": "1", "PropagateAtLaunch": spreads});
    account.ok("autoscaling:CreateOrUpdateTags", json!({"Tags": [tag("shared", true), tag("own", false)]}));
    account.refuses("autoscaling:UpdateAutoScalingGroup", with(json!({"DesiredCapacity": 3})), INVALID);
    account.ok("autoscaling:UpdateAutoScalingGroup", with(json!({"MinSize": 2})));
    account.refuses("autoscaling:DeleteAutoScalingGroup", with(json!({})), "ScalingActivityInProgress");
    account.wait("1m");
    let instances = json!(running(&mut account));
    let (subnets, keys) = (texts(&instances, "subnetId"), texts(&instances, "tagSet.key"));
    assert!(subnets.len() == 2 && subnets[0] != subnets[1]);
    assert_eq!(["shared", "own"].map(|key| keys.iter().filter(|own| *own == key).count()), [1, 0]);
    assert_eq!(account.ec2("DeleteSubnet", json!({"SubnetId": subnets[0]})).unwrap_err().code, "DependencyViolation");

    account.refuses("autoscaling:DeleteAutoScalingGroup", with(json!({})), "ResourceInUse");
    account.refuses(
        "autoscaling:DeleteLaunchConfiguration",
        json!({"LaunchConfigurationName": "web-0"}),
        "ResourceInUse",
    );
    account.ok("autoscaling:DeleteAutoScalingGroup", with(json!({"ForceDelete": true})));
    account.wait("1m");
    assert_eq!(account.read(&group::KIND, "web").unwrap()["Status"], "Delete in progress");
    account.wait("1m");
    assert_eq!(account.read(&group::KIND, "web"), None);
    account.ec2("DeleteSubnet", json!({"SubnetId": subnets[0]})).unwrap();
}

#[test]
fn a_protected_instance_survives_scaling_in_but_not_a_refresh() {
    let mut account = web();
    let first = running(&mut account)[0]["instanceId"].clone();
    account
        .ok("autoscaling:SetInstanceProtection", with(json!({"InstanceIds": [first], "ProtectedFromScaleIn": true})));
    account.ok("autoscaling:UpdateAutoScalingGroup", with(json!({"MinSize": 0, "DesiredCapacity": 0})));
    account.wait("5m");
    assert_eq!(running(&mut account)[0]["instanceId"], first);

    account.ok("autoscaling:SetDesiredCapacity", with(json!({"DesiredCapacity": 1})));
    account.ok("autoscaling:StartInstanceRefresh", with(json!({})));
    account.refuses("autoscaling:StartInstanceRefresh", with(json!({})), "InstanceRefreshInProgress");
    account.wait("1m");
    assert_eq!(running(&mut account).len(), 1);
    account.wait("5m");
    assert_ne!(running(&mut account)[0]["instanceId"], first);
    let refreshes = account.ok("autoscaling:DescribeInstanceRefreshes", with(json!({})));
    assert_eq!(texts(&refreshes, "InstanceRefreshes.Status"), ["Successful"]);
}

#[test]
fn a_template_is_checked_at_once_but_a_failed_launch_shows_only_as_an_activity() {
    let mut account = web();
    let mut template = |name: &str, data: Value| {
        account.ec2("CreateLaunchTemplate", json!({"LaunchTemplateName": name, "LaunchTemplateData": data})).unwrap();
        with(json!({"LaunchTemplate": {"LaunchTemplateName": name}, "DesiredCapacity": 2}))
    };
    let no_image = template("no-image", json!({"InstanceType": "t3.micro"}));
    let no_profile =
        template("no-profile", json!({"ImageId": "ami-12345678", "IamInstanceProfile": {"Name": "absent"}}));
    let no_key = template("no-key", json!({"ImageId": "ami-12345678", "KeyName": "absent"}));
    for input in [no_image, no_profile] {
        account.refuses(
            "autoscaling:UpdateAutoScalingGroup",
            input,
            "ValidationError: You must use a valid fully-formed",
        );
    }
    account.ok("autoscaling:UpdateAutoScalingGroup", no_key);
    let activities = account.ok("autoscaling:DescribeScalingActivities", with(json!({})));
    assert_eq!(texts(&activities, "Activities.StatusCode"), ["Failed", "Successful"]);
    assert_eq!(account.read(&group::KIND, "web").unwrap()["LaunchConfigurationName"], Value::Null);
}

#[test]
fn instances_join_and_leave_an_attached_target_group() {
    let mut account = web();
    let (_, of_addresses) = account.example("lb_target_group", "addresses");
    let attach = "autoscaling:AttachLoadBalancerTargetGroups";
    account.refuses(attach, with(json!({"TargetGroupARNs": [of_addresses]})), INVALID);
    let instance = running(&mut account).remove(0);
    let input = json!({"Name": "web", "Protocol": "HTTP", "Port": 80, "VpcId": instance["vpcId"]});
    let arn = account.ok("elbv2:CreateTargetGroup", input)["TargetGroups"][0]["TargetGroupArn"].take();
    let targets = |account: &mut Account| {
        texts(
            &account.ok("elbv2:DescribeTargetHealth", json!({"TargetGroupArn": arn})),
            "TargetHealthDescriptions.Target.Id",
        )
    };
    account.ok(attach, with(json!({"TargetGroupARNs": [arn]})));
    assert_eq!(targets(&mut account), texts(&instance, "instanceId"));
    account.ok("autoscaling:DetachTrafficSources", with(json!({"TrafficSources": [{"Identifier": arn}]})));
    assert_eq!(targets(&mut account), [""; 0]);
}

#[test]
fn policies_schedules_and_hooks_are_checked() {
    let mut account = web();
    for (action, members) in [
        ("PutScalingPolicy", json!({"PolicyName": "up", "AdjustmentType": "ChangeInCapacity"})),
        ("PutScheduledUpdateGroupAction", json!({"ScheduledActionName": "night", "MinSize": 1})),
        (
            "PutScheduledUpdateGroupAction",
            json!({"ScheduledActionName": "night", "MinSize": 1, "Recurrence": "0 0 * * ? *"}),
        ),
        ("PutLifecycleHook", json!({"LifecycleHookName": "drain", "LifecycleTransition": "later"})),
        ("DeletePolicy", json!({"PolicyName": "absent"})),
    ] {
        account.refuses(&format!("autoscaling:{action}"), with(members), INVALID);
    }
}
