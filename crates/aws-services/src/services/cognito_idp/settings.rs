//! A pool's settings: their defaults, those that are two names for one thing, and those that depend on each other.

use super::*;
use crate::services::iam::role::is_assumable;

const FACTORS: [&str; 4] =
    ["SmsMfaConfiguration", "SoftwareTokenMfaConfiguration", "EmailMfaConfiguration", "WebAuthnConfiguration"];
#[rustfmt::skip]
const KEPT_BY_AN_UPDATE: [&str; 11] = [
    "Id", "Arn", "PoolName", "CreationDate", "EstimatedNumberOfUsers", "SchemaAttributes", "AliasAttributes",
    "UsernameAttributes", "UsernameConfiguration", "UserAttributeUpdateSettings", "UserPoolTier",
];
const SYNONYMS: [(&str, &str); 4] = [
    ("VerificationMessageTemplate.EmailMessage", "EmailVerificationMessage"),
    ("VerificationMessageTemplate.EmailSubject", "EmailVerificationSubject"),
    ("VerificationMessageTemplate.SmsMessage", "SmsVerificationMessage"),
    ("LambdaConfig.PreTokenGenerationConfig.LambdaArn", "LambdaConfig.PreTokenGeneration"),
];

/// Whatever else it leaves out goes back to its default.
pub(super) fn update(scene: &mut Scene, pool: &mut Record, input: &Value) -> Outcome<()> {
    let kept = KEPT_BY_AN_UPDATE.iter().chain(&FACTORS).filter_map(|own| Some((*own, pool.fields.get(own)?.clone())));
    pool.fields = path::merged(kept.collect(), input);
    if let Some(tags) = pool.fields.as_object_mut().and_then(|fields| fields.shift_remove(pool::TAGS)) {
        pool.tags = tags_in(&tags);
    }
    settle(scene, pool)
}

pub(super) fn set_mfa(scene: &mut Scene, pool: &mut Record, input: &Value) -> Outcome<()> {
    let mode = input["MfaConfiguration"].as_str().unwrap_or("OFF");
    match (mode, has_second_factor(input)) {
        ("OFF", true) => {
            return invalid("Invalid MFA configuration given, can't turn off MFA and configure an MFA together.");
        }
        ("ON" | "OPTIONAL", false) => {
            return invalid(
                "Invalid MFA configuration given, can't disable all MFAs with a required or optional configuration.",
            );
        }
        _ => {}
    }
    pool.set(FACTORS.into_iter().map(|factor| (factor, input[factor].clone())).collect());
    pool.set(json!({"MfaConfiguration": mode}));
    // Its two members are also the pool's own.
    pool.set(input["SmsMfaConfiguration"].clone());
    check(scene, pool)
}

fn has_second_factor(value: &Value) -> bool {
    value["SoftwareTokenMfaConfiguration"]["Enabled"] == true
        || ["SmsMfaConfiguration", "EmailMfaConfiguration"].iter().any(|factor| !value[factor].is_null())
}

pub(super) fn settle(scene: &Scene, pool: &mut Record) -> Outcome<()> {
    let has_threat_protection = matches!(pool.text("UserPoolAddOns.AdvancedSecurityMode"), "AUDIT" | "ENFORCED");
    let recovery = json!([{"Priority": 1, "Name": "verified_email"}, {"Priority": 2, "Name": "verified_phone_number"}]);
    pool.default_to(json!({
        "DeletionProtection": "INACTIVE", "MfaConfiguration": "OFF", "LambdaConfig": {},
        "UserPoolTier": if has_threat_protection { "PLUS" } else { "ESSENTIALS" },
        "AccountRecoverySetting": {"RecoveryMechanisms": recovery},
        "UserAttributeUpdateSettings": {"AttributesRequireVerificationBeforeUpdate": []},
    }));
    if has_threat_protection && pool.text("UserPoolTier") != "PLUS" {
        let tier = pool.text("UserPoolTier");
        return refuse(
            "FeatureUnavailableInTierException",
            format!(
                "The following features need to be disabled for the {tier} pricing tier configured: Threat Protection"
            ),
        );
    }
    pool.set(json!({"Name": pool.fields["PoolName"], "LastModifiedDate": scene.timestamp()}));
    fill_in(&mut pool.fields);
    check(scene, pool)
}

fn fill_in(fields: &mut Value) {
    for (one, other) in SYNONYMS {
        if let Some(text) = path::text(fields, one).or_else(|| path::text(fields, other)) {
            *path::place(fields, one) = text.clone().into();
            *path::place(fields, other) = text.into();
        }
    }
    if !path::at(fields, "LambdaConfig.PreTokenGenerationConfig").is_null() {
        path::fill_in(fields, "LambdaConfig.PreTokenGenerationConfig", json!({"LambdaVersion": "V1_0"}));
    }
    let is_strict = path::at(fields, "Policies.PasswordPolicy").is_null();
    let passwords = json!({
        "MinimumLength": 8, "RequireUppercase": is_strict, "RequireLowercase": is_strict, "RequireNumbers": is_strict,
        "RequireSymbols": is_strict,
    });
    path::fill_in(fields, "Policies.PasswordPolicy", passwords);
    let days = path::place(fields, "Policies.PasswordPolicy.TemporaryPasswordValidityDays");
    *days = days.as_u64().filter(|days| *days > 0).unwrap_or(7).into();
    let admin = json!({"AllowAdminCreateUserOnly": false, "UnusedAccountValidityDays": days});
    path::fill_in(fields, "AdminCreateUserConfig", admin);
    path::fill_in(fields, "Policies.SignInPolicy", json!({"AllowedFirstAuthFactors": ["PASSWORD"]}));
    path::fill_in(fields, "VerificationMessageTemplate", json!({"DefaultEmailOption": "CONFIRM_WITH_CODE"}));
    path::fill_in(fields, "EmailConfiguration", json!({"EmailSendingAccount": "COGNITO_DEFAULT"}));
}

fn check(scene: &Scene, pool: &Record) -> Outcome<()> {
    let (role, verified) =
        (pool.text("SmsConfiguration.SnsCallerArn"), path::texts(&pool.fields, "AutoVerifiedAttributes"));
    if !role.is_empty() && !is_assumable(scene, role, "cognito-idp.amazonaws.com") {
        return refuse(
            "InvalidSmsRoleTrustRelationshipException",
            "Role does not have a trust relationship allowing Cognito to assume the role",
        );
    }
    let has_sms = !pool.fields["SmsConfiguration"].is_null();
    if !has_sms && verified.iter().any(|attribute| attribute == "phone_number") {
        return invalid("SMS configuration is required when phone_number is selected for auto verification");
    }
    if !has_sms && pool.text("MfaConfiguration") != "OFF" && !has_second_factor(&pool.fields) {
        return invalid(
            "SMS configuration and Auto verification for phone_number are required when MFA is required/optional",
        );
    }
    let guarded = path::texts(&pool.fields, "UserAttributeUpdateSettings.AttributesRequireVerificationBeforeUpdate");
    if guarded.iter().any(|attribute| !verified.contains(attribute)) {
        return invalid(
            "All attributes in AttributesRequireVerificationBeforeUpdate must exist in AutoVerifiedAttributes",
        );
    }
    Ok(())
}
