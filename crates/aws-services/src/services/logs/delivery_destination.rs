//! What receives logs in a delivery: a log group, a bucket, a Firehose stream or X-Ray.

use super::*;

pub static KIND: Kind = Kind {
    name: "cloudwatch_log_delivery_destination",
    service: "logs",
    id: Id {
        named: Naming::At(&["name", "deliveryDestinationName", "resourceArn"]),
        arn: "logs:{region}:{account}:delivery-destination:{id}",
        input: |it| json!({"name": it.id}),
        ..Id::NAME
    },
    create: Create {
        actions: &["PutDeliveryDestination"],
        made_at: "deliveryDestination",
        repeat: |_, _| Repeat::Overwrites,
        ..Create::PLAIN
    },
    read: Read {
        action: "GetDeliveryDestination",
        at: "deliveryDestination",
        missing: not_found("Requested Delivery Destination does not exist in this account."),
        ..Read::PLAIN
    },
    list: List { action: "DescribeDeliveryDestinations", at: "deliveryDestinations", ..List::PLAIN },
    tags: Some(TAGS),
    parts: &[Part {
        name: "cloudwatch_log_delivery_destination_policy",
        put: "PutDeliveryDestinationPolicy",
        get: Some("GetDeliveryDestinationPolicy"),
        remove: Some("DeleteDeliveryDestinationPolicy"),
        check: |_, _, policy| {
            document(&policy["deliveryDestinationPolicy"])?;
            *policy = json!({"policy": policy});
            Ok(())
        },
        ..Part::PLAIN
    }],
    delete: Delete { actions: &["DeleteDeliveryDestination"], ..Delete::PLAIN },
    example: Example {
        needs: &["cloudwatch_log_group"],
        input: |given| {
            let target = json!({"destinationResourceArn": given.arn("cloudwatch_log_group")});
            json!({"name": given.name, "deliveryDestinationConfiguration": target})
        },
    },
    embedded: Rules { make, delete, show: delivery::with_tags, ..Rules::PLAIN },
    ..Kind::PLAIN
};

fn make(scene: &mut Scene, destination: &mut Record, input: &Value) -> Outcome<()> {
    let sort = match arn_part(&input["deliveryDestinationConfiguration"]["destinationResourceArn"], 2) {
        "logs" => "CWL",
        "s3" => "S3",
        "firehose" => "FH",
        "" if input["deliveryDestinationType"] == "XRAY" => "XRAY",
        _ => {
            return refuse(
                "ValidationException",
                "The destination must be a log group, a bucket or a Firehose stream.",
            );
        }
    };
    if scene.find(&KIND, &destination.id).is_some_and(|old| old.fields["outputFormat"] != input["outputFormat"]) {
        return refuse(
            "ValidationException",
            "The output format of an existing Delivery Destination cannot be changed.",
        );
    }
    destination.set(json!({"arn": scene.arn(destination), "deliveryDestinationType": sort}));
    Ok(())
}

fn delete(scene: &mut Scene, destination: &mut Record, _: &Value) -> Outcome<Afterwards> {
    if scene.all(&delivery::KIND).any(|delivery| delivery.text("deliveryDestinationArn") == destination.text("arn")) {
        return refuse("ConflictException", "The Delivery Destination is in use by a Delivery, and cannot be deleted.");
    }
    Ok(Afterwards::Gone)
}
