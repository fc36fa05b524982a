//! Finding the key that a call names, and what each of its states allows.

use strum::{EnumString, IntoStaticStr};

use super::*;

#[derive(Clone, Copy, PartialEq, EnumString, IntoStaticStr)]
pub(super) enum State {
    Creating,
    Enabled,
    Disabled,
    PendingImport,
    PendingDeletion,
    PendingReplicaDeletion,
}

impl State {
    pub(super) const UNDELETED: &[Self] = &[Self::Creating, Self::Enabled, Self::Disabled, Self::PendingImport];

    pub(super) fn of(key: &Record) -> Self {
        key.text("KeyState").parse().unwrap_or(Self::Creating)
    }

    pub(super) fn enter(self, key: &mut Record) {
        key.set(json!({"KeyState": <&str>::from(self), "Enabled": self == Self::Enabled}));
    }
}

pub(super) fn require(scene: &Scene, key: &Record, allowed: &[State]) -> Outcome<()> {
    let (code, condition) = match State::of(key) {
        state if allowed.contains(&state) => return Ok(()),
        State::Disabled => ("DisabledException", "disabled"),
        State::Enabled => ("KMSInvalidStateException", "enabled"),
        State::Creating => ("KMSInvalidStateException", "creating"),
        State::PendingImport => ("KMSInvalidStateException", "pending import"),
        State::PendingDeletion => ("KMSInvalidStateException", "pending deletion"),
        State::PendingReplicaDeletion => ("KMSInvalidStateException", "pending replica deletion"),
    };
    refuse(code, format!("{} is {condition}.", scene.arn(key)))
}

pub(super) fn require_origin(scene: &Scene, key: &Record, wanted: &str) -> Outcome<()> {
    match key.text("Origin") {
        origin if origin == wanted => Ok(()),
        origin => unsupported(format!("{} origin is {origin} which is not valid for this operation.", scene.arn(key))),
    }
}

/// For a service that is to encrypt with a key: its ARN, or the error that KMS gives that service.
/// The reference is the key's id or ARN, or an alias's name or ARN.
pub fn usable(scene: &mut Scene, reference: &str) -> Outcome<String> {
    let key = through_alias(scene, &json!({"KeyId": reference}))?;
    require(scene, &key, &[State::Enabled])?;
    let (arn, usage) = (scene.arn(&key), key.text("KeyUsage"));
    if usage != "ENCRYPT_DECRYPT" {
        return refuse(
            "InvalidKeyUsageException",
            format!("{arn} key usage is {usage} which is not valid for Encrypt."),
        );
    }
    Ok(arn)
}

/// For the few calls that take an alias in place of a key.
pub(super) fn through_alias(scene: &mut Scene, input: &Value) -> Outcome<Record> {
    let Some(name) = alias::KIND.id.of(input["KeyId"].as_str().unwrap_or_default(), &scene.place) else {
        return named(scene, input);
    };
    let target = scene.named(&alias::KIND, &name.into())?.text("TargetKeyId").to_owned();
    let key = scene.named_mut(&key::KIND, &target.into())?;
    managed::wake(key);
    Ok(key.clone())
}

pub(super) fn named(scene: &Scene, input: &Value) -> Outcome<Record> {
    let reference = input["KeyId"].as_str().unwrap_or_default();
    let region = reference.split(':').nth(3).unwrap_or(&scene.place.region);
    match key::KIND.id.of(reference, &scene.place) {
        Some(id) if id.starts_with(alias::PREFIX) => {
            refuse("InvalidArnException", "Key Aliases are not supported for this operation.")
        }
        Some(id) if is_well_formed(&id) => scene.named(&key::KIND, input).cloned(),
        Some(id) => refuse("NotFoundException", format!("Invalid keyId '{id}'")),
        None if region != scene.place.region => refuse("NotFoundException", format!("Invalid arn {region}")),
        None => refuse("NotFoundException", format!("Key '{reference}' does not exist")),
    }
}

fn is_well_formed(id: &str) -> bool {
    let lengths = |text: &str| -> Vec<_> {
        text.split('-')
            .map(|group| if group.bytes().all(|digit| digit.is_ascii_hexdigit()) { group.len() } else { 0 })
            .collect()
    };
    id.strip_prefix("mrk-").map_or_else(|| lengths(id) == [8, 4, 4, 4, 12], |digits| lengths(digits) == [32])
}

/// The named key, unless AWS manages it.
pub(super) fn changeable(scene: &Scene, input: &Value) -> Outcome<Record> {
    let key = named(scene, input)?;
    if key.text("KeyManager") == "AWS" {
        let (caller, action, arn) = (scene.caller, scene.action(), scene.arn(&key));
        let reason = format!("because no resource-based policy allows the kms:{action} action");
        return refuse(
            "AccessDeniedException",
            format!("User: {caller} is not authorized to perform: kms:{action} on resource: {arn} {reason}"),
        );
    }
    Ok(key)
}
