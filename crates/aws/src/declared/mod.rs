//! Every service but EC2, handled from the catalogue's declarations alone.

mod additions;
mod given;
mod hide;
mod inventory;
mod lacking;
mod offspring;
mod ownership;
mod tags;
mod teardown;
mod trace;
mod writes;

use chaos_aws_services::catalogue::{Kind, Place, Refusal, Scope, Target};
use chaos_aws_wire::Call;
use chaos_core::cloud::{ApiError, GLOBAL, Handle, Reply};
use serde_json::Value;

pub use self::additions::Entries;
pub use self::given::members_of;
pub use self::hide::hide;
pub use self::writes::Writes;

pub(crate) fn handle(kind: &Kind, id: &str, region: &str) -> Handle {
    let key = kind.key(id, region);
    let region = if kind.scope == Scope::Account { GLOBAL } else { region };
    Handle { key: Some(key).filter(|_| !id.is_empty()), ..Handle::new(kind.name, id, region) }
}

pub fn error_reply(call: &Call, error: &ApiError) -> Reply {
    Reply::new(call.encode_error(error, "chaos"), Some(error.clone()))
}

/// A declared error, with the status that the service sends it with.
fn refusal(call: &Call, refusal: &Refusal, (kind, id, place): (&'static Kind, &str, &Place), key: &str) -> ApiError {
    let error = refusal.about(&Target { kind, id, place, description: &Value::Null }, key);
    ApiError { status: call.status_of(&error.code), ..error }
}

fn code_of(error: &anyhow::Error) -> &str {
    error.downcast_ref::<ApiError>().map_or("", |error| &error.code)
}

fn is_missing(kind: &Kind, error: &anyhow::Error) -> bool {
    // A service may answer with a shape's name, or with that shape's code.
    let model = chaos_aws_wire::Service::named(kind.service);
    let on_the_wire = |code| model.and_then(|model| model.error(code)).map_or(code, |shape| shape.code());
    kind.read
        .also_missing
        .iter()
        .chain([&kind.read.missing.code])
        .any(|code| on_the_wire(code) == on_the_wire(code_of(error)))
}
