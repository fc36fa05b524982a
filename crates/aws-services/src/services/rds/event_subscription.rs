//! Subscriptions of a topic to the events of databases. No event is ever sent.

use super::*;

pub static KIND: Kind = Kind {
    name: "db_event_subscription",
    service: "rds",
    id: Id {
        named: Naming::At(&["SubscriptionName", "CustSubscriptionId", "ResourceName"]),
        arn: "rds:{region}:{account}:es:{id}",
        input: |it| json!({"SubscriptionName": it.id}),
        stamp_at: Some("SubscriptionCreationTime"),
        ..Id::NAME
    },
    create: Create {
        actions: &["CreateEventSubscription"],
        made_at: "EventSubscription",
        repeat: |_, _| {
            Repeat::Conflict(Refusal { code: "SubscriptionAlreadyExist", message: "Subscription {id} already exists." })
        },
        ..Create::PLAIN
    },
    read: Read {
        action: "DescribeEventSubscriptions",
        at: "EventSubscriptionsList",
        missing: Refusal { code: "SubscriptionNotFound", message: "Event Subscription {id} not found." },
        ..Read::PLAIN
    },
    list: List { action: "DescribeEventSubscriptions", at: "EventSubscriptionsList", ..List::PLAIN },
    tags: Some(TAGS),
    changes: &[
        "AddSourceIdentifierToSubscription",
        "ModifyEventSubscription",
        "RemoveSourceIdentifierFromSubscription",
    ],
    uses: &[Use { kind: "sns_topic", named: Naming::At(&["SnsTopicArn"]) }],
    delete: Delete { actions: &["DeleteEventSubscription"], ..Delete::PLAIN },
    standing: |shown| standing(&shown["Status"]),
    example: Example {
        needs: &["sns_topic"],
        input: |given| json!({"SubscriptionName": given.name, "SnsTopicArn": given.arn("sns_topic")}),
    },
    embedded: Rules {
        make,
        change,
        delete: |scene, subscription, _| Ok(start_deleting(scene, subscription, &CHANGE)),
        show: |scene, subscription| {
            let (fields, status) = (&subscription.fields, subscription.text("Status").replace("available", "active"));
            let own = json!({
                "CustSubscriptionId": subscription.id, "EventSubscriptionArn": scene.arn(subscription), "Status": status,
                "SourceIdsList": fields["SourceIds"], "EventCategoriesList": fields["EventCategories"],
            });
            path::merged(fields.clone(), &own)
        },
        listed: if_asked_for,
        quota: Some(&QUOTA),
        ..Rules::PLAIN
    },
    ..Kind::PLAIN
};

pub static CHANGE: Timing = Timing::seconds("db_event_subscription_change", 20);
pub static QUOTA: Quota = Quota {
    name: "db_event_subscription",
    usual: 20,
    code: "EventSubscriptionQuotaExceeded",
    message: "Cannot create more than {limit} event subscriptions.",
};

fn make(scene: &mut Scene, subscription: &mut Record, input: &Value) -> Outcome<()> {
    check_topic(scene, subscription)?;
    path::texts(input, "SourceIds").iter().try_for_each(|source| check_source(scene, subscription, source))?;
    subscription.default_to(json!({"Enabled": true}));
    subscription.set(json!({"CustomerAwsId": scene.place.account, "SubscriptionCreationTime": scene.timestamp()}));
    pass_through(scene, subscription, "creating", &CHANGE);
    Ok(())
}

fn check_topic(scene: &mut Scene, subscription: &Record) -> Outcome<()> {
    let topic = subscription.text("SnsTopicArn");
    match scene.call("sns:GetTopicAttributes", &json!({"TopicArn": topic})) {
        Ok(_) => Ok(()),
        Err(_) => refuse("SNSTopicArnNotFound", format!("The SNS topic {topic} was not found.")),
    }
}

fn check_source(scene: &Scene, subscription: &Record, source: &str) -> Outcome<()> {
    let kind = match subscription.text("SourceType") {
        "" => return bad_combination("If SourceType is null, SourceId must also be null."),
        "db-instance" => &instance::KIND,
        "db-cluster" => &cluster::KIND,
        "db-parameter-group" => &parameter_group::KIND,
        "db-snapshot" => &snapshot::KIND,
        "db-cluster-snapshot" => &cluster_snapshot::KIND,
        _ => return Ok(()),
    };
    scene
        .referred(kind, source)
        .map(drop)
        .ok_or_else(|| refusal("SourceNotFound", format!("Could not find source :{source}")))
}

fn change(scene: &mut Scene, subscription: &mut Record, input: &Value) -> Outcome<()> {
    if subscription.text("Status") == "deleting" {
        return refuse("InvalidEventSubscriptionState", "The subscription is being deleted.");
    }
    let Some(source) = path::text(input, "SourceIdentifier") else {
        check_topic(scene, subscription)?;
        pass_through(scene, subscription, "modifying", &CHANGE);
        return Ok(());
    };
    let mut sources = path::texts(&subscription.fields, "SourceIds");
    sources.retain(|own| *own != source);
    if scene.action().starts_with("Add") {
        check_source(scene, subscription, &source)?;
        sources.push(source);
    }
    subscription.set(json!({"SourceIds": sources}));
    Ok(())
}
