//! Deliveries, which join a source to a destination.

use super::*;

const SOURCE: &str = "cloudwatch_log_delivery_source";
const DESTINATION: &str = "cloudwatch_log_delivery_destination";

pub static KIND: Kind = Kind {
    name: "cloudwatch_log_delivery",
    service: "logs",
    id: Id {
        chosen_by: Chooser::Cloud,
        named: Naming::At(&["id", "resourceArn"]),
        arn: "logs:{region}:{account}:delivery:{id}",
        input: |it| json!({"id": it.id}),
        ..Id::NAME
    },
    create: Create { actions: &["CreateDelivery"], made_at: "delivery", ..Create::PLAIN },
    read: Read {
        action: "GetDelivery",
        at: "delivery",
        missing: not_found("Requested Delivery does not exist in this account."),
        ..Read::PLAIN
    },
    list: List { action: "DescribeDeliveries", at: "deliveries", ..List::PLAIN },
    tags: Some(TAGS),
    changes: &["UpdateDeliveryConfiguration"],
    uses: &[
        Use { kind: SOURCE, named: Naming::At(&["deliverySourceName"]) },
        Use { kind: DESTINATION, named: Naming::At(&["deliveryDestinationArn"]) },
    ],
    delete: Delete { actions: &["DeleteDelivery"], ..Delete::PLAIN },
    example: Example {
        needs: &[SOURCE, DESTINATION],
        input: |given| json!({"deliverySourceName": given.id(SOURCE), "deliveryDestinationArn": given.arn(DESTINATION)}),
    },
    embedded: Rules { make, show: with_tags, ..Rules::PLAIN },
    ..Kind::PLAIN
};

/// The three kinds of a delivery show their tags in their descriptions too.
pub(super) fn with_tags(_: &Scene, record: &Record) -> Value {
    path::merged(record.fields.clone(), &json!({"tags": Some(&record.tags).filter(|tags| !tags.is_empty())}))
}

fn make(scene: &mut Scene, delivery: &mut Record, input: &Value) -> Outcome<()> {
    let source = scene.named(&delivery_source::KIND, &input["deliverySourceName"])?.id.clone();
    if is_outside(&input["deliveryDestinationArn"], &scene.place) {
        return not_modelled("a delivery to another account");
    }
    let destination = scene.named(&delivery_destination::KIND, &input["deliveryDestinationArn"])?;
    let sort = destination.text("deliveryDestinationType").to_owned();
    let is_rival =
        |other: &Record| other.text("deliverySourceName") == source && other.text("deliveryDestinationType") == sort;
    if scene.all(&KIND).any(is_rival) {
        return refuse("ConflictException", "Delivery already exists for this Delivery Source and destination type.");
    }
    if sort == "S3" {
        delivery.default_to(json!({"s3DeliveryConfiguration": {"enableHiveCompatiblePath": false}}));
    }
    delivery.id = scene.word(&format!("delivery {source}"), 16);
    delivery.set(json!({"id": delivery.id, "arn": scene.arn(delivery), "deliveryDestinationType": sort}));
    Ok(())
}
