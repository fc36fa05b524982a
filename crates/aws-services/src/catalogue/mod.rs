//! What a service and its kinds declare. The gateway, the sweep, the embedded cloud, the IAM policy and the table of
//! supported types all read the same declaration.
//!
//! Values are JSON under the API model's member names. An action is one of the kind's own service, or is written as
//! `service:Action`. Paths are dotted, and look into each item of a list.

mod id;
mod kind;
mod offspring;
mod part;
mod service;

use chaos_core::cloud::ApiError;

pub use self::id::{Chooser, Id, Naming, Place, Target};
pub use self::kind::*;
pub use self::offspring::Offspring;
pub use self::part::{Absent, Batch, Part};
pub use self::service::{Danger, Reach, Service};

/// An error of AWS's. In the message, `{id}`, `{arn}`, `{key}`, `{region}` and `{account}` are filled in.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Refusal {
    pub code: &'static str,
    pub message: &'static str,
}

impl Refusal {
    pub fn about(&self, target: &Target, key: &str) -> ApiError {
        let message = target.place.fill(self.message).replace("{arn}", &target.arn());
        crate::store::refusal(self.code, message.replace("{key}", key).replace("{id}", target.id))
    }
}
