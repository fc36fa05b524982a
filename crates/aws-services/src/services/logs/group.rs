//! Log groups.

use super::*;

pub static KIND: Kind = Kind {
    name: "cloudwatch_log_group",
    service: "logs",
    id: Id {
        named: Naming::At(&["logGroupName", "logGroupIdentifier", "logGroupIdentifiers", "resourceArn"]),
        of_reference: Some(|reference, place| KIND.id.of_plain(reference.trim_end_matches(":*"), place)),
        arn: "logs:{region}:{account}:log-group:{id}",
        input: |it| json!({"logGroupName": it.id}),
        stamp_at: Some("creationTime"),
        ..Id::NAME
    },
    create: Create { actions: &["CreateLogGroup"], repeat: |_, _| Repeat::Conflict(TAKEN), ..Create::PLAIN },
    read: Read {
        action: "DescribeLogGroups",
        input: Some(|it| json!({"logGroupNamePrefix": it.id})),
        at: "logGroups",
        missing: not_found("The specified log group does not exist."),
        ..Read::PLAIN
    },
    list: List { action: "DescribeLogGroups", at: "logGroups", ..List::PLAIN },
    tags: Some(TAGS),
    changes: &[
        "PutRetentionPolicy",
        "DeleteRetentionPolicy",
        "PutLogGroupDeletionProtection",
        "AssociateKmsKey",
        "DisassociateKmsKey",
        "TagLogGroup",
        "UntagLogGroup",
    ],
    lookups: &["ListTagsLogGroup"],
    parts: &[stream::PART, filter::METRIC, filter::SUBSCRIPTION, group_policy::DATA_PROTECTION, group_policy::INDEX],
    uses: &[Use { kind: "kms_key", named: Naming::At(&["kmsKeyId"]) }],
    users: &[Users {
        kind: "cloudwatch_log_anomaly_detector",
        action: "ListLogAnomalyDetectors",
        input: |it| json!({"filterLogGroupArn": it.arn()}),
        at: "anomalyDetectors",
    }],
    delete: Delete {
        actions: &["DeleteLogGroup"],
        // The list is any read that takes the group's name: the description says whether it is protected.
        first: &[Clear {
            list: "DescribeSubscriptionFilters",
            remove: "PutLogGroupDeletionProtection",
            inputs: unprotect,
        }],
        ..Delete::PLAIN
    },
    example: Example { needs: &[], input: |given| json!({"logGroupName": given.name}) },
    embedded: Rules {
        quota: Some(&QUOTA),
        make,
        change,
        delete,
        show,
        listed,
        handlers: &[
            ("DescribeLogGroups", describe),
            ("DescribeLogStreams", stream::describe),
            ("DescribeMetricFilters", filter::describe_metric_filters),
            ("DescribeSubscriptionFilters", filter::describe_subscriptions),
            ("ListTagsLogGroup", |scene, input| Ok(json!({"tags": scene.named(&KIND, input)?.tags}))),
            ("TagLogGroup", |scene, input| retag(scene, input, "logs:TagResource", "tags")),
            ("UntagLogGroup", |scene, input| retag(scene, input, "logs:UntagResource", "tagKeys")),
        ],
        ..Rules::PLAIN
    },
    ..Kind::PLAIN
};

const TAKEN: Refusal =
    Refusal { code: "ResourceAlreadyExistsException", message: "The specified log group already exists" };
pub static QUOTA: Quota = limit("cloudwatch_log_group", 1_000_000);
const RETENTIONS: [u64; 22] =
    [1, 3, 5, 7, 14, 30, 60, 90, 120, 150, 180, 365, 400, 545, 731, 1096, 1827, 2192, 2557, 2922, 3288, 3653];

fn unprotect(group: &Target, _: &Value) -> Vec<Value> {
    let lifted = json!({"logGroupIdentifier": group.id, "deletionProtectionEnabled": false});
    Vec::from_iter((group.description["deletionProtectionEnabled"] == true).then_some(lifted))
}

fn make(scene: &mut Scene, group: &mut Record, input: &Value) -> Outcome<()> {
    if group.id.starts_with("aws/") {
        return invalid("Log groups starting with 'aws/' are reserved for AWS.");
    }
    let arn = scene.arn(group);
    check_key(scene, &arn, &input["kmsKeyId"])?;
    group.default_to(json!({"logGroupClass": "STANDARD", "deletionProtectionEnabled": false}));
    group.set(json!({"arn": format!("{arn}:*"), "logGroupArn": arn, "creationTime": scene.millis(), "storedBytes": 0}));
    if group.text("logGroupClass") == "DELIVERY" {
        group.fields["retentionInDays"] = 2.into();
    }
    Ok(())
}

/// The key's own policy must name the service: the default one does not.
fn check_key(scene: &mut Scene, group: &str, key: &Value) -> Outcome<()> {
    if key.is_null() || is_outside(key, &scene.place) {
        return Ok(());
    }
    if arn_part(key, 2) != "kms" {
        return invalid("Specified KMS Key Id could not be found.");
    }
    let is_usable = match scene.call("kms:DescribeKey", &json!({"KeyId": key})) {
        Ok(found) => {
            let key = &found["KeyMetadata"];
            let policy = scene.call("kms:GetKeyPolicy", &json!({"KeyId": key["KeyId"], "PolicyName": "default"}))?;
            key["KeyState"] == "Enabled" && admits_logs(&policy["Policy"], &scene.place)
        }
        Err(error) => error.code != "NotFoundException",
    };
    if !is_usable {
        let message = format!("The specified KMS key does not exist or is not allowed to be used with Arn '{group}'");
        return refuse("AccessDeniedException", message);
    }
    Ok(())
}

fn change(scene: &mut Scene, group: &mut Record, input: &Value) -> Outcome<()> {
    match scene.action() {
        "DeleteRetentionPolicy" => group.fields["retentionInDays"] = Value::Null,
        "DisassociateKmsKey" => group.fields["kmsKeyId"] = Value::Null,
        "AssociateKmsKey" => check_key(scene, group.text("logGroupArn"), &input["kmsKeyId"])?,
        "PutRetentionPolicy" if !input["retentionInDays"].as_u64().is_some_and(|days| RETENTIONS.contains(&days)) => {
            return invalid(format!("Invalid retention value. Valid values are: {RETENTIONS:?}"));
        }
        _ => {}
    }
    Ok(())
}

fn delete(scene: &mut Scene, group: &mut Record, _: &Value) -> Outcome<Afterwards> {
    if group.fields["deletionProtectionEnabled"] == true {
        return refuse("ValidationException", "Cannot delete log group with deletion protection enabled.");
    }
    scene.remove(&resource_policy::KIND, group.text("logGroupArn"));
    Ok(Afterwards::Gone)
}

fn show(_: &Scene, group: &Record) -> Value {
    let masking = group.part(group_policy::DATA_PROTECTION.name, "").map(|_| "ACTIVATED");
    let counts =
        json!({"metricFilterCount": group.entries(filter::METRIC.name).count(), "dataProtectionStatus": masking});
    path::merged(group.fields.clone(), &counts)
}

fn describe(scene: &mut Scene, input: &Value) -> Outcome {
    if !input["logGroupNamePrefix"].is_null() && !input["logGroupNamePattern"].is_null() {
        return invalid("LogGroup name prefix and LogGroup name pattern are mutually exclusive parameters.");
    }
    usual(scene, input)
}

fn listed(scene: &Scene, group: &Record, input: &Value) -> Option<Value> {
    let is_wanted = has_prefix(&group.id, &input["logGroupNamePrefix"])
        && group.id.contains(input["logGroupNamePattern"].as_str().unwrap_or_default())
        && input["logGroupClass"].as_str().is_none_or(|class| class == group.text("logGroupClass"))
        && (input["logGroupIdentifiers"].is_null() || KIND.id.all_in(input, &scene.place).contains(&group.id));
    is_wanted.then(|| scene.show(group))
}

/// The older tagging calls, which take the group's name.
fn retag(scene: &mut Scene, input: &Value, action: &str, member: &str) -> Outcome {
    let arn = scene.arn(scene.named(&KIND, input)?);
    scene.call(action, &json!({"resourceArn": arn, member: input["tags"]}))
}
