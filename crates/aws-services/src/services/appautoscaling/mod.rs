//! Application Auto Scaling.

use super::prelude::*;

mod policy;
mod scalable;
mod scheduled_action;

kinds! {
    target,
}

pub static SERVICE: Service = Service {
    id: "application-autoscaling",
    kinds: KINDS,
    dangers: &[Danger {
        action: "RegisterScalableTarget",
        when: |input, _| !["dynamodb", "ecs", "lambda"].contains(&text(input, "ServiceNamespace")),
        would: "scale something that chaos cannot show to be the run's",
    }],
    quotas: &[&policy::QUOTA, &scheduled_action::QUOTA],
    ..Service::PLAIN
};

const NOT_FOUND: &str = "ObjectNotFoundException";

fn text<'a>(value: &'a Value, member: &str) -> &'a str {
    value[member].as_str().unwrap_or_default()
}

fn invalid<T>(message: impl Into<String>) -> Outcome<T> {
    refuse(SERVICE.invalid, message)
}

/// Whether an item passes a listing's filters. `names` is the filter that takes a list, and the member that it is for.
fn passes(item: &Value, input: &Value, names: (&str, &str)) -> bool {
    let asked = path::values(input, names.0);
    (asked.is_empty() || asked.contains(&&item[names.1]))
        && target::NAMING.iter().all(|member| text(input, member).is_empty() || input[member] == item[member])
}

/// The entries of a part, across all targets, that pass a listing's filters.
fn describe(scene: &Scene, part: &Part, input: &Value, names_at: &str) -> Outcome {
    let entries = scene.all(&target::KIND).flat_map(|target| target.entries(part.name)).map(|(_, entry)| entry);
    let found: Vec<_> =
        entries.filter(|entry| passes(entry, input, (names_at, part.key.unwrap_or_default()))).collect();
    Ok(json!({part.list.unwrap_or_default().1: found}))
}

/// Gives a put the ARN and creation time of the entry that it replaces, or new ones.
fn identify(
    scene: &mut Scene,
    target: &Record,
    entry: &mut Value,
    (part, quota): (&Part, &Quota),
    arn: [&str; 3],
) -> Outcome<()> {
    let ([member, noun, label], name) = (arn, part.key_in(entry));
    let own = match target.part(part.name, &name) {
        Some(old) => json!({member: old[member], "CreationTime": old["CreationTime"]}),
        None => {
            scene.within_quota(quota, target.entries(part.name).count())?;
            let (namespace, resource) = (target.text("ServiceNamespace"), target.text("ResourceId"));
            let id = format!("{noun}:{}:resource/{namespace}/{resource}:{label}/{name}", scene.uuid(&target.id));
            json!({member: scene.place.arn("autoscaling:{region}:{account}:{id}", &id), "CreationTime": scene.timestamp()})
        }
    };
    *entry = path::merged(entry.take(), &own);
    Ok(())
}

fn check_range(limits: &Value) -> Outcome<()> {
    match (limits["MinCapacity"].as_i64(), limits["MaxCapacity"].as_i64()) {
        (Some(..0), _) | (_, Some(..0)) => invalid("Capacity cannot be less than 0"),
        (Some(least), Some(most)) if most < least => invalid("Maximum capacity cannot be less than minimum capacity"),
        _ => Ok(()),
    }
}
