//! The account's alias and password policy.

use super::*;

pub(super) const HANDLERS: &[(&str, Handler)] = &[
    ("CreateAccountAlias", create_alias),
    ("ListAccountAliases", |scene, _| Ok(json!({"AccountAliases": settings(scene).alias.as_slice()}))),
    ("DeleteAccountAlias", delete_alias),
    ("UpdateAccountPasswordPolicy", update_password_policy),
    ("GetAccountPasswordPolicy", |scene, _| Ok(json!({"PasswordPolicy": password_policy(scene)?}))),
    ("DeleteAccountPasswordPolicy", |scene, _| password_policy(scene).map(Value::take)),
    // No call that the embedded cloud models makes one. A user's forced deletion looks for them.
    ("ListVirtualMFADevices", |_, _| Ok(json!({"VirtualMFADevices": []}))),
];

#[derive(Clone, Default)]
struct AccountSettings {
    alias: Option<String>,
    password_policy: Value,
}

fn settings<'a>(scene: &'a mut Scene) -> &'a mut AccountSettings {
    scene.account_state()
}

/// An account has one alias, and a new one takes the old one's place.
fn create_alias(scene: &mut Scene, input: &Value) -> Outcome {
    let alias = text(input, "AccountAlias");
    let is_word = |word: &str| !word.is_empty() && word.bytes().all(|own| matches!(own, b'a'..=b'z' | b'0'..=b'9'));
    if !alias.split('-').all(is_word) {
        return refuse(SERVICE.invalid, "The specified value for accountAlias is invalid.");
    }
    match settings(scene).alias.replace(alias.into()) {
        Some(old) if old == alias => refuse(TAKEN, format!("The account alias {alias} already exists.")),
        _ => Ok(json!({})),
    }
}

fn delete_alias(scene: &mut Scene, input: &Value) -> Outcome {
    let alias = text(input, "AccountAlias");
    match settings(scene).alias.take_if(|own| own == alias) {
        Some(_) => Ok(json!({})),
        None => refuse(MISSING, format!("The account alias {alias} cannot be found.")),
    }
}

/// What it does not give goes back to its default.
fn update_password_policy(scene: &mut Scene, input: &Value) -> Outcome {
    let defaults = json!({
        "MinimumPasswordLength": 6,
        "RequireSymbols": false,
        "RequireNumbers": false,
        "RequireUppercaseCharacters": false,
        "RequireLowercaseCharacters": false,
        "AllowUsersToChangePassword": false,
        "ExpirePasswords": !input["MaxPasswordAge"].is_null(),
    });
    settings(scene).password_policy = path::merged(defaults, input);
    Ok(json!({}))
}

fn password_policy<'a>(scene: &'a mut Scene) -> Outcome<&'a mut Value> {
    let message = scene.place.fill("The Password Policy with domain name {account} cannot be found.");
    Some(&mut settings(scene).password_policy).filter(|own| !own.is_null()).ok_or_else(|| refusal(MISSING, message))
}

pub(super) fn check_password(scene: &mut Scene, password: &str) -> Outcome<()> {
    let has = |is_sort: fn(&u8) -> bool| password.as_bytes().iter().any(is_sort);
    let sorts = [
        ("RequireUppercaseCharacters", has(u8::is_ascii_uppercase)),
        ("RequireLowercaseCharacters", has(u8::is_ascii_lowercase)),
        ("RequireNumbers", has(u8::is_ascii_digit)),
        ("RequireSymbols", has(|own| b"!@#$%^&*()_+-=[]{}|'".contains(own))),
    ];
    let policy = &settings(scene).password_policy;
    let is_mixed = match policy {
        Value::Null => sorts.iter().filter(|(_, is_there)| *is_there).count() >= 3,
        _ => sorts.iter().all(|(rule, is_there)| *is_there || policy[rule] != true),
    };
    if !is_mixed || (password.chars().count() as u64) < policy["MinimumPasswordLength"].as_u64().unwrap_or(8) {
        return refuse("PasswordPolicyViolation", "Password does not conform to the account password policy.");
    }
    Ok(())
}
