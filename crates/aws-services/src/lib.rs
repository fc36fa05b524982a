//! AWS's services, one file for each kind of resource: how it is tracked, and how it behaves on the embedded cloud.
//!
//! This crate is internal to `chaos`. It has no public API: anything here may change in any release.
//!
//! [`catalogue`] says what a kind declares, [`services`] holds the declarations, and [`store`] answers calls from
//! them. [`ec2`] has a declaration and a store of its own, since all its kinds share one way to list, filter and tag.

mod by_type;
pub mod catalogue;
pub mod coverage;
pub mod ec2;
pub mod facts;
pub mod path;
pub mod policy;
pub mod services;
pub mod store;

use chaos_core::cloud::ApiError;

/// The embedded account.
pub const ACCOUNT: &str = "123456789012";

pub fn account_of(settings: &chaos_core::cloud::Settings) -> &str {
    settings.account.as_deref().unwrap_or(ACCOUNT)
}

pub fn is_account_id(text: &str) -> bool {
    text.len() == 12 && text.bytes().all(|digit| digit.is_ascii_digit())
}

pub type Outcome<T = serde_json::Value> = Result<T, ApiError>;

pub fn partition_of(region: &str) -> &'static str {
    match region {
        _ if region.starts_with("cn-") => "aws-cn",
        _ if region.starts_with("us-gov-") => "aws-us-gov",
        _ => "aws",
    }
}
