//! Destinations, through which other accounts subscribe a stream of this one to their logs.

use super::*;

pub static KIND: Kind = Kind {
    name: "cloudwatch_log_destination",
    service: "logs",
    id: Id {
        named: Naming::At(&["destinationName", "resourceArn"]),
        arn: "logs:{region}:{account}:destination:{id}",
        input: |it| json!({"destinationName": it.id}),
        stamp_at: Some("creationTime"),
        ..Id::NAME
    },
    create: Create {
        actions: &["PutDestination"],
        made_at: "destination",
        repeat: |_, _| Repeat::Overwrites,
        ..Create::PLAIN
    },
    read: Read {
        action: "DescribeDestinations",
        input: Some(|it| json!({"DestinationNamePrefix": it.id})),
        at: "destinations",
        missing: not_found("The specified destination does not exist."),
        ..Read::PLAIN
    },
    list: List { action: "DescribeDestinations", at: "destinations", ..List::PLAIN },
    tags: Some(TAGS),
    parts: &[POLICY],
    uses: &[Use { kind: "iam_role", named: Naming::At(&["roleArn"]) }],
    delete: Delete { actions: &["DeleteDestination"], ..Delete::PLAIN },
    example: Example {
        needs: &["iam_role"],
        input: |given| {
            let stream = given.place.arn("kinesis:{region}:{account}:stream/{id}", &given.name);
            json!({"destinationName": given.name, "targetArn": stream, "roleArn": given.arn("iam_role")})
        },
    },
    embedded: Rules {
        make,
        show: |_, destination| {
            path::merged(destination.fields.clone(), destination.part(POLICY.name, "").unwrap_or(&Value::Null))
        },
        listed: |scene, destination, input| {
            has_prefix(&destination.id, &input["DestinationNamePrefix"]).then(|| scene.show(destination))
        },
        ..Rules::PLAIN
    },
    ..Kind::PLAIN
};

const POLICY: Part = Part {
    name: "cloudwatch_log_destination_policy",
    put: "PutDestinationPolicy",
    check: |_, _, policy| document(&policy["accessPolicy"]).map(drop),
    ..Part::PLAIN
};

fn make(scene: &mut Scene, destination: &mut Record, input: &Value) -> Outcome<()> {
    if !matches!(arn_part(&input["targetArn"], 2), "kinesis" | "firehose") || lacks_role(scene, &input["roleArn"]) {
        return invalid("Could not deliver test message to specified destination. Check if the destination is valid.");
    }
    let made =
        scene.find(&KIND, &destination.id).map_or(json!(scene.millis()), |old| old.fields["creationTime"].clone());
    destination.set(json!({"arn": scene.arn(destination), "creationTime": made}));
    Ok(())
}
