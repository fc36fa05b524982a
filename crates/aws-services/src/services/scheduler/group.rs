//! Schedule groups. A group takes its schedules with it.

use super::*;

pub static KIND: Kind = Kind {
    name: "scheduler_schedule_group",
    service: "scheduler",
    id: Id {
        named: Naming::At(&["ResourceArn", "Name", "ScheduleGroupArn"]),
        arn: "scheduler:{region}:{account}:schedule-group/{id}",
        input: |it| json!({"Name": it.id}),
        stamp_at: Some("CreationDate"),
        ..Id::NAME
    },
    create: Create { actions: &["CreateScheduleGroup"], repeat: |_, _| Repeat::Conflict(TAKEN), ..Create::PLAIN },
    read: Read {
        action: "GetScheduleGroup",
        missing: Refusal { code: "ResourceNotFoundException", message: "Schedule group {id} does not exist." },
        ..Read::PLAIN
    },
    list: List {
        action: "ListScheduleGroups",
        at: "ScheduleGroups",
        keeps: |group, _| group["Name"] != DEFAULT,
        ..List::PLAIN
    },
    tags: Some(Tags { input: Some(|it| json!({"ResourceArn": it.arn()})), ..Tags::USUAL }),
    users: &[Users {
        kind: "scheduler_schedule",
        action: "ListSchedules",
        input: |it| json!({"GroupName": it.id}),
        at: "Schedules",
    }],
    delete: Delete { actions: &["DeleteScheduleGroup"], ..Delete::PLAIN },
    standing: |group| if group["State"] == "DELETING" { Standing::Deleting } else { Standing::Alive },
    example: Example { needs: &[], input: |given| json!({"Name": given.name}) },
    embedded: Rules {
        quota: Some(&QUOTA),
        make: |scene, group, _| {
            complete(scene, group);
            Ok(())
        },
        delete,
        listed: |_, group, input| filtered(group, &group.id, input, &[]),
        ..Rules::PLAIN
    },
    ..Kind::PLAIN
};

pub static QUOTA: Quota = Quota {
    name: "scheduler_schedule_group",
    usual: 500,
    code: "ServiceQuotaExceededException",
    message: "The account has reached its quota of {limit} schedule groups.",
};
pub static DELETION: Timing = Timing::seconds("schedule_group_delete", 30);
pub(super) const DEFAULT: &str = "default";
const TAKEN: Refusal = Refusal { code: "ConflictException", message: "Schedule group {id} already exists." };

pub(super) fn add_default(scene: &mut Scene) {
    let mut group = scene.new_record(&KIND, DEFAULT, json!({"Name": DEFAULT}));
    complete(scene, &mut group);
    scene.put(group);
}

fn complete(scene: &Scene, group: &mut Record) {
    let (arn, now) = (scene.arn(group), scene.timestamp());
    group.set(json!({"Arn": arn, "ScheduleGroupArn": arn, "State": "ACTIVE", "CreationDate": now, "LastModificationDate": now}));
}

fn delete(scene: &mut Scene, group: &mut Record, _: &Value) -> Outcome<Afterwards> {
    if group.id == DEFAULT {
        return invalid("The default schedule group cannot be deleted.");
    }
    if group.text("State") != "DELETING" {
        group.set(json!({"State": "DELETING"}));
        let delay = scene.duration(&DELETION);
        let schedules = scene.all(&schedule::KIND).filter(|schedule| schedule.text("GroupName") == group.id);
        for schedule in schedules.cloned().collect::<Vec<_>>() {
            scene.remove_after(delay, &schedule);
        }
        scene.remove_after(delay, group);
    }
    Ok(Afterwards::Lingers)
}
