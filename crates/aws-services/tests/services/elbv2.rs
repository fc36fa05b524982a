use chaos_aws_services::path::{merged, text, texts};
use chaos_aws_services::services::elbv2::{balancer, listener, rule};
use serde_json::{Value, json};

use crate::account::Account;

/// An internal application load balancer and a target group, in the examples' network.
pub struct Site {
    pub account: Account,
    pub balancer: String,
    group: String,
    vpc: String,
    subnets: Vec<String>,
}

impl Site {
    pub fn new() -> Self {
        let mut account = Account::new();
        let (balancer, group) = (account.example("lb", "web").1, account.example("lb_target_group", "app").1);
        let shown = account.read(&balancer::KIND, "web").unwrap();
        Self {
            account,
            balancer,
            group,
            vpc: text(&shown, "VpcId").unwrap(),
            subnets: texts(&shown, "AvailabilityZones.SubnetId"),
        }
    }

    pub fn listener(&self, more: Value) -> Value {
        let forward = json!([{"Type": "forward", "TargetGroupArn": self.group}]);
        merged(
            json!({"LoadBalancerArn": self.balancer, "Protocol": "HTTP", "Port": 80, "DefaultActions": forward}),
            &more,
        )
    }

    fn listen(&mut self) -> String {
        text(&self.account.ok("elbv2:CreateListener", self.listener(json!({}))), "Listeners.ListenerArn").unwrap()
    }

    fn set(&mut self, attributes: Value) -> Result<Value, String> {
        let pairs = attributes.as_object().unwrap().iter().map(|(key, value)| json!({"Key": key, "Value": value}));
        let input = json!({"LoadBalancerArn": self.balancer, "Attributes": Vec::from_iter(pairs)});
        self.account.call("elbv2:ModifyLoadBalancerAttributes", input).map_err(|error| error.to_string())
    }

    fn interfaces(&mut self) -> Value {
        self.account.ec2("DescribeNetworkInterfaces", json!({})).unwrap()["networkInterfaceSet"].take()
    }
}

#[test]
fn a_repeated_create_adopts_unless_the_settings_differ() {
    let mut site = Site::new();
    let (listener, same_listener, port_80) = (site.listen(), site.listen(), site.listener(json!({})));
    assert_eq!(listener, same_listener);
    let Site { mut account, balancer, group, vpc, subnets } = site;
    let input = json!({"Name": "web", "Scheme": "internal", "Subnets": subnets});
    assert_eq!(account.ok("elbv2:CreateLoadBalancer", input.clone())["LoadBalancers"][0]["LoadBalancerArn"], balancer);
    account.refuses(
        "elbv2:CreateLoadBalancer",
        merged(input, &json!({"Type": "network"})),
        "DuplicateLoadBalancerName",
    );
    let input = json!({"Name": "app", "TargetType": "ip", "Protocol": "HTTP", "Port": 80, "VpcId": vpc});
    assert_eq!(account.ok("elbv2:CreateTargetGroup", input.clone())["TargetGroups"][0]["TargetGroupArn"], group);
    account.refuses("elbv2:CreateTargetGroup", merged(input, &json!({"Port": 81})), "DuplicateTargetGroupName");
    let answer = json!({"DefaultActions": [{"Type": "fixed-response", "FixedResponseConfig": {"StatusCode": "404"}}]});
    account.refuses("elbv2:CreateListener", merged(port_80, &answer), "DuplicateListener");
}

#[test]
fn a_balancer_needs_two_zones_and_a_public_one_a_gateway_which_it_then_blocks() {
    let Site { mut account, vpc, subnets, .. } = Site::new();
    let create = |subnets: &[String]| json!({"Name": "public", "Subnets": subnets});
    account.refuses("elbv2:CreateLoadBalancer", create(&subnets[..1]), "ValidationError: At least two subnets");
    account.refuses("elbv2:CreateLoadBalancer", create(&subnets), "InvalidSubnet");
    let gateway = text(&account.ec2("CreateInternetGateway", json!({})).unwrap(), "internetGateway.internetGatewayId");
    let attachment = json!({"InternetGatewayId": gateway, "VpcId": vpc});
    account.ec2("AttachInternetGateway", attachment.clone()).unwrap();
    assert_eq!(
        account.ok("elbv2:CreateLoadBalancer", create(&subnets))["LoadBalancers"][0]["State"]["Code"],
        "provisioning"
    );
    account.wait("3m");
    assert_eq!(account.read(&balancer::KIND, "public").unwrap()["State"]["Code"], "active");
    assert_eq!(account.ec2("DetachInternetGateway", attachment).unwrap_err().code, "DependencyViolation");
}

#[test]
fn a_delete_takes_listeners_at_once_and_frees_the_subnets_late() {
    let mut site = Site::new();
    let (listener, delete) = (site.listen(), json!({"LoadBalancerArn": site.balancer}));
    site.set(json!({"deletion_protection.enabled": "true"})).unwrap();
    site.account.refuses("elbv2:DeleteLoadBalancer", delete.clone(), "OperationNotPermitted");
    site.account.refuses("elbv2:DeleteTargetGroup", json!({"TargetGroupArn": site.group}), "ResourceInUse");
    site.set(json!({"deletion_protection.enabled": "false"})).unwrap();
    site.account.ok("elbv2:DeleteLoadBalancer", delete);
    assert_eq!(site.account.read(&listener::KIND, listener.split_once('/').unwrap().1), None);
    site.account.ok("elbv2:DeleteTargetGroup", json!({"TargetGroupArn": site.group}));
    assert_eq!(texts(&site.interfaces(), "attachment.instanceOwnerId"), ["amazon-elb"; 2]);
    let subnet = json!({"SubnetId": site.subnets[0]});
    assert_eq!(site.account.ec2("DeleteSubnet", subnet.clone()).unwrap_err().code, "DependencyViolation");
    site.account.wait("1m");
    site.account.ec2("DeleteSubnet", subnet).unwrap();
}

#[test]
fn an_old_arn_does_not_reach_a_namesake() {
    let Site { mut account, balancer, .. } = Site::new();
    let old = json!({"LoadBalancerArn": balancer});
    account.ok("elbv2:DeleteLoadBalancer", old.clone());
    account.example("lb", "web");
    account.refuses("elbv2:DescribeLoadBalancerAttributes", old.clone(), "LoadBalancerNotFound");
    account.refuses(
        "elbv2:AddTags",
        json!({"ResourceArns": [balancer], "Tags": [{"Key": "a"}]}),
        "LoadBalancerNotFound",
    );
    account.ok("elbv2:DeleteLoadBalancer", old);
    assert!(account.read(&balancer::KIND, "web").is_some());
}

#[test]
fn a_create_that_fails_in_its_second_subnet_leaves_no_interface() {
    let mut site = Site::new();
    let mappings =
        json!([{"SubnetId": site.subnets[0]}, {"SubnetId": site.subnets[1], "PrivateIPv4Address": "192.0.2.1"}]);
    let input = json!({"Name": "tcp", "Type": "network", "Scheme": "internal", "SubnetMappings": mappings});
    let before = site.interfaces();
    site.account.refuses("elbv2:CreateLoadBalancer", input, "InvalidSubnet");
    assert_eq!(site.interfaces(), before);
}

#[test]
fn a_group_serves_one_balancer_with_a_fitting_protocol() {
    let mut site = Site::new();
    site.listen();
    let other = site.account.example("lb", "other").1;
    site.account.refuses(
        "elbv2:CreateListener",
        site.listener(json!({"LoadBalancerArn": other})),
        "TargetGroupAssociationLimit",
    );
    let input = json!({"Name": "tcp", "Protocol": "TCP", "Port": 22, "VpcId": site.vpc});
    site.group = text(&site.account.ok("elbv2:CreateTargetGroup", input), "TargetGroups.TargetGroupArn").unwrap();
    site.account.refuses("elbv2:CreateListener", site.listener(json!({"Port": 81})), "IncompatibleProtocols");
}

#[test]
fn rules_keep_distinct_priorities_and_can_trade_them() {
    let mut site = Site::new();
    let (listener, forward) = (site.listen(), site.listener(json!({}))["DefaultActions"].take());
    let create = |priority, paths: &[&str]| json!({"ListenerArn": listener, "Priority": priority, "Actions": forward, "Conditions": [{"Field": "path-pattern", "Values": paths}]});
    let [first, second] =
        [1, 2].map(|own| text(&site.account.ok("elbv2:CreateRule", create(own, &["/"])), "Rules.RuleArn").unwrap());
    site.account.refuses("elbv2:CreateRule", create(1, &["/"]), "PriorityInUse: Priority '1'");
    site.account.refuses("elbv2:CreateRule", create(3, &["/a", "/b", "/c", "/d", "/e", "/f"]), "ValidationError");
    let moves = [json!({"RuleArn": first, "Priority": 2}), json!({"RuleArn": second, "Priority": 1})];
    site.account.refuses("elbv2:SetRulePriorities", json!({"RulePriorities": moves[..1]}), "PriorityInUse");
    site.account.ok("elbv2:SetRulePriorities", json!({"RulePriorities": moves}));
    assert_eq!(site.account.read(&rule::KIND, first.split_once('/').unwrap().1).unwrap()["Priority"], "2");
    let rules = site.account.ok("elbv2:DescribeRules", json!({"ListenerArn": listener}));
    assert_eq!(texts(&rules, "Rules.Priority"), ["1", "2", "default"]);
}

#[test]
fn a_target_is_checked_once_it_is_used_and_drains_before_it_goes() {
    let mut site = Site::new();
    let targets = json!({"TargetGroupArn": site.group, "Targets": [{"Id": "10.77.0.50"}]});
    let state = |site: &mut Site| {
        let reply = site.account.ok("elbv2:DescribeTargetHealth", json!({"TargetGroupArn": site.group}));
        texts(&reply, "TargetHealthDescriptions.TargetHealth.State").concat()
    };
    site.account.ok("elbv2:RegisterTargets", targets.clone());
    assert_eq!(state(&mut site), "unused");
    site.listen();
    assert_eq!(state(&mut site), "initial");
    site.account.wait("1m");
    assert_eq!(state(&mut site), "healthy");
    site.account.ok("elbv2:DeregisterTargets", targets);
    assert_eq!(state(&mut site), "draining");
    site.account.wait("6m");
    assert_eq!(state(&mut site), "");
}

#[test]
fn access_logs_need_the_buckets_permission_and_leave_a_file_in_it() {
    let mut site = Site::new();
    let (bucket, arn) = site.account.example("s3_bucket", "logs");
    let logging = json!({"access_logs.s3.enabled": "true", "access_logs.s3.bucket": bucket});
    assert!(site.set(logging.clone()).unwrap_err().contains("Access Denied for bucket"));
    let statement = json!({
        "Effect": "Allow", "Principal": {"Service": "logdelivery.elasticloadbalancing.amazonaws.com"},
        "Action": "s3:PutObject", "Resource": format!("{arn}/AWSLogs/*"),
    });
    let policy = json!({"Version": "2012-10-17", "Statement": [statement]}).to_string();
    site.account.ok("s3:PutBucketPolicy", json!({"Bucket": bucket, "Policy": policy}));
    site.set(logging).unwrap();
    site.account.refuses("s3:DeleteBucket", json!({"Bucket": bucket}), "BucketNotEmpty");
}
