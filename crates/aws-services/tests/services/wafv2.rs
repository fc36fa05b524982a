use chaos_aws_services::catalogue::{Given, Kind, Target};
use chaos_aws_services::path::merged;
use chaos_aws_services::services::wafv2::{ip_set, rule_group, web_acl};
use serde_json::{Value, json};

use crate::account::Account;

fn input(account: &Account, kind: &Kind, name: &str, more: Value) -> Value {
    merged((kind.example.input)(&Given { name: name.into(), place: account.place.clone(), made: Vec::new() }), &more)
}

fn rule(priority: u32, statement: Value) -> Value {
    let visibility = json!({"SampledRequestsEnabled": false, "CloudWatchMetricsEnabled": false, "MetricName": "m"});
    json!({"Name": "r", "Priority": priority, "Statement": statement, "Action": {"Block": {}}, "VisibilityConfig": visibility})
}

/// The members that name it, with its current token.
fn locked(account: &mut Account, kind: &'static Kind, id: &str) -> Value {
    let description = account.read(kind, id).unwrap();
    kind.delete.input.unwrap()(&Target { kind, id, place: &account.place, description: &description })
}

#[test]
fn a_name_is_unique_within_a_scope_and_cloudfronts_scope_is_in_one_region() {
    let mut account = Account::new();
    let [regional, global] =
        ["REGIONAL", "CLOUDFRONT"].map(|own| input(&account, &ip_set::KIND, "a", json!({"Scope": own})));
    account.refuses("wafv2:CreateIPSet", global.clone(), "WAFInvalidParameterException");
    account.place.region = "us-east-1".into();
    account.ok("wafv2:CreateIPSet", regional.clone());
    account.refuses("wafv2:CreateIPSet", regional, "WAFDuplicateItemException");
    let made = account.ok("wafv2:CreateIPSet", global);
    let listed = account.ok("wafv2:ListIPSets", (ip_set::KIND.list.also)(&account.place).unwrap());
    assert_eq!(listed["IPSets"], json!([made["Summary"]]));
}

#[test]
fn a_token_works_once() {
    let mut account = Account::new();
    let (id, _) = account.example("wafv2_ip_set", "a");
    let first = locked(&mut account, &ip_set::KIND, &id);
    let update = |address| merged(first.clone(), &json!({"Addresses": [address]}));
    account.refuses("wafv2:UpdateIPSet", update("2001:db8::/32"), "WAFInvalidParameterException");
    let next = account.ok("wafv2:UpdateIPSet", update("10.0.0.0/8"))["NextLockToken"].take();
    account.refuses("wafv2:UpdateIPSet", update("10.0.0.0/8"), "WAFOptimisticLockException");
    account.refuses("wafv2:DeleteIPSet", first.clone(), "WAFOptimisticLockException");
    account.ok("wafv2:DeleteIPSet", merged(first, &json!({"LockToken": next})));
}

#[test]
fn rules_are_checked_and_hold_what_they_refer_to() {
    let mut account = Account::new();
    let (id, arn) = account.example("wafv2_ip_set", "a");
    let nested = json!({"NotStatement": {"Statement": {"IPSetReferenceStatement": {"ARN": arn}}}});
    let costly = json!({"XssMatchStatement": {"FieldToMatch": {"UriPath": {}}, "TextTransformations": [{"Priority": 0, "Type": "NONE"}]}});
    let managed = json!({"ManagedRuleGroupStatement": {"VendorName": "AWS", "Name": "AWSManagedRulesCommonRuleSet"}});
    for (rules, expected) in [
        (json!([rule(1, nested.clone()), rule(1, nested.clone())]), "You have a duplicate priority"),
        (json!([rule(1, costly)]), "You exceeded the capacity"),
        (json!([rule(1, managed)]), "A reference in your rule statement"),
    ] {
        let group = input(&account, &rule_group::KIND, "g", json!({"Rules": rules}));
        account.refuses(
            "wafv2:CreateRuleGroup",
            group,
            &format!("WAFInvalidParameterException: Error reason: {expected}"),
        );
    }
    account.ok("wafv2:CreateRuleGroup", input(&account, &rule_group::KIND, "g", json!({"Rules": [rule(1, nested)]})));
    let delete = locked(&mut account, &ip_set::KIND, &id);
    account.refuses("wafv2:DeleteIPSet", delete, "WAFAssociatedItemException");
}

#[test]
fn a_new_acl_takes_a_while_to_be_usable_and_is_held_until_its_balancer_goes() {
    let mut account = Account::new();
    let (_, balancer) = account.example("lb", "web");
    let acl = account.ok("wafv2:CreateWebACL", input(&account, &web_acl::KIND, "a", json!({})))["Summary"].take();
    let association = json!({"WebACLArn": acl["ARN"], "ResourceArn": balancer});
    account.refuses("wafv2:AssociateWebACL", association.clone(), "WAFUnavailableEntityException");
    account.wait("1m");
    account.ok("wafv2:AssociateWebACL", association.clone());
    let delete = json!({"Name": "a", "Scope": "REGIONAL", "Id": acl["Id"], "LockToken": acl["LockToken"]});
    account.refuses("wafv2:DeleteWebACL", delete.clone(), "WAFAssociatedItemException");
    account.ok("elbv2:DeleteLoadBalancer", json!({"LoadBalancerArn": balancer}));
    account.refuses("wafv2:AssociateWebACL", association, "WAFNonexistentItemException");
    account.ok("wafv2:DeleteWebACL", delete);
}

#[test]
fn logs_go_only_to_a_destination_with_the_prefix() {
    let mut account = Account::new();
    let (_, arn) = account.example("wafv2_web_acl", "a");
    let to = |bucket| json!({"LoggingConfiguration": {"ResourceArn": arn, "LogDestinationConfigs": [format!("arn:aws:s3:::{bucket}")]}});
    account.refuses("wafv2:PutLoggingConfiguration", to("ordinary-logs"), "WAFInvalidParameterException");
    account.refuses("wafv2:GetLoggingConfiguration", json!({"ResourceArn": arn}), "WAFNonexistentItemException");
    account.ok("wafv2:PutLoggingConfiguration", to("aws-waf-logs-a"));
}
