//! CloudWatch Logs.

mod account_policy;
mod filter;
mod group_policy;
mod stream;

use super::prelude::*;

kinds! {
    anomaly_detector,
    delivery,
    delivery_destination,
    delivery_source,
    destination,
    group,
    query_definition,
    resource_policy,
}

pub static SERVICE: Service = Service {
    id: "logs",
    kinds: KINDS,
    other_types: &["cloudwatch_log_account_policy"],
    data_sources: &["cloudwatch_log_group", "cloudwatch_log_groups", "cloudwatch_log_data_protection_policy_document"],
    reads: &["FilterLogEvents", "TestMetricFilter", "TestTransformer"],
    reaches: &[Reach { action: "PutSubscriptionFilter", at: &["destinationArn"] }],
    dangers: &[
        Danger::always("PutAccountPolicy", "change how every log group of the region is treated"),
        Danger::always("DeleteAccountPolicy", "change how every log group of the region is treated"),
        Danger::always("PutResourcePolicy", "let other services write to the account's log groups"),
        Danger {
            action: "PutDestinationPolicy",
            when: |input, place| Danger::policy_shares(&input["accessPolicy"], place),
            would: "let another account send logs here",
        },
        Danger {
            action: "PutDeliveryDestinationPolicy",
            when: |input, place| Danger::policy_shares(&input["deliveryDestinationPolicy"], place),
            would: "let another account send logs here",
        },
        Danger {
            action: "PutSubscriptionFilter",
            when: |input, place| is_outside(&input["destinationArn"], place) || !input["otlpDestination"].is_null(),
            would: "send logs out of the account",
        },
        Danger {
            action: "CreateDelivery",
            when: |input, place| is_outside(&input["deliveryDestinationArn"], place),
            would: "send logs out of the account",
        },
    ],
    invalid: "InvalidParameterException",
    quotas: &[&group::QUOTA, &filter::METRIC_QUOTA, &filter::SUBSCRIPTION_QUOTA, &resource_policy::QUOTA],
    handlers: account_policy::HANDLERS,
    ..Service::PLAIN
};

const TAGS: Tags = Tags {
    on_create: "tags",
    at: "tags",
    add: ("TagResource", "tags"),
    remove: ("UntagResource", "tagKeys"),
    input: Some(|it| json!({"resourceArn": it.arn()})),
    ..Tags::USUAL
};

const fn not_found(message: &'static str) -> Refusal {
    Refusal { code: "ResourceNotFoundException", message }
}

const fn limit(name: &'static str, usual: usize) -> Quota {
    Quota { name, usual, code: "LimitExceededException", message: "Resource limit exceeded." }
}

fn invalid<T>(message: impl Into<String>) -> Outcome<T> {
    refuse(SERVICE.invalid, message)
}

/// The part of an ARN at a position: 2 is the service, and 4 the account.
fn arn_part(arn: &Value, position: usize) -> &str {
    arn.as_str().and_then(|arn| arn.split(':').nth(position)).unwrap_or_default()
}

fn is_outside(arn: &Value, place: &Place) -> bool {
    !["", &place.account].contains(&arn_part(arn, 4))
}

fn has_prefix(name: &str, prefix: &Value) -> bool {
    name.starts_with(prefix.as_str().unwrap_or_default())
}

/// A policy, which must be a JSON object.
fn document(text: &Value) -> Outcome {
    let parsed = text.as_str().and_then(|text| serde_json::from_str(text).ok()).filter(Value::is_object);
    parsed.map_or_else(
        || invalid("Error occurred while parsing the policy document. Please check that it is valid JSON."),
        Ok,
    )
}

/// Whether a policy has a statement that allows something to CloudWatch Logs.
fn admits_logs(policy: &Value, place: &Place) -> bool {
    let names = ["*".into(), "logs.amazonaws.com".into(), place.fill("logs.{region}.amazonaws.com")];
    let Ok(policy) = document(policy) else { return false };
    let allowing = path::items(&policy, "Statement").into_iter().filter(|statement| statement["Effect"] == "Allow");
    allowing
        .flat_map(|statement| ["Principal", "Principal.Service", "Principal.AWS"].map(|at| path::texts(statement, at)))
        .any(|principals| principals.iter().any(|principal| names.contains(principal)))
}

/// Whether the role is one of this account's that does not exist.
fn lacks_role(scene: &mut Scene, role: &Value) -> bool {
    let name = role.as_str().and_then(|arn| arn.rsplit('/').next());
    scene.call("iam:GetRole", &json!({"RoleName": name})).is_err_and(|error| error.code == "NoSuchEntity")
}
