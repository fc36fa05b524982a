//! SNS: topics and their subscriptions. It delivers nothing.

use super::prelude::*;

mod attributes;
mod subscription;

kinds! {
    topic,
}

pub static SERVICE: Service = Service {
    id: "sns",
    kinds: KINDS,
    other_types: &["sns_topic_policy"],
    data_sources: &["sns_topic"],
    reads: &["CheckIfPhoneNumberIsOptedOut"],
    reaches: &[Reach { action: "Subscribe", at: &["Endpoint"] }],
    dangers: &[
        Danger {
            action: "CreateTopic",
            when: |input, place| Danger::policy_shares(&input["Attributes"]["Policy"], place),
            would: SHARE,
        },
        Danger {
            action: "SetTopicAttributes",
            when: |input, place| {
                input["AttributeName"] == "Policy" && Danger::policy_shares(&input["AttributeValue"], place)
            },
            would: SHARE,
        },
        Danger::always("AddPermission", SHARE),
        Danger {
            action: "Subscribe",
            when: |input, place| !subscription::stays_in_account(input, place),
            would: "mail, text or call an endpoint outside the account",
        },
        Danger::always("Publish*", "send a message, which may reach people or run code"),
        Danger::always("SetSMSAttributes", "change a setting of the whole account"),
    ],
    invalid: "InvalidParameter",
    timings: &[&subscription::CONFIRMATION],
    quotas: &[&topic::QUOTA],
    handlers: &[("ListSubscriptions", subscription::list_all)],
    ..Service::PLAIN
};

const SHARE: &str = "share a topic outside the account";

fn invalid<T>(what: impl std::fmt::Display) -> Outcome<T> {
    refuse(SERVICE.invalid, format!("Invalid parameter: {what}"))
}

/// Why an attribute's value is refused, or what later reads show of it.
type Kept = Result<Option<String>, String>;

/// Sets the `Attributes` of a create, or the one attribute of an update.
fn set_attributes(
    attributes: &mut Value,
    input: &Value,
    mut kept: impl FnMut(&Value, &str, &str) -> Kept,
) -> Outcome<()> {
    let (given, context) = match input["AttributeName"].as_str() {
        Some(name) => (json!({name: input["AttributeValue"]}), ""),
        None => (input["Attributes"].clone(), "Attributes Reason: "),
    };
    let all = path::merged(attributes.clone(), &given);
    for (name, value) in given.as_object().into_iter().flatten() {
        let value = kept(&all, name, value.as_str().unwrap_or_default());
        match (value.or_else(|reason| invalid(format!("{context}{reason}")))?, attributes.as_object_mut()) {
            (None, Some(attributes)) => drop(attributes.shift_remove(name)),
            (value, _) => attributes[name] = value.into(),
        }
    }
    Ok(())
}

fn one_of(name: &str, value: &str, [first, second]: [&str; 2]) -> Kept {
    let is_known = value == first || value == second;
    is_known
        .then(|| Some(value.into()))
        .ok_or_else(|| format!("{name}: Invalid value [{value}]. Must be {first} or {second}."))
}

fn document(name: &str, text: &str) -> Result<Value, String> {
    match serde_json::from_str(text) {
        Ok(Value::Object(members)) => Ok(members.into()),
        _ => Err(format!("{name}: failed to parse JSON.")),
    }
}
