//! Access points. They go with their file system.

use super::*;

pub static KIND: Kind = Kind {
    name: "efs_access_point",
    service: "efs",
    id: Id {
        chosen_by: Chooser::Cloud,
        named: Naming::At(&["AccessPointId", "ResourceId"]),
        of_reference: Some(|reference, place| with_prefix(&KIND, "fsap-", reference, place)),
        arn: "elasticfilesystem:{region}:{account}:access-point/{id}",
        input: |it| json!({"AccessPointId": it.id}),
        stamp_at: Some("AccessPointId"),
        ..Id::NAME
    },
    create: Create { actions: &["CreateAccessPoint"], ..Create::PLAIN },
    read: Read {
        action: "DescribeAccessPoints",
        at: "AccessPoints",
        missing: Refusal { code: "AccessPointNotFound", message: "Access point '{id}' does not exist." },
        ..Read::PLAIN
    },
    list: List { action: "DescribeAccessPoints", at: "AccessPoints", ..List::PLAIN },
    tags: Some(TAGS),
    uses: &[Use { kind: "efs_file_system", named: Naming::At(&["FileSystemId"]) }],
    delete: Delete { actions: &["DeleteAccessPoint"], ..Delete::PLAIN },
    standing,
    example: Example {
        needs: &["efs_file_system"],
        input: |given| json!({"ClientToken": given.name, "FileSystemId": given.id("efs_file_system")}),
    },
    embedded: Rules {
        make,
        show,
        listed: if_in_file_system,
        handlers: &[("CreateAccessPoint", create)],
        ..Rules::PLAIN
    },
    ..Kind::PLAIN
};

pub static QUOTA: Quota = Quota {
    name: "efs_access_points_per_file_system",
    usual: 10_000,
    code: "AccessPointLimitExceeded",
    message: "You have reached the maximum number of access points ({limit}) for your file system.",
};

fn create(scene: &mut Scene, input: &Value) -> Outcome {
    if let Some(first) = scene.all(&KIND).find(|own| own.fields["ClientToken"] == input["ClientToken"]) {
        return refuse(
            "AccessPointAlreadyExists",
            format!("Access point '{}' already exists with that client token.", first.id),
        );
    }
    usual(scene, input)
}

fn make(scene: &mut Scene, point: &mut Record, input: &Value) -> Outcome<()> {
    let system = scene.named(&file_system::KIND, input)?.clone();
    file_system::require_available(&system)?;
    scene.within_quota(&QUOTA, within(scene, &KIND, &system.id).len())?;
    point.id = new_id(scene, "fsap-", &system.id);
    point.set(json!({
        "AccessPointId": point.id, "AccessPointArn": scene.arn(point), "FileSystemId": system.id,
        "RootDirectory": path::merged(json!({"Path": "/"}), &input["RootDirectory"]),
    }));
    pass_through(scene, point, "creating", &CHANGE);
    Ok(())
}
