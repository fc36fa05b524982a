//! What a plan backs up. A plan that has a selection cannot be deleted.

use super::*;
use crate::services::iam::role::is_assumable;

pub(super) const PART: Part = Part {
    name: "backup_selection",
    key: Some("SelectionId"),
    put: "CreateBackupSelection",
    get: Some("GetBackupSelection"),
    list: Some(("ListBackupSelections", "BackupSelectionsList")),
    remove: Some("DeleteBackupSelection"),
    absent: Absent::Refused(not_found("Cannot find Backup selection with ID {key}")),
    ..Part::PLAIN
};

pub(super) const CLEAR: Clear = Clear {
    list: "ListBackupSelections",
    remove: "DeleteBackupSelection",
    inputs: |it, page| {
        let ids = path::texts(page, "BackupSelectionsList.SelectionId").into_iter();
        ids.map(|id| json!({"BackupPlanId": it.id, "SelectionId": id})).collect()
    },
};

pub(super) fn create(scene: &mut Scene, input: &Value) -> Outcome {
    let mut document =
        path::merged(json!({"Resources": [], "NotResources": [], "ListOfTags": []}), &input["BackupSelection"]);
    let no_conditions = json!({"StringEquals": [], "StringNotEquals": [], "StringLike": [], "StringNotLike": []});
    path::fill_in(&mut document, "Conditions", no_conditions);
    let mut others = scene.named(&plan::KIND, input)?.entries(PART.name).map(|(_, other)| other);
    if let Some(same) = others.find(|other| other["BackupSelection"] == document) {
        let token = &input["CreatorRequestId"];
        return match !token.is_null() && same["CreatorRequestId"] == *token {
            true => Ok(same.clone()),
            false => {
                refuse("AlreadyExistsException", "Backup selection with the same selection document already exists")
            }
        };
    }
    drop(others);
    let role = document["IamRoleArn"].as_str().unwrap_or_default();
    if !is_assumable(scene, role, "backup.amazonaws.com") {
        return invalid(format!("IAM Role {role} cannot be assumed by AWS Backup"));
    }
    let added = json!({
        "SelectionId": scene.uuid(&format!("backup selection {}", document["SelectionName"])), "IamRoleArn": role,
        "SelectionName": document["SelectionName"], "CreationDate": scene.timestamp(), "BackupSelection": document,
    });
    usual(scene, &path::merged(input.clone(), &added))
}
