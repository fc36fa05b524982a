//! Vaults, with their policy, notifications and lock.

use std::time::Duration;

use super::*;
use crate::services::iam::document::{self, Purpose};
use crate::services::kms;

pub static KIND: Kind = Kind {
    name: "backup_vault",
    service: "backup",
    id: Id {
        named: Naming::At(&["BackupVaultName", "ResourceArn"]),
        arn: "backup:{region}:{account}:backup-vault:{id}",
        input: |it| json!({"BackupVaultName": it.id}),
        stamp_at: Some("CreationDate"),
        ..Id::NAME
    },
    create: Create {
        actions: &["CreateBackupVault"],
        repeat: |_, _| Repeat::Conflict(taken("Backup vault with the same name already exists")),
        ..Create::PLAIN
    },
    // Describing a vault that does not exist is denied, and a denial must never count as proof that one is gone.
    read: Read {
        action: "ListBackupVaults",
        input: Some(|_| json!({})),
        at: "BackupVaultList",
        missing: not_found("Backup vault {id} does not exist."),
        ..Read::PLAIN
    },
    list: List { action: "ListBackupVaults", at: "BackupVaultList", ..List::PLAIN },
    tags: Some(Tags { on_create: "BackupVaultTags", ..TAGS }),
    changes: &["DeleteBackupVaultLockConfiguration", "DeleteRecoveryPoint", "PutBackupVaultLockConfiguration"],
    lookups: &["DescribeBackupVault", "ListRecoveryPointsByBackupVault"],
    parts: &[POLICY, NOTIFICATIONS],
    uses: &[Use { kind: "kms_key", named: Naming::At(&["EncryptionKeyArn"]) }],
    delete: Delete { actions: &["DeleteBackupVault"], first: FIRST, ..Delete::PLAIN },
    example: Example { needs: &[], input: |given| json!({"BackupVaultName": given.name}) },
    embedded: Rules {
        quota: Some(&QUOTA),
        make,
        change: set_lock,
        handlers: &[
            ("DescribeBackupVault", |scene, input| Ok(named(scene, input)?.fields.clone())),
            ("ListRecoveryPointsByBackupVault", |scene, input| {
                named(scene, input).map(|_| json!({"RecoveryPoints": []}))
            }),
            ("DeleteRecoveryPoint", |scene, input| {
                named(scene, input).and_then(|_| refuse(KIND.read.missing.code, "Cannot find recovery point"))
            }),
        ],
        ..Rules::PLAIN
    },
    ..Kind::PLAIN
};

pub static QUOTA: Quota = quota("backup_vault", 300);

const FIRST: &[Clear] = &[
    Clear {
        list: "GetBackupVaultAccessPolicy",
        remove: "DeleteBackupVaultAccessPolicy",
        inputs: |it, _| vec![it.input()],
    },
    Clear {
        list: "ListRecoveryPointsByBackupVault",
        remove: "DeleteBackupVaultLockConfiguration",
        // A lock protects only what is in the vault.
        inputs: |it, page| {
            let is_in_the_way = it.description["Locked"] == true && !path::items(page, "RecoveryPoints").is_empty();
            Vec::from_iter(is_in_the_way.then(|| it.input()))
        },
    },
    Clear {
        list: "ListRecoveryPointsByBackupVault",
        remove: "DeleteRecoveryPoint",
        inputs: |it, page| {
            let points = path::texts(page, "RecoveryPoints.RecoveryPointArn").into_iter();
            points.map(|arn| json!({"BackupVaultName": it.id, "RecoveryPointArn": arn})).collect()
        },
    },
];

const POLICY: Part = Part {
    name: "backup_vault_policy",
    put: "PutBackupVaultAccessPolicy",
    get: Some("GetBackupVaultAccessPolicy"),
    remove: Some("DeleteBackupVaultAccessPolicy"),
    absent: Absent::Refused(not_found("Backup Vault {arn} has no associated POLICY")),
    check: |scene, vault, kept| {
        kept["BackupVaultArn"] = scene.arn(vault).into();
        let checked = document::check(scene, kept["Policy"].as_str().unwrap_or_default(), Purpose::Resource);
        checked.map(drop).or_else(|flaw| invalid(format!("Provided policy is not valid: {flaw}")))
    },
    ..Part::PLAIN
};

const NOTIFICATIONS: Part = Part {
    name: "backup_vault_notifications",
    put: "PutBackupVaultNotifications",
    get: Some("GetBackupVaultNotifications"),
    remove: Some("DeleteBackupVaultNotifications"),
    absent: Absent::Refused(not_found("Failed reading notifications from database for Backup vault {id}")),
    check: |scene, vault, kept| {
        kept["BackupVaultArn"] = scene.arn(vault).into();
        Ok(())
    },
    ..Part::PLAIN
};

pub(super) fn named<'a>(scene: &'a Scene, input: &Value) -> Outcome<&'a Record> {
    scene
        .named(&KIND, input)
        .or_else(|_| refuse("AccessDeniedException", "Insufficient privileges to perform this action."))
}

fn make(scene: &mut Scene, vault: &mut Record, input: &Value) -> Outcome<()> {
    let key = kms::usable(scene, input["EncryptionKeyArn"].as_str().unwrap_or("alias/aws/backup"));
    vault.set(json!({
        "EncryptionKeyArn": key.or_else(|error| invalid(error.message))?, "BackupVaultArn": scene.arn(vault),
        "VaultType": "BACKUP_VAULT", "CreationDate": scene.timestamp(), "NumberOfRecoveryPoints": 0, "Locked": false,
    }));
    Ok(())
}

fn set_lock(scene: &mut Scene, vault: &mut Record, input: &Value) -> Outcome<()> {
    if humantime::parse_rfc3339(vault.text("LockDate")).is_ok_and(|date| date <= scene.date) {
        return refuse("InvalidRequestException", "The vault lock is immutable, since its grace time has ended.");
    }
    let [least, most, grace] =
        ["MinRetentionDays", "MaxRetentionDays", "ChangeableForDays"].map(|own| input[own].as_i64());
    if grace.is_some_and(|days| !(3..=36_500).contains(&days)) {
        return invalid("ChangeableForDays must be between 3 and 36500.");
    }
    if least.zip(most).is_some_and(|(least, most)| least > most) {
        return invalid("MinRetentionDays cannot be greater than MaxRetentionDays.");
    }
    let date = grace.map(|days| scene.date + Duration::from_secs(days.unsigned_abs() * 86_400));
    vault.set(json!({
        "Locked": scene.action().starts_with("Put"), "MinRetentionDays": least, "MaxRetentionDays": most,
        "LockDate": date.map(|date| humantime::format_rfc3339_millis(date).to_string()),
    }));
    Ok(())
}
