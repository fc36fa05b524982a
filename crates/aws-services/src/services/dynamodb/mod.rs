//! DynamoDB. The embedded cloud holds items, and runs no query.

use super::prelude::*;

mod attribute;
mod capacity;
mod expression;
mod item;
mod replica;
mod schema;
mod settings;
mod update;

kinds! {
    table,
}

pub static SERVICE: Service = Service {
    id: "dynamodb",
    kinds: KINDS,
    other_types: &["dynamodb_table_item", "dynamodb_tag"],
    data_sources: &["dynamodb_table", "dynamodb_table_item", "dynamodb_tables"],
    reads: &["Query", "Scan", "BatchGetItem", "TransactGetItems"],
    dangers: &[
        Danger {
            action: "PutResourcePolicy",
            when: |input, place| Danger::policy_shares(&input["Policy"], place),
            would: SHARE,
        },
        Danger {
            action: "CreateTable",
            when: |input, place| Danger::policy_shares(&input["ResourcePolicy"], place),
            would: SHARE,
        },
        Danger {
            action: "PutResourcePolicy",
            when: |input, _| input["ConfirmRemoveSelfResourceAccess"] == true,
            would: "let a policy lock the sweep out of a table",
        },
    ],
    timings: &[
        &table::CREATION,
        &table::DELETION,
        &update::UPDATE,
        &update::INDEX_CREATION,
        &replica::CREATION,
        &replica::DELETION,
    ],
    quotas: &[&table::QUOTA],
    ..Service::PLAIN
};

const SHARE: &str = "share a table outside the account";

fn invalid<T>(message: impl Into<String>) -> Outcome<T> {
    refuse(SERVICE.invalid, message)
}

fn invalid_value<T>(reason: impl std::fmt::Display) -> Outcome<T> {
    invalid(format!("One or more parameter values were invalid: {reason}"))
}

fn in_use<T>(reason: impl std::fmt::Display) -> Outcome<T> {
    refuse("ResourceInUseException", format!("Attempt to change a resource which is still in use: {reason}"))
}

/// The items of a list in a description, to be changed.
fn each_mut<'a>(description: &'a mut Value, list: &str) -> impl Iterator<Item = &'a mut Value> + use<'a> {
    description.get_mut(list).and_then(Value::as_array_mut).into_iter().flatten().filter(|item| item.is_object())
}

/// Sets a list in a description. DynamoDB leaves out one that is empty.
fn set_list(description: &mut Value, list: &str, items: Vec<Value>) {
    description[list] = if items.is_empty() { Value::Null } else { items.into() };
}

/// Whether less than `seconds` have passed since the moment that a record's field holds, from [`Scene::millis`].
fn is_recent(scene: &Scene, moment: &Value, seconds: u64) -> bool {
    moment.as_u64().is_some_and(|moment| scene.millis().saturating_sub(moment) < seconds * 1000)
}
