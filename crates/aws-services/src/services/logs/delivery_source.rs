//! What sends logs in a delivery: one type of log of one resource.

use super::*;

pub static KIND: Kind = Kind {
    name: "cloudwatch_log_delivery_source",
    service: "logs",
    id: Id {
        named: Naming::At(&["name", "resourceArn"]),
        arn: "logs:{region}:{account}:delivery-source:{id}",
        input: |it| json!({"name": it.id}),
        ..Id::NAME
    },
    create: Create {
        actions: &["PutDeliverySource"],
        made_at: "deliverySource",
        repeat: |_, _| Repeat::Overwrites,
        ..Create::PLAIN
    },
    read: Read {
        action: "GetDeliverySource",
        at: "deliverySource",
        missing: not_found("Requested Delivery Source does not exist in this account."),
        ..Read::PLAIN
    },
    list: List { action: "DescribeDeliverySources", at: "deliverySources", ..List::PLAIN },
    tags: Some(TAGS),
    delete: Delete { actions: &["DeleteDeliverySource"], ..Delete::PLAIN },
    example: Example {
        needs: &[],
        input: |given| {
            let base = given.place.arn("bedrock:{region}:{account}:knowledge-base/{id}", &given.name);
            json!({"name": given.name, "resourceArn": base, "logType": "APPLICATION_LOGS"})
        },
    },
    embedded: Rules { make, delete, show: delivery::with_tags, ..Rules::PLAIN },
    ..Kind::PLAIN
};

fn make(scene: &mut Scene, source: &mut Record, input: &Value) -> Outcome<()> {
    let (resource, service) = (&input["resourceArn"], arn_part(&input["resourceArn"], 2));
    if service.is_empty() {
        return refuse("ResourceNotFoundException", "Cannot access provided service.");
    }
    let is_same =
        |other: &Record| other.fields["resourceArn"] == *resource && other.fields["logType"] == input["logType"];
    if scene.find(&KIND, &source.id).is_some_and(|old| !is_same(old)) {
        return refuse("ConflictException", "Update to existing Delivery Source with new ResourceId is not allowed.");
    }
    if scene.all(&KIND).any(|other| other.id != source.id && is_same(other)) {
        return refuse(
            "ConflictException",
            "This ResourceId has already been used in another Delivery Source in this account.",
        );
    }
    source.set(json!({"arn": scene.arn(source), "resourceArns": [resource], "service": service}));
    Ok(())
}

fn delete(scene: &mut Scene, source: &mut Record, _: &Value) -> Outcome<Afterwards> {
    if scene.all(&delivery::KIND).any(|delivery| delivery.text("deliverySourceName") == source.id) {
        return refuse("ConflictException", "The Delivery Source is in use by a Delivery, and cannot be deleted.");
    }
    Ok(Afterwards::Gone)
}
