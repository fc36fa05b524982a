use chaos_aws_services::path::text;
use chaos_aws_services::services::efs::mount_target;
use serde_json::json;

use crate::account::Account;
use crate::rds::interfaces;

#[test]
fn a_repeated_creation_token_is_refused() {
    let mut account = Account::new();
    account.ok("efs:CreateFileSystem", json!({"CreationToken": "shared"}));
    account.refuses("efs:CreateFileSystem", json!({"CreationToken": "shared"}), "FileSystemAlreadyExists");
}

#[test]
fn a_mount_target_holds_its_zone_its_subnet_and_its_file_system() {
    let mut account = Account::new();
    let (id, _) = account.example("efs_mount_target", "shared");
    let shown = account.read(&mount_target::KIND, &id).unwrap();
    let (system, subnet) = (json!({"FileSystemId": shown["FileSystemId"]}), text(&shown, "SubnetId").unwrap());
    let again = json!({"FileSystemId": shown["FileSystemId"], "SubnetId": subnet});
    account.refuses("efs:CreateMountTarget", again, "MountTargetConflict");

    account.ok("efs:DeleteMountTarget", json!({"MountTargetId": id}));
    account.refuses("efs:DeleteFileSystem", system.clone(), "FileSystemInUse");
    assert_eq!(interfaces(&mut account), [subnet]);
    account.wait("20s");
    assert_eq!(interfaces(&mut account), [""; 0]);
    account.ok("efs:DeleteFileSystem", system);
}
