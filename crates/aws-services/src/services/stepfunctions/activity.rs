//! Activities: tasks that a worker of the user's own polls for.

use super::*;

pub static KIND: Kind = Kind {
    name: "sfn_activity",
    service: "stepfunctions",
    id: Id {
        named: Naming::At(&["activityArn", "resourceArn", "name"]),
        arn: "states:{region}:{account}:activity:{id}",
        input: |it| json!({"activityArn": it.arn()}),
        stamp_at: Some("creationDate"),
        ..Id::NAME
    },
    create: Create { actions: &["CreateActivity"], repeat: |_, _| Repeat::Adopts, ..Create::PLAIN },
    read: Read {
        action: "DescribeActivity",
        missing: Refusal { code: "ActivityDoesNotExist", message: "Activity Does Not Exist: '{arn}'" },
        ..Read::PLAIN
    },
    list: List { action: "ListActivities", at: "activities", ..List::PLAIN },
    tags: Some(TAGS),
    uses: &[Use { kind: "kms_key", named: Naming::At(&["encryptionConfiguration.kmsKeyId"]) }],
    delete: Delete { actions: &["DeleteActivity"], ..Delete::PLAIN },
    example: Example { needs: &[], input: |given| json!({"name": given.name}) },
    embedded: Rules {
        quota: Some(&QUOTA),
        make,
        adopt,
        handlers: &[("DeleteActivity", |scene, input| delete_if_there(scene, &KIND, input, "activityArn"))],
        ..Rules::PLAIN
    },
    ..Kind::PLAIN
};

pub static QUOTA: Quota = Quota {
    name: "sfn_activity",
    usual: 100_000,
    code: "ActivityLimitExceeded",
    message: "The maximum number of activities, {limit}, has been reached.",
};

fn make(scene: &mut Scene, activity: &mut Record, input: &Value) -> Outcome<()> {
    check_name(activity.text("name"))?;
    check_encryption(scene, &encryption(input))?;
    let arn = scene.arn(activity);
    activity.set(
        json!({"activityArn": arn, "creationDate": scene.timestamp(), "encryptionConfiguration": encryption(input)}),
    );
    Ok(())
}

fn adopt(scene: &mut Scene, activity: &mut Record, input: &Value) -> Outcome<()> {
    if activity.fields["encryptionConfiguration"] != encryption(input) {
        return refuse("ActivityAlreadyExists", format!("Activity Already Exists: '{}'", scene.arn(activity)));
    }
    Ok(())
}
