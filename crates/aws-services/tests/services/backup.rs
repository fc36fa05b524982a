use chaos_aws_services::path::merged;
use serde_json::{Value, json};

use crate::account::Account;

fn plan(more: Value, token: &str) -> Value {
    let rule = merged(json!({"RuleName": "r", "TargetBackupVaultName": "vault"}), &more);
    json!({"BackupPlan": {"BackupPlanName": "p", "Rules": [rule]}, "CreatorRequestId": token})
}

#[test]
fn a_vault_that_does_not_exist_is_denied() {
    let mut account = Account::new();
    account.refuses("backup:DescribeBackupVault", json!({"BackupVaultName": "vault"}), "AccessDeniedException");
    account.refuses("backup:CreateBackupPlan", plan(json!({}), "one"), "AccessDeniedException");
}

#[test]
fn a_plan_is_checked_and_its_document_is_unique() {
    let mut account = Account::new();
    account.example("backup_vault", "vault");
    for wrong in [
        json!({"ScheduleExpression": "cron(0 5 * * *)"}),
        json!({"StartWindowMinutes": 60, "CompletionWindowMinutes": 90}),
        json!({"Lifecycle": {"MoveToColdStorageAfterDays": 30, "DeleteAfterDays": 60}}),
    ] {
        account.refuses(
            "backup:CreateBackupPlan",
            plan(wrong, "one"),
            "InvalidParameterValueException: Error in rule r",
        );
    }
    let first = account.ok("backup:CreateBackupPlan", plan(json!({}), "one"));
    assert_eq!(account.ok("backup:CreateBackupPlan", plan(json!({}), "one")), first);
    account.refuses("backup:CreateBackupPlan", plan(json!({}), "two"), "AlreadyExistsException");
}

#[test]
fn a_selection_holds_its_plan() {
    let mut account = Account::new();
    let ((id, _), (_, role)) = (account.example("backup_plan", "plan"), account.example("iam_role", "backup"));
    let document = json!({"SelectionName": "s", "IamRoleArn": role, "Resources": ["*"]});
    let selection = |token| json!({"BackupPlanId": id, "BackupSelection": document, "CreatorRequestId": token});
    let made = account.ok("backup:CreateBackupSelection", selection("one"));
    assert_eq!(account.ok("backup:CreateBackupSelection", selection("one")), made);
    account.refuses("backup:CreateBackupSelection", selection("two"), "AlreadyExistsException");
    account.refuses("backup:DeleteBackupPlan", json!({"BackupPlanId": id}), "InvalidRequestException");
    account.ok("backup:DeleteBackupSelection", json!({"BackupPlanId": id, "SelectionId": made["SelectionId"]}));
    account.ok("backup:DeleteBackupPlan", json!({"BackupPlanId": id}));
}

#[test]
fn a_compliance_lock_can_be_lifted_only_in_its_grace_time() {
    let mut account = Account::new();
    account.example("backup_vault", "vault");
    let vault = json!({"BackupVaultName": "vault"});
    let lock = merged(vault.clone(), &json!({"MinRetentionDays": 7, "ChangeableForDays": 3}));
    account.ok("backup:PutBackupVaultLockConfiguration", lock.clone());
    account.ok("backup:DeleteBackupVaultLockConfiguration", vault.clone());
    account.ok("backup:PutBackupVaultLockConfiguration", lock);
    account.wait("4d");
    account.refuses("backup:DeleteBackupVaultLockConfiguration", vault, "InvalidRequestException");
}
