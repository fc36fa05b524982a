//! The gateway, the journal, the judge and the sweep. They name no cloud's action, parameter or error code.
//!
//! This crate is internal to `chaos`. It has no public API: anything here may change in any release.

pub mod gateway;
pub mod journal;
pub mod judge;
pub mod sweep;
