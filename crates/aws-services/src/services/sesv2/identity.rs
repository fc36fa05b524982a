//! Domains and addresses to send as.
//!
//! The first API's creates take no tags and adopt what is there, so no tag can be the proof, and an identity has no
//! creation time. The kind is therefore tracked as one without tags, and its tag calls are plain changes.

use super::*;
use crate::services::iam::document::{self, Purpose};

pub static KIND: Kind = Kind {
    name: "sesv2_email_identity",
    variants: &["ses_domain_identity", "ses_email_identity"],
    service: "sesv2",
    id: Id {
        named: Naming::At(&["EmailIdentity", "Identity", "Domain", "EmailAddress", "IdentityName", "ResourceArn"]),
        arn: "ses:{region}:{account}:identity/{id}",
        input: |it| json!({"EmailIdentity": it.id}),
        ..Id::NAME
    },
    create: Create {
        actions: &[
            "CreateEmailIdentity",
            "ses:VerifyDomainDkim",
            "ses:VerifyDomainIdentity",
            "ses:VerifyEmailIdentity",
        ],
        repeat: |input, _| match input["EmailIdentity"] {
            Value::Null => Repeat::Adopts,
            _ => Repeat::Conflict(Refusal { code: TAKEN, message: "Email identity {id} already exist." }),
        },
        ..Create::PLAIN
    },
    read: Read {
        action: "GetEmailIdentity",
        missing: Refusal { code: NOT_FOUND, message: "Email identity {id} does not exist." },
        ..Read::PLAIN
    },
    list: List { action: "ListEmailIdentities", at: "EmailIdentities", ..List::PLAIN },
    changes: &[
        "CreateEmailIdentityPolicy",
        "DeleteEmailIdentityPolicy",
        "PutEmailIdentityConfigurationSetAttributes",
        "PutEmailIdentityDkimAttributes",
        "PutEmailIdentityDkimSigningAttributes",
        "PutEmailIdentityFeedbackAttributes",
        "PutEmailIdentityMailFromAttributes",
        "TagResource",
        "UntagResource",
        "UpdateEmailIdentityPolicy",
        "ses:DeleteIdentityPolicy",
        "ses:PutIdentityPolicy",
        "ses:SetIdentityDkimEnabled",
        "ses:SetIdentityFeedbackForwardingEnabled",
        "ses:SetIdentityHeadersInNotificationsEnabled",
        "ses:SetIdentityMailFromDomain",
        "ses:SetIdentityNotificationTopic",
    ],
    lookups: &["GetEmailIdentityPolicies", "ListTagsForResource"],
    uses: &[Use { kind: "sesv2_configuration_set", named: Naming::At(&["ConfigurationSetName"]) }],
    delete: Delete { actions: &["DeleteEmailIdentity", "ses:DeleteIdentity"], ..Delete::PLAIN },
    example: Example { needs: &[], input: |given| json!({"EmailIdentity": format!("{}.example.com", given.name)}) },
    embedded: Rules {
        quota: Some(&QUOTA),
        make,
        adopt: |scene, identity, _| {
            verification::begin(scene, identity);
            Ok(())
        },
        change,
        show: |scene, identity| path::merged(verification::shown(scene, identity), &json!({"Tags": identity.tags})),
        ..Rules::PLAIN
    },
    ..Kind::PLAIN
};

pub static QUOTA: Quota = quota("sesv2_email_identity");

fn make(scene: &mut Scene, identity: &mut Record, input: &Value) -> Outcome<()> {
    let domain = identity.id.rsplit('@').next().unwrap_or_default();
    let is_label =
        |label: &str| !label.is_empty() && label.chars().all(|own| own.is_alphanumeric() || "-_".contains(own));
    if !domain.contains('.') || !domain.split('.').all(is_label) {
        return invalid(format!("Invalid domain name {domain}."));
    }
    set_configuration_set(scene, identity, input)?;
    identity.tags = tags_in(&input["Tags"]);
    identity.set(json!({
        "IdentityName": identity.id, "IdentityType": if is_address(&identity.id) { "EMAIL_ADDRESS" } else { "DOMAIN" },
        "FeedbackForwardingStatus": true, "Policies": {}, "MailFromAttributes": {"BehaviorOnMxFailure": "USE_DEFAULT_VALUE"},
        "DkimAttributes": {"SigningEnabled": false, "SigningAttributesOrigin": "AWS_SES", "NextSigningKeyLength": "RSA_2048_BIT"},
    }));
    verification::begin(scene, identity);
    if scene.action() == "CreateEmailIdentity" && !is_address(&identity.id) {
        verification::sign(scene, identity, &input["DkimSigningAttributes"]);
    }
    Ok(())
}

fn change(scene: &mut Scene, identity: &mut Record, input: &Value) -> Outcome<()> {
    // The two APIs have different names for the same member.
    let either = |one: &str, other: &str| input.get(one).or(input.get(other)).cloned();
    match scene.action() {
        "TagResource" => identity.tags.extend(tags_in(&input["Tags"])),
        "UntagResource" => path::texts(input, "TagKeys").iter().for_each(|key| drop(identity.tags.remove(key))),
        "PutEmailIdentityConfigurationSetAttributes" => set_configuration_set(scene, identity, input)?,
        "PutEmailIdentityDkimSigningAttributes" => verification::sign(scene, identity, &input["SigningAttributes"]),
        "PutEmailIdentityDkimAttributes" | "SetIdentityDkimEnabled" => {
            identity.fields["DkimAttributes"]["SigningEnabled"] =
                either("SigningEnabled", "DkimEnabled").unwrap_or(false.into());
        }
        "PutEmailIdentityFeedbackAttributes" | "SetIdentityFeedbackForwardingEnabled" => {
            identity.fields["FeedbackForwardingStatus"] =
                either("EmailForwardingEnabled", "ForwardingEnabled").unwrap_or(false.into());
        }
        "PutEmailIdentityMailFromAttributes" | "SetIdentityMailFromDomain" => set_mail_from(identity, input)?,
        "SetIdentityNotificationTopic" => {
            let topic = path::text(input, "SnsTopic");
            topic.iter().try_for_each(|topic| destination::check_topic(scene, topic))?;
            identity.fields[format!("{}Topic", text(input, "NotificationType"))] = topic.into();
        }
        "SetIdentityHeadersInNotificationsEnabled" => {
            identity.fields[format!("HeadersIn{}NotificationsEnabled", text(input, "NotificationType"))] =
                input["Enabled"].clone();
        }
        _ => set_policy(scene, identity, input)?,
    }
    Ok(())
}

fn set_configuration_set(scene: &Scene, identity: &mut Record, input: &Value) -> Outcome<()> {
    let name = path::text(input, "ConfigurationSetName");
    name.iter().try_for_each(|name| scene.named(&configuration_set::KIND, &json!(name)).map(drop))?;
    identity.fields["ConfigurationSetName"] = name.into();
    Ok(())
}

fn set_mail_from(identity: &mut Record, input: &Value) -> Outcome<()> {
    let (domain, own) = (path::text(input, "MailFromDomain"), &identity.id);
    if let Some(domain) = domain.as_ref().filter(|domain| !is_address(own) && !domain.ends_with(&format!(".{own}"))) {
        return invalid(format!(
            "Provided MAIL-FROM domain <{domain}> is not subdomain of the domain of the identity <{own}>."
        ));
    }
    let rejects = input["BehaviorOnMxFailure"] == "REJECT_MESSAGE" || input["BehaviorOnMXFailure"] == "RejectMessage";
    let behaviour = if rejects { "REJECT_MESSAGE" } else { "USE_DEFAULT_VALUE" };
    identity.fields["MailFromAttributes"] = json!({"MailFromDomain": domain, "BehaviorOnMxFailure": behaviour});
    Ok(())
}

fn set_policy(scene: &Scene, identity: &mut Record, input: &Value) -> Outcome<()> {
    let (name, mut policies) =
        (text(input, "PolicyName"), identity.fields["Policies"].as_object().cloned().unwrap_or_default());
    match (scene.action(), policies.contains_key(name)) {
        ("CreateEmailIdentityPolicy", true) => return refuse(TAKEN, format!("Policy <{name}> already exists")),
        ("UpdateEmailIdentityPolicy", false) => return refuse(NOT_FOUND, format!("Policy <{name}> does not exist")),
        ("DeleteEmailIdentityPolicy" | "DeleteIdentityPolicy", _) => drop(policies.shift_remove(name)),
        _ => {
            document::check(scene, text(input, "Policy"), Purpose::Resource)
                .or_else(|flaw| invalid(flaw.to_string()))?;
            policies.insert(name.into(), input["Policy"].clone());
        }
    }
    identity.fields["Policies"] = policies.into();
    Ok(())
}
