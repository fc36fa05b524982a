//! File systems. A repeated creation token is refused, so a lost reply leaves one that the caller never learns of.

use super::*;
use crate::services::iam::document::{self, Purpose};

pub static KIND: Kind = Kind {
    name: "efs_file_system",
    service: "efs",
    id: Id {
        chosen_by: Chooser::Cloud,
        named: Naming::At(&["FileSystemId", "ResourceId"]),
        of_reference: Some(|reference, place| with_prefix(&KIND, "fs-", reference, place)),
        arn: "elasticfilesystem:{region}:{account}:file-system/{id}",
        input: |it| json!({"FileSystemId": it.id}),
        stamp_at: Some("FileSystemId"),
        ..Id::NAME
    },
    create: Create { actions: &["CreateFileSystem"], ..Create::PLAIN },
    read: Read {
        action: "DescribeFileSystems",
        at: "FileSystems",
        missing: Refusal { code: "FileSystemNotFound", message: "File system '{id}' does not exist." },
        ..Read::PLAIN
    },
    list: List { action: "DescribeFileSystems", at: "FileSystems", ..List::PLAIN },
    tags: Some(TAGS),
    changes: &[
        "CreateAccessPoint",
        "CreateMountTarget",
        "PutLifecycleConfiguration",
        "UpdateFileSystem",
        "UpdateFileSystemProtection",
    ],
    lookups: &["DescribeLifecycleConfiguration"],
    parts: &[BACKUP, POLICY],
    uses: &[Use { kind: "kms_key", named: Naming::At(&["KmsKeyId"]) }],
    users: &[Users {
        kind: "efs_access_point",
        action: "DescribeAccessPoints",
        input: |it| it.input(),
        at: "AccessPoints",
    }],
    delete: Delete {
        actions: &["DeleteFileSystem"],
        // Mount targets have no tags, so without a journal only their file system shows whose they are.
        first: &[Clear {
            list: "DescribeMountTargets",
            remove: "DeleteMountTarget",
            inputs: |_, page| {
                let alive =
                    path::items(page, "MountTargets").into_iter().filter(|own| standing(own) == Standing::Alive);
                alive.map(|own| json!({"MountTargetId": own["MountTargetId"]})).collect()
            },
        }],
        ..Delete::PLAIN
    },
    standing,
    example: Example { needs: &[], input: |given| json!({"CreationToken": given.name}) },
    embedded: Rules {
        make,
        change,
        delete,
        show: |scene, system| {
            let targets = within(scene, &mount_target::KIND, &system.id).len();
            path::merged(show(scene, system), &json!({"NumberOfMountTargets": targets}))
        },
        listed: |scene, system, input| {
            if_asked_for(scene, system, input).filter(|own| agrees(own, input, &["CreationToken"]))
        },
        quota: Some(&QUOTA),
        handlers: &[("CreateFileSystem", create)],
        ..Rules::PLAIN
    },
    ..Kind::PLAIN
};

const NO_POLICY: Refusal =
    Refusal { code: "PolicyNotFound", message: "No such policy is set for the file system '{id}'." };
const BACKUP: Part = Part {
    name: "efs_backup_policy",
    put: "PutBackupPolicy",
    get: Some("DescribeBackupPolicy"),
    absent: Absent::Refused(NO_POLICY),
    check: |_, system, _| require_available(system),
    ..Part::PLAIN
};
const POLICY: Part = Part {
    name: "efs_file_system_policy",
    put: "PutFileSystemPolicy",
    get: Some("DescribeFileSystemPolicy"),
    remove: Some("DeleteFileSystemPolicy"),
    absent: Absent::Refused(NO_POLICY),
    check: |scene, system, input| {
        require_available(system)?;
        let checked = document::check(scene, input["Policy"].as_str().unwrap_or_default(), Purpose::Resource);
        checked.map(drop).or_else(|flaw| refuse("InvalidPolicyException", flaw.to_string()))
    },
    ..Part::PLAIN
};
pub static QUOTA: Quota = Quota {
    name: "efs_file_system",
    usual: 1000,
    code: "FileSystemLimitExceeded",
    message: "You have reached the maximum number of {limit} file systems.",
};

fn create(scene: &mut Scene, input: &Value) -> Outcome {
    if let Some(first) = scene.all(&KIND).find(|own| own.fields["CreationToken"] == input["CreationToken"]) {
        let message =
            format!("File system '{}' already exists with creation token '{}'", first.id, first.text("CreationToken"));
        return refuse("FileSystemAlreadyExists", message);
    }
    usual(scene, input)
}

fn make(scene: &mut Scene, system: &mut Record, input: &Value) -> Outcome<()> {
    system.default_to(json!({"PerformanceMode": "generalPurpose", "ThroughputMode": "bursting", "Encrypted": false}));
    check_throughput(system, input)?;
    if system.fields["Encrypted"] == true {
        system.fields["KmsKeyId"] =
            hosted::key(scene, &input["KmsKeyId"], "elasticfilesystem", SERVICE.invalid)?.into();
    } else if !input["KmsKeyId"].is_null() {
        return refuse(SERVICE.invalid, "KmsKeyId can be specified only if Encrypted is true.");
    }
    if let Some(zone) = path::text(input, "AvailabilityZoneName") {
        let found = scene.call("ec2:DescribeAvailabilityZones", &json!({"ZoneName": [zone]})).unwrap_or_default();
        let Some(id) = path::text(&found, "availabilityZoneInfo.zoneId") else {
            return refuse("UnsupportedAvailabilityZone", format!("The availability zone {zone} is not supported."));
        };
        system.set(json!({"AvailabilityZoneId": id}));
    }
    if input["Backup"].as_bool().unwrap_or(!input["AvailabilityZoneName"].is_null()) {
        system.entries_mut(BACKUP.name).insert(String::new(), json!({"BackupPolicy": {"Status": "ENABLED"}}));
    }
    system.id = new_id(scene, "fs-", system.text("CreationToken"));
    system.set(json!({
        "FileSystemId": system.id, "FileSystemArn": scene.arn(system), "CreationTime": scene.timestamp(),
        "SizeInBytes": {"Value": 6144, "ValueInIA": 0, "ValueInStandard": 6144, "ValueInArchive": 0},
        "FileSystemProtection": {"ReplicationOverwriteProtection": "ENABLED"}, "LifecyclePolicies": [],
    }));
    pass_through(scene, system, "creating", &CHANGE);
    Ok(())
}

fn check_throughput(system: &mut Record, input: &Value) -> Outcome<()> {
    const AMOUNT: &str = "ProvisionedThroughputInMibps";
    let rule = match system.text("ThroughputMode") {
        "provisioned" if system.fields[AMOUNT].is_null() => {
            "Provisioned throughput must be set for the provisioned throughput mode."
        }
        "provisioned" => return Ok(()),
        "elastic" if system.text("PerformanceMode") == "maxIO" => {
            "Elastic throughput is not supported for the maxIO performance mode."
        }
        _ if !input[AMOUNT].is_null() => "Provisioned throughput can be set only for the provisioned throughput mode.",
        _ => {
            system.fields[AMOUNT] = Value::Null;
            return Ok(());
        }
    };
    refuse(SERVICE.invalid, rule)
}

pub(super) fn require_available(system: &Record) -> Outcome<()> {
    match system.text("Status") {
        "available" => Ok(()),
        state => refuse(
            "IncorrectFileSystemLifeCycleState",
            format!("File system '{}' is in the state '{state}'.", system.id),
        ),
    }
}

fn change(scene: &mut Scene, system: &mut Record, input: &Value) -> Outcome<()> {
    require_available(system)?;
    match scene.action() {
        "UpdateFileSystem" => {
            check_throughput(system, input)?;
            pass_through(scene, system, "updating", &CHANGE);
        }
        "UpdateFileSystemProtection" => {
            system.fields["FileSystemProtection"] = hosted::picked(input, &["ReplicationOverwriteProtection"]);
        }
        _ if path::items(input, "LifecyclePolicies")
            .iter()
            .any(|own| own.as_object().is_some_and(|own| own.len() != 1)) =>
        {
            return refuse(SERVICE.invalid, "One or more LifecyclePolicy objects specified are malformed.");
        }
        _ => {}
    }
    Ok(())
}

fn delete(scene: &mut Scene, system: &mut Record, _: &Value) -> Outcome<Afterwards> {
    if !within(scene, &mount_target::KIND, &system.id).is_empty() {
        return refuse("FileSystemInUse", format!("File system '{}' has mount targets created in it.", system.id));
    }
    for id in within(scene, &access_point::KIND, &system.id).iter().map(|own| own.id.clone()).collect_vec() {
        scene.remove(&access_point::KIND, &id);
    }
    Ok(start_deleting(scene, system, &CHANGE))
}
