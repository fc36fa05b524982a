//! SES's identities and configuration sets, which both of its APIs work on. No mail is ever sent.

use super::prelude::*;

pub(super) mod destination;
pub(super) mod verification;

kinds! {
    configuration_set,
    identity,
}

pub static SERVICE: Service = Service {
    id: "sesv2",
    kinds: KINDS,
    other_types: &[
        "sesv2_email_identity_feedback_attributes",
        "sesv2_email_identity_mail_from_attributes",
        "sesv2_email_identity_policy",
    ],
    data_sources: &["sesv2_configuration_set", "sesv2_email_identity", "sesv2_email_identity_mail_from_attributes"],
    dangers: DANGERS,
    reaches: &[
        Reach { action: "CreateConfigurationSetEventDestination", at: TARGETS },
        Reach { action: "UpdateConfigurationSetEventDestination", at: TARGETS },
        Reach { action: "SetIdentityNotificationTopic", at: &["SnsTopic"] },
    ],
    invalid: BAD_REQUEST,
    quotas: &[&configuration_set::QUOTA, &identity::QUOTA],
    ..Service::PLAIN
};

/// Of both APIs.
pub(super) const DANGERS: &[Danger] = &[
    Danger::always("Send*", "send mail"),
    Danger::always("CreateDeliverabilityTestReport", "send mail"),
    Danger::always("VerifyEmail*", ASKS_THE_OWNER),
    Danger {
        action: "CreateEmailIdentity",
        when: |input, _| is_address(text(input, "EmailIdentity")),
        would: ASKS_THE_OWNER,
    },
    Danger {
        action: "*IdentityPolicy",
        when: |input, place| Danger::policy_shares(&input["Policy"], place),
        would: "let another account send as this identity",
    },
    Danger::always("PutAccount*", ACCOUNT_WIDE),
    Danger::always("UpdateAccountSendingEnabled", ACCOUNT_WIDE),
    Danger::always("SetActiveReceiptRuleSet", "change what happens to all mail that the account receives"),
    Danger::always("CreateDedicatedIpPool", "lease addresses that are billed by the month"),
    Danger::always("PutDeliverabilityDashboardOption", "start a monthly subscription"),
];

/// As each API spells them.
const TARGETS: &[&str] = &[
    "EventDestination.SnsDestination.TopicArn",
    "EventDestination.SNSDestination.TopicARN",
    "EventDestination.KinesisFirehoseDestination.DeliveryStreamArn",
    "EventDestination.KinesisFirehoseDestination.DeliveryStreamARN",
];
const ASKS_THE_OWNER: &str = "send mail that asks the address's owner to confirm it";
const ACCOUNT_WIDE: &str = "change a setting of the whole account";
const BAD_REQUEST: &str = "BadRequestException";
const NOT_FOUND: &str = "NotFoundException";
const TAKEN: &str = "AlreadyExistsException";

pub(super) fn is_address(identity: &str) -> bool {
    identity.contains('@')
}

pub(super) fn text<'a>(value: &'a Value, at: &str) -> &'a str {
    path::at(value, at).as_str().unwrap_or_default()
}

const fn quota(name: &'static str) -> Quota {
    Quota {
        name,
        usual: 10_000,
        code: "LimitExceededException",
        message: "The account has reached its limit of {limit}.",
    }
}

fn invalid<T>(message: impl Into<String>) -> Outcome<T> {
    refuse(BAD_REQUEST, message)
}
