//! Archives. EventBridge feeds each by a rule of its own on the bus, which keeps the bus from being deleted.

use super::*;

pub static KIND: Kind = Kind {
    name: "cloudwatch_event_archive",
    service: "events",
    id: Id {
        named: Naming::At(&["ArchiveName", "ArchiveArn"]),
        arn: "events:{region}:{account}:archive/{id}",
        input: |it| json!({"ArchiveName": it.id}),
        stamp_at: Some("CreationTime"),
        ..Id::NAME
    },
    create: Create {
        actions: &["CreateArchive"],
        repeat: |_, _| taken("Archive {id} already exists."),
        ..Create::PLAIN
    },
    read: Read { action: "DescribeArchive", missing: missing("Archive {id} does not exist."), ..Read::PLAIN },
    list: List { action: "ListArchives", at: "Archives", ..List::PLAIN },
    changes: &["UpdateArchive"],
    uses: &[
        Use { kind: "cloudwatch_event_bus", named: Naming::At(&["EventSourceArn"]) },
        Use { kind: "kms_key", named: Naming::At(&["KmsKeyIdentifier"]) },
    ],
    delete: Delete { actions: &["DeleteArchive"], ..Delete::PLAIN },
    example: Example {
        needs: &["cloudwatch_event_bus"],
        input: |given| json!({"ArchiveName": given.name, "EventSourceArn": given.arn("cloudwatch_event_bus")}),
    },
    embedded: Rules {
        make,
        change: |_, _, input| pattern::check_member(input),
        delete: |scene, archive, _| {
            scene.remove(&rule::KIND, archive.text("RuleId"));
            Ok(Afterwards::Gone)
        },
        listed: |_, archive, input| filtered(archive, &archive.id, input, &["EventSourceArn", "State"]),
        ..Rules::PLAIN
    },
    ..Kind::PLAIN
};

fn make(scene: &mut Scene, archive: &mut Record, input: &Value) -> Outcome<()> {
    let bus = rule::bus_of(scene, &json!({"EventBusName": input["EventSourceArn"]}))?;
    pattern::check_member(input)?;
    let name = format!("Events-Archive-{}", archive.id);
    let not_replayed = json!({"replay-name": [{"exists": false}]}).to_string();
    let fields = json!({"EventPattern": not_replayed, "ManagedBy": "prod.vhs.events.aws.internal"});
    let mut feed = scene.new_record(&rule::KIND, &rule::id_of(&bus, &name), fields);
    rule::complete(scene, &mut feed);
    let target = json!({"Id": name, "Arn": scene.place.arn("events:{region}:::", "")});
    feed.entries_mut(target::ENTRIES).insert(name, target);
    archive.default_to(json!({"RetentionDays": 0, "State": "ENABLED", "EventCount": 0, "SizeBytes": 0}));
    archive.set(json!({"ArchiveArn": scene.arn(archive), "CreationTime": scene.timestamp(), "RuleId": feed.id}));
    scene.put(feed);
    Ok(())
}
