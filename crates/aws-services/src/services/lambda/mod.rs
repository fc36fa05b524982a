//! Lambda.

mod alias;
mod code;
mod concurrency;
mod configuration;
mod invocation;
mod network;
mod permission;
mod qualified;
mod role;
mod setting;
mod url;
mod version;

use self::qualified::{LATEST, Qualified};
use super::prelude::*;

kinds! {
    code_signing_config,
    event_source_mapping,
    function,
    layer_version,
}

pub static SERVICE: Service = Service {
    id: "lambda",
    kinds: KINDS,
    other_types: &["lambda_invocation"],
    data_sources: &[
        "lambda_alias",
        "lambda_code_signing_config",
        "lambda_function",
        "lambda_function_url",
        "lambda_functions",
        "lambda_invocation",
        "lambda_layer_version",
    ],
    reaches: &[Reach { action: "CreateEventSourceMapping", at: &["EventSourceArn"] }],
    dangers: &[
        Danger::always("Invoke*", "run the function's code"),
        Danger { action: "AddPermission", when: permission::shares, would: "let others outside the account call it" },
        Danger {
            action: "AddLayerVersionPermission",
            when: permission::shares,
            would: "share the layer outside the account",
        },
        Danger { action: "CreateFunctionUrlConfig", when: url::is_open, would: "open the function to the internet" },
        Danger { action: "UpdateFunctionUrlConfig", when: url::is_open, would: "open the function to the internet" },
    ],
    timings: &[
        &function::CREATE,
        &configuration::UPDATE,
        &network::ATTACH,
        &network::RELEASE,
        &concurrency::PROVISION,
        &invocation::LOG_DELIVERY,
        &event_source_mapping::CHANGE,
    ],
    quotas: &[&concurrency::UNRESERVED],
    ..Service::PLAIN
};

const TAGS: Tags = Tags { list: Some("ListTags"), input: Some(|it| json!({"Resource": it.arn()})), ..Tags::USUAL };

const NOT_FOUND: &str = "ResourceNotFoundException";
const CONFLICT: &str = "ResourceConflictException";
const NO_SUCH_RESOURCE: Refusal = Refusal { code: NOT_FOUND, message: "The resource you requested does not exist." };

/// For input that fits the API model, and that Lambda refuses all the same.
fn invalid<T>(message: impl Into<String>) -> Outcome<T> {
    refuse("InvalidParameterValueException", message)
}

/// Lambda's own way to write the time.
fn modified_now(scene: &Scene) -> String {
    scene.timestamp().replace('Z', "+0000")
}

/// The part of an ARN at a position: 2 is the service, 3 the region and 4 the account.
fn arn_part(arn: &str, position: usize) -> &str {
    arn.split(':').nth(position).unwrap_or_default()
}

fn check_revision(input: &Value, current: &Value) -> Outcome<()> {
    if input["RevisionId"].is_null() || input["RevisionId"] == *current {
        return Ok(());
    }
    let message = "The Revision Id provided does not match the latest Revision Id. Call the GetFunction/GetAlias API to \
                   retrieve the latest Revision Id";
    refuse("PreconditionFailedException", message)
}
