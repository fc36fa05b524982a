//! The vocabulary that every other crate shares: calls, resources, time, secrets and HTTP.
//!
//! This crate is internal to `chaos`. It has no public API: anything here may change in any release.

pub mod assumption;
pub mod clock;
pub mod cloud;
pub mod idle;
pub mod paths;
pub mod random;
pub mod secrets;
pub mod text;
pub mod transport;
