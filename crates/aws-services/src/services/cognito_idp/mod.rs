//! Cognito's user pools and what they hold. Nobody signs up or in.

use super::prelude::*;

mod client;
mod domain;
mod entry;
mod schema;
mod settings;

kinds! {
    pool,
}

pub static SERVICE: Service = Service {
    id: "cognito-idp",
    kinds: KINDS,
    data_sources: &[
        "cognito_user_group",
        "cognito_user_groups",
        "cognito_user_pool",
        "cognito_user_pool_client",
        "cognito_user_pool_clients",
        "cognito_user_pools",
    ],
    dangers: &[Danger {
        action: "AdminCreateUser",
        when: |input, _| input["MessageAction"] != "SUPPRESS",
        would: "send an invitation by mail or text message",
    }],
    invalid: "InvalidParameterException",
    // The model's pattern fits only a prefix, and AWS also takes a whole name.
    unchecked: &["Domain"],
    timings: &[&domain::DISTRIBUTION],
    quotas: &[&pool::QUOTA, &client::QUOTA],
    ..Service::PLAIN
};

const fn not_found(message: &'static str) -> Refusal {
    Refusal { code: "ResourceNotFoundException", message }
}

fn invalid<T>(message: impl Into<String>) -> Outcome<T> {
    refuse(SERVICE.invalid, message)
}
