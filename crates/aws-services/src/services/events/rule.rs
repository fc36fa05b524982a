//! Rules. As in the ARN, the id is the name, after the bus's and a slash unless that is the default bus.

use super::expression::Expression;
use super::*;
use crate::services::iam::role::is_assumable;

pub static KIND: Kind = Kind {
    name: "cloudwatch_event_rule",
    service: "events",
    id: Id {
        named: Naming::Found(|value, place| reference_in(value, place).into_iter().collect()),
        arn: "events:{region}:{account}:rule/{id}",
        input: |it| {
            let (bus, name) = bus_and_name(it.id);
            // The calls about targets have the name as `Rule`.
            json!({"EventBusName": bus, "Name": name, "Rule": name})
        },
        ..Id::NAME
    },
    create: Create { actions: &["PutRule"], repeat: |_, _| Repeat::Overwrites, ..Create::PLAIN },
    read: Read {
        action: "DescribeRule",
        input: Some(naming),
        missing: missing("Rule {id} does not exist."),
        ..Read::PLAIN
    },
    list: List {
        action: "ListRules",
        at: "Rules",
        keeps: |rule, _| rule["ManagedBy"].is_null(),
        within: Some(Within { action: "ListEventBuses", at: "EventBuses.Name", member: "EventBusName" }),
        ..List::PLAIN
    },
    tags: Some(TAGS),
    changes: &["EnableRule", "DisableRule", "PutTargets", "RemoveTargets"],
    lookups: &["ListTargetsByRule"],
    uses: &[
        Use { kind: "cloudwatch_event_bus", named: Naming::At(&["EventBusName"]) },
        Use { kind: "iam_role", named: Naming::At(&["RoleArn"]) },
    ],
    delete: Delete {
        actions: &["DeleteRule"],
        input: Some(naming),
        first: &[Clear { list: "ListTargetsByRule", remove: "RemoveTargets", inputs: target::removals }],
        ..Delete::PLAIN
    },
    example: Example { needs: &[], input: |given| json!({"Name": given.name, "ScheduleExpression": "rate(1 day)"}) },
    embedded: Rules {
        make,
        handlers: &[
            ("PutRule", |scene, input| bus_of(scene, input).and_then(|_| usual(scene, input))),
            ("DescribeRule", |scene, input| Ok(named(scene, input)?.fields.clone())),
            ("ListRules", list),
            ("EnableRule", |scene, input| set_state(scene, input, "ENABLED")),
            ("DisableRule", |scene, input| set_state(scene, input, "DISABLED")),
            ("DeleteRule", delete),
            ("PutTargets", target::put),
            ("RemoveTargets", target::remove),
            ("ListTargetsByRule", target::list),
            ("ListRuleNamesByTarget", target::list_rules),
        ],
        ..Rules::PLAIN
    },
    ..Kind::PLAIN
};

/// On each bus.
pub static QUOTA: Quota = quota("cloudwatch_event_rule", 300);

pub(super) fn id_of(bus: &str, name: &str) -> String {
    if bus == bus::DEFAULT { name.into() } else { format!("{bus}/{name}") }
}

pub(super) fn bus_and_name(id: &str) -> (&str, &str) {
    id.rsplit_once('/').unwrap_or((bus::DEFAULT, id))
}

fn naming(rule: &Target) -> Value {
    let (bus, name) = bus_and_name(rule.id);
    json!({"EventBusName": bus, "Name": name})
}

fn reference_in(value: &Value, place: &Place) -> Option<String> {
    ["ResourceARN", "RuleArn", "Arn"].iter().find_map(|at| path::text(value, at)).or_else(|| {
        let bus = bus::KIND.id.of(value["EventBusName"].as_str().unwrap_or(bus::DEFAULT), place)?;
        Some(id_of(&bus, value["Rule"].as_str().or(value["Name"].as_str())?))
    })
}

pub(super) fn bus_of(scene: &Scene, input: &Value) -> Outcome<String> {
    Ok(scene.named(&bus::KIND, &json!({"EventBusName": input["EventBusName"]}))?.id.clone())
}

pub(super) fn on_bus<'a>(scene: &'a Scene, bus: &'a str) -> impl Iterator<Item = &'a Record> {
    scene.all(&KIND).filter(move |rule| rule.text("EventBusName") == bus)
}

pub(super) fn named<'a>(scene: &'a Scene, input: &Value) -> Outcome<&'a Record> {
    let (bus, name) = (bus_of(scene, input)?, input["Rule"].as_str().or(input["Name"].as_str()).unwrap_or_default());
    let message = format!("Rule {name} does not exist on EventBus {bus}.");
    scene.named(&KIND, input).or_else(|_| refuse(KIND.read.missing.code, message))
}

/// A rule that a service made changes only by force.
pub(super) fn check_unmanaged(rule: &Record, input: &Value) -> Outcome<()> {
    match rule.fields["ManagedBy"].as_str() {
        Some(owner) if input["Force"] != true => {
            refuse("ManagedRuleException", format!("Rule {} is managed by {owner}.", rule.text("Name")))
        }
        _ => Ok(()),
    }
}

fn make(scene: &mut Scene, rule: &mut Record, input: &Value) -> Outcome<()> {
    let bus = bus_of(scene, input)?;
    match scene.find(&KIND, &rule.id) {
        Some(old) => check_unmanaged(old, input)?,
        None => scene.within_quota(&QUOTA, on_bus(scene, &bus).count())?,
    }
    match path::text(input, "ScheduleExpression").map(|text| expression::read(&text)) {
        None if path::text(input, "EventPattern").is_none() => {
            return invalid("Parameter(s) EventPattern or ScheduleExpression must be specified.");
        }
        Some(_) if bus != bus::DEFAULT => {
            return invalid("ScheduleExpression is supported only on the default event bus.");
        }
        None | Some(Some(Expression::Cron | Expression::Rate { agrees: true })) => pattern::check_member(input)?,
        Some(_) => return invalid("Parameter ScheduleExpression is not valid."),
    }
    if let Some(role) = path::text(input, "RoleArn").filter(|role| !is_assumable(scene, role, "events.amazonaws.com")) {
        return invalid(format!("Provided role '{role}' cannot be assumed by principal 'events.amazonaws.com'."));
    }
    complete(scene, rule);
    Ok(())
}

/// Adds what a description has besides the input.
pub(super) fn complete(scene: &Scene, rule: &mut Record) {
    let (arn, (bus, name)) = (scene.arn(rule), bus_and_name(&rule.id));
    rule.set(json!({"Arn": arn, "RuleArn": arn, "Name": name, "EventBusName": bus, "CreatedBy": scene.place.account}));
    rule.default_to(json!({"State": "ENABLED"}));
}

fn list(scene: &mut Scene, input: &Value) -> Outcome {
    let bus = bus_of(scene, input)?;
    let rules = on_bus(scene, &bus).filter_map(|rule| filtered(rule, rule.text("Name"), input, &[]));
    Ok(json!({"Rules": rules.collect::<Value>()}))
}

fn set_state(scene: &mut Scene, input: &Value, state: &str) -> Outcome {
    check_unmanaged(named(scene, input)?, input)?;
    scene.named_mut(&KIND, input)?.set(json!({"State": state}));
    Ok(json!({}))
}

/// Deleting a rule that is not there succeeds.
fn delete(scene: &mut Scene, input: &Value) -> Outcome {
    bus_of(scene, input)?;
    let Ok(rule) = scene.named(&KIND, input) else { return Ok(json!({})) };
    check_unmanaged(rule, input)?;
    if rule.entries(target::ENTRIES).next().is_some() {
        return invalid("Rule can't be deleted since it has targets.");
    }
    usual(scene, input)
}
