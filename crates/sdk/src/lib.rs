//! The `sdk` driver's calls. No other crate uses `aws-sdk-ec2`, which takes minutes to compile.
//!
//! This crate is internal to `chaos`. It has no public API: anything here may change in any release.

pub mod calls;
pub mod client;
mod instance;
mod rules;

pub use aws_sdk_ec2::Client;

pub use self::instance::{Attributes, Instance};
