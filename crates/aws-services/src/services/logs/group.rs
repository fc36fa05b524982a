//! Log groups.

use super::*;

pub static KIND: Kind = Kind {
    name: "cloudwatch_log_group",
    service: "logs",
    id: Id {
        named: Naming::At(&["logGroupName", "logGroupIdentifier", "resourceArn"]),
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
        missing: Refusal { code: "ResourceNotFoundException", message: "The specified log group does not exist." },
        ..Read::PLAIN
    },
    list: List { action: "DescribeLogGroups", at: "logGroups", ..List::PLAIN },
    tags: Some(Tags {
        on_create: "tags",
        at: "tags",
        add: ("TagResource", "tags"),
        remove: ("UntagResource", "tagKeys"),
        input: Some(|it| json!({"resourceArn": it.arn()})),
        ..Tags::USUAL
    }),
    changes: &["PutRetentionPolicy", "DeleteRetentionPolicy", "PutLogGroupDeletionProtection"],
    parts: &[Part {
        name: "cloudwatch_log_metric_filter",
        key: Some("filterName"),
        put: "PutMetricFilter",
        list: Some(("DescribeMetricFilters", "metricFilters")),
        remove: Some("DeleteMetricFilter"),
        absent: Absent::Refused(Refusal {
            code: "ResourceNotFoundException",
            message: "The specified resource does not exist.",
        }),
        ..Part::PLAIN
    }],
    delete: Delete { actions: &["DeleteLogGroup"], ..Delete::PLAIN },
    example: Example { needs: &[], input: |given| json!({"logGroupName": given.name}) },
    embedded: Rules {
        quota: Some(&QUOTA),
        make,
        change,
        delete,
        listed: |scene, group, input| {
            let prefix = input["logGroupNamePrefix"].as_str().unwrap_or_default();
            group.id.starts_with(prefix).then(|| scene.show(group))
        },
        ..Rules::PLAIN
    },
    ..Kind::PLAIN
};

const TAKEN: Refusal =
    Refusal { code: "ResourceAlreadyExistsException", message: "The specified log group already exists" };
pub static QUOTA: Quota = Quota {
    name: "cloudwatch_log_group",
    usual: 1_000_000,
    code: "LimitExceededException",
    message: "Resource limit exceeded.",
};
const RETENTIONS: [u64; 22] =
    [1, 3, 5, 7, 14, 30, 60, 90, 120, 150, 180, 365, 400, 545, 731, 1096, 1827, 2192, 2557, 2922, 3288, 3653];

fn make(scene: &mut Scene, group: &mut Record, _: &Value) -> Outcome<()> {
    let arn = scene.arn(group);
    group.default_to(json!({"logGroupClass": "STANDARD", "deletionProtectionEnabled": false}));
    group.set(json!({"arn": format!("{arn}:*"), "logGroupArn": arn, "creationTime": scene.millis(), "storedBytes": 0}));
    Ok(())
}

fn change(scene: &mut Scene, group: &mut Record, input: &Value) -> Outcome<()> {
    if scene.action() == "DeleteRetentionPolicy" {
        group.fields["retentionInDays"] = Value::Null;
    }
    match input["retentionInDays"].as_i64() {
        Some(days) if !u64::try_from(days).is_ok_and(|days| RETENTIONS.contains(&days)) => {
            invalid(format!("Invalid retention value. Valid values are: {RETENTIONS:?}"))
        }
        _ => Ok(()),
    }
}

fn delete(_: &mut Scene, group: &mut Record, _: &Value) -> Outcome<Afterwards> {
    if group.fields["deletionProtectionEnabled"] == true {
        return refuse("ValidationException", "Cannot delete log group with deletion protection enabled.");
    }
    Ok(Afterwards::Gone)
}
