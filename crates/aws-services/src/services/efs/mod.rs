//! The Elastic File System.

use itertools::Itertools;

use super::hosted::{self, agrees, if_asked_for, pass_through, start_deleting};
use super::prelude::*;

kinds! {
    access_point,
    file_system,
    mount_target,
}

pub static SERVICE: Service = Service {
    id: "efs",
    kinds: KINDS,
    data_sources: &["efs_access_point", "efs_access_points", "efs_file_system", "efs_mount_target"],
    dangers: &[Danger {
        action: "PutFileSystemPolicy",
        when: |input, place| {
            input["BypassPolicyLockoutSafetyCheck"] == true || Danger::policy_shares(&input["Policy"], place)
        },
        would: "share a file system outside the account, or lock the account out of it",
    }],
    invalid: "BadRequest",
    timings: &[&CHANGE, &mount_target::CREATE, &mount_target::DELETE],
    quotas: &[&access_point::QUOTA, &file_system::QUOTA],
    admit: |scene, input| {
        hosted::refuse_unknown("efs", scene, input)?;
        let holder = path::text(input, "FileSystemId");
        holder.map_or(Ok(()), |id| scene.named(&file_system::KIND, &id.into()).map(drop))
    },
    ..Service::PLAIN
};

/// For a file system or an access point to be made, changed or deleted.
pub static CHANGE: Timing = Timing::seconds("efs_change", 4);

const TAGS: Tags = Tags { input: Some(|it| json!({"ResourceId": it.id})), ..Tags::USUAL };

/// The same member names a file system or an access point, so an id is told by its prefix.
fn with_prefix(kind: &Kind, prefix: &str, reference: &str, place: &Place) -> Option<String> {
    kind.id.of_plain(reference, place).filter(|id| id.starts_with(prefix))
}

fn new_id(scene: &mut Scene, prefix: &str, purpose: &str) -> String {
    format!("{prefix}0{:016x}", scene.random(&format!("{prefix}{purpose}")) as u64)
}

fn standing(shown: &Value) -> Standing {
    hosted::standing(&shown["LifeCycleState"])
}

fn show(scene: &Scene, record: &Record) -> Value {
    let own = json!({
        "LifeCycleState": record.text("Status"), "OwnerId": scene.place.account, "Tags": record.tags,
        "Name": record.tags.get("Name"),
    });
    path::merged(record.fields.clone(), &own)
}

/// The mount targets or access points of a file system.
fn within<'a>(scene: &'a Scene, kind: &Kind, file_system: &str) -> Vec<&'a Record> {
    scene.all(kind).filter(|own| own.text("FileSystemId") == file_system).collect()
}

/// For a list of what file systems hold.
fn if_in_file_system(scene: &Scene, record: &Record, input: &Value) -> Option<Value> {
    let holder = file_system::KIND.id.first_in(input, &scene.place);
    if_asked_for(scene, record, input).filter(|_| holder.is_none_or(|id| id == record.text("FileSystemId")))
}
