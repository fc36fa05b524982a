//! API destinations: web addresses that a rule can target.

use super::*;

pub static KIND: Kind = Kind {
    name: "cloudwatch_event_api_destination",
    service: "events",
    id: Id {
        named: Naming::At(&["Name", "ApiDestinationArn"]),
        of_reference: Some(|reference, place| name_before_id(&KIND, reference, place)),
        arn: "events:{region}:{account}:api-destination/{id}",
        arn_at: Some("ApiDestinationArn"),
        input: |it| json!({"Name": it.id}),
        stamp_at: Some("ApiDestinationArn"),
        ..Id::NAME
    },
    create: Create {
        actions: &["CreateApiDestination"],
        repeat: |_, _| taken("An api-destination '{id}' already exists."),
        ..Create::PLAIN
    },
    read: Read {
        action: "DescribeApiDestination",
        missing: missing("Failed to describe the api-destination(s). An api-destination '{id}' does not exist."),
        ..Read::PLAIN
    },
    list: List { action: "ListApiDestinations", at: "ApiDestinations", ..List::PLAIN },
    changes: &["UpdateApiDestination"],
    uses: &[Use { kind: "cloudwatch_event_connection", named: Naming::At(&["ConnectionArn"]) }],
    delete: Delete { actions: &["DeleteApiDestination"], ..Delete::PLAIN },
    example: Example {
        needs: &["cloudwatch_event_connection"],
        input: |given| {
            json!({
                "Name": given.name,
                "ConnectionArn": given.arn("cloudwatch_event_connection"),
                "InvocationEndpoint": "https://example.com/events",
                "HttpMethod": "POST",
            })
        },
    },
    embedded: Rules {
        quota: Some(&QUOTA),
        make,
        change,
        show,
        listed: |scene, own, input| filtered(own, &own.id, input, &["ConnectionArn"]).map(|_| show(scene, own)),
        ..Rules::PLAIN
    },
    ..Kind::PLAIN
};

pub static QUOTA: Quota = quota("cloudwatch_event_api_destination", 3000);

/// A namesake of a deleted connection has another ARN.
fn connection_of<'a>(scene: &'a Scene, destination: &Record) -> Option<&'a Record> {
    let arn = destination.text("ConnectionArn");
    scene.referred(&connection::KIND, arn).filter(|connection| connection.text("ConnectionArn") == arn)
}

fn make(scene: &mut Scene, destination: &mut Record, input: &Value) -> Outcome<()> {
    let arn = format!("{}/{}", scene.arn(destination), scene.uuid(&destination.id));
    destination.default_to(json!({"InvocationRateLimitPerSecond": 300}));
    destination.set(json!({"ApiDestinationArn": arn, "CreationTime": scene.timestamp()}));
    change(scene, destination, input)
}

fn change(scene: &mut Scene, destination: &mut Record, input: &Value) -> Outcome<()> {
    if let (Some(arn), None) = (input["ConnectionArn"].as_str(), connection_of(scene, destination)) {
        return refuse("ResourceNotFoundException", format!("Connection '{arn}' does not exist."));
    }
    if !destination.text("InvocationEndpoint").starts_with("https://") {
        return invalid("Parameter InvocationEndpoint is not valid. Reason: Endpoint must be an HTTPS URL.");
    }
    destination.set(json!({"LastModifiedTime": scene.timestamp()}));
    Ok(())
}

fn show(scene: &Scene, destination: &Record) -> Value {
    let is_active = connection_of(scene, destination).is_some_and(|own| own.text("ConnectionState") == "AUTHORIZED");
    let state = if is_active { "ACTIVE" } else { "INACTIVE" };
    path::merged(destination.fields.clone(), &json!({"ApiDestinationState": state}))
}
