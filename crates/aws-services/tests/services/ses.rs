use chaos_aws_services::path;
use serde_json::json;

use crate::account::Account;

const DOMAIN: &str = "mail.example.com";

#[test]
fn the_first_api_adopts_an_identity_and_the_second_conflicts() {
    let mut account = Account::new();
    let made = account.ok("sesv2:CreateEmailIdentity", json!({"EmailIdentity": DOMAIN}));
    let adopted = account.ok("ses:VerifyDomainDkim", json!({"Domain": DOMAIN}));
    assert_eq!(adopted["DkimTokens"], made["DkimAttributes"]["Tokens"]);
    account.refuses("sesv2:CreateEmailIdentity", json!({"EmailIdentity": DOMAIN}), "AlreadyExistsException");
    let elsewhere = json!({"Identity": DOMAIN, "MailFromDomain": "bounce.example.org"});
    account.refuses("ses:SetIdentityMailFromDomain", elsewhere, "InvalidParameterValue: Provided MAIL-FROM");
    account.ok("ses:DeleteIdentity", json!({"Identity": DOMAIN}));
    account.ok("ses:DeleteIdentity", json!({"Identity": DOMAIN}));
    account.refuses("sesv2:GetEmailIdentity", json!({"EmailIdentity": DOMAIN}), "NotFoundException");
}

#[test]
fn a_domain_is_verified_by_its_record() {
    let mut account = Account::new();
    let token =
        path::text(&account.ok("ses:VerifyDomainIdentity", json!({"Domain": DOMAIN})), "VerificationToken").unwrap();
    let status = |account: &mut Account| {
        let mut reply = account.ok("ses:GetIdentityVerificationAttributes", json!({"Identities": [DOMAIN]}));
        reply["VerificationAttributes"][DOMAIN]["VerificationStatus"].take()
    };
    assert_eq!(status(&mut account), "Pending");
    let zone = account.ok("route53:CreateHostedZone", json!({"Name": DOMAIN, "CallerReference": "one"}));
    let set = json!({"Name": format!("_amazonses.{DOMAIN}"), "Type": "TXT", "TTL": 60, "ResourceRecords": [{"Value": format!("\"{token}\"")}]});
    let batch = json!({"Changes": [{"Action": "CREATE", "ResourceRecordSet": set}]});
    account.ok(
        "route53:ChangeResourceRecordSets",
        json!({"HostedZoneId": zone["HostedZone"]["Id"], "ChangeBatch": batch}),
    );
    assert_eq!(status(&mut account), "Success");
}

#[test]
fn each_api_shows_a_configuration_set_in_its_own_words() {
    let mut account = Account::new();
    let (_, topic) = account.example("sns_topic", "events");
    let destination = |topic: &str| {
        let own =
            json!({"Name": "d", "MatchingEventTypes": ["renderingFailure"], "SNSDestination": {"TopicARN": topic}});
        json!({"ConfigurationSetName": "set", "EventDestination": own})
    };
    let add = "ses:CreateConfigurationSetEventDestination";
    account.refuses(add, destination(&topic), "ConfigurationSetDoesNotExist");
    account.example("sesv2_configuration_set", "set");
    account.refuses(
        "ses:CreateConfigurationSet",
        json!({"ConfigurationSet": {"Name": "set"}}),
        "ConfigurationSetAlreadyExists",
    );
    account.refuses(add, destination(&format!("{topic}-absent")), "InvalidSNSDestination");
    account.ok(add, destination(&topic));
    account.refuses(add, destination(&topic), "EventDestinationAlreadyExists");
    assert_eq!(
        account.ok("sesv2:GetConfigurationSetEventDestinations", json!({"ConfigurationSetName": "set"}))["EventDestinations"],
        json!([{"Name": "d", "Enabled": false, "MatchingEventTypes": ["RENDERING_FAILURE"], "SnsDestination": {"TopicArn": topic}}])
    );
}

#[test]
fn rules_keep_their_order_and_the_active_set_stays() {
    let mut account = Account::new();
    account.example("ses_receipt_rule_set", "set");
    let set = json!({"RuleSetName": "set"});
    for (name, after) in [("a", None), ("b", None), ("c", Some("b"))] {
        account.ok("ses:CreateReceiptRule", json!({"RuleSetName": "set", "After": after, "Rule": {"Name": name}}));
    }
    assert_eq!(path::texts(&account.ok("ses:DescribeReceiptRuleSet", set.clone()), "Rules.Name"), ["b", "c", "a"]);
    account.ok("ses:SetActiveReceiptRuleSet", set.clone());
    account.refuses("ses:DeleteReceiptRuleSet", set.clone(), "CannotDelete");
    account.ok("ses:SetActiveReceiptRuleSet", json!({}));
    account.ok("ses:DeleteReceiptRuleSet", set);
}
