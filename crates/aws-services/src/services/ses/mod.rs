//! SES's first API. Its identities and configuration sets are the second's, under other names and codes.

use super::prelude::*;
use super::sesv2::{self, text};

mod configuration_set;
mod identity;

kinds! {
    rule_set,
    template,
}

pub static SERVICE: Service = Service {
    id: "ses",
    kinds: KINDS,
    other_types: &[
        "ses_active_receipt_rule_set",
        "ses_configuration_set",
        "ses_domain_dkim",
        "ses_domain_identity",
        "ses_domain_identity_verification",
        "ses_domain_mail_from",
        "ses_email_identity",
        "ses_event_destination",
        "ses_identity_notification_topic",
        "ses_identity_policy",
        "ses_receipt_rule",
    ],
    data_sources: &["ses_active_receipt_rule_set", "ses_domain_identity", "ses_email_identity"],
    dangers: sesv2::DANGERS,
    invalid: INVALID,
    handlers: &[
        ("CreateConfigurationSet", configuration_set::as_usual),
        ("CreateConfigurationSetEventDestination", configuration_set::put_destination),
        ("CreateConfigurationSetTrackingOptions", configuration_set::put_options),
        ("DeleteConfigurationSet", configuration_set::as_usual),
        ("DeleteConfigurationSetEventDestination", configuration_set::delete_destination),
        ("DeleteConfigurationSetTrackingOptions", configuration_set::put_options),
        // Deleting one that does not exist succeeds.
        ("DeleteIdentity", |scene, input| Ok(usual(scene, input).unwrap_or_default())),
        ("DeleteIdentityPolicy", identity::as_usual),
        ("DescribeConfigurationSet", configuration_set::describe),
        ("GetIdentityDkimAttributes", identity::attributes),
        ("GetIdentityMailFromDomainAttributes", identity::attributes),
        ("GetIdentityNotificationAttributes", identity::attributes),
        ("GetIdentityPolicies", identity::policies),
        ("GetIdentityVerificationAttributes", identity::attributes),
        ("ListConfigurationSets", configuration_set::list),
        ("ListIdentities", identity::list),
        ("ListIdentityPolicies", identity::policies),
        ("PutConfigurationSetDeliveryOptions", configuration_set::put_options),
        ("PutIdentityPolicy", identity::as_usual),
        ("SetIdentityDkimEnabled", identity::as_usual),
        ("SetIdentityFeedbackForwardingEnabled", identity::as_usual),
        ("SetIdentityHeadersInNotificationsEnabled", identity::as_usual),
        ("SetIdentityMailFromDomain", identity::as_usual),
        ("SetIdentityNotificationTopic", identity::as_usual),
        ("UpdateConfigurationSetEventDestination", configuration_set::put_destination),
        ("UpdateConfigurationSetReputationMetricsEnabled", configuration_set::put_options),
        ("UpdateConfigurationSetSendingEnabled", configuration_set::put_options),
        ("UpdateConfigurationSetTrackingOptions", configuration_set::put_options),
        ("VerifyDomainDkim", identity::as_usual),
        ("VerifyDomainIdentity", identity::as_usual),
        ("VerifyEmailIdentity", identity::as_usual),
    ],
    ..Service::PLAIN
};

const INVALID: &str = "InvalidParameterValue";

/// The second API's answer, with this one's codes for what is missing, taken or invalid.
fn recoded(answer: Outcome, [missing, taken, invalid]: [&str; 3]) -> Outcome {
    answer.or_else(|error| match &*error.code {
        "NotFoundException" => refuse(missing, error.message),
        "AlreadyExistsException" => refuse(taken, error.message),
        "BadRequestException" => refuse(invalid, error.message),
        _ => Err(error),
    })
}

/// `USE_DEFAULT_VALUE` as `UseDefaultValue`.
fn pascal_case(constant: &str) -> String {
    let word = |word: &str| word.chars().take(1).chain(word.to_lowercase().chars().skip(1)).collect::<String>();
    constant.split('_').map(word).collect()
}
