//! Policies that let other services write logs. One has a name, or else belongs to a group and has its ARN for an id.

use super::*;

pub static KIND: Kind = Kind {
    name: "cloudwatch_log_resource_policy",
    service: "logs",
    id: Id {
        named: Naming::At(&["resourceArn", "policyName"]),
        of_reference: Some(id_of),
        // AWS gives it no ARN.
        arn: "logs:{region}:{account}:resource-policy:{id}",
        input: |it| json!({if is_for_group(it.id) { "resourceArn" } else { "policyName" }: it.id}),
        ..Id::NAME
    },
    create: Create {
        actions: &["PutResourcePolicy"],
        made_at: "resourcePolicy",
        repeat: |_, _| Repeat::Overwrites,
        ..Create::PLAIN
    },
    read: Read {
        action: "DescribeResourcePolicies",
        input: Some(|it| match is_for_group(it.id) {
            true => json!({"policyScope": "RESOURCE", "resourceArn": it.id}),
            false => json!({}),
        }),
        at: "resourcePolicies",
        missing: not_found("Policy with name [{id}] does not exist."),
        ..Read::PLAIN
    },
    list: List { action: "DescribeResourcePolicies", at: "resourcePolicies", ..List::PLAIN },
    uses: &[Use { kind: "cloudwatch_log_group", named: Naming::At(&["resourceArn"]) }],
    delete: Delete {
        actions: &["DeleteResourcePolicy"],
        input: Some(|it| match &it.description["revisionId"] {
            Value::Null => it.input(),
            revision => path::merged(it.input(), &json!({"expectedRevisionId": revision})),
        }),
        ..Delete::PLAIN
    },
    example: Example {
        needs: &[],
        input: |given| {
            let statement = json!({
                "Effect": "Allow", "Principal": {"Service": "events.amazonaws.com"}, "Action": "logs:PutLogEvents",
                "Resource": given.place.arn(group::KIND.id.arn, &given.name),
            });
            let policy = json!({"Version": "2012-10-17", "Statement": [statement]});
            json!({"policyName": given.name, "policyDocument": policy.to_string()})
        },
    },
    embedded: Rules { make, listed, ..Rules::PLAIN },
    ..Kind::PLAIN
};

pub static QUOTA: Quota = limit("cloudwatch_log_resource_policy", 10);

fn is_for_group(id: &str) -> bool {
    id.starts_with("arn:")
}

fn id_of(reference: &str, place: &Place) -> Option<String> {
    let of_group = || Some(place.arn(group::KIND.id.arn, &group::KIND.id.of(reference, place)?));
    KIND.id.of_plain(reference, place).or_else(of_group)
}

fn make(scene: &mut Scene, policy: &mut Record, input: &Value) -> Outcome<()> {
    document(&input["policyDocument"])?;
    if is_for_group(&policy.id) {
        scene.named(&group::KIND, input)?;
        let before = scene.find(&KIND, &policy.id).and_then(|old| old.text("revisionId").parse::<u64>().ok());
        policy.set(json!({"policyScope": "RESOURCE", "revisionId": (before.unwrap_or(0) + 1).to_string()}));
    } else {
        let others = scene.all(&KIND).filter(|other| other.id != policy.id && !is_for_group(&other.id));
        scene.within_quota(&QUOTA, others.count())?;
        policy.fields["policyScope"] = "ACCOUNT".into();
    }
    policy.fields["lastUpdatedTime"] = scene.millis().into();
    Ok(())
}

fn listed(scene: &Scene, policy: &Record, input: &Value) -> Option<Value> {
    let is_wanted = match KIND.id.first_in(input, &scene.place) {
        Some(id) => id == policy.id,
        None => policy.text("policyScope") == input["policyScope"].as_str().unwrap_or("ACCOUNT"),
    };
    is_wanted.then(|| scene.show(policy))
}
