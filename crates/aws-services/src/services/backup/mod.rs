//! AWS Backup's vaults and plans. No plan ever runs, so a vault stays empty.

use super::prelude::*;

mod selection;

kinds! {
    plan,
    vault,
}

pub static SERVICE: Service = Service {
    id: "backup",
    kinds: KINDS,
    other_types: &["backup_vault_lock_configuration"],
    data_sources: &["backup_plan", "backup_selection", "backup_vault"],
    dangers: &[
        Danger::always("CreateBackupSelection", "have AWS back up whatever matches, though it may not be the run's"),
        Danger::always("Start*Job", "copy or restore data into resources that chaos cannot track"),
        Danger::always("Update*Settings", "change a setting of the whole account"),
        Danger::always("CreateLegalHold", "keep backups from being deleted"),
        Danger {
            action: "PutBackupVaultLockConfiguration",
            when: |input, _| !input["ChangeableForDays"].is_null(),
            would: "lock the vault in compliance mode, which in time nobody can lift",
        },
        Danger {
            action: "PutBackupVaultAccessPolicy",
            when: |input, place| Danger::policy_shares(&input["Policy"], place),
            would: "share the vault outside the account",
        },
    ],
    reaches: &[
        Reach { action: "CreateBackupPlan", at: COPIES },
        Reach { action: "UpdateBackupPlan", at: COPIES },
        Reach { action: "PutBackupVaultNotifications", at: &["SNSTopicArn"] },
    ],
    invalid: "InvalidParameterValueException",
    quotas: &[&plan::QUOTA, &vault::QUOTA],
    ..Service::PLAIN
};

const COPIES: &[&str] = &["BackupPlan.Rules.CopyActions.DestinationBackupVaultArn"];
const TAGS: Tags = Tags {
    list: Some("ListTags"),
    remove: ("UntagResource", "TagKeyList"),
    input: Some(|it| json!({"ResourceArn": it.arn()})),
    ..Tags::USUAL
};

const fn not_found(message: &'static str) -> Refusal {
    Refusal { code: "ResourceNotFoundException", message }
}

const fn taken(message: &'static str) -> Refusal {
    Refusal { code: "AlreadyExistsException", message }
}

const fn quota(name: &'static str, usual: usize) -> Quota {
    Quota { name, usual, code: "LimitExceededException", message: "The account has reached its limit of {limit}." }
}

fn invalid<T>(message: impl Into<String>) -> Outcome<T> {
    refuse(SERVICE.invalid, message)
}
