//! Delivery streams. One keeps its name while it is being deleted, and takes no change until it is active.

use super::*;
use crate::services::kms;

pub static KIND: Kind = Kind {
    name: "kinesis_firehose_delivery_stream",
    service: "firehose",
    id: Id {
        named: Naming::At(&["DeliveryStreamName"]),
        arn: "firehose:{region}:{account}:deliverystream/{id}",
        input: |it| json!({"DeliveryStreamName": it.id}),
        stamp_at: Some("CreateTimestamp"),
        ..Id::NAME
    },
    create: Create { actions: &["CreateDeliveryStream"], repeat: |_, _| Repeat::Conflict(TAKEN), ..Create::PLAIN },
    read: Read {
        action: "DescribeDeliveryStream",
        at: "DeliveryStreamDescription",
        missing: Refusal {
            code: "ResourceNotFoundException",
            message: "Firehose {id} under account {account} not found.",
        },
        ..Read::PLAIN
    },
    list: List {
        action: "ListDeliveryStreams",
        // It has no page tokens, and this is twice the quota.
        input: |_| json!({"Limit": 10_000}),
        at: "DeliveryStreamNames",
        ..List::PLAIN
    },
    tags: Some(Tags {
        list: Some("ListTagsForDeliveryStream"),
        add: ("TagDeliveryStream", "Tags"),
        remove: ("UntagDeliveryStream", "TagKeys"),
        ..Tags::USUAL
    }),
    changes: &["StartDeliveryStreamEncryption", "StopDeliveryStreamEncryption", "UpdateDestination"],
    uses: &[
        Use { kind: "iam_role", named: Naming::Found(|stream, _| destination::all_named(stream, "RoleARN")) },
        Use { kind: "s3_bucket", named: Naming::Found(|stream, _| destination::all_named(stream, "BucketARN")) },
        Use { kind: "subnet", named: Naming::Found(|stream, _| destination::all_named(stream, "SubnetIds")) },
        Use { kind: "kms_key", named: Naming::At(&["DeliveryStreamEncryptionConfiguration.KeyARN"]) },
    ],
    delete: Delete {
        actions: &["DeleteDeliveryStream"],
        // Otherwise a key that can no longer be used stops it.
        input: Some(|it| json!({"DeliveryStreamName": it.id, "AllowForceDelete": true})),
        ..Delete::PLAIN
    },
    standing: |stream| if stream[STATUS] == "DELETING" { Standing::Deleting } else { Standing::Alive },
    example: Example {
        needs: &["iam_role", "s3_bucket"],
        input: |given| {
            let destination = json!({"RoleARN": given.arn("iam_role"), "BucketARN": given.arn("s3_bucket")});
            json!({"DeliveryStreamName": given.name, "ExtendedS3DestinationConfiguration": destination})
        },
    },
    embedded: Rules {
        quota: Some(&QUOTA),
        make,
        change,
        delete,
        handlers: &[
            ("ListDeliveryStreams", list),
            ("ListTagsForDeliveryStream", |scene, input| {
                Ok(json!({"Tags": scene.named(&KIND, input)?.tags, "HasMoreTags": false}))
            }),
        ],
        ..Rules::PLAIN
    },
    ..Kind::PLAIN
};

pub static CREATE: Timing = Timing::seconds("firehose_create", 60);
pub static DELETE: Timing = Timing::seconds("firehose_delete", 60);
pub static ENCRYPTION: Timing = Timing::seconds("firehose_encryption", 30);
pub static QUOTA: Quota = Quota {
    name: "kinesis_firehose_delivery_stream",
    usual: 5_000,
    code: "LimitExceededException",
    message: "You have already consumed your firehose quota of {limit} hoses.",
};
const STATUS: &str = "DeliveryStreamStatus";
const ENCRYPTED: &str = "DeliveryStreamEncryptionConfiguration";
const IN_USE: &str = "ResourceInUseException";
const TAKEN: Refusal = Refusal { code: IN_USE, message: "Firehose {id} under accountId {account} already exists" };

fn make(scene: &mut Scene, stream: &mut Record, input: &Value) -> Outcome<()> {
    stream.default_to(json!({"DeliveryStreamType": "DirectPut"}));
    let source = json!({
        "KinesisStreamSourceDescription": input["KinesisStreamSourceConfiguration"],
        "MSKSourceDescription": input["MSKSourceConfiguration"],
        "DatabaseSourceDescription": input["DatabaseSourceConfiguration"],
    });
    destination::check_roles(scene, &source)?;
    let encryption = match &input["DeliveryStreamEncryptionConfigurationInput"] {
        Value::Null => json!({"Status": "DISABLED"}),
        asked => encryption(scene, stream, asked, "ENABLED")?,
    };
    stream.set(json!({
        "DeliveryStreamARN": scene.arn(stream), STATUS: "CREATING", "VersionId": "1", ENCRYPTED: encryption,
        "CreateTimestamp": scene.timestamp(), "HasMoreDestinations": false,
        "Source": (stream.text("DeliveryStreamType") != "DirectPut").then_some(source),
        "Destinations": [destination::described(scene, &Value::Null, input, "DestinationConfiguration")?],
    }));
    scene.after(scene.duration(&CREATE), stream, |_, stream| stream.fields[STATUS] = "ACTIVE".into());
    Ok(())
}

fn encryption(scene: &mut Scene, stream: &Record, asked: &Value, status: &str) -> Outcome {
    if stream.text("DeliveryStreamType") == "KinesisStreamAsSource" {
        return invalid("Server-side encryption is not allowed for a stream that has a Kinesis stream as its source.");
    }
    match (asked["KeyType"] == "CUSTOMER_MANAGED_CMK", asked["KeyARN"].as_str()) {
        (true, Some(key)) => {
            drop(kms::usable(scene, key).or_else(|error| refuse("InvalidKMSResourceException", error.message))?)
        }
        (false, None) => {}
        _ => return invalid("KeyARN has to be specified if and only if KeyType is CUSTOMER_MANAGED_CMK."),
    }
    Ok(path::merged(json!({"KeyType": "AWS_OWNED_CMK", "Status": status}), asked))
}

fn refuse_in_state<T>(scene: &Scene, stream: &Record, done: &str) -> Outcome<T> {
    let (name, account, state) = (&stream.id, &scene.place.account, stream.text(STATUS));
    refuse(IN_USE, format!("Firehose {name} under account {account} cannot be {done} in the {state} state"))
}

fn change(scene: &mut Scene, stream: &mut Record, input: &Value) -> Outcome<()> {
    if stream.text(STATUS) != "ACTIVE" {
        return refuse_in_state(scene, stream, "updated");
    }
    stream.fields[ENCRYPTED] = match scene.action() {
        "UpdateDestination" => return update_destination(scene, stream, input),
        "StopDeliveryStreamEncryption" => json!({"Status": "DISABLING"}),
        _ => encryption(scene, stream, &input["DeliveryStreamEncryptionConfigurationInput"], "ENABLING")?,
    };
    scene.after(scene.duration(&ENCRYPTION), stream, |_, stream| {
        let status = path::place(&mut stream.fields[ENCRYPTED], "Status");
        *status = status.as_str().unwrap_or_default().replace("ING", "ED").into();
    });
    Ok(())
}

fn update_destination(scene: &mut Scene, stream: &mut Record, input: &Value) -> Outcome<()> {
    let (version, old) = (stream.text("VersionId"), &stream.fields["Destinations"][0]);
    if input["CurrentDeliveryStreamVersionId"] != version {
        return refuse(
            "ConcurrentModificationException",
            format!("Cannot update firehose: {} since the current version id: {version} does not match", stream.id),
        );
    }
    if input["DestinationId"] != old["DestinationId"] {
        return invalid(format!("Destination Id {} not found", input["DestinationId"].as_str().unwrap_or_default()));
    }
    stream.set(json!({
        "Destinations": [destination::described(scene, old, input, "DestinationUpdate")?],
        "VersionId": (version.parse().unwrap_or(0_u64) + 1).to_string(), "LastUpdateTimestamp": scene.timestamp(),
    }));
    Ok(())
}

fn delete(scene: &mut Scene, stream: &mut Record, _: &Value) -> Outcome<Afterwards> {
    match stream.text(STATUS) {
        "CREATING" => return refuse_in_state(scene, stream, "deleted"),
        "DELETING" => {}
        _ => scene.remove_after(scene.duration(&DELETE), stream),
    }
    stream.fields[STATUS] = "DELETING".into();
    Ok(Afterwards::Lingers)
}

fn list(scene: &mut Scene, input: &Value) -> Outcome {
    let (after, kind) = (input["ExclusiveStartDeliveryStreamName"].as_str(), input["DeliveryStreamType"].as_str());
    let is_wanted =
        |own: &&Record| Some(&*own.id) > after && kind.is_none_or(|kind| own.text("DeliveryStreamType") == kind);
    let mut names = scene.all(&KIND).filter(is_wanted).map(|stream| &stream.id);
    let page: Vec<_> = names.by_ref().take(input["Limit"].as_u64().unwrap_or(10) as usize).collect();
    Ok(json!({"DeliveryStreamNames": page, "HasMoreDeliveryStreams": names.next().is_some()}))
}
