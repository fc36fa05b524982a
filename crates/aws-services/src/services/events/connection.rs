//! Connections: how API destinations sign in. Reads never show their secrets, so those are not kept.

use super::*;

pub static KIND: Kind = Kind {
    name: "cloudwatch_event_connection",
    service: "events",
    id: Id {
        named: Naming::At(&["Name", "ConnectionArn"]),
        of_reference: Some(|reference, place| name_before_id(&KIND, reference, place)),
        arn: "events:{region}:{account}:connection/{id}",
        arn_at: Some("ConnectionArn"),
        input: |it| json!({"Name": it.id}),
        stamp_at: Some("ConnectionArn"),
        ..Id::NAME
    },
    create: Create {
        actions: &["CreateConnection"],
        repeat: |_, _| taken("Connection {id} already exists."),
        ..Create::PLAIN
    },
    read: Read {
        action: "DescribeConnection",
        missing: missing("Failed to describe the connection(s). Connection '{id}' does not exist."),
        ..Read::PLAIN
    },
    list: List { action: "ListConnections", at: "Connections", ..List::PLAIN },
    changes: &["UpdateConnection"],
    uses: &[Use { kind: "kms_key", named: Naming::At(&["KmsKeyIdentifier"]) }],
    users: &[Users {
        kind: "cloudwatch_event_api_destination",
        action: "ListApiDestinations",
        input: |it| json!({"ConnectionArn": it.arn()}),
        at: "ApiDestinations",
    }],
    delete: Delete { actions: &["DeleteConnection"], ..Delete::PLAIN },
    standing: |connection| {
        if connection["ConnectionState"] == "DELETING" { Standing::Deleting } else { Standing::Alive }
    },
    example: Example {
        needs: &[],
        input: |given| {
            let parameters = json!({"ApiKeyAuthParameters": {"ApiKeyName": "x-api-key", "ApiKeyValue": "example"}});
            json!({"Name": given.name, "AuthorizationType": "API_KEY", "AuthParameters": parameters})
        },
    },
    embedded: Rules {
        quota: Some(&QUOTA),
        make,
        change,
        delete,
        listed: |_, connection, input| filtered(connection, &connection.id, input, &["ConnectionState"]),
        ..Rules::PLAIN
    },
    ..Kind::PLAIN
};

pub static QUOTA: Quota = quota("cloudwatch_event_connection", 3000);
/// How long an OAuth server takes. Here it always agrees.
pub static AUTHORIZATION: Timing = Timing::seconds("event_connection_authorize", 2);
pub static DELETION: Timing = Timing::seconds("event_connection_delete", 2);

pub(super) fn signs_in(input: &Value, _: &Place) -> bool {
    !input["AuthParameters"]["OAuthParameters"].is_null()
}

fn make(scene: &mut Scene, connection: &mut Record, _: &Value) -> Outcome<()> {
    let name = connection.id.clone();
    let arn = format!("{}/{}", scene.arn(connection), scene.uuid(&name));
    let secret = format!("events!connection/{name}/{}-{}", scene.uuid(&name), scene.word(&name, 6));
    let secret = scene.place.arn("secretsmanager:{region}:{account}:secret:{id}", &secret);
    connection.set(json!({"ConnectionArn": arn, "SecretArn": secret, "CreationTime": scene.timestamp()}));
    authorize(scene, connection)
}

fn change(scene: &mut Scene, connection: &mut Record, _: &Value) -> Outcome<()> {
    if connection.text("ConnectionState") != "AUTHORIZED" {
        let state = connection.text("ConnectionState");
        return refuse("ConcurrentModificationException", format!("Connection '{}' is {state}.", connection.id));
    }
    authorize(scene, connection)
}

fn authorize(scene: &mut Scene, connection: &mut Record) -> Outcome<()> {
    let method = connection.text("AuthorizationType").to_owned();
    let needed = match method.as_str() {
        "BASIC" => "BasicAuthParameters",
        "API_KEY" => "ApiKeyAuthParameters",
        _ => "OAuthParameters",
    };
    if connection.fields["AuthParameters"][needed].is_null() {
        return invalid(format!(
            "Parameter {needed} is not valid. Reason: It is required for authorization type {method}."
        ));
    }
    forget_secrets(&mut connection.fields["AuthParameters"]);
    let now = scene.timestamp();
    connection.set(json!({"ConnectionState": "AUTHORIZED", "LastModifiedTime": now, "LastAuthorizedTime": now}));
    if needed == "OAuthParameters" {
        connection.set(json!({"ConnectionState": "AUTHORIZING"}));
        scene.after(scene.duration(&AUTHORIZATION), connection, |scene, connection| {
            connection.set(json!({"ConnectionState": "AUTHORIZED", "LastAuthorizedTime": scene.timestamp()}));
        });
    }
    Ok(())
}

fn forget_secrets(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(forget_secrets),
        Value::Object(members) => {
            let is_secret = members.get("IsValueSecret") == Some(&true.into());
            members.retain(|name, _| match name.as_str() {
                "Password" | "ApiKeyValue" | "ClientSecret" => false,
                "Value" => !is_secret,
                _ => true,
            });
            members.values_mut().for_each(forget_secrets);
        }
        _ => {}
    }
}

/// The destinations that use it do not stop this. They become inactive.
fn delete(scene: &mut Scene, connection: &mut Record, _: &Value) -> Outcome<Afterwards> {
    if connection.text("ConnectionState") != "DELETING" {
        connection.set(json!({"ConnectionState": "DELETING"}));
        scene.cancel_transitions(connection);
        scene.remove_after(scene.duration(&DELETION), connection);
    }
    Ok(Afterwards::Lingers)
}
